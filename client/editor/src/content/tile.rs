//! One asset in the content browser, and what can be done with it.

use std::fmt::Display;

use egui::{
    Align2, Button, DragAndDrop, Id, Image, Key, LayerId, Modifiers, Order, Rect, Response, Role,
    Sense, StrokeKind, Ui, Vec2, WidgetInfo, vec2,
};
use jarvig_protocol::{AssetKind, AssetUuid, builtin};

use super::ContentBrowser;
use super::folders::dialog::{Question, ask};
use super::folders::{self, Moved};
use super::intents::{AssetWork, inspect, intent};
use super::library::Item;
use crate::framework::{Editor, Intent, ViewRenderer};
use crate::scene::DraggedAsset;
use crate::widgets::icons::{self, Icon};
use crate::widgets::{self, focus};
use crate::{prefabs, theme};

pub const SIZE: Vec2 = vec2(
    PICTURE + 3.0 * theme::GAP,
    PICTURE + 2.0 * theme::GAP + theme::LOG_ROW,
);
const PICTURE: f32 = 76.0;
const DRAGGED: f32 = 40.0;

pub fn show(
    ui: &mut Ui,
    rect: Rect,
    item: &Item,
    editor: &Editor,
    renderer: &mut dyn ViewRenderer,
) -> Option<Intent> {
    let (uuid, kind) = (item.uuid, item.kind);
    let is_shown = editor.get::<ContentBrowser>().selected == Some(uuid);
    let id = Id::unique(("asset", uuid));
    let (response, picture) = frame(ui, rect, id, (&item.label, &kind), is_shown);
    thumbnail(ui, picture, uuid, renderer);
    if kind == AssetKind::Prefab {
        let corner = picture.right_bottom() - Vec2::splat(theme::PADDING);
        ui.painter()
            .circle_filled(corner, theme::ROW / 2.0 - 2.0, theme::SCRIM);
        icons::paint(ui.painter(), corner, Icon::Prefab, theme::PREFAB);
    }

    if editor.can_edit() && response.drag_started() {
        DragAndDrop::set_payload(ui, DraggedAsset { uuid, kind });
    }
    if response.dragged()
        && DragAndDrop::has_any_payload(ui)
        && let Some(pointer) = response.interact_pointer_pos()
        && let Some(texture) = renderer.thumbnail(uuid)
    {
        let painter = ui.layer_painter(LayerId::new(Order::Tooltip, response.id));
        let beside = Rect::from_min_size(pointer + Vec2::splat(theme::ROW), Vec2::splat(DRAGGED));
        let whole = Rect::from_min_size(egui::Pos2::ZERO, Vec2::splat(1.0));
        painter.image(texture, beside, whole, theme::UNTINTED);
    }

    let mut chosen = None;
    response.context_menu(|ui| {
        chosen = asset_buttons(ui, editor, uuid, kind).or(listing_buttons(ui, editor, item))
    });
    let response = response.on_hover_ui(|ui| {
        ui.label(widgets::title(&item.label));
        if !item.folder.is_empty() {
            ui.label(folders::label(&item.folder));
        }
        ui.label(widgets::small(match kind {
            AssetKind::Mesh => "Mesh. Drag it into the view, or double-click to place it.",
            AssetKind::Material => {
                "Material. Drag it onto something, or double-click to assign it to the selection."
            }
            AssetKind::Type => "Type.",
            AssetKind::Layer => "Layer.",
            AssetKind::Prefab => "Prefab. Drag it into the view, or double-click to place it.",
            AssetKind::Texture => {
                "Texture. Drag it onto something, or onto a material's texture in the inspector."
            }
        }));
    });
    let pressed = |key| takes_key(&response, key);
    if pressed(Key::Delete) {
        return Some(intent(ContentBrowser::delete_asset, uuid));
    }
    if response.double_clicked() || pressed(Key::Enter) {
        return Some(match kind {
            AssetKind::Mesh | AssetKind::Prefab => intent(ContentBrowser::place, uuid),
            AssetKind::Material => intent(ContentBrowser::assign, uuid),
            AssetKind::Texture | AssetKind::Type | AssetKind::Layer => inspect(Some(uuid)),
        });
    }
    if response.clicked() {
        return Some(inspect(Some(uuid)));
    }
    chosen
}

