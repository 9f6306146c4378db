//! What a client keeps for its user: settings, the request queue and caches.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub use std::fs::{read, rename};

/// Where JARVIG keeps a user's files, by the system's conventions. They may not exist yet.
#[derive(Clone, Debug)]
pub struct UserFolders {
    /// For preferences.
    pub config: PathBuf,
    /// For what is remembered between runs.
    pub state: PathBuf,
    /// For what the user has made.
    pub data: PathBuf,
    /// For what can be fetched again.
    pub cache: PathBuf,
}

impl UserFolders {
    /// `None` for a user who has no home folder.
    pub fn find() -> Option<Self> {
        let dirs = directories::ProjectDirs::from("", "", "jarvig")?;
        Some(Self {
            config: dirs.config_dir().into(),
            state: dirs.state_dir().unwrap_or(dirs.data_local_dir()).into(),
            data: dirs.data_local_dir().into(),
            cache: dirs.cache_dir().into(),
        })
    }
}

/// The user's home folder, if there is one.
pub fn home_folder() -> Option<PathBuf> {
    directories::BaseDirs::new().map(|dirs| dirs.home_dir().into())
}

/// Whether a file or a folder is there.
pub fn exists(path: &Path) -> bool {
    path.exists()
}

/// Whether a file is there.
pub fn is_file(path: &Path) -> bool {
    path.is_file()
}

/// Whether a folder is the top of a file system: the root, or on Unix any mount point.
pub fn is_drive_root(folder: &Path) -> bool {
    #[cfg(unix)]
    let device = |path: &Path| Some(std::os::unix::fs::MetadataExt::dev(&path.metadata().ok()?));
    #[cfg(not(unix))]
    let device = |_: &Path| None::<u64>;
    (folder.parent()).is_none_or(|parent| device(parent) != device(folder))
}

/// The names of the folders in a folder, sorted. Those that are not UTF-8 are left out.
pub fn subfolders(folder: &Path) -> io::Result<Vec<String>> {
    let entries = fs::read_dir(folder)?.flatten();
    let folders = entries.filter(|entry| entry.path().is_dir());
    let names = folders.flat_map(|entry| entry.file_name().into_string());
    let mut names: Vec<_> = names.collect();
    names.sort();
    Ok(names)
}

/// Makes folders that only their owner can enter.
pub fn private_folders() -> DirBuilder {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
}

/// Opens files for writing. Those that it makes, only their owner can read.
pub fn private_files() -> OpenOptions {
    let mut options = File::options();
    options.write(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// Writes a file whole or not at all, readable only by its owner, and returns it open at its end.
/// After a power cut the old file may be back, unless [`sync_folder`] has followed.
///
/// A process that is killed meanwhile leaves a draft, whose name starts with the file's.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<File> {
    let (folder, name) =
        (path.parent().zip(path.file_name())).ok_or(io::ErrorKind::InvalidInput)?;
    let mut draft = tempfile::NamedTempFile::with_prefix_in(name, folder)?;
    draft.as_file_mut().write_all(bytes)?;
    draft.as_file().sync_data()?;
    Ok(draft.persist(path)?)
}

/// Makes the names in a folder outlast a power cut. Only Unix can.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) {
        File::open(folder)?.sync_all()?;
    }
    Ok(())
}

/// Keeps other processes that ask for it out of a folder, until it is dropped.
pub struct FolderLock {
    _file: File,
}

impl FolderLock {
    /// Makes the folder, [private](private_folders), if it is not there, and waits for the lock.
    pub fn acquire(folder: &Path) -> io::Result<Self> {
        private_folders().recursive(true).create(folder)?;
        let file = File::create(folder.join(".lock"))?;
        // Some network disks have no locks. Files that are replaced whole stay sound without them.
        file.lock().ok();
        Ok(Self { _file: file })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_replaced_file_is_private_can_be_added_to_and_leaves_no_draft() {
        let root = tempfile::tempdir().unwrap();
        let (folder, path) = (root.path().join("a/b"), root.path().join("a/b/file"));
        private_folders().recursive(true).create(&folder).unwrap();
        fs::write(&path, "the old content").unwrap();
        replace(&path, b"new").unwrap().write_all(b"er").unwrap();
        assert_eq!(read(&path).unwrap(), b"newer");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
        #[cfg(unix)]
        for (path, mode) in [(&folder, 0o700), (&path, 0o600)] {
            let about = fs::metadata(path).unwrap();
            assert_eq!(std::os::unix::fs::MetadataExt::mode(&about) & 0o777, mode);
        }
    }
}
