//! The least that a durable edit could cost: a QUIC round trip and a commit, with nothing of
//! JARVIG's in either.

mod fan_out;

use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::sync::{Arc, mpsc};

use anyhow::{Context, Result};
use jarvig_tests::{Sql, provider, trusting_client};
use quinn::crypto::rustls::QuicServerConfig;
use quinn::rustls;
use quinn::rustls::crypto::ring::sign::any_eddsa_type;
use quinn::rustls::server::AlwaysResolvesServerRawPublicKeys;
use quinn::rustls::sign::CertifiedKey;
use quinn::{Endpoint, RecvStream, SendStream};
use ring::signature::Ed25519KeyPair;
use tokio::runtime::{Builder, Runtime};

pub use fan_out::BareFanOut;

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

/// Gives what commits one row to PostgreSQL.
pub fn bare_insert(sql: &Sql) -> Result<impl Fn() -> Result<()>> {
    sql.run("CREATE TABLE log (number bigserial PRIMARY KEY, bytes bytea)");
    let Sql { client, runtime } = sql;
    let insert = runtime.block_on(client.prepare("INSERT INTO log (bytes) VALUES ($1)"))?;
    Ok(move || {
        Ok(runtime
            .block_on(client.execute(&insert, &[&&ROW[..]]))
            .map(drop)?)
    })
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
                trusting_client(&[])?,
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
