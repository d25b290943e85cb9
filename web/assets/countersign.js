// The auditor's own key, and its signature on a head in the C2SP signed-note format.

import { parseHead } from "./verifier/note.js";

const STORE = "keys";
const ED25519 = 1;

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
function settled(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** IndexedDB can hold a key that scripts may use and cannot export. @returns {Promise<CryptoKeyPair>} */
async function keyPair() {
  const opening = indexedDB.open("glassledger");
  opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
  const database = await settled(opening);
  const fresh = await crypto.subtle.generateKey("Ed25519", false, ["sign", "verify"]);
  const keys = database.transaction(STORE, "readwrite").objectStore(STORE);
  return (await settled(keys.get("auditor"))) ?? settled(keys.add(fresh, "auditor")).then(() => fresh);
}

/** @param {...ArrayLike<number>} parts @returns {Uint8Array<ArrayBuffer>} */
const joined = (...parts) => Uint8Array.from(parts.flatMap((part) => Array.from(part)));
/** @param {Uint8Array} bytes @returns {string} */
const base64 = (bytes) => btoa(String.fromCharCode(...bytes));

/**
 * @param {string} head @param {string} name
 * @returns {Promise<{note: string, key: string}>} the head with one more signature line, and the key that verifies it
 */
export async function countersign(head, name) {
  const signed = parseHead(head)?.text;
  if (!signed) throw new Error("The head is malformed.");
  const [{ privateKey, publicKey }, utf8] = [await keyPair(), new TextEncoder()];
  const typed = joined([ED25519], new Uint8Array(await crypto.subtle.exportKey("raw", publicKey)));
  const hash = new Uint8Array(await crypto.subtle.digest("SHA-256", joined(utf8.encode(`${name}\n`), typed)), 0, 4);
  const signature = new Uint8Array(await crypto.subtle.sign("Ed25519", privateKey, utf8.encode(signed)));
  const hex = [...hash].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  return { note: `${head.trimEnd()}\n— ${name} ${base64(joined(hash, signature))}\n`, key: `${name}+${hex}+${base64(typed)}` };
}
