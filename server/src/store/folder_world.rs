//! One world's folder in a data folder: making it, reading it, and loading it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

use jarvig_protocol::BlobHash;

use super::folder::missing;
use super::journal::{SqliteJournal, SqliteRows};
use super::rows::{Journal, Row, Rows, checked_rows};
use super::shelf::{Shelf, StoredBlob};
use super::world::{Loaded, Parts};
use super::{At, BlobStore, Entry, Loader, StoreError, checksum, files, random, snapshot};
use crate::authority::Records;

pub(super) const JOURNAL: &str = "journal.sqlite";
pub(super) const SNAPSHOT: &str = "snapshot";
pub(super) const BLOBS: &str = "blobs";
/// Marks a backup that no server has started from yet.
pub(super) const BACKUP_MARKER: &str = "backup";
/// The hashes of the invites' tokens, and a checksum. It is there only while the world is not loaded.
const GUESTS: &str = "guests";

#[derive(Clone)]
pub struct FolderWorld {
    path: PathBuf,
    /// A load reads the journal with SQLite's exclusive lock, which other readers wait out here.
    loading: Arc<RwLock<()>>,
}

impl FolderWorld {
    pub fn new(path: PathBuf) -> Self {
        let loading = Arc::default();
        Self { path, loading }
    }

    /// Builds the world beside its place, then renames it, so that no half-made one is ever there.
    pub fn create(&self, from: &dyn Shelf) -> Result<(), StoreError> {
        let (path, draft) = (&self.path, self.path.with_extension("new"));
        if draft.exists() {
            fs::remove_dir_all(&draft).at(&draft)?;
        }
        let blobs = draft.join(BLOBS);
        files::make_folder(&blobs).at(&blobs)?;
        if let Some(snapshot) = from.snapshot().at(&draft)? {
            files::copy(snapshot, &draft.join(SNAPSHOT)).at(&draft)?;
        }
        let rows = checked_rows(from, 0, from.end().at(&draft)?.0);
        SqliteJournal::create(&draft.join(JOURNAL))?
            .fill(rows)
            .at(&draft)?;
        for hash in from.blobs().at(&blobs)?.into_keys() {
            let copy = |blob| files::copy(blob, &blobs.join(hash.to_string()));
            from.open_blob(hash).and_then(copy).at(&blobs)?;
        }
        files::sync_folder(&draft)
            .and_then(|()| fs::rename(&draft, path))
            .at(path)?;
        path.parent().map_or(Ok(()), files::sync_folder).at(path)
    }

    /// False only if the token is known to open nothing here, so that a stranger loads no world.
    pub fn may_admit(&self, token_hash: [u8; 32]) -> bool {
        let file = fs::read(self.path.join(GUESTS)).unwrap_or_default();
        let list = (file.split_last_chunk()).filter(|(list, sum)| checksum(0, list) == **sum);
        list.is_none_or(|(list, _)| list.as_chunks().0.contains(&token_hash))
    }

    /// Without the list, the next to knock merely has the world loaded.
    pub fn leave_guest_list(path: &Path, guests: &[[u8; 32]]) {
        let list = guests.as_flattened();
        files::write(&path.join(GUESTS), &[list, &checksum(0, list)].concat()).ok();
    }

    /// Reads and checks everything before it writes anything.
    pub fn load(&self) -> Result<Loaded, StoreError> {
        let (path, journal_file) = (&self.path, self.path.join(JOURNAL));
        let mut loader = Loader::new(random().at(path)?);
        let snapshot = snapshot::read(&path.join(SNAPSHOT), |entry| loader.apply(entry))?;
        let end = {
            let _alone = self.loading.write();
            SqliteJournal::read(&journal_file, snapshot.row, |it| loader.apply_batch(it))?
        };
        (loader.session.world().audit()).map_err(|fault| StoreError::damaged(path, fault))?;
        let mut named = loader.stored_blobs().map(|hash| self.blob(hash));
        if let Some(lost) = named.find(|file| !file.is_file()) {
            return Err(missing(&lost));
        }
        drop(named);

        // Some tools that copy a folder leave out the empty folders in it.
        files::make_folder(&path.join(BLOBS)).at(path)?;
        files::sweep(path);
        files::sweep(&path.join(BLOBS));
        if path.join(GUESTS).exists() {
            files::remove(&path.join(GUESTS)).at(path)?;
        }
        let mut journal = SqliteJournal::open(&journal_file, end)?;
        let (marker, revision) = (path.join(BACKUP_MARKER), loader.session.counters().revision);
        if marker.exists() {
            begin_timeline(&marker, &mut journal, &mut loader.records, revision)?;
        }
        let parts = Parts {
            path: path.clone(),
            blobs: BlobStore::in_folder(path.join(BLOBS)),
            journal: Box::new(journal),
            rows: Arc::new(SqliteRows::new(journal_file)),
            snapshot_bytes: snapshot.bytes,
            lease: None,
        };
        parts.assemble(loader)
    }

    pub fn blob(&self, hash: BlobHash) -> PathBuf {
        self.path.join(BLOBS).join(hash.to_string())
    }

    fn read<T>(&self, read: impl FnOnce(&SqliteRows) -> T) -> T {
        let _no_load = self.loading.read().unwrap_or_else(PoisonError::into_inner);
        read(&SqliteRows::new(self.path.join(JOURNAL)))
    }
}

impl Rows for FolderWorld {
    fn end(&self) -> io::Result<(u64, u64)> {
        self.read(|rows| rows.end())
    }

    fn page(&self, first: u64, last: u64) -> io::Result<Vec<Row>> {
        self.read(|rows| rows.page(first, last))
    }

    fn last_row_of(&self, revision: u64) -> io::Result<u64> {
        self.read(|rows| rows.last_row_of(revision))
    }
}

impl Shelf for FolderWorld {
    fn snapshot(&self) -> io::Result<Option<File>> {
        files::if_there(files::open_whole(&self.path.join(SNAPSHOT)))
    }

    fn blobs(&self) -> io::Result<BTreeMap<BlobHash, StoredBlob>> {
        let (folder, mut blobs) = (fs::read_dir(self.path.join(BLOBS)), BTreeMap::new());
        for entry in files::if_there(folder)?.into_iter().flatten() {
            let entry = entry?;
            if let Ok(hash) = blake3::Hash::from_hex(entry.file_name().as_encoded_bytes()) {
                let file = entry.path().metadata()?;
                let (bytes, time) = (file.len(), file.modified()?);
                blobs.insert(BlobHash(hash.into()), StoredBlob { bytes, time });
            }
        }
        Ok(blobs)
    }

    fn open_blob(&self, hash: BlobHash) -> io::Result<Box<dyn Read>> {
        Ok(Box::new(File::open(self.blob(hash))?))
    }
}

/// The marker goes last: a kill in between costs only one more timeline at the next start.
fn begin_timeline(
    marker: &Path,
    journal: &mut SqliteJournal,
    records: &mut Records,
    revision: u64,
) -> Result<(), StoreError> {
    let mut timeline = records.timeline.clone();
    timeline.ancestors.push((timeline.id, revision));
    timeline.id = u64::from_le_bytes(random().at(marker)?);
    let (entry, mut batch) = (Entry::Timeline(timeline), Vec::new());
    entry.encode_into(&mut batch);
    journal
        .append(&batch, revision)
        .map_err(|cause| StoreError::unusable(marker, cause))?;
    records.apply(entry);
    tracing::info!("this is a backup: a new timeline begins after revision {revision}");
    files::remove(marker).at(marker)
}
