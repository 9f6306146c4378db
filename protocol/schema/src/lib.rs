//! What a world is made of, and what can be asked of it: ids, values, the type registry, components,
//! assets and commands.

pub mod access;
mod asset;
pub mod blob;
mod class;
mod command;
pub mod components;
mod custom_types;
pub mod folder;
pub mod hash;
pub mod history;
mod ids;
mod invite;
pub mod json;
pub mod layers;
pub mod limits;
mod number;
mod order;
pub mod play;
pub mod prefab;
pub mod presence;
pub mod problems;
mod sculptor;
pub mod search;
pub mod solid;
pub mod terrain;
mod text;
mod types;
mod value;

pub use asset::{
    Asset, AssetContent, AssetOrigin, AssetSource, EncodedSampler, Filter, MinFilter, Sampler, Wrap,
};
pub use class::{Class, ComponentList};
pub use command::{Answer, Command, Content, EntityReport, ErrorKind, Outcome, Refusal};
pub use ids::{
    AssetUuid, BlobHash, ComponentId, EntityUuid, FieldId, FrameId, IdError, LightId,
    MaterialInstanceId, MeshId, ObjectId, ProbeId, RenderInstanceId, SlotId, TypeId, builtin,
};
pub use invite::{Invite, InviteError, KeyFingerprint, Token, check_world_name};
pub use number::srgb_to_linear;
pub use order::OrderKey;
pub use sculptor::Sculptor;
pub use text::{decode_text, decode_text_lossy, excerpt, or_unnamed, printable};
pub use types::{
    AssetKind, FieldInfo, FieldKind, ItemKind, Marker, RenamedOption, TypeInfo, TypeRegistry,
};
pub use value::{ComponentData, EntityDetails, Fields, PropertyValue, TextureBinding};
