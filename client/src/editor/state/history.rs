//! Undo, and all that the user does in the history panel.

use jarvig_protocol::wire::QueryResult;
use jarvig_protocol::{Command, EntityUuid, Refusal};

use super::queries::Asker;
use super::requests::{Then, quoted};
use super::{Editor, Place};
use crate::editor::layout::Pane;
use crate::editor::model::history::{Confirmable, StepFilter, Tab};
use crate::editor::model::log::Level;
use crate::editor::model::scroll::Scroll;
use crate::editor::model::status::{Connection, count};

/// What the history panel tells the editor.
#[derive(Clone, Debug, PartialEq)]
pub enum HistoryIntent {
    Open(Tab),
    Scroll(Scroll),
    Retry,
    FilterBySelection(bool),
    FilterByAuthor(Option<String>),
    /// Selects and frames the entities of the step with this revision.
    ShowStep(u64),
    /// Likewise for all that one author did while the user was away.
    ShowAuthor(String),
    ShowEntity(EntityUuid),
    ExpandAuthor(String, bool),
    DismissAbsence,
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

impl Editor {
    pub(super) fn undo(&mut self) {
        // The server does the same after an edit that it refused itself.
        if std::mem::take(&mut self.last_edit_was_unsent) {
            let text = "That edit was not made, so there is nothing of it to undo; undo again to \
                        go on";
            return self.tell(self.place, Level::Warning, text);
        }
        let then = Then::LogChange("Undid a step".into(), None);
        self.send(self.place, "Undo".into(), &[Command::Undo], then);
    }

    pub(super) fn redo(&mut self) {
        let then = Then::LogChange("Redid a step".into(), None);
        self.send(self.place, "Redo".into(), &[Command::Redo], then);
    }

    pub(super) fn handle_history(&mut self, intent: HistoryIntent) {
        use HistoryIntent::*;
        if !matches!(intent, Scroll(_)) {
            self.commit();
            self.place = Place::History;
        }
        let history = &mut self.history;
        match intent {
            Open(tab) => history.open(tab),
            Scroll(scroll) => history.scroll_to(scroll),
            Retry => history.retry(),
            FilterBySelection(on) => self.filter_by(self.selection.primary().filter(|_| on)),
            FilterByAuthor(author) => {
                let entity = history.steps.filter().entity.clone();
                history.steps.set_filter(StepFilter { entity, author });
            }
            ShowStep(revision) => self.show_step(revision),
            ShowAuthor(author) => {
                let steps = history.absence.steps_of(&author);
                let entities: Vec<_> = steps.flat_map(|step| &step.entities).copied().collect();
                history.picked = None;
                self.show(&entities);
            }
            ShowEntity(entity) => drop(self.show(&[entity])),
            ExpandAuthor(author, expanded) => history.absence.set_expanded(author, expanded),
            DismissAbsence => {
                history.absence.dismiss();
                history.open(Tab::Steps);
            }
            Revert(revision) => self.revert(revision),
            TypeName(name) => history.checkpoints.draft = name,
            MakeCheckpoint => self.make_checkpoint(),
            Compare(name) => {
                history.checkpoints.compare(name);
                history.retry();
            }
            // To the server, no entities means the whole world.
            RestoreEntities(_, entities) if entities.is_empty() => {}
            RestoreEntities(name, entities) => self.restore(name, entities),
            Ask(what, name) => history.checkpoints.confirming = Some((what, name)),
            Confirm(yes) => match history.checkpoints.confirming.take().filter(|_| yes) {
                Some((Confirmable::RestoreWorld, name)) => self.restore(name, Vec::new()),
                Some((Confirmable::Delete, name)) => self.delete_checkpoint(name),
                None => {}
            },
        }
    }

    fn filter_by(&mut self, entity: Option<EntityUuid>) {
        let entity = entity.map(|entity| (entity, self.describe(&[entity])));
        let author = self.history.steps.filter().author.clone();
        self.history.steps.set_filter(StepFilter { entity, author });
    }

    /// The filter follows a click in the outliner or a view. Were it to follow a click on a step
    /// too, the list would change under the pointer.
    pub(super) fn filter_follows_selection(&mut self) {
        self.history.picked = None;
        if self.history.steps.filter().entity.is_some() && !self.selection.is_empty() {
            self.filter_by(self.selection.primary());
        }
    }

