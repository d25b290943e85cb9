//! A writer of logs that signs any text as a body, and can sign in ways that only a lax verifier accepts.

use std::ops::{Add, Mul};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ed25519_dalek::{Signer, SigningKey};
use serde_json::{Value, json};
use sha2::{Digest, Sha256, Sha512};

const LOG_ID: [u8; 32] = [0xab; 32];

pub(super) type Sign = fn(&SigningKey, &[u8]) -> Vec<u8>;

pub(super) fn base64(bytes: impl AsRef<[u8]>) -> String {
    STANDARD.encode(bytes)
}

pub(super) fn secret(seed: u8) -> SigningKey {
    SigningKey::from_bytes(&[seed; 32])
}

/// A point's encoding whose first byte, middle bytes and last byte are these.
pub(super) fn point(first: u8, middle: u8, last: u8) -> [u8; 32] {
    let mut bytes = [middle; 32];
    (bytes[0], bytes[31]) = (first, last);
    bytes
}

pub(super) fn honestly(key: &SigningKey, message: &[u8]) -> Vec<u8> {
    key.sign(message).to_bytes().to_vec()
}

/// The equation holds, but `R` is the neutral point. WebCrypto accepts this.
pub(super) fn with_small_r(key: &SigningKey, message: &[u8]) -> Vec<u8> {
    fn times<S: From<u64> + Add<Output = S> + Mul<Output = S>>(scalar: S, number: &[u8]) -> S {
        scalar * number.iter().rev().fold(S::from(0), |high, byte| high * S::from(256) + S::from(u64::from(*byte)))
    }
    let neutral = point(1, 0, 0);
    let challenge = Sha512::digest([&neutral, key.verifying_key().as_bytes(), message].concat());
    [neutral, times(key.to_scalar(), &challenge).to_bytes()].concat()
}

/// The group's order is added to `S`.
pub(super) fn with_large_s(key: &SigningKey, message: &[u8]) -> Vec<u8> {
    let signature = key.sign(message);
    let [low, high] = [0, 16].map(|at| u128::from_le_bytes(*signature.s_bytes()[at..].first_chunk().unwrap()));
    let (low, carry) = low.overflowing_add(0x14de_f9de_a2f7_9cd6_5812_631a_5cf5_d3ed);
    [&signature.r_bytes()[..], &low.to_le_bytes(), &(high + (1 << 124) + u128::from(carry)).to_le_bytes()].concat()
}

/// Fits every message if the public key is the neutral point: `R` is the base point, and `S` is 1.
pub(super) fn for_neutral_key(_: &SigningKey, _: &[u8]) -> Vec<u8> {
    [point(0x58, 0x66, 0x66), point(1, 0, 0)].concat()
}

fn origin() -> String {
    format!("glassledger/{}", "ab".repeat(32))
}

fn key_hash(public: &[u8; 32]) -> [u8; 4] {
    *Sha256::digest([origin().as_bytes(), b"\n\x01", public].concat()).first_chunk().unwrap()
}

pub(super) fn verifier_key(public: &[u8; 32]) -> String {
    format!("{}+{:08x}+{}", origin(), u32::from_be_bytes(key_hash(public)), base64([&[1][..], public].concat()))
}

fn halves(leaves: &[Vec<u8>]) -> (&[Vec<u8>], &[Vec<u8>]) {
    leaves.split_at(leaves.len().next_power_of_two() / 2)
}

fn root(leaves: &[Vec<u8>]) -> Vec<u8> {
    if let [leaf] = leaves {
        return leaf.clone();
    }
    let (left, right) = halves(leaves);
    Sha256::digest([vec![1], root(left), root(right)].concat()).to_vec()
}

fn inclusion(seq: usize, leaves: &[Vec<u8>]) -> Vec<String> {
    match halves(leaves) {
        ([], _) => Vec::new(),
        (left, right) if seq < left.len() => [inclusion(seq, left), vec![base64(root(right))]].concat(),
        (left, right) => [inclusion(seq - left.len(), right), vec![base64(root(left))]].concat(),
    }
}

#[derive(Clone)]
pub(super) struct Forge {
    /// How the next events, rotation proofs and heads are signed.
    pub(super) sign: Sign,
    /// Changes the next headers before they are signed.
    pub(super) bend: Option<usize>,
    signer: SigningKey,
    public: [u8; 32],
    key: String,
    events: Vec<Value>,
    rotations: Vec<usize>,
    prev: [u8; 32],
    leaves: Vec<Vec<u8>>,
}

impl Forge {
    /// A log that holds its genesis, under the key `secret(1)`.
    pub(super) fn new() -> Self {
        Self::claiming(secret(1).verifying_key().to_bytes(), honestly)
    }

