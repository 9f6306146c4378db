//! From the pointer to a place for a path's point.

use glam::{DAffine3, DVec2, DVec3};
use jarvig_protocol::Aabb;
use jarvig_protocol::components::Path;
use jarvig_view::{Projection, Ray};

use crate::framework::{Context, Pointer};
use crate::scene::{Scene, ground, rest, round_to};
use crate::tools::draw::grid;
use crate::viewport::{distance_to_line, path_lines};

/// How near the pointer must be to a point, and to the line, in points of the screen.
const POINT_REACH: f64 = 9.0;
const LINE_REACH: f64 = 6.0;
/// A point that is within this many metres of a surface lies on it.
const RESTING: f64 = 0.1;

/// What a press would take hold of.
pub struct Spot {
    /// Its place among the path's points.
    pub index: usize,
    /// In the world.
    pub position: DVec3,
    /// What making it is called. `None` for a point that is there already.
    pub verb: Option<&'static str>,
}

impl Spot {
    /// A point, else a new one on the line, else a new last one on a surface.
    pub fn under(
        cx: &Context,
        view: &Projection,
        path: &Path,
        world: DAffine3,
        pointer: Pointer,
    ) -> Option<Self> {
        let spot = |index, position, verb| Self {
            index,
            position,
            verb,
        };
        let points = path
            .points
            .0
            .iter()
            .enumerate()
            .filter_map(|(index, point)| {
                let position = world.transform_point3((*point).into());
                let away = view.place(position)?.distance(pointer.at);
                (away <= POINT_REACH).then(|| (away, spot(index, position, None)))
            });
        let lines = path_lines(path, world).filter_map(|(span, [from, to])| {
            let (away, at) = distance_to_line(view, [from, to], pointer.at)
                .filter(|(away, _)| *away <= LINE_REACH)?;
            let position = nearest_on_line(from, to - from, &view.ray(at))?;
            Some((away, spot(span + 1, position, Some("Insert a point in"))))
        });
        let nearest = |a: &(f64, Self), b: &(f64, Self)| a.0.total_cmp(&b.0);
        let on_path = points.min_by(nearest).or_else(|| lines.min_by(nearest));
        on_path.map(|(_, spot)| spot).or_else(|| {
            let (ray, count) = (view.ray(pointer.at), path.points.0.len());
            // From the front or the side there may be neither a surface nor the ground.
            let last =
                world.transform_point3(path.points.0.last().copied().unwrap_or_default().into());
            let flat = || view.is_flat().then(|| in_plane(cx, view, last, pointer))?;
            let position = on_surface(cx, &ray, pointer).or_else(flat)?;
            Some(spot(count, position, Some("Add a point to")))
        })
    }
}

/// How a held point follows the pointer.
pub struct Grip {
    start: DVec3,
    /// From the pointer to the point, on the screen.
    offset: DVec2,
    motion: Follows,
}

enum Follows {
    Surfaces,
    /// The level plane that it is in, or that of a flat view.
    Plane,
    Vertical,
}

impl Grip {
    pub fn new(scene: Scene<'_>, view: &Projection, start: DVec3, pointer: Pointer) -> Self {
        let at = view.place(start).unwrap_or(pointer.at);
        let rays = [view.ray(at), Ray::down_from(start + DVec3::Y * RESTING)];
        let rests = |ray: &Ray| {
            let hit = scene.first_hit(ray).or_else(|| ground(ray));
            hit.is_some_and(|hit| hit.point.distance(start) <= RESTING)
        };
        let is_from_side = view.is_flat() && view.toward_eye(start).y.abs() < 0.5;
        let motion = match pointer.shift {
            true => Follows::Vertical,
            false if !is_from_side && rays.iter().any(rests) => Follows::Surfaces,
            false => Follows::Plane,
        };
        let offset = at - pointer.at;
        Self {
            start,
            offset,
            motion,
        }
    }

    /// Where the point is to be in the world.
    pub fn pull(&self, cx: &Context, view: &Projection, mut pointer: Pointer) -> Option<DVec3> {
        pointer.at += self.offset;
        let ray = view.ray(pointer.at);
        match self.motion {
            Follows::Surfaces => on_surface(cx, &ray, pointer),
            Follows::Plane => in_plane(cx, view, self.start, pointer),
            Follows::Vertical => {
                let height = nearest_on_line(self.start, DVec3::Y, &ray)?.y;
                Some(self.start.with_y(round_to(height, grid(cx, pointer))))
            }
        }
    }
}

fn on_surface(cx: &Context, ray: &Ray, pointer: Pointer) -> Option<DVec3> {
    let hit = cx.scene().first_hit(ray).or_else(|| ground(ray))?;
    let mut position = rest(Aabb::POINT, &hit, grid(cx, pointer));
    if hit.normal.y > 0.5 {
        // The grid has moved it along what may be a slope.
        position.y -= (position - hit.point).dot(hit.normal) / hit.normal.y;
    }
    Some(position)
}

fn in_plane(cx: &Context, view: &Projection, through: DVec3, pointer: Pointer) -> Option<DVec3> {
    let (ray, step) = (view.ray(pointer.at), grid(cx, pointer));
    let axis = if view.is_flat() {
        ray.direction.abs().max_position()
    } else {
        1
    };
    let met = ray.at(ray.meets_plane(through, DVec3::AXES[axis])?);
    let mut position = met.map(|value| round_to(value, step));
    position[axis] = through[axis];
    Some(position)
}

/// The place on an endless line that is nearest to a ray. `None` if they are parallel.
fn nearest_on_line(origin: DVec3, along: DVec3, ray: &Ray) -> Option<DVec3> {
    let across = ray
        .direction
        .cross(along.cross(ray.direction).try_normalize()?);
    Some(origin + along * (ray.origin - origin).dot(across) / along.dot(across))
}
