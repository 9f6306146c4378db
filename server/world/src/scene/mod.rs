//! A world's whole state, and the application of edits to it.

mod ancestry;

use std::cell::RefCell;
use std::fmt;

use jarvig_protocol::components::{
    Described, Environment, Layer, MeshRenderer, SphereReflectionProbe, Terrain, Transform,
    registry,
};
use jarvig_protocol::prefab::{INSTANCE, Instance};
use jarvig_protocol::wire::UpdateWriter;
use jarvig_protocol::{
    AssetUuid, Class, ComponentData, ComponentList, EntityDetails, EntityReport, EntityUuid,
    ErrorKind, FieldId, FrameId, LightId, MeshId, ObjectId, ProbeId, PropertyValue, Refusal,
    SlotId, Subscription, TypeId, TypeRegistry, builtin, layers,
};

use self::ancestry::AncestorCache;
pub(crate) use self::ancestry::tops;
use crate::assets::{Assets, KINDS};
use crate::edit::{Edit, EditError, EntityState, Place};
use crate::membership::Membership;
use crate::registry::{EntityHandle, EntityRecord, EntityRegistry};
use crate::subsystems::{
    Components, Frame, Objects, OverrideTable, SubsystemTables, Subsystems, SubsystemsSavepoint,
    typed,
};
use crate::table::{Table, TableSavepoint};

/// Runs the same code on each table of a world, with the part of a subscription that streams it.
macro_rules! each_table {
    ($world:expr, |$table:pat_param, $part:pat_param| $body:expr) => {{
        let SceneWorld { registry: EntityRegistry { table: rows, .. }, subsystems, assets, .. } = $world;
        let Subsystems { frames, objects: Objects { table: objects, .. }, terrains, components, overrides: OverrideTable { table: overrides, .. } } = subsystems;
        each_table!(@ $table, $part, $body, Subscription::ROWS => rows);
        each_table!(@ $table, $part, $body, Subscription::SCENE => frames objects terrains);
        each_table!(@ $table, $part, $body, Subscription::DATA => overrides);
        let (Components { tables: lists, .. }, Assets { tables: kinds, .. }) = (components, assets);
        for (list, table) in ComponentList::ALL.into_iter().zip(lists) {
            each_table!(@ $table, $part, $body, Subscription::of_list(list) => table);
        }
        for (kind, table) in KINDS.into_iter().zip(kinds) {
            each_table!(@ $table, $part, $body, Subscription::of_assets(kind) => table);
        }
    }};
    (@ $table:pat_param, $part:pat_param, $body:expr, $which:expr => $($name:ident)*) => {
        $({ let ($table, $part) = ($name, $which); $body; })*
    };
}

/// The replica hash of each part of a world.
#[derive(Clone, Copy, Default)]
pub(crate) struct ReplicaHashes([u64; PARTS.len()]);

const PARTS: [Subscription; 4] = [
    Subscription::NOTHING,
    Subscription::ROWS,
    Subscription::SCENE,
    Subscription::DATA,
];

impl ReplicaHashes {
    pub fn of(self, subscription: Subscription) -> u64 {
        let parts = PARTS.into_iter().zip(self.0);
        let hashes = parts.filter_map(|(part, hash)| subscription.has(part).then_some(hash));
        hashes.fold(0, u64::wrapping_add)
    }
}

/// The registry, and the subsystem lists that hold its entities' payloads.
pub struct SceneWorld {
    pub(crate) registry: EntityRegistry,
    pub(crate) subsystems: Subsystems,
    pub(crate) assets: Assets,
    pub(crate) ancestor_cache: RefCell<AncestorCache>,
}

/// What an entity is made of: its components, and the subsystem records that hold them.
#[derive(Clone, Copy)]
pub struct EntityOwnership<'a> {
    record: &'a EntityRecord,
    tables: SubsystemTables<'a>,
}

impl<'a> EntityOwnership<'a> {
    pub(crate) fn new(record: &'a EntityRecord, tables: SubsystemTables<'a>) -> Self {
        Self { record, tables }
    }

    /// Whether it has a component.
    pub fn has(self, component: TypeId) -> bool {
        self.record.members.get(component).is_some()
    }

    /// Whether it owns the environment.
    pub fn is_world_settings(self) -> bool {
        self.has(Environment::TYPE)
    }

    /// Its components that have a class, which are all but its Transform and its data.
    pub fn payloads(self) -> impl Iterator<Item = TypeId> {
        let components = self.record.members.iter().map(|(component, _)| component);
        components.filter(|id| registry().get(*id).is_some_and(|info| info.class.is_some()))
    }

