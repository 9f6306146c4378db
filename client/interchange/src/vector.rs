//! The lengths of vectors.

use glam::{DMat3, DVec3, Vec3};

/// `vector` at unit length, untouched if it is that already.
pub fn unit(vector: [f32; 3]) -> Option<[f32; 3]> {
    let vector = Vec3::from(vector);
    if (vector.length_squared() - 1.0).abs() <= 1e-5 {
        return Some(vector.into());
    }
    Some(vector.as_dvec3().try_normalize()?.as_vec3().into())
}

/// The scale along each axis of a frame.
pub fn axis_lengths(frame: DMat3) -> DVec3 {
    DVec3::from([0, 1, 2].map(|axis| frame.col(axis).length()))
}
