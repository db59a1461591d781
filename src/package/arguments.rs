//! The arguments of `pulumi package add trestle`, which are compatible with the Go bridge's.

use std::collections::BTreeSet;
use std::path::Path;

use clap::Parser;

use super::{Error, Layout, Package, Source};

const USAGE: &str = "pulumi package add trestle -- SOURCE [VERSION] [OPTIONS]";
const RESERVED_NAMES: [&str; 2] = ["pulumi", "input"];

/// A provider as a user asks for it.
#[derive(Clone, Debug, clap::Args)]
pub struct Arguments {
    /// An address such as hashicorp/random, or the path of a binary, starting with . or / or a drive
    pub source: String,
    /// A version or a range, such as 3.9.0 or "~> 3.6" [default: the newest]
    pub version: Option<String>,
    /// The package's name [default: the provider's]
    #[arg(long = "provider-name", visible_alias = "name", value_name = "NAME")]
    name: Option<String>,
    /// Keep only these resources, data sources and functions, by Terraform name or a pattern such as "aws_s3_*"
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    include: Vec<String>,
    /// Leave out these resources, data sources and functions
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    exclude: Vec<String>,
    /// Replace resources in Terraform's order: delete the old object, then create the new one
    #[arg(long)]
    delete_before_replace: bool,
    /// How the SDK is arranged
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    layout: Layout,
    #[arg(skip)]
    checkout: Option<String>,
}

#[derive(Parser)]
#[command(no_binary_name = true, override_usage = USAGE, about = None)]
struct CommandLine {
    #[command(flatten)]
    arguments: Arguments,
    /// A checkout of the provider, whose Markdown docs fill the descriptions
    #[arg(long = "upstreamRepoPath", value_name = "DIR")]
    upstream_repo_path: Option<String>,
    // The Go bridge's other documentation flags. A project file may hold them, so they are accepted and ignored.
    #[arg(long = "fullDocs", hide = true, num_args = 0..=1, require_equals = true)]
    _full_docs: Option<Option<String>>,
    #[arg(long = "indexDocOutDir", hide = true)]
    _index_doc_out_dir: Option<String>,
}

impl Arguments {
    pub fn parse(words: &[String]) -> Result<Self, Error> {
        let line = CommandLine::try_parse_from(words).map_err(|error| {
            Error(error.to_string().trim_start_matches("error: ").trim_end().to_owned())
        })?;
        Ok(Self { checkout: line.upstream_repo_path, ..line.arguments })
    }

    /// Whether the source is a path rather than an address.
    pub fn is_local(&self) -> bool {
        crate::platform::is_path(&self.source)
    }

    /// The package's name, if one was chosen.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref().filter(|name| !name.is_empty())
    }

    /// The folder of `--upstreamRepoPath`.
    pub fn checkout(&self) -> Option<&Path> {
        self.checkout.as_deref().filter(|path| !path.is_empty()).map(Path::new)
    }

    /// The package that these arguments ask for, once the provider has been found.
    pub fn package(&self, source: Source, version: String) -> Result<Package, Error> {
        let name = self.name().unwrap_or(source.provider_type()).to_owned();
        let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
        if !is_name {
            return Err(Error(format!(
                "{name:?} cannot be a package's name, which is a letter followed by letters, \
                 digits, `-` and `_`. Choose one with --provider-name"
            )));
        }
        if RESERVED_NAMES.contains(&name.as_str()) {
            return Err(Error(format!(
                "Pulumi reserves the package name {name}. Choose another with --provider-name"
            )));
        }
        let (includes, excludes) = (names(&self.include), names(&self.exclude));
        if let Some(both) = includes.intersection(&excludes).next() {
            return Err(Error(format!(
                "{both} is in both --include and --exclude. Remove it from one of them"
            )));
        }
        let (deletes_first, layout) = (self.delete_before_replace, self.layout);
        Ok(Package {
            name,
            version,
            source,
            deletes_first,
            layout,
            pages: None,
            includes,
            excludes,
        })
    }
}

fn names(listed: &[String]) -> BTreeSet<String> {
    listed.iter().map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn package(words: &[&str]) -> Result<Package, Error> {
        let words: Vec<_> = words.iter().map(|word| word.to_string()).collect();
        let arguments = Arguments::parse(&words)?;
        let source = Source::Local { path: arguments.source.clone(), fingerprint: None };
        arguments.package(source, "0.0.0".to_owned())
    }

    #[test]
    fn lists_are_read_as_people_type_them() {
        let path = "./terraform-provider-x";
        let typed = package(&["--include", "x_b, x_a,", path, "--include=x_c", "--exclude", "x_d"]);
        let clean = package(&[path, "--include=x_a,x_b,x_c", "--exclude=x_d"]);
        assert_eq!(typed.unwrap(), clean.unwrap());
    }

    #[test]
    fn the_replacement_order_is_stored_only_when_it_is_asked_for() {
        let path = "./terraform-provider-x";
        let plain = package(&[path]).unwrap();
        assert!(!plain.deletes_first);
        assert_eq!(plain.to_value(), br#"{"local":{"path":"./terraform-provider-x"}}"#);
        let ordered = package(&["--delete-before-replace", path]).unwrap();
        assert!(Package::from_value(&ordered.to_value()).unwrap().deletes_first);
    }

    #[test]
    fn the_layout_is_stored_only_when_it_is_not_the_default() {
        let path = "./terraform-provider-x";
        let value = |layout| package(&[path, "--layout", layout]).unwrap().to_value();
        assert_eq!(value("default"), package(&[path]).unwrap().to_value());
        assert_eq!(Package::from_value(&value("compact")).unwrap().layout, Layout::Compact);
        assert_eq!(value("Compact"), value("compact"));
    }

    #[test]
    fn documentation_flags_are_not_stored() {
        let path = "./terraform-provider-x";
        for flags in [&["--fullDocs"][..], &["--fullDocs=true"], &["--upstreamRepoPath", "."]] {
            assert_eq!(package(&[flags, &[path]].concat()).unwrap(), package(&[path]).unwrap());
        }
    }

    #[test]
    fn mistakes_name_the_way_out() {
        let path = "./terraform-provider-x";
        for (words, message) in [
            (&[][..], "<SOURCE>"),
            (&[path, "--includes", "a"], "'--include'"),
            (&[path, "--layout", "small"], "default, compact"),
            (&[path, "--include", "a,b", "--exclude", "b"], "b is in both"),
            (&[path, "--provider-name", "../a"], "\"../a\" cannot be a package's name"),
            (&["./terraform-provider-x.old"], "--provider-name"),
            (&["./terraform-provider-1x"], "--provider-name"),
            (&["./terraform-provider-pulumi"], "reserves the package name"),
        ] {
            let error = package(words).unwrap_err().to_string();
            assert!(error.contains(message), "{words:?}: {error}");
        }
    }
}
