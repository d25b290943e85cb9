//! A second writer of bundles and receipts that shares no code with the crate, and will sign anything.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ed25519_dalek::{Signer, SigningKey};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

pub(crate) const LOG_ID: [u8; 32] = [0xab; 32];

#[derive(Clone)]
pub(crate) struct Forge {
    pub(crate) signer: SigningKey,
    pub(crate) lines: Vec<Value>,
    epoch: u32,
    prev: [u8; 32],
    pub(crate) leaves: Vec<Vec<u8>>,
    /// Each event's inputs, and every value on the way from them to its leaf.
    pub(crate) workings: Vec<Value>,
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

pub(crate) fn root(leaves: &[Vec<u8>]) -> Vec<u8> {
    if let [leaf] = leaves {
        return leaf.clone();
    }
    let (left, right) = leaves.split_at(leaves.len().next_power_of_two() / 2);
    Sha256::digest([vec![1], root(left), root(right)].concat()).to_vec()
}

/// PATH of RFC 6962, section 2.1.1.
pub(crate) fn inclusion(seq: usize, leaves: &[Vec<u8>]) -> Vec<String> {
    if leaves.len() == 1 {
        return Vec::new();
    }
    let (left, right) = leaves.split_at(leaves.len().next_power_of_two() / 2);
    let (below, other) =
        if seq < left.len() { (inclusion(seq, left), right) } else { (inclusion(seq - left.len(), right), left) };
    [below, vec![STANDARD.encode(root(other))]].concat()
}

/// PROOF of RFC 6962, section 2.1.2.
pub(crate) fn consistency(old: usize, leaves: &[Vec<u8>]) -> Vec<String> {
    fn within(old: usize, leaves: &[Vec<u8>], is_known: bool) -> Vec<String> {
        if old == leaves.len() {
            return if is_known { Vec::new() } else { vec![STANDARD.encode(root(leaves))] };
        }
        let (left, right) = leaves.split_at(leaves.len().next_power_of_two() / 2);
        let (below, other) = if old <= left.len() {
            (within(old, left, is_known), right)
        } else {
            (within(old - left.len(), right, false), left)
        };
        [below, vec![STANDARD.encode(root(other))]].concat()
    }
    within(old, leaves, true)
}

/// JSON with its members in the format's usual order, whichever order serde_json was built to keep.
pub(crate) fn spell(value: &Value) -> String {
    const ORDER: &str = "kind format key rotations events since seq seqs header sig salt body withheld blob data head";
    match value {
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(spell)).join(",")),
        Value::Object(members) => {
            let mut members = Vec::from_iter(members);
            members.sort_by_key(|(name, _)| (ORDER.split(' ').position(|it| it == *name).unwrap_or(usize::MAX), *name));
            let members = members.into_iter().map(|(name, value)| format!("{}:{}", json!(name), spell(value)));
            format!("{{{}}}", Vec::from_iter(members).join(","))
        }
        other => other.to_string(),
    }
}

impl Forge {
    /// A log that holds its genesis, under the key `secret(seed)`.
    pub(crate) fn new(seed: u8) -> Self {
        let lines = vec![json!({ "format": "glassledger.bundle/1", "key": verifier_key(&secret(seed)) })];
        let mut forge =
            Self { signer: secret(seed), lines, epoch: 0, prev: [0; 32], leaves: Vec::new(), workings: Vec::new() };
        forge.event(json!({ "kind": "log.genesis" }));
        forge
    }

    pub(crate) fn event(&mut self, body: Value) -> &mut Self {
        let (seq, body) = (self.leaves.len() as u64, spell(&body));
        let (salt, time) = ([seq as u8; 32], 1_700_000_000_000 + 1000 * seq as i64);
        let commit = blake3::keyed_hash(&salt, body.as_bytes());
        let numbers = [&seq.to_be_bytes()[..], &time.to_be_bytes(), &self.epoch.to_be_bytes()].concat();
        let header = [&[1][..], &LOG_ID, &numbers, &self.prev, commit.as_bytes()].concat();
        self.prev = blake3::hash(&[&b"glassledger/v1/event\0"[..], &header].concat()).into();
        let sig = self.signer.sign(&[&b"glassledger/v1/sig\0"[..], &self.prev].concat()).to_bytes();
        self.leaves.push(Sha256::digest([&[0][..], &header, &sig].concat()).to_vec());
        self.workings.push(json!({
            "seq": seq,
            "timeMs": time,
            "keyEpoch": self.epoch,
            "body": body,
            "salt": hex::encode(salt),
            "commit": commit.to_string(),
            "header": hex::encode(&header),
            "id": hex::encode(self.prev),
            "signature": hex::encode(sig),
            "leaf": hex::encode(&self.leaves[seq as usize]),
        }));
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
        self.lines.iter().chain([&json!({ "head": self.head() })]).map(|line| spell(line) + "\n").collect()
    }

    /// A receipt that lists these events as its rotations and as its events, whatever they are.
    pub(crate) fn receipt(&self, rotations: &[usize], events: &[usize]) -> Value {
        let include = |seq: &usize| {
            let mut event = self.lines[seq + 1].clone();
            event["proof"] = inclusion(*seq, &self.leaves).into();
            event
        };
        let [rotations, events] = [rotations, events].map(|seqs| Value::from_iter(seqs.iter().map(include)));
        let (key, head) = (&self.lines[0]["key"], self.head());
        json!({ "format": "glassledger.receipt/1", "key": key, "rotations": rotations, "events": events, "head": head })
    }

    /// A receipt's `since` member, for an earlier state of this log.
    pub(crate) fn since(&self, earlier: &Self) -> Value {
        json!({ "head": earlier.head(), "proof": consistency(earlier.leaves.len(), &self.leaves) })
    }
}
