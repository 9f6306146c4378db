//! What an operator does to stored worlds: moving, checking and repairing them, collecting what
//! nothing names, and replacing the admin's token.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use jarvig_protocol::{Invite, printable};

use crate::identity::Identity;
use crate::journal::SERVER;
use crate::store::{
    CacheFolder, Collected, DataFolder, Deployment, Hosting, Loaded, Secrets, StorageBackend,
    StoreError, audit, missing_world, read_admin_invite, repair, trash, write_admin_invite,
};
use crate::system::unix_millis;

/// Copies a data folder's worlds into shared hosting. A new deployment takes the folder's key.
pub fn move_in(data: &Path, hosting: &Hosting) -> anyhow::Result<()> {
    let folder = DataFolder::open_existing(data)?;
    let secrets = Some(folder.secrets_to_hand_over()?);
    with_deployment(hosting, secrets, |shared| copy_worlds(&folder, shared))
}

/// Copies shared worlds into a data folder. A new folder takes the deployment's key.
pub fn move_out(data: &Path, hosting: &Hosting) -> anyhow::Result<()> {
    with_deployment(hosting, None, |deployment| {
        require_stopped(deployment, "edits would be left behind")?;
        let folder = DataFolder::open(data, Some(deployment.secrets()))?;
        copy_worlds(deployment, &folder)
    })
}

pub fn collect(data: &Path, hosting: Option<&Hosting>, age: Duration) -> anyhow::Result<()> {
    let Some(hosting) = hosting else {
        return collect_worlds(&DataFolder::open_existing(data)?, age);
    };
    with_deployment(hosting, None, |deployment| {
        let drafts = deployment.collect_drafts()?;
        if drafts.files > 0 {
            let removed = removed(drafts);
            print_line(format_args!("worlds that were never finished: {removed}"));
        }
        collect_worlds(deployment, age)
    })
}

/// Checks every world, and repairs the damaged ones if asked to. It is an error if any damage is left.
pub fn verify(data: &Path, hosting: Option<&Hosting>, repairs: bool) -> anyhow::Result<()> {
    with_storage(data, hosting, |storage| {
        if repairs {
            repair::install_repaired(storage)?;
        }
        let missing = storage.missing()?;
        for name in &missing {
            report(name, missing_world(name));
        }
        each_world(storage, |name| verify_world(storage, name, repairs))?;
        let missing = missing.join(", ");
        ensure!(missing.is_empty(), "worlds are missing: {missing}");
        Ok(())
    })
}

fn verify_world(storage: &dyn StorageBackend, name: &str, repairs: bool) -> anyhow::Result<()> {
    let report_all = |lines: &[String]| lines.iter().for_each(|line| report(name, printable(line)));
    let mut diagnosis = repair::verify(storage, name)?;
    report_all(&diagnosis.damage);
    if storage.reader(name)?.is_foreign() {
        let doubt =
            "it is a backup or was put here by hand, so nothing shows whether it is the latest";
        report(name, doubt);
    }
    if !diagnosis.damage.is_empty() {
        ensure!(
            repairs,
            "it is damaged: put it back from a backup, or have `verify --repair` save what it can"
        );
        let repaired = repair::repair(storage, name, diagnosis);
        report_all(&repaired.context("it cannot be repaired, and is left as it is")?);
        diagnosis = repair::verify(storage, name)?;
        let left = &diagnosis.damage;
        ensure!(left.is_empty(), "it can be served, but {}", left.join("; "));
    }
    report(name, format!("sound, at revision {}", diagnosis.revision));
    Ok(())
}

/// Gives the admin a new token, and with `with_key` the server a new key.
pub fn rotate(data: &Path, hosting: Option<&Hosting>, with_key: bool) -> anyhow::Result<()> {
    if with_key
        && hosting.is_none()
        && matches!(DataFolder::open_existing(data), Err(StoreError::Broken(..)))
    {
        DataFolder::replace_lost_secrets(data)?;
    }
    with_storage(data, hosting, |storage| {
        require_stopped(storage, "they would go on taking the old token")?;
        let secrets = storage.secrets().rotated(with_key)?;
        storage.replace_secrets(secrets)?;
        let what = match with_key {
            true => "the admin's token and the server's key",
            false => "the admin's token",
        };
        audit::record(storage, SERVER, "rotate", "", what);
        let key = Identity::new(secrets.key)?.fingerprint;
        let token = secrets.admin_token().context("the admin has no token")?;
        if let Some(old) = read_admin_invite(data) {
            write_admin_invite(data, &Invite { key, token, ..old })?;
        }
        print_line(format_args!(
            "Replaced {what}. From the next start, admin.invite has the only link of the admin's that works."
        ));
        if with_key {
            print_line(format_args!(
                "Other invites work once their links have key={key}"
            ));
        }
        Ok(())
    })
}

