//! All that the user does in the history panel.

use jarvig_protocol::{Command, EntityUuid};

use super::model::{Confirmable, StepFilter, Tab};
use super::{History, PANE};
use crate::framework::{Context, Intent, Level, Then};
use crate::text::quoted;
use crate::widgets::list;

/// What the history panel tells the editor.
#[derive(Clone, Debug, PartialEq)]
pub enum HistoryIntent {
    Open(Tab),
    Scroll(list::Scroll),
    Retry,
    FilterBySelection(bool),
    FilterByAuthor(Option<String>),
    /// Selects and frames the entities of the step with this revision.
    ShowStep(u64),
    /// Likewise for all that one author did while the user was away.
    ShowAuthor(String),
    ShowEntity(EntityUuid),
    ExpandAuthor(String, bool),
    DismissMissed,
    Revert(u64),
    TypeName(String),
    MakeCheckpoint,
    /// Opens a checkpoint, or goes back to the list.
    Compare(Option<String>),
    RestoreEntities(String, Vec<EntityUuid>),
    /// Only asks; [`Self::Confirm`] answers.
    Ask(Confirmable, String),
    Confirm(bool),
}

impl From<HistoryIntent> for Intent {
    fn from(intent: HistoryIntent) -> Self {
        let scrolls = matches!(intent, HistoryIntent::Scroll(_));
        let intent = Self::with(|history: &mut History, cx| history.handle(cx, intent));
        if scrolls {
            intent.keeping_drafts()
        } else {
            intent
        }
    }
}

impl History {
    pub(super) fn handle(&mut self, cx: &mut Context, intent: HistoryIntent) {
        use HistoryIntent::*;
        if !matches!(intent, Scroll(_)) {
            cx.pane = PANE;
        }
        let history = &mut self.model;
        match intent {
            Open(tab) => history.open(tab),
            Scroll(scroll) => history.scroll_to(scroll),
            Retry => history.retry(),
            FilterBySelection(on) => self.filter_by(cx, cx.selection.primary().filter(|_| on)),
            FilterByAuthor(author) => {
                let entity = history.steps.filter().entity.clone();
                history.steps.set_filter(StepFilter { entity, author });
            }
            ShowStep(revision) => self.show_step(cx, revision),
            ShowAuthor(author) => {
                let steps = history.missed.steps_of(&author);
                let entities: Vec<_> = steps.flat_map(|step| &step.entities).copied().collect();
                history.picked = None;
                self.show(cx, &entities);
            }
            ShowEntity(entity) => drop(self.show(cx, &[entity])),
            ExpandAuthor(author, expanded) => history.missed.set_expanded(author, expanded),
            DismissMissed => {
                history.missed.dismiss();
                history.open(Tab::Steps);
            }
            Revert(revision) => self.revert(cx, revision),
            TypeName(name) => history.checkpoints.draft = name,
            MakeCheckpoint => self.make_checkpoint(cx),
            Compare(name) => {
                history.checkpoints.compare(name);
                history.retry();
            }
            // To the server, no entities means the whole world.
            RestoreEntities(_, entities) if entities.is_empty() => {}
            RestoreEntities(name, entities) => self.restore(cx, name, entities),
            Ask(what, name) => history.checkpoints.confirming = Some((what, name)),
            Confirm(yes) => match history.checkpoints.confirming.take().filter(|_| yes) {
                Some((Confirmable::RestoreWorld, name)) => self.restore(cx, name, Vec::new()),
                Some((Confirmable::Delete, name)) => self.delete_checkpoint(cx, name),
                None => {}
            },
        }
    }

    pub(super) fn filter_by(&mut self, cx: &mut Context, entity: Option<EntityUuid>) {
        let entity = entity.map(|entity| (entity, cx.describe(&[entity])));
        let author = self.model.steps.filter().author.clone();
        self.model.steps.set_filter(StepFilter { entity, author });
    }

    fn show_step(&mut self, cx: &mut Context, revision: u64) {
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

    /// Selects and frames those of the entities that exist, and says whether any does.
    fn show(&mut self, cx: &mut Context, entities: &[EntityUuid]) -> bool {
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

    fn revert(&mut self, cx: &mut Context, revision: u64) {
        let Some(step) = self.model.step(revision) else {
            return;
        };
        let what = format!("{revision}: {}", quoted(&step.label));
        let idle = "Nothing to revert: that step has left no trace".into();
        let then = Then::LogChange(format!("Reverted {what}"), Some(idle));
        let commands = [Command::Revert { revision }];
        cx.send(PANE, format!("Revert {what}"), &commands, then);
    }

    fn make_checkpoint(&mut self, cx: &mut Context) {
        let name = self.model.checkpoints.draft.trim().to_owned();
        if name.is_empty() {
            return;
        }
        let label = format!("Checkpoint \"{}\"", quoted(&name));
        let then = Then::Log(format!("Made the checkpoint \"{}\"", quoted(&name)));
        let sent = cx.send(PANE, label, &[Command::Checkpoint { name }], then);
        if sent.is_some() {
            self.model.checkpoints.draft.clear();
        }
    }

    fn delete_checkpoint(&self, cx: &mut Context, name: String) {
        let label = format!("Delete the checkpoint \"{}\"", quoted(&name));
        let then = Then::Log(format!("Deleted the checkpoint \"{}\"", quoted(&name)));
        cx.send(PANE, label, &[Command::DeleteCheckpoint { name }], then);
    }

    fn restore(&mut self, cx: &mut Context, checkpoint: String, entities: Vec<EntityUuid>) {
        let listed = self.model.checkpoints.comparison();
        let listed = listed.and_then(|it| it.difference.as_ref());
        let mut listed = listed.into_iter().flat_map(|it| &it.entities);
        let what = match listed.find(|it| entities == [it.uuid] && !it.name.is_empty()) {
            Some(entity) => quoted(&entity.name),
            None if entities.is_empty() => "the world".into(),
            None => cx.describe(&entities),
        };
        let name = quoted(&checkpoint);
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
