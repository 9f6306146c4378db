//! A world's meshes and textures: one file each, named by its hash. In shared hosting the files
//! are copies of objects, fetched when they are first wanted.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use jarvig_cache::CacheEvictor;
use jarvig_protocol::blob::BlobInfo;
use jarvig_protocol::{BlobHash, ErrorKind, Refusal, builtin};
use jarvig_world::BlobCatalog;

use super::files::{FolderSyncs, SyncingWriter};
use super::quota::{Quota, Reservation};
use super::{Lease, Outage, files};
use crate::system::lock;

pub struct BlobStore {
    folder: PathBuf,
    /// In shared hosting, where the blobs are and what keeps the copies few.
    shared: Option<(Arc<Lease>, Arc<CacheEvictor>)>,
    pub(super) quota: Arc<Quota>,
    /// The blobs that are known to be durable: in shared hosting, all that are.
    durable: Mutex<HashMap<BlobHash, BlobInfo>>,
    /// Held while a large blob is checked, which takes all of it in memory.
    checking: Mutex<()>,
    folder_syncs: FolderSyncs,
}

/// A blob on its way in.
pub struct Upload {
    pub writer: SyncingWriter,
    room: Reservation,
}

impl BlobStore {
    pub(super) fn in_folder(folder: PathBuf, quota: Arc<Quota>) -> Self {
        Self {
            folder,
            shared: None,
            quota,
            durable: Mutex::default(),
            checking: Mutex::default(),
            folder_syncs: FolderSyncs::default(),
        }
    }

    /// Makes its folder a cache of the blobs that a lease reaches.
    pub(super) fn shared(
        self,
        lease: Arc<Lease>,
        trimmer: Arc<CacheEvictor>,
        all: HashMap<BlobHash, BlobInfo>,
    ) -> Self {
        Self {
            shared: Some((lease, trimmer)),
            durable: Mutex::new(all),
            ..self
        }
    }

    fn path(&self, hash: BlobHash) -> PathBuf {
        self.folder.join(hash.to_string())
    }

    /// It may have to wait for the object store.
    pub fn open(&self, hash: BlobHash) -> io::Result<File> {
        let path = self.path(hash);
        let Some((lease, trimmer)) = &self.shared else {
            return File::open(path);
        };
        if let Some(file) = files::if_there(File::open(&path))? {
            CacheEvictor::touch(&file);
            return Ok(file);
        }
        let mut file = files::begin(&self.folder)?;
        lease.world.fetch_blob(hash, &mut file)?;
        let fetched = file.reopen()?;
        trimmer.make_room(fetched.metadata()?.len());
        files::finish(file, &path).map(|()| fetched)
    }

    /// Whether the blob is stored and undamaged, so that an upload of it has nothing to mend.
    pub fn is_intact(&self, hash: BlobHash) -> bool {
        // A copy in the cache says nothing of the object.
        let has_object =
            |size| (self.shared.as_ref()).is_none_or(|(lease, _)| lease.world.has_blob(hash, size));
        self.info(hash).is_some()
            && intact_size(self.open(hash), hash).is_ok_and(|size| size.is_some_and(has_object))
    }

    /// Makes room for an upload of this length.
    pub fn begin(&self, length: u64) -> Result<Upload, Refusal> {
        let room = self.quota.reserve(length)?;
        if let Some((_, trimmer)) = &self.shared {
            trimmer.make_room(length);
        }
        let writer = SyncingWriter::begin(&self.folder).map_err(cannot_store)?;
        Ok(Upload { writer, room })
    }

    /// Adds an upload's last bytes, checks it, and makes it durable.
    pub fn finish(&self, hash: BlobHash, mut upload: Upload, last: &[u8]) -> Result<(), Refusal> {
        let is_whole = upload.writer.length() == 0;
        upload.writer.append(last).map_err(cannot_store)?;
        let (file, room) = (upload.writer.file, upload.room);
        let invalid = |cause: &dyn std::fmt::Display| {
            ErrorKind::InvalidValue.because(format!("blob {hash} is refused: {cause}"))
        };
        let check = |bytes: &[u8]| {
            if BlobHash::of(bytes) != hash {
                return Err(invalid(&"its bytes do not match its hash"));
            }
            BlobInfo::validate(bytes).map_err(|error| invalid(&error))
        };
        let info = if is_whole {
            check(last)?
        } else {
            let _alone = lock(&self.checking);
            check(&fs::read(file.path()).map_err(cannot_store)?)?
        };
        if let Some((lease, _)) = &self.shared {
            (file.reopen().and_then(|bytes| lease.put_blob(hash, bytes))).map_err(cannot_store)?;
        }
        (self.folder_syncs.finish(file, &self.path(hash))).map_err(cannot_store)?;
        if lock(&self.durable).insert(hash, info).is_none() {
            room.keep();
        }
        Ok(())
    }

    /// The file may have been given its name a moment ago, hence the sync.
    fn find(&self, hash: BlobHash) -> Option<BlobInfo> {
        let mut header = [0; BlobInfo::HEADER_BYTES];
        let mut file = File::open(self.path(hash)).ok()?;
        file.read_exact(&mut header).ok()?;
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
        let on_disk = || self.shared.is_none().then(|| self.find(hash))?;
        known.or_else(built_in).or_else(on_disk)
    }

    fn bytes(&self, hash: BlobHash) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open(hash).ok()?.read_to_end(&mut bytes).ok()?;
        (BlobHash::of(&bytes) == hash).then_some(bytes)
    }
}

/// The size of a blob, unless it is missing or damaged. A failure that says nothing of the blob,
/// such as a want of permission, is an error.
pub(super) fn intact_size(
    opened: io::Result<impl Read>,
    hash: BlobHash,
) -> io::Result<Option<u64>> {
    /// What Unix gives for a sector that cannot be read.
    const EIO: i32 = 5;
    let mut hasher = blake3::Hasher::new();
    match opened.and_then(|blob| hasher.update_reader(blob).map(drop)) {
        Ok(()) => Ok((hasher.finalize() == hash.0).then(|| hasher.count())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) if cfg!(unix) && error.raw_os_error() == Some(EIO) => Ok(None),
        Err(error) => Err(io::Error::new(
            error.kind(),
            format!("cannot read blob {hash}: {error}"),
        )),
    }
}

pub fn cannot_store(error: io::Error) -> Refusal {
    if let Some(outage) = Outage::within(&error) {
        tracing::error!("cannot store a blob: {outage}");
        return ErrorKind::Storage.because(format!("the blob is not stored: {}", outage.summary));
    }
    let kind = error.kind();
    ErrorKind::Storage.because(format!("the server cannot store the blob: {kind}"))
}