fn require_stopped(storage: &dyn StorageBackend, reason: &str) -> anyhow::Result<()> {
    let servers = storage.servers().join(", ");
    ensure!(
        servers.is_empty(),
        "{reason}: first stop the servers at {servers}"
    );
    Ok(())
}

fn with_storage(
    data: &Path,
    hosting: Option<&Hosting>,
    work: impl FnOnce(&dyn StorageBackend) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    match hosting {
        None => work(&DataFolder::open_existing(data)?),
        Some(hosting) => with_deployment(hosting, None, |shared| work(shared)),
    }
}

fn with_deployment(
    hosting: &Hosting,
    secrets: Option<Secrets>,
    work: impl FnOnce(&Deployment) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let cache = CacheFolder::open(scratch.path(), 0)?;
    work(&Deployment::open(hosting, cache, None, secrets)?)
}

/// A world for which the work fails keeps it from no other.
fn each_world(
    storage: &dyn StorageBackend,
    mut work: impl FnMut(&str) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let mut failures = Vec::new();
    for name in storage.world_names()? {
        if let Err(error) = work(&name) {
            failures.push(format!("in the world {name}: {error:#}"));
        }
    }
    ensure!(failures.is_empty(), failures.join("; "));
    Ok(())
}

fn collect_worlds(storage: &dyn StorageBackend, age: Duration) -> anyhow::Result<()> {
    for name in trash::empty(storage, unix_millis())? {
        report(&name, "removed for good, 30 days after its deletion");
    }
    each_world(storage, |name| {
        match storage.collect(name, age)? {
            Some(collected) => report(name, removed(collected)),
            None => report(name, "passed over, since it is in use"),
        }
        Ok(())
    })
}

fn removed(Collected { files, bytes }: Collected) -> String {
    let plural = if files == 1 { "" } else { "s" };
    format!("removed {files} file{plural} of {bytes} bytes")
}

/// It can be run again after a failure: a world that is there already, the same, is passed over.
fn copy_worlds(from: &dyn StorageBackend, to: &dyn StorageBackend) -> anyhow::Result<()> {
    let log = from.read_audit()?;
    let known = to.read_audit()?;
    let known: std::collections::BTreeSet<_> = known.lines().collect();
    let new = log.lines().filter(|line| !known.contains(line));
    to.append_to_audit(&new.flat_map(|line| [line, "\n"]).collect::<String>())?;
    each_world(from, |name| {
        copy_world(name, from, to).context("it cannot be moved")
    })?;
    if from.secrets().key != to.secrets().key {
        print_line(
            "The two have different keys: put the key of the new admin.invite into each old link.",
        );
    }
    Ok(())
}

fn copy_world(
    name: &str,
    from: &dyn StorageBackend,
    to: &dyn StorageBackend,
) -> anyhow::Result<()> {
    while_held(from, name, |original| {
        let reader = from.reader(name)?;
        let is_new = to.create(name, &*reader)?;
        while_held(to, name, |copy| {
            let state = |world: &Loaded| {
                let revision = world.session.counters().revision;
                let hash = world.session.world().authored_hash();
                (revision, hash, world.records.timeline.id)
            };
            let is_same =
                state(copy) == state(original) && to.reader(name)?.end()? == reader.end()?;
            let (revision, hash, _) = state(copy);
            let outcome = match (is_same, is_new) {
                (true, true) => format!("moved at revision {revision}, hash {hash:032x}"),
                (true, false) => format!("there already, at revision {revision}"),
                (false, true) => bail!("the copy differs from it"),
                (false, false) => {
                    bail!("a different world of that name is there, and is left as it is")
                }
            };
            report(name, outcome);
            Ok(())
        })
    })
}

/// Loading a world checks it, and keeps every server from writing it.
fn while_held(
    storage: &dyn StorageBackend,
    name: &str,
    work: impl FnOnce(&Loaded) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let Ok(loaded) = storage.claim(name, None)? else {
        bail!("a server has a world of that name loaded");
    };
    let result = work(&loaded);
    loaded.store.close(&loaded.records);
    result
}

fn report(world: &str, what: impl std::fmt::Display) {
    print_line(format_args!("{world}: {what}"));
}

/// Nobody may be reading, and that is no reason to stop.
pub(crate) fn print_line(line: impl std::fmt::Display) {
    writeln!(std::io::stdout(), "{line}").ok();
}
