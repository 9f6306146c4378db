//! A world at one revision, to read on another thread while the world moves on.

use std::cell::LazyCell;
use std::hint::black_box;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use jarvig_protocol::components::{Block, Described, MeshRenderer, Solid, Spawn};
use jarvig_protocol::history::Difference;
use jarvig_protocol::prefab::Override;
use jarvig_protocol::snapshot::ObjectRecord;
use jarvig_protocol::wire::{BaselineEntity, UpdateWriter, encode_content};
use jarvig_protocol::{
    Asset, AssetUuid, ComponentList, EntityDetails, EntityUuid, ObjectId, SlotId, Subscription,
    TypeRegistry,
};

use crate::assets::{AssetEntry, KINDS, authored_assets, rank};
use crate::detach::Detached;
use crate::edit::{Counters, Edit, EntityState, OverrideChange};
use crate::history::PastRevision;
use crate::pages::{Pages, write_slot};
use crate::prefetch;
use crate::registry::{EntityHandle, EntityRecord};
use crate::scene::{EntityOwnership, ReplicaHashes, SceneWorld};
use crate::subsystems::{
    Component, Frame, LISTS, Object, OverrideEntry, SubsystemTables, TerrainEntry,
};
use crate::table::Record;

/// What a read of authored content covers.
pub enum Part {
    /// Everything.
    World,
    /// Every asset.
    Assets,
    /// These assets, and those that they need.
    AssetTrees(Vec<AssetUuid>),
    /// These entities in this order, and the assets that they need. Parts whose roots are not among
    /// them are given as they would be without those.
    Entities(Vec<EntityHandle>, Detached),
}

/// A world at one revision. It shares the world's pages until they are written, so taking one
/// costs a pointer for every 8,192 records.
#[derive(Clone, Default)]
pub struct WorldView {
    counters: Counters,
    hashes: ReplicaHashes,
    /// What its updates hold.
    subscription: Subscription,
    pub(crate) types: Arc<TypeRegistry>,
    pub(crate) entities: Pages<EntityRecord>,
    pub(crate) frames: Pages<Frame>,
    pub(crate) objects: Pages<Object>,
    terrains: Pages<TerrainEntry>,
    components: [Pages<Component>; LISTS],
    pub(crate) overrides: Pages<OverrideEntry>,
    assets: [Pages<AssetEntry>; KINDS.len()],
}

impl WorldView {
    pub(crate) fn new(world: &SceneWorld, counters: Counters) -> Self {
        let SceneWorld {
            registry,
            subsystems,
            assets,
            ..
        } = world;
        Self {
            counters,
            hashes: world.replica_hashes(),
            subscription: Subscription::WORLD,
            types: assets.indexes.types.clone(),
            entities: Pages::clone(&registry.table),
            frames: Pages::clone(&subsystems.frames),
            objects: Pages::clone(&subsystems.objects.table),
            terrains: Pages::clone(&subsystems.terrains),
            components: subsystems.tables().components.map(Pages::clone),
            overrides: Pages::clone(&subsystems.overrides.table),
            assets: assets.tables.each_ref().map(|table| Pages::clone(table)),
        }
    }

    /// The world's counters at this revision.
    pub fn counters(&self) -> Counters {
        self.counters
    }

    /// The same view, for a client with this subscription.
    pub fn narrowed(self, subscription: Subscription) -> Self {
        Self {
            subscription,
            ..self
        }
    }

    /// Encodes the update that brings a client from another view of the same session to this
    /// one. From no view, that is a baseline.
    pub fn write_update(&self, from: Option<&Self>, mut emit: impl FnMut(Vec<u8>)) {
        self.write_update_to(from, &mut emit);
    }

    // Not generic, so that it is compiled once, and here, where the tables' code can be inlined.
    fn write_update_to(&self, from: Option<&Self>, emit: &mut dyn FnMut(Vec<u8>)) {
        let (wanted, nothing) = (self.subscription, Self::default());
        let header = self.counters.header(from.is_none(), self.hashes.of(wanted));
        let mut out = UpdateWriter::new(header, emit).compressed();
        let old = from.unwrap_or(&nothing);
        if from.is_none() && wanted.has(Subscription::SCENE) {
            self.write_entities(&mut out);
            let chunks = self.terrains.iter().flat_map(|(_, entry)| &*entry.objects);
            chunks.for_each(|slot| write_slot(None, self.objects.at(*slot), &mut out));
        } else if wanted.has(Subscription::ROWS) {
            self.entities.write_diff(&old.entities, &mut out);
        }
        if wanted.has(Subscription::SCENE) {
            if from.is_some() {
                self.frames.write_diff(&old.frames, &mut out);
                self.objects.write_diff(&old.objects, &mut out);
            }
            self.terrains.write_diff(&old.terrains, &mut out);
        }
        for (kind, (new, old)) in KINDS.into_iter().zip(self.assets.iter().zip(&old.assets)) {
            if wanted.has(Subscription::of_assets(kind)) {
                new.write_diff(old, &mut out);
            }
        }
        for list in ComponentList::ALL {
            if wanted.has(Subscription::of_list(list)) {
                let list = list as usize;
                self.components[list].write_diff(&old.components[list], &mut out);
            }
        }
        if wanted.has(Subscription::DATA) {
            self.overrides.write_diff(&old.overrides, &mut out);
        }
        out.finish();
    }

