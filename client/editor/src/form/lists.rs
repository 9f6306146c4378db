//! The lines of a field that is a list.

use egui::{Id, RichText, Ui};
use jarvig_protocol::FieldKind;

use super::controls::{MIXED, Place, TextSlot};
use super::{Change, Field, Form, FormOwner, Slot, value};
use crate::theme;
use crate::widgets::{self, icons};

/// A mesh may have thousands of primitives, and a list as many items.
const SHOWN_SLOTS: usize = 128;
const ADD: &str = "Add…";

fn say_if_more(ui: &mut Ui, slots: usize) {
    if let Some(more @ 1..) = slots.checked_sub(SHOWN_SLOTS) {
        let text = format!("{more} more can be set with `jarvig do`.");
        ui.label(widgets::small(text));
    }
}

impl<T: FormOwner> Form<'_, T> {
    /// A line for each item, and one that adds the next. Lists that differ can only be added to.
    pub(super) fn list(&mut self, ui: &mut Ui, field: &Field<T::Key>) {
        let width = value::item_parts(&field.info.kind);
        let items = match field.is_mixed {
            true => 0,
            false => field.parts.len() / width,
        };
        if field.is_mixed {
            self.remark(ui, field, MIXED);
        }
        let title = field.title(width);
        let label = |index| match index {
            0 if !field.is_mixed => &*title,
            _ => "",
        };
        for index in 0..items.min(SHOWN_SLOTS) {
            let mut line = self.line(ui, field, label(index), Some(index));
            let (whole, name) = (line.max_rect(), format!("{} {}", field.name, index + 1));
            let (rect, cross) = whole.split_left_right_at_x(whole.right() - theme::ROW);
            let room = &mut widgets::strip(&mut line, rect, widgets::from_left());
            self.control(ui, room, Place::new(field, index * width, &name));
            let id = Id::unique(("remove item", field.key, index));
            if icons::cross(&line, id, cross, &format!("Remove {name}")).clicked() {
                self.change(field, Change::Remove(index));
            }
        }
        say_if_more(ui, items);
        let line = &mut self.line(ui, field, label(items), None);
        self.new_item(line, field);
    }

    fn new_item(&mut self, ui: &mut Ui, field: &Field<T::Key>) {
        let (slot, name) = (Slot::NewItem(field.key), format!("Add to {}", field.name));
        let text = RichText::new(ADD).italics().weak();
        let part = match field.info.kind.item() {
            FieldKind::Text | FieldKind::Int { .. } | FieldKind::Float { .. } => {
                let typed = TextSlot {
                    slot,
                    value: Some(String::new()),
                    name: &name,
                    hint: ADD,
                    unit: field.unit(),
                };
                return self.text(ui, ui.max_rect(), typed);
            }
            FieldKind::Entity => return self.new_reference(ui, slot, &name),
            FieldKind::Choice(_) | FieldKind::IntChoice(_) => {
                field.choose(ui, &name, None, text).map(Some)
            }
            FieldKind::Asset(_) | FieldKind::OptionalAsset(_) => self
                .pick_asset(ui, field, (&name, text), None, None)
                .map(Some),
            _ => {
                let button = ui.add(widgets::button("Add")).accessible_name(name);
                button.clicked().then_some(None)
            }
        };
        if let Some(part) = part {
            self.change(field, Change::Append(part));
        }
    }

    /// The materials of a mesh's primitives.
    pub(super) fn asset_list(&mut self, ui: &mut Ui, field: &Field<T::Key>) {
        let singular = field.label.trim_end_matches('s');
        for slot in 0..field.parts.len().min(SHOWN_SLOTS) {
            let name = match field.parts.len() {
                1 => singular.to_owned(),
                _ => format!("{singular} {}", slot + 1),
            };
            let line = &mut self.line(ui, field, &name, None);
            self.asset(line, Place::new(field, slot, &name), Some("The mesh's own"));
        }
        say_if_more(ui, field.parts.len());
    }
}
