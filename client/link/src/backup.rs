//! Writing a backup on this machine: whole or not at all, and nowhere but where it was asked for.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use jarvig_protocol::printable;
use jarvig_protocol::wire::BackupPiece;
use tempfile::TempDir;

use crate::{Blobs, LinkError};

/// The most of the server's warnings that are kept.
const WARNINGS: usize = 100;

/// A backup that is whole and on disk.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Backup {
    /// The world's revision in it.
    pub revision: u64,
    /// How many files it has.
    pub files: u64,
    /// Their size.
    pub bytes: u64,
    /// Damage that the server found in its own files. Pass it through [`printable`].
    pub warnings: Vec<String>,
}

/// Why there is no backup. Its text is safe to print.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BackupError {
    /// The folder cannot take the backup.
    #[error("cannot back up to {}: {}", printable(&.0.to_string_lossy()), .1)]
    Folder(PathBuf, io::Error),
    /// The server did not send it.
    #[error(transparent)]
    Link(#[from] LinkError),
}

/// Where a backup is to go: a folder that is absent or empty.
#[derive(Debug)]
pub struct BackupFolder {
    parent: PathBuf,
    path: PathBuf,
}

impl BackupFolder {
    /// Checks the place, and writes nothing yet.
    pub fn new(path: &Path) -> Result<Self, BackupError> {
        Self::check(path).map_err(|error| BackupError::Folder(path.into(), error))
    }

    /// Has the server send a complete data folder, and waits for it. Only an admin may. It starts
    /// again after a reconnect. `progress` gets how many bytes have come, and how many will.
    pub fn fill(
        &self,
        from: &Blobs,
        progress: impl FnMut(u64, u64),
    ) -> Result<Backup, BackupError> {
        self.write(from.backup(), progress)
    }

    fn check(path: &Path) -> io::Result<Self> {
        let refuse = |cause| Err(io::Error::other(cause));
        let is_there = path.symlink_metadata().is_ok();
        let path = match is_there {
            true => path.canonicalize()?,
            false => std::path::absolute(path)?,
        };
        if is_there && !path.is_dir() {
            return refuse("it is a file; name a folder that is absent or empty");
        }
        if is_there && path.read_dir()?.next().is_some() {
            return refuse("it is not empty; name a folder that is absent or empty");
        }
        let Some(parent) = path.file_name().and(path.parent()) else {
            return refuse("it does not end in a folder's name");
        };
        // The backup takes the folder's place.
        if is_mount_point(&path, parent) || Path::new(".").canonicalize().is_ok_and(|it| it == path)
        {
            return refuse("it is a mount point or the current folder; name a new folder in it");
        }
        let parent = parent.into();
        Ok(Self { parent, path })
    }

    fn write(
        &self,
        pieces: impl Iterator<Item = Result<BackupPiece, LinkError>>,
        mut progress: impl FnMut(u64, u64),
    ) -> Result<Backup, BackupError> {
        let failed = |fault| match fault {
            Fault::Disk(error) => BackupError::Folder(self.path.clone(), error),
            Fault::Server(cause) => LinkError::Protocol(format!("the backup {cause}")).into(),
        };
        let mut draft: Option<Draft> = None;
        for piece in pieces {
            let next = match (piece?, draft.take()) {
                (BackupPiece::Begin { revision, bytes }, earlier) => {
                    drop(earlier);
                    Draft::new(&self.parent, revision, bytes)
                }
                (BackupPiece::End, Some(draft)) => return draft.finish(self).map_err(failed),
                (piece, Some(mut draft)) => draft.add(piece).map(|()| draft),
                (_, None) => Err(Fault::Server("has no beginning".into())),
            };
            let draft = draft.insert(next.map_err(failed)?);
            progress(draft.backup.bytes, draft.promised_bytes);
        }
        Err(failed(Fault::Server("ends early".into())))
    }
}

enum Fault {
    Disk(io::Error),
    Server(String),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Disk(error)
    }
}

/// A folder beside the backup's place, which goes when this is dropped.
struct Draft {
    file: Option<(File, blake3::Hasher)>,
    folder: TempDir,
    /// The folders that have gained names.
    changed: BTreeSet<PathBuf>,
    backup: Backup,
    promised_bytes: u64,
}

impl Draft {
    fn new(parent: &Path, revision: u64, promised_bytes: u64) -> Result<Self, Fault> {
        let mut changed = BTreeSet::new();
        make_folder(parent, &mut changed)?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        Ok(Self {
            file: None,
            folder: builder.prefix(".unfinished-backup-").tempdir_in(parent)?,
            changed,
            backup: Backup {
                revision,
                ..Backup::default()
            },
            promised_bytes,
        })
    }

    fn add(&mut self, piece: BackupPiece) -> Result<(), Fault> {
        match (piece, &mut self.file) {
            (BackupPiece::File(path), None) => {
                self.file = Some((self.create(&path)?, blake3::Hasher::new()));
            }
            (BackupPiece::Data(bytes), Some((file, hasher))) => {
                self.backup.bytes += bytes.len() as u64;
                if self.backup.bytes > self.promised_bytes {
                    return Err(Fault::Server("is larger than announced".into()));
                }
                hasher.update(&bytes);
                file.write_all(&bytes)?;
            }
            (BackupPiece::Hash(hash), Some((file, hasher))) => {
                if hasher.finalize() != hash {
                    return Err(Fault::Server("has a file with a wrong hash".into()));
                }
                file.sync_all()?;
                self.file = None;
                self.backup.files += 1;
            }
            (BackupPiece::Warning(warning), _) => {
                self.backup.warnings.push(warning);
                self.backup.warnings.truncate(WARNINGS);
            }
            _ => return Err(Fault::Server("has a piece out of its place".into())),
        }
        Ok(())
    }

