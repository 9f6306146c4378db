//! The delete of a cut. Colleagues go on editing after the read, so the server deletes only if the
//! entities are still as the clipboard has them.

use jarvig_protocol::{Answer, Command, Content, EntityDetails, EntityUuid};

use super::Job;
use crate::editor::link::Ticket;
use crate::editor::state::Editor;
use crate::editor::state::requests::Then;

pub(super) struct Cut {
    /// Such as "Cut Lamp".
    label: String,
    delete: Command,
    /// The revision that the clipboard shows.
    pub read_at: u64,
    ticket: Option<Ticket>,
}

impl Editor {
    /// Call it as the answer to the read comes: the replica is then at the revision of that.
    pub(super) fn plan_cut(&self, roots: &[EntityUuid], content: &Content) -> Cut {
        Cut {
            label: format!("Cut {}", self.describe(roots)),
            delete: Command::DestroyTreeIfUnchanged {
                targets: roots.to_vec(),
                digest: EntityDetails::digest(&content.entities),
            },
            read_at: self.link.revision(),
            ticket: None,
        }
    }

    fn cut(&mut self) -> Option<&mut Cut> {
        match self.clipboard.jobs.front_mut()? {
            Job::Cut(cut) => Some(cut),
            _ => None,
        }
    }

    pub(super) fn delete_cut(&mut self) {
        let Some(cut) = self.cut() else { return };
        let (label, commands) = (cut.label.clone(), [cut.delete.clone()]);
        let then = Then::Log(label.clone());
        match (self.send(self.place, label, &commands, then), self.cut()) {
            (Some(ticket), Some(cut)) => cut.ticket = Some(ticket),
            _ => self.end_cut(false),
        }
    }

    pub(super) fn cut_answered(&mut self, ticket: Ticket, answer: &Answer) {
        if self.cut().is_some_and(|cut| cut.ticket == Some(ticket)) {
            self.end_cut(answer.is_ok());
        }
    }

    fn end_cut(&mut self, has_landed: bool) {
        self.clipboard.end_job();
        if !has_landed {
            self.clipboard.drop_waiting_pastes();
            self.stay();
        }
    }
}
