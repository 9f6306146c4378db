//! Finding the vertex that the pointer is near.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use glam::{DVec2, DVec3, Vec3};
use jarvig_protocol::snapshot::RenderInstance;
use jarvig_protocol::{Aabb, EntityUuid};
use jarvig_view::{Projection, Shape};

use super::Scene;

/// How near the pointer must be, in points.
const REACH: f64 = 32.0;
/// Vertices that follow each other lie together, so a search skips them by the run.
const RUN: usize = 256;
/// The most that one search looks at: instances, vertices, and vertices that may be hidden.
const INSTANCES: usize = 4096;
const VERTICES: usize = 100_000;
const SIGHTINGS: usize = 8;
/// How many large meshes have the boxes of their runs remembered.
const REMEMBERED: usize = 64;

type Runs = Rc<[Aabb]>;

#[derive(Default)]
pub struct VertexFinder {
    runs: RefCell<Vec<(Arc<Shape>, Runs)>>,
}

fn wide(point: &[f32; 3]) -> DVec3 {
    Vec3::from(*point).into()
}

impl VertexFinder {
    /// The vertex nearest to `at` of the entities that are `wanted`. One in sight goes before one
    /// that they hide.
    pub fn nearest(
        &self,
        scene: Scene<'_>,
        view: &Projection,
        at: DVec2,
        wanted: impl Fn(EntityUuid) -> bool,
    ) -> Option<DVec3> {
        let may_show = |bounds: &Aabb| view.may_show_within(bounds, [at - REACH, at + REACH]);
        let is_near =
            |part: &RenderInstance<'_>| may_show(&scene.extent(part)) && wanted(part.record.entity);
        let mut parts: Vec<_> = scene
            .near(may_show)
            .filter(is_near)
            .take(INSTANCES)
            .collect();
        let depth = |point: DVec3| point.distance(view.eye());
        parts.sort_by(|a, b| depth(a.world.translation).total_cmp(&depth(b.world.translation)));

        let (mut found, mut seen) = (Vec::new(), 0);
        for part in &parts {
            let Some(shape) = (seen < VERTICES).then(|| scene.shape(part)).flatten() else {
                continue;
            };
            let bounds = self.runs(&shape);
            let runs = shape.points().chunks(RUN).zip(&*bounds);
            let near = runs.filter(|(_, bounds)| may_show(&bounds.under(&part.world)));
            for point in near.flat_map(|(run, _)| run).take(VERTICES - seen) {
                seen += 1;
                let point = part.world.transform_point3(wide(point));
                let distance = view.place(point).map(|place| place.distance(at));
                found.extend(distance.filter(|it| *it <= REACH).map(|it| (it, point)));
            }
        }
        found.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(depth(a.1).total_cmp(&depth(b.1))));
        found.dedup();
        let is_in_sight = |point: &DVec3| {
            let Some(ray) = view.place(*point).map(|place| view.ray(place)) else {
                return false;
            };
            let clear = ray.origin.distance(*point) - view.metres_per_point(*point);
            (scene.cast(&ray, parts.iter().copied())).is_none_or(|hit| hit.distance > clear)
        };
        let mut points = found.iter().map(|(_, point)| *point);
        (points.clone().take(SIGHTINGS).find(is_in_sight)).or(points.next())
    }

    fn runs(&self, shape: &Arc<Shape>) -> Runs {
        if shape.points().len() <= RUN {
            return Rc::new([shape.bounds]);
        }
        let mut known = self.runs.borrow_mut();
        if let Some((_, runs)) = known.iter().find(|(other, _)| Arc::ptr_eq(other, shape)) {
            return runs.clone();
        }
        if known.len() == REMEMBERED {
            known.remove(0);
        }
        let runs = shape.points().chunks(RUN);
        let runs: Runs = runs
            .filter_map(|run| Aabb::around(run.iter().map(wide)))
            .collect();
        known.push((shape.clone(), runs.clone()));
        runs
    }
}
