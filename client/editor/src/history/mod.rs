//! Undo, and the history panel: steps, checkpoints, and what happened since the user left.

mod intents;
mod model;
mod panel;
mod selections;
#[cfg(test)]
mod tests;

use std::time::Duration;

use egui::Key;
use jarvig_link::Event as LinkEvent;
use jarvig_protocol::wire::QueryResult;
use jarvig_protocol::{Command, Refusal};

use self::model::{HistoryModel, Tab};
use self::panel::confirmation;
use crate::framework::{
    Action, CTRL, CTRL_SHIFT, Context, DockArea, Feature, Level, Menu, Pane, Panel, Registry, Then,
    UiSlot, set_if_changed,
};
use crate::text::count;

pub const PANE: Pane = Pane("History");

const UNDO: Action = Action::edit("Undo", undo).key(CTRL, Key::Z).rewinds();
const REDO: Action = Action::edit("Redo", redo)
    .key(CTRL_SHIFT, Key::Z)
    .key(CTRL, Key::Y)
    .rewinds();

pub fn register(registry: &mut Registry) {
    registry.feature(History::default());
    registry.feature(selections::StepSelections::default());
    registry.menu(Menu::Edit, 100, &[UNDO, REDO]);
    registry.ui(UiSlot::Floating, confirmation);
    registry.panel(Panel {
        pane: PANE,
        title: "History",
        number: 6,
        go_to_label: "Go to the history",
        toggle_key: Some(Key::H),
        area: DockArea::LowerLeft,
        focuses_control: true,
        show: |ui, editor, _| panel::show(ui, editor),
    });
}

fn undo(cx: &mut Context) {
    // The server does the same after an edit that it refused itself.
    if std::mem::take(&mut cx.requests.last_edit_was_unsent) {
        let text = "That edit was not made, so there is nothing of it to undo; undo again to \
                    go on";
        return cx.tell(cx.pane, Level::Warning, text);
    }
    let then = Then::LogChange("Undid a step".into(), None);
    cx.send(cx.pane, UNDO.label.into(), &[Command::Undo], then);
}

fn redo(cx: &mut Context) {
    let then = Then::LogChange("Redid a step".into(), None);
    cx.send(cx.pane, REDO.label.into(), &[Command::Redo], then);
}

#[derive(Default)]
pub struct History {
    pub model: HistoryModel,
    /// The last of the user's picks that the filter has followed.
    picks: u64,
}

impl Feature for History {
    fn update(&mut self, cx: &mut Context) {
        // The filter follows a click in the outliner or a view. Were it to follow a click on a step
        // too, the list would change under the pointer.
        if set_if_changed(&mut self.picks, cx.world.picks) {
            self.model.picked = None;
            if self.model.steps.filter.entity.is_some() && cx.has_selection() {
                self.filter_by(cx, cx.selection.primary());
            }
        }
        let (revision, is_shown) = (cx.replica().revision(), cx.layout.shows(PANE));
        if cx.is_online()
            && let Some(query) = self.model.next_query(revision, is_shown, cx.now)
        {
            cx.ask(query, Self::take_result);
        }
    }

    fn wakes_in(&self, cx: &Context) -> Option<Duration> {
        self.model.wakes_in(cx.replica().revision(), cx.now)
    }

    fn link_event(&mut self, cx: &mut Context, event: &LinkEvent) {
        match event {
            LinkEvent::Connected => self.note_missed_steps(cx),
            LinkEvent::CheckpointsChanged => self.model.checkpoints.is_current = false,
            LinkEvent::Rewound { shared, .. } => {
                self.model.rewind();
                if let Some(user) = cx.replica().user() {
                    (self.model.missed).note(&user.name, *shared, cx.replica().revision());
                }
            }
            _ => {}
        }
    }
}

impl History {
    /// Call it on connecting, before the baseline.
    fn note_missed_steps(&mut self, cx: &mut Context) {
        self.model.retry();
        self.model.checkpoints.is_current = false;
        let (Some(user), Some(history_head)) = (cx.replica().user(), cx.replica().history_head())
        else {
            return;
        };
        let left_at = match cx.world.is_loaded {
            true => Some(cx.replica().revision()),
            false => history_head.left_at,
        };
        // On a reconnect the user is in the middle of something, so the tab only appears.
        if !cx.world.is_loaded {
            self.model.open(Tab::Missed);
        } else if self.model.missed.wanted.is_none() {
            self.model.open(self.model.tab());
        }
        if let Some(left_at) = left_at {
            (self.model.missed).note(&user.name, left_at, history_head.revision);
        }
    }

    fn take_result(&mut self, cx: &mut Context, result: Result<QueryResult, Refusal>) {
        let before = self.model.missed.steps.len();
        self.model.found(result, cx.now);
        if let missed @ 1.. = self.model.missed.steps.len().saturating_sub(before) {
            let line = format!("Since you left: {}", count(missed, "step", "steps"));
            cx.log.write(Level::Info, &line);
        }
    }
}
