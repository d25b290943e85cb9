//! Inclusion and consistency proofs of RFC 6962. Making one reads O(log n) stored nodes; checking one reads nothing.

use std::ops::Range;

use crate::error::Result;
use crate::tree::{Hash, parent, subtree_root};

/// Where RFC 6962 divides a range of at least two leaves.
fn split(leaves: &Range<u64>) -> u64 {
    leaves.start + (1 << (leaves.end - leaves.start - 1).ilog2())
}

/// Walks from the root of `size` leaves toward `leaf` until `arrived`. Returns the subtree that it stopped at, and
/// the ones that it passed by, nearest first.
fn descend(leaf: u64, size: u64, arrived: impl Fn(&Range<u64>) -> bool) -> (Range<u64>, Vec<Range<u64>>) {
    let (mut here, mut siblings) = (0..size, Vec::new());
    while !arrived(&here) {
        let middle = split(&here);
        let (left, right) = (here.start..middle, middle..here.end);
        let sibling;
        (here, sibling) = if leaf < middle { (left, right) } else { (right, left) };
        siblings.push(sibling);
    }
    siblings.reverse();
    (here, siblings)
}

fn inclusion_path(seq: u64, size: u64) -> Vec<Range<u64>> {
    descend(seq, size, |here| here.end - here.start == 1).1
}

fn consistency_path(old: u64, size: u64) -> (Range<u64>, Vec<Range<u64>>) {
    descend(old - 1, size, |here| here.end == old)
}

/// The proof that leaf `seq` is among the first `size`. Needs `seq < size`.
pub(crate) fn inclusion(seq: u64, size: u64, node: impl Fn(u64) -> Result<Hash>) -> Result<Vec<Hash>> {
    inclusion_path(seq, size).into_iter().map(|leaves| subtree_root(leaves, &node)).collect()
}

/// The proof that the tree of `old` leaves is a prefix of that of `size`. Needs `0 < old <= size`.
pub(crate) fn consistency(old: u64, size: u64, node: impl Fn(u64) -> Result<Hash>) -> Result<Vec<Hash>> {
    let (shared, siblings) = consistency_path(old, size);
    // A subtree that starts at 0 is the whole old tree, whose root the verifier has.
    let shared = Some(shared).filter(|shared| shared.start > 0);
    shared.into_iter().chain(siblings).map(|leaves| subtree_root(leaves, &node)).collect()
}

pub(crate) fn is_included(leaf: &Hash, seq: u64, (size, root): (u64, &Hash), proof: &[Hash]) -> bool {
    if seq >= size {
        return false;
    }
    let path = inclusion_path(seq, size);
    let climb = |hash: Hash, (sibling, other): (&Range<u64>, &Hash)| {
        if sibling.start > seq { parent(&hash, other) } else { parent(other, &hash) }
    };
    path.len() == proof.len() && path.iter().zip(proof).fold(*leaf, climb) == *root
}

pub(crate) fn is_consistent((old, old_root): (u64, &Hash), (size, root): (u64, &Hash), proof: &[Hash]) -> bool {
    if old == 0 || old > size {
        return false;
    }
    let (shared, path) = consistency_path(old, size);
    let start = if shared.start == 0 { Some((old_root, proof)) } else { proof.split_first() };
    let Some((start, proof)) = start.filter(|(_, proof)| proof.len() == path.len()) else { return false };
    let (mut earlier, mut later) = (*start, *start);
    for (sibling, other) in path.iter().zip(proof) {
        if sibling.start >= old {
            later = parent(&later, other);
        } else {
            (earlier, later) = (parent(other, &earlier), parent(other, &later));
        }
    }
    earlier == *old_root && later == *root
}

#[cfg(test)]
mod tests;
