//! One world's folder in a data folder: making it, reading it, and loading it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

use jarvig_journal::JOURNAL;
use jarvig_protocol::BlobHash;
use jarvig_protocol::wire::Role;

use super::journal::{SqliteJournal, SqliteRows};
use super::quota::Quota;
use super::rows::{Position, Row, Rows, checked_rows};
use super::snapshot::{Extent, SNAPSHOT};
use super::watermark::{Acknowledged, Mark, Watermark};
use super::world::{Loaded, Parts};
use super::world_reader::{StoredBlob, WorldReader};
use super::{At, BlobStore, Loader, StoreError, audit, checksum, files, wal};
use crate::journal::{ADMIN, Entry, Grant, Records, SERVER};
use crate::system::random;

pub(super) const BLOBS: &str = "blobs";
/// Marks a backup that no server has started from yet.
pub(super) const BACKUP_MARKER: &str = "backup";
/// The hashes of the invites' tokens, and a checksum. It is there only while the world is not loaded.
const GUESTS: &str = "guests";

#[derive(Clone)]
pub struct FolderWorld {
    path: PathBuf,
    watermark: PathBuf,
    /// A load reads the journal with SQLite's exclusive lock, which other readers wait out here.
    loading: Arc<RwLock<()>>,
}

/// A world that has been read and checked, with nothing written yet.
pub struct ReadWorld {
    loader: Loader,
    snapshot: Extent,
    end: Position,
}

impl FolderWorld {
    pub fn new(path: PathBuf, watermark: PathBuf) -> Self {
        Self {
            path,
            watermark,
            loading: Arc::default(),
        }
    }

    /// Makes an empty folder a copy of a world, and gives the end of its journal.
    pub fn fill(folder: &Path, from: &dyn WorldReader) -> Result<Mark, StoreError> {
        let (blobs, journal) = (folder.join(BLOBS), folder.join(JOURNAL));
        files::make_folder(&blobs).at(&blobs)?;
        if let Some(snapshot) = from.snapshot()? {
            files::copy(snapshot, &folder.join(SNAPSHOT))?;
        }
        SqliteJournal::create(&journal)?.fill(checked_rows(from, 0, from.end()?.0))?;
        for hash in from.blobs()?.into_keys() {
            files::copy(from.open_blob(hash)?, &blobs.join(hash.to_string()))?;
        }
        let mark = Mark::at_end_of(&SqliteRows::new(journal))?;
        files::sync_folder(folder).map(|()| mark).at(folder)
    }

    pub fn is_backup(&self) -> bool {
        self.path.join(BACKUP_MARKER).exists()
    }

    /// False only if the token is known to open nothing here, so that a stranger loads no world.
    pub fn may_admit(&self, token_hash: Option<[u8; 32]>) -> bool {
        let Some(token_hash) = token_hash else {
            return true;
        };
        let file = fs::read(self.path.join(GUESTS)).unwrap_or_default();
        let list = (file.split_last_chunk()).filter(|(list, sum)| checksum(0, list) == **sum);
        list.is_none_or(|(list, _)| list.as_chunks().0.contains(&token_hash))
    }

    /// Without the list, any token merely has the world loaded.
    pub fn write_token_hashes(path: &Path, guests: &[[u8; 32]]) {
        let list = guests.as_flattened();
        files::write(&path.join(GUESTS), &[list, &checksum(0, list)].concat()).ok();
    }

    /// Changes no file, whatever it finds.
    pub fn read(&self) -> Result<ReadWorld, StoreError> {
        let (path, journal) = (&self.path, self.path.join(JOURNAL));
        let acknowledged = self
            .acknowledged()
            .map_err(|error| StoreError::damaged(path, error))?;
        let mut loader = Loader::new(random().at(path)?);
        let name = path.join(SNAPSHOT);
        let snapshot = match self.snapshot().at(&name)? {
            Some(file) => loader.apply_snapshot(BufReader::new(file), &name)?,
            None => Extent::default(),
        };
        let end = {
            let _alone = self.loading.write();
            SqliteJournal::read(&journal, snapshot.row, |batch| loader.apply_batch(batch))?
        };
        let reached = (end.row, loader.session.counters().revision);
        let shortfall = acknowledged.and_then(|known| known.mark.shortfall(reached));
        if let Some(shortfall) = shortfall.or(loader.records.shortfall.take()) {
            return Err(StoreError::damaged(&journal, shortfall));
        }
        loader
            .check()
            .map_err(|fault| StoreError::damaged(path, fault))?;
        Ok(ReadWorld {
            loader,
            snapshot,
            end,
        })
    }

