//! Whether one backup has all the history that another has.

use std::fs;
use std::path::Path;

use foldhash::HashMap;
use jarvig_protocol::wire::BackupPiece;

/// A timeline, and its last revision.
type Line = (String, u64);

/// Worlds are matched by their timelines, so one may have been renamed.
pub(super) fn includes(newer: &Path, earlier: &Path) -> bool {
    let mut reach = HashMap::<String, u64>::default();
    for (timeline, revision) in worlds(newer).flatten() {
        let last = reach.entry(timeline).or_default();
        *last = revision.max(*last);
    }
    let is_reached =
        |(timeline, revision): &Line| reach.get(timeline).is_some_and(|last| last >= revision);
    worlds(earlier).all(|lines| lines.last().is_some_and(is_reached))
}

/// Each world's lines: none, if they cannot be read.
fn worlds(backup: &Path) -> impl Iterator<Item = Vec<Line>> {
    let folders = fs::read_dir(backup.join("worlds"))
        .into_iter()
        .flatten()
        .flatten();
    folders.filter(|entry| entry.path().is_dir()).map(|world| {
        let text =
            fs::read_to_string(world.path().join(BackupPiece::ORIGIN_FILE)).unwrap_or_default();
        let parse = |line: &str| {
            let (timeline, revision) = line.split_once(' ')?;
            Some((timeline.into(), revision.parse().ok()?))
        };
        text.lines().filter_map(parse).collect()
    })
}
