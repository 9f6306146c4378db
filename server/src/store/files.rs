//! Files that are either whole and on disk, or absent.

use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{fs, io};

use jarvig_cache::UNFINISHED;
use tempfile::{NamedTempFile, TempDir};

use crate::system::lock;

/// How much of a large file is written, or freed, between two syncs. The journal's sync waits for
/// whatever else the disk has been given, and with it every edit.
const SYNC_BYTES: u64 = 1 << 20;

/// A large file while it is written. It is synced after every [`SYNC_BYTES`].
pub struct SyncingWriter {
    pub(super) file: NamedTempFile,
    length: u64,
}

impl SyncingWriter {
    pub(super) fn begin(folder: &Path) -> io::Result<Self> {
        begin(folder).map(|file| Self { file, length: 0 })
    }

    /// How many bytes have been written.
    pub fn length(&self) -> u64 {
        self.length
    }

    pub fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        io::Write::write_all(self.file.as_file_mut(), bytes)?;
        let before = self.length;
        self.length += bytes.len() as u64;
        if self.length / SYNC_BYTES > before / SYNC_BYTES {
            self.file.as_file().sync_data()?;
        }
        Ok(())
    }
}

/// A file in `folder` that only its owner can read, and that goes unless it is [`finish`]ed.
pub fn begin(folder: &Path) -> io::Result<NamedTempFile> {
    tempfile::NamedTempFile::with_prefix_in(UNFINISHED, folder)
}

/// Likewise a folder to work in.
pub fn begin_folder(parent: &Path) -> io::Result<TempDir> {
    let folder = TempDir::with_prefix_in(UNFINISHED, parent)?;
    make_private(folder.path()).map(|()| folder)
}

/// Opens a file to add to, and makes it for its owner alone if it is not there.
pub fn open_to_append(path: &Path) -> io::Result<fs::File> {
    let mut options = fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).append(true).create(true).open(path)
}

/// Takes from all but its owner the right to a file or a folder.
pub fn make_private(path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let mode = path.metadata()?.permissions().mode();
        if mode & 0o077 != 0 {
            fs::set_permissions(path, fs::Permissions::from_mode(mode & !0o077))?;
        }
    }
    Ok(())
}

/// The same for all that is in a folder too, as far as this user may. It follows no link.
pub fn make_all_private(path: &Path) {
    make_private(path).ok();
    for entry in entries(path) {
        if entry.file_type().is_ok_and(|kind| !kind.is_symlink()) {
            make_all_private(&entry.path());
        }
    }
}

/// Gives whatever root owns at and below `path` to the owner of `folder`. It follows no link.
pub fn give_to_owner(folder: &Path, path: &Path) {
    #[cfg(unix)]
    if let (Ok(owner), Ok(file)) = (folder.metadata(), path.symlink_metadata()) {
        use std::os::unix::fs::{MetadataExt, lchown};
        if owner.uid() == 0 {
            return;
        }
        if file.uid() == 0 && (file.is_dir() || file.nlink() == 1) {
            lchown(path, Some(owner.uid()), Some(owner.gid())).ok();
        }
        if file.is_dir() {
            entries(path).for_each(|entry| give_to_owner(folder, &entry.path()));
        }
    }
}

/// Syncs the file, and puts it in place of `path`, which is in the same folder.
pub fn finish(file: NamedTempFile, path: &Path) -> io::Result<()> {
    file.as_file().sync_all()?;
    file.persist(path)?;
    sync_folder(folder_of(path))
}

/// Lets the files that are finished in one folder at once share a sync of it.
#[derive(Default)]
pub struct FolderSyncs {
    /// How many files have been given their names, and how many of those the latest sync covered.
    named: AtomicU64,
    synced: Mutex<u64>,
}

impl FolderSyncs {
    /// Like [`finish`].
    pub fn finish(&self, file: NamedTempFile, path: &Path) -> io::Result<()> {
        file.as_file().sync_all()?;
        file.persist(path)?;
        let own = self.named.fetch_add(1, Ordering::SeqCst);
        let mut synced = lock(&self.synced);
        if *synced <= own {
            let covered = self.named.load(Ordering::SeqCst);
            sync_folder(folder_of(path))?;
            *synced = covered;
        }
        Ok(())
    }
}

