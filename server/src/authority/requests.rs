//! Deciding a request: once, by its author's role, and onto their undo stack.

use jarvig_protocol::wire::{Request, Role, Tool};
use jarvig_protocol::{Answer, Command, ErrorKind, Outcome, Refusal, limits};
use jarvig_world::{Edit, Step};

use super::client::Client;
use super::{Author, Authority, ClientId, Decision, Stack, Stacks, Store, label};
use crate::store::{Entry, StepRecord};

/// Who asks, and when.
pub(super) struct Asker {
    pub author: Author,
    pub role: Role,
    pub time: u64,
}

/// A viewer's every answer. It needs no record, so a viewer cannot make the server write.
pub(super) fn forbidden() -> Refusal {
    ErrorKind::Forbidden.because("a viewer cannot change the world")
}

/// For a request whose answer was confirmed. A client asks again if its queue on disk is out of
/// date, and to close the connection would lock it out for as long as it keeps that queue.
pub(super) fn answered_before() -> Refusal {
    ErrorKind::InvalidOperation.because(
        "not carried out again: the request was answered before, and history shows if it landed",
    )
}

impl Authority {
    pub(super) fn request(
        &mut self,
        id: ClientId,
        request: Request,
        time: u64,
        store: &mut dyn Store,
    ) -> Result<(), &'static str> {
        let Some(client) = self.clients.get_mut(&id) else {
            return Ok(());
        };
        let (number, confirmed) = (request.number, request.confirmed);
        if !(1..=limits::REQUEST_WINDOW as u64).contains(&number.saturating_sub(confirmed)) {
            return Err("a request's number is outside the window of 4,096 after what it confirms");
        }
        if number <= client.decided || client.user.role == Role::Viewer {
            self.batch.replies.push((id, number));
            return Ok(());
        }
        client.decided = number;
        let link = client.link.clone();
        let asker = Asker {
            author: (link.user.clone(), client.user.tool),
            role: client.user.role,
            time,
        };

        let commands = request.commands();
        let alone = match commands.as_deref() {
            Ok([command]) if command.stands_alone() => Some(command),
            _ => None,
        };
        // These read the journal and the records, so they get a commit to themselves.
        let is_alone = alone.is_some();
        let answer = if let Some(command) = alone {
            self.commit(store);
            self.execute_alone(&asker, command, store)
        } else {
            self.edit(&asker, |this| {
                let (commands, mut label) = (commands?, request.label);
                if label.is_empty() {
                    label = label::describe(&commands, this.session.world());
                }
                Ok((
                    this.session.execute_authoring(commands, store.blobs())?,
                    label,
                ))
            })
        };
        let decision = Decision {
            number,
            confirmed,
            time,
            answer,
        };
        Entry::encode_decision(&link, &decision, &mut self.batch.entries);
        self.batch.decisions.push((link, decision));
        self.batch.replies.push((id, number));
        if is_alone {
            self.commit(store);
        }
        Ok(())
    }

    fn execute_alone(&mut self, asker: &Asker, command: &Command, store: &dyn Store) -> Answer {
        match command {
            Command::Undo => self.undo(asker, super::history::Direction::Undo, store),
            Command::Redo => self.undo(asker, super::history::Direction::Redo, store),
            Command::Revert { revision } => {
                self.edit(asker, |it| it.revert(asker, *revision, store))
            }
            Command::Restore {
                checkpoint,
                entities,
            } => self.edit(asker, |it| it.restore(checkpoint, entities, store)),
            Command::Checkpoint { name } => self.checkpoint(asker, name),
            Command::Invite {
                name,
                role,
                token_hash,
            } => self.invite(asker, name, *role, *token_hash),
            Command::Revoke { name } => self.revoke(asker, name),
            _ => Err(ErrorKind::Unsupported.because("this server does not know the command")),
        }
    }

    /// Makes a step that can be undone. `make` gives it and its label.
    fn edit(
        &mut self,
        asker: &Asker,
        make: impl FnOnce(&mut Self) -> Result<(Step, String), Refusal>,
    ) -> Answer {
        let is_editor = asker.author.1 == Tool::Editor;
        if is_editor && self.batch.editors.last() != Some(&asker.author) {
            self.batch.editors.push(asker.author.clone());
        }
        let (step, label) = make(self).inspect_err(|_| {
            if is_editor {
                self.stacks(&asker.author).note_refusal();
            }
        })?;
        // Nothing can take back a recapture, so a step of those alone leaves the stacks as they are.
        let is_undoable = step
            .edits
            .iter()
            .any(|edit| !matches!(edit, Edit::Recapture { .. }));
        let mut below = Stack::default();
        if is_undoable {
            let stacks = self.stacks(&asker.author);
            below = stacks.undo.push(step.counters.revision);
            stacks.redo = Stack::default();
        }
        Ok(self.record(asker, step, label, below))
    }

    /// An author's stacks as this batch leaves them.
    pub(super) fn stacks(&mut self, author: &Author) -> &mut Stacks {
        let stored = || self.records.stacks.get(author).copied().unwrap_or_default();
        self.batch
            .stacks
            .entry(author.clone())
            .or_insert_with(stored)
    }

    /// Adds a step to the batch, if it changed anything.
    pub(super) fn record(
        &mut self,
        asker: &Asker,
        step: Step,
        label: String,
        below: Stack,
    ) -> Outcome {
        if step.outcome.changed {
            if self.clients.values().any(Client::is_inspecting) {
                (self.batch.touched).extend(step.edits.iter().filter_map(Edit::entity));
            }
            let ((author, tool), time) = (asker.author.clone(), asker.time);
            let (counters, edits) = (step.counters, step.edits);
            let record = StepRecord {
                author,
                tool,
                time,
                label,
                below,
                counters,
                edits,
            };
            Entry::Step(record).encode_into(&mut self.batch.entries);
        }
        step.outcome
    }

    /// The outcome of a request that leaves the world as it is.
    pub(super) fn unchanged(&self, warnings: Vec<String>) -> Outcome {
        Outcome {
            revision: self.session.counters().revision,
            warnings,
            ..Outcome::default()
        }
    }
}

impl Stack {
    /// Returns what now lies beneath the step.
    pub(super) fn push(&mut self, step: u64) -> Self {
        std::mem::replace(self, Self { blanks: 0, step })
    }
}

impl Stacks {
    /// Someone who presses undo next means the refused edit, not the one before it.
    pub(super) fn note_refusal(&mut self) {
        self.undo.blanks = self.undo.blanks.max(1);
    }
}
