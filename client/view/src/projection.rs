//! From the world to a view, and back.

use glam::{DMat3, DVec2, DVec3};
use jarvig_protocol::Aabb;
use jarvig_render::{Camera, Projection as RenderProjection};

use super::ray::Ray;

/// How far behind its camera the rays of a flat view start, at the least.
const FLAT_REACH: f64 = 4000.0;

/// Maps the world onto a view, in points from its top left.
#[derive(Clone, Copy, Debug)]
pub struct Projection {
    camera: Camera,
    /// From the axes of the world to the camera's.
    turn: DMat3,
    /// How many metres a point of the screen covers at a depth of one metre.
    pixel_size: f64,
    pub size: DVec2,
}

impl Projection {
    pub fn new(camera: Camera, size: DVec2) -> Self {
        let height = match camera.projection {
            RenderProjection::Perspective => 2.0 * (camera.lens.fov_y / 2.0).tan(),
            RenderProjection::Orthographic { height } => height,
        };
        Self {
            camera,
            turn: DMat3::from_quat(camera.orientation.inverse()),
            pixel_size: height / size.y,
            size,
        }
    }

    pub fn eye(&self) -> DVec3 {
        self.camera.position
    }

    /// The corners of the view.
    pub fn whole(&self) -> [DVec2; 2] {
        [DVec2::ZERO, self.size]
    }

    /// A direction in the camera's axes.
    pub fn turn(&self, direction: DVec3) -> DVec3 {
        self.turn * direction
    }

    fn local(&self, point: DVec3) -> DVec3 {
        self.turn(point - self.camera.position)
    }

    pub fn is_flat(&self) -> bool {
        self.camera.projection != RenderProjection::Perspective
    }

    /// The least depth that shows.
    fn near(&self) -> f64 {
        match self.is_flat() {
            true => self.camera.lens.near.unwrap_or(f64::NEG_INFINITY),
            false => self.camera.lens.perspective_near(),
        }
    }

    /// How many metres a point of the screen covers at a depth.
    fn pixel_size(&self, depth: f64) -> f64 {
        self.pixel_size * if self.is_flat() { 1.0 } else { depth }
    }

    /// How many metres a point of the screen covers at a place in the world.
    pub fn metres_per_point(&self, at: DVec3) -> f64 {
        self.pixel_size(-self.local(at).z)
    }

    /// The direction from a place to the eye.
    pub fn toward_eye(&self, from: DVec3) -> DVec3 {
        let back = self.camera.orientation * DVec3::Z;
        match self.is_flat() {
            true => back,
            false => (self.camera.position - from).normalize_or(back),
        }
    }

    fn onto_screen(&self, local: DVec3) -> DVec2 {
        self.size / 2.0 + DVec2::new(local.x, -local.y) / self.pixel_size(-local.z)
    }

    /// Where a point shows, in the view or beside it, unless it is behind the camera.
    pub fn place(&self, point: DVec3) -> Option<DVec2> {
        let local = self.local(point);
        let is_ahead = -local.z >= self.near();
        Some(self.onto_screen(local)).filter(|at| is_ahead && at.is_finite())
    }

    /// Whether a point shows in the rectangle between two corners.
    pub fn shows_within(&self, point: DVec3, [a, b]: [DVec2; 2]) -> bool {
        (self.place(point)).is_some_and(|at| at.clamp(a.min(b), a.max(b)) == at)
    }

    /// False only if no point of a box shows in the rectangle between two corners.
    pub fn may_show_within(&self, bounds: &Aabb, [a, b]: [DVec2; 2]) -> bool {
        let corners = bounds.corners().map(|corner| self.local(corner));
        // Each side of the rectangle is a plane, and all corners may be beyond one.
        let is_beyond = |side: DVec2, sign: f64| {
            let aside = (side - self.size / 2.0) * DVec2::new(1.0, -1.0);
            let offsets = corners.map(|point| point.truncate() - aside * self.pixel_size(-point.z));
            offsets.iter().all(|offset| offset.x * sign > 0.0)
                || offsets.iter().all(|offset| offset.y * sign < 0.0)
        };
        !is_beyond(a.max(b), 1.0) && !is_beyond(a.min(b), -1.0)
    }

    /// Where a point shows and how deep it lies, if it is in the view.
    pub fn point(&self, point: DVec3) -> Option<(DVec2, f64)> {
        let at = self.place(point)?;
        (at.clamp(DVec2::ZERO, self.size) == at).then(|| (at, -self.local(point).z))
    }

