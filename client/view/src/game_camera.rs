//! What an entity's Camera component sees.

use glam::{DAffine3, DMat3, DQuat, DVec2, DVec3};
use jarvig_protocol::FrameId;
use jarvig_protocol::components::{self, Projection};
use jarvig_protocol::snapshot::RenderSceneSnapshot;
use jarvig_render::{Camera, Lens, Projection as RenderProjection};

/// The shape that is shown of a camera that follows the screen.
const USUAL_ASPECT: f64 = 16.0 / 9.0;

/// A Camera, placed in the world. As in glTF, its entity's scale does not affect it.
#[derive(Clone, Debug, PartialEq)]
pub struct GameCamera {
    pub position: DVec3,
    pub orientation: DQuat,
    settings: components::Camera,
}

impl GameCamera {
    /// `None` if the frame's entity has no Camera, or its pose overflows.
    pub fn in_frame(snapshot: &RenderSceneSnapshot, frame: FrameId) -> Option<Self> {
        Self::new(snapshot.data(frame)?, snapshot.world_pose(frame)?)
    }

    fn new(settings: components::Camera, world: &DAffine3) -> Option<Self> {
        let back = world.matrix3.z_axis.try_normalize()?;
        let right = world.matrix3.y_axis.cross(back).try_normalize()?;
        world.translation.is_finite().then(|| Self {
            position: world.translation,
            orientation: DQuat::from_mat3(&DMat3::from_cols(right, back.cross(right), back)),
            settings,
        })
    }

    /// Its picture's width over its height, unless that follows the screen.
    pub fn own_aspect(&self) -> Option<f64> {
        match self.settings.projection {
            Projection::Perspective => {
                Some(self.settings.aspect_ratio).filter(|ratio| *ratio > 0.0)
            }
            Projection::Orthographic => Some(self.settings.xmag / self.settings.ymag),
        }
    }

    /// Its own, or else that of a usual screen.
    pub fn aspect(&self) -> f64 {
        self.own_aspect().unwrap_or(USUAL_ASPECT)
    }

    /// The size of its picture, in the middle of a view.
    pub fn frame_within(&self, view: DVec2) -> DVec2 {
        (self.own_aspect()).map_or(view, |aspect| {
            view.min(DVec2::new(view.y * aspect, view.x / aspect))
        })
    }

    /// What the renderer draws a view of this size from, so that all of its picture shows.
    pub fn camera(&self, view: DVec2) -> Camera {
        let (settings, margin) = (&self.settings, view.y / self.frame_within(view).y);
        Camera {
            position: self.position,
            orientation: self.orientation,
            projection: match settings.projection {
                Projection::Perspective => RenderProjection::Perspective,
                Projection::Orthographic => RenderProjection::Orthographic {
                    height: 2.0 * settings.ymag * margin,
                },
            },
            lens: Lens {
                fov_y: 2.0 * ((settings.yfov / 2.0).tan() * margin).atan(),
                near: Some(settings.znear),
                far: Some(settings.zfar).filter(|far| *far > 0.0),
            },
            ..Camera::default()
        }
    }

    /// The corners of its picture at a depth, in the world, clockwise from the top left.
    pub fn corners(&self, depth: f64) -> [DVec3; 4] {
        let up = match self.settings.projection {
            Projection::Perspective => (self.settings.yfov / 2.0).tan() * depth,
            Projection::Orthographic => self.settings.ymag,
        };
        [[-1.0, 1.0], [1.0, 1.0], [1.0, -1.0], [-1.0, -1.0]].map(|[x, y]| {
            self.position + self.orientation * DVec3::new(x * up * self.aspect(), y * up, -depth)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_of_its_picture_shows_in_a_view_of_any_shape_whatever_its_scale() {
        let turn = DQuat::from_rotation_y(0.7) * DQuat::from_rotation_z(0.3);
        let world =
            DAffine3::from_scale_rotation_translation(DVec3::new(-2.0, 3.0, 9.0), turn, DVec3::X);
        for projection in [Projection::Perspective, Projection::Orthographic] {
            let settings = components::Camera {
                projection,
                aspect_ratio: 2.0,
                ymag: 4.0,
                ..components::Camera::default()
            };
            let camera = GameCamera::new(settings, &world).unwrap();
            for (size, top_left) in [
                ([400.0, 400.0], [0.0, 100.0]),
                ([400.0, 100.0], [100.0, 0.0]),
            ] {
                let view = crate::Projection::new(camera.camera(size.into()), size.into());
                let at = view.place(camera.corners(5.0)[0]).unwrap();
                assert!(
                    at.abs_diff_eq(top_left.into(), 1e-6),
                    "{projection:?}: {at}"
                );
            }
        }
    }
}
