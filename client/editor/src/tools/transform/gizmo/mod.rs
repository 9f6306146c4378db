//! The handles by which the selection is moved, turned and resized.

mod drag;
#[cfg(test)]
mod tests;

use glam::{DQuat, DVec2, DVec3};
use jarvig_protocol::presence::DragDelta;
use jarvig_view::Projection;

pub use self::drag::{DragInput, HandleDrag};
use crate::scene::{BLOCK_SIZES, GizmoMode, circle, round_to};

/// In points: the length of an axis, how near the pointer must be to a handle, and how near to
/// the middle a face's handle may come.
const SIZE: f64 = 88.0;
const GRASP: f64 = 8.0;
const NEAREST_FACE: f64 = 30.0;
/// The sine of the angle below which a line or a plane is too foreshortened to drag along.
const GLANCING: f64 = 0.2;

/// Each has the index of an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handle {
    /// Moves or scales along it.
    Axis(usize),
    /// Moves across it.
    Plane(usize),
    /// Turns about it.
    Ring(usize),
    /// Pulls a block's face on its positive side, or its negative.
    Face(usize, bool),
    /// Slides over surfaces, or scales evenly.
    Center,
}

impl Handle {
    pub fn axis(self) -> Option<usize> {
        match self {
            Self::Axis(index) | Self::Plane(index) | Self::Ring(index) | Self::Face(index, _) => {
                Some(index)
            }
            Self::Center => None,
        }
    }
}

/// A handle in a view, in points.
#[derive(Clone, Debug, PartialEq)]
pub enum HandleShape {
    /// From its foot to its tip.
    Shaft([DVec2; 2]),
    Quad([DVec2; 4]),
    Arc(Vec<[DVec2; 2]>),
    /// With whether it is on the side that faces the eye.
    Knob(DVec2, bool),
}

impl HandleShape {
    fn distance(&self, to: DVec2) -> f64 {
        let line = |&[a, b]: &[DVec2; 2]| {
            let along = (to - a).dot(b - a) / (b - a).length_squared().max(1e-9);
            to.distance(a.lerp(b, along.clamp(0.0, 1.0)))
        };
        match self {
            Self::Shaft(ends) => line(ends),
            Self::Arc(lines) => lines.iter().map(line).fold(f64::INFINITY, f64::min),
            Self::Knob(at, _) => (to.distance(*at) - GRASP / 2.0).max(0.0),
            Self::Quad(corners) => {
                let sides = [0, 1, 2, 3].map(|side| [corners[side], corners[(side + 1) % 4]]);
                let turns = sides.map(|[a, b]| (b - a).perp_dot(to - a) > 0.0);
                match turns == [turns[0]; 4] {
                    true => 0.0,
                    false => sides.iter().map(line).fold(f64::INFINITY, f64::min) + GRASP / 2.0,
                }
            }
        }
    }
}

/// A lone block, whose faces can be pulled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Faces {
    /// Along the gizmo's axes, in the world.
    pub extent: DVec3,
    /// As it is authored, which differs under a scale.
    pub size: DVec3,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gizmo {
    pub mode: GizmoMode,
    pub origin: DVec3,
    pub axes: DQuat,
    pub faces: Option<Faces>,
    /// From the origin to the point that a move puts on the world's grid. With none, it moves by
    /// whole steps.
    pub anchor: Option<DVec3>,
}

