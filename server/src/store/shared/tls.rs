//! TLS to the database: libpq's `sslmode`, `sslrootcert`, `sslcert` and `sslkey`.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use jarvig_transport::tls_provider;
use quinn::rustls::pki_types::pem::{self, PemObject};
use quinn::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use quinn::rustls::sign::{CertifiedKey, SingleCertAndKey};
use quinn::rustls::{ClientConfig, Error, InconsistentKeys};
use tokio_postgres::config::SslMode;

use super::verifier::{Trust, Verifier};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

impl FromStr for Mode {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "disable" => Ok(Self::Disable),
            "allow" => Ok(Self::Allow),
            "prefer" => Ok(Self::Prefer),
            "require" => Ok(Self::Require),
            "verify-ca" => Ok(Self::VerifyCa),
            "verify-full" => Ok(Self::VerifyFull),
            _ => {
                Err("sslmode is one of disable, allow, prefer, require, verify-ca and verify-full")
            }
        }
    }
}

impl Mode {
    /// The second is for when the first is turned down.
    pub fn attempts(self) -> &'static [SslMode] {
        match self {
            Self::Disable => &[SslMode::Disable],
            Self::Allow => &[SslMode::Disable, SslMode::Require],
            Self::Prefer => &[SslMode::Require, SslMode::Disable],
            Self::Require | Self::VerifyCa | Self::VerifyFull => &[SslMode::Require],
        }
    }
}

/// As the URL gives them.
#[derive(Default)]
pub struct Options {
    pub mode: Option<Mode>,
    pub roots: Option<String>,
    pub certificate: Option<String>,
    pub key: Option<String>,
}

impl Options {
    pub fn names_a_certificate(&self) -> bool {
        self.roots.is_some() || self.certificate.is_some() || self.key.is_some()
    }

    pub fn client(&self, mode: Mode) -> Result<ClientConfig, String> {
        let verifier = Verifier::new(self.trust(mode)?, mode == Mode::VerifyFull);
        let builder = ClientConfig::builder_with_provider(tls_provider())
            .with_safe_default_protocol_versions()
            .map_err(|error| error.to_string())?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        match (mode, &self.certificate, &self.key) {
            (Mode::Disable, ..) | (_, None, None) => Ok(builder.with_no_client_auth()),
            (_, Some(certificate), Some(key)) => {
                let own = SingleCertAndKey::from(identity(certificate.as_ref(), key.as_ref())?);
                Ok(builder.with_client_cert_resolver(Arc::new(own)))
            }
            _ => Err("a client certificate needs both sslcert and sslkey".into()),
        }
    }

    /// Whatever the mode, a file of roots means that the server's chain is checked.
    fn trust(&self, mode: Mode) -> Result<Trust, String> {
        let usual = std::env::home_dir().map(|home| home.join(".postgresql/root.crt"));
        let revoked = usual.as_ref().map(|roots| roots.with_extension("crl"));
        let revoked = revoked.filter(|list| list.exists());
        let usual = usual.filter(|roots| self.mode.is_some() && roots.exists());
        match (mode, self.roots.as_ref().map(PathBuf::from).or(usual)) {
            (Mode::Disable, _) => Ok(Trust::Anyone),
            (Mode::VerifyFull, None) => Ok(Trust::system()),
            // Anyone can get a certificate that the system trusts, for a name of their own.
            (_, Some(path)) if path == Path::new("system") => (mode == Mode::VerifyFull)
                .then(Trust::system)
                .ok_or_else(|| "sslrootcert=system needs sslmode=verify-full".into()),
            (_, Some(path)) => match revoked {
                Some(list) => Err(format!(
                    "{list:?} lists revoked certificates, which the server cannot check"
                )),
                None => Ok(Trust::listed(certificates("sslrootcert", &path)?)),
            },
            (Mode::VerifyCa, None) => Err("sslmode=verify-ca needs a file as sslrootcert".into()),
            (_, None) => Ok(Trust::Anyone),
        }
    }
}

fn certificates(option: &str, path: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    match CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(found) if !found.is_empty() => Ok(found),
        Err(pem::Error::Io(error)) => Err(format!("{option} {path:?}: {error}")),
        _ => Err(format!("{option} {path:?} holds no certificate in PEM")),
    }
}

fn identity(certificate: &Path, key: &Path) -> Result<CertifiedKey, String> {
    let chain = certificates("sslcert", certificate)?;
    let private = PrivateKeyDer::from_pem_file(key).map_err(|error| match error {
        pem::Error::Io(error) => format!("sslkey {key:?}: {error}"),
        _ => format!("sslkey {key:?} holds no unencrypted private key in PEM"),
    })?;
    let private = tls_provider().key_provider.load_private_key(private);
    let private = private.map_err(|error| format!("sslkey {key:?}: {error}"))?;
    let own = CertifiedKey::new(chain, private);
    // Other errors say that rustls cannot read the certificate, which PostgreSQL may take still.
    match own.keys_match() {
        Err(Error::InconsistentKeys(InconsistentKeys::KeyMismatch)) => Err(format!(
            "sslkey {key:?} is not the key of sslcert {certificate:?}"
        )),
        _ => Ok(own),
    }
}
