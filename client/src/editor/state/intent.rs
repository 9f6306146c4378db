//! What the user did, and what comes of it.

use jarvig_protocol::EntityUuid;

use super::{ContentIntent, Editor, HistoryIntent, Leaving, Place, StageIntent};
use crate::editor::actions::Action;
use crate::editor::model::bulletins::Topic;
use crate::editor::model::inspector::{Draft, FieldKey, Part};
use crate::editor::model::log::Level;
use crate::editor::model::outliner::OutlinerNodeId;

/// What a panel tells the editor.
#[derive(Clone, Debug, PartialEq)]
pub enum Intent {
    Run(Action),
    /// A click on a row.
    Click {
        row: OutlinerNodeId,
        toggle: bool,
    },
    Expand(OutlinerNodeId, bool),
    /// By this many rows.
    ScrollOutliner(f64),
    /// The outliner has room for this many rows.
    FitOutliner(f64),
    Stage(StageIntent),
    Content(ContentIntent),
    Type(Draft),
    Commit,
    Revert,
    Set(FieldKey, Vec<(usize, Part)>),
    Recapture(Place, Vec<EntityUuid>),
    /// Something failed on this side.
    Fail(Place, String),
    DismissNotice,
    Dismiss(Topic),
    History(HistoryIntent),
    SendHeld,
    DiscardHeld,
    Leave(Leaving),
}

impl Editor {
    pub fn apply(&mut self, intents: impl IntoIterator<Item = Intent>) {
        for intent in intents {
            self.changed |= match &intent {
                Intent::FitOutliner(_) => false,
                Intent::Stage(intent) => intent.needs_a_frame(),
                _ => true,
            };
            self.handle(intent);
            self.settle();
        }
    }

    fn handle(&mut self, intent: Intent) {
        match intent {
            Intent::Run(Action::Deselect) if self.stage.can_escape() => self.escape(),
            Intent::Run(action) if self.can_run(action) => self.run(action),
            Intent::Run(action) => {
                if let Some(obstacle) = self.obstacle().filter(|_| action.edits()) {
                    self.tell(self.place, Level::Warning, obstacle);
                    self.last_edit_was_unsent |= !matches!(action, Action::Undo | Action::Redo);
                }
            }
            Intent::Click { row, toggle } => {
                self.place = Place::Outliner;
                self.outliner.set_caret(row);
                self.select(row.entity(), toggle && row.entity().is_some());
            }
            Intent::Expand(row, expanded) => self.outliner.set_expanded(row, expanded),
            Intent::ScrollOutliner(rows) => self.outliner.scroll_by(rows),
            Intent::FitOutliner(rows) => self.outliner.set_page(rows),
            Intent::Stage(intent) => self.handle_stage(intent),
            Intent::Content(intent) => self.handle_content(intent),
            Intent::Type(draft) => {
                self.place = Place::Inspector;
                if (self.inspector.draft()).is_some_and(|other| other.slot != draft.slot) {
                    self.commit();
                }
                self.inspector.type_in(draft);
            }
            Intent::Commit => self.commit(),
            Intent::Revert => self.inspector.revert(),
            Intent::Set(field, parts) => {
                self.place = Place::Inspector;
                self.commit();
                self.edit(Some(field), self.inspector.set(field, &parts));
            }
            Intent::Recapture(place, probes) => self.recapture(place, &probes),
            Intent::Fail(place, cause) => self.tell(place, Level::Error, &cause),
            Intent::DismissNotice => self.notice = None,
            Intent::Dismiss(topic) => self.bulletins.dismiss(topic),
            Intent::History(intent) => self.handle_history(intent),
            Intent::SendHeld => self.link.send_held(),
            Intent::DiscardHeld => self.discard_held(),
            Intent::Leave(leaving) => self.leaving = leaving,
        }
    }

    fn select(&mut self, entity: Option<EntityUuid>, toggle: bool) {
        self.commit();
        let entity = entity.filter(|entity| self.outliner.info(*entity).is_some());
        match (entity, toggle) {
            (Some(entity), true) => self.selection.toggle(entity),
            (None, true) => {}
            (_, false) => self.selection.replace(entity),
        }
        self.filter_follows_selection();
    }

    /// Whether an action has anything to act on. What the world allows is for the server to say.
    pub fn can_run(&self, action: Action) -> bool {
        use Action::*;
        match action {
            _ if action.edits() && !self.can_edit() => false,
            Undo | Redo => true,
            Duplicate | DuplicateTree | Delete | DeleteTree | Deselect => {
                !self.selection.is_empty()
            }
            RecaptureProbes => self.link.snapshot().probes().next().is_some(),
            ClearLog => !self.log.lines().is_empty(),
            Stage(action) => self.can_run_stage(action),
            Content(action) => self.can_run_content(action),
            Quit | ToggleSideView | ToggleHistory | ToggleLog => true,
        }
    }

    /// Whether what an action toggles is on. `None` if it toggles nothing.
    pub fn is_on(&self, action: Action) -> Option<bool> {
        match action {
            Action::ToggleSideView => Some(self.shown.side_view),
            Action::Stage(action) => self.stage.is_on(action),
            Action::ToggleHistory => Some(self.shown.history),
            Action::ToggleLog => Some(self.shown.log),
            _ => None,
        }
    }

    fn run(&mut self, action: Action) {
        self.commit();
        match action {
            Action::Quit => {
                // The link may just have failed to put the last edit on disk.
                self.leaving = Leaving::WhenSaved;
                self.update(self.now);
            }
            Action::Undo => self.undo(),
            Action::Redo => self.redo(),
            Action::Duplicate => self.duplicate(),
            Action::DuplicateTree => self.duplicate_trees(),
            Action::Delete => self.delete(),
            Action::DeleteTree => self.delete_trees(),
            Action::Deselect => self.select(None, false),
            Action::RecaptureProbes => {
                let probes = self.link.snapshot().probes();
                let probes: Vec<_> = probes.map(|(probe, _)| probe.entity).collect();
                self.recapture(self.place, &probes);
            }
            Action::Stage(action) => self.run_stage(action),
            Action::Content(action) => self.run_content(action),
            Action::ToggleSideView => self.shown.side_view ^= true,
            Action::ToggleHistory => {
                self.shown.history ^= true;
                if self.place == Place::History {
                    self.place = Place::Outliner;
                }
            }
            Action::ToggleLog => self.shown.log ^= true,
            Action::ClearLog => self.log.clear(),
        }
    }
}
