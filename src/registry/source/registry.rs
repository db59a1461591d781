//! The provider registry protocol: discovery, versions, and a package with signed checksums.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fmt;

use semver::Version;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use url::Url;

use super::{Location, Package, Source, null_as_empty};
use crate::registry::address::OPENTOFU_REGISTRY;
use crate::registry::checksum::OF_ARCHIVE;
use crate::registry::constraint::parse_version;
use crate::registry::environment::Environment;
use crate::registry::error::{Result, error};
use crate::registry::http::{Document, Http, redacted, resolve_link, with_path};
use crate::registry::signature::Rejection;
use crate::registry::{Address, Event, Events, Platform, signature};

const TAMPERING_ADVICE: &str = "The release may have been tampered with, so nothing was installed. \
                            Tell its publisher, or choose another version";

/// The registry that a provider's address names.
pub struct Registry<'a> {
    pub address: &'a Address,
    /// The `providers.v1` of a `host` block in the CLI config, which takes the place of discovery.
    pub configured_base: Option<&'a str>,
    /// The API's base URL, once it is known.
    pub base: OnceCell<Url>,
    pub http: &'a Http<'a>,
    pub environment: &'a Environment,
    pub events: Events<'a>,
}

#[derive(Deserialize)]
struct Services {
    #[serde(rename = "providers.v1")]
    providers: Option<String>,
}

#[derive(Deserialize)]
struct Listing {
    #[serde(deserialize_with = "null_as_empty")]
    versions: Vec<Listed>,
    #[serde(default, deserialize_with = "null_as_empty")]
    warnings: Vec<String>,
}

#[derive(Deserialize)]
struct Listed {
    version: String,
}

#[derive(Deserialize)]
struct Download {
    #[serde(default, deserialize_with = "null_as_empty")]
    protocols: Vec<String>,
    os: String,
    arch: String,
    filename: String,
    download_url: String,
    shasum: String,
    shasums_url: String,
    #[serde(default, deserialize_with = "null_as_empty")]
    shasums_signature_url: String,
    #[serde(default, deserialize_with = "null_as_empty")]
    signing_keys: SigningKeys,
    /// By platform. An extension of OpenTofu's registry, and the only source of `h1:` checksums.
    #[serde(default, deserialize_with = "null_as_empty")]
    packages: BTreeMap<String, Build>,
}

#[derive(Default, Deserialize)]
struct SigningKeys {
    #[serde(default, deserialize_with = "null_as_empty")]
    gpg_public_keys: Vec<SigningKey>,
}

#[derive(Deserialize)]
struct SigningKey {
    ascii_armor: String,
}

#[derive(Deserialize)]
struct Build {
    #[serde(default, deserialize_with = "null_as_empty")]
    hashes: Vec<String>,
}

impl Source for Registry<'_> {
    fn versions(&self) -> Result<Vec<Version>> {
        let Some(Document { content, .. }) = self.get::<Listing>("versions")? else {
            return Ok(Vec::new());
        };
        for warning in content.warnings {
            self.warn(format!("the registry says: {warning}"));
        }
        let listed = content.versions.iter();
        Ok(listed.filter_map(|it| parse_version(&it.version)).collect())
    }

    fn package(&self, version: &Version, platform: &Platform) -> Result<Option<Package>> {
        let path = format!("{version}/download/{}/{}", platform.os, platform.arch);
        let Some(Document { content, url }) = self.get::<Download>(&path)? else {
            return Ok(None);
        };
        content.check_usable(platform)?;
        let sums = self.http.bytes(&resolve_link(&url, &content.shasums_url)?)?;
        self.check_signature(&content, &url, &sums)?;

        let sums = String::from_utf8_lossy(&sums);
        let signed = parse_sums(&sums);
        let expected = format!("{OF_ARCHIVE}{}", content.shasum.to_ascii_lowercase());
        let ours = content.packages.get(&platform.to_string());
        if signed.get(content.filename.as_str()) != Some(&expected)
            || ours.is_some_and(|build| build.contradicts(&expected))
        {
            return Err(error!(
                "the checksum that {self} gives for {} is not the one in the release's \
                 SHA256SUMS file. {TAMPERING_ADVICE}",
                content.filename
            ));
        }
        let archives = signed.into_iter().filter(|(file, _)| file.ends_with(".zip"));
        let mut published: Vec<_> = archives.map(|(_, checksum)| checksum).collect();
        for build in content.packages.into_values() {
            if build.hashes.iter().any(|it| published.contains(it)) {
                published.extend(build.hashes);
            }
        }
        Ok(Some(Package {
            location: Location::Download(resolve_link(&url, &content.download_url)?),
            expected: vec![expected],
            published: Some(published),
        }))
    }
}

