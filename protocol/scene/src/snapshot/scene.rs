//! The scene that a client draws, kept current by diffs.

mod preview;
mod provisional;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::HashMap;
use glam::DAffine3;
use jarvig_schema::components::{Described, Environment, Spawn, Transform};
use jarvig_schema::layers::LayerInfo;
use jarvig_schema::prefab::Property;
use jarvig_schema::{
    AssetUuid, ComponentList, EntityUuid, Fields, FrameId, MaterialInstanceId, MeshId,
    RenderInstanceId, SlotId, TypeId, TypeInfo,
};
use jarvig_shapes::block::UnitShape;
use jarvig_shapes::cut::Carving;
use jarvig_shapes::terrain::{Chunk, Heightfield};
use smallvec::SmallVec;

use self::preview::Previewed;
pub use self::preview::{ComponentPreview, FieldPreviews};
use self::provisional::Provisionals;
pub use self::provisional::{AssetIds, Provisional};
use super::carvings::Carvings;
use super::frames::FrameTree;
use super::slots::Slots;
use super::terrains::TerrainTable;
use super::{
    ComponentRecord, FrameRecord, HiddenMeshRecord, InstanceRecord, MaterialRecord, MeshRecord,
    OverrideRecord, PrefabRecord, Removal, RenderLight, RenderMaterial, RenderProbe, SnapshotDiff,
    TerrainRecord, TextureRecord, TypeRecord,
};
use crate::digest::Streamed;

/// Why a diff does not fit the snapshot. The snapshot is then unreliable until it is replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SnapshotError(pub &'static str);

/// Everything that the renderer is told about a world, with world poses resolved.
///
/// World poses are products of many scales and may overflow: check them before drawing.
#[derive(Debug)]
pub struct RenderSceneSnapshot {
    epoch: u64,
    frames: FrameTree,
    instances: Slots<InstanceRecord>,
    /// By their objects' slots.
    hidden_meshes: BTreeMap<u32, HiddenMeshRecord>,
    lights: Slots<RenderLight>,
    probes: Slots<RenderProbe>,
    meshes: Slots<MeshRecord>,
    materials: Slots<RenderMaterial>,
    textures: BTreeMap<AssetUuid, TextureRecord>,
    types: BTreeMap<TypeId, TypeRecord>,
    prefabs: BTreeMap<AssetUuid, PrefabRecord>,
    layers: BTreeMap<AssetUuid, LayerInfo>,
    overrides: BTreeSet<OverrideRecord>,
    /// How many of them each root has, if any.
    override_counts: BTreeMap<EntityUuid, u32>,
    overrides_version: u64,
    environment: Option<Environment>,
    terrains: TerrainTable,
    /// By list. The lights, the probes and the environment follow from these.
    components: [Slots<ComponentRecord>; ComponentList::ALL.len()],
    /// The slots of each frame's data components.
    data_slots: HashMap<FrameId, SmallVec<[u32; 4]>>,
    /// Each material as it was received.
    material_records: Slots<MaterialRecord>,
    /// The sum of the digests of all records but frames and terrains.
    digest: u64,
    cursor: ChangeCursor,
    /// The instances that the most recent diffs touched, ending at `cursor.instance_changes`.
    recent: Vec<RenderInstanceId>,
    /// Likewise the frames with data components, ending at `cursor.data_changes`.
    recent_data: Vec<FrameId>,
    previewed: Previewed,
    provisionals: Provisionals,
    carvings: Carvings,
}

/// A visible mesh, placed in the world.
#[derive(Clone, Copy, Debug)]
pub struct RenderInstance<'a> {
    /// Its place in this snapshot.
    pub id: RenderInstanceId,
    /// Its entity, object, mesh and materials.
    pub record: &'a InstanceRecord,
    /// The map from its [geometry](RenderSceneSnapshot::geometry) into the world. For a unit shape,
    /// it includes the block's size.
    pub world: DAffine3,
}

