//! A server's own folder in shared hosting. It holds copies alone: of blobs, and of the index.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use super::folder::{self, CACHE_NAME};
use super::folder_world::BLOBS;
use super::{At, StoreError, files, random};

const ID_FILE: &str = "id";

pub struct CacheFolder {
    path: PathBuf,
    _lock: File,
}

impl CacheFolder {
    pub fn open(path: &Path) -> Result<Self, StoreError> {
        let _lock = folder::take(path, CACHE_NAME)?;
        let path = path.to_owned();
        files::sweep(&path);
        Ok(Self { path, _lock })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// It is the same after a restart, so that a server need not wait for its own leases to end.
    /// The address is part of it because folders get copied with machines.
    pub(super) fn server_id(&self, address: Option<&str>) -> Result<i64, StoreError> {
        let path = self.path.join(ID_FILE);
        if !path.exists() {
            files::write(&path, &random::<16>().at(&path)?).at(&path)?;
        }
        let own = std::fs::read(&path).at(&path)?;
        Ok(jarvig_protocol::digest::wide(0, &(own, address)) as i64)
    }

    /// Makes the folder for one world's files.
    pub(super) fn world(&self, folder: &str) -> io::Result<PathBuf> {
        let path = self.path.join(folder);
        files::make_folder(&path.join(BLOBS)).map(|()| path)
    }
}
