//! A world's meshes and textures: one file each, named by its hash.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Mutex;

use foldhash::HashMap;
use jarvig_protocol::blob::BlobInfo;
use jarvig_protocol::{BlobHash, ErrorKind, Refusal, builtin};
use jarvig_world::BlobCatalog;
use tempfile::NamedTempFile;

use super::{files, lock};

pub struct BlobStore {
    folder: PathBuf,
    /// The blobs that the world named when it was loaded.
    named: Vec<BlobHash>,
    /// The blobs that are known to be on disk.
    durable: Mutex<HashMap<BlobHash, BlobInfo>>,
    /// Held while a blob is checked, which takes all of it in memory.
    checking: Mutex<()>,
}

impl BlobStore {
    pub(super) fn new(folder: PathBuf, mut named: Vec<BlobHash>) -> Self {
        named.retain(|hash| builtin::blob(*hash).is_none());
        Self {
            folder,
            named,
            durable: Mutex::default(),
            checking: Mutex::default(),
        }
    }

    pub fn path(&self, hash: BlobHash) -> PathBuf {
        self.folder.join(hash.to_string())
    }

    /// The file of a blob that the loaded world names, and that is not there.
    pub(super) fn first_lost(&self) -> Option<PathBuf> {
        let mut files = self.named.iter().map(|hash| self.path(*hash));
        files.find(|file| !file.is_file())
    }

    /// Every blob that is on disk, or should be.
    pub(super) fn list(&self) -> io::Result<BTreeSet<BlobHash>> {
        let durable: Vec<_> = lock(&self.durable).keys().copied().collect();
        let mut blobs: BTreeSet<_> = self.named.iter().copied().chain(durable).collect();
        for entry in fs::read_dir(&self.folder)? {
            let hash = blake3::Hash::from_hex(entry?.file_name().as_encoded_bytes());
            blobs.extend(hash.map(|hash| BlobHash(hash.into())));
        }
        Ok(blobs)
    }

    /// Whether the blob is on disk and undamaged, so that an upload of it has nothing to mend.
    pub fn is_intact(&self, hash: BlobHash) -> bool {
        let mut hasher = blake3::Hasher::new();
        let read =
            File::open(self.path(hash)).and_then(|file| hasher.update_reader(file).map(drop));
        read.is_ok() && hasher.finalize() == hash.0 && self.info(hash).is_some()
    }

    /// A file to write an upload into.
    pub fn begin(&self) -> Result<NamedTempFile, Refusal> {
        files::begin(&self.folder).map_err(cannot_store)
    }

    /// Checks an upload, and makes it durable.
    pub fn finish(&self, hash: BlobHash, file: NamedTempFile) -> Result<(), Refusal> {
        let invalid = |cause: &dyn std::fmt::Display| {
            ErrorKind::InvalidValue.because(format!("blob {hash} is refused: {cause}"))
        };
        let info = {
            let _alone = lock(&self.checking);
            let bytes = fs::read(file.path()).map_err(cannot_store)?;
            if BlobHash::of(&bytes) != hash {
                return Err(invalid(&"its bytes do not match its hash"));
            }
            BlobInfo::validate(&bytes).map_err(|error| invalid(&error))?
        };
        files::finish(file, &self.path(hash)).map_err(cannot_store)?;
        lock(&self.durable).insert(hash, info);
        Ok(())
    }

    /// The file may have been given its name a moment ago, hence the sync.
    fn find(&self, hash: BlobHash) -> Option<BlobInfo> {
        let mut header = [0; BlobInfo::HEADER_BYTES];
        File::open(self.path(hash))
            .and_then(|mut file| file.read_exact(&mut header))
            .ok()?;
        files::sync_folder(&self.folder).ok()?;
        let info = BlobInfo::from_header(&header).ok()?;
        lock(&self.durable).insert(hash, info);
        Some(info)
    }
}

impl BlobCatalog for BlobStore {
    fn info(&self, hash: BlobHash) -> Option<BlobInfo> {
        let known = lock(&self.durable).get(&hash).copied();
        let built_in = || BlobInfo::from_header(builtin::blob(hash)?).ok();
        known.or_else(built_in).or_else(|| self.find(hash))
    }

    fn bytes(&self, hash: BlobHash) -> Option<Vec<u8>> {
        let bytes = fs::read(self.path(hash)).ok()?;
        (BlobHash::of(&bytes) == hash).then_some(bytes)
    }
}

pub fn cannot_store(error: io::Error) -> Refusal {
    ErrorKind::Storage.because(format!(
        "the server cannot store the blob: {}",
        error.kind()
    ))
}
