//! A loaded world's store: its commits, and keeping its snapshot fresh.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Instant;

use jarvig_protocol::{ErrorKind, Refusal};
use jarvig_world::{BlobCatalog, EngineSession};

use super::archive::JournalArchive;
use super::folder_world::FolderWorld;
use super::index::{Index, Indexer};
use super::rows::{Journal, SearchableRows};
use super::snapshot::SNAPSHOT;
use super::watermark::{Mark, Watermark};
use super::{At, BlobStore, Lease, Loader, StorageBackend, StoreError, audit, snapshot};
use crate::authority::{Archive, Authority, Image, ServerEvents, Store};
use crate::background;
use crate::journal::{Entry, Records};
use crate::metrics::METRICS;
use crate::system::{lock, random};

const INDEX: &str = "index.sqlite";

/// A snapshot is taken when the journal has grown by this much, or by the size of the last
/// snapshot if that is more. So a start reads at most about twice the world's size.
const SNAPSHOT_AFTER_BYTES: u64 = 4 << 20;

/// The last revision of each timeline that this process has begun and let go. Nobody else writes on
/// those, so a world that is found at one can go on with it.
static TIMELINE_ENDS: Mutex<BTreeMap<u64, u64>> = Mutex::new(BTreeMap::new());

pub struct WorldStore {
    pub blobs: Arc<BlobStore>,
    /// In shared hosting, the right to write the world.
    pub lease: Option<Arc<Lease>>,
    journal: Box<dyn Journal>,
    watermark: Watermark,
    /// The id and the starting revision of this load's timeline, until a step has been stored on it.
    fork: Option<(u64, u64)>,
    revision: u64,
    /// Where it is served from, and under which name.
    home: Option<(Arc<dyn StorageBackend>, String)>,
    archive: Arc<JournalArchive>,
    indexer: Indexer,
    path: PathBuf,
    /// The journal's `end().bytes` when the last snapshot was begun.
    snapshot_begun_at: u64,
    snapshot_bytes: u64,
    is_snapshot_outdated: bool,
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
    /// Nothing in the data says whether it was put back from a copy, after which the same revisions
    /// would be made again with other content. So each load begins a timeline, by which a client
    /// tells that the history it knew is not this one.
    pub fn serve(
        mut self,
        storage: Arc<dyn StorageBackend>,
        name: &str,
        quota: u64,
    ) -> (WorldStore, Authority) {
        let (revision, secrets) = (self.store.revision, storage.secrets());
        if lock(&TIMELINE_ENDS).remove(&self.records.timeline.id) != Some(revision) {
            self.records.timeline.fork(self.epoch, revision);
            self.store.fork = Some((self.epoch, revision));
        }
        self.records.keep_former_admin(secrets.former_admin);
        self.store.blobs.quota.set_limit(quota);
        self.store.home = Some((storage, name.into()));
        let admin = secrets
            .admin_token()
            .map_or([0; 32], |token| token.hashed());
        let authority = Authority::new(self.session, self.records, self.epoch, admin);
        (self.store, authority)
    }
}

/// What differs between a data folder's world and a shared one.
pub(super) struct Parts {
    /// The folder for its files on this machine.
    pub path: PathBuf,
    pub blobs: BlobStore,
    pub journal: Box<dyn Journal>,
    pub rows: Arc<dyn SearchableRows>,
    pub watermark: Watermark,
    pub snapshot: snapshot::Extent,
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
                watermark: self.watermark,
                fork: None,
                revision,
                home: None,
                indexer: Indexer::start(archive.clone(), revision).at(&path)?,
                archive,
                path,
                snapshot_begun_at: 0,
                snapshot_bytes: self.snapshot.bytes,
                is_snapshot_outdated: self.snapshot.is_outdated,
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
        let is_due = grown >= self.snapshot_bytes.max(SNAPSHOT_AFTER_BYTES);
        if self.snapshot_writer.is_some()
            || !(std::mem::take(&mut self.is_snapshot_outdated) || is_due)
        {
            return;
        }
        self.snapshot_begun_at = end.bytes;
        let (path, image, lease) = (self.path.clone(), image(), self.lease.clone());
        let complain = |error: &std::io::Error| tracing::warn!("cannot store a snapshot: {error}");
        let write = move || {
            let bytes = snapshot::write(&path, image, end.row)?;
            let share = |lease: Arc<Lease>| lease.store_snapshot(&path.join(SNAPSHOT), end.row);
            lease.map_or(Ok(()), share).map(|()| bytes)
        };
        let writer = background::spawn("snapshot", move || write().inspect_err(complain).ok());
        self.snapshot_writer = writer.inspect_err(complain).ok();
    }

    /// Lets the world go, after which it may be loaded again. `records` are as of the last commit.
    pub fn close(self, records: &Records) {
        let invites = records.invites.iter();
        let guests: Vec<_> = invites.map(|(_, invite)| invite.grant.token_hash).collect();
        let is_lost = self.loss().is_some();
        if self.home.is_some() && self.fork.is_none() && !is_lost {
            lock(&TIMELINE_ENDS).insert(records.timeline.id, self.revision);
        }
        self.watermark.sync();
        drop((self.indexer, self.archive, self.journal));
        match self.lease {
            Some(lease) => lease.release(Some(&guests)),
            None if is_lost => {}
            None => FolderWorld::write_token_hashes(&self.path, &guests),
        }
        self.snapshot_writer.map(JoinHandle::join);
    }
}

impl Store for WorldStore {
    fn append(&mut self, batch: &[u8], revision: u64) -> Result<(), String> {
        let start = Instant::now();
        let fork = self.fork.filter(|(_, from)| revision > *from);
        let forked =
            fork.map(|(id, from)| [&Entry::encode_all(&[Entry::Fork(id, from)]), batch].concat());
        let batch = forked.as_deref().unwrap_or(batch);
        if let Err(cause) = self.journal.append(batch, revision) {
            METRICS.failed_commits.inc();
            return Err(cause);
        }
        self.watermark
            .advance(Mark::after(batch, self.journal.end().row, revision));
        self.blobs.quota.add_to_journal(batch.len() as u64);
        (self.fork, self.revision) = (self.fork.filter(|_| fork.is_none()), revision);
        METRICS
            .commit_seconds
            .observe(start.elapsed().as_secs_f64());
        METRICS.journal_bytes.inc_by(batch.len() as u64);
        self.indexer.follow(revision);
        Ok(())
    }

    fn loss(&self) -> Option<String> {
        (self.journal.loss()).or_else(|| self.lease.as_ref()?.loss())
    }

    fn check_quota(&self, bytes: u64) -> Result<(), Refusal> {
        self.blobs.quota.check(bytes)
    }

    fn note_revocation(&self, token_hash: [u8; 32]) {
        self.watermark.revoke(token_hash);
    }

    fn server_events(&self, of_all_worlds: bool) -> ServerEvents {
        let home = self.home.clone();
        Box::new(move || {
            let Some((storage, name)) = home else {
                return Ok(Vec::new());
            };
            let unreadable = |error| {
                ErrorKind::Storage.because(format!("the server cannot read its audit log: {error}"))
            };
            let mut events = audit::read(&*storage).map_err(unreadable)?;
            events
                .retain(|event| of_all_worlds || event.subject.is_empty() || event.subject == name);
            Ok(events)
        })
    }

    fn archive(&self) -> Arc<dyn Archive> {
        self.archive.clone()
    }

    fn blobs(&self) -> &dyn BlobCatalog {
        &*self.blobs
    }
}
