//! The Layers panel, and moving the selection from layer to layer.

mod choice;
mod panel;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use jarvig_link::RequestId;
use jarvig_protocol::layers::LayerInfo;
use jarvig_protocol::{Answer, AssetUuid, Command, EntityUuid, excerpt};
use serde_json::json;

pub use self::choice::{can_be_chosen, picker};
use crate::framework::{
    Action, Context, DockArea, Feature, FeatureSettings, Menu, Pane, Panel, Registry, Request,
    Then, UiRequest, set_layer, stored,
};
use crate::scene::layer_roots;
use crate::widgets::list::Scroll;

pub const PANE: Pane = Pane("Layers");
const HIDDEN_KEY: &str = "hidden_layers";
const CURRENT_KEY: &str = "current_layer";

const NEW: Action = Action::edit("New layer", |cx| name_layer(cx, Naming::New)).moves_keyboard();
const NEW_WITH_SELECTION: Action = Action::edit("Move to a new layer", |cx| {
    name_layer(cx, Naming::NewWith(cx.world.roots.entities.clone()));
})
.when(has_roots)
.moves_keyboard();
const TO_CURRENT: Action = Action::edit("Move to the current layer", |cx| {
    move_selection(cx, Some(cx.world.current_layer()));
})
.when(|cx| has_roots(cx) && cx.world.layers.are_in_use());

pub fn register(registry: &mut Registry) {
    registry.feature(LayerList::default());
    registry.menu(Menu::Edit, 800, &[NEW, NEW_WITH_SELECTION, TO_CURRENT]);
    registry.menu_parts.push((Menu::Entities, choice::menu));
    registry.panel(Panel {
        pane: PANE,
        title: "Layers",
        number: 10,
        go_to_label: "Go to the layers",
        toggle_key: None,
        area: DockArea::LowerLeft,
        focuses_control: true,
        show: |ui, editor, _| panel::show(ui, editor),
    });
}

#[derive(Default)]
struct LayerList {
    /// The name that is being typed.
    draft: Option<(Naming, String)>,
    /// The layer that becomes the current one once it is made.
    awaited: Option<(RequestId, String)>,
    scroll: Scroll,
    /// A copy of the hidden layers and the chosen one, for the settings.
    kept: (BTreeSet<AssetUuid>, Option<AssetUuid>),
    /// Whether that has come from the settings, and is yet to take effect.
    is_restored: bool,
}

/// What a typed name is for.
#[derive(Clone, Debug, PartialEq)]
enum Naming {
    New,
    NewWith(Vec<EntityUuid>),
    Rename(AssetUuid),
}

fn has_roots(cx: &Context) -> bool {
    !cx.world.roots.entities.is_empty()
}

fn name_of(cx: &Context, layer: AssetUuid) -> String {
    (cx.world.layers.list().get(layer)).map_or_else(String::new, |layer| layer.name.clone())
}

/// Opens the panel, with a field for a layer's name.
fn name_layer(cx: &mut Context, naming: Naming) {
    let text = match naming {
        Naming::Rename(layer) => name_of(cx, layer),
        Naming::New | Naming::NewWith(_) => String::new(),
    };
    cx.layout.open(PANE);
    cx.request_ui(UiRequest::FocusField(panel::name_id(), text.clone()));
    cx.with(|list: &mut LayerList, _| list.draft = Some((naming, text)));
}

/// With no layer, each goes to its parent's.
fn move_selection(cx: &mut Context, layer: Option<AssetUuid>) {
    let (world, roots) = (&cx.world, &cx.world.roots.entities);
    let place = |root: &EntityUuid| {
        let parent = world.hierarchy.info(*root).and_then(|row| row.parent);
        // At the top, the default layer needs no naming.
        let is_implied = parent.is_none() && layer == Some(world.layer_of(None));
        set_layer(*root, layer.filter(|_| !is_implied))
    };
    let commands: Vec<_> = roots.iter().map(place).collect();
    let name = layer.map(|layer| format!("the layer {}", excerpt(&name_of(cx, layer))));
    let name = name.unwrap_or("the parent's layer".into());
    let label = format!("Move {} to {name}", cx.describe(roots));
    cx.send(cx.pane, label, &commands, Then::Nothing);
}

/// Sends the flags that are given, so that a colleague's change of the other stays.
fn set_flags(cx: &mut Context, layer: &LayerInfo, locked: Option<bool>, exported: Option<bool>) {
    let name = excerpt(&layer.name);
    let label = match (locked, exported) {
        (Some(true), _) => format!("Lock the layer {name}"),
        (Some(false), _) => format!("Unlock the layer {name}"),
        (None, Some(false)) => format!("Leave the layer {name} out of export"),
        (None, _) => format!("Export the layer {name} again"),
    };
    let command = Command::DefineLayer {
        name: layer.uuid.to_string().into(),
        renamed_from: None,
        locked,
        exported,
    };
    cx.send(PANE, label, &[command], Then::Nothing);
}

