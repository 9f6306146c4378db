//! Where the entities are that a custom type, a Camera, a Collider or a Path makes visible. A world
//! may have very many, so they are indexed by place, and only those that change are read again.

use glam::{DAffine3, DVec2, DVec3};
use jarvig_protocol::collider::SizedShape;
use jarvig_protocol::components::{Camera, Collider, Described, Path};
use jarvig_protocol::snapshot::{ChangeCursor, RenderSceneSnapshot};
use jarvig_protocol::{
    Aabb, AssetUuid, ComponentList, EntityOutlineInfo, EntityUuid, FrameId, TypeInfo,
};
use jarvig_view::{Octree, Projection};

use super::Scene;
use super::marker_source::{MarkerKind, MarkerSource};

#[derive(Debug, Default)]
pub(super) struct DataMarkers {
    /// Each in the box around all that is drawn of it.
    pub all: Octree<FrameId, MarkerSource>,
    /// Those that have a model or are triggers.
    with_props: Octree<FrameId, EntityUuid>,
    cursor: Option<ChangeCursor>,
}

/// The custom types of the entity that has a frame.
pub fn custom_types(
    snapshot: &RenderSceneSnapshot,
    frame: FrameId,
) -> impl Iterator<Item = &TypeInfo> {
    (snapshot.data_in(frame)).filter_map(|record| snapshot.custom_type(record.data.type_id))
}

/// The meshes that its types show it as. One that draws something of its own needs none.
pub fn models(snapshot: &RenderSceneSnapshot, frame: FrameId) -> impl Iterator<Item = AssetUuid> {
    let is_unseen = snapshot.instances_in(frame).next().is_none();
    custom_types(snapshot, frame).filter_map(move |info| info.marker.model.filter(|_| is_unseen))
}

/// A box of some size, centred on its entity.
pub fn sized_box(size: impl Into<DVec3>) -> Aabb {
    let max = size.into() / 2.0;
    Aabb { min: -max, max }
}

impl DataMarkers {
    pub fn follow(&mut self, snapshot: &RenderSceneSnapshot) {
        let then = self.cursor.replace(snapshot.cursor());
        match then.and_then(|then| snapshot.data_changes_since(then)) {
            Some(frames) => frames.iter().for_each(|frame| self.read(snapshot, *frame)),
            None => {
                (self.all, self.with_props) = Default::default();
                (snapshot.frames_with_data()).for_each(|frame| self.read(snapshot, frame));
            }
        }
    }

    fn read(&mut self, snapshot: &RenderSceneSnapshot, frame: FrameId) {
        let collider = snapshot.data::<Collider>(frame);
        let Some((source, world)) = source_in(snapshot, frame, collider.as_ref()) else {
            self.all.remove(frame);
            return self.with_props.remove(frame);
        };
        let sizes =
            custom_types(snapshot, frame).filter_map(|info| info.marker.size.map(DVec3::from));
        let own = collider
            .as_ref()
            .and_then(SizedShape::of)
            .map(SizedShape::size);
        let points = snapshot.data::<Path>(frame).unwrap_or_default().points.0;
        let boxes = (sizes.chain(own).map(sized_box))
            .chain(Aabb::around(points.into_iter().map(DVec3::from)));
        let bounds = boxes.fold(Aabb::POINT, Aabb::union).under(world);
        self.all.insert(frame, bounds, source);
        match collider.is_some_and(|own| own.trigger) || models(snapshot, frame).next().is_some() {
            true => self.with_props.insert(frame, bounds, source.entity),
            false => self.with_props.remove(frame),
        }
    }
}

fn source_in<'a>(
    snapshot: &'a RenderSceneSnapshot,
    frame: FrameId,
    collider: Option<&Collider>,
) -> Option<(MarkerSource, &'a DAffine3)> {
    let has = |type_id| (snapshot.data_in(frame)).any(|record| record.data.type_id == type_id);
    let custom = custom_types(snapshot, frame).map(|info| info.id).min();
    let kind = match (custom, collider) {
        (Some(type_id), _) => MarkerKind::Custom(type_id),
        _ if has(Camera::TYPE) => MarkerKind::Camera,
        _ if has(Path::TYPE) => MarkerKind::Path,
        (_, Some(collider)) if collider.trigger => MarkerKind::Trigger,
        // A wall shows well enough without one.
        (_, Some(_)) if snapshot.instances_in(frame).next().is_none() => MarkerKind::Collider,
        _ => return None,
    };
    let (entity, world) = (
        snapshot.data_in(frame).next()?.entity,
        snapshot.world_pose(frame)?,
    );
    // World Settings stands nowhere.
    let is_settings =
        (snapshot.components(ComponentList::Settings)).any(|own| own.entity == entity);
    (!is_settings).then(|| (MarkerSource::new(entity, kind, world), world))
}

impl<'a> Scene<'a> {
    /// The entities with such a marker of which anything may show in a view, roughly the nearest first.
    pub fn marked_in(self, view: &Projection) -> impl Iterator<Item = EntityUuid> {
        self.data_sources(view, view.whole())
            .map(|source| source.entity)
    }

    pub(super) fn data_sources(
        self,
        view: &Projection,
        area: [DVec2; 2],
    ) -> impl Iterator<Item = &'a MarkerSource> {
        let may_show = move |bounds: &Aabb| view.may_show_within(bounds, area);
        let near = self.markers.data.all.nearest(view.eye(), may_show);
        near.filter(move |source| !self.hidden.contains(source.entity))
    }

    /// The triggers and the entities that have a model, roughly the nearest to a place first.
    pub fn with_props(self, eye: DVec3) -> impl Iterator<Item = EntityUuid> {
        let near = self.markers.data.with_props.nearest(eye, |_| true).copied();
        near.filter(move |entity| !self.hidden.contains(*entity))
    }

    /// The rows of those of some entities that have data components, and are not hidden.
    pub fn rows_with_data(
        self,
        entities: &[EntityUuid],
    ) -> impl Iterator<Item = &'a EntityOutlineInfo> {
        let has_any = self.snapshot.frames_with_data().next().is_some();
        let shown =
            (entities.iter()).filter(move |entity| has_any && !self.hidden.contains(**entity));
        let rows = shown.filter_map(move |entity| self.hierarchy.info(*entity));
        rows.filter(move |row| self.snapshot.data_in(row.frame).next().is_some())
    }

    /// An entity's built-in data component, as the server has it.
    pub fn data<T: Described>(self, entity: EntityUuid) -> Option<T> {
        self.snapshot.data(self.hierarchy.info(entity)?.frame)
    }
}
