//! What a mapping says about one resource, one data source or the provider's settings.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, de::Error as _};
use serde_json::Value as Json;

use crate::cty::Text;

/// Both maps are keyed by Terraform name.
#[derive(Debug, Default, Deserialize)]
pub struct Description {
    /// The schema of the Terraform provider that is linked into the static one. A type on the
    /// legacy SDK lacks the `id` and the `timeouts` that the SDK adds.
    #[serde(default, deserialize_with = "without_nulls")]
    pub schema: BTreeMap<Text, Attribute>,
    /// Where the static provider departs from what the schema implies.
    #[serde(default, deserialize_with = "without_nulls")]
    pub fields: BTreeMap<Text, FieldInfo>,
}

/// An attribute or a block of the linked-in schema, or the element of one.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Attribute {
    #[serde(rename = "type")]
    pub ty: ValueType,
    pub optional: bool,
    pub required: bool,
    pub computed: bool,
    pub force_new: bool,
    pub sensitive: bool,
    /// 0 means no limit.
    pub max_items: usize,
    pub min_items: usize,
    pub element: Element,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(from = "usize")]
pub enum ValueType {
    #[default]
    Invalid,
    Bool,
    Int,
    Float,
    String,
    List,
    /// With an [`Element::Object`], a single object.
    Map,
    Set,
    Dynamic,
}

#[derive(Debug, Default, Deserialize)]
#[serde(from = "WrittenElement")]
pub enum Element {
    /// For a map of the legacy SDK, this means strings.
    #[default]
    None,
    Value(Box<Attribute>),
    Object(BTreeMap<Text, Attribute>),
}

#[derive(Deserialize)]
struct WrittenElement {
    schema: Option<Box<Attribute>>,
    #[serde(default, deserialize_with = "without_nulls")]
    resource: BTreeMap<Text, Attribute>,
}

/// The overrides for one field, or for the element of one.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FieldInfo {
    /// The Pulumi name.
    pub name: Option<Text>,
    /// The Pulumi type: a primitive's name or a token. Empty if the schema's stands.
    #[serde(rename = "typeomitempty", alias = "type")]
    pub ty: Text,
    /// Other types that an SDK accepts. They reach the provider as plain values.
    pub alt_types: Vec<Text>,
    pub max_items_one: Option<bool>,
    pub secret: Option<bool>,
    pub force_new: Option<bool>,
    pub asset: Option<Asset>,
    pub default: Option<Fallback>,
    pub element: Option<Box<FieldInfo>>,
    #[serde(deserialize_with = "without_nulls")]
    pub fields: BTreeMap<Text, FieldInfo>,
}

/// Where a value comes from when the program gives none.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Fallback {
    pub value: Option<Json>,
    /// The first of these that is set wins over `value`.
    #[serde(rename = "envvars")]
    pub env_vars: Vec<String>,
    pub autonamed: bool,
    /// Go code makes the value, and the mapping does not say how.
    #[serde(rename = "isFunc")]
    pub is_func: bool,
}

/// How an asset or an archive becomes a string of the provider's.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Asset {
    #[serde(deserialize_with = "asset_kind")]
    pub kind: AssetKind,
    #[serde(deserialize_with = "archive_format")]
    pub format: ArchiveFormat,
    pub hash_field: Text,
}

/// The provider gets the path of a file, or the bytes themselves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AssetKind {
    #[default]
    FileAsset,
    BytesAsset,
    FileArchive,
    BytesArchive,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ArchiveFormat {
    #[default]
    None,
    Tar,
    TarGzip,
    Zip,
    Jar,
}

impl Attribute {
    /// The members of the object that this holds, directly or as the element of its collections.
    pub fn inner(&self) -> Option<&BTreeMap<Text, Self>> {
        match &self.element {
            Element::None => None,
            Element::Value(element) => element.inner(),
            Element::Object(members) => Some(members),
        }
    }
}

impl FieldInfo {
    /// The fields of the object that this holds, directly or as the element of its collections.
    pub fn inner(&self) -> &BTreeMap<Text, Self> {
        match self.element.as_deref().map(Self::inner) {
            Some(fields) if !fields.is_empty() => fields,
            _ => &self.fields,
        }
    }
}

impl From<usize> for ValueType {
    fn from(number: usize) -> Self {
        use ValueType::{Bool, Dynamic, Float, Int, Invalid, List, Map, Set, String};
        let types = [Invalid, Bool, Int, Float, String, List, Map, Set, Dynamic];
        types.get(number).copied().unwrap_or_default()
    }
}

impl From<WrittenElement> for Element {
    fn from(written: WrittenElement) -> Self {
        written.schema.map_or(Self::Object(written.resource), Self::Value)
    }
}

fn asset_kind<'de, D: Deserializer<'de>>(deserializer: D) -> Result<AssetKind, D::Error> {
    use AssetKind::{BytesArchive, BytesAsset, FileArchive, FileAsset};
    numbered(deserializer, &[FileAsset, BytesAsset, FileArchive, BytesArchive])
}

fn archive_format<'de, D: Deserializer<'de>>(deserializer: D) -> Result<ArchiveFormat, D::Error> {
    use ArchiveFormat::{Jar, Tar, TarGzip, Zip};
    numbered(deserializer, &[ArchiveFormat::None, Tar, TarGzip, Zip, Jar])
}

fn numbered<'de, D: Deserializer<'de>, T: Copy>(
    deserializer: D,
    variants: &[T],
) -> Result<T, D::Error> {
    let variant = variants.get(usize::deserialize(deserializer)?);
    variant.copied().ok_or_else(|| D::Error::custom("unknown number"))
}

/// Go writes `null` for a map that was never made, and for an entry that points nowhere.
pub(super) fn without_nulls<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<BTreeMap<Text, T>, D::Error> {
    let entries = Option::<BTreeMap<Text, Option<T>>>::deserialize(deserializer)?;
    Ok(entries.into_iter().flatten().filter_map(|(key, entry)| Some((key, entry?))).collect())
}
