//! The left of a form's line: a field's label, its mark, and its menu.

use egui::{Button, Id, Label, Rect, Response, RichText, Sense, Ui};
use jarvig_protocol::FieldKind;

use super::{Change, Field, FieldAction, Form, FormOwner, value};
use crate::framework::Intent;
use crate::theme;
use crate::widgets::icons::{self, Icon};
use crate::widgets::{self, small};

/// The width of the button beside a marked label.
const BUTTON: f32 = 18.0;

/// Starts a line with a label, and returns the room beside it.
pub fn labelled(ui: &mut Ui, label: &str, about: &str) -> Ui {
    let (left, right) = split(ui, theme::LABEL_WIDTH);
    if !label.is_empty() {
        let text = Label::new(RichText::new(label).color(theme::TEXT_WEAK)).truncate();
        widgets::add_in(ui, left, text).on_hover_text(about);
    }
    right
}

/// A quiet button in a section's title. Says whether it was clicked.
pub fn tool(bar: &mut Ui, text: &str, name: &str, about: &str) -> bool {
    let button = bar.add(Button::new(small(text)).frame_when_inactive(false));
    button.accessible_name(name).on_hover_text(about).clicked()
}

fn split(ui: &mut Ui, label_width: f32) -> (Rect, Ui) {
    let line = widgets::line(ui, theme::ROW);
    let (left, right) = line.split_left_right_at_x(line.left() + label_width);
    (left, widgets::strip(ui, right, widgets::from_left()))
}

impl<T: FormOwner> Form<'_, T> {
    /// Starts a line of a field, and returns the room for its controls. Only a field's first line
    /// has a label. `item` is the item of a list that the line shows.
    pub(super) fn line(
        &mut self,
        ui: &mut Ui,
        field: &Field<T::Key>,
        label: &str,
        item: Option<usize>,
    ) -> Ui {
        let (mut left, mut right) = split(ui, self.label_width);
        if !self.can_edit {
            right.disable();
        }
        if let Some(mark) = field.mark {
            let x = left.left() - theme::PADDING / 2.0;
            ui.painter().vline(x, left.y_range(), (2.0, mark.color));
            let action = field.actions.first();
            if let Some(action) = action.filter(|_| self.can_edit && !label.is_empty()) {
                left.max.x -= BUTTON;
                let rect = left
                    .with_min_x(left.right())
                    .with_max_x(left.right() + BUTTON);
                let (id, name) = (
                    Id::unique(("field action", field.key, label)),
                    format!("{} {}", action.label, field.name),
                );
                let button = icons::button(ui, id, rect, Icon::Reset, &name, theme::TEXT_FAINT);
                if button.on_hover_text(action.label).clicked() {
                    self.run(*action, field);
                }
            }
        }
        if !label.is_empty() {
            let color = match field.mark {
                _ if field.is_missing => theme::WARNING,
                Some(_) => theme::TEXT_STRONG,
                None => theme::TEXT_WEAK,
            };
            let star = if field.info.required { " *" } else { "" };
            let text = RichText::new(format!("{label}{star}")).color(color);
            let text = Label::new(text).truncate().show_tooltip_when_elided(false);
            widgets::add_in(ui, left, text);
        }
        let id = Id::unique(("field label", T::PANE, field.key, label, item));
        let response = ui.interact(left, id, Sense::CLICK);
        self.menu(&response, field, item);
        response.on_hover_ui(|ui| describe(ui, field));
        right
    }

    fn run(&mut self, action: FieldAction<T::Key>, field: &Field<T::Key>) {
        let key = field.key;
        let intent = Intent::new(move |cx| (action.run)(cx, key));
        self.intents.push(intent.in_panel(T::PANE));
    }

    fn menu(&mut self, label: &Response, field: &Field<T::Key>, item: Option<usize>) {
        if !self.can_edit || field.actions.is_empty() && item.is_none() {
            return;
        }
        label.context_menu(|ui| {
            for action in &field.actions {
                if ui.button(action.label).clicked() {
                    self.run(*action, field);
                }
            }
            let Some(item) = item else { return };
            let items = field.parts.len() / value::item_parts(&field.info.kind);
            let below = Some(item + 1).filter(|below| *below < items);
            for (text, other) in [("Move up", item.checked_sub(1)), ("Move down", below)] {
                let button = ui.add_enabled(other.is_some(), Button::new(text));
                if let Some(other) = other.filter(|_| button.clicked()) {
                    self.change(field, Change::Swap(item, other));
                }
            }
        });
    }
}

fn describe<K>(ui: &mut Ui, field: &Field<K>) {
    ui.label(widgets::title(&field.label));
    if !field.info.description.is_empty() {
        ui.label(&field.info.description);
    }
    match (field.info.required, field.is_missing) {
        (true, true) => drop(ui.label(small("Required, and empty.").color(theme::WARNING))),
        (true, false) => drop(ui.label(small("Required."))),
        _ => {}
    }
    if let Some(mark) = field.mark {
        ui.label(small(mark.about));
    }
    if matches!(field.info.kind, FieldKind::List(_)) {
        ui.label(small("A right click beside an item moves it."));
    }
}
