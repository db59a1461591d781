//! Releases of `hashicorp/random`, signed and put on a [`Server`] as a registry or a mirror has them.

use std::io::{Cursor, Write};
use std::sync::LazyLock;

use bytes::Bytes;
use pgp::composed::{
    DetachedSignature, KeyType, SecretKeyParamsBuilder, SignedSecretKey, SubkeyParamsBuilder,
};
use pgp::crypto::hash::HashAlgorithm;
use pgp::packet::{SignatureConfig, SignatureType, Subpacket, SubpacketData};
use pgp::ser::Serialize;
use pgp::types::{ExpirationDuration, KeyDetails, Password, Timestamp};
use sha2::{Digest, Sha256};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::server::{Reply, Server};
use crate::support::*;

pub const DISCOVERY: &str = "/.well-known/terraform.json";
pub const VERSIONS: &str = "/v1/hashicorp/random/versions";
pub const SUMS: &str = "/files/SHA256SUMS";
pub const SIGNATURE: &str = "/files/SHA256SUMS.sig";
pub const ARCHIVE: &str = "/files/ours.zip";
/// Below this, a mirror has the provider's index files.
pub const MIRRORED: &str = "/mirror/registry.opentofu.org/hashicorp/random";
pub const EXECUTABLE: &str = "terraform-provider-random_v3.9.0";

const OS: &str = if cfg!(target_os = "macos") { "darwin" } else { "linux" };
const ARCH: &str = if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" };
const OTHER_ARCHIVE: &str = "/files/other.zip";
const KEYS_MADE_AT: u32 = 1_600_000_000;

pub static PUBLISHER: LazyLock<Key> = LazyLock::new(Key::generate);

/// The real provider. It is not compressed, which would take a debug build many seconds.
pub static REAL: LazyLock<Bytes> = LazyLock::new(|| {
    let binary = fs_err::read(Package::upstream("random").path).unwrap();
    zip_of(EXECUTABLE, &binary, CompressionMethod::Stored)
});

/// A package to download but not to run.
pub fn small(content: &str) -> Bytes {
    zip_of(EXECUTABLE, content.as_bytes(), CompressionMethod::Deflated)
}

pub fn zip_of(name: &str, content: &[u8], method: CompressionMethod) -> Bytes {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(method).unix_permissions(0o755);
    zip.start_file(name, options).unwrap();
    zip.write_all(content).unwrap();
    zip.finish().unwrap().into_inner().into()
}

pub fn platform() -> String {
    format!("{OS}_{ARCH}")
}

/// The path of the document that describes the build for this platform.
pub fn download() -> String {
    download_for(OS, ARCH)
}

fn download_for(os: &str, arch: &str) -> String {
    format!("/v1/hashicorp/random/3.9.0/download/{os}/{arch}")
}

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

impl Server {
    pub fn with(archive: &Bytes) -> Self {
        let server = Self::start();
        server.publish(archive);
        server
    }

    /// The provider's address in this registry.
    pub fn address(&self) -> String {
        format!("{}/hashicorp/random", self.host)
    }

    /// Releases 3.9.0 with `archive` for this platform and a small build for `plan9_arm`, through
    /// both protocols. The other versions that the registry lists have no builds.
    pub fn publish(&self, archive: &Bytes) {
        let builds = [(OS, ARCH, ARCHIVE, archive), ("plan9", "arm", OTHER_ARCHIVE, &small("9"))];
        let (mut sums, mut mirrored) = (String::new(), json!({}));
        for (os, arch, path, archive) in builds {
            let name = format!("terraform-provider-random_3.9.0_{os}_{arch}.zip");
            let checksum = sha256(archive);
            sums += &format!("{checksum}  {name}\n");
            mirrored[format!("{os}_{arch}")] =
                json!({"url": path, "hashes": [format!("zh:{checksum}")]});
            self.serve(path, Reply::Body(archive.clone()));
            let description = json!({
                "protocols": ["5.0"], "os": os, "arch": arch, "filename": name,
                "download_url": self.url(path), "shasum": checksum,
                "shasums_url": SUMS, "shasums_signature_url": SIGNATURE,
                "signing_keys": {"gpg_public_keys": [{"ascii_armor": PUBLISHER.armored()}]},
            });
            self.serve(&download_for(os, arch), description);
        }
        self.serve(SIGNATURE, PUBLISHER.sign(sums.as_bytes(), None));
        self.serve(SUMS, Reply::Body(sums.into()));
        self.serve(DISCOVERY, json!({"providers.v1": "/v1/"}));
        let versions = ["3.5.0", "3.9.0", "3.10.0-beta1", "4.0.0"];
        let versions = versions.map(|it| json!({"version": it, "protocols": ["5.0"]}));
        self.serve(VERSIONS, json!({"versions": versions, "warnings": null}));
        self.serve(&format!("{MIRRORED}/index.json"), json!({"versions": {"3.9.0": {}}}));
        self.serve(&format!("{MIRRORED}/3.9.0.json"), json!({"archives": mirrored}));
    }
}

/// An OpenPGP key that signs with a subkey, as HashiCorp's does.
pub struct Key(SignedSecretKey);

impl Key {
    pub fn generate() -> Self {
        let made_at = Timestamp::from_secs(KEYS_MADE_AT);
        let mut subkey = SubkeyParamsBuilder::default();
        subkey.key_type(KeyType::Ed25519Legacy).can_sign(true).created_at(made_at);
        let mut key = SecretKeyParamsBuilder::default();
        key.key_type(KeyType::Ed25519Legacy).can_certify(true).created_at(made_at);
        key.primary_user_id("Test".into()).subkey(subkey.build().unwrap());
        Self(key.build().unwrap().generate(rand::thread_rng()).unwrap())
    }

    fn armored(&self) -> String {
        self.0.to_public_key().to_armored_string(Default::default()).unwrap()
    }

    /// With a `lifetime` in seconds, the signature is dated when the key was made.
    pub fn sign(&self, text: &[u8], lifetime: Option<u32>) -> Reply {
        let key = &self.0.secret_subkeys[0].key;
        let mut config =
            SignatureConfig::v4(SignatureType::Binary, key.algorithm(), HashAlgorithm::Sha256);
        let signed_at = lifetime.map_or_else(Timestamp::now, |_| key.created_at());
        let lifetime = lifetime.map(|it| ExpirationDuration::from_secs(it.try_into().unwrap()));
        let facts = [
            SubpacketData::SignatureCreationTime(signed_at),
            SubpacketData::IssuerFingerprint(key.fingerprint()),
        ];
        let facts = facts.into_iter().chain(lifetime.map(SubpacketData::SignatureExpirationTime));
        config.hashed_subpackets = facts.map(|it| Subpacket::regular(it).unwrap()).collect();
        let signature = config.sign(key, &Password::empty(), text).unwrap();
        Reply::Body(DetachedSignature::new(signature).to_bytes().unwrap().into())
    }
}
