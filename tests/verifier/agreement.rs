//! The two verifiers reach the same verdict on whatever they are given.

use glassledger_ledger::{Checks, Claim, Draft, Ledger, Receipt, Report, verify_bundle, verify_receipt};
use serde_json::{Value, json};

use super::forge::{self, Forge, Sign, address, base64, honestly, point, secret, verifier_key};
use super::harness::{case, run};
use super::vector;
use crate::support::Rig;

const ROTATION: &str = r#""key":"KEY","proof":"PROOF""#;

/// Spellings that JSON parsers, base64 decoders or trimming functions disagree about.
const ODD_VALUES: &str = r#"null true false 0 -0 1.0 1e0 01 -1 18446744073709551615 18446744073709551616 1e999 "" "1"
    "\ud800" "\udc00\ud800" "\ud83d\ude00" "\u0000" "\x41" [] {} [null] [1,] [1] [1.0] [1,1] [0] [9]
    {"\ud800":1,"a":1,"a":2}"#;
const ODD_MARKS: &[&str] = &[
    " ", "\t", "\r", "\n", "\u{b}", "\u{c}", "\0", "\u{7f}", "\u{85}", "\u{a0}", "\u{180e}", "\u{2028}", "\u{3000}",
    "\u{feff}", "=", "\\n", "\\r", "\\t", "\\u0085", "\\ufeff", "\\ud800", "\\", ",", "+", "0",
];

#[derive(Default)]
struct Corpus {
    cases: Vec<Value>,
    accepted: usize,
    draws: u64,
}

impl Corpus {
    /// The same numbers in every run.
    fn below(&mut self, limit: usize) -> usize {
        self.draws += 1;
        let hash = blake3::hash(&self.draws.to_le_bytes());
        u32::from_le_bytes(*hash.as_bytes().first_chunk().unwrap()) as usize % limit
    }

    fn pick<T: Clone>(&mut self, among: &[T]) -> T {
        among[self.below(among.len())].clone()
    }

    /// Expects of the browser whatever the crate says.
    fn add(&mut self, name: &str, file: &[u8], mut request: Value) {
        let mut checks = Checks::new().quick(request["quick"] == true).allow_partial(request["allowPartial"] == true);
        if let Some(key) = request["key"].as_str() {
            checks = checks.key(key.parse().unwrap());
        }
        if let Some(head) = request["since"][0].as_str() {
            checks = checks.since(head.parse().unwrap());
        }
        let report = if Receipt::is_announced_by(file) {
            let receipt = str::from_utf8(file).ok().and_then(|text| text.parse().ok());
            receipt.map(|receipt| verify_receipt(&receipt, &checks))
        } else {
            Some(verify_bundle(file, &checks).unwrap())
        };
        let ok = report.as_ref().is_some_and(Report::ok);
        let Report { size, key, erased, withheld, failure, .. } = report.unwrap_or_default();
        let wanted = json!({
            "ok": ok, "firstBadSeq": failure.and_then(|failure| failure.first_bad_seq), "size": size,
            "key": key.map(|key| key.to_string()), "erased": erased, "withheld": withheld,
        });
        request["file"] = base64(file).into();
        self.accepted += usize::from(ok);
        self.cases.push(case(format!("{} {name:.50}", self.cases.len()), request, wanted));
    }

    fn add_in_both_modes(&mut self, name: &str, file: &str) {
        for quick in [false, true] {
            self.add(name, file.as_bytes(), json!({"quick": quick, "allowPartial": true}));
        }
    }

    fn add_log(&mut self, name: &str, log: &Forge) {
        self.add_in_both_modes(name, &log.bundle(&[]));
        self.add(name, log.receipt().as_bytes(), json!({}));
    }

    /// Any mode, with or without a key and an earlier head, which may be right or wrong.
    fn any_request(&mut self, keys: &[Value], heads: &[Value]) -> Value {
        let key = if self.below(2) == 0 { self.pick(keys) } else { Value::Null };
        let since = Vec::from_iter((self.below(3) == 0).then(|| self.pick(heads)));
        json!({"key": key, "since": since, "quick": self.below(2) == 0, "allowPartial": self.below(4) > 0})
    }

