//! Choosing the selection's layer, in the inspector and in the menu of entities.

use egui::Ui;
use jarvig_protocol::{AssetUuid, EntityUuid, excerpt};

use super::{NEW_WITH_SELECTION, has_roots, move_selection, name_of};
use crate::framework::{Context, Intent, controls};
use crate::{theme, widgets};

const ROWS_IN_SIGHT: f32 = 16.0;

/// Whether the inspector has a line for the layer of these entities, which are selected.
pub fn can_be_chosen(cx: &Context, entities: &[EntityUuid]) -> bool {
    cx.world.layers.are_in_use() && !entities.is_empty() && has_roots(cx)
}

/// The layer that the whole selection is in.
fn shared_layer(cx: &Context) -> Option<AssetUuid> {
    let roots = cx.world.roots.entities.iter();
    let mut layers = roots.map(|root| cx.world.layer_of(Some(*root)));
    (layers.next()).filter(|first| layers.all(|other| other == *first))
}

pub fn picker(ui: &mut Ui, cx: &Context) -> Option<Intent> {
    let world = &cx.world;
    let mut roots = world.hierarchy.infos(&world.roots.entities);
    let inherits = roots.all(|row| row.parent.is_some() && world.layers.own(row.uuid).is_none());
    let text = match shared_layer(cx).map(|layer| excerpt(&name_of(cx, layer))) {
        Some(name) if inherits => format!("{name} (from its parent)"),
        Some(name) => name,
        None => "Several".into(),
    };
    let combo = widgets::combo("layer", text).width(ui.available_width());
    let shown = combo.truncate().show_ui(ui, |ui| entries(ui, cx));
    shown.response.accessible_name("Layer");
    shown.inner.flatten()
}

pub fn menu(ui: &mut Ui, cx: &Context) -> Option<Intent> {
    let list = |ui: &mut Ui| {
        let area = widgets::scroll_area(ROWS_IN_SIGHT * theme::ROW);
        area.show(ui, |ui| entries(ui, cx)).inner
    };
    let can_move = cx.can_edit() && has_roots(cx);
    let shown = ui.add_enabled_ui(can_move, |ui| controls::nested(ui, "Move to layer", list));
    shown.inner
}

fn entries(ui: &mut Ui, cx: &Context) -> Option<Intent> {
    let layers = cx.world.layers.list().all().iter();
    let layers = layers.map(|layer| (Some(layer.uuid), excerpt(&layer.name)));
    let inherited = (cx.world.roots.has_parent).then(|| (None, "The parent's layer".to_owned()));
    let current = shared_layer(cx).map(Some);
    let chosen = widgets::choices(ui, current.as_ref(), layers.chain(inherited));
    ui.separator();
    if ui.selectable_label(false, "New layer…").clicked() {
        return Some(Intent::run(NEW_WITH_SELECTION));
    }
    chosen.map(|layer| Intent::new(move |cx| move_selection(cx, layer)))
}
