//! The verifier that runs in the browser, as a worker and as the offline file.

mod agreement;
mod forge;
mod harness;
mod offline;

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::LazyLock;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use self::forge::{Forge, base64, secret, verifier_key};
use self::harness::{case, run};
use crate::support::Rig;

static VECTORS: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("../../schemas/vectors/ledger-v1.json")).unwrap());

fn vector(pointer: &str) -> String {
    VECTORS.pointer(pointer).and_then(Value::as_str).unwrap().to_owned()
}

/// A report that ends with the receipt of the vectors.
fn report() -> String {
    let lines = Vec::from_iter(vector("/receipt").as_bytes().chunks(57).map(base64)).join("\r\n");
    let begin = "-----BEGIN GLASSLEDGER RECEIPT-----";
    format!("# Any words\n{begin}\n{begin}\n{lines}\n-----END GLASSLEDGER RECEIPT-----\n")
}

#[test]
fn the_hashes_are_right_at_every_block_and_chunk_boundary() {
    let key = std::array::from_fn(|at| 0xff - 7 * at as u8);
    let boundaries = (3..=48).map(|blocks| blocks * 64).chain((4..=65).chain([127, 128, 129, 1024]).map(|n| n * 1024));
    let lengths = (0..=130).chain(boundaries.flat_map(|length| length - 1..=length + 1));
    let cases = Vec::from_iter(lengths.map(|length: usize| {
        let bytes = Vec::from_iter((0..length).map(|at| (at % 251) as u8));
        let [plain, keyed] = [blake3::hash(&bytes), blake3::keyed_hash(&key, &bytes)].map(|it| base64(it.as_bytes()));
        let wanted = json!({"plain": plain, "keyed": keyed, "sha256": base64(Sha256::digest(&bytes))});
        case(format!("{length} bytes"), json!({"hash": length, "key": base64(key)}), wanted)
    }));
    let rig = Rig::new();
    run(&rig, &mut rig.mcp(), &cases);
}

#[test]
fn the_vectors_give_their_known_answers() {
    let rig = Rig::new();
    let [first, second] = [0, 1].map(|epoch| vector(&format!("/keys/{epoch}/verifierKey")));
    let (bundle, head, earlier) = (vector("/bundle"), vector("/head"), vector("/earlierHead"));
    let (url, receipt) = (rig.site.serve("/bundle", 200, &[], &bundle), vector("/receipt"));
    let proven = serde_json::from_str::<Value>(&receipt).unwrap()["events"].take();
    let events = Vec::from_iter(proven.as_array().unwrap().iter().map(|event| {
        let known = &VECTORS["events"][event["seq"].as_u64().unwrap() as usize];
        json!({"seq": known["seq"], "id": known["id"], "timeMs": known["timeMs"], "body": known["body"]})
    }));
    let (text, lines) = (format!("{}\n", head.split_once("\n\n").unwrap().0), Vec::from_iter(head.lines()));
    let (stranger, forked) = (verifier_key(secret(3).verifying_key().as_bytes()), Forge::new().notes(2).head());
    let (ahead, edited) = (Forge::new().notes(8).head(), bundle.replacen("hello", "hullo", 1));
    let refused = |fault, seq: Option<u64>| json!({"ok": false, "fault": fault, "firstBadSeq": seq, "head": null});
    let mut cases = vec![
        case(
            "the bundle",
            json!({"url": url, "key": second, "since": [head, earlier, earlier]}),
            json!({
                "ok": true, "subject": "bundle", "size": 7, "firstBadSeq": null, "reason": null, "fault": null,
                "key": first, "currentKey": second, "head": head, "rotations": [4], "erased": 1, "withheld": 0,
            }),
        ),
        case(
            "the receipt",
            json!({"file": base64(&receipt), "key": first, "since": [earlier, head]}),
            json!({"ok": true, "subject": "receipt", "events": events, "head": head, "currentKey": second}),
        ),
        case(
            "a report",
            json!({"file": base64(report())}),
            json!({"ok": true, "subject": "report", "events": events, "proseCompared": false}),
        ),
        case("a cut report", json!({"file": base64(&report()[..500])}), json!({"ok": false, "subject": "report"})),
        case("nothing", json!({"file": ""}), refused("content", None)),
        case("an edit", json!({"file": base64(edited), "key": first}), refused("content", Some(1))),
        case("another key", json!({"url": url, "key": stranger}), refused("pin", Some(0))),
        case("a fork among good heads", json!({"url": url, "since": [earlier, forked, head]}), refused("since", None)),
        case("a rollback", json!({"url": url, "since": [earlier, ahead]}), refused("since", Some(7))),
        case(
            "a head",
            json!({"head": head}),
            json!({"parsed": {"origin": lines[0], "size": 7, "root": lines[2], "text": text}}),
        ),
        case("no head", json!({"head": text}), json!({"parsed": null})),
    ];
    cases.extend(VECTORS["invalid"].as_array().unwrap().iter().map(|invalid| {
        let file = base64(invalid.get("bundle").unwrap_or(&invalid["receipt"]).as_str().unwrap());
        case(invalid["name"].to_string(), json!({"file": file}), refused("content", invalid["firstBadSeq"].as_u64()))
    }));
    run(&rig, &mut rig.mcp(), &cases);
}

#[test]
fn being_unable_to_check_is_never_a_verdict() {
    let (rig, bundle) = (Rig::new(), vector("/bundle"));
    let url = rig.site.serve("/bundle", 200, &[], &bundle);
    // These workers are served without a policy, so they may also reach the server that breaks off.
    let worker = |name: &str, prelude: &str| {
        rig.site.serve(&format!("/{name}.js"), 200, &[], &format!("import '/verifier/worker.js'; {prelude}"))
    };
    let lacking = worker("lacking", "crypto.subtle.importKey = () => Promise.reject(new Error('unknown algorithm'))");
    let gullible = worker("gullible", "crypto.subtle.verify = async () => true");
    let breaking = TcpListener::bind("127.0.0.1:0").unwrap();
    let broken = format!("http://{}/", breaking.local_addr().unwrap());
    let server = std::thread::spawn(move || {
        let (mut stream, _) = breaking.accept().unwrap();
        BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).for_each(drop);
        let headers = "HTTP/1.1 200 OK\r\naccess-control-allow-origin: *\r\ntransfer-encoding: chunked";
        write!(stream, "{headers}\r\n\r\n{:x}\r\n{bundle}\r\n", bundle.len()).unwrap();
    });
    let requests = [
        ("no such file", json!({"url": "/missing"})),
        ("a cut connection", json!({"url": broken, "worker": worker("plain", "")})),
        ("a malformed key", json!({"url": url, "key": "glassledger/"})),
        ("an empty key", json!({"url": url, "key": ""})),
        ("a malformed head", json!({"url": url, "since": [vector("/head"), "7"]})),
        ("no Ed25519", json!({"url": url, "worker": lacking})),
        ("a broken Ed25519", json!({"url": url, "worker": gullible})),
    ];
    run(&rig, &mut rig.mcp(), &requests.map(|(name, request)| case(name, request, json!({"ok": "no verdict"}))));
    assert!(server.is_finished(), "the browser never reached the server that breaks off");
}
