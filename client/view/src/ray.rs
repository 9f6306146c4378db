//! Rays, and where they meet planes and boxes.

use glam::DVec3;
use jarvig_protocol::Aabb;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    pub origin: DVec3,
    pub direction: DVec3,
}

impl Ray {
    pub fn down_from(origin: DVec3) -> Self {
        let direction = DVec3::NEG_Y;
        Self { origin, direction }
    }

    pub fn at(&self, distance: f64) -> DVec3 {
        self.origin + self.direction * distance
    }

    /// How far ahead it meets a plane, if it does.
    pub fn meets_plane(&self, point: DVec3, normal: DVec3) -> Option<f64> {
        let slope = self.direction.dot(normal);
        let distance = (point - self.origin).dot(normal) / slope;
        (slope.abs() > 1e-9 && distance >= 0.0).then_some(distance)
    }

    pub fn meets_box(&self, bounds: &Aabb) -> bool {
        let (mut enters, mut leaves) = (0.0, f64::INFINITY);
        for axis in 0..3 {
            let [low, high] = [bounds.min, bounds.max].map(|side| side[axis] - self.origin[axis]);
            // The margin keeps a ray along a face, or through a flat box, from missing.
            let [a, b] = [low - 1e-9, high + 1e-9].map(|side| side / self.direction[axis]);
            (enters, leaves) = (a.min(b).max(enters), a.max(b).min(leaves));
        }
        enters <= leaves
    }
}
