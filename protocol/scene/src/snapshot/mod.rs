//! What there is to draw: the records that extraction streams, and the scene that they add up to.

mod frames;
mod grounds;
mod placed;
mod records;
mod scene;
mod slots;

pub use frames::LOOK_AHEAD;
pub use placed::Placed;
pub use records::{
    FrameMove, FrameRecord, InstanceRecord, LightKind, LightRecord, MaterialRecord, MeshRecord,
    ProbeRecord, Removal, SnapshotDiff, SpawnRecord, TerrainChange, TerrainRecord, TextureRecord,
};
pub use scene::{ChangeCursor, Changes, RenderInstance, RenderSceneSnapshot, SnapshotError};
