//! The desktop editor.
//!
//! [`model`] holds the logic and [`state::Editor`] joins it to a link; neither needs a window.
//! [`panels`] draw that state and hand back intents. [`window`] and [`graphics`] are all that
//! touch the screen and the GPU.

mod actions;
mod graphics;
mod input;
mod link;
mod model;
mod panels;
mod state;
#[cfg(test)]
mod tests;
mod theme;
mod thumbnails;
mod window;

use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use jarvig_link::{Link, LinkOptions};
use jarvig_protocol::Invite;
use jarvig_protocol::wire::Tool;

use self::link::ServerLink;
use self::model::status::count;
use self::state::{Editor, Intent, Stage};
use self::window::{Ending, Waker};
use crate::blobs::LinkBlobs;

/// How long an editor that has lost its window waits for edits that are on no disk.
const LAST_WAIT: Duration = Duration::from_secs(10);

/// Opens the editor on the invite's world, and returns when the user leaves.
pub fn run(invite: Invite) -> anyhow::Result<()> {
    let waker = Waker::default();
    let wake = || {
        let waker = waker.clone();
        move || waker.wake()
    };
    let options = LinkOptions::new(Tool::Editor).durable_queue();
    let link = Link::open(&invite, options.waker(wake()))?;
    let blobs = LinkBlobs(link.blobs().clone());
    let stage = Stage::new(wake()).context("cannot start a thread")?;
    let name = format!("{} on {}", invite.world, invite.address());
    let mut editor = Editor::new(&name, Box::new(ServerLink::new(link, invite)), stage);

    let ending = window::show(&mut editor, &blobs, &waker)?;
    if ending == Ending::DeviceLost {
        save_what_is_left(&mut editor);
    }
    let status = editor.link.status();
    let edits = count(status.pending, "edit", "edits");
    if !status.is_safe_to_leave() {
        tracing::warn!("left with {edits} that the server had not confirmed");
    } else if status.pending > 0 {
        eprintln!("Kept {edits} for the next time that you open this world.");
    }
    if ending == Ending::DeviceLost {
        bail!("the graphics device was lost, perhaps to a driver reset: start the editor again");
    }
    Ok(())
}

fn save_what_is_left(editor: &mut Editor) {
    editor.apply([Intent::Commit]);
    editor.update(Instant::now());
    let start = Instant::now();
    while !editor.link.status().is_safe_to_leave() && start.elapsed() < LAST_WAIT {
        std::thread::sleep(Duration::from_millis(20));
        editor.update(Instant::now());
    }
}
