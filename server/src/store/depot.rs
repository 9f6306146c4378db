//! Where a server's worlds are kept: in its data folder, or in shared hosting.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use jarvig_protocol::wire::WorldSummary;

use super::shelf::Shelf;
use super::{Loaded, StoreError};

/// What comes of asking for a world.
pub enum Claim {
    Held(Box<Loaded>),
    /// The server at this address has it.
    Elsewhere(String),
    /// Nobody can have it just now, and why.
    Later(&'static str),
    /// The token opens nothing there.
    Uninvited,
    Absent,
}

/// What a collection has removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Collected {
    pub files: u64,
    pub bytes: u64,
}

impl Collected {
    pub fn add(&mut self, bytes: u64) {
        self.files += 1;
        self.bytes += bytes;
    }
}

/// Every call may block. A name that fails [`jarvig_protocol::check_world_name`] is no world's.
pub trait Depot: Send + Sync {
    /// What the server's keys are derived from.
    fn secret(&self) -> [u8; 32];

    /// By name. Only shared hosting knows which server has each.
    fn worlds(&self) -> Result<Vec<WorldSummary>, StoreError>;

    /// Stores a copy of `from`, whole or not at all. False if the name is taken.
    fn create(&self, name: &str, from: &dyn Shelf) -> Result<bool, StoreError>;

    fn shelf(&self, name: &str) -> Result<Arc<dyn Shelf>, StoreError>;

    /// Loads a world, for the holder of a token or for the server's admin. The caller sees to it
    /// that this process has each world once.
    fn claim(&self, name: &str, guest: Option<[u8; 32]>) -> Result<Claim, StoreError>;

    /// Removes the blobs that no step names and that are `age` old, and whatever else of the world
    /// is left over. `None` if the world is in use.
    fn collect(&self, name: &str, age: Duration) -> Result<Option<Collected>, StoreError>;

    /// The addresses of the running servers that share these worlds.
    fn servers(&self) -> Vec<String> {
        Vec::new()
    }

    /// Whether what the worlds are kept in answers.
    fn check(&self) -> io::Result<()>;

    /// Tells other servers that this one has stopped.
    fn leave(&self) {}
}
