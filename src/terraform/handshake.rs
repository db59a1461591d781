//! How a provider says where it listens.

use std::path::PathBuf;

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use serde::Deserialize;

use super::method::Protocol;

#[derive(Clone, Debug, PartialEq)]
pub struct Handshake {
    pub protocol: Protocol,
    pub address: Address,
    /// In DER. Without one, the connection is not encrypted.
    pub certificate: Option<Vec<u8>>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(tag = "Network", content = "String", rename_all = "lowercase")]
pub enum Address {
    Unix(PathBuf),
    Tcp(String),
}

/// A running provider, as one entry of what it prints for `TF_REATTACH_PROVIDERS`.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Reattach {
    #[serde(default)]
    protocol_version: u8,
    addr: Address,
}

impl Handshake {
    /// Reads the first line of a provider's stdout: `1|PROTOCOL|NETWORK|ADDRESS|grpc|CERTIFICATE`.
    pub fn parse(line: &str) -> Result<Self, String> {
        let line = line.trim();
        let foreign = || {
            let start = &line[..line.floor_char_boundary(200)];
            format!("it is not a Terraform provider: it printed {start:?} in place of a handshake")
        };
        let fields: Vec<_> = line.split('|').collect();
        let ["1", version, network, address, rest @ ..] = fields.as_slice() else {
            return Err(foreign());
        };
        let protocol = version.parse::<u8>().map_err(|_| foreign())?.try_into()?;
        if rest.first() != Some(&"grpc") {
            return Err("it does not speak gRPC, as providers do since Terraform 0.12".to_owned());
        }
        // Older plugins put other things in this field, all of them short.
        let certificate = rest.get(1).filter(|text| text.len() > 50);
        let certificate = certificate.map(|text| BASE64_STANDARD_NO_PAD.decode(text));
        let certificate = certificate.transpose().map_err(|_| foreign())?;
        let address = match (*network, &certificate) {
            ("unix", _) => Address::Unix(address.into()),
            ("tcp", Some(_)) => Address::Tcp((*address).to_owned()),
            ("tcp", None) => return Err("it listens on TCP without TLS".to_owned()),
            _ => return Err(foreign()),
        };
        Ok(Self { protocol, address, certificate })
    }
}

impl Reattach {
    pub(super) fn handshake(&self) -> Result<Handshake, String> {
        let protocol = match self.protocol_version {
            0 => Protocol::Five,
            version => version.try_into()?,
        };
        Ok(Handshake { protocol, address: self.addr.clone(), certificate: None })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_handshake_with_or_without_a_certificate() {
        let address = Address::Unix("/run/p".into());
        let plain = Handshake { protocol: Protocol::Six, address, certificate: None };
        assert_eq!(Handshake::parse("1|6|unix|/run/p|grpc|\n"), Ok(plain.clone()));
        let line = format!("1|6|unix|/run/p|grpc|{}|false\r\n", "A".repeat(54));
        let encrypted = Handshake { certificate: Some(vec![0; 40]), ..plain };
        assert_eq!(Handshake::parse(&line), Ok(encrypted));
    }

    #[test]
    fn says_why_another_line_will_not_do() {
        for (line, cause) in [
            ("Usage: tool", "not a Terraform provider: it printed \"Usage: tool\""),
            ("1|4|unix|/run/p|netrpc", "plugin protocol 4"),
            ("1|5|unix|/run/p", "does not speak gRPC"),
            ("1|5|tcp|127.0.0.1:1|grpc|", "without TLS"),
        ] {
            assert!(Handshake::parse(line).unwrap_err().contains(cause), "{line}");
        }
    }

    #[test]
    fn a_running_provider_without_a_version_speaks_protocol_5() {
        let printed = r#"{"Protocol":"grpc","Pid":7,"Addr":{"Network":"unix","String":"/run/p"}}"#;
        let handshake = serde_json::from_str::<Reattach>(printed).unwrap().handshake();
        assert_eq!(handshake, Handshake::parse("1|5|unix|/run/p|grpc"));
    }
}
