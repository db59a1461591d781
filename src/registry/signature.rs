//! The OpenPGP signature over a release's list of checksums.

use std::time::{Duration, SystemTime};

use pgp::composed::{Deserializable, DetachedSignature, SignedPublicKey, SignedPublicSubKey};
use pgp::packet::{Signature, SignatureType};
use pgp::types::{ExpirationDuration, KeyDetails, Tag, Timestamp};

use super::error::{Result, error};

/// The key that made a valid signature.
#[derive(Debug)]
pub(super) struct Signer {
    pub key_id: String,
    /// Whether the key, its subkey or the signature has expired.
    pub expired: bool,
}

/// Checks that one of `armored_keys`, or a signing subkey of one, made `signature` over `text`.
pub(super) fn verify(text: &[u8], signature: &[u8], armored_keys: &[&str]) -> Result<Signer> {
    let signatures: Vec<_> = DetachedSignature::from_bytes_many(signature)
        .into_iter()
        .flat_map(|signatures| signatures.map_while(std::result::Result::ok))
        .collect();
    if signatures.is_empty() {
        return Err(error!("it is not an OpenPGP signature"));
    }
    let keys: Vec<_> = armored_keys
        .iter()
        .filter_map(|armor| SignedPublicKey::from_string_many(armor).ok())
        .flat_map(|(keys, _)| keys.map_while(std::result::Result::ok))
        .collect();
    if keys.is_empty() {
        return Err(error!("the registry lists no readable signing key"));
    }
    let mut pairs = (keys.iter()).flat_map(|key| signatures.iter().map(move |it| (key, it)));
    pairs.find_map(|(key, detached)| signed_by(key, &detached.signature, text)).ok_or_else(|| {
        error!("no unrevoked key that the registry lists made it over these checksums")
    })
}

fn signed_by(key: &SignedPublicKey, signature: &Signature, text: &[u8]) -> Option<Signer> {
    let primary = &key.primary_key;
    let revocations = &key.details.revocation_signatures;
    if revocations.iter().any(|it| it.verify_key(primary).is_ok()) {
        return None;
    }
    let subkey_expired = if signature.verify(primary, text).is_ok() {
        false
    } else {
        let mut subkeys = key.public_subkeys.iter();
        let subkey = subkeys.find(|subkey| signature.verify(&subkey.key, text).is_ok())?;
        let binding = signing_binding(key, subkey)?;
        has_expired(subkey.key.created_at(), binding.key_expiration_time())
    };
    let lifetime = newest_self_signature(key).and_then(Signature::key_expiration_time);
    let signed_at = signature.created().unwrap_or_default();
    Some(Signer {
        key_id: primary.legacy_key_id().to_string().to_ascii_uppercase(),
        expired: subkey_expired
            || has_expired(primary.created_at(), lifetime)
            || has_expired(signed_at, signature.signature_expiration_time()),
    })
}

/// The newest binding signature of `subkey`, if the subkey is not revoked, and the binding has the
/// signing flag and a valid back signature.
fn signing_binding<'a>(
    key: &SignedPublicKey,
    subkey: &'a SignedPublicSubKey,
) -> Option<&'a Signature> {
    let primary = &key.primary_key;
    let verified = (subkey.signatures.iter())
        .filter(|it| it.verify_subkey_binding(primary, &subkey.key).is_ok());
    let is_revocation = |it: &Signature| it.typ() == Some(SignatureType::SubkeyRevocation);
    if verified.clone().any(is_revocation) {
        return None;
    }
    let binding = verified.max_by_key(|it| it.created())?;
    let back_signature = binding.embedded_signature()?;
    let back_check = back_signature.verify_primary_key_binding(&subkey.key, primary);
    (binding.key_flags().sign() && back_check.is_ok()).then_some(binding)
}

/// The signature that states the key's lifetime. Publishers extend a key by adding a newer one.
fn newest_self_signature(key: &SignedPublicKey) -> Option<&Signature> {
    let primary = &key.primary_key;
    let on_users = key.details.users.iter().flat_map(|user| {
        (user.signatures.iter())
            .filter(|it| it.verify_certification(primary, Tag::UserId, &user.id).is_ok())
    });
    let direct = (key.details.direct_signatures.iter()).filter(|it| it.verify_key(primary).is_ok());
    on_users.chain(direct).max_by_key(|it| it.created())
}

fn has_expired(start: Timestamp, lifetime: Option<ExpirationDuration>) -> bool {
    let seconds = lifetime.and_then(ExpirationDuration::as_secs);
    seconds.is_some_and(|seconds| {
        SystemTime::from(start) + Duration::from_secs(seconds.into()) < SystemTime::now()
    })
}

/// The files in `signature/` come from GnuPG: one RSA key with a signing subkey, exported when
/// expired, extended, with its subkey revoked and revoked, and a signature by each over `TEXT`.
#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &[u8] = b"checksums\n";
    const BY_PRIMARY: &[u8] = include_bytes!("signature/primary.sig");
    const BY_SUBKEY: &[u8] = include_bytes!("signature/subkey.sig");
    const EXPIRED: &str = include_str!("signature/expired.asc");
    const EXTENDED: &str = include_str!("signature/extended.asc");
    const REVOKED_SUBKEY: &str = include_str!("signature/revoked-subkey.asc");
    const REVOKED: &str = include_str!("signature/revoked.asc");

    #[test]
    fn expiry_is_reported_and_revocation_refused() {
        for (key, expired) in [
            (EXPIRED, [Some(true), Some(true)]),
            (EXTENDED, [Some(false), Some(false)]),
            (REVOKED_SUBKEY, [Some(false), None]),
            (REVOKED, [None, None]),
        ] {
            let signers = [BY_PRIMARY, BY_SUBKEY].map(|it| verify(TEXT, it, &[key]).ok());
            assert_eq!(signers.map(|signer| Some(signer?.expired)), expired);
        }
    }

    #[test]
    fn any_listed_key_will_do_and_the_primary_is_named() {
        let signer = verify(TEXT, BY_SUBKEY, &["junk", &EXTENDED.replace('\n', "\r\n")]).unwrap();
        assert_eq!(signer.key_id, "19D61247F4EA261F");
    }

    #[test]
    fn failures_name_the_cause() {
        for (text, signature, key, cause) in [
            (&b"altered\n"[..], BY_PRIMARY, EXTENDED, "no unrevoked key"),
            (b"altered\n", BY_SUBKEY, EXTENDED, "no unrevoked key"),
            (TEXT, b"<html>", EXTENDED, "not an OpenPGP signature"),
            (TEXT, &BY_PRIMARY[..100], EXTENDED, "not an OpenPGP signature"),
            (TEXT, BY_PRIMARY, "", "no readable signing key"),
        ] {
            let message = verify(text, signature, &[key]).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }
}
