//! What the name of a provider's binary says about it.

use semver::Version;

const PREFIX: &str = "terraform-provider-";

/// `terraform-provider-TYPE`, or as released, `terraform-provider-TYPE_vVERSION`.
#[derive(Debug, PartialEq, Eq)]
pub struct FileName<'a> {
    /// All that follows the prefix. The Go bridge takes this for the package's name.
    pub(super) suffix: &'a str,
    pub provider_type: &'a str,
    pub version: Option<Version>,
}

impl<'a> FileName<'a> {
    /// Parses the file name in `path`. `None` if it is not a provider's name.
    pub fn of(path: &'a str) -> Option<Self> {
        let (_, suffix) = path.rsplit_once(PREFIX)?;
        if suffix.is_empty() || suffix.contains(['/', '\\']) {
            return None;
        }
        let stem = crate::platform::without_exe(suffix);
        let release = stem.rsplit_once("_v").and_then(|(provider_type, rest)| {
            // HashiCorp's releases end in the protocol, as in `_v3.9.0_x5`.
            Some((provider_type, rest.split('_').next()?.parse().ok()?))
        });
        let (provider_type, version) = release.unzip();
        Some(Self { suffix, provider_type: provider_type.unwrap_or(stem), version })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn release_names_give_a_type_and_a_version() {
        for (path, provider_type, version) in [
            ("./terraform-provider-random", "random", None),
            ("/terraform-provider-a/terraform-provider-b-c_v1.2.3", "b-c", Some("1.2.3")),
            ("./terraform-provider-aws_v5.21.0_x5", "aws", Some("5.21.0")),
            ("./terraform-provider-key_vault_v1.0.0-rc.1", "key_vault", Some("1.0.0-rc.1")),
            ("./terraform-provider-key_vault", "key_vault", None),
            (r"C:\bin\terraform-provider-random.exe", "random", None),
            (r".\terraform-provider-tls_v4.3.0.exe", "tls", Some("4.3.0")),
            ("./terraform-provider-api_v2", "api_v2", None),
        ] {
            let name = FileName::of(path).unwrap();
            assert_eq!(name.provider_type, provider_type);
            assert_eq!(name.version.map(|it| it.to_string()).as_deref(), version);
        }
    }

    #[test]
    fn other_names_are_no_providers() {
        for path in ["./random", "./terraform-provider-", "./terraform-provider-x/main"] {
            assert_eq!(FileName::of(path), None);
        }
    }
}
