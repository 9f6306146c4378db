//! What the editor remembers for a user between runs. Nothing here can stop it: what cannot be read
//! is reported and replaced by defaults.

mod file;
mod recent;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use jarvig_platform::Worker;
use jarvig_platform::files::{self, UserFolders};
use jarvig_protocol::{BlobHash, Invite, printable};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use self::file::LockedFile;
pub use self::recent::{Destination, Visit};

/// How long changes are gathered before they are written.
const WRITE_DELAY: Duration = Duration::from_secs(1);

/// One of the files.
#[derive(Clone, Copy)]
pub enum SettingsFile<'a> {
    Preferences,
    Layout,
    Window,
    /// Cameras and folds.
    World(&'a Invite),
}

/// Where a user's files are.
#[derive(Clone)]
pub struct Folders {
    config: PathBuf,
    state: PathBuf,
    /// One folder for each local world.
    pub worlds: PathBuf,
}

impl Folders {
    /// `None` for a user who has no home.
    pub fn of_user() -> Option<Self> {
        let folders = UserFolders::find()?;
        Some(Self {
            config: folders.config,
            state: folders.state,
            worlds: folders.data.join("worlds"),
        })
    }

    fn path(&self, file: SettingsFile<'_>) -> PathBuf {
        match file {
            SettingsFile::Preferences => self.config.join("preferences.json"),
            SettingsFile::Layout => self.config.join("layout.json"),
            SettingsFile::Window => self.state.join("window.json"),
            // A world is the same one at any address, and under any token.
            SettingsFile::World(Invite { key, world, .. }) => {
                let name = BlobHash::of(format!("{key}/{world}").as_bytes());
                self.state.join(format!("views/{name}.json"))
            }
        }
    }
}

type Change = (PathBuf, Value);

pub struct UserSettings {
    pub folders: Option<Folders>,
    /// Writes off the window's thread, and what is left when this is dropped.
    writer: Option<Worker<Change>>,
    errors: (Sender<String>, Receiver<String>),
}

impl UserSettings {
    pub fn new(folders: Option<Folders>) -> Self {
        let errors = mpsc::channel();
        let (failures, mut has_failed) = (errors.0.clone(), false);
        let write = move |changes: Vec<Change>| {
            for (path, content) in changes.into_iter().collect::<BTreeMap<_, _>>() {
                // A full disk would otherwise be reported for every move of the camera.
                if let Err(error) =
                    LockedFile::take(&path).and_then(|locked| locked.write(&content))
                    && !std::mem::replace(&mut has_failed, true)
                {
                    failures.send(cannot_write(&path, error)).ok();
                }
            }
        };
        Self {
            folders,
            writer: Some(Worker::batching("settings", WRITE_DELAY, write)),
            errors,
        }
    }

    pub fn load<T: DeserializeOwned>(&self, file: SettingsFile<'_>) -> Option<T> {
        self.read(&self.folders.as_ref()?.path(file))
    }

    fn read<T: DeserializeOwned>(&self, path: &Path) -> Option<T> {
        let locked = LockedFile::take(files::exists(path).then_some(path)?);
        let locked = locked.map_err(|error| format!("Cannot read {}: {error}", path.display()));
        self.reporting(locked.and_then(|locked| locked.read()))?
    }

    fn reporting<T>(&self, result: Result<T, String>) -> Option<T> {
        result.map_err(|cause| self.errors.0.send(cause)).ok()
    }

    /// Has it written soon. It never waits for the disk.
    pub fn save(&self, file: SettingsFile<'_>, content: &impl Serialize) {
        if let (Some(folders), Some(changes)) = (&self.folders, &self.writer)
            && let Ok(content) = serde_json::to_value(content)
        {
            changes.send((folders.path(file), content)).ok();
        }
    }

    /// What has gone wrong since the last call, for the user.
    pub fn errors(&self) -> impl Iterator<Item = String> {
        (self.errors.1.try_iter()).map(|cause| printable(&cause).into_owned())
    }
}

impl Drop for UserSettings {
    fn drop(&mut self) {
        if let Some(writer) = self.writer.take() {
            writer.finish();
        }
        self.errors().for_each(|error| tracing::warn!("{error}"));
    }
}

fn cannot_write(path: &Path, error: std::io::Error) -> String {
    format!("Cannot write {}: {error}", path.display())
}
