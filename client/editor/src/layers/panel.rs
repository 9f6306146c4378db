//! The list of layers. Only the rows in sight are laid out.

use egui::{Button, Color32, Id, Key, Rect, Role, Sense, Ui, WidgetInfo, vec2};
use jarvig_protocol::layers::{DEFAULT, LayerInfo};
use jarvig_protocol::printable;

use super::{LayerList, NEW, Naming, PANE, has_roots, is_isolated};
use crate::framework::{Context, Editor, Feature, Intent, controls};
use crate::theme;
use crate::widgets::icons::{self, Icon};
use crate::widgets::{self, keys, list};

pub fn name_id() -> Id {
    Id::unique("layer name")
}

pub fn show(ui: &mut Ui, editor: &mut Editor) {
    let (state, mut intents) = (editor.get::<LayerList>(), Vec::new());
    widgets::header(ui, "Layers", |ui| {
        let new = ui.add_enabled(editor.can_edit(), widgets::button(NEW.label));
        intents.extend(new.clicked().then(|| Intent::run(NEW)));
    });
    let whole = ui.available_rect_before_wrap();
    ui.allow_widget_id_changes_in(whole.expand(2.0 * theme::TALL_ROW));
    let mut body = whole;
    // Above the list, where no scrolling takes it out of sight.
    if let Some((naming, text)) = &state.draft {
        let line;
        (line, body) = whole.split_top_bottom_at_y(whole.top() + theme::ROW + 2.0 * theme::GAP);
        intents.extend(name_field(ui, line.shrink(theme::GAP), naming, text));
    }
    let layers = editor.world.layers.list().all();
    let show = |ui: &mut Ui, index: usize, rect| {
        intents.extend(row(ui, editor, &layers[index], rect).map(|it| it.in_panel(PANE)));
    };
    if let Some(scroll) = list::show(ui, body, (layers.len(), theme::ROW), state.scroll, show) {
        let keep = Intent::with(move |state: &mut LayerList, _| state.scroll = scroll);
        intents.push(keep.keeping_drafts());
    }
    editor.apply(intents);
    controls::notice(ui, editor, PANE, whole, whole.bottom());
}

fn name_field(ui: &mut Ui, rect: Rect, naming: &Naming, text: &str) -> Option<Intent> {
    let mut typed = text.to_owned();
    let field = widgets::text_field(ui, name_id(), rect, &mut typed, "Name, then Enter");
    let field = widgets::add_in(ui, rect, field).accessible_name("Layer name");
    let (has_ended, is_cancelled) = (field.lost_focus(), keys::is_pressed(ui, Key::Escape));
    let draft = (!(has_ended && is_cancelled)).then(|| (naming.clone(), typed));
    let keep = Intent::with(move |state: &mut LayerList, cx| {
        // A click elsewhere may have committed it already, or begun another.
        if state.draft.is_some() {
            state.draft = draft;
        }
        if has_ended {
            state.commit(cx);
        }
    });
    (has_ended || field.changed()).then(|| keep.keeping_drafts())
}

fn row(ui: &mut Ui, cx: &Context, layer: &LayerInfo, rect: Rect) -> Option<Intent> {
    let (uuid, name) = (layer.uuid, printable(&layer.name));
    let is_current = cx.world.current_layer() == uuid;
    let response = ui.interact(rect, Id::unique(("layer", uuid)), Sense::click());
    let label = format!("Layer {name}");
    response.widget_info(|| WidgetInfo::selected(Role::ListItem, true, is_current, &label));
    if is_current {
        (ui.painter()).rect_filled(rect, theme::RADIUS, theme::ACCENT_FILL_WEAK);
    } else if response.has_focus() || ui.rect_contains_pointer(rect) {
        ui.painter().rect_filled(rect, theme::RADIUS, theme::RAISED);
    }
    let mut room = rect.with_max_x(rect.right() - list::SCROLL_BAR);
    let mut intent = toggles(ui, cx, layer, &mut room);

    let mark = room.left_center() + vec2(theme::PADDING + theme::GAP, 0.0);
    if is_current {
        icons::paint(ui.painter(), mark, Icon::Tick, theme::ACCENT);
    }
    let color = match cx.world.hidden.layers().contains(&uuid) {
        true => theme::TEXT_FAINT,
        false => theme::TEXT,
    };
    let left = mark + vec2(theme::PADDING + theme::GAP, 0.0);
    let text = widgets::clipped(ui, &name, theme::BODY, color, room.right() - left.x);
    widgets::paint_text(ui, left, text, color);
    widgets::row_tooltip(&response, |ui| {
        ui.label(match is_current {
            true => format!("New entities go in {name}."),
            false => format!("Click to put new entities in {name}."),
        });
    });

    if response.double_clicked() && uuid != DEFAULT && cx.can_edit() {
        intent = Some(rename(layer));
    } else if response.clicked() {
        intent = Some(Intent::new(move |cx| cx.world.chosen_layer = Some(uuid)));
    }
    response.context_menu(|ui| intent = menu(ui, cx, layer).or(intent.take()));
    intent
}

