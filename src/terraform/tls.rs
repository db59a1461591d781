//! go-plugin's mutual TLS: each side generates a certificate, and trusts only the other's.

use std::{io, sync::Arc};

use rsa::{Pss, RsaPublicKey, pkcs8::DecodePublicKey};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, SignatureScheme,
    client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    crypto::{self, WebPkiSupportedAlgorithms, aws_lc_rs},
    pki_types::{CertificateDer, PrivatePkcs8KeyDer, ServerName, UnixTime},
    server::ParsedCertificate,
};
use sha2_for_rsa::{Digest, Sha256};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_rustls::{TlsConnector, client::TlsStream};

const HOST: &str = "localhost";

/// Our certificate and its key.
pub struct Identity(rcgen::CertifiedKey<rcgen::KeyPair>);

impl Identity {
    pub fn generate() -> io::Result<Self> {
        rcgen::generate_simple_self_signed([HOST.to_owned()]).map(Self).map_err(io::Error::other)
    }

    pub fn certificate_pem(&self) -> String {
        self.0.cert.pem()
    }

    /// Succeeds only if the other end holds the key to `certificate`.
    pub async fn connect<S: AsyncRead + AsyncWrite + Unpin>(
        &self,
        stream: S,
        certificate: &[u8],
    ) -> io::Result<TlsStream<S>> {
        let config = self.config(certificate).map_err(io::Error::other)?;
        let host = ServerName::try_from(HOST).map_err(io::Error::other)?;
        TlsConnector::from(Arc::new(config)).connect(host, stream).await
    }

    fn config(&self, certificate: &[u8]) -> Result<ClientConfig, Error> {
        let provider = aws_lc_rs::default_provider();
        let algorithms = provider.signature_verification_algorithms;
        let verifier = Pinned { certificate: certificate.to_vec(), algorithms };
        let key = PrivatePkcs8KeyDer::from(self.0.signing_key.serialize_der());
        let mut config = ClientConfig::builder_with_provider(provider.into())
            .with_safe_default_protocol_versions()?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier))
            .with_client_auth_cert(vec![self.0.cert.der().clone()], key.into())?;
        config.alpn_protocols = vec![b"h2".to_vec()];
        Ok(config)
    }
}

/// Trusts one certificate. The stock verifier refuses it, because go-plugin marks it as a CA.
#[derive(Debug)]
struct Pinned {
    certificate: Vec<u8>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Pinned {
    fn verify_server_cert(
        &self,
        presented: &CertificateDer<'_>,
        _intermediates: &[CertificateDer<'_>],
        _host: &ServerName<'_>,
        _ocsp: &[u8],
        _now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if **presented == *self.certificate {
            Ok(ServerCertVerified::assertion())
        } else {
            Err(CertificateError::UnknownIssuer.into())
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        match signature.scheme {
            SignatureScheme::RSA_PSS_SHA256 => verify_rsa(message, certificate, signature),
            _ => crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms),
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        match signature.scheme {
            SignatureScheme::RSA_PSS_SHA256 => verify_rsa(message, certificate, signature),
            _ => crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms),
        }
    }

    /// Leaves an RSA key only the PSS scheme that [`verify_rsa`] checks, which TLS 1.3 requires.
    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        use SignatureScheme::{RSA_PSS_SHA384, RSA_PSS_SHA512};
        let mut schemes = self.algorithms.supported_schemes();
        schemes.retain(|scheme| !matches!(scheme, RSA_PSS_SHA384 | RSA_PSS_SHA512));
        schemes
    }
}

/// rustls refuses a key of under 2048 bits. Python's `tf` framework makes one of 1024, which
/// OpenTofu accepts.
fn verify_rsa(
    message: &[u8],
    certificate: &CertificateDer<'_>,
    signature: &DigitallySignedStruct,
) -> Result<HandshakeSignatureValid, Error> {
    let key = ParsedCertificate::try_from(certificate)?.subject_public_key_info();
    let key = RsaPublicKey::from_public_key_der(&key).map_err(|_| CertificateError::BadEncoding)?;
    key.verify(Pss::new::<Sha256>(), &Sha256::digest(message), signature.signature())
        .map_err(|_| CertificateError::BadSignature)?;
    Ok(HandshakeSignatureValid::assertion())
}

#[cfg(test)]
mod tests {
    use rustls::{
        ServerConfig,
        sign::{CertifiedKey, SingleCertAndKey},
    };

    use super::*;

    /// Whether we accept a server that announces one certificate, presents a second, and signs with
    /// the key of a third.
    async fn accepts([announced, presented, signer]: [&Identity; 3]) -> bool {
        let provider = aws_lc_rs::default_provider();
        let key = PrivatePkcs8KeyDer::from(signer.0.signing_key.serialize_der());
        let key = provider.key_provider.load_private_key(key.into()).unwrap();
        let chain = CertifiedKey::new(vec![presented.0.cert.der().clone()], key);
        let server = ServerConfig::builder_with_provider(provider.into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_cert_resolver(Arc::new(SingleCertAndKey::from(chain)));
        let server = tokio_rustls::TlsAcceptor::from(Arc::new(server));
        let (near, far) = tokio::io::duplex(1 << 16);
        let ours = Identity::generate().unwrap();
        tokio::join!(ours.connect(near, announced.0.cert.der()), server.accept(far)).0.is_ok()
    }

    #[tokio::test]
    async fn only_the_holder_of_the_announced_certificate_is_trusted() {
        for algorithm in [&rcgen::PKCS_ECDSA_P256_SHA256, &rcgen::PKCS_RSA_SHA256] {
            let [theirs, other] = [(); 2].map(|()| {
                let signing_key = rcgen::KeyPair::generate_for(algorithm).unwrap();
                let cert = rcgen::CertificateParams::default().self_signed(&signing_key).unwrap();
                Identity(rcgen::CertifiedKey { cert, signing_key })
            });
            assert!(accepts([&theirs, &theirs, &theirs]).await);
            assert!(!accepts([&theirs, &other, &other]).await);
            assert!(!accepts([&theirs, &theirs, &other]).await);
        }
    }
}
