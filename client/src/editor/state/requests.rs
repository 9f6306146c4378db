//! Asking the server for changes.

use jarvig_protocol::wire::Role;
use jarvig_protocol::{Command, EntityUuid, ErrorKind};

use super::{Editor, Place};
use crate::editor::link::Ticket;
use crate::editor::model::status::{Connection, count};

/// The most characters of a name that go into a label, which has a name's limit itself.
const QUOTED_CHARS: usize = 60;

/// A request that awaits its answer.
pub(super) struct Sent {
    /// Such as "Delete Lamp".
    pub label: String,
    pub place: Place,
    pub then: Then,
    /// Whether it has sat out a lost connection.
    pub has_waited: bool,
    /// Whether the user gave it up while it was held.
    pub is_discarded: bool,
    /// The entities that it duplicates without their children.
    pub duplicates: Vec<EntityUuid>,
}

/// What follows when a request is carried out.
pub(super) enum Then {
    Nothing,
    Log(String),
    Hint(String),
    /// Logs the first if the world changed. If not, and no warning says why, shows the second.
    LogChange(String, Option<String>),
    /// Logs, and selects the copies if the selection is still at this version.
    SelectCopies(String, u64),
    /// Counts it among those that an earlier editor left.
    Recovered,
}

/// A name, cut to fit in a label.
pub(super) fn quoted(name: &str) -> String {
    match name.char_indices().nth(QUOTED_CHARS) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => name.to_owned(),
    }
}

/// Whether the server puts a request of these on the undo stack.
fn is_undoable(commands: &[Command]) -> bool {
    use Command::{Checkpoint, DeleteCheckpoint, Lock, RecaptureProbe, Redo, Undo};
    (commands.iter()).any(|it| {
        !matches!(
            it,
            Undo | Redo
                | Checkpoint { .. }
                | DeleteCheckpoint { .. }
                | RecaptureProbe { .. }
                | Lock { .. }
        )
    })
}

impl Editor {
    pub fn is_viewer(&self) -> bool {
        (self.link.user()).is_some_and(|user| user.role == Role::Viewer)
    }

    /// Why no edit can be made now, if none can.
    pub(super) fn obstacle(&self) -> Option<&'static str> {
        let status = self.link.status();
        if self.is_viewer() {
            Some("You are a viewer, so you cannot change the world")
        } else if self.stage.is_in_play() {
            Some("The runtime copy is read-only: stop playing to edit")
        } else if status.has_ended() {
            Some("The server no longer takes edits from this editor")
        } else if status.is_held {
            Some("Send or discard the held edits first")
        } else {
            None
        }
    }

    pub fn can_edit(&self) -> bool {
        self.has_world && self.obstacle().is_none()
    }

    /// "Lamp", or "3 entities".
    pub fn describe(&self, entities: &[EntityUuid]) -> String {
        let only = entities.first().filter(|_| entities.len() == 1);
        match only.and_then(|entity| self.outliner.info(*entity)) {
            Some(row) => quoted(row.label()),
            None => count(entities.len(), "entity", "entities"),
        }
    }

    pub(super) fn send(
        &mut self,
        place: Place,
        label: String,
        commands: &[Command],
        then: Then,
    ) -> Option<Ticket> {
        self.notice = None;
        let mut sent = Sent {
            label,
            place,
            then,
            has_waited: false,
            is_discarded: false,
            duplicates: Vec::new(),
        };
        let queued = match self.obstacle() {
            Some(obstacle) => Err(ErrorKind::Forbidden.because(obstacle)),
            None => self.link.request(&sent.label, commands),
        };
        if is_undoable(commands) {
            self.last_edit_was_unsent = queued.is_err();
        }
        match queued {
            Ok(ticket) => {
                sent.has_waited = self.link.status().connection != Connection::Online;
                self.sent.insert(ticket, sent);
                Some(ticket)
            }
            Err(refusal) => {
                self.refused(&sent, &refusal);
                None
            }
        }
    }

    pub(super) fn delete(&mut self) {
        let destroy = |target| Command::DestroyEntity { target };
        let hint = "; children moved to World. Shift+Delete removes them too.";
        let (selection, outliner) = (&self.selection, &self.outliner);
        let is_top = |it: &&EntityUuid| {
            let parent = outliner.info(**it).and_then(|row| row.parent);
            !parent.is_some_and(|parent| selection.contains(parent))
        };
        let leaves_children = (selection.entities().iter().filter(is_top)).any(|top| {
            outliner
                .subtree(*top)
                .any(|it| !selection.contains(it.uuid))
        });
        self.send_for_each(
            ["Delete", "Deleted"],
            destroy,
            leaves_children.then_some(hint),
        );
    }

    /// One request, with a command for each selected entity. `hint` says what becomes of children.
    pub(super) fn send_for_each(
        &mut self,
        [verb, done]: [&str; 2],
        command: fn(EntityUuid) -> Command,
        hint: Option<&str>,
    ) -> Option<Ticket> {
        let selected = self.selection.entities();
        let what = self.describe(selected);
        let then = match hint {
            Some(hint) => Then::Hint(format!("{done} {what}{hint}")),
            None => Then::Log(format!("{done} {what}")),
        };
        let commands: Vec<_> = selected.iter().copied().map(command).collect();
        self.send(self.place, format!("{verb} {what}"), &commands, then)
    }

    pub(super) fn delete_trees(&mut self) {
        let targets = self.selection.entities().to_vec();
        let what = self.describe(&targets) + " with children";
        let then = Then::Log(format!("Deleted {what}"));
        let commands = [Command::DestroyTree { targets }];
        self.send(self.place, format!("Delete {what}"), &commands, then);
    }

    pub(super) fn recapture(&mut self, place: Place, probes: &[EntityUuid]) {
        let label = format!("Recapture {}", self.describe(probes));
        let recapture = |&target| Command::RecaptureProbe { target };
        let commands: Vec<_> = probes.iter().map(recapture).collect();
        self.send(place, label, &commands, Then::Nothing);
    }
}
