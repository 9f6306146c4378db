//! One world's folder: making it, loading it, and keeping its snapshot fresh.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use jarvig_protocol::wire::Tool;
use jarvig_protocol::{AssetContent, BlobHash, builtin};
use jarvig_world::{Counters, Edit, EngineSession, Template};

use super::folder::missing;
use super::journal::SqliteJournal;
use super::{At, BlobStore, Entry, StepRecord, StoreError, files, random, snapshot};
use crate::authority::{Authority, Image, Journal, Ledger};
use crate::host::unix_millis;

const JOURNAL: &str = "journal.sqlite";
const SNAPSHOT: &str = "snapshot";
const BLOBS: &str = "blobs";

/// A snapshot is taken when the journal has grown by this much, or by the size of the last
/// snapshot if that is more. So a start reads at most about twice the world's size.
const SNAPSHOT_AFTER_BYTES: u64 = 4 << 20;

pub struct WorldStore {
    pub blobs: Arc<BlobStore>,
    pub(crate) journal: SqliteJournal,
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
        let step = EngineSession::new(random().at(path)?).create(template);
        let step = step.map_err(|refusal| StoreError::unusable(path, refusal))?;
        let mut batch = Vec::new();
        Entry::Step(StepRecord {
            author: "server".into(),
            tool: Tool::Script,
            time: unix_millis(),
            label: "Create the world".into(),
            counters: step.counters,
            edits: step.edits,
        })
        .encode_into(&mut batch);
        let appended =
            SqliteJournal::create(&draft.join(JOURNAL))?.append(&batch, step.counters.revision);
        appended.map_err(|cause| StoreError::unusable(&draft, cause))?;
        files::sync_folder(&draft)
            .and_then(|()| fs::rename(&draft, path))
            .at(path)?;
        path.parent().map_or(Ok(()), files::sync_folder).at(path)
    }

    /// Reads and checks everything before it writes anything.
    pub(super) fn open(path: &Path) -> Result<(Self, Authority), StoreError> {
        let mut loader = Loader {
            session: EngineSession::new(random().at(path)?),
            ledger: Ledger::default(),
            blobs: Vec::new(),
        };
        let journal = path.join(JOURNAL);
        let snapshot = snapshot::read(&path.join(SNAPSHOT), |entry| loader.apply(entry))?;
        let end = SqliteJournal::read(&journal, snapshot.row, |batch| {
            Entry::decode_all(batch)
                .try_for_each(|entry| loader.apply(entry.map_err(|error| error.to_string())?))
        })?;
        let Loader {
            session,
            ledger,
            blobs: named,
        } = loader;
        (session.world().audit()).map_err(|fault| StoreError::damaged(path, fault))?;
        let blobs = BlobStore::new(path.join(BLOBS));
        let named = named
            .into_iter()
            .filter(|hash| builtin::blob(*hash).is_none());
        if let Some(lost) = named
            .map(|hash| blobs.path(hash))
            .find(|file| !file.is_file())
        {
            return Err(missing(&lost));
        }

        // Some tools that copy a folder leave out the empty folders in it.
        files::make_folder(&path.join(BLOBS)).at(path)?;
        files::sweep(path);
        files::sweep(&path.join(BLOBS));
        let (entities, revision) = (session.world().entity_count(), session.counters().revision);
        tracing::info!("loaded {path:?}: {entities} entities at revision {revision}");
        let store = Self {
            blobs: Arc::new(blobs),
            journal: SqliteJournal::open(&journal, end)?,
            path: path.into(),
            snapshot_begun_at: 0,
            snapshot_bytes: snapshot.bytes,
            snapshot_writer: None,
        };
        let epoch = u64::from_le_bytes(random().at(path)?);
        Ok((store, Authority::new(session, ledger, epoch)))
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
            snapshot::write(&path, SNAPSHOT, &image, row)
                .inspect_err(complain)
                .ok()
        };
        let writer = thread::Builder::new().name("snapshot".into()).spawn(write);
        self.snapshot_writer = writer.inspect_err(complain).ok();
    }
}

struct Loader {
    session: EngineSession,
    ledger: Ledger,
    /// Those that the world's assets name.
    blobs: Vec<BlobHash>,
}

impl Loader {
    fn apply(&mut self, entry: Entry) -> Result<(), String> {
        match entry {
            Entry::Step(StepRecord {
                counters, edits, ..
            }) => {
                let expected = self.session.counters().revision.saturating_add(1);
                if counters.revision != expected {
                    return Err(format!("revision {expected} is missing"));
                }
                self.replay(&edits, counters)?;
            }
            Entry::Content(counters, edits) => self.replay(&edits, counters)?,
            Entry::Decision(link, decision) => self.ledger.record(link, decision),
            Entry::Link(link, record) => self.ledger.replace(link, record),
            Entry::Goodbye(link) => drop(self.ledger.forget(&link)),
            Entry::End(_) => return Err("the end of a snapshot is out of place".into()),
        }
        Ok(())
    }

    fn replay(&mut self, edits: &[Edit], counters: Counters) -> Result<(), String> {
        self.blobs
            .extend(edits.iter().filter_map(|edit| match edit {
                Edit::InsertAsset(asset) => match asset.content {
                    AssetContent::Mesh { blob, .. } | AssetContent::Texture { blob, .. } => {
                        Some(blob)
                    }
                    _ => None,
                },
                _ => None,
            }));
        self.session
            .replay(edits, counters)
            .map_err(|error| error.to_string())
    }
}
