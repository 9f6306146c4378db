//! Making entities, grouping them, and assigning assets to them.

mod commands;
mod custom_types;
mod dropping;
mod materials;
mod neighbours;
mod overlay;
mod prefab_name;
mod presets;
#[cfg(test)]
mod tests;

use egui::Key;
use jarvig_protocol::components::BlockShape;
use jarvig_protocol::{EntityUuid, builtin};
use jarvig_view::ViewId;

use self::dropping::AssetHover;
pub use self::materials::{material_for_texture, textured_material};
use self::prefab_name::NameDialog;
use self::presets::EntityPreset::{self, *};
use crate::framework::{Action, CTRL, CTRL_SHIFT, Context, Feature, Menu, PLAIN, Registry, UiSlot};
use crate::scene::DraggedAsset;

pub const BOX: Action =
    Action::edit("Box block", |cx| block(cx, BlockShape::Box)).key(PLAIN, Key::B);
pub const RAMP: Action = Action::edit("Ramp block", |cx| block(cx, BlockShape::Ramp));
pub const STAIRS: Action = Action::edit("Stairs block", |cx| block(cx, BlockShape::Stairs));
const CYLINDER: Action = Action::edit("Cylinder block", |cx| block(cx, BlockShape::Cylinder));
const MESHES: [Action; 4] = [
    Action::edit("Cube mesh", |cx| create(cx, Mesh(builtin::CUBE))),
    Action::edit("Sphere mesh", |cx| create(cx, Mesh(builtin::SPHERE))),
    Action::edit("Cylinder mesh", |cx| create(cx, Mesh(builtin::CYLINDER))),
    Action::edit("Plane mesh", |cx| create(cx, Mesh(builtin::PLANE))),
];
pub const POINT_LIGHT: Action =
    Action::edit("Point light", |cx| create(cx, PointLight)).key(PLAIN, Key::L);
const SPOT_LIGHT: Action = Action::edit("Spot light", |cx| create(cx, SpotLight));
pub const SUN: Action = Action::edit("Sun (directional light)", |cx| create(cx, Sun));
const PROBE: Action = Action::edit("Reflection probe", |cx| create(cx, Probe));
pub const TERRAIN: Action = Action::edit("Terrain", |cx| create(cx, Terrain));
const SPAWN: Action = Action::edit("Spawn", |cx| create(cx, Spawn));
const CAMERA: Action = Action::edit("Camera", |cx| create(cx, Camera));
const TRIGGER: Action = Action::edit("Trigger", |cx| create(cx, Trigger));
pub const PATH: Action = Action::edit("Path", |cx| create(cx, Path));
const EMPTY_GROUP: Action = Action::edit("Empty group", |cx| create(cx, Group));
const GROUP: Action = Action::edit("Group selection", |cx| cx.with(Creator::group))
    .key(CTRL, Key::G)
    .when(|cx| !cx.world.roots.entities.is_empty());
const UNGROUP: Action = Action::edit("Ungroup", |cx| cx.with(Creator::ungroup))
    .key(CTRL_SHIFT, Key::G)
    .when(|cx| cx.world.roots.has_group);

const MAKE_PREFAB: Action = Action::edit("Make prefab", |cx| cx.with(Creator::make_prefab))
    .when(|cx| !cx.world.roots.entities.is_empty())
    .moves_keyboard();

pub fn register(registry: &mut Registry) {
    registry.feature(Creator::default());
    registry.menu(Menu::Create, 100, &[BOX, RAMP, STAIRS, CYLINDER]);
    registry.menu(Menu::Create, 200, &MESHES);
    registry.menu(Menu::Create, 300, &[POINT_LIGHT, SPOT_LIGHT, SUN, PROBE]);
    registry.menu(Menu::Create, 400, &[TERRAIN, SPAWN, CAMERA, TRIGGER, PATH]);
    registry.menu(Menu::Create, 500, &[EMPTY_GROUP, GROUP, UNGROUP]);
    registry.menu_parts.push((Menu::Create, custom_types::menu));
    registry.menu(Menu::Prefab, 100, &[MAKE_PREFAB]);
    registry.ui(UiSlot::Floating, prefab_name::show);
    registry.menu(Menu::Entities, 400, &[GROUP, UNGROUP]);
    (registry.view_overlays).push(|_, editor, renderer, painter| {
        editor.apply(overlay::show(painter, editor, renderer))
    });
}

fn block(cx: &mut Context, shape: BlockShape) {
    create(cx, Block(shape));
}

fn create(cx: &mut Context, preset: EntityPreset) {
    cx.with(|creator: &mut Creator, cx| creator.create(cx, preset));
}

/// What has been asked for and does not exist yet.
#[derive(Default)]
pub struct Creator {
    /// The last preset that was asked for, if that is a path. It has no points yet.
    pub new_path: Option<EntityUuid>,
    prefab_name: Option<NameDialog>,
    /// A mesh or a prefab to place once it is known how large it is, and where it was dropped, if anywhere.
    awaited: Option<(DraggedAsset, Option<(ViewId, AssetHover)>)>,
}

impl Feature for Creator {
    fn update(&mut self, cx: &mut Context) {
        self.place_awaited(cx);
    }

    fn has_draft(&self) -> bool {
        self.prefab_name.is_some()
    }
}
