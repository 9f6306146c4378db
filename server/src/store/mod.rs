//! Stored worlds. `docs/contributing/architecture/storage.md` describes what is kept, and where.

mod archive;
pub(crate) mod audit;
mod backend;
mod backup;
mod blobs;
mod cache;
mod files;
mod folder;
mod folder_world;
mod format;
mod index;
mod journal;
mod loader;
mod memory;
mod quota;
mod recovery;
pub mod repair;
mod rows;
mod secrets;
mod shared;
mod snapshot;
pub mod trash;
mod wal;
mod watermark;
mod world;
mod world_reader;

use std::io;
use std::path::{Path, PathBuf};

use jarvig_journal::checksum;

pub use backend::{Claim, Collected, OpenError, StorageBackend, missing_world};
pub use backup::{BackupSink, send_backup};
pub use blobs::{BlobStore, Upload, cannot_store};
pub use cache::CacheFolder;
pub use folder::{DataFolder, read_admin_invite, write_admin_invite};
pub use loader::{Loader, first_batch};
pub use memory::MemoryStore;
pub use secrets::Secrets;
pub use shared::{Deployment, Hosting, Lease, Outage};
pub use world::{Loaded, WorldStore};
pub use world_reader::{NewWorld, WorldCopy, WorldReader, template_named};

/// Why a data folder or a world cannot be served.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the data folder {0:?} is in use by another server")]
    InUse(PathBuf),
    #[error("the data folder {0:?} has the newer format {1}: it needs a newer jarvig-server")]
    Newer(PathBuf, u32),
    #[error(
        "{0:?} is damaged: {1}; it was left as it is: put the world back from a backup, or have `jarvig-server verify --repair` save what it can"
    )]
    Damaged(PathBuf, String),
    /// Damage outside any world, and what repairs it.
    #[error("{0:?} is damaged: {1}; the data folder was left as it is: {2}")]
    Broken(PathBuf, &'static str, String),
    #[error("cannot use {0:?}: {1}")]
    Unusable(PathBuf, String),
    /// It names its own cause, as those of shared hosting do.
    #[error(transparent)]
    Other(#[from] io::Error),
}

impl StoreError {
    /// What any client may be told, if the database or the object store has failed.
    pub fn outage(&self) -> Option<&'static str> {
        match self {
            Self::Other(error) => Outage::within(error).map(|outage| outage.summary),
            _ => None,
        }
    }

    fn damaged(path: &Path, cause: impl ToString) -> Self {
        Self::Damaged(path.into(), cause.to_string())
    }

    fn unusable(path: &Path, cause: impl ToString) -> Self {
        Self::Unusable(path.into(), cause.to_string())
    }
}

/// Names the file in an I/O error.
trait At<T> {
    fn at(self, path: &Path) -> Result<T, StoreError>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T, StoreError> {
        self.map_err(|error| StoreError::unusable(path, error))
    }
}