    /// A log that names `public` as its key, whoever signs it.
    pub(super) fn claiming(public: [u8; 32], sign: Sign) -> Self {
        let (key, events, rotations, leaves) = (verifier_key(&public), Vec::new(), Vec::new(), Vec::new());
        Self { sign, bend: None, signer: secret(1), public, key, events, rotations, prev: [0; 32], leaves }
            .event(r#"{"kind":"log.genesis"}"#)
    }

    pub(super) fn signing(self, sign: Sign) -> Self {
        Self { sign, ..self }
    }

    pub(super) fn event(mut self, body: &str) -> Self {
        let (seq, epoch) = (self.events.len() as u64, self.rotations.len() as u32);
        let salt = [seq as u8; 32];
        let commit = blake3::keyed_hash(&salt, body.as_bytes());
        let numbers = [&seq.to_be_bytes()[..], &1_700_000_000_000_i64.to_be_bytes(), &epoch.to_be_bytes()].concat();
        let mut header = [&[1][..], &LOG_ID, &numbers, &self.prev, commit.as_bytes()].concat();
        if let Some(at) = self.bend.take() {
            header[at] ^= 0x80;
        }
        self.prev = blake3::hash(&[&b"glassledger/v1/event\0"[..], &header].concat()).into();
        let sig = (self.sign)(&self.signer, &[&b"glassledger/v1/sig\0"[..], &self.prev].concat());
        self.leaves.push(Sha256::digest([&[0][..], &header, &sig].concat()).to_vec());
        let [header, sig, salt] = [&header[..], &sig, &salt].map(base64);
        self.events.push(json!({"seq": seq, "header": header, "sig": sig, "salt": salt, "body": body}));
        self
    }

    pub(super) fn notes(self, count: usize) -> Self {
        (0..count).fold(self, |log, _| log.event(r#"{"kind":"note"}"#))
    }

    /// Hands over to `secret(2)`. In `members`, `KEY` and `PROOF` stand for that key and its proof, made by `prove`.
    pub(super) fn rotate(self, members: &str, prove: Sign) -> Self {
        let (seq, signer) = (self.events.len(), secret(2));
        let claim = [&b"glassledger/v1/rotate\0"[..], &LOG_ID, &(seq as u64).to_be_bytes(), &self.public].concat();
        let public = signer.verifying_key().to_bytes();
        let members = members.replace("KEY", &verifier_key(&public)).replace("PROOF", &base64(prove(&signer, &claim)));
        let mut log = self.event(&format!(r#"{{"kind":"log.rotate",{members}}}"#));
        log.rotations.push(seq);
        Self { signer, public, ..log }
    }

    /// Removes an event's body and salt.
    pub(super) fn blank(mut self, seq: usize, withheld: bool) -> Self {
        let line = self.events[seq].as_object_mut().unwrap();
        line.retain(|name, _| name != "body" && name != "salt");
        line.extend(withheld.then(|| ("withheld".to_owned(), true.into())));
        self
    }

    pub(super) fn head(&self) -> String {
        let text = format!("{}\n{}\n{}\n", origin(), self.leaves.len(), base64(root(&self.leaves)));
        let signature = [key_hash(&self.public).to_vec(), (self.sign)(&self.signer, text.as_bytes())].concat();
        format!("{text}\n\u{2014} {} {}\n", origin(), base64(signature))
    }

    pub(super) fn bundle(&self, blobs: &[&str]) -> String {
        let start = json!({"format": "glassledger.bundle/1", "key": self.key});
        let blobs = blobs.iter().map(|raw| json!({"blob": address(raw), "data": base64(raw)}));
        let lines = [start].into_iter().chain(self.events.clone()).chain(blobs).chain([json!({"head": self.head()})]);
        lines.map(|line| format!("{line}\n")).collect()
    }

    /// A receipt for every event.
    pub(super) fn receipt(&self) -> String {
        let include = |seq: usize| {
            let mut event = self.events[seq].clone();
            event["proof"] = inclusion(seq, &self.leaves).into();
            event
        };
        let rotations = Value::from_iter(self.rotations.iter().copied().map(include));
        let (events, head) = (Value::from_iter((0..self.events.len()).map(include)), json!(self.head()));
        let members = format!(r#""key":"{}","rotations":{rotations},"events":{events},"head":{head}"#, self.key);
        format!(r#"{{"format":"glassledger.receipt/1",{members}}}"#)
    }
}

pub(super) fn address(raw: &str) -> String {
    blake3::hash(raw.as_bytes()).to_string()
}
