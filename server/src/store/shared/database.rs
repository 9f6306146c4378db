//! PostgreSQL, for threads that may block. A statement is a transaction of its own, so a server
//! that is frozen holds no lock. A [`Transaction`] is the exception, and has a time limit.

use std::error::Error;
use std::time::Duration;
use std::{fmt, io};

use bytes::BytesMut;
use deadpool_postgres::{
    Client, ClientWrapper, Hook, HookError, Manager, ManagerConfig, Pool, PoolError, Runtime,
};
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{FromSql, FromSqlOwned, IsNull, ToSql, Type, to_sql_checked};
use tokio_postgres::{Config, Row};

use super::connector::Connector;
use super::{Outage, address, runtime};

/// For all of a server's worlds.
pub const CONNECTIONS: usize = 12;
/// For a statement that carries little.
pub const PATIENCE: Duration = Duration::from_secs(10);

/// An answer must mean that the commit is on disk, also on each synchronous standby's, and a fence
/// must be read as it is now. Each is set even if it is right, so that no reload can change it. A
/// time limit of the database's would fail a large step each time that it is sent.
const SETTINGS: &str = "
    SELECT set_config('synchronous_commit', CASE current_setting('synchronous_commit')
        WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, false);
    SELECT set_config(name, '0', false)
        FROM unnest('{statement_timeout, lock_timeout, transaction_timeout}'::text[]) name
        WHERE current_setting(name, true) IS NOT NULL;
    SET default_transaction_isolation = 'read committed';
    SET client_min_messages = 'warning'";

/// No session can set `fsync`. Some hosted databases leave the syncing to their standbys.
const NEVER_SYNCS: &str = "SELECT WHERE NOT current_setting('fsync')::boolean
    AND current_setting('synchronous_standby_names') = ''";

pub type Values<'a> = [&'a (dyn ToSql + Sync)];

pub struct Database(Pool);

impl Database {
    /// It connects when it is first used, and again whenever a connection has ended.
    pub fn new(url: &str, connections: usize) -> io::Result<Self> {
        let connector = Connector::new(address::parse(url)?);
        let time_limit = connector.time_limit();
        let manager = Manager::from_connect(Config::new(), connector, ManagerConfig::default());
        let pool = Pool::builder(manager)
            .max_size(connections)
            .runtime(Runtime::Tokio1)
            .create_timeout(Some(time_limit))
            .post_create(Hook::async_fn(|client, _| Box::pin(set_up(client))));
        pool.build().map(Self).map_err(io::Error::other)
    }

    pub fn query(&self, sql: &str, values: &Values<'_>) -> io::Result<Vec<Row>> {
        self.query_within(PATIENCE, sql, values)
    }

    pub fn query_one(&self, sql: &str, values: &Values<'_>) -> io::Result<Row> {
        let row = self.query(sql, values)?.pop();
        row.ok_or_else(|| io::Error::other("the database lacks a row that it should have"))
    }

    /// The first value of each row.
    pub fn list<T: FromSqlOwned>(&self, sql: &str, values: &Values<'_>) -> io::Result<Vec<T>> {
        let rows = self.query(sql, values)?;
        rows.iter().map(|row| column(row, 0)).collect()
    }

    /// After an error, the statement may or may not have taken effect.
    pub fn query_within(
        &self,
        time: Duration,
        sql: &str,
        values: &Values<'_>,
    ) -> io::Result<Vec<Row>> {
        self.with_client(&mut None, time, async |client| {
            query(client, sql, values).await
        })
    }

    pub fn run_script(&self, sql: &str) -> io::Result<()> {
        self.with_client(&mut None, PATIENCE, async |client| {
            client.batch_execute(sql).await
        })
    }

