//! Queues on the client's disk: a folder for each invite, and in it a file for each link.
//!
//! `ID.queue` is replaced by renaming, so the lock that says who owns it is on `ID.lock`.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use jarvig_platform::files::{self, private_files, private_folders, sync_folder};
use jarvig_protocol::Invite;

use crate::conversation::OrphanedQueue;
use crate::queue::QueueFile;

pub(crate) struct QueueFolder(PathBuf);

impl QueueFolder {
    /// The name leaves out the address, since a server may move, and tells nothing of the token.
    pub fn new(root: &Path, invite: &Invite) -> Self {
        let mut name = blake3::Hasher::new_derive_key("JARVIG queue folder 1");
        name.update(invite.key.to_string().as_bytes());
        name.update(&invite.token.hashed());
        name.update(invite.world.as_bytes());
        Self(root.join(&name.finalize().to_hex()[..32]))
    }

    /// The file of a new link. Nothing is made until it is written.
    pub fn file(&self, link: [u8; 16]) -> Box<dyn QueueFile> {
        let name = format!("{:032x}.queue", u128::from_be_bytes(link));
        Box::new(DiskFile::new(self.0.join(name)))
    }

    /// Locks and reads every queue that no running link owns. An error is a warning for the user.
    pub fn orphaned_queues(&self) -> Vec<Result<OrphanedQueue, String>> {
        let unreadable = |path: &Path, error| {
            format!("cannot read {path:?}: {error}; any unsent edits in it stay there")
        };
        let entries: Vec<_> = match fs::read_dir(&self.0).and_then(Iterator::collect) {
            Ok(entries) => entries,
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            Err(error) => return vec![Err(unreadable(&self.0, error))],
        };
        let paths = entries.iter().map(fs::DirEntry::path);
        let queues = paths.filter(|path| path.extension() == Some("queue".as_ref()));
        let take = |path: PathBuf| {
            let mut file = DiskFile::new(path.clone());
            match file.lock().and_then(|()| fs::read(&path)) {
                Ok(bytes) => Some(Ok((Box::new(file) as Box<dyn QueueFile>, bytes))),
                Err(error) => match error.kind() {
                    // Its link is running, or has just finished with it.
                    ErrorKind::WouldBlock | ErrorKind::NotFound => None,
                    _ => Some(Err(unreadable(&path, error))),
                },
            }
        };
        queues.filter_map(take).collect()
    }
}

struct DiskFile {
    path: PathBuf,
    lock: Option<File>,
    /// Open from the first `replace` on.
    file: Option<File>,
}

impl DiskFile {
    fn new(path: PathBuf) -> Self {
        Self {
            path,
            lock: None,
            file: None,
        }
    }

    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    fn lock(&mut self) -> io::Result<()> {
        if self.lock.is_none() {
            private_folders().recursive(true).create(self.folder())?;
            let path = self.path.with_extension("lock");
            let lock = private_files().create(true).truncate(true).open(path)?;
            lock.try_lock()?;
            self.lock = Some(lock);
        }
        Ok(())
    }

    fn open_file(&mut self) -> io::Result<&mut File> {
        self.file.as_mut().ok_or(ErrorKind::NotFound.into())
    }
}

impl QueueFile for DiskFile {
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.open_file()?.write_all(bytes)
    }

    fn sync(&mut self) -> io::Result<()> {
        self.open_file()?.sync_data()
    }

    fn replace(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.lock()?;
        self.file = None;
        self.file = Some(files::replace(&self.path, bytes)?);
        sync_folder(self.folder())
    }

    fn remove(&mut self) -> io::Result<()> {
        self.file = None;
        match self.lock.as_ref().map(|_| fs::remove_file(&self.path)) {
            Some(Ok(())) => sync_folder(self.folder()),
            Some(Err(error)) if error.kind() != ErrorKind::NotFound => Err(error),
            _ => Ok(()),
        }
    }

    fn set_aside(&mut self) -> io::Result<()> {
        fs::copy(&self.path, self.path.with_extension("damaged")).map(drop)
    }

    fn name(&self) -> String {
        format!("{:?}", self.path)
    }
}

impl Drop for DiskFile {
    /// The lock's file goes only after the queue's, so two links never own the same queue.
    fn drop(&mut self) {
        let Some(lock) = &self.lock else { return };
        if matches!(self.path.try_exists(), Ok(false)) {
            let name = self.path.file_name().unwrap_or_default().as_encoded_bytes();
            let is_draft =
                |entry: &fs::DirEntry| entry.file_name().as_encoded_bytes().starts_with(name);
            let entries = fs::read_dir(self.folder()).into_iter().flatten().flatten();
            let drafts = entries.filter(is_draft).map(|entry| entry.path());
            for path in drafts.chain([self.path.with_extension("lock")]) {
                fs::remove_file(path).ok();
            }
        }
        // Closing would not do: a child process that is just starting shares the descriptor.
        lock.unlock().ok();
    }
}
