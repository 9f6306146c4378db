//! The line that a path describes.

use glam::DVec3;
use jarvig_schema::components::Path;

/// How many spans a path has. Span *n* leads from point *n* to the next.
pub fn spans(path: &Path) -> usize {
    match path.points.0.len() {
        count @ 3.. if path.closed => count,
        count => count.saturating_sub(1),
    }
}

/// The place a `fraction` of the way along one of its [`spans`], in the entity's frame.
pub fn point_along(path: &Path, span: usize, fraction: f64) -> DVec3 {
    let points = &path.points.0;
    let point = |index: usize| DVec3::from(points[index % points.len()]);
    let (from, to) = (point(span), point(span + 1));
    if !path.smooth {
        return from.lerp(to, fraction);
    }
    // An open path leaves its ends along its first and last spans.
    let is_loop = spans(path) == points.len();
    let before = match is_loop || span > 0 {
        true => point(span + points.len() - 1),
        false => 2.0 * from - to,
    };
    let after = match is_loop || span + 2 < points.len() {
        true => point(span + 2),
        false => 2.0 * to - from,
    };
    catmull_rom([before, from, to, after], fraction)
}

/// The centripetal spline between the middle two points, by Barry and Goldman's pyramid.
fn catmull_rom(mut points: [DVec3; 4], fraction: f64) -> DVec3 {
    let mut knots = [0.0; 4];
    for index in 1..4 {
        // Points that coincide would have the same knot.
        let step = points[index].distance(points[index - 1]).sqrt().max(1e-6);
        knots[index] = knots[index - 1] + step;
    }
    let time = knots[1] + (knots[2] - knots[1]) * fraction;
    let blend = |a: DVec3, b: DVec3, [from, to]: [usize; 2]| {
        a.lerp(b, (time - knots[from]) / (knots[to] - knots[from]))
    };
    for reach in [1, 2] {
        for index in 0..4 - reach {
            points[index] = blend(points[index], points[index + 1], [index, index + reach]);
        }
    }
    blend(points[0], points[1], [1, 2])
}

#[cfg(test)]
mod tests {
    use jarvig_schema::components::List;

    use super::*;

    fn square(closed: bool, smooth: bool) -> Path {
        let corners = [[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]];
        let points = List(corners.map(|[x, z]| [x, 0.0, z]).into());
        Path {
            points,
            closed,
            smooth,
        }
    }

    #[test]
    fn a_smooth_path_bulges_between_its_points_and_passes_through_each() {
        assert_eq!(point_along(&square(true, false), 3, 0.5), DVec3::X);
        let bulge = point_along(&square(true, true), 3, 0.5);
        assert!(bulge.abs_diff_eq(DVec3::X * 1.25, 1e-9), "{bulge}");
        for (closed, count) in [(false, 3), (true, 4)] {
            let path = square(closed, true);
            assert_eq!(spans(&path), count);
            for (span, end) in (0..count).flat_map(|span| [(span, 0), (span, 1)]) {
                let point = path.points.0[(span + end) % 4].into();
                assert!(point_along(&path, span, end as f64).abs_diff_eq(point, 1e-9));
            }
        }
    }

    #[test]
    fn points_that_coincide_leave_the_line_where_it_was() {
        let mut path = square(false, true);
        path.points.0 = vec![[0.0; 3], [0.0; 3], [2.0, 0.0, 0.0], [2.0, 0.0, 0.0]];
        let middles = [0, 1, 2].map(|span| point_along(&path, span, 0.5).x);
        assert!(DVec3::from(middles).abs_diff_eq(DVec3::new(0.0, 1.0, 2.0), 1e-3));
    }
}
