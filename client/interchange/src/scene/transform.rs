//! A node's pose as position, rotation and scale.

use glam::{DAffine3, DMat3, DMat4, DQuat, DVec3};
use jarvig_protocol::components::Transform;
use jarvig_protocol::{FieldKind, PropertyValue, limits};

use crate::file::schema;
use crate::report::Warnings;

/// A node's pose. A sheared matrix takes two, of which one stands inside the other.
pub struct NodePose {
    /// Its scale may be too small for an entity: see [`placeable`].
    pub own: Transform,
    pub shear: Option<Box<Transform>>,
}

impl NodePose {
    /// The map into the parent's frame that the node's entities give.
    pub fn to_affine(&self) -> DAffine3 {
        let poses = self.shear.as_deref().into_iter().chain([&self.own]);
        let maps = poses.map(|pose| placeable(pose.clone(), |_| {}).to_affine());
        maps.fold(DAffine3::IDENTITY, |outer, inner| outer * inner)
    }
}

/// The node's pose, with a usable rotation. A position or scale that is too large is left for
/// validation to refuse.
pub fn read(index: usize, node: &schema::Node, warnings: &mut Warnings) -> NodePose {
    let mut warn = |cause: &str| warnings.add(format_args!("nodes/{index}"), cause);
    let matrix = node.matrix.as_deref().map(DMat4::from_cols_array);
    // Some exporters write an identity matrix beside the real pose.
    let (own, shear) = match matrix.filter(|&matrix| matrix != DMat4::IDENTITY) {
        Some(matrix) => match decompose(matrix) {
            (transform, true) => (transform, None),
            (_, false) => {
                let [outer, inner] = split_shear(matrix);
                (inner, Some(Box::new(mend_rotation(outer, &mut warn))))
            }
        },
        None => {
            let transform = Transform {
                position: node.translation,
                rotation: node.rotation.unwrap_or(DQuat::IDENTITY.to_array()),
                scale: node.scale.unwrap_or([1.0; 3]),
            };
            (transform, None)
        }
    };
    let own = mend_rotation(own, warn);
    NodePose { own, shear }
}

/// Gives a pose a usable rotation.
pub fn mend_rotation(mut transform: Transform, mut warn: impl FnMut(&str)) -> Transform {
    transform.rotation = match FieldKind::Rotation.check(transform.rotation.into()) {
        Ok(PropertyValue::Vec4(unit)) => unit,
        _ => {
            warn("the rotation has no length, and is ignored");
            DQuat::IDENTITY.to_array()
        }
    };
    transform
}

/// Raises any scale factor that is too near zero for an entity.
pub fn placeable(mut transform: Transform, mut warn: impl FnMut(&str)) -> Transform {
    let least = limits::SCALE_MIN;
    if transform.scale.iter().any(|factor| factor.abs() < least) {
        let cause = format!("a scale of zero, or nearly, is raised to {least:e}");
        warn(&cause);
        for factor in transform.scale.iter_mut().filter(|f| f.abs() < least) {
            *factor = if *factor < 0.0 { -least } else { least };
        }
    }
    transform
}

/// An outer and an inner pose whose product is the matrix, by its singular value decomposition.
/// The inner one has the lengths of the axes.
fn split_shear(matrix: DMat4) -> [Transform; 2] {
    /// Jacobi's method reaches full precision on three axes in about five.
    const SWEEPS: usize = 10;
    let axes = [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(glam::DVec4::truncate);
    let [x, y, z] = axes.map(DVec3::normalize_or_zero);
    let (mut linear, mut turn) = (DMat3::from_cols(x, y, z), DQuat::IDENTITY);
    // Each step sets two axes at right angles by the smaller turn; the larger would swap them.
    for about in (0..3).cycle().take(3 * SWEEPS) {
        let [a, b] = [1, 2].map(|step| linear.col((about + step) % 3));
        if a.dot(b).abs() > 1e-15 {
            let angle = (2.0 * a.dot(b) / (a.length_squared() - b.length_squared())).atan() / 2.0;
            let step = DQuat::from_axis_angle(DVec3::AXES[about], angle);
            (linear, turn) = (linear * DMat3::from_quat(step), turn * step);
        }
    }
    let outer = Transform {
        position: matrix.w_axis.truncate().into(),
        ..decompose(DMat4::from_mat3(linear)).0
    };
    let inner = Transform {
        position: [0.0; 3],
        rotation: turn.normalize().inverse().to_array(),
        scale: axes.map(DVec3::length),
    };
    [outer, inner]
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
