// Bytes, and the strict spellings of them that the format allows.

/** @typedef {Uint8Array<ArrayBuffer>} Bytes */

const ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const SEXTETS = Int8Array.from({ length: 128 }, (_, code) => ALPHABET.indexOf(String.fromCharCode(code)));
const PAIRS = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, "0"));
const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** @param {string} text */
export const toUtf8 = (text) => encoder.encode(text);

/**
 * Keeps a byte order mark, and gives null for anything that is not UTF-8.
 * @param {Bytes} bytes
 */
export function fromUtf8(bytes) {
  try {
    return decoder.decode(bytes);
  } catch (error) {
    if (error instanceof TypeError) return null;
    throw error;
  }
}

/** @param {ArrayLike<number>[]} parts */
export function join(parts) {
  const whole = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

/**
 * Whether `bytes` holds `part` at `offset`.
 * @param {Bytes} bytes
 * @param {number} offset
 * @param {Bytes} part
 */
export function holdsAt(bytes, offset, part) {
  for (let at = 0; at < part.length; at++) if (bytes[offset + at] !== part[at]) return false;
  return true;
}

/** @type {(a: Bytes, b: Bytes) => boolean} */
export const equal = (a, b) => a.length === b.length && holdsAt(a, 0, b);

/** @param {Bytes} bytes */
export const toHex = (bytes) => bytes.reduce((hex, byte) => hex + PAIRS[byte], "");

/** @param {string} hex Known to be well formed. */
export const fromHex = (hex) => Uint8Array.from(hex.match(/../g) ?? [], (pair) => parseInt(pair, 16));

/** @param {Bytes} bytes A few, such as a hash. */
export const toBase64 = (bytes) => btoa(String.fromCharCode(...bytes));

/**
 * Gives null for white space, missing padding and spare bits, all of which `atob` would accept.
 * @param {string} text
 */
export function fromBase64(text) {
  if (text.length % 4 !== 0) return null;
  const end = text.length - (text.endsWith("==") ? 2 : text.endsWith("=") ? 1 : 0);
  const bytes = new Uint8Array(Math.floor((end * 3) / 4));
  let held = 0;
  let bits = 0;
  for (let at = 0, length = 0; at < end; at++) {
    const code = text.charCodeAt(at);
    const sextet = code < 128 ? SEXTETS[code] : -1;
    if (sextet < 0) return null;
    held = (held << 6) | sextet;
    bits += 6;
    if (bits >= 8) bytes[length++] = held >> (bits -= 8);
  }
  return (held & ((1 << bits) - 1)) === 0 ? bytes : null;
}

/**
 * @param {string} text
 * @param {number} length How many bytes it must spell.
 */
export function fixedBase64(text, length) {
  const bytes = fromBase64(text);
  return bytes?.length === length ? bytes : null;
}
