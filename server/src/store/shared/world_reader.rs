//! Reading a shared world, which takes no lease.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use foldhash::HashMap;
use jarvig_protocol::BlobHash;
use jarvig_protocol::blob::BlobInfo;

use super::Backend;
use super::database::{Database, column};
use crate::store::rows::{PAGE_BYTES, Row, Rows, SearchableRows};
use crate::store::world_reader::{StoredBlob, WorldReader};
use crate::store::{Collected, files};

/// The most rows that a read looks at.
const PAGE_ROWS: u64 = 4096;
/// For a statement that goes through a whole journal.
const LONG_PATIENCE: Duration = Duration::from_secs(600);

#[derive(Clone)]
pub struct SharedWorld {
    pub(super) backend: Arc<Backend>,
    pub id: i64,
}

impl SharedWorld {
    pub fn database(&self) -> &Database {
        &self.backend.database
    }

    /// The folder of its objects. A world's name is in no key.
    pub fn folder(&self) -> String {
        format!("worlds/{:016x}", self.id)
    }

    pub fn key(&self, object: &str) -> String {
        format!("{}/{object}", self.folder())
    }

    /// What each blob is. One whose header is damaged counts as absent.
    pub fn catalog(&self) -> io::Result<HashMap<BlobHash, BlobInfo>> {
        const LIST: &str = "SELECT hash, header FROM jarvig_blobs WHERE world = $1";
        let mut catalog = HashMap::default();
        for row in self.database().query(LIST, &[&self.id])? {
            let header = column::<&[u8]>(&row, 1)?;
            if let Ok(info) = BlobInfo::from_header(header) {
                catalog.insert(BlobHash(array(&row, 0)?), info);
            }
        }
        Ok(catalog)
    }

    /// The bytes of its journal, and of its blobs.
    pub fn sizes(&self) -> io::Result<(u64, u64)> {
        const SUM: &str = "SELECT (SELECT coalesce(sum(length(entries)), 0)::bigint FROM jarvig_journal WHERE world = $1),
            (SELECT coalesce(sum(bytes), 0)::bigint FROM jarvig_blobs WHERE world = $1)";
        let rows = self
            .database()
            .query_within(LONG_PATIENCE, SUM, &[&self.id])?;
        let row = rows.first().ok_or(io::ErrorKind::InvalidData)?;
        Ok((count(row, 0)?, count(row, 1)?))
    }

    pub fn fetch_blob(&self, hash: BlobHash, out: &mut impl Write) -> io::Result<()> {
        self.backend.objects.get(&self.blob_key(hash)?, out)
    }

    /// False also if the object store cannot say.
    pub fn has_blob(&self, hash: BlobHash, bytes: u64) -> bool {
        let size = self
            .blob_key(hash)
            .and_then(|key| self.backend.objects.size(&key));
        size.is_ok_and(|size| size == bytes)
    }

    fn blob_key(&self, hash: BlobHash) -> io::Result<String> {
        const FIND: &str = "SELECT object FROM jarvig_blobs WHERE world = $1 AND hash = $2";
        let objects: Vec<String> = self.database().list(FIND, &[&self.id, &&hash.0[..]])?;
        Ok(self.key(objects.first().ok_or(io::ErrorKind::NotFound)?))
    }

    /// For a world that has no name, and whose last writer is fenced off.
    pub fn remove_draft(&self, collected: &mut Collected) -> io::Result<()> {
        const REMOVE: &str = "WITH journal AS (DELETE FROM jarvig_journal WHERE world = $1),
                blobs AS (DELETE FROM jarvig_blobs WHERE world = $1)
            DELETE FROM jarvig_worlds WHERE id = $1";
        for (object, bytes) in self.backend.objects.list(&self.folder())? {
            self.backend.objects.delete(&self.key(&object))?;
            collected.add(bytes);
        }
        self.database()
            .query_within(LONG_PATIENCE, REMOVE, &[&self.id])?;
        Ok(())
    }

