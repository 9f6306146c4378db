//! The colliders around one cell of space, for rapier's character controller.

use glam::{DVec3, I64Vec3};
use jarvig_protocol::Aabb;
use jarvig_protocol::play::{PAWN_HEIGHT, PAWN_RADIUS, TICK};
use rapier3d_f64::control::{CharacterLength, KinematicCharacterController};
use rapier3d_f64::dynamics::RigidBodySet;
use rapier3d_f64::geometry::{Capsule, ColliderBuilder, ColliderSet};
use rapier3d_f64::math::{Pose, Vector};
use rapier3d_f64::parry::partitioning::{Bvh, BvhBuildStrategy};
use rapier3d_f64::parry::query::{DefaultQueryDispatcher, Ray, ShapeCastOptions};
use rapier3d_f64::pipeline::{QueryFilter, QueryPipeline};

use crate::geometry::{CollisionGeometry, vector};

/// The side of a cell, in metres.
const CELL: f64 = 4.0;
/// How far beyond its cell a pawn's body can reach during a step: down, sideways and up.
const REACH: [f64; 3] = [1.5, 1.0, 2.0 * PAWN_HEIGHT + 0.5];
/// With more than this around it, a pawn would hold up a tick for seconds, so they are thinned.
const MOST_TRIANGLES: usize = 200_000;
/// The most triangles that thinning considers. The rest have no collision.
const MOST_THINNED: usize = 10_000_000;
/// The spacing of what thinning leaves, in metres: far less than a pawn's width.
const THINNED_SPACING: f64 = 0.1;
/// The gap that a pawn keeps from every surface.
pub(crate) const GAP: f64 = 0.01;
/// A pawn that is nearer than this to the ground stands on it.
const GROUND_DISTANCE: f64 = 0.03;
/// The highest step that it walks up, and the deepest that it walks down without falling.
const STEP: f64 = 0.35;
/// The steepest slope that it stands on.
const SLOPE: f64 = 50_f64.to_radians();

pub(crate) fn cell_of(feet: DVec3) -> I64Vec3 {
    (feet / CELL).floor().as_i64vec3()
}

pub(crate) struct CellColliders {
    origin: DVec3,
    colliders: ColliderSet,
    bodies: RigidBodySet,
    tree: Bvh,
    pub triangles: usize,
}

/// Where a pawn touches the ground when it is swept downward.
struct GroundContact {
    depth: f64,
    normal: DVec3,
    point: DVec3,
}

impl CellColliders {
    pub fn of(cell: I64Vec3, geometry: &CollisionGeometry) -> Self {
        let (origin, [down, aside, up]) = (cell.as_dvec3() * CELL, REACH);
        let min = -DVec3::new(aside, down, aside);
        let max = DVec3::new(aside, up, aside) + CELL;
        let near = thinned(geometry.triangles_near(origin, Aabb { min, max }));
        let points: Vec<_> = near.into_iter().flatten().map(vector).collect();
        let triangles = points.len() / 3;
        let corners = (0..triangles as u32).map(|index| [3 * index, 3 * index + 1, 3 * index + 2]);
        let (mut colliders, mut boxes) = (ColliderSet::new(), Vec::new());
        // It fails where there is no triangle.
        if let Ok(mesh) = ColliderBuilder::trimesh(points, corners.collect()) {
            let collider = mesh.build();
            let bounds = collider.compute_aabb();
            let (index, _) = colliders.insert(collider).into_raw_parts();
            boxes.push((index as usize, bounds));
        }
        Self {
            origin,
            colliders,
            bodies: RigidBodySet::new(),
            tree: Bvh::from_iter(BvhBuildStrategy::Binned, boxes),
            triangles,
        }
    }

