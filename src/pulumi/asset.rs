//! Assets and archives, as the engine describes them.

use std::collections::BTreeMap;

use sha2::{Digest, Sha256};

use super::{Properties, Property, SIGNATURE_KEY};
use crate::cty::Text;

const ASSET_SIGNATURE: &str = "c44067f5952c0a294b673a41bacd8c17";
const ARCHIVE_SIGNATURE: &str = "0def7320c3a5731c473e5ecbe6d01bc7";
/// The engine leaves empty contents out, so only the hash tells them from withheld ones.
const EMPTY_TEXT_HASH: &str = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";
const EMPTY_ARCHIVE_HASH: &str = "5f70bf18a086007016e948b04aed3b82103a36bea41755b6cddfaf10ace3c6ef";

/// An asset or an archive.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Asset {
    pub is_archive: bool,
    pub contents: Contents,
    /// 64 hexadecimal digits.
    hash: Text,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Contents {
    /// Diff, Read and Delete get only the hash, and so does Update for the old values.
    Withheld,
    Text(Text),
    Path(Text),
    Url(Text),
    Members(BTreeMap<Text, Asset>),
}

impl Asset {
    /// What every [`Asset::handle`] starts with. Pulumi's own bridge names its files alike.
    pub const HANDLE_PREFIX: &str = "pulumi-asset-";
    pub const HANDLE_LENGTH: usize = Self::HANDLE_PREFIX.len() + EMPTY_TEXT_HASH.len();

    /// Sees through a secret mark.
    pub fn of(property: &Property) -> Option<Self> {
        let entries = property.as_object()?;
        let text = |key| {
            let text = entries.get(key)?.as_str()?;
            (!text.is_empty()).then(|| Text::from(text))
        };
        let is_archive = match entries.get(SIGNATURE_KEY)?.as_str()? {
            ASSET_SIGNATURE => false,
            ARCHIVE_SIGNATURE => true,
            _ => return None,
        };
        let hash = text("hash");
        let is_hash_of = |empty| hash.as_ref().is_none_or(|hash| hash == empty);
        let contents = match (text("path"), text("uri")) {
            (Some(path), _) => Contents::Path(path),
            (_, Some(url)) => Contents::Url(url),
            _ if is_archive => match members(entries.get("assets"))? {
                none if none.is_empty() && !is_hash_of(EMPTY_ARCHIVE_HASH) => Contents::Withheld,
                members => Contents::Members(members),
            },
            _ => match text("text") {
                None if !is_hash_of(EMPTY_TEXT_HASH) => Contents::Withheld,
                text => Contents::Text(text.unwrap_or_default()),
            },
        };
        // The engine does not hash the arguments of a function.
        let hash = hash.filter(|hash| is_digest(hash)).unwrap_or_else(|| {
            hex::encode(Sha256::digest(property.clone().revealed().to_go_json())).into()
        });
        Some(Self { is_archive, contents, hash })
    }

    /// The string that stands for the asset in Terraform's values. It is the same on every machine,
    /// with and without the contents, and is safe as a file's name.
    pub fn handle(&self) -> Text {
        [Self::HANDLE_PREFIX, &self.hash].concat().into()
    }

    /// Whether `text` has an asset's hash. That of an archive cannot be computed from its bytes.
    pub fn may_have_text(&self, text: &str) -> bool {
        self.is_archive || hex::encode(Sha256::digest(text)) == *self.hash
    }

    pub fn is_handle(text: &str) -> bool {
        text.strip_prefix(Self::HANDLE_PREFIX).is_some_and(is_digest)
    }
}

impl Property {
    /// The handle, if this is an asset or an archive.
    pub fn asset_handle(&self) -> Option<Text> {
        Asset::of(self).map(|asset| asset.handle())
    }

    pub fn is_asset(&self) -> bool {
        let signature = self.as_object().and_then(|entries| entries.get(SIGNATURE_KEY)?.as_str());
        matches!(signature, Some(ASSET_SIGNATURE | ARCHIVE_SIGNATURE))
    }

    pub fn holds_asset(&self) -> bool {
        self.is_asset() || self.children().any(Self::holds_asset)
    }