    fn create(&mut self, path: &str) -> Result<File, Fault> {
        if path.len() > 512 || !path.split('/').all(is_plain_name) {
            let path = &path[..path.floor_char_boundary(512)];
            return Err(Fault::Server(format!("names the unsafe path {path:?}")));
        }
        let path = self.folder.path().join(path);
        let folder = path.parent().unwrap_or(self.folder.path());
        make_folder(folder, &mut self.changed)?;
        self.changed.insert(folder.into());
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        Ok(options.write(true).create_new(true).open(path)?)
    }

    fn finish(mut self, place: &BackupFolder) -> Result<Backup, Fault> {
        let Backup { files, bytes, .. } = self.backup;
        if self.file.is_some() || files == 0 || bytes != self.promised_bytes {
            return Err(Fault::Server("ends early".into()));
        }
        self.changed.iter().try_for_each(|it| sync_folder(it))?;
        // Only Unix renames over an empty folder. Neither call touches one that has gained a file.
        if !cfg!(unix) {
            fs::remove_dir(&place.path).ok();
        }
        fs::rename(self.folder.path(), &place.path)?;
        self.folder.disable_cleanup(true);
        sync_folder(&place.parent)?;
        Ok(self.backup)
    }
}

/// Whether the name means a file in the folder at hand on every system: no `..`, drive or device.
fn is_plain_name(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or("").to_ascii_uppercase();
    let is_device = matches!(
        stem.as_bytes(),
        b"CON"
            | b"PRN"
            | b"AUX"
            | b"NUL"
            | [b'C', b'O', b'M', b'0'..=b'9']
            | [b'L', b'P', b'T', b'0'..=b'9']
    );
    let allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    !stem.is_empty() && !is_device && !name.ends_with('.') && name.chars().all(allowed)
}

/// Makes a folder and its parents, and notes the folders that this changes.
fn make_folder(path: &Path, changed: &mut BTreeSet<PathBuf>) -> io::Result<()> {
    let new = path.ancestors().take_while(|it| !it.exists());
    changed.extend(new.filter_map(Path::parent).map(PathBuf::from));
    fs::create_dir_all(path)
}

/// Only Unix can open a folder, and only Unix needs to.
pub(crate) fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) {
        File::open(folder)?.sync_all()?;
    }
    Ok(())
}

#[cfg(unix)]
fn is_mount_point(path: &Path, parent: &Path) -> bool {
    let device = |path: &Path| Some(std::os::unix::fs::MetadataExt::dev(&path.metadata().ok()?));
    device(path).is_some_and(|it| Some(it) != device(parent))
}

#[cfg(not(unix))]
fn is_mount_point(_path: &Path, _parent: &Path) -> bool {
    false
}

#[cfg(test)]
mod tests {
    use BackupPiece::{Begin, Data, End, Hash};

    use super::*;

    fn one_file(path: &str) -> Vec<BackupPiece> {
        let (revision, bytes) = (9, 4);
        vec![
            Begin { revision, bytes },
            BackupPiece::File(path.into()),
            Data(b"data".into()),
            Hash(blake3::hash(b"data").into()),
            End,
        ]
    }

    fn write(folder: &TempDir, pieces: Vec<BackupPiece>) -> Result<Backup, BackupError> {
        let place = BackupFolder::new(&folder.path().join("backup"))?;
        place.write(pieces.into_iter().map(Ok), |_, _| {})
    }

    #[track_caller]
    fn assert_leaves_nothing(folder: &TempDir, pieces: Vec<BackupPiece>, cause: &str) {
        let error = write(folder, pieces).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
        assert_eq!(folder.path().read_dir().unwrap().count(), 0, "{error}");
    }

    #[test]
    fn a_path_that_could_lead_elsewhere_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let absolute = folder.path().join("outside").display().to_string();
        let others = r"../outside a/../../outside ..\outside C:outside a//b a/. a/nul.txt COM1 a/";
        for path in others.split(' ').chain([&*absolute, ""]) {
            assert_leaves_nothing(&folder, one_file(path), "unsafe path");
        }
    }

    #[test]
    fn a_backup_that_lacks_any_piece_or_has_a_wrong_one_leaves_nothing() {
        let folder = tempfile::tempdir().unwrap();
        for index in 0..5 {
            let mut pieces = one_file("a/b");
            pieces.remove(index);
            assert_leaves_nothing(&folder, pieces, "the backup");
        }
        for (data, cause) in [("date", "wrong hash"), ("data!", "larger than")] {
            let mut pieces = one_file("a/b");
            pieces[2] = Data(data.into());
            assert_leaves_nothing(&folder, pieces, cause);
        }
    }

    #[test]
    fn a_backup_that_begins_again_keeps_nothing_of_its_first_try() {
        let folder = tempfile::tempdir().unwrap();
        let pieces = [&one_file("first")[..3], &one_file("a/second")].concat();
        let backup = write(&folder, pieces).unwrap();
        assert_eq!((backup.revision, backup.files, backup.bytes), (9, 1, 4));
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
        let path = folder.path().join("backup");
        assert_eq!(fs::read(path.join("a/second")).unwrap(), b"data");
        assert!(!path.join("first").exists());
    }
}
