use glassledger_ledger::{Checks, Digest, MAX_BODY_BYTES, SignedHead, VerifierKey};
use serde_json::json;

use crate::forge::{Forge, secret, verifier_key};
use crate::{check, export, filled};

/// Where a bundle fails, which full and quick checks must agree on.
#[track_caller]
fn fault(bundle: &str, checks: &Checks) -> Option<u64> {
    let [full, quick] = [false, true].map(|quick| check(bundle, &checks.clone().quick(quick)).failure.unwrap());
    assert_eq!(full.first_bad_seq, quick.first_bad_seq, "{full:?} {quick:?}");
    full.first_bad_seq
}

fn pinned(seed: u8) -> Checks {
    Checks::new().key(verifier_key(&secret(seed)).parse().unwrap())
}

fn listing(kind: &str, blob: &[u8]) -> serde_json::Value {
    json!({ "kind": kind, "blobs": [Digest::of(blob).to_string()] })
}

#[test]
fn a_second_writers_bundles_verify_at_every_size() {
    let mut forge = Forge::new(1);
    for size in 1..=33 {
        let report = check(&forge.bundle(), &pinned(1));
        assert_eq!((report.failure, report.size), (None, size));
        forge.notes(1);
    }
}

#[test]
fn tampering_is_located() {
    let (_folder, ledger) = filled(5);
    let bundle = export(&ledger.snapshot().unwrap());
    let tampered = |change: &dyn Fn(&mut Vec<&str>)| {
        let mut lines = bundle.lines().collect();
        change(&mut lines);
        fault(&lines.join("\n"), &Checks::new())
    };
    assert_eq!(fault(&bundle.replace("number 3", "number 8"), &Checks::new()), Some(3));
    assert_eq!(tampered(&|lines| _ = lines.remove(4)), Some(3));
    assert_eq!(tampered(&|lines| lines.swap(4, 5)), Some(3));
    assert_eq!(tampered(&|lines| lines.insert(4, lines[3])), Some(3));
    assert_eq!(tampered(&|lines| lines[4] = "{}"), Some(3));
    assert_eq!(tampered(&|lines| _ = lines.remove(6)), Some(5));
    assert_eq!(tampered(&|lines| _ = lines.pop()), None);
    assert_eq!(tampered(&|lines| lines.push(lines[6])), None);
    assert_eq!(tampered(&|lines| lines.clear()), None);
    assert_eq!(fault(&bundle.replace("{\"seq\":3,", "{\"approved\":true,\"seq\":3,"), &Checks::new()), Some(3));
}

#[test]
fn line_endings_marks_and_blank_lines_do_not_matter() {
    let forge = Forge::new(1).notes(2).clone();
    let savings: [fn(&str) -> String; 4] = [
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}{}", text.trim_end()),
        |text| format!("\n{}", text.replace('\n', "\n \n")),
        |text| format!("\u{feff}\r\n{text}"),
    ];
    for save in savings {
        let head: SignedHead = save(&forge.head()).parse().unwrap();
        assert_eq!(head.to_string(), forge.head());
        assert!(check(&save(&forge.bundle()), &Checks::new().since(head)).ok());
    }
}

#[test]
fn malformed_keys_and_heads_do_not_parse() {
    let (key, head) = (verifier_key(&secret(1)), Forge::new(1).head());
    for bad in ["", "a+b+c", &key.replacen("ab", "ac", 1), &key[..key.len() - 4]] {
        assert!(bad.parse::<VerifierKey>().is_err(), "{bad}");
    }
    for bad in ["", &head.replace("\n1\n", "\n01\n"), &head.replace("\n1\n", "\n0\n"), &head.replace('\u{2014}', "-")] {
        assert!(bad.parse::<SignedHead>().is_err(), "{bad}");
    }
}

#[test]
fn a_pin_refuses_another_author() {
    let impostor = Forge::new(2).notes(2).bundle();
    assert!(check(&impostor, &Checks::new()).ok());
    assert_eq!(fault(&impostor, &pinned(1)), Some(0));
    assert_eq!(fault(&export(&filled(1).1.snapshot().unwrap()), &pinned(1)), Some(0));
}

#[test]
fn an_earlier_head_exposes_a_cut_or_a_rewrite() {
    let short = Forge::new(1).notes(2).clone();
    let mut long = short.clone();
    let since = Checks::new().since(long.notes(2).head().parse().unwrap());
    assert!(check(&long.bundle(), &since).ok() && check(&long.notes(3).bundle(), &since).ok());
    assert_eq!(fault(&short.bundle(), &since), Some(3));
    assert_eq!(fault(&short.clone().event(json!({ "kind": "other" })).notes(4).bundle(), &since), None);
    assert_eq!(fault(&Forge::new(2).notes(9).bundle(), &since), None);
}

