//! Finding surfaces, and resting entities on them.

use foldhash::{HashMap, HashSet};
use glam::{DVec3, Vec3Swizzles};
use jarvig_protocol::snapshot::RenderInstance;
use jarvig_protocol::{Aabb, EntityUuid};
use jarvig_view::{Hit, Projection, Ray};

use super::Scene;
use super::options::{clean, round_to};

/// Where the rays under a box start, in halves of its width and likewise of its depth. They keep off
/// its sides, so that it does not catch on a neighbour that it only touches.
const FEET: [f64; 3] = [0.0, 0.99, -0.99];

/// A surface that is within this many metres of a marker is what it stands on, and hides nothing.
const TOUCHING: f64 = 0.15;
/// The most instances that are tried as hiding one marker.
const OCCLUDERS: usize = 4096;

/// How many metres beside a ray a mesh is looked at, and the share of that which makes a face broad.
const AROUND: [f64; 7] = [0.0, 0.1, -0.1, 0.2, -0.2, 0.3, -0.3];
const BROAD: f64 = 0.25;

/// Where a ray meets the plane of the ground grid.
pub fn ground(ray: &Ray) -> Option<Hit> {
    let distance = ray.meets_plane(DVec3::ZERO, DVec3::Y)?;
    Some(Hit {
        distance,
        point: ray.at(distance).with_y(0.0),
        normal: DVec3::Y,
    })
}

/// The axis of the world that a surface faces along. A slope counts as a floor.
pub(super) fn main_axis(normal: DVec3) -> usize {
    match normal.y.abs() > 0.5 {
        true => 1,
        false => normal.abs().max_position(),
    }
}

/// Where an entity with the box `own` must stand to touch a surface. With a `grid`, its lowest
/// corner keeps to that along the surface.
pub fn rest(own: Aabb, on: &Hit, grid: Option<f64>) -> DVec3 {
    let axis = main_axis(on.normal);
    let corner = on.point - own.size() / 2.0;
    let mut corner = corner.map(|value| round_to(value, grid));
    corner[axis] = clean(on.point[axis]) - own.size()[axis] * f64::from(on.normal[axis] < 0.0);
    (corner - own.min).map(clean)
}

impl<'a> Scene<'a> {
    /// The nearest of these instances' surfaces along a ray.
    pub fn cast(self, ray: &Ray, among: impl Iterator<Item = RenderInstance<'a>>) -> Option<Hit> {
        self.cast_for_instance(ray, among).map(|(hit, _)| hit)
    }

    /// Likewise, with the instance that it belongs to.
    pub fn cast_for_instance(
        self,
        ray: &Ray,
        among: impl Iterator<Item = RenderInstance<'a>>,
    ) -> Option<(Hit, RenderInstance<'a>)> {
        let top = self.section.unwrap_or(f64::INFINITY);
        let skipped = match ray.origin.y > top {
            true => Some((top - ray.origin.y) / ray.direction.y)
                .filter(|way| way.is_finite() && *way > 0.0)?,
            false => 0.0,
        };
        let ray = &Ray {
            origin: ray.at(skipped),
            ..*ray
        };
        let hits = among.filter_map(|instance| {
            let is_near = ray.meets_box(&self.extent(&instance));
            let hit = is_near.then(|| self.shape(&instance)?.cast(&instance.world, ray))??;
            Some((hit, instance))
        });
        let (mut hit, instance) = hits.min_by(|a, b| a.0.distance.total_cmp(&b.0.distance))?;
        hit.distance += skipped;
        (hit.point.y <= top + 1e-6).then_some((hit, instance))
    }

