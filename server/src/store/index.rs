//! Which steps touched an entity, and which are an author's. The index is a file of its own, kept
//! by a thread of its own, so a commit never waits for it. It is made again from the journal
//! whenever it is missing or wrong, and until it catches up readers scan the journal instead.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::thread::JoinHandle;
use std::time::Duration;

use rusqlite::{Connection, OptionalExtension, params};

use super::archive::JournalArchive;
use super::journal;
use crate::background;
use crate::system::lock;

/// How many steps one transaction files.
const STEPS: u64 = 4096;
/// How many keys it gathers before it sorts and files them.
const SORTED_KEYS: usize = 1 << 18;
/// Steps that come within this time of each other share a transaction.
const PAUSE: Duration = Duration::from_millis(250);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(10);

const SCHEMA: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    PRAGMA journal_size_limit = 16777216;
    CREATE TABLE IF NOT EXISTS steps (key BLOB, revision INTEGER, PRIMARY KEY (key, revision))
        WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS progress (one INTEGER PRIMARY KEY, revision INTEGER, time INTEGER);";

type Failure = Box<dyn std::error::Error>;

pub struct Index {
    path: PathBuf,
    revision: AtomicU64,
    /// Absent while the index cannot be trusted.
    reader: Mutex<Option<Connection>>,
}

impl Index {
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            revision: AtomicU64::new(0),
            reader: Mutex::default(),
        }
    }

    pub fn revision(&self) -> u64 {
        self.revision.load(Ordering::Acquire)
    }

    pub fn search(&self, key: &[u8], newest: u64) -> Option<Vec<u64>> {
        const SELECT: &str = "SELECT revision FROM steps WHERE key = ? AND revision <= ?
            ORDER BY revision DESC LIMIT 256";
        let mut reader = lock(&self.reader);
        let search = |database: &Connection| -> rusqlite::Result<Vec<u64>> {
            let mut select = database.prepare_cached(SELECT)?;
            let rows = select.query_map(params![key, newest as i64], |row| row.get::<_, i64>(0))?;
            rows.map(|revision| Ok(revision? as u64)).collect()
        };
        // It may have been made again since the caller asked how far it reaches.
        let found = search(reader.as_ref().filter(|_| newest <= self.revision())?).ok();
        if found.is_none() {
            *reader = None;
        }
        found
    }
}

/// Tells the indexing thread of new steps. Dropping it ends the thread and waits for that, so
/// that the journal's last connection closes and its log is folded in.
pub struct Indexer {
    newest: Arc<AtomicU64>,
    wake: mpsc::SyncSender<()>,
    stop: mpsc::Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl Drop for Indexer {
    fn drop(&mut self) {
        self.stop.send(()).ok();
        self.wake.try_send(()).ok();
        self.thread.take().map(JoinHandle::join);
    }
}

impl Indexer {
    /// An index that is only a little behind has caught up by the time this returns.
    pub fn start(archive: Arc<JournalArchive>, revision: u64) -> std::io::Result<Self> {
        let (newest, (wake, woken)) = (Arc::new(AtomicU64::new(revision)), mpsc::sync_channel(1));
        let mut writer = Writer {
            archive,
            database: None,
        };
        if !writer.advance(revision).is_ok_and(|is_done| is_done) {
            wake.try_send(()).ok();
        }
        let (target, (stop, stopped)) = (newest.clone(), mpsc::channel());
        let run = move || {
            let mut is_behind = false;
            while is_behind || woken.recv().is_ok() {
                let is_done = writer.advance(target.load(Ordering::Acquire));
                is_behind = matches!(is_done, Ok(false));
                let pause = match is_done {
                    Ok(false) => Duration::ZERO,
                    Ok(true) => PAUSE,
                    Err(error) => {
                        tracing::warn!("cannot index the history: {error}");
                        PAUSE_AFTER_FAILURE
                    }
                };
                if stopped.recv_timeout(pause).is_ok() {
                    return;
                }
            }
        };
        Ok(Self {
            newest,
            wake,
            stop,
            thread: Some(background::spawn("index", run)?),
        })
    }