/// The triangles that an instance has, for drawing, picking and collision alike.
#[derive(Clone, Copy, Debug)]
pub enum Geometry<'a> {
    /// Those of a mesh asset.
    Mesh(MeshId),
    /// A plain block that nothing cuts.
    Unit(UnitShape),
    /// Any other block or solid.
    Carved(&'a Arc<Carving>),
    /// A piece of a terrain.
    Chunk(Chunk<'a>),
}

/// A moment in one snapshot's life. Two are equal only if nothing changed between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChangeCursor {
    snapshot: u64,
    diffs: u64,
    asset_diffs: u64,
    type_diffs: u64,
    instance_changes: usize,
    data_changes: usize,
}

/// What has happened to a snapshot since a [`ChangeCursor`]. Lights, probes and the environment
/// are few: read them afresh whenever the cursor differs.
#[derive(Clone, Copy, Debug)]
pub struct Changes<'a> {
    /// The instances that came, went, moved or changed. One may be listed more than once.
    pub instances: &'a [RenderInstanceId],
    /// Whether any mesh, material, texture or prefab came, went or changed.
    pub assets: bool,
}

impl RenderSceneSnapshot {
    /// An empty scene, whose subsystem ids belong to `epoch`.
    pub fn new(epoch: u64) -> Self {
        static SNAPSHOTS: AtomicU64 = AtomicU64::new(0);
        Self {
            epoch,
            frames: FrameTree::default(),
            instances: Slots::default(),
            hidden_meshes: BTreeMap::new(),
            lights: Slots::default(),
            probes: Slots::default(),
            meshes: Slots::default(),
            materials: Slots::default(),
            textures: BTreeMap::new(),
            types: BTreeMap::new(),
            prefabs: BTreeMap::new(),
            layers: BTreeMap::new(),
            overrides: BTreeSet::new(),
            override_counts: BTreeMap::new(),
            overrides_version: 0,
            environment: None,
            terrains: TerrainTable::default(),
            components: Default::default(),
            data_slots: HashMap::default(),
            material_records: Slots::default(),
            digest: 0,
            cursor: ChangeCursor {
                snapshot: SNAPSHOTS.fetch_add(1, Ordering::Relaxed),
                diffs: 0,
                asset_diffs: 0,
                type_diffs: 0,
                instance_changes: 0,
                data_changes: 0,
            },
            recent: Vec::new(),
            recent_data: Vec::new(),
            previewed: Previewed::default(),
            provisionals: Provisionals::default(),
            carvings: Carvings::default(),
        }
    }

    /// Identifies one load of a world. Subsystem ids from different epochs have nothing in common.
    pub fn epoch(&self) -> u64 {
        self.epoch
    }

    /// The snapshot's share of the replica hash.
    pub fn digest(&self) -> u64 {
        (self.digest.wrapping_add(self.frames.digest)).wrapping_add(self.terrains.digest)
    }

    /// The present moment.
    pub fn cursor(&self) -> ChangeCursor {
        self.cursor
    }

