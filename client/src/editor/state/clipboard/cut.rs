//! The delete of a cut. Colleagues go on editing between the read and the delete, and no command
//! deletes on a condition. So it names each entity that was copied, which spares any that was added.
//! Afterwards it reads the steps in between, and is reverted if one of them touched what it deleted.

use foldhash::HashSet;
use jarvig_link::Blobs;
use jarvig_protocol::history::{HistoryFilter, StepSummary};
use jarvig_protocol::wire::{Query, QueryResult};
use jarvig_protocol::{Answer, Command, EntityUuid, Refusal};

use super::{Job, upload_if_large};
use crate::editor::link::Ticket;
use crate::editor::model::clipping::Clipping;
use crate::editor::model::log::Level;
use crate::editor::state::Editor;
use crate::editor::state::queries::Asker;
use crate::editor::state::requests::Then;

pub(super) struct Cut {
    /// Such as "Lamp".
    what: String,
    entities: HashSet<EntityUuid>,
    /// Until they are sent.
    commands: Vec<Command>,
    /// The revision that the clipboard shows.
    pub read_at: u64,
    ticket: Option<Ticket>,
    /// The revision of the delete, once that is answered.
    deleted_at: u64,
}

impl Cut {
    /// It blocks.
    pub fn new(
        what: String,
        clipping: &Clipping,
        read_at: u64,
        blobs: Option<&Blobs>,
    ) -> Result<Self, String> {
        let destroy = |target| Command::DestroyEntity { target };
        let commands = upload_if_large(clipping.entities().rev().map(destroy).collect(), blobs);
        Ok(Self {
            what,
            entities: clipping.entities().collect(),
            commands: commands.map_err(|cause| format!("Cannot cut: {cause}"))?,
            read_at,
            ticket: None,
            deleted_at: 0,
        })
    }

    /// Whether the steps since the read, newest first, prove that the clipboard has all that the
    /// delete took. A list that is cut short proves nothing.
    fn is_exact(&self, steps: &[StepSummary]) -> bool {
        let [delete, between @ ..] = steps else {
            return false;
        };
        let is_elsewhere = |step: &StepSummary| {
            step.entity_count == step.entities.len() as u64
                && !step.entities.iter().any(|it| self.entities.contains(it))
        };
        // A child that was added is not among the entities, and the delete has moved it to World.
        delete.entity_count == self.entities.len() as u64
            && self.read_at + steps.len() as u64 == self.deleted_at
            && between.iter().all(is_elsewhere)
    }
}

impl Editor {
    fn cut(&mut self) -> Option<&mut Cut> {
        match self.clipboard.jobs.front_mut()? {
            Job::Cut(cut) => Some(cut),
            _ => None,
        }
    }

    pub(super) fn delete_cut(&mut self) {
        let Some(cut) = self.cut() else { return };
        let (label, commands) = (
            format!("Cut {}", cut.what),
            std::mem::take(&mut cut.commands),
        );
        match (
            self.send(self.place, label, &commands, Then::Nothing),
            self.cut(),
        ) {
            (Some(ticket), Some(cut)) => cut.ticket = Some(ticket),
            _ => self.fail_cut(),
        }
    }

    pub(super) fn cut_answered(&mut self, ticket: Ticket, answer: &Answer) {
        let Some(cut) = self.cut().filter(|cut| cut.ticket == Some(ticket)) else {
            return;
        };
        let Ok(outcome) = answer else {
            return self.fail_cut();
        };
        cut.deleted_at = outcome.revision;
        if cut.deleted_at == cut.read_at + 1 {
            return self.finish_cut();
        }
        let since_read = HistoryFilter {
            after: cut.read_at,
            before: cut.deleted_at + 1,
            ..HistoryFilter::default()
        };
        self.ask(Asker::Clipboard, Query::History(since_read));
    }

    pub(super) fn check_cut(&mut self, steps: Result<QueryResult, Refusal>) {
        let Some(cut) = self.cut() else { return };
        if matches!(steps, Ok(QueryResult::History(steps)) if cut.is_exact(&steps)) {
            return self.finish_cut();
        }
        let (what, revision) = (&cut.what, cut.deleted_at);
        let label = format!("Take back the cut of {what}");
        let then = Then::Warn(format!(
            "The cut of {what} was taken back, since it missed edits made at the same moment. Cut \
             again to include them"
        ));
        self.fail_cut();
        self.send(self.place, label, &[Command::Revert { revision }], then);
        // Ctrl+Z would undo the revert, and so delete after all.
        self.last_edit_was_unsent = true;
    }

    fn finish_cut(&mut self) {
        if let Some(Job::Cut(cut)) = self.clipboard.end_job() {
            self.log.write(Level::Info, &format!("Cut {}", cut.what));
        }
    }

    fn fail_cut(&mut self) {
        self.clipboard.end_job();
        self.clipboard.drop_waiting_pastes();
        self.stay();
    }
}
