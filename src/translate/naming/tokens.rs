//! The tokens by which programs name a provider's resources and functions.

use foldhash::HashMap;
use itertools::Itertools;

use super::{
    casing::{Distinct, capitalized, pascal_case, uncapitalized},
    mapped::Mapped,
};
use crate::cty::{Catalog, Kind};

/// What a token stands for, by its Terraform name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target<'a> {
    Resource(&'a str),
    DataSource(&'a str),
    Ephemeral(&'a str),
    Function(&'a str),
    Action(&'a str),
}

/// Pulumi's name for the top module of a package.
const ROOT_MODULE: &str = "index";

/// Which module a nested type belongs in. Names must be distinct within each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeScope {
    /// Resources and functions, and the provider as a resource.
    Members,
    /// The provider's settings in a stack's config.
    Config,
}

/// The names of one package. Making it decodes no schema.
#[derive(Debug)]
pub struct Naming {
    package: String,
    prefix: String,
    /// Sorted by target.
    entries: Vec<Entry>,
    positions: HashMap<String, usize>,
    /// Present if the names are those of a static provider.
    pub(super) mapped: Option<Mapped>,
}

#[derive(Debug)]
struct Entry {
    token: String,
    former_token: Option<String>,
    kind: fn(&str) -> Target<'_>,
    terraform_name: String,
}

impl Entry {
    fn new(token: String, target: Target) -> Self {
        let kind: fn(&str) -> Target<'_> = match target {
            Target::Resource(_) => |name| Target::Resource(name),
            Target::DataSource(_) => |name| Target::DataSource(name),
            Target::Ephemeral(_) => |name| Target::Ephemeral(name),
            Target::Function(_) => |name| Target::Function(name),
            Target::Action(_) => |name| Target::Action(name),
        };
        Self { token, former_token: None, kind, terraform_name: target.terraform_name().to_owned() }
    }

    fn target(&self) -> Target<'_> {
        (self.kind)(&self.terraform_name)
    }
}

impl Naming {
    /// `exposes` says which Terraform names the package includes.
    pub fn new(package: &str, catalog: &dyn Catalog, exposes: &dyn Fn(&str) -> bool) -> Self {
        let resources = catalog.names(Kind::Resource);
        let data_sources = catalog.names(Kind::DataSource);
        let prefix = infer_prefix(package, &resources, &data_sources);
        let naming = Self::with_tokens(package, prefix, []);
        // In a clash the earlier target keeps the token. The kinds that the Go bridge has come
        // first, so that they keep its tokens.
        let provider = format!("{}_provider", naming.prefix);
        let targets = (resources.iter().sorted_by_key(|&&name| name == provider))
            .map(|name| Target::Resource(name))
            .chain(data_sources.into_iter().map(Target::DataSource))
            .chain(catalog.function_names().into_iter().map(Target::Function))
            .chain(catalog.names(Kind::Ephemeral).into_iter().map(Target::Ephemeral))
            .chain(catalog.names(Kind::Action).into_iter().map(Target::Action));
        let mut names = Distinct::ignoring_case();
        names.reserve("provider");
        let tokens = targets.filter(|target| exposes(target.terraform_name())).map(|target| {
            let name = names.reserve_variant(naming.preferred_name(target, &provider, &resources));
            (format!("{package}:{ROOT_MODULE}/{}:{name}", uncapitalized(&name)), target)
        });
        Self::with_tokens(package, prefix, tokens)
    }

    pub(super) fn with_tokens<'a>(
        package: &str,
        prefix: &str,
        tokens: impl IntoIterator<Item = (String, Target<'a>)>,
    ) -> Self {
        let mut entries =
            Vec::from_iter(tokens.into_iter().map(|(token, it)| Entry::new(token, it)));
        entries.sort_by(|a, b| a.target().cmp(&b.target()));
        Self {
            package: package.to_owned(),
            prefix: prefix.to_owned(),
            positions: entries.iter().map(|entry| entry.token.clone()).zip(0..).collect(),
            entries,
            mapped: None,
        }
    }

    pub fn package(&self) -> &str {
        &self.package
    }

    /// What the provider's type names start with, which is its name in Terraform programs.
    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    pub fn lookup(&self, token: &str) -> Option<Target<'_>> {
        self.positions.get(token).map(|&position| self.entries[position].target())
    }

    /// The first token, if the target has several.
    pub fn token(&self, target: Target) -> Option<&str> {
        self.entry(target).map(|entry| &*entry.token)
    }

    /// The target's token in the default layout, if this is another.
    pub fn former_token(&self, target: Target) -> Option<&str> {
        self.entry(target)?.former_token.as_deref()
    }

    /// Takes a token for each of [`Self::tokens`]. The former ones are still found, since a stack
    /// may hold them.
    pub(super) fn rename_tokens(&mut self, tokens: Vec<String>) {
        for (position, (entry, token)) in self.entries.iter_mut().zip(tokens).enumerate() {
            self.positions.insert(token.clone(), position);
            entry.former_token = Some(std::mem::replace(&mut entry.token, token));
        }
    }

    fn entry(&self, target: Target) -> Option<&Entry> {
        let first = self.entries.partition_point(|entry| entry.target() < target);
        self.entries.get(first).filter(|entry| entry.target() == target)
    }

    /// In the order of [`Target`]'s kinds, and then by Terraform name.
    pub fn tokens(&self) -> impl Iterator<Item = (&str, Target<'_>)> {
        self.entries.iter().map(|entry| (&*entry.token, entry.target()))
    }

    /// The token of the nested type called `name`.
    pub fn type_token(&self, scope: TypeScope, name: &str) -> String {
        let module = match scope {
            TypeScope::Members => ROOT_MODULE,
            TypeScope::Config => "config",
        };
        [&self.package, ":", module, "/", name, ":", name].concat()
    }

    pub(super) fn without_prefix<'a>(&self, terraform_name: &'a str) -> &'a str {
        let rest = terraform_name.strip_prefix(&self.prefix);
        rest.filter(|rest| !rest.is_empty()).unwrap_or(terraform_name)
    }

    /// The last part of the target's token, if no other target's clashes with it.
    fn preferred_name(&self, target: Target, provider: &str, resources: &[&str]) -> String {
        let name = |terraform_name| pascal_case(self.without_prefix(terraform_name));
        match target {
            Target::Resource(resource) if resource == provider => {
                let package = &self.package;
                let is_free =
                    |name: &String| !resources.contains(&&*format!("{}_{name}", self.prefix));
                let free = [format!("{package}_provider"), "provider_resource".into()]
                    .into_iter()
                    .find(is_free)
                    .unwrap_or_else(|| format!("{package}_provider_resource"));
                starting_with_letter(pascal_case(&free))
            }
            Target::Resource(resource) => starting_with_letter(name(resource)),
            Target::DataSource(data_source) => format!("get{}", name(data_source)),
            Target::Ephemeral(ephemeral) => format!("open{}", name(ephemeral)),
            Target::Action(action) => format!("{}Action", starting_with_letter(name(action))),
            Target::Function("pulumi") => "pulumiFunction".into(),
            Target::Function(function) => {
                uncapitalized(&starting_with_letter(pascal_case(function)))
            }
        }
    }
}

