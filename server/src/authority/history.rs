//! Undo, redo, revert, checkpoints and restore.

use jarvig_protocol::ErrorKind::{InvalidOperation, InvalidValue, LimitExceeded, NotFound};
use jarvig_protocol::history::Checkpoint;
use jarvig_protocol::{Answer, EntityUuid, Refusal, limits};
use jarvig_world::{Step, Work};

use super::access::require_admin;
use super::label::shortened;
use super::requests::Requester;
use super::{Authority, Store};
use crate::journal::{Entry, Stack, Stacks};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Undo,
    Redo,
}

/// An earlier step, taken back.
struct Inverted {
    step: Step,
    /// The earlier step's label, and the stack that it lay on.
    label: String,
    below: Stack,
}

impl Authority {
    /// A redo is the undo of an undo: each takes a step off one stack, and puts its inverse on the
    /// other.
    pub(super) fn undo(
        &mut self,
        requester: &Requester,
        direction: Direction,
        store: &dyn Store,
    ) -> Answer {
        let mut stacks = *self.stacks(&requester.author);
        let Stacks { undo, redo } = &mut stacks;
        let (from, onto, verb, own, other) = match direction {
            Direction::Undo => (undo, redo, "undo", "Undo ", "Redo "),
            Direction::Redo => (redo, undo, "redo", "Redo ", "Undo "),
        };
        let outcome = if from.blanks > 0 {
            from.blanks -= 1;
            let mut warning = format!(
                "that edit was refused or passed over, so there is nothing of it to {verb}"
            );
            if *from != Stack::default() {
                warning += &format!("; {verb} again to go on");
            }
            self.unchanged(vec![warning])
        } else if from.step == 0 {
            self.unchanged(vec![format!("there is nothing to {verb}")])
        } else {
            let Inverted { step, label, below } = self.invert(requester, from.step, store)?;
            *from = below;
            let label = shortened([own, label.strip_prefix(other).unwrap_or(&label)].concat());
            let mut below = Stack::default();
            match step.outcome.changed {
                true => below = onto.push(step.counters.revision),
                // So that undo and then redo changes nothing, here too.
                false => onto.blanks = onto.blanks.saturating_add(1),
            }
            self.record(requester, step, label, below)
        };
        *self.stacks(&requester.author) = stacks;
        Ok(outcome)
    }

    pub(super) fn revert(
        &mut self,
        requester: &Requester,
        revision: u64,
        store: &dyn Store,
    ) -> Result<(Step, String), Refusal> {
        let newest = self.session.counters().revision;
        if !(1..=newest).contains(&revision) {
            let message = format!("there is no revision {revision}: the newest is {newest}");
            return Err(NotFound.because(message));
        }
        let Inverted { step, label, .. } = self.invert(requester, revision, store)?;
        Ok((step, shortened(format!("Revert {revision}: {label}"))))
    }

    fn invert(
        &mut self,
        requester: &Requester,
        revision: u64,
        store: &dyn Store,
    ) -> Result<Inverted, Refusal> {
        let (archive, newest) = (store.archive(), self.session.counters().revision);
        let mut inverted = archive.with_step(revision, |earlier| {
            let step = self.execute(requester, Work::Invert(&earlier.edits), store)?;
            Ok::<_, Refusal>(Inverted {
                step,
                label: earlier.label.clone(),
                below: earlier.below,
            })
        })??;
        let named = inverted.step.conflicts.iter().map(|conflict| {
            conflict.warning(&archive.blame(conflict, &requester.author.0, revision, newest))
        });
        inverted.step.outcome.warnings.splice(..0, named);
        Ok(inverted)
    }

    pub(super) fn checkpoint(&mut self, requester: &Requester, name: &str) -> Answer {
        check_name("a checkpoint", name)?;
        if let Some(existing) = self.records.checkpoints.get(name) {
            let (author, revision) = (&existing.author, existing.revision);
            let message = format!(
                "the checkpoint \"{name}\" exists: {author} made it at revision {revision}"
            );
            return Err(InvalidOperation.because(message));
        }
        let limit = limits::CHECKPOINTS;
        if self.records.checkpoints.len() >= limit {
            let message =
                format!("the world is at its limit of {limit} checkpoints: delete one first");
            return Err(LimitExceeded.because(message));
        }
        self.batch.notes.push(Entry::Checkpoint(Checkpoint {
            name: name.into(),
            revision: self.session.counters().revision,
            author: requester.author.0.to_string(),
            time: requester.time,
        }));
        Ok(self.unchanged(Vec::new()))
    }

    pub(super) fn delete_checkpoint(&mut self, requester: &Requester, name: &str) -> Answer {
        let revision = self.checkpoint_revision(name)?;
        let author = self.records.checkpoints[name].author.clone();
        let is_own = *author == *requester.author.0;
        if !is_own {
            let verb = format!("delete a checkpoint that {author} made");
            require_admin(requester.role, &verb)?;
        }
        self.batch.notes.push(Entry::CheckpointDeleted(name.into()));
        if is_own {
            return Ok(self.unchanged(Vec::new()));
        }
        let detail = format!("a checkpoint of {author}, at revision {revision}");
        self.audited(requester, "delete", name, detail)
    }

    pub(super) fn restore(
        &mut self,
        requester: &Requester,
        name: &str,
        entities: &[EntityUuid],
        store: &dyn Store,
    ) -> Result<(Step, String), Refusal> {
        let revision = self.checkpoint_revision(name)?;
        let newest = self.session.counters().revision;
        let mut past = self.session.take_past_revision(revision);
        past.advance(newest, store.archive().past(past.present(), newest)?);
        let step = self.execute(requester, Work::Restore(past, entities), store)?;
        if entities.is_empty() {
            self.note_replacement(&step);
        }
        let world = self.session.world();
        let what = match entities {
            [] => "the world".into(),
            [one] => world.name(*one).unwrap_or("an entity").to_owned(),
            many => format!("{} entities", many.len()),
        };
        Ok((step, shortened(format!("Restore {what} to \"{name}\""))))
    }

    /// Edits that were made offline before a step replaced the whole world must wait for consent.
    pub(super) fn note_replacement(&mut self, step: &Step) {
        if step.outcome.changed {
            let revision = step.counters.revision;
            self.batch.notes.push(Entry::Restored(revision));
        }
    }

    pub(super) fn checkpoint_revision(&self, name: &str) -> Result<u64, Refusal> {
        check_name("a checkpoint", name)?;
        let absent = || NotFound.because(format!("there is no checkpoint \"{name}\""));
        let checkpoint = self.records.checkpoints.get(name).ok_or_else(absent)?;
        Ok(checkpoint.revision)
    }
}

pub(super) fn check_name(owner: &str, name: &str) -> Result<(), Refusal> {
    let (length, limit) = (name.len(), limits::NAME_BYTES);
    if length > limit {
        let message = format!("the name of {owner} has {length} bytes; the limit is {limit}");
        return Err(LimitExceeded.because(message));
    }
    if name.trim().is_empty() {
        return Err(InvalidValue.because(format!("{owner} needs a name")));
    }
    Ok(())
}
