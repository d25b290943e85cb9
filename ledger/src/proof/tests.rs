//! Every proof of every small tree, against `tlog_tiles` and against tampering.

use rayon::prelude::*;

use super::{consistency, inclusion, is_consistent, is_included};
use crate::tree::{self, Frontier, Hash};

const LARGEST: u64 = 300;
/// Up to this size each proof is also tried for other leaves and trees.
const SMALL: u64 = 66;

/// One tree, as this crate and as `tlog_tiles` store it.
#[derive(Default)]
struct Trees {
    leaves: Vec<Hash>,
    nodes: Vec<Hash>,
    /// By size.
    roots: Vec<Hash>,
    theirs: Vec<tlog_tiles::Hash>,
}

impl tlog_tiles::HashReader for Trees {
    fn read_hashes(&self, indexes: &[u64]) -> Result<Vec<tlog_tiles::Hash>, tlog_tiles::Error> {
        Ok(indexes.iter().map(|index| self.theirs[*index as usize]).collect())
    }
}

impl Trees {
    fn new() -> Self {
        let (mut trees, mut frontier) = (Self::default(), Frontier::default());
        trees.roots.push(frontier.root());
        for seq in 0..LARGEST {
            let record = seq.to_be_bytes();
            let leaf = tree::leaf(&record[..4], &record[4..]);
            trees.leaves.push(leaf);
            trees.nodes.extend(frontier.push(leaf).into_iter().map(|(_, hash)| hash));
            trees.roots.push(frontier.root());
            let stored = tlog_tiles::stored_hashes(seq, &record, &trees).unwrap();
            trees.theirs.extend(stored);
        }
        trees
    }

    fn at(&self, size: u64) -> (u64, &Hash) {
        (size, &self.roots[size as usize])
    }

    fn node(&self) -> impl Fn(u64) -> crate::error::Result<Hash> {
        |number| Ok(self.nodes[number as usize])
    }
}

fn plain(hashes: Vec<tlog_tiles::Hash>) -> Vec<Hash> {
    hashes.into_iter().map(|hash| hash.0).collect()
}

/// The proof with one hash changed, dropped or added, in each place. `size` and `turn` pick the bit.
fn alterations(proof: &[Hash], size: u64, turn: u64) -> impl Iterator<Item = Vec<Hash>> {
    (0..=3 * proof.len()).map(move |way| {
        let (mut altered, at) = (proof.to_vec(), way / 3);
        match way % 3 {
            0 => altered.insert(at, proof.get(at).copied().unwrap_or_default()),
            1 => altered[at][turn as usize % 32] ^= 1 << (size % 8),
            _ => drop(altered.remove(at)),
        }
        altered
    })
}

#[test]
fn roots_and_stored_nodes_match_tlog_tiles() {
    let trees = Trees::new();
    assert_eq!(trees.nodes, plain(trees.theirs.clone()));
    for size in 0..=LARGEST {
        let root = tlog_tiles::tree_hash(size, &trees).unwrap().0;
        assert_eq!((*trees.at(size).1, Frontier::load(size, trees.node()).unwrap().root()), (root, root));
    }
}

#[test]
fn every_inclusion_proof_matches_tlog_tiles_and_holds_only_as_it_is() {
    let trees = Trees::new();
    (1..=LARGEST).into_par_iter().for_each(|size| {
        for seq in 0..size {
            let (leaf, proof) = (&trees.leaves[seq as usize], inclusion(seq, size, trees.node()).unwrap());
            assert_eq!(proof, plain(tlog_tiles::prove_record(size, seq, &trees).unwrap()), "{seq} in {size}");
            assert!(is_included(leaf, seq, trees.at(size), &proof), "{seq} in {size}");
            for altered in alterations(&proof, size, seq) {
                assert!(!is_included(leaf, seq, trees.at(size), &altered), "{seq} in {size}");
            }
            if size <= SMALL {
                assert!(!is_included(&[0; 32], seq, trees.at(size), &proof));
                assert!(!is_included(leaf, seq ^ 1, trees.at(size), &proof));
                assert!(!is_included(leaf, seq, trees.at(size + 1), &proof));
            }
        }
    });
}

#[test]
fn every_consistency_proof_matches_tlog_tiles_and_holds_only_as_it_is() {
    let trees = Trees::new();
    (1..=LARGEST).into_par_iter().for_each(|size| {
        for old in 1..=size {
            let proof = consistency(old, size, trees.node()).unwrap();
            assert_eq!(proof, plain(tlog_tiles::prove_tree(size, old, &trees).unwrap()), "{old} to {size}");
            assert!(is_consistent(trees.at(old), trees.at(size), &proof), "{old} to {size}");
            for altered in alterations(&proof, size, old) {
                assert!(!is_consistent(trees.at(old), trees.at(size), &altered), "{old} to {size}");
            }
            if size <= SMALL {
                assert!(!is_consistent((old, &[0; 32]), trees.at(size), &proof));
                assert!(!is_consistent(trees.at(old), (size, &[0; 32]), &proof));
                assert!(!is_consistent(trees.at(old - 1), trees.at(size), &proof));
                assert!(old == size || !is_consistent(trees.at(size), trees.at(old), &proof));
            }
        }
    });
}

#[test]
fn the_largest_sizes_cause_no_overflow() {
    let hash = [7; 32];
    for position in [1, 1 << 63, u64::MAX - 1, u64::MAX] {
        for proof in [vec![hash; 1], vec![hash; 63], vec![hash; 64], vec![hash; 65]] {
            assert!(!is_included(&hash, position, (u64::MAX, &hash), &proof));
            assert!(!is_consistent((position, &hash), (u64::MAX, &hash), &proof));
        }
    }
}
