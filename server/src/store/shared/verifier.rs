//! Checking the database's certificate. rustls does that, except for three kinds which it refuses,
//! and which libpq takes and the commands in PostgreSQL's manual make: one that is its own root,
//! one of X.509 version 1, and one whose only name is its common name.

use quinn::rustls::client::danger::{
    HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier,
};
use quinn::rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use quinn::rustls::crypto::{self, WebPkiSupportedAlgorithms};
use quinn::rustls::pki_types::{
    CertificateDer, ServerName, SignatureVerificationAlgorithm, UnixTime,
};
use quinn::rustls::server::ParsedCertificate;
use quinn::rustls::{
    CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
};
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::der::oid::db::rfc5280::{ID_CE_NAME_CONSTRAINTS, ID_CE_SUBJECT_ALT_NAME};
use x509_cert::der::{Decode, Encode, EncodeValue};
use x509_cert::ext::pkix::BasicConstraints;
use x509_cert::spki::ObjectIdentifier;
use x509_cert::{Certificate, Version};

#[derive(Debug)]
pub enum Trust {
    Anyone,
    Roots {
        store: RootCertStore,
        /// Those that the operator has listed. The three kinds are taken from no others.
        listed: Vec<Certificate>,
    },
}

impl Trust {
    pub fn system() -> Self {
        Self::roots(rustls_native_certs::load_native_certs().certs, Vec::new())
    }

    /// Those that are out of date vouch for nothing.
    pub fn listed(mut roots: Vec<CertificateDer<'static>>) -> Self {
        roots.retain(|root| {
            parse(root).is_none_or(|root| check_dates(&root, UnixTime::now()).is_ok())
        });
        let listed = roots.iter().filter_map(parse).collect();
        Self::roots(roots, listed)
    }

    fn roots(roots: Vec<CertificateDer<'static>>, listed: Vec<Certificate>) -> Self {
        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(roots);
        Self::Roots { store, listed }
    }
}

#[derive(Debug)]
pub struct Verifier {
    trust: Trust,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    pub fn new(trust: Trust, checks_name: bool) -> Self {
        Self {
            trust,
            checks_name,
            algorithms: jarvig_transport::tls_provider().signature_verification_algorithms,
        }
    }

    /// Whether `root` is this certificate, or has signed it as one of version 1.
    fn vouches(&self, root: &Certificate, own: &Certificate) -> bool {
        let (body, signature) = (&own.tbs_certificate, own.signature.raw_bytes());
        let is_signed = |der: Vec<u8>| has_signed(root, self.algorithms.all, &der, signature);
        root == own
            || (body.version == Version::V1
                && is_authority(root)
                && body.issuer == root.tbs_certificate.subject
                && body.to_der().is_ok_and(is_signed))
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        presented: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Trust::Roots { store, listed } = &self.trust else {
            return Ok(ServerCertVerified::assertion());
        };
        // Only rustls keeps an authority to the names that it may give out.
        let sent: Vec<_> = intermediates.iter().filter_map(parse).collect();
        let is_lenient = !listed.is_empty()
            && sent.len() == intermediates.len()
            && !(listed.iter().chain(&sent))
                .any(|issuer| has_extension(issuer, ID_CE_NAME_CONSTRAINTS));
        let own = parse(presented).filter(|_| is_lenient);

        match &own {
            Some(own) if listed.iter().any(|root| self.vouches(root, own)) => check_dates(own, now),
            _ => verify_server_cert_signed_by_trust_anchor(
                &ParsedCertificate::try_from(presented)?,
                store,
                intermediates,
                now,
                self.algorithms.all,
            ),
        }?;
        match &own {
            _ if !self.checks_name => Ok(()),
            Some(own) if !has_extension(own, ID_CE_SUBJECT_ALT_NAME) => check_name(own, name),
            _ => verify_server_name(&ParsedCertificate::try_from(presented)?, name),
        }?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        presented: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let Some(own) = parse_version_1(presented) else {
            return crypto::verify_tls12_signature(message, presented, signed, &self.algorithms);
        };
        let mut schemes =
            (self.algorithms.mapping.iter()).filter(|(scheme, _)| *scheme == signed.scheme);
        match schemes.any(|(_, kinds)| has_signed(&own, kinds, message, signed.signature())) {
            true => Ok(HandshakeSignatureValid::assertion()),
            false => Err(CertificateError::BadSignature.into()),
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        presented: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let Some(own) = parse_version_1(presented) else {
            return crypto::verify_tls13_signature(message, presented, signed, &self.algorithms);
        };
        let key = own.tbs_certificate.subject_public_key_info.to_der();
        let key = key.map_err(|_| CertificateError::BadEncoding)?.into();
        crypto::verify_tls13_signature_with_raw_key(message, &key, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

fn parse(certificate: &CertificateDer<'_>) -> Option<Certificate> {
    Certificate::from_der(certificate).ok()
}

fn parse_version_1(certificate: &CertificateDer<'_>) -> Option<Certificate> {
    parse(certificate).filter(|parsed| parsed.tbs_certificate.version == Version::V1)
}

/// One of version 1 cannot say, and counts if it is its own issuer.
fn is_authority(certificate: &Certificate) -> bool {
    let body = &certificate.tbs_certificate;
    match body.get::<BasicConstraints>() {
        Ok(Some((_, constraints))) => constraints.ca,
        _ => body.version == Version::V1 && body.issuer == body.subject,
    }
}

fn has_extension(certificate: &Certificate, id: ObjectIdentifier) -> bool {
    (certificate.tbs_certificate.extensions.iter().flatten())
        .any(|extension| extension.extn_id == id)
}

fn has_signed(
    signer: &Certificate,
    algorithms: &[&dyn SignatureVerificationAlgorithm],
    message: &[u8],
    signature: &[u8],
) -> bool {
    let (key, mut kind) = (&signer.tbs_certificate.subject_public_key_info, Vec::new());
    let bits = key.subject_public_key.raw_bytes();
    key.algorithm.encode_value(&mut kind).is_ok()
        && (algorithms.iter())
            .filter(|algorithm| *algorithm.public_key_alg_id() == *kind)
            .any(|algorithm| algorithm.verify_signature(bits, message, signature).is_ok())
}

fn check_dates(certificate: &Certificate, now: UnixTime) -> Result<(), Error> {
    let validity = &certificate.tbs_certificate.validity;
    let [first, last] =
        [validity.not_before, validity.not_after].map(|time| time.to_unix_duration());
    match now.as_secs() {
        now if now < first.as_secs() => Err(CertificateError::NotValidYet.into()),
        now if now > last.as_secs() => Err(CertificateError::Expired.into()),
        _ => Ok(()),
    }
}

/// By the first common name, in which a leading `*` stands for one label.
fn check_name(certificate: &Certificate, name: &ServerName<'_>) -> Result<(), Error> {
    let mut subject =
        (certificate.tbs_certificate.subject.0.iter()).flat_map(|names| names.0.iter());
    let common = subject.find(|attribute| attribute.oid == COMMON_NAME);
    let common = String::from_utf8_lossy(common.map_or(&[], |attribute| attribute.value.value()));
    let host = name.to_str();
    let is_same = match (common.strip_prefix("*."), host.split_once('.'), name) {
        (Some(domain), Some((_, own)), ServerName::DnsName(_)) => domain.eq_ignore_ascii_case(own),
        _ => common.eq_ignore_ascii_case(&host),
    };
    let wrong = || CertificateError::NotValidForNameContext {
        expected: name.to_owned(),
        presented: vec![common.into_owned()],
    };
    is_same.then_some(()).ok_or_else(|| wrong().into())
}
