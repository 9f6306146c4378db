//! The lists of meshes, materials and textures.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use jarvig_protocol::components::{Described, Material};
use jarvig_protocol::snapshot::{MaterialRecord, MeshRecord, Removal, TextureRecord};
use jarvig_protocol::wire::UpdateWriter;
use jarvig_protocol::{
    Asset, AssetContent, AssetKind, AssetUuid, MaterialInstanceId, MeshId, SlotId, builtin, digest,
};

use crate::edit::EditError;
use crate::pages::Pages;
use crate::table::{LocalId, Record, Table, TableSavepoint};

#[derive(Clone)]
pub(crate) struct MeshEntry {
    pub asset: Arc<Asset>,
    materials: Vec<MaterialInstanceId>,
}

#[derive(Clone)]
pub(crate) struct MaterialEntry(pub Arc<Asset>);

#[derive(Clone)]
pub(crate) struct TextureEntry(pub Arc<Asset>);

/// Built-in assets are not content: a version with more of them hashes a world the same.
fn authored(asset: &Asset) -> u128 {
    if builtin::is_reserved(asset.uuid) {
        0
    } else {
        digest::hash128(2 << 32, asset)
    }
}

impl Record for MeshEntry {
    type Id = MeshId;
    type Streamed = MeshRecord;

    fn extract(&self, id: MeshId) -> Option<MeshRecord> {
        let AssetContent::Mesh { blob, .. } = self.asset.content else {
            return None;
        };
        let (asset, name) = (self.asset.uuid, self.asset.name.clone());
        Some(MeshRecord {
            id,
            asset,
            name,
            blob,
            materials: self.materials.clone(),
        })
    }

    fn authored(&self) -> u128 {
        authored(&self.asset)
    }

    fn write_removal(old: &MeshRecord, out: &mut UpdateWriter<impl FnMut(Vec<u8>)>) {
        out.push(&Removal::Mesh(old.id));
    }
}

impl Record for MaterialEntry {
    type Id = MaterialInstanceId;
    type Streamed = MaterialRecord;

    fn extract(&self, id: MaterialInstanceId) -> Option<MaterialRecord> {
        let AssetContent::Material(fields) = &self.0.content else {
            return None;
        };
        Some(MaterialRecord {
            id,
            asset: self.0.uuid,
            name: self.0.name.clone(),
            fields: fields.clone(),
        })
    }

    fn authored(&self) -> u128 {
        authored(&self.0)
    }

    fn write_removal(old: &MaterialRecord, out: &mut UpdateWriter<impl FnMut(Vec<u8>)>) {
        out.push(&Removal::Material(old.id));
    }
}

impl Record for TextureEntry {
    type Id = LocalId;
    type Streamed = TextureRecord;

    fn extract(&self, _: LocalId) -> Option<TextureRecord> {
        let AssetContent::Texture { blob, sampler } = self.0.content else {
            return None;
        };
        Some(TextureRecord {
            asset: self.0.uuid,
            name: self.0.name.clone(),
            blob,
            sampler,
        })
    }

    fn authored(&self) -> u128 {
        authored(&self.0)
    }

    fn write_removal(old: &TextureRecord, out: &mut UpdateWriter<impl FnMut(Vec<u8>)>) {
        out.push(&Removal::Texture(old.asset));
    }
}

#[derive(Clone, Copy)]
enum AssetId {
    Mesh(MeshId),
    Material(MaterialInstanceId),
    Texture(LocalId),
}

/// Each asset that the records of one table name, with the slot of each record that does.
#[derive(Default, PartialEq)]
struct Users(BTreeSet<(AssetUuid, u32)>);

impl Users {
    fn follow(&mut self, slot: u32, old: Option<&Asset>, new: Option<&Asset>) {
        for named in old.into_iter().flat_map(needs) {
            self.0.remove(&(named, slot));
        }
        (self.0).extend(new.into_iter().flat_map(needs).map(|named| (named, slot)));
    }

    fn first(&self, asset: AssetUuid) -> Option<u32> {
        Some(self.0.range((asset, 0)..=(asset, u32::MAX)).next()?.1)
    }
}

#[derive(Default)]
pub(crate) struct Assets {
    pub meshes: Table<MeshEntry>,
    pub materials: Table<MaterialEntry>,
    pub textures: Table<TextureEntry>,
    by_uuid: HashMap<AssetUuid, AssetId>,
    /// The meshes that name each material.
    material_users: Users,
    /// The materials that name each texture.
    texture_users: Users,
}

