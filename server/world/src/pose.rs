//! Keeping a pose in the world while its parent changes.

use glam::{DAffine3, DMat3, DQuat, DVec3};
use jarvig_protocol::components::Transform;
use jarvig_protocol::limits::{POSITION, SCALE_MAX, SCALE_MIN};

/// A local pose in a new parent's frame.
pub(crate) struct Rebased {
    pub local: Transform,
    /// The exact pose needs shear, so rotation and scale are the nearest there are.
    pub sheared: bool,
}

/// `local` as seen through `change`, the map from the old parent's frame to the new one's. The
/// position and the scale may be out of range, or not finite.
pub(crate) fn rebase(change: &DAffine3, local: &Transform) -> Rebased {
    let exact = *change * local.to_affine();
    let position = exact.translation.to_array();
    if change.matrix3 == DMat3::IDENTITY {
        return Rebased {
            local: Transform {
                position,
                ..local.clone()
            },
            sheared: false,
        };
    }

    // Mirrored axes stay mirrored; if the handedness changes, X takes the difference.
    let old_scale = DVec3::from(local.scale);
    let mut signs = old_scale.signum();
    signs.x *= change.matrix3.determinant().signum();
    let linear = exact.matrix3 * DMat3::from_diagonal(signs);

    let axes = [linear.x_axis, linear.y_axis, linear.z_axis];
    let [x, y, z] = axes.map(|axis| axis / axis.length());
    let sheared = [x.dot(y), y.dot(z), z.dot(x)]
        .iter()
        .any(|cos| cos.abs() > 1e-6);
    let rotation = if sheared {
        nearest_rotation(linear)
    } else {
        DMat3::from_cols(x, y, z)
    };
    let scale = signs * DVec3::from([0, 1, 2].map(|i| rotation.col(i).dot(axes[i])));

    // Under enough tiny or huge ancestors, an axis has no direction that an f64 can hold.
    if !(rotation.is_finite() && scale.is_finite()) {
        let lengths = DVec3::from(axes.map(DVec3::length));
        return Rebased {
            local: Transform {
                position,
                rotation: local.rotation,
                scale: (lengths * old_scale.signum()).to_array(),
            },
            sheared: false,
        };
    }

    // Rounding would otherwise turn a scale of 1 into 0.9999999999999999.
    let unchanged = (scale / old_scale - 1.0).abs().cmplt(DVec3::splat(1e-12));
    let scale = DVec3::select(unchanged, old_scale, scale).to_array();
    let rotation = DQuat::from_mat3(&rotation).normalize();
    // Of the two quaternions for a turn, take the one nearer to what was there.
    let old_rotation = DQuat::from_array(local.rotation).normalize();
    let rotation = rotation * rotation.dot(old_rotation).signum();
    let rotation = if rotation.abs_diff_eq(old_rotation, 1e-14) {
        local.rotation
    } else {
        rotation.to_array()
    };
    Rebased {
        local: Transform {
            position,
            rotation,
            scale,
        },
        sheared,
    }
}

/// Brings each factor's size into range, and says whether that took more than rounding.
pub(crate) fn clamp_scale(pose: &mut Transform) -> bool {
    let mut has_changed = false;
    for factor in &mut pose.scale {
        let exact = if factor.is_nan() { f64::MAX } else { *factor };
        *factor = exact.abs().clamp(SCALE_MIN, SCALE_MAX).copysign(exact);
        has_changed |= (exact / *factor - 1.0).abs() > 1e-9;
    }
    has_changed
}

/// Brings the position into range, and says whether it was outside.
pub(crate) fn clamp_position(pose: &mut Transform) -> bool {
    let exact = pose.position;
    pose.position = exact.map(|x| match x.is_nan() {
        true => 0.0,
        false => x.clamp(-POSITION, POSITION),
    });
    pose.position != exact
}

/// The rotation in the polar decomposition of a matrix whose determinant is positive, by Newton's
/// iteration. Scaling each step by the determinant makes it converge in about ten.
fn nearest_rotation(mut matrix: DMat3) -> DMat3 {
    for _ in 0..40 {
        let scaled = matrix / matrix.determinant().cbrt();
        let next = (scaled + scaled.inverse().transpose()) * 0.5;
        if next.abs_diff_eq(matrix, 1e-15) {
            break;
        }
        matrix = next;
    }
    matrix
}
