//! From the pointer's way to vectors and planes that keep to the world's grid.

use glam::{DQuat, DVec2, DVec3};
use jarvig_protocol::solid::SolidEdit;
use jarvig_view::{Hit, Projection};

use super::subject::Subject;
use crate::scene::round_to;
use crate::tools::draw::WorkPlane;

/// In points: how long the handles for the three axes are, and the share of that which cannot be held.
const HANDLE: f64 = 64.0;
const HANDLE_GAP: f64 = 0.25;

/// Without a grid, lengths are whole millimetres.
pub fn snap(value: f64, grid: Option<f64>) -> f64 {
    round_to(value, grid.or(Some(0.001)))
}

/// The handle of each axis that does not point at the eye.
pub fn handles(view: &Projection, centre: DVec3) -> impl Iterator<Item = (usize, [DVec3; 2])> {
    let (length, eye) = (
        HANDLE * view.metres_per_point(centre),
        view.toward_eye(centre),
    );
    let handle =
        move |axis: usize| [HANDLE_GAP, 1.0].map(|it| centre + DVec3::AXES[axis] * length * it);
    ((0..3).filter(move |axis| eye[*axis].abs() < 0.98)).map(move |axis| (axis, handle(axis)))
}

/// A move of some parts.
#[derive(Clone, Copy, Debug)]
pub struct Pull {
    /// The point that was taken hold of.
    pub grip: DVec3,
    /// The vertex that lands on the grid.
    pub anchor: DVec3,
    /// Without one, it goes in the plane of two axes that faces the eye most.
    pub line: Option<DVec3>,
    pub extrudes: bool,
}

impl Pull {
    /// How far it has gone in the world, when the pointer has gone this way.
    pub fn vector(&self, view: &Projection, way: [DVec2; 2], grid: Option<f64>) -> Option<DVec3> {
        let along = |line: DVec3, distance: f64| {
            let is_square = grid.is_some() && line.abs().max_element() > 1.0 - 1e-9;
            let start = if is_square {
                self.anchor.dot(line)
            } else {
                0.0
            };
            line * (snap(start + distance, grid) - start)
        };
        let rays = way.map(|at| view.ray(at));
        let Some(normal) = self.line else {
            let axis = view.toward_eye(self.grip).abs().max_position();
            let [from, to] =
                rays.map(|ray| Some(ray.at(ray.meets_plane(self.grip, DVec3::AXES[axis])?)));
            let by = to? - from?;
            let others = (0..3).filter(|other| *other != axis);
            return Some(others.map(|it| along(DVec3::AXES[it], by[it])).sum());
        };
        let plane = WorkPlane {
            turn: DQuat::IDENTITY,
            normal,
            start: self.grip,
        };
        let distance = match rays.map(|ray| plane.height(self.grip, view, &ray)) {
            [Some(from), Some(to)] => to - from,
            // Where the line points at the eye, up on the screen is outward.
            [None, _] => (way[0].y - way[1].y) * view.metres_per_point(self.grip),
            [Some(_), None] => return None,
        };
        Some(along(normal, distance))
    }
}

/// A line on a face, through which a plane stands square to that face.
#[derive(Clone, Copy, Debug)]
pub struct ClipLine {
    pub ends: [DVec3; 2],
    pub surface: Hit,
}

impl ClipLine {
    pub fn new(
        surface: Hit,
        view: &Projection,
        way: [DVec2; 2],
        grid: Option<f64>,
    ) -> Option<Self> {
        let (normal, axis) = (surface.normal, surface.normal.abs().max_position());
        let [from, to] = way.map(|at| {
            let ray = view.ray(at);
            let point = ray.at(ray.meets_plane(surface.point, normal)?);
            let mut point = point.map(|value| snap(value, grid));
            point[axis] -= (point - surface.point).dot(normal) / normal[axis];
            Some(point)
        });
        let ends = [from?, to?];
        (ends[0].distance(ends[1]) > 1e-6).then_some(Self { ends, surface })
    }

    /// In the world, towards the side that goes: the right of the line, or the left once it is flipped.
    pub fn normal(&self) -> DVec3 {
        ((self.ends[1] - self.ends[0]).cross(self.surface.normal)).normalize_or_zero()
    }

    pub fn edit(&self, subject: &Subject) -> SolidEdit {
        SolidEdit::Clip {
            point: subject
                .frame
                .inverse()
                .transform_point3(self.ends[0])
                .into(),
            normal: (subject.frame.matrix3.transpose() * self.normal()).into(),
        }
    }
}
