//! The top of a data folder: its lock, its secrets, its admin invite and its worlds.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use jarvig_protocol::wire::{BackupPiece, WorldSummary};
use jarvig_protocol::{Invite, check_world_name};

use super::backend::check_stored_name;
use super::folder_world::FolderWorld;
use super::format::{DATA, FORMAT_FILE, FormatFile};
use super::watermark::{Acknowledged, Mark, WATERMARKS};
use super::{
    At, Claim, Collected, OpenError, Secrets, StorageBackend, StoreError, WorldReader, files,
};
use crate::system::lock;

pub(super) const SECRET_FILE: &str = "secret";
pub(super) const WORLDS: &str = "worlds";
pub(super) const INVITE_FILE: &str = "admin.invite";
pub(super) const AUDIT_FILE: &str = "audit.jsonl";
/// All that a folder of format 1 or a backup has.
const CONTENTS: [&str; 5] = [FORMAT_FILE, WORLDS, SECRET_FILE, INVITE_FILE, AUDIT_FILE];

/// With less free than this, or than a twentieth of a small disk, the server is not healthy.
const HEALTHY_BYTES: u64 = 1 << 30;

/// A data folder that this process alone has open.
///
/// A new one is filled in the order of the names above, so a missing piece means an interrupted
/// start if nothing later is there, and damage if something is.
pub struct DataFolder {
    path: PathBuf,
    secrets: Mutex<Secrets>,
    /// Those that have been asked for.
    worlds: Mutex<BTreeMap<String, FolderWorld>>,
    /// Held while a world is given a name.
    naming: Mutex<()>,
    /// Held while a world is made.
    creating: Mutex<()>,
    state: Mutex<State>,
}

struct State {
    format: FormatFile,
    /// Whether it is a backup, and the admin's new token has yet to be stored.
    has_new_admin: bool,
    is_prepared: bool,
}

impl DataFolder {
    /// A new folder takes `secrets`, or makes them. One that exists is not changed until it is
    /// [prepared](Self::prepare).
    pub fn open(path: &Path, secrets: Option<Secrets>) -> Result<Self, StoreError> {
        let format = FormatFile::take(path, DATA)?;
        let (is_old, mut secrets) = (format.is_old(), read_secrets(path, secrets)?);
        let folder = Self {
            path: path.into(),
            secrets: Mutex::new(secrets),
            worlds: Mutex::default(),
            naming: Mutex::default(),
            creating: Mutex::default(),
            state: Mutex::new(State {
                format,
                has_new_admin: false,
                is_prepared: false,
            }),
        };
        let (worlds, was_served) = (folder.names(WORLDS)?, path.join(INVITE_FILE).exists());
        if was_served && worlds.is_empty() {
            let cause = "every world is missing";
            let remedy = "put them back, or start from a backup".into();
            return Err(StoreError::Broken(path.join(WORLDS), cause, remedy));
        }
        // A backup of format 1 gives its reader the admin's token.
        let is_backup = |name: &String| folder.world(name).is_some_and(|world| world.is_backup());
        if is_old && !was_served && worlds.iter().any(is_backup) {
            secrets = secrets.for_backup();
        }
        lock(&folder.state).has_new_admin = secrets.admin_token().is_none();
        *lock(&folder.secrets) = secrets.with_admin()?;
        Ok(folder)
    }

    pub fn open_existing(path: &Path) -> Result<Self, StoreError> {
        match path.join(WORLDS).exists() {
            true => Self::open(path, None),
            false => Err(StoreError::unusable(path, "it is no data folder")),
        }
    }

    /// For a deployment that takes this folder's key. A backup must not come to hold its token.
    pub fn secrets_to_hand_over(&self) -> io::Result<Secrets> {
        match lock(&self.state).has_new_admin {
            true => self.secrets().with_new_admin(),
            false => Ok(self.secrets()),
        }
    }

    /// Gives what root has written in a folder to the folder's owner, whose server must read it.
    pub fn return_to_owner(path: &Path) {
        for name in CONTENTS.into_iter().chain([WATERMARKS]) {
            files::give_to_owner(path, &path.join(name));
        }
    }

    /// Gives a folder that has lost its secrets new ones.
    pub fn replace_lost_secrets(path: &Path) -> Result<(), StoreError> {
        let _lock = FormatFile::take(path, DATA)?;
        match read_secrets(path, None) {
            Err(StoreError::Broken(..)) => write_secrets(path, Secrets::random()?),
            read => read.map(drop),
        }
    }

