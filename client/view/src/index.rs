//! Where in the world the snapshot's instances are, so that a ray or a marquee tests only those
//! near it.
//!
//! Instances are taken in runs of consecutive ids, each with one box. Ids follow the order in which
//! things were made, and what is made together mostly stands together.

use std::cell::Cell;

use foldhash::HashMap;
use glam::DVec3;
use jarvig_protocol::snapshot::{ChangeCursor, Geometry, RenderInstance, RenderSceneSnapshot};
use jarvig_protocol::{Aabb, MeshId, RenderInstanceId};

use super::shapes::Shapes;

const RUN: u32 = u64::BITS;

#[derive(Clone, Copy, Debug, Default)]
struct Run {
    /// A bit for each id that has an instance.
    present: u64,
    bounds: Option<Aabb>,
    /// Whether it is waiting to be measured.
    is_stale: bool,
    /// Whether it was measured without some mesh that had yet to come.
    is_partial: bool,
}

impl Run {
    fn ids(self, number: u32) -> impl Iterator<Item = RenderInstanceId> {
        let places = (0..RUN).filter(move |place| self.present >> place & 1 == 1);
        places.map(move |place| RenderInstanceId(number * RUN + place))
    }
}

/// Kept current at a cost that depends on what changed.
#[derive(Debug, Default)]
pub struct SceneIndex {
    cursor: Option<ChangeCursor>,
    runs: Vec<Run>,
    stale: Vec<u32>,
    /// The box of each mesh that is known, as of this version of the shapes.
    meshes: HashMap<MeshId, Aabb>,
    shapes: u64,
    version: u64,
    visits: Cell<u64>,
}

impl SceneIndex {
    /// Call it after each change of the snapshot or the shapes.
    pub fn follow(&mut self, snapshot: &RenderSceneSnapshot, shapes: &Shapes) {
        let then = self.cursor.replace(snapshot.cursor());
        let changes = then.and_then(|then| snapshot.changes_since(then));
        if let Some(changes) = changes {
            for &id in changes.instances {
                self.note(id, snapshot.instance(id).is_some());
            }
        } else {
            (self.runs, self.stale) = Default::default();
            self.version += 1;
            snapshot
                .instances()
                .for_each(|instance| self.note(instance.id, true));
        }
        let known = std::mem::replace(&mut self.shapes, shapes.version());
        if known != self.shapes || changes.is_none_or(|changes| changes.assets) {
            self.follow_meshes(snapshot, shapes);
        }
    }

    fn note(&mut self, RenderInstanceId(id): RenderInstanceId, is_present: bool) {
        self.visits.update(|visits| visits + 1);
        let (number, bit) = (id / RUN, 1 << (id % RUN));
        if self.runs.len() <= number as usize {
            self.runs.resize(number as usize + 1, Run::default());
        }
        let run = &mut self.runs[number as usize];
        if (run.present & bit != 0) != is_present {
            run.present ^= bit;
            self.version += 1;
        }
        if !std::mem::replace(&mut run.is_stale, true) {
            self.stale.push(number);
        }
    }

    fn follow_meshes(&mut self, snapshot: &RenderSceneSnapshot, shapes: &Shapes) {
        let known =
            (snapshot.meshes()).filter_map(|mesh| Some((mesh.id, shapes.mesh(mesh.blob)?.bounds)));
        let before = std::mem::replace(&mut self.meshes, known.collect());
        let any_differs = (before.iter()).any(|(id, old)| self.meshes.get(id) != Some(old));
        if any_differs || before.len() != self.meshes.len() {
            for (number, run) in (0..).zip(&mut self.runs) {
                if (any_differs || run.is_partial) && !std::mem::replace(&mut run.is_stale, true) {
                    self.stale.push(number);
                }
            }
        }
    }

    /// Measures about this many of the instances that have changed, and says whether any is left.
    /// Until then they count as near everything.
    pub fn measure(&mut self, snapshot: &RenderSceneSnapshot, instances: usize) -> bool {
        let first = self.stale.len().saturating_sub(instances / RUN as usize);
        for number in self.stale.drain(first..) {
            let run = &mut self.runs[number as usize];
            (run.bounds, run.is_stale, run.is_partial) = (None, false, false);
            for instance in run.ids(number).filter_map(|id| snapshot.instance(id)) {
                self.visits.update(|visits| visits + 1);
                let own = own_bounds(&self.meshes, snapshot, &instance);
                run.is_partial |= own.is_none();
                let placed = own.unwrap_or(Aabb::POINT).under(&instance.world);
                if placed.size().is_finite() {
                    run.bounds = Some(run.bounds.map_or(placed, |bounds| bounds.union(placed)));
                }
            }
        }
        !self.stale.is_empty()
    }

    /// Some instances, among them all whose boxes pass a test. It must also pass any box that holds
    /// one of those.
    pub fn near(&self, passes: impl Fn(&Aabb) -> bool) -> impl Iterator<Item = RenderInstanceId> {
        let may_pass = move |(_, run): &(u32, &Run)| {
            run.is_stale || run.is_partial || run.bounds.as_ref().is_some_and(&passes)
        };
        let runs = (0..).zip(&self.runs).filter(may_pass);
        runs.flat_map(|(number, run)| run.ids(number))
    }

    /// The box around an instance, in its own frame. One that is not known yet is a
    /// point.
    pub fn own_bounds(
        &self,
        snapshot: &RenderSceneSnapshot,
        instance: &RenderInstance<'_>,
    ) -> Aabb {
        self.visits.update(|visits| visits + 1);
        own_bounds(&self.meshes, snapshot, instance).unwrap_or(Aabb::POINT)
    }

    /// The corners of that box, in the world.
    pub fn corners(
        &self,
        snapshot: &RenderSceneSnapshot,
        instance: &RenderInstance<'_>,
    ) -> [DVec3; 8] {
        let corners = self.own_bounds(snapshot, instance).corners();
        corners.map(|corner| instance.world.transform_point3(corner))
    }

    /// Rises whenever an instance comes or goes.
    pub fn version(&self) -> u64 {
        self.version
    }

    /// How many instances it has measured or tested so far, by which a test sees what work costs.
    pub fn visits(&self) -> u64 {
        self.visits.get()
    }

    /// The version of the shapes that it has followed.
    pub fn shapes_version(&self) -> u64 {
        self.shapes
    }
}

fn own_bounds(
    meshes: &HashMap<MeshId, Aabb>,
    snapshot: &RenderSceneSnapshot,
    instance: &RenderInstance<'_>,
) -> Option<Aabb> {
    match (snapshot.geometry(instance.record), &instance.record.block) {
        (Some(Geometry::Chunk(chunk)), _) => Some(chunk.bounds()),
        (Some(Geometry::Carved(_)) | None, Some(form)) => {
            Some(jarvig_protocol::block::bounds(form))
        }
        _ => meshes.get(&instance.record.mesh).copied(),
    }
}
