//! A world's meshes and textures: one file each, named by its hash. In shared hosting the files
//! are copies of objects, fetched when they are first wanted.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use jarvig_protocol::blob::BlobInfo;
use jarvig_protocol::{BlobHash, ErrorKind, Refusal, builtin};
use jarvig_world::BlobCatalog;
use tempfile::NamedTempFile;

use super::{Lease, Outage, files, lock};

pub struct BlobStore {
    folder: PathBuf,
    lease: Option<Arc<Lease>>,
    /// The blobs that are known to be durable: in shared hosting, all that are.
    durable: Mutex<HashMap<BlobHash, BlobInfo>>,
    /// Held while a blob is checked, which takes all of it in memory.
    checking: Mutex<()>,
}

impl BlobStore {
    pub(super) fn in_folder(folder: PathBuf) -> Self {
        Self {
            folder,
            lease: None,
            durable: Mutex::default(),
            checking: Mutex::default(),
        }
    }

    pub(super) fn shared(
        folder: PathBuf,
        lease: Arc<Lease>,
        all: HashMap<BlobHash, BlobInfo>,
    ) -> Self {
        Self {
            lease: Some(lease),
            durable: Mutex::new(all),
            ..Self::in_folder(folder)
        }
    }

    fn path(&self, hash: BlobHash) -> PathBuf {
        self.folder.join(hash.to_string())
    }

    /// It may have to wait for the object store.
    pub fn open(&self, hash: BlobHash) -> io::Result<File> {
        let path = self.path(hash);
        if let Some(lease) = self.lease.as_ref().filter(|_| !path.exists()) {
            let mut file = files::begin(&self.folder)?;
            lease.fetch_blob(hash, &mut file)?;
            files::finish(file, &path)?;
        }
        File::open(path)
    }

    /// Whether the blob is on disk and undamaged, so that an upload of it has nothing to mend.
    pub fn is_intact(&self, hash: BlobHash) -> bool {
        let mut hasher = blake3::Hasher::new();
        let mut read = || hasher.update_reader(self.open(hash)?).map(drop);
        self.info(hash).is_some() && read().is_ok() && hasher.finalize() == hash.0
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
        if let Some(lease) = &self.lease {
            (file.reopen().and_then(|it| lease.put_blob(hash, it))).map_err(cannot_store)?;
        }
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
        let on_disk = || self.lease.is_none().then(|| self.find(hash))?;
        known.or_else(built_in).or_else(on_disk)
    }

    fn bytes(&self, hash: BlobHash) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open(hash).ok()?.read_to_end(&mut bytes).ok()?;
        (BlobHash::of(&bytes) == hash).then_some(bytes)
    }
}

pub fn cannot_store(error: io::Error) -> Refusal {
    if let Some(outage) = Outage::within(&error) {
        tracing::error!("cannot store a blob: {outage}");
        return ErrorKind::Storage.because(format!("the blob is not stored: {}", outage.summary));
    }
    ErrorKind::Storage.because(format!(
        "the server cannot store the blob: {}",
        error.kind()
    ))
}