    /// Makes it ready to be written: brings an older format up to date, takes a backup into use, and
    /// removes what a killed server had begun. After a kill it can be done again.
    pub fn prepare(&self) -> Result<(), StoreError> {
        let (mut state, path) = (lock(&self.state), &self.path);
        if state.is_prepared {
            return Ok(());
        }
        if state.format.is_old() || state.has_new_admin {
            files::make_private(path).ok();
            for name in CONTENTS {
                files::make_all_private(&path.join(name));
            }
        }
        // Format 2 takes a world that has no watermark for one that was put there by hand.
        if state.format.is_old() {
            for name in self.names(WORLDS)? {
                let world = self.world(&name);
                let mark = world.and_then(|world| Mark::at_end_of(&world).ok());
                let known = Acknowledged {
                    mark: mark.unwrap_or_default(),
                    revoked: Vec::new(),
                };
                known.write(&self.watermark(&name)).at(path)?;
            }
        }
        if state.has_new_admin {
            for name in [BackupPiece::ORIGIN_FILE, BackupPiece::LACKING_FILE] {
                files::remove(&path.join(name)).at(path)?;
            }
            write_secrets(path, self.secrets())?;
        }
        if state.format.is_old() {
            state.format.write().at(path)?;
            let version = DATA.version;
            tracing::info!("the data folder has been upgraded to format {version}");
        }
        files::sweep(path);
        files::sweep(&path.join(WORLDS));
        state.is_prepared = true;
        Ok(())
    }

    /// The one place where a world's name becomes a path.
    fn place(&self, name: &str) -> Result<PathBuf, StoreError> {
        check_stored_name(name).map_err(io::Error::other)?;
        Ok(self.path.join(WORLDS).join(name))
    }

    /// `name` must have a [place](Self::place).
    fn watermark(&self, name: &str) -> PathBuf {
        self.path.join(WATERMARKS).join(name)
    }

    /// What is in [`WORLDS`] or [`WATERMARKS`], sorted.
    fn names(&self, folder: &str) -> Result<Vec<String>, StoreError> {
        let (path, mut names) = (self.path.join(folder), Vec::new());
        let entries = files::if_there(fs::read_dir(&path)).at(&path)?;
        for entry in entries.into_iter().flatten() {
            let entry = entry.at(&path)?;
            let name = entry.file_name().into_string().ok();
            names.extend(name.filter(|name| {
                check_stored_name(name).is_ok() && entry.path().is_dir() == (folder == WORLDS)
            }));
        }
        names.sort();
        Ok(names)
    }

    fn world(&self, name: &str) -> Option<FolderWorld> {
        let path = self.place(name).ok().filter(|path| path.is_dir())?;
        let new = || FolderWorld::new(path, self.watermark(name));
        let mut worlds = lock(&self.worlds);
        Some(worlds.entry(name.into()).or_insert_with(new).clone())
    }

    fn known_world(&self, name: &str) -> Result<FolderWorld, StoreError> {
        let absent = || StoreError::unusable(&self.path, format!("it has no world {name:?}"));
        self.world(name).ok_or_else(absent)
    }
}

impl StorageBackend for DataFolder {
    fn secrets(&self) -> Secrets {
        *lock(&self.secrets)
    }

    fn replace_secrets(&self, secrets: Secrets) -> Result<(), StoreError> {
        self.prepare()?;
        write_secrets(&self.path, secrets)?;
        *lock(&self.secrets) = secrets;
        Ok(())
    }

    fn path(&self) -> &Path {
        &self.path
    }

    fn worlds(&self) -> Result<Vec<WorldSummary>, StoreError> {
        let mut names = self.names(WORLDS)?;
        names.retain(|name| check_world_name(name).is_ok());
        let summary = |name| WorldSummary { name, server: None };
        Ok(names.into_iter().map(summary).collect())
    }

    fn hidden_worlds(&self) -> Result<Vec<String>, StoreError> {
        let mut names = self.names(WORLDS)?;
        names.retain(|name| check_world_name(name).is_err());
        Ok(names)
    }

    fn missing(&self) -> Result<Vec<String>, StoreError> {
        let _still = lock(&self.naming);
        let mut names = self.names(WATERMARKS)?;
        names.retain(|name| check_world_name(name).is_ok() && self.world(name).is_none());
        Ok(names)
    }

    /// The world has its watermark under whichever name a kill leaves it.
    fn rename(&self, from: &str, to: &str) -> Result<bool, StoreError> {
        self.prepare()?;
        let (old, new, _alone) = (self.place(from)?, self.place(to)?, lock(&self.naming));
        if new.exists() {
            return Ok(false);
        }
        let (old_mark, new_mark) = (self.watermark(from), self.watermark(to));
        match files::if_there(fs::read(&old_mark)).at(&old_mark)? {
            Some(bytes) => files::write(&new_mark, &bytes).at(&new_mark)?,
            None => files::remove(&new_mark).at(&new_mark)?,
        }
        fs::rename(&old, &new)
            .inspect_err(|_| drop(fs::remove_file(&new_mark)))
            .at(&old)?;
        files::sync_folder(&self.path.join(WORLDS)).at(&new)?;
        files::remove(&old_mark).at(&old_mark)?;
        Ok(true)
    }

    fn remove(&self, name: &str) -> Result<(), StoreError> {
        self.prepare()?;
        let path = self.place(name)?;
        if path.exists() {
            // So that no half of it can be brought back.
            let bin = files::begin_folder(&self.path.join(WORLDS)).at(&path)?;
            fs::rename(&path, bin.path().join(name)).at(&path)?;
            bin.close().at(&path)?;
        }
        files::remove(&self.watermark(name)).at(&path)
    }

