//! The shapes of resources, data sources, functions and the provider's config. At the top level of
//! a resource and of the config, some names are reserved for the engine.

use std::sync::Arc;

use super::{Field, FunctionShape, Naming, Object, casing::camel_case, overrides::Overrides};
use crate::cty::{Block, Function, Kind, Member, Text, Type};

/// The Terraform attribute that, by convention, holds an object's name.
pub const NAME_ATTRIBUTE: &str = "name";

#[derive(Debug)]
pub struct ResourceShape {
    pub object: Arc<Object>,
    pub id: IdRule,
    /// Whether Check makes up the input `name` when the program leaves it out.
    autonamed: bool,
    /// Present if the shape comes from a static provider's mapping.
    pub origin: Option<Origin>,
}

/// A resource type as a static provider has it.
#[derive(Debug)]
pub struct Origin {
    /// The type's name in the mapping.
    pub name: Text,
    /// Whether the type is written on the legacy SDK, for which static providers have conventions
    /// of their own.
    pub is_legacy: bool,
}

impl ResourceShape {
    /// A mapping gives autonames as the defaults of fields.
    pub(super) fn mapped(object: Arc<Object>, id: IdRule, origin: Origin) -> Self {
        Self { object, id, autonamed: false, origin: Some(origin) }
    }

    /// Whether it stands for a static provider's type on the legacy SDK.
    pub fn is_static_legacy(&self) -> bool {
        self.origin.as_ref().is_some_and(|origin| origin.is_legacy)
    }

    /// The input that Check fills in when the program leaves it out.
    pub fn autonamed_field(&self) -> Option<&Field> {
        if self.autonamed { self.object.by_terraform_name(NAME_ATTRIBUTE) } else { None }
    }
}

/// Where a resource's Pulumi ID comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IdRule {
    /// The value of the attribute that Terraform calls `id`: a string, a number or a bool.
    Attribute,
    /// The literal `missing ID`.
    Missing,
}

impl Naming {
    pub fn resource(&self, terraform_name: &str, block: &Block) -> ResourceShape {
        let id = block.members.get("id");
        let mut overrides = Overrides::default();
        for name in ["urn", "__meta", "__defaults", "__internal", "__trestle", "__tainted"] {
            overrides.reserve(name, camel_case(&format!("{}_{name}", self.package())));
        }
        if !id.is_some_and(is_plain_id) {
            overrides.reserve("id", camel_case(&self.name_for_id(terraform_name, block)));
        }
        ResourceShape {
            object: Object::new(block, &overrides),
            id: if id.is_some_and(can_be_resource_id) {
                IdRule::Attribute
            } else {
                IdRule::Missing
            },
            // A write-only name reaches no output, so the user could never see a generated one.
            autonamed: block.members.get(NAME_ATTRIBUTE).is_some_and(|name| {
                name.ty == Type::String && name.is_settable() && !name.write_only
            }),
            origin: None,
        }
    }

    /// The shape of a data source, an ephemeral resource, a list query or an identity.
    pub fn object(&self, _kind: Kind, _terraform_name: &str, block: &Block) -> Arc<Object> {
        Object::new(block, Overrides::NONE)
    }

    pub fn function(&self, _terraform_name: &str, function: &Function) -> FunctionShape {
        FunctionShape::new(function)
    }

    pub fn config(&self, block: &Block) -> Arc<Object> {
        let package = self.package().replace('-', "_");
        let mut overrides = Overrides::default();
        for name in
            ["version", "pluginDownloadURL", "parameterization", "__internal", "terraform_config"]
        {
            overrides.reserve(name, camel_case(&format!("{package}_{name}")));
        }
        Object::new(block, &overrides)
    }

    /// What an `id` attribute that cannot be Pulumi's own `id` is called, in snake case.
    fn name_for_id(&self, terraform_name: &str, block: &Block) -> String {
        let resource = self.without_prefix(terraform_name).trim_start_matches('_');
        let package = self.package().replace('-', "_");
        let first = format!("{resource}_id");
        [first.clone(), format!("{package}_{first}"), "resource_id".into(), format!("{package}_id")]
            .into_iter()
            .find(|name| !block.members.contains_key(name.as_str()))
            .unwrap_or(first)
    }
}

/// Whether the attribute is just what Pulumi's own `id` is: a string, never set and never secret.
fn is_plain_id(id: &Member) -> bool {
    id.ty == Type::String && id.computed && !id.is_settable() && !id.sensitive
}

/// Whether the attribute always has a value that can serve as the resource's ID.
fn can_be_resource_id(id: &Member) -> bool {
    let always_set = (id.required || (id.optional && id.computed)) && !id.write_only;
    is_plain_id(id) || (always_set && matches!(id.ty, Type::String | Type::Number | Type::Bool))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::{
        super::{shape::tests::names, tokens::tests::naming},
        *,
    };
    use crate::cty::testing::block;

    fn resource(members: Json) -> ResourceShape {
        naming("my-cloud", "x_big_disk", "").resource("x_big_disk", &block(members))
    }

    #[test]
    fn the_id_attribute_decides_its_name_and_the_pulumi_id() {
        for (flags, ty, name, rule) in [
            ("computed", "string", "id", IdRule::Attribute),
            ("optional computed", "string", "bigDiskId", IdRule::Attribute),
            ("required", "number", "bigDiskId", IdRule::Attribute),
            ("optional", "string", "bigDiskId", IdRule::Missing),
            ("computed", "number", "bigDiskId", IdRule::Missing),
            ("computed sensitive", "string", "bigDiskId", IdRule::Missing),
            ("required write_only", "string", "bigDiskId", IdRule::Missing),
        ] {
            let shape = resource(json!({format!("id {flags}"): ty}));
            assert_eq!((&*shape.object.fields[0].name, shape.id), (name, rule), "{flags}");
        }
        assert_eq!(resource(json!({})).id, IdRule::Missing);
    }

    #[test]
    fn a_renamed_id_takes_the_first_free_name() {
        let mut members = json!({"id": "string"});
        for (taken, next) in [
            ("big_disk_id", "myCloudBigDiskId"),
            ("my_cloud_big_disk_id", "resourceId"),
            ("resource_id", "myCloudId"),
            ("my_cloud_id", "bigDiskIdV2"),
        ] {
            members[taken] = "string".into();
            let object = resource(members.clone()).object;
            assert_eq!(&*object.by_terraform_name("id").unwrap().name, next);
        }
    }

    #[test]
    fn the_engines_names_are_avoided() {
        let members = json!({"__meta": "bool", "pulumi": "bool", "urn": "bool", "version": "bool"});
        assert_eq!(
            names(&resource(members.clone()).object),
            "__meta>my-cloudMeta pulumi>pulumiInfo urn>my-cloudUrn version>version"
        );
        assert_eq!(
            names(&naming("my-cloud", "", "").config(&block(members))),
            "__meta>__meta pulumi>pulumiInfo urn>urn version>myCloudVersion"
        );
        let config = naming("x", "", "").config(&block(json!({"terraform_config": "bool"})));
        assert_eq!(names(&config), "terraform_config>xTerraformConfig");
    }

    #[test]
    fn only_a_string_input_that_is_stored_is_autonamed() {
        for (name, ty, autonamed) in [
            ("name required", "string", true),
            ("name optional computed sensitive", "string", true),
            ("name computed", "string", false),
            ("name write_only", "string", false),
            ("name", "number", false),
        ] {
            assert_eq!(resource(json!({name: ty})).autonamed, autonamed, "{name}");
        }
    }
}
