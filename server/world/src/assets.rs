//! The lists of meshes, materials, textures, custom types, layers and prefabs.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use jarvig_protocol::components::{Described, Material, registry};
use jarvig_protocol::layers::{LayerInfo, Layers};
use jarvig_protocol::prefab::{Expander, Flat};
use jarvig_protocol::snapshot::{
    AssetRecord, MaterialRecord, MeshRecord, PrefabRecord, Removal, TextureRecord, TypeRecord,
};
use jarvig_protocol::{
    Asset, AssetContent, AssetKind, AssetUuid, MaterialInstanceId, Refusal, SlotId, TypeRegistry,
    builtin, digest, wire,
};

use crate::edit::EditError;
use crate::pages::Pages;
use crate::table::{LocalId, Record, Table, TableSavepoint};

/// In dependency order: each kind refers only to those before it, and prefabs also to each other.
pub(crate) const KINDS: [AssetKind; 6] = [
    AssetKind::Texture,
    AssetKind::Material,
    AssetKind::Mesh,
    AssetKind::Type,
    AssetKind::Layer,
    AssetKind::Prefab,
];

/// A kind's place in [`KINDS`].
pub(crate) fn rank(kind: AssetKind) -> usize {
    KINDS.iter().take_while(|other| **other != kind).count()
}

#[derive(Clone)]
pub(crate) struct AssetEntry {
    asset: Arc<Asset>,
    /// Those of a mesh.
    materials: Box<[MaterialInstanceId]>,
}

impl Record for AssetEntry {
    type Id = LocalId;
    type Streamed = AssetRecord;

    fn extract(&self, id: LocalId) -> Option<AssetRecord> {
        let (asset, name) = (self.asset.uuid, self.asset.name.clone());
        let folder = self.asset.folder.clone();
        Some(match self.asset.content {
            AssetContent::Mesh { blob, .. } => AssetRecord::Mesh(MeshRecord {
                id: id.cast(),
                asset,
                name,
                folder,
                blob,
                materials: self.materials.to_vec(),
            }),
            AssetContent::Material(ref fields) => AssetRecord::Material(MaterialRecord {
                id: id.cast(),
                asset,
                name,
                folder,
                fields: fields.clone(),
            }),
            AssetContent::Texture { blob, sampler } => AssetRecord::Texture(TextureRecord {
                asset,
                name,
                folder,
                blob,
                sampler,
            }),
            AssetContent::Type(ref info) => AssetRecord::Type(TypeRecord((**info).clone())),
            AssetContent::Layer(_) => AssetRecord::Layer(LayerInfo::of(&self.asset)?),
            AssetContent::Prefab(ref prefab) => AssetRecord::Prefab(PrefabRecord {
                asset,
                name,
                folder,
                source: self
                    .asset
                    .source
                    .as_ref()
                    .map(|source| jarvig_protocol::AssetSource {
                        file: source.file.clone(),
                        place: source.place_in_file().to_owned(),
                    }),
                version: digest::hash128(0, prefab) as u64,
                needs: self.asset.needs(),
            }),
        })
    }

    /// Built-in assets are not content: a version with more of them hashes a world the same.
    fn authored(&self) -> u128 {
        match builtin::is_reserved(self.asset.uuid) {
            true => 0,
            false => digest::hash128(2 << 32, &*self.asset),
        }
    }

    fn removal(old: &AssetRecord) -> impl digest::Streamed {
        match old {
            AssetRecord::Mesh(mesh) => Removal::Mesh(mesh.id),
            AssetRecord::Material(material) => Removal::Material(material.id),
            AssetRecord::Texture(texture) => Removal::Texture(texture.asset),
            AssetRecord::Type(TypeRecord(info)) => Removal::Type(info.id),
            AssetRecord::Prefab(prefab) => Removal::Prefab(prefab.asset),
            AssetRecord::Layer(layer) => Removal::Layer(layer.uuid),
        }
    }
}

