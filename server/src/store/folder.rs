//! The top of a data folder: its format, its lock, its secret, its admin invite and its worlds.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use jarvig_protocol::wire::WorldSummary;
use jarvig_protocol::{Invite, check_world_name};

use super::folder_world::FolderWorld;
use super::{At, Claim, Collected, Depot, Shelf, StoreError, files, lock, random};

const FORMAT: u32 = 1;
const DATA_NAME: &str = "jarvig-data";
pub(super) const CACHE_NAME: &str = "jarvig-cache";

const FORMAT_FILE: &str = "format";
const SECRET_FILE: &str = "secret";
pub(super) const WORLDS: &str = "worlds";
const INVITE_FILE: &str = "admin.invite";

/// A data folder that this process alone has open.
///
/// A new one is filled in the order of the names above, so a missing piece means an interrupted
/// start if nothing later is there, and damage if something is.
pub struct DataFolder {
    path: PathBuf,
    secret: [u8; 32],
    /// Those that have been asked for.
    worlds: Mutex<BTreeMap<String, FolderWorld>>,
    creating: Mutex<()>,
    _lock: File,
}

impl DataFolder {
    /// A new folder takes `secret`, or makes one.
    pub fn open(path: &Path, secret: Option<[u8; 32]>) -> Result<Self, StoreError> {
        let folder = Self {
            _lock: take(path, DATA_NAME)?,
            path: path.into(),
            secret: read_secret(path, secret)?,
            worlds: Mutex::default(),
            creating: Mutex::default(),
        };
        if path.join(INVITE_FILE).exists() && folder.worlds()?.is_empty() {
            return Err(StoreError::damaged(
                &path.join(WORLDS),
                "every world is missing",
            ));
        }
        Ok(folder)
    }

    pub fn open_existing(path: &Path) -> Result<Self, StoreError> {
        match path.join(WORLDS).exists() {
            true => Self::open(path, None),
            false => Err(StoreError::unusable(path, "it is no data folder")),
        }
    }

    /// Removes what a killed server had begun.
    pub fn sweep(&self) {
        files::sweep(&self.path);
    }

    /// The one place where a world's name becomes a path.
    fn place(&self, name: &str) -> Result<PathBuf, String> {
        check_world_name(name).map(|()| self.path.join(WORLDS).join(name))
    }

    fn world(&self, name: &str) -> Option<FolderWorld> {
        let path = self.place(name).ok().filter(|it| it.is_dir())?;
        let mut worlds = lock(&self.worlds);
        Some(
            (worlds
                .entry(name.into())
                .or_insert_with(|| FolderWorld::new(path)))
            .clone(),
        )
    }

    fn known_world(&self, name: &str) -> Result<FolderWorld, StoreError> {
        let absent = || StoreError::unusable(&self.path, format!("it has no world {name:?}"));
        self.world(name).ok_or_else(absent)
    }
}

impl Depot for DataFolder {
    fn secret(&self) -> [u8; 32] {
        self.secret
    }

    fn worlds(&self) -> Result<Vec<WorldSummary>, StoreError> {
        let (path, mut worlds) = (self.path.join(WORLDS), Vec::new());
        for entry in files::if_there(fs::read_dir(&path))
            .at(&path)?
            .into_iter()
            .flatten()
        {
            let name = entry.at(&path)?.file_name().into_string().ok();
            let name = name.filter(|it| self.world(it).is_some());
            worlds.extend(name.map(|name| WorldSummary { name, server: None }));
        }
        worlds.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(worlds)
    }

    fn create(&self, name: &str, from: &dyn Shelf) -> Result<bool, StoreError> {
        let path = self.place(name).map_err(io::Error::other)?;
        let _alone = lock(&self.creating);
        match path.exists() {
            true => Ok(false),
            false => FolderWorld::new(path).create(from).map(|()| true),
        }
    }

    fn shelf(&self, name: &str) -> Result<Arc<dyn Shelf>, StoreError> {
        Ok(Arc::new(self.known_world(name)?))
    }

    fn claim(&self, name: &str, guest: Option<[u8; 32]>) -> Result<Claim, StoreError> {
        Ok(match self.world(name) {
            None => Claim::Absent,
            Some(world) if guest.is_some_and(|it| !world.may_admit(it)) => Claim::Uninvited,
            Some(world) => Claim::Held(Box::new(world.load()?)),
        })
    }

    /// The folder's lock keeps every server out.
    fn collect(&self, name: &str, age: Duration) -> Result<Option<Collected>, StoreError> {
        let (world, mut collected) = (self.known_world(name)?, Collected::default());
        for (hash, blob) in (&world as &dyn Shelf).unnamed_blobs(age)? {
            fs::remove_file(world.blob(hash)).at(&world.blob(hash))?;
            collected.add(blob.bytes);
        }
        Ok(Some(collected))
    }

