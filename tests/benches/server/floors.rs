//! The least that a durable edit could cost: a QUIC round trip and a SQLite commit, with nothing of
//! JARVIG's in either.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::sync::{Arc, mpsc};

use anyhow::{Context, Result};
use quinn::crypto::rustls::{QuicClientConfig, QuicServerConfig};
use quinn::rustls::client::danger::{
    HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier,
};
use quinn::rustls::crypto::CryptoProvider;
use quinn::rustls::crypto::ring::sign::any_eddsa_type;
use quinn::rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use quinn::rustls::server::AlwaysResolvesServerRawPublicKeys;
use quinn::rustls::sign::CertifiedKey;
use quinn::rustls::{self, DigitallySignedStruct, SignatureScheme};
use quinn::{Endpoint, RecvStream, SendStream};
use ring::signature::Ed25519KeyPair;
use tokio::runtime::{Builder, Runtime};

const LOOPBACK: (Ipv4Addr, u16) = (Ipv4Addr::LOCALHOST, 0);
/// About the sizes of one move on the wire and in the journal.
const MESSAGE: [u8; 64] = [1; _];
const ROW: [u8; 160] = [1; _];

/// A table in a database that is set up as the server's journal is.
pub struct BareCommit(rusqlite::Connection);

impl BareCommit {
    pub fn open(path: &Path) -> Result<Self> {
        let database = rusqlite::Connection::open(path)?;
        database.pragma_update(None, "locking_mode", "EXCLUSIVE")?;
        database.pragma_update(None, "journal_mode", "WAL")?;
        database.pragma_update(None, "synchronous", "FULL")?;
        database.pragma_update(None, "fullfsync", true)?;
        database.execute_batch("CREATE TABLE log (row INTEGER PRIMARY KEY, bytes BLOB)")?;
        Ok(Self(database))
    }

    pub fn once(&self) -> Result<()> {
        self.0
            .prepare_cached("INSERT INTO log (bytes) VALUES (?)")?
            .execute([ROW])?;
        Ok(())
    }
}

/// A stream to a thread that echoes it. Each end is one thread, so nothing is handed between tasks
/// on different cores.
pub struct BareRoundTrip {
    send: SendStream,
    receive: RecvStream,
    runtime: Runtime,
}

impl BareRoundTrip {
    pub fn open() -> Result<Self> {
        let (found, address) = mpsc::channel();
        let server = runtime()?;
        std::thread::spawn(move || server.block_on(echo(found)));
        let address = address.recv().context("the echo server did not start")?;
        let runtime = runtime()?;
        let (send, receive) = runtime.block_on(async {
            let connecting = Endpoint::client(LOOPBACK.into())?.connect_with(
                client_config()?,
                address,
                "echo",
            )?;
            anyhow::Ok(connecting.await?.open_bi().await?)
        })?;
        Ok(Self {
            send,
            receive,
            runtime,
        })
    }

    pub fn once(&mut self) -> Result<()> {
        self.runtime.block_on(async {
            self.send.write_all(&MESSAGE).await?;
            Ok(self.receive.read_exact(&mut [0; MESSAGE.len()]).await?)
        })
    }
}

fn runtime() -> Result<Runtime> {
    Ok(Builder::new_current_thread().enable_all().build()?)
}

async fn echo(found: mpsc::Sender<SocketAddr>) -> Result<()> {
    let endpoint = Endpoint::server(server_config()?, LOOPBACK.into())?;
    found.send(endpoint.local_addr()?)?;
    let connection = endpoint.accept().await.context("no client came")?.await?;
    let (mut send, mut receive) = connection.accept_bi().await?;
    tokio::io::copy(&mut receive, &mut send).await?;
    Ok(())
}

#[expect(deprecated, reason = "it is the one that the server and the link use")]
fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

fn server_config() -> Result<quinn::ServerConfig> {
    let pkcs8 = Ed25519KeyPair::generate_pkcs8(&ring::rand::SystemRandom::new());
    let signer = any_eddsa_type(&pkcs8.ok().context("cannot make a key")?.as_ref().into())?;
    let public = signer
        .public_key()
        .context("the key has no public half")?
        .to_vec();
    let key = Arc::new(CertifiedKey::new(vec![public.into()], signer));
    let tls = rustls::ServerConfig::builder_with_provider(provider())
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .with_no_client_auth()
        .with_cert_resolver(Arc::new(AlwaysResolvesServerRawPublicKeys::new(key)));
    Ok(quinn::ServerConfig::with_crypto(Arc::new(
        QuicServerConfig::try_from(tls)?,
    )))
}

fn client_config() -> Result<quinn::ClientConfig> {
    let tls = rustls::ClientConfig::builder_with_provider(provider())
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(OwnEcho))
        .with_no_client_auth();
    Ok(quinn::ClientConfig::new(Arc::new(
        QuicClientConfig::try_from(tls)?,
    )))
}

/// Takes any key: the server is a thread of this process, and the handshake is not timed.
#[derive(Debug)]
struct OwnEcho;

impl ServerCertVerifier for OwnEcho {
    fn verify_server_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Err(rustls::PeerIncompatible::Tls13RequiredForQuic.into())
    }

    fn verify_tls13_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        vec![SignatureScheme::ED25519]
    }

    fn requires_raw_public_keys(&self) -> bool {
        true
    }
}