    /// Each statement has `time`. If this server is silent for as long, the database rolls back.
    pub fn begin(&self, time: Duration) -> io::Result<Transaction<'_>> {
        let limit = time.as_millis();
        let sql = format!("BEGIN; SET LOCAL idle_in_transaction_session_timeout = {limit}");
        let mut client = None;
        self.with_client(&mut client, time, async |client| {
            client.batch_execute(&sql).await
        })?;
        Ok(Transaction {
            database: self,
            client,
            time,
        })
    }

    /// Takes a connection into `taken`, unless there is one. A failure closes it.
    fn with_client<T>(
        &self,
        taken: &mut Option<Client>,
        time: Duration,
        work: impl AsyncFnOnce(&Client) -> Result<T, tokio_postgres::Error>,
    ) -> io::Result<T> {
        let attempt = async {
            let client = match taken.take() {
                Some(client) => client,
                None => self.0.get().await.map_err(unconnected)?,
            };
            work(taken.insert(client))
                .await
                .map_err(|error| outage(&error))
        };
        let silent = |_| outage(&io::Error::other(format!("no answer within {time:?}")));
        let result = runtime()?.block_on(async { tokio::time::timeout(time, attempt).await });
        result.map_err(silent).flatten().inspect_err(|error| {
            // Its statement may still be under way.
            drop(taken.take().map(Client::take));
            // The idle connections lead to the same host, which is silent or no longer the primary.
            let state = Outage::within(error).and_then(|outage| outage.state.as_ref());
            if state.is_none_or(|state| *state == SqlState::READ_ONLY_SQL_TRANSACTION) {
                drop(self.0.retain(|_, _| false));
            }
        })
    }
}

/// It is rolled back unless it is committed. After an error it must be dropped.
pub struct Transaction<'a> {
    database: &'a Database,
    client: Option<Client>,
    time: Duration,
}

impl Transaction<'_> {
    pub fn query(&mut self, sql: &str, values: &Values<'_>) -> io::Result<Vec<Row>> {
        let work = async |client: &Client| query(client, sql, values).await;
        self.database.with_client(&mut self.client, self.time, work)
    }

    /// After an error, the transaction may or may not have taken effect.
    pub fn commit(mut self, time: Duration) -> io::Result<()> {
        let work = async |client: &Client| client.batch_execute("COMMIT").await;
        (self.database).with_client(&mut self.client.take(), time, work)
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        drop(self.client.take().map(Client::take));
    }
}

async fn set_up(client: &mut ClientWrapper) -> Result<(), HookError> {
    let (set, found) = tokio::join!(
        client.batch_execute(SETTINGS),
        client.query_typed(NEVER_SYNCS, &[])
    );
    match set.and(found).map_err(HookError::Backend)?.is_empty() {
        true => Ok(()),
        false => Err(HookError::message(
            "it runs with fsync=off, so a power cut would lose acknowledged edits",
        )),
    }
}

async fn query(
    client: &Client,
    sql: &str,
    values: &Values<'_>,
) -> Result<Vec<Row>, tokio_postgres::Error> {
    let hidden: Vec<_> = values.iter().map(|value| Redacted(*value)).collect();
    let values: Vec<_> = (hidden.iter().map(|value| value as &(dyn ToSql + Sync))).collect();
    (client.query(&client.prepare_cached(sql).await?, &values)).await
}

/// At the level `debug`, tokio-postgres logs each value of a statement, and one is the secret.
struct Redacted<'a>(&'a (dyn ToSql + Sync));

impl fmt::Debug for Redacted<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("_")
    }
}

impl ToSql for Redacted<'_> {
    fn to_sql(
        &self,
        kind: &Type,
        out: &mut BytesMut,
    ) -> Result<IsNull, Box<dyn Error + Sync + Send>> {
        self.0.to_sql_checked(kind, out)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

fn unconnected(error: PoolError) -> io::Error {
    match error {
        PoolError::Backend(cause) => outage(&cause),
        PoolError::PostCreateHook(cause) => outage(&cause),
        PoolError::Timeout(_) => outage(&io::Error::other("no host answers in time")),
        other => outage(&other),
    }
}

fn outage(cause: &(dyn Error + 'static)) -> io::Error {
    Outage::error("the server cannot use its database", cause)
}

pub fn column<'a, T: FromSql<'a>>(row: &'a Row, index: usize) -> io::Result<T> {
    row.try_get(index).map_err(io::Error::other)
}
