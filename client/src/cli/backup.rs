//! `jarvig backup`: a running server's data folder, copied to this machine.

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use indicatif::{HumanBytes, ProgressBar, ProgressStyle};
use jarvig_backup::{BackupError, BackupFolder};
use jarvig_link::{Link, LinkError};
use jarvig_protocol::Invite;
use serde_json::json;

use super::output::{Output, print_each, print_error};
use super::{connect, interrupt};

pub fn run(invite: &Invite, path: &Path, out: &mut Output) -> Result<ExitCode> {
    let explain = |error| match error {
        BackupError::Folder(error) => anyhow!("cannot back up to {}: {error}", path.display()),
        other => other.into(),
    };
    let folder = BackupFolder::new(path).map_err(explain)?;
    let (link, is_own_world) = connect_to_any_world(invite)?;
    interrupt::catch()?;
    // It shows only on a terminal.
    let style = ProgressStyle::with_template("{bar:24} {bytes:>10} / {total_bytes:10} {wide_msg}");
    let bar = ProgressBar::no_length()
        .with_style(style?)
        .with_message("Backing up");
    bar.tick();
    let backup = folder.fill(link.blobs(), |done, total| {
        bar.set_length(total);
        bar.set_position(done);
        interrupt::control_flow()
    });
    bar.finish_and_clear();
    let (backup, path) = (backup.map_err(explain)?, path.to_string_lossy());
    let is_whole = backup.lacking.is_empty();
    if out.wants_json {
        out.json(&json!({
            "ok": is_whole,
            "folder": path,
            "revision": is_own_world.then_some(backup.revision),
            "files": backup.files,
            "bytes": backup.bytes,
            "copied_bytes": backup.copied_bytes,
            "warnings": backup.warnings,
            "lacking": backup.lacking,
            "earlier": backup.earlier.as_deref().map(Path::to_string_lossy),
        }))?;
    } else {
        print_each("warning", &backup.warnings);
        let (size, copied) = (HumanBytes(backup.bytes), HumanBytes(backup.copied_bytes));
        let what = match is_whole && is_own_world {
            true => format!("revision {}", backup.revision),
            false => "all that could be read".into(),
        };
        out.line(format_args!(
            "Backed up {what} to {path} ({size}, of which {copied} is new)"
        ))?;
    }
    out.flush()?;
    print_each("the backup is not whole", &backup.lacking);
    if let Some(earlier) = &backup.earlier {
        print_error(format_args!(
            "the earlier backup has what the server no longer does, and is kept as {}",
            earlier.display()
        ));
    }
    if is_whole {
        return Ok(ExitCode::SUCCESS);
    }
    print_error("put back what is lacking from an earlier backup, or see `jarvig-server verify`");
    Ok(ExitCode::FAILURE)
}

/// The server's admin can take a backup through any world that can be served. Says whether that
/// is the invite's.
fn connect_to_any_world(invite: &Invite) -> Result<(Link, bool)> {
    let error = match connect(invite) {
        Ok(link) => return Ok((link, true)),
        Err(error) => error,
    };
    let Some(LinkError::Unavailable(_) | LinkError::UnknownWorld(_)) = error.downcast_ref() else {
        return Err(error);
    };
    let mut other = invite.clone();
    for world in jarvig_link::list_worlds(invite).unwrap_or_default() {
        other.world = world.name;
        if other.world != invite.world
            && let Ok(link) = connect(&other)
        {
            return Ok((link, false));
        }
    }
    Err(error)
}
