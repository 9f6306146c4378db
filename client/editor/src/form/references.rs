//! The controls of fields that refer to an asset or an entity.

use egui::{Atom, Button, Id, Rect, RichText, Role, Sense, Ui, Vec2, WidgetInfo};
use jarvig_protocol::{AssetUuid, FieldKind, printable};

use super::controls::{MIXED, Place};
use super::{Field, Form, FormOwner, Part, Slot};
use crate::content::{AssetChoice, ContentBrowser, inspect, picker, thumbnail};
use crate::framework::Intent;
use crate::theme;
use crate::widgets::icons::{self, Icon};
use crate::widgets::{self};

const PICKING: &str = "Click an entity…";
const HOW_TO_PICK: &str = "Pick an entity: click it in a view or the outliner.";

impl<T: FormOwner> Form<'_, T> {
    pub(super) fn texture(&mut self, ui: &mut Ui, field: &Field<T::Key>) {
        // "Base color texture" would not fit its column.
        let label = field.label.trim_end_matches(" texture");
        let label = label.replace("Metallic roughness", "Metal, rough");
        let line = &mut self.line(ui, field, &format!("{label} map"), None);
        self.asset(line, Place::new(field, 0, &field.name), Some("None"));
        for (first, label) in [(1, "Tiling"), (3, "Offset")] {
            if field.parts.len() > first {
                let mut line = self.line(ui, field, &format!("    {label}"), None);
                let rect = line.max_rect();
                let name = format!("{} {}", field.name, label.to_lowercase());
                self.numbers(
                    &mut line,
                    rect,
                    Place::new(field, first, &name),
                    &["U", "V"],
                );
            }
        }
    }

    /// Its picture, which opens it, and the list of others.
    pub(super) fn asset(&mut self, ui: &mut Ui, place: Place<'_, T::Key>, none: Option<&str>) {
        let Place { field, part, name } = place;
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
        let current = match field.part(part) {
            Some(Part::Asset(uuid)) => *uuid,
            _ => None,
        };
        let text = match (field.part(part), shown) {
            (None, _) => RichText::new(MIXED).italics().weak(),
            (_, Some((_, label))) if current.is_some() => RichText::new(label),
            (_, Some((_, own))) => RichText::new(format!("{own} (the mesh's own)")).weak(),
            (_, None) => RichText::new(none.unwrap_or_default()).weak(),
        };
        if let Some(asset) = self.pick_asset(ui, field, (name, text), current, none) {
            self.set(place, [asset]);
        }
    }

    pub(super) fn pick_asset(
        &mut self,
        ui: &mut Ui,
        field: &Field<T::Key>,
        (name, text): (&str, RichText),
        current: Option<AssetUuid>,
        none: Option<&str>,
    ) -> Option<Part> {
        let choice = AssetChoice {
            name,
            kind: field.info.kind.asset_kind(),
            text,
            current,
            none,
        };
        let library = &self.editor.get::<ContentBrowser>().library;
        picker(ui, choice, library, self.renderer).map(Part::Asset)
    }

    /// Its name, which leads to it, and buttons that pick another and clear it. The name goes in
    /// `form`, which is enabled also for those who cannot edit.
    pub(super) fn entity(&mut self, form: &mut Ui, ui: &mut Ui, place: Place<'_, T::Key>) {
        let Place { field, part, name } = place;
        let (slot, mut room) = (Slot::Part(field.key, part), ui.max_rect());
        let mut take = || {
            room.max.x -= theme::ROW;
            room.with_min_x(room.right())
                .with_max_x(room.right() + theme::ROW)
        };
        let id = Id::unique(("reference", slot));
        // An item of a list has a cross of its own.
        if field.info.kind == FieldKind::Entity && field.part(part) != Some(&Part::Entity(None)) {
            let cross = icons::cross(ui, id.with("clear"), take(), &format!("Clear {name}"));
            if cross.on_hover_text("Clear").clicked() {
                self.set(place, [Part::Entity(None)]);
            }
        }
        let is_picking = self.editor.get::<T>().picking() == Some(slot);
        let color = if is_picking {
            theme::ACCENT
        } else {
            theme::TEXT_WEAK
        };
        let pick = icons::button(ui, id, take(), Icon::Target, &format!("Pick {name}"), color);
        let mut picks = pick.on_hover_text(HOW_TO_PICK).clicked();

        let target = match field.part(part) {
            Some(Part::Entity(entity)) => *entity,
            _ => None,
        };
        let row = target.and_then(|entity| self.editor.world.hierarchy.info(entity));
        let (text, color, about) = match (target, row) {
            _ if is_picking => (PICKING.into(), theme::ACCENT, "Escape cancels.".into()),
            (_, Some(row)) => (printable(row.label()), theme::TEXT, "Go to it.".into()),
            (Some(entity), None) => {
                let about = format!("{entity} does not exist. Undoing its deletion mends this.");
                ("Broken reference".into(), theme::ERROR, about)
            }
            _ if field.part(part).is_none() => (MIXED.into(), theme::TEXT_WEAK, HOW_TO_PICK.into()),
            _ => ("None".into(), theme::TEXT_WEAK, HOW_TO_PICK.into()),
        };
        let button = wide_button(RichText::new(&*text).color(color), room);
        let button = widgets::add_in(form, room, button).accessible_name(format!("{name}: {text}"));
        if button.on_hover_text(about).clicked() {
            match row.filter(|_| !is_picking).map(|row| row.uuid) {
                Some(entity) => (self.intents).push(Intent::new(move |cx| cx.go_to_entity(entity))),
                None => picks = self.can_edit,
            }
        }
        if picks {
            self.toggle_picking(slot);
        }
    }

    /// The last line of a list of entities.
    pub(super) fn new_reference(&mut self, ui: &mut Ui, slot: Slot<T::Key>, name: &str) {
        let text = match self.editor.get::<T>().picking() == Some(slot) {
            true => RichText::new(PICKING).color(theme::ACCENT),
            false => RichText::new("Add…").italics().weak(),
        };
        let button = ui.add(wide_button(text, ui.max_rect()));
        if (button.accessible_name(name).on_hover_text(HOW_TO_PICK)).clicked() {
            self.toggle_picking(slot);
        }
    }

    fn toggle_picking(&mut self, slot: Slot<T::Key>) {
        self.queue(move |owner, cx| {
            let slot = (owner.picking() != Some(slot)).then_some(slot);
            owner.set_picking(cx, slot);
        });
    }
}

fn wide_button(text: RichText, room: Rect) -> Button<'static> {
    (Button::new((text, Atom::grow())).truncate()).min_size(room.size())
}
