//! All that only a desktop has: the window, the file chooser and local servers. Only modules named
//! `native` sleep, start a process or name the windowing library.

mod chooser;
mod frames;
mod guard;
pub mod headless;
mod server;
mod visit;
mod window;

use std::time::{Duration, Instant};

use anyhow::bail;
use jarvig_protocol::Invite;

use self::visit::{Takeover, close_session, open_session, start_screen};
use self::window::{Desktop, Ending};
use crate::framework::Intent;
use crate::session::Session;
use crate::settings::{Folders, UserSettings};
use crate::start::StartScreen;
use crate::waker::Waker;

/// The editor gives up when the graphics device is lost this often within [`LOSS_TIME`].
const MOST_LOSSES: usize = 4;
const LOSS_TIME: Duration = Duration::from_secs(120);

/// All that outlives a window.
struct App {
    /// With none, the start screen shows.
    session: Option<Session>,
    takeover: Takeover,
    start: StartScreen,
    settings: UserSettings,
    waker: Waker,
}

/// Opens the editor on the invite's world or on the start screen, and returns when the user leaves.
pub fn run(invite: Option<Invite>) -> anyhow::Result<()> {
    let mut desktop = Desktop::open()?;
    let (settings, waker) = (UserSettings::new(Folders::of_user()), Waker::default());
    let open = |invite: Invite| open_session(invite.into(), &settings, &waker);
    let mut app = App {
        session: invite.map(open).transpose()?,
        takeover: None,
        start: start_screen(&settings),
        settings,
        waker,
    };
    let result = show(&mut desktop, &mut app);
    if let Some(session) = app.session {
        close_session(session, &app.settings, result.is_ok());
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
            Err(error) if losses.last().is_some_and(|loss| loss.elapsed() < LOSS_TIME) => {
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
            (session.editor).apply([Intent::commit(), Intent::warn(text.into())]);
        }
    }
}
