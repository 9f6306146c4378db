//! Opening and closing a world on a desktop, and keeping a local one served.

use std::time::{Duration, Instant};

use jarvig_link::{LinkOptions, LinkState};
use jarvig_platform::Task;
use jarvig_protocol::wire::Tool;

use super::chooser::choose_files;
use super::server::{LocalServer, open_local_world, take_over};
use crate::files::Files;
use crate::framework::Intent;
use crate::session::Session;
use crate::settings::{Destination, UserSettings};
use crate::start::{JoinTarget, StartScreen};
use crate::text::count;
use crate::waker::Waker;

/// How long an editor that has lost its window waits for work that would be lost.
const LAST_WAIT: Duration = Duration::from_secs(10);

/// How long a local server is given to take the last edits, before it is stopped.
const LOCAL_WAIT: Duration = Duration::from_secs(2);

/// How long a cancelled import or export is given to remove its temporary files.
const CANCEL_WAIT: Duration = Duration::from_secs(2);

pub fn start_screen(settings: &UserSettings) -> StartScreen {
    StartScreen::new(settings, Some(open_local_world))
}

pub fn open_session(
    target: JoinTarget,
    settings: &UserSettings,
    waker: &Waker,
) -> anyhow::Result<Session> {
    let options = LinkOptions::new(Tool::Editor).durable_queue();
    let mut session = Session::open(options, target, settings, waker)?;
    (session.editor.context_mut()).with(|files: &mut Files, _| files.chooser = Some(choose_files));
    Ok(session)
}

/// The attempt, in this outage, to serve a local world in another editor's place.
pub type Takeover = Option<Task<Option<LocalServer>>>;

/// Serves a local world again if its server has gone.
pub fn keep_served(session: &mut Session, takeover: &mut Takeover, settings: &UserSettings) {
    let (Destination::Local(name), Some(folders)) =
        (&session.target.destination, &settings.folders)
    else {
        return;
    };
    match (session.editor.link.state(), &mut *takeover) {
        (LinkState::Offline(_), None) => {
            let (folder, port) = (folders.worlds.join(name), session.target.invite.port);
            *takeover = Some(Task::spawn("takeover", move || take_over(&folder, port)));
        }
        (LinkState::Online, Some(task)) => {
            let Some(result) = task.poll() else { return };
            if let Ok(Some(server)) = result {
                session.target.server = Some(Box::new(server));
            }
            *takeover = None;
        }
        _ => {}
    }
}

/// `was_asked` is whether the user has had the choice of waiting for their work.
pub fn close_session(mut session: Session, settings: &UserSettings, was_asked: bool) {
    session.editor.apply([Intent::commit()]);
    session.save_changes(settings);
    let start = Instant::now();
    let status = loop {
        session.editor.update(Instant::now());
        let status = session.editor.status();
        let is_landing = status.pending > 0 && status.connection == LinkState::Online;
        let patience = match session.target.server {
            _ if !was_asked && !session.editor.is_safe_to_leave() => LAST_WAIT,
            _ if !session.editor.get::<Files>().transfers.is_empty() => CANCEL_WAIT,
            Some(_) if is_landing => LOCAL_WAIT,
            _ => Duration::ZERO,
        };
        if start.elapsed() >= patience {
            break status;
        }
        std::thread::sleep(Duration::from_millis(20));
    };
    if let Some(work) = session.editor.unfinished_work() {
        tracing::warn!("{work} was not finished");
    }
    let edits = count(status.pending, "edit", "edits");
    if !status.is_safe_to_leave() {
        tracing::warn!("left with {edits} that the server had not confirmed");
    } else if status.pending > 0 {
        eprintln!("Kept {edits} for the next time that you open this world.");
    }
}