    /// Its class in the outliner.
    pub fn class(self) -> Option<Class> {
        self.record.members.class()
    }

    /// Its frame.
    pub fn frame(self) -> FrameId {
        self.record.frame
    }

    /// Its object, and the mesh that the object draws.
    pub fn object(self) -> Option<(ObjectId, MeshId)> {
        let (id, object) = self
            .tables
            .objects
            .at(self.record.members.get(MeshRenderer::TYPE)?)?;
        Some((id, object.appearance.mesh.1))
    }

    /// Its lights: at most one of each kind.
    pub fn lights(self) -> impl Iterator<Item = LightId> {
        (self.tables).ids_in(ComponentList::Lights, self.record.members.iter())
    }

    /// Its probe.
    pub fn probe(self) -> Option<ProbeId> {
        let members = self.record.members.iter();
        self.tables.ids_in(ComponentList::Probes, members).next()
    }

    /// One component's values.
    pub fn component(self, component: TypeId) -> Option<ComponentData> {
        let (_, data) = self
            .tables
            .read(component, self.record.members.get(component)?)?;
        Some(data)
    }

    /// One value of a component, or `unset` if that is not set.
    pub(crate) fn field(
        self,
        component: TypeId,
        field: FieldId,
        unset: &PropertyValue,
    ) -> Option<PropertyValue> {
        let slot = self.record.members.get(component)?;
        self.tables.field((component, slot), field, unset)
    }

    /// The layer that it has been put in. With none, it is in its parent's.
    pub(crate) fn layer(self) -> Option<AssetUuid> {
        match self.field(Layer::TYPE, Layer::LAYER, &PropertyValue::Null)? {
            PropertyValue::Asset(layer) => Some(layer),
            _ => Some(layers::DEFAULT),
        }
    }

    /// The instance whose root it is, without its overrides.
    pub(crate) fn instance(self) -> Option<&'a Instance> {
        let data = self.tables.components[ComponentList::Data as usize];
        data.at(self.record.members.get(INSTANCE)?)?
            .1
            .data
            .instance()
    }

    /// Its custom components.
    pub(crate) fn custom(self) -> impl Iterator<Item = &'a ComponentData> {
        let custom = self.record.members.iter().filter(|(id, _)| id.is_custom());
        let data = self.tables.components[ComponentList::Data as usize];
        custom.filter_map(|(_, slot)| Some(&*data.at(slot)?.1.data))
    }

    /// The entity's persistent state.
    pub fn state(self) -> EntityState {
        let members = &self.record.members;
        let mut components = Vec::with_capacity(members.iter().count());
        components.extend(members.iter().filter_map(|(id, _)| self.component(id)));
        EntityState {
            uuid: self.record.uuid,
            name: self.record.name.clone().into(),
            place: self.record.place(),
            components,
        }
    }
}

/// A moment that a world can be rolled back to, exactly: subsystem ids included.
#[derive(Clone, Copy)]
pub(crate) struct Savepoint {
    registry: TableSavepoint,
    subsystems: SubsystemsSavepoint,
    assets: [TableSavepoint; KINDS.len()],
}

impl SceneWorld {
    /// A world with the built-in assets and no entity.
    pub(crate) fn new() -> Self {
        let mut assets = Assets::default();
        for asset in builtin::assets() {
            assets
                .insert(asset)
                .expect("the built-in assets fit an empty world");
        }
        let mut world = Self {
            registry: EntityRegistry::default(),
            subsystems: Subsystems::default(),
            assets,
            ancestor_cache: RefCell::default(),
        };
        world.commit();
        world
    }

    /// The entities.
    pub fn registry(&self) -> &EntityRegistry {
        &self.registry
    }

    /// The built-in types, and the world's own.
    pub fn types(&self) -> &TypeRegistry {
        &self.assets.indexes.types
    }

    /// How many entities there are, drawn or not.
    pub fn entity_count(&self) -> usize {
        self.registry.len()
    }

