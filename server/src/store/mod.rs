//! The data folder. `docs/architecture/storage.md` describes what is in it.

mod archive;
mod backup;
mod blobs;
mod codec;
mod entry;
mod files;
mod folder;
mod index;
mod journal;
mod loader;
mod memory;
mod pieces;
mod snapshot;
mod world;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use backup::{BackupSource, Recipient};
pub use blobs::{BlobStore, cannot_store};
pub use entry::{Entry, StepRecord};
pub(crate) use files::STRIDE_BYTES;
pub use folder::DataFolder;
pub use loader::{Loader, first_batch};
pub use memory::MemoryStore;
pub use world::WorldStore;

/// Why a data folder cannot be served.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the data folder {0:?} is in use by another server")]
    InUse(PathBuf),
    #[error("the data folder {0:?} has the newer format {1}: it needs a newer jarvig-server")]
    Newer(PathBuf, u32),
    #[error("{0:?} is damaged: {1}; the data folder was left as it is")]
    Damaged(PathBuf, String),
    #[error("cannot use {0:?}: {1}")]
    Unusable(PathBuf, String),
}

impl StoreError {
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

/// The checksum of the `index`th piece of a file, which also fails for a piece out of its place.
fn checksum(index: u64, bytes: &[u8]) -> [u8; 16] {
    let mut sum = [0; 16];
    let mut hasher = blake3::Hasher::new();
    hasher.update(bytes).update(&index.to_le_bytes());
    sum.copy_from_slice(&hasher.finalize().as_bytes()[..16]);
    sum
}

fn random<const N: usize>() -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(bytes)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
