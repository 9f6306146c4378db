//! Checks of meshes that share nothing with the code that makes them.

use foldhash::HashMap;
use glam::{DVec3, Vec3};
use jarvig_schema::blob::MeshData;

use crate::Aabb;

pub fn triangles(mesh: &MeshData) -> Vec<[DVec3; 3]> {
    let parts = mesh.primitives.iter().flat_map(|part| {
        let corner = |index: u32| Vec3::from(part.positions[index as usize]).as_dvec3();
        part.indices
            .as_chunks::<3>()
            .0
            .iter()
            .map(move |ends| ends.map(corner))
    });
    parts.collect()
}

/// As many triangles run along each edge one way as the other, by the very bits of their corners.
#[track_caller]
pub fn assert_watertight(mesh: &MeshData) {
    let mut surplus = HashMap::<_, i32>::default();
    for [a, b, c] in triangles(mesh) {
        for edge in [[a, b], [b, c], [c, a]] {
            let [from, to] = edge.map(|end| (end + 0.0).to_array().map(f64::to_bits));
            *surplus.entry([from.min(to), from.max(to)]).or_default() += from.cmp(&to) as i32;
        }
    }
    let open = surplus.values().filter(|count| **count != 0).count();
    assert_eq!(open, 0, "open edges");
    let numbers = mesh.primitives.iter().flat_map(|part| {
        [
            part.normals.as_flattened(),
            part.tangents.as_flattened(),
            part.uv0.as_flattened(),
        ]
    });
    assert!(numbers.flatten().all(|number| number.is_finite()));
}

pub fn volume(mesh: &MeshData) -> f64 {
    triangles(mesh)
        .iter()
        .map(|[a, b, c]| a.dot(b.cross(*c)) / 6.0)
        .sum()
}

/// Whether a ray along X from the point leaves more often than it enters.
pub fn is_inside(triangles: &[[DVec3; 3]], point: DVec3) -> bool {
    let crossing = |corners: &[DVec3; 3]| {
        let [a, b, c] = corners.map(|corner| corner - point);
        let weights = DVec3::from([(b, c), (c, a), (a, b)].map(|(u, v)| u.y * v.z - u.z * v.y));
        let is_hit = weights.min_element() > 0.0 || weights.max_element() < 0.0;
        let facing = weights.x.signum();
        i32::from(is_hit && weights.dot(DVec3::new(a.x, b.x, c.x)) * facing > 0.0) * facing as i32
    };
    triangles.iter().map(crossing).sum::<i32>() > 0
}

/// From one random point in each cell of a grid. The second number bounds its error.
pub fn estimate_volume(
    bounds: Aabb,
    random: &mut fastrand::Rng,
    holds: impl Fn(DVec3) -> bool,
) -> (f64, f64) {
    const SIDE: u32 = 14;
    let hits = (0..SIDE.pow(3)).filter(|cell| {
        let share =
            [1, SIDE, SIDE * SIDE].map(|stride| f64::from(cell / stride % SIDE) + random.f64());
        holds(bounds.min + bounds.size() * DVec3::from(share) / f64::from(SIDE))
    });
    let whole = bounds.size().element_product();
    (
        whole * hits.count() as f64 / f64::from(SIDE.pow(3)),
        whole * 0.025,
    )
}
