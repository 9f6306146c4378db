//! The world, or a part of it, to a file.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use foldhash::HashMap;
use jarvig_interchange::{GlbOptions, Scope, blob_of, glb_warnings, write_glb, write_level};
use jarvig_link::Link;
use jarvig_protocol::hash::hash128;
use jarvig_protocol::wire::Query;
use jarvig_protocol::{ComponentData, Content, Refusal, TypeRegistry};

use super::{Error, Phase, Progress, Watch, drop_events, watch_file};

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

/// Level text takes only the default.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ExportOptions {
    pub scope: Scope,
    pub glb: GlbOptions,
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

/// Writes the world, as of one revision, in the format that the file's extension names.
pub fn export(
    link: &mut Link,
    path: &Path,
    options: &ExportOptions,
    watch: impl FnMut(Progress<'_>) -> ControlFlow<()>,
) -> Result<Exported, Error> {
    let mut watch = watch_file(path, 0, 1, watch);
    Export::read(link, path, options, &mut watch)?.write(link, watch)
}

/// An export that has all it needs of the world but the blobs.
pub(super) struct Export<'a> {
    path: &'a Path,
    /// `None` for level text.
    glb: Option<GlbOptions>,
    content: Content,
    types: TypeRegistry,
    pub revision: u64,
    warnings: Vec<String>,
}

impl<'a> Export<'a> {
    pub fn read(
        link: &mut Link,
        path: &'a Path,
        options: &ExportOptions,
        watch: &mut impl Watch,
    ) -> Result<Self, Error> {
        let is_glb = Format::of(path).map_err(Error::file)? == Format::Glb;
        if !is_glb && *options != ExportOptions::default() {
            let cause = "level text holds every layer and entity, as they are: export a .glb";
            return Err(Error::file(cause));
        }
        if let Some(folder) = path.parent().filter(|it| *it != "" && !it.is_dir()) {
            return Err(Error::File(format!(
                "there is no folder {}",
                folder.display()
            )));
        }
        watch(Phase::Reading, 0, 0)?;
        let mut content = link.content(Query::World)?;
        if !content.is_known() {
            return Err(Error::File(Refusal::too_new("the world").message));
        }
        let revision = link.replica().revision();
        drop_events(link);
        // The types may have changed since the content was read.
        let types = link.replica().types().with_custom(content.types().cloned());
        let mut warnings = Vec::new();
        if is_glb {
            let left_out = options.scope.keep(&mut content);
            let left_out = left_out.map_err(|refusal| Error::File(refusal.message))?;
            warnings = glb_warnings(&content, &types, (&options.scope, &left_out));
        }
        let glb = is_glb.then_some(options.glb);
        Ok(Self {
            path,
            glb,
            content,
            types,
            revision,
            warnings,
        })
    }

    /// Equal for exports that would write the same file.
    pub fn digest(&self) -> u128 {
        let Content { assets, entities } = &self.content;
        // A GLB has only the assets that its entities need.
        let by_uuid: HashMap<_, _> = assets.iter().map(|asset| (asset.uuid, asset)).collect();
        let components = entities.iter().flat_map(|entity| &entity.components);
        let mut pending = Vec::from_iter(components.flat_map(ComponentData::assets));
        let always =
            (assets.iter()).filter(|it| self.glb.is_none() || !it.content.kind().is_content());
        pending.extend(always.map(|asset| asset.uuid));
        let mut used = BTreeMap::new();
        while let Some(uuid) = pending.pop() {
            if let Some(asset) = by_uuid.get(&uuid)
                && used.insert(uuid, asset).is_none()
            {
                pending.extend(asset.needs());
            }
        }
        (entities.chunks(1024)).fold(hash128(0, &used), |all, some| hash128(0, &(all, some)))
    }

    pub fn write(mut self, link: &Link, mut watch: impl Watch) -> Result<Exported, Error> {
        let (content, path) = (&self.content, self.path);
        let total = content.assets.iter().filter_map(blob_of).count();
        watch(Phase::Writing, 0, total)?;
        let (watch, done) = (RefCell::new(watch), Cell::new(0));
        let proceed = || {
            watch.borrow_mut()(Phase::Writing, done.get().min(total), total)
                .map_err(io::Error::other)
        };
        // The built-in textures come this way too, as the cache has them sooner than they are made.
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
        let written = match self.glb {
            Some(options) => write_glb(path, (content, &self.types), options, &mut fetch, &proceed),
            None => {
                write_level(path, content, &self.types, &mut fetch, &proceed).map(|()| Vec::new())
            }
        };
        (self.warnings)
            .extend(written.map_err(|error| error.downcast().unwrap_or_else(Error::file))?);
        Ok(Exported {
            revision: self.revision,
            entities: content.entities.len(),
            assets: (content.assets.iter())
                .filter(|asset| asset.content.kind().is_content())
                .count(),
            warnings: self.warnings,
        })
    }
}
