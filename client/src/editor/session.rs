//! One visit to one world: its editor, and what is remembered of it.

use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use anyhow::Context;
use jarvig_link::{Link, LinkOptions};
use jarvig_protocol::wire::Tool;
use jarvig_protocol::{EntityUuid, Invite};
use serde::{Deserialize, Serialize};

use super::graphics::Graphics;
use super::layout::Layout;
use super::link::ServerLink;
use super::memory::{Destination, Memory, Note, Preferences};
use super::model::outliner::Folds;
use super::model::status::{Connection, count};
use super::panels;
use super::start::{self, Arrival, LocalServer};
use super::state::{Editor, Intent, Stage, StageMemory};
use super::window::Waker;
use crate::blobs::LinkBlobs;

/// How long an editor that has lost its window waits for work that would be lost.
const LAST_WAIT: Duration = Duration::from_secs(10);
/// How long a local server is given to take the last edits, before it is stopped.
const LOCAL_WAIT: Duration = Duration::from_secs(2);

/// How long a cancelled import or export is given to remove its temporary files.
const CANCEL_WAIT: Duration = Duration::from_secs(2);

/// What is remembered of a world.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct WorldMemory {
    stage: StageMemory,
    /// A uuid, or none for World, and whether its row is expanded.
    folds: Vec<(Option<String>, bool)>,
}

/// What the files hold, so that only changes are written: another editor may write them too.
#[derive(Default)]
struct Kept {
    layout: Layout,
    preferences: Preferences,
    stage: StageMemory,
    folds: Folds,
    is_visited: bool,
}

pub struct Session {
    pub editor: Editor,
    pub blobs: LinkBlobs,
    destination: Destination,
    invite: Invite,
    kept: Kept,
    /// Last, so that it outlives the link.
    server: Option<LocalServer>,
    /// The attempt, in this outage, to serve a local world in another editor's place.
    heir: Option<Receiver<LocalServer>>,
}

impl Session {
    pub fn open(arrival: Arrival, memory: &Memory, waker: &Waker) -> anyhow::Result<Self> {
        let options = LinkOptions::new(Tool::Editor).durable_queue();
        Self::open_with(options, arrival, memory, waker)
    }

    pub fn open_with(
        options: LinkOptions,
        arrival: Arrival,
        memory: &Memory,
        waker: &Waker,
    ) -> anyhow::Result<Self> {
        let Arrival {
            destination,
            invite,
            server,
        } = arrival;
        let wake = || {
            let waker = waker.clone();
            move || waker.wake()
        };
        let link = Link::open(&invite, options.waker(wake()))?;
        let blobs = LinkBlobs(link.blobs().clone());
        let stage = Stage::new(wake()).context("cannot start a thread")?;
        let name = match &destination {
            Destination::Local(name) => name,
            Destination::Invite(_) => &invite.world,
        };
        let link = Box::new(ServerLink::new(link, invite.clone()));
        let mut editor = Editor::new(name, link, stage);
        editor.is_local = matches!(destination, Destination::Local(_));

        editor.layout = memory.recall(Note::Layout).unwrap_or_default();
        editor.preferences = memory.recall(Note::Preferences).unwrap_or_default();
        if let Some(WorldMemory { stage, folds }) = memory.recall(Note::World(&invite)) {
            let fold = |(uuid, expanded): (Option<String>, bool)| {
                let uuid = uuid.map(|it| it.parse::<EntityUuid>()).transpose().ok()?;
                Some((uuid.into(), expanded))
            };
            editor.stage.recall(stage);
            (editor.outliner).restore_folds(folds.into_iter().filter_map(fold).collect());
        }
        let kept = Kept {
            layout: editor.layout.clone(),
            preferences: editor.preferences.clone(),
            ..Kept::default()
        };
        Ok(Self {
            editor,
            blobs,
            destination,
            invite,
            kept,
            server,
            heir: None,
        })
    }

