//! Import, export and load, for the command line and the editor alike. Each call blocks, prints
//! nothing, and drops the events of the link that it is given.

#![doc(hidden)]

mod ahead;
mod changed;
mod corrections;
mod export;
mod folders;
mod found;
mod images;
mod import;
mod level;
mod mentions;
mod options;
mod skipped;
mod sky;
mod steps;
mod terrains;
mod twins;
mod users;
mod watcher;
mod watching;

use std::fmt;
use std::ops::ControlFlow;
use std::path::Path;

use jarvig_link::{Link, LinkError};
use jarvig_protocol::{BlobHash, Command, Outcome};

pub use export::{ExportOptions, Exported, Format, export};
pub use images::ImageUse;
pub use import::{Effect, Imported, import};
pub use jarvig_interchange::{
    CollisionFormat, HeightmapScale, ObjSpace, ReimportMode, TypesFile, UpAxis, read_types,
    write_types,
};
pub use level::load;
pub use options::{ImportOptions, Place};
pub use watching::{export_on_change, import_on_change};

/// Uploads go in batches of about this size, between which the work can be cancelled.
const BATCH_BYTES: usize = 32 << 20;

/// Why the work ended early. The world and the files on disk are as they were, except for the
/// models that an import has already reported.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cancelled")]
    Cancelled,
    /// The server is gone or will not talk. Requests that were on their way may have landed.
    #[error("{0}")]
    Link(LinkError),
    /// The fault is the file's, or the server has refused it. The text names the cause.
    #[error("{0}")]
    File(String),
}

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
    pub phase: Phase,
    /// How much of the phase is done. `total` is 0 where that is not known.
    pub done: usize,
    pub total: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Reading,
    Uploading,
    Applying,
    Writing,
    /// For a change.
    Waiting,
    Reconnecting,
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// Tells the caller the phase of the work on one file, how much of it is done, and of how much. It
/// fails if the caller wants no more.
trait Watch: FnMut(Phase, usize, usize) -> Result<(), Error> {}

impl<F: FnMut(Phase, usize, usize) -> Result<(), Error>> Watch for F {}

/// For the file at `index` among `count`.
fn watch_file(
    file: &Path,
    index: usize,
    count: usize,
    mut tell: impl FnMut(Progress<'_>) -> ControlFlow<()>,
) -> impl Watch {
    move |phase, done, total| {
        let progress = Progress {
            file,
            index,
            count,
            phase,
            done,
            total,
        };
        tell(progress).continue_value().ok_or(Error::Cancelled)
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

/// Carries out the commands as one step, which history calls by the verb and the file's name.
fn apply(link: &mut Link, verb: &str, file: &Path, commands: &[Command]) -> Result<Outcome, Error> {
    apply_as(link, &label(verb, file), commands)
}

fn label(verb: &str, file: &Path) -> String {
    format!("{verb} {}", file.file_name().unwrap_or_default().display())
}

fn apply_as(link: &mut Link, label: &str, commands: &[Command]) -> Result<Outcome, Error> {
    let answer = link.execute_large(label, commands)?;
    drop_events(link);
    answer.map_err(Error::file)
}

fn drop_events(link: &mut Link) {
    while link.poll().is_some() {}
}
