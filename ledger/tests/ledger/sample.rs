//! The frozen version-1 ledger, which every later release must still read and extend.

use std::fs;

use glassledger_ledger::{Checks, Claim, Ledger, Receipt, Snapshot, verify_store};

use crate::{check, copy, details, erasure, export, note, proves, repository};

#[test]
fn the_sample_verifies_exports_the_same_bytes_and_goes_on() {
    let folder = copy(&repository("migrations/samples/v1"));
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    let (bundle, receipt) = (read("bundle.jsonl"), read("receipt.json"));
    let checks = Checks::new().key(read("verifier.key").parse().unwrap()).since(read("ledger.head").parse().unwrap());
    for report in [verify_store(folder.path(), &checks).unwrap(), check(&bundle, &checks)] {
        assert_eq!((report.failure, report.size, report.erased), (None, 8, 1));
    }
    assert!(proves(&receipt, &checks));

    let log = Snapshot::open(folder.path()).unwrap();
    assert_eq!((export(&log), log.blobs().count()), (bundle, 2));
    let claim = Claim::events([2, 6]).since(receipt.parse::<Receipt>().unwrap().since().unwrap().clone());
    assert_eq!(log.prove(&claim).unwrap().to_string(), receipt.trim_end());

    let ledger = Ledger::open(folder.path()).unwrap();
    ledger.append(vec![note(8)]).wait().unwrap();
    ledger.rotate_key(details()).wait().unwrap();
    ledger.erase(erasure().events([1])).wait().unwrap();
    let report = verify_store(folder.path(), &checks).unwrap();
    assert_eq!((report.failure, report.size, report.erased), (None, 11, 2));
}
