//! What the user does in the history panel that reaches beyond its lists.

use jarvig_protocol::{Command, EntityUuid, excerpt};

use super::model::{Confirmable, StepFilter};
use super::{History, PANE};
use crate::framework::{Context, Level, Then};

impl History {
    pub(super) fn filter_by(&mut self, cx: &mut Context, entity: Option<EntityUuid>) {
        let entity = entity.map(|entity| (entity, cx.describe(&[entity])));
        let author = self.model.steps.filter.author.clone();
        self.model.steps.set_filter(StepFilter { entity, author });
    }

    /// Selects and frames the entities of the step with this revision.
    pub(super) fn show_step(&mut self, cx: &mut Context, revision: u64) {
        let Some(step) = self.model.step(revision) else {
            return;
        };
        let (entities, total) = (step.entities.clone(), step.entity_count);
        self.model.picked = Some(revision);
        if self.show(cx, &entities) && total > entities.len() as u64 {
            let selected = cx.selection.entities().len();
            let text = format!("Selected {selected} of the {total} entities that it changed");
            cx.tell(PANE, Level::Info, &text);
        }
    }

    /// Likewise for all that one author did while the user was away.
    pub(super) fn show_author(&mut self, cx: &mut Context, author: &str) {
        let steps = self.model.missed.steps_of(author);
        let entities: Vec<_> = steps.flat_map(|step| &step.entities).copied().collect();
        self.model.picked = None;
        self.show(cx, &entities);
    }

    /// Selects and frames those of the entities that exist, and says whether any does.
    pub(super) fn show(&mut self, cx: &mut Context, entities: &[EntityUuid]) -> bool {
        cx.select_and_reveal(entities.iter().copied());
        cx.notice = None;
        if !cx.has_selection() {
            let text = "Nothing of that is in the world now";
            cx.show_notice(PANE, Level::Info, text);
            return false;
        }
        cx.frame_selection();
        true
    }

    pub(super) fn revert(&mut self, cx: &mut Context, revision: u64) {
        let Some(step) = self.model.step(revision) else {
            return;
        };
        let what = format!("{revision}: {}", excerpt(&step.label));
        let idle = "Nothing to revert: that step has left no trace".into();
        let then = Then::LogChange(format!("Reverted {what}"), Some(idle));
        let commands = [Command::Revert { revision }];
        cx.send(PANE, format!("Revert {what}"), &commands, then);
    }

    pub(super) fn make_checkpoint(&mut self, cx: &mut Context) {
        let name = self.model.checkpoints.draft.trim().to_owned();
        if name.is_empty() {
            return;
        }
        let label = format!("Checkpoint \"{}\"", excerpt(&name));
        let then = Then::Log(format!("Made the checkpoint \"{}\"", excerpt(&name)));
        let sent = cx.send(PANE, label, &[Command::Checkpoint { name }], then);
        if sent.is_some() {
            self.model.checkpoints.draft.clear();
        }
    }

    pub(super) fn confirm(&mut self, cx: &mut Context, yes: bool) {
        match self.model.checkpoints.confirming.take().filter(|_| yes) {
            Some((Confirmable::RestoreWorld, name)) => self.restore(cx, name, Vec::new()),
            Some((Confirmable::Delete, name)) => self.delete_checkpoint(cx, name),
            None => {}
        }
    }

    fn delete_checkpoint(&self, cx: &mut Context, name: String) {
        let label = format!("Delete the checkpoint \"{}\"", excerpt(&name));
        let then = Then::Log(format!("Deleted the checkpoint \"{}\"", excerpt(&name)));
        cx.send(PANE, label, &[Command::DeleteCheckpoint { name }], then);
    }

    /// With no entities, it restores the whole world.
    pub(super) fn restore(&self, cx: &mut Context, checkpoint: String, entities: Vec<EntityUuid>) {
        let comparison = self.model.checkpoints.comparison.as_ref();
        let listed = comparison.and_then(|comparison| comparison.difference.as_ref());
        let mut listed = listed.into_iter().flat_map(|found| &found.entities);
        let what = match listed.find(|entity| entities == [entity.uuid] && !entity.name.is_empty())
        {
            Some(entity) => excerpt(&entity.name),
            None if entities.is_empty() => "the world".into(),
            None => cx.describe(&entities),
        };
        let name = excerpt(&checkpoint);
        let label = format!("Restore {what} to \"{name}\"");
        let idle = format!("Nothing to restore: no change to {what} since \"{name}\"");
        let then = Then::LogChange(format!("Restored {what} to \"{name}\""), Some(idle));
        let command = Command::Restore {
            checkpoint,
            entities,
        };
        cx.send(PANE, label, &[command], then);
    }
}
