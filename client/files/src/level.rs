//! The whole world to a file, and back from level text.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use foldhash::HashSet;
use jarvig_interchange::{
    blob_of, glb_warnings, keep_layers, read_level, read_level_blob, write_glb, write_level,
};
use jarvig_link::Link;
use jarvig_protocol::wire::Query;
use jarvig_protocol::{Command, Outcome, Refusal, builtin};

use super::{Error, Phase, Progress, apply, drop_events, upload, watch_file};

/// How soon an export that waits for the server notices that it is cancelled.
const CANCEL_DELAY: Duration = Duration::from_millis(50);

/// What a world can be exported as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Glb,
    LevelText,
}

impl Format {
    /// The format that a file's extension asks for.
    pub fn of(path: &Path) -> Result<Self, &'static str> {
        match path.extension().unwrap_or_default() {
            ending if ending.eq_ignore_ascii_case("glb") => Ok(Self::Glb),
            ending if ending.eq_ignore_ascii_case("json") => Ok(Self::LevelText),
            _ => Err("the name must end in .glb, for a model, or .json, for level text"),
        }
    }
}

/// What the world held when it was exported.
#[derive(Clone, Debug)]
pub struct Exported {
    pub revision: u64,
    pub entities: usize,
    pub assets: usize,
    /// What the file lacks that its reader may count on.
    pub warnings: Vec<String>,
}

/// Writes the world, as of one revision, in the format that the file's extension names. A model
/// has the `layers` with these names, or with none those that are exported; level text has all.
pub fn export(
    link: &mut Link,
    path: &Path,
    layers: &[String],
    watch: impl FnMut(Progress<'_>) -> ControlFlow<()>,
) -> Result<Exported, Error> {
    let format = Format::of(path).map_err(Error::file)?;
    let write = match format {
        Format::Glb => write_glb,
        Format::LevelText if !layers.is_empty() => {
            return Err(Error::file("level text holds every layer: export a .glb"));
        }
        Format::LevelText => write_level,
    };
    let mut watch = watch_file(path, 0, 1, watch);
    watch(Phase::Reading, 0, 0)?;
    let mut content = link.content(Query::World)?;
    if !content.is_known() {
        return Err(Error::File(Refusal::too_new("the world").message));
    }
    let revision = link.replica().revision();
    drop_events(link);
    // The types may have changed since the content was read.
    let types = link.replica().types().with_custom(content.types().cloned());
    let warnings = match format {
        Format::Glb => {
            let left_out = keep_layers(&mut content, layers);
            let left_out = left_out.map_err(|refusal| Error::File(refusal.message))?;
            glb_warnings(&content, &types, &left_out)
        }
        Format::LevelText => Vec::new(),
    };

    let total = content.assets.iter().filter_map(blob_of).count();
    watch(Phase::Writing, 0, total)?;
    let (watch, done) = (RefCell::new(watch), Cell::new(0));
    let proceed =
        || watch.borrow_mut()(Phase::Writing, done.get(), total).map_err(io::Error::other);
    let mut fetch = |hash| {
        let answer = link.blobs().start_fetch(hash);
        let bytes = loop {
            proceed()?;
            match answer.recv_timeout(CANCEL_DELAY) {
                Err(RecvTimeoutError::Timeout) => {}
                answer => break answer.map_err(io::Error::other)?,
            }
        };
        done.set(done.get() + 1);
        bytes.map_err(|error| io::Error::other(Error::from(error)))
    };
    let written = write(path, &content, &types, &mut fetch, &proceed);
    written.map_err(|error| error.downcast().unwrap_or_else(Error::file))?;
    Ok(Exported {
        revision,
        entities: content.entities.len(),
        assets: (content.assets.iter())
            .filter(|asset| asset.content.kind().is_content())
            .count(),
        warnings,
    })
}

/// Replaces the world's entities and assets with those of level text, as one step.
pub fn load(
    link: &mut Link,
    path: &Path,
    watch: impl FnMut(Progress<'_>) -> ControlFlow<()>,
) -> Result<Outcome, Error> {
    let mut watch = watch_file(path, 0, 1, watch);
    watch(Phase::Reading, 0, 0)?;
    let content = read_level(path, link.replica().types()).map_err(Error::file)?;

    let held = link.content(Query::Assets)?.assets;
    let held: HashSet<_> = held.iter().filter_map(blob_of).collect();
    let wanted = (content.assets.iter()).filter_map(|asset| Some((blob_of(asset)?, asset)));
    let wanted = wanted.filter(|(hash, _)| builtin::blob(*hash).is_none());
    let wanted: BTreeMap<_, _> = wanted.collect();
    // Those that the world has are offered too, so that the server can mend any that are damaged.
    let blobs = (wanted.iter()).filter_map(|(&hash, asset)| match read_level_blob(path, hash) {
        Ok(bytes) => Some(Ok((hash, bytes))),
        Err(_) if held.contains(&hash) => None,
        Err(cause) => {
            let (kind, name, uuid) = (asset.content.kind(), &asset.name, asset.uuid);
            let cause = format!("{kind} \"{name}\" ({uuid}): {cause}");
            Some(Err(Error::File(cause)))
        }
    });
    let mut done = 0;
    upload(link, blobs, |_| {
        done += 1;
        watch(Phase::Uploading, done, wanted.len())
    })?;

    watch(Phase::Applying, 0, 0)?;
    apply(link, "Load", path, &[Command::Load(Box::new(content))])
}