    /// All that shows at a place in the view.
    pub fn ray(&self, at: DVec2) -> Ray {
        let aside = (at - self.size / 2.0) * DVec2::new(1.0, -1.0) * self.pixel_size(1.0);
        let (from, direction) = match self.camera.projection {
            RenderProjection::Perspective => (DVec3::ZERO, aside.extend(-1.0).normalize()),
            RenderProjection::Orthographic { height } => {
                let behind = FLAT_REACH.max(50.0 * height).min(-self.near());
                (aside.extend(behind), DVec3::NEG_Z)
            }
        };
        Ray {
            origin: self.camera.position + self.camera.orientation * from,
            direction: self.camera.orientation * direction,
        }
    }

    /// The part of a line that is in the view.
    pub fn segment(&self, ends: [DVec3; 2]) -> Option<[DVec2; 2]> {
        let [mut a, mut b] = ends.map(|end| self.local(end));
        let half = self.size / 2.0 * self.pixel_size(1.0);
        let (slope, margin) = match self.is_flat() {
            true => (DVec2::ZERO, half),
            false => (half, DVec2::ZERO),
        };
        for (normal, offset) in [
            (DVec3::NEG_Z, self.near()),
            (DVec3::new(1.0, 0.0, -slope.x), -margin.x),
            (DVec3::new(-1.0, 0.0, -slope.x), -margin.x),
            (DVec3::new(0.0, 1.0, -slope.y), -margin.y),
            (DVec3::new(0.0, -1.0, -slope.y), -margin.y),
        ] {
            let [from, to] = [a, b].map(|end| normal.dot(end) - offset);
            match (from < 0.0, to < 0.0) {
                (true, true) => return None,
                (true, false) => a = a.lerp(b, from / (from - to)),
                (false, true) => b = a.lerp(b, from / (from - to)),
                (false, false) => {}
            }
        }
        Some([a, b].map(|end| self.onto_screen(end))).filter(|[a, b]| (*a + *b).is_finite())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZE: DVec2 = DVec2::new(400.0, 800.0);

    #[test]
    fn a_line_that_passes_behind_the_camera_is_cut_at_the_edge_of_the_view() {
        let projection = Projection::new(Camera::default(), SIZE);
        let ends = [DVec3::new(0.0, -1.0, -9.0), DVec3::new(0.0, -1.0, 9.0)];
        let [_, cut] = projection.segment(ends).unwrap();
        assert!(cut.abs_diff_eq(DVec2::new(200.0, 800.0), 1e-6), "{cut}");
        assert_eq!(projection.segment([DVec3::Z, DVec3::ONE]), None);
    }

    #[test]
    fn a_box_is_ruled_out_of_a_rectangle_only_if_none_of_it_shows_there() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut point = || DVec3::new(random.f64(), random.f64(), random.f64()) * 2.0 - 1.0;
        let area = [DVec2::new(300.0, 100.0), DVec2::new(50.0, 500.0)];
        for projection in [
            RenderProjection::Perspective,
            RenderProjection::Orthographic { height: 7.0 },
        ] {
            let camera = Camera {
                projection,
                ..Camera::looking_at(DVec3::new(3.0, 4.0, 5.0), DVec3::X)
            };
            let (view, mut outcomes) = (Projection::new(camera, SIZE), [0; 2]);
            for _ in 0..2000 {
                let middle = point() * 8.0;
                let bounds = Aabb::around([middle, middle + point(), middle + point()]).unwrap();
                let may_show = view.may_show_within(&bounds, area);
                assert!(may_show || !view.shows_within(middle, area), "{bounds:?}");
                outcomes[usize::from(may_show)] += 1;
            }
            assert!(outcomes[0] > 1500 && outcomes[1] > 20, "{outcomes:?}");
        }
    }

    #[test]
    fn a_ray_shows_where_it_was_cast() {
        for projection in [
            RenderProjection::Perspective,
            RenderProjection::Orthographic { height: 7.0 },
        ] {
            let camera = Camera {
                projection,
                ..Camera::looking_at(DVec3::new(3.0, 4.0, 5.0), DVec3::X)
            };
            let (view, at) = (Projection::new(camera, SIZE), DVec2::new(30.0, 500.0));
            assert!((view.place(view.ray(at).at(12.0)).unwrap()).abs_diff_eq(at, 1e-6));
        }
    }
}