/// What is derived from the tables, and follows every write and rollback.
#[derive(Clone, PartialEq)]
pub(crate) struct Indexes {
    /// Each asset that another names, with the kind's rank and the slot of each that does.
    users: BTreeSet<(AssetUuid, (usize, u32))>,
    /// The built-in types and the custom ones.
    pub types: Arc<TypeRegistry>,
    /// The encoded size of the custom ones.
    pub type_bytes: usize,
    pub locked_layers: BTreeSet<AssetUuid>,
}

impl Default for Indexes {
    fn default() -> Self {
        static BUILT_IN: LazyLock<Arc<TypeRegistry>> = LazyLock::new(|| registry().clone().into());
        Self {
            users: BTreeSet::new(),
            types: BUILT_IN.clone(),
            type_bytes: 0,
            locked_layers: BTreeSet::new(),
        }
    }
}

impl Indexes {
    fn follow(&mut self, user: (usize, u32), old: Option<&AssetEntry>, new: Option<&AssetEntry>) {
        let uses = |entry: &AssetEntry| entry.asset.needs().into_iter().map(|named| (named, user));
        for named in old.into_iter().flat_map(uses) {
            self.users.remove(&named);
        }
        self.users.extend(new.into_iter().flat_map(uses));
        if let Some(old) = old {
            self.locked_layers.remove(&old.asset.uuid);
        }
        let locked = new.filter(|entry| is_locked_layer(&entry.asset));
        (self.locked_layers).extend(locked.map(|entry| entry.asset.uuid));
        if let Some(info) = old.and_then(|entry| entry.asset.as_type()) {
            Arc::make_mut(&mut self.types).remove(info.id);
            self.type_bytes -= wire::encode(info).len();
        }
        if let Some(info) = new.and_then(|entry| entry.asset.as_type()) {
            Arc::make_mut(&mut self.types).insert(info.clone());
            self.type_bytes += wire::encode(info).len();
        }
    }
}

pub(crate) fn is_locked_layer(asset: &Asset) -> bool {
    matches!(asset.content, AssetContent::Layer(flags) if flags.locked)
}

#[derive(Default)]
pub(crate) struct Assets {
    /// One for each of the [`KINDS`].
    pub tables: [Table<AssetEntry>; KINDS.len()],
    by_uuid: HashMap<AssetUuid, (AssetKind, LocalId)>,
    pub indexes: Indexes,
    expander: RefCell<Expander>,
}

impl Assets {
    /// All but the built-in ones.
    pub fn authored(&self) -> impl Iterator<Item = &Asset> {
        authored_assets(self.tables.each_ref().map(|table| &**table))
    }

    pub fn kind(&self, uuid: AssetUuid) -> Option<AssetKind> {
        Some(self.by_uuid.get(&uuid)?.0)
    }

    /// Whether an asset exists and is of this kind, or with none of any that a field can name.
    pub fn suits(&self, uuid: AssetUuid, wanted: Option<AssetKind>) -> bool {
        (self.kind(uuid))
            .is_some_and(|kind| wanted.map_or(kind.is_content(), |wanted| wanted == kind))
    }

    /// An asset that this one names, and that is absent or of another kind.
    pub fn lacked_by(&self, asset: &Asset) -> Option<AssetUuid> {
        let Some(info) = asset.as_type() else {
            let wanted = rank(asset.content.kind())
                .checked_sub(1)
                .map(|rank| KINDS[rank]);
            return asset
                .needs()
                .into_iter()
                .find(|need| !self.suits(*need, wanted));
        };
        let defaults = info.fields.iter().flat_map(|field| {
            field
                .default
                .named_assets()
                .map(|need| (need, field.kind.asset_kind()))
        });
        let mut needs = defaults.chain(info.marker.model.map(|mesh| (mesh, Some(AssetKind::Mesh))));
        needs
            .find(|(need, kind)| !self.suits(*need, *kind))
            .map(|(need, _)| need)
    }

