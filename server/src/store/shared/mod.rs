//! Shared hosting: journals and leases in PostgreSQL, snapshots and blobs in an object store.
//! `docs/contributing/architecture/storage.md` says why it is safe.

mod address;
mod commits;
mod connector;
mod credentials;
mod database;
mod heartbeat;
mod lease;
mod loopback;
mod objects;
mod tls;
mod verifier;
mod world_reader;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use jarvig_protocol::check_world_name;
use jarvig_protocol::wire::WorldSummary;
use tokio::runtime::{Builder, Runtime};
use tokio_postgres::error::SqlState;

use self::database::{CONNECTIONS, Database, column};
use self::heartbeat::{Heartbeat, LEASE, SILENCE};
pub use self::lease::Lease;
use self::objects::Objects;
use self::world_reader::SharedWorld;
use super::backend::check_stored_name;
use super::repair::REPAIRED;
use super::rows::checked_rows;
use super::world_reader::WorldReader;
use super::{CacheFolder, Claim, Collected, OpenError, Secrets, StorageBackend, StoreError};
use crate::system::{lock, random};

const FORMAT: i32 = 2;

/// Format 1. It runs as one transaction, and the lock keeps two servers that start at once apart.
const SCHEMA: &str = "
    SELECT pg_advisory_xact_lock(7667);
    CREATE TABLE IF NOT EXISTS jarvig_deployment (
        one boolean PRIMARY KEY DEFAULT true CHECK (one),
        format integer NOT NULL,
        secret bytea NOT NULL,
        marker text NOT NULL);
    CREATE TABLE IF NOT EXISTS jarvig_servers (
        id bigint PRIMARY KEY,
        address text,
        seen timestamptz NOT NULL);
    CREATE TABLE IF NOT EXISTS jarvig_worlds (
        id bigint PRIMARY KEY,
        name text UNIQUE,
        fence bigint NOT NULL DEFAULT 0,
        holder bigint,
        snapshot text,
        guests bytea[]);
    CREATE TABLE IF NOT EXISTS jarvig_journal (
        world bigint,
        number bigint,
        revision bigint NOT NULL,
        more boolean NOT NULL,
        checksum bytea NOT NULL,
        entries bytea NOT NULL,
        PRIMARY KEY (world, number));
    CREATE INDEX IF NOT EXISTS jarvig_revisions ON jarvig_journal (world, revision, number);
    ALTER TABLE jarvig_journal ALTER entries SET STORAGE EXTERNAL;
    CREATE TABLE IF NOT EXISTS jarvig_blobs (
        world bigint,
        hash bytea,
        object text NOT NULL,
        header bytea NOT NULL,
        bytes bigint NOT NULL,
        stored timestamptz NOT NULL DEFAULT now(),
        PRIMARY KEY (world, hash))";

/// From format 1 to 2, which has more kinds of entry in its journals. It too is one transaction.
const UPGRADE: &str = "
    SELECT pg_advisory_xact_lock(7667);
    CREATE TABLE IF NOT EXISTS jarvig_audit (
        number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        line text NOT NULL);
    UPDATE jarvig_deployment SET format = 2 WHERE format = 1";

const NAMED: &str = "SELECT id FROM jarvig_worlds WHERE name = $1";

/// Where shared worlds are. The first may hold a password.
pub struct Hosting {
    pub database: String,
    pub assets: String,
}

/// A failure of the database or of the object store, inside an [`io::Error`].
#[derive(Debug, thiserror::Error)]
#[error("{summary}: {cause}")]
pub struct Outage {
    /// What any client may be told.
    pub summary: &'static str,
    cause: String,
    /// What PostgreSQL calls it, if that is who has answered.
    state: Option<SqlState>,
}

impl Outage {
    pub fn within(error: &io::Error) -> Option<&Self> {
        error.get_ref()?.downcast_ref()
    }

    /// Whether PostgreSQL has refused a name or a key that is taken.
    fn is_duplicate(error: &io::Error) -> bool {
        Self::within(error).is_some_and(|outage| outage.state == Some(SqlState::UNIQUE_VIOLATION))
    }

    fn error(summary: &'static str, cause: &(dyn std::error::Error + 'static)) -> io::Error {
        let state =
            (cause.downcast_ref::<tokio_postgres::Error>()).and_then(|error| error.code().cloned());
        let mut text = String::new();
        for cause in std::iter::successors(Some(cause), |error| error.source())
            .map(|error| error.to_string())
        {
            if !text.contains(&cause) {
                text += if text.is_empty() { "" } else { ": " };
                text += &cause;
            }
        }
        let cause = jarvig_protocol::printable(&text).into_owned();
        io::Error::other(Self {
            summary,
            cause,
            state,
        })
    }
}