impl Assets {
    /// All but the built-in ones.
    pub fn authored(&self) -> impl Iterator<Item = &Asset> {
        authored_assets(&self.textures, &self.materials, &self.meshes)
    }

    pub fn kind(&self, uuid: AssetUuid) -> Option<AssetKind> {
        Some(match self.by_uuid.get(&uuid)? {
            AssetId::Mesh(_) => AssetKind::Mesh,
            AssetId::Material(_) => AssetKind::Material,
            AssetId::Texture(_) => AssetKind::Texture,
        })
    }

    /// Built-in ones are left out, so that a version with more of them still loads a full level.
    pub fn count(&self, kind: AssetKind) -> usize {
        static BUILT_IN: LazyLock<Vec<AssetKind>> =
            LazyLock::new(|| builtin::assets().map(|it| it.content.kind()).collect());
        let all = match kind {
            AssetKind::Mesh => self.meshes.len(),
            AssetKind::Material => self.materials.len(),
            AssetKind::Texture => self.textures.len(),
        };
        all.saturating_sub(BUILT_IN.iter().filter(|it| **it == kind).count())
    }

    /// A mesh or a material that refers to an asset.
    pub fn user_of(&self, asset: AssetUuid) -> Option<AssetUuid> {
        Some(match self.material_users.first(asset) {
            Some(slot) => self.meshes.at(slot)?.1.asset.uuid,
            None => {
                self.materials
                    .at(self.texture_users.first(asset)?)?
                    .1
                    .0
                    .uuid
            }
        })
    }

    /// Whether the indexes of users match ones rebuilt from the assets.
    pub fn has_consistent_users(&self) -> bool {
        let mut users = [Users::default(), Users::default()];
        for (id, mesh) in self.meshes.iter() {
            users[0].follow(id.slot(), None, Some(&mesh.asset));
        }
        for (id, material) in self.materials.iter() {
            users[1].follow(id.slot(), None, Some(&material.0));
        }
        users.each_ref() == [&self.material_users, &self.texture_users]
    }

    pub fn mesh(&self, uuid: AssetUuid) -> Result<MeshId, EditError> {
        match self.by_uuid.get(&uuid) {
            Some(AssetId::Mesh(id)) => Ok(*id),
            _ => Err(EditError::Asset(uuid)),
        }
    }

    pub fn material(&self, uuid: AssetUuid) -> Result<MaterialInstanceId, EditError> {
        match self.by_uuid.get(&uuid) {
            Some(AssetId::Material(id)) => Ok(*id),
            _ => Err(EditError::Asset(uuid)),
        }
    }

    pub fn insert(&mut self, asset: Asset) -> Result<(), EditError> {
        if self.by_uuid.contains_key(&asset.uuid) {
            return Err(EditError::Asset(asset.uuid));
        }
        self.write(asset, None)
    }

    /// The asset keeps its id, so nothing that names it changes.
    pub fn replace(&mut self, asset: Asset) -> Result<(), EditError> {
        let slot = match (self.by_uuid.get(&asset.uuid), asset.content.kind()) {
            (Some(AssetId::Mesh(id)), AssetKind::Mesh) => id.slot(),
            (Some(AssetId::Material(id)), AssetKind::Material) => id.slot(),
            (Some(AssetId::Texture(id)), AssetKind::Texture) => id.slot(),
            _ => return Err(EditError::Asset(asset.uuid)),
        };
        self.write(asset, Some(slot))
    }

    fn write(&mut self, asset: Asset, slot: Option<u32>) -> Result<(), EditError> {
        let (uuid, new) = (asset.uuid, Arc::new(asset));
        let (old, asset) = (self.shared(uuid).cloned(), new.clone());
        let id = match &new.content {
            AssetContent::Mesh { materials, .. } => {
                let materials = materials.iter().map(|&uuid| self.material(uuid));
                let materials = materials.collect::<Result<_, _>>()?;
                (self.meshes.put(slot, MeshEntry { asset, materials })).map(AssetId::Mesh)
            }
            AssetContent::Material(fields) if Material::from_fields(fields).is_some() => {
                (self.materials.put(slot, MaterialEntry(asset))).map(AssetId::Material)
            }
            AssetContent::Texture { .. } => {
                (self.textures.put(slot, TextureEntry(asset))).map(AssetId::Texture)
            }
            _ => None,
        };
        let id = id.ok_or(EditError::Asset(uuid))?;
        self.by_uuid.insert(uuid, id);
        self.follow(id, old.as_deref(), Some(&new));
        Ok(())
    }

