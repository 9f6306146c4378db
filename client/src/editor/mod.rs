//! The desktop editor.
//!
//! [`model`] holds the logic and [`state::Editor`] joins it to a link; neither needs a window.
//! [`panels`] draw that state and hand back intents. [`window`] and [`graphics`] are all that
//! touch the screen and the GPU.

mod actions;
mod focus;
mod graphics;
pub mod headless;
mod input;
mod layout;
mod link;
mod memory;
mod model;
mod panels;
mod session;
mod start;
mod state;
#[cfg(test)]
mod tests;
mod theme;
mod thumbnails;
mod window;

use std::time::{Duration, Instant};

use anyhow::bail;
use jarvig_protocol::Invite;

use self::memory::{Folders, Memory};
pub use self::model::stage::overview::first_camera;
pub use self::model::stage::shapes::Shapes;
use self::session::Session;
use self::start::StartScreen;
use self::state::Intent;
use self::window::{Desktop, Ending, Waker};

/// The editor gives up when the graphics device is lost this often within [`LOSS_TIME`].
const MOST_LOSSES: usize = 4;
const LOSS_TIME: Duration = Duration::from_secs(120);

/// All that outlives a window.
struct App {
    /// With none, the start screen shows.
    session: Option<Session>,
    start: StartScreen,
    memory: Memory,
    waker: Waker,
}

/// Opens the editor on the invite's world or on the start screen, and returns when the user leaves.
pub fn run(invite: Option<Invite>) -> anyhow::Result<()> {
    let mut desktop = Desktop::open()?;
    let (memory, waker) = (Memory::new(Folders::of_user()), Waker::default());
    let open = |invite: Invite| Session::open(invite.into(), &memory, &waker);
    let mut app = App {
        session: invite.map(open).transpose()?,
        start: StartScreen::new(&memory),
        memory,
        waker,
    };
    let result = show(&mut desktop, &mut app);
    if let Some(session) = app.session {
        session.close(&app.memory, result.is_ok());
    }
    result
}

/// Shows one window after another, for as long as each ends by losing its device.
fn show(desktop: &mut Desktop, app: &mut App) -> anyhow::Result<()> {
    let mut losses = Vec::<Instant>::new();
    loop {
        match desktop.show(app) {
            Ok(Ending::Closed) => return Ok(()),
            Ok(Ending::GraphicsLost) => {}
            // A driver that is being reset may need a moment.
            Err(error) if losses.last().is_some_and(|it| it.elapsed() < LOSS_TIME) => {
                tracing::warn!("{error:#}");
                std::thread::sleep(Duration::from_secs(2));
            }
            Err(error) => return Err(error),
        }
        losses.retain(|time| time.elapsed() < LOSS_TIME);
        losses.push(Instant::now());
        if losses.len() >= MOST_LOSSES {
            bail!(
                "the graphics device was lost {MOST_LOSSES} times in a row: check or update its \
                 driver, then start the editor again"
            );
        }
        if let Some(session) = &mut app.session {
            let text = "The graphics device was lost, and has been started again";
            (session.editor).apply([Intent::Commit, Intent::Warn(text.into())]);
        }
    }
}
