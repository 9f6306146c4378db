//! What editors see of each other: selections, cameras and drags. None of it is stored.
//!
//! Selections and the start and end of a drag travel on the edit stream. Cameras and a drag's
//! motion are [`PresenceUpdate`]s, in datagrams, of which the latest wins.

use glam::{DAffine3, DMat3, DQuat, DVec3};
use serde::{Deserialize, Serialize};

use crate::EntityUuid;
use crate::access::User;
use crate::components::Transform;

/// Identifies one connection of a colleague. One user may have several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PeerId(pub u64);

/// Someone else who is in the world.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Colleague {
    /// Their connection.
    pub peer_id: PeerId,
    /// Who they are.
    pub user: User,
    /// What they have selected, up to [`SHOWN_SELECTION`](crate::limits::SHOWN_SELECTION).
    pub selection: Vec<EntityUuid>,
    /// What they are dragging.
    pub drag: Option<Drag>,
    /// What the gesture that they are making would send, as encoded commands. Nobody has checked it.
    #[doc(hidden)]
    #[serde(with = "serde_bytes")]
    pub sketch: Vec<u8>,
}

/// Entities that someone is dragging. While it lasts, nobody else may move, reparent or
/// delete them or their ancestors.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Drag {
    /// Distinguishes it from the same client's other drags.
    pub number: u32,
    /// None is a descendant of another.
    pub entities: Vec<EntityUuid>,
    /// Whether copies are dragged away, and the entities stay. Such a drag blocks nobody's edits.
    pub copies: bool,
}

/// Where an editor looks from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Viewpoint {
    /// In the world, in metres.
    pub position: [f64; 3],
    /// A quaternion. The camera looks along its −Z.
    pub rotation: [f32; 4],
    /// How many metres an orthographic view is high. A perspective view has none.
    pub ortho_height: Option<f32>,
}

/// How far a drag has come, in the world's space: a stretch and a turn about a pivot, then a shift.
/// Colleagues get the pivot and the axes only where they have an effect.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DragDelta {
    /// The point that the stretch and the turn leave alone.
    pub pivot: [f64; 3],
    /// A quaternion that turns the world's axes into those of the stretch.
    pub axes: [f64; 4],
    /// The stretch along each of them. All three are positive.
    pub scale: [f64; 3],
    /// The turn, as a quaternion.
    pub rotation: [f64; 4],
    /// The shift.
    pub translation: [f64; 3],
}

/// What changes many times a second about one editor. A part that it lacks is as it was.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PresenceUpdate {
    /// Rises with each change, so that a datagram that comes out of order can be dropped.
    pub sequence: u64,
    /// Its camera.
    pub viewpoint: Option<Viewpoint>,
    /// The [number](Drag::number) of its drag, and how far that has come.
    pub drag: Option<(u32, DragDelta)>,
}

impl PresenceUpdate {
    /// Whether every number is finite and every quaternion of unit length. Others are dropped.
    pub fn is_valid(&self) -> bool {
        let is_turn = |q: [f64; 4]| (DQuat::from_array(q).length() - 1.0).abs() < 1e-3;
        let is_near = |v: [f64; 3]| v.iter().all(|x| x.abs() <= 1e15);
        let viewpoint = self.viewpoint.is_none_or(|view| {
            let height = view.ortho_height.unwrap_or(1.0);
            is_near(view.position)
                && is_turn(view.rotation.map(f64::from))
                && height.is_finite()
                && height > 0.0
        });
        viewpoint
            && self.drag.is_none_or(|(_, delta)| {
                [delta.pivot, delta.scale, delta.translation].map(is_near) == [true; 3]
                    && [delta.axes, delta.rotation].map(is_turn) == [true; 2]
                    && delta.scale.iter().all(|factor| *factor > 0.0)
            })
    }
}

impl Default for DragDelta {
    /// A drag that has not moved.
    fn default() -> Self {
        Self {
            pivot: [0.0; 3],
            axes: DQuat::IDENTITY.to_array(),
            scale: [1.0; 3],
            rotation: DQuat::IDENTITY.to_array(),
            translation: [0.0; 3],
        }
    }
}