    /// Built-in ones are left out, so that a version with more of them still loads a full level.
    pub fn count(&self, kind: AssetKind) -> usize {
        static BUILT_IN: LazyLock<Vec<AssetKind>> = LazyLock::new(|| {
            builtin::assets()
                .map(|asset| asset.content.kind())
                .collect()
        });
        let built_in = BUILT_IN.iter().filter(|other| **other == kind).count();
        self.tables[rank(kind)].len().saturating_sub(built_in)
    }

    /// The assets that refer to one.
    pub fn users_of(&self, asset: AssetUuid) -> impl Iterator<Item = &Asset> {
        let uses = self
            .indexes
            .users
            .range((asset, (0, 0))..)
            .take_while(move |(named, _)| *named == asset);
        uses.filter_map(|&(_, (rank, slot))| Some(&*self.tables[rank].at(slot)?.1.asset))
    }

    pub fn has_layers(&self) -> bool {
        self.tables[rank(AssetKind::Layer)].len() > 0
    }

    pub fn layers(&self) -> Layers {
        let entries = self.tables[rank(AssetKind::Layer)].iter();
        Layers::among(entries.map(|(_, entry)| &*entry.asset))
    }

    pub fn has_prefabs(&self) -> bool {
        self.tables[KINDS.len() - 1].len() > 0
    }

    /// A prefab, and all that name it or name those.
    pub fn with_holders(&self, prefab: AssetUuid) -> Vec<AssetUuid> {
        let (mut all, mut seen, mut next) = (vec![prefab], BTreeSet::from([prefab]), 0);
        while let Some(&uuid) = all.get(next) {
            all.extend(
                (self.users_of(uuid).map(|user| user.uuid)).filter(|user| seen.insert(*user)),
            );
            next += 1;
        }
        all
    }

    /// How many entities an instance of a prefab has.
    pub fn count_entities(&self, prefab: AssetUuid) -> Result<usize, Refusal> {
        (self.expander.borrow_mut()).count(prefab, &|uuid| self.get(uuid))
    }

    pub fn flatten(&self, prefab: AssetUuid) -> Result<Arc<Flat>, Refusal> {
        (self.expander.borrow_mut()).flatten(prefab, &|uuid| self.get(uuid))
    }

    fn forget_expansions(&self, (uuid, kind): (AssetUuid, AssetKind)) {
        if kind == AssetKind::Prefab {
            (self.with_holders(uuid).into_iter())
                .for_each(|uuid| self.expander.borrow_mut().forget(uuid));
        }
    }

    /// The assets that other assets refer to. `None` if a recount disagrees with the index of users.
    pub fn audited_uses(&self) -> Option<impl Iterator<Item = AssetUuid>> {
        let mut indexes = Indexes::default();
        for (rank, table) in self.tables.iter().enumerate() {
            (table.iter())
                .for_each(|(id, entry)| indexes.follow((rank, id.slot()), None, Some(entry)));
        }
        (indexes == self.indexes).then(|| indexes.users.into_iter().map(|(named, _)| named))
    }

    /// The id of an asset that must be of this kind.
    pub fn id<Id: SlotId>(&self, uuid: AssetUuid, kind: AssetKind) -> Result<Id, EditError> {
        let found = self.by_uuid.get(&uuid).filter(|found| found.0 == kind);
        Ok(found.ok_or(EditError::Asset(uuid))?.1.cast())
    }

    pub fn insert(&mut self, asset: Asset) -> Result<(), EditError> {
        if self.by_uuid.contains_key(&asset.uuid) {
            return Err(EditError::Asset(asset.uuid));
        }
        self.write(asset, None)
    }

    /// The asset keeps its id, so nothing that names it changes.
    pub fn replace(&mut self, asset: Asset) -> Result<(), EditError> {
        let id: LocalId = self.id(asset.uuid, asset.content.kind())?;
        self.write(asset, Some(id.slot()))
    }

