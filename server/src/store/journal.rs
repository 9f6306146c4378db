//! A data folder's journal: batches of entries, appended to one SQLite table.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use jarvig_journal::{INSERT, SCHEMA};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, ffi, params};

use super::folder::missing;
use super::rows::{Journal, PAGE_BYTES, Position, ROW_BYTES, Row, Rows, SearchableRows};
use super::{StoreError, checksum, files};
use crate::system::lock;

const IDLE_CONNECTIONS: usize = 4;
const RETRY_PAUSE: Duration = Duration::from_millis(500);

pub struct SqliteJournal {
    database: Connection,
    end: Position,
    is_failing: bool,
    /// The database and its log, each with what was under that name when they were opened.
    files: [(PathBuf, Option<FileId>); 2],
    loss: Option<String>,
}

/// A device and an inode. Elsewhere than on Unix an open file cannot be replaced.
type FileId = (u64, u64);

fn file_id(path: &Path) -> Option<FileId> {
    #[cfg(unix)]
    use std::os::unix::fs::MetadataExt;
    let _file = path.metadata().ok()?;
    #[cfg(unix)]
    return Some((_file.dev(), _file.ino()));
    #[cfg(not(unix))]
    Some((0, 0))
}

pub(super) fn log_of(database: &Path) -> PathBuf {
    let mut log = database.as_os_str().to_owned();
    log.push("-wal");
    log.into()
}

impl SqliteJournal {
    pub fn create(path: &Path) -> Result<Self, StoreError> {
        let create = || {
            let database = connect_or_create(path)?;
            database.pragma_update(None, "journal_mode", "WAL")?;
            database.execute_batch(SCHEMA)
        };
        create().map_err(|error| failure(path, &error))?;
        Self::open(path, Position::default())
    }

    /// Opens a journal to append to, after [`Self::read`] has found its end.
    pub fn open(path: &Path, end: Position) -> Result<Self, StoreError> {
        let open = || {
            let database = connect(path)?;
            database.pragma_update(None, "synchronous", "FULL")?;
            // On macOS a plain sync stops at the drive's cache.
            database.pragma_update(None, "fullfsync", true)?;
            // Or the log would stay as large as the largest step.
            database.pragma_update(None, "journal_size_limit", ROW_BYTES as i64)?;
            // The first read opens the log.
            database.query_one("SELECT max(row) FROM journal", [], |_| Ok(()))?;
            Ok(database)
        };
        let database = open().map_err(|error| failure(path, &error))?;
        Ok(Self {
            database,
            end,
            is_failing: false,
            files: [path.into(), log_of(path)].map(|file: PathBuf| (file.clone(), file_id(&file))),
            loss: None,
        })
    }

    /// Hands over each batch after row `after`. It changes no file, whatever it finds.
    pub fn read(
        path: &Path,
        after: u64,
        mut batch: impl FnMut(&[u8]) -> Result<(), String>,
    ) -> Result<Position, StoreError> {
        if !has_content(path) {
            return Err(missing(path));
        }
        let log = Some(log_of(path)).filter(|log| !log.exists());
        let read = read_rows(path, after, &mut batch);
        if let Some(made_by_reading) = log {
            std::fs::remove_file(made_by_reading).ok();
        }
        let read = read.map_err(|error| failure(path, &error))?;
        read.map_err(|cause| StoreError::damaged(path, cause))
    }

    fn write(&mut self, batch: &[u8], revision: u64) -> rusqlite::Result<u64> {
        let last = self.end.row + batch.len().div_ceil(ROW_BYTES) as u64;
        let several = (batch.len() > ROW_BYTES).then(|| self.database.unchecked_transaction());
        let transaction = several.transpose()?;
        let mut insert = self.database.prepare_cached(INSERT)?;
        for (row, entries) in (self.end.row + 1..).zip(batch.chunks(ROW_BYTES)) {
            let (sum, more) = (checksum(row, entries), row < last);
            insert.execute(params![row as i64, revision as i64, more, sum, entries])?;
        }
        transaction.map(|open| open.commit()).transpose()?;
        Ok(last)
    }

    /// Copies a whole journal into a new one.
    pub fn fill(self, rows: impl Iterator<Item = io::Result<Row>>) -> io::Result<()> {
        let transaction = self
            .database
            .unchecked_transaction()
            .map_err(io::Error::other)?;
        for row in rows {
            row?.insert(&transaction).map_err(io::Error::other)?;
        }
        transaction.commit().map_err(io::Error::other)
    }
}

impl Journal for SqliteJournal {
    fn end(&self) -> Position {
        self.end
    }

    fn loss(&self) -> Option<String> {
        self.loss.clone()
    }

