//! What the machine can do with no ledger in the way.

use std::hint::black_box;
use std::thread;
use std::time::{Duration, Instant};

use ed25519_dalek::{Signer, SigningKey};

use crate::race::rate;

/// As long as what an event's signature covers.
const MESSAGE_BYTES: usize = 51;
/// Verification takes a time that depends on the signature, so it goes through many.
const MESSAGES: u8 = 200;

fn key() -> SigningKey {
    SigningKey::from_bytes(&[7; 32])
}

/// Ed25519 signatures a second on one core.
pub(crate) fn signing_rate(span: Duration) -> f64 {
    let key = key();
    sustained(span, |index| {
        black_box(key.sign(black_box(&[index; MESSAGE_BYTES])));
    })
}

/// `verify_strict` calls a second on all cores together.
pub(crate) fn verifying_rate(span: Duration) -> f64 {
    let (key, public) = (key(), key().verifying_key());
    let signatures: Vec<_> = (0..MESSAGES).map(|index| key.sign(&[index; MESSAGE_BYTES])).collect();
    let verify = |index| public.verify_strict(&[index; MESSAGE_BYTES], &signatures[usize::from(index)]).unwrap();
    thread::scope(|scope| {
        let cores = 0..thread::available_parallelism().unwrap().get();
        let threads: Vec<_> = cores.map(|_| scope.spawn(|| sustained(span, verify))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    })
}

fn sustained(span: Duration, work: impl Fn(u8)) -> f64 {
    let (began, mut done) = (Instant::now(), 0);
    while began.elapsed() < span {
        (0..MESSAGES).for_each(&work);
        done += u64::from(MESSAGES);
    }
    rate(done, began.elapsed().as_secs_f64() * 1000.0)
}