    /// The one query for what an entity is made of. `None` if the handle is stale.
    pub fn entity_ownership(&self, handle: EntityHandle) -> Option<EntityOwnership<'_>> {
        let record = self.registry.table.get(handle)?;
        Some(EntityOwnership::new(record, self.subsystems.tables()))
    }

    /// An entity's name.
    pub fn name(&self, uuid: EntityUuid) -> Option<&str> {
        Some(&self.registry.find(uuid)?.1.name)
    }

    /// How a message names an entity.
    pub fn title(&self, uuid: EntityUuid) -> String {
        Named(self.name(uuid).unwrap_or_default(), uuid).to_string()
    }

    /// An asset's name.
    pub fn asset_name(&self, uuid: AssetUuid) -> Option<&str> {
        Some(&self.assets.get(uuid)?.name)
    }

    /// An entity's parent, that one's parent, and so on.
    pub fn ancestors(&self, uuid: EntityUuid) -> impl Iterator<Item = EntityUuid> {
        let lineage = self.registry.lineage(self.registry.resolve(uuid));
        lineage.skip(1).map(|(_, record)| record.uuid)
    }

    /// The targets and their descendants, once each: a tree for each target that has no other
    /// above it, in the order given, with depths.
    pub fn trees(&self, targets: &[EntityUuid]) -> Result<Vec<(EntityHandle, usize)>, Refusal> {
        let registry = &self.registry;
        let handles = targets.iter().map(|&uuid| {
            let absent = || ErrorKind::NotFound.because(format!("entity {uuid} does not exist"));
            registry.resolve(uuid).ok_or_else(absent)
        });
        let handles: Vec<EntityHandle> = handles.collect::<Result<_, Refusal>>()?;
        let tops = tops(handles, |handle| {
            registry.table.get(*handle)?.parent_handle()
        });
        let tops =
            tops.ok_or_else(|| ErrorKind::LimitExceeded.because("the hierarchy is too deep"))?;
        Ok(tops
            .into_iter()
            .flat_map(|top| registry.subtree(top))
            .collect())
    }

    /// The [digest](EntityDetails::digest) of what a read of these trees gives.
    pub fn digest_of_trees(&self, targets: &[EntityUuid]) -> Result<[u8; 32], Refusal> {
        let trees = self.trees(targets)?;
        let detached = self.detached(&trees)?;
        Ok(EntityDetails::digest(trees.into_iter().filter_map(
            |(handle, _)| {
                let mut details = self.content_of(handle)?;
                detached.rewrite(details.uuid, &mut details.components);
                Some(details)
            },
        )))
    }

    pub(crate) fn state(&self, uuid: EntityUuid) -> Option<EntityState> {
        Some(self.entity_ownership(self.registry.resolve(uuid)?)?.state())
    }

    /// What the inspector shows of an entity.
    pub fn details(&self, uuid: EntityUuid) -> Option<EntityDetails> {
        self.state(uuid).map(EntityState::into_inspected)
    }

    /// The same, with its class and its place. The caller fills in the lock.
    pub fn report(&self, uuid: EntityUuid) -> Option<EntityReport> {
        let (handle, record) = self.registry.find(uuid)?;
        let ownership = self.entity_ownership(handle)?;
        Some(EntityReport {
            details: ownership.state().into_inspected(),
            class: ownership.class(),
            order: record.order.clone(),
            locked_by: None,
            locked_layer: self.locked_layer(handle).map(String::from),
        })
    }

    /// World Settings.
    pub fn settings(&self) -> Option<EntityUuid> {
        let settings = self.subsystems.components.table(ComponentList::Settings);
        Some(settings.iter().next()?.1.entity)
    }

    /// An entity's children, in order.
    pub fn children(&self, parent: EntityUuid) -> impl Iterator<Item = EntityUuid> {
        let parent = self.registry.resolve(parent).into_iter();
        let children = parent.flat_map(|parent| self.registry.children(Some(parent)));
        children.filter_map(|child| self.registry.uuid(child))
    }

    /// The entities whose MeshRenderer has this mesh, visible or not.
    pub fn showing(&self, mesh: AssetUuid) -> impl Iterator<Item = EntityUuid> {
        self.subsystems.objects.showing(mesh)
    }

    /// A hash of content and sibling order, and of no key, counter or subsystem id.
    pub fn authored_hash(&self) -> u128 {
        let mut sum = self.registry.order_hash();
        each_table!(self, |table, _| sum =
            sum.wrapping_add(table.digest().authored));
        sum
    }

    pub(crate) fn replica_hashes(&self) -> ReplicaHashes {
        let mut sums = [0u64; PARTS.len()];
        each_table!(self, |table, part| {
            let own = PARTS.iter().zip(&mut sums).find(|(own, _)| **own == part);
            if let Some((_, sum)) = own {
                *sum = sum.wrapping_add(table.digest().streamed);
            }
        });
        ReplicaHashes(sums)
    }

    pub(crate) fn savepoint(&self) -> Savepoint {
        Savepoint {
            registry: self.registry.table.savepoint(),
            subsystems: self.subsystems.savepoints(),
            assets: self.assets.tables.each_ref().map(Table::savepoint),
        }
    }

    pub(crate) fn roll_back(&mut self, to: &Savepoint) {
        let cache = self.ancestor_cache.get_mut();
        if !cache.is_empty() {
            let (registry, frames) = (&self.registry, &self.subsystems.frames);
            let posed = frames.written_since(to.subsystems.frames);
            let posed = posed.filter_map(|slot| registry.resolve(frames.at(slot)?.1.entity));
            posed.for_each(|handle| cache.invalidate_poses(handle.slot()));
            let slots = registry.table.written_since(to.registry);
            slots.for_each(|slot| cache.invalidate(slot));
        }
        self.registry.roll_back(to.registry);
        self.subsystems.roll_back(to.subsystems);
        self.assets.roll_back(to.assets);
    }

    /// Writes what has changed since the last [`Self::commit`].
    pub(crate) fn write_changes(
        &self,
        wanted: Subscription,
        out: &mut UpdateWriter<impl FnMut(Vec<u8>)>,
    ) {
        each_table!(
            self,
            |table, part| if table.has_writes() && wanted.has(part) {
                table.write_changes(out)
            }
        );
    }

    /// Makes every change final, and every savepoint void.
    pub(crate) fn commit(&mut self) {
        each_table!(self, |table, _| if table.has_writes() {
            table.commit()
        });
        self.ancestor_cache.get_mut().trim();
    }

    /// Applies an edit. After an error the world must be rolled back or dropped.
    pub(crate) fn apply(&mut self, edit: &Edit) -> Result<(), EditError> {
        match edit {
            Edit::InsertEntity(state) => self.insert_entity(state),
            Edit::RemoveEntity(state) => self.remove_entity(state.uuid),
            Edit::Rename { entity, new, .. } => {
                let (handle, _) = self.find(*entity)?;
                self.update_entity(handle, |record| record.name = new.clone().into())
            }
            Edit::Move { entity, new, .. } => self.move_entity(*entity, new),
            Edit::InsertComponent { entity, component } => {
                let (handle, record) = self.find(*entity)?;
                let (frame, mut members) = (record.frame, record.members.clone());
                self.attach((*entity, frame), &mut members, component)?;
                self.note_write(handle, component.type_id);
                self.update_entity(handle, |record| record.members = members)
            }
            Edit::RemoveComponent {
                entity,
                component: ComponentData { type_id, .. },
            } => {
                let (handle, _, slot) = self.member(*entity, *type_id)?;
                self.subsystems.remove(*type_id, slot)?;
                self.note_write(handle, *type_id);
                self.update_entity(handle, |record| record.members.set(*type_id, None))
            }
            Edit::SetField {
                entity,
                component,
                field,
                new,
                ..
            } => {
                let (handle, frame, slot) = self.member(*entity, *component)?;
                self.note_write(handle, *component);
                let (owner, member) = ((*entity, frame), (*component, slot));
                (self.subsystems).set_field(owner, member, (*field, new), &self.assets)
            }
            Edit::Recapture { entity, times } => {
                let (_, _, slot) = self.member(*entity, SphereReflectionProbe::TYPE)?;
                (self.subsystems.components.recapture(slot, *times)).ok_or(EditError::Dangling)
            }
            Edit::Sculpt { entity, .. } | Edit::Paint { entity, .. } => {
                let (_, _, slot) = self.member(*entity, Terrain::TYPE)?;
                let added = (edit.sum()).and_then(|sum| self.subsystems.add_to_terrain(slot, sum));
                added.ok_or(EditError::Component(*entity, Terrain::TYPE))
            }
            Edit::SetOverride(change) => {
                let set = (self.subsystems.overrides).set(
                    [change.root, change.part],
                    change.key,
                    change.new.clone(),
                );
                set.ok_or(EditError::Dangling)
            }
            Edit::InsertAsset(asset) => self.assets.insert((**asset).clone()),
            Edit::ReplaceAsset { new, .. } => self.assets.replace((**new).clone()),
            Edit::RemoveAsset(asset) => self.assets.remove(asset.uuid),
        }
    }

    fn note_write(&mut self, handle: EntityHandle, component: TypeId) {
        if component == Transform::TYPE {
            self.ancestor_cache
                .get_mut()
                .invalidate_poses(handle.slot());
        }
    }

    fn find(&self, uuid: EntityUuid) -> Result<(EntityHandle, &EntityRecord), EditError> {
        self.registry.find(uuid).ok_or(EditError::NoEntity(uuid))
    }

    fn member(
        &self,
        uuid: EntityUuid,
        component: TypeId,
    ) -> Result<(EntityHandle, FrameId, u32), EditError> {
        let (handle, record) = self.find(uuid)?;
        let slot = record.members.get(component);
        Ok((
            handle,
            record.frame,
            slot.ok_or(EditError::Component(uuid, component))?,
        ))
    }

    fn parent(&self, uuid: Option<EntityUuid>) -> Result<Option<(ParentLink, FrameId)>, EditError> {
        let link = |uuid| {
            self.find(uuid)
                .map(|(handle, record)| ((handle, uuid), record.frame))
        };
        uuid.map(link).transpose()
    }

    /// For changes that leave uuid, parent and order alone.
    fn update_entity(
        &mut self,
        handle: EntityHandle,
        change: impl FnOnce(&mut EntityRecord),
    ) -> Result<(), EditError> {
        self.registry
            .table
            .update(handle.slot(), change)
            .ok_or(EditError::Dangling)
    }

    fn attach(
        &mut self,
        owner: (EntityUuid, FrameId),
        members: &mut Membership,
        data: &ComponentData,
    ) -> Result<(), EditError> {
        if members.get(data.type_id).is_some() {
            return Err(EditError::Component(owner.0, data.type_id));
        }
        let slot = self.subsystems.write(owner, None, data, &self.assets)?;
        members.set(data.type_id, Some(slot));
        Ok(())
    }

    fn insert_entity(&mut self, state: &EntityState) -> Result<(), EditError> {
        let uuid = state.uuid;
        let (parent, parent_frame) = self.parent(state.place.parent)?.unzip();
        let is_transform = |data: &&ComponentData| data.type_id == Transform::TYPE;
        let mut transforms = state.components.iter().filter(is_transform);
        let (transform, None) = (transforms.next(), transforms.next()) else {
            return Err(EditError::Component(uuid, Transform::TYPE));
        };
        let frame = self.subsystems.frames.insert(Frame {
            entity: uuid,
            parent: parent_frame,
            local: transform
                .map(|data| typed(uuid, data))
                .transpose()?
                .unwrap_or_default(),
        });
        let mut members = Membership::EMPTY;
        members.set(Transform::TYPE, transform.map(|_| frame.slot()));
        for data in state.components.iter().filter(|data| !is_transform(data)) {
            self.attach((uuid, frame), &mut members, data)?;
        }
        let (name, order) = (state.name.clone().into(), state.place.order.clone());
        self.registry.insert(EntityRecord {
            uuid,
            name,
            parent,
            order,
            frame,
            members,
        })
    }

    fn move_entity(&mut self, uuid: EntityUuid, to: &Place) -> Result<(), EditError> {
        let (handle, record) = self.find(uuid)?;
        let (frame, old_parent) = (record.frame, record.parent);
        let (parent, parent_frame) = self.parent(to.parent)?.unzip();
        if parent != old_parent {
            if self.is_in_tree(parent.map(|(handle, _)| handle), handle) {
                return Err(EditError::Cycle(uuid));
            }
            self.ancestor_cache.get_mut().invalidate(handle.slot());
            let frames = &mut self.subsystems.frames;
            (frames.update(frame.slot(), |frame| frame.parent = parent_frame))
                .ok_or(EditError::Dangling)?;
        }
        self.registry.set_place(handle, parent, to.order.clone())
    }

    /// The subsystem records go first, then the entity.
    fn remove_entity(&mut self, uuid: EntityUuid) -> Result<(), EditError> {
        let (handle, record) = self.find(uuid)?;
        let (frame, members) = (record.frame, record.members.clone());
        for (component, slot) in members.iter().filter(|(id, _)| *id != Transform::TYPE) {
            self.subsystems.remove(component, slot)?;
        }
        self.subsystems
            .frames
            .remove(frame.slot())
            .ok_or(EditError::Dangling)?;
        self.ancestor_cache.get_mut().invalidate(handle.slot());
        self.registry.retire(handle)
    }
}

type ParentLink = (EntityHandle, EntityUuid);

/// How a message names an entity or an asset.
pub(crate) struct Named<'a, Id>(pub &'a str, pub Id);

impl<Id: fmt::Display> fmt::Display for Named<'_, Id> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            "" => write!(f, "Unnamed ({})", self.1),
            name => write!(f, "\"{name}\" ({})", self.1),
        }
    }
}
