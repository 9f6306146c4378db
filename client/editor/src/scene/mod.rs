//! Where entities are, as the views show them.

mod assets;
mod data_markers;
mod hidden;
mod layers;
mod marker_source;
mod markers;
mod moves;
mod options;
mod placing;
mod prefabs;
mod surfaces;
mod vertices;

use std::sync::Arc;

use foldhash::HashSet;
use glam::{DAffine3, DVec2, DVec3};
use jarvig_protocol::snapshot::{Geometry, RenderInstance, RenderSceneSnapshot};
use jarvig_protocol::{Aabb, Class, EntityOutlineInfo, EntityUuid, RenderInstanceId, builtin};
use jarvig_view::{Projection, SceneIndex, Shapes};

pub use self::assets::{DraggedAsset, asset_label, assets_in, find_material, find_mesh};
pub use self::data_markers::{custom_types, models, sized_box};
pub use self::hidden::{Ancestry, Hidden, layer_roots};
pub use self::layers::LayerIndex;
pub use self::marker_source::{MarkerKind, circle};
pub use self::markers::{MARKER_RADIUS, Marker, MarkerSources};
pub use self::moves::{BLOCK_SIZES, DragTarget, Pose, children, set_property, spare_children};
pub use self::options::{GizmoMode, Options, Steps, clean, round_to, tidy};
pub use self::placing::{Body, adjoin, axes_of};
pub use self::surfaces::{ground, rest};
pub use self::vertices::VertexFinder;
use crate::hierarchy::WorldOutlinerModel;
use crate::selection::SelectionService;

/// The most entities that are looked at for one user's outlines.
pub const OUTLINED: usize = 20_000;

/// All that says where an entity is. Poses in the world include what is being previewed.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub snapshot: &'a RenderSceneSnapshot,
    pub hierarchy: &'a WorldOutlinerModel,
    pub index: &'a SceneIndex,
    pub markers: &'a MarkerSources,
    pub shapes: &'a Shapes,
    pub hidden: &'a Hidden,
    /// Rays pass through all that is higher.
    pub section: Option<f64>,
}

/// The first of what an entity draws.
fn instance_of<'a>(
    snapshot: &'a RenderSceneSnapshot,
    row: &EntityOutlineInfo,
) -> Option<RenderInstance<'a>> {
    (snapshot.instances_in(row.frame)).find(|instance| instance.record.entity == row.uuid)
}

/// Whether an entity draws a mesh that is not built in.
pub fn draws_imported_mesh(snapshot: &RenderSceneSnapshot, row: &EntityOutlineInfo) -> bool {
    let mesh = instance_of(snapshot, row).and_then(|instance| snapshot.mesh(instance.record.mesh));
    mesh.is_some_and(|mesh| !builtin::is_reserved(mesh.asset))
}

