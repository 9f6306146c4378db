//! `jarvig backup`: a running server's data folder, copied to this machine.

use std::ops::ControlFlow;
use std::path::Path;

use anyhow::Result;
use indicatif::{HumanBytes, ProgressBar, ProgressStyle};
use jarvig_link::BackupFolder;
use jarvig_protocol::Invite;
use serde_json::json;

use super::output::{Output, complain};
use super::{Verdict, connect, interrupt};

pub fn run(invite: &Invite, path: &Path, out: &mut Output) -> Result<Verdict> {
    let folder = BackupFolder::new(path)?;
    let link = connect(invite)?;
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
        match interrupt::is_raised() {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    });
    bar.finish_and_clear();
    let (backup, path) = (backup?, path.to_string_lossy());
    let is_whole = backup.lacking.is_empty();
    if out.wants_json {
        out.json(&json!({
            "ok": is_whole,
            "folder": path,
            "revision": backup.revision,
            "files": backup.files,
            "bytes": backup.bytes,
            "copied_bytes": backup.copied_bytes,
            "warnings": backup.warnings,
            "lacking": backup.lacking,
        }))?;
    } else {
        for warning in &backup.warnings {
            complain(format_args!("warning: {warning}"));
        }
        let (size, copied) = (HumanBytes(backup.bytes), HumanBytes(backup.copied_bytes));
        let what = match is_whole {
            true => format!("revision {}", backup.revision),
            false => "all that could be read".into(),
        };
        out.line(format_args!(
            "Backed up {what} to {path} ({size}, of which {copied} is new)"
        ))?;
    }
    out.flush()?;
    if is_whole {
        return Ok(Verdict::Done);
    }
    for lack in &backup.lacking {
        complain(format_args!("the backup is not whole: {lack}"));
    }
    if let Some(earlier) = &backup.earlier {
        complain(format_args!(
            "the earlier backup is kept as {}",
            earlier.display()
        ));
    }
    complain("`jarvig-server verify --repair` mends what can be mended");
    Ok(Verdict::Refused)
}
