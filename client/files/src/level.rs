//! Level text into the world.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::Path;

use foldhash::HashSet;
use jarvig_interchange::{blob_of, read_level, read_level_blob};
use jarvig_link::Link;
use jarvig_protocol::wire::Query;
use jarvig_protocol::{Command, Outcome, builtin};

use super::{Error, Phase, Progress, apply, upload, watch_file};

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