    fn check(&self) -> io::Result<()> {
        fs::read_dir(self.path.join(WORLDS)).map(drop)
    }
}

/// Locks a folder of this kind, after making it if it is new. The lock lasts as long as the file.
pub(super) fn take(path: &Path, kind: &str) -> Result<File, StoreError> {
    files::make_folder(path).at(path)?;
    let format = path.join(FORMAT_FILE);
    let is_new = ![SECRET_FILE, WORLDS, INVITE_FILE]
        .iter()
        .any(|it| path.join(it).exists());
    let file = File::options()
        .read(true)
        .write(true)
        .create(is_new)
        .open(&format);
    let mut file = match file {
        Err(error) if error.kind() == ErrorKind::NotFound => return Err(missing(&format)),
        file => file.at(&format)?,
    };
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => return Err(StoreError::InUse(path.into())),
        Err(TryLockError::Error(error)) => return Err(error).at(&format),
        Ok(()) => {}
    }
    let mut text = Vec::new();
    (&file).take(256).read_to_end(&mut text).at(&format)?;
    if text.is_empty() && is_new {
        let written = file.write_all(format_text(kind).as_bytes());
        written.and_then(|()| file.sync_all()).at(&format)?;
        files::sync_folder(path).at(path)?;
    } else {
        let text = String::from_utf8_lossy(&text);
        let mut words = text.trim_start_matches('\u{feff}').split_whitespace();
        match (words.next(), words.next().map(str::parse)) {
            (Some(found), Some(Ok(FORMAT))) if found == kind => {}
            (Some(DATA_NAME), _) if kind == CACHE_NAME => {
                let advice = "it holds worlds of its own: give shared hosting another --data, \
                                  after `jarvig-server move-in` if they are to be shared";
                return Err(StoreError::unusable(path, advice));
            }
            (Some(CACHE_NAME), _) if kind == DATA_NAME => {
                let advice = "it is a server's cache in shared hosting, and holds no worlds";
                return Err(StoreError::unusable(path, advice));
            }
            (Some(found), Some(Ok(version))) if found == kind && version > FORMAT => {
                return Err(StoreError::Newer(path.into(), version));
            }
            _ => return Err(StoreError::damaged(&format, "it names no format")),
        }
    }
    Ok(file)
}

/// The file holds the secret and its hash, in hex.
fn read_secret(folder: &Path, new: Option<[u8; 32]>) -> Result<[u8; 32], StoreError> {
    let path = folder.join(SECRET_FILE);
    if !path.exists() {
        if folder.join(WORLDS).exists() {
            return Err(missing(&path));
        }
        let text = secret_text(new.map_or_else(random, Ok).at(&path)?);
        files::write(&path, text.as_bytes()).at(&path)?;
    }
    let text = fs::read(&path).at(&path)?;
    let text = String::from_utf8_lossy(&text);
    let mut lines = text.split_whitespace().map(blake3::Hash::from_hex);
    match (lines.next(), lines.next()) {
        (Some(Ok(secret)), Some(Ok(hash))) if blake3::hash(secret.as_bytes()) == hash => {
            Ok(secret.into())
        }
        _ => Err(StoreError::damaged(&path, "it does not match its checksum")),
    }
}

/// Returns the file's path. Where there is no room for a new file the old one has to do, so
/// that a server can start on a full disk.
pub fn write_admin_invite(folder: &Path, invite: &Invite) -> Result<PathBuf, StoreError> {
    let (path, text) = (folder.join(INVITE_FILE), invite.to_link() + "\n");
    match files::write(&path, text.as_bytes()) {
        Err(_) if fs::read(&path).is_ok_and(|old| old == text.as_bytes()) => {}
        Err(_) if files::overwrite(&path, text.as_bytes()).is_ok() => {}
        written => written.at(&path)?,
    }
    Ok(path)
}

/// What makes a folder of worlds a data folder, by name.
pub(super) fn top_files(secret: [u8; 32]) -> [(&'static str, String); 2] {
    [
        (SECRET_FILE, secret_text(secret)),
        (FORMAT_FILE, format_text(DATA_NAME)),
    ]
}

fn format_text(kind: &str) -> String {
    format!("{kind} {FORMAT}\n")
}

fn secret_text(secret: [u8; 32]) -> String {
    let hash = blake3::hash(&secret);
    format!("{}\n{hash}\n", blake3::Hash::from_bytes(secret))
}

pub(super) fn missing(path: &Path) -> StoreError {
    StoreError::damaged(path, "it is missing")
}
