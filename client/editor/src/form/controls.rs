//! The control for each kind of field.

use std::ops::Range;

use egui::{Checkbox, Rect, RichText, Ui};
use jarvig_protocol::{FieldKind, limits, printable};

use super::{Change, Draft, Field, Form, FormOwner, Part, Slot, slot_id};
use crate::framework::{Intent, UiRequest};
use crate::text::{format_number, parse_number, words};
use crate::theme;
use crate::widgets::{self, color, keys};

pub(super) const MIXED: &str = "Mixed";

/// Where in a field a control's value begins, and what a screen reader calls the control.
#[derive(Clone, Copy)]
pub(super) struct Place<'a, K> {
    pub field: &'a Field<K>,
    pub part: usize,
    pub name: &'a str,
}

impl<'a, K> Place<'a, K> {
    pub fn new(field: &'a Field<K>, part: usize, name: &'a str) -> Self {
        Self { field, part, name }
    }
}

/// A place to type.
pub struct TextSlot<'a, K> {
    pub slot: Slot<K>,
    /// What it holds when nothing is typed there. `None` if that is mixed.
    pub value: Option<String>,
    pub name: &'a str,
    pub hint: &'a str,
    pub unit: &'a str,
}

impl<T: FormOwner> Form<'_, T> {
    pub fn field(&mut self, ui: &mut Ui, field: &Field<T::Key>) {
        ui.push_id(field.key, |ui| match &field.info.kind {
            _ if field.is_unknown => self.remark(ui, field, "Set by a newer version"),
            FieldKind::List(_) => self.list(ui, field),
            FieldKind::Assets(_) => self.asset_list(ui, field),
            FieldKind::Texture => self.texture(ui, field),
            _ => {
                let line = &mut self.line(ui, field, &field.title(field.parts.len()), None);
                self.control(ui, line, Place::new(field, 0, &field.name));
            }
        });
    }

    pub(super) fn remark(&mut self, ui: &mut Ui, field: &Field<T::Key>, text: &str) {
        (self.line(ui, field, &field.label, None)).label(widgets::small(text));
    }

    /// Fills `ui` with the controls of one value, or of one item of a list.
    pub(super) fn control(&mut self, form: &mut Ui, ui: &mut Ui, place: Place<'_, T::Key>) {
        let (field, rect) = (place.field, ui.max_rect());
        match field.info.kind.item() {
            FieldKind::Bool => self.flag(ui, place),
            FieldKind::Int { .. } | FieldKind::Float { .. } | FieldKind::Text => {
                self.typed_part(ui, rect, place, field.unit());
            }
            FieldKind::Vector { .. } | FieldKind::Scale | FieldKind::Rotation => {
                self.numbers(ui, rect, place, &["X", "Y", "Z"]);
            }
            kind @ (FieldKind::Color { .. } | FieldKind::ColorAlpha) => {
                let rest = rect.with_min_x(rect.left() + theme::ROW + theme::GAP);
                self.swatch(ui, place);
                let channels = 3 + usize::from(*kind == FieldKind::ColorAlpha);
                self.numbers(ui, rest, place, &["R", "G", "B", "A"][..channels]);
            }
            FieldKind::IntChoice(_) | FieldKind::Choice(_) => {
                let mixed = RichText::new(MIXED).italics().weak();
                if let Some(choice) = field.choose(ui, place.name, field.part(place.part), mixed) {
                    self.set(place, [choice]);
                }
            }
            FieldKind::Asset(_) => self.asset(ui, place, None),
            FieldKind::OptionalAsset(_) => self.asset(ui, place, Some("None")),
            FieldKind::Entity => self.entity(form, ui, place),
            FieldKind::Assets(_)
            | FieldKind::Texture
            | FieldKind::Heights
            | FieldKind::Polyhedron
            | FieldKind::Faces
            | FieldKind::List(_)
            | FieldKind::Unknown => drop(ui.label(widgets::small("Not editable in this version"))),
        }
    }

    /// Sets the parts from this place on.
    pub(super) fn set(&mut self, place: Place<'_, T::Key>, parts: impl IntoIterator<Item = Part>) {
        let parts = (place.part..).zip(parts).collect();
        self.change(place.field, Change::Set(parts));
    }

    fn typed_part(&mut self, ui: &mut Ui, rect: Rect, place: Place<'_, T::Key>, unit: &str) {
        let Place { field, part, name } = place;
        let typed = TextSlot {
            slot: Slot::Part(field.key, part),
            value: field.text(part),
            name,
            hint: field.hint,
            unit,
        };
        self.text(ui, rect, typed);
        if *field.info.kind.item() != FieldKind::Text {
            self.scrub(ui, rect, field, part);
        }
    }

    pub fn text(&mut self, ui: &mut Ui, rect: Rect, typed: TextSlot<'_, T::Key>) {
        let (slot, id) = (typed.slot, slot_id::<T>(typed.slot));
        let limit = match slot {
            Slot::Name => limits::NAME_BYTES,
            _ => usize::MAX,
        };
        let hint = typed.value.as_ref().map_or(MIXED, |_| typed.hint);
        let draft = (self.editor.get::<T>().draft()).and_then(|draft| draft.of_slot(&slot));
        let draft = (draft.cloned()).unwrap_or_else(|| Draft::new(slot, typed.value));
        let mut text = draft.text.clone();

        let focused = ui.memory(|memory| memory.has_focus(id));
        let was_focused =
            ui.data_mut(|data| std::mem::replace(data.get_temp_mut_or_default(id), focused));
        if focused && !was_focused {
            widgets::select_all(ui, id, &text);
        }
        let mut edit = widgets::text_field(ui, id, rect, &mut text, hint)
            .hint_text(RichText::new(hint).italics())
            .char_limit(limit);
        if !typed.unit.is_empty() {
            edit = edit.suffix(widgets::small(printable(typed.unit)).color(theme::TEXT_FAINT));
        }
        let response = widgets::add_in(ui, rect, edit);
        if response.gained_focus() {
            ui.request_repaint();
        }
        // Otherwise the letters of the next item would run as shortcuts.
        let is_entered = response.lost_focus() && keys::is_pressed(ui, egui::Key::Enter);
        let asks_for_more = is_entered && matches!(slot, Slot::NewItem(_)) && !text.is_empty();
        if response.accessible_name(typed.name).changed() {
            self.type_in(Draft { text, ..draft });
        }
        if asks_for_more {
            let focus = UiRequest::FocusField(id, String::new());
            self.intents.push(Intent::new(|cx| cx.request_ui(focus)));
        }
    }

    /// The parts from this place on, each with its axis's colour at its edge.
    pub(super) fn numbers(
        &mut self,
        ui: &mut Ui,
        rect: Rect,
        first: Place<'_, T::Key>,
        axes: &[&str],
    ) {
        let step = (rect.width() + theme::GAP) / axes.len().max(1) as f32;
        for (part, axis) in axes.iter().enumerate() {
            let [left, next] =
                [part, part + 1].map(|place| (rect.left() + step * place as f32).round());
            let cell = Rect::from_x_y_ranges(left..=next - theme::GAP, rect.y_range());
            let name = format!("{} {axis}", first.name);
            let place = Place::new(first.field, first.part + part, &name);
            self.typed_part(ui, cell, place, "");
            if let Some(color) = theme::AXES.get(part) {
                let edge = cell.y_range().shrink(f32::from(theme::RADIUS));
                ui.painter().vline(left + 1.0, edge, (2.0, *color));
            }
        }
        self.follow_tab(ui, first.field, first.part..first.part + axes.len());
    }

    /// Takes the draft along when the keyboard goes from one of these parts to another, so that all
    /// are one step.
    fn follow_tab(&mut self, ui: &Ui, field: &Field<T::Key>, parts: Range<usize>) {
        let mut slots = parts.map(|part| (part, Slot::Part(field.key, part)));
        let draft = slots.clone().find_map(|(_, slot)| self.draft_of(slot));
        let has_keyboard = |slot| ui.memory(|memory| memory.has_focus(slot_id::<T>(slot)));
        if let Some(draft) = draft
            && let Some((part, slot)) = slots.find(|(_, slot)| has_keyboard(*slot))
            && slot != draft.slot
            && field.typed(draft).is_ok_and(|change| change.is_some())
            && field.takes(draft)
        {
            self.type_in(draft.clone().then(field.draft(part)));
        }
    }

    fn flag(&mut self, ui: &mut Ui, place: Place<'_, T::Key>) {
        let part = place.field.part(place.part);
        let mut on = part == Some(&Part::Flag(true));
        let checkbox = Checkbox::without_text(&mut on).indeterminate(part.is_none());
        if ui.add(checkbox).accessible_name(place.name).changed() {
            self.set(place, [Part::Flag(on)]);
        }
    }

    fn swatch(&mut self, ui: &mut Ui, place: Place<'_, T::Key>) {
        let draft = self.editor.get::<T>().draft();
        let linear = [0, 1, 2].map(|channel| place.part + channel).map(|part| {
            let drafted = draft.and_then(|draft| draft.of_slot(&Slot::Part(place.field.key, part)));
            match (
                drafted.and_then(|draft| parse_number(&draft.text, "")),
                place.field.part(part),
            ) {
                (Some(value), _) | (_, Some(&Part::Number(value))) => value,
                _ => 0.5,
            }
        });
        let picked = color::swatch(ui, place.name, linear).into_iter().flatten();
        let drafts = (place.part..).zip(picked).map(|(part, channel)| Draft {
            text: format_number(channel),
            is_dragged: true,
            ..place.field.draft(part)
        });
        if let Some(draft) = drafts.reduce(Draft::then) {
            self.type_in(draft);
        }
    }
}