fn remove(cx: &mut Context, layer: AssetUuid) {
    let label = format!("Remove the layer {}", excerpt(&name_of(cx, layer)));
    let name = layer.to_string().into();
    cx.send(PANE, label, &[Command::RemoveLayer { name }], Then::Nothing);
}

/// Whether every other layer is hidden, and this one is not.
fn is_isolated(cx: &Context, layer: AssetUuid) -> bool {
    let (all, hidden) = (cx.world.layers.list().all(), cx.world.hidden.layers());
    all.len() > 1 && (all.iter()).all(|it| hidden.contains(&it.uuid) != (it.uuid == layer))
}

/// Shows only this layer and works in it, or if that is so already shows all layers.
fn toggle_isolation(cx: &mut Context, layer: AssetUuid) {
    let mut others = BTreeSet::new();
    if !is_isolated(cx, layer) {
        others.extend(cx.world.layers.list().all().iter().map(|it| it.uuid));
        others.remove(&layer);
        cx.world.chosen_layer = Some(layer);
    }
    (cx.world).change_hidden(|hidden, ancestry| hidden.set_layers(others, ancestry));
    deselect_hidden(cx);
}

/// So that no key changes what has just gone out of sight.
fn deselect_hidden(cx: &mut Context) {
    (cx.selection).retain(|entity| !cx.world.hidden.contains(entity));
}

/// Selects the topmost entities of a layer.
fn select_members(cx: &mut Context, layer: AssetUuid) {
    let world = &cx.world;
    let mut members = layer_roots(world.ancestry(), layer == world.layer_of(None));
    members.retain(|entity| world.layer_of(Some(*entity)) == layer);
    members.sort_unstable();
    cx.select_and_reveal(members);
}

impl Feature for LayerList {
    fn update(&mut self, cx: &mut Context) {
        if self.has_draft() && !cx.layout.shows(PANE) {
            self.commit(cx);
        }
        let (hidden, chosen) = &mut self.kept;
        if std::mem::take(&mut self.is_restored) {
            cx.world.chosen_layer = *chosen;
            (cx.world).change_hidden(|all, ancestry| all.set_layers(hidden.clone(), ancestry));
        }
        *chosen = cx.world.chosen_layer;
        if hidden != cx.world.hidden.layers() {
            hidden.clone_from(cx.world.hidden.layers());
        }
    }

    fn answered(&mut self, cx: &mut Context, request: &Request, _: &Answer) {
        if let Some((_, name)) = self.awaited.take_if(|(id, _)| *id == request.id)
            && let Ok(layer) = cx.world.layers.list().named(&name)
        {
            cx.world.chosen_layer = Some(layer.uuid);
        }
    }

    fn commit(&mut self, cx: &mut Context) {
        let Some((naming, text)) = self.draft.take() else {
            return;
        };
        let (name, shown) = (text.trim(), excerpt(text.trim()));
        let define = |renamed_from| Command::DefineLayer {
            name: name.into(),
            renamed_from,
            locked: None,
            exported: None,
        };
        match naming {
            _ if name.is_empty() => {}
            Naming::Rename(layer) if name == name_of(cx, layer) => {}
            Naming::Rename(layer) => {
                let old = excerpt(&name_of(cx, layer));
                let label = format!("Rename the layer {old} to {shown}");
                let command = define(Some(layer.to_string().into()));
                cx.send(PANE, label, &[command], Then::Nothing);
            }
            Naming::New => {
                let label = format!("Create the layer {shown}");
                let request = cx.send(PANE, label, &[define(None)], Then::Nothing);
                self.awaited = request.map(|request| (request, name.into()));
            }
            Naming::NewWith(entities) => {
                let label = format!("Move {} to the layer {shown}", cx.describe(&entities));
                let moves = entities.into_iter().map(|target| Command::SetLayer {
                    target,
                    layer: Some(name.into()),
                });
                let commands = Vec::from_iter(std::iter::once(define(None)).chain(moves));
                cx.send(PANE, label, &commands, Then::Nothing);
            }
        }
    }

    fn has_draft(&self) -> bool {
        self.draft.is_some()
    }

    fn save_settings(&self, settings: &mut FeatureSettings) {
        if self.kept != Default::default() {
            settings.insert(HIDDEN_KEY.into(), json!(self.kept.0));
            settings.insert(CURRENT_KEY.into(), json!(self.kept.1));
        }
    }

    fn restore_settings(&mut self, settings: &FeatureSettings) {
        self.kept = (stored(settings, HIDDEN_KEY), stored(settings, CURRENT_KEY));
        self.is_restored = true;
    }
}