    /// Whether the two are equal, but for the contents of their assets, which a request may withhold.
    pub fn equals_by_handles(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Secret(a), Self::Secret(b)) => a.equals_by_handles(b),
            (Self::Object(_), Self::Object(_)) if self.is_asset() => {
                self.asset_handle() == other.asset_handle()
            }
            (Self::Object(a), Self::Object(b)) => equal_by_handles(a, b),
            (Self::Array(a), Self::Array(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.equals_by_handles(b))
            }
            _ => self == other,
        }
    }
}

/// [`Property::equals_by_handles`] for each entry.
pub fn equal_by_handles(a: &Properties, b: &Properties) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.0 == b.0 && a.1.equals_by_handles(b.1))
}

/// Nothing, if a member is no asset or archive.
fn members(assets: Option<&Property>) -> Option<BTreeMap<Text, Asset>> {
    let entries = assets.and_then(Property::as_object).into_iter().flatten();
    entries.map(|(name, member)| Some((name.clone(), Asset::of(member)?))).collect()
}

fn is_digest(text: &str) -> bool {
    text.len() == EMPTY_TEXT_HASH.len()
        && text.bytes().all(|it| matches!(it, b'0'..=b'9' | b'a'..=b'f'))
}

/// Assets in the engine's JSON, for tests.
#[cfg(test)]
pub mod testing {
    use serde_json::{Value as Json, json};

    use super::*;

    /// `key` is `text`, `path` or `uri`. The hash is made from the description.
    pub fn asset(key: &str, value: &str) -> Json {
        hashed(json!({SIGNATURE_KEY: ASSET_SIGNATURE, key: value}))
    }

    /// `key` is `assets`, `path` or `uri`.
    pub fn archive(key: &str, value: impl Into<Json>) -> Json {
        hashed(json!({SIGNATURE_KEY: ARCHIVE_SIGNATURE, key: value.into()}))
    }

    /// As Diff gets it.
    pub fn withheld(asset: &Json) -> Json {
        json!({SIGNATURE_KEY: asset[SIGNATURE_KEY], "hash": asset["hash"]})
    }

    fn hashed(mut asset: Json) -> Json {
        asset["hash"] = hex::encode(Sha256::digest(asset.to_string())).into();
        asset
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::{testing::*, *};
    use crate::pulumi::testing::{properties, secret};

    fn read(json: &Json) -> Asset {
        Asset::of(&json.into()).unwrap()
    }

    #[test]
    fn empty_contents_are_told_from_withheld_ones() {
        let contents = |signature, hash: &str| {
            read(&json!({SIGNATURE_KEY: signature, "hash": hash, "assets": {}})).contents
        };
        assert_eq!(contents(ASSET_SIGNATURE, EMPTY_TEXT_HASH), Contents::Text("".into()));
        assert_eq!(contents(ARCHIVE_SIGNATURE, EMPTY_ARCHIVE_HASH), Contents::Members([].into()));
        assert_eq!(contents(ASSET_SIGNATURE, &"0".repeat(64)), Contents::Withheld);
        assert_eq!(contents(ARCHIVE_SIGNATURE, &"0".repeat(64)), Contents::Withheld);
    }

    #[test]
    fn a_handle_needs_no_contents_and_is_never_a_path() {
        let text = asset("text", "hello");
        assert_eq!(read(&secret(text.clone())).handle(), read(&withheld(&text)).handle());
        for hash in [json!("../../x"), Json::Null] {
            let odd = json!({SIGNATURE_KEY: ASSET_SIGNATURE, "text": "a", "hash": hash});
            assert!(Asset::is_handle(&read(&odd).handle()));
        }
    }

    #[test]
    fn only_contents_are_left_out_of_a_comparison() {
        let (a, b) = (asset("text", "a"), asset("text", "b"));
        let equal = |x: Json, y: Json| {
            equal_by_handles(&properties(json!({"k": [x]})), &properties(json!({"k": [y]})))
        };
        assert!(equal(a.clone(), withheld(&a)));
        assert!(!equal(a.clone(), withheld(&b)));
        assert!(!equal(a.clone(), secret(a)));
    }
}
