//! How far a world's journal was acknowledged, and which tokens were revoked, kept apart from the
//! journal. It shows when the journal has lost its end, which SQLite cannot tell from a write that
//! a kill cut short, and when it has been put back from a copy.
//!
//! The file is a row's number, revision and checksum, a checksum of those, and then the hashes of
//! the revoked tokens. It is written after each commit and before any reply, so it is never ahead of
//! the journal, and exact after a kill. It is synced only around revocations and at the end: after
//! a power cut it may lag, which costs nothing unless the journal was damaged too.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use super::rows::{ROW_BYTES, Row, Rows};
use super::{checksum, files};

/// The folder of them, in a data folder or a cache.
pub(super) const WATERMARKS: &str = "watermarks";
const HEAD_BYTES: usize = 48;

/// The last row of a journal. The default is reached by every journal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mark {
    pub row: u64,
    pub revision: u64,
    pub checksum: [u8; 16],
}

impl Mark {
    pub fn at_end_of(rows: &dyn Rows) -> io::Result<Self> {
        let (row, revision) = rows.end()?;
        let last = rows.page(row, row)?.pop();
        let checksum = last.map_or([0; 16], |last| last.checksum);
        Ok(Self {
            row,
            revision,
            checksum,
        })
    }

    /// For a batch that ends at this row.
    pub fn after(batch: &[u8], row: u64, revision: u64) -> Self {
        let checksum = checksum(row, batch.chunks(ROW_BYTES).next_back().unwrap_or_default());
        Self {
            row,
            revision,
            checksum,
        }
    }

    /// Whether a journal has this very row.
    pub fn is_in(&self, rows: &dyn Rows) -> io::Result<bool> {
        let is_same = |row: Row| row.checksum == self.checksum;
        Ok(self.row == 0 || rows.page(self.row, self.row)?.pop().is_some_and(is_same))
    }

    /// Names what a journal lacks that ends at this row and revision, if it lacks anything.
    pub fn shortfall(&self, (row, revision): (u64, u64)) -> Option<String> {
        let what = match self.revision.saturating_sub(revision) {
            _ if row >= self.row => return None,
            0 => format!(
                "records after revision {revision}, such as invites, checkpoints or locks, are"
            ),
            1 => format!("revision {} is", self.revision),
            _ => format!("revisions {} to {} are", revision + 1, self.revision),
        };
        Some(format!("{what} missing, though acknowledged"))
    }

    fn to_bytes(self) -> Vec<u8> {
        let [row, revision] = [self.row, self.revision].map(u64::to_le_bytes);
        let head = [&row[..], &revision, &self.checksum].concat();
        [&head[..], &checksum(0, &head)].concat()
    }

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (row, rest) = bytes.split_first_chunk()?;
        let (revision, rest) = rest.split_first_chunk()?;
        let (row, revision) = (u64::from_le_bytes(*row), u64::from_le_bytes(*revision));
        Some(Self {
            row,
            revision,
            checksum: *rest.first_chunk()?,
        })
        .filter(|mark| mark.to_bytes() == bytes)
    }
}

/// What a watermark's file says.
#[derive(Clone, Debug, Default)]
pub struct Acknowledged {
    pub mark: Mark,
    pub revoked: Vec<[u8; 32]>,
}

impl Acknowledged {
    pub fn read(path: &Path) -> io::Result<Option<Self>> {
        let Some(bytes) = files::if_there(fs::read(path))? else {
            return Ok(None);
        };
        let (head, revoked) = bytes.split_at(HEAD_BYTES.min(bytes.len()));
        let cause = "its watermark does not match its checksum";
        let damaged = || io::Error::new(io::ErrorKind::InvalidData, cause);
        let mark = Mark::from_bytes(head).ok_or_else(damaged)?;
        let revoked = revoked.as_chunks().0.into();
        Ok(Some(Self { mark, revoked }))
    }

    pub fn write(&self, path: &Path) -> io::Result<()> {
        path.parent().map_or(Ok(()), files::make_folder)?;
        let bytes = [&self.mark.to_bytes(), self.revoked.as_flattened()].concat();
        files::write(path, &bytes)
    }
}

/// The file of a loaded world. A failure to write it is logged, and stops no edit.
pub struct Watermark {
    file: File,
    is_revoking: AtomicBool,
    is_failing: AtomicBool,
}

impl Watermark {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self {
            file: File::options().write(true).open(path)?,
            is_revoking: AtomicBool::new(false),
            is_failing: AtomicBool::new(false),
        })
    }

    pub fn advance(&self, mark: Mark) {
        self.report(self.write_at(0, &mark.to_bytes()));
        if self.is_revoking.swap(false, Ordering::Relaxed) {
            self.sync();
        }
    }

    /// Call it before the commit that revokes the token.
    pub fn revoke(&self, token_hash: [u8; 32]) {
        self.is_revoking.store(true, Ordering::Relaxed);
        // A hash that a full disk has cut short is written over.
        let end = |length: u64| length - length.saturating_sub(HEAD_BYTES as u64) % 32;
        let offset = self.file.metadata().map(|file| end(file.len()));
        self.report(offset.and_then(|offset| self.write_at(offset, &token_hash)));
    }

    pub fn sync(&self) {
        self.report(self.file.sync_data());
    }

    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        (&self.file).seek(SeekFrom::Start(offset))?;
        (&self.file).write_all(bytes)
    }

    fn report(&self, result: io::Result<()>) {
        let was_failing = self.is_failing.swap(result.is_err(), Ordering::Relaxed);
        if let (Err(error), false) = (result, was_failing) {
            tracing::error!(
                "cannot write the watermark, so damage to the journal's end could go unseen: {error}"
            );
        }
    }
}
