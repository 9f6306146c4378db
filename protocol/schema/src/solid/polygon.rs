//! Flat polygons in space.

use glam::{DVec2, DVec3};

/// The sine of an angle that counts as none.
const STRAIGHT: f64 = 1e-7;

/// Each item with the one after it, and the last with the first.
pub fn edges<T: Copy>(ring: &[T]) -> impl Iterator<Item = [T; 2]> {
    let next = ring.iter().cycle().skip(1);
    ring.iter().zip(next).map(|(from, to)| [*from, *to])
}

/// Its normal, as long as its area is large.
pub fn area(corners: &[DVec3]) -> DVec3 {
    let slice = |[from, to]: [DVec3; 2]| (from - corners[0]).cross(to - corners[0]);
    edges(corners).map(slice).sum::<DVec3>() / 2.0
}

/// Its corners as seen from the side that `normal` points to.
pub fn flatten(corners: &[DVec3], normal: DVec3) -> Vec<DVec2> {
    let (u, v) = normal.normalize_or(DVec3::Y).any_orthonormal_pair();
    let flat = |at: &DVec3| DVec2::new(u.dot(*at - corners[0]), v.dot(*at - corners[0]));
    corners.iter().map(flat).collect()
}

/// Positive if the way from `a` through `b` to `c` bends to the left: the sine of that angle.
fn bend(a: DVec2, b: DVec2, c: DVec2) -> f64 {
    let (first, second) = (b - a, c - b);
    let lengths = (first.length_squared() * second.length_squared()).sqrt();
    first.perp_dot(second) / lengths.max(f64::MIN_POSITIVE)
}

/// Triangles that fill it, by the places of their corners. They use each of its edges once, whatever
/// its shape, so a closed surface stays closed.
pub fn triangulate(corners: &[DVec3]) -> Vec<[usize; 3]> {
    let flat = flatten(corners, area(corners));
    let mut ring: Vec<usize> = (0..corners.len()).collect();
    let (mut triangles, mut place) = (Vec::with_capacity(corners.len()), 0);
    // A face with few ears must not cost the cube of its corners.
    let mut tries = 16 * corners.len() + 64;
    while ring.len() > 3 {
        let count = ring.len();
        let around = |place: usize| [count - 1, 0, 1].map(|step| ring[(place + step) % count]);
        let is_ear = |place: &usize| {
            let ends = around(*place);
            let [a, b, c] = ends.map(|index| flat[index]);
            let is_inside = |at: DVec2| {
                let is_left = |[from, to]: [DVec2; 2]| {
                    (to - from).perp_dot(at - from) >= -STRAIGHT * from.distance_squared(to)
                };
                [[a, b], [b, c], [c, a]].into_iter().all(is_left) && ![a, b, c].contains(&at)
            };
            bend(a, b, c) > STRAIGHT && !ring.iter().any(|index| is_inside(flat[*index]))
        };
        let mut places = (place..place + count).take(tries).inspect(|_| tries -= 1);
        place = places.find(is_ear).unwrap_or(place) % count;
        triangles.push(around(place));
        ring.remove(place);
        // Passing over a corner makes for a strip in place of a fan of slivers.
        place += 1;
    }
    triangles.extend(<[usize; 3]>::try_from(ring));
    triangles
}

/// Whether two edges that are not neighbours come within `tolerance` of each other.
pub fn crosses_itself(flat: &[DVec2], tolerance: f64) -> bool {
    let is_near = |at: DVec2, [from, to]: [DVec2; 2]| {
        let along = (at - from).dot(to - from) / from.distance_squared(to).max(f64::MIN_POSITIVE);
        at.distance_squared(from.lerp(to, along.clamp(0.0, 1.0))) < tolerance * tolerance
    };
    let parts = |[a, b]: [DVec2; 2], [c, d]: [DVec2; 2]| {
        let [first, second] = [c, d].map(|end| (b - a).perp_dot(end - a));
        first * second < 0.0 && first.abs().min(second.abs()) > tolerance * a.distance(b)
    };
    let all: Vec<_> = edges(flat).collect();
    all.iter().enumerate().any(|(index, own)| {
        let mut others = all.iter().cycle().skip(index + 1).take(all.len() - 2);
        let mut later = all.iter().skip(index + 2);
        others.any(|other| is_near(other[1], *own))
            || later.any(|other| parts(*own, *other) && parts(*other, *own))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on_floor(points: &[[f64; 2]]) -> Vec<DVec3> {
        points
            .iter()
            .map(|[x, z]| DVec3::new(*x, 0.0, -z))
            .collect()
    }

    #[test]
    fn triangles_fill_a_bent_face_and_use_the_corners_on_its_edges() {
        let outline = [
            [0., 0.],
            [1., 0.],
            [2., 0.],
            [3., 0.],
            [3., 3.],
            [2., 3.],
            [2., 1.],
            [0., 1.],
        ];
        let corners = on_floor(&outline);
        let areas = triangulate(&corners)
            .into_iter()
            .map(|ends| area(&ends.map(|i| corners[i])).y);
        let areas: Vec<_> = areas.collect();
        assert_eq!((areas.len(), areas.iter().sum()), (6, 5.0));
        assert!(areas.iter().all(|area| *area > 0.1), "{areas:?}");
    }

    #[test]
    fn a_bow_tie_and_a_spike_cross_themselves() {
        let crosses = |points| crosses_itself(&flatten(&on_floor(points), DVec3::Y), 1e-6);
        assert!(crosses(&[[0., 0.], [2., 1.], [2., 0.], [0., 1.]]));
        assert!(crosses(&[[0., 0.], [2., 0.], [1., 0.], [1., 1.]]));
        assert!(!crosses(&[[0., 0.], [1., 0.], [2., 0.], [1., 1.]]));
    }
}
