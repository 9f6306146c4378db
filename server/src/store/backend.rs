//! Where a server's worlds are kept: in its data folder, or in shared hosting.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use jarvig_protocol::wire::WorldSummary;

use super::world_reader::WorldReader;
use super::{Loaded, Secrets, StoreError};

/// What comes of asking for a world, unless the store fails.
pub type Claim = Result<Loaded, OpenError>;

/// Why a world cannot be opened for a client.
pub enum OpenError {
    Unknown,
    /// The token opens nothing there.
    Uninvited,
    /// The server at this address has it.
    Elsewhere(String),
    /// Nobody can have it just now, and why.
    Unavailable(String),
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

/// Whether something can be stored under this name: a world's, or that with a dot and a word after
/// it, for a world that is hidden and that no client can reach.
pub fn check_stored_name(name: &str) -> Result<(), String> {
    name.splitn(2, '.')
        .try_for_each(jarvig_protocol::check_world_name)
}

/// What is said of a world that is [missing](StorageBackend::missing).
pub fn missing_world(name: &str) -> String {
    format!("its folder is missing: put it back, or give it up with `jarvig world delete {name}`")
}

/// Every call may block. A name that fails [`jarvig_protocol::check_world_name`] is no world's.
pub trait StorageBackend: Send + Sync {
    /// They include a token for the admin.
    fn secrets(&self) -> Secrets;

    fn replace_secrets(&self, secrets: Secrets) -> Result<(), StoreError>;

    /// The server's own folder on this machine.
    fn path(&self) -> &Path;

    /// By name. Only shared hosting knows which server has each.
    fn worlds(&self) -> Result<Vec<WorldSummary>, StoreError>;

    fn world_names(&self) -> Result<Vec<String>, StoreError> {
        Ok(self.worlds()?.into_iter().map(|world| world.name).collect())
    }

    /// The [names](check_stored_name) of the worlds that are hidden.
    fn hidden_worlds(&self) -> Result<Vec<String>, StoreError>;

    /// The worlds that were here, and have gone without being deleted.
    fn missing(&self) -> Result<Vec<String>, StoreError> {
        Ok(Vec::new())
    }

    /// False if `to` is taken. This process must not have the world loaded, and another loses it.
    fn rename(&self, from: &str, to: &str) -> Result<bool, StoreError>;

    /// Removes for good a world that is hidden, or forgets one that is missing.
    fn remove(&self, name: &str) -> Result<(), StoreError>;

    /// Adds lines to the server's audit log.
    fn append_to_audit(&self, lines: &str) -> io::Result<()>;

    /// All of it, oldest first.
    fn read_audit(&self) -> io::Result<String>;

    /// A number that changes whenever the audit log does, and that is cheap to get.
    fn audit_version(&self) -> io::Result<u64>;

    /// Stores a copy of `from`, whole or not at all. False if the name is taken.
    fn create(&self, name: &str, from: &dyn WorldReader) -> Result<bool, StoreError>;

    fn reader(&self, name: &str) -> Result<Arc<dyn WorldReader>, StoreError>;

    /// Loads a world, for the holder of a token or for the server's admin. The caller sees to it
    /// that this process has each world once.
    fn claim(&self, name: &str, token_hash: Option<[u8; 32]>) -> Result<Claim, StoreError>;

    /// Removes the blobs that no step names and that are `age` old, and whatever else of the world
    /// is left over. `None` if the world is in use.
    fn collect(&self, name: &str, age: Duration) -> Result<Option<Collected>, StoreError>;

    /// The worlds that lack what this server has acknowledged, since their database has gone back.
    /// Whichever server has one loses it.
    fn seize_rolled_back(&self) -> Result<Vec<String>, StoreError> {
        Ok(Vec::new())
    }

    /// The addresses of the running servers that share these worlds.
    fn servers(&self) -> Vec<String> {
        Vec::new()
    }

    /// Whether what the worlds are kept in answers, and has room.
    fn check(&self) -> io::Result<()>;

    /// Tells other servers that this one has stopped.
    fn leave(&self) {}
}
