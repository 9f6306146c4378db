//! Writing a backup on this machine: all that the server sent or nothing, and nowhere but where it
//! was asked for.

mod draft;
mod existing;
mod journal;
#[cfg(test)]
mod tests;
mod timelines;

use std::fs;
use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use jarvig_link::{BackupPause, Blobs, LinkError};
use jarvig_platform::files::{is_drive_root, sync_folder};
use jarvig_protocol::wire::BackupPiece;

use self::draft::Draft;
use self::existing::ExistingData;

/// A backup that is on disk.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Backup {
    /// The world's revision in it.
    pub revision: u64,
    /// How many files it has.
    pub files: u64,
    /// Their size.
    pub bytes: u64,
    /// How much of that had to be fetched.
    pub copied_bytes: u64,
    /// Damage that the server found, and that costs nothing. Pass it through `printable`.
    pub warnings: Vec<String>,
    /// What the server could not read. Pass it through `printable`.
    pub lacking: Vec<String>,
    /// Where the backup that this one replaces was put, if that may have what this one lacks:
    /// what has been damaged, deleted or lost on the server since.
    pub earlier: Option<PathBuf>,
}

/// Why there is no backup. Its text is safe to print.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BackupError {
    /// The folder cannot take the backup.
    #[error(transparent)]
    Folder(#[from] io::Error),
    /// The server did not send it.
    #[error(transparent)]
    Link(#[from] LinkError),
    /// The caller gave it up.
    #[error("the backup was interrupted, and its folder is as it was")]
    Interrupted,
}

impl BackupError {
    fn of_server(cause: &str) -> Self {
        Self::Link(LinkError::Protocol(format!("the backup {cause}")))
    }
}

/// Where a backup is to go: a folder that is absent or empty, or that holds an earlier one.
#[derive(Debug)]
pub struct BackupFolder {
    parent: PathBuf,
    path: PathBuf,
    /// What the earlier backup is of.
    origin: Option<Vec<u8>>,
}

impl BackupFolder {
    /// Checks the place, and writes nothing yet.
    pub fn new(path: &Path) -> Result<Self, BackupError> {
        let refuse = |cause| Err(io::Error::other(cause).into());
        let is_there = path.symlink_metadata().is_ok();
        let path = match is_there {
            true => path.canonicalize()?,
            false => std::path::absolute(path)?,
        };
        if is_there && !path.is_dir() {
            return refuse("it is a file; name a folder that is absent or empty");
        }
        let origin = fs::read(path.join(BackupPiece::ORIGIN_FILE)).ok();
        let origin = origin.filter(|_| path.join("format").exists());
        if is_there && origin.is_none() && path.read_dir()?.next().is_some() {
            return refuse(
                "it is not empty, nor a backup that can be brought up to date; name a new folder",
            );
        }
        let Some(parent) = path.file_name().and(path.parent()) else {
            return refuse("it does not end in a folder's name");
        };
        // The backup takes the folder's place.
        let current = Path::new(".").canonicalize();
        if is_there && is_drive_root(&path) || current.is_ok_and(|here| here.starts_with(&path)) {
            return refuse("it is a mount point or the current folder; name a new folder in it");
        }
        Ok(Self {
            parent: parent.into(),
            path,
            origin,
        })
    }

    /// Has the server send a data folder, and waits for it. Only an admin may. What an earlier
    /// backup has is not fetched again, nor what came before a reconnect. `progress` gets how many
    /// bytes are there and how many will be, and may give the backup up.
    pub fn fill(
        &self,
        from: &Blobs,
        progress: impl FnMut(u64, u64) -> ControlFlow<()>,
    ) -> Result<Backup, BackupError> {
        self.write(|kept| from.backup(kept), progress)
    }

    fn write<I: Iterator<Item = Result<BackupPiece, BackupPause>>>(
        &self,
        mut pieces: impl FnMut(Vec<[u8; 16]>) -> I,
        mut progress: impl FnMut(u64, u64) -> ControlFlow<()>,
    ) -> Result<Backup, BackupError> {
        let mut existing = ExistingData::default();
        if self.origin.is_some() {
            existing.add(&self.path, || progress(0, 0));
        }
        // They are removed when they are dropped.
        let mut unfinished = Vec::new();
        loop {
            let (pieces, mut draft) = (pieces(existing.keys()), None);
            if let Some(backup) = self.try_once(pieces, &existing, &mut draft, &mut progress)? {
                return Ok(backup);
            }
            if let Some(mut draft) = draft {
                draft.suspend();
                existing.add(draft.path(), || progress(0, 0));
                unfinished.push(draft);
            }
        }
    }

    /// `None` if the connection has ended, and the next may do.
    fn try_once(
        &self,
        pieces: impl Iterator<Item = Result<BackupPiece, BackupPause>>,
        existing: &ExistingData,
        draft: &mut Option<Draft>,
        progress: &mut impl FnMut(u64, u64) -> ControlFlow<()>,
    ) -> Result<Option<Backup>, BackupError> {
        for piece in pieces {
            match (piece, &mut *draft) {
                (Err(BackupPause::Failed(error)), _) => return Err(error.into()),
                (Err(BackupPause::Cut), _) => return Ok(None),
                (Err(BackupPause::Quiet), _) => {}
                (Ok(BackupPiece::Begin { revision, bytes }), None) => {
                    *draft = Some(Draft::new(&self.parent, revision, bytes)?);
                }
                (Ok(BackupPiece::End), Some(draft)) => return self.install(draft).map(Some),
                (Ok(piece), Some(draft)) => {
                    let is_first_file = matches!(piece, BackupPiece::Hash(_)) && draft.files() == 0;
                    draft.add(piece, existing)?;
                    if is_first_file {
                        self.check_origin(draft)?;
                    }
                }
                (Ok(_), None) => return Err(BackupError::of_server("has no beginning")),
            }
            let (done, total) = draft.as_ref().map(Draft::progress).unwrap_or_default();
            if progress(done, total).is_break() {
                return Err(BackupError::Interrupted);
            }
        }
        Err(BackupError::of_server("ends early"))
    }

    fn check_origin(&self, draft: &Draft) -> io::Result<()> {
        let origin = fs::read(draft.path().join(BackupPiece::ORIGIN_FILE)).ok();
        if self.origin.is_some() && origin != self.origin {
            let cause =
                "it holds a backup of other worlds, or of another server or key; name a new folder";
            return Err(io::Error::other(cause));
        }
        Ok(())
    }

    /// Puts the finished draft in the folder's place.
    fn install(&self, draft: &mut Draft) -> Result<Backup, BackupError> {
        let mut backup = draft.finish()?;
        if self.origin.is_none() {
            // Only Unix renames over an empty folder. Neither call touches one that has gained a file.
            if !cfg!(unix) {
                fs::remove_dir(&self.path).ok();
            }
            draft.move_to(&self.path)?;
            sync_folder(&self.parent)?;
            return Ok(backup);
        }
        // A server may have been started from it meanwhile.
        fs::metadata(self.path.join(BackupPiece::ORIGIN_FILE))?;
        let lacking = |folder: &Path| fs::read(folder.join(BackupPiece::LACKING_FILE)).ok();
        let lacks_more = !backup.lacking.is_empty() && lacking(draft.path()) != lacking(&self.path);
        let is_still_needed = lacks_more || !timelines::includes(draft.path(), &self.path);
        let earlier = self.place_for_earlier();
        fs::rename(&self.path, &earlier)?;
        let moved = draft.move_to(&self.path);
        moved.inspect_err(|_| drop(fs::rename(&earlier, &self.path)))?;
        sync_folder(&self.parent)?;
        // Whatever else someone has put beside the backup's own files stays in the folder.
        for entry in earlier.read_dir()? {
            let name = entry?.file_name();
            let place = self.path.join(&name);
            if name != BackupPiece::LACKING_FILE && place.symlink_metadata().is_err() {
                fs::rename(earlier.join(&name), place)?;
            }
        }
        match is_still_needed {
            true => backup.earlier = Some(earlier),
            false => fs::remove_dir_all(earlier)?,
        }
        Ok(backup)
    }

    fn place_for_earlier(&self) -> PathBuf {
        let mut number = 1;
        loop {
            let path = self.path.with_added_extension(format!("earlier-{number}"));
            if path.symlink_metadata().is_err() {
                return path;
            }
            number += 1;
        }
    }
}
