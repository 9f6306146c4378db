//! What the user did, and what comes of it.

use egui::KeyboardShortcut;
use jarvig_protocol::EntityUuid;

use super::outliner::Wanted;
use super::{
    ContentIntent, Dialog, Editor, HistoryIntent, Leaving, OutlinerIntent, Place, StageIntent, Wish,
};
use crate::editor::actions::Action;
use crate::editor::layout::{Layout, Pane};
use crate::editor::model::bulletins::Topic;
use crate::editor::model::inspector::{Draft, FieldKey, Part};
use crate::editor::model::log::Level;

/// What a panel tells the editor.
#[derive(Clone, Debug, PartialEq)]
pub enum Intent {
    Run(Action),
    Outliner(OutlinerIntent),
    /// A press in a panel.
    Enter(Pane),
    Close(Pane),
    Open(Option<Dialog>),
    /// A choice in the palette.
    RunNext(Action),
    /// With the clipboard's text.
    Paste(String),
    Stage(StageIntent),
    Content(ContentIntent),
    Type(Draft),
    Commit,
    Revert,
    Set(FieldKey, Vec<(usize, Part)>),
    Recapture(Place, Vec<EntityUuid>),
    /// What a notice offers.
    DuplicateTrees(Vec<EntityUuid>),
    /// Something failed on this side.
    Fail(Place, String),
    /// Something is amiss that is no part of the world.
    Warn(String),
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
                Intent::Outliner(OutlinerIntent::Fit(_)) => false,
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
            Intent::Outliner(intent) => self.handle_outliner(intent),
            Intent::Enter(pane) => self.move_to(pane.into()),
            Intent::Close(pane) => self.close(pane),
            Intent::Open(dialog) => self.dialog = dialog,
            Intent::RunNext(action) => self.wishes.push(Wish::Run(action)),
            Intent::Paste(text) => self.paste(text),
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
            Intent::DuplicateTrees(targets) => {
                self.commit();
                self.duplicate_trees(targets);
            }
            Intent::Fail(place, cause) => self.tell(place, Level::Error, &cause),
            Intent::Warn(text) => self.tell(Pane::Viewport.into(), Level::Warning, &text),
            Intent::DismissNotice => self.notice = None,
            Intent::Dismiss(topic) => self.bulletins.dismiss(topic),
            Intent::History(intent) => self.handle_history(intent),
            Intent::SendHeld => self.link.send_held(),
            Intent::DiscardHeld => self.discard_held(),
            Intent::Leave(leaving) => self.decide_leaving(leaving),
        }
    }

    /// An action's key, as the user's preferences have it.
    pub fn shortcut(&self, action: Action) -> Option<KeyboardShortcut> {
        action.swapped(&self.preferences).shortcut()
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
            Cut | Copy | Rename | Lock => !self.selection.is_empty(),
            Unlock => !self.selection.is_empty() && self.link.locked().next().is_some(),
            Paste | Find | SelectAll => self.has_world,
            RecaptureProbes => self.link.snapshot().probes().next().is_some(),
            ClearLog => !self.log.lines().is_empty(),
            Stage(action) => self.can_run_stage(action),
            Content(action) => self.can_run_content(action),
            CloseWorld | Quit | SwapDuplicateKeys | Toggle(_) | GoTo(_) | ResetLayout => true,
            Palette | Help | RestartGraphics => true,
        }
    }

    /// Whether what an action toggles is on. `None` if it toggles nothing.
    pub fn is_on(&self, action: Action) -> Option<bool> {
        match action {
            Action::Toggle(pane) => Some(self.layout.shows(pane)),
            Action::SwapDuplicateKeys => Some(self.preferences.swaps_duplicate_keys),
            Action::Stage(action) => self.is_on_stage(action),
            _ => None,
        }
    }

    fn run(&mut self, action: Action) {
        self.commit();
        match action {
            Action::Quit | Action::CloseWorld => {
                self.quits = action == Action::Quit;
                // The link may just have failed to put the last edit on disk.
                self.leaving = Leaving::WhenSaved;
                self.update(self.now);
            }
            Action::Undo => self.undo(),
            Action::Redo => self.redo(),
            Action::Duplicate => self.duplicate(),
            Action::DuplicateTree => self.duplicate_trees(self.selection.entities().to_vec()),
            Action::Delete => self.delete(),
            Action::DeleteTree => self.delete_trees(),
            Action::Deselect => {
                self.selection.replace(None);
                self.filter_follows_selection();
            }
            Action::RecaptureProbes => {
                let probes = self.link.snapshot().probes();
                let probes: Vec<_> = probes.map(|(probe, _)| probe.entity).collect();
                self.recapture(self.place, &probes);
            }
            Action::Stage(action) => self.run_stage(action),
            Action::Content(action) => self.run_content(action),
            Action::Cut => self.copy(true),
            Action::Copy => self.copy(false),
            Action::Paste => self.wishes.push(Wish::Paste),
            Action::Rename => {
                let wish = self.start_renaming().map(|()| Wish::Rename);
                self.wishes.extend(wish);
            }
            Action::Find => {
                self.go_to(Pane::Outliner);
                self.rows.follows_search = true;
                self.wishes.push(Wish::Search);
            }
            Action::SelectAll => self.select_matches(Wanted::All),
            Action::Lock | Action::Unlock => {
                let selected = self.selection.entities().to_vec();
                self.lock(&selected, action == Action::Lock);
            }
            Action::SwapDuplicateKeys => self.preferences.swaps_duplicate_keys ^= true,
            Action::Toggle(pane) => self.toggle(pane),
            Action::GoTo(pane) => self.go_to(pane),
            Action::ResetLayout => self.layout = Layout::default(),
            Action::Palette => {
                let (query, current) = Default::default();
                self.dialog = Some(Dialog::Palette { query, current });
            }
            Action::Help => self.dialog = Some(Dialog::Help),
            Action::RestartGraphics => self.restarts_graphics = true,
            Action::ClearLog => self.log.clear(),
        }
    }
}