    /// A file with no name.
    fn download(&self, fetch: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<File> {
        let mut file = tempfile::tempfile_in(&self.backend.scratch)?;
        fetch(&mut file)?;
        file.rewind().map(|()| file)
    }
}

fn array<const N: usize>(row: &tokio_postgres::Row, index: usize) -> io::Result<[u8; N]> {
    column::<&[u8]>(row, index)?
        .try_into()
        .map_err(io::Error::other)
}

fn count(row: &tokio_postgres::Row, index: usize) -> io::Result<u64> {
    column::<i64>(row, index).map(|number| number as u64)
}

impl Rows for SharedWorld {
    fn end(&self) -> io::Result<(u64, u64)> {
        const LAST: &str = "SELECT number, revision FROM jarvig_journal WHERE world = $1 ORDER BY number DESC LIMIT 1";
        let row = self.database().query_one(LAST, &[&self.id])?;
        Ok((count(&row, 0)?, count(&row, 1)?))
    }

    fn page(&self, first: u64, last: u64) -> io::Result<Vec<Row>> {
        let (order, range) = match first <= last {
            true => ("ASC", [first, last.min(first + PAGE_ROWS)]),
            false => ("DESC", [last.max(first.saturating_sub(PAGE_ROWS)), first]),
        };
        let select = format!(
            "SELECT number, revision, more, checksum, entries FROM (
                SELECT *, sum(length(entries)) OVER (ORDER BY number {order}) - length(entries) AS before
                FROM jarvig_journal WHERE world = $1 AND number BETWEEN $2 AND $3) page
            WHERE before < {PAGE_BYTES} ORDER BY number {order}"
        );
        let [low, high] = range.map(|number| number as i64);
        let rows = self.database().query(&select, &[&self.id, &low, &high])?;
        let read = |row| {
            Ok(Row {
                number: count(row, 0)?,
                revision: count(row, 1)?,
                more: column(row, 2)?,
                checksum: array(row, 3).unwrap_or_default(),
                entries: column(row, 4)?,
            })
        };
        rows.iter().map(read).collect()
    }
}

impl SearchableRows for SharedWorld {
    fn last_row_of(&self, revision: u64) -> io::Result<u64> {
        const FIND: &str = "SELECT number FROM jarvig_journal
            WHERE world = $1 AND revision >= $2 AND NOT more ORDER BY revision, number LIMIT 1";
        let row = self
            .database()
            .query_one(FIND, &[&self.id, &(revision as i64)])?;
        count(&row, 0)
    }
}

impl WorldReader for SharedWorld {
    /// One that is replaced while it is read counts as absent.
    fn snapshot(&self) -> io::Result<Option<File>> {
        const FIND: &str = "SELECT snapshot FROM jarvig_worlds WHERE id = $1";
        let row = self.database().query_one(FIND, &[&self.id])?;
        let Some(object) = column(&row, 0)? else {
            return Ok(None);
        };
        files::if_there(self.download(|file| self.backend.objects.get(&self.key(object), file)))
    }

    fn blobs(&self) -> io::Result<BTreeMap<BlobHash, StoredBlob>> {
        // By the database's clock, which may differ from this machine's.
        const LIST: &str = "SELECT hash, bytes, extract(epoch FROM now() - stored)::float8
            FROM jarvig_blobs WHERE world = $1";
        let (rows, now) = (self.database().query(LIST, &[&self.id])?, SystemTime::now());
        let read = |row| {
            let age = Duration::try_from_secs_f64(column(row, 2)?).unwrap_or_default();
            let (bytes, time) = (count(row, 1)?, now.checked_sub(age).unwrap_or(now));
            Ok((BlobHash(array(row, 0)?), StoredBlob { bytes, time }))
        };
        rows.iter().map(read).collect()
    }

    fn open_blob(&self, hash: BlobHash) -> io::Result<Box<dyn Read>> {
        Ok(Box::new(self.download(|file| self.fetch_blob(hash, file))?))
    }
}
