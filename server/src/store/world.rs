//! One world's folder: making it, loading it, and keeping its snapshot fresh.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;

use jarvig_protocol::BlobHash;
use jarvig_world::{BlobCatalog, Template};

use super::archive::SqliteArchive;
use super::folder::missing;
use super::index::{Index, Indexer};
use super::journal::SqliteJournal;
use super::{At, BlobStore, Entry, Loader, StoreError, files, first_batch, random, snapshot};
use crate::authority::{Archive, Authority, Image, Records, Store};
use crate::background;
use crate::host::unix_millis;

pub(super) const JOURNAL: &str = "journal.sqlite";
pub(super) const SNAPSHOT: &str = "snapshot";
pub(super) const BLOBS: &str = "blobs";
const INDEX: &str = "index.sqlite";
/// Marks a backup that no server has started from yet.
pub(super) const BACKUP_MARKER: &str = "backup";

/// A snapshot is taken when the journal has grown by this much, or by the size of the last
/// snapshot if that is more. So a start reads at most about twice the world's size.
const SNAPSHOT_AFTER_BYTES: u64 = 4 << 20;

pub struct WorldStore {
    pub blobs: Arc<BlobStore>,
    journal: SqliteJournal,
    archive: Arc<SqliteArchive>,
    indexer: Indexer,
    path: PathBuf,
    /// The journal's `end.bytes` when the last snapshot was begun.
    snapshot_begun_at: u64,
    snapshot_bytes: u64,
    snapshot_writer: Option<JoinHandle<Option<u64>>>,
}

impl WorldStore {
    /// Builds the world beside `path`, then renames it, so that no half-made world is ever there.
    pub(super) fn create(path: &Path, template: Template) -> Result<(), StoreError> {
        let draft = path.with_extension("new");
        if draft.exists() {
            fs::remove_dir_all(&draft).at(&draft)?;
        }
        let blobs = draft.join(BLOBS);
        files::make_folder(&blobs).at(&blobs)?;
        for bytes in template.blobs() {
            files::write(&blobs.join(BlobHash::of(&bytes).to_string()), &bytes).at(&blobs)?;
        }
        let batch = first_batch(template, random().at(path)?, unix_millis());
        let batch = batch.map_err(|cause| StoreError::unusable(path, cause))?;
        let appended = SqliteJournal::create(&draft.join(JOURNAL))?.append(&batch, 1);
        appended.map_err(|cause| StoreError::unusable(&draft, cause))?;
        files::sync_folder(&draft)
            .and_then(|()| fs::rename(&draft, path))
            .at(path)?;
        path.parent().map_or(Ok(()), files::sync_folder).at(path)
    }

    /// Reads and checks everything before it writes anything.
    pub(super) fn open(
        path: &Path,
        admin_token_hash: [u8; 32],
    ) -> Result<(Self, Authority), StoreError> {
        let (mut loader, journal_file) = (Loader::new(random().at(path)?), path.join(JOURNAL));
        let snapshot = snapshot::read(&path.join(SNAPSHOT), |entry| loader.apply(entry))?;
        let end = SqliteJournal::read(&journal_file, snapshot.row, |batch| {
            loader.apply_batch(batch)
        })?;
        let Loader {
            session,
            mut records,
            blobs: named,
        } = loader;
        (session.world().audit()).map_err(|fault| StoreError::damaged(path, fault))?;
        let blobs = BlobStore::new(path.join(BLOBS), named);
        if let Some(lost) = blobs.first_lost() {
            return Err(missing(&lost));
        }

        // Some tools that copy a folder leave out the empty folders in it.
        files::make_folder(&path.join(BLOBS)).at(path)?;
        files::sweep(path);
        files::sweep(&path.join(BLOBS));
        let (entities, revision) = (session.world().entity_count(), session.counters().revision);
        tracing::info!("loaded {path:?}: {entities} entities at revision {revision}");
        let (mut journal, marker) = (
            SqliteJournal::open(&journal_file, end)?,
            path.join(BACKUP_MARKER),
        );
        if marker.exists() {
            begin_timeline(&marker, &mut journal, &mut records, revision)?;
        }
        let archive = Arc::new(SqliteArchive::new(
            journal_file,
            Index::new(path.join(INDEX)),
        ));
        let store = Self {
            blobs: Arc::new(blobs),
            journal,
            indexer: Indexer::start(archive.clone(), revision).at(path)?,
            archive,
            path: path.into(),
            snapshot_begun_at: 0,
            snapshot_bytes: snapshot.bytes,
            snapshot_writer: None,
        };
        let epoch = u64::from_le_bytes(random().at(path)?);
        Ok((
            store,
            Authority::new(session, records, epoch, admin_token_hash),
        ))
    }

    /// Call it straight after a commit. The snapshot is written on another thread; if that fails,
    /// the next start merely reads more of the journal.
    pub(crate) fn snapshot_if_due(&mut self, image: impl FnOnce() -> Image) {
        if let Some(writer) = self.snapshot_writer.take_if(|writer| writer.is_finished()) {
            self.snapshot_bytes = writer.join().ok().flatten().unwrap_or(self.snapshot_bytes);
        }
        let grown = self.journal.end.bytes - self.snapshot_begun_at;
        if self.snapshot_writer.is_some() || grown < self.snapshot_bytes.max(SNAPSHOT_AFTER_BYTES) {
            return;
        }
        self.snapshot_begun_at = self.journal.end.bytes;
        let (path, image, row) = (self.path.clone(), image(), self.journal.end.row);
        let complain = |error: &std::io::Error| tracing::warn!("cannot store a snapshot: {error}");
        let write = move || {
            snapshot::write(&path, SNAPSHOT, image, row)
                .inspect_err(complain)
                .ok()
        };
        let writer = background::spawn("snapshot", write);
        self.snapshot_writer = writer.inspect_err(complain).ok();
    }
}

impl Store for WorldStore {
    fn append(&mut self, batch: &[u8], revision: u64) -> Result<(), String> {
        self.journal.append(batch, revision)?;
        self.indexer.follow(revision);
        Ok(())
    }

    fn archive(&self) -> Arc<dyn Archive> {
        self.archive.clone()
    }

    fn blobs(&self) -> &dyn BlobCatalog {
        &*self.blobs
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
    fs::remove_file(marker).at(marker)?;
    marker
        .parent()
        .map_or(Ok(()), files::sync_folder)
        .at(marker)
}