impl<'a> Target<'a> {
    /// Whether programs see a resource. If not, they see a function.
    pub fn is_resource(self) -> bool {
        matches!(self, Self::Resource(_) | Self::Action(_))
    }

    pub fn terraform_name(self) -> &'a str {
        let (Self::Resource(name)
        | Self::DataSource(name)
        | Self::Ephemeral(name)
        | Self::Function(name)
        | Self::Action(name)) = self;
        name
    }
}

/// The module and the name in any bridge's token: `s3` and `Bucket` in `aws:s3/bucket:Bucket`. The
/// root module is empty.
pub fn split_token(token: &str) -> Option<(&str, &str)> {
    let (_package, path, name) = token.splitn(3, ':').collect_tuple()?;
    let module = path.split_once('/').map_or(path, |(module, _file)| module);
    Some((if module == ROOT_MODULE { "" } else { module }, name))
}

/// The first word that all resource types share, or else the package's name. Data sources count
/// only if there are no resources and some do not start with the package's name.
fn infer_prefix<'a>(package: &'a str, resources: &[&'a str], data_sources: &[&'a str]) -> &'a str {
    let first_word = |names: &[&'a str]| {
        let words = names.iter().filter_map(|name| Some(name.split_once('_')?.0));
        words.filter(|word| !word.is_empty()).all_equal_value().ok()
    };
    if resources.is_empty() && data_sources.iter().any(|name| !name.starts_with(package)) {
        first_word(data_sources).unwrap_or(package)
    } else {
        first_word(resources).unwrap_or(package)
    }
}

