//! The journal: batches of entries, appended to one SQLite table.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, ffi, params};

use super::folder::missing;
use super::{StoreError, checksum};

/// A larger batch takes several rows, of which all but the last have `more` set.
const ROW_BYTES: usize = 16 << 20;
const RETRY_PAUSE: Duration = Duration::from_millis(500);

pub(super) const SCHEMA: &str = "CREATE TABLE journal (
    row INTEGER PRIMARY KEY,
    revision INTEGER NOT NULL,
    more INTEGER NOT NULL,
    checksum BLOB NOT NULL,
    entries BLOB NOT NULL
) STRICT";

pub struct SqliteJournal {
    database: Connection,
    /// Where the journal ends.
    pub end: Position,
    is_failing: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Position {
    pub row: u64,
    /// How much lies between the row at which reading began and this one.
    pub bytes: u64,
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
            Ok(database)
        };
        let database = open().map_err(|error| failure(path, &error))?;
        Ok(Self {
            database,
            end,
            is_failing: false,
        })
    }

    /// Hands over each batch after row `after`. It changes no file, whatever it finds.
    pub fn read(
        path: &Path,
        after: u64,
        mut batch: impl FnMut(&[u8]) -> Result<(), String>,
    ) -> Result<Position, StoreError> {
        // SQLite takes an empty file for a new database, and deletes the log beside it.
        if !path.metadata().is_ok_and(|file| file.len() > 0) {
            return Err(missing(path));
        }
        let mut log = path.as_os_str().to_owned();
        log.push("-wal");
        let log = Some(PathBuf::from(log)).filter(|log| !log.exists());
        let read = read_rows(path, after, &mut batch);
        if let Some(made_by_reading) = log {
            std::fs::remove_file(made_by_reading).ok();
        }
        let read = read.map_err(|error| failure(path, &error))?;
        read.map_err(|cause| StoreError::damaged(path, cause))
    }

    fn write(&mut self, batch: &[u8], revision: u64) -> rusqlite::Result<u64> {
        // Replacing makes it safe to write again a batch that may have landed.
        const INSERT: &str = "INSERT OR REPLACE INTO journal VALUES (?, ?, ?, ?, ?)";
        let last = self.end.row + batch.len().div_ceil(ROW_BYTES) as u64;
        let several = (batch.len() > ROW_BYTES).then(|| self.database.unchecked_transaction());
        let transaction = several.transpose()?;
        let mut insert = self.database.prepare_cached(INSERT)?;
        for (row, entries) in (self.end.row + 1..).zip(batch.chunks(ROW_BYTES)) {
            let sum = checksum(row, entries);
            insert.execute(params![
                row as i64,
                revision as i64,
                row < last,
                sum,
                entries
            ])?;
        }
        transaction.map(|it| it.commit()).transpose()?;
        Ok(last)
    }

    /// See [`Store::append`](crate::authority::Store::append). A failure that leaves the batch's
    /// fate open, as a failed sync does, is settled by writing the batch again until that works.
    /// The world waits meanwhile.
    pub fn append(&mut self, batch: &[u8], revision: u64) -> Result<(), String> {
        let mut may_have_landed = false;
        loop {
            let error = match self.write(batch, revision) {
                Ok(row) => {
                    self.end = Position {
                        row,
                        bytes: self.end.bytes + batch.len() as u64,
                    };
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

/// A row of the table.
pub(super) struct Row {
    pub number: u64,
    pub revision: u64,
    pub more: bool,
    pub checksum: [u8; 16],
    pub entries: Vec<u8>,
}

/// The rows that a journal had at one moment, while more are appended.
pub(super) struct JournalReader {
    database: Connection,
    pub last_row: u64,
    /// The world's, after the last row.
    pub revision: u64,
}

impl JournalReader {
    /// About the most that one read transaction takes.
    const READ_BYTES: usize = 1 << 20;

    pub fn open(path: &Path) -> io::Result<Self> {
        const LAST: &str = "SELECT row, revision FROM journal ORDER BY row DESC LIMIT 1";
        let database = connect(path).map_err(io::Error::other)?;
        let last = database.query_one(LAST, [], |row| <(i64, i64)>::try_from(row));
        let (last_row, revision) = last.map_err(io::Error::other)?;
        Ok(Self {
            database,
            last_row: last_row as u64,
            revision: revision as u64,
        })
    }

    /// One row or more, all intact. No transaction is open on return.
    pub fn rows_from(&self, first: u64) -> io::Result<Vec<Row>> {
        let rows = self.select(first).map_err(io::Error::other)?;
        let is_intact = |(number, row): &(u64, &Row)| {
            row.number == *number && row.checksum == checksum(*number, &row.entries)
        };
        let intact = (first..).zip(&rows).take_while(is_intact).count();
        if intact < rows.len().max(1) {
            let cause = format!("row {} of the journal is damaged", first + intact as u64);
            return Err(io::Error::other(cause));
        }
        Ok(rows)
    }

    fn select(&self, first: u64) -> rusqlite::Result<Vec<Row>> {
        const SELECT: &str = "SELECT row, revision, more, checksum, entries FROM journal
            WHERE row BETWEEN ? AND ? ORDER BY row";
        let mut select = self.database.prepare_cached(SELECT)?;
        let mut found = select.query([first as i64, self.last_row as i64])?;
        let (mut rows, mut bytes) = (Vec::new(), 0);
        while bytes < Self::READ_BYTES
            && let Some(row) = found.next()?
        {
            let row = Row {
                number: row.get::<_, i64>(0)? as u64,
                revision: row.get::<_, i64>(1)? as u64,
                more: row.get(2)?,
                checksum: row.get(3)?,
                entries: row.get(4)?,
            };
            bytes += size_of::<Row>() + row.entries.len();
            rows.push(row);
        }
        Ok(rows)
    }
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
    Ok(Ok(Position {
        row: next - 1,
        bytes,
    }))
}

fn failure(path: &Path, error: &rusqlite::Error) -> StoreError {
    use ErrorCode::{
        CannotOpen, DatabaseBusy, DiskFull, PermissionDenied, ReadOnly, SystemIoFailure,
    };
    match error.sqlite_error_code() {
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
