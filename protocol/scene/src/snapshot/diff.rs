//! How a snapshot changed.

use jarvig_schema::components::Environment;
use jarvig_schema::layers::LayerInfo;

use super::baseline::BaselineScene;
use super::records::{
    ComponentRecord, FrameMove, FrameRecord, HiddenMeshRecord, InstanceRecord, MaterialRecord,
    MeshRecord, OverrideRecord, PrefabRecord, Removal, TerrainChange, TerrainRecord, TextureRecord,
    TypeRecord,
};
use super::resolved::{RenderLight, RenderMaterial, RenderProbe};

/// Removals apply first; each other record is new or replaces the one with its id. A baseline's
/// frames and instances come ready built, in `baseline_scene`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each field names its records")]
pub struct SnapshotDiff {
    pub removals: Vec<Removal>,
    pub frames: Vec<FrameRecord>,
    pub moves: Vec<FrameMove>,
    pub instances: Vec<InstanceRecord>,
    pub hidden_meshes: Vec<HiddenMeshRecord>,
    pub components: Vec<ComponentRecord>,
    pub meshes: Vec<MeshRecord>,
    pub material_records: Vec<MaterialRecord>,
    pub textures: Vec<TextureRecord>,
    pub terrains: Vec<TerrainRecord>,
    pub terrain_changes: Vec<TerrainChange>,
    pub types: Vec<TypeRecord>,
    pub prefabs: Vec<PrefabRecord>,
    pub layers: Vec<LayerInfo>,
    pub overrides: Vec<OverrideRecord>,
    pub baseline_scene: Option<Box<BaselineScene>>,
    /// This and those below are for scenes that no server sends, such as a thumbnail's. The replica
    /// hash leaves them out.
    pub lights: Vec<RenderLight>,
    pub probes: Vec<RenderProbe>,
    pub materials: Vec<RenderMaterial>,
    pub environment: Option<Environment>,
}

impl SnapshotDiff {
    /// The number of records affected.
    pub fn len(&self) -> usize {
        self.removals.len()
            + self.frames.len()
            + self.moves.len()
            + self.instances.len()
            + self.hidden_meshes.len()
            + self.lights.len()
            + self.probes.len()
            + self.meshes.len()
            + self.materials.len()
            + self.textures.len()
            + self.terrains.len()
            + self.terrain_changes.len()
            + self.components.len()
            + self.types.len()
            + self.prefabs.len()
            + self.layers.len()
            + self.overrides.len()
            + self.material_records.len()
            + usize::from(self.environment.is_some())
            + self
                .baseline_scene
                .as_ref()
                .map_or(0, |baseline_scene| baseline_scene.len())
    }

    /// Whether no record is affected.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}
