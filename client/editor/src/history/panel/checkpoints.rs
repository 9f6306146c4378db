//! Checkpoints: making one, comparing with one, going back to one and deleting one.

use egui::{Id, Key, Label, Rect, Ui};
use jarvig_protocol::history::{Change, Checkpoint, Difference, EntityChange};
use jarvig_protocol::{limits, or_unnamed, printable};
use jarvig_view::time;

use super::HistoryPanel;
use super::row::Row;
use crate::framework::{Editor, Intent};
use crate::history::model::{Comparison, Confirmable, describe_change};
use crate::history::{History, PANE};
use crate::text::count;
use crate::theme;
use crate::widgets::{self, keys, small};

impl HistoryPanel<'_> {
    pub(super) fn checkpoints(&mut self, ui: &mut Ui) {
        let checkpoints = &self.model.checkpoints;
        if let Some(comparison) = &checkpoints.comparison {
            return self.comparison(ui, comparison);
        }
        self.name_field(ui);
        let Some(rows) = &checkpoints.rows else {
            return self.waiting(ui);
        };
        if rows.is_empty() {
            let advice = "A checkpoint names the world as it is now, so that anyone can compare \
                          with it or go back to it.";
            return widgets::empty(ui, self.body, "No checkpoints", advice);
        }
        self.list(ui, rows, checkpoints.scroll, Self::checkpoint);
    }

    fn name_field(&mut self, ui: &mut Ui) {
        let mut name = self.model.checkpoints.draft.clone();
        let mut bar = self.toolbar(ui);
        if !self.editor.can_edit() {
            bar.disable();
        }
        let add = bar.add_enabled(!name.trim().is_empty(), widgets::button("Add"));
        let (id, rect) = (Id::unique("checkpoint"), bar.available_rect_before_wrap());
        let edit = widgets::text_field(&bar, id, rect, &mut name, "Name a new checkpoint");
        let edit = edit.char_limit(limits::NAME_BYTES);
        let field = widgets::add_in(&mut bar, rect, edit);
        let field = field.accessible_name("Checkpoint name");
        if field.changed() {
            self.queue(|history, _| history.model.checkpoints.draft = name);
        }
        let left_by = |key| field.lost_focus() && keys::is_pressed(ui, key);
        if add.clicked() || left_by(Key::Enter) {
            self.queue(History::make_checkpoint);
        } else if left_by(Key::Escape) {
            self.queue(|history, _| history.model.checkpoints.draft.clear());
        }
    }

    fn checkpoint(&mut self, ui: &mut Ui, checkpoint: &Checkpoint, rect: Rect) {
        let time = time::brief(checkpoint.time);
        let row = Row {
            id: Id::unique(("checkpoint", &checkpoint.name)),
            color: theme::colleague(&checkpoint.author),
            title: &checkpoint.name,
            lead: &checkpoint.author,
            detail: &format!("{time}  ·  revision {}", checkpoint.revision),
            is_picked: false,
            button: Some("Compare"),
        };
        let (response, compared) = row.show(ui, rect);
        if response.clicked() || compared {
            self.compare(Some(checkpoint.name.clone()));
        }
    }

    /// Opens a checkpoint, or goes back to the list.
    fn compare(&mut self, name: Option<String>) {
        self.queue(|history, _| {
            history.model.checkpoints.compare(name);
            history.model.retry();
        });
    }

    /// A button that only asks. [`confirmation`] takes the answer.
    fn ask(&mut self, ui: &mut Ui, text: &str, what: Confirmable, name: &str) {
        if (ui.add_enabled(self.editor.can_edit(), widgets::button(text))).clicked() {
            let question = Some((what, name.to_owned()));
            self.queue(|history, _| history.model.checkpoints.confirming = question);
        }
    }

    fn comparison(&mut self, ui: &mut Ui, comparison: &Comparison) {
        let name = &comparison.name;
        self.toolbar(ui).with_layout(widgets::from_left(), |ui| {
            let back = ui.add(widgets::button("‹  Back")).accessible_name("Back");
            if back.clicked() {
                self.compare(None);
            }
            self.ask(ui, "Delete…", Confirmable::Delete, name);
            ui.add(Label::new(widgets::title(&printable(name))).truncate());
        });
        self.restore_buttons(ui, name);
        let Some(difference) = &comparison.difference else {
            return self.waiting(ui);
        };
        let Some(summary) = summary(difference) else {
            let advice = "The world is as it was at this checkpoint.";
            return widgets::empty(ui, self.body, "No difference", advice);
        };
        let line = self.toolbar(ui).max_rect();
        widgets::add_in(ui, line, Label::new(small(summary)).truncate());
        self.body.min.y -= theme::GAP;
        let (rows, scroll) = (&difference.entities, comparison.scroll);
        self.list(ui, rows, scroll, |panel, ui, entity, rect| {
            panel.change(ui, name, entity, rect)
        });
    }

    fn restore_buttons(&mut self, ui: &mut Ui, name: &str) {
        let (can_edit, selected) = (self.editor.can_edit(), self.editor.selection.entities());
        self.toolbar(ui).with_layout(widgets::from_left(), |ui| {
            // To the server, no entities would mean the whole world.
            let button = widgets::button("Restore selection");
            let button = (ui.add_enabled(can_edit && !selected.is_empty(), button))
                .on_hover_text("Puts the selected entities back, and keeps everything else");
            if button.clicked() {
                let (name, entities) = (name.into(), selected.to_vec());
                self.queue(|history, cx| history.restore(cx, name, entities));
            }
            self.ask(ui, "Restore world…", Confirmable::RestoreWorld, name);
        });
    }

    fn change(&mut self, ui: &mut Ui, checkpoint: &str, entity: &EntityChange, rect: Rect) {
        let (color, button) = match entity.change {
            Change::Added => (theme::GOOD, "Remove"),
            Change::Removed => (theme::ERROR, "Restore"),
            Change::Changed(_) => (theme::WARNING, "Restore"),
        };
        let change = describe_change(&entity.change);
        let (lead, detail) = change.split_once(": ").unwrap_or((&change, ""));
        let row = Row {
            id: Id::unique(("change", entity.uuid)),
            color,
            title: or_unnamed(&entity.name),
            lead,
            detail,
            is_picked: self.editor.selection.contains(entity.uuid),
            button: self.editor.can_edit().then_some(button),
        };
        let (response, restored) = row.show(ui, rect);
        let entities = vec![entity.uuid];
        if restored {
            let name = checkpoint.into();
            self.queue(|history, cx| history.restore(cx, name, entities));
        } else if response.clicked() {
            self.queue(move |history, cx| _ = history.show(cx, &entities));
        }
        if !detail.is_empty() {
            widgets::row_tooltip(&response, |ui| drop(ui.label(printable(&change))));
        }
    }
}

