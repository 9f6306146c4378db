//! A server's own folder in shared hosting. It holds copies of blobs, indexes, and watermarks.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use jarvig_cache::CacheEvictor;

use super::folder::WORLDS;
use super::folder_world::BLOBS;
use super::format::{CACHE, FormatFile};
use super::watermark::{Acknowledged, Mark, WATERMARKS};
use super::{At, StoreError, files};
use crate::system::random;

const ID_FILE: &str = "id";
/// A start removes the files of a world that has not been loaded here for this long.
const UNUSED_LIFE: Duration = Duration::from_hours(30 * 24);

pub struct CacheFolder {
    path: PathBuf,
    pub(super) trimmer: Arc<CacheEvictor>,
    _lock: FormatFile,
}

impl CacheFolder {
    /// It keeps up to `limit` bytes of blobs.
    pub fn open(path: &Path, limit: u64) -> Result<Self, StoreError> {
        let (_lock, worlds) = (FormatFile::take(path, CACHE)?, path.join(WORLDS));
        files::sweep(path);
        files::make_private(path).ok();
        for world in files::entries(&worlds) {
            // Each load makes the index's log in it.
            let loaded = world.metadata().and_then(|folder| folder.modified());
            if loaded.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > UNUSED_LIFE)) {
                fs::remove_dir_all(world.path()).ok();
            }
        }
        let trimmer = Arc::new(CacheEvictor::new(worlds, limit));
        trimmer.make_room(0);
        Ok(Self {
            path: path.into(),
            trimmer,
            _lock,
        })
    }

    pub(super) fn watermark(&self, world: i64) -> PathBuf {
        self.path.join(WATERMARKS).join(format!("{world:016x}"))
    }

    /// By the world's id, without those that cannot be read.
    pub(super) fn watermarks(&self) -> Vec<(i64, Mark)> {
        let read = |file: fs::DirEntry| {
            let world = u64::from_str_radix(file.file_name().to_str()?, 16).ok()?;
            let known = Acknowledged::read(&file.path()).ok()??;
            Some((world.cast_signed(), known.mark))
        };
        let folder = self.path.join(WATERMARKS);
        files::entries(&folder).filter_map(read).collect()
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
        Ok(jarvig_protocol::digest::hash128(0, &(own, address)) as i64)
    }

    /// Makes the folder for one world's files.
    pub(super) fn world(&self, folder: &str) -> io::Result<PathBuf> {
        let path = self.path.join(folder);
        files::make_folder(&path.join(BLOBS)).map(|()| path)
    }
}