    /// Serves a local world again if its server has gone.
    pub fn keep_served(&mut self, memory: &Memory) {
        let (Destination::Local(name), Some(folders)) = (&self.destination, &memory.folders) else {
            return;
        };
        match (self.editor.link.status().connection, &self.heir) {
            (Connection::Offline(_), None) => {
                let (folder, port) = (folders.worlds.join(name), self.invite.port);
                let (done, heir) = mpsc::channel();
                let serve = move || done.send(start::take_over(&folder, port)?).ok();
                self.heir = std::thread::Builder::new().spawn(serve).ok().map(|_| heir);
            }
            (Connection::Online, Some(heir)) => match heir.try_recv() {
                Ok(server) => (self.server, self.heir) = (Some(server), None),
                Err(mpsc::TryRecvError::Disconnected) => self.heir = None,
                Err(mpsc::TryRecvError::Empty) => {}
            },
            _ => {}
        }
    }

    /// Draws a frame.
    pub fn show(&mut self, ui: &mut egui::Ui, graphics: &mut Graphics, memory: &Memory) {
        if let Some(delay) = graphics.prepare(&mut self.editor, &self.blobs) {
            ui.request_repaint_after(delay);
        }
        panels::show(ui, &mut self.editor, graphics);
        self.remember(memory);
    }

    /// Has whatever has changed written down.
    pub fn remember(&mut self, memory: &Memory) {
        let (editor, kept) = (&mut self.editor, &mut self.kept);
        if renew(&mut kept.layout, &editor.layout) {
            memory.keep(Note::Layout, &kept.layout);
        }
        if renew(&mut kept.preferences, &editor.preferences) {
            memory.keep(Note::Preferences, &kept.preferences);
        }
        // A world that was never reached is not worth going back to.
        if editor.has_world {
            if !std::mem::replace(&mut kept.is_visited, true) {
                memory.visit(&self.destination);
            }
            let has_moved = renew(&mut kept.stage, &editor.stage.remember());
            if renew(&mut kept.folds, editor.outliner.folds()) || has_moved {
                let folds = kept.folds.iter();
                let folds = folds.map(|(id, on)| (id.entity().map(|it| it.to_string()), *on));
                let (stage, folds) = (kept.stage.clone(), folds.collect());
                memory.keep(Note::World(&self.invite), &WorldMemory { stage, folds });
            }
        }
        editor.apply(memory.complaints().map(Intent::Warn));
    }

    /// `was_asked` is whether the user has had the choice of waiting for their work.
    pub fn close(mut self, memory: &Memory, was_asked: bool) {
        self.editor.apply([Intent::Commit]);
        self.remember(memory);
        let start = Instant::now();
        let status = loop {
            self.editor.update(Instant::now());
            let status = self.editor.link.status();
            let is_landing = status.pending > 0 && status.connection == Connection::Online;
            let patience = match self.server {
                _ if !was_asked && !self.editor.is_safe_to_leave() => LAST_WAIT,
                _ if !self.editor.content.transfers.is_empty() => CANCEL_WAIT,
                Some(_) if is_landing => LOCAL_WAIT,
                _ => Duration::ZERO,
            };
            if start.elapsed() >= patience {
                break status;
            }
            std::thread::sleep(Duration::from_millis(20));
        };
        if let Some(work) = self.editor.unfinished_work() {
            tracing::warn!("{work} was not finished");
        }
        let edits = count(status.pending, "edit", "edits");
        if !status.is_safe_to_leave() {
            tracing::warn!("left with {edits} that the server had not confirmed");
        } else if status.pending > 0 {
            eprintln!("Kept {edits} for the next time that you open this world.");
        }
    }
}

/// Makes `kept` equal to `now`, and says whether it was not.
fn renew<T: Clone + PartialEq>(kept: &mut T, now: &T) -> bool {
    let differs = kept != now;
    if differs {
        kept.clone_from(now);
    }
    differs
}