fn starting_with_letter(name: String) -> String {
    const DIGITS: [&str; 10] =
        ["Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine"];
    match name.bytes().next() {
        None => "Unnamed".into(),
        Some(digit @ b'0'..=b'9') => {
            DIGITS[usize::from(digit - b'0')].to_owned() + &capitalized(&name[1..])
        }
        Some(_) => name,
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::cty::{Fault, Function, Schema};

    /// Resources, data sources, ephemeral resources and functions.
    pub struct Names(pub [&'static str; 4]);

    impl Catalog for Names {
        fn names(&self, kind: Kind) -> Vec<&str> {
            self.0.get(kind as usize).unwrap_or(&"").split_whitespace().sorted().collect()
        }

        fn function_names(&self) -> Vec<&str> {
            self.0[3].split_whitespace().sorted().collect()
        }

        fn provider(&self) -> Result<Schema, Fault> {
            panic!("naming decodes no schema")
        }

        fn schema(&self, _: Kind, _: &str) -> Result<Option<Schema>, Fault> {
            panic!("naming decodes no schema")
        }

        fn function(&self, _: &str) -> Result<Option<Function>, Fault> {
            panic!("naming decodes no schema")
        }
    }

    pub fn naming(package: &str, resources: &'static str, data_sources: &'static str) -> Naming {
        Naming::new(package, &Names([resources, data_sources, "", ""]), &|_| true)
    }

    fn names(naming: &Naming) -> String {
        for (token, target) in naming.tokens() {
            assert_eq!((naming.lookup(token), naming.token(target)), (Some(target), Some(token)));
        }
        naming.tokens().map(|(token, _)| token.rsplit(':').next().unwrap()).join(" ")
    }

    #[test]
    fn tokens_are_the_go_bridges() {
        let naming = naming("cloud", "x_s3_bucket x_3d_x x_a-b x_provider", "x_3d x");
        assert_eq!(names(&naming), "ThreeDX AB CloudProvider S3Bucket getX get3d");
        let bucket = Target::Resource("x_s3_bucket");
        assert_eq!(naming.token(bucket), Some("cloud:index/s3Bucket:S3Bucket"));
        assert_eq!(naming.token(Target::DataSource("x")), Some("cloud:index/getX:getX"));
        assert_eq!(naming.lookup("cloud:index/other:Other"), None);
    }

    #[test]
    fn in_a_clash_the_later_kind_or_name_gets_a_numbered_token() {
        let catalog =
            Names(["x_a_b x_ab x_get_c x_provider x_x_provider", "x_c x_d", "x_e", "get_d open_e"]);
        assert_eq!(
            names(&Naming::new("x", &catalog, &|_| true)),
            "AB AbV2 GetC ProviderResource XProvider getCV2 getD openEV2 getDV2 openE"
        );
        assert_eq!(names(&Naming::new("x", &catalog, &|name| name == "x_ab")), "Ab");
    }

    #[test]
    fn a_name_without_the_prefix_is_kept_whole() {
        assert_eq!(names(&naming("x", "x_a y_b x_", "z_c")), "Unnamed A YB getZC");
        assert_eq!(names(&naming("x", "x_a", "z_c")), "A getZC");
        assert_eq!(naming("renamed", "", "x_a x_b").prefix(), "x");
    }
}
