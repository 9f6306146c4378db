//! What there is to draw: the records that extraction streams, and the scene that they add up to.

mod baseline;
mod carvings;
mod diff;
mod digests;
mod frames;
mod records;
mod resolved;
mod scene;
mod slots;
mod terrains;

pub use baseline::BaselineScene;
pub use diff::SnapshotDiff;
pub use frames::PREFETCH_BATCH;
pub use records::{
    AssetRecord, ComponentRecord, FrameMove, FrameRecord, HiddenMeshRecord, InstanceRecord,
    MaterialRecord, MeshRecord, ObjectRecord, OverrideRecord, PrefabRecord, Removal, TerrainChange,
    TerrainRecord, TextureRecord, TypeRecord,
};
pub use resolved::{LightKind, RenderLight, RenderMaterial, RenderProbe};
pub use scene::{
    AssetIds, ChangeCursor, Changes, ComponentPreview, FieldPreviews, Geometry, Provisional,
    RenderInstance, RenderSceneSnapshot, SnapshotError,
};
