//! The list of drawn objects. Objects with equal fields share one [`Appearance`].

use std::collections::{BTreeMap, BTreeSet};
use std::mem::discriminant;
use std::sync::{Arc, Weak};

use foldhash::HashMap;
use jarvig_protocol::block::BlockForm;
use jarvig_protocol::components::{Block, Described, MeshRenderer, Solid, Terrain};
use jarvig_protocol::snapshot::{HiddenMeshRecord, InstanceRecord, ObjectRecord, Removal};
use jarvig_protocol::terrain::ChunkId;
use jarvig_protocol::wire::UpdateWriter;
use jarvig_protocol::{
    AssetKind, AssetUuid, ComponentData, EntityUuid, FieldId, FrameId, MaterialInstanceId, MeshId,
    ObjectId, SlotId, TypeId, builtin, digest,
};

use crate::assets::Assets;
use crate::edit::EditError;
use crate::table::{Record, Table, TableSavepoint};

/// How many appearances are remembered, for new objects to share.
const KNOWN_APPEARANCES: usize = 14_000;
/// How many slots share a count of an asset's uses, and so are searched for one of its users.
const REGION: u32 = 512;

/// The values of a MeshRenderer, a Block or a chunk, with the uuid and the id of each asset.
#[derive(PartialEq)]
pub(crate) struct Appearance {
    pub mesh: (AssetUuid, MeshId),
    /// Materials that replace the mesh's own.
    overrides: Vec<Option<(AssetUuid, MaterialInstanceId)>>,
    visible: bool,
    cast_shadows: bool,
    /// A block or a solid has the built-in cube for a mesh, and its materials as the overrides.
    pub block: Option<BlockForm>,
    /// A terrain's chunk has the same mesh and override as a block.
    chunk: Option<ChunkId>,
    /// A hash of the fields that differ from their defaults.
    authored: [u64; 2],
}

impl Appearance {
    pub fn of_mesh(component: &MeshRenderer, assets: &Assets) -> Result<Self, EditError> {
        Self::new(component, None, assets)
    }

    pub fn of_block(
        form: BlockForm,
        material: AssetUuid,
        assets: &Assets,
    ) -> Result<Self, EditError> {
        let cube = MeshRenderer {
            materials: [material]
                .into_iter()
                .chain(form.face_materials())
                .map(Some)
                .collect(),
            ..MeshRenderer::default()
        };
        Self::new(&cube, Some((form, material)), assets)
    }

    /// Its terrain's record holds the component, so it has no [data](Self::data) of its own.
    pub fn of_chunk(id: ChunkId, material: AssetUuid, assets: &Assets) -> Result<Self, EditError> {
        let cube = MeshRenderer {
            materials: vec![Some(material)],
            ..MeshRenderer::default()
        };
        let authored = digest::hash128(Terrain::TYPE.0.into(), &(id, material));
        Ok(Self {
            chunk: Some(id),
            authored: [authored as u64, (authored >> 64) as u64],
            ..Self::new(&cube, None, assets)?
        })
    }

    fn new(
        drawn: &MeshRenderer,
        block: Option<(BlockForm, AssetUuid)>,
        assets: &Assets,
    ) -> Result<Self, EditError> {
        let resolve = |uuid| Ok((uuid, assets.id(uuid, AssetKind::Material)?));
        let overrides = drawn
            .materials
            .iter()
            .map(|material| material.map(resolve).transpose());
        let data = (block.as_ref()).map_or_else(
            || drawn.to_data(),
            |(form, material)| form.to_data(*material),
        );
        let authored = digest::hash128(data.type_id.0.into(), &data.fields);
        Ok(Self {
            mesh: (drawn.mesh, assets.id(drawn.mesh, AssetKind::Mesh)?),
            overrides: overrides.collect::<Result<_, EditError>>()?,
            visible: drawn.visible,
            cast_shadows: drawn.cast_shadows,
            block: block.map(|(form, _)| form),
            chunk: None,
            authored: [authored as u64, (authored >> 64) as u64],
        })
    }

