//! The records of a snapshot, as they travel.

use jarvig_schema::components::{Environment, Material, SphereReflectionProbe, Transform};
use jarvig_schema::{
    AssetUuid, BlobHash, EntityUuid, FrameId, LightId, MaterialInstanceId, MeshId, ObjectId,
    ProbeId, Sampler,
};
use jarvig_shapes::block::BlockForm;
use jarvig_shapes::terrain::{ChunkId, Ground, Heights};
use serde::{Deserialize, Serialize};

use super::Placed;

/// A coordinate frame. Only local poses travel, so moving a group is one record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FrameRecord {
    /// Its id.
    pub id: FrameId,
    /// The frame that it stands in; `None` is the world's.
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
    /// Where it stands.
    pub frame: FrameId,
    /// What it looks like.
    pub mesh: MeshId,
    /// Materials that replace the mesh's own, by primitive.
    pub overrides: Vec<Option<MaterialInstanceId>>,
    /// Whether it blocks light.
    pub cast_shadows: bool,
    /// For a block, the geometry that takes the place of `mesh`. That is then the built-in cube,
    /// which has the same bounds, and the one override is the block's material.
    pub block: Option<Box<BlockForm>>,
    /// For a terrain, the piece of it that takes the place of `mesh`. The one override is the
    /// terrain's material.
    pub chunk: Option<ChunkId>,
}

impl InstanceRecord {
    /// Whether it draws its `mesh`, and so is neither a block nor a chunk.
    pub fn draws_its_mesh(&self) -> bool {
        self.block.is_none() && self.chunk.is_none()
    }
}

/// The shape of a terrain. Its chunks are instances.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TerrainRecord {
    /// The entity that owns it.
    pub entity: EntityUuid,
    /// Where it stands.
    pub frame: FrameId,
    /// Its shape.
    pub ground: Ground,
}

/// The short form of a terrain that has changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TerrainChange {
    /// The entity that owns it.
    pub entity: EntityUuid,
    /// Its new size.
    pub size: f64,
    /// Its new spacing.
    pub spacing: f64,
    /// What is added to its heights.
    pub rise: Heights,
}

/// Where a pawn may start.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SpawnRecord {
    /// The entity that owns it.
    pub entity: EntityUuid,
    /// Where it stands.
    pub frame: FrameId,
}

/// An enabled light. It shines along its frame's −Z; the frame's scale does not affect it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LightRecord {
    /// Its id.
    pub id: LightId,
    /// The entity that owns it.
    pub entity: EntityUuid,
    /// Where it stands.
    pub frame: FrameId,
    /// Its shape.
    pub kind: LightKind,
    /// Linear colour.
    pub color: [f64; 3],
    /// Lux for a directional light, else candela.
    pub intensity: f64,
    /// Whether meshes block it.
    pub cast_shadows: bool,
}

/// The shape of a light, as in KHR_lights_punctual.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum LightKind {
    /// Parallel rays.
    Directional,
    /// Rays from a point.
    Point {
        /// In metres; 0 is unlimited.
        range: f64,
    },
    /// Rays from a point, within a cone.
    Spot {
        /// In metres; 0 is unlimited.
        range: f64,
        /// The half-angle of full brightness, in radians.
        inner_cone: f64,
        /// The half-angle where the light ends, in radians.
        outer_cone: f64,
    },
}

/// A reflection probe. A disabled one stays in the snapshot, so that it keeps its cube.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProbeRecord {
    /// Its id.
    pub id: ProbeId,
    /// The entity that owns it.
    pub entity: EntityUuid,
    /// Where it stands.
    pub frame: FrameId,
    /// Its authored fields.
    pub settings: SphereReflectionProbe,
    /// Changes when someone asks for a new capture.
    pub recaptures: u32,
}

/// A mesh asset.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MeshRecord {
    /// Its id.
    pub id: MeshId,
    /// Its lasting identity.
    pub asset: AssetUuid,
    /// Its name.
    pub name: String,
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
    /// Its lasting identity.
    pub asset: AssetUuid,
    /// Its name.
    pub name: String,
    /// Its fields.
    pub material: Material,
}

/// A texture asset.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TextureRecord {
    /// Its identity, which materials name.
    pub asset: AssetUuid,
    /// Its name.
    pub name: String,
    /// Its image.
    pub blob: BlobHash,
    /// How it is read.
    pub sampler: Sampler,
}

/// A record that has left the snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each variant names its table")]
pub enum Removal {
    Frame(FrameId),
    Instance(ObjectId),
    Light(LightId),
    Probe(ProbeId),
    Mesh(MeshId),
    Material(MaterialInstanceId),
    Texture(AssetUuid),
    Terrain(EntityUuid),
    Spawn(EntityUuid),
}

/// How a snapshot changed. Removals apply first; each other record is new or replaces the one
/// with its id. A baseline's frames and instances are in no list, but ready to be taken over.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each field names its records")]
pub struct SnapshotDiff {
    pub removals: Vec<Removal>,
    pub frames: Vec<FrameRecord>,
    pub moves: Vec<FrameMove>,
    pub instances: Vec<InstanceRecord>,
    pub lights: Vec<LightRecord>,
    pub probes: Vec<ProbeRecord>,
    pub meshes: Vec<MeshRecord>,
    pub materials: Vec<MaterialRecord>,
    pub textures: Vec<TextureRecord>,
    pub environment: Option<Environment>,
    pub terrains: Vec<TerrainRecord>,
    pub terrain_changes: Vec<TerrainChange>,
    pub spawns: Vec<SpawnRecord>,
    pub placed: Option<Box<Placed>>,
}

impl SnapshotDiff {
    /// The number of records affected.
    pub fn len(&self) -> usize {
        self.removals.len()
            + self.frames.len()
            + self.moves.len()
            + self.instances.len()
            + self.lights.len()
            + self.probes.len()
            + self.meshes.len()
            + self.materials.len()
            + self.textures.len()
            + self.terrains.len()
            + self.terrain_changes.len()
            + self.spawns.len()
            + usize::from(self.environment.is_some())
            + self.placed.as_ref().map_or(0, |placed| placed.len())
    }

    /// Whether no record is affected.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}
