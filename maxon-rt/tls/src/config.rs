//! Whom a client trusts, and how a server proves who it is.

use std::sync::{Arc, LazyLock};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, ServerConfig, SignatureScheme,
};

/// The cryptography. rustls would rather have AWS-LC, which adds post-quantum key exchange, but that is a large C library
/// which everyone who builds the compiler would have to build too, for each target.
fn provider() -> Arc<CryptoProvider> {
    #[expect(deprecated, reason = "`ring` has no post-quantum key exchange, as the manual says")]
    Arc::new(rustls::crypto::ring::default_provider())
}

/// `None` if there is no root to trust, and so no server.
pub static CLIENT: LazyLock<Option<Arc<ClientConfig>>> = LazyLock::new(|| {
    let roots = rustls_native_certs::load_native_certs().certs;
    let mut store = RootCertStore::empty();
    store.add_parsable_certificates(roots.iter().cloned());
    let usual = WebPkiServerVerifier::builder_with_provider(Arc::new(store), provider()).build().ok()?;
    let builder = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions().ok()?;
    let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(Verifier { usual, roots }));
    Some(Arc::new(builder.with_no_client_auth()))
});

pub fn server(chain: &[u8], key: &[u8]) -> Result<ServerConfig, String> {
    // Editors on Windows put a byte-order mark before the first `-----BEGIN`, which would hide it.
    let [chain, key] = [chain, key].map(|pem| pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(pem));
    let chain = CertificateDer::pem_slice_iter(chain).collect::<Result<Vec<_>, _>>();
    let chain = chain.ok().filter(|chain| !chain.is_empty()).ok_or("the certificate is not in PEM")?;
    let key = PrivateKeyDer::from_pem_slice(key).map_err(|_| "the key is not an unencrypted private key in PEM")?;
    let builder = ServerConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
    let config = builder.and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key));
    config.map_err(|error| format!("the certificate cannot be used with the key: {error}"))
}

/// The usual checks, with one addition that OpenSSL and Go make too: a server may present a trusted root itself.
/// `openssl req -x509` marks a self-signed certificate as an authority's, for which the usual checks refuse it.
#[derive(Debug)]
struct Verifier {
    usual: Arc<WebPkiServerVerifier>,
    roots: Vec<CertificateDer<'static>>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        presented: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self.usual.verify_server_cert(presented, intermediates, name, ocsp_response, now) {
            // webpki checks the dates before it comes to this objection.
            Err(error) if objects_to_authority(&error) && self.roots.iter().any(|root| root == presented) => {
                verify_server_name(&ParsedCertificate::try_from(presented)?, name)?;
                Ok(ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.usual.supported_verify_schemes()
    }
}

fn objects_to_authority(error: &Error) -> bool {
    let Error::InvalidCertificate(CertificateError::Other(cause)) = error else { return false };
    matches!(cause.0.downcast_ref(), Some(webpki::Error::CaUsedAsEndEntity))
}
