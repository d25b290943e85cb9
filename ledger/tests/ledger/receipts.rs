use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use glassledger_ledger::{Checks, Claim, Error, Ledger, MAX_BODY_BYTES, Receipt, SignedHead, verify_receipt};
use serde_json::{Value, json};

use crate::forge::{Forge, secret, verifier_key};
use crate::{copy, details, erasure, export, filled, note, proves};

fn head(ledger: &Ledger) -> SignedHead {
    ledger.snapshot().unwrap().head().unwrap()
}

fn prove(ledger: &Ledger, claim: Claim) -> String {
    ledger.snapshot().unwrap().prove(&claim).unwrap().to_string()
}

fn parsed(receipt: &str) -> Value {
    serde_json::from_str(receipt).unwrap()
}

#[track_caller]
fn fault(receipt: &Value) -> Option<u64> {
    verify_receipt(&receipt.to_string().parse().unwrap(), &Checks::new()).failure.unwrap().first_bad_seq
}

#[test]
fn a_receipt_reveals_no_other_event() {
    let (_folder, ledger) = filled(12);
    let text = prove(&ledger, Claim::events([7, 3, 7]));
    let receipt: Receipt = text.parse().unwrap();
    assert_eq!(Vec::from_iter(receipt.events().map(|event| event.seq())), [3, 7]);
    let report = verify_receipt(&receipt, &Checks::new());
    assert_eq!((report.failure, report.size), (None, 13));
    for line in export(&ledger.snapshot().unwrap()).lines().map(parsed).filter(|line| line["seq"].is_u64()) {
        for member in ["header", "sig", "salt", "body"] {
            assert_eq!(text.contains(&line[member].to_string()), line["seq"] == 3 || line["seq"] == 7, "{line}");
        }
    }
}

#[test]
fn every_event_and_pair_of_heads_is_proven_across_rotations() {
    let (_folder, ledger) = filled(0);
    let (mut heads, mut keys) = (vec![head(&ledger)], vec![(0, ledger.snapshot().unwrap().key().unwrap())]);
    for seq in 1..=8 {
        if [1, 4, 5, 8].contains(&seq) {
            keys.push((seq, ledger.rotate_key(details()).wait().unwrap().1));
        } else {
            ledger.append(vec![note(seq)]).wait().unwrap();
        }
        heads.push(head(&ledger));
    }
    for (last, until) in (0..).zip(&heads) {
        for (seq, since) in (0..=last).zip(&heads) {
            let receipt = prove(&ledger, Claim::events([seq]).since(since.clone()).until(until.clone()));
            assert!(proves(&receipt, &Checks::new().key(keys[0].1.clone()).since(since.clone())), "{seq} {last}");
        }
        let receipt = prove(&ledger, Claim::events([last]).until(until.clone()));
        assert_eq!(receipt.parse::<Receipt>().unwrap().head(), until);
        for (brought_in, key) in &keys {
            assert_eq!(proves(&receipt, &Checks::new().key(key.clone())), *brought_in <= last);
        }
    }
}

#[test]
fn only_the_heads_that_a_receipt_holds_satisfy_since() {
    let (folder, ledger) = filled(2);
    let (first, fork) = (head(&ledger), copy(folder.path()));
    ledger.append(vec![note(3)]).wait().unwrap();
    let second = head(&ledger);
    ledger.append(vec![note(4)]).wait().unwrap();
    let fork = Ledger::open(fork.path()).unwrap();
    fork.append(vec![note(30)]).wait().unwrap();

    let receipt = prove(&ledger, Claim::default().since(second.clone()));
    let foreign = head(&filled(3).1);
    for (given, holds) in
        [(second, true), (head(&ledger), true), (first, false), (head(&fork), false), (foreign, false)]
    {
        assert_eq!(proves(&receipt, &Checks::new().since(given)), holds);
    }
    let mut forked = parsed(&receipt);
    forked["since"]["head"] = head(&fork).to_string().into();
    assert_eq!(fault(&forked), None);
}

#[test]
fn a_false_claim_gets_no_receipt() {
    let (folder, ledger) = filled(3);
    let (early, fork) = (head(&ledger), copy(folder.path()));
    ledger.erase(erasure().events([2])).wait().unwrap();
    let fork = Ledger::open(fork.path()).unwrap();
    fork.append(vec![note(40)]).wait().unwrap();
    let forked = head(&fork);
    fork.append(vec![note(50)]).wait().unwrap();
    let mut claims = vec![
        Claim::default(),
        Claim::events([5]),
        Claim::events([1, u64::MAX]),
        Claim::events([2]),
        Claim::events([4]).until(early.clone()),
        Claim::default().since(head(&ledger)).until(early),
    ];
    for other in [forked, head(&fork), head(&filled(1).1)] {
        claims.extend([Claim::events([1]).since(other.clone()), Claim::events([1]).until(other)]);
    }
    for claim in claims {
        assert!(matches!(ledger.snapshot().unwrap().prove(&claim), Err(Error::Invalid(_))), "{claim:?}");
    }
}

