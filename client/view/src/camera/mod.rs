//! The editor's cameras. They are this editor's own state: no entity, and no part of the world.

mod controls;
#[cfg(test)]
mod tests;

use std::f64::consts::FRAC_PI_2;
use std::ops::RangeInclusive;

use glam::{DQuat, DVec2, DVec3, EulerRot, Quat};
use jarvig_protocol::presence::Viewpoint;
use jarvig_protocol::{Aabb, limits};
use jarvig_render::{Camera, Lens, Projection as RenderProjection};
use serde::{Deserialize, Serialize};

pub use self::controls::{Motion, ViewId, ViewMode};
use super::projection::Projection;

/// In stops.
pub const EXPOSURES: RangeInclusive<f32> = -20.0..=20.0;
pub const RADIANS_PER_POINT: f64 = 0.005;
/// How much one notch of the wheel changes a speed or a distance.
pub const WHEEL_FACTOR: f64 = 1.2;
/// How much faster Shift flies.
const FAST_FACTOR: f64 = 4.0;
/// Nearer than this, the pivot is pushed along, so that a dolly never grinds to a halt.
const NEAREST_PIVOT: f64 = 0.5;

/// An upright camera that looks at a pivot. A flat view shows the same pivot at the same size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EditorCamera {
    pub mode: ViewMode,
    pub auto_exposure: bool,
    /// Of the view as it was last shown, in points.
    pub size: DVec2,
    position: DVec3,
    yaw: f64,
    pitch: f64,
    pivot_distance: f64,
    /// In metres a second.
    speed: f64,
    exposure: f32,
    mount: Option<Mount>,
}

/// What a view takes from a game's camera that it looks through.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Mount {
    roll: f64,
    projection: RenderProjection,
    lens: Lens,
}

/// A camera, as it is stored.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CameraSettings {
    #[serde(rename = "lens")]
    mode: ViewMode,
    position: [f64; 3],
    yaw: f64,
    pitch: f64,
    pivot_distance: f64,
    speed: f64,
    exposure: f32,
    auto_exposure: bool,
}

fn turned([yaw, pitch]: [f64; 2]) -> DQuat {
    DQuat::from_euler(EulerRot::YXZ, yaw, pitch, 0.0)
}

/// How many metres a view is high for each metre of depth.
fn spread() -> f64 {
    2.0 * (Camera::FOV_Y / 2.0).tan()
}

impl EditorCamera {
    /// Close to the origin: the main view looks along −Z, and the others from the side.
    pub fn home(view: ViewId) -> Self {
        let mut camera = Self {
            mode: view.mode(),
            auto_exposure: false,
            size: DVec2::splat(600.0),
            position: DVec3::ZERO,
            yaw: 0.0,
            pitch: 0.0,
            pivot_distance: 1.0,
            speed: 4.0,
            exposure: 0.0,
            mount: None,
        };
        camera.go_home(view);
        camera
    }

    pub fn go_home(&mut self, view: ViewId) {
        let eye = match view {
            ViewId::Main => DVec3::new(0.9, 0.8, 2.2),
            _ => DVec3::new(10.0, 2.6, 1.2),
        };
        self.look_at(eye, DVec3::new(0.0, 0.2, -2.8));
    }

    pub fn look_at(&mut self, eye: DVec3, pivot: DVec3) {
        let back = eye - pivot;
        self.yaw = back.x.atan2(back.z);
        self.pitch = -back.normalize_or(DVec3::Z).y.clamp(-1.0, 1.0).asin();
        self.set_distance(back.length());
        self.go_to(eye);
    }

    /// Looks in perspective from a place, with this yaw and pitch.
    pub fn stand(&mut self, eye: DVec3, [yaw, pitch]: [f64; 2]) {
        (self.mode, self.yaw, self.pitch) = (ViewMode::Perspective, yaw, pitch);
        self.go_to(eye);
    }