    fn show_step(&mut self, revision: u64) {
        let Some(step) = self.history.step(revision) else {
            return;
        };
        let (entities, total) = (step.entities.clone(), step.entity_count);
        self.history.picked = Some(revision);
        if self.show(&entities) && total > entities.len() as u64 {
            let selected = self.selection.entities().len();
            let text = format!("Selected {selected} of the {total} entities that it changed");
            self.tell(Place::History, Level::Info, &text);
        }
    }

    /// Selects and frames those of the entities that exist, and says whether any does.
    fn show(&mut self, entities: &[EntityUuid]) -> bool {
        let alive = entities.iter().copied();
        (self.selection).replace(alive.filter(|it| self.outliner.info(*it).is_some()));
        self.notice = None;
        let Some(primary) = self.selection.primary() else {
            let text = "Nothing of that is in the world now";
            self.show_notice(Place::History, Level::Info, text);
            return false;
        };
        self.outliner.reveal(primary);
        self.frame_selection();
        true
    }

    fn revert(&mut self, revision: u64) {
        let Some(step) = self.history.step(revision) else {
            return;
        };
        let what = format!("{revision}: {}", quoted(&step.label));
        let idle = "Nothing to revert: that step has left no trace".into();
        let then = Then::LogChange(format!("Reverted {what}"), Some(idle));
        let commands = [Command::Revert { revision }];
        self.send(Place::History, format!("Revert {what}"), &commands, then);
    }

    fn make_checkpoint(&mut self) {
        let name = self.history.checkpoints.draft.trim().to_owned();
        if name.is_empty() {
            return;
        }
        let label = format!("Checkpoint \"{}\"", quoted(&name));
        let then = Then::Log(format!("Made the checkpoint \"{}\"", quoted(&name)));
        let sent = self.send(Place::History, label, &[Command::Checkpoint { name }], then);
        if sent.is_some() {
            self.history.checkpoints.draft.clear();
        }
    }

    fn delete_checkpoint(&mut self, name: String) {
        let label = format!("Delete the checkpoint \"{}\"", quoted(&name));
        let then = Then::Log(format!("Deleted the checkpoint \"{}\"", quoted(&name)));
        self.send(
            Place::History,
            label,
            &[Command::DeleteCheckpoint { name }],
            then,
        );
    }

    fn restore(&mut self, checkpoint: String, entities: Vec<EntityUuid>) {
        let listed = self.history.checkpoints.comparison();
        let listed = listed.and_then(|it| it.difference.as_ref());
        let mut listed = listed.into_iter().flat_map(|it| &it.entities);
        let what = match listed.find(|it| entities == [it.uuid] && !it.name.is_empty()) {
            Some(entity) => quoted(&entity.name),
            None if entities.is_empty() => "the world".into(),
            None => self.describe(&entities),
        };
        let name = quoted(&checkpoint);
        let label = format!("Restore {what} to \"{name}\"");
        let idle = format!("Nothing to restore: no change to {what} since \"{name}\"");
        let then = Then::LogChange(format!("Restored {what} to \"{name}\""), Some(idle));
        let command = Command::Restore {
            checkpoint,
            entities,
        };
        self.send(Place::History, label, &[command], then);
    }

    /// Call it on connecting, before the baseline.
    pub(super) fn note_absence(&mut self) {
        self.history.retry();
        self.history.checkpoints.mark_stale();
        let (Some(user), Some(standing)) = (self.link.user(), self.link.standing()) else {
            return;
        };
        let left_at = match self.has_world {
            true => Some(self.link.revision()),
            false => standing.left_at,
        };
        // On a reconnect the user is in the middle of something, so the tab only appears.
        if !self.has_world {
            self.history.open(Tab::Absence);
        } else if !self.history.absence.is_awaited() {
            self.history.open(self.history.tab());
        }
        if let Some(left_at) = left_at {
            (self.history.absence).note(&user.name, left_at, standing.revision);
        }
    }

    pub(super) fn history_found(&mut self, result: Result<QueryResult, Refusal>) {
        let before = self.history.absence.len();
        self.history.found(result, self.now);
        if let missed @ 1.. = self.history.absence.len().saturating_sub(before) {
            let line = format!("Since you left: {}", count(missed, "step", "steps"));
            self.log.write(Level::Info, &line);
        }
    }

    pub(super) fn read_history(&mut self) {
        if self.link.status().connection == Connection::Online {
            let (revision, is_shown) = (self.link.revision(), self.layout.shows(Pane::History));
            if let Some(query) = self.history.next_query(revision, is_shown, self.now) {
                self.ask(Asker::History, query);
            }
        }
    }
}
