//! Reading the next models on other threads, while the present one lands.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use foldhash::HashSet;
use jarvig_interchange::{Destination, Model, ObjSpace, Placement, has_extension, read_model_for};
use jarvig_link::Blobs;
use jarvig_platform::lock;
use jarvig_protocol::BlobHash;

use super::Error;

/// How many models are under way at once. It is also how many blobs a link moves at once.
const LANES: usize = 4;
/// Likewise if all are GLB files of at most [`SMALL_BYTES`]. Other formats have their bulk in side files.
const SMALL_LANES: usize = 16;
const SMALL_BYTES: u64 = 1 << 20;
/// A larger file waits for its turn, so that several such are never in memory together.
const READ_BYTES: u64 = 64 << 20;
/// A model with more blobs than this uploads them in its turn, where that shows progress.
const UPLOADED_BYTES: usize = 8 << 20;
/// As much as a program's main thread has.
const STACK_BYTES: usize = 8 << 20;

/// A file to read.
#[derive(Clone)]
pub(super) struct Job {
    pub file: PathBuf,
    /// Where its assets go in Content.
    pub folder: String,
    /// Further folders that its side files may lie in.
    pub roots: Arc<[PathBuf]>,
}

/// The blobs that the server has said it holds. The files of a kit often share an image.
type Stored = Arc<Mutex<HashSet<BlobHash>>>;

/// `None` for a model that is left to be read in its turn.
type Prepared = Option<Result<Model, Error>>;

/// How every model of an import is read.
#[derive(Clone)]
pub(super) struct Reading {
    pub world: Arc<Destination>,
    /// Whether a model is of no use if its nodes are refused.
    pub needs_nodes: bool,
    pub space: ObjSpace,
}

/// The lanes take turns with the jobs. Dropping them ends each after its present one.
pub(super) struct Ahead {
    reading: Reading,
    lanes: Vec<Receiver<Prepared>>,
    taken: usize,
    /// The next model, if it has been waited for.
    next: Option<Prepared>,
    stored: Stored,
}

impl Ahead {
    pub fn start(jobs: &[Job], reading: Reading, blobs: &Blobs) -> Self {
        let stored = Stored::default();
        let is_small = |job: &Job| {
            has_extension(&job.file, &["glb"])
                && (job.file.metadata()).is_ok_and(|about| about.len() <= SMALL_BYTES)
        };
        let count = if jobs.iter().all(is_small) {
            SMALL_LANES
        } else {
            LANES
        }
        .min(jobs.len().max(1));
        let lane = |first| {
            let jobs: Vec<_> = jobs.iter().skip(first).step_by(count).cloned().collect();
            let (blobs, (done, lane)) = (blobs.clone(), mpsc::sync_channel(0));
            let (stored, reading) = (stored.clone(), reading.clone());
            let prepare = move |job: Job| job.prepare(&reading, &blobs, &stored);
            let work = move || (jobs.into_iter()).try_for_each(|job| done.send(prepare(job)).ok());
            // A lane that has no thread leaves each of its files to be read in its turn.
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            thread.spawn(work).ok();
            lane
        };
        Self {
            lanes: (0..count).map(lane).collect(),
            reading,
            taken: 0,
            next: None,
            stored,
        }
    }

    /// Waits for the next model until `deadline`, and says whether it has been read by then.
    pub fn is_ready_by(&mut self, deadline: Instant) -> bool {
        let Some(left) = deadline.checked_duration_since(Instant::now()) else {
            return false;
        };
        if self.next.is_none() {
            self.next = self.lanes[self.taken % self.lanes.len()]
                .recv_timeout(left)
                .ok();
        }
        // One that still has blobs to upload would keep the others waiting.
        matches!(&self.next, Some(Some(model)) if model.iter().all(|it| it.blobs.is_empty()))
    }

    /// The model of `job`, which is the next. Blobs that it lacks are on the server.
    pub fn take(&mut self, job: &Job) -> Result<Model, Error> {
        let lane = &self.lanes[self.taken % self.lanes.len()];
        let prepared = self.next.take().or_else(|| lane.recv().ok()).flatten();
        self.taken += 1;
        prepared.unwrap_or_else(|| job.read(&self.reading, &self.stored))
    }

    /// Spares later models the blobs that the server now holds.
    pub fn note_stored(&self, hashes: Vec<BlobHash>) {
        lock(&self.stored).extend(hashes);
    }
}

impl Job {
    fn read(&self, reading: &Reading, stored: &Stored) -> Result<Model, Error> {
        let read = |placement| {
            read_model_for(
                &reading.world,
                &self.file,
                placement,
                &self.roots,
                reading.space,
            )
        };
        let model = read(Placement::Scene).or_else(|cause| {
            if reading.needs_nodes || !cause.is_past_limit() {
                return Err(cause);
            }
            let mut model = read(Placement::Library)?;
            model.warnings.push(format!("it gets no prefab: {cause}"));
            Ok(model)
        });
        let mut model = model.map_err(Error::file)?;
        let stored = lock(stored);
        model.blobs.retain(|(hash, _)| !stored.contains(hash));
        Ok(model)
    }

    fn prepare(&self, reading: &Reading, blobs: &Blobs, stored: &Stored) -> Prepared {
        let is_small = (self.file.metadata()).is_ok_and(|about| about.len() <= READ_BYTES);
        is_small.then(|| {
            let mut model = self.read(reading, stored)?;
            let bytes: usize = model.blobs.iter().map(|blob| blob.1.len()).sum();
            if bytes <= UPLOADED_BYTES {
                let hashes: Vec<_> = model.blobs.iter().map(|blob| blob.0).collect();
                blobs.upload(std::mem::take(&mut model.blobs), |_| {})?;
                lock(stored).extend(hashes);
            }
            Ok(model)
        })
    }
}
