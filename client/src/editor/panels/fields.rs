//! The control for each kind of field.

use egui::text::CCursorRange;
use egui::{Align2, Checkbox, ComboBox, Id, Label, Rect, RichText, Sense, TextEdit, Ui, vec2};
use jarvig_protocol::snapshot::RenderSceneSnapshot;
use jarvig_protocol::{AssetKind, AssetUuid, FieldKind, limits, printable};

use super::{color, widgets};
use crate::editor::model::inspector::{Draft, Field, Part, Slot, format_number};
use crate::editor::state::{Editor, Intent};
use crate::editor::theme;

const MIXED: &str = "Mixed";
/// A mesh may have thousands of primitives.
const SHOWN_SLOTS: usize = 128;

/// Draws fields, and gathers what the user does with them.
pub struct Form<'a> {
    pub editor: &'a Editor,
    pub intents: Vec<Intent>,
}

/// The widget where a slot is typed.
pub fn id(slot: Slot) -> Id {
    Id::unique(("field", slot))
}

/// Starts a line with a label, and returns the room beside it.
pub fn labelled(ui: &mut Ui, label: &str, about: &str) -> Ui {
    let size = vec2(ui.available_width(), theme::ROW);
    let (line, _) = ui.allocate_exact_size(size, Sense::hover());
    let (left, right) = line.split_left_right_at_x(line.left() + theme::LABEL_WIDTH);
    if !label.is_empty() {
        let text = Label::new(RichText::new(label).color(theme::TEXT_WEAK)).truncate();
        let mut left = widgets::strip(ui, left, widgets::from_left());
        left.add(text).on_hover_text(about);
    }
    widgets::strip(ui, right, widgets::from_left())
}

