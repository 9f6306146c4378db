//! The authoritative world: entities, their lifecycle rules, and the extraction of what clients
//! draw. It does no I/O and reads no clock, so the same calls always give the same world.
//!
//! [`EngineSession::execute_authoring`] turns commands into [`Edit`]s. Edits are what the journal
//! keeps; the tables that they write remember their old records, which gives exact rollback and
//! the diff for clients.

mod assets;
mod audit;
mod authoring;
mod blobs;
#[cfg(test)]
mod costs;
mod custom_values;
mod detach;
mod edit;
mod history;
mod id_generator;
mod layers;
mod membership;
mod pages;
mod pose;
mod prefabs;
mod prefetch;
mod problems;
mod record;
mod registry;
mod scene;
mod search;
mod session;
mod siblings;
mod subsystems;
mod table;
mod template;
mod view;

pub use blobs::BlobCatalog;
pub use detach::Detached;
pub use edit::{Counters, Edit, EditError, EntityState, OverrideChange, Place};
pub use history::{BlameSearch, Conflict, PastRevision};
pub use registry::{EntityHandle, EntityRegistry};
pub use scene::{EntityOwnership, SceneWorld};
pub use session::{EngineSession, Step, Work};
pub use template::Template;
pub use view::{Part, WorldView};
