//! Boxes and rays.

use glam::{BVec3, DAffine3, DVec3};

/// A box along the axes of some frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aabb {
    pub min: DVec3,
    pub max: DVec3,
}

impl Aabb {
    /// The origin alone.
    pub const POINT: Self = Self {
        min: DVec3::ZERO,
        max: DVec3::ZERO,
    };

    /// The box around those of the points that are finite, if any is.
    pub fn around(points: impl IntoIterator<Item = DVec3>) -> Option<Self> {
        let finite = points.into_iter().filter(|point| point.is_finite());
        let boxes = finite.map(|at| Self { min: at, max: at });
        boxes.reduce(Self::union)
    }

    pub fn center(&self) -> DVec3 {
        self.min.midpoint(self.max)
    }

    /// Bits 0, 1 and 2 of an index choose the far side along x, y and z.
    pub fn corners(&self) -> [DVec3; 8] {
        std::array::from_fn(|index| {
            let far = BVec3::new(index & 1 != 0, index & 2 != 0, index & 4 != 0);
            DVec3::select(far, self.max, self.min)
        })
    }

    pub fn size(&self) -> DVec3 {
        self.max - self.min
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }

    pub fn shifted(self, by: DVec3) -> Self {
        Self {
            min: self.min + by,
            max: self.max + by,
        }
    }

    /// The box around what a map makes of this one.
    pub fn under(&self, map: &DAffine3) -> Self {
        let center = map.transform_point3(self.center());
        let half = map.matrix3.abs() * self.size() / 2.0;
        Self {
            min: center - half,
            max: center + half,
        }
    }

    pub fn meets(&self, other: &Self) -> bool {
        self.min.cmple(other.max).all() && other.min.cmple(self.max).all()
    }

    pub fn is_hit_by(&self, ray: &Ray) -> bool {
        let (mut enters, mut leaves) = (0.0, f64::INFINITY);
        for axis in 0..3 {
            let [low, high] = [self.min, self.max].map(|side| side[axis] - ray.origin[axis]);
            // The margin keeps a ray along a face, or through a flat box, from missing.
            let [a, b] = [low - 1e-9, high + 1e-9].map(|side| side / ray.direction[axis]);
            (enters, leaves) = (a.min(b).max(enters), a.max(b).min(leaves));
        }
        enters <= leaves
    }
}

/// The twelve edges between [corners](Aabb::corners).
pub fn edges(corners: [DVec3; 8]) -> impl Iterator<Item = [DVec3; 2]> {
    let pairs = (0..8).flat_map(|from| [1, 2, 4].map(|axis| [from, from | axis]));
    (pairs.filter(|[from, to]| from != to)).map(move |ends| ends.map(|end| corners[end]))
}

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
}
