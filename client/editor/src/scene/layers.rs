//! The world's layers, and which entities have been put in them.

use foldhash::HashMap;
use jarvig_protocol::components::Layer;
use jarvig_protocol::layers::{DEFAULT, LayerInfo, Layers};
use jarvig_protocol::snapshot::{ChangeCursor, RenderSceneSnapshot};
use jarvig_protocol::{AssetUuid, EntityUuid, FrameId};

use crate::hierarchy::WorldOutlinerModel;

#[derive(Debug, Default)]
pub struct LayerIndex {
    list: Layers,
    /// What the list was made from.
    stored: Vec<LayerInfo>,
    has_locked: bool,
    /// The entities that do not take their layers from their parents.
    own: HashMap<EntityUuid, AssetUuid>,
    owners: HashMap<FrameId, EntityUuid>,
    cursor: Option<ChangeCursor>,
}

impl LayerIndex {
    pub fn list(&self) -> &Layers {
        &self.list
    }

    /// Whether there is any but the default one.
    pub fn are_in_use(&self) -> bool {
        self.list.all().len() > 1
    }

    pub fn own(&self, entity: EntityUuid) -> Option<AssetUuid> {
        self.own.get(&entity).copied()
    }

    /// The entities that have been put in a layer, whichever it is.
    pub fn placed(&self) -> impl Iterator<Item = EntityUuid> {
        self.own.keys().copied()
    }

    /// The layer of an entity, or with none that of World.
    pub fn of(&self, entity: Option<EntityUuid>, hierarchy: &WorldOutlinerModel) -> AssetUuid {
        let mut lineage = entity.into_iter().flat_map(|uuid| hierarchy.lineage(uuid));
        (lineage.find_map(|row| self.own(row.uuid))).unwrap_or(DEFAULT)
    }

    /// An entity's layer, if that is locked.
    pub fn locked(&self, entity: EntityUuid, hierarchy: &WorldOutlinerModel) -> Option<&LayerInfo> {
        let layer = (self.has_locked).then(|| self.of(Some(entity), hierarchy))?;
        self.list.get(layer).filter(|layer| layer.flags.locked)
    }

    /// Call it after each update. Returns the entities whose own layers may have changed.
    pub fn follow(&mut self, snapshot: &RenderSceneSnapshot) -> Vec<EntityUuid> {
        if !snapshot.layers().eq(&self.stored) {
            self.stored = snapshot.layers().cloned().collect();
            self.list = Layers::new(self.stored.iter().cloned());
            self.has_locked = self.stored.iter().any(|layer| layer.flags.locked);
        }
        let then = self.cursor.replace(snapshot.cursor());
        match then.and_then(|then| snapshot.data_changes_since(then)) {
            Some(frames) => self.read(snapshot, frames),
            None => {
                let known = self.owners.keys().copied();
                let frames = Vec::from_iter(known.chain(snapshot.frames_with_data()));
                self.read(snapshot, &frames)
            }
        }
    }

    fn read(&mut self, snapshot: &RenderSceneSnapshot, frames: &[FrameId]) -> Vec<EntityUuid> {
        // All are forgotten first, as an entity may have gone from one frame to another.
        let owners = frames.iter().filter_map(|frame| self.owners.remove(frame));
        let mut changed = Vec::from_iter(owners);
        for entity in &changed {
            self.own.remove(entity);
        }
        for &frame in frames {
            let mut records = snapshot.data_in(frame);
            let found = records.find_map(|it| Some((it.entity, Layer::named_by(&it.data)?)));
            if let Some((entity, layer)) = found {
                self.owners.insert(frame, entity);
                self.own.insert(entity, layer);
                changed.push(entity);
            }
        }
        changed
    }
}
