//! What comes of dropping an asset on a view.

use glam::{DVec2, DVec3};
use jarvig_protocol::components::{Block, Described, MeshRenderer, Solid, Terrain};
use jarvig_protocol::{Aabb, AssetKind, AssetUuid, Command, EntityUuid, PropertyValue, excerpt};
use jarvig_view::ViewId;

use super::neighbours::place_beside;
use super::presets::ground_ahead;
use crate::framework::Context;
use crate::prefabs::PrefabShapes;
use crate::scene::{
    Body, DraggedAsset, GizmoMode, Scene, asset_label, assets_in, find_mesh, set_property,
};

/// An asset over a view.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AssetHover {
    pub asset: DraggedAsset,
    pub at: DVec2,
    /// The entity that shows there.
    pub over: Option<EntityUuid>,
    /// Whether the key is held by which a mesh takes the place of the one there.
    pub replaces: bool,
    /// Likewise for the key that snaps if snapping is off, and else does not.
    pub inverts_snap: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum DropEffect {
    /// A new entity draws the mesh, or is an instance of the prefab.
    Place(Body),
    /// These entities get the mesh, the material, or a material with the texture.
    Assign(AssetKind, Vec<EntityUuid>),
}

pub type DropPlan = Result<(String, DropEffect), &'static str>;

const GONE: &str = "This asset is not in the world";

/// The asset's name and what dropping it would do, or why it would do nothing.
pub fn plan(cx: &Context, view: ViewId, hover: &AssetHover) -> DropPlan {
    let (scene, selection) = (cx.scene(), &cx.selection);
    let (camera, options) = (cx.views.camera(view), cx.views.options);
    let grid = (options.snaps != hover.inverts_snap).then(|| options.steps.of(GizmoMode::Move));
    let over = hover.over.and_then(|entity| scene.instance(entity));
    let is_selected = hover.over.is_some_and(|entity| selection.contains(entity));
    let swaps = hover.replaces && over.is_some_and(|instance| instance.record.draws_its_mesh());
    match hover.asset.kind {
        kind if kind == AssetKind::Prefab || kind == AssetKind::Mesh && !swaps => {
            let ray = camera.projection().ray(hover.at);
            let parts = (hover.over.into_iter()).flat_map(|entity| scene.parts(entity, 0));
            let surface =
                (scene.broad_face(&ray, parts)).unwrap_or_else(|| ground_ahead(camera, &ray));
            place(cx, hover.asset.uuid, |own| {
                let body = match options.turns_to_surface {
                    true => Body::new(own).turned_to(surface.normal),
                    false => Body::new(own),
                };
                let beside = grid.and_then(|_| place_beside(cx, own, hover.over, &surface));
                beside.unwrap_or_else(|| body.seated(&surface, DVec3::ZERO, grid))
            })
        }
        _ if is_selected => assign(scene, hover.asset, selection.entities()),
        _ => assign(scene, hover.asset, hover.over.as_slice()),
    }
}

/// A new entity for a mesh or a prefab. `find` says where one with such a box goes.
pub fn place(cx: &Context, asset: AssetUuid, find: impl FnOnce(Aabb) -> Body) -> DropPlan {
    let (name, own) = match cx.snapshot().prefab(asset) {
        Some(prefab) => (&prefab.name, cx.get::<PrefabShapes>().bounds(cx, asset)),
        None => {
            let mesh = find_mesh(cx.snapshot(), asset).ok_or(GONE)?;
            (
                &mesh.name,
                cx.world.shapes.mesh(mesh.blob).map(|shape| shape.bounds),
            )
        }
    };
    let (name, own) = (asset_label(asset, name), own.unwrap_or(Aabb::POINT));
    Ok((name, DropEffect::Place(find(own))))
}

/// Assigns an asset to those of the entities that can take it.
pub fn assign(scene: Scene<'_>, asset: DraggedAsset, entities: &[EntityUuid]) -> DropPlan {
    let DraggedAsset { uuid, kind } = asset;
    let lack = match kind {
        AssetKind::Texture => "A texture goes onto a mesh, a block or a terrain",
        AssetKind::Type | AssetKind::Layer => return Err("That is chosen in the inspector"),
        AssetKind::Prefab => return Err("A prefab is placed, and not assigned"),
        AssetKind::Material => "A material goes onto a mesh, a block or a terrain",
        AssetKind::Mesh => "Select an entity that has a mesh to replace",
    };
    // What draws nothing itself, such as a room, passes a material on to its descendants.
    let meant = entities.iter().flat_map(|entity| {
        let own = scene.instance(*entity);
        let passes_on = own.is_none() && kind != AssetKind::Mesh;
        let below = passes_on.then(|| scene.parts(*entity, usize::MAX));
        own.into_iter().chain(below.into_iter().flatten())
    });
    let fit = meant.filter(|it| kind != AssetKind::Mesh || it.record.draws_its_mesh());
    let mut seen = foldhash::HashSet::default();
    let takers = Vec::from_iter(fit.map(|it| it.record.entity).filter(|it| seen.insert(*it)));
    if takers.is_empty() {
        return Err(lack);
    }
    let (.., name) = (assets_in(scene.snapshot).find(|(other, ..)| *other == uuid)).ok_or(GONE)?;
    Ok((asset_label(uuid, name), DropEffect::Assign(kind, takers)))
}

/// An assignment of the asset with this name, in words.
pub fn describe(cx: &Context, kind: AssetKind, name: &str, targets: &[EntityUuid]) -> String {
    match kind {
        AssetKind::Mesh => format!("Replace the mesh of {}", cx.describe(targets)),
        _ => format!("Assign {} to {}", excerpt(name), cx.describe(targets)),
    }
}

/// Gives an entity a mesh. Or gives a block, a terrain, or every part of a mesh, a material.
pub fn command(
    scene: Scene<'_>,
    target: EntityUuid,
    kind: AssetKind,
    asset: AssetUuid,
) -> Option<Command> {
    let (record, value) = (scene.instance(target)?.record, PropertyValue::Asset(asset));
    let (component, field, value) = match (&record.block, record.chunk) {
        _ if kind == AssetKind::Mesh => (MeshRenderer::TYPE, MeshRenderer::MESH, value),
        (Some(form), _) if form.solid.is_some() => (Solid::TYPE, Solid::MATERIAL, value),
        (Some(_), _) => (Block::TYPE, Block::MATERIAL, value),
        (_, Some(_)) => (Terrain::TYPE, Terrain::MATERIAL, value),
        _ => {
            let parts = scene.snapshot.mesh(record.mesh)?.materials.len();
            let value = PropertyValue::Assets(vec![Some(asset); parts]);
            (MeshRenderer::TYPE, MeshRenderer::MATERIALS, value)
        }
    };
    Some(set_property(target, component, field, value))
}
