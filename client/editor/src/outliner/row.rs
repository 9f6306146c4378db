//! One row of the outliner.

use egui::{Align2, Color32, Id, Rect, Response, Role, Sense, Ui, WidgetInfo, pos2};
use jarvig_protocol::{Class, EntityUuid, limits, printable};

use super::intents::{SelectMode, click, intent};
use super::{Outliner, PANE, badges, prefab_marks};
use crate::framework::{Editor, Intent, Menu, controls};
use crate::hierarchy::Row;
use crate::peers::{PeerAtEntity, Peers};
use crate::viewport::{self, FRAME_SELECTION};
use crate::widgets;
use crate::widgets::icons::{self, Icon};
use crate::widgets::list::SCROLL_BAR;
use crate::{edit, theme};

/// However deep a row is, this much is left for what it says.
const NARROWEST: f32 = 170.0;
const ARROW: f32 = 20.0;
const TOGGLE: f32 = 18.0;
const SHOWN_VISITORS: usize = 3;

/// The field in which a row is renamed.
pub fn name_id() -> Id {
    Id::unique("row name")
}

/// Where the label of a row at this depth begins.
pub fn label_left(rect: Rect, depth: usize) -> f32 {
    rect.left() + (depth as f32 * theme::INDENT).min((rect.width() - NARROWEST).max(0.0)) + ARROW
}

pub fn show(ui: &mut Ui, editor: &Editor, row: &Row<'_>, rect: Rect, intents: &mut Vec<Intent>) {
    let (entity, label) = (row.id.entity(), printable(row.label));
    let selected = entity.is_some_and(|entity| editor.selection.contains(entity));
    let (outliner, id) = (editor.get::<Outliner>(), row.id);
    let response = ui.interact(rect, Id::unique(("row", id)), Sense::CLICK | Sense::DRAG);
    response.widget_info(|| {
        let suffix = row.class.map(|class| format!(", {class}"));
        let text = format!("{label}{}", suffix.unwrap_or_default());
        WidgetInfo::selected(Role::TreeItem, true, selected, text)
    });
    let is_pointed_at = ui.rect_contains_pointer(rect) && !outliner.is_dragging;
    background(ui, editor, row, rect, is_pointed_at);

    let left = label_left(rect, row.depth);
    let arrow = Rect::from_x_y_ranges(left - ARROW..=left, rect.y_range());
    if let Some(expanded) = row.expanded
        && widgets::fold_arrow(ui, Id::unique(("fold", row.id)), row.label, expanded, arrow)
    {
        intents.push(intent(move |_, cx| {
            cx.world.hierarchy.set_expanded(id, !expanded)
        }));
    }
    let mut room = Rect::from_x_y_ranges(left..=rect.right() - SCROLL_BAR, rect.y_range());
    if let Some(renaming) =
        (outliner.renaming.as_ref()).filter(|renaming| Some(renaming.entity) == entity)
    {
        let (mut text, rect) = (renaming.text.clone(), room.with_min_x(left - 7.0));
        let edit = widgets::text_field(ui, name_id(), rect, &mut text, "Unnamed");
        let builder = egui::UiBuilder::new().scope_id(name_id().with("room"));
        let field = (ui.new_child(builder.max_rect(rect))).add(edit.char_limit(limits::NAME_BYTES));
        if field.accessible_name("New name").changed() {
            intents.push(intent(|outliner, _| {
                if let Some(renaming) = &mut outliner.renaming {
                    (renaming.text, renaming.is_touched) = (text, true);
                }
            }));
        }
        return;
    }

    let is_dim = row.is_context || entity.is_some_and(|uuid| editor.world.hidden.contains(uuid));
    let [strong, weak] = match (selected, is_dim) {
        (true, false) => [theme::TEXT_STRONG, theme::TEXT],
        (true, true) => [theme::TEXT_WEAK; 2],
        (false, false) => [theme::TEXT, theme::TEXT_FAINT],
        (false, true) => [theme::TEXT_FAINT; 2],
    };
    if let Some(entity) = entity {
        let off = is_pointed_at.then_some(weak);
        intents.extend(toggles(ui, editor, (entity, row), &mut room, off));
    }
    if let Some(class) = row.class {
        let (at, align) = (room.right_center(), Align2::RIGHT_CENTER);
        room.max.x = (ui.painter().text(at, align, class, theme::SMALL, weak)).left() - theme::GAP;
    }
    let peers_at = entity.map_or(Vec::new(), |uuid| editor.get::<Peers>().peers_at(uuid));
    for (index, peer) in peers_at.iter().take(SHOWN_VISITORS).enumerate() {
        dot(ui, response.id.with(("peer", index)), peer, &mut room);
    }
    let added = &editor.get::<Outliner>().added_children;
    let is_in_prefab =
        entity.is_some_and(|uuid| prefab_marks::show(ui, editor, added, uuid, rect, &mut room));
    let strong = if is_in_prefab && !selected && !is_dim {
        theme::PREFAB
    } else {
        strong
    };
    let font = entity.map_or_else(theme::strong, |_| theme::BODY);
    let types = entity.map_or(Vec::new(), |uuid| badges::types_of(editor, uuid));
    let text = widgets::clipped(
        ui,
        &label,
        font,
        strong,
        room.width() - badges::least_width(&types),
    );
    room.min.x = widgets::paint_text(ui, pos2(room.left(), rect.center().y), text, strong);
    badges::show(ui, response.id, &types, room, is_dim);

    react(&response, editor, row, selected, intents);
    if let Some(uuid) = entity.filter(|_| !outliner.is_dragging) {
        widgets::row_tooltip(&response, |ui| {
            ui.label(&*label);
            if !types.is_empty() {
                ui.label(Vec::from_iter(types.iter().map(|info| &*info.name)).join(", "));
            }
            ui.label(widgets::small(uuid.to_string()).monospace());
        });
    }
}