    fn queries(&self) -> QueryPipeline<'_> {
        QueryPipeline {
            dispatcher: &DefaultQueryDispatcher,
            bvh: &self.tree,
            bodies: &self.bodies,
            colliders: &self.colliders,
            filter: QueryFilter::default(),
        }
    }

    fn pose(&self, feet: DVec3) -> Pose {
        Pose::from_translation(vector(feet - self.origin + DVec3::Y * PAWN_HEIGHT / 2.0))
    }

    /// Collide and slide: how far a pawn really moves. With `walks` it climbs steps and snaps to
    /// the ground.
    pub fn slide(&self, feet: DVec3, way: DVec3, walks: bool) -> DVec3 {
        let plain = self.sweep(feet, way, walks);
        let progress = |moved: DVec3| moved.dot(way) / way.length_squared();
        if !walks || progress(plain) > 0.99 {
            return plain;
        }
        let stepped = self.step_up(feet, way);
        (stepped.filter(|moved| progress(*moved) > progress(plain) + 0.01)).unwrap_or(plain)
    }

    fn sweep(&self, feet: DVec3, way: DVec3, snaps: bool) -> DVec3 {
        let controller = KinematicCharacterController {
            offset: CharacterLength::Absolute(GAP),
            max_slope_climb_angle: SLOPE,
            min_slope_slide_angle: SLOPE,
            snap_to_ground: snaps.then_some(CharacterLength::Absolute(STEP)),
            ..KinematicCharacterController::default()
        };
        let (seconds, pose) = (TICK.as_secs_f64(), self.pose(feet));
        let moved =
            controller.move_shape(seconds, &self.queries(), &body(), &pose, vector(way), drop);
        moved.translation.to_array().into()
    }

    /// Up, along and down again. The controller's own way lets a capsule slip off a high step's edge.
    fn step_up(&self, feet: DVec3, way: DVec3) -> Option<DVec3> {
        let up = self.sweep(feet, DVec3::Y * STEP, false);
        let over = up + self.sweep(feet + up, way, false);
        let ground_contact = self.ground_contact(feet + over, STEP + GAP)?;
        let is_low = ground_contact.point.y - feet.y <= STEP;
        (is_low && self.is_walkable(&ground_contact, true))
            .then(|| over - DVec3::Y * ground_contact.depth)
    }

    /// The first contact when a pawn is swept down by up to `depth`.
    fn ground_contact(&self, feet: DVec3, depth: f64) -> Option<GroundContact> {
        let options = ShapeCastOptions {
            max_time_of_impact: depth,
            target_distance: GAP,
            stop_at_penetration: false,
            compute_impact_geometry_on_penetration: true,
        };
        let (_, hit) =
            (self.queries()).cast_shape(&self.pose(feet), Vector::NEG_Y, &body(), options)?;
        let (depth, normal) = (hit.time_of_impact, DVec3::from(hit.normal1.to_array()));
        Some(GroundContact {
            depth,
            normal,
            point: feet + DVec3::Y * (PAWN_RADIUS - depth) - normal * (PAWN_RADIUS + GAP),
        })
    }

    /// Whether a contact can be stood on. With `walks` an edge counts, if the surface behind it is
    /// level enough.
    fn is_walkable(&self, contact: &GroundContact, walks: bool) -> bool {
        let GroundContact { normal, point, .. } = contact;
        let is_level_behind = || {
            let inward = -normal.with_y(0.0).normalize_or_zero() * 0.02;
            let from = vector(point - self.origin + inward + DVec3::Y * 0.05);
            let ray = Ray::new(from, Vector::NEG_Y);
            let hit = self.queries().cast_ray_and_get_normal(&ray, 0.1, false);
            hit.is_some_and(|(_, hit)| hit.normal.y.abs() >= SLOPE.cos())
        };
        normal.y >= SLOPE.cos() || (walks && is_level_behind())
    }

    /// Whether there is something to stand on right under a pawn.
    pub fn has_ground_below(&self, feet: DVec3, walks: bool) -> bool {
        (self.ground_contact(feet, GROUND_DISTANCE))
            .is_some_and(|contact| self.is_walkable(&contact, walks))
    }

    /// Whether a pawn here would be inside a surface.
    pub fn is_blocked(&self, feet: DVec3) -> bool {
        let (queries, body) = (self.queries(), body());
        let mut hits = queries.intersect_shape(self.pose(feet), &body);
        hits.next().is_some()
    }
}

/// All the triangles if they are few. Of many, it keeps one of those whose corners lie in the same
/// cells of a fine grid: every large one, and of a dense surface enough to stop a pawn.
fn thinned(mut all: impl Iterator<Item = [DVec3; 3]>) -> Vec<[DVec3; 3]> {
    let first: Vec<_> = all.by_ref().take(MOST_TRIANGLES + 1).collect();
    if first.len() <= MOST_TRIANGLES {
        return first;
    }
    let mut seen = foldhash::HashSet::default();
    let is_new = |triangle: &[DVec3; 3]| {
        let mut cells = triangle.map(|at| (at / THINNED_SPACING).floor().as_ivec3().to_array());
        cells.sort_unstable();
        // One that joins two cells is like any other that does.
        if cells[0] == cells[1] {
            cells[1] = cells[2];
        }
        seen.insert(cells)
    };
    let all = first.into_iter().chain(all).take(MOST_THINNED);
    all.filter(is_new).take(2 * MOST_TRIANGLES).collect()
}

fn body() -> Capsule {
    Capsule::new_y(PAWN_HEIGHT / 2.0 - PAWN_RADIUS, PAWN_RADIUS)
}
