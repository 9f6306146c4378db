//! Reading the next models on other threads, while the present one lands.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};

use jarvig_interchange::{Model, Placement, read_model};
use jarvig_link::Blobs;

use super::Error;

/// How many models are under way at once. It is also how many blobs a link moves at once.
const LANES: usize = 4;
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
    /// Whether all of its blobs will be needed, as it is no version of an earlier import.
    pub is_new: bool,
}

/// Lane *n* has every fourth job from the *n*th. Dropping them ends each after its present one.
pub(super) struct Ahead {
    placement: Placement,
    lanes: Vec<Receiver<Option<Result<Model, Error>>>>,
    taken: usize,
}

impl Ahead {
    pub fn start(jobs: &[Job], placement: Placement, blobs: &Blobs) -> Self {
        let lane = |first| {
            let jobs: Vec<_> = jobs.iter().skip(first).step_by(LANES).cloned().collect();
            let (blobs, (done, lane)) = (blobs.clone(), mpsc::sync_channel(0));
            let work = move || {
                (jobs.iter()).try_for_each(|job| done.send(job.prepare(placement, &blobs)).ok())
            };
            // A lane that has no thread leaves each of its files to be read in its turn.
            (std::thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn(work))
            .ok();
            lane
        };
        Self {
            placement,
            lanes: (0..LANES).map(lane).collect(),
            taken: 0,
        }
    }

    /// The model of the next job, whose file this is. Blobs that it lacks are on the server.
    pub fn take(&mut self, file: &Path) -> Result<Model, Error> {
        let prepared = self.lanes[self.taken % LANES].recv().ok().flatten();
        self.taken += 1;
        prepared.unwrap_or_else(|| read_model(file, self.placement).map_err(Error::file))
    }
}

impl Job {
    fn prepare(&self, placement: Placement, blobs: &Blobs) -> Option<Result<Model, Error>> {
        let is_small = (self.file.metadata()).is_ok_and(|it| it.len() <= READ_BYTES);
        is_small.then(|| {
            let mut model = read_model(&self.file, placement).map_err(Error::file)?;
            let bytes: usize = model.blobs.iter().map(|it| it.1.len()).sum();
            if self.is_new && bytes <= UPLOADED_BYTES {
                blobs.upload(std::mem::take(&mut model.blobs), |_| {})?;
            }
            Ok(model)
        })
    }
}