/// Its threads only move bytes, so that a busy network does not hold up a commit or a heartbeat.
fn runtime() -> io::Result<&'static Runtime> {
    static RUNTIME: OnceLock<Option<Runtime>> = OnceLock::new();
    let start = || {
        let mut builder = Builder::new_multi_thread();
        let builder = builder.worker_threads(2).thread_name("storage");
        builder.enable_all().build().ok()
    };
    (RUNTIME.get_or_init(start).as_ref()).ok_or_else(|| io::Error::other("cannot start threads"))
}

struct Backend {
    database: Database,
    objects: Objects,
    /// For files on their way to or from the object store.
    scratch: PathBuf,
}

impl Backend {
    fn world(self: &Arc<Self>, id: i64) -> SharedWorld {
        let backend = self.clone();
        SharedWorld { backend, id }
    }
}

pub struct Deployment {
    backend: Arc<Backend>,
    heartbeat: Heartbeat,
    secrets: Mutex<Secrets>,
    /// The object that says that the bucket is this deployment's.
    marker: String,
    cache: CacheFolder,
}

impl Deployment {
    /// A new deployment takes `secrets`, or makes them. A process with no `address` serves nobody.
    pub fn open(
        hosting: &Hosting,
        cache: CacheFolder,
        address: Option<String>,
        secrets: Option<Secrets>,
    ) -> Result<Self, StoreError> {
        let database = Database::new(&hosting.database, CONNECTIONS)?;
        let objects = Objects::new(&hosting.assets)?;
        let secrets = secrets.map_or_else(Secrets::random, Ok)?;
        let (secrets, marker) = settle(&database, &objects, secrets)?;
        let own = Database::new(&hosting.database, 1)?;
        Ok(Self {
            heartbeat: Heartbeat::start(own, cache.server_id(address.as_deref())?, address)?,
            backend: Arc::new(Backend {
                database,
                objects,
                scratch: cache.path().into(),
            }),
            secrets: Mutex::new(secrets),
            marker,
            cache,
        })
    }

    fn database(&self) -> &Database {
        &self.backend.database
    }

    /// Raises the world's fence, which ends every earlier lease of it.
    fn lease(
        &self,
        name: &str,
        token_hash: Option<[u8; 32]>,
    ) -> io::Result<Result<Lease, OpenError>> {
        const TAKE: &str =
            "UPDATE jarvig_worlds w SET fence = fence + 1, holder = $2, guests = NULL
            WHERE name = $1 AND ($3::bytea IS NULL OR guests IS NULL OR $3 = ANY (guests))
            AND (holder = $2 OR NOT EXISTS (SELECT FROM jarvig_servers s
                WHERE s.id = w.holder AND s.seen > now() - make_interval(secs => $4)))
            RETURNING id, fence";
        const WHY_NOT: &str =
            "SELECT coalesce(NOT $2::bytea = ANY (guests), false) AND $2 IS NOT NULL,
                address, coalesce(seen > now() - make_interval(secs => $3), false)
            FROM jarvig_worlds w LEFT JOIN jarvig_servers s ON s.id = w.holder WHERE name = $1";
        if check_world_name(name).is_err() {
            return Ok(Err(OpenError::Unknown));
        }
        let (database, token_hash) = (self.database(), token_hash.as_ref().map(|hash| &hash[..]));
        let (state, own) = (self.heartbeat.watch(name), self.heartbeat.server());
        let taken = database.query(TAKE, &[&name, &own, &token_hash, &LEASE.as_secs_f64()])?;
        if let Some(row) = taken.first() {
            let world = self.backend.world(column(row, 0)?);
            return Ok(Ok(Lease::new(world, column(row, 1)?, state)));
        }
        let found = database.query(WHY_NOT, &[&name, &token_hash, &SILENCE.as_secs_f64()])?;
        let later = |cause: &str| OpenError::Unavailable(cause.into());
        let Some(row) = found.first() else {
            let is_repaired = database.query(NAMED, &[&format!("{name}{REPAIRED}")])?;
            return Ok(Err(match is_repaired.is_empty() {
                true => OpenError::Unknown,
                false => later("it is being repaired"),
            }));
        };
        let (is_uninvited, address, is_alive) = (column(row, 0)?, column(row, 1)?, column(row, 2)?);
        Ok(Err(match address {
            _ if is_uninvited => OpenError::Uninvited,
            Some(address) if is_alive => self.heartbeat.redirect(address),
            None if is_alive => later("it is being moved or tidied"),
            _ => later("its server has gone, and another is about to take over"),
        }))
    }

