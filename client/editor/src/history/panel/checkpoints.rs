//! Checkpoints: making one, comparing with one, going back to one and deleting one.

use egui::{Id, Key, Label, Rect, Ui};
use jarvig_protocol::history::{Change, Checkpoint, Difference, EntityChange};
use jarvig_protocol::{limits, printable};
use jarvig_view::time;

use super::HistoryPanel;
use super::row::Row;
use crate::framework::{Editor, Intent};
use crate::history::History;
use crate::history::intents::HistoryIntent;
use crate::history::model::{Comparison, Confirmable, describe_change};
use crate::text::count;
use crate::theme;
use crate::widgets::{self, list, small};

impl HistoryPanel<'_> {
    pub(super) fn checkpoints(&mut self, ui: &mut Ui) {
        let checkpoints = &self.editor.get::<History>().model.checkpoints;
        if let Some(comparison) = checkpoints.comparison() {
            return self.comparison(ui, comparison);
        }
        self.name_field(ui);
        let Some(rows) = checkpoints.rows() else {
            return self.waiting(ui);
        };
        if rows.is_empty() {
            let advice = "A checkpoint names the world as it is now, so that anyone can compare \
                          with it or go back to it.";
            return widgets::empty(ui, self.body, "No checkpoints", advice);
        }
        let (body, size) = (self.body, (rows.len(), theme::TALL_ROW));
        let row = |ui: &mut Ui, index: usize, rect| self.checkpoint(ui, &rows[index], rect);
        let scroll = list::show(ui, body, size, checkpoints.scroll, row);
        self.intents.extend(scroll.map(HistoryIntent::Scroll));
    }

    fn name_field(&mut self, ui: &mut Ui) {
        let mut name = self.editor.get::<History>().model.checkpoints.draft.clone();
        let mut bar = self.toolbar(ui);
        if !self.editor.can_edit() {
            bar.disable();
        }
        let add = bar.add_enabled(!name.trim().is_empty(), widgets::button("Add"));
        let (id, rect) = (Id::unique("checkpoint"), bar.available_rect_before_wrap());
        let edit = widgets::text_field(&bar, id, rect, &mut name, "Name a new checkpoint");
        let edit = edit.char_limit(limits::NAME_BYTES);
        let field = widgets::strip(&mut bar, rect, widgets::from_left()).add(edit);
        let field = field.accessible_name("Checkpoint name");
        if field.changed() {
            self.intents.push(HistoryIntent::TypeName(name));
        }
        let left_by = |key| field.lost_focus() && ui.input(|input| input.key_pressed(key));
        if add.clicked() || left_by(Key::Enter) {
            self.intents.push(HistoryIntent::MakeCheckpoint);
        } else if left_by(Key::Escape) {
            self.intents.push(HistoryIntent::TypeName(String::new()));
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
            (self.intents).push(HistoryIntent::Compare(Some(checkpoint.name.clone())));
        }
    }

    fn comparison(&mut self, ui: &mut Ui, comparison: &Comparison) {
        let (name, can_edit) = (&comparison.name, self.editor.can_edit());
        self.toolbar(ui).with_layout(widgets::from_left(), |ui| {
            let back = ui.add(widgets::button("‹  Back")).accessible_name("Back");
            (self.intents).extend(back.clicked().then_some(HistoryIntent::Compare(None)));
            if (ui.add_enabled(can_edit, widgets::button("Delete…"))).clicked() {
                (self.intents).push(HistoryIntent::Ask(Confirmable::Delete, name.clone()));
            }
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
        widgets::strip(ui, line, widgets::from_left()).add(Label::new(small(summary)).truncate());
        self.body.min.y -= theme::GAP;
        let rows = &difference.entities;
        let (body, size) = (self.body, (rows.len(), theme::TALL_ROW));
        let row = |ui: &mut Ui, index: usize, rect| self.change(ui, name, &rows[index], rect);
        let scroll = list::show(ui, body, size, comparison.scroll, row);
        self.intents.extend(scroll.map(HistoryIntent::Scroll));
    }

    fn restore_buttons(&mut self, ui: &mut Ui, name: &str) {
        let (can_edit, selected) = (self.editor.can_edit(), self.editor.selection.entities());
        self.toolbar(ui).with_layout(widgets::from_left(), |ui| {
            let button = widgets::button("Restore selection");
            let button = (ui.add_enabled(can_edit && !selected.is_empty(), button))
                .on_hover_text("Puts the selected entities back, and keeps everything else");
            if button.clicked() {
                let intent = HistoryIntent::RestoreEntities(name.into(), selected.to_vec());
                self.intents.push(intent);
            }
            if (ui.add_enabled(can_edit, widgets::button("Restore world…"))).clicked() {
                self.intents
                    .push(HistoryIntent::Ask(Confirmable::RestoreWorld, name.into()));
            }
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
            title: (Some(&*entity.name).filter(|it| !it.is_empty())).unwrap_or("Unnamed"),
            lead,
            detail,
            is_picked: self.editor.selection.contains(entity.uuid),
            button: self.editor.can_edit().then_some(button),
        };
        let (response, restored) = row.show(ui, rect);
        if restored {
            let intent = HistoryIntent::RestoreEntities(checkpoint.into(), vec![entity.uuid]);
            self.intents.push(intent);
        } else if response.clicked() {
            self.intents.push(HistoryIntent::ShowEntity(entity.uuid));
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
    editor.apply(answer.map(|yes| Intent::from(HistoryIntent::Confirm(yes))));
}
