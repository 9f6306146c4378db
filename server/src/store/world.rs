//! A loaded world's store: its commits, and keeping its snapshot fresh.

use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Instant;

use jarvig_world::{BlobCatalog, EngineSession};

use super::archive::JournalArchive;
use super::folder_world::{FolderWorld, SNAPSHOT};
use super::index::{Index, Indexer};
use super::rows::{Journal, Rows};
use super::{At, BlobStore, Lease, Loader, StoreError, random, snapshot};
use crate::authority::{Archive, Authority, Image, Records, Store};
use crate::background;
use crate::metrics::METRICS;

const INDEX: &str = "index.sqlite";

/// A snapshot is taken when the journal has grown by this much, or by the size of the last
/// snapshot if that is more. So a start reads at most about twice the world's size.
const SNAPSHOT_AFTER_BYTES: u64 = 4 << 20;

pub struct WorldStore {
    pub blobs: Arc<BlobStore>,
    /// In shared hosting, the right to write the world.
    pub lease: Option<Arc<Lease>>,
    journal: Box<dyn Journal>,
    archive: Arc<JournalArchive>,
    indexer: Indexer,
    path: PathBuf,
    /// The journal's `end().bytes` when the last snapshot was begun.
    snapshot_begun_at: u64,
    snapshot_bytes: u64,
    snapshot_writer: Option<JoinHandle<Option<u64>>>,
}

/// A world that has been read, and that nobody else writes.
pub struct Loaded {
    pub store: WorldStore,
    pub session: EngineSession,
    pub records: Records,
    epoch: u64,
}

impl Loaded {
    pub fn serve(self, admin_token_hash: [u8; 32]) -> (WorldStore, Authority) {
        let authority = Authority::new(self.session, self.records, self.epoch, admin_token_hash);
        (self.store, authority)
    }
}

/// What differs between a data folder's world and a shared one.
pub(super) struct Parts {
    /// The folder for its files on this machine.
    pub path: PathBuf,
    pub blobs: BlobStore,
    pub journal: Box<dyn Journal>,
    pub rows: Arc<dyn Rows>,
    pub snapshot_bytes: u64,
    pub lease: Option<Arc<Lease>>,
}

impl Parts {
    pub fn assemble(self, loader: Loader) -> Result<Loaded, StoreError> {
        let (path, revision) = (self.path, loader.session.counters().revision);
        let archive = Arc::new(JournalArchive::new(self.rows, Index::new(path.join(INDEX))));
        Ok(Loaded {
            epoch: u64::from_le_bytes(random().at(&path)?),
            session: loader.session,
            records: loader.records,
            store: WorldStore {
                blobs: Arc::new(self.blobs),
                lease: self.lease,
                journal: self.journal,
                indexer: Indexer::start(archive.clone(), revision).at(&path)?,
                archive,
                path,
                snapshot_begun_at: 0,
                snapshot_bytes: self.snapshot_bytes,
                snapshot_writer: None,
            },
        })
    }
}

impl WorldStore {
    /// Call it straight after a commit. The snapshot is written on another thread; if that fails,
    /// the next start merely reads more of the journal.
    pub(crate) fn snapshot_if_due(&mut self, image: impl FnOnce() -> Image) {
        if let Some(writer) = self.snapshot_writer.take_if(|writer| writer.is_finished()) {
            self.snapshot_bytes = writer.join().ok().flatten().unwrap_or(self.snapshot_bytes);
        }
        let end = self.journal.end();
        let grown = end.bytes - self.snapshot_begun_at;
        if self.snapshot_writer.is_some() || grown < self.snapshot_bytes.max(SNAPSHOT_AFTER_BYTES) {
            return;
        }
        self.snapshot_begun_at = end.bytes;
        let (path, image, lease) = (self.path.clone(), image(), self.lease.clone());
        let complain = |error: &std::io::Error| tracing::warn!("cannot store a snapshot: {error}");
        let write = move || {
            let bytes = snapshot::write(&path, SNAPSHOT, image, end.row)?;
            let share = |lease: Arc<Lease>| lease.store_snapshot(&path.join(SNAPSHOT), end.row);
            lease.map_or(Ok(()), share).map(|()| bytes)
        };
        let writer = background::spawn("snapshot", move || write().inspect_err(complain).ok());
        self.snapshot_writer = writer.inspect_err(complain).ok();
    }

    /// Lets the world go, after which it may be loaded again. `records` are as of the last commit.
    pub fn close(self, records: &Records) {
        let guests: Vec<_> = records.invites.values().map(|it| it.token_hash).collect();
        drop((self.indexer, self.archive, self.journal));
        match self.lease {
            Some(lease) => lease.release(Some(&guests)),
            None => FolderWorld::leave_guest_list(&self.path, &guests),
        }
        self.snapshot_writer.map(JoinHandle::join);
    }
}

impl Store for WorldStore {
    fn append(&mut self, batch: &[u8], revision: u64) -> Result<(), String> {
        let start = Instant::now();
        if let Err(cause) = self.journal.append(batch, revision) {
            METRICS.failed_commits.inc();
            return Err(cause);
        }
        METRICS
            .commit_seconds
            .observe(start.elapsed().as_secs_f64());
        METRICS.journal_bytes.inc_by(batch.len() as u64);
        self.indexer.follow(revision);
        Ok(())
    }

    fn loss(&self) -> Option<String> {
        self.lease.as_ref()?.loss()
    }

    fn archive(&self) -> Arc<dyn Archive> {
        self.archive.clone()
    }

    fn blobs(&self) -> &dyn BlobCatalog {
        &*self.blobs
    }
}