    /// Removes what was stored of worlds whose making failed, or whose maker has gone.
    pub fn collect_drafts(&self) -> Result<Collected, StoreError> {
        const TAKE: &str = "UPDATE jarvig_worlds w SET fence = fence + 1
            WHERE name IS NULL AND NOT EXISTS (SELECT FROM jarvig_servers s
                WHERE s.id = w.holder AND s.seen > now() - make_interval(secs => $1))
            RETURNING id";
        let mut collected = Collected::default();
        for id in self.database().list(TAKE, &[&LEASE.as_secs_f64()])? {
            self.backend.world(id).remove_draft(&mut collected)?;
        }
        Ok(collected)
    }
}

/// Gives the deployment's secrets and marker, after making them if the database is new, and bringing
/// it up to date if it is old.
fn settle(
    database: &Database,
    objects: &Objects,
    secrets: Secrets,
) -> io::Result<(Secrets, String)> {
    const IS_THERE: &str = "SELECT WHERE to_regclass('jarvig_deployment') IS NOT NULL";
    const READ: &str = "SELECT format, secret, marker FROM jarvig_deployment";
    const FOUND: &str =
        "INSERT INTO jarvig_deployment VALUES (true, 1, $1, $2) ON CONFLICT DO NOTHING";
    if database.query(IS_THERE, &[])?.is_empty() {
        database.run_script(SCHEMA)?;
    }
    if database.query(READ, &[])?.is_empty() {
        let marker = format!("deployment-{:016x}", u64::from_le_bytes(random()?));
        objects.put(&marker, &b"JARVIG\n"[..])?;
        database.query(FOUND, &[&secrets.to_text().as_bytes(), &marker])?;
    }
    let row = database.query_one(READ, &[])?;
    let (format, marker): (i32, String) = (column(&row, 0)?, column(&row, 2)?);
    if format > FORMAT {
        return Err(io::Error::other(format!(
            "the database has the newer format {format}: it needs a newer jarvig-server"
        )));
    }
    if super::files::if_there(objects.size(&marker))?.is_none() {
        return Err(io::Error::other(format!(
            "--assets does not name this database's object store: it has no {marker}"
        )));
    }
    let stored = column::<&[u8]>(&row, 1)?;
    let secrets =
        (stored.try_into().ok().map(Secrets::of_format_1)).or_else(|| Secrets::from_text(stored));
    let secrets = secrets.ok_or_else(|| io::Error::other("the database's secret is damaged"))?;
    if format < FORMAT {
        database.run_script(UPGRADE)?;
    }
    Ok((secrets, marker))
}

impl StorageBackend for Deployment {
    fn secrets(&self) -> Secrets {
        *lock(&self.secrets)
    }

    fn replace_secrets(&self, secrets: Secrets) -> Result<(), StoreError> {
        const REPLACE: &str = "UPDATE jarvig_deployment SET secret = $1";
        self.database()
            .query(REPLACE, &[&secrets.to_text().as_bytes()])?;
        *lock(&self.secrets) = secrets;
        Ok(())
    }

    fn path(&self) -> &Path {
        self.cache.path()
    }

    fn hidden_worlds(&self) -> Result<Vec<String>, StoreError> {
        const LIST: &str = "SELECT name FROM jarvig_worlds WHERE name LIKE '%.%'";
        Ok(self.database().list(LIST, &[])?)
    }

    /// To raise the fence ends the lease of whichever server has the world.
    fn rename(&self, from: &str, to: &str) -> Result<bool, StoreError> {
        const RENAME: &str = "UPDATE jarvig_worlds SET name = $2, fence = fence + 1, holder = NULL
            WHERE name = $1 RETURNING id";
        check_stored_name(to).map_err(io::Error::other)?;
        match self.database().query(RENAME, &[&from, &to]) {
            Err(error) if Outage::is_duplicate(&error) => Ok(false),
            Ok(rows) if rows.is_empty() => {
                Err(io::Error::other(format!("there is no world {from}")).into())
            }
            renamed => Ok(renamed.map(|_| true)?),
        }
    }

    /// Without its name it is a draft, which a collection removes if this does not get to the end.
    fn remove(&self, name: &str) -> Result<(), StoreError> {
        const UNNAME: &str =
            "UPDATE jarvig_worlds SET name = NULL, fence = fence + 1, holder = NULL
            WHERE name = $1 RETURNING id";
        for id in self.database().list(UNNAME, &[&name])? {
            self.backend
                .world(id)
                .remove_draft(&mut Collected::default())?;
        }
        Ok(())
    }

    fn append_to_audit(&self, lines: &str) -> io::Result<()> {
        const APPEND: &str = "INSERT INTO jarvig_audit (line) SELECT unnest($1::text[])";
        let lines: Vec<_> = lines.lines().collect();
        self.database().query(APPEND, &[&lines]).map(drop)
    }

    fn read_audit(&self) -> io::Result<String> {
        const READ: &str = "SELECT coalesce(string_agg(line || chr(10), '' ORDER BY number), '') FROM jarvig_audit";
        column(&self.database().query_one(READ, &[])?, 0)
    }

