//! Hearing what became of requests, also of those that waited or were recovered.

use foldhash::HashSet;
use jarvig_protocol::{Answer, EntityUuid, ErrorKind, Outcome, Refusal};

use super::requests::{Sent, Then};
use super::{Editor, Place};
use crate::editor::link::Ticket;
use crate::editor::model::log::Level;
use crate::editor::model::stage::ViewId;
use crate::editor::model::status::{count, sentence};

impl Editor {
    pub(super) fn answered(&mut self, ticket: Ticket, answer: Answer) {
        self.inspector.settle(ticket);
        self.clipboard_answered(ticket, &answer);
        self.stage_answered(ticket, &answer);
        self.sheet_is_stale = true;
        let Some(sent) = self.sent.remove(&ticket) else {
            return;
        };
        if matches!(sent.then, Then::Recovered) {
            self.bulletins.recovered(answer.is_ok());
        }
        match answer {
            Ok(outcome) => self.carried_out(sent, outcome),
            Err(_) if sent.is_discarded => {
                (self.log).write(Level::Info, &format!("Discarded: {}", sent.label));
            }
            Err(refusal)
                if refusal.kind == ErrorKind::Unsupported && !sent.duplicates.is_empty() =>
            {
                self.offer_duplicate_trees(sent);
            }
            Err(refusal) => self.refused(&sent, &refusal),
        }
    }

    pub(super) fn refused(&mut self, sent: &Sent, refusal: &Refusal) {
        // The log has the whole story. Where the user acted, the cause is enough.
        let line = format!("{} ({}: {})", refusal.message, sent.label, refusal.kind);
        self.log.write(Level::Error, &line);
        match sent.has_waited {
            // The user has long since moved on, and a notice would pass unseen.
            true => (self.bulletins).refused(&sent.label, &sentence(&refusal.message)),
            false => self.show_notice(sent.place, Level::Error, &refusal.message),
        }
        self.stay();
    }

    fn carried_out(&mut self, sent: Sent, outcome: Outcome) {
        match sent.then {
            Then::Nothing => {}
            Then::Log(line) => self.log.write(Level::Info, &line),
            Then::Hint(line) => self.tell(sent.place, Level::Info, &line),
            Then::LogChange(line, _) if outcome.changed => self.log.write(Level::Info, &line),
            Then::LogChange(_, idle) => {
                if let Some(line) = idle.filter(|_| outcome.warnings.is_empty()) {
                    self.tell(sent.place, Level::Info, &line);
                }
            }
            Then::Recovered => {
                (self.log).write(Level::Info, &format!("Saved after all: {}", sent.label));
            }
            Then::SelectCopies(line, version) => {
                self.log.write(Level::Info, &line);
                if version == self.selection.version() && self.inspector.draft().is_none() {
                    self.select_roots(&outcome.created);
                }
            }
        }
        for warning in &outcome.warnings {
            self.log.write(Level::Warning, &sentence(warning));
        }
        if let [first, rest @ ..] = &outcome.warnings[..] {
            let more = match rest.len() {
                0 => String::new(),
                more => format!(". The output log has {more} more."),
            };
            self.show_notice(sent.place, Level::Warning, &(sentence(first) + &more));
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

    pub(super) fn adopt(&mut self, requests: Vec<(Ticket, String)>) {
        let line = self.bulletins.recovering(requests.len());
        self.log.write(Level::Info, &line);
        for (ticket, label) in requests {
            let sent = Sent {
                label,
                place: Place::View(ViewId::Main),
                then: Then::Recovered,
                has_waited: true,
                is_discarded: false,
                duplicates: Vec::new(),
            };
            self.sent.insert(ticket, sent);
        }
    }

    pub(super) fn announce_hold(&mut self) {
        if let Some(hold) = self.link.held() {
            let edits = count(hold.requests.len(), "edit is", "edits are");
            let line = format!("{edits} held, because {}", hold.reason);
            self.log.write(Level::Warning, &line);
        }
    }

    pub(super) fn discard_held(&mut self) {
        for (ticket, _) in self.link.held().into_iter().flat_map(|it| it.requests) {
            if let Some(sent) = self.sent.get_mut(&ticket) {
                sent.is_discarded = true;
            }
            self.last_edit_was_unsent = true;
        }
        self.link.discard_held();
    }
}