    /// The mesh and the materials that it names, each with the field that does.
    pub fn assets(&self) -> impl Iterator<Item = (AssetUuid, (TypeId, FieldId))> {
        // The field of the first override, and that of the others.
        let (component, fields) = match (&self.block, self.chunk) {
            (Some(form), _) if form.solid.is_some() => {
                (Solid::TYPE, [Solid::MATERIAL, Solid::FACES])
            }
            (Some(_), _) => (Block::TYPE, [Block::MATERIAL, Block::FACES]),
            (_, Some(_)) => (Terrain::TYPE, [Terrain::MATERIAL; 2]),
            _ => (MeshRenderer::TYPE, [MeshRenderer::MATERIALS; 2]),
        };
        let mesh = (self.mesh.0, (MeshRenderer::TYPE, MeshRenderer::MESH));
        let overrides = self.overrides.iter().flatten().enumerate();
        let named =
            overrides.map(move |(place, (uuid, _))| (*uuid, (component, fields[place.min(1)])));
        named.chain([mesh])
    }

    fn overrides<T>(&self, name: impl Fn((AssetUuid, MaterialInstanceId)) -> T) -> Vec<Option<T>> {
        self.overrides
            .iter()
            .map(|material| material.map(&name))
            .collect()
    }

    pub fn data(&self) -> ComponentData {
        if let Some(form) = &self.block {
            return form.to_data(self.assets().next().map_or(builtin::GRID, |(uuid, _)| uuid));
        }
        let component = MeshRenderer {
            mesh: self.mesh.0,
            materials: self.overrides(|(uuid, _)| uuid),
            visible: self.visible,
            cast_shadows: self.cast_shadows,
        };
        component.to_data()
    }
}

#[derive(Clone)]
pub(crate) struct Object {
    pub entity: EntityUuid,
    pub frame: FrameId,
    pub appearance: Arc<Appearance>,
}

impl Record for Object {
    type Id = ObjectId;
    type Streamed = ObjectRecord;

    #[inline]
    fn extract(&self, object: ObjectId) -> Option<ObjectRecord> {
        let (appearance, frame) = (&*self.appearance, self.frame);
        let mesh = appearance.mesh.1;
        Some(match appearance.visible {
            true => ObjectRecord::Instance(InstanceRecord {
                object,
                entity: self.entity,
                frame,
                mesh,
                overrides: appearance.overrides(|(_, id)| id),
                block: appearance.block.clone().map(Box::new),
                chunk: appearance.chunk,
                cast_shadows: appearance.cast_shadows,
            }),
            false => ObjectRecord::HiddenMesh(HiddenMeshRecord {
                object,
                frame,
                mesh,
            }),
        })
    }

    fn authored(&self) -> u128 {
        let ([a, b], [c, d]) = (
            digest::uuid_words(Some(self.entity)),
            self.appearance.authored,
        );
        digest::hash128_words(MeshRenderer::TYPE.0.into(), [a, b, c, d])
    }

    fn removal(old: &ObjectRecord) -> impl digest::Streamed {
        match old {
            ObjectRecord::Instance(instance) => Removal::Instance(instance.object),
            ObjectRecord::HiddenMesh(mesh) => Removal::HiddenMesh(mesh.object),
        }
    }

    fn write_change(
        old: &ObjectRecord,
        new: &ObjectRecord,
        out: &mut UpdateWriter<impl FnMut(Vec<u8>)>,
    ) {
        if discriminant(old) != discriminant(new) {
            out.push(&Self::removal(old));
        }
        out.push(new);
    }
}

/// For each asset that the objects name, how many times those in each region of slots do.
#[derive(Default, PartialEq)]
struct Uses(HashMap<AssetUuid, BTreeMap<u32, u32>>);

impl Uses {
    fn follow(&mut self, slot: u32, old: Option<&Object>, new: Option<&Object>) {
        let region = slot / REGION;
        for (asset, _) in new.iter().flat_map(|object| object.appearance.assets()) {
            *self.0.entry(asset).or_default().entry(region).or_default() += 1;
        }
        for (asset, _) in old.iter().flat_map(|object| object.appearance.assets()) {
            let regions = self.0.entry(asset).or_default();
            match regions.get_mut(&region) {
                Some(count @ 2..) => *count -= 1,
                _ => drop(regions.remove(&region)),
            }
            if regions.is_empty() {
                self.0.remove(&asset);
            }
        }
    }
}

