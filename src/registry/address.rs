//! Provider addresses, and the patterns by which a CLI config selects them.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use super::error::{Error, Result, error};

pub(super) const OPENTOFU_REGISTRY: &str = "registry.opentofu.org";
pub(super) const TERRAFORM_REGISTRY: &str = "registry.terraform.io";
const DEFAULT_NAMESPACE: &str = "hashicorp";

/// `host/namespace/type`, in lower case. Each part is safe as a folder name and in a URL.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    host: String,
    namespace: String,
    name: String,
}

impl Address {
    /// The registry's host name, with its port unless that is 443.
    pub fn host(&self) -> &str {
        &self.host
    }

    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// The provider's type, such as `random`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Where caches and mirrors keep this provider.
    pub(super) fn folder_in(&self, root: &Path) -> PathBuf {
        root.join(&*crate::platform::host_folder(&self.host)).join(&self.namespace).join(&self.name)
    }

    /// The start of the names of the provider's executable and archives.
    pub(super) fn file_prefix(&self) -> String {
        format!("terraform-provider-{}", self.name)
    }

    /// The same namespace and type in Terraform's registry, if this address is in OpenTofu's.
    pub(super) fn in_terraform_registry(&self) -> Option<Self> {
        (self.host == OPENTOFU_REGISTRY)
            .then(|| Self { host: TERRAFORM_REGISTRY.to_owned(), ..self.clone() })
    }
}

impl FromStr for Address {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let invalid = |cause: &str| {
            error!(
                "{text:?} is not a provider address: {cause}. \
                 Write [HOST/][NAMESPACE/]TYPE, such as hashicorp/random"
            )
        };
        let lower = text.trim().to_ascii_lowercase();
        if lower.contains("://") {
            return Err(invalid("it is a URL"));
        }
        let (host, namespace, name) = match lower.split('/').collect::<Vec<_>>()[..] {
            [name] => (OPENTOFU_REGISTRY, DEFAULT_NAMESPACE, name),
            [namespace, name] => (OPENTOFU_REGISTRY, namespace, name),
            [host, namespace, name] => (host, namespace, name),
            _ => return Err(invalid("it has more than three parts")),
        };
        if name.contains('@') {
            return Err(invalid("the version is an argument of its own"));
        }
        if let Some(short) = name.strip_prefix("terraform-provider-") {
            return Err(invalid(&format!("the type is just {short:?}")));
        }
        if !is_label(namespace) || !is_label(name) {
            return Err(invalid("a namespace or type is made of letters, digits, `-` and `_`"));
        }
        Ok(Self {
            host: canonical_host(host)
                .ok_or_else(|| invalid("the first part is not a host name"))?,
            namespace: namespace.to_owned(),
            name: name.to_owned(),
        })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}/{}", self.host, self.namespace, self.name)
    }
}

/// `name[:port]` in lower case and without port 443, or `None` if it is no host name.
pub(super) fn canonical_host(text: &str) -> Option<String> {
    let (name, port) = match text.split_once(':') {
        Some((name, port)) => (name, port.parse::<u16>().ok()?),
        None => (text, 443),
    };
    let name = name.to_ascii_lowercase();
    name.split('.').all(is_label).then(|| match port {
        443 => name.clone(),
        _ => format!("{name}:{port}"),
    })
}

fn is_label(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_')
}

/// An address in a CLI config, in which any part may be `*`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Pattern {
    /// `None` matches both public registries, since the config may be Terraform's or OpenTofu's.
    host: Option<String>,
    namespace: String,
    name: String,
}

impl Pattern {
    pub fn matches(&self, address: &Address) -> bool {
        let part_matches = |pattern: &str, part: &str| pattern == "*" || pattern == part;
        let host_matches = match &self.host {
            Some(host) => part_matches(host, &address.host),
            None => [OPENTOFU_REGISTRY, TERRAFORM_REGISTRY].contains(&address.host()),
        };
        host_matches
            && part_matches(&self.namespace, &address.namespace)
            && part_matches(&self.name, &address.name)
    }
}

impl FromStr for Pattern {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let invalid = || {
            error!("{text:?} is not [HOST/]NAMESPACE/TYPE, with a name or a lone `*` for each part")
        };
        let part = |part: &str| {
            (part == "*" || is_label(part)).then(|| part.to_ascii_lowercase()).ok_or_else(invalid)
        };
        let (host, namespace, name) = match text.split('/').collect::<Vec<_>>()[..] {
            [name] if name != "*" => (None, DEFAULT_NAMESPACE, name),
            [namespace, name] => (None, namespace, name),
            ["*", namespace, name] => (Some("*".to_owned()), namespace, name),
            [host, namespace, name] => {
                (Some(canonical_host(host).ok_or_else(invalid)?), namespace, name)
            }
            _ => return Err(invalid()),
        };
        Ok(Self { host, namespace: part(namespace)?, name: part(name)? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_completed_and_lowered() {
        for (text, full) in [
            ("random", "registry.opentofu.org/hashicorp/random"),
            (" Backblaze/B2\n", "registry.opentofu.org/backblaze/b2"),
            ("Example.COM:443/a/b-c", "example.com/a/b-c"),
            ("127.0.0.1:8443/a/b", "127.0.0.1:8443/a/b"),
        ] {
            assert_eq!(text.parse::<Address>().unwrap().to_string(), full);
        }
    }

    #[test]
    fn bad_addresses_name_the_cause() {
        for (text, cause) in [
            ("", "letters, digits"),
            ("a/..", "letters, digits"),
            ("example.com/random", "letters, digits"),
            ("../a/b", "not a host name"),
            ("user@host/a/b", "not a host name"),
            ("host:port/a/b", "not a host name"),
            ("a/b/c/d", "three parts"),
            ("https://example.com/a/b", "a URL"),
            ("hashicorp/random@3.9.0", "argument of its own"),
            ("hashicorp/terraform-provider-aws", "just \"aws\""),
        ] {
            let message = text.parse::<Address>().unwrap_err().to_string();
            assert!(message.contains(cause), "{text}: {message}");
        }
    }

    #[test]
    fn patterns_match_part_by_part() {
        for (pattern, address, matches) in [
            ("*/*/*", "example.com/a/b", true),
            ("Example.com/*/*", "example.com/a/b", true),
            ("example.com/a/*", "example.com/x/b", false),
            ("hashicorp/*", "random", true),
            ("hashicorp/*", "registry.terraform.io/hashicorp/aws", true),
            ("*/*", "example.com/a/b", false),
            ("registry.terraform.io/*/*", "random", false),
        ] {
            let parsed: Pattern = pattern.parse().unwrap();
            assert_eq!(
                parsed.matches(&address.parse().unwrap()),
                matches,
                "{pattern} on {address}"
            );
        }
        assert!("hashi*/aws".parse::<Pattern>().is_err());
    }
}
