//! Which proxy a request goes through.
//!
//! ureq's own reading of `NO_PROXY` knows no subdomains, ports or address ranges, and the lists
//! that people keep for Terraform rely on all three.

use std::net::IpAddr;

use ureq::Proxy;
use url::{Host, Url};

use super::environment::Environment;
use super::error::{Result, error};

pub(super) fn for_url(url: &Url, environment: &Environment) -> Result<Option<Proxy>> {
    let either_case = |name: &str| {
        (environment.get(&name.to_ascii_uppercase())).or_else(|| environment.get(name))
    };
    let variable = format!("{}_proxy", url.scheme());
    let mut exemptions = either_case("no_proxy").unwrap_or_default().split(',');
    if is_loopback(url) || exemptions.any(|exemption| exempts(exemption.trim(), url)) {
        return Ok(None);
    }
    // The value is not shown, since it may hold a password.
    let invalid = |_| {
        error!(
            "{} is not a proxy URL such as http://proxy.example.com:3128",
            variable.to_ascii_uppercase()
        )
    };
    // As in Terraform, a SOCKS 5 proxy resolves host names under either scheme.
    let parse = |text: &str| Proxy::new(&text.trim().replacen("socks5://", "socks5h://", 1));
    either_case(&variable).map(|text| parse(text).map_err(invalid)).transpose()
}

/// Loopback requests bypass the proxy, which would connect to its own machine.
fn is_loopback(url: &Url) -> bool {
    url.host().is_some_and(|host| match host {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    })
}

fn exempts(exemption: &str, url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    if let Some((network, bits)) = exemption.split_once('/') {
        return in_network(host, network, bits).unwrap_or(false);
    }
    let port = format!(":{}", url.port_or_known_default().unwrap_or_default());
    let name = exemption.strip_suffix(&port).unwrap_or(exemption);
    let name = name.trim_matches(['*', '.', '[', ']']).to_ascii_lowercase();
    exemption == "*" || (!name.is_empty() && (host == name || host.ends_with(&format!(".{name}"))))
}

fn in_network(host: &str, network: &str, bits: &str) -> Option<bool> {
    let shared_bits = match (host.parse().ok()?, network.parse().ok()?) {
        (IpAddr::V4(a), IpAddr::V4(b)) => (a.to_bits() ^ b.to_bits()).leading_zeros(),
        (IpAddr::V6(a), IpAddr::V6(b)) => (a.to_bits() ^ b.to_bits()).leading_zeros(),
        _ => return None,
    };
    Some(shared_bits >= bits.parse().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_knows_subdomains_ports_and_ranges() {
        for (list, url, proxied) in [
            ("", "https://a.example", true),
            ("", "http://a.example", false),
            ("*", "https://a.example", false),
            ("other, Corp.example", "https://tf.corp.example", false),
            (".corp.example", "https://tf.corp.example", false),
            ("*.corp.example", "https://tf.corp.example", false),
            ("corp.example", "https://notcorp.example", true),
            ("a.example:8443", "https://a.example:8443", false),
            ("a.example:8443", "https://a.example", true),
            ("10.0.0.0/8", "https://10.1.2.3", false),
            ("10.0.0.0/8", "https://11.1.2.3", true),
            ("fd00::1", "https://[fd00::1]", false),
            ("", "https://localhost:8443", false),
            ("", "https://127.0.0.1", false),
        ] {
            let variables = [("https_proxy", "proxy.example:3128"), ("NO_PROXY", list)];
            let proxy = for_url(&url.parse().unwrap(), &variables.into_iter().collect()).unwrap();
            assert_eq!(proxy.is_some(), proxied, "{url} with {list:?}");
        }
    }
}
