//! Blobs kept on the client's disk, one file each, named by hash. Any file may be deleted.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::PathBuf;

use jarvig_cache::{CacheEvictor, UNFINISHED};
use jarvig_protocol::BlobHash;

const CACHE_BYTES: u64 = 8 << 30;

pub(crate) struct Cache(Option<(PathBuf, CacheEvictor)>);

impl Cache {
    pub fn new(folder: Option<PathBuf>) -> Self {
        Self(folder.map(|path| (path.clone(), CacheEvictor::new(path, CACHE_BYTES))))
    }

    /// A file that does not match its hash counts as absent.
    pub fn read(&self, hash: BlobHash) -> Option<Vec<u8>> {
        let (folder, _) = self.0.as_ref()?;
        let (mut file, mut bytes) = (File::open(folder.join(hash.to_string())).ok()?, Vec::new());
        file.read_to_end(&mut bytes).ok()?;
        CacheEvictor::touch(&file);
        (BlobHash::of(&bytes) == hash).then_some(bytes)
    }

    /// A cache that cannot be written costs a download next time, and nothing else.
    pub fn write(&self, hash: BlobHash, bytes: &[u8]) {
        let Some((folder, trimmer)) = &self.0 else {
            return;
        };
        let write = || -> io::Result<()> {
            fs::create_dir_all(folder)?;
            trimmer.make_room(bytes.len() as u64);
            let mut file = tempfile::NamedTempFile::with_prefix_in(UNFINISHED, folder)?;
            file.write_all(bytes)?;
            file.persist(folder.join(hash.to_string()))?;
            Ok(())
        };
        if let Err(error) = write() {
            tracing::warn!("cannot cache a blob in {folder:?}: {error}");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_file_counts_as_absent_until_it_is_written_again() {
        let folder = tempfile::tempdir().unwrap();
        let (cache, hash) = (
            Cache::new(Some(folder.path().into())),
            BlobHash::of(b"mesh"),
        );
        fs::write(folder.path().join(hash.to_string()), b"mess").unwrap();
        assert_eq!(cache.read(hash), None);
        cache.write(hash, b"mesh");
        assert_eq!(cache.read(hash).unwrap(), b"mesh");
    }
}
