//! Asking the server for changes, and hearing what became of them.

use foldhash::HashSet;
use jarvig_protocol::{Answer, Command, EntityUuid, Outcome, Refusal};

use super::{Editor, Leaving, Place};
use crate::editor::link::Ticket;
use crate::editor::model::inspector::{Edit, FieldKey, Slot};
use crate::editor::model::log::Level;
use crate::editor::model::status::count;

/// The most characters of a name that go into a label, which has a name's limit itself.
const QUOTED_CHARS: usize = 60;

/// A request that awaits its answer.
pub(super) struct Sent {
    /// Such as "Delete Lamp".
    label: String,
    place: Place,
    then: Then,
}

/// What follows when a request is carried out.
enum Then {
    Nothing,
    Log(String),
    Hint(String),
    /// Logs, and selects the copies if the selection is still at this version.
    SelectCopies(String, u64),
}

impl Editor {
    /// "Lamp", or "3 entities".
    fn describe(&self, entities: &[EntityUuid]) -> String {
        let only = entities.first().filter(|_| entities.len() == 1);
        match only.and_then(|entity| self.outliner.info(*entity)) {
            Some(row) => match row.label().char_indices().nth(QUOTED_CHARS) {
                Some((end, _)) => format!("{}…", &row.label()[..end]),
                None => row.label().to_owned(),
            },
            None => count(entities.len(), "entity", "entities"),
        }
    }

    fn send(
        &mut self,
        place: Place,
        label: String,
        commands: &[Command],
        then: Then,
    ) -> Option<Ticket> {
        self.notice = None;
        let sent = Sent { label, place, then };
        match self.link.request(&sent.label, commands) {
            Ok(ticket) => {
                self.sent.insert(ticket, sent);
                Some(ticket)
            }
            Err(refusal) => {
                self.refused(&sent, &refusal);
                None
            }
        }
    }

    pub(super) fn duplicate(&mut self) {
        let duplicate = |target| Command::DuplicateEntity { target };
        let hint = ", without children. Edit › Duplicate with children copies them too.";
        self.send_for_each(["Duplicate", "Duplicated"], duplicate, hint);
    }

    pub(super) fn delete(&mut self) {
        let destroy = |target| Command::DestroyEntity { target };
        let hint = "; children moved to World. Edit › Delete with children removes them too.";
        self.send_for_each(["Delete", "Deleted"], destroy, hint);
    }

    /// One request, with a command for each selected entity. `hint` is for when some have children.
    fn send_for_each(
        &mut self,
        [verb, done]: [&str; 2],
        command: fn(EntityUuid) -> Command,
        hint: &str,
    ) {
        let selected = self.selection.entities();
        let what = self.describe(selected);
        let then = match selected.iter().any(|it| self.outliner.has_children(*it)) {
            true => Then::Hint(format!("{done} {what}{hint}")),
            false => Then::Log(format!("{done} {what}")),
        };
        let commands: Vec<_> = selected.iter().copied().map(command).collect();
        self.send(self.place, format!("{verb} {what}"), &commands, then);
    }

    pub(super) fn duplicate_trees(&mut self) {
        let targets = self.selection.entities().to_vec();
        let what = self.describe(&targets) + " with children";
        let then = Then::SelectCopies(format!("Duplicated {what}"), self.selection.version());
        let commands = [Command::DuplicateTree { targets }];
        self.send(self.place, format!("Duplicate {what}"), &commands, then);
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

    /// Sends what has been typed into the inspector, if anything has.
    pub(super) fn commit(&mut self) {
        match self.inspector.commit() {
            Some((Slot::Name, edit)) => self.edit(None, edit),
            Some((Slot::Part(field, _), edit)) => self.edit(Some(field), edit),
            None => {}
        }
    }

    /// Sends an edit of a field or, with none, of the name.
    pub(super) fn edit(&mut self, field: Option<FieldKey>, edit: Edit) {
        let Some(sheet) = self.inspector.sheet() else {
            if let Err(cause) = edit {
                self.tell(Place::Inspector, Level::Warning, &cause);
            }
            return;
        };
        let what = self.describe(&sheet.entities);
        let label = match field.and_then(|key| sheet.field(key)) {
            Some(field) => format!("Set {} of {what}", field.label.to_lowercase()),
            None => format!("Rename {what}"),
        };
        match edit {
            Err(cause) => self.tell(Place::Inspector, Level::Error, &format!("{what}: {cause}")),
            Ok(commands) if commands.is_empty() => {}
            Ok(commands) => {
                if let Some(ticket) = self.send(Place::Inspector, label, &commands, Then::Nothing) {
                    self.inspector.expect(ticket, commands);
                    // The next edit builds on this one.
                    self.sheet_is_stale = true;
                    self.settle();
                }
            }
        }
    }

    pub(super) fn answered(&mut self, ticket: Ticket, answer: Answer) {
        self.inspector.settle(ticket);
        self.sheet_is_stale = true;
        match (self.sent.remove(&ticket), answer) {
            (Some(sent), Ok(outcome)) => self.carried_out(sent, outcome),
            (Some(sent), Err(refusal)) => self.refused(&sent, &refusal),
            (None, _) => {}
        }
    }

    fn refused(&mut self, sent: &Sent, refusal: &Refusal) {
        let line = format!("{} ({}: {})", refusal.message, sent.label, refusal.kind);
        self.tell(sent.place, Level::Error, &line);
        // The log has the whole story. Where the user acted, the cause is enough.
        if let Some(notice) = &mut self.notice {
            notice.text = jarvig_protocol::printable(&refusal.message).into_owned();
        }
        // Someone who waits for their edits before leaving should see that one did not land.
        if self.leaving == Leaving::WhenSaved {
            self.leaving = Leaving::No;
        }
    }

    fn carried_out(&mut self, sent: Sent, outcome: Outcome) {
        match sent.then {
            Then::Nothing => {}
            Then::Log(line) => self.log.write(Level::Info, &line),
            Then::Hint(line) => self.tell(sent.place, Level::Info, &line),
            Then::SelectCopies(line, version) => {
                self.log.write(Level::Info, &line);
                if version == self.selection.version() && self.inspector.draft().is_none() {
                    self.select_roots(&outcome.created);
                }
            }
        }
        for warning in &outcome.warnings {
            self.tell(sent.place, Level::Warning, warning);
        }
    }

    /// Selects those of the entities whose parents are not among them.
    fn select_roots(&mut self, entities: &[EntityUuid]) {
        let all: HashSet<_> = entities.iter().collect();
        let rows = entities.iter().filter_map(|it| self.outliner.info(*it));
        let roots = rows.filter(|row| !row.parent.is_some_and(|parent| all.contains(&parent)));
        self.selection.replace(roots.map(|row| row.uuid));
        if let Some(primary) = self.selection.primary() {
            self.outliner.reveal(primary);
        }
    }
}
