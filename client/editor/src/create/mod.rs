//! Making entities, grouping them, and assigning assets to them.

mod commands;
mod dropping;
mod overlay;
mod presets;
#[cfg(test)]
mod tests;

use egui::Key;
use jarvig_link::RequestId;
use jarvig_protocol::components::BlockShape;
use jarvig_protocol::{Answer, AssetUuid, builtin};
use jarvig_view::ViewId;

use self::dropping::AssetHover;
use self::presets::EntityPreset;
use crate::framework::{
    Action, CTRL, CTRL_SHIFT, Context, Feature, Menu, PLAIN, Registry, Request,
};

pub const BOX: Action = Action::new("Box block", |cx| {
    create(cx, EntityPreset::Block(BlockShape::Box))
})
.key(PLAIN, Key::B)
.edits();
pub const RAMP: Action = Action::new("Ramp block", |cx| {
    create(cx, EntityPreset::Block(BlockShape::Ramp))
})
.edits();
pub const STAIRS: Action = Action::new("Stairs block", |cx| {
    create(cx, EntityPreset::Block(BlockShape::Stairs))
})
.edits();
const CYLINDER: Action = Action::new("Cylinder block", |cx| {
    create(cx, EntityPreset::Block(BlockShape::Cylinder))
})
.edits();
const MESHES: [Action; 4] = [
    Action::new("Cube mesh", |cx| {
        create(cx, EntityPreset::Mesh(builtin::CUBE))
    })
    .edits(),
    Action::new("Sphere mesh", |cx| {
        create(cx, EntityPreset::Mesh(builtin::SPHERE))
    })
    .edits(),
    Action::new("Cylinder mesh", |cx| {
        create(cx, EntityPreset::Mesh(builtin::CYLINDER))
    })
    .edits(),
    Action::new("Plane mesh", |cx| {
        create(cx, EntityPreset::Mesh(builtin::PLANE))
    })
    .edits(),
];
pub const POINT_LIGHT: Action =
    Action::new("Point light", |cx| create(cx, EntityPreset::PointLight))
        .key(PLAIN, Key::L)
        .edits();
const SPOT_LIGHT: Action =
    Action::new("Spot light", |cx| create(cx, EntityPreset::SpotLight)).edits();
pub const SUN: Action = Action::new("Sun (directional light)", |cx| {
    create(cx, EntityPreset::Sun)
})
.edits();
const PROBE: Action = Action::new("Reflection probe", |cx| create(cx, EntityPreset::Probe)).edits();
pub const TERRAIN: Action = Action::new("Terrain", |cx| create(cx, EntityPreset::Terrain)).edits();
const SPAWN: Action = Action::new("Spawn", |cx| create(cx, EntityPreset::Spawn)).edits();
const EMPTY_GROUP: Action =
    Action::new("Empty group", |cx| create(cx, EntityPreset::Group)).edits();
const GROUP: Action = Action::new("Group selection", |cx| cx.with(Creator::group))
    .key(CTRL, Key::G)
    .edits()
    .when(|cx| !cx.world.roots.entities.is_empty());
const UNGROUP: Action = Action::new("Ungroup", |cx| cx.with(Creator::ungroup))
    .key(CTRL_SHIFT, Key::G)
    .edits()
    .when(|cx| cx.world.roots.has_group);

pub fn register(registry: &mut Registry) {
    registry.feature(Creator::default());
    registry.menu(Menu::Create, 100, &[BOX, RAMP, STAIRS, CYLINDER]);
    registry.menu(Menu::Create, 200, &MESHES);
    registry.menu(Menu::Create, 300, &[POINT_LIGHT, SPOT_LIGHT, SUN, PROBE]);
    registry.menu(Menu::Create, 400, &[TERRAIN, SPAWN]);
    registry.menu(Menu::Create, 500, &[EMPTY_GROUP, GROUP, UNGROUP]);
    registry.menu(Menu::Entities, 400, &[GROUP, UNGROUP]);
    (registry.view_overlays).push(|_, editor, renderer, painter| {
        editor.apply(overlay::show(painter, editor, renderer))
    });
}

fn create(cx: &mut Context, preset: EntityPreset) {
    cx.with(|creator: &mut Creator, cx| creator.create(cx, preset));
}

/// What has been asked for and does not exist yet.
#[derive(Default)]
pub struct Creator {
    names: Vec<(RequestId, String)>,
    /// A mesh to place once it is known how large it is, and where it was dropped, if anywhere.
    mesh: Option<(AssetUuid, Option<(ViewId, AssetHover)>)>,
}

impl Feature for Creator {
    fn update(&mut self, cx: &mut Context) {
        self.place_awaited_mesh(cx);
    }

    fn answered(&mut self, _: &mut Context, request: &Request, _: &Answer) {
        self.names.retain(|(id, _)| *id != request.id);
    }
}
