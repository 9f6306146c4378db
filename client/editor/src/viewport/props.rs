//! What the renderer draws for entities that draw nothing themselves: triggers' volumes and custom
//! types' models.

use foldhash::HashMap;
use glam::{DAffine3, DVec3};
use jarvig_protocol::collider::SizedShape;
use jarvig_protocol::components::{Collider, ColliderShape};
use jarvig_protocol::snapshot::ChangeCursor;
use jarvig_protocol::{AssetUuid, EntityUuid, MeshId, builtin};
use jarvig_render::Prop;
use jarvig_view::Ray;

use crate::framework::{Context, Feature, WorldChange, set_if_changed};
use crate::scene::{Scene, find_mesh, models};
use crate::theme::viewport::{TRIGGER, VOLUME_OPACITY};

/// The most entities that have props. The nearest to the active view win.
const MOST: usize = 1000;
/// They are chosen again when the camera has moved about this many metres.
const STRIDE: f64 = 8.0;
/// A volume is this many metres larger than its trigger, so that it does not flicker on the floor.
const MARGIN: f64 = 0.01;

#[derive(Default)]
pub struct Props {
    meshes: HashMap<AssetUuid, Option<MeshId>>,
    sources: Option<(ChangeCursor, [u64; 2], bool, DVec3)>,
}

impl Props {
    fn of(&mut self, scene: Scene<'_>, entity: EntityUuid) -> Option<Vec<(EntityUuid, Prop)>> {
        let (snapshot, frame) = (scene.snapshot, scene.hierarchy.info(entity)?.frame);
        let (world, [r, g, b, _]) = (*snapshot.world_pose(frame)?, TRIGGER.to_array());
        let volume = volume(scene, entity, &world)
            .unwrap_or_default()
            .into_iter();
        let volume = volume.map(|(mesh, world)| (mesh, world, Some([r, g, b, VOLUME_OPACITY])));
        let parts = volume.chain(models(snapshot, frame).map(|mesh| (mesh, world, None)));
        let props = parts.filter_map(|(uuid, world, tint)| {
            let find = || Some(find_mesh(snapshot, uuid)?.id);
            let mesh = (*self.meshes.entry(uuid).or_insert_with(find))?;
            Some((entity, Prop { mesh, world, tint }))
        });
        Some(props.collect())
    }
}

/// The meshes that fill a trigger. One that goes by what its entity draws is the box around that.
fn volume(
    scene: Scene<'_>,
    entity: EntityUuid,
    world: &DAffine3,
) -> Option<Vec<(AssetUuid, DAffine3)>> {
    let mut collider = scene
        .data::<Collider>(entity)
        .filter(|own| own.trigger && own.shape != ColliderShape::None)?;
    collider.size = collider.size.map(|side| side + MARGIN);
    if let Some(shape) = SizedShape::of(&collider) {
        let parts = shape.parts().into_iter();
        return Some(parts.map(|(mesh, local)| (mesh, *world * local)).collect());
    }
    let drawn = scene.instance(entity)?;
    let own = scene.index.own_bounds(scene.snapshot, &drawn);
    let local =
        DAffine3::from_translation(own.center()) * DAffine3::from_scale(own.size() + MARGIN);
    Some(vec![(builtin::CUBE, drawn.world * local)])
}

impl Feature for Props {
    fn world_changed(&mut self, _: &mut Context, change: WorldChange) {
        if change.changes_assets {
            self.meshes.clear();
        }
    }

    fn update(&mut self, cx: &mut Context) {
        let (scene, is_shown) = (cx.scene(), cx.shows_handles() && cx.world.is_loaded);
        let eye = (cx.views.camera(cx.views.active).camera().position / STRIDE).round() * STRIDE;
        let versions = [scene.hidden.version(), scene.index.shapes_version()];
        if set_if_changed(
            &mut self.sources,
            Some((scene.snapshot.cursor(), versions, is_shown, eye)),
        ) {
            let near = scene.with_props(eye).take(if is_shown { MOST } else { 0 });
            let mut props: Vec<_> = near
                .filter_map(|entity| self.of(scene, entity))
                .flatten()
                .collect();
            // The same ones in the same order cost the renderer nothing.
            props.sort_by_key(|(entity, _)| *entity);
            let extras = &mut cx.views.extras;
            extras.version += u64::from(set_if_changed(&mut extras.props, props));
        }
    }
}

/// The entity whose model is the first thing along a ray. A click goes through a volume.
pub fn pick(cx: &Context, ray: &Ray) -> Option<EntityUuid> {
    let models = (cx.views.extras.props.iter()).filter(|(_, prop)| prop.tint.is_none());
    let hits = models.filter_map(|(entity, prop)| {
        let shape = cx.world.shapes.mesh(cx.snapshot().mesh(prop.mesh)?.blob)?;
        let is_near = ray.meets_box(&shape.bounds.under(&prop.world));
        Some((
            *entity,
            is_near.then(|| shape.cast(&prop.world, ray))??.distance,
        ))
    });
    let (entity, distance) = hits.min_by(|a, b| a.1.total_cmp(&b.1))?;
    (cx.scene()
        .first_hit(ray)
        .is_none_or(|wall| distance <= wall.distance))
    .then_some(entity)
}
