//! Strict Ed25519 verification.

use std::sync::LazyLock;

use curve25519_dalek::constants::EIGHT_TORSION;
use ed25519_dalek::{Signature, Verifier, VerifyingKey};

static SMALL_ORDER: LazyLock<[[u8; 32]; 8]> = LazyLock::new(|| EIGHT_TORSION.map(|point| point.compress().to_bytes()));

/// Accepts exactly what `verify_strict` does, a tenth sooner.
///
/// That differs from `verify` only in refusing a key or an `R` of small order, for which it decodes `R`. Both accept
/// only an `R` that is encoded canonically, so comparing bytes tells the same.
pub(crate) fn verifies(public: &VerifyingKey, message: &[u8], signature: &[u8]) -> bool {
    Signature::from_slice(signature).is_ok_and(|signature| {
        !public.is_weak() && !SMALL_ORDER.contains(signature.r_bytes()) && public.verify(message, &signature).is_ok()
    })
}

#[cfg(test)]
mod tests {
    use curve25519_dalek::{EdwardsPoint, Scalar};
    use sha2::{Digest, Sha512};

    use super::*;

    #[test]
    fn it_agrees_with_verify_strict_on_keys_and_nonces_of_every_order() {
        let (mut strict, mut only_lax) = (0, 0);
        let points = |scalar: u8| {
            let scalars = [Scalar::ZERO, Scalar::from(scalar)].into_iter();
            scalars.flat_map(|scalar| {
                EIGHT_TORSION.map(|torsion| (scalar, (EdwardsPoint::mul_base(&scalar) + torsion).compress().to_bytes()))
            })
        };
        for ((secret, key), (nonce, r)) in points(7).flat_map(|key| points(9).map(move |r| (key, r))) {
            for message in (0..16_u8).map(|byte| [byte]) {
                let challenge =
                    Scalar::from_bytes_mod_order_wide(&Sha512::digest([&r[..], &key, &message].concat()).into());
                let signature = Signature::from_components(r, (nonce + challenge * secret).to_bytes());
                let key = VerifyingKey::from_bytes(&key).unwrap();
                let wanted = key.verify_strict(&message, &signature).is_ok();
                assert_eq!(verifies(&key, &message, &signature.to_bytes()), wanted);
                strict += u32::from(wanted);
                only_lax += u32::from(!wanted && key.verify(&message, &signature).is_ok());
            }
        }
        assert!(strict > 50 && only_lax > 150, "{strict} {only_lax}");
    }
}