    /// What changed since `then`. `None` means that everything must be read again: the cursor is
    /// another snapshot's, or so old that the list would be longer than the scene.
    pub fn changes_since(&self, then: ChangeCursor) -> Option<Changes<'_>> {
        if then.snapshot != self.cursor.snapshot {
            return None;
        }
        let count = self.cursor.instance_changes - then.instance_changes;
        Some(Changes {
            instances: &self.recent[self.recent.len().checked_sub(count)?..],
            assets: then.asset_diffs != self.cursor.asset_diffs,
        })
    }

    /// The frames whose data components came, went, changed or moved since `then`, and those with
    /// data that gained or lost an instance. `None` means that all must be read again, as for
    /// [`Self::changes_since`], or because a custom type has changed.
    pub fn data_changes_since(&self, then: ChangeCursor) -> Option<&[FrameId]> {
        if (then.snapshot, then.type_diffs) != (self.cursor.snapshot, self.cursor.type_diffs) {
            return None;
        }
        let count = self.cursor.data_changes - then.data_changes;
        Some(&self.recent_data[self.recent_data.len().checked_sub(count)?..])
    }

    /// The map from a frame into the world.
    #[inline]
    pub fn world_pose(&self, frame: FrameId) -> Option<&DAffine3> {
        self.frames.world(frame)
    }

    /// A frame as the server has it, whatever is [previewed](Self::preview).
    #[inline]
    pub fn frame(&self, id: FrameId) -> Option<&FrameRecord> {
        self.frames.record(id)
    }

    /// The instances that are attached directly to a frame.
    pub fn instances_in(&self, frame: FrameId) -> impl Iterator<Item = RenderInstance<'_>> {
        (self.frames.instances(frame).iter()).filter_map(|id| self.instance(*id))
    }

    /// Every frame.
    pub fn frames(&self) -> impl Iterator<Item = &FrameRecord> {
        self.frames.records()
    }

    /// How many instances there are.
    pub fn instance_count(&self) -> usize {
        self.instances.len()
    }

    /// The instance at this place, if there is one.
    #[inline]
    pub fn instance(&self, id: RenderInstanceId) -> Option<RenderInstance<'_>> {
        self.place(self.instances.get(id.0)?)
    }

    /// Every instance, in order of id. Ids are dense, give or take those that have gone.
    pub fn instances(&self) -> impl Iterator<Item = RenderInstance<'_>> {
        self.instances
            .iter()
            .filter_map(|record| self.place(record))
    }

    #[inline]
    fn place<'a>(&'a self, record: &'a InstanceRecord) -> Option<RenderInstance<'a>> {
        let frame = *self.frames.world(record.frame)?;
        let unit = (record.block.as_deref())
            .filter(|form| form.is_plain() && self.carvings.get(record.slot()).is_none());
        Some(RenderInstance {
            id: instance_id(record),
            record,
            world: unit.map_or(frame, |form| frame * DAffine3::from_scale(form.size.into())),
        })
    }

    /// `None` for a cutter, and for a chunk that its terrain lacks.
    #[inline]
    pub fn geometry(&self, record: &InstanceRecord) -> Option<Geometry<'_>> {
        match (&record.block, record.chunk) {
            (Some(form), _) => match self.carvings.get(record.slot()) {
                Some(carving) => Some(Geometry::Carved(carving)),
                None => form.is_plain().then(|| Geometry::Unit(UnitShape::of(form))),
            },
            (_, Some(_)) => self.chunk(record).map(Geometry::Chunk),
            _ => Some(Geometry::Mesh(record.mesh)),
        }
    }

    /// The carving of the instance in a slot, if it has one.
    pub fn carving(&self, id: RenderInstanceId) -> Option<&Arc<Carving>> {
        self.carvings.get(id.0)
    }

    /// Whether any block or solid subtracts.
    pub fn has_cutters(&self) -> bool {
        !self.carvings.cutters.is_empty()
    }

    /// Every mesh that is not visible, in an order that all clients share.
    pub fn hidden_meshes(&self) -> impl Iterator<Item = &HiddenMeshRecord> {
        self.hidden_meshes.values()
    }

    /// The material that an instance has on each primitive of its mesh.
    pub fn materials_of<'a>(
        &'a self,
        instance: &'a InstanceRecord,
    ) -> impl Iterator<Item = MaterialInstanceId> + 'a {
        let own = self.mesh(instance.mesh).map_or(&[][..], |m| &m.materials);
        let overrides = instance
            .overrides
            .iter()
            .copied()
            .chain(std::iter::repeat(None));
        own.iter()
            .zip(overrides)
            .map(|(own, other)| other.unwrap_or(*own))
    }

    /// Every enabled light, with its world pose.
    pub fn lights(&self) -> impl Iterator<Item = (&RenderLight, &DAffine3)> {
        (self.lights.iter()).filter_map(|light| Some((light, self.frames.world(light.frame)?)))
    }

    /// Every probe, enabled or not, with its world pose.
    pub fn probes(&self) -> impl Iterator<Item = (&RenderProbe, &DAffine3)> {
        (self.probes.iter()).filter_map(|probe| Some((probe, self.frames.world(probe.frame)?)))
    }

    /// Every Spawn, with its world pose.
    pub fn spawns(&self) -> impl Iterator<Item = (&ComponentRecord, &DAffine3)> {
        let spawns = self.components(ComponentList::Markers);
        let spawns = spawns.filter(|record| record.data.type_id == Spawn::TYPE);
        spawns.filter_map(|spawn| Some((spawn, self.frames.world(spawn.frame)?)))
    }

    /// Every component in a list.
    pub fn components(&self, list: ComponentList) -> impl Iterator<Item = &ComponentRecord> {
        self.components[list as usize].iter()
    }

    /// The data components of the entity that has this frame.
    pub fn data_in(&self, frame: FrameId) -> impl Iterator<Item = &ComponentRecord> {
        let slots = self.data_slots.get(&frame).into_iter().flatten();
        slots.filter_map(|slot| self.components[ComponentList::Data as usize].get(*slot))
    }

    /// The built-in one among them of a type, if there is one.
    pub fn data<T: Described>(&self, frame: FrameId) -> Option<T> {
        let record = (self.data_in(frame)).find(|record| record.data.type_id == T::TYPE)?;
        Some(T::from_known_fields(&record.data.fields))
    }

    /// Every frame that has data components, in no order.
    pub fn frames_with_data(&self) -> impl Iterator<Item = FrameId> {
        self.data_slots.keys().copied()
    }

    /// An entity's terrain, with what is [previewed](Self::preview_terrains).
    pub fn terrain(&self, entity: EntityUuid) -> Option<&TerrainRecord> {
        self.terrains.shown(entity)
    }

    /// Every terrain, likewise.
    pub fn terrains(&self) -> impl Iterator<Item = &TerrainRecord> {
        self.terrains.all_shown()
    }

    /// The piece of a terrain that an instance draws, if it draws one.
    #[inline]
    pub fn chunk(&self, instance: &InstanceRecord) -> Option<Chunk<'_>> {
        let id = instance.chunk?;
        Chunk::new(&self.terrain(instance.entity)?.ground, id)
    }

    /// The sky. Only a snapshot that has had no baseline lacks one.
    pub fn environment(&self) -> Option<&Environment> {
        self.environment.as_ref()
    }

    /// A mesh by id.
    pub fn mesh(&self, id: MeshId) -> Option<&MeshRecord> {
        self.meshes.get(id.slot()).filter(|mesh| mesh.id == id)
    }

    /// Every mesh, drawn or not.
    pub fn meshes(&self) -> impl Iterator<Item = &MeshRecord> {
        self.meshes.iter()
    }

    /// A material by id.
    pub fn material(&self, id: MaterialInstanceId) -> Option<&RenderMaterial> {
        let saved = (self.materials.get(id.slot())).filter(|material| material.id == id);
        saved.or_else(|| self.previewed.new_material(id))
    }

    /// A material's fields as the server has them, also those that this version does not know.
    pub fn material_fields(&self, id: MaterialInstanceId) -> Option<&Fields> {
        let record = self.material_records.get(id.slot())?;
        (record.id == id).then_some(&record.fields)
    }

    /// Every material, drawn or not.
    pub fn materials(&self) -> impl Iterator<Item = &RenderMaterial> {
        self.materials.iter()
    }

    /// A texture by the uuid that a material names.
    pub fn texture(&self, asset: AssetUuid) -> Option<&TextureRecord> {
        self.textures.get(&asset)
    }

    /// Every texture, drawn or not.
    pub fn textures(&self) -> impl Iterator<Item = &TextureRecord> {
        self.textures.values()
    }

    /// A prefab by its uuid.
    pub fn prefab(&self, asset: AssetUuid) -> Option<&PrefabRecord> {
        self.prefabs.get(&asset)
    }

    /// Every prefab, placed or not.
    pub fn prefabs(&self) -> impl Iterator<Item = &PrefabRecord> {
        self.prefabs.values()
    }

    /// The layers that the world keeps, among which the default one may not be.
    pub fn layers(&self) -> impl Iterator<Item = &LayerInfo> {
        self.layers.values()
    }

    /// The folder of each mesh, material, texture and prefab.
    pub fn folders(&self) -> impl Iterator<Item = (AssetUuid, &str)> {
        let materials = self.material_records.iter();
        (self.meshes().map(|mesh| (mesh.asset, &*mesh.folder)))
            .chain(materials.map(|material| (material.asset, &*material.folder)))
            .chain((self.textures()).map(|texture| (texture.asset, &*texture.folder)))
            .chain((self.prefabs()).map(|prefab| (prefab.asset, &*prefab.folder)))
    }

    /// The overrides of one part of an instance, or of its root alone.
    pub fn overrides(&self, part: EntityUuid) -> impl Iterator<Item = &OverrideRecord> {
        let (property, root) = (Property::Removed, EntityUuid::MIN);
        let from_there = self.overrides.range(
            OverrideRecord {
                part,
                property,
                root,
            }..,
        );
        from_there.take_while(move |record| record.part == part)
    }

    /// Whether an instance has an override, of its root or of any part.
    pub fn has_overrides(&self, root: EntityUuid) -> bool {
        self.override_counts.contains_key(&root)
    }

    /// Rises whenever an override comes or goes.
    pub fn overrides_version(&self) -> u64 {
        self.overrides_version
    }

    /// A custom type by id.
    pub fn custom_type(&self, id: TypeId) -> Option<&TypeInfo> {
        self.types.get(&id).map(|record| &record.0)
    }

    /// Applies a diff, at a cost that depends on what it moves and not on the scene's size. A
    /// baseline's takes the place of all that was there.
    pub fn apply(&mut self, mut diff: SnapshotDiff) -> Result<(), SnapshotError> {
        if let Some(baseline_scene) = diff.baseline_scene.take() {
            *self = Self {
                frames: baseline_scene.frames,
                instances: baseline_scene.instances,
                digest: baseline_scene.digest,
                ..Self::new(self.epoch)
            };
            self.carvings.touched = baseline_scene.intricate;
            self.carvings
                .follow(&self.frames, &self.instances, (&mut Vec::new(), 0));
        }
        if diff.is_empty() {
            return Ok(());
        }
        self.advance(|scene| {
            scene.without_previews(|scene| {
                scene.hide_provisionals(0);
                scene.change(diff).inspect(|()| scene.show_provisionals())
            })
        })
    }

    /// Shows frames at other local poses than the server's, and all others at their own again.
    /// World poses follow, and the digest does not. The same poses a second time change nothing.
    pub fn preview(&mut self, poses: impl IntoIterator<Item = (FrameId, Transform)>) {
        if self.frames.preview(poses) {
            // Only a diff can make a cycle, and it has then been refused.
            self.advance(|scene| scene.frames.resolve(&mut scene.recent))
                .ok();
        }
    }

    /// Shows terrains with other ground than the server's, and all others with their own again.
    pub fn preview_terrains(
        &mut self,
        grounds: impl IntoIterator<Item = (EntityUuid, Heightfield)>,
    ) {
        if self.terrains.preview(grounds.into_iter().collect()) {
            self.advance(|scene| {
                scene
                    .terrains
                    .resolve(&scene.frames, &scene.instances, &mut scene.recent)
            });
        }
    }

    fn advance<T>(&mut self, change: impl FnOnce(&mut Self) -> T) -> T {
        forget_oldest(&mut self.recent, self.instances.len());
        forget_oldest(&mut self.recent_data, self.data_slots.len());
        let known = self.recent.len();
        let result = change(self);
        self.carvings
            .follow(&self.frames, &self.instances, (&mut self.recent, known));
        self.cursor.diffs += 1;
        self.cursor.instance_changes += self.recent.len() - known;
        let touched = std::mem::take(&mut self.frames.touched_data);
        self.cursor.data_changes += touched.len();
        self.recent_data.extend(touched);
        result
    }

    fn change(&mut self, diff: SnapshotDiff) -> Result<(), SnapshotError> {
        let mut assets = diff.meshes.len() + diff.textures.len() + diff.prefabs.len();
        assets += diff.material_records.len() + diff.materials.len();
        let mut removed_frames = Vec::new();
        for removal in diff.removals {
            let sum = &mut self.digest;
            match removal {
                Removal::Frame(id) => removed_frames.push(id),
                Removal::Instance(id) => self.remove_instance(RenderInstanceId(id.slot()))?,
                Removal::HiddenMesh(id) => subtract(sum, self.hidden_meshes.remove(&id.slot())),
                Removal::Component(list, id) => {
                    self.unresolve(list, id.slot());
                    let old = self.components[list as usize].remove(id.slot());
                    subtract(&mut self.digest, old);
                }
                Removal::Mesh(id) => subtract(sum, self.meshes.remove(id.slot())),
                Removal::Material(id) => {
                    subtract(sum, self.material_records.remove(id.slot()));
                    self.materials.remove(id.slot());
                }
                Removal::Texture(asset) => subtract(sum, self.textures.remove(&asset)),
                Removal::Prefab(asset) => subtract(sum, self.prefabs.remove(&asset)),
                Removal::Layer(asset) => subtract(sum, self.layers.remove(&asset)),
                Removal::Override(record) => {
                    let old = self.overrides.take(&record);
                    if old.is_some()
                        && let Some(count @ 2..) = self.override_counts.remove(&record.root)
                    {
                        self.override_counts.insert(record.root, count - 1);
                    }
                    self.overrides_version += 1;
                    subtract(sum, old);
                }
                Removal::Type(id) => {
                    subtract(sum, self.types.remove(&id));
                    self.cursor.type_diffs += 1;
                }
                Removal::Terrain(entity) => drop(self.terrains.remove(entity)),
            }
            assets += usize::from(matches!(
                removal,
                Removal::Mesh(_) | Removal::Material(_) | Removal::Texture(_) | Removal::Prefab(_)
            ));
        }
        self.cursor.asset_diffs += u64::from(assets > 0);

        self.frames
            .change(&removed_frames, diff.frames, &diff.moves)?;
        self.frames.resolve(&mut self.recent)?;
        for instance in diff.instances {
            let id = instance_id(&instance);
            self.remove_instance(id)?;
            self.frames.attach(instance.frame, id)?;
            self.carvings.touch(id.0, &instance);
            put(&mut self.digest, &mut self.instances, id.0, instance)?;
        }

        diff.terrains
            .into_iter()
            .for_each(|terrain| self.terrains.put(terrain));
        for change in diff.terrain_changes {
            self.terrains.change(change)?;
        }
        (self.terrains).resolve(&self.frames, &self.instances, &mut self.recent);

        for record in diff.components {
            let (list, slot) = (record.list as usize, record.id.slot());
            self.resolve(&record)?;
            put(&mut self.digest, &mut self.components[list], slot, record)?;
        }
        for light in diff.lights {
            self.lights.insert(light.id.slot(), light)?;
        }
        for probe in diff.probes {
            self.probes.insert(probe.id.slot(), probe)?;
        }
        self.environment = diff.environment.or(self.environment.take());

        let sum = &mut self.digest;
        for mesh in diff.meshes {
            put(sum, &mut self.meshes, mesh.id.slot(), mesh)?;
        }
        for hidden in diff.hidden_meshes {
            *sum = sum.wrapping_add(hidden.digest());
            subtract(sum, self.hidden_meshes.insert(hidden.object.slot(), hidden));
        }
        for record in diff.material_records {
            let slot = record.id.slot();
            self.materials.insert(slot, record.clone().into())?;
            put(sum, &mut self.material_records, slot, record)?;
        }
        for material in diff.materials {
            self.materials.insert(material.id.slot(), material)?;
        }
        for texture in diff.textures {
            *sum = sum.wrapping_add(texture.digest());
            subtract(sum, self.textures.insert(texture.asset, texture));
        }
        for prefab in diff.prefabs {
            *sum = sum.wrapping_add(prefab.digest());
            subtract(sum, self.prefabs.insert(prefab.asset, prefab));
        }
        for layer in diff.layers {
            *sum = sum.wrapping_add(layer.digest());
            subtract(sum, self.layers.insert(layer.uuid, layer));
        }
        for record in diff.overrides {
            *sum = sum.wrapping_add(record.digest());
            let old = self.overrides.replace(record);
            *self.override_counts.entry(record.root).or_default() += u32::from(old.is_none());
            self.overrides_version += 1;
            subtract(sum, old);
        }
        for record in diff.types {
            if !record.0.id.is_custom() {
                return Err(SnapshotError("a custom type has the id of a built-in one"));
            }
            *sum = sum.wrapping_add(record.digest());
            subtract(sum, self.types.insert(record.0.id, record));
            self.cursor.type_diffs += 1;
        }
        Ok(())
    }

    /// Works out what the renderer takes from a component.
    fn resolve(&mut self, record: &ComponentRecord) -> Result<(), SnapshotError> {
        let slot = record.id.slot();
        self.unresolve(record.list, slot);
        match record.list {
            ComponentList::Lights => {
                (RenderLight::of(record).map(|light| self.lights.insert(slot, light)))
                    .transpose()?;
            }
            ComponentList::Probes => {
                (RenderProbe::of(record).map(|probe| self.probes.insert(slot, probe)))
                    .transpose()?;
            }
            ComponentList::Settings if record.data.type_id == Environment::TYPE => {
                self.environment = Some(Environment::from_known_fields(&record.data.fields));
            }
            ComponentList::Data => {
                self.data_slots.entry(record.frame).or_default().push(slot);
                self.frames.watch(record.frame);
                self.frames.touched_data.push(record.frame);
            }
            ComponentList::Settings | ComponentList::Markers => {}
        }
        Ok(())
    }

    /// The environment stays, since a world always has one.
    fn unresolve(&mut self, list: ComponentList, slot: u32) {
        match list {
            ComponentList::Lights => drop(self.lights.remove(slot)),
            ComponentList::Probes => drop(self.probes.remove(slot)),
            ComponentList::Data => self.unlist_data(slot),
            ComponentList::Settings | ComponentList::Markers => {}
        }
    }

    fn unlist_data(&mut self, slot: u32) {
        if let Some(old) = self.components[ComponentList::Data as usize].get(slot)
            && let Some(slots) = self.data_slots.get_mut(&old.frame)
        {
            slots.retain(|other| *other != slot);
            if slots.is_empty() {
                self.data_slots.remove(&old.frame);
            }
            self.frames.touched_data.push(old.frame);
        }
    }

    fn remove_instance(&mut self, id: RenderInstanceId) -> Result<(), SnapshotError> {
        self.recent.push(id);
        let old = self.instances.remove(id.0);
        if let Some(old) = &old {
            self.carvings.touch(id.0, old);
            self.frames.detach(old.frame, id)?;
        }
        subtract(&mut self.digest, old);
        Ok(())
    }
}

/// Keeps a list of changes from growing far longer than the table that they were made to.
fn forget_oldest<T>(changes: &mut Vec<T>, table: usize) {
    let kept = table.max(4096);
    if changes.len() > 2 * kept {
        changes.drain(..changes.len() - kept);
        changes.shrink_to(3 * kept);
    }
}

fn instance_id(record: &InstanceRecord) -> RenderInstanceId {
    RenderInstanceId(record.object.slot())
}

fn subtract(sum: &mut u64, record: Option<impl Streamed>) {
    *sum = sum.wrapping_sub(record.map_or(0, |record| record.digest()));
}

fn put<T: Streamed>(
    sum: &mut u64,
    table: &mut Slots<T>,
    slot: u32,
    record: T,
) -> Result<(), SnapshotError> {
    *sum = sum.wrapping_add(record.digest());
    subtract(sum, table.insert(slot, record)?);
    Ok(())
}

#[cfg(test)]
mod tests;