/// What the tiles of assets and folders have in common. Also gives the room for the picture.
pub fn frame(
    ui: &Ui,
    rect: Rect,
    id: Id,
    (text, kind): (&str, &dyn Display),
    is_shown: bool,
) -> (Response, Rect) {
    let response = ui.interact(rect, id, Sense::click_and_drag());
    focus::mark_tile(&response);
    let label = || format!("{text}, {kind}");
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, is_shown, label()));
    let (fill, color) = match is_shown {
        true => (theme::ACCENT_FILL, theme::TEXT_STRONG),
        false => (theme::CONTROL, theme::TEXT),
    };
    if is_shown || response.hovered() {
        ui.painter().rect_filled(rect, theme::RADIUS + 2, fill);
    }
    if response.has_focus() {
        let stroke = (1.0, theme::ACCENT);
        (ui.painter()).rect_stroke(rect, theme::RADIUS + 2, stroke, StrokeKind::Inside);
    }
    let picture = Rect::from_min_size(rect.min + vec2(1.5, 1.0) * theme::GAP, Vec2::splat(PICTURE));
    let width = rect.width() - theme::GAP;
    let name = widgets::clipped(ui, text, theme::SMALL, color, width);
    let at = Align2::CENTER_CENTER
        .align_size_within_rect(name.size(), rect.with_min_y(picture.bottom()));
    ui.painter().galley(at.min, name, color);
    if response.gained_focus() {
        response.scroll_to_me(None);
    }
    if response.clicked() {
        response.request_focus();
    }
    (response, picture)
}

/// Takes a key that is for the tile that has the keyboard, and must not reach the selection.
pub fn takes_key(tile: &Response, key: Key) -> bool {
    tile.has_focus() && (tile.ctx).input_mut(|input| input.consume_key(Modifiers::NONE, key))
}

/// The entries of a tile's menu that concern all that is shown.
fn listing_buttons(ui: &mut Ui, editor: &Editor, item: &Item) -> Option<Intent> {
    let library = &editor.get::<ContentBrowser>().library;
    let count = library.shown_movable().count();
    let move_all = Button::new(format!("Move all {count} to folder…"));
    if count > 1 && ui.add_enabled(editor.can_edit(), move_all).clicked() {
        return Some(ask(Question::Move(Moved::Assets(
            library.shown_movable().collect(),
        ))));
    }
    (library.is_searching() && ui.button("Show in its folder").clicked())
        .then(|| folders::open(&item.folder))
}

/// An asset's picture, or an empty square until it has been drawn.
pub fn thumbnail(ui: &Ui, rect: Rect, asset: AssetUuid, renderer: &mut dyn ViewRenderer) {
    if !ui.is_rect_visible(rect) {
        return;
    }
    // The picture of a prefab that draws nothing is clear.
    ui.painter().rect_filled(rect, theme::RADIUS, theme::RAISED);
    match renderer.thumbnail(asset) {
        Some(texture) => Image::new((texture, rect.size()))
            .corner_radius(theme::RADIUS)
            .paint_at(ui, rect),
        None => ui.request_repaint_after(std::time::Duration::from_millis(100)),
    }
}

/// A button for each thing that can be done with an asset.
pub fn asset_buttons(
    ui: &mut Ui,
    editor: &Editor,
    uuid: AssetUuid,
    kind: AssetKind,
) -> Option<Intent> {
    let (can_edit, mut chosen) = (editor.can_edit(), None);
    let can_assign = can_edit && editor.has_selection();
    let mut button = |text: &str, is_enabled: bool, work: AssetWork| {
        if ui.add_enabled(is_enabled, Button::new(text)).clicked() {
            chosen = Some(intent(work, uuid));
        }
    };
    if kind == AssetKind::Mesh {
        button("Place", can_edit, ContentBrowser::place);
        let text = "Replace the selection's mesh";
        button(text, can_assign, ContentBrowser::assign);
    } else if kind == AssetKind::Material {
        button("Assign to selection", can_assign, ContentBrowser::assign);
        button("Duplicate", can_edit, ContentBrowser::duplicate_material);
    } else if kind == AssetKind::Texture {
        button("Assign to selection", can_assign, ContentBrowser::assign);
        button("Make material", can_edit, ContentBrowser::make_material);
    }
    if kind == AssetKind::Prefab {
        button("Place", can_edit, ContentBrowser::place);
        button("Edit in place", can_edit, |_, cx, prefab| {
            prefabs::edit_prefab(cx, prefab)
        });
        let can_swap = can_edit && prefabs::has_instance(editor);
        button("Swap the selection for it", can_swap, |_, cx, prefab| {
            prefabs::swap(cx, prefab)
        });
        button("Select its instances", true, |_, cx, prefab| {
            prefabs::select_instances(cx, prefab)
        });
    } else {
        button("Select users", true, ContentBrowser::select_users);
    }
    let can_change = can_edit && !builtin::is_reserved(uuid);
    button("Move to folder…", can_change, |browser, _, asset| {
        browser.ask(Question::Move(Moved::Assets(vec![asset])))
    });
    button("Delete asset", can_change, ContentBrowser::delete_asset);
    chosen
}
