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
mod window;

use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use jarvig_link::{Link, LinkOptions};
use jarvig_protocol::Invite;
use jarvig_protocol::wire::Tool;

use self::link::ServerLink;
use self::model::bounds::MeshBounds;
use self::model::log::Level;
use self::model::status::count;
use self::state::Editor;
use self::window::{Ending, Waker};
use crate::blobs::LinkBlobs;

/// A device that is lost again this soon after the last is not going to work.
const SHORTEST_RECOVERY: Duration = Duration::from_secs(20);

/// Opens the editor on the invite's world, and returns when the user leaves.
pub fn run(invite: Invite) -> anyhow::Result<()> {
    let waker = Waker::default();
    let wake = || {
        let waker = waker.clone();
        move || waker.wake()
    };
    let link = Link::open(&invite, LinkOptions::new(Tool::Editor).waker(wake()))?;
    let blobs = LinkBlobs(link.blobs().clone());
    let meshes = MeshBounds::new(wake()).context("cannot start a thread")?;
    let name = format!("{} on {}", invite.world, invite.address());
    let mut editor = Editor::new(&name, Box::new(ServerLink::new(link)), meshes);

    let mut last_loss: Option<Instant> = None;
    while window::show(&mut editor, &blobs, &waker)? == Ending::DeviceLost {
        if (last_loss.replace(Instant::now())).is_some_and(|it| it.elapsed() < SHORTEST_RECOVERY) {
            bail!("the graphics device was lost twice in a row: check the GPU's driver");
        }
        let line = "The graphics device was lost; the window was opened again";
        editor.log.write(Level::Warning, line);
    }
    let unanswered = editor.link.status().pending;
    if unanswered > 0 {
        let edits = count(unanswered, "edit", "edits");
        tracing::warn!("left with {edits} that the server had not confirmed");
    }
    Ok(())
}
