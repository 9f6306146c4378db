//! Finding the pieces of a kit that a dropped one can join.

use foldhash::HashSet;
use glam::DVec3;
use jarvig_protocol::{Aabb, EntityUuid};
use jarvig_view::Hit;

use crate::framework::Context;
use crate::prefabs::PrefabShapes;
use crate::scene::{Body, adjoin};

/// The most instances around the pointer that are looked at.
const NEARBY: usize = 512;

/// The place edge to edge with a like piece for one with the box `own`, if the pointer is at one.
pub fn place_beside(cx: &Context, own: Aabb, over: Option<EntityUuid>, at: &Hit) -> Option<Body> {
    let (scene, reach) = (cx.scene(), 2.0 * own.size().max_element());
    let area = Aabb {
        min: at.point - reach,
        max: at.point + reach,
    };
    let near =
        (scene.near(|bounds| bounds.meets(&area))).filter(|part| scene.extent(part).meets(&area));
    let whole = |entity| scene.instance_root(entity).unwrap_or(entity);
    let like = |entity| piece(cx, entity).filter(|piece| piece.is_like(own));
    let mut seen = HashSet::default();
    let wholes = near.take(NEARBY).map(|part| whole(part.record.entity));
    let pieces: Vec<_> = wholes
        .filter(|it| seen.insert(*it))
        .filter_map(like)
        .collect();
    adjoin(own, &pieces, over.map(whole).and_then(like), at).filter(|_| reach > 0.0)
}

/// An instance of a prefab, or an entity that draws a mesh, unless it is scaled.
fn piece(cx: &Context, entity: EntityUuid) -> Option<Body> {
    let scene = cx.scene();
    let own = match scene.prefab_of(entity) {
        Some(prefab) => cx.get::<PrefabShapes>().bounds(cx, prefab)?,
        None => {
            scene
                .shape(
                    &scene
                        .instance(entity)
                        .filter(|it| it.record.draws_its_mesh())?,
                )?
                .bounds
        }
    };
    let (scale, rotation, pivot) = scene.world_pose(entity)?.to_scale_rotation_translation();
    (scale.abs_diff_eq(DVec3::ONE, 1e-6)).then_some(Body {
        pivot,
        rotation,
        own,
    })
}
