//! Bounding boxes.

use glam::{BVec3, DAffine3, DVec3};

/// A box along the axes of some frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aabb {
    /// The lowest corner.
    pub min: DVec3,
    /// The highest corner.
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

    /// Halfway between the corners.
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

    /// The length along each axis.
    pub fn size(&self) -> DVec3 {
        self.max - self.min
    }

    /// The box around both.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }

    /// The same box, moved.
    pub fn shifted(self, by: DVec3) -> Self {
        Self {
            min: self.min + by,
            max: self.max + by,
        }
    }

    /// The box around what a map makes of this one.
    #[inline]
    pub fn under(&self, map: &DAffine3) -> Self {
        let center = map.transform_point3(self.center());
        let half = map.matrix3.abs() * self.size() / 2.0;
        Self {
            min: center - half,
            max: center + half,
        }
    }

    /// Whether they overlap or touch.
    #[inline]
    pub fn meets(&self, other: &Self) -> bool {
        self.min.cmple(other.max).all() && other.min.cmple(self.max).all()
    }
}