impl DragDelta {
    /// Where the drag takes an entity that had the pose `local` in a frame at `parent`.
    ///
    /// Nothing is sheared: each of the entity's own axes keeps its direction in a stretch, and
    /// takes its new length. What the drag does not change comes back bit for bit.
    pub fn apply(&self, parent: &DAffine3, local: &Transform) -> Transform {
        let (turn, axes) = (self.rotation, self.axes);
        let [turn, axes] = [turn, axes].map(|q| DQuat::from_array(q).normalize());
        let (is_turned, is_stretched) = (turn != DQuat::IDENTITY, self.scale != [1.0; 3]);
        let stretch = |v: DVec3| axes * (axes.inverse() * v * DVec3::from(self.scale));
        let (mut pose, own) = (local.clone(), DQuat::from_array(local.rotation).normalize());

        let mut shift = DVec3::from(self.translation);
        if is_turned || is_stretched {
            let arm = parent.transform_point3(local.position.into()) - DVec3::from(self.pivot);
            shift += turn * (if is_stretched { stretch(arm) } else { arm }) - arm;
        }
        if shift != DVec3::ZERO {
            pose.position = (DVec3::from(local.position) + parent.matrix3.inverse() * shift).into();
        }
        if is_turned {
            // A rotation's axis is a pseudovector, which a mirror flips.
            let (axis, angle) = turn.to_axis_angle();
            let axis = parent.matrix3.transpose() * axis * parent.matrix3.determinant().signum();
            let turn = DQuat::from_axis_angle(axis.normalize_or(DVec3::Y), angle);
            pose.rotation = (turn * own).normalize().to_array();
        }
        if is_stretched {
            let in_world = parent.matrix3 * DMat3::from_quat(own);
            for (index, factor) in pose.scale.iter_mut().enumerate() {
                *factor *= stretch(in_world.col(index).normalize_or(DVec3::X)).length();
            }
        }
        pose
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_drag_does_in_the_world_what_it_says_under_any_even_parent() {
        let local = Transform {
            position: [1.0, 2.0, 3.0],
            rotation: DQuat::from_rotation_x(0.4).to_array(),
            scale: [1.0, 2.0, 0.5],
        };
        let (pivot, turn) = (DVec3::new(4.0, 0.0, 1.0), DQuat::from_rotation_y(1.0));
        let delta = DragDelta {
            pivot: pivot.into(),
            scale: [3.0; 3],
            rotation: turn.to_array(),
            translation: [0.5, 0.0, -2.0],
            ..DragDelta::default()
        };
        let end = pivot + DVec3::from(delta.translation);
        let expected = DAffine3::from_scale_rotation_translation(DVec3::splat(3.0), turn, end)
            * DAffine3::from_translation(-pivot);
        for scale in [DVec3::splat(2.0), DVec3::new(-2.0, 2.0, 2.0)] {
            let tilt = DQuat::from_rotation_z(0.7);
            let parent = DAffine3::from_scale_rotation_translation(scale, tilt, DVec3::ONE);
            let moved = parent * delta.apply(&parent, &local).to_affine();
            assert!(moved.abs_diff_eq(expected * parent * local.to_affine(), 1e-9));
            assert_eq!(DragDelta::default().apply(&parent, &local), local);
        }
    }

    #[test]
    fn a_stretch_in_the_worlds_axes_finds_the_entitys_own() {
        let local = Transform {
            rotation: DQuat::from_rotation_y(std::f64::consts::FRAC_PI_2).to_array(),
            ..Transform::default()
        };
        let delta = DragDelta {
            scale: [4.0, 1.0, 1.0],
            ..DragDelta::default()
        };
        let pose = delta.apply(&DAffine3::IDENTITY, &local);
        assert!(DVec3::from(pose.scale).abs_diff_eq(DVec3::new(1.0, 1.0, 4.0), 1e-12));
        assert_eq!(pose.rotation, local.rotation);
    }

    #[test]
    fn a_presence_update_with_a_nan_is_invalid() {
        let presence_update = |delta| PresenceUpdate {
            drag: Some((1, delta)),
            ..PresenceUpdate::default()
        };
        let still = DragDelta::default();
        assert!(presence_update(still).is_valid());
        let (translation, rotation, scale) = ([f64::NAN; 3], [0.0; 4], [0.0; 3]);
        assert!(
            !presence_update(DragDelta {
                translation,
                ..still
            })
            .is_valid()
        );
        assert!(!presence_update(DragDelta { rotation, ..still }).is_valid());
        assert!(!presence_update(DragDelta { scale, ..still }).is_valid());
    }
}