    /// A failure that leaves the batch's fate open, as a failed sync does, is settled by writing
    /// the batch again until that works. The world waits meanwhile.
    fn append(&mut self, batch: &[u8], revision: u64) -> Result<(), String> {
        let mut may_have_landed = false;
        loop {
            let written = self.write(batch, revision);
            // SQLite would go on writing to a file that has no name.
            if let Some((path, _)) = self.files.iter().find(|(path, id)| file_id(path) != *id) {
                tracing::error!("{path:?} has been removed or replaced while its world was loaded");
                let loss = "its files on the server have been removed or replaced";
                self.loss = Some(loss.into());
                return Err(loss.into());
            }
            let error = match written {
                Ok(row) => {
                    self.end.row = row;
                    self.end.bytes += batch.len() as u64;
                    if std::mem::take(&mut self.is_failing) {
                        tracing::info!("the journal can be written again");
                    }
                    return Ok(());
                }
                Err(error) => error,
            };
            may_have_landed |= !wrote_nothing(&error);
            if !std::mem::replace(&mut self.is_failing, true) {
                let effect = if may_have_landed {
                    "wait"
                } else {
                    "are refused"
                };
                tracing::error!("cannot write the journal, so edits {effect}: {error}");
            }
            if !may_have_landed {
                return Err(format!("the server cannot write to its disk ({error})"));
            }
            std::thread::sleep(RETRY_PAUSE);
        }
    }
}

/// Each reader has a connection of its own.
pub(super) struct SqliteRows {
    path: PathBuf,
    idle: Mutex<Vec<Connection>>,
    /// Whether a log that is there must stay as it is, since it may be damaged.
    spares_log: bool,
}

impl SqliteRows {
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            idle: Mutex::default(),
            spares_log: false,
        }
    }

    /// For a journal that may not be loaded, and so may not have been checked.
    pub fn unchecked(path: PathBuf) -> Self {
        Self {
            spares_log: true,
            ..Self::new(path)
        }
    }

    fn connect(&self) -> io::Result<Connection> {
        if !has_content(&self.path) {
            let cause = "its journal is missing";
            return Err(io::Error::new(io::ErrorKind::NotFound, cause));
        }
        let spares_log = self.spares_log && log_of(&self.path).exists();
        let database = connect(&self.path).map_err(io::Error::other)?;
        (database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, spares_log))
            .map_err(io::Error::other)?;
        Ok(database)
    }

    fn read<T>(&self, read: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> io::Result<T> {
        let idle = lock(&self.idle).pop();
        let database = idle.map_or_else(|| self.connect(), Ok)?;
        let result = read(&database).map_err(io::Error::other)?;
        let mut idle = lock(&self.idle);
        if idle.len() < IDLE_CONNECTIONS {
            idle.push(database);
        }
        Ok(result)
    }
}

impl Rows for SqliteRows {
    fn end(&self) -> io::Result<(u64, u64)> {
        const LAST: &str = "SELECT row, revision FROM journal ORDER BY row DESC LIMIT 1";
        let last =
            self.read(|database| database.query_one(LAST, [], |row| <(i64, i64)>::try_from(row)));
        last.map(|(row, revision)| (row as u64, revision as u64))
    }

    fn page(&self, first: u64, last: u64) -> io::Result<Vec<Row>> {
        const UP: &str = "SELECT * FROM journal WHERE row BETWEEN ?1 AND ?2 ORDER BY row";
        const DOWN: &str = "SELECT * FROM journal WHERE row BETWEEN ?2 AND ?1 ORDER BY row DESC";
        self.read(|database| {
            let mut select = database.prepare_cached(if first <= last { UP } else { DOWN })?;
            let mut found = select.query([first as i64, last as i64])?;
            let (mut rows, mut bytes) = (Vec::new(), 0);
            while bytes < PAGE_BYTES
                && let Some(row) = found.next()?
            {
                let row = Row::from_sql(row)?;
                bytes += size_of::<Row>() + row.entries.len();
                rows.push(row);
            }
            Ok(rows)
        })
    }
}

impl SearchableRows for SqliteRows {
    /// Revisions rise with rows, so a bisection finds one, and a commit has no index to keep.
    fn last_row_of(&self, revision: u64) -> io::Result<u64> {
        const REACHES: &str = "SELECT revision >= ? FROM journal WHERE row = ?";
        const END: &str =
            "SELECT row FROM journal WHERE row >= ? AND NOT more ORDER BY row LIMIT 1";
        self.read(|database| {
            let _one_view = database.unchecked_transaction()?;
            let mut last = database.prepare_cached("SELECT max(row) FROM journal")?;
            let (mut low, mut high): (i64, i64) = (1, last.query_one([], |row| row.get(0))?);
            let mut reaches = database.prepare_cached(REACHES)?;
            while low < high {
                let middle = low.midpoint(high);
                match reaches.query_one([revision as i64, middle], |row| row.get(0))? {
                    true => high = middle,
                    false => low = middle + 1,
                }
            }
            let mut end = database.prepare_cached(END)?;
            Ok(end.query_one([low], |row| row.get::<_, i64>(0))? as u64)
        })
    }
}

