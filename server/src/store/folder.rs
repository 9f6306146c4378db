//! The top of a data folder: its format, its lock, its secret and its admin invite.

use std::fs::{self, File, TryLockError};
use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use jarvig_protocol::Invite;
use jarvig_world::Template;

use super::{At, BackupSource, StoreError, WorldStore, files, random};
use crate::authority::Authority;

const FORMAT: u32 = 1;
const FORMAT_NAME: &str = "jarvig-data";

const FORMAT_FILE: &str = "format";
const SECRET_FILE: &str = "secret";
const INVITE_FILE: &str = "admin.invite";
const WORLDS: &str = "worlds";

/// A data folder that this process alone has open.
///
/// A new one is filled in the order of the names above, so a missing piece means an interrupted
/// start if nothing later is there, and damage if something is.
pub struct DataFolder {
    path: PathBuf,
    _lock: File,
}

impl DataFolder {
    pub fn open(path: &Path) -> Result<Self, StoreError> {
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
            let written = file.write_all(format_text().as_bytes());
            written.and_then(|()| file.sync_all()).at(&format)?;
            files::sync_folder(path).at(path)?;
        } else {
            let text = String::from_utf8_lossy(&text);
            let mut words = text.trim_start_matches('\u{feff}').split_whitespace();
            match (words.next(), words.next().map(str::parse)) {
                (Some(FORMAT_NAME), Some(Ok(FORMAT))) => {}
                (Some(FORMAT_NAME), Some(Ok(version))) if version > FORMAT => {
                    return Err(StoreError::Newer(path.into(), version));
                }
                _ => return Err(StoreError::damaged(&format, "it names no format")),
            }
        }
        Ok(Self {
            path: path.into(),
            _lock: file,
        })
    }

    /// The secret from which the server's keys are derived. The file holds it and its hash, in hex.
    pub fn secret(&self) -> Result<[u8; 32], StoreError> {
        let path = self.path.join(SECRET_FILE);
        if !path.exists() {
            if self.path.join(WORLDS).exists() {
                return Err(missing(&path));
            }
            let text = secret_text(random().at(&path)?);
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

    /// Loads a world, after making it from `template` if the folder is new.
    pub fn open_world(
        &self,
        name: &str,
        template: Template,
        admin_token_hash: [u8; 32],
    ) -> Result<(WorldStore, Authority), StoreError> {
        let path = self.path.join(WORLDS).join(name);
        if !path.exists() {
            if self.path.join(INVITE_FILE).exists() {
                return Err(missing(&path));
            }
            WorldStore::create(&path, template)?;
        }
        let world = WorldStore::open(&path, admin_token_hash)?;
        files::sweep(&self.path);
        Ok(world)
    }

    pub fn backup_source(
        &self,
        name: &str,
        store: &WorldStore,
    ) -> Result<BackupSource, StoreError> {
        Ok(BackupSource {
            top: vec![
                (SECRET_FILE, secret_text(self.secret()?)),
                (FORMAT_FILE, format_text()),
            ],
            world: (
                self.path.join(WORLDS).join(name),
                format!("{WORLDS}/{name}"),
            ),
            blobs: store.blobs.clone(),
        })
    }

    /// Returns the file's path. Where there is no room for a new file the old one has to do, so
    /// that a server can start on a full disk.
    pub fn write_admin_invite(&self, invite: &Invite) -> Result<PathBuf, StoreError> {
        let (path, text) = (self.path.join(INVITE_FILE), invite.to_link() + "\n");
        match files::write(&path, text.as_bytes()) {
            Err(_) if fs::read(&path).is_ok_and(|old| old == text.as_bytes()) => {}
            Err(_) if files::overwrite(&path, text.as_bytes()).is_ok() => {}
            written => written.at(&path)?,
        }
        Ok(path)
    }
}

fn format_text() -> String {
    format!("{FORMAT_NAME} {FORMAT}\n")
}

fn secret_text(secret: [u8; 32]) -> String {
    let hash = blake3::hash(&secret);
    format!("{}\n{hash}\n", blake3::Hash::from_bytes(secret))
}

pub(super) fn missing(path: &Path) -> StoreError {
    StoreError::damaged(path, "it is missing")
}