    fn tamper(&mut self, file: &[u8]) -> (&'static str, Vec<u8>) {
        let mut lines = Vec::from_iter(file.split_inclusive(|byte| *byte == b'\n'));
        let (at, line, other) = (self.below(file.len()), self.below(lines.len()), self.below(lines.len()));
        // The first place from `at` on, going round, where one of these texts starts.
        let next = |texts: &[&str]| {
            let mut places = (at..file.len()).chain(0..at);
            places.find(|place| texts.iter().any(|text| file[*place..].starts_with(text.as_bytes()))).unwrap_or(at)
        };
        let splice = |from: usize, to: usize, text: &[u8]| [&file[..from], text, &file[to.min(file.len())..]].concat();
        let odd = self.pick(&Vec::from_iter(ODD_VALUES.split_whitespace()));
        let name = match self.below(14) {
            0 => return ("a bit", splice(at, at + 1, &[file[at] ^ 1 << self.below(8)])),
            1 => return ("a lost byte", splice(at, at + 1, &[])),
            2 => return ("cut", file[..=at].to_vec()),
            3 => return ("not UTF-8", splice(at, at, self.pick(&[&b"\xff"[..], b"\xc0\xa0", b"\xed\xa0\x80"]))),
            4 | 5 => {
                let edge = next(&[self.pick(&["\n", "{", "}", "\"", "\\n", "glassledger/"])]) + self.below(2);
                return ("an odd mark", splice(edge, edge, self.pick(ODD_MARKS).as_bytes()));
            }
            6 => {
                let last = next(&["==\"", "=\"", "=\\n"]).saturating_sub(1);
                return ("spare bits", splice(last, last + 1, &[file[last].wrapping_add(1)]));
            }
            7 => {
                let names = ["seq", "s\\u0065q", "body", "salt", "withheld", "head", "since", "proof", "__proto__"];
                let (start, member) = (next(&["{\""]) + 1, format!("\"{}\":{odd},", self.pick(&names)));
                return ("one more member", splice(start, start, member.as_bytes()));
            }
            8 => {
                let start = (next(&["\"seq\":"]) + 6).min(file.len());
                let seq = file.get(start).map_or('0', |digit| char::from(*digit));
                let spellings = [odd.to_owned(), format!("{seq}.0"), format!("{seq}e0"), format!(" {seq}\t")];
                return ("a respelled seq", splice(start, start + 1, self.pick(&spellings).as_bytes()));
            }
            9 => return ("an escape", splice(at, at + 1, format!("\\u{:04x}", file[at]).as_bytes())),
            10 => {
                return (
                    "an editor",
                    format!("\u{feff}{}", String::from_utf8_lossy(file).replace('\n', "\r\n\r\n")).into(),
                );
            }
            11 if lines.len() > 1 => {
                lines.remove(line);
                "a dropped line"
            }
            12 => {
                lines.swap(line, other);
                "swapped lines"
            }
            _ => {
                lines.insert(other, lines[line]);
                "a repeated line"
            }
        };
        (name, lines.concat())
    }

    /// Also makes sure that the corpus has files of both kinds.
    #[track_caller]
    fn run(&self) {
        let (all, accepted) = (self.cases.len(), self.accepted);
        assert!(accepted > all / 20 && accepted < all * 19 / 20, "{accepted} of {all} verify");
        let rig = Rig::new();
        run(&rig, &mut rig.mcp(), &self.cases);
    }
}

#[test]
fn on_tampered_files() {
    let mut corpus = Corpus::default();
    let partial = Forge::new().notes(2).rotate(ROTATION, honestly).notes(2).blank(1, true).bundle(&[]);
    let files = [vector("/bundle"), vector("/bundle"), vector("/receipt"), partial];
    let keys = [1, 2, 1, 2, 3].map(|seed| json!(verifier_key(secret(seed).verifying_key().as_bytes())));
    let [forked, longer] = [2, 9].map(|notes| Forge::new().notes(notes).head());
    let heads = [vector("/earlierHead"), vector("/earlierHead"), vector("/head"), forked, longer].map(Value::from);
    for _ in 0..3000 {
        let file = corpus.pick(&files);
        let (mut name, mut file) = corpus.tamper(file.as_bytes());
        if corpus.below(5) == 0 && !file.is_empty() {
            (name, file) = ("two changes", corpus.tamper(&file).1);
        }
        let request = corpus.any_request(&keys, &heads);
        corpus.add(name, &file, request);
    }
    corpus.run();
}

