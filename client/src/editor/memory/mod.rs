//! What the editor remembers for a user between runs. Nothing here can stop it: what cannot be read
//! is reported and replaced by defaults.

mod file;
mod recent;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use jarvig_protocol::{BlobHash, Invite, printable};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::file::Turn;
pub use self::file::private_folders;
pub use self::recent::{Destination, Visit};

/// How long changes are gathered before they are written.
const WRITE_DELAY: Duration = Duration::from_secs(1);

/// What the user has chosen about how the editor behaves.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    /// Whether Ctrl+D takes the children along, and Ctrl+Shift+D does not.
    pub swaps_duplicate_keys: bool,
}

/// One of the files.
#[derive(Clone, Copy)]
pub enum Note<'a> {
    Preferences,
    Layout,
    Window,
    /// Cameras and folds.
    World(&'a Invite),
}

/// Where a user's things are.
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
        let dirs = directories::ProjectDirs::from("", "", "jarvig")?;
        Some(Self {
            config: dirs.config_dir().into(),
            state: dirs.state_dir().unwrap_or(dirs.data_local_dir()).into(),
            worlds: dirs.data_local_dir().join("worlds"),
        })
    }

    #[cfg(test)]
    pub fn under(root: &Path) -> Self {
        Self {
            config: root.join("config"),
            state: root.join("state"),
            worlds: root.join("worlds"),
        }
    }

    fn path(&self, note: Note<'_>) -> PathBuf {
        match note {
            Note::Preferences => self.config.join("preferences.json"),
            Note::Layout => self.config.join("layout.json"),
            Note::Window => self.state.join("window.json"),
            // A world is the same one at any address, and under any token.
            Note::World(Invite { key, world, .. }) => {
                let name = BlobHash::of(format!("{key}/{world}").as_bytes());
                self.state.join(format!("views/{name}.json"))
            }
        }
    }
}

type Change = (PathBuf, Value);

pub struct Memory {
    pub folders: Option<Folders>,
    /// Writes off the window's thread, and what is left when this is dropped.
    writer: Option<(Sender<Change>, JoinHandle<()>)>,
    complaints: (Sender<String>, Receiver<String>),
}

impl Memory {
    pub fn new(folders: Option<Folders>) -> Self {
        let ((changes, unwritten), complaints) = (mpsc::channel(), mpsc::channel());
        let complain = complaints.0.clone();
        let thread = std::thread::Builder::new().name("memory".into());
        let thread = thread.spawn(move || write_all(&unwritten, &complain));
        Self {
            folders,
            writer: thread.ok().map(|thread| (changes, thread)),
            complaints,
        }
    }

    pub fn recall<T: DeserializeOwned>(&self, note: Note<'_>) -> Option<T> {
        self.read(&self.folders.as_ref()?.path(note))
    }

    fn read<T: DeserializeOwned>(&self, path: &Path) -> Option<T> {
        let turn = Turn::take(path.exists().then_some(path)?);
        let turn = turn.map_err(|error| format!("Cannot read {}: {error}", path.display()));
        self.noting(turn.and_then(|turn| turn.read()))?
    }

    fn noting<T>(&self, result: Result<T, String>) -> Option<T> {
        result.map_err(|cause| self.complaints.0.send(cause)).ok()
    }

    /// Has it written soon. It never waits for the disk.
    pub fn keep(&self, note: Note<'_>, content: &impl Serialize) {
        if let (Some(folders), Some((changes, _))) = (&self.folders, &self.writer)
            && let Ok(content) = serde_json::to_value(content)
        {
            changes.send((folders.path(note), content)).ok();
        }
    }

    /// What has gone wrong since the last call, for the user.
    pub fn complaints(&self) -> impl Iterator<Item = String> {
        (self.complaints.1.try_iter()).map(|cause| printable(&cause).into_owned())
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if let Some((changes, thread)) = self.writer.take() {
            drop(changes);
            thread.join().ok();
        }
        self.complaints().for_each(|it| tracing::warn!("{it}"));
    }
}

fn cannot_write(path: &Path, error: std::io::Error) -> String {
    format!("Cannot write {}: {error}", path.display())
}

fn write_all(changes: &Receiver<Change>, complaints: &Sender<String>) {
    let mut has_complained = false;
    while let Ok(first) = changes.recv() {
        let (mut latest, start) = (BTreeMap::from([first]), Instant::now());
        let next = || {
            let left = WRITE_DELAY.checked_sub(start.elapsed());
            changes.recv_timeout(left.ok_or(RecvTimeoutError::Timeout)?)
        };
        latest.extend(std::iter::from_fn(|| next().ok()));
        for (path, content) in latest {
            let written = Turn::take(&path).and_then(|turn| turn.write(&content));
            // A full disk would otherwise be reported for every move of the camera.
            if let Err(error) = written
                && !std::mem::replace(&mut has_complained, true)
            {
                complaints.send(cannot_write(&path, error)).ok();
            }
        }
    }
}
