//! The control that chooses an asset: a list with a search, which also takes a drop.

use egui::{
    AtomExt, Button, Id, Key, PopupCloseBehavior, Rect, RichText, ScrollArea, Ui, Vec2, vec2,
};
use jarvig_protocol::{AssetKind, AssetUuid};

use super::library::Library;
use super::tile::thumbnail;
use crate::framework::ViewRenderer;
use crate::scene::DraggedAsset;
use crate::theme;
use crate::widgets::{self, keys, search_field};

/// The most assets that the list has at once. The search finds the rest.
const LISTED: usize = 100;
const ROW: f32 = 28.0;
const LIST_HEIGHT: f32 = 9.5 * ROW;

pub struct AssetChoice<'a> {
    /// What a screen reader calls the control.
    pub name: &'a str,
    /// With none, any asset will do.
    pub kind: Option<AssetKind>,
    pub text: RichText,
    pub current: Option<AssetUuid>,
    /// What to call choosing no asset, if that can be chosen.
    pub none: Option<&'a str>,
}

/// Fills the rest of a line. Returns what was chosen, if anything was.
pub fn picker(
    ui: &mut Ui,
    choice: AssetChoice<'_>,
    library: &Library,
    renderer: &mut dyn ViewRenderer,
) -> Option<Option<AssetUuid>> {
    let combo = widgets::combo(choice.name, choice.text.clone()).truncate();
    let combo = combo.width(ui.available_width()).height(f32::INFINITY);
    let combo = combo.close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    let id = ui.make_persistent_id((choice.name, "search"));
    let picture = |ui: &Ui, rect, asset| thumbnail(ui, rect, asset, renderer);
    let shown = combo.show_ui(ui, |ui| list(ui, id, &choice, library, picture));
    if shown.inner.is_none() {
        ui.data_mut(|data| data.remove::<String>(id));
    }
    let response = shown.response.accessible_name(choice.name);
    let held = response.dnd_hover_payload::<DraggedAsset>();
    if ui.is_enabled() && held.is_some_and(|held| choice.kind.is_none_or(|kind| kind == held.kind))
    {
        widgets::outline(ui, response.rect, 1.5, theme::ACCENT);
        if let Some(dropped) = response.dnd_release_payload::<DraggedAsset>() {
            return Some(Some(dropped.uuid));
        }
    }
    shown.inner.flatten()
}

pub(super) fn list(
    ui: &mut Ui,
    id: Id,
    choice: &AssetChoice<'_>,
    library: &Library,
    mut paint_picture: impl FnMut(&Ui, Rect, AssetUuid),
) -> Option<Option<AssetUuid>> {
    let typed = ui.data(|data| data.get_temp::<String>(id));
    let mut search = typed.clone().unwrap_or_default();
    let width = ui.available_width().clamp(160.0, 320.0);
    let field = search_field(ui, id, &mut search, width, "Search assets");
    if typed.is_none() || ui.is_sizing_pass() {
        field.request_focus();
    }
    let found = library.matches(&search, choice.kind);
    let found: Vec<_> = found.map(|(_, item)| item).take(LISTED + 1).collect();
    let is_entered = field.lost_focus() && keys::is_pressed(ui, Key::Enter) && !search.is_empty();
    let mut chosen = (found.first().filter(|_| is_entered)).map(|item| Some(item.uuid));

    let area = ScrollArea::vertical().max_height(LIST_HEIGHT);
    area.show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        let none = (choice.none.filter(|_| search.is_empty())).map(|text| (None, text));
        let assets = (found.iter().take(LISTED)).map(|item| (Some(item.uuid), &*item.label));
        for (asset, text) in none.into_iter().chain(assets) {
            let room = egui::Atom::default().atom_size(vec2(ROW - 2.0 * theme::GAP, 1.0));
            let row = Button::selectable(asset == choice.current, (room, text)).truncate();
            let row = ui.add(row.min_size(vec2(width, ROW)));
            if let Some(asset) = asset {
                let picture = Rect::from_min_size(row.rect.min, Vec2::splat(ROW)).shrink(2.0);
                paint_picture(ui, picture, asset);
            }
            if row.clicked() {
                chosen = Some(asset);
            }
        }
        match found.len() {
            0 => drop(ui.label(widgets::small("Nothing matches."))),
            1..=LISTED => {}
            _ => drop(ui.label(widgets::small("Type to find the rest."))),
        }
    });
    ui.data_mut(|data| data.insert_temp(id, search));
    if chosen.is_some() {
        ui.close();
    }
    chosen
}
