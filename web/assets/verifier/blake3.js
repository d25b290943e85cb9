// BLAKE3 with 32 bytes of output, plain and keyed. WebCrypto does not have it.

/** @import { Bytes } from "./bytes.js" */

const IV = Int32Array.of(
  0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
);
const PERMUTATION = [2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8];
const BLOCK_BYTES = 64;
const CHUNK_BYTES = 1024;
const [CHUNK_START, CHUNK_END, PARENT, ROOT, KEYED] = [1, 2, 4, 8, 16];

/** The order in which the seven rounds take the block's words. */
const SCHEDULE = new Uint8Array(7 * 16);
for (let at = 0; at < SCHEDULE.length; at++) SCHEDULE[at] = at < 16 ? at : PERMUTATION[SCHEDULE[at - 16]];

// Hashing never yields, so one set of working arrays serves every call.
const block = new Int32Array(16);
const state = new Int32Array(16);
const keyWords = new Int32Array(8);

/**
 * The quarter round, on four words of the state and two of the block.
 * @type {(a: number, b: number, c: number, d: number, step: number) => void}
 */
const mix = (a, b, c, d, step) => {
  let va = (state[a] + state[b] + block[SCHEDULE[step]]) | 0;
  let vd = state[d] ^ va;
  vd = (vd >>> 16) | (vd << 16);
  let vc = (state[c] + vd) | 0;
  let vb = state[b] ^ vc;
  vb = (vb >>> 12) | (vb << 20);
  state[a] = va = (va + vb + block[SCHEDULE[step + 1]]) | 0;
  vd ^= va;
  state[d] = vd = (vd >>> 8) | (vd << 24);
  state[c] = vc = (vc + vd) | 0;
  vb ^= vc;
  state[b] = (vb >>> 7) | (vb << 25);
};

/**
 * Folds the block into the chaining value, which is the first half of the state.
 * @param {number} counter No array has 2^32 chunks, so its high word is zero.
 * @param {number} length
 * @param {number} flags
 */
function compress(counter, length, flags) {
  for (let word = 0; word < 4; word++) state[8 + word] = IV[word];
  state[12] = counter;
  state[13] = 0;
  state[14] = length;
  state[15] = flags;
  for (let step = 0; step < SCHEDULE.length; step += 16) {
    mix(0, 4, 8, 12, step);
    mix(1, 5, 9, 13, step + 2);
    mix(2, 6, 10, 14, step + 4);
    mix(3, 7, 11, 15, step + 6);
    mix(0, 5, 10, 15, step + 8);
    mix(1, 6, 11, 12, step + 10);
    mix(2, 7, 8, 13, step + 12);
    mix(3, 4, 9, 14, step + 14);
  }
  for (let word = 0; word < 8; word++) state[word] ^= state[word + 8];
}

/**
 * Fills `words` from the little-endian bytes between `start` and `end`, and then with zeros.
 * @type {(words: Int32Array, bytes: Bytes, start: number, end: number) => void}
 */
const load = (words, bytes, start, end) => {
  let word = 0;
  let at = start;
  for (; at + 4 <= end; at += 4) {
    words[word++] = bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24);
  }
  for (let rest = word; rest < words.length; rest++) words[rest] = 0;
  for (let shift = 0; at < end; at++, shift += 8) words[word] |= bytes[at] << shift;
};

/**
 * Leaves the chaining value of the bytes between `start` and `end` in the state.
 * @param {Bytes} bytes
 * @param {number} start
 * @param {number} end
 * @param {number} mode The flags of every block.
 * @param {number} root The further flags of the last.
 */
function subtree(bytes, start, end, mode, root) {
  if (end - start > CHUNK_BYTES) {
    const middle = start + 2 ** (31 - Math.clz32(end - start - 1));
    subtree(bytes, start, middle, mode, 0);
    const left = state.slice(0, 8);
    subtree(bytes, middle, end, mode, 0);
    block.set(left);
    for (let word = 0; word < 8; word++) block[8 + word] = state[word];
    state.set(keyWords);
    compress(0, BLOCK_BYTES, mode | PARENT | root);
    return;
  }
  state.set(keyWords);
  let at = start;
  do {
    const next = Math.min(at + BLOCK_BYTES, end);
    load(block, bytes, at, next);
    const flags = mode | (at === start ? CHUNK_START : 0) | (next === end ? CHUNK_END | root : 0);
    compress(start >>> 10, next - at, flags);
    at = next;
  } while (at < end);
}

/**
 * @param {Bytes} bytes Fewer than 2^32.
 * @param {Bytes} [key] 32 bytes.
 */
export function blake3(bytes, key) {
  if (key) load(keyWords, key, 0, 32);
  else keyWords.set(IV);
  subtree(bytes, 0, bytes.length, key ? KEYED : 0, ROOT);
  const hash = new Uint8Array(32);
  for (let at = 0; at < 32; at++) hash[at] = state[at >> 2] >> (8 * (at & 3));
  return hash;
}