    /// Lines can commit out of order, so the highest number alone would miss one.
    fn audit_version(&self) -> io::Result<u64> {
        const SUM: &str = "SELECT coalesce(sum(number), 0)::bigint
            FROM (SELECT number FROM jarvig_audit ORDER BY number DESC LIMIT 256) newest";
        column(&self.database().query_one(SUM, &[])?, 0).map(i64::cast_unsigned)
    }

    fn worlds(&self) -> Result<Vec<WorldSummary>, StoreError> {
        const LIST: &str = "SELECT name, address FROM jarvig_worlds w LEFT JOIN jarvig_servers s
            ON s.id = w.holder AND s.seen > now() - make_interval(secs => $1)
            WHERE name NOT LIKE '%.%' ORDER BY name COLLATE \"C\"";
        let rows = self.database().query(LIST, &[&LEASE.as_secs_f64()])?;
        let summary = |row| {
            let (name, server): (_, Option<String>) = (column(row, 0)?, column(row, 1)?);
            let server = server.filter(|address| self.heartbeat.may_name(address));
            Ok(WorldSummary { name, server })
        };
        rows.iter().map(summary).collect()
    }

    /// The world has no name until all of it is there.
    fn create(&self, name: &str, from: &dyn WorldReader) -> Result<bool, StoreError> {
        const BEGIN: &str = "INSERT INTO jarvig_worlds (id, holder)
            SELECT $1, $2 WHERE NOT EXISTS (SELECT FROM jarvig_worlds WHERE name = $3) RETURNING id";
        const GIVE_UP: &str =
            "UPDATE jarvig_worlds SET holder = NULL WHERE id = $1 AND name IS NULL";
        check_stored_name(name).map_err(io::Error::other)?;
        let (database, id) = (self.database(), i64::from_le_bytes(random()?));
        if database
            .query(BEGIN, &[&id, &self.heartbeat.server(), &name])?
            .is_empty()
        {
            return Ok(false);
        }
        let draft = Lease::new(self.backend.world(id), 0, Arc::default());
        let fill = || {
            let snapshot = from.snapshot()?;
            draft.fill(checked_rows(from, 0, from.end()?.0))?;
            snapshot.map_or(Ok(()), |file| draft.put_snapshot(file, 0))?;
            for hash in from.blobs()?.into_keys() {
                draft.put_blob(hash, from.open_blob(hash)?)?;
            }
            draft.name(name)
        };
        let is_made = fill();
        if !matches!(is_made, Ok(true)) {
            database.query(GIVE_UP, &[&id]).ok();
        }
        Ok(is_made?)
    }

    fn reader(&self, name: &str) -> Result<Arc<dyn WorldReader>, StoreError> {
        let id = column(&self.database().query_one(NAMED, &[&name])?, 0)?;
        Ok(Arc::new(self.backend.world(id)))
    }

    fn claim(&self, name: &str, token_hash: Option<[u8; 32]>) -> Result<Claim, StoreError> {
        let lease = match self.lease(name, token_hash)? {
            Ok(lease) => Arc::new(lease),
            Err(cause) => return Ok(Err(cause)),
        };
        let loaded = lease.clone().load(&self.cache);
        loaded.inspect_err(|_| lease.release(None)).map(Ok)
    }

    fn collect(&self, name: &str, age: Duration) -> Result<Option<Collected>, StoreError> {
        let Ok(lease) = self.lease(name, None)? else {
            return Ok(None);
        };
        let collected = lease.collect(age);
        lease.release(None);
        Ok(Some(collected?))
    }

    fn seize_rolled_back(&self) -> Result<Vec<String>, StoreError> {
        const SEIZE: &str = "UPDATE jarvig_worlds w SET fence = fence + 1, holder = NULL
            FROM unnest($1::bigint[], $2::bigint[], $3::bytea[]) own (world, number, checksum)
            WHERE w.id = own.world AND name NOT LIKE '%.%'
                AND own.checksum IS DISTINCT FROM (SELECT checksum FROM jarvig_journal j
                    WHERE j.world = own.world AND j.number = own.number)
            RETURNING name";
        let marks = self.cache.watermarks();
        let worlds: Vec<_> = marks.iter().map(|(world, _)| *world).collect();
        let rows: Vec<_> = marks.iter().map(|(_, mark)| mark.row as i64).collect();
        let sums: Vec<_> = marks.iter().map(|(_, mark)| &mark.checksum[..]).collect();
        Ok(self.database().list(SEIZE, &[&worlds, &rows, &sums])?)
    }

    fn servers(&self) -> Vec<String> {
        self.heartbeat.servers()
    }

    fn check(&self) -> io::Result<()> {
        self.database().query("SELECT", &[])?;
        self.backend.objects.size(&self.marker).map(drop)
    }

    fn leave(&self) {
        self.heartbeat.stop();
    }
}
