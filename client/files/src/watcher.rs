//! Learning from the system which files have been saved.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use jarvig_interchange::TEXTURE_FOLDERS;
use notify::event::ModifyKind;
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};

use super::Error;

/// A file counts as saved once it has not changed for this long.
const QUIET: Duration = Duration::from_millis(300);
/// It waits this long at most for the others that are being saved, which may be its side files.
const PATIENCE: Duration = Duration::from_secs(3);

pub(super) struct Folders {
    watcher: RecommendedWatcher,
    events: Receiver<notify::Result<Event>>,
    all: BTreeMap<PathBuf, RecursiveMode>,
    /// Those that have been removed or renamed, as a change of branch does.
    lost: BTreeSet<PathBuf>,
    /// When each path last changed.
    changed: BTreeMap<PathBuf, Instant>,
}

impl Folders {
    /// For an import of these paths, with these further folders for side files.
    pub fn watch(paths: &[PathBuf], roots: &[PathBuf]) -> Result<Self, Error> {
        let (sender, events) = mpsc::channel();
        let cannot_watch = |cause| Error::File(format!("cannot watch for changes: {cause}"));
        let mut watcher = notify::recommended_watcher(sender).map_err(cannot_watch)?;
        let all = folders_of(paths, roots);
        for (folder, mode) in &all {
            watcher.watch(folder, *mode).map_err(cannot_watch)?;
        }
        let (lost, changed) = Default::default();
        Ok(Self {
            watcher,
            events,
            all,
            lost,
            changed,
        })
    }

    /// The files and folders that have been saved since the last call.
    pub fn take_saved(&mut self) -> Vec<PathBuf> {
        let now = Instant::now();
        for event in self.events.try_iter() {
            let paths = match event {
                Ok(event) if matches!(event.kind, EventKind::Access(_)) => continue,
                Ok(event) if !event.need_rescan() => {
                    let is_gone = matches!(
                        event.kind,
                        EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))
                    );
                    let gone = event
                        .paths
                        .iter()
                        .filter(|it| is_gone && self.all.contains_key(*it));
                    self.lost.extend(gone.cloned());
                    event.paths
                }
                // Some changes were lost.
                _ => self.all.keys().cloned().collect(),
            };
            let seen = paths.into_iter().filter(|path| !is_hidden(path, &self.all));
            self.changed.extend(seen.map(|path| (path, now)));
        }
        for folder in self.lost.extract_if(.., |folder| {
            self.watcher.unwatch(folder).ok();
            self.watcher.watch(folder, self.all[folder]).is_ok()
        }) {
            self.changed.insert(folder, now);
        }
        let ages = || self.changed.values().map(|time| now - *time);
        if ages().any(|age| age < QUIET) && ages().all(|age| age < PATIENCE) {
            return Vec::new();
        }
        let saved = self.changed.extract_if(.., |_, time| now - *time >= QUIET);
        saved
            .map(|(path, _)| path)
            .filter(|path| path.exists())
            .collect()
    }
}

/// Whether a name starts with a dot between a path and the nearest watched folder.
fn is_hidden(path: &Path, folders: &BTreeMap<PathBuf, RecursiveMode>) -> bool {
    let inside = path.ancestors().take_while(|it| !folders.contains_key(*it));
    (inside.filter_map(Path::file_name)).any(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// The folders in which a change can matter. A file is often replaced by another, so it is watched
/// through its folder. Textures may lie in a folder of their own, there or one level up.
fn folders_of(paths: &[PathBuf], roots: &[PathBuf]) -> BTreeMap<PathBuf, RecursiveMode> {
    let mut folders = BTreeMap::new();
    for path in paths.iter().chain(roots) {
        let path = path.canonicalize().unwrap_or_else(|_| path.clone());
        let own = path.parent().filter(|_| path.is_file());
        let folder = own.unwrap_or(&path);
        let around = own.into_iter().chain(folder.parent());
        let entries = around.flat_map(Path::read_dir).flatten().flatten();
        let for_textures = entries.filter(|entry| {
            let name = entry.file_name();
            TEXTURE_FOLDERS
                .iter()
                .any(|it| name.eq_ignore_ascii_case(it))
        });
        folders.extend(for_textures.map(|entry| (entry.path(), RecursiveMode::Recursive)));
        match own {
            Some(own) => drop(
                folders
                    .entry(own.into())
                    .or_insert(RecursiveMode::NonRecursive),
            ),
            None => drop(folders.insert(path, RecursiveMode::Recursive)),
        }
    }
    folders
}