impl Form<'_> {
    pub fn name(&mut self, ui: &mut Ui) {
        let mut line = labelled(ui, "Name", "Names need not be unique.");
        let rect = line.max_rect();
        self.text(&mut line, rect, Slot::Name, "Name", "");
    }

    pub fn field(&mut self, ui: &mut Ui, field: &Field) {
        let about = &field.info.description;
        if let FieldKind::Assets(kind) = field.info.kind {
            return self.asset_list(ui, field, kind);
        }
        let label = match field.unit() {
            unit if field.parts.len() > 1 && !unit.is_empty() => {
                format!("{} ({unit})", field.label)
            }
            _ => field.label.clone(),
        };
        let ui = &mut labelled(ui, &label, about);
        match &field.info.kind {
            FieldKind::Bool => self.flag(ui, field),
            FieldKind::Int { .. } | FieldKind::Float { .. } => {
                let slot = Slot::Part(field.key, 0);
                self.text(ui, ui.max_rect(), slot, &field.label, field.unit());
            }
            FieldKind::Vector { .. } | FieldKind::Scale | FieldKind::Rotation => {
                self.numbers(ui, ui.max_rect(), field, ["X", "Y", "Z", "W"]);
            }
            FieldKind::Color { .. } | FieldKind::ColorAlpha => {
                let rest = ui.max_rect();
                let rest = rest.with_min_x(rest.left() + theme::ROW + theme::GAP);
                self.swatch(ui, field);
                self.numbers(ui, rest, field, ["R", "G", "B", "A"]);
            }
            FieldKind::IntChoice(choices) => {
                let text = |number| format!("{} {}", format_number(number), field.unit());
                let choice = |&it: &i64| (Part::Number(it as f64), text(it as f64));
                self.choose(ui, field, 0, &field.label, choices.iter().map(choice));
            }
            FieldKind::Choice(words) => {
                let choice = |word: &String| (Part::Word(word.clone()), word.clone());
                self.choose(ui, field, 0, &field.label, words.iter().map(choice));
            }
            FieldKind::Asset(kind) => {
                let assets = assets(self.editor.link.snapshot(), *kind);
                self.choose(ui, field, 0, &field.label, assets);
            }
            _ => drop(ui.label(widgets::small("Not editable in this version"))),
        }
    }

    fn text(&mut self, ui: &mut Ui, rect: Rect, slot: Slot, name: &str, unit: &str) {
        let (inspector, id) = (&self.editor.inspector, id(slot));
        let value = inspector.text(slot);
        let hint = match (&value, slot) {
            (None, _) => MIXED,
            (Some(_), Slot::Name) => "Unnamed",
            (Some(_), Slot::Part(..)) => "",
        };
        let draft = inspector.draft().filter(|draft| draft.slot == slot);
        let mut text = draft.map_or(value.unwrap_or_default(), |draft| draft.text.clone());

        let focused = ui.memory(|memory| memory.has_focus(id));
        let was_focused =
            ui.data_mut(|it| std::mem::replace(it.get_temp_mut_or_default(id), focused));
        if focused && !was_focused {
            // Typing replaces the value, and the field's undo knows nothing of another entity's.
            let mut state = TextEdit::load_state(ui, id).unwrap_or_default();
            (state.cursor).set_char_range(Some(CCursorRange::select_all_str(&text)));
            state.clear_undoer();
            state.store(ui, id);
        }
        let frame = widgets::field_frame(ui, id, rect);
        let mut edit = (TextEdit::singleline(&mut text).id(id).frame(frame))
            .hint_text(RichText::new(hint).italics())
            .align(Align2::LEFT_CENTER)
            .char_limit(limits::NAME_BYTES)
            .desired_width(rect.width())
            .min_size(rect.size());
        if !unit.is_empty() {
            edit = edit.suffix(widgets::small(unit).color(theme::TEXT_FAINT));
        }
        let response = widgets::strip(ui, rect, widgets::from_left()).add(edit);
        if response.gained_focus() {
            ui.request_repaint();
        }
        if response.accessible_name(name).changed() {
            self.intents.push(Intent::Type(Draft { slot, text }));
        }
    }

    /// A field of several numbers, each with its axis's colour at its edge.
    fn numbers(&mut self, ui: &mut Ui, rect: Rect, field: &Field, axes: [&str; 4]) {
        let step = (rect.width() + theme::GAP) / field.parts.len().max(1) as f32;
        for (part, axis) in axes.into_iter().enumerate().take(field.parts.len()) {
            let [left, next] = [part, part + 1].map(|it| (rect.left() + step * it as f32).round());
            let cell = Rect::from_x_y_ranges(left..=next - theme::GAP, rect.y_range());
            let name = format!("{} {axis}", field.label);
            self.text(ui, cell, Slot::Part(field.key, part), &name, "");
            if let Some(color) = theme::AXES.get(part) {
                let edge = cell.y_range().shrink(f32::from(theme::RADIUS));
                ui.painter().vline(left + 1.0, edge, (2.0, *color));
            }
        }
    }

    fn flag(&mut self, ui: &mut Ui, field: &Field) {
        let part = field.parts.first().and_then(Option::as_ref);
        let mut on = part == Some(&Part::Flag(true));
        let checkbox = Checkbox::without_text(&mut on).indeterminate(part.is_none());
        if ui.add(checkbox).accessible_name(&field.label).changed() {
            (self.intents).push(Intent::Set(field.key, vec![(0, Part::Flag(on))]));
        }
    }

    fn swatch(&mut self, ui: &mut Ui, field: &Field) {
        let linear = [0, 1, 2].map(|channel| match field.parts.get(channel) {
            Some(Some(Part::Number(value))) => *value,
            _ => 0.5,
        });
        if let Some(picked) = color::swatch(ui, &field.label, linear) {
            let parts = picked.map(Part::Number).into_iter().enumerate();
            self.intents.push(Intent::Set(field.key, parts.collect()));
        }
    }

    fn asset_list(&mut self, ui: &mut Ui, field: &Field, kind: AssetKind) {
        let singular = field.label.trim_end_matches('s');
        for slot in 0..field.parts.len().min(SHOWN_SLOTS) {
            let name = match field.parts.len() {
                1 => singular.to_owned(),
                _ => format!("{singular} {}", slot + 1),
            };
            let own = (Part::Asset(None), "The mesh's own".to_owned());
            let choices = std::iter::once(own).chain(assets(self.editor.link.snapshot(), kind));
            let mut line = labelled(ui, &name, &field.info.description);
            self.choose(&mut line, field, slot, &name, choices);
        }
        if let Some(more @ 1..) = field.parts.len().checked_sub(SHOWN_SLOTS) {
            ui.label(widgets::small(format!(
                "{more} more can be set with `jarvig do`."
            )));
        }
    }

    fn choose(
        &mut self,
        ui: &mut Ui,
        field: &Field,
        part: usize,
        name: &str,
        choices: impl Iterator<Item = (Part, String)> + Clone,
    ) {
        let current = field.parts.get(part).and_then(Option::as_ref);
        let shown = current.and_then(|it| choices.clone().find(|(choice, _)| choice == it));
        let shown = shown.map_or(RichText::new(MIXED).italics().weak(), |it| it.1.into());
        let combo = ComboBox::from_id_salt((field.key, part)).selected_text(shown);
        let combo = combo.width(ui.available_width()).height(320.0).truncate();
        let combo = combo.icon(widgets::combo_arrow);
        let shown = combo.show_ui(ui, |ui| {
            for (choice, text) in choices {
                if ui
                    .selectable_label(current == Some(&choice), text)
                    .clicked()
                {
                    (self.intents).push(Intent::Set(field.key, vec![(part, choice)]));
                }
            }
        });
        shown.response.accessible_name(name);
    }
}

/// The world's assets of one kind, oldest first.
fn assets(
    snapshot: &RenderSceneSnapshot,
    kind: AssetKind,
) -> impl Iterator<Item = (Part, String)> + Clone {
    let all: Vec<(AssetUuid, &String)> = match kind {
        AssetKind::Mesh => snapshot.meshes().map(|it| (it.asset, &it.name)).collect(),
        AssetKind::Material => (snapshot.materials().map(|it| (it.asset, &it.name))).collect(),
        AssetKind::Texture => snapshot.textures().map(|it| (it.asset, &it.name)).collect(),
    };
    all.into_iter().map(|(asset, name)| {
        let text = match name.is_empty() {
            true => asset.to_string(),
            false => printable(name).into_owned(),
        };
        (Part::Asset(Some(asset)), text)
    })
}
