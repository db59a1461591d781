//! go-plugin's mutual TLS: each side generates a certificate, and trusts only the other's.

use std::{io, sync::Arc};

use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, SignatureScheme,
    client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    crypto::{self, WebPkiSupportedAlgorithms, aws_lc_rs},
    pki_types::{CertificateDer, PrivatePkcs8KeyDer, ServerName, UnixTime},
};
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
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn only_the_announced_certificate_is_trusted() {
        let [ours, theirs, other] = [(); 3].map(|()| Identity::generate().unwrap());
        let key = PrivatePkcs8KeyDer::from(theirs.0.signing_key.serialize_der());
        let server =
            rustls::ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
                .with_safe_default_protocol_versions()
                .unwrap()
                .with_no_client_auth()
                .with_single_cert(vec![theirs.0.cert.der().clone()], key.into());
        let server = tokio_rustls::TlsAcceptor::from(Arc::new(server.unwrap()));
        for (announced, trusted) in [(&theirs, true), (&other, false)] {
            let (near, far) = tokio::io::duplex(1 << 16);
            let (connected, _) =
                tokio::join!(ours.connect(near, announced.0.cert.der()), server.accept(far));
            assert_eq!(connected.is_ok(), trusted);
        }
    }
}