/// Like [`finish`], for a large file that replaces another, which is then freed bit by bit. Read
/// such a file through [`open_whole`].
pub fn supersede(file: NamedTempFile, path: &Path) -> io::Result<()> {
    // Elsewhere an open file may keep its name from being taken.
    let old = cfg!(unix).then(|| fs::File::options().write(true).open(path));
    finish(file, path)?;
    // It has no name any more, so what is left of it goes when it is closed.
    if let Some(Ok(old)) = old {
        truncate_gradually(&old).ok();
    }
    Ok(())
}

fn truncate_gradually(file: &fs::File) -> io::Result<()> {
    let metadata = file.metadata()?;
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::nlink(&metadata) > 0 {
        return Ok(());
    }
    file.try_lock()?;
    for parts in (0..metadata.len().div_ceil(SYNC_BYTES)).rev() {
        file.set_len(parts * SYNC_BYTES)?;
        file.sync_all()?;
    }
    Ok(())
}

/// Opens a file, which then stays whole if it is [superseded](supersede).
pub fn open_whole(path: &Path) -> io::Result<fs::File> {
    loop {
        let file = fs::File::open(path)?;
        // Where there are no locks, nothing is truncated either.
        file.lock_shared().ok();
        let length = file.metadata()?.len();
        // A file that was superseded before it was locked may be gone, and another has its name.
        if length == path.metadata()?.len() {
            return Ok(file);
        }
    }
}

pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    copy(bytes, path)
}

pub fn copy(mut bytes: impl io::Read, path: &Path) -> io::Result<()> {
    let mut file = begin(folder_of(path))?;
    io::copy(&mut bytes, file.as_file_mut())?;
    finish(file, path)
}

/// Removes a file, durably, if it is there.
pub fn remove(path: &Path) -> io::Result<()> {
    if_there(fs::remove_file(path).and_then(|()| sync_folder(folder_of(path)))).map(drop)
}

/// What can be read of a folder's entries.
pub fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

/// Makes something that is absent no error.
pub fn if_there<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        found => found.map(Some),
    }
}

/// Needs no more room than the file has, but a kill can leave it half written.
pub fn overwrite(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = fs::File::options().write(true).open(path)?;
    io::Write::write_all(&mut file, bytes)?;
    file.set_len(bytes.len() as u64)
}

/// Makes a folder and its parents, durably, and for their owner alone.
pub fn make_folder(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    make_folder(folder_of(path))?;
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    match builder.create(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists && !path.is_dir() => {
            Err(io::ErrorKind::NotADirectory.into())
        }
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => sync_folder(folder_of(path)),
    }
}

/// Makes the names in a folder durable. Only Unix can open a folder, and only Unix needs to.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) {
        fs::File::open(folder)?.sync_all()?;
    }
    Ok(())
}

/// Removes what a killed server had begun in `folder`.
pub fn sweep(folder: &Path) {
    for entry in entries(folder) {
        if entry.file_name().to_string_lossy().starts_with(UNFINISHED) {
            let path = entry.path();
            fs::remove_file(&path)
                .or_else(|_| fs::remove_dir_all(&path))
                .ok();
        }
    }
}

fn folder_of(path: &Path) -> &Path {
    let parent = path.parent().filter(|parent| *parent != Path::new(""));
    parent.unwrap_or(Path::new("."))
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_superseded_file_is_freed_unless_a_reader_or_another_name_has_it() {
        let folder = tempfile::tempdir().unwrap();
        let (path, length) = (folder.path().join("large"), 2 * SYNC_BYTES + 1);
        let replace = || {
            let mut file = begin(folder.path()).unwrap();
            file.write_all(&vec![1; length as usize]).unwrap();
            supersede(file, &path).unwrap();
            assert_eq!(path.metadata().unwrap().len(), length);
        };
        let left_of = |old: fs::File| {
            replace();
            old.metadata().unwrap().len()
        };
        replace();
        assert_eq!(left_of(fs::File::open(&path).unwrap()), 0);
        assert_eq!(left_of(open_whole(&path).unwrap()), length);
        fs::hard_link(&path, folder.path().join("copy")).unwrap();
        assert_eq!(left_of(fs::File::open(&path).unwrap()), length);
    }
}