impl Gizmo {
    /// What history calls its work.
    pub fn verb(&self) -> &'static str {
        self.faces.map_or(self.mode.verb(), |_| "Resize")
    }

    pub fn axis(&self, index: usize) -> DVec3 {
        self.axes * DVec3::AXES[index % 3]
    }

    /// The outward direction of a face.
    fn outward(&self, index: usize, is_positive: bool) -> DVec3 {
        self.axis(index) * if is_positive { 1.0 } else { -1.0 }
    }

    /// Its length in metres, which keeps it one size on the screen.
    fn reach(&self, view: &Projection) -> f64 {
        SIZE * view.metres_per_point(self.origin)
    }

    /// Where it is once a drag has come so far.
    pub fn after(mut self, delta: &DragDelta) -> Self {
        let (pivot, scale) = (DVec3::from(delta.pivot), DVec3::from(delta.scale));
        let arm = self.axes * (self.axes.inverse() * (self.origin - pivot) * scale);
        self.origin = pivot + arm + DVec3::from(delta.translation);
        if let Some(faces) = &mut self.faces {
            (faces.extent, faces.size) = (faces.extent * scale, faces.size * scale);
        }
        self
    }

    /// The handles that can be used in a view.
    pub fn shapes(&self, view: &Projection) -> Vec<(Handle, HandleShape)> {
        let each = |handle: fn(usize) -> Handle| (0..3).map(handle);
        let handles: Vec<_> = match (self.mode, self.faces) {
            (GizmoMode::Move, _) => each(Handle::Plane)
                .chain(each(Handle::Axis))
                .chain([Handle::Center])
                .collect(),
            (GizmoMode::Rotate, _) => each(Handle::Ring).collect(),
            (GizmoMode::Scale, None) => each(Handle::Axis).chain([Handle::Center]).collect(),
            (GizmoMode::Scale, Some(_)) => {
                let faces = (0..6).map(|face| Handle::Face(face / 2, face % 2 == 0));
                faces.chain([Handle::Center]).collect()
            }
        };
        let drawn = |handle| Some((handle, self.shape(view, handle)?));
        handles.into_iter().filter_map(drawn).collect()
    }

    fn shape(&self, view: &Projection, handle: Handle) -> Option<HandleShape> {
        let center = view.place(self.origin)?;
        let (eye, reach) = (view.toward_eye(self.origin), self.reach(view));
        let place = |arm: DVec3| view.place(self.origin + arm * reach);
        match handle {
            Handle::Center => Some(HandleShape::Knob(center, true)),
            Handle::Axis(index) => {
                let axis =
                    Some(self.axis(index)).filter(|axis| axis.cross(eye).length() > GLANCING)?;
                Some(HandleShape::Shaft([place(axis * 0.16)?, place(axis)?]))
            }
            Handle::Plane(index) if self.axis(index).dot(eye).abs() < GLANCING => None,
            Handle::Plane(index) => {
                let [u, v] = [1, 2].map(|next| self.axis(index + next));
                let corner = |a, b| place(u * a + v * b);
                let (near, far) = (0.24, 0.5);
                let (a, b) = (corner(near, near)?, corner(far, near)?);
                let (c, d) = (corner(far, far)?, corner(near, far)?);
                Some(HandleShape::Quad([a, b, c, d]))
            }
            Handle::Ring(index) => {
                let axis = self.axis(index);
                // The far half would be taken for another ring's near half.
                let is_whole = axis.dot(eye).abs() > 0.9;
                let lines = circle(DVec3::ZERO, axis, 0.9).into_iter();
                let near = lines.filter(|[a, b]| is_whole || (*a + *b).dot(eye) > -0.2);
                let lines = near.filter_map(|[a, b]| Some([place(a)?, place(b)?]));
                Some(HandleShape::Arc(lines.collect()))
            }
            Handle::Face(index, is_positive) => {
                let outward = self.outward(index, is_positive);
                let face = self.origin + outward * self.faces?.extent[index] / 2.0;
                let aside = view.place(face)? - center;
                let is_usable = outward.cross(view.toward_eye(face)).length() > GLANCING;
                let at = center + aside.try_normalize()? * aside.length().max(NEAREST_FACE);
                is_usable.then(|| HandleShape::Knob(at, outward.dot(view.toward_eye(face)) > -1e-6))
            }
        }
    }

    /// The handle under the pointer.
    pub fn hit(&self, view: &Projection, at: DVec2) -> Option<Handle> {
        let shapes = self.shapes(view).into_iter().rev();
        let near = shapes.map(|(handle, shape)| (handle, shape.distance(at)));
        let nearest = near.min_by(|a, b| a.1.total_cmp(&b.1));
        nearest
            .filter(|&(_, distance)| distance <= GRASP)
            .map(|(handle, _)| handle)
    }

    fn still(&self) -> DragDelta {
        DragDelta {
            pivot: self.origin.into(),
            axes: self.axes.to_array(),
            ..DragDelta::default()
        }
    }

    /// The move along an axis that is nearest to `by` and keeps to the grid.
    fn snapped(&self, index: usize, by: f64, grid: Option<f64>) -> f64 {
        let anchor = self.anchor.filter(|_| grid.is_some());
        let from = anchor.map_or(0.0, |arm| (self.origin + arm).dot(self.axis(index)));
        let past = from - round_to(from, grid);
        round_to(past + by, grid) - past
    }

    pub fn shift(&self, by: DVec3) -> DragDelta {
        DragDelta {
            translation: by.into(),
            ..self.still()
        }
    }

    pub fn turn(&self, axis: DVec3, degrees: f64) -> DragDelta {
        let turn = DQuat::from_axis_angle(axis, (degrees % 360.0).to_radians());
        DragDelta {
            rotation: turn.to_array(),
            ..self.still()
        }
    }

    /// Along one axis, or along all.
    pub fn stretch(&self, index: Option<usize>, factor: f64) -> DragDelta {
        let is_stretched = |axis| index.is_none_or(|only| only == axis);
        DragDelta {
            scale: [0, 1, 2].map(|axis| if is_stretched(axis) { factor } else { 1.0 }),
            ..self.still()
        }
    }

    /// Pulls a face until the block is `length` long, or by whole steps as near to that as a
    /// block can be. The opposite face stays.
    fn resize(&self, face: (usize, bool), length: f64, step: Option<f64>) -> Option<DragDelta> {
        let (faces, index) = (self.faces?, face.0);
        let old = faces.extent[index];
        let [least, most] = BLOCK_SIZES.map(|size| size * old / faces.size[index]);
        let lack = (least - length).max(0.0);
        let lack = step.map_or(lack, |step| (lack / step - 1e-6).ceil() * step);
        Some(DragDelta {
            pivot: (self.origin - self.outward(index, face.1) * old / 2.0).into(),
            ..self.stretch(Some(index), (length + lack).min(most) / old)
        })
    }

    /// What a key does: one step more or less of the tool along a direction of the world. A turn
    /// is about that direction, and a lone block grows by `grid` at its face on that side.
    pub fn nudge(&self, along: DVec3, step: f64, grid: f64) -> Option<DragDelta> {
        let local = self.axes.inverse() * along;
        let index = local.abs().max_position();
        let is_positive = local[index] > 0.0;
        let axis = self.outward(index, is_positive);
        match (self.mode, self.faces) {
            (GizmoMode::Move, _) => {
                // From between two lines of the grid, it goes to the next.
                let least = if is_positive { step } else { -step } * 0.501;
                Some(self.shift(self.axis(index) * self.snapped(index, least, Some(grid))))
            }
            (GizmoMode::Rotate, _) => Some(self.turn(axis, step)),
            (GizmoMode::Scale, None) => {
                Some(self.stretch(Some(index), (1.0 + step.abs()).powf(step.signum())))
            }
            (GizmoMode::Scale, Some(faces)) => {
                let length = faces.extent[index] + grid.copysign(step);
                self.resize((index, is_positive), length, Some(grid))
            }
        }
    }
}