#[test]
fn on_odd_bodies_that_were_signed() {
    let (mut corpus, start) = (Corpus::default(), Forge::new().notes(1));
    let mut bodies = Vec::from_iter(ODD_VALUES.split_whitespace().flat_map(|odd| {
        [
            odd.to_owned(),
            format!(r#"{{"kind":{odd}}}"#),
            format!(r#"{{"kind":"a",{odd}:1}}"#),
            format!(r#"{{"kind":"a","other":{odd},"other":{odd}}}"#),
            format!(r#"{{"kind":"a","blobs":{odd}}}"#),
            format!(r#"{{"kind":"log.erase","seqs":{odd}}}"#),
        ]
    }));
    bodies.extend(ODD_MARKS.iter().flat_map(|mark| {
        [format!(r#"{mark}{{"kind":"a"}}"#), format!(r#"{{"kind":"a"}}{mark}"#), format!(r#"{{"kind":"{mark}"}}"#)]
    }));
    let members = [
        r#""kind":"a","kind":"a""#,
        r#""kind":"a","k\u0069nd":"a""#,
        r#""kind":"a","blobs":[],"blobs":[]"#,
        r#""kind":"log.erase","seqs":[],"seqs":[]"#,
        r#""kind":"log\u002egenesis""#,
        r#""kind":"log.unknown","__proto__":{"kind":1}"#,
        r#""a":{"kind":"x\\"},"b":"\",\"kind\":\"" , "kind" : "a""#,
        &format!(r#""kind":"a","deep":{}{}"#, "[".repeat(20_000), "]".repeat(20_000)),
        &format!(r#""kind":"a","blobs":["{}"]"#, address("x").to_uppercase()),
    ];
    bodies.extend(members.map(|members| format!("{{{members}}}")));
    for body in bodies {
        corpus.add_log(&body, &start.clone().event(&body));
    }
    for spare in ["", "x"] {
        let body = format!(r#"{{"kind":"a{}{spare}"}}"#, "é".repeat((1 << 19) - 6)) + " ";
        corpus.add("the largest body", start.clone().event(&body).bundle(&[]).as_bytes(), json!({}));
    }
    let rotations = [
        r#""key":"KEY","key":"KEY","proof":"PROOF""#,
        r#""key":"KEY","proof":"PROOF","proof":"PROOF""#,
        r#""key":"KEY","proof":"""#,
        r#""key":"KEY","proof":null"#,
        r#""proof":"PROOF""#,
    ];
    let padded = ODD_MARKS.iter().flat_map(|mark| {
        [("KEY", format!("{mark}KEY")), ("KEY", format!("KEY{mark}")), ("PROOF", format!("PROOF{mark}"))]
            .map(|(plain, padded)| ROTATION.replace(plain, &padded))
    });
    for members in rotations.map(String::from).into_iter().chain(padded) {
        corpus.add_log(&members, &start.clone().rotate(&members, honestly).notes(1));
    }
    corpus.run();
}

#[test]
fn on_odd_signatures_keys_and_headers() {
    let (mut corpus, start) = (Corpus::default(), Forge::new().notes(1));
    let signers: [(&str, Sign); 3] =
        [("honest", honestly), ("small R", forge::with_small_r), ("large S", forge::with_large_s)];
    for (name, sign) in signers {
        let odd = start.clone().signing(sign);
        corpus.add_log(name, &odd);
        corpus.add_log(name, &odd.clone().notes(1).signing(honestly).notes(1));
        corpus.add_log(name, &odd.rotate(ROTATION, honestly).signing(honestly));
        corpus.add_log(name, &start.clone().rotate(ROTATION, sign));
        // Far enough on for the signatures to be checked ahead of the chain, on either side of a rotation.
        for before in [1, 126, 400] {
            let long = start.clone().rotate(ROTATION, honestly).notes(before).signing(sign).notes(1).signing(honestly);
            corpus.add_in_both_modes(name, &long.clone().notes(140).bundle(&[]));
            corpus.add_in_both_modes(name, &long.event("no JSON").bundle(&[]));
        }
    }
    // Small numbers, and those around the field's prime: weak, off the curve, or not canonical.
    for (first, sign) in (0..24).flat_map(|first| [(first, 0), (first, 0x80)]) {
        for public in [point(first, 0, sign), point(0xe8 + first, 0xff, 0x7f | sign)] {
            corpus.add_log("an odd key", &Forge::claiming(public, forge::for_neutral_key));
        }
    }
    // The seq's leading bytes are left alone, since a JavaScript number cannot report such a place exactly.
    for at in [0, 1, 32, 36, 40, 41, 48, 49, 52, 53, 84, 85, 116] {
        let mut log = start.clone();
        log.bend = Some(at);
        corpus.add_log("a bent header", &log.notes(2));
    }
    let (bundle, head) = (start.bundle(&[]), start.head());
    let (text, own) = head.split_once("\n\n").unwrap();
    let (witness, wrong) = ("\u{2014} witness AAAA\n", start.clone().notes(1).head());
    let ends = [witness.repeat(99), witness.repeat(100), own.into(), wrong.split_once("\n\n").unwrap().1.into()];
    let sizes = ["0", "02", "+2", "1", "3", "18446744073709551615", "18446744073709551616"];
    let heads = ends.map(|end| head.clone() + &end).into_iter().chain([format!("{text}\n\n{witness}")]);
    for odd in heads.chain(sizes.map(|size| head.replace("\n2\n", &format!("\n{size}\n")))) {
        corpus.add_in_both_modes("an odd head", &bundle.replace(&json!(head).to_string(), &json!(odd).to_string()));
    }
    corpus.run();
}

#[test]
fn on_erasures_and_blobs() {
    let mut corpus = Corpus::default();
    for _ in 0..600 {
        let mut log = Forge::new();
        for _ in 0..4 {
            let blobs = Vec::from_iter(["a", "b"].into_iter().filter(|_| corpus.below(3) == 0).map(address));
            let seqs = Vec::from_iter((0..5).filter(|_| corpus.below(5) == 0));
            let kind = corpus.pick(&["note", "note", "note", "log.erase"]);
            log = log.event(&json!({"kind": kind, "blobs": blobs, "seqs": seqs}).to_string());
        }
        for seq in Vec::from_iter((1..5).filter(|_| corpus.below(7) == 0)) {
            log = log.blank(seq, corpus.below(2) == 0);
        }
        let bundle = log.bundle(corpus.pick(&[&[][..], &["a"], &["b", "a"], &["a", "b"], &["a", "b", "a"], &["c"]]));
        let bundle = bundle.replacen(r#""YQ==""#, r#""eA==""#, usize::from(corpus.below(5) == 0));
        let request = json!({"quick": corpus.below(2) == 0, "allowPartial": corpus.below(4) > 0});
        corpus.add("erasures", bundle.as_bytes(), request);
    }
    corpus.run();
}

#[test]
fn on_proofs_for_every_shape_of_tree() {
    let (mut corpus, folder, mut heads) = (Corpus::default(), tempfile::tempdir().unwrap(), Vec::new());
    let ledger = Ledger::open(folder.path()).unwrap();
    for size in 1..=17 {
        let log = ledger.snapshot().unwrap();
        heads.push(log.head().unwrap());
        for (seq, earlier) in (0..size).zip(&heads) {
            let receipt = log.prove(&Claim::events([seq]).since(earlier.clone())).unwrap().to_string();
            let mut changed: Value = serde_json::from_str(&receipt).unwrap();
            let proof = changed.pointer_mut(corpus.pick(&["/events/0/proof", "/since/proof"])).unwrap();
            let proof = proof.as_array_mut().unwrap();
            match corpus.below(3) {
                0 => proof.push(base64([0; 32]).into()),
                1 => proof.reverse(),
                _ => drop(proof.pop()),
            }
            for receipt in [receipt, changed.to_string()] {
                corpus.add("a proof", receipt.as_bytes(), json!({"since": [earlier.to_string()]}));
            }
        }
        ledger.append(vec![Draft::new(r#"{"kind":"note"}"#)]).wait().unwrap();
    }
    corpus.run();
}
