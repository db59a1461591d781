//! The tokens of the compact layout, in which the first word of a type's name is its module.
//!
//! A token follows from that type's own name, so no release of the provider changes it. For the
//! same reason the lists of reserved words are fixed: a new entry would move users' resources.

use foldhash::HashMap;
use itertools::Itertools;

use super::{
    Naming, Target,
    casing::{Distinct, pascal_case, uncapitalized},
    split_token,
};

/// The module of a provider's functions, whose names have no service in them. At the top of the
/// package, one could have the name of a module.
const FUNCTIONS: &str = "functions";

/// Python's keywords are absent, because its generator adds an underscore to them.
#[rustfmt::skip]
const RESERVED_MODULES: &[&str] = &[
    // Keywords of Go, Java and TypeScript.
    "abstract", "arguments", "assert", "await", "boolean", "break", "byte", "case", "catch", "chan",
    "char", "class", "const", "continue", "debugger", "default", "defer", "delete", "do", "double",
    "else", "enum", "eval", "export", "extends", "fallthrough", "false", "final", "finally",
    "float", "for", "func", "function", "go", "goto", "if", "implements", "import", "in",
    "instanceof", "int", "interface", "let", "long", "map", "native", "new", "null", "package",
    "private", "protected", "public", "range", "return", "select", "short", "static", "strictfp",
    "struct", "super", "switch", "synchronized", "this", "throw", "throws", "transient", "true",
    "try", "type", "typeof", "var", "void", "volatile", "while", "with", "yield",
    // Built-in names that importing the module would hide.
    "any", "bool", "error", "exports", "module", "nil", "number", "object", "require", "string",
    "system", "typing", "undefined",
    // What generated SDKs have at their top, or build tools treat specially.
    "bin", "config", "enums", "index", "init", "input", "inputs", "internal", "main", "obj",
    "output", "outputs", "provider", "pulumi", "scripts", "testdata", "types", "utilities",
    "vendor",
    // Windows cannot have folders of these names.
    "aux", "con", "nul", "prn",
];

/// Classes and files that the generated code of a module uses itself.
#[rustfmt::skip]
const RESERVED_NAMES: &[&str] = &[
    "Any", "Error", "Exception", "False", "Init", "Inputs", "Mapping", "None", "Object", "Optional",
    "Output", "Outputs", "Promise", "Pulumi", "PulumiTypes", "Sequence", "System", "True",
    "TypeError", "Union", "Utilities",
];

impl Naming {
    /// The same package with tokens such as `aws:s3/bucket:Bucket`.
    pub fn grouped_by_service(mut self) -> Self {
        let mut modules = HashMap::<String, Distinct>::default();
        let tokens = self.tokens().map(|(token, target)| {
            let (module, name) = self.preferred_place(token, target);
            let taken = modules.entry(module.clone()).or_insert_with(Distinct::ignoring_case);
            let name = taken.reserve_variant(name);
            format!("{}:{module}/{}:{name}", self.package(), uncapitalized(&name))
        });
        let tokens = tokens.collect();
        self.rename_tokens(tokens);
        self
    }

    /// The target's module, and its name if no other in that module clashes with it.
    fn preferred_place(&self, default_token: &str, target: Target) -> (String, String) {
        let (module, noun) = self.service_and_noun(target.terraform_name());
        match target {
            Target::Resource(_) => (module, noun),
            Target::Action(_) => (module, format!("{noun}Action")),
            Target::DataSource(_) => (module, format!("get{noun}")),
            Target::Ephemeral(_) => (module, format!("open{noun}")),
            Target::Function(function) => {
                let name = split_token(default_token).map_or(function, |(_, name)| name);
                (FUNCTIONS.into(), name.into())
            }
        }
    }

    /// `s3` and `Bucket` for `aws_s3_bucket`.
    fn service_and_noun(&self, terraform_name: &str) -> (String, String) {
        let words = self.without_prefix(terraform_name).split(|c: char| !c.is_ascii_alphanumeric());
        let words = words.filter(|word| !word.is_empty()).collect_vec();
        let (service, rest) = words.split_first().unwrap_or((&"", &[]));
        let package = pascal_case(self.package());

        let mut module = service.to_ascii_lowercase();
        while !is_usable(&module, RESERVED_MODULES) {
            module.insert_str(0, &package.to_ascii_lowercase());
        }
        let mut noun = pascal_case(&rest.join("_"));
        if needs_service(service, rest) {
            noun.insert_str(0, &pascal_case(service));
        }
        while !is_usable(&noun, RESERVED_NAMES) {
            noun.insert_str(0, &package);
        }
        (module, noun)
    }
}

