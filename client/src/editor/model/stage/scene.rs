//! Where things are, as the views show them.

use std::sync::Arc;

use foldhash::HashSet;
use glam::{DAffine3, DVec2, DVec3};
use jarvig_protocol::snapshot::{RenderInstance, RenderSceneSnapshot};
use jarvig_protocol::{Class, EntityOutlineInfo, EntityUuid};

use super::bounds::Aabb;
use super::hidden::Hidden;
use super::index::SceneIndex;
use super::projection::Projection;
use super::shapes::{Shape, Shapes};
use crate::editor::model::outliner::WorldOutlinerModel;

/// All that says where an entity is. Poses in the world include what is being previewed.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub snapshot: &'a RenderSceneSnapshot,
    pub outliner: &'a WorldOutlinerModel,
    pub index: &'a SceneIndex,
    pub shapes: &'a Shapes,
    pub hidden: &'a Hidden,
}

impl<'a> Scene<'a> {
    pub fn instance(self, entity: EntityUuid) -> Option<RenderInstance<'a>> {
        self.index.instance(self.snapshot, entity)
    }

    /// The instances that are not hidden.
    pub fn shown(self) -> impl Iterator<Item = RenderInstance<'a>> {
        (self.snapshot.instances()).filter(move |it| !self.hidden.contains(it.record.entity))
    }

    /// The instances of an entity and of its first `limit` descendants.
    pub fn parts(
        self,
        entity: EntityUuid,
        limit: usize,
    ) -> impl Iterator<Item = RenderInstance<'a>> {
        let rows = self.outliner.subtree(entity).take(limit.saturating_add(1));
        rows.filter_map(move |row| self.instance(row.uuid))
    }

    /// The map from an entity's frame, or with none from World's, into the world.
    pub fn frame(self, entity: Option<EntityUuid>) -> DAffine3 {
        let pose = |it| self.snapshot.world_pose(self.outliner.info(it)?.frame);
        entity.and_then(pose).copied().unwrap_or(DAffine3::IDENTITY)
    }

    /// An entity, then its ancestors.
    pub fn lineage(self, entity: EntityUuid) -> impl Iterator<Item = EntityUuid> {
        self.outliner.lineage(entity).map(|row| row.uuid)
    }

    /// Those of the entities that have no ancestor among them. World Settings stands nowhere.
    pub fn topmost(self, entities: &[EntityUuid]) -> Vec<EntityUuid> {
        let all: HashSet<_> = entities.iter().collect();
        let rows = entities.iter().filter_map(|it| self.outliner.info(*it));
        let placed = rows.filter(|row| row.class != Some(Class::World));
        let is_topmost = |it: &EntityUuid| !self.lineage(*it).skip(1).any(|it| all.contains(&it));
        placed.map(|row| row.uuid).filter(is_topmost).collect()
    }

    pub fn shape(self, instance: &RenderInstance<'_>) -> Option<Arc<Shape>> {
        match &instance.record.block {
            Some(block) => self.shapes.block(block.unit()),
            None => (self.shapes).mesh(self.snapshot.mesh(instance.record.mesh)?.blob),
        }
    }

    /// The corners of the box around an instance. One whose mesh is not known yet is a point.
    pub fn corners(self, instance: &RenderInstance<'_>) -> [DVec3; 8] {
        let corners = (self.shape(instance)).map_or([DVec3::ZERO; 8], |it| it.bounds.corners());
        corners.map(|corner| instance.world.transform_point3(corner))
    }

    /// The box in the world around some entities' payloads; with none, around their origins.
    pub fn bounds<'r>(self, rows: impl Iterator<Item = &'r EntityOutlineInfo>) -> Option<Aabb> {
        let (mut payloads, mut empties) = (None, None);
        for row in rows.filter(|row| row.class != Some(Class::World)) {
            let own = match self.instance(row.uuid) {
                Some(instance) => Aabb::around(self.corners(&instance)),
                None => Aabb::around(self.snapshot.world_pose(row.frame).map(|it| it.translation)),
            };
            let total = row.class.map_or(&mut empties, |_| &mut payloads);
            *total = [*total, own].into_iter().flatten().reduce(Aabb::union);
        }
        payloads.or(empties)
    }

    /// The box around entities and their descendants.
    pub fn bounds_of_trees(self, roots: &[EntityUuid]) -> Option<Aabb> {
        self.bounds(roots.iter().flat_map(|it| self.outliner.subtree(*it)))
    }

    /// The entities whose meshes lie wholly in a rectangle of a view. Were it enough to touch
    /// one, every marquee would take the floor.
    pub fn enclosed(self, view: &Projection, area: [DVec2; 2]) -> Vec<EntityUuid> {
        let is_inside = |it: &RenderInstance<'_>| {
            (self.corners(it).iter()).all(|corner| view.shows_within(*corner, area))
        };
        let inside = self.shown().filter(is_inside);
        inside.map(|it| it.record.entity).collect()
    }
}
