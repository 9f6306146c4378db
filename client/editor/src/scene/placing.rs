//! Where a mesh or a prefab goes: onto a surface, or edge to edge with a piece like it.

use glam::{DAffine3, DMat3, DQuat, DVec3, Vec3Swizzles};
use jarvig_protocol::components::Transform;
use jarvig_protocol::{Aabb, EntityUuid};
use jarvig_view::Hit;

use super::Scene;
use super::options::{clean, round_to, tidy};
use super::surfaces::main_axis;

/// The most instances that are measured for the box around a selection.
const MEASURED: usize = 20_000;

/// A box in the world that may be turned.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Body {
    pub pivot: DVec3,
    pub rotation: DQuat,
    /// About the pivot, along the turned axes.
    pub own: Aabb,
}

impl Body {
    /// Unturned, at the origin.
    pub fn new(own: Aabb) -> Self {
        Self {
            pivot: DVec3::ZERO,
            rotation: DQuat::IDENTITY,
            own,
        }
    }

    pub fn center(&self) -> DVec3 {
        self.pivot + self.rotation * self.own.center()
    }

    pub fn corners(&self) -> [DVec3; 8] {
        (self.own.corners()).map(|corner| self.pivot + self.rotation * corner)
    }

    pub fn transform(&self) -> Transform {
        Transform {
            rotation: self.rotation.to_array(),
            ..Transform::at(self.pivot.map(tidy).into())
        }
    }

    /// On a wall its +Z faces out and it is upright. On a floor or a slope its +Y follows the
    /// normal, and under a ceiling it hangs upright.
    pub fn turned_to(self, normal: DVec3) -> Self {
        let tilt = |up| DQuat::from_rotation_arc(self.rotation * DVec3::Y, up) * self.rotation;
        let rotation = match main_axis(normal) {
            1 if normal.y > 0.0 => tilt(normal),
            1 => tilt(DVec3::Y),
            _ => DQuat::from_rotation_y(tidy(normal.x).atan2(tidy(normal.z))),
        };
        Self { rotation, ..self }
    }

    /// With the middle of its nearest side on a surface. With a `grid`, its point `anchor`, in its
    /// own axes, keeps to that along the surface.
    pub fn seated(self, on: &Hit, anchor: DVec3, grid: Option<f64>) -> Self {
        let inward = self.rotation.inverse() * on.normal;
        let (side, mut contact) = (main_axis(inward), self.own.center());
        contact[side] = if inward[side] > 0.0 {
            self.own.min[side]
        } else {
            self.own.max[side]
        };
        let (free, arm) = (on.point - self.rotation * contact, self.rotation * anchor);
        let mut pivot = (free + arm).map(|value| round_to(value, grid)) - arm;
        let axis = main_axis(on.normal);
        pivot[axis] -= (pivot - free).dot(on.normal) / on.normal[axis];
        Self {
            pivot: pivot.map(clean),
            ..self
        }
    }

    /// Whether a box measures the same along two axes, as the walls or the floors of a kit do.
    pub fn is_like(&self, other: Aabb) -> bool {
        let (a, b) = (self.own.size(), other.size());
        (a - b).abs().cmple(a.max(b) * 0.01).bitmask().count_ones() >= 2
    }

    /// Where a piece with the box `own` continues it: at each end, and unless it is thin like a
    /// wall at each side too.
    fn slots(self, own: Aabb) -> impl Iterator<Item = Self> {
        let size = self.own.size();
        let axes = [0, 2]
            .into_iter()
            .filter(move |axis| size[*axis] > size.xz().max_element() / 2.0);
        axes.flat_map(move |axis| [true, false].map(|is_after| self.beside(own, axis, is_after)))
    }

    fn beside(self, own: Aabb, axis: usize, is_after: bool) -> Self {
        let way = if is_after {
            self.own.max - own.min
        } else {
            self.own.min - own.max
        };
        let pivot = self.pivot + self.rotation * DVec3::AXES[axis] * clean(way[axis]);
        Self {
            pivot: pivot.map(clean),
            own,
            ..self
        }
    }
}

/// The free place next to one of the `pieces` for another with the box `own`. Pointing at the piece
/// `over` gives the nearest place beside it, or at the top of one that is not flat the place on it.
/// Pointing at a floor gives the place that is there, if any.
pub fn adjoin(own: Aabb, pieces: &[Body], over: Option<Body>, at: &Hit) -> Option<Body> {
    let (size, is_floor) = (own.size(), at.normal.y > 0.5);
    let width = size.xz().max_element();
    let is_free = |slot: &Body| {
        (pieces.iter()).all(|piece| piece.center().distance(slot.center()) > width / 4.0)
    };
    let distance = |slot: &Body| slot.center().xz().distance(at.point.xz());
    let is_there = |slot: &Body| {
        let rise = (slot.center().y - at.point.y).abs();
        is_floor && distance(slot) < width / 2.0 && rise < size.y / 2.0 + width / 4.0
    };
    let nearest = |a: &Body, b: &Body| distance(a).total_cmp(&distance(b));
    match over {
        Some(piece) if at.normal.y > 0.99 && size.y > width / 4.0 => {
            Some(piece.beside(own, 1, true))
        }
        Some(piece) => piece.slots(own).filter(is_free).min_by(nearest),
        None => (pieces.iter().flat_map(|piece| piece.slots(own)))
            .filter(is_there)
            .filter(is_free)
            .min_by(nearest),
    }
}

