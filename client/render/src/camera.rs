//! Where a picture is taken from.

use bytemuck::{Pod, Zeroable};
use glam::{DMat3, DMat4, DQuat, DVec2, DVec3, DVec4, UVec2};

use crate::instance_flags::VISIBLE;
use crate::position::Position;

/// How a camera flattens the world.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Projection {
    /// With the vertical field of its [`Lens`].
    #[default]
    Perspective,
    /// Along parallel rays. Unless its [`Lens`] clips, it sees 4 km, or 50 times its height, both
    /// ahead and behind.
    Orthographic {
        /// From the bottom of the view to its top, in metres.
        height: f64,
    },
}

/// How wide and how deep a camera sees.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lens {
    /// The vertical field of view in perspective, in radians.
    pub fov_y: f64,
    /// The distance of the near plane, in metres. Without one, a perspective camera has
    /// [`Camera::NEAR`].
    pub near: Option<f64>,
    /// The distance of the far plane. In perspective it leaves out only whole instances.
    pub far: Option<f64>,
}

impl Default for Lens {
    fn default() -> Self {
        Self {
            fov_y: Camera::FOV_Y,
            near: None,
            far: None,
        }
    }
}

impl Lens {
    /// The near plane in perspective, which cannot pass through the eye.
    pub fn perspective_near(&self) -> f64 {
        self.near.map_or(Camera::NEAR, |near| near.max(1e-4))
    }
}

/// A point of view.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Camera {
    /// In the world, in metres.
    pub position: DVec3,
    /// It looks along its −Z, with its +Y up.
    pub orientation: DQuat,
    /// In stops: radiance is multiplied by two to this power.
    pub exposure: f32,
    /// Whether each picture is metered. `exposure` is then added to what the meter chooses.
    pub auto_exposure: bool,
    /// Perspective or orthographic.
    pub projection: Projection,
    /// Its field of view and its clipping planes.
    pub lens: Lens,
}

impl Camera {
    /// The vertical field of view of the default lens, in radians.
    pub const FOV_Y: f64 = std::f64::consts::FRAC_PI_3;
    /// The distance of its near plane, in metres. It has no far plane.
    pub const NEAR: f64 = 0.1;

    /// An upright camera at `eye`. Looking straight up or down, it has +X to its right; with
    /// `target` at `eye`, it looks along −Z.
    pub fn looking_at(eye: DVec3, target: DVec3) -> Camera {
        let back = (eye - target).try_normalize().unwrap_or(DVec3::Z);
        Camera {
            position: eye,
            orientation: DQuat::from_mat3(&upright_axes(back)),
            ..Camera::default()
        }
    }

    pub(crate) fn gain(&self) -> f32 {
        self.exposure.clamp(-100.0, 100.0).exp2()
    }

    /// The eye that fills a view of this size.
    pub(crate) fn eye(&self, size: [u32; 2]) -> Eye {
        let rotation = DVec4::from(self.orientation).try_normalize();
        let axes = DMat3::from_quat(rotation.map_or(DQuat::IDENTITY, DQuat::from_vec4));
        let height = match self.projection {
            Projection::Perspective => (self.lens.fov_y / 2.0).tan(),
            Projection::Orthographic { height } => height.clamp(1e-4, 1e13) / 2.0,
        };
        let width = height * f64::from(size[0]) / f64::from(size[1]);
        let rays = axes * DMat3::from_diagonal(DVec3::new(width, height, -1.0));
        self.eye_with(self.position, rays, (height * 100.0).max(4000.0))
    }

    /// `reach` is how far an orthographic one sees where its lens does not say.
    fn eye_with(&self, origin: DVec3, rays: DMat3, reach: f64) -> Eye {
        let Lens { near, far, .. } = self.lens;
        match self.projection {
            Projection::Perspective => Eye {
                farthest: far,
                ..Eye::perspective_from(self.lens.perspective_near(), origin, rays)
            },
            Projection::Orthographic { .. } => {
                let near = near.unwrap_or(-reach);
                let far = far.unwrap_or(near + 2.0 * reach).max(near + 1e-3);
                Eye::orthographic(origin, rays, [near, far])
            }
        }
    }

    /// The eye that sees one pixel of a view.
    pub(crate) fn eye_through(&self, size: [u32; 2], pixel: [u32; 2]) -> Eye {
        let eye = self.eye(size);
        let half = UVec2::from(size).as_dvec2().recip();
        let center = (UVec2::from(pixel).as_dvec2() * 2.0 + 1.0) * half - 1.0;
        let aside = eye.rays * (center * DVec2::new(1.0, -1.0)).extend(0.0);
        let mut rays = eye.rays * DMat3::from_diagonal(half.extend(1.0));
        match eye.ortho_range {
            Some(ortho_range) => self.eye_with(self.position + aside, rays, ortho_range),
            None => {
                rays.z_axis += aside;
                self.eye_with(self.position, rays, 0.0)
            }
        }
    }
}

