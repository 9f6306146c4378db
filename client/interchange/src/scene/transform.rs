//! A node's pose as position, rotation and scale.

use glam::{DMat3, DMat4, DQuat, DVec3};
use jarvig_protocol::components::Transform;
use jarvig_protocol::{FieldKind, PropertyValue, limits};

use crate::file::schema;
use crate::report::Warnings;

/// The node's pose, with a usable rotation and no vanishing scale. A position or scale that is too
/// large is left for validation to refuse.
pub fn read(index: usize, node: &schema::Node, warnings: &mut Warnings) -> Transform {
    let mut warn = |cause: &str| warnings.add(format_args!("nodes/{index}"), cause);
    let matrix = node.matrix.as_deref().map(DMat4::from_cols_array);
    // Some exporters write an identity matrix beside the real pose.
    let transform = match matrix.filter(|&matrix| matrix != DMat4::IDENTITY) {
        Some(matrix) => {
            let (transform, is_exact) = decompose(matrix);
            if !is_exact {
                warn("the matrix has shear, so the nearest rotation and scale are used");
            }
            transform
        }
        None => Transform {
            position: node.translation,
            rotation: node.rotation.unwrap_or(DQuat::IDENTITY.to_array()),
            scale: node.scale.unwrap_or([1.0; 3]),
        },
    };
    mend(transform, warn)
}

/// Gives a pose a usable rotation and no vanishing scale.
pub fn mend(mut transform: Transform, mut warn: impl FnMut(&str)) -> Transform {
    transform.rotation = match FieldKind::Rotation.check(transform.rotation.into()) {
        Ok(PropertyValue::Vec4(unit)) => unit,
        _ => {
            warn("the rotation has no length, and is ignored");
            DQuat::IDENTITY.to_array()
        }
    };
    let least = limits::SCALE_MIN;
    if transform.scale.iter().any(|factor| factor.abs() < least) {
        warn(&format!(
            "a scale of zero, or nearly, is raised to {least:e}"
        ));
        for factor in transform.scale.iter_mut().filter(|f| f.abs() < least) {
            *factor = if *factor < 0.0 { -least } else { least };
        }
    }
    transform
}

/// The pose nearest to a matrix, and whether it is the same but for rounding.
fn decompose(matrix: DMat4) -> (Transform, bool) {
    let linear = DMat3::from_mat4(matrix);
    let mut axes = [linear.x_axis, linear.y_axis, linear.z_axis];
    let mut scale = axes.map(DVec3::length);
    if linear.determinant() < 0.0 {
        axes[0] = -axes[0];
        scale[0] = -scale[0];
    }
    let axes = axes.map(DVec3::normalize_or_zero);

    // Starting from the longest axes keeps the turn of a node that is flattened along the others.
    let mut order = [0, 1, 2];
    order.sort_by(|&a, &b| scale[b].abs().total_cmp(&scale[a].abs()));
    let [first, second, third] = order;
    let mut basis = DVec3::AXES;
    if axes[first] != DVec3::ZERO {
        basis[first] = axes[first];
        let across = axes[second].reject_from_normalized(axes[first]);
        basis[second] = if across.length() > 1e-6 {
            across.normalize()
        } else {
            axes[first].any_orthonormal_vector()
        };
        basis[third] = basis[(third + 1) % 3].cross(basis[(third + 2) % 3]);
    }

    let is_exact = (0..3).all(|i| axes[i] == DVec3::ZERO || axes[i].abs_diff_eq(basis[i], 1e-3));
    let transform = Transform {
        position: matrix.w_axis.truncate().into(),
        rotation: DQuat::from_mat3(&DMat3::from_cols(basis[0], basis[1], basis[2])).to_array(),
        scale,
    };
    (transform, is_exact)
}