    fn write_entities(&self, out: &mut UpdateWriter<impl FnMut(Vec<u8>)>) {
        let (mut entities, mut some, mut instances) =
            (self.parents_first(), Vec::new(), Vec::new());
        let mut hidden = Vec::new();
        loop {
            some.clear();
            some.extend(entities.by_ref().take(prefetch::ENTITIES));
            if some.is_empty() {
                return hidden.iter().for_each(|mesh| out.push(mesh));
            }
            // After many edits an entity's object can be in any slot.
            let ahead = some
                .iter()
                .flat_map(|((_, record), _)| self.objects_of(record));
            black_box(ahead.map(|(_, object)| object.frame.slot()).max());
            for &((_, record), parent_place) in &some {
                instances.clear();
                for (id, object) in self.objects_of(record) {
                    match object.extract(id) {
                        Some(ObjectRecord::Instance(instance)) => instances.push(instance),
                        Some(ObjectRecord::HiddenMesh(mesh)) => hidden.push(mesh),
                        None => {}
                    }
                }
                let frame = self.frames.get(record.frame);
                out.push_entity(&BaselineEntity {
                    row: record.row(),
                    parent_place,
                    local: &frame.expect("every entity has a frame").local,
                    instances: &instances,
                });
            }
        }
    }

    fn objects_of(&self, record: &EntityRecord) -> impl Iterator<Item = (ObjectId, &Object)> {
        let members = record.members.iter();
        let drawn = members
            .filter(|member| matches!(member.0, MeshRenderer::TYPE | Block::TYPE | Solid::TYPE));
        drawn.filter_map(|(_, slot)| self.objects.at(slot))
    }

    /// Edits that build this world from nothing, each after those that it depends on.
    pub fn edits(&self) -> impl Iterator<Item = Edit> {
        let assets = (self.assets()).map(|asset| Edit::InsertAsset(Box::new(asset.clone())));
        let tables = self.tables();
        let entities = (self.parents_first()).map(move |((_, record), _)| {
            Edit::InsertEntity(EntityOwnership::new(record, tables).state())
        });
        let recaptures = (self.components[ComponentList::Probes as usize].iter())
            .filter(|(_, probe)| probe.recaptures != 0)
            .map(|(_, probe)| Edit::Recapture {
                entity: probe.entity,
                times: probe.recaptures,
            });
        let overrides = self.overrides.iter().map(|(_, entry)| {
            Edit::SetOverride(Box::new(OverrideChange {
                root: entry.root,
                part: entry.part,
                key: entry.content.key,
                old: None,
                new: Some(entry.content.value.clone()),
            }))
        });
        assets.chain(entities).chain(recaptures).chain(overrides)
    }

    /// What the inspector shows of those of these entities that it has. It walks all entities.
    pub fn details(&self, wanted: &HashSet<EntityUuid>) -> Vec<EntityDetails> {
        let found = (self.entities.iter()).filter(|(_, record)| wanted.contains(&record.uuid));
        let states = found.map(|(_, record)| EntityOwnership::new(record, self.tables()).state());
        (states.take(wanted.len()).map(EntityState::into_inspected)).collect()
    }

    /// How this world differs from an earlier revision.
    pub fn difference(&self, past: &PastRevision) -> Difference {
        let touched = self
            .entities
            .iter()
            .filter(|(_, record)| past.touches(record.uuid));
        let states = touched.map(|(_, record)| EntityOwnership::new(record, self.tables()).state());
        past.difference(states, self.assets(), &self.types)
    }

    /// The frames of a read of authored content.
    pub fn encode_content(&self, mut part: Part) -> Vec<u8> {
        let detached = match &mut part {
            Part::Entities(_, detached) => std::mem::take(detached),
            Part::World | Part::Assets | Part::AssetTrees(_) => Detached::default(),
        };
        let overrides = LazyCell::new(|| self.overrides_by_root());
        let details = |record: &EntityRecord| {
            let mut details = EntityOwnership::new(record, self.tables())
                .state()
                .into_details();
            if let Some(instance) = details.instance_mut() {
                let own = overrides.get(&record.uuid).into_iter().flatten();
                instance.overrides.extend(own.copied().cloned());
            }
            detached.rewrite(record.uuid, &mut details.components);
            details
        };
        let (records, mut assets): (_, Vec<&Asset>) = match part {
            Part::Assets => (Vec::new(), self.assets().collect()),
            Part::AssetTrees(uuids) => (Vec::new(), self.with_needs(uuids)),
            Part::World => (
                in_tree_order(self.entities.iter().collect()),
                self.assets().collect(),
            ),
            Part::Entities(handles, _) => {
                let records = handles
                    .into_iter()
                    .filter_map(|handle| self.entities.get(handle));
                let (records, mut needed) = (Vec::from_iter(records), HashSet::default());
                let components = records.iter().flat_map(|record| details(record).components);
                components.for_each(|data| needed.extend(data.assets()));
                (records, self.with_needs(needed.into_iter().collect()))
            }
        };
        assets.sort_unstable_by_key(|asset| (rank(asset.content.kind()), asset.uuid));
        encode_content(
            assets.into_iter().cloned(),
            records.into_iter().map(details),
        )
    }