#[test]
fn only_a_full_check_reads_every_signature() {
    let mut forge = Forge::new(1);
    forge.signer = secret(2);
    forge.notes(1).signer = secret(1);
    assert!(check(&forge.bundle(), &Checks::new().quick(true)).ok());
    assert_eq!(check(&forge.bundle(), &Checks::new()).failure.unwrap().first_bad_seq, Some(1));
}

#[test]
fn a_rotation_needs_both_keys() {
    let (old, new) = (secret(1), secret(2));
    let start = Forge::new(1).notes(1).clone();
    let mut rotated = start.clone().rotate(&old, &new, &new).clone();
    for checks in [pinned(1), pinned(2), Checks::new().since(start.head().parse().unwrap())] {
        assert!(check(&rotated.bundle(), &checks).ok() && check(&rotated.clone().notes(2).bundle(), &checks).ok());
    }
    assert_eq!(fault(&start.clone().rotate(&old, &new, &old).bundle(), &pinned(1)), Some(2));

    let mut usurped = start.clone();
    usurped.signer = new.clone();
    assert_eq!(fault(&usurped.rotate(&old, &new, &new).notes(1).bundle(), &pinned(1)), Some(2));

    rotated.signer = old;
    assert_eq!(fault(&rotated.bundle(), &pinned(1)), None);
}

#[test]
fn a_body_may_be_missing_only_if_it_was_erased() {
    let mut forge = Forge::new(1).notes(3).clone();
    forge.blank(2);
    assert_eq!(fault(&forge.bundle(), &Checks::new().allow_partial(true)), Some(2));
    let report = check(&forge.event(json!({ "kind": "log.erase", "seqs": [2], "blobs": [] })).bundle(), &pinned(1));
    assert_eq!((report.failure, report.erased), (None, 1));

    for seqs in [[0], [4], [5], [9]] {
        let bundle = forge.clone().event(json!({ "kind": "log.erase", "seqs": seqs })).bundle();
        assert_eq!(fault(&bundle, &Checks::new()), Some(5));
    }
}

#[test]
fn a_blob_may_be_missing_only_if_it_was_erased_afterwards() {
    let mut forge = Forge::new(1).notes(1).event(listing("file", b"x")).event(listing("file", b"x")).clone();
    assert!(check(&forge.clone().blob(b"x").bundle(), &Checks::new()).ok());
    assert_eq!(fault(&forge.bundle(), &Checks::new()), Some(2));
    assert_eq!(fault(&forge.clone().blob(b"x").bundle().replace("\"eA==\"", "\"eQ==\""), &Checks::new()), Some(2));
    assert_eq!(fault(&forge.clone().blob(b"x").blob(b"unlisted").bundle(), &Checks::new()), None);
    assert!(check(&forge.event(listing("log.erase", b"x")).bundle(), &Checks::new()).ok());
    assert_eq!(fault(&forge.event(listing("file", b"x")).bundle(), &Checks::new()), Some(5));
}

#[test]
fn withheld_events_need_permission() {
    let partial = Checks::new().allow_partial(true);
    let mut forge = Forge::new(1).notes(1).event(listing("file", b"x")).clone();
    forge.blank(2)["withheld"] = true.into();
    assert_eq!(fault(&forge.bundle(), &Checks::new()), Some(2));
    let report = check(&forge.bundle(), &partial);
    assert_eq!((report.failure, report.withheld), (None, 1));

    forge.lines[2]["withheld"] = true.into();
    assert_eq!(fault(&forge.bundle(), &partial), Some(1));
    forge.blank(0)["withheld"] = true.into();
    assert_eq!(fault(&forge.bundle(), &partial), Some(0));
}

#[test]
fn a_signed_body_must_still_be_well_formed() {
    let large = json!({ "kind": "x".repeat(MAX_BODY_BYTES) });
    for body in [json!(["note"]), json!({}), json!({ "kind": "log.genesis" }), large] {
        assert_eq!(fault(&Forge::new(1).event(body).bundle(), &Checks::new()), Some(1));
    }
}

#[test]
fn the_earliest_loss_is_named_whatever_the_order_of_the_blobs() {
    let forge = Forge::new(1).notes(1).event(listing("file", b"x")).event(listing("file", b"y")).clone();
    let spoil = |forge: &mut Forge| forge.bundle().replace("\"eA==\"", "\"AA==\"").replace("\"eQ==\"", "\"AA==\"");
    assert_eq!(fault(&spoil(forge.clone().blob(b"y").blob(b"x")), &Checks::new()), Some(2));
    assert_eq!(fault(&spoil(forge.clone().blob(b"y")), &Checks::new()), Some(2));
    let mut bodiless = forge.clone();
    bodiless.blank(1);
    assert_eq!(fault(&spoil(bodiless.blob(b"x").blob(b"y")), &Checks::new()), Some(1));
    // A good copy does not excuse a bad one.
    let twice = forge.clone().blob(b"x").blob(b"x").blob(b"y").bundle().replacen("\"eA==\"", "\"AA==\"", 1);
    assert_eq!(fault(&twice, &Checks::new()), Some(2));
}
