//! The editor's cameras. They are this editor's own state: no entity, and never sent anywhere.

use std::f64::consts::FRAC_PI_2;
use std::ops::RangeInclusive;

use glam::{DQuat, DVec2, DVec3, EulerRot};
use jarvig_protocol::limits;
use jarvig_render::Camera;
use serde::{Deserialize, Serialize};

use super::bounds::Aabb;

/// In stops.
pub const EXPOSURES: RangeInclusive<f32> = -20.0..=20.0;
const RADIANS_PER_POINT: f64 = 0.005;
/// How much one notch of the wheel changes a speed or a distance.
const WHEEL_FACTOR: f64 = 1.2;
/// How much faster Shift flies.
const HASTE: f64 = 4.0;
/// Nearer than this, the pivot is pushed along, so that a dolly never grinds to a halt.
const NEAREST_PIVOT: f64 = 0.5;

/// One of the viewports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ViewId {
    Main,
    Side,
}

impl ViewId {
    pub fn title(self) -> &'static str {
        match self {
            Self::Main => "Main view",
            Self::Side => "Side view",
        }
    }
}

/// One step of navigation. Drags are in points, with y down.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Motion {
    /// Turns on the spot.
    Look(DVec2),
    /// Turns about the pivot.
    Orbit(DVec2),
    /// Slides so that what is at the pivot follows the pointer, in a view of this height.
    Pan { drag: DVec2, height: f64 },
    /// Nears the pivot by notches of the wheel.
    Dolly(f64),
    /// Changes the flying speed by notches of the wheel.
    Throttle(f64),
    /// Flies right (x), up the world (y) and back (z).
    Fly {
        direction: DVec3,
        seconds: f64,
        fast: bool,
    },
}

/// An upright camera that looks at a pivot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EditorCamera {
    position: DVec3,
    yaw: f64,
    pitch: f64,
    pivot_distance: f64,
    /// In metres a second.
    speed: f64,
    exposure: f32,
    /// Of the view, as it was last shown.
    aspect: f64,
}

impl EditorCamera {
    /// Where a view starts: with all of a new world in sight.
    pub fn home(view: ViewId) -> Self {
        let position = match view {
            ViewId::Main => DVec3::new(0.9, 0.8, 2.2),
            ViewId::Side => DVec3::new(10.0, 2.6, 1.2),
        };
        let back = position - DVec3::new(0.0, 0.2, -2.8);
        Self {
            position,
            yaw: back.x.atan2(back.z),
            pitch: -back.normalize().y.asin(),
            pivot_distance: back.length(),
            speed: 4.0,
            exposure: 0.0,
            aspect: 1.0,
        }
    }

    /// What the renderer draws from.
    pub fn camera(&self) -> Camera {
        Camera {
            position: self.position,
            orientation: self.orientation(),
            exposure: self.exposure,
            ..Camera::default()
        }
    }

    pub fn speed(&self) -> f64 {
        self.speed
    }

    pub fn set_exposure(&mut self, stops: f32) {
        if stops.is_finite() {
            self.exposure = stops.clamp(*EXPOSURES.start(), *EXPOSURES.end());
        }
    }

    pub fn set_aspect(&mut self, aspect: f64) {
        self.aspect = aspect;
    }

    fn orientation(&self) -> DQuat {
        DQuat::from_euler(EulerRot::YXZ, self.yaw, self.pitch, 0.0)
    }

    fn forward(&self) -> DVec3 {
        self.orientation() * DVec3::NEG_Z
    }

    fn pivot(&self) -> DVec3 {
        self.position + self.forward() * self.pivot_distance
    }

    fn go_to(&mut self, position: DVec3) {
        if position.is_finite() {
            let edge = DVec3::splat(limits::POSITION);
            self.position = position.clamp(-edge, edge);
        }
    }

