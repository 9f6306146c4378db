//! Deciding a request: once, by its author's role, and onto their undo stack.

use jarvig_protocol::blob::{BlobInfo, decode_commands};
use jarvig_protocol::wire::{Request, Role, Tool};
use jarvig_protocol::{Answer, Command, ErrorKind, Outcome, Refusal, limits};
use jarvig_world::{Edit, Step, Work};

use super::client::Client;
use super::history::Direction;
use super::{Authority, ClientId, Store, label};
use crate::journal::{Author, Decision, Entry, Grant, Stack, Stacks, StepRecord};

/// Who asks, and when.
pub(super) struct Requester {
    pub client: ClientId,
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

/// A request's commands, or those that its upload stands for.
fn fetched(request: &Request, store: &dyn Store) -> Result<Vec<Command>, Refusal> {
    let commands = request.commands()?;
    let [Command::Uploaded(hash)] = commands[..] else {
        return Ok(commands);
    };
    let is_there = store.blobs().info(hash) == Some(BlobInfo::Commands);
    let bytes = is_there.then(|| store.blobs().bytes(hash)).flatten();
    let absent = || ErrorKind::NotFound.because(format!("no commands were uploaded as {hash}"));
    decode_commands(&bytes.ok_or_else(absent)?)
        .map_err(|error| ErrorKind::InvalidValue.because(format!("blob {hash}: {error}")))
}

impl Authority {
    pub(super) fn request(
        &mut self,
        id: ClientId,
        request: Request,
        time: u64,
        store: &mut dyn Store,
    ) -> Result<(), String> {
        let Some(client) = self.clients.get_mut(&id) else {
            return Ok(());
        };
        let (number, confirmed) = (request.number, request.confirmed);
        if !(1..=limits::REQUEST_WINDOW as u64).contains(&number.saturating_sub(confirmed)) {
            let window = limits::REQUEST_WINDOW;
            return Err(format!(
                "a request's number is outside the window of {window} after what it confirms"
            ));
        }
        if number <= client.decided || client.user.role == Role::Viewer {
            self.batch.replies.push((id, number));
            return Ok(());
        }
        client.decided = number;
        let link = client.link.clone();
        let requester = Requester {
            client: id,
            author: (link.user.clone(), client.user.tool),
            role: client.user.role,
            time,
        };

        let mut commands = match client.is_playing() {
            true => Err(super::play::read_only()),
            false => fetched(&request, store),
        };
        // The commands' bytes are freed before the step takes its memory.
        let label = { request }.label;
        let alone = match &mut commands {
            Ok(list) if list.len() == 1 => list.pop_if(|command| command.stands_alone()),
            _ => None,
        };
        // These read the journal and the records, so they get a commit to themselves.
        let is_alone = alone.is_some();
        let answer = if let Some(command) = alone {
            self.commit(store);
            self.execute_alone(&requester, command, label, store)
        } else {
            self.edit(&requester, |this| {
                this.execute_labelled(&requester, commands?, label, store)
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

    fn execute_alone(
        &mut self,
        requester: &Requester,
        command: Command,
        label: String,
        store: &dyn Store,
    ) -> Answer {
        match command {
            Command::Undo => self.undo(requester, Direction::Undo, store),
            Command::Redo => self.undo(requester, Direction::Redo, store),
            Command::Revert { revision } => {
                self.edit(requester, |this| this.revert(requester, revision, store))
            }
            Command::Restore {
                checkpoint,
                entities,
            } => self.edit(requester, |this| {
                this.restore(requester, &checkpoint, &entities, store)
            }),
            Command::Load(content) => self.edit(requester, |this| {
                let step = this.execute(requester, Work::Load(*content), store)?;
                this.note_replacement(&step);
                let label = Some(label).filter(|label| !label.is_empty());
                Ok((step, label.unwrap_or_else(|| "Load a level".into())))
            }),
            Command::Checkpoint { name } => self.checkpoint(requester, &name),
            Command::Lock { targets, locked } => self.lock(requester, &targets, locked),
            Command::Invite {
                name,
                role,
                token_hash,
            } => self.invite(requester, &name, Grant { role, token_hash }, None),
            Command::InviteFor {
                name,
                role,
                token_hash,
                seconds,
            } => self.invite(requester, &name, Grant { role, token_hash }, Some(seconds)),
            Command::Revoke { name } => self.revoke(requester, &name, store),
            Command::ResumeInvites { name } => self.resume_invites(requester, name.as_deref()),
            Command::DeleteCheckpoint { name } => self.delete_checkpoint(requester, &name),
            Command::Uploaded(_) => {
                Err(ErrorKind::Unsupported.because("an upload cannot stand for another upload"))
            }
            Command::CreateEntity { .. }
            | Command::DuplicateEntity { .. }
            | Command::DestroyEntity { .. }
            | Command::DuplicateTree { .. }
            | Command::DuplicateTreeAs { .. }
            | Command::DestroyTree { .. }
            | Command::DestroyTreeIfUnchanged { .. }
            | Command::Rename { .. }
            | Command::Reparent { .. }
            | Command::AddComponent { .. }
            | Command::RemoveComponent { .. }
            | Command::SetProperty { .. }
            | Command::RecaptureProbe { .. }
            | Command::Hollow { .. }
            | Command::ConvertToSolid { .. }
            | Command::EditSolid { .. }
            | Command::StyleFaces { .. }
            | Command::Sculpt { .. }
            | Command::Paint { .. }
            | Command::CreateAsset(_)
            | Command::ReplaceAsset(_)
            | Command::ReviseAsset { .. }
            | Command::RenameAsset { .. }
            | Command::MoveAssets { .. }
            | Command::RenameFolder { .. }
            | Command::SetMaterialProperty { .. }
            | Command::DefineType { .. }
            | Command::RemoveType { .. }
            | Command::CreatePrefab { .. }
            | Command::PlacePrefab { .. }
            | Command::ApplyOverrides(_)
            | Command::RevertOverrides(_)
            | Command::UnpackPrefab { .. }
            | Command::SwapPrefab { .. }
            | Command::EditPrefab { .. }
            | Command::DefineLayer { .. }
            | Command::RemoveLayer { .. }
            | Command::SetLayer { .. }
            | Command::DestroyAssets { .. } => self.edit(requester, |this| {
                this.execute_labelled(requester, vec![command], label, store)
            }),
        }
    }

    /// Gives the step a label if it has none.
    fn execute_labelled(
        &mut self,
        requester: &Requester,
        commands: Vec<Command>,
        mut label: String,
        store: &dyn Store,
    ) -> Result<(Step, String), Refusal> {
        if label.is_empty() {
            label = label::describe(&commands, self.session.world());
        }
        Ok((self.execute(requester, commands.into(), store)?, label))
    }

    /// Changes the world, unless that changes what is locked, or moves what another is dragging.
    pub(super) fn execute(
        &mut self,
        requester: &Requester,
        work: Work<'_>,
        store: &dyn Store,
    ) -> Result<Step, Refusal> {
        let step = self.session.execute_authoring(work, store.blobs())?;
        let guarded = self.session.world().guarded_edits(&step.edits);
        let locked = self.records.locks.first_changed_by(guarded.clone());
        if let Some(entity) = locked.or_else(|| self.first_leased(requester.client, guarded)) {
            // First, so that the refusal can name what the step would have deleted.
            self.session.roll_back_last();
            self.check_unlocked(entity)?;
            self.check_unleased(requester.client, entity)?;
            return Err(ErrorKind::Busy.because("it is held"));
        }
        let is_move = |edit: &Edit| matches!(edit, Edit::Move { .. });
        if step.edits.iter().any(is_move) && self.holds_a_lease(requester.client) {
            self.retrace_leases();
        }
        Ok(step)
    }

    /// Makes a step that can be undone. `make` gives it and its label.
    fn edit(
        &mut self,
        requester: &Requester,
        make: impl FnOnce(&mut Self) -> Result<(Step, String), Refusal>,
    ) -> Answer {
        let is_editor = requester.author.1 == Tool::Editor;
        if is_editor && self.batch.editors.last() != Some(&requester.author) {
            self.batch.editors.push(requester.author.clone());
        }
        let (step, label) = make(self).inspect_err(|_| {
            if is_editor {
                self.stacks(&requester.author).note_refusal();
            }
        })?;
        // Nothing can take back a recapture, so a step of those alone leaves the stacks as they are.
        let is_undoable = |edit: &Edit| !matches!(edit, Edit::Recapture { .. });
        let mut below = Stack::default();
        if step.edits.iter().any(is_undoable) {
            let stacks = self.stacks(&requester.author);
            below = stacks.undo.push(step.counters.revision);
            stacks.redo = Stack::default();
        }
        Ok(self.record(requester, step, label, below))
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
        requester: &Requester,
        step: Step,
        label: String,
        below: Stack,
    ) -> Outcome {
        if step.outcome.changed {
            if self.clients.values().any(Client::is_inspecting) {
                (self.batch.touched).extend(step.edits.iter().filter_map(Edit::entity));
            }
            let ((author, tool), time) = (requester.author.clone(), requester.time);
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
