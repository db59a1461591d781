//! A Terraform provider, and the arguments that make a Pulumi package of it.

use super::{test_provider, tool};

#[derive(Clone, Debug)]
pub struct Package {
    /// The provider's type name, such as `random`.
    pub name: String,
    /// The provider's binary.
    pub path: String,
    /// What follows the path in `pulumi package add`.
    pub flags: Vec<String>,
}

impl Package {
    /// The pinned release of an upstream provider.
    #[track_caller]
    pub fn upstream(name: &str) -> Self {
        let version = match name {
            "aws" => "6.46.0",
            "external" => "2.4.0",
            "google" => "7.33.0",
            "helm" => "3.1.2",
            "kubernetes" => "3.1.0",
            "local" => "2.9.0",
            "null" => "3.3.0",
            "postgresql" => "1.26.0",
            "random" => "3.9.0",
            "restapi" => "3.0.0",
            "time" => "0.14.0",
            "tls" => "4.3.0",
            _ => panic!("scripts/tools pins no provider called {name}"),
        };
        Self::release(name, version)
    }

    #[track_caller]
    pub fn release(name: &str, version: &str) -> Self {
        let file = format!("providers/terraform-provider-{name}_v{version}");
        Self::at(name, &tool(&file))
    }

    /// One of the providers in `tests/providers`.
    #[track_caller]
    pub fn test(name: &str) -> Self {
        Self::at(name, &test_provider(&format!("terraform-provider-{name}")))
    }

    pub fn at(name: &str, path: &str) -> Self {
        Self { name: name.into(), path: path.into(), flags: Vec::new() }
    }

    /// Keeps only these Terraform types. With aws this saves the CLI seconds on every command.
    pub fn include(self, types: &[&str]) -> Self {
        self.flag("--include", &types.join(","))
    }

    pub fn flag(mut self, flag: &str, value: &str) -> Self {
        self.flags.extend([flag.into(), value.into()]);
        self
    }

    /// The arguments of Parameterize.
    pub fn args(&self) -> Vec<&str> {
        let words = std::iter::once(&self.path).chain(&self.flags);
        words.map(String::as_str).collect()
    }

    /// The token of the resource called `name` in Pulumi: `random:index/pet:Pet` for `Pet`.
    pub fn token(&self, name: &str) -> String {
        let (first, rest) = name.split_at(1);
        format!("{}:index/{}{rest}:{name}", self.name, first.to_lowercase())
    }
}
