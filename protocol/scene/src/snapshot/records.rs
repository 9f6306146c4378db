//! The records of a snapshot, as they travel.

use jarvig_schema::components::Transform;
use jarvig_schema::layers::LayerInfo;
use jarvig_schema::prefab::Property;
use jarvig_schema::{
    AssetSource, AssetUuid, BlobHash, ComponentData, ComponentId, ComponentList, EntityUuid,
    Fields, FrameId, MaterialInstanceId, MeshId, ObjectId, Sampler, TypeId, TypeInfo,
};
use jarvig_shapes::block::BlockForm;
use jarvig_shapes::terrain::{ChunkId, Heightfield};
use serde::{Deserialize, Serialize};

/// A coordinate frame. Only local poses travel, so moving a group is one record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FrameRecord {
    /// Its id.
    pub id: FrameId,
    /// Its parent frame; `None` is the world's.
    pub parent: Option<FrameId>,
    /// Its pose there.
    pub local: Transform,
}

/// The short form of a frame whose position alone changed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FrameMove {
    /// The slot of the frame's id, little-endian: four bytes however large the world is.
    pub slot: [u8; 4],
    /// The new local position.
    pub position: [f64; 3],
}

/// A visible mesh, block or chunk of a terrain.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InstanceRecord {
    /// The object that it was extracted from.
    pub object: ObjectId,
    /// The entity that owns that object.
    pub entity: EntityUuid,
    /// The frame that positions it.
    pub frame: FrameId,
    /// What it looks like.
    pub mesh: MeshId,
    /// Materials that replace the mesh's own, by primitive.
    pub overrides: Vec<Option<MaterialInstanceId>>,
    /// Whether it blocks light.
    pub cast_shadows: bool,
    /// For a block or a solid, the geometry that takes the place of `mesh`, which is then the built-in
    /// cube. The overrides are its material, and then its [faces'](BlockForm::face_materials).
    pub block: Option<Box<BlockForm>>,
    /// For a terrain, the piece of it that takes the place of `mesh`. The one override is the
    /// terrain's material.
    pub chunk: Option<ChunkId>,
}

impl InstanceRecord {
    /// That of its object, which is also its place among the instances.
    #[inline]
    pub fn slot(&self) -> u32 {
        jarvig_schema::SlotId::slot(self.object)
    }

    /// Whether it draws its `mesh`, and so is neither a block nor a chunk.
    pub fn draws_its_mesh(&self) -> bool {
        self.block.is_none() && self.chunk.is_none()
    }
}

/// A mesh that is not visible. A collider may still have its shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HiddenMeshRecord {
    /// The object that it was extracted from.
    pub object: ObjectId,
    /// The frame that positions it.
    pub frame: FrameId,
    /// Its shape.
    pub mesh: MeshId,
}

/// Any object, to send. It travels as the record that it holds.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[expect(missing_docs, reason = "each variant names its record")]
pub enum ObjectRecord {
    Instance(InstanceRecord),
    HiddenMesh(HiddenMeshRecord),
}

/// The shape of a terrain. Its chunks are instances.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TerrainRecord {
    /// The entity that owns it.
    pub entity: EntityUuid,
    /// The frame that positions it.
    pub frame: FrameId,
    /// Its shape.
    pub ground: Heightfield,
}

/// The short form of a terrain that has changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TerrainChange {
    /// The entity that owns it.
    pub entity: EntityUuid,
    /// Its new settings, and what is [added](Heightfield::plus) to its planes.
    pub difference: Heightfield,
}

/// Any component but a transform, a mesh, a block or a terrain.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ComponentRecord {
    /// The list that it is in.
    pub list: ComponentList,
    /// Its id there.
    pub id: ComponentId,
    /// The entity that owns it.
    pub entity: EntityUuid,
    /// That entity's frame.
    pub frame: FrameId,
    /// Its type and values.
    pub data: ComponentData,
    /// For a probe, it changes when someone asks for a new capture.
    pub recaptures: u32,
}

/// A mesh asset.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MeshRecord {
    /// Its id.
    pub id: MeshId,
    /// Its persistent id.
    pub asset: AssetUuid,
    /// Its name.
    pub name: String,
    /// Its folder in Content.
    pub folder: String,
    /// Its geometry.
    pub blob: BlobHash,
    /// Its own material for each primitive.
    pub materials: Vec<MaterialInstanceId>,
}

/// A material asset.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MaterialRecord {
    /// Its id.
    pub id: MaterialInstanceId,
    /// Its persistent id.
    pub asset: AssetUuid,
    /// Its name.
    pub name: String,
    /// Its folder in Content.
    pub folder: String,
    /// Its fields.
    pub fields: Fields,
}

/// A texture asset.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TextureRecord {
    /// Its identity, which materials name.
    pub asset: AssetUuid,
    /// Its name.
    pub name: String,
    /// Its folder in Content.
    pub folder: String,
    /// Its image.
    pub blob: BlobHash,
    /// How it is read.
    pub sampler: Sampler,
}

/// A custom type.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TypeRecord(#[serde(with = "jarvig_codec::prefixed")] pub TypeInfo);

/// A prefab. A [read](jarvig_schema::Content) gives its nodes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PrefabRecord {
    /// Its identity.
    pub asset: AssetUuid,
    /// Its name.
    pub name: String,
    /// Its folder in Content.
    pub folder: String,
    /// Where it was imported from.
    pub source: Option<AssetSource>,
    /// A hash of its own nodes.
    pub version: u64,
    /// The assets that it names.
    pub needs: Vec<AssetUuid>,
}

/// That an instance has an override. These sort by the part that they are about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct OverrideRecord {
    /// The uuid that the part has, or had. It may be the root's.
    pub part: EntityUuid,
    /// What of it is overridden.
    pub property: Property,
    /// The instance's root.
    pub root: EntityUuid,
}

/// Any asset, to send. It travels as the record that it holds.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[expect(missing_docs, reason = "each variant names its kind")]
pub enum AssetRecord {
    Mesh(MeshRecord),
    Material(MaterialRecord),
    Texture(TextureRecord),
    Type(TypeRecord),
    Prefab(PrefabRecord),
    Layer(LayerInfo),
}

/// A record that has left the snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each variant names its table")]
pub enum Removal {
    Frame(FrameId),
    Instance(ObjectId),
    Component(ComponentList, ComponentId),
    Mesh(MeshId),
    Material(MaterialInstanceId),
    Texture(AssetUuid),
    Terrain(EntityUuid),
    Type(TypeId),
    Prefab(AssetUuid),
    Override(OverrideRecord),
    Layer(AssetUuid),
    HiddenMesh(ObjectId),
}