    /// `former_admin` is the hash of the token that the admin had when a backup was taken.
    pub fn open(
        &self,
        read: ReadWorld,
        former_admin: Option<[u8; 32]>,
    ) -> Result<Loaded, StoreError> {
        let (mut loader, end, path) = (read.loader, read.end, &self.path);
        // Some tools that copy a folder leave out the empty folders in it.
        files::make_folder(&path.join(BLOBS)).at(path)?;
        files::sweep(path);
        files::sweep(&path.join(BLOBS));
        files::remove(&path.join(GUESTS)).at(path)?;
        let mut journal = SqliteJournal::open(&path.join(JOURNAL), end)?;
        let rows = SqliteRows::new(path.join(JOURNAL));

        let known = Acknowledged::read(&self.watermark).unwrap_or_default();
        let origin = match &known {
            _ if self.is_backup() => Some("a backup"),
            Some(known) if known.mark.is_in(&rows).at(path)? => None,
            _ => Some("a copy that was put here by hand"),
        };
        if let Some(origin) = origin {
            let revision = loader.session.counters().revision;
            let revoked = known.unwrap_or_default().revoked;
            let former_admin = former_admin.filter(|_| self.is_backup());
            let entries = restoration(&loader.records, origin, revision, former_admin, &revoked);
            loader
                .append(entries, &mut journal)
                .map_err(|cause| StoreError::unusable(path, cause))?;
            tracing::warn!(
                "{path:?} is {origin}, at revision {revision}: its invites wait for `jarvig invites --resume`"
            );
            // The marker goes last: after a kill in between, all this is merely done again.
            let mark = Mark::at_end_of(&rows).at(path)?;
            let known = Acknowledged { mark, revoked };
            known.write(&self.watermark).at(&self.watermark)?;
            files::remove(&path.join(BACKUP_MARKER)).at(path)?;
            files::make_all_private(path);
        } else if let Some(known) = known.filter(|known| known.mark.row < end.row) {
            // Clients are about to see rows that a kill or a power cut kept out of it. On a full
            // disk it stays as it is.
            let mark = Mark::at_end_of(&rows).at(path)?;
            Acknowledged { mark, ..known }.write(&self.watermark).ok();
        }
        let blobs = self.blobs().at(path)?;
        loader.report_missing_blobs(|hash| blobs.contains_key(hash));
        let blob_bytes = blobs.values().map(|blob| blob.bytes).sum();
        let quota = Quota::new(Some(path.clone()), 0, blob_bytes);
        let parts = Parts {
            path: path.clone(),
            blobs: BlobStore::in_folder(path.join(BLOBS), quota),
            journal: Box::new(journal),
            rows: Arc::new(rows),
            watermark: Watermark::open(&self.watermark).at(&self.watermark)?,
            snapshot: read.snapshot,
            lease: None,
        };
        parts.assemble(loader)
    }

    pub fn blob(&self, hash: BlobHash) -> PathBuf {
        self.path.join(BLOBS).join(hash.to_string())
    }

    fn rows<T>(&self, read: impl FnOnce(&SqliteRows) -> T) -> T {
        let _no_load = self.loading.read().unwrap_or_else(PoisonError::into_inner);
        read(&SqliteRows::unchecked(self.path.join(JOURNAL)))
    }
}

impl Rows for FolderWorld {
    fn end(&self) -> io::Result<(u64, u64)> {
        self.rows(|rows| rows.end())
    }

    fn page(&self, first: u64, last: u64) -> io::Result<Vec<Row>> {
        self.rows(|rows| rows.page(first, last))
    }
}

impl WorldReader for FolderWorld {
    fn snapshot(&self) -> io::Result<Option<File>> {
        files::if_there(files::open_whole(&self.path.join(SNAPSHOT)))
    }

    fn blobs(&self) -> io::Result<BTreeMap<BlobHash, StoredBlob>> {
        let (folder, mut blobs) = (fs::read_dir(self.path.join(BLOBS)), BTreeMap::new());
        for entry in files::if_there(folder)?.into_iter().flatten() {
            let entry = entry?;
            if let Ok(hash) = blake3::Hash::from_hex(entry.file_name().as_encoded_bytes()) {
                let Some(file) = files::if_there(entry.path().metadata())? else {
                    continue;
                };
                let (bytes, time) = (file.len(), file.modified()?);
                blobs.insert(BlobHash(hash.into()), StoredBlob { bytes, time });
            }
        }
        Ok(blobs)
    }

    fn open_blob(&self, hash: BlobHash) -> io::Result<Box<dyn Read>> {
        Ok(Box::new(File::open(self.blob(hash))?))
    }

    /// A backup that has been put in a world's place is known to be older.
    fn acknowledged(&self) -> io::Result<Option<Acknowledged>> {
        if self.is_backup() {
            return Ok(None);
        }
        // A read beside the world's thread can meet half of a write.
        Acknowledged::read(&self.watermark).or_else(|_| Acknowledged::read(&self.watermark))
    }

    fn is_foreign(&self) -> bool {
        // A folder of format 1 has no watermarks at all.
        self.is_backup()
            || (!self.watermark.exists() && self.watermark.parent().is_some_and(Path::exists))
    }

    fn salvage(&self, scratch: &Path) -> Option<Box<dyn Rows>> {
        let rows = wal::salvage(&self.path.join(JOURNAL), scratch).ok()?;
        Some(Box::new(rows))
    }
}

/// What a world's journal gains when it is first loaded from a backup or a copy, since any of its
/// invites may have been revoked in the original.
fn restoration(
    records: &Records,
    origin: &str,
    revision: u64,
    former_admin: Option<[u8; 32]>,
    revoked: &[[u8; 32]],
) -> Vec<Entry> {
    let mut entries = records.suspension(revoked);
    if let Some(token_hash) = former_admin {
        let grant = Grant {
            role: Role::Admin,
            token_hash,
        };
        entries.extend([
            Entry::Invite(ADMIN.into(), Some(grant)),
            Entry::Waiting(true, vec![ADMIN.into()]),
        ]);
    }
    let detail =
        format!("all invites: the world was started from {origin}, at revision {revision}");
    entries.push(Entry::Audit(audit::event(SERVER, "suspend", "", &detail)));
    entries
}
