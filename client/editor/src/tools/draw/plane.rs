//! The plane in which a gesture that starts on a surface goes on.

use std::f64::consts::FRAC_PI_2;

use glam::{DAffine3, DQuat, DVec3};
use jarvig_protocol::Aabb;
use jarvig_protocol::snapshot::RenderInstance;
use jarvig_view::{Hit, Projection, Ray};

use crate::scene::{Scene, round_to, tidy};

/// Near the horizon a twitch would take the pointer further than this many metres.
const FURTHEST: f64 = 5000.0;
/// The most instances that are looked at for sides to meet.
const NEIGHBOURS: usize = 4096;

/// The nearest surface along a ray that is neither hidden nor only sketched, and what it belongs to.
pub fn surface_along<'a>(scene: Scene<'a>, ray: &Ray) -> Option<(Hit, RenderInstance<'a>)> {
    let near = scene.near(|bounds| ray.meets_box(bounds));
    let with_rows = near.filter(|it| scene.hierarchy.contains(it.record.entity));
    scene.cast_for_instance(ray, with_rows)
}

/// A floor or a wall. Its points are given along its own axes, of which Y is always up, and which are the
/// world's unless it is a wall that stands at an angle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WorkPlane {
    /// Turns its axes into the world's.
    pub turn: DQuat,
    /// Along one of its axes.
    pub normal: DVec3,
    /// Where the gesture started, on the grid.
    pub start: DVec3,
}

impl WorkPlane {
    /// A slope counts as a floor.
    pub fn at(hit: &Hit, grid: Option<f64>) -> Self {
        let is_floor = hit.normal.y.abs() > 0.5;
        let heading = if is_floor {
            0.0
        } else {
            hit.normal.x.atan2(hit.normal.z)
        };
        let askew = heading - round_to(heading, Some(FRAC_PI_2));
        let turn = DQuat::from_rotation_y(if askew.abs() < 1e-5 { 0.0 } else { askew });
        let normal = turn.inverse() * hit.normal;
        let axis = if is_floor {
            1
        } else {
            normal.with_y(0.0).abs().max_position()
        };
        let mut plane = Self {
            turn,
            normal: DVec3::AXES[axis] * normal[axis].signum(),
            start: turn.inverse() * hit.point,
        };
        // Single precision must not leave a surface at 2.9999998, and uneven ground has no height to keep.
        let level = plane.start[axis];
        let round = round_to(level, Some(0.001));
        plane.start[axis] = match grid {
            Some(step) if hit.normal.dot(turn * plane.normal) < 0.9999 => {
                (level / step).floor() * step
            }
            _ if (level - round).abs() < 1e-4 => round,
            _ => level,
        };
        plane.start = plane.snapped(plane.start, grid);
        plane
    }

    pub fn axis(&self) -> usize {
        self.normal.abs().max_position()
    }

    fn snapped(&self, point: DVec3, grid: Option<f64>) -> DVec3 {
        let mut point = point.map(|value| tidy(round_to(value, grid.or(Some(0.001)))));
        point[self.axis()] = self.start[self.axis()];
        point
    }

    /// Where a ray meets it, on the grid.
    pub fn point(&self, ray: &Ray, grid: Option<f64>) -> Option<DVec3> {
        let distance = ray.meets_plane(self.turn * self.start, self.turn * self.normal)?;
        let point = self.turn.inverse() * ray.at(distance);
        (point.distance(self.start) < FURTHEST).then(|| self.snapped(point, grid))
    }

    /// Likewise, but on the sides of blocks that are within `reach` metres, so that what is drawn meets them.
    pub fn point_by_blocks(
        &self,
        scene: Scene<'_>,
        ray: &Ray,
        grid: Option<f64>,
        reach: f64,
    ) -> Option<DVec3> {
        let (exact, mut point) = (self.point(ray, None)?, self.point(ray, grid)?);
        let around = Aabb {
            min: exact - reach,
            max: exact + reach,
        };
        let near = scene.near(|bounds| bounds.meets(&around)).take(NEIGHBOURS);
        // What is being drawn has no row.
        let near = near.filter(|it| scene.hierarchy.contains(it.record.entity));
        let near = near.filter(|it| it.record.block.as_ref().is_some_and(|form| !form.is_cutter));
        let near = Vec::from_iter(
            near.map(|it| scene.extent(&it))
                .filter(|bounds| bounds.meets(&around)),
        );
        for axis in (0..3)
            .filter(|axis| *axis != self.axis() && grid.is_some() && self.turn == DQuat::IDENTITY)
        {
            let gap = |side: &f64| (side - exact[axis]).abs();
            let sides = near
                .iter()
                .flat_map(|bounds| [bounds.min[axis], bounds.max[axis]]);
            let nearest = sides
                .filter(|side| gap(side) <= reach)
                .min_by(|a, b| gap(a).total_cmp(&gap(b)));
            point[axis] = nearest.map_or(point[axis], |side| tidy(round_to(side, Some(1e-6))));
        }
        Some(point)
    }

    /// How far from it a ray passes the normal through one of its points. `None` if the view looks along
    /// that line.
    pub fn height(&self, foot: DVec3, view: &Projection, ray: &Ray) -> Option<f64> {
        let (foot, normal) = (self.turn * foot, self.turn * self.normal);
        let facing = view.toward_eye(foot).reject_from(normal);
        let distance = ray.meets_plane(
            foot,
            Some(facing).filter(|it| it.length() > 0.1)?.normalize(),
        )?;
        Some((ray.at(distance) - foot).dot(normal))
    }

    /// The map from its axes into the world.
    pub fn frame(&self) -> DAffine3 {
        DAffine3::from_quat(self.turn)
    }
}
