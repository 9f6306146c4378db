//! A journal's rows, as SQLite holds them and as a backup sends them. The server and the program
//! that writes a backup both use it. This is the product's inside: nothing here is kept stable.

use std::io::{self, Write};

use rusqlite::{Connection, params};

/// The name of a journal in its world's folder.
pub const JOURNAL: &str = "journal.sqlite";
/// A larger batch takes several rows, of which all but the last have `more` set.
pub const ROW_BYTES: usize = 16 << 20;

/// Makes the one table of a journal.
pub const SCHEMA: &str = "CREATE TABLE journal (
    row INTEGER PRIMARY KEY,
    revision INTEGER NOT NULL,
    more INTEGER NOT NULL,
    checksum BLOB NOT NULL,
    entries BLOB NOT NULL
) STRICT";

/// Replacing makes it safe to write again a batch that may have landed.
pub const INSERT: &str = "INSERT OR REPLACE INTO journal VALUES (?, ?, ?, ?, ?)";

/// A batch of entries, or a part of one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// From 1, with no gaps.
    pub number: u64,
    /// The world's, after the row's batch.
    pub revision: u64,
    /// Whether the batch goes on in the next row.
    pub more: bool,
    /// Of the entries and the number.
    pub checksum: [u8; 16],
    /// At most [`ROW_BYTES`].
    pub entries: Vec<u8>,
}

impl Row {
    /// The rows of a batch that follows row `after`.
    pub fn of_batch(batch: &[u8], after: u64, revision: u64) -> Vec<Self> {
        let last = after + batch.len().div_ceil(ROW_BYTES) as u64;
        let row = |(number, entries): (u64, &[u8])| Self {
            number,
            revision,
            more: number < last,
            checksum: checksum(number, entries),
            entries: entries.into(),
        };
        (after + 1..)
            .zip(batch.chunks(ROW_BYTES))
            .map(row)
            .collect()
    }

    /// Whether it matches its checksum.
    pub fn is_intact(&self) -> bool {
        self.checksum == checksum(self.number, &self.entries)
    }

    /// Fails unless what was found is this row, and intact.
    pub fn checked(found: Option<Self>, number: u64) -> io::Result<Self> {
        let is_intact = |row: &Self| row.number == number && row.is_intact();
        let damaged = || io::Error::other(format!("row {number} of the journal is damaged"));
        found.filter(is_intact).ok_or_else(damaged)
    }

    /// Reads a result of `SELECT * FROM journal`.
    pub fn from_sql(row: &rusqlite::Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self {
            number: row.get::<_, i64>(0)? as u64,
            revision: row.get::<_, i64>(1)? as u64,
            more: row.get(2)?,
            checksum: row.get(3)?,
            entries: row.get(4)?,
        })
    }

    /// Stores it as it is, intact or not.
    pub fn insert(&self, database: &Connection) -> rusqlite::Result<()> {
        let (number, revision) = (self.number as i64, self.revision as i64);
        let values = params![number, revision, self.more, self.checksum, self.entries];
        database.prepare_cached(INSERT)?.execute(values).map(drop)
    }

    /// Writes it as a backup sends it: number, revision, `more`, checksum, the length of the entries
    /// and the entries. Numbers are little-endian.
    pub fn encode(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(&self.number.to_le_bytes())?;
        out.write_all(&self.revision.to_le_bytes())?;
        out.write_all(&[self.more.into()])?;
        out.write_all(&self.checksum)?;
        out.write_all(&(self.entries.len() as u32).to_le_bytes())?;
        out.write_all(&self.entries)
    }

    /// How many bytes [`Self::encode`] writes.
    pub fn encoded_len(&self) -> usize {
        8 + 8 + 1 + 16 + 4 + self.entries.len()
    }

    /// Reads an [encoded](Self::encode) row up to its entries. Gives it without them, their length,
    /// and the bytes that follow; `None` if `bytes` end before the entries begin.
    pub fn decode_head(bytes: &[u8]) -> Option<(Self, usize, &[u8])> {
        let (number, rest) = bytes.split_first_chunk()?;
        let (revision, rest) = rest.split_first_chunk()?;
        let (more, rest) = rest.split_first()?;
        let (checksum, rest) = rest.split_first_chunk()?;
        let (length, rest) = rest.split_first_chunk()?;
        let row = Self {
            number: u64::from_le_bytes(*number),
            revision: u64::from_le_bytes(*revision),
            more: *more != 0,
            checksum: *checksum,
            entries: Vec::new(),
        };
        Some((row, u32::from_le_bytes(*length) as usize, rest))
    }
}

/// The checksum of the `index`th piece of a file, which also fails for a piece out of its place.
pub fn checksum(index: u64, bytes: &[u8]) -> [u8; 16] {
    let mut sum = [0; 16];
    let mut hasher = blake3::Hasher::new();
    hasher.update(bytes).update(&index.to_le_bytes());
    sum.copy_from_slice(&hasher.finalize().as_bytes()[..16]);
    sum
}