fn background(ui: &Ui, editor: &Editor, row: &Row<'_>, rect: Rect, is_pointed_at: bool) {
    let selected = (row.id.entity()).filter(|entity| editor.selection.contains(*entity));
    let fill = match selected {
        Some(_) if editor.selection.primary() == selected => Some(theme::ACCENT_FILL),
        Some(_) => Some(theme::ACCENT_FILL_WEAK),
        None => is_pointed_at.then_some(theme::RAISED),
    };
    if let Some(fill) = fill {
        ui.painter().rect_filled(rect, theme::RADIUS, fill);
    }
    let is_keyed = editor.get::<Outliner>().is_keyed && editor.pane == PANE;
    let has_caret = editor.world.hierarchy.caret() == Some(row.id);
    if has_caret && is_keyed {
        widgets::outline(ui, rect, 1.0, theme::ACCENT);
    } else if has_caret && selected.is_none() {
        widgets::outline(ui, rect, 1.0, theme::CONTROL_HOVERED);
    }
}

fn react(
    response: &Response,
    editor: &Editor,
    row: &Row<'_>,
    selected: bool,
    intents: &mut Vec<Intent>,
) {
    let held = response.ctx.input(|input| input.modifiers);
    let click = |mode| click(row.id, mode);
    if response.clicked() {
        intents.push(click(match (held.shift, held.command) {
            (false, false) => SelectMode::Replace,
            (false, true) => SelectMode::Toggle,
            (true, false) => SelectMode::Range,
            (true, true) => SelectMode::AddRange,
        }));
    }
    // egui counts two quick clicks as double wherever the first was.
    if response.double_clicked() && selected && held.is_none() {
        intents.push(Intent::run(FRAME_SELECTION));
    }
    let is_dragged = response.drag_started_by(egui::PointerButton::Primary);
    if is_dragged || response.secondary_clicked() {
        intents.push(click(if selected {
            SelectMode::Nothing
        } else {
            SelectMode::Replace
        }));
    }
    if is_dragged && row.id.entity().is_some() && row.class != Some(Class::World) {
        intents.push(intent(|outliner, cx| outliner.is_dragging = cx.can_edit()));
    }
    response.context_menu(|ui| intents.extend(controls::menu(ui, editor, Menu::Entities)));
}

/// Takes a square off the right of the room.
fn take(room: &mut Rect, width: f32) -> Rect {
    room.max.x -= width;
    Rect::from_x_y_ranges(room.right()..=room.right() + width, room.y_range())
}

/// The eye and the lock. One that is off shows only under the pointer, in the colour `off`.
fn toggles(
    ui: &Ui,
    editor: &Editor,
    (entity, row): (EntityUuid, &Row<'_>),
    room: &mut Rect,
    off: Option<Color32>,
) -> Option<Intent> {
    let [lock_rect, eye_rect] = [(); 2].map(|()| take(room, TOGGLE));
    room.max.x -= theme::GAP;
    let toggle = |rect, (icon, verb, color, about): (Icon, &str, Option<Color32>, &str)| {
        let id = Id::unique(("row toggle", entity, rect == eye_rect));
        let label = format!("{verb} {}", printable(row.label));
        let button = color.map(|color| icons::button(ui, id, rect, icon, &label, color));
        button.is_some_and(|button| button.on_hover_text(about).clicked())
    };
    let is_hidden = editor.world.hidden.contains(entity);
    let on = Some(theme::TEXT_WEAK);
    let eye = match is_hidden {
        true => (Icon::EyeShut, "Show", on, "Hidden for you. Click to show."),
        false => (Icon::Eye, "Hide", off, "Hide, for you alone"),
    };
    let hides = row.class != Some(Class::World) && toggle(eye_rect, eye);

    let locked_by = editor.replica().locked_by(entity);
    let about = locked_by.map(|name| format!("Locked by {}. Click to unlock.", printable(name)));
    let on = locked_by.map(theme::colleague);
    let off = off.filter(|_| editor.can_edit());
    let layer = editor.world.locked_layer(entity);
    let layer = layer.map(|name| format!("In the locked layer {name}. Click for the layers."));
    let lock = match (&layer, &about) {
        (Some(about), _) => (Icon::Locked, "Layer of", Some(theme::TEXT_FAINT), &**about),
        (_, Some(about)) => (Icon::Locked, "Unlock", on, about.as_str()),
        _ => (Icon::Unlocked, "Lock", off, "Lock, for everyone"),
    };
    let locks = toggle(lock_rect, lock);
    if locks && layer.is_some() {
        return Some(Intent::new(|cx| cx.go_to(crate::layers::PANE)));
    }
    // On a selected row, it goes for the whole selection.
    let entities = || match editor.selection.contains(entity) {
        true => editor.selection.entities().to_vec(),
        false => vec![entity],
    };
    if locks {
        let (entities, locked) = (entities(), locked_by.is_none());
        return Some(intent(move |_, cx| edit::lock(cx, entities, locked)));
    }
    hides.then(|| viewport::hide(entities(), !is_hidden))
}

fn dot(ui: &Ui, id: Id, peer: &PeerAtEntity<'_>, room: &mut Rect) {
    let (rect, color) = (take(room, 13.0), theme::colleague(peer.name));
    ui.painter().circle_filled(rect.center(), 3.5, color);
    let mut verb = "Selected";
    if peer.is_dragging {
        ui.painter().circle_stroke(rect.center(), 5.5, (1.0, color));
        verb = "Dragged";
    }
    let about = format!("{verb} by {}", printable(peer.name));
    let response = ui.interact(rect, id, Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(Role::Image, true, &about));
    response.on_hover_text(about);
}
