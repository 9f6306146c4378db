//! The colliders that go by their size, and not by what their entity draws.

use glam::{DAffine3, DVec3};
use jarvig_schema::AssetUuid;
use jarvig_schema::builtin::{CUBE, CYLINDER, SPHERE};
use jarvig_schema::components::{Collider, ColliderShape};

/// A shape that is centred on its entity, in metres of that frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SizedShape {
    /// With its width, height and depth.
    Box(DVec3),
    /// Upright. A sphere is one whose ends coincide.
    Capsule {
        /// Half of its width.
        radius: f64,
        /// From its middle to the centre of each round end.
        half_length: f64,
    },
}

impl SizedShape {
    /// `None` for the shapes that have no use for a size.
    pub fn of(collider: &Collider) -> Option<Self> {
        let size = DVec3::from(collider.size);
        let width = match collider.shape {
            ColliderShape::Box => return Some(Self::Box(size)),
            ColliderShape::Sphere => size.max_element(),
            ColliderShape::Capsule => size.x.max(size.z),
            _ => return None,
        };
        Some(Self::Capsule {
            radius: width / 2.0,
            half_length: (size.y - width).max(0.0) / 2.0,
        })
    }

    /// The size of the box around it.
    pub fn size(self) -> DVec3 {
        match self {
            Self::Box(size) => size,
            Self::Capsule {
                radius,
                half_length,
            } => (DVec3::Y * half_length + radius) * 2.0,
        }
    }

    /// The built-in meshes that together fill it, each with its map into the entity's frame.
    pub fn parts(self) -> Vec<(AssetUuid, DAffine3)> {
        let Self::Capsule {
            radius,
            half_length,
        } = self
        else {
            return vec![(CUBE, DAffine3::from_scale(self.size()))];
        };
        let across = DVec3::splat(2.0 * radius);
        let ball = |y| DAffine3::from_translation(DVec3::Y * y) * DAffine3::from_scale(across);
        let mut parts = vec![(SPHERE, ball(half_length))];
        if half_length > 0.0 {
            let shaft = DAffine3::from_scale(across.with_y(2.0 * half_length));
            parts.extend([(SPHERE, ball(-half_length)), (CYLINDER, shaft)]);
        }
        parts
    }
}