    /// Like [`Self::cast`], but on a small facet of a mesh, such as a brick's edge, it is the broad face around that.
    pub fn broad_face(
        self,
        ray: &Ray,
        among: impl Iterator<Item = RenderInstance<'a>>,
    ) -> Option<Hit> {
        let (hit, instance) = self.cast_for_instance(ray, among)?;
        if !instance.record.draws_its_mesh() {
            return Some(hit);
        }
        let (right, up) = ray.direction.any_orthonormal_pair();
        let beside = |x: f64, y: f64| Ray {
            origin: ray.origin + right * x + up * y,
            ..*ray
        };
        let rays = AROUND.iter().flat_map(|x| AROUND.map(|y| beside(*x, y)));
        let around = Vec::from_iter(rays.filter_map(|ray| self.cast(&ray, [instance].into_iter())));
        let area = |of: &Hit| 1.0 / of.normal.dot(ray.direction).abs().max(0.2);
        let whole: f64 = around.iter().map(area).sum();
        let share = |face: &Hit| {
            let alike = around
                .iter()
                .filter(|other| other.normal.dot(face.normal) > 0.999);
            alike.map(area).sum::<f64>() / whole
        };
        // Of equals, the last is the nearest to the ray.
        let broadest = around
            .iter()
            .rev()
            .max_by(|a, b| share(a).total_cmp(&share(b)));
        let broad = broadest.filter(|face| share(&hit) < BROAD && share(face) > BROAD);
        let on_broad = broad.and_then(|face| {
            let distance = ray.meets_plane(face.point, face.normal)?;
            Some(Hit {
                distance,
                point: ray.at(distance),
                normal: face.normal,
            })
        });
        on_broad.or(Some(hit))
    }

    /// The nearest surface along a ray that is not hidden.
    pub fn first_hit(self, ray: &Ray) -> Option<Hit> {
        self.cast(ray, self.near(|bounds| ray.meets_box(bounds)))
    }

    /// Whether the surface of another entity lies between an entity and the eye.
    pub fn is_occluded(self, entity: EntityUuid, position: DVec3, view: &Projection) -> bool {
        let Some(sight) = view.place(position).map(|at| view.ray(at)) else {
            return false;
        };
        let length = sight.origin.distance(position) - TOUCHING;
        let span = Aabb::POINT
            .shifted(sight.origin)
            .union(Aabb::POINT.shifted(position));
        let near = self.near(|bounds| bounds.meets(&span) && sight.meets_box(bounds));
        let mut others = (near.take(OCCLUDERS)).filter(|other| other.record.entity != entity);
        others.any(|other| {
            (self.cast(&sight, [other].into_iter())).is_some_and(|hit| hit.distance < length)
        })
    }

    /// How far each of these must rise, or with a negative number sink, to rest on what is under
    /// its middle or its edges, or else on the ground. One with nothing under it is left out.
    pub fn falls(self, roots: &[EntityUuid]) -> Vec<(EntityUuid, f64)> {
        let falling = roots.iter().flat_map(|root| self.hierarchy.subtree(*root));
        let falling: HashSet<_> = falling.map(|row| row.uuid).collect();
        let mut bodies: Vec<_> = roots.iter().filter_map(|root| self.body(*root)).collect();
        let Some(mut supports) = Supports::under(bodies.iter().map(|&(_, body)| body)) else {
            return Vec::new();
        };
        let is_watched = |cell| supports.lists.contains_key(&cell);
        let others = self.near(|bounds| supports.cells(bounds).any(is_watched));
        let others = others.filter(|other| !falling.contains(&other.record.entity));
        for other in others.collect::<Vec<_>>() {
            supports.add((other, self.extent(&other), 0.0));
        }
        // The lowest lands first, so that a stack stays one.
        bodies.sort_by(|a, b| a.1.min.y.total_cmp(&b.1.min.y));
        let fall = |(entity, body): (_, Aabb)| {
            let below = supports.below(body);
            // From half its height, so that one that has sunk in comes up.
            let top = body.center() + DVec3::Y * 1e-6;
            let heights = below.flat_map(|&(under, _, by)| {
                let feet = FEET
                    .into_iter()
                    .flat_map(|x| FEET.map(|z| DVec3::new(x, 0.0, z)));
                feet.filter_map(move |foot| {
                    let ray = Ray::down_from(top + foot / 2.0 * body.size());
                    Some(self.cast(&ray, [under].into_iter())?.point.y + by)
                })
            });
            let floor = heights.reduce(f64::max);
            let by = floor.or((body.max.y >= 0.0).then_some(0.0))? - body.min.y;
            for part in self.parts(entity, usize::MAX) {
                supports.add((part, self.extent(&part), by));
            }
            Some((entity, by))
        };
        bodies.into_iter().filter_map(fall).collect()
    }