    pub fn apply(&mut self, motion: Motion) {
        match motion {
            Motion::Look(drag) => {
                self.yaw -= drag.x * RADIANS_PER_POINT;
                self.pitch = (self.pitch - drag.y * RADIANS_PER_POINT).clamp(-FRAC_PI_2, FRAC_PI_2);
            }
            Motion::Orbit(drag) => {
                let pivot = self.pivot();
                self.apply(Motion::Look(drag));
                self.go_to(pivot - self.forward() * self.pivot_distance);
            }
            Motion::Pan { drag, height } => {
                let metres = 2.0 * self.pivot_distance * (Camera::FOV_Y / 2.0).tan() / height;
                let slide = DVec3::new(-drag.x, drag.y, 0.0) * metres;
                self.go_to(self.position + self.orientation() * slide);
            }
            Motion::Dolly(notches) => {
                let distance = self.pivot_distance * WHEEL_FACTOR.powf(-notches);
                let distance = distance.min(limits::POSITION);
                self.go_to(self.pivot() - self.forward() * distance);
                self.pivot_distance = distance.max(NEAREST_PIVOT);
            }
            Motion::Throttle(notches) => {
                self.speed = (self.speed * WHEEL_FACTOR.powf(notches)).clamp(0.05, 1e5);
            }
            Motion::Fly {
                direction,
                seconds,
                fast,
            } => {
                let heading = self.orientation() * direction.with_y(0.0) + DVec3::Y * direction.y;
                let speed = self.speed * if fast { HASTE } else { 1.0 };
                self.go_to(self.position + heading.normalize_or_zero() * speed * seconds);
            }
        }
    }

    /// Moves, without turning, until the box fills the view, and pivots about its centre.
    pub fn frame(&mut self, bounds: Aabb) {
        let narrowest = ((Camera::FOV_Y / 2.0).tan() * self.aspect.clamp(0.1, 1.0)).atan();
        let radius = match (bounds.max - bounds.min).length() / 2.0 {
            // A light or an empty entity: show its surroundings.
            0.0 => 1.0,
            radius => radius,
        };
        let distance = (1.1 * radius / narrowest.sin()).max(radius + 2.0 * Camera::NEAR);
        self.pivot_distance = distance.min(limits::POSITION);
        self.go_to(bounds.center() - self.forward() * self.pivot_distance);
    }
}

/// Maps the world onto a view, in points from its top left.
#[derive(Clone, Copy, Debug)]
pub struct Projection {
    camera: Camera,
    size: DVec2,
}

impl Projection {
    pub fn new(camera: Camera, size: DVec2) -> Self {
        Self { camera, size }
    }

    /// A direction in the camera's axes.
    pub fn turn(&self, direction: DVec3) -> DVec3 {
        self.camera.orientation.inverse() * direction
    }

    fn local(&self, point: DVec3) -> DVec3 {
        self.turn(point - self.camera.position)
    }

    /// Points on the screen for each metre at a depth of one metre.
    fn focal_length(&self) -> f64 {
        self.size.y / 2.0 / (Camera::FOV_Y / 2.0).tan()
    }

    fn onto_screen(&self, local: DVec3) -> DVec2 {
        self.size / 2.0 + DVec2::new(local.x, -local.y) * self.focal_length() / -local.z
    }

    /// Where a point shows and how deep it lies, if it is in the view.
    pub fn point(&self, point: DVec3) -> Option<(DVec2, f64)> {
        let local = self.local(point);
        let at = self.onto_screen(local);
        let inside = at.cmpge(DVec2::ZERO).all() && at.cmple(self.size).all();
        (inside && -local.z >= Camera::NEAR).then_some((at, -local.z))
    }