    fn with_needs(&self, mut pending: Vec<AssetUuid>) -> Vec<&Asset> {
        let mut left: HashMap<_, _> = self.assets().map(|asset| (asset.uuid, asset)).collect();
        let mut found = Vec::new();
        while let Some(uuid) = pending.pop() {
            found.extend(
                left.remove(&uuid)
                    .inspect(|asset| pending.extend(asset.needs())),
            );
        }
        found
    }

    /// Each instance's are sorted by key.
    pub(crate) fn overrides_by_root(&self) -> HashMap<EntityUuid, Vec<&Override>> {
        let mut by_root = HashMap::<_, Vec<_>>::default();
        for (_, entry) in self.overrides.iter() {
            by_root.entry(entry.root).or_default().push(&entry.content);
        }
        (by_root.values_mut()).for_each(|own| own.sort_unstable_by_key(|found| found.key));
        by_root
    }

    /// The entities that have a Spawn, in the outliner's order. It walks all entities.
    pub fn spawns(&self) -> Vec<EntityUuid> {
        let is_spawn = |record: &EntityRecord| record.members.get(Spawn::TYPE).is_some();
        let spawns = self.entities.iter().filter(|(_, record)| is_spawn(record));
        let markers = self.components[ComponentList::Markers as usize].iter();
        let count = markers
            .filter(|(_, marker)| marker.data.type_id == Spawn::TYPE)
            .count();
        self.in_outliner_order(spawns.take(count).map(|(handle, _)| handle))
    }

    /// Sorts some of the entities, at a cost that depends on them and their ancestors alone.
    pub(crate) fn in_outliner_order(
        &self,
        chosen: impl IntoIterator<Item = EntityHandle>,
    ) -> Vec<EntityUuid> {
        let entry = |handle| Some((handle, self.entities.get(handle)?));
        let (mut seen, mut records, mut uuids) =
            (HashSet::default(), Vec::new(), HashSet::default());
        for first in chosen.into_iter().filter_map(entry) {
            uuids.insert(first.1.uuid);
            let lineage =
                std::iter::successors(Some(first), |(_, record)| entry(record.parent_handle()?));
            records.extend(lineage.take_while(|(handle, _)| seen.insert(*handle)));
        }
        let sorted = in_tree_order(records).into_iter().map(|record| record.uuid);
        sorted.filter(|uuid| uuids.contains(uuid)).collect()
    }

    pub(crate) fn assets(&self) -> impl Iterator<Item = &Asset> {
        authored_assets(self.assets.each_ref())
    }

    pub(crate) fn tables(&self) -> SubsystemTables<'_> {
        SubsystemTables {
            frames: &self.frames,
            objects: &self.objects,
            terrains: &self.terrains,
            components: self.components.each_ref(),
        }
    }

    /// Each with the number of entities that came before its parent.
    pub(crate) fn parents_first(
        &self,
    ) -> impl Iterator<Item = ((EntityHandle, &EntityRecord), Option<u32>)> {
        const UNLISTED: u32 = u32::MAX;
        let (mut places, mut count) = (vec![UNLISTED; self.entities.capacity()], 0);
        let (mut by_slot, mut waiting) = (self.entities.iter(), Vec::new());
        std::iter::from_fn(move || {
            loop {
                let (handle, record) = waiting.pop().or_else(|| by_slot.next())?;
                let place = |handle: EntityHandle| places[handle.slot() as usize];
                match record.parent_handle() {
                    _ if place(handle) != UNLISTED => {}
                    Some(parent) if place(parent) == UNLISTED => {
                        waiting.extend([(handle, record), (parent, self.entities.get(parent)?)]);
                    }
                    parent => {
                        let parent_place = parent.map(place);
                        places[handle.slot() as usize] = count;
                        count += 1;
                        return Some(((handle, record), parent_place));
                    }
                }
            }
        })
    }
}

/// Each record's parent must be among them.
fn in_tree_order(mut sorted: Vec<(EntityHandle, &EntityRecord)>) -> Vec<&EntityRecord> {
    let family = |record: &EntityRecord| record.parent_handle().map(EntityHandle::slot);
    sorted.sort_unstable_by_key(|(_, record)| (family(record), &record.order));
    let children = |parent| {
        let rest = &sorted[sorted.partition_point(|(_, record)| family(record) < parent)..];
        rest[..rest.partition_point(|(_, record)| family(record) == parent)].iter()
    };
    let (mut order, mut pending) = (Vec::new(), children(None).rev().collect::<Vec<_>>());
    while let Some((handle, record)) = pending.pop() {
        order.push(*record);
        pending.extend(children(Some(handle.slot())).rev());
    }
    order
}