    fn follow(&mut self, id: AssetId, old: Option<&Asset>, new: Option<&Asset>) {
        match id {
            AssetId::Mesh(id) => self.material_users.follow(id.slot(), old, new),
            AssetId::Material(id) => self.texture_users.follow(id.slot(), old, new),
            AssetId::Texture(_) => {}
        }
    }

    pub fn get(&self, uuid: AssetUuid) -> Option<&Asset> {
        self.shared(uuid).map(Arc::as_ref)
    }

    fn shared(&self, uuid: AssetUuid) -> Option<&Arc<Asset>> {
        Some(match *self.by_uuid.get(&uuid)? {
            AssetId::Mesh(id) => &self.meshes.get(id)?.asset,
            AssetId::Material(id) => &self.materials.get(id)?.0,
            AssetId::Texture(id) => &self.textures.get(id)?.0,
        })
    }

    pub fn remove(&mut self, uuid: AssetUuid) -> Result<(), EditError> {
        if let (Some(&id), Some(old)) = (self.by_uuid.get(&uuid), self.shared(uuid).cloned()) {
            self.follow(id, Some(&old), None);
        }
        let removed = self.by_uuid.remove(&uuid).and_then(|id| match id {
            AssetId::Mesh(id) => self.meshes.remove(id.slot()),
            AssetId::Material(id) => self.materials.remove(id.slot()),
            AssetId::Texture(id) => self.textures.remove(id.slot()),
        });
        removed.ok_or(EditError::Asset(uuid))
    }

    pub fn savepoints(&self) -> [TableSavepoint; 3] {
        [
            self.meshes.savepoint(),
            self.materials.savepoint(),
            self.textures.savepoint(),
        ]
    }

    pub fn roll_back(&mut self, [meshes, materials, textures]: [TableSavepoint; 3]) {
        let by_uuid = &mut self.by_uuid;
        roll_back(
            &mut self.meshes,
            meshes,
            by_uuid,
            |it| &it.asset,
            Some(&mut self.material_users),
            AssetId::Mesh,
        );
        roll_back(
            &mut self.materials,
            materials,
            by_uuid,
            |it| &it.0,
            Some(&mut self.texture_users),
            AssetId::Material,
        );
        roll_back(
            &mut self.textures,
            textures,
            by_uuid,
            |it| &it.0,
            None,
            AssetId::Texture,
        );
    }
}

/// Rolls back one table, and its share of the indexes. A uuid may have passed between tables.
fn roll_back<T: Record>(
    table: &mut Table<T>,
    savepoint: TableSavepoint,
    by_uuid: &mut HashMap<AssetUuid, AssetId>,
    asset: fn(&T) -> &Asset,
    mut users: Option<&mut Users>,
    wrap: fn(T::Id) -> AssetId,
) {
    let mut slots = Vec::new();
    let uuid = |record: &T| asset(record).uuid;
    table.roll_back(savepoint, |slot, undone, restored| {
        slots.push((slot, undone.map(uuid)));
        if let Some(users) = &mut users {
            users.follow(slot, undone.map(asset), restored.map(asset));
        }
    });
    let kind = std::mem::discriminant(&wrap(T::Id::new(0, std::num::NonZeroU32::MIN)));
    for undone in slots.iter().filter_map(|(_, undone)| *undone) {
        if by_uuid.get(&undone).map(std::mem::discriminant) == Some(kind) {
            by_uuid.remove(&undone);
        }
    }
    let restored = slots.into_iter().filter_map(|(slot, _)| table.at(slot));
    by_uuid.extend(restored.map(|(id, entry)| (uuid(entry), wrap(id))));
}

/// The assets that an asset names.
pub(crate) fn needs(asset: &Asset) -> Vec<AssetUuid> {
    match &asset.content {
        AssetContent::Mesh { materials, .. } => materials.clone(),
        AssetContent::Material(fields) => fields.iter().flat_map(|(_, it)| it.assets()).collect(),
        _ => Vec::new(),
    }
}

/// The assets that are not built in, each after those that it names.
pub(crate) fn authored_assets<'a>(
    textures: &'a Pages<TextureEntry>,
    materials: &'a Pages<MaterialEntry>,
    meshes: &'a Pages<MeshEntry>,
) -> impl Iterator<Item = &'a Asset> {
    (textures.iter().map(|(_, entry)| &*entry.0))
        .chain(materials.iter().map(|(_, entry)| &*entry.0))
        .chain(meshes.iter().map(|(_, entry)| &*entry.asset))
        .filter(|asset| !builtin::is_reserved(asset.uuid))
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
        assert_eq!(kinds.map(|it| assets.count(it)), [4, 2, 1]);
    }
}
