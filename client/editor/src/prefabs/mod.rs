//! Working with the instances of prefabs, and editing a prefab in place.

mod commands;
mod editing;
mod reader;
mod shapes;
#[cfg(test)]
mod tests;

pub use self::commands::{APPLY, REVERT, Resolution, resolve, select_instances, swap};
use self::editing::PrefabEditing;
pub use self::editing::{edit_instance, edit_prefab};
pub use self::reader::PrefabShapes;
pub use self::shapes::{Piece, PrefabShape};
use crate::framework::{Action, Context, Menu, Registry, controls};
use crate::viewport::VIEW_HELP;

pub const EDIT: Action = Action::edit("Edit prefab", |cx| {
    if let Some(root) = primary_instance(cx) {
        edit_instance(cx, root);
    }
})
.when(|cx| primary_instance(cx).is_some_and(|root| cx.world.edited_instance != Some(root)));
const STOP_EDITING: Action = Action::new("Stop editing the prefab", editing::stop)
    .when(|cx| cx.world.edited_instance.is_some());
const APPLY_ALL: Action =
    Action::edit("Apply all overrides", |cx| commands::resolve_all(cx, APPLY)).when(has_instance);
const REVERT_ALL: Action = Action::edit("Revert all overrides", |cx| {
    commands::resolve_all(cx, REVERT)
})
.when(has_instance);
const UNPACK: Action = Action::edit("Unpack", commands::unpack).when(has_instance);
const SELECT_INSTANCES: Action = Action::new("Select instances", |cx| {
    if let Some(prefab) = primary_instance(cx).and_then(|root| cx.scene().prefab_of(root)) {
        select_instances(cx, prefab);
    }
})
.when(has_instance);

pub fn register(registry: &mut Registry) {
    registry.feature(PrefabShapes::default());
    registry.feature(PrefabEditing::default());
    registry.menu(Menu::Prefab, 200, &[EDIT, STOP_EDITING]);
    registry.menu(Menu::Prefab, 300, &[APPLY_ALL, REVERT_ALL]);
    registry.menu(Menu::Prefab, 410, &[UNPACK, SELECT_INSTANCES]);
    registry.menu_parts.push((Menu::Entities, |ui, cx| {
        ui.separator();
        controls::submenu(ui, cx, Menu::Prefab)
    }));
    (registry.view_overlays).push(|ui, editor, _, painter| editing::bar(ui, editor, painter));
    registry.help(
        VIEW_HELP,
        &[("Go inside an instance, and out", "Double click, Escape")],
    );
}

/// The root of the instance that the entity which was selected last belongs to.
fn primary_instance(cx: &Context) -> Option<jarvig_protocol::EntityUuid> {
    cx.scene().instance_root(cx.selection.primary()?)
}

/// Menus ask in every frame, so it looks at one entity however many are selected.
pub fn has_instance(cx: &Context) -> bool {
    primary_instance(cx).is_some()
}
