//! Exporting whenever the world changes, and importing whenever files do. Each goes on until it is
//! cancelled or the server refuses the link, and waits out any outage.

use std::convert::Infallible;
use std::fs::File;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use foldhash::HashSet;
use jarvig_interchange::find_unsupported_models;
use jarvig_link::{Event, Link, LinkState};

use super::changed::{Changed, Pass};
use super::export::{Export, ExportOptions, Exported};
use super::import::{Effect, Imported, import_pass};
use super::options::ImportOptions;
use super::watcher::Folders;
use super::{Error, Phase, Progress, Watch, watch_file};

/// How often it looks whether it is cancelled.
const TICK: Duration = Duration::from_millis(50);
/// An export waits this long after a change, for those that come with it.
const GATHERING: Duration = Duration::from_millis(100);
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
    options: ImportOptions,
    mut watch: impl FnMut(Progress<'_>) -> ControlFlow<()>,
    mut report: impl FnMut(&Path, Result<Imported, String>),
) -> Result<Infallible, Error> {
    let mut folders = Folders::watch(paths, &options.roots)?;
    let first = paths.first().map_or(Path::new(""), PathBuf::as_path);
    let unread = || {
        let folders = paths.iter().filter(|path| path.is_dir());
        HashSet::<PathBuf>::from_iter(folders.flat_map(|it| find_unsupported_models(it)).flatten())
    };
    let (mut pass, mut changed, mut skipped) = (Pass::default(), Vec::new(), unread());
    loop {
        let (is_first, mut landed) = (pass.changed.is_none(), Vec::new());
        let news = |file: &Path, result: Result<Imported, _>| {
            landed.extend(result.is_ok().then(|| file.to_owned()));
            if is_first
                || !result
                    .as_ref()
                    .is_ok_and(|it| it.effect == Effect::Unchanged)
            {
                report(file, result);
            }
        };
        match import_pass(
            link,
            paths,
            (options.clone(), Some(&pass)),
            &mut watch,
            news,
        ) {
            Ok(()) => changed.clear(),
            Err(Error::File(cause)) if !is_first => {
                changed.clear();
                report(first, Err(cause));
            }
            // It is tried again once the server is back.
            Err(Error::Link(error)) if !is_first && error.is_transient() => {}
            Err(error) => return Err(error),
        }
        pass.known.extend(landed);
        for file in unread()
            .into_iter()
            .filter(|file| skipped.insert(file.clone()))
        {
            report(
                &file,
                Err("its format is not read, so it is skipped".into()),
            );
        }
        loop {
            wait(link, TICK, &mut watch_file(first, 0, 1, &mut watch))?;
            changed.extend(folders.take_saved());
            if !changed.is_empty() && is_online(link) {
                break;
            }
        }
        pass.changed = Some(Changed::new(&changed));
    }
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
