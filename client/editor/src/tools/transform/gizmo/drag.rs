//! From the pointer's way across a view to what it does with a handle.

use std::f64::consts::{PI, TAU};

use glam::{DQuat, DVec2, DVec3};
use jarvig_protocol::presence::DragDelta;
use jarvig_view::Projection;

use super::{Gizmo, Handle, SIZE};
use crate::scene::{GizmoMode, Steps, round_to};
use crate::text::format_length as amount;

/// Near the horizon a twitch would throw entities further than this many lengths of the gizmo.
const FURTHEST: f64 = 300.0;
const LEAST_FACTOR: f64 = 0.01;

/// Where the pointer has come to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DragInput {
    pub at: DVec2,
    pub snap: Option<Steps>,
    /// Whether a face takes the opposite one with it.
    pub is_mirrored: bool,
}

/// A handle that is being held.
#[derive(Clone, Debug)]
pub struct HandleDrag {
    pub handle: Handle,
    pub delta: DragDelta,
    /// How far it has come, in words.
    pub readout: String,
    pub start: Gizmo,
    pressed_at: DVec2,
    reach: f64,
    /// Of the plane through the gizmo in which the pointer moves.
    normal: DVec3,
    /// From the gizmo to where the pointer met that plane.
    arm: DVec3,
    /// The way round, on the screen, of a ring that is seen from its edge.
    tangent: Option<DVec2>,
    /// The angle so far, which may be more than a whole turn.
    angle: f64,
}

impl HandleDrag {
    pub fn new(gizmo: Gizmo, handle: Handle, view: &Projection, at: DVec2) -> Option<Self> {
        let (eye, reach) = (view.toward_eye(gizmo.origin), gizmo.reach(view));
        let axis = handle.axis().map_or(eye, |index| gizmo.axis(index));
        let is_edge_on = matches!(handle, Handle::Ring(_)) && axis.dot(eye).abs() < 0.3;
        let normal = match handle {
            Handle::Axis(_) | Handle::Face(..) => eye.reject_from(axis).try_normalize()?,
            _ if is_edge_on => eye,
            _ => axis,
        };
        let ray = view.ray(at);
        let way = view.turn(axis.cross(eye)).truncate() * DVec2::new(1.0, -1.0);
        Some(Self {
            handle,
            delta: gizmo.still(),
            readout: String::new(),
            start: gizmo,
            pressed_at: at,
            reach,
            normal,
            arm: ray.at(ray.meets_plane(gizmo.origin, normal)?) - gizmo.origin,
            tangent: way.try_normalize().filter(|_| is_edge_on),
            angle: 0.0,
        })
    }

    pub fn gizmo(&self) -> Gizmo {
        self.start.after(&self.delta)
    }

    /// Lines that show what the drag keeps to.
    pub fn guides(&self) -> Vec<[DVec3; 2]> {
        let origin = self.start.origin;
        match self.handle {
            Handle::Axis(index) | Handle::Face(index, _) => {
                let far = self.start.axis(index) * self.reach * FURTHEST;
                vec![[origin - far, origin + far]]
            }
            Handle::Ring(index) => {
                let arm = self.arm.reject_from(self.start.axis(index));
                let arm = arm.normalize_or_zero() * self.reach * 0.9;
                let turned = DQuat::from_array(self.delta.rotation) * arm;
                vec![[origin, origin + arm], [origin, origin + turned]]
            }
            Handle::Plane(_) => vec![[origin, self.gizmo().origin]],
            Handle::Center => Vec::new(),
        }
    }

    /// Follows the pointer. Where that points at nothing, the drag stays as it was.
    pub fn pull(&mut self, view: &Projection, pull: DragInput) {
        if let Some(pulled) = self.pulled(view, pull) {
            (self.delta, self.readout) = pulled;
        }
    }

    fn pulled(&mut self, view: &Projection, pull: DragInput) -> Option<(DragDelta, String)> {
        let (gizmo, ray, slid) = (self.start, view.ray(pull.at), pull.at - self.pressed_at);
        let step = |mode| pull.snap.map(|steps| steps.of(mode));
        let arm = ray.at(ray.meets_plane(gizmo.origin, self.normal)?) - gizmo.origin;
        let way = Some(arm - self.arm).filter(|way| way.length() < self.reach * FURTHEST)?;
        let along = |index| way.dot(gizmo.axis(index));
        let shift = |indices: &[usize]| {
            let parts = (indices.iter()).map(|index| {
                (
                    index % 3,
                    gizmo.snapped(*index, along(*index), step(GizmoMode::Move)),
                )
            });
            let word =
                |(index, by): (usize, f64)| format!("{} {} m", ["X", "Y", "Z"][index], amount(by));
            let words: Vec<_> = parts.clone().map(word).collect();
            let by = parts.map(|(index, by)| gizmo.axis(index) * by).sum();
            (gizmo.shift(by), words.join("   "))
        };
        let stretch = |index, growth: f64| {
            let least = step(GizmoMode::Scale).unwrap_or(LEAST_FACTOR);
            let factor = (1.0 + round_to(growth, step(GizmoMode::Scale))).max(least);
            let readout = format!("× {}", amount(factor));
            (gizmo.stretch(index, factor), readout)
        };
        Some(match self.handle {
            Handle::Axis(index) if gizmo.mode == GizmoMode::Move => shift(&[index]),
            Handle::Axis(index) => stretch(Some(index), along(index) / self.reach),
            Handle::Plane(index) => shift(&[[1, 2], [0, 2], [0, 1]][index]),
            Handle::Center if gizmo.mode == GizmoMode::Move => shift(&[0, 1, 2]),
            Handle::Center => stretch(None, (slid.x - slid.y) / SIZE),
            Handle::Ring(index) => {
                let axis = gizmo.axis(index);
                self.angle = match self.tangent {
                    Some(tangent) => slid.dot(tangent) / SIZE,
                    None => {
                        let angle = self.arm.cross(arm).dot(axis).atan2(self.arm.dot(arm));
                        self.angle + (angle - self.angle + PI).rem_euclid(TAU) - PI
                    }
                };
                let degrees = round_to(self.angle.to_degrees(), step(GizmoMode::Rotate));
                (gizmo.turn(axis, degrees), format!("{}°", amount(degrees)))
            }
            Handle::Face(index, is_positive) => {
                let (outward, grid) = (gizmo.outward(index, is_positive), step(GizmoMode::Move));
                let (old, out) = (gizmo.faces?.extent[index], way.dot(outward));
                // A face that is square to the world lands on the world's grid.
                let is_square = outward.abs().max_element() > 1.0 - 1e-9 && !pull.is_mirrored;
                let back = f64::from(is_square) * (gizmo.origin.dot(outward) - old / 2.0);
                let length = old + out * if pull.is_mirrored { 2.0 } else { 1.0 };
                let length = round_to(back + length, grid) - back;
                let mut delta = gizmo.resize((index, is_positive), length, grid)?;
                if pull.is_mirrored {
                    delta.pivot = gizmo.origin.into();
                }
                let [x, y, z] = gizmo.after(&delta).faces?.extent.to_array().map(amount);
                (delta, format!("{x} × {y} × {z} m"))
            }
        })
    }
}