    pub fn follow(&self, revision: u64) {
        if self.newest.swap(revision, Ordering::Release) != revision {
            self.wake.try_send(()).ok();
        }
    }
}

struct Writer {
    archive: Arc<JournalArchive>,
    database: Option<Connection>,
}

impl Writer {
    /// Files some steps, and says whether that was all of them.
    fn advance(&mut self, newest: u64) -> Result<bool, Failure> {
        let index = &self.archive.index;
        let is_trusted = lock(&index.reader).is_some();
        let database = match self.database.take().map(|open| is_trusted.then_some(open)) {
            Some(Some(database)) => database,
            Some(None) => self.open_afresh()?,
            None => self.open(newest).or_else(|_| self.open_afresh())?,
        };
        let (done, until) = (index.revision(), newest.min(index.revision() + STEPS));
        let filed = (done < until).then(|| self.file(&database, done, until));
        // Most worlds are idle most of the time, and need no cache then.
        if until == newest {
            database.release_memory().ok();
        }
        self.database = Some(database);
        filed.transpose().inspect_err(|error| {
            let code = error
                .downcast_ref()
                .and_then(rusqlite::Error::sqlite_error_code);
            if code == Some(rusqlite::ErrorCode::DatabaseCorrupt) {
                *lock(&index.reader) = None;
            }
        })?;
        index.revision.store(until, Ordering::Release);
        Ok(until == newest)
    }

    /// Fails if the index is not of this journal.
    fn open(&self, newest: u64) -> Result<Connection, Failure> {
        let index = &self.archive.index;
        let database = journal::connect_or_create(&index.path)?;
        database.execute_batch(SCHEMA)?;
        let progress = |row: &rusqlite::Row<'_>| <(i64, i64)>::try_from(row);
        let progress = database.query_one("SELECT revision, time FROM progress", [], progress);
        let (revision, time) = progress.optional()?.unwrap_or_default();
        let revision = revision as u64;
        let mut matches = revision == 0;
        if (1..=newest).contains(&revision) {
            self.archive
                .scan_unordered((revision - 1, revision), |step| {
                    matches = step.time as i64 == time;
                    Ok(())
                })?;
        }
        if !matches {
            return Err("the index is of another journal".into());
        }
        index.revision.store(revision, Ordering::Release);
        let reader = journal::connect(&index.path)?;
        reader.release_memory()?;
        *lock(&index.reader) = Some(reader);
        Ok(database)
    }

    fn open_afresh(&self) -> Result<Connection, Failure> {
        let index = &self.archive.index;
        *lock(&index.reader) = None;
        for suffix in ["-wal", "-shm", ""] {
            let mut file = index.path.clone().into_os_string();
            file.push(suffix);
            std::fs::remove_file(file).ok();
        }
        self.open(0)
    }

    fn file(&self, database: &Connection, after: u64, until: u64) -> Result<(), Failure> {
        let transaction = database.unchecked_transaction()?;
        let mut insert = database.prepare_cached("INSERT OR IGNORE INTO steps VALUES (?, ?)")?;
        // Uuids are random. In order, they fall on each of the index's pages only once.
        let (mut subjects, mut last) = (Vec::new(), 0);
        let file = |insert: &mut rusqlite::Statement<'_>, subjects: &mut Vec<([u8; 16], i64)>| {
            subjects.sort_unstable();
            subjects.dedup();
            (subjects.drain(..))
                .try_for_each(|(key, at)| insert.execute(params![key, at]).map(drop))
        };
        self.archive.scan_unordered((after, until), |step| {
            let revision = step.counters.revision as i64;
            if std::mem::replace(&mut last, revision) != revision {
                if step.counters.revision == until {
                    let progress = [revision, step.time as i64];
                    database
                        .execute("INSERT OR REPLACE INTO progress VALUES (1, ?, ?)", progress)?;
                }
                insert.execute(params![step.author.as_bytes(), revision])?;
                if subjects.len() >= SORTED_KEYS {
                    file(&mut insert, &mut subjects)?;
                }
            }
            subjects.extend(step.edits.iter().map(|edit| (edit.subject(), revision)));
            Ok(())
        })?;
        file(&mut insert, &mut subjects)?;
        Ok(transaction.commit()?)
    }
}
