//! Changing a number without typing it: by dragging its field, or by the arrow keys. Both write a
//! draft, so the change shows as it goes, is one step, and ends with Escape like any other.

use egui::{CursorIcon, Key, Modifiers, Rect, Sense, Ui};
use jarvig_protocol::FieldKind;

use super::{Draft, Field, Form, FormOwner, Slot, slot_id, value};
use crate::text::{Operator, format_number, parse_adjustment, parse_number};
use crate::widgets::{self, keys};

/// How much a number changes.
struct Pace {
    per_arrow: f64,
    per_point: f64,
}

/// Shift is finer and Ctrl coarser.
fn gear(held: Modifiers) -> f64 {
    match (held.shift, held.command) {
        (true, false) => 0.1,
        (false, true) => 10.0,
        _ => 1.0,
    }
}

impl<K: Copy + PartialEq> Field<K> {
    /// The least and the most that a part may be, as it is shown.
    fn range(&self) -> [f64; 2] {
        match *self.info.kind.item() {
            FieldKind::Int { min, max } => [min as f64, max as f64],
            FieldKind::Float { min, max } if value::is_angle(&self.info) => {
                [min, max].map(f64::to_degrees)
            }
            FieldKind::Float { min, max } | FieldKind::Vector { min, max } => [min, max],
            FieldKind::Color { max } => [0.0, max],
            FieldKind::ColorAlpha => [0.0, 1.0],
            _ => [f64::MIN, f64::MAX],
        }
    }

    fn is_whole(&self) -> bool {
        matches!(self.info.kind.item(), FieldKind::Int { .. })
    }

    /// Lengths and angles have one pace. Other numbers go by the size of `start`.
    fn pace(&self, start: Option<&str>) -> Pace {
        let start = start.and_then(|text| parse_number(text, self.unit()));
        let size = 10f64.powf(start.unwrap_or(0.0).abs().max(1.0).log10().floor());
        let [min, max] = self.range();
        let (per_arrow, per_point) = match self.unit() {
            _ if self.is_whole() => (1.0, 0.1 * size.sqrt()),
            "°" => (1.0, 0.5),
            "m" => (0.1, 0.01),
            _ if max - min <= 1.0 => (0.05, 0.005),
            _ => (0.1 * size, 0.01 * size),
        };
        Pace {
            per_arrow,
            per_point,
        }
    }

    /// The draft with `by` added to what `start` says, within the field's range. Where values differ,
    /// each changes by that much. `None` if the field would not take it.
    fn shifted(&self, draft: Draft<K>, start: &str, by: f64) -> Option<Draft<K>> {
        let by = match self.is_whole() {
            true => by.round(),
            false => by,
        };
        let [min, max] = self.range();
        // So that steps which cancel out leave no crumbs.
        let written = |number: f64| format_number(crate::scene::tidy(number));
        let text = match parse_adjustment(start, self.unit()) {
            Some((Operator::Add, earlier)) => format!("+={}", written(earlier + by)),
            None if start.is_empty() => format!("+={}", written(by)),
            _ => written((parse_number(start, self.unit())? + by).max(min).min(max)),
        };
        Some(Draft { text, ..draft }).filter(|draft| self.takes(draft))
    }
}

impl<T: FormOwner> Form<'_, T> {
    /// Call it after drawing a number's text field.
    pub(super) fn scrub(&mut self, ui: &Ui, rect: Rect, field: &Field<T::Key>, part: usize) {
        let slot = Slot::Part(field.key, part);
        let id = slot_id::<T>(slot);
        if ui.memory(|memory| memory.has_focus(id)) {
            return self.step_by_arrows(ui, field, part);
        }
        let response = ui.interact(rect, id.with("scrub"), Sense::CLICK | Sense::DRAG);
        let response = response.on_hover_and_drag_cursor(CursorIcon::ResizeHorizontal);
        if response.clicked() {
            ui.memory_mut(|memory| memory.request_focus(id));
            ui.request_repaint();
        }
        let points = f64::from(response.drag_delta().x);
        let own = self.draft_of(slot).filter(|draft| draft.is_dragged);
        if !response.dragged_by(egui::PointerButton::Primary) || points == 0.0 && own.is_some() {
            return;
        }
        let draft = own.cloned().unwrap_or_else(|| Draft {
            is_dragged: true,
            ..field.draft(part)
        });
        let start = draft.over.clone();
        let pace = field.pace(start.as_deref()).per_point * gear(ui.input(|input| input.modifiers));
        let before = own.and_then(|_| ui.data(|data| data.get_temp::<f64>(response.id)));
        let by = before.unwrap_or(0.0) + points * pace;
        ui.data_mut(|data| data.insert_temp(response.id, by));
        let shifted = field.shifted(draft.clone(), start.as_deref().unwrap_or_default(), by);
        self.type_in(shifted.unwrap_or(draft));
    }

    fn step_by_arrows(&mut self, ui: &Ui, field: &Field<T::Key>, part: usize) {
        let step = |event: &egui::Event| match keys::press(event)? {
            (Key::ArrowUp, held, _) => Some(gear(held)),
            (Key::ArrowDown, held, _) => Some(-gear(held)),
            _ => None,
        };
        let steps: f64 = ui.input(|input| input.events.iter().filter_map(step).sum());
        if steps == 0.0 {
            return;
        }
        let slot = Slot::Part(field.key, part);
        let draft = (self.draft_of(slot).cloned()).unwrap_or_else(|| field.draft(part));
        let (start, pace) = (draft.text.clone(), field.pace(draft.over.as_deref()));
        if let Some(draft) = field.shifted(draft, &start, steps * pace.per_arrow) {
            widgets::select_all(ui, slot_id::<T>(slot), &draft.text);
            self.type_in(draft);
        }
    }
}
