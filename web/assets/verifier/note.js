// Verifier keys and signed heads, in the C2SP signed-note and checkpoint formats.

/** @import { Bytes } from "./bytes.js" */
import { fixedBase64, fromBase64, fromHex, holdsAt, toBase64, toHex, toUtf8 } from "./bytes.js";
import { isPublicKey, verifierOf } from "./ed25519.js";
import { sha256 } from "./sha256.js";

/**
 * @typedef {object} Key
 * @property {string} text Its one spelling, so equal keys have equal texts.
 * @property {string} origin
 * @property {Bytes} logId
 * @property {Bytes} hash The four bytes that name it in a head.
 * @property {Bytes} point
 * @property {(message: Bytes, signature: Bytes) => Promise<boolean>} verifies
 */

/**
 * @typedef {object} Head
 * @property {string} origin
 * @property {bigint} size
 * @property {Bytes} root
 * @property {string} text The signed lines, each with its newline.
 * @property {string} note All of it, without what an editor added.
 * @property {{name: string, bytes: Bytes}[]} signatures
 */

const KEY = /^\ufeff*\p{White_Space}*((glassledger\/([0-9a-f]{64}))\+([0-9a-f]{8})\+([\w+/]{44}))\p{White_Space}*$/u;
const ORIGIN = /^glassledger\/[0-9a-f]{64}$/;
const ED25519 = 1;
const SIGNATURE_MARK = "\u2014 ";
const MAX_SIGNATURES = 100;

/**
 * @param {string} spelled
 * @returns {Key | null}
 */
export function readKey(spelled) {
  const [, text, origin, logId, named, encoded] = KEY.exec(spelled) ?? [];
  const typed = text ? fixedBase64(encoded, 33) : null;
  if (typed?.[0] !== ED25519) return null;
  const hash = sha256(toUtf8(`${origin}\n`), typed).slice(0, 4);
  const point = typed.slice(1);
  if (toHex(hash) !== named || !isPublicKey(point)) return null;
  return { text, origin, logId: fromHex(logId), hash, point, verifies: verifierOf(point) };
}

/** @param {string} line */
function withoutReturns(line) {
  let end = line.length;
  while (line[end - 1] === "\r") end--;
  return line.slice(0, end);
}

/**
 * Checks no signature.
 * @param {string} spelled
 * @returns {Head | null}
 */
export function readHead(spelled) {
  const all = spelled.replace(/^\ufeff+/, "").split("\n");
  const lines = all.map(withoutReturns).filter((line) => /\P{White_Space}/u.test(line));
  const signed = lines.findIndex((line) => line.startsWith(SIGNATURE_MARK));
  if (signed < 3 || lines.length - signed > MAX_SIGNATURES || lines.some((line) => /\p{Cc}/u.test(line))) return null;
  const [origin, size, root] = [lines[0], lines[1], fixedBase64(lines[2], 32)];
  if (!ORIGIN.test(origin) || !/^[1-9]\d{0,19}$/.test(size) || BigInt(size) >= 2n ** 64n || !root) return null;
  const signatures = [];
  for (const line of lines.slice(signed)) {
    const space = line.indexOf(" ", SIGNATURE_MARK.length);
    const bytes = line.startsWith(SIGNATURE_MARK) && space >= 0 && fromBase64(line.slice(space + 1));
    if (!bytes) return null;
    signatures.push({ name: line.slice(SIGNATURE_MARK.length, space), bytes });
  }
  const text = `${lines.slice(0, signed).join("\n")}\n`;
  return { origin, size: BigInt(size), root, text, note: `${text}\n${lines.slice(signed).join("\n")}\n`, signatures };
}

/**
 * What a head says, for showing it: `root` is base64, and `text` is the signed lines. Checks no signature.
 * @param {string} spelled
 * @returns {{origin: string, size: number, root: string, text: string} | null}
 */
export function parseHead(spelled) {
  const head = readHead(spelled);
  return head && { origin: head.origin, size: Number(head.size), root: toBase64(head.root), text: head.text };
}

/**
 * The signatures that claim to be by `key`.
 * @param {Head} head
 * @param {Key} key
 */
export function signaturesOf(head, key) {
  const own = head.signatures.filter(({ name, bytes }) => name === key.origin && holdsAt(bytes, 0, key.hash));
  return own.map(({ bytes }) => bytes.slice(key.hash.length));
}

/**
 * Whether one of `keys` signed `head`.
 * @param {Head} head
 * @param {Key[]} keys
 */
export async function isSignedBy(head, keys) {
  for (const key of keys.filter(({ origin }) => origin === head.origin)) {
    const answers = await Promise.all(signaturesOf(head, key).map((own) => key.verifies(toUtf8(head.text), own)));
    if (answers.length > 0 && answers.every(Boolean)) return true;
  }
  return false;
}