    fn write(&mut self, asset: Asset, slot: Option<u32>) -> Result<(), EditError> {
        let (uuid, kind) = (asset.uuid, asset.content.kind());
        let materials = match &asset.content {
            AssetContent::Mesh { materials, .. } => (materials.iter())
                .map(|&material| self.id(material, AssetKind::Material))
                .collect::<Result<_, _>>()?,
            AssetContent::Material(fields) if Material::from_fields(fields).is_none() => {
                return Err(EditError::Asset(uuid));
            }
            AssetContent::Type(info) if !info.id.is_custom() || info.id.asset() != uuid => {
                return Err(EditError::Asset(uuid));
            }
            AssetContent::Material(_)
            | AssetContent::Texture { .. }
            | AssetContent::Type(_)
            | AssetContent::Layer(_)
            | AssetContent::Prefab(_) => Box::default(),
        };
        let (table, asset) = (&mut self.tables[rank(kind)], Arc::new(asset));
        let old = slot.and_then(|slot| Some(table.at(slot)?.1.clone()));
        let id = table.put(slot, AssetEntry { asset, materials });
        let id = id.ok_or(EditError::Asset(uuid))?;
        self.by_uuid.insert(uuid, (kind, id));
        (self.indexes).follow((rank(kind), id.slot()), old.as_ref(), table.get(id));
        self.forget_expansions((uuid, kind));
        Ok(())
    }

    pub fn get(&self, uuid: AssetUuid) -> Option<&Asset> {
        let &(kind, id) = self.by_uuid.get(&uuid)?;
        Some(&self.tables[rank(kind)].get(id)?.asset)
    }

    pub fn remove(&mut self, uuid: AssetUuid) -> Result<(), EditError> {
        let (kind, id) = self.by_uuid.remove(&uuid).ok_or(EditError::Asset(uuid))?;
        self.forget_expansions((uuid, kind));
        let table = &mut self.tables[rank(kind)];
        (self.indexes).follow((rank(kind), id.slot()), table.get(id), None);
        table.remove(id.slot()).ok_or(EditError::Asset(uuid))
    }

    pub fn roll_back(&mut self, savepoints: [TableSavepoint; KINDS.len()]) {
        let mut written = Vec::new();
        for (rank, (table, savepoint)) in self.tables.iter_mut().zip(savepoints).enumerate() {
            table.roll_back(savepoint, |slot, undone, restored| {
                self.indexes.follow((rank, slot), undone, restored);
                if let Some(entry) = undone {
                    self.by_uuid.remove(&entry.asset.uuid);
                }
                written.push((rank, slot));
            });
        }
        if written
            .iter()
            .any(|(rank, _)| KINDS[*rank] == AssetKind::Prefab)
        {
            self.expander.take();
        }
        // Only now, since a uuid may have passed between tables.
        for (rank, slot) in written {
            if let Some((id, entry)) = self.tables[rank].at(slot) {
                self.by_uuid.insert(entry.asset.uuid, (KINDS[rank], id));
            }
        }
    }
}

/// The assets that are not built in, each after those that it names.
pub(crate) fn authored_assets(
    tables: [&Pages<AssetEntry>; KINDS.len()],
) -> impl Iterator<Item = &Asset> {
    let entries = tables.into_iter().flat_map(Pages::iter);
    (entries.map(|(_, entry)| &*entry.asset)).filter(|asset| !builtin::is_reserved(asset.uuid))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::SceneWorld;

    #[test]
    fn built_in_assets_do_not_count_against_the_limit() {
        let kinds = [AssetKind::Mesh, AssetKind::Material, AssetKind::Texture];
        let mut assets = SceneWorld::new().assets;
        assert_eq!(kinds.map(|it| assets.count(it)), [0, 0, 0]);
        for mut copy in builtin::assets() {
            copy.uuid = AssetUuid::random();
            assets.insert(copy).unwrap();
        }
        assert_eq!(kinds.map(|it| assets.count(it)), [4, 11, 10]);
    }
}