    fn append_to_audit(&self, lines: &str) -> io::Result<()> {
        let mut file = files::open_to_append(&self.path.join(AUDIT_FILE))?;
        let length = file.metadata()?.len();
        // Half a line, which a full disk or a power cut has left, must not spoil the next.
        let mut last = [b'\n'];
        if length > 0 {
            file.seek(SeekFrom::End(-1))?;
            file.read_exact(&mut last)?;
        }
        let start = if last == [b'\n'] { "" } else { "\n" };
        file.write_all([start, lines].concat().as_bytes())?;
        file.sync_data()
    }

    fn read_audit(&self) -> io::Result<String> {
        let bytes = files::if_there(fs::read(self.path.join(AUDIT_FILE)))?;
        Ok(String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned())
    }

    fn audit_version(&self) -> io::Result<u64> {
        let file = files::if_there(self.path.join(AUDIT_FILE).metadata())?;
        Ok(file.map_or(0, |file| file.len()))
    }

    /// Builds the world beside its place, then renames it, so that no half-made one is ever there.
    fn create(&self, name: &str, from: &dyn WorldReader) -> Result<bool, StoreError> {
        self.prepare()?;
        let (path, worlds) = (self.place(name)?, self.path.join(WORLDS));
        let _alone = lock(&self.creating);
        if path.exists() {
            return Ok(false);
        }
        files::make_folder(&worlds).at(&worlds)?;
        let draft = files::begin_folder(&worlds).at(&worlds)?;
        let mark = FolderWorld::fill(draft.path(), from)?;
        let _naming = lock(&self.naming);
        if path.exists() {
            return Ok(false);
        }
        let (known, watermark) = (
            from.acknowledged()?.unwrap_or_default(),
            self.watermark(name),
        );
        // After a kill in between, the world's invites merely wait.
        files::remove(&watermark).at(&path)?;
        fs::rename(draft.path(), &path).at(&path)?;
        files::sync_folder(&worlds).at(&path)?;
        Acknowledged { mark, ..known }.write(&watermark).at(&path)?;
        Ok(true)
    }

    fn reader(&self, name: &str) -> Result<Arc<dyn WorldReader>, StoreError> {
        Ok(Arc::new(self.known_world(name)?))
    }

    fn claim(&self, name: &str, token_hash: Option<[u8; 32]>) -> Result<Claim, StoreError> {
        Ok(match self.world(name) {
            _ if check_world_name(name).is_err() => Err(OpenError::Unknown),
            None if self.watermark(name).exists() => return Err(missing(&self.place(name)?)),
            None => Err(OpenError::Unknown),
            Some(world) if !world.may_admit(token_hash) => Err(OpenError::Uninvited),
            Some(world) => {
                let read = world.read()?;
                self.prepare()?;
                Ok(world.open(read, self.secrets().former_admin)?)
            }
        })
    }

    /// The folder's lock keeps every server out.
    fn collect(&self, name: &str, age: Duration) -> Result<Option<Collected>, StoreError> {
        let (world, mut collected) = (self.known_world(name)?, Collected::default());
        for (hash, blob) in (&world as &dyn WorldReader).unnamed_blobs(age)? {
            fs::remove_file(world.blob(hash)).at(&world.blob(hash))?;
            collected.add(blob.bytes);
        }
        Ok(Some(collected))
    }

    fn check(&self) -> io::Result<()> {
        let worlds = self.path.join(WORLDS);
        let disk = fs4::statvfs(&worlds)?;
        if disk.available_space() < HEALTHY_BYTES.min(disk.total_space() / 20) {
            return Err(io::ErrorKind::StorageFull.into());
        }
        files::begin(&worlds)?.write_all(&[0; 4096])
    }
}

fn read_secrets(folder: &Path, new: Option<Secrets>) -> Result<Secrets, StoreError> {
    let path = folder.join(SECRET_FILE);
    let remedy =
        "copy a backup's in its place, or have `jarvig-server rotate --key` make a new one";
    let broken = |cause| StoreError::Broken(path.clone(), cause, remedy.into());
    if !path.exists() {
        if folder.join(WORLDS).exists() {
            return Err(broken("it is missing"));
        }
        write_secrets(folder, new.map_or_else(Secrets::random, Ok)?)?;
    }
    Secrets::from_text(&fs::read(&path).at(&path)?)
        .ok_or_else(|| broken("it does not match its checksum"))
}

fn write_secrets(folder: &Path, secrets: Secrets) -> Result<(), StoreError> {
    let path = folder.join(SECRET_FILE);
    files::write(&path, secrets.to_text().as_bytes()).at(&path)
}

/// The link that a server last wrote there.
pub fn read_admin_invite(folder: &Path) -> Option<Invite> {
    let link = fs::read_to_string(folder.join(INVITE_FILE)).ok()?;
    link.parse().ok()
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

pub(super) fn missing(path: &Path) -> StoreError {
    StoreError::damaged(path, "it is missing")
}