/// The frustum of one pass: a view, a probe's face, a shadow map or a picked pixel.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Eye {
    pub origin: DVec3,
    /// Into clip space from offsets to `origin`. Depth is reversed: 1 is nearest.
    pub clip_from_relative: DMat4,
    /// Takes (x, y, 1) on the screen to a point one metre ahead.
    pub rays: DMat3,
    /// If its rays are parallel, half of the depth that it sees.
    pub ortho_range: Option<f64>,
    /// The pass draws only instances that have all of these flags.
    pub required_flags: u32,
    /// The pass draws no instance whose bounds are smaller.
    pub smallest_radius: f64,
    /// Nor one that is smaller than this and encloses `origin`.
    pub bulb_radius: f64,
    /// Nor one that is farther ahead than this.
    pub farthest: Option<f64>,
    /// Nor one outside this part of the screen, given by its lowest and highest corners.
    pub window: [DVec2; 2],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct EyeUniform {
    clip_from_relative: [f32; 16],
    planes: [[f32; 4]; 6],
    rays: [[f32; 4]; 3],
    cell: [i32; 3],
    required_flags: u32,
    offset: [f32; 3],
    smallest_radius: f32,
    ortho_range: f32,
    bulb_radius: f32,
    section: f32,
    shading: u32,
}

impl Eye {
    /// The window that is all of the screen.
    pub const WHOLE: [DVec2; 2] = [DVec2::NEG_ONE, DVec2::ONE];

    pub fn perspective(origin: DVec3, rays: DMat3) -> Self {
        Self::perspective_from(Camera::NEAR, origin, rays)
    }

    /// With its near plane `near` metres ahead.
    pub fn perspective_from(near: f64, origin: DVec3, rays: DMat3) -> Self {
        let screen = rays.inverse();
        let [x, y, w] = [0, 1, 2].map(|row| screen.row(row).extend(0.0));
        Self {
            origin,
            clip_from_relative: DMat4::from_cols(x, y, DVec4::W * near, w).transpose(),
            rays,
            ortho_range: None,
            required_flags: VISIBLE,
            smallest_radius: 0.0,
            bulb_radius: 0.0,
            farthest: None,
            window: Self::WHOLE,
        }
    }

    fn orthographic(origin: DVec3, rays: DMat3, [near, far]: [f64; 2]) -> Self {
        let (screen, ortho_range) = (rays.inverse(), (far - near) / 2.0);
        let [x, y] = [0, 1].map(|row| screen.row(row).extend(0.0));
        let z = (-screen.row(2)).extend(far) / (far - near);
        Self {
            clip_from_relative: DMat4::from_cols(x, y, z, DVec4::W).transpose(),
            ortho_range: Some(ortho_range),
            ..Self::perspective(origin, rays)
        }
    }

    /// The frustum's planes, facing inward and not normalised.
    pub fn planes(&self) -> [DVec4; 6] {
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| self.clip_from_relative.row(row));
        let far = self.farthest.map_or(z, |far| DVec4::W * far - w);
        let [low, high] = self.window;
        let (left, right) = (x - w * low.x, w * high.x - x);
        [left, right, y - w * low.y, w * high.y - y, far, w - z]
    }

    pub fn uniform(&self) -> EyeUniform {
        let Position { cell, offset } = Position::of(self.origin).unwrap_or_default();
        EyeUniform {
            clip_from_relative: self.clip_from_relative.as_mat4().to_cols_array(),
            planes: self.planes().map(|plane| plane.as_vec4().into()),
            rays: padded(self.rays),
            cell,
            required_flags: self.required_flags,
            offset,
            smallest_radius: self.smallest_radius as f32,
            ortho_range: self.ortho_range.unwrap_or(0.0) as f32,
            bulb_radius: self.bulb_radius as f32,
            section: f32::MAX,
            shading: 0,
        }
    }

    /// With a shading, as its number, and the height of a section.
    pub fn styled_uniform(&self, shading: u32, section: Option<f64>) -> EyeUniform {
        EyeUniform {
            section: section.map_or(f32::MAX, |height| (height - self.origin.y) as f32),
            shading,
            ..self.uniform()
        }
    }
}

/// The same plane, with a normal of unit length.
pub(crate) fn normalized(plane: DVec4) -> DVec4 {
    plane / plane.truncate().length()
}

/// Right, up and `back`, of which the first is level.
pub(crate) fn upright_axes(back: DVec3) -> DMat3 {
    let right = DVec3::Y.cross(back).try_normalize().unwrap_or(DVec3::X);
    DMat3::from_cols(right, back.cross(right), back)
}

/// A matrix as WGSL lays out a `mat3x3f`.
pub(crate) fn padded(matrix: DMat3) -> [[f32; 4]; 3] {
    [0, 1, 2].map(|column| matrix.col(column).as_vec3().extend(0.0).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_camera_faces_its_target_even_straight_up_or_down() {
        for target in [DVec3::Y, DVec3::NEG_Y, DVec3::Z, DVec3::new(1.0, 2.0, -3.0)] {
            let orientation = Camera::looking_at(DVec3::ZERO, target).orientation;
            assert!((orientation * DVec3::NEG_Z).abs_diff_eq(target.normalize(), 1e-12));
            assert!((orientation * DVec3::X).y.abs() < 1e-12);
        }
        let nowhere = Camera::looking_at(DVec3::ONE, DVec3::ONE);
        assert_eq!(nowhere.orientation, DQuat::IDENTITY);
    }
}
