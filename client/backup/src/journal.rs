//! A journal is sent as its rows, back to back, and SQLite writes them here. To copy the file itself
//! would need room on the server's disk, or one read transaction for as long as the backup takes.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::path::Path;

use jarvig_journal::{JOURNAL, ROW_BYTES, Row, SCHEMA};
use jarvig_protocol::wire::BackupPiece;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, OpenFlags};

pub(super) fn is_journal(path: &Path) -> bool {
    path.ends_with(JOURNAL)
}

/// Takes encoded rows, split anywhere, and stores them.
pub(super) struct JournalWriter {
    database: Connection,
    /// The start of a row whose end has not come yet.
    partial: Vec<u8>,
}

impl JournalWriter {
    /// `path` is absolute, and an empty file. The caller syncs it.
    pub fn create(path: &Path) -> io::Result<Self> {
        // Nobody else knows of the file, so it needs no locks, which some network drives lack. An
        // unfinished one is thrown away, so it needs no rollback either.
        const VFS: &str = if cfg!(unix) {
            "unix-none"
        } else {
            "win32-none"
        };
        const BEGIN: &str = "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = OFF;
            PRAGMA synchronous = OFF; BEGIN";
        let create = || {
            let database =
                Connection::open_with_flags_and_vfs(path, OpenFlags::SQLITE_OPEN_READ_WRITE, VFS)?;
            database.execute_batch(BEGIN)?;
            database.execute_batch(SCHEMA).map(|()| database)
        };
        Ok(Self {
            database: create().map_err(io::Error::other)?,
            partial: Vec::new(),
        })
    }

    /// Leaves the file as a server expects it.
    pub fn finish(self) -> io::Result<()> {
        if !self.partial.is_empty() {
            return Err(io::Error::other("the server's journal ends within a row"));
        }
        const END: &str = "COMMIT; PRAGMA journal_mode = WAL";
        self.database.execute_batch(END).map_err(io::Error::other)?;
        (self.database.close()).map_err(|(_, error)| io::Error::other(error))
    }

    /// Stores a partial row too, filled up with zeros, so that its start need not be fetched again.
    pub fn suspend(self) -> rusqlite::Result<()> {
        if let Some((mut row, length, start)) = Row::decode_head(&self.partial) {
            row.entries = start.into();
            row.entries.resize(length, 0);
            row.insert(&self.database)?;
        }
        self.database.execute_batch("COMMIT")
    }
}

impl Write for JournalWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.partial.extend_from_slice(bytes);
        let mut rest = &self.partial[..];
        while let Some((mut row, length, after_head)) = Row::decode_head(rest) {
            if length > ROW_BYTES {
                return Err(io::Error::other(
                    "the server's journal has a row that is too large",
                ));
            }
            let Some((entries, after_row)) = after_head.split_at_checked(length) else {
                break;
            };
            (row.entries, rest) = (entries.into(), after_row);
            row.insert(&self.database).map_err(io::Error::other)?;
        }
        let stored = self.partial.len() - rest.len();
        self.partial.drain(..stored);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Gives a stored journal's rows, encoded as a server sends them.
pub(super) struct JournalReader {
    database: Connection,
    last_row: i64,
    encoded: VecDeque<u8>,
}

impl JournalReader {
    /// It changes nothing in the journal's folder.
    pub fn open(path: &Path) -> io::Result<Self> {
        let path = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let database = Connection::open_with_flags(format!("file:{path}?immutable=1"), flags);
        Ok(Self {
            database: database.map_err(io::Error::other)?,
            last_row: 0,
            encoded: VecDeque::new(),
        })
    }

    fn read_rows(&mut self) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
        const SELECT: &str = "SELECT * FROM journal WHERE row > ? ORDER BY row";
        let mut select = self.database.prepare_cached(SELECT)?;
        for row in select.query_map([self.last_row], Row::from_sql)? {
            let row = row?;
            // A damaged page can claim any number, and the next read must not go back.
            self.last_row = (row.number as i64).max(self.last_row.saturating_add(1));
            row.encode(&mut self.encoded)?;
            if self.encoded.len() >= BackupPiece::DATA_BYTES {
                break;
            }
        }
        Ok(())
    }
}

impl Read for JournalReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.encoded.is_empty() {
            self.read_rows().map_err(io::Error::other)?;
        }
        self.encoded.read(buffer)
    }
}
