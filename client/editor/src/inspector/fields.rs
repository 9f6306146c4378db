//! The control for each kind of field.

use egui::{Checkbox, Id, Label, Rect, RichText, Role, Sense, Ui, Vec2, WidgetInfo};
use jarvig_protocol::components::{Described, Material};
use jarvig_protocol::{AssetKind, FieldKind, limits};

use super::intents::{self};
use super::model::{Draft, Slot};
use super::sheet::Field;
use super::value::Part;
use super::{FocusRequest, Inspector};
use crate::content::{AssetChoice, ContentBrowser, inspect, picker, thumbnail};
use crate::framework::{Editor, Intent, UiRequest, ViewRenderer};
use crate::text::{format_number, words};
use crate::theme;
use crate::widgets::{self, color, icons, keys};

const MIXED: &str = "Mixed";
/// A mesh may have thousands of primitives, and a list as many items.
const SHOWN_SLOTS: usize = 128;

/// Draws fields, and gathers what the user does with them.
pub struct Form<'a> {
    pub editor: &'a Editor,
    pub renderer: &'a mut dyn ViewRenderer,
    pub intents: Vec<Intent>,
}

/// The widget where a slot is typed.
pub fn id(slot: Slot) -> Id {
    Id::unique(("field", slot))
}

/// Starts a line with a label, and returns the room beside it.
pub fn labelled(ui: &mut Ui, label: &str, about: &str) -> Ui {
    line(ui, theme::LABEL_WIDTH, label, about)
}

/// A line of a field. A material's labels are longer than a component's.
fn field_line(ui: &mut Ui, field: &Field, label: &str) -> Ui {
    let width = match field.key.0 == Material::TYPE {
        true => theme::LABEL_WIDTH + 2.0 * theme::PADDING,
        false => theme::LABEL_WIDTH,
    };
    line(ui, width, label, &field.info.description)
}

fn line(ui: &mut Ui, label_width: f32, label: &str, about: &str) -> Ui {
    let line = widgets::line(ui, theme::ROW);
    let (left, right) = line.split_left_right_at_x(line.left() + label_width);
    if !label.is_empty() {
        let text = Label::new(RichText::new(label).color(theme::TEXT_WEAK)).truncate();
        widgets::add_in(ui, left, text).on_hover_text(about);
    }
    widgets::strip(ui, right, widgets::from_left())
}

fn say_if_more(ui: &mut Ui, slots: usize) {
    if let Some(more @ 1..) = slots.checked_sub(SHOWN_SLOTS) {
        let text = format!("{more} more can be set with `jarvig do`.");
        ui.label(widgets::small(text));
    }
}

fn read_only(ui: &mut Ui, field: &Field, remark: &str) {
    field_line(ui, field, &field.label).label(widgets::small(remark));
}