    /// Stands, tilts and sees as another camera does, and keeps its own exposure and speed.
    pub fn mount(&mut self, camera: &Camera) {
        let [right, _, back] = DVec3::AXES.map(|axis| camera.orientation * axis);
        let level = back.x.hypot(back.z);
        // Straight up or down, a roll is the same as a yaw.
        let yaw = match level > 1e-6 {
            true => back.x.atan2(back.z),
            false => (-right.z).atan2(right.x),
        };
        let angles = [yaw, -back.y.atan2(level)];
        self.stand(camera.position, angles);
        let tilted = turned(angles).inverse() * right;
        self.mount = Some(Mount {
            roll: tilted.y.atan2(tilted.x),
            projection: camera.projection,
            lens: camera.lens,
        });
    }

    /// What the renderer draws from.
    pub fn camera(&self) -> Camera {
        let (position, projection) = match self.flat_height() {
            Some(height) => (self.pivot(), RenderProjection::Orthographic { height }),
            None => (self.position, RenderProjection::Perspective),
        };
        Camera {
            position,
            projection: self.mount.map_or(projection, |mount| mount.projection),
            lens: self.mount.map_or(Lens::default(), |mount| mount.lens),
            orientation: self.orientation(),
            exposure: self.exposure,
            auto_exposure: self.auto_exposure,
        }
    }

    pub fn projection(&self) -> Projection {
        Projection::new(self.camera(), self.size)
    }

    /// What colleagues are shown. A flat view stands as far back as a perspective one would.
    pub fn viewpoint(&self) -> Viewpoint {
        let position = match self.mode {
            ViewMode::Perspective => self.position,
            _ => self.pivot() + self.orientation() * DVec3::Z * self.pivot_distance,
        };
        Viewpoint {
            position: position.into(),
            rotation: self.orientation().as_quat().to_array(),
            ortho_height: self.flat_height().map(|height| height as f32),
        }
    }

    /// Looks as a colleague does.
    pub fn adopt(&mut self, viewpoint: &Viewpoint) {
        let rotation = Quat::from_array(viewpoint.rotation).as_dquat().normalize();
        let (right, back) = (rotation * DVec3::X, rotation * DVec3::Z);
        self.yaw = (-right.z).atan2(right.x);
        self.pitch = -back.y.atan2(back.x.hypot(back.z));
        self.go_to(viewpoint.position.into());
        self.mode = ViewMode::Perspective;
        if let Some(height) = viewpoint.ortho_height {
            self.set_distance(f64::from(height) / spread());
            self.mode = [ViewMode::Side, ViewMode::Top, ViewMode::Front][back.abs().max_position()];
        }
    }

    pub fn settings(&self) -> CameraSettings {
        CameraSettings {
            mode: self.mode,
            position: self.position.into(),
            yaw: self.yaw,
            pitch: self.pitch,
            pivot_distance: self.pivot_distance,
            speed: self.speed,
            exposure: self.exposure,
            auto_exposure: self.auto_exposure,
        }
    }

    pub fn restore(&mut self, settings: &CameraSettings) {
        (self.mode, self.auto_exposure) = (settings.mode, settings.auto_exposure);
        (self.yaw, self.pitch) = (settings.yaw, settings.pitch.clamp(-FRAC_PI_2, FRAC_PI_2));
        self.go_to(settings.position.into());
        self.set_distance(settings.pivot_distance);
        self.set_speed(settings.speed);
        self.set_exposure(settings.exposure);
    }

    pub fn speed(&self) -> f64 {
        self.speed
    }

    fn set_speed(&mut self, speed: f64) {
        self.speed = speed.clamp(0.05, 1e5);
    }

    fn set_distance(&mut self, distance: f64) {
        self.pivot_distance = distance.clamp(0.01, limits::POSITION);
    }

    pub fn set_exposure(&mut self, stops: f32) {
        if stops.is_finite() {
            self.exposure = stops.clamp(*EXPOSURES.start(), *EXPOSURES.end());
        }
    }

    fn flat_height(&self) -> Option<f64> {
        (self.mode != ViewMode::Perspective).then(|| self.pivot_distance * spread())
    }

    pub fn orientation(&self) -> DQuat {
        let upright = turned(self.mode.angles().unwrap_or([self.yaw, self.pitch]));
        (self.mount).map_or(upright, |mount| {
            upright * DQuat::from_rotation_z(mount.roll)
        })
    }

