//! `jarvig backup`: a running server's data folder, copied to this machine.

use std::path::Path;

use anyhow::Result;
use indicatif::{HumanBytes, ProgressBar, ProgressStyle};
use jarvig_link::BackupFolder;
use jarvig_protocol::Invite;
use serde_json::json;

use super::connect;
use super::output::{Output, complain};

pub fn run(invite: &Invite, path: &Path, out: &mut Output) -> Result<()> {
    let folder = BackupFolder::new(path)?;
    let link = connect(invite)?;
    // It shows only on a terminal.
    let style = ProgressStyle::with_template("{bar:24} {bytes:>10} / {total_bytes:10} {wide_msg}");
    let bar = ProgressBar::no_length()
        .with_style(style?)
        .with_message("Backing up");
    bar.tick();
    let backup = folder.fill(link.blobs(), |done, total| {
        bar.set_length(total);
        bar.set_position(done);
    });
    bar.finish_and_clear();
    let (backup, path) = (backup?, path.to_string_lossy());
    if out.wants_json {
        return Ok(out.json(&json!({
            "ok": true,
            "folder": path,
            "revision": backup.revision,
            "files": backup.files,
            "bytes": backup.bytes,
            "warnings": backup.warnings,
        }))?);
    }
    for warning in &backup.warnings {
        complain(format_args!("warning: {warning}"));
    }
    let (revision, size) = (backup.revision, HumanBytes(backup.bytes));
    Ok(out.line(format_args!(
        "Backed up revision {revision} to {path} ({size})"
    ))?)
}
