// Strict Ed25519. WebCrypto checks the equation, but accepts points that the format forbids, so those are refused here.

/** @import { Bytes } from "./bytes.js" */
import { fromHex } from "./bytes.js";

const P = 2n ** 255n - 19n;
const ORDER = 2n ** 252n + 27742317777372353535851937790883648493n;
const D = 37095705934669439343138083508754565189542113879843219016388785533085940283555n;
const Y_OF_ORDER_8 = 0x05fc536d880238b13933c6d305acdfd5f098eff289f4c345b027b2c28f95e826n;
/** The y coordinates of the eight points of small order. */
const SMALL_ORDER = [0n, 1n, P - 1n, Y_OF_ORDER_8, P - Y_OF_ORDER_8];

/**
 * The little-endian number in the 32 bytes at `offset`.
 * @param {Bytes} bytes
 * @param {number} offset
 */
function number(bytes, offset) {
  const view = new DataView(bytes.buffer, bytes.byteOffset + offset, 32);
  return [24, 16, 8, 0].reduce((high, at) => (high << 64n) | view.getBigUint64(at, true), 0n);
}

/** @param {Bytes} point */
const yOf = (point) => BigInt.asUintN(255, number(point, 0));

/** @param {Bytes} point */
function isCanonicalAndLarge(point) {
  const y = yOf(point);
  return y < P && !SMALL_ORDER.includes(y);
}

/**
 * Euler's criterion.
 * @param {bigint} value
 */
function isSquare(value) {
  let power = 1n;
  for (let base = value % P, exponent = (P - 1n) / 2n; exponent > 0n; exponent >>= 1n, base = (base * base) % P) {
    if (exponent & 1n) power = (power * base) % P;
  }
  return power === 1n;
}

/**
 * Whether these 32 bytes name a point of the curve that is not of small order.
 * @param {Bytes} point
 */
export function isPublicKey(point) {
  const y = yOf(point) % P;
  return !SMALL_ORDER.includes(y) && isSquare((y * y - 1n) * (D * y * y + 1n));
}

/**
 * A check of signatures by this key. It rejects only if the browser fails, never because of a signature.
 * @param {Bytes} point
 * @returns {(message: Bytes, signature: Bytes) => Promise<boolean>}
 */
export function verifierOf(point) {
  const isUsable = isCanonicalAndLarge(point);
  /** @type {Promise<CryptoKey> | undefined} */
  let key;
  return async (message, signature) => {
    if (!isUsable || signature.length !== 64 || !isCanonicalAndLarge(signature) || number(signature, 32) >= ORDER) {
      return false;
    }
    key ??= crypto.subtle.importKey("raw", point, "Ed25519", false, ["verify"]);
    return crypto.subtle.verify("Ed25519", await key, signature, message);
  };
}

/** Rejects unless the browser accepts the first test vector of RFC 8032, and refuses it for another message. */
export async function requireEd25519() {
  const verify = verifierOf(fromHex("d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a"));
  const signature = fromHex(
    "e5564300c360ac729086e2cc806e828a84877f1eb8e5d974d873e06522490155" +
      "5fb8821590a33bacc61e39701cf9b46bd25bf5f0595bbe24655141438e7a100b",
  );
  const answers = Promise.all([verify(new Uint8Array(0), signature), verify(new Uint8Array(1), signature)]);
  const [right, wrong] = await answers.catch(() => []);
  if (right !== true || wrong !== false) {
    throw new Error("this browser cannot check Ed25519 signatures; use a current one, or `glassledger log verify`");
  }
}
