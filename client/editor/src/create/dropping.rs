//! What comes of dropping an asset on a view.

use glam::{DVec2, DVec3};
use jarvig_protocol::components::{Block, Described, MeshRenderer, Terrain};
use jarvig_protocol::{AssetKind, AssetUuid, Command, EntityUuid, PropertyValue};
use jarvig_view::{Aabb, EditorCamera};

use super::presets::ground_ahead;
use crate::scene::{DraggedAsset, Scene, asset_label, rest, tidy};
use crate::selection::SelectionService;

/// An asset over a view.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AssetHover {
    pub asset: DraggedAsset,
    pub at: DVec2,
    /// The entity that shows there.
    pub over: Option<EntityUuid>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum DropEffect {
    /// A new entity draws the mesh, at this place and with this box about it.
    Place(DVec3, Aabb),
    /// These entities draw the mesh.
    Swap(Vec<EntityUuid>),
    /// These entities are made of the material.
    Paint(Vec<EntityUuid>),
}

pub type DropPlan = Result<(String, DropEffect), &'static str>;

const GONE: &str = "This asset is not in the world";

/// The asset's name and what dropping it would do, or why it would do nothing.
pub fn plan(
    scene: Scene<'_>,
    selection: &SelectionService,
    camera: &EditorCamera,
    grid: Option<f64>,
    hover: &AssetHover,
) -> DropPlan {
    let over = hover.over.and_then(|it| scene.instance(it));
    let is_selected = hover.over.is_some_and(|it| selection.contains(it));
    let swaps = is_selected && over.is_some_and(|it| it.record.draws_its_mesh());
    match hover.asset.kind {
        AssetKind::Mesh if !swaps => {
            let ray = camera.projection().ray(hover.at);
            let surface = scene.cast(
                &ray,
                hover.over.into_iter().flat_map(|it| scene.parts(it, 0)),
            );
            let surface = surface.unwrap_or_else(|| ground_ahead(camera, &ray));
            place(scene, hover.asset.uuid, |own| rest(own, &surface, grid))
        }
        _ if is_selected => assign(scene, hover.asset, selection.entities()),
        _ => assign(scene, hover.asset, hover.over.as_slice()),
    }
}

/// A new entity for a mesh. `find` says where one with such a box goes.
pub fn place(scene: Scene<'_>, mesh: AssetUuid, find: impl FnOnce(Aabb) -> DVec3) -> DropPlan {
    let mesh = (scene.snapshot.meshes().find(|it| it.asset == mesh)).ok_or(GONE)?;
    let own = (scene.shapes.mesh(mesh.blob)).map_or(Aabb::POINT, |it| it.bounds);
    let at = find(own).map(tidy);
    Ok((
        asset_label(mesh.asset, &mesh.name),
        DropEffect::Place(at, own.shifted(at)),
    ))
}

/// Assigns an asset to those of the entities that can take it.
pub fn assign(scene: Scene<'_>, asset: DraggedAsset, entities: &[EntityUuid]) -> DropPlan {
    let takers = |takes_blocks: bool| {
        let records = entities
            .iter()
            .filter_map(|it| Some(scene.instance(*it)?.record));
        let fit = records.filter(|it| takes_blocks || it.draws_its_mesh());
        Some(fit.map(|it| it.entity).collect::<Vec<_>>()).filter(|it| !it.is_empty())
    };
    match asset.kind {
        AssetKind::Texture => Err("A texture goes into a material, not onto an object"),
        AssetKind::Material => {
            let material = scene.snapshot.materials().find(|it| it.asset == asset.uuid);
            let takers = takers(true).ok_or("A material goes onto a mesh, a block or a terrain")?;
            Ok((
                asset_label(asset.uuid, &material.ok_or(GONE)?.name),
                DropEffect::Paint(takers),
            ))
        }
        AssetKind::Mesh => {
            let mesh = scene.snapshot.meshes().find(|it| it.asset == asset.uuid);
            let takers = takers(false).ok_or("Select an entity that has a mesh to replace")?;
            Ok((
                asset_label(asset.uuid, &mesh.ok_or(GONE)?.name),
                DropEffect::Swap(takers),
            ))
        }
    }
}

pub fn swap(target: EntityUuid, mesh: AssetUuid) -> Command {
    Command::SetProperty {
        target,
        component: MeshRenderer::TYPE,
        field: MeshRenderer::MESH,
        value: PropertyValue::Asset(mesh),
    }
}

/// Gives a block, a terrain, or every part of a mesh, a material.
pub fn paint(scene: Scene<'_>, target: EntityUuid, material: AssetUuid) -> Option<Command> {
    let record = scene.instance(target)?.record;
    let (component, field, value) = match (&record.block, record.chunk) {
        (Some(_), _) => (Block::TYPE, Block::MATERIAL, PropertyValue::Asset(material)),
        (_, Some(_)) => (
            Terrain::TYPE,
            Terrain::MATERIAL,
            PropertyValue::Asset(material),
        ),
        _ => {
            let parts = scene.snapshot.mesh(record.mesh)?.materials.len();
            let value = PropertyValue::Assets(vec![Some(material); parts]);
            (MeshRenderer::TYPE, MeshRenderer::MATERIALS, value)
        }
    };
    Some(Command::SetProperty {
        target,
        component,
        field,
        value,
    })
}
