//! What a JARVIG server and its clients agree on: ids, values, the type registry, commands, the
//! streamed scene and its wire format. Nothing here does I/O, waits or touches a GPU.
//!
//! Only what `jarvig-link` exports again is kept stable for other programs.

pub mod access;
mod asset;
pub mod blob;
pub mod block;
pub mod builtin;
mod command;
pub mod components;
pub mod digest;
pub mod history;
mod ids;
mod index;
mod invite;
pub mod json;
pub mod limits;
mod order;
mod outline;
pub mod play;
pub mod presence;
mod rows;
pub mod snapshot;
pub mod terrain;
mod text;
mod types;
mod value;
pub mod wire;

pub use asset::{Asset, AssetContent, AssetKind, AssetSource, Filter, Sampler, Wrap};
pub use command::{Answer, Command, Content, EntityDetails, ErrorKind, Outcome, Refusal};
pub use ids::{
    AssetUuid, BlobHash, EntityUuid, FrameId, IdError, LightId, MaterialInstanceId, MeshId,
    ObjectId, ProbeId, RenderInstanceId, SlotId,
};
pub use index::UuidIndex;
pub use invite::{Invite, InviteError, KeyFingerprint, Token, check_world_name};
pub use order::OrderKey;
pub use outline::{Class, EntityOutlineInfo, OutlineDelta, OutlineRow};
pub use rows::RowTable;
pub use text::{decode_text, printable};
pub use types::{FieldId, FieldInfo, FieldKind, TypeId, TypeInfo, TypeRegistry};
pub use value::{ComponentData, Fields, PropertyValue, TextureBinding};