/// `None` if nothing differs.
fn summary(difference: &Difference) -> Option<String> {
    let entities = difference.entity_count as usize;
    let assets = (difference.assets_added)
        .saturating_add(difference.assets_removed)
        .saturating_add(difference.assets_changed) as usize;
    let mut text = count(entities, "entity differs", "entities differ");
    if difference.entities.len() < entities {
        text += &format!(" ({} listed)", difference.entities.len());
    }
    if assets > 0 {
        text += &format!(", and {}", count(assets, "asset", "assets"));
    }
    (entities > 0 || assets > 0).then_some(text)
}

/// Restoring the whole world takes back everyone's work, and a deletion cannot be undone, so both
/// are asked about first.
pub fn confirmation(ui: &mut Ui, editor: &mut Editor) {
    let Some((what, name)) = &editor.get::<History>().model.checkpoints.confirming else {
        return;
    };
    let (title, text, yes) = match what {
        Confirmable::RestoreWorld => (
            "Restore the whole world to",
            "All that anyone has done since is taken back, for everyone. The restore is a step of \
             its own, so you can undo it.",
            "Restore the world",
        ),
        Confirmable::Delete => (
            "Delete the checkpoint",
            "The world and its history stay as they are, but nobody can compare with this \
             checkpoint or go back to it again.",
            "Delete the checkpoint",
        ),
    };
    let title = format!("{title} \"{}\"?", printable(name));
    let answer = widgets::question(ui, &title, text, ["Cancel", yes]);
    let confirm = |yes| Intent::with(move |history: &mut History, cx| history.confirm(cx, yes));
    editor.apply(answer.map(|yes| confirm(yes).in_panel(PANE)));
}