impl<'a> Scene<'a> {
    pub fn instance(self, entity: EntityUuid) -> Option<RenderInstance<'a>> {
        instance_of(self.snapshot, self.hierarchy.info(entity)?)
    }

    pub fn is_cutter(self, row: &EntityOutlineInfo) -> bool {
        instance_of(self.snapshot, row).is_some_and(|instance| is_cutter(&instance))
    }

    /// Instances that are not hidden, among them all whose boxes pass a test. It must also pass any
    /// box that holds one of those.
    pub fn near(self, passes: impl Fn(&Aabb) -> bool) -> impl Iterator<Item = RenderInstance<'a>> {
        let instances = (self.index.near(passes)).filter_map(move |id| self.snapshot.instance(id));
        instances.filter(move |instance| !self.hidden.contains(instance.record.entity))
    }

    /// The instances of an entity and of its first `limit` descendants. A terrain is many.
    pub fn parts(
        self,
        entity: EntityUuid,
        limit: usize,
    ) -> impl Iterator<Item = RenderInstance<'a>> {
        let rows = self.hierarchy.subtree(entity).take(limit.saturating_add(1));
        rows.flat_map(move |row| self.snapshot.instances_in(row.frame))
    }

    /// The instances of entities and their descendants, the last first, as far as `limit` rows.
    pub fn instances_under(self, entities: &[EntityUuid], limit: usize) -> Vec<RenderInstanceId> {
        let rows = (entities.iter().rev()).flat_map(|entity| self.hierarchy.subtree(*entity));
        let instances = rows
            .take(limit)
            .flat_map(|row| self.snapshot.instances_in(row.frame));
        instances.map(|instance| instance.id).collect()
    }

    /// The map from an entity's frame, or with none from World's, into the world.
    pub fn frame(self, entity: Option<EntityUuid>) -> DAffine3 {
        (entity.and_then(|entity| self.world_pose(entity))).unwrap_or(DAffine3::IDENTITY)
    }

    /// Likewise, for an entity that exists.
    pub fn world_pose(self, entity: EntityUuid) -> Option<DAffine3> {
        let frame = self.hierarchy.info(entity)?.frame;
        self.snapshot.world_pose(frame).copied()
    }

    /// An entity, then its ancestors.
    pub fn lineage(self, entity: EntityUuid) -> impl Iterator<Item = EntityUuid> {
        self.hierarchy.lineage(entity).map(|row| row.uuid)
    }

    /// The selected entities that have no selected ancestor. World Settings stands nowhere.
    pub fn topmost(self, selection: &SelectionService) -> Vec<EntityUuid> {
        let selected = selection.entities().iter().copied();
        // For most of a world, one walk is quicker than looking up each entity's ancestors.
        if selection.entities().len() > self.hierarchy.entity_count() / 2 {
            let rows = self
                .hierarchy
                .topmost_of(|entity| selection.contains(entity));
            let rows = rows.filter(|row| row.class != Some(Class::World));
            let topmost: HashSet<_> = rows.map(|row| row.uuid).collect();
            return selected.filter(|entity| topmost.contains(entity)).collect();
        }
        let is_topmost = |entity: &EntityUuid| {
            let mut lineage = self.hierarchy.lineage(*entity);
            (lineage.next()).is_some_and(|row| row.class != Some(Class::World))
                && !lineage.any(|above| selection.contains(above.uuid))
        };
        selected.filter(is_topmost).collect()
    }

    pub fn shape(self, instance: &RenderInstance<'_>) -> Option<Arc<jarvig_view::Shape>> {
        match self.snapshot.geometry(instance.record)? {
            Geometry::Mesh(mesh) => self.shapes.mesh(self.snapshot.mesh(mesh)?.blob),
            Geometry::Unit(unit) => self.shapes.block(unit),
            Geometry::Carved(carving) => self.shapes.carving(carving),
            Geometry::Chunk(chunk) => self.shapes.chunk(chunk),
        }
    }

    /// The corners of the box around an instance. One whose mesh is not known yet is a point.
    pub fn corners(self, instance: &RenderInstance<'_>) -> [DVec3; 8] {
        self.index.corners(self.snapshot, instance)
    }

    /// The box in the world around an instance.
    pub fn extent(self, instance: &RenderInstance<'_>) -> Aabb {
        let own = self.index.own_bounds(self.snapshot, instance);
        own.under(&instance.world)
    }

    /// The box in the world around the entities that have a class; with none, around the others' origins.
    pub fn bounds<'r>(self, rows: impl Iterator<Item = &'r EntityOutlineInfo>) -> Option<Aabb> {
        let (mut classed, mut empties) = (None, None);
        for row in rows.filter(|row| row.class != Some(Class::World)) {
            let origin = || {
                Aabb::around(
                    self.snapshot
                        .world_pose(row.frame)
                        .map(|pose| pose.translation),
                )
            };
            let instances = self.snapshot.instances_in(row.frame);
            let own = Aabb::around(instances.flat_map(|part| self.corners(&part))).or_else(origin);
            let total = row.class.map_or(&mut empties, |_| &mut classed);
            *total = [*total, own].into_iter().flatten().reduce(Aabb::union);
        }
        classed.or(empties)
    }

    /// The box around entities and their descendants.
    pub fn bounds_of_trees(self, roots: &[EntityUuid]) -> Option<Aabb> {
        self.bounds(roots.iter().flat_map(|root| self.hierarchy.subtree(*root)))
    }

    /// The entities whose meshes lie wholly in a rectangle of a view. Were it enough to touch
    /// one, every marquee would take the floor. For the same reason none takes a terrain.
    pub fn enclosed(self, view: &Projection, area: [DVec2; 2]) -> Vec<EntityUuid> {
        let is_inside = |instance: &RenderInstance<'_>| {
            instance.record.chunk.is_none()
                && (self.corners(instance).iter()).all(|corner| view.shows_within(*corner, area))
        };
        let inside = (self.near(|bounds| view.may_show_within(bounds, area))).filter(is_inside);
        inside.map(|instance| instance.record.entity).collect()
    }
}

pub fn is_cutter(instance: &RenderInstance<'_>) -> bool {
    (instance.record.block.as_ref()).is_some_and(|form| form.is_cutter)
}

/// The twelve edges between [corners](Aabb::corners).
pub fn edges(corners: [DVec3; 8]) -> impl Iterator<Item = [DVec3; 2]> {
    let pairs = (0..8).flat_map(|from| [1, 2, 4].map(|axis| [from, from | axis]));
    (pairs.filter(|[from, to]| from != to)).map(move |ends| ends.map(|end| corners[end]))
}