    /// The box around a tree's meshes, down to their very lowest point; with none, around the rest.
    fn body(self, root: EntityUuid) -> Option<(EntityUuid, Aabb)> {
        let solids = self.parts(root, usize::MAX).filter_map(|part| {
            let shape = self.shape(&part)?;
            let mut bounds = shape.bounds.under(&part.world);
            bounds.min.y = shape.lowest(&part.world);
            Some(bounds)
        });
        let solid = solids.reduce(Aabb::union);
        Some((root, solid.or_else(|| self.bounds_of_trees(&[root]))?))
    }
}

/// Something to rest on: an instance, its box, and how far it is about to rise.
type Support<'a> = (RenderInstance<'a>, Aabb, f64);

/// What lies under falling bodies, by the cells of a grid on the ground.
struct Supports<'a> {
    /// Around all the bodies.
    area: Aabb,
    cell: f64,
    all: Vec<Support<'a>>,
    /// Indexes into `all`, for each cell that a body is over.
    lists: HashMap<[u32; 2], Vec<usize>>,
}

impl<'a> Supports<'a> {
    const MOST_CELLS_ACROSS: f64 = 256.0;

    fn under(bodies: impl ExactSizeIterator<Item = Aabb> + Clone) -> Option<Self> {
        let area = bodies.clone().reduce(Aabb::union)?;
        let width = |body: Aabb| body.size().xz().max_element();
        let usual = bodies.clone().map(width).sum::<f64>() / bodies.len() as f64;
        let mut supports = Self {
            area,
            cell: usual.max(width(area) / Self::MOST_CELLS_ACROSS).max(1e-6),
            all: Vec::new(),
            lists: HashMap::default(),
        };
        for body in bodies {
            (supports.lists).extend(supports.cells(&body).map(|cell| (cell, Vec::new())));
        }
        Some(supports)
    }

    /// The cells that a box stands on.
    fn cells(&self, bounds: &Aabb) -> impl Iterator<Item = [u32; 2]> + use<> {
        let Aabb { min, max } = self.area;
        let cell = |at: DVec3| ((at.max(min).min(max) - min).xz() / self.cell).as_uvec2();
        let ends = (bounds.meets(&shaft(self.area))).then(|| [bounds.min, bounds.max].map(cell));
        ends.into_iter().flat_map(|[from, to]| {
            (from.x..=to.x).flat_map(move |x| (from.y..=to.y).map(move |z| [x, z]))
        })
    }

    fn add(&mut self, support: Support<'a>) {
        for cell in self.cells(&support.1) {
            if let Some(list) = self.lists.get_mut(&cell) {
                list.push(self.all.len());
            }
        }
        self.all.push(support);
    }

    fn below(&self, body: Aabb) -> impl Iterator<Item = &Support<'a>> {
        let lists = self.cells(&body).filter_map(|cell| self.lists.get(&cell));
        let mut near: Vec<_> = lists.flatten().copied().collect();
        near.sort_unstable();
        near.dedup();
        (near.into_iter().map(|index| &self.all[index]))
            .filter(move |(_, bounds, _)| bounds.meets(&shaft(body)))
    }
}

/// A box, and all that is under it.
fn shaft(mut bounds: Aabb) -> Aabb {
    bounds.min.y = f64::NEG_INFINITY;
    bounds.max.y += 1e-6;
    bounds
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mesh_whose_base_is_off_by_single_precision_stands_at_the_floors_height() {
        let own = Aabb {
            min: DVec3::new(-0.5, -2.38e-7, -0.5),
            max: DVec3::new(0.5, 0.7, 0.5),
        };
        let floor = Hit {
            distance: 5.0,
            point: DVec3::new(2.1, 1.2e-7, 0.0),
            normal: DVec3::Y,
        };
        assert_eq!(rest(own, &floor, Some(0.25)), DVec3::new(2.0, 0.0, 0.0));
    }
}