#[test]
fn a_receipt_too_large_to_be_read_is_not_made() {
    let (_folder, ledger) = filled(0);
    let large = glassledger_ledger::Draft::new(format!(r#"{{"kind":"{}"}}"#, "x".repeat(MAX_BODY_BYTES - 11)));
    ledger.append(vec![large; 16]).wait().unwrap();
    assert!(matches!(ledger.snapshot().unwrap().prove(&Claim::events(1..=16)), Err(Error::Invalid(_))));
}

#[test]
fn layout_marks_and_line_endings_do_not_matter() {
    let (_folder, ledger) = filled(3);
    let since = head(&ledger);
    ledger.rotate_key(details()).wait().unwrap();
    let receipt = prove(&ledger, Claim::events([2]).since(since));
    let mut sorted = parsed(&receipt);
    sorted.sort_all_objects();
    let indented = receipt.replace("{\"format\":", "{\n  \"format\": ");
    for layout in [&receipt, &indented, &sorted.to_string(), &format!("{sorted:#}\n")] {
        for saved in [layout.clone(), format!("\u{feff}\r\n{}", layout.replace('\n', "\r\n"))] {
            assert!(Receipt::is_announced_by(&saved.as_bytes()[..64]) && proves(&saved, &Checks::new()), "{saved}");
            assert_eq!(saved.parse::<Receipt>().unwrap().to_string(), receipt);
        }
    }
    assert!(!Receipt::is_announced_by(export(&ledger.snapshot().unwrap()).as_bytes()));
}

#[test]
fn members_that_nothing_vouches_for_do_not_parse() {
    let forge = Forge::new(1).notes(2).clone();
    let mut good = forge.receipt(&[], &[1]);
    good["since"] = forge.since(&Forge::new(1));
    assert!(proves(&good.to_string(), &Checks::new()));
    let changes: [fn(&mut Value); 7] = [
        |receipt| receipt["verdict"] = "pass".into(),
        |receipt| receipt["events"][0]["verdict"] = "pass".into(),
        |receipt| receipt["since"]["verdict"] = "pass".into(),
        |receipt| receipt["since"] = Value::Null,
        |receipt| receipt["since"] = json!([receipt["since"]["head"], receipt["since"]["proof"]]),
        |receipt| receipt["events"][0]["seq"] = 2.into(),
        |receipt| receipt["format"] = "glassledger.receipt/2".into(),
    ];
    for change in changes {
        let mut receipt = good.clone();
        change(&mut receipt);
        assert!(receipt.to_string().parse::<Receipt>().is_err(), "{receipt}");
    }
    assert!(good.to_string().replacen("\"body\":", "\"body\":\"{}\",\"body\":", 1).parse::<Receipt>().is_err());
    assert!(format!("{good}{good}").parse::<Receipt>().is_err());
}

#[test]
fn an_event_from_another_log_or_a_fork_is_located() {
    let (folder, ledger) = filled(2);
    let fork = copy(folder.path());
    let (fork, (_other_folder, other)) = (Ledger::open(fork.path()).unwrap(), filled(2));
    for ledger in [&ledger, &fork, &other] {
        ledger.append(vec![note(3)]).wait().unwrap();
    }
    let ours = parsed(&prove(&ledger, Claim::events([1, 3])));
    for source in [&fork, &other] {
        let mut spliced = ours.clone();
        spliced["events"][1] = parsed(&prove(source, Claim::events([3])))["events"][0].take();
        assert_eq!(fault(&spliced), Some(3));
    }
    assert!(!proves(&ours.to_string(), &Checks::new().key(other.snapshot().unwrap().key().unwrap())));
}

#[test]
fn a_receipt_needs_its_rotations_and_something_to_prove() {
    let (old, new) = (secret(1), secret(2));
    let forge = Forge::new(1).notes(1).rotate(&old, &new, &new).notes(2).clone();
    assert!(proves(&forge.receipt(&[2], &[1, 2, 3]).to_string(), &Checks::new()));
    assert_eq!(fault(&forge.receipt(&[], &[3])), Some(3));
    assert_eq!(fault(&forge.receipt(&[], &[1])), None);
    assert_eq!(fault(&forge.receipt(&[1], &[3])), Some(1));
    assert_eq!(fault(&forge.receipt(&[2], &[])), None);
    assert_eq!(fault(&forge.receipt(&[2], &[3, 1])), None);
    assert_eq!(fault(&forge.receipt(&[2], &[3, 3])), None);
}

#[test]
fn a_valid_proof_does_not_excuse_a_wrong_signer() {
    let (old, new) = (secret(1), secret(2));
    assert_eq!(fault(&Forge::new(1).rotate(&old, &new, &old).receipt(&[1], &[0])), Some(1));

    let mut usurped = Forge::new(1);
    usurped.signer = new.clone();
    assert_eq!(fault(&usurped.rotate(&old, &new, &new).receipt(&[1], &[0])), Some(1));

    let mut retired = Forge::new(1).rotate(&old, &new, &new).clone();
    retired.signer = old;
    assert_eq!(fault(&retired.receipt(&[1], &[0])), None);
    retired.notes(1).signer = new.clone();
    assert_eq!(fault(&retired.receipt(&[1], &[2])), Some(2));

    // An ordinary event that is dressed as a rotation.
    let claim = [&b"glassledger/v1/rotate\0"[..], &crate::forge::LOG_ID, &1_u64.to_be_bytes()].concat();
    let claim = [&claim[..], secret(1).verifying_key().as_bytes()].concat();
    let proof = STANDARD.encode(ed25519_dalek::Signer::sign(&new, &claim).to_bytes());
    let mut dressed = Forge::new(1).event(json!({ "kind": "note", "key": verifier_key(&new), "proof": proof })).clone();
    dressed.signer = new;
    assert_eq!(fault(&dressed.receipt(&[1], &[0])), Some(1));
}