/// The table is written through these methods alone, which keep the count of uses.
#[derive(Default)]
pub(crate) struct Objects {
    pub table: Table<Object>,
    uses: Uses,
    known: HashMap<u64, Weak<Appearance>>,
    /// Free slots. A new object takes the one that is nearest to its frame's slot. So both lists
    /// stay in about the same order, and a join reads and writes them front to back however old the
    /// world is.
    vacant: BTreeSet<u32>,
}

impl Objects {
    /// An entity whose object names an asset, and the field that does.
    pub fn user_of(&self, asset: AssetUuid) -> Option<(EntityUuid, (TypeId, FieldId))> {
        let first = self.uses.0.get(&asset)?.keys().next()? * REGION;
        let mut objects = (first..first + REGION).filter_map(|slot| self.table.at(slot));
        objects.find_map(|(_, object)| {
            let (_, field) = object
                .appearance
                .assets()
                .find(|(named, _)| *named == asset)?;
            Some((object.entity, field))
        })
    }

    /// The entities whose MeshRenderer has this mesh.
    pub fn showing(&self, mesh: AssetUuid) -> impl Iterator<Item = EntityUuid> {
        let regions = self.uses.0.get(&mesh).into_iter().flat_map(BTreeMap::keys);
        let slots = regions.flat_map(|region| region * REGION..(region + 1) * REGION);
        slots.filter_map(move |slot| {
            let (_, object) = self.table.at(slot)?;
            let Appearance { block, chunk, .. } = &*object.appearance;
            (object.appearance.mesh.0 == mesh && block.is_none() && chunk.is_none())
                .then_some(object.entity)
        })
    }

    /// The assets that the objects refer to. `None` if a recount disagrees with the index of uses.
    pub fn audited_uses(&self) -> Option<impl Iterator<Item = AssetUuid>> {
        let mut counted = Uses::default();
        (self.table.iter()).for_each(|(id, object)| counted.follow(id.slot(), None, Some(object)));
        (counted == self.uses).then(|| counted.0.into_keys())
    }

    /// Replaces the object in `slot`, or with none adds one, and returns its slot.
    pub fn put(
        &mut self,
        slot: Option<u32>,
        (entity, frame): (EntityUuid, FrameId),
        appearance: Appearance,
    ) -> Option<u32> {
        let object = Object {
            entity,
            frame,
            appearance: self.share(appearance),
        };
        if let Some(slot) = slot {
            (self.uses).follow(slot, Some(self.table.at(slot)?.1), Some(&object));
            return self.table.put(Some(slot), object).map(SlotId::slot);
        }
        let (vacant, wanted) = (&mut self.vacant, frame.slot());
        let sides = [
            vacant.range(..wanted).next_back(),
            vacant.range(wanted..).next(),
        ];
        let nearest =
            (sides.into_iter().flatten().copied()).min_by_key(|slot| slot.abs_diff(wanted));
        let taken = nearest.and_then(|slot| vacant.take(&slot));
        let id = self.table.occupy(taken, object);
        self.uses.follow(id.slot(), None, self.table.get(id));
        Some(id.slot())
    }

    pub fn remove(&mut self, slot: u32) -> Option<()> {
        self.uses.follow(slot, Some(self.table.at(slot)?.1), None);
        self.table.vacate(slot)?;
        self.vacant
            .extend(self.table.is_vacant(slot).then_some(slot));
        Some(())
    }

    pub fn roll_back(&mut self, savepoint: TableSavepoint) {
        let mut slots = Vec::new();
        self.table.roll_back(savepoint, |slot, undone, old| {
            self.uses.follow(slot, undone, old);
            slots.push(slot);
        });
        for slot in slots {
            match self.table.is_vacant(slot) {
                true => self.vacant.insert(slot),
                false => self.vacant.remove(&slot),
            };
        }
    }

    fn share(&mut self, appearance: Appearance) -> Arc<Appearance> {
        let key = appearance.authored[0];
        // An asset that has gone and come back has the same hash, and another id.
        let known = self.known.get(&key).and_then(Weak::upgrade);
        known
            .filter(|shared| **shared == appearance)
            .unwrap_or_else(|| {
                if self.known.len() == KNOWN_APPEARANCES {
                    self.known.clear();
                }
                let appearance = Arc::new(appearance);
                self.known.insert(key, Arc::downgrade(&appearance));
                appearance
            })
    }
}
