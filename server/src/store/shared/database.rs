//! PostgreSQL, for threads that may block. Every statement is a transaction of its own, so a
//! server that is frozen holds no lock.

use std::io;
use std::time::Duration;

use deadpool_postgres::{Client, Hook, HookError, Manager, Pool, PoolError, Runtime};
use tokio_postgres::Row;
use tokio_postgres::types::{FromSql, ToSql};

use super::{Outage, address, runtime};

/// For all of a server's worlds.
pub const CONNECTIONS: usize = 12;
const CONNECT_TIME: Duration = Duration::from_secs(4);
/// For a statement that carries little.
pub const PATIENCE: Duration = Duration::from_secs(10);

/// An answer must mean that the commit is on disk, and a fence must be read as it is now.
const SETTINGS: &str = "
    SELECT set_config('synchronous_commit', 'on', false)
        WHERE current_setting('synchronous_commit') = 'off';
    SET default_transaction_isolation = 'read committed';
    SET client_min_messages = 'warning'";

pub type Values<'a> = [&'a (dyn ToSql + Sync)];

pub struct Database(Pool);

impl Database {
    /// It connects when it is first used, and again whenever a connection has ended.
    pub fn new(url: &str, connections: usize) -> io::Result<Self> {
        let (config, tls) = address::parse(url)?;
        let settings = Hook::async_fn(|client: &mut deadpool_postgres::ClientWrapper, _| {
            Box::pin(async {
                client
                    .batch_execute(SETTINGS)
                    .await
                    .map_err(HookError::Backend)
            })
        });
        let pool = Pool::builder(Manager::new(config, tls))
            .max_size(connections)
            .runtime(Runtime::Tokio1)
            .create_timeout(Some(CONNECT_TIME))
            .post_create(settings);
        pool.build().map(Self).map_err(io::Error::other)
    }

    pub fn query(&self, sql: &str, values: &Values<'_>) -> io::Result<Vec<Row>> {
        self.query_within(PATIENCE, sql, values)
    }

    pub fn query_one(&self, sql: &str, values: &Values<'_>) -> io::Result<Row> {
        let row = self.query(sql, values)?.pop();
        row.ok_or_else(|| io::Error::other("the database lacks a row that it should have"))
    }

    /// After an error, the statement may or may not have taken effect.
    pub fn query_within(
        &self,
        time: Duration,
        sql: &str,
        values: &Values<'_>,
    ) -> io::Result<Vec<Row>> {
        self.with_client(time, async |client| {
            client
                .query(&client.prepare_cached(sql).await?, values)
                .await
        })
    }

    pub fn run_script(&self, sql: &str) -> io::Result<()> {
        self.with_client(PATIENCE, async |client| client.batch_execute(sql).await)
    }

    fn with_client<T>(
        &self,
        time: Duration,
        work: impl AsyncFnOnce(&Client) -> Result<T, tokio_postgres::Error>,
    ) -> io::Result<T> {
        let mut taken = None;
        let attempt = async {
            let client = taken.insert(self.0.get().await.map_err(unconnected)?);
            work(client).await.map_err(|it| outage(&it))
        };
        let silent = |_| outage(&io::Error::other(format!("no answer within {time:?}")));
        let result = runtime()?.block_on(async { tokio::time::timeout(time, attempt).await });
        let result = result.map_err(silent).flatten();
        // Its statement may still be under way, or it may lead to a standby by now.
        if let (Err(_), Some(client)) = (&result, taken) {
            drop(Client::take(client));
        }
        result
    }
}

fn unconnected(error: PoolError) -> io::Error {
    match error {
        PoolError::Backend(cause) => outage(&cause),
        PoolError::Timeout(_) => outage(&io::Error::other(format!(
            "no connection within {CONNECT_TIME:?}"
        ))),
        other => outage(&other),
    }
}

fn outage(cause: &(dyn std::error::Error + 'static)) -> io::Error {
    Outage::error("the server cannot use its database", cause)
}

pub fn column<'a, T: FromSql<'a>>(row: &'a Row, index: usize) -> io::Result<T> {
    row.try_get(index).map_err(io::Error::other)
}