fn rename(layer: &LayerInfo) -> Intent {
    let naming = Naming::Rename(layer.uuid);
    Intent::new(|cx| super::name_layer(cx, naming))
}

/// Takes their room from the right.
fn toggles(ui: &Ui, cx: &Context, layer: &LayerInfo, room: &mut Rect) -> Option<Intent> {
    let (uuid, flags) = (layer.uuid, layer.flags);
    let mut toggle = |(icon, verb, color, about): (Icon, &str, Color32, &str)| {
        let rect;
        (*room, rect) = room.split_left_right_at_x(room.right() - theme::ROW);
        let id = Id::unique(("layer toggle", uuid, rect.left() as i32));
        let label = format!("{verb} layer {}", printable(&layer.name));
        let button = icons::button(ui, id, rect, icon, &label, color);
        button.on_hover_text(about).clicked()
    };
    let (on, off) = (theme::WARNING, theme::TEXT_FAINT);
    let exports = toggle(match flags.exported {
        true => (Icon::Exported, "Leave out", off, "Leave out of export"),
        false => (Icon::NotExported, "Export", on, "Left out of export"),
    });
    let locks = toggle(match flags.locked {
        true => (Icon::Locked, "Unlock", on, "Locked for everyone"),
        false => (Icon::Unlocked, "Lock", off, "Lock, for everyone"),
    });
    let is_hidden = cx.world.hidden.layers().contains(&uuid);
    let about = "Hide, for you alone. With Alt, hide all the others.";
    let hides = toggle(match is_hidden {
        true => (Icon::EyeShut, "Show", on, "Hidden for you"),
        false => (Icon::Eye, "Hide", off, about),
    });
    if exports || locks {
        let (locked, exported) = (!flags.locked, !flags.exported);
        let (locked, exported) = (locks.then_some(locked), exports.then_some(exported));
        let layer = layer.clone();
        return Some(Intent::new(move |cx| {
            super::set_flags(cx, &layer, locked, exported);
        }));
    }
    let isolates = ui.input(|input| input.modifiers.alt);
    hides.then(|| match isolates {
        true => Intent::new(move |cx| super::toggle_isolation(cx, uuid)),
        false => Intent::new(move |cx| {
            cx.world.show_layer(uuid, is_hidden);
            super::deselect_hidden(cx);
        }),
    })
}

fn menu(ui: &mut Ui, cx: &Context, layer: &LayerInfo) -> Option<Intent> {
    let (uuid, mut chosen) = (layer.uuid, None);
    let can_change = cx.can_edit() && uuid != DEFAULT;
    let isolation = match is_isolated(cx, uuid) {
        true => "Show all layers",
        false => "Isolate",
    };
    let mut entry = |text: &str, is_enabled: bool, intent: Intent| {
        if ui.add_enabled(is_enabled, Button::new(text)).clicked() {
            chosen = Some(intent);
        }
    };
    let select = Intent::new(move |cx| super::select_members(cx, uuid));
    entry("Select its entities", true, select);
    let take = Intent::new(move |cx| super::move_selection(cx, Some(uuid)));
    let can_take = cx.can_edit() && has_roots(cx);
    entry("Move the selection here", can_take, take);
    let isolate = Intent::new(move |cx| super::toggle_isolation(cx, uuid));
    entry(isolation, cx.world.layers.are_in_use(), isolate);
    entry("Rename", can_change, rename(layer));
    let remove = Intent::new(move |cx| super::remove(cx, uuid));
    entry("Remove, and keep its entities", can_change, remove);
    chosen
}
