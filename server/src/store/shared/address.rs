//! The URL of the database, and the TLS that it asks for. No error quotes it: it may hold a password.

use std::io;
use std::net::IpAddr;

use percent_encoding::percent_decode_str;
use quinn::rustls::pki_types::CertificateDer;
use quinn::rustls::pki_types::pem::PemObject;
use quinn::rustls::{ClientConfig, RootCertStore};
use tokio_postgres::config::{Config, Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

/// TLS always checks the server's certificate and name. It is the default for other machines.
pub fn parse(url: &str) -> io::Result<(Config, MakeRustlsConnect)> {
    let invalid = |cause: &str| io::Error::other(format!("--database: {cause}"));
    if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
        return Err(invalid("expected postgres://USER:PASSWORD@HOST/DATABASE"));
    }
    // These two are read here, since tokio-postgres knows nothing of certificates.
    let (place, query) = url.split_once('?').unwrap_or((url, ""));
    let (mut mode, mut roots, mut rest) = (None, None, Vec::new());
    for pair in query.split('&') {
        match pair.split_once('=') {
            Some(("sslmode", value)) => mode = Some(value),
            Some(("sslrootcert", "system")) => {}
            Some(("sslrootcert", path)) => {
                roots = Some(percent_decode_str(path).decode_utf8_lossy())
            }
            _ => rest.push(pair),
        }
    }
    let config = format!("{place}?{}", rest.join("&")).parse::<Config>();
    let mut config = config.map_err(|error| {
        let cause = std::error::Error::source(&error).map(|it| it.to_string());
        invalid(&cause.unwrap_or_else(|| error.to_string()))
    })?;
    let has_tls = match mode {
        None => roots.is_some() || !is_local(&config),
        Some("disable") => false,
        Some("require" | "verify-ca" | "verify-full") => true,
        Some(_) => return Err(invalid("sslmode is either verify-full or disable")),
    };
    config.ssl_mode(if has_tls {
        SslMode::Require
    } else {
        SslMode::Disable
    });
    config.application_name("jarvig-server");

    let mut trusted = RootCertStore::empty();
    if let Some(path) = roots.filter(|_| has_tls) {
        let found =
            CertificateDer::pem_file_iter(&*path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let found = found.map_err(|error| invalid(&format!("sslrootcert {path:?}: {error}")))?;
        if trusted.add_parsable_certificates(found).0 == 0 {
            return Err(invalid(&format!(
                "sslrootcert {path:?} holds no certificate"
            )));
        }
    } else if has_tls {
        trusted.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    }
    let tls = ClientConfig::builder_with_provider(crate::identity::tls_provider());
    let tls = tls
        .with_safe_default_protocol_versions()
        .map_err(io::Error::other)?;
    let tls = tls.with_root_certificates(trusted).with_no_client_auth();
    Ok((config, MakeRustlsConnect::new(tls)))
}

fn is_local(config: &Config) -> bool {
    let is_here = |host: &Host| match host {
        Host::Tcp(name) => {
            name == "localhost" || name.parse().is_ok_and(|it: IpAddr| it.is_loopback())
        }
        #[cfg(unix)]
        Host::Unix(_) => true,
    };
    config.get_hosts().iter().all(is_here) && config.get_hostaddrs().iter().all(IpAddr::is_loopback)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_is_reached_without_tls_unless_the_url_says_so() {
        for (url, mode) in [
            ("postgres://u@localhost/d", SslMode::Disable),
            (
                "postgres://u@[::1]:5433/d?connect_timeout=3",
                SslMode::Disable,
            ),
            (
                "postgres://u@127.0.0.1/d?sslmode=verify-full",
                SslMode::Require,
            ),
            ("postgresql://u@db.example/d", SslMode::Require),
            ("postgres://u@localhost,db.example/d", SslMode::Require),
            (
                "postgres://u@db.example/d?sslmode=disable",
                SslMode::Disable,
            ),
        ] {
            assert_eq!(parse(url).unwrap().0.get_ssl_mode(), mode, "{url}");
        }
    }

    #[test]
    fn a_bad_url_is_refused_by_its_fault_and_without_its_password() {
        for (url, cause) in [
            ("mysql://u:hunter2@h/d", "expected postgres://"),
            ("postgres://u:hunter2@h:x/d", "port"),
            (
                "postgres://u:hunter2@h/d?sslmode=prefer",
                "sslmode is either",
            ),
            (
                "postgres://u:hunter2@h/d?sslrootcert=no%20such",
                "\"no such\"",
            ),
        ] {
            let error = parse(url).err().unwrap().to_string();
            assert!(
                error.contains(cause) && !error.contains("hunter2"),
                "{error}"
            );
        }
    }
}
