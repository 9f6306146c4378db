//! Exporting whenever the world changes, and importing whenever files do. Each goes on until it is
//! cancelled or the server refuses the link, and waits out any outage.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::fs::File;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use jarvig_link::{Event, Link, LinkState};
use notify::{EventKind, RecursiveMode, Watcher};

use super::export::{Export, ExportOptions, Exported};
use super::import::{Effect, ImportOptions, Imported, Place, import};
use super::{Error, Phase, Progress, Watch, watch_file};

/// How often it looks whether it is cancelled.
const TICK: Duration = Duration::from_millis(50);
/// An export waits this long after a change, for those that come with it.
const GATHERING: Duration = Duration::from_millis(100);
/// A file counts as saved once nothing in the folders has changed for this long.
const QUIET: Duration = Duration::from_millis(300);
/// After a failure, such as a file that an engine holds open.
const RETRY: Duration = Duration::from_secs(2);

/// Exports now, and again whenever the file would differ. `report` hears of each file that is
/// written, and of each new cause why none is. Only the first export's failure ends it.
pub fn export_on_change(
    link: &mut Link,
    path: &Path,
    options: &ExportOptions,
    watch: impl FnMut(Progress<'_>) -> ControlFlow<()>,
    mut report: impl FnMut(Result<Exported, String>),
) -> Result<Infallible, Error> {
    let (mut watch, mut written, mut failure) = (watch_file(path, 0, 1, watch), None, None);
    loop {
        let start = Instant::now();
        let attempt = Export::read(link, path, options, &mut watch).and_then(|export| {
            let (revision, digest) = (export.revision, export.digest());
            if written != Some(digest) || failure.is_some() || !path.exists() {
                let exported = export.write(link, &mut watch)?;
                // Some watchers, Bevy's among them, take no notice of a rename.
                File::options().append(true).open(path).ok();
                (written, failure) = (Some(digest), None);
                report(Ok(exported));
            }
            Ok(revision)
        });
        let revision = match attempt {
            Ok(revision) => revision,
            Err(error) if written.is_some() && can_pass(&error) => {
                let cause = error.to_string();
                if failure.replace(cause.clone()).as_ref() != Some(&cause) {
                    report(Err(cause));
                }
                wait(link, RETRY, &mut watch)?;
                continue;
            }
            Err(error) => return Err(error),
        };
        // A large world's server gets a rest, half as long as the export took.
        let rest_ends = Instant::now() + start.elapsed() / 2;
        // A server that was put back from a backup may have another world at the same revision.
        let mut was_offline = false;
        while !is_online(link) || !was_offline && link.replica().revision() == revision {
            was_offline |= wait(link, TICK, &mut watch)?;
        }
        let rest = rest_ends.saturating_duration_since(Instant::now());
        wait(link, rest.max(GATHERING), &mut watch)?;
    }
}

/// Imports now, and then each file again once it or one of its side files has changed, and each new
/// one. `report` hears of a later import only if it changes something, or fails.
pub fn import_on_change(
    link: &mut Link,
    paths: &[PathBuf],
    mut options: ImportOptions,
    mut watch: impl FnMut(Progress<'_>) -> ControlFlow<()>,
    mut report: impl FnMut(&Path, Result<Imported, String>),
) -> Result<Infallible, Error> {
    let (sender, events) = mpsc::channel();
    let cannot_watch = |cause| Error::File(format!("cannot watch for changes: {cause}"));
    let mut watcher = notify::recommended_watcher(sender).map_err(cannot_watch)?;
    for (folder, mode) in folders_of(paths, &options.roots) {
        watcher.watch(&folder, mode).map_err(cannot_watch)?;
    }
    import(link, paths, options.clone(), &mut watch, &mut report)?;
    if options.place != Place::Never {
        options.place = Place::IfNew;
    }
    let first = paths.first().map_or(Path::new(""), PathBuf::as_path);
    let (mut changed, mut last_change) = (BTreeSet::new(), Instant::now());
    loop {
        wait(link, TICK, &mut watch_file(first, 0, 1, &mut watch))?;
        for event in events.try_iter() {
            match event {
                Ok(event) if matches!(event.kind, EventKind::Access(_)) => continue,
                Ok(event) if !event.need_rescan() => changed.extend(event.paths),
                // Some changes were lost.
                _ => changed.extend(paths.iter().cloned()),
            }
            last_change = Instant::now();
        }
        if changed.is_empty() || last_change.elapsed() < QUIET || !is_online(link) {
            continue;
        }
        changed.retain(|path| path.exists());
        options.only = Some(changed.iter().cloned().collect());
        let news = |file: &Path, result: Result<Imported, _>| {
            if !result
                .as_ref()
                .is_ok_and(|it| it.effect == Effect::Unchanged)
            {
                report(file, result);
            }
        };
        match (!changed.is_empty()).then(|| import(link, paths, options.clone(), &mut watch, news))
        {
            Some(Err(Error::Link(error))) if error.is_transient() => continue,
            Some(Err(Error::File(cause))) => report(first, Err(cause)),
            Some(Err(error)) => return Err(error),
            _ => {}
        }
        changed.clear();
    }
}

/// The folders in which a change can matter. A file is often replaced by another, so it is watched
/// through its folder, and with the folders there in which its textures usually are.
fn folders_of(paths: &[PathBuf], roots: &[PathBuf]) -> BTreeSet<(PathBuf, RecursiveMode)> {
    let mut folders = BTreeSet::new();
    for path in paths.iter().chain(roots) {
        let path = std::path::absolute(path).unwrap_or_else(|_| path.clone());
        let Some(folder) = path.parent().filter(|_| path.is_file()) else {
            folders.insert((path, RecursiveMode::Recursive));
            continue;
        };
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let for_textures = entries.map(|entry| entry.path()).filter(|path| {
            let name = path.file_name().unwrap_or_default().display().to_string();
            path.is_dir() && name.to_lowercase().starts_with("tex")
        });
        folders.extend(for_textures.map(|path| (path, RecursiveMode::Recursive)));
        folders.insert((folder.into(), RecursiveMode::NonRecursive));
    }
    folders
}

fn can_pass(error: &Error) -> bool {
    match error {
        Error::Cancelled => false,
        Error::Link(error) => error.is_transient(),
        Error::File(_) => true,
    }
}

fn is_online(link: &Link) -> bool {
    matches!(link.state(), LinkState::Online)
}

/// Keeps the link going for a while, and says whether it was cut meanwhile.
fn wait(link: &mut Link, time: Duration, watch: &mut impl Watch) -> Result<bool, Error> {
    let (start, mut was_cut) = (Instant::now(), false);
    while let Some(left) = time.checked_sub(start.elapsed()) {
        watch(
            if is_online(link) {
                Phase::Waiting
            } else {
                Phase::Reconnecting
            },
            0,
            0,
        )?;
        was_cut |= matches!(link.wait(left.min(TICK)), Some(Event::Disconnected(_)));
        if let LinkState::Refused(cause) = link.state() {
            return Err(Error::Link(cause.clone()));
        }
    }
    Ok(was_cut)
}
