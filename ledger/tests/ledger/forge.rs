//! A second writer of bundles that shares no code with the crate, and will sign anything.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ed25519_dalek::{Signer, SigningKey};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

const LOG_ID: [u8; 32] = [0xab; 32];

#[derive(Clone)]
pub(crate) struct Forge {
    pub(crate) signer: SigningKey,
    pub(crate) lines: Vec<Value>,
    epoch: u32,
    prev: [u8; 32],
    leaves: Vec<Vec<u8>>,
}

pub(crate) fn secret(seed: u8) -> SigningKey {
    SigningKey::from_bytes(&[seed; 32])
}

fn origin() -> String {
    format!("glassledger/{}", hex::encode(LOG_ID))
}

fn key_hash(key: &SigningKey) -> Vec<u8> {
    Sha256::digest([origin().as_bytes(), b"\n\x01", key.verifying_key().as_bytes()].concat())[..4].to_vec()
}

pub(crate) fn verifier_key(key: &SigningKey) -> String {
    let typed = [&[1][..], key.verifying_key().as_bytes()].concat();
    format!("{}+{}+{}", origin(), hex::encode(key_hash(key)), STANDARD.encode(typed))
}

fn root(leaves: &[Vec<u8>]) -> Vec<u8> {
    if let [leaf] = leaves {
        return leaf.clone();
    }
    let (left, right) = leaves.split_at(leaves.len().next_power_of_two() / 2);
    Sha256::digest([vec![1], root(left), root(right)].concat()).to_vec()
}

impl Forge {
    /// A log that holds its genesis, under the key `secret(seed)`.
    pub(crate) fn new(seed: u8) -> Self {
        let lines = vec![json!({ "format": "glassledger.bundle/1", "key": verifier_key(&secret(seed)) })];
        let mut forge = Self { signer: secret(seed), lines, epoch: 0, prev: [0; 32], leaves: Vec::new() };
        forge.event(json!({ "kind": "log.genesis" }));
        forge
    }

    pub(crate) fn event(&mut self, body: Value) -> &mut Self {
        let (seq, body) = (self.leaves.len() as u64, body.to_string());
        let salt = [seq as u8; 32];
        let commit = blake3::keyed_hash(&salt, body.as_bytes());
        let numbers =
            [&seq.to_be_bytes()[..], &1_700_000_000_000_i64.to_be_bytes(), &self.epoch.to_be_bytes()].concat();
        let header = [&[1][..], &LOG_ID, &numbers, &self.prev, commit.as_bytes()].concat();
        self.prev = blake3::hash(&[&b"glassledger/v1/event\0"[..], &header].concat()).into();
        let sig = self.signer.sign(&[&b"glassledger/v1/sig\0"[..], &self.prev].concat()).to_bytes();
        self.leaves.push(Sha256::digest([&[0][..], &header, &sig].concat()).to_vec());
        let [header, sig, salt] = [&header[..], &sig, &salt].map(|bytes| STANDARD.encode(bytes));
        self.lines.push(json!({ "seq": seq, "header": header, "sig": sig, "salt": salt, "body": body }));
        self
    }

    pub(crate) fn notes(&mut self, count: usize) -> &mut Self {
        (0..count).fold(self, |forge, number| forge.event(json!({ "kind": "note", "number": number })))
    }

    /// Hands over from `old` to `new`, with a proof made by `prover`.
    pub(crate) fn rotate(&mut self, old: &SigningKey, new: &SigningKey, prover: &SigningKey) -> &mut Self {
        let seq = (self.leaves.len() as u64).to_be_bytes();
        let claim = [&b"glassledger/v1/rotate\0"[..], &LOG_ID, &seq, old.verifying_key().as_bytes()].concat();
        let proof = STANDARD.encode(prover.sign(&claim).to_bytes());
        self.event(json!({ "kind": "log.rotate", "key": verifier_key(new), "proof": proof }));
        (self.signer, self.epoch) = (new.clone(), self.epoch + 1);
        self
    }

    /// Removes an event's body and salt, and returns its line.
    pub(crate) fn blank(&mut self, seq: usize) -> &mut Value {
        let line = &mut self.lines[seq + 1];
        line.as_object_mut().unwrap().retain(|name, _| name != "body" && name != "salt");
        line
    }

    pub(crate) fn blob(&mut self, raw: &[u8]) -> &mut Self {
        self.lines.push(json!({ "blob": blake3::hash(raw).to_string(), "data": STANDARD.encode(raw) }));
        self
    }

    pub(crate) fn head(&self) -> String {
        let text = format!("{}\n{}\n{}\n", origin(), self.leaves.len(), STANDARD.encode(root(&self.leaves)));
        let signature = [key_hash(&self.signer), self.signer.sign(text.as_bytes()).to_bytes().to_vec()].concat();
        format!("{text}\n\u{2014} {} {}\n", origin(), STANDARD.encode(signature))
    }

    pub(crate) fn bundle(&self) -> String {
        self.lines.iter().chain([&json!({ "head": self.head() })]).map(|line| format!("{line}\n")).collect()
    }
}