    /// From the position to the pivot, whatever the mode.
    fn forward(&self) -> DVec3 {
        turned([self.yaw, self.pitch]) * DVec3::NEG_Z
    }

    pub fn pivot(&self) -> DVec3 {
        self.position + self.forward() * self.pivot_distance
    }

    fn go_to(&mut self, position: DVec3) {
        if position.is_finite() {
            let edge = DVec3::splat(limits::POSITION);
            self.position = position.clamp(-edge, edge);
        }
    }

    fn pivot_about(&mut self, pivot: DVec3) {
        self.go_to(pivot - self.forward() * self.pivot_distance);
    }

    pub fn apply(&mut self, motion: Motion) {
        let (pivot, is_flat) = (self.pivot(), self.mode != ViewMode::Perspective);
        match motion {
            Motion::Look(drag) if is_flat => self.apply(Motion::Pan(drag)),
            Motion::Look(drag) => {
                self.yaw -= drag.x * RADIANS_PER_POINT;
                self.pitch = (self.pitch - drag.y * RADIANS_PER_POINT).clamp(-FRAC_PI_2, FRAC_PI_2);
            }
            Motion::Orbit(drag) => {
                [self.yaw, self.pitch] = self.mode.angles().unwrap_or([self.yaw, self.pitch]);
                self.mode = ViewMode::Perspective;
                self.apply(Motion::Look(drag));
                self.pivot_about(pivot);
            }
            Motion::Pan(drag) => {
                let metres = self.pivot_distance * spread() / self.size.y;
                let slide = DVec3::new(-drag.x, drag.y, 0.0) * metres;
                self.go_to(self.position + self.orientation() * slide);
            }
            Motion::Dolly { notches, at } => {
                let aside = if is_flat {
                    self.size / 2.0 - at
                } else {
                    DVec2::ZERO
                };
                self.apply(Motion::Pan(aside));
                let pivot = self.pivot();
                self.set_distance(self.pivot_distance * WHEEL_FACTOR.powf(-notches));
                self.pivot_about(pivot);
                self.apply(Motion::Pan(-aside));
                if !is_flat {
                    self.set_distance(self.pivot_distance.max(NEAREST_PIVOT));
                }
            }
            Motion::Throttle(notches) => self.set_speed(self.speed * WHEEL_FACTOR.powf(notches)),
            Motion::Fly {
                direction: to,
                seconds,
                fast,
            } => {
                let heading = match is_flat {
                    true => self.orientation() * DVec3::new(to.x, to.y - to.z, 0.0),
                    false => self.orientation() * to.with_y(0.0) + DVec3::Y * to.y,
                };
                let speed = self.speed * if fast { FAST_FACTOR } else { 1.0 };
                self.go_to(self.position + heading.normalize_or_zero() * speed * seconds);
            }
        }
    }

    /// Like [`Self::frame`], but only as far back as these points need.
    pub fn fit(&mut self, points: &[DVec3]) {
        let Some(bounds) = Aabb::around(points.iter().copied()) else {
            return;
        };
        self.frame(bounds);
        let slope = self.size / self.size.y * spread() / 2.0 / 1.1;
        let turn = self.orientation().inverse();
        let is_deep = self.mode == ViewMode::Perspective;
        let arms = points.iter().map(|point| turn * (*point - bounds.center()));
        let needs = arms
            .map(|arm| (arm.truncate().abs() / slope).max_element() + arm.z * f64::from(is_deep));
        let distance = needs.filter(|need| need.is_finite()).fold(0.0, f64::max);
        if distance > NEAREST_PIVOT {
            self.set_distance(distance);
            self.pivot_about(bounds.center());
        }
    }

    /// Moves, without turning, until the box fills the view, and pivots about its centre.
    pub fn frame(&mut self, bounds: Aabb) {
        let aspect = (self.size.x / self.size.y).clamp(0.1, 1.0);
        let narrowest = (spread() / 2.0 * aspect).atan();
        let radius = match bounds.size().length() / 2.0 {
            // A light or an empty entity: show its surroundings.
            0.0 => 2.0,
            radius => radius,
        };
        self.set_distance((1.1 * radius / narrowest.sin()).max(radius + 2.0 * Camera::NEAR));
        self.pivot_about(bounds.center());
    }
}