impl Scene<'_> {
    /// The box around the meshes of entities and their descendants, along the axes of the last.
    pub fn body_of(self, roots: &[EntityUuid]) -> Option<Body> {
        let mut frame = self.world_pose(*roots.last()?)?;
        // What is mirrored keeps its top and its front.
        frame.matrix3.x_axis *= frame.matrix3.determinant().signum();
        let (pivot, rotation) = (frame.translation, axes_of(&frame));
        // A cutter reaches beyond what it cuts, and counts only if it was itself chosen.
        let parts = roots.iter().rev().flat_map(|root| {
            let parts = self.parts(*root, MEASURED);
            parts.filter(|part| part.record.entity == *root || !super::is_cutter(part))
        });
        let parts = parts.take(MEASURED);
        let corners = parts.flat_map(|part| self.corners(&part));
        let own = Aabb::around(corners.map(|corner| rotation.inverse() * (corner - pivot)));
        Some(Body {
            pivot,
            rotation,
            own: own.unwrap_or(Aabb::POINT),
        })
    }
}

/// The square axes that come nearest to those of a frame, which may be sheared or mirrored.
pub fn axes_of(frame: &DAffine3) -> DQuat {
    let x = frame.matrix3.x_axis.normalize_or(DVec3::X);
    let z = (x.cross(frame.matrix3.y_axis)).normalize_or(x.any_orthonormal_vector());
    DQuat::from_mat3(&DMat3::from_cols(x, z.cross(x), z)).normalize()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Four metres wide, with its pivot at a lower corner.
    const WALL: Aabb = Aabb {
        min: DVec3::ZERO,
        max: DVec3::new(4.0, 3.0, 0.3),
    };

    fn hit(point: [f64; 3], normal: DVec3) -> Hit {
        Hit {
            distance: 1.0,
            point: point.into(),
            normal,
        }
    }

    #[test]
    fn the_pivot_keeps_to_the_grid_and_the_box_to_the_surface() {
        let seated =
            Body::new(WALL).seated(&hit([4.3, 0.1, -3.4], DVec3::Y), DVec3::ZERO, Some(2.0));
        assert_eq!(seated.pivot, DVec3::new(2.0, 0.1, -4.0));
    }

    #[test]
    fn a_body_faces_out_of_a_wall_and_leans_with_a_slope() {
        let wall = hit([5.1, 2.0, 0.0], DVec3::NEG_X);
        let hung = Body::new(WALL)
            .turned_to(wall.normal)
            .seated(&wall, DVec3::ZERO, Some(1.0));
        assert!((hung.rotation * DVec3::Z).abs_diff_eq(DVec3::NEG_X, 1e-9));
        assert!((hung.rotation * DVec3::Y).abs_diff_eq(DVec3::Y, 1e-9));
        assert_eq!(hung.pivot.x, 5.1);

        let slope = hit([0.3, 1.0, 0.3], DVec3::new(0.0, 0.8, 0.6));
        let leaning = hung
            .turned_to(slope.normal)
            .seated(&slope, DVec3::ZERO, Some(1.0));
        assert!((leaning.rotation * DVec3::Y).abs_diff_eq(slope.normal, 1e-9));
        assert!((leaning.pivot - slope.point).dot(slope.normal).abs() < 1e-5);
    }

    #[test]
    fn a_piece_takes_the_free_end_of_a_wall_or_its_top_and_nothing_far_from_it() {
        let first = Body {
            rotation: DQuat::from_rotation_y(90f64.to_radians()),
            ..Body::new(WALL)
        };
        let row = [first, first.beside(WALL, 0, true)];
        let place = |over, point, normal| {
            adjoin(WALL, &row, over, &hit(point, normal)).map(|it| it.pivot.to_array())
        };
        assert_eq!(
            place(Some(first), [0.3, 1.0, -3.9], DVec3::X),
            Some([0.0, 0.0, 4.0])
        );
        assert_eq!(
            place(Some(first), [0.1, 3.0, -1.0], DVec3::Y),
            Some([0.0, 3.0, 0.0])
        );
        assert_eq!(
            place(None, [1.0, 0.0, -9.0], DVec3::Y),
            Some([0.0, 0.0, -8.0])
        );
        assert_eq!(place(None, [1.0, 0.0, -5.0], DVec3::Y), None);
    }
}
