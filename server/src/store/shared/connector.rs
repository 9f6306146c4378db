//! Opening a connection to whichever of the database's hosts is the primary.

use std::error::Error as _;
use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use deadpool_postgres::Connect;
use tokio::task::JoinHandle;
use tokio_postgres::error::SqlState;
use tokio_postgres::{AsyncMessage, Client, Config, Error};

use super::address::Address;

/// How long a host may be silent before the next is tried.
const HOST_TIME: Duration = Duration::from_secs(2);
/// For the last that is left.
const LAST_HOST_TIME: Duration = Duration::from_secs(4);

type Connection = (Client, JoinHandle<()>);

pub struct Connector {
    address: Address,
    /// The host to begin with: the one after the last that has failed.
    first: AtomicUsize,
}

impl Connector {
    pub fn new(address: Address) -> Self {
        let first = AtomicUsize::new(0);
        Self { address, first }
    }

    /// The longest that it should be given for one connection.
    pub fn time_limit(&self) -> Duration {
        HOST_TIME * (self.address.hosts.len() as u32 - 1) + LAST_HOST_TIME
    }

    async fn find_primary(&self) -> Result<Connection, Error> {
        let (hosts, mut failure) = (&self.address.hosts, None);
        let mut index = self.first.load(Relaxed);
        for _ in 1..hosts.len() {
            match tokio::time::timeout(HOST_TIME, self.open_host(&hosts[index])).await {
                Ok(Ok(connection)) => return Ok(connection),
                Ok(Err(error)) => failure = Some(most_telling(failure, error)),
                Err(_) => {}
            }
            index = (index + 1) % hosts.len();
            self.first.store(index, Relaxed);
        }
        let last = self.open_host(&hosts[index]).await;
        last.map_err(|error| most_telling(failure, error))
    }

    async fn open_host(&self, ways: &[Config]) -> Result<Connection, Error> {
        match (self.open(&ways[0]).await, ways.get(1)) {
            (Err(first), Some(other)) if !is_standby(&first) => {
                (self.open(other).await).map_err(|second| most_telling(Some(first), second))
            }
            (result, _) => result,
        }
    }

    async fn open(&self, config: &Config) -> Result<Connection, Error> {
        let (client, mut connection) = config.connect(self.address.tls.clone()).await?;
        let carry = async move {
            while let Some(message) = poll_fn(|cx| connection.poll_message(cx)).await {
                match message {
                    // Once its wait for a standby is cancelled, PostgreSQL only warns, and calls
                    // the commit done. Hanging up before that answer makes it a failure.
                    Ok(AsyncMessage::Notice(note))
                        if note.routine() == Some("SyncRepWaitForLSN") =>
                    {
                        return tracing::error!("a commit may not have reached the standby");
                    }
                    Ok(_) => {}
                    Err(error) => return tracing::warn!("a database connection ends: {error}"),
                }
            }
        };
        Ok((client, tokio::spawn(carry)))
    }
}

impl Connect for Connector {
    fn connect(
        &self,
        _: &Config,
    ) -> Pin<Box<dyn Future<Output = Result<Connection, Error>> + Send + '_>> {
        Box::pin(self.find_primary())
    }
}

/// This is how tokio-postgres turns down a host that takes no writes.
fn is_standby(error: &Error) -> bool {
    let cause = error
        .source()
        .and_then(|cause| cause.downcast_ref::<io::Error>());
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::PermissionDenied)
}

/// Of the failures of several attempts, the one that the operator most likely has to mend.
fn most_telling(earlier: Option<Error>, later: Error) -> Error {
    let rank = |error: &Error| {
        let is_password = error.code() == Some(&SqlState::INVALID_PASSWORD);
        (is_password, error.code().is_some(), !is_standby(error))
    };
    (earlier.filter(|error| rank(error) >= rank(&later))).unwrap_or(later)
}