impl Registry<'_> {
    fn get<T: DeserializeOwned>(&self, path: &str) -> Result<Option<Document<T>>> {
        let address = self.address;
        let path = format!("{}/{}/{path}", address.namespace(), address.name());
        self.http.json(&with_path(self.base()?, &path), address.host())
    }

    fn base(&self) -> Result<&Url> {
        if let Some(base) = self.base.get() {
            return Ok(base);
        }
        let host = self.address.host();
        let url = Url::parse(&format!("https://{host}/.well-known/terraform.json"))
            .map_err(|cause| error!("{host} is not a host name ({cause})"))?;
        let base = match self.configured_base {
            Some(link) => resolve_link(&url, link).map_err(|_| {
                error!("the `host` block for {host} in the CLI config needs a web URL in `providers.v1`")
            })?,
            None => self.discover(&url)?,
        };
        Ok(self.base.get_or_init(|| base))
    }

    fn discover(&self, url: &Url) -> Result<Url> {
        let host = self.address.host();
        let found = self.http.json::<Services>(url, host)?;
        let Some((path, url)) = found.and_then(|it| Some((it.content.providers?, it.url))) else {
            return Err(error!(
                "{host} is not a provider registry: {url} is missing or has no `providers.v1`. \
                 Check the host in the address"
            ));
        };
        let base = resolve_link(&url, &path)?;
        if base.scheme() != "https" {
            return Err(error!(
                "{host} points to {}, which is not HTTPS. Tell its operator",
                redacted(&base)
            ));
        }
        Ok(base)
    }

    fn check_signature(&self, download: &Download, url: &Url, sums: &[u8]) -> Result<()> {
        let keys = download.signing_keys.gpg_public_keys.iter();
        let keys: Vec<_> = keys.map(|key| key.ascii_armor.as_str()).collect();
        if keys.is_empty() {
            // OpenTofu's registry lacks the keys of many publishers.
            if self.address.host() != OPENTOFU_REGISTRY
                || self.environment.is_true("OPENTOFU_ENFORCE_GPG_VALIDATION")
            {
                return Err(error!(
                    "{self} lists no signing key for this release, so it cannot be verified. \
                     Ask its publisher to add one, or install it from a mirror"
                ));
            }
            self.warn("the registry has no signing key for it, so no signature was checked".into());
            return Ok(());
        }
        let url = resolve_link(url, &download.shasums_signature_url)?;
        let signer = signature::verify(sums, &self.http.bytes(&url)?, &keys).map_err(|rejection| {
            let url = redacted(&url);
            match rejection {
                Rejection::Invalid => error!(
                    "the signature {url} is not valid: no unrevoked key that the registry lists \
                     made it over these checksums. {TAMPERING_ADVICE}"
                ),
                Rejection::Uncheckable(cause) => error!(
                    "the signature {url} cannot be checked, so nothing was installed: {cause}. \
                     Copy the provider to a folder with `tofu providers mirror`, and name that as \
                     a filesystem_mirror"
                ),
            }
        })?;
        if signer.expired {
            let fact = format!("the signing key {} or its signature has expired", signer.key_id);
            if self.environment.is_true("OPENTOFU_ENFORCE_GPG_EXPIRATION") {
                return Err(error!(
                    "{fact}. Choose a newer version, or unset OPENTOFU_ENFORCE_GPG_EXPIRATION"
                ));
            }
            self.warn(format!("{fact}; the signature is otherwise valid"));
        }
        Ok(())
    }

    fn warn(&self, warning: String) {
        (self.events)(Event::Warning(format!("{}: {warning}", self.address)));
    }
}

impl fmt::Display for Registry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the registry {}", self.address.host())
    }
}

impl Download {
    fn check_usable(&self, platform: &Platform) -> Result<()> {
        if self.os != platform.os || self.arch != platform.arch {
            return Err(error!(
                "the registry offered a build for {}_{} when asked for {platform}. Tell its operator",
                self.os, self.arch
            ));
        }
        let is_supported =
            |protocol: &String| matches!(protocol.split('.').next(), Some("5" | "6"));
        if !self.protocols.is_empty() && !self.protocols.iter().any(is_supported) {
            return Err(error!(
                "this release speaks plugin protocol {}, and Trestle speaks 5 and 6. \
                 Choose another version",
                self.protocols.join(" and ")
            ));
        }
        Ok(())
    }
}

impl Build {
    fn contradicts(&self, archive_checksum: &str) -> bool {
        (self.hashes.iter()).any(|it| it.starts_with(OF_ARCHIVE) && it != archive_checksum)
    }
}

/// Reads the output of `sha256sum` as `zh:` checksums by file name.
fn parse_sums(text: &str) -> BTreeMap<&str, String> {
    text.lines()
        .filter_map(|line| line.trim().split_once(char::is_whitespace))
        .map(|(digest, file)| {
            let checksum = format!("{OF_ARCHIVE}{}", digest.to_ascii_lowercase());
            (file.trim_start_matches([' ', '*']), checksum)
        })
        .collect()
}
