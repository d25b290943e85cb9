// The RFC 6962 tree over the events, and its proofs.

/** @import { Bytes } from "./bytes.js" */
import { equal } from "./bytes.js";
import { sha256 } from "./sha256.js";

/** @typedef {{size: bigint, root: Bytes}} Tree */

const LEAF = Uint8Array.of(0);
const NODE = Uint8Array.of(1);

/** @type {(header: Bytes, signature: Bytes) => Bytes} */
export const leafOf = (header, signature) => sha256(LEAF, header, signature);

/** @type {(left: Bytes, right: Bytes) => Bytes} */
const node = (left, right) => sha256(NODE, left, right);

/** A growing tree, of which only the roots of the complete subtrees are kept. */
export class Frontier {
  size = 0;
  /** @type {Bytes[]} */
  #peaks = [];

  /** @param {Bytes} leaf */
  push(leaf) {
    let hash = leaf;
    for (let count = this.size++; count % 2 === 1; count = (count - 1) / 2) {
      hash = node(/** @type {Bytes} */ (this.#peaks.pop()), hash);
    }
    this.#peaks.push(hash);
  }

  /** Needs a leaf. */
  root() {
    return this.#peaks.reduceRight((right, left) => node(left, right));
  }
}

/**
 * Walks from the root toward `leaf` until it has `arrived`. Gives where that range starts, and for each side that it
 * passed by, nearest first, whether it lay on the left.
 * @param {bigint} leaf
 * @param {bigint} size
 * @param {(start: bigint, end: bigint) => boolean} arrived
 */
function descend(leaf, size, arrived) {
  let [start, end] = [0n, size];
  const onLeft = [];
  while (!arrived(start, end)) {
    const middle = start + (1n << BigInt((end - start - 1n).toString(2).length - 1));
    onLeft.unshift(leaf >= middle);
    if (leaf >= middle) start = middle;
    else end = middle;
  }
  return { start, onLeft };
}

/** @type {(leaf: Bytes, seq: bigint, tree: Tree, proof: Bytes[]) => boolean} */
export const isIncluded = (leaf, seq, { size, root }, proof) => {
  if (seq >= size) return false;
  const { onLeft } = descend(seq, size, (start, end) => end - start === 1n);
  if (proof.length !== onLeft.length) return false;
  const reached = proof.reduce((hash, other, step) => (onLeft[step] ? node(other, hash) : node(hash, other)), leaf);
  return equal(reached, root);
};

/** @type {(old: Tree, tree: Tree, proof: Bytes[]) => boolean} */
export const isConsistent = (old, { size, root }, proof) => {
  if (old.size === 0n || old.size > size) return false;
  const { start, onLeft } = descend(old.size - 1n, size, (_, end) => end === old.size);
  const hashes = start === 0n ? [old.root, ...proof] : proof;
  if (hashes.length !== onLeft.length + 1) return false;
  let [earlier, later] = [hashes[0], hashes[0]];
  hashes.slice(1).forEach((other, step) => {
    if (onLeft[step]) [earlier, later] = [node(other, earlier), node(other, later)];
    else later = node(later, other);
  });
  return equal(earlier, old.root) && equal(later, root);
};