impl<K: Copy + PartialEq> Field<K> {
    /// Its label. A line of several `parts` has no room for the unit in each, so that goes here.
    pub(super) fn title(&self, parts: usize) -> String {
        match self.unit() {
            unit if parts > 1 && !unit.is_empty() => {
                format!("{} ({})", self.label, printable(unit))
            }
            _ => self.label.clone(),
        }
    }

    /// A list of its options, which shows `otherwise` if none is current. Returns the one chosen.
    pub(super) fn choose(
        &self,
        ui: &mut Ui,
        name: &str,
        current: Option<&Part>,
        otherwise: RichText,
    ) -> Option<Part> {
        let text = |part: &Part| match part {
            Part::Word(word) if self.is_custom => printable(word).into_owned(),
            Part::Word(word) => words(word),
            Part::Whole(number) => format!("{number} {}", self.unit()),
            _ => String::new(),
        };
        let combo = widgets::combo(name, current.map_or(otherwise, |part| text(part).into()));
        let combo = combo.width(ui.available_width()).height(320.0).truncate();
        let shown = combo.show_ui(ui, |ui| {
            let options: Vec<_> = match self.info.kind.item() {
                FieldKind::Choice(options) => options.iter().cloned().map(Part::Word).collect(),
                FieldKind::IntChoice(options) => options.iter().copied().map(Part::Whole).collect(),
                _ => Vec::new(),
            };
            let options = options.iter().map(|part| (part.clone(), text(part)));
            widgets::choices(ui, current, options)
        });
        shown.response.accessible_name(name);
        shown.inner.flatten()
    }
}