    /// The part of a line that is in the view.
    pub fn segment(&self, ends: [DVec3; 2]) -> Option<[DVec2; 2]> {
        let [mut a, mut b] = ends.map(|end| self.local(end));
        let slope = self.size / 2.0 / self.focal_length();
        for (normal, offset) in [
            (DVec3::NEG_Z, Camera::NEAR),
            (DVec3::new(1.0, 0.0, -slope.x), 0.0),
            (DVec3::new(-1.0, 0.0, -slope.x), 0.0),
            (DVec3::new(0.0, 1.0, -slope.y), 0.0),
            (DVec3::new(0.0, -1.0, -slope.y), 0.0),
        ] {
            let [from, to] = [a, b].map(|end| normal.dot(end) - offset);
            match (from < 0.0, to < 0.0) {
                (true, true) => return None,
                (true, false) => a = a.lerp(b, from / (from - to)),
                (false, true) => b = a.lerp(b, from / (from - to)),
                (false, false) => {}
            }
        }
        Some([a, b].map(|end| self.onto_screen(end))).filter(|[a, b]| (*a + *b).is_finite())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZE: DVec2 = DVec2::new(400.0, 800.0);

    fn shows_at(camera: &EditorCamera, point: DVec3) -> Option<DVec2> {
        Some(Projection::new(camera.camera(), SIZE).point(point)?.0)
    }

    #[test]
    fn looking_turns_on_the_spot_and_orbiting_about_the_pivot() {
        let home = EditorCamera::home(ViewId::Main);
        let (mut looked, mut orbited) = (home, home);
        looked.apply(Motion::Look(DVec2::new(20.0, 0.0)));
        assert_eq!(looked.position, home.position);
        assert!(shows_at(&looked, home.pivot()).unwrap().x < SIZE.x / 2.0 - 10.0);

        orbited.apply(Motion::Orbit(DVec2::new(200.0, 9000.0)));
        assert!(orbited.pivot().abs_diff_eq(home.pivot(), 1e-9));
        assert!(orbited.forward().abs_diff_eq(DVec3::NEG_Y, 1e-9));
    }

    #[test]
    fn a_pan_keeps_the_pivot_under_the_pointer() {
        let mut camera = EditorCamera::home(ViewId::Side);
        let (pivot, drag, height) = (camera.pivot(), DVec2::new(30.0, -70.0), SIZE.y);
        camera.apply(Motion::Pan { drag, height });
        let at = shows_at(&camera, pivot).unwrap();
        assert!(at.abs_diff_eq(SIZE / 2.0 + drag, 1e-6), "{at}");
    }

    #[test]
    fn a_dolly_passes_through_its_pivot_and_never_leaves_the_world() {
        let home = EditorCamera::home(ViewId::Main);
        let mut camera = home;
        (0..40).for_each(|_| camera.apply(Motion::Dolly(1.0)));
        assert!((camera.position - home.pivot()).dot(home.forward()) > 0.5);
        camera.apply(Motion::Dolly(-1e6));
        assert!(camera.position.abs().max_element() <= limits::POSITION);
    }

    #[test]
    fn the_wheel_and_shift_set_how_far_a_flight_goes() {
        let home = EditorCamera::home(ViewId::Main);
        let mut camera = home;
        camera.apply(Motion::Throttle(1.0));
        camera.apply(Motion::Fly {
            direction: DVec3::NEG_Z,
            seconds: 0.5,
            fast: true,
        });
        let expected = home.position + home.forward() * (4.0 * 1.2 * 4.0 * 0.5);
        assert!(camera.position.abs_diff_eq(expected, 1e-9));
    }

    #[test]
    fn framing_brings_a_far_box_wholly_into_a_narrow_view() {
        let mut camera = EditorCamera::home(ViewId::Main);
        camera.set_aspect(SIZE.x / SIZE.y);
        let min = DVec3::splat(1e9);
        let max = min + DVec3::new(30.0, 1.0, 2.0);
        let bounds = Aabb { min, max };
        camera.frame(bounds);
        let across = bounds.corners().map(|it| shows_at(&camera, it).unwrap().x);
        assert!(across[7] - across[0] > SIZE.x / 2.0);
    }

    #[test]
    fn a_line_that_passes_behind_the_camera_is_cut_at_the_edge_of_the_view() {
        let projection = Projection::new(Camera::default(), SIZE);
        let ends = [DVec3::new(0.0, -1.0, -9.0), DVec3::new(0.0, -1.0, 9.0)];
        let [_, cut] = projection.segment(ends).unwrap();
        assert!(cut.abs_diff_eq(DVec2::new(200.0, 800.0), 1e-6), "{cut}");
        assert_eq!(projection.segment([DVec3::Z, DVec3::ONE]), None);
    }
}
