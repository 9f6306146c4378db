//! The Types panel, where a world's own component types are made and revised.

mod intents;
mod panel;
mod properties;
mod revise;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use egui::Color32;
use jarvig_protocol::{Command, FieldId, TypeId, TypeInfo};

use self::properties::{Key, TypeSheet};
use crate::form::{Assets, Draft};
use crate::framework::{
    Context, DockArea, Feature, Intent, Pane, Panel, Registry, WorldChange, set_if_changed,
};
use crate::theme;

pub const PANE: Pane = Pane("Types");

pub fn register(registry: &mut Registry) {
    registry.feature(Types::default());
    registry.panel(Panel {
        pane: PANE,
        title: "Types",
        number: 8,
        go_to_label: "Go to the types",
        toggle_key: None,
        area: DockArea::Right,
        focuses_control: true,
        show: panel::show,
    });
}

/// Shows a type in the panel.
pub fn open(id: TypeId) -> Intent {
    Intent::with(move |types: &mut Types, cx| {
        cx.layout.open(PANE);
        types.select(id);
    })
    .in_panel(PANE)
}

/// It shows the types with this editor's unanswered edits, so that each edit builds on the last.
#[derive(Default)]
pub struct Types {
    /// By name.
    list: Vec<(TypeId, String, Color32)>,
    selected: Option<TypeId>,
    /// The field that is unfolded.
    opened: Option<FieldId>,
    sheet: Option<TypeSheet>,
    draft: Option<Draft<Key>>,
    /// The versions of the types and of the predictions that it shows.
    versions: [u64; 2],
    is_stale: bool,
}

impl Types {
    fn select(&mut self, id: TypeId) {
        if self.selected.replace(id) != Some(id) {
            self.open_field(None);
        }
    }

    fn open_field(&mut self, field: Option<FieldId>) {
        (self.opened, self.is_stale) = (field, true);
    }

    fn refresh(&mut self, cx: &Context) {
        let types = predicted_types(cx);
        let entry = |info: &&TypeInfo| (info.id, info.name.clone(), theme::type_color(info));
        self.list = types.values().map(entry).collect();
        (self.list).sort_by_cached_key(|(_, name, _)| name.to_lowercase());
        // It keeps a selection that is gone, which an undo may bring back.
        let shown = self.selected.and_then(|id| types.get(&id));
        let shown = shown.or_else(|| types.get(&self.list.first()?.0));
        self.sheet = shown.map(|info| TypeSheet::new(info, self.opened, &Assets::new(cx)));
        self.selected = self.selected.or(shown.map(|info| info.id));
    }
}

/// The custom types as they will be when this editor's edits are answered.
fn predicted_types(cx: &Context) -> BTreeMap<TypeId, &TypeInfo> {
    let custom = (cx.replica().types().types.iter()).filter(|info| info.id.is_custom());
    let mut types: BTreeMap<_, _> = custom.map(|info| (info.id, info)).collect();
    for command in cx.requests.predictions.sent() {
        match command {
            Command::DefineType { new, .. } => drop(types.insert(new.id, new)),
            Command::RemoveType { component } => drop(types.remove(component)),
            _ => {}
        }
    }
    types
}

impl Feature for Types {
    fn update(&mut self, cx: &mut Context) {
        let versions = [cx.world.types_version, cx.requests.predictions.version];
        self.is_stale |= set_if_changed(&mut self.versions, versions);
        if !cx.layout.shows(PANE) {
            self.commit(cx);
        } else if std::mem::take(&mut self.is_stale) {
            self.refresh(cx);
        }
    }

    fn world_changed(&mut self, _: &mut Context, change: WorldChange) {
        self.is_stale |= change.changes_assets;
    }

    fn commit(&mut self, cx: &mut Context) {
        if let Some(draft) = self.draft.take() {
            self.send_draft(cx, &draft);
        }
    }
}
