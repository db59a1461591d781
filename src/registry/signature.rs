//! The OpenPGP signature over a release's list of checksums.

use std::time::{Duration, SystemTime};

use pgp::composed::{Deserializable, DetachedSignature, SignedPublicKey, SignedPublicSubKey};
use pgp::errors::Error as PgpError;
use pgp::packet::{Signature, SignatureType};
use pgp::types::{ExpirationDuration, KeyDetails, Tag, Timestamp};

/// Why a signature is not accepted.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Rejection {
    /// No listed, unrevoked key made it over the text.
    Invalid,
    /// The signature or its key cannot be read, which says nothing about the text. With the cause.
    Uncheckable(String),
}

/// The key that made a valid signature.
#[derive(Debug)]
pub(super) struct Signer {
    pub key_id: String,
    /// Whether the key, its subkey or the signature has expired.
    pub expired: bool,
}

/// Checks that one of `armored_keys`, or a signing subkey of one, made `signature` over `text`.
pub(super) fn verify(
    text: &[u8],
    signature: &[u8],
    armored_keys: &[&str],
) -> Result<Signer, Rejection> {
    let signatures: Vec<_> = DetachedSignature::from_bytes_many(signature)
        .into_iter()
        .flat_map(|signatures| signatures.map_while(Result::ok))
        .collect();
    if signatures.is_empty() {
        return Err(Rejection::Uncheckable("it is not an OpenPGP signature".into()));
    }
    let keys_by_armor: Vec<_> = armored_keys.iter().map(|armor| read_keys(armor)).collect();
    let pairs = (keys_by_armor.iter().flatten())
        .flat_map(|key| signatures.iter().map(move |detached| (key, &detached.signature)));
    // A registry may list a key twice: as it was when it expired, and renewed.
    let signers = pairs.clone().filter_map(|(key, signature)| signed_by(key, signature, text));
    if let Some(signer) = signers.min_by_key(|signer| signer.expired) {
        return Ok(signer);
    }
    if let Some(cause) =
        pairs.into_iter().find_map(|(key, it)| unsupported_algorithm(key, it, text))
    {
        return Err(Rejection::Uncheckable(format!("Trestle does not support its key's {cause}")));
    }
    let has_issuer =
        |key: &SignedPublicKey| signatures.iter().any(|it| is_issuer(key, &it.signature));
    if keys_by_armor.iter().any(Vec::is_empty) && !keys_by_armor.iter().flatten().any(has_issuer) {
        return Err(Rejection::Uncheckable(
            "Trestle cannot read a key that the registry lists".into(),
        ));
    }
    Err(Rejection::Invalid)
}

fn read_keys(armor: &str) -> Vec<SignedPublicKey> {
    let parsed = SignedPublicKey::from_string_many(armor).into_iter();
    parsed.flat_map(|(keys, _)| keys.map_while(Result::ok)).collect()
}

/// Whether `signature` claims to be by `key` or one of its subkeys.
fn is_issuer(key: &SignedPublicKey, signature: &Signature) -> bool {
    let subkeys = key.public_subkeys.iter().map(|subkey| subkey.key.legacy_key_id());
    let mut ids = subkeys.chain([key.primary_key.legacy_key_id()]);
    ids.any(|id| signature.issuer_key_id().contains(&&id))
}

/// The algorithm or curve that the OpenPGP library lacks to check `signature` against `key`, if any.
fn unsupported_algorithm(
    key: &SignedPublicKey,
    signature: &Signature,
    text: &[u8],
) -> Option<String> {
    let by_subkeys = key.public_subkeys.iter().map(|subkey| signature.verify(&subkey.key, text));
    by_subkeys.chain([signature.verify(&key.primary_key, text)]).find_map(|outcome| match outcome {
        Err(PgpError::Unsupported { message, .. } | PgpError::Unimplemented { message, .. }) => {
            Some(message)
        }
        _ => None,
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
/// `brainpool.*` are a key on a curve that the OpenPGP library lacks, and its signature.
#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &[u8] = b"checksums\n";
    const BY_PRIMARY: &[u8] = include_bytes!("signature/primary.sig");
    const BY_SUBKEY: &[u8] = include_bytes!("signature/subkey.sig");
    const BY_BRAINPOOL: &[u8] = include_bytes!("signature/brainpool.sig");
    const BRAINPOOL: &str = include_str!("signature/brainpool.asc");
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
    fn a_renewed_key_outranks_its_expired_copy() {
        for keys in [[EXPIRED, EXTENDED], [EXTENDED, EXPIRED]] {
            assert!(!verify(TEXT, BY_PRIMARY, &keys).unwrap().expired);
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
            (&b"altered\n"[..], BY_PRIMARY, EXTENDED, "Invalid"),
            (b"altered\n", BY_SUBKEY, EXTENDED, "Invalid"),
            (TEXT, b"<html>", EXTENDED, "not an OpenPGP signature"),
            (TEXT, &BY_PRIMARY[..100], EXTENDED, "not an OpenPGP signature"),
            (TEXT, BY_PRIMARY, "", "cannot read a key"),
            (TEXT, BY_BRAINPOOL, BRAINPOOL, "does not support its key's curve"),
            (TEXT, BY_PRIMARY, BRAINPOOL, "Invalid"),
        ] {
            let message = format!("{:?}", verify(text, signature, &[key]).unwrap_err());
            assert!(message.contains(cause), "{message}");
        }
    }
}
