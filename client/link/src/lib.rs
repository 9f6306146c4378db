//! A client's connection to a JARVIG server, and its replica of the world. The editor, the command
//! line, tests and bots all go through [`Link`].
//!
//! What these pages show keeps working in later versions, and a bot needs no other JARVIG crate.
//! Hidden items, and the other crates, serve the editor and the server and may change at any time.
//!
//! ```no_run
//! use jarvig_link::{Command, Link, LinkOptions, Tool};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let invite = std::fs::read_to_string("jarvig-data/admin.invite")?.parse()?;
//! let mut link = Link::connect(&invite, LinkOptions::new(Tool::Script))?;
//! let create = Command::CreateEntity {
//!     uuid: None,
//!     name: "Props".into(),
//!     parent: None,
//!     components: Vec::new(),
//! };
//! let outcome = link.execute("Add a folder", &[create])??;
//! assert!(link.replica().row(outcome.created[0]).is_some());
//! # Ok(())
//! # }
//! ```

mod blobs;
mod conversation;
mod error;
mod event;
mod hold;
mod ids;
mod link;
#[cfg(not(target_family = "wasm"))]
mod native;
mod peers;
mod queue;
mod replica;
#[doc(hidden)]
pub mod transport;
mod unread;

#[doc(hidden)]
pub use blobs::Blobs;
pub use error::LinkError;
pub use event::{Event, LinkState};
pub use hold::{Hold, HoldReason};
#[doc(hidden)]
pub use ids::QueryId;
pub use ids::RequestId;
pub use link::{Link, LinkOptions};
#[cfg(not(target_family = "wasm"))]
#[doc(hidden)]
pub use native::BackupPause;
#[cfg(not(target_family = "wasm"))]
pub use native::worlds::{
    copy_world, create_world, delete_world, list_deleted_worlds, list_worlds, purge_world,
    rename_world, undelete_world,
};
#[doc(hidden)]
pub use peers::Presence;
pub use replica::{Applied, Replica};

#[doc(inline)]
pub use jarvig_protocol::{
    Answer, AssetUuid, Class, Command, ComponentData, EntityDetails, EntityOutlineInfo, EntityUuid,
    ErrorKind, FieldId, FieldInfo, FieldKind, Fields, Invite, InviteError, Outcome, PropertyValue,
    Refusal, TypeId, TypeInfo, TypeRegistry, components,
    json::request_from_json,
    prefab::{Overrides, Property},
    printable,
    terrain::{Brush, Paint, PaintStroke, Stroke},
    wire::{Role, Status, Tool, User, WorldSummary},
};

/// The link without its sockets, files and clocks, for simulations and fuzzing. Nothing here is
/// kept stable.
#[doc(hidden)]
pub mod sans_io {
    pub use crate::conversation::{Conversation, OrphanedQueue};
    pub use crate::queue::{Identity, QueueFile, Timestamp};
}

use std::time::Duration;

/// How long a call that blocks goes on waiting for a server that has gone away.
pub const PATIENCE: Duration = Duration::from_secs(30);