impl Form<'_> {
    pub fn name(&mut self, ui: &mut Ui) {
        let mut line = labelled(ui, "Name", "Names need not be unique.");
        let rect = line.max_rect();
        if self.editor.get::<Inspector>().focus == Some(FocusRequest::Name) {
            ui.memory_mut(|memory| memory.request_focus(id(Slot::Name)));
            self.intents.push(intents::focused());
        }
        self.text(&mut line, rect, Slot::Name, "Name", "");
    }

    pub fn field(&mut self, ui: &mut Ui, field: &Field) {
        match &field.info.kind {
            _ if field.is_unknown => return read_only(ui, field, "Set by a newer version"),
            FieldKind::List(item) if super::value::is_typed(item) => return self.list(ui, field),
            &FieldKind::Assets(kind) => return self.asset_list(ui, field, kind),
            FieldKind::Texture => return self.texture(ui, field),
            _ => {}
        }
        let label = match field.unit() {
            unit if field.parts.len() > 1 && !unit.is_empty() => {
                format!("{} ({unit})", field.label)
            }
            _ => field.label.clone(),
        };
        let ui = &mut field_line(ui, field, &label);
        let rect = ui.max_rect();
        match &field.info.kind {
            FieldKind::Bool => self.flag(ui, field),
            FieldKind::Int { .. } | FieldKind::Float { .. } | FieldKind::Text => {
                let slot = Slot::Part(field.key, 0);
                self.text(ui, rect, slot, &field.label, field.unit());
            }
            FieldKind::Vector { .. } | FieldKind::Scale | FieldKind::Rotation => {
                self.numbers(ui, rect, (field, 0), &field.label, &["X", "Y", "Z"]);
            }
            FieldKind::Color { .. } | FieldKind::ColorAlpha => {
                let rest = rect.with_min_x(rect.left() + theme::ROW + theme::GAP);
                self.swatch(ui, field);
                let channels = &["R", "G", "B", "A"][..field.parts.len().min(4)];
                self.numbers(ui, rest, (field, 0), &field.label, channels);
            }
            FieldKind::IntChoice(choices) => {
                let text = |number| format!("{} {}", format_number(number), field.unit());
                let choice = |&number: &i64| (Part::Number(number as f64), text(number as f64));
                self.choose(ui, field, choices.iter().map(choice));
            }
            FieldKind::Choice(choices) => {
                let choice = |word: &String| (Part::Word(word.clone()), words(word));
                self.choose(ui, field, choices.iter().map(choice));
            }
            FieldKind::Asset(kind) => self.asset(ui, (field, 0), &field.label, *kind, None),
            FieldKind::Assets(_)
            | FieldKind::Entity
            | FieldKind::OptionalAsset(_)
            | FieldKind::Texture
            | FieldKind::Heights
            | FieldKind::List(_)
            | FieldKind::Unknown => drop(ui.label(widgets::small("Not editable in this version"))),
        }
    }

    fn set(&mut self, field: &Field, parts: Vec<(usize, Part)>) {
        let key = field.key;
        (self.intents).push(intents::edit(key, move |model| model.set(key, &parts)));
    }

    fn text(&mut self, ui: &mut Ui, rect: Rect, slot: Slot, name: &str, unit: &str) {
        let (inspector, id) = (&self.editor.get::<Inspector>().model, id(slot));
        let value = inspector.text(slot);
        let (hint, limit) = match slot {
            Slot::Name => ("Unnamed", limits::NAME_BYTES),
            Slot::Part(..) => ("", usize::MAX),
            Slot::NewItem(_) => ("Add…", usize::MAX),
        };
        let hint = if value.is_some() { hint } else { MIXED };
        let draft = inspector.draft.as_ref().filter(|draft| draft.slot == slot);
        let mut text = draft.map_or(value.unwrap_or_default(), |draft| draft.text.clone());

        let focused = ui.memory(|memory| memory.has_focus(id));
        let was_focused =
            ui.data_mut(|data| std::mem::replace(data.get_temp_mut_or_default(id), focused));
        if focused && !was_focused {
            widgets::select_all(ui, id, &text);
        }
        let mut edit = widgets::text_field(ui, id, rect, &mut text, hint)
            .hint_text(RichText::new(hint).italics())
            .char_limit(limit);
        if !unit.is_empty() {
            edit = edit.suffix(widgets::small(unit).color(theme::TEXT_FAINT));
        }
        let response = widgets::add_in(ui, rect, edit);
        if response.gained_focus() {
            ui.request_repaint();
        }
        // Otherwise the letters of the next item would run as shortcuts.
        let is_entered = response.lost_focus() && keys::is_pressed(ui, egui::Key::Enter);
        let asks_for_more = is_entered && matches!(slot, Slot::NewItem(_)) && !text.is_empty();
        if response.accessible_name(name).changed() {
            self.intents.push(intents::type_in(Draft { slot, text }));
        }
        if asks_for_more {
            let focus = UiRequest::FocusField(id, String::new());
            self.intents.push(Intent::new(|cx| cx.request_ui(focus)));
        }
    }

    /// A field's parts from `first` on, each with its axis's colour at its edge.
    fn numbers(
        &mut self,
        ui: &mut Ui,
        rect: Rect,
        (field, first): (&Field, usize),
        name: &str,
        axes: &[&str],
    ) {
        let step = (rect.width() + theme::GAP) / axes.len().max(1) as f32;
        for (part, axis) in axes.iter().enumerate() {
            let [left, next] =
                [part, part + 1].map(|place| (rect.left() + step * place as f32).round());
            let cell = Rect::from_x_y_ranges(left..=next - theme::GAP, rect.y_range());
            let name = format!("{name} {axis}");
            self.text(ui, cell, Slot::Part(field.key, first + part), &name, "");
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
            self.set(field, vec![(0, Part::Flag(on))]);
        }
    }

    fn swatch(&mut self, ui: &mut Ui, field: &Field) {
        let linear = [0, 1, 2].map(|channel| match field.parts.get(channel) {
            Some(Some(Part::Number(value))) => *value,
            _ => 0.5,
        });
        if let Some(picked) = color::swatch(ui, &field.label, linear) {
            let parts = picked.map(Part::Number).into_iter().enumerate();
            self.set(field, parts.collect());
        }
    }

    /// A line for each item, and one in which to type the next. Lists that differ can only be added to.
    fn list(&mut self, ui: &mut Ui, field: &Field) {
        let items = if field.is_mixed { 0 } else { field.parts.len() };
        if field.is_mixed {
            read_only(ui, field, MIXED);
        }
        let (key, unit) = (field.key, field.unit());
        let label = |index| match index {
            0 if !field.is_mixed => &*field.label,
            _ => "",
        };
        for index in 0..items.min(SHOWN_SLOTS) {
            let mut line = field_line(ui, field, label(index));
            let (whole, name) = (line.max_rect(), format!("{} {}", field.label, index + 1));
            let (rect, cross) = whole.split_left_right_at_x(whole.right() - theme::ROW);
            self.text(&mut line, rect, Slot::Part(key, index), &name, unit);
            let id = Id::unique(("remove item", key, index));
            if icons::cross(&line, id, cross, &format!("Remove {name}")).clicked() {
                let remove = intents::edit(key, move |model| model.remove_item(key, index));
                self.intents.push(remove);
            }
        }
        say_if_more(ui, items);
        let mut line = field_line(ui, field, label(items));
        let (rect, name) = (line.max_rect(), format!("Add to {}", field.label));
        self.text(&mut line, rect, Slot::NewItem(key), &name, unit);
    }

    fn asset_list(&mut self, ui: &mut Ui, field: &Field, kind: AssetKind) {
        let singular = field.label.trim_end_matches('s');
        for slot in 0..field.parts.len().min(SHOWN_SLOTS) {
            let name = match field.parts.len() {
                1 => singular.to_owned(),
                _ => format!("{singular} {}", slot + 1),
            };
            let line = &mut field_line(ui, field, &name);
            self.asset(line, (field, slot), &name, kind, Some("The mesh's own"));
        }
        say_if_more(ui, field.parts.len());
    }

    fn texture(&mut self, ui: &mut Ui, field: &Field) {
        // "Base color texture" would not fit its column.
        let label = field.label.trim_end_matches(" texture");
        let label = label.replace("Metallic roughness", "Metal, rough");
        let line = &mut field_line(ui, field, &format!("{label} map"));
        let (kind, none) = (AssetKind::Texture, Some("None"));
        self.asset(line, (field, 0), &field.label, kind, none);
        for (first, label) in [(1, "Tiling"), (3, "Offset")] {
            if field.parts.len() > first {
                let mut line = field_line(ui, field, &format!("    {label}"));
                let rect = line.max_rect();
                let name = format!("{} {}", field.label, label.to_lowercase());
                self.numbers(&mut line, rect, (field, first), &name, &["U", "V"]);
            }
        }
    }

    /// Its picture, which opens it, and the list of others.
    fn asset(
        &mut self,
        ui: &mut Ui,
        (field, part): (&Field, usize),
        name: &str,
        kind: AssetKind,
        none: Option<&str>,
    ) {
        let shown = field.assets.get(part).and_then(Option::as_ref);
        ui.spacing_mut().item_spacing.x = theme::GAP;
        if let Some((uuid, label)) = shown {
            let (rect, picture) = ui.allocate_exact_size(Vec2::splat(theme::ROW), Sense::click());
            picture
                .widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("Open {label}")));
            thumbnail(ui, rect, *uuid, self.renderer);
            if picture.has_focus() || picture.hovered() {
                widgets::outline(ui, rect, 1.0, theme::ACCENT);
            }
            if picture.on_hover_text(format!("Open {label}")).clicked() {
                self.intents.push(inspect(Some(*uuid)));
            }
        }
        let value = field.parts.get(part).and_then(Option::as_ref);
        let current = match value {
            Some(Part::Asset(uuid)) => *uuid,
            _ => None,
        };
        let text = match (value, shown) {
            (None, _) => RichText::new(MIXED).italics().weak(),
            (_, Some((_, label))) if current.is_some() => RichText::new(label),
            (_, Some((_, own))) => RichText::new(format!("{own} (the mesh's own)")).weak(),
            (_, None) => RichText::new(none.unwrap_or_default()).weak(),
        };
        let choice = AssetChoice {
            name,
            kind,
            text,
            current,
            none,
        };
        let library = &self.editor.get::<ContentBrowser>().library;
        if let Some(asset) = picker(ui, choice, library, self.renderer) {
            self.set(field, vec![(part, Part::Asset(asset))]);
        }
    }

    fn choose(
        &mut self,
        ui: &mut Ui,
        field: &Field,
        choices: impl Iterator<Item = (Part, String)> + Clone,
    ) {
        let current = field.parts.first().and_then(Option::as_ref);
        let shown =
            current.and_then(|current| choices.clone().find(|(choice, _)| choice == current));
        let shown = shown.map_or(RichText::new(MIXED).italics().weak(), |(_, text)| {
            text.into()
        });
        let combo = widgets::combo(field.key, shown);
        let combo = combo.width(ui.available_width()).height(320.0).truncate();
        let shown = combo.show_ui(ui, |ui| widgets::choices(ui, current, choices));
        shown.response.accessible_name(&field.label);
        if let Some(choice) = shown.inner.flatten() {
            self.set(field, vec![(0, choice)]);
        }
    }
}