/// SQLite takes an empty file for a new database, and deletes the log beside it.
fn has_content(database: &Path) -> bool {
    database.metadata().is_ok_and(|file| file.len() > 0)
}

/// Whether the error came before the log's commit frame was whole.
fn wrote_nothing(error: &rusqlite::Error) -> bool {
    use ErrorCode::{DatabaseBusy, DiskFull, ReadOnly};
    error.sqlite_error().is_some_and(|error| {
        matches!(error.code, DiskFull | DatabaseBusy | ReadOnly)
            || error.extended_code.get() == ffi::SQLITE_IOERR_WRITE
    })
}

pub(super) fn connect(path: &Path) -> rusqlite::Result<Connection> {
    connect_with(path, OpenFlags::empty())
}

pub(super) fn connect_or_create(path: &Path) -> rusqlite::Result<Connection> {
    // SQLite would make it readable by all, and gives its log the same mode. If this fails, so will that.
    if !path.exists() {
        files::open_to_append(path).ok();
    }
    connect_with(path, OpenFlags::SQLITE_OPEN_CREATE)
}

fn connect_with(path: &Path, flags: OpenFlags) -> rusqlite::Result<Connection> {
    let flags = flags | OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    // A relative path that starts with "file:" would be taken for a URI.
    let path = Path::new(".").join(path);
    if cfg!(unix) {
        // This process's connections then share the log's index in memory: it needs no room on a
        // full disk, and no lock is taken for each commit.
        Connection::open_with_flags_and_vfs(path, flags, c"unix-excl")
    } else {
        Connection::open_with_flags(path, flags)
    }
}

/// The inner error says what is wrong with the content.
fn read_rows(
    path: &Path,
    after: u64,
    batch: &mut dyn FnMut(&[u8]) -> Result<(), String>,
) -> rusqlite::Result<Result<Position, String>> {
    const SELECT: &str =
        "SELECT row, more, checksum, entries FROM journal WHERE row >= ? ORDER BY row";
    let database = connect(path)?;
    database.pragma_update(None, "locking_mode", "EXCLUSIVE")?;
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    let mut select = database.prepare(SELECT)?;
    // The row at which a snapshot ends is read too, to see that the journal reaches that far.
    let mut rows = select.query([after as i64])?;
    let (mut next, mut bytes, mut entries) = (after.max(1), 0, Vec::new());
    while let Some(row) = rows.next()? {
        let (more, piece): (bool, _) = (row.get(1)?, row.get_ref(3)?.as_blob()?);
        if row.get::<_, i64>(0)? != next as i64 {
            return Ok(Err(format!("row {next} is missing")));
        }
        if row.get_ref(2)?.as_blob()? != checksum(next, piece) {
            return Ok(Err(format!("row {next} does not match its checksum")));
        }
        if next > after {
            bytes += piece.len() as u64;
            entries.extend_from_slice(piece);
            if !more && let Err(cause) = batch(&std::mem::take(&mut entries)) {
                return Ok(Err(format!("in row {next}, {cause}")));
            }
        }
        next += 1;
    }
    if next == after.max(1) || !entries.is_empty() {
        return Ok(Err(format!("row {next} is missing")));
    }
    let row = next - 1;
    Ok(Ok(Position { row, bytes }))
}

fn failure(path: &Path, error: &rusqlite::Error) -> StoreError {
    use ErrorCode::{
        CannotOpen, DatabaseBusy, DiskFull, PermissionDenied, ReadOnly, SystemIoFailure,
    };
    let is_cut = |cause: &ffi::Error| cause.extended_code.get() == ffi::SQLITE_IOERR_SHORT_READ;
    match error.sqlite_error_code() {
        _ if error.sqlite_error().is_some_and(is_cut) => StoreError::damaged(path, "it ends early"),
        Some(
            CannotOpen | DatabaseBusy | DiskFull | PermissionDenied | ReadOnly | SystemIoFailure,
        ) => StoreError::unusable(path, error),
        _ => StoreError::damaged(path, error),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_larger_than_a_row_comes_back_whole() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal");
        let written = [vec![1; 10], vec![2; ROW_BYTES + 1], vec![3; 10]];
        let mut journal = SqliteJournal::create(&path).unwrap();
        written
            .iter()
            .for_each(|batch| journal.append(batch, 1).unwrap());
        drop(journal);

        let mut read = Vec::new();
        let end = SqliteJournal::read(&path, 0, |batch| {
            read.push(batch.to_vec());
            Ok(())
        });
        assert_eq!(end.unwrap().row, 4);
        assert!(read == written);
    }
}
