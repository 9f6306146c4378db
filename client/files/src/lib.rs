//! Import, export and load, for the command line and the editor alike. Each call blocks, prints
//! nothing, and drops the events of the link that it is given.

#![doc(hidden)]

mod ahead;
mod import;
mod level;
mod overrides;
mod poses;
mod users;

use std::fmt;
use std::ops::ControlFlow;
use std::path::Path;

use jarvig_link::{Link, LinkError};
use jarvig_protocol::BlobHash;

pub use import::{Effect, ImportOptions, Imported, Place, import};
pub use jarvig_interchange::ReimportMode;
pub use level::{Exported, Format, export, load};

/// Uploads go in batches of about this size, between which the work can be cancelled.
const BATCH_BYTES: usize = 32 << 20;

/// Why the work ended early. The world and the files on disk are as they were, except for the
/// models that an import has already reported.
#[derive(Debug)]
pub enum Error {
    Cancelled,
    /// The server is gone or will not talk. A request that was on its way may have landed.
    Link(LinkError),
    /// The fault is the file's, or the server has refused it. The text names the cause.
    File(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cancelled => f.write_str("cancelled"),
            Self::Link(error) => error.fmt(f),
            Self::File(cause) => f.write_str(cause),
        }
    }
}

impl std::error::Error for Error {}

impl From<LinkError> for Error {
    fn from(error: LinkError) -> Self {
        match error {
            LinkError::Refused(refusal) => Self::file(refusal),
            other => Self::Link(other),
        }
    }
}

impl Error {
    fn file(cause: impl fmt::Display) -> Self {
        Self::File(cause.to_string())
    }
}

/// How far the work has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    pub file: &'a Path,
    /// Which file this is, from 0, of how many.
    pub index: usize,
    pub count: usize,
    pub stage: Stage,
    /// How much of the stage is done. `total` is 0 where that is not known.
    pub done: u64,
    pub total: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Reading,
    Uploading,
    Applying,
    Writing,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// Tells the caller how the work on one file goes, and hears whether to go on.
struct Watch<'a> {
    file: &'a Path,
    index: usize,
    count: usize,
    tell: &'a mut dyn FnMut(Progress<'_>) -> ControlFlow<()>,
}

impl<'a> Watch<'a> {
    fn alone(file: &'a Path, tell: &'a mut dyn FnMut(Progress<'_>) -> ControlFlow<()>) -> Self {
        Self {
            file,
            index: 0,
            count: 1,
            tell,
        }
    }

    fn at(&mut self, stage: Stage, done: usize, total: usize) -> Result<(), Error> {
        let (file, index, count) = (self.file, self.index, self.count);
        let (done, total) = (done as u64, total as u64);
        match (self.tell)(Progress {
            file,
            index,
            count,
            stage,
            done,
            total,
        }) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(Error::Cancelled),
        }
    }
}

/// Uploads blobs a batch at a time. `landed` gets the size of each, and may end the work.
fn upload(
    link: &Link,
    blobs: impl Iterator<Item = Result<(BlobHash, Vec<u8>), Error>>,
    mut landed: impl FnMut(usize) -> Result<(), Error>,
) -> Result<(), Error> {
    let (mut blobs, mut batch, mut bytes) = (blobs.peekable(), Vec::new(), 0);
    while let Some(blob) = blobs.next() {
        bytes += batch.push_mut(blob?).1.len();
        if bytes >= BATCH_BYTES || blobs.peek().is_none() {
            let mut verdict = Ok(());
            link.blobs().upload(std::mem::take(&mut batch), |size| {
                if verdict.is_ok() {
                    verdict = landed(size);
                }
            })?;
            verdict?;
            bytes = 0;
        }
    }
    Ok(())
}

fn step_label(verb: &str, file: &Path) -> String {
    format!(
        "{verb} {}",
        file.file_name().unwrap_or_default().to_string_lossy()
    )
}

fn drop_events(link: &mut Link) {
    while link.poll().is_some() {}
}