/// Whether the words after the service make no name alone, or the name that the type with one
/// `service` fewer gets by this rule.
fn needs_service(service: &str, rest: &[&str]) -> bool {
    let repeats = rest.iter().take_while(|word| **word == service).count();
    (0..=repeats).map(|skipped| &rest[skipped..]).any(|words| {
        is_version(words) || !is_usable(&pascal_case(&words.join("_")), RESERVED_NAMES)
    })
}

fn is_usable(name: &str, reserved: &[&str]) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic()) && !reserved.contains(&name)
}

/// Whether the words are only something like `v1` or `v2beta1`.
fn is_version(words: &[&str]) -> bool {
    matches!(words, [word] if matches!(word.as_bytes(), [b'v', b'0'..=b'9', ..]))
}

#[cfg(test)]
mod tests {
    use super::{
        super::tokens::tests::{Names, naming},
        *,
    };

    fn token(terraform_name: &'static str) -> String {
        let naming = naming("my-cloud", terraform_name, "").grouped_by_service();
        naming.token(Target::Resource(terraform_name)).unwrap().replacen("my-cloud:", "", 1)
    }

    #[test]
    fn the_first_word_is_the_module() {
        for (name, expected) in [
            ("x_s3_bucket", "s3/bucket:Bucket"),
            ("x_s3_bucket_policy", "s3/bucketPolicy:BucketPolicy"),
            ("x_lambda_function", "lambda/function:Function"),
            ("x_Dns_a-b", "dns/aB:AB"),
            ("x_vpc", "vpc/vpc:Vpc"),
            ("x_vpc_vpc", "vpc/vpcVpc:VpcVpc"),
            ("x_vpc_vpc_rule", "vpc/vpcRule:VpcRule"),
            ("x_vpc_vpc_object", "vpc/vpcVpcObject:VpcVpcObject"),
            ("x_pod_v2beta1", "pod/podV2beta1:PodV2beta1"),
            ("x_pod_v2_policy", "pod/v2Policy:V2Policy"),
            ("x_mfa_2step", "mfa/mfa2step:Mfa2step"),
        ] {
            assert_eq!(token(name), expected);
        }
    }

    #[test]
    fn what_a_language_reserves_gets_a_longer_name() {
        for (name, expected) in [
            ("x_config_rule", "mycloudconfig/rule:Rule"),
            ("x_index", "mycloudindex/index:Index"),
            ("x_default_vpc", "myclouddefault/vpc:Vpc"),
            ("x_main_route", "mycloudmain/route:Route"),
            ("x_provider", "mycloudprovider/provider:Provider"),
            ("x_s3_object", "s3/s3Object:S3Object"),
            ("x_error", "myclouderror/myCloudError:MyCloudError"),
            ("x_type_error", "mycloudtype/myCloudTypeError:MyCloudTypeError"),
            ("x_3d", "mycloud3d/myCloud3d:MyCloud3d"),
            ("x_", "mycloud/myCloud:MyCloud"),
        ] {
            assert_eq!(token(name), expected);
        }
    }

    #[test]
    fn every_kind_is_found_by_its_token_and_by_its_default_one() {
        let catalog = Names(["x_db_a_b x_db_ab x_db_get_c", "x_db_c x_db_d", "x_db_d", "db"]);
        let default = Naming::new("x", &catalog, &|_| true);
        let compact = Naming::new("x", &catalog, &|_| true).grouped_by_service();
        assert_eq!(
            compact.tokens().map(|(token, _)| token).join(" "),
            "x:db/aB:AB x:db/abV2:AbV2 x:db/getC:GetC x:db/getCV2:getCV2 x:db/getD:getD \
             x:db/openD:openD x:functions/db:db"
        );
        for ((token, target), (former, _)) in compact.tokens().zip(default.tokens()) {
            assert_eq!([token, former].map(|it| compact.lookup(it)), [Some(target); 2]);
            assert_eq!(compact.former_token(target), Some(former));
            assert_eq!((default.lookup(token), default.former_token(target)), (None, None));
        }
    }
}
