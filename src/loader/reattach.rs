//! Providers that a developer has started by hand, as under a debugger.

use std::collections::BTreeMap;
use std::env;

use super::Error;
use crate::package::Source;
use crate::registry::Address;
use crate::terraform::{Origin, Reattach};

/// The Go bridge's name for Terraform's `TF_REATTACH_PROVIDERS`.
const VARIABLE: &str = "PULUMI_BRIDGE_REATTACH_PROVIDERS";

/// The running provider that the environment offers in place of `source`.
pub(super) fn find(source: &Source) -> Result<Option<Origin>, Error> {
    find_in(&env::var(VARIABLE).unwrap_or_default(), source)
}

fn find_in(text: &str, source: &Source) -> Result<Option<Origin>, Error> {
    if text.trim().is_empty() {
        return Ok(None);
    }
    let invalid = |cause: String| {
        Error::Invalid(format!(
            "{VARIABLE} cannot be read: {cause}. Set it to the JSON that the provider prints for \
             TF_REATTACH_PROVIDERS"
        ))
    };
    let running: BTreeMap<String, Reattach> =
        serde_json::from_str(text).map_err(|cause| invalid(cause.to_string()))?;
    for (address, provider) in running {
        let address = address.parse::<Address>().map_err(|cause| invalid(cause.to_string()))?;
        if serves(&address, source) {
            return Ok(Some(Origin::Reattach(provider)));
        }
    }
    Ok(None)
}

fn serves(running: &Address, source: &Source) -> bool {
    // Providers print their address in Terraform's registry, while the default here is OpenTofu's.
    let with_default_host =
        |address: &str| address.replace("registry.terraform.io/", "registry.opentofu.org/");
    match source {
        Source::Remote { address, .. } => {
            with_default_host(&running.to_string()) == with_default_host(address)
        }
        Source::Local { .. } => running.name() == source.provider_type(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_variable_holds_the_json_that_a_provider_prints() {
        let printed = r#"{"registry.terraform.io/acme/x":{"Protocol":"grpc","ProtocolVersion":5,"Pid":7,"Test":true,"Addr":{"Network":"unix","String":"/tmp/plugin1"}}}"#;
        let source = Source::Local { path: "./terraform-provider-x".into(), fingerprint: None };
        assert!(find_in(printed, &source).unwrap().is_some());
        assert!(find_in(" ", &source).unwrap().is_none());
        let error = find_in(&format!("TF_REATTACH_PROVIDERS='{printed}'"), &source).unwrap_err();
        assert!(error.to_string().starts_with(&format!("{VARIABLE} cannot be read")), "{error}");
    }

    #[test]
    fn a_running_provider_serves_its_own_address_and_local_binaries_of_its_type() {
        let remote = |address: &str| Source::Remote { address: address.into(), checksums: vec![] };
        let local = |path: &str| Source::Local { path: path.into(), fingerprint: None };
        let running = "registry.terraform.io/acme/x".parse().unwrap();
        for (source, served) in [
            (remote("registry.terraform.io/acme/x"), true),
            (remote("registry.opentofu.org/acme/x"), true),
            (remote("registry.opentofu.org/other/x"), false),
            (remote("example.com/acme/x"), false),
            (local("./terraform-provider-x_v1.0.0"), true),
            (local("./terraform-provider-y"), false),
        ] {
            assert_eq!(serves(&running, &source), served, "{source:?}");
        }
    }
}
