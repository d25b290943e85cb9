//! What the ledger writes, as `signed_note` and `tlog_tiles` read it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use glassledger_ledger::{Checks, Claim, SignedHead, VerifierKey};
use serde_json::Value;
use signed_note::{Note, StandardSigner, StandardVerifier, VerifierList};
use tlog_tiles::{Checkpoint, Hash};

use crate::{check, details, export, filled, note};

fn opened(head: &str, key: &VerifierKey) -> Option<Checkpoint> {
    let note = Note::from_bytes(head.as_bytes()).unwrap();
    note.verify(&VerifierList::new(vec![Box::new(StandardVerifier::new(&key.to_string()).unwrap())])).ok()?;
    Some(Checkpoint::from_bytes(note.text()).unwrap())
}

#[test]
fn they_accept_our_keys_heads_and_proofs() {
    let (_folder, ledger) = filled(5);
    let (old_key, early) = ledger.snapshot().map(|log| (log.key().unwrap(), log.head().unwrap())).unwrap();
    let (_, key) = ledger.rotate_key(details()).wait().unwrap();
    ledger.append((7..13).map(note).collect()).wait().unwrap();
    let receipt = ledger.snapshot().unwrap().prove(&Claim::events(0..13).since(early)).unwrap();
    let receipt: Value = serde_json::from_str(&receipt.to_string()).unwrap();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let proof = |of: &Value| {
        Vec::from_iter(of["proof"].as_array().unwrap().iter().map(|hash| Hash::parse_hash(&text(hash)).unwrap()))
    };

    let head = opened(&text(&receipt["head"]), &key).unwrap();
    assert_eq!((head.origin(), head.size()), (key.origin().as_str(), 13));
    assert!(opened(&text(&receipt["head"]), &old_key).is_none());
    let early = opened(&text(&receipt["since"]["head"]), &old_key).unwrap();
    tlog_tiles::check_tree(&proof(&receipt["since"]), 13, *head.hash(), early.size(), *early.hash()).unwrap();
    for seq in 0..13 {
        let event = &receipt["events"][seq];
        let record = ["header", "sig"].map(|name| STANDARD.decode(text(&event[name])).unwrap()).concat();
        tlog_tiles::check_record(&proof(event), 13, *head.hash(), seq as u64, tlog_tiles::record_hash(&record))
            .unwrap();
    }
}

#[test]
fn they_sign_the_same_head_and_we_accept_their_cosignature() {
    let (folder, ledger) = filled(2);
    let log = ledger.snapshot().unwrap();
    let signer = |name: &str, seed: [u8; 32]| {
        let public = ed25519_dalek::SigningKey::from_bytes(&seed).verifying_key();
        let id = signed_note::key_id(name, &[&[1][..], public.as_bytes()].concat());
        StandardSigner::new(&format!("PRIVATE+KEY+{name}+{id:08x}+{}", STANDARD.encode([&[1][..], &seed].concat())))
    };
    let seed = hex::decode(std::fs::read_to_string(folder.path().join("ledger.key")).unwrap().trim()).unwrap();
    let ours = log.head().unwrap().to_string();
    let mut note = Note::new(Note::from_bytes(ours.as_bytes()).unwrap().text(), &[]).unwrap();
    note.add_sigs(&[&signer(&log.key().unwrap().origin(), seed.try_into().unwrap()).unwrap()]).unwrap();
    assert_eq!(note.to_bytes(), ours.as_bytes());

    note.add_sigs(&[&signer("witness.example", [9; 32]).unwrap()]).unwrap();
    let witnessed: SignedHead = String::from_utf8(note.to_bytes()).unwrap().parse().unwrap();
    assert_eq!(witnessed.to_string().as_bytes(), note.to_bytes());
    assert!(check(&export(&log), &Checks::new().since(witnessed)).ok());
}
