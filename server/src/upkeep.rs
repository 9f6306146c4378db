//! What an operator does to stored worlds: moving them, and collecting what nothing names.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, bail, ensure};

use crate::store::{CacheFolder, Claim, Collected, DataFolder, Deployment, Depot, Hosting, Loaded};

/// Copies a data folder's worlds into shared hosting. A new deployment takes the folder's key.
pub fn move_in(data: &Path, hosting: &Hosting) -> anyhow::Result<()> {
    let folder = DataFolder::open_existing(data)?;
    with_deployment(hosting, Some(folder.secret()), |it| {
        copy_worlds(&folder, it)
    })
}

/// Copies shared worlds into a data folder. A new folder takes the deployment's key.
pub fn move_out(data: &Path, hosting: &Hosting) -> anyhow::Result<()> {
    with_deployment(hosting, None, |deployment| {
        let servers = deployment.servers().join(", ");
        ensure!(
            servers.is_empty(),
            "edits would be left behind: first stop the servers at {servers}"
        );
        copy_worlds(
            deployment,
            &DataFolder::open(data, Some(deployment.secret()))?,
        )
    })
}

pub fn collect(data: &Path, hosting: Option<&Hosting>, age: Duration) -> anyhow::Result<()> {
    let Some(hosting) = hosting else {
        return collect_worlds(&DataFolder::open_existing(data)?, age);
    };
    with_deployment(hosting, None, |deployment| {
        let drafts = deployment.collect_drafts()?;
        if drafts.files > 0 {
            say(format_args!(
                "worlds that were never finished: {}",
                removed(drafts)
            ));
        }
        collect_worlds(deployment, age)
    })
}

fn with_deployment(
    hosting: &Hosting,
    secret: Option<[u8; 32]>,
    work: impl FnOnce(&Deployment) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let cache = CacheFolder::open(scratch.path())?;
    work(&Deployment::open(hosting, cache, None, secret)?)
}

fn collect_worlds(depot: &dyn Depot, age: Duration) -> anyhow::Result<()> {
    for name in depot.worlds()?.into_iter().map(|it| it.name) {
        match depot
            .collect(&name, age)
            .with_context(|| format!("in the world {name}"))?
        {
            Some(collected) => say(format_args!("{name}: {}", removed(collected))),
            None => say(format_args!("{name}: passed over, since it is in use")),
        }
    }
    Ok(())
}

fn removed(Collected { files, bytes }: Collected) -> String {
    let plural = if files == 1 { "" } else { "s" };
    format!("removed {files} file{plural} of {bytes} bytes")
}

/// It can be run again after a failure: a world that is there already, the same, is passed over.
fn copy_worlds(from: &dyn Depot, to: &dyn Depot) -> anyhow::Result<()> {
    for name in from.worlds()?.into_iter().map(|it| it.name) {
        copy_world(&name, from, to).with_context(|| format!("cannot move the world {name}"))?;
    }
    if from.secret() != to.secret() {
        say("The two have different keys: put the key of the new admin.invite into each old link.");
    }
    Ok(())
}

fn copy_world(name: &str, from: &dyn Depot, to: &dyn Depot) -> anyhow::Result<()> {
    while_held(from, name, |original| {
        let shelf = from.shelf(name)?;
        let is_new = to.create(name, &*shelf)?;
        while_held(to, name, |copy| {
            let print = |it: &Loaded| {
                let (revision, hash) = (
                    it.session.counters().revision,
                    it.session.world().authored_hash(),
                );
                (revision, hash, it.records.timeline.id)
            };
            let is_same =
                print(copy) == print(original) && to.shelf(name)?.end()? == shelf.end()?;
            let (revision, hash, _) = print(copy);
            match (is_same, is_new) {
                (true, true) => say(format_args!(
                    "{name}: moved at revision {revision}, hash {hash:032x}"
                )),
                (true, false) => say(format_args!(
                    "{name}: there already, at revision {revision}"
                )),
                (false, true) => bail!("the copy differs from it"),
                (false, false) => {
                    bail!("a different world of that name is there, and is left as it is")
                }
            }
            Ok(())
        })
    })
}

/// Loading a world checks it, and keeps every server from writing it.
fn while_held(
    depot: &dyn Depot,
    name: &str,
    work: impl FnOnce(&Loaded) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let Claim::Held(loaded) = depot.claim(name, None)? else {
        bail!("a server has a world of that name loaded");
    };
    let result = work(&loaded);
    loaded.store.close(&loaded.records);
    result
}

/// Nobody may be reading, and that is no reason to stop.
pub(crate) fn say(line: impl std::fmt::Display) {
    writeln!(std::io::stdout(), "{line}").ok();
}
