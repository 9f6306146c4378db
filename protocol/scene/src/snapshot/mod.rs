//! What there is to draw: the records that extraction streams, and the scene that they add up to.

mod diff;
mod digests;
mod frames;
mod grounds;
mod placed;
mod records;
mod resolved;
mod scene;
mod slots;

pub use diff::SnapshotDiff;
pub use frames::LOOK_AHEAD;
pub use placed::Placed;
pub use records::{
    ComponentRecord, FrameMove, FrameRecord, InstanceRecord, MaterialData, MeshRecord, Removal,
    TerrainChange, TerrainRecord, TextureRecord,
};
pub use resolved::{LightKind, LightRecord, MaterialRecord, ProbeRecord};
pub use scene::{ChangeCursor, Changes, RenderInstance, RenderSceneSnapshot, SnapshotError};
