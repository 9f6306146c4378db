//! The file that says what kind of folder a server's is, and of which format. It is also its lock.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::Path;

use super::folder::{INVITE_FILE, SECRET_FILE, WORLDS};
use super::{At, StoreError, files};

pub(super) const FORMAT_FILE: &str = "format";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Format {
    kind: &'static str,
    pub version: u32,
}

pub(super) const DATA: Format = Format {
    kind: "jarvig-data",
    version: 2,
};
pub(super) const CACHE: Format = Format {
    kind: "jarvig-cache",
    version: 1,
};

impl Format {
    pub fn text(self) -> String {
        format!("{} {}\n", self.kind, self.version)
    }
}

/// The folder stays locked for as long as this lasts.
pub(super) struct FormatFile {
    file: File,
    wanted: Format,
    found: u32,
}

impl FormatFile {
    /// Locks a folder of this kind, after making it if it is new.
    pub fn take(path: &Path, wanted: Format) -> Result<Self, StoreError> {
        files::make_folder(path).at(path)?;
        let name = path.join(FORMAT_FILE);
        let remedy = format!("write the line {:?} into it", wanted.text().trim());
        let broken = |cause| StoreError::Broken(name.clone(), cause, remedy.clone());
        let has = |name| path.join(name).exists();
        let is_new = !(has(SECRET_FILE) || has(WORLDS) || has(INVITE_FILE));
        let mut options = File::options();
        let file = match options.read(true).write(true).create(is_new).open(&name) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Err(broken("it is missing"));
            }
            file => file.at(&name)?,
        };
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => return Err(StoreError::InUse(path.into())),
            Err(TryLockError::Error(error)) => return Err(error).at(&name),
            Ok(()) => {}
        }
        let mut text = Vec::new();
        (&file).take(256).read_to_end(&mut text).at(&name)?;
        let mut format = Self {
            file,
            wanted,
            found: 0,
        };
        if text.is_empty() && is_new {
            // What is in it is private even where the folder is another user's.
            files::make_private(path)
                .and_then(|()| files::make_private(&name))
                .ok();
            format.write().at(&name)?;
            files::sync_folder(path).at(&name)?;
            return Ok(format);
        }
        let text = jarvig_protocol::decode_text(&text).unwrap_or_default();
        let mut words = text.split_whitespace();
        let kind = words.next().unwrap_or_default();
        format.found = match (kind, words.next().map(str::parse)) {
            (kind, Some(Ok(version @ 1..))) if kind == wanted.kind => version,
            (kind, _) if kind == DATA.kind && wanted == CACHE => {
                let advice = "it holds worlds of its own: give shared hosting another --data, \
                              after `jarvig-server move-in` if they are to be shared";
                return Err(StoreError::unusable(path, advice));
            }
            (kind, _) if kind == CACHE.kind && wanted == DATA => {
                let advice = "it is a server's cache in shared hosting, and holds no worlds";
                return Err(StoreError::unusable(path, advice));
            }
            _ => return Err(broken("it names no format")),
        };
        match format.found > wanted.version {
            true => Err(StoreError::Newer(path.into(), format.found)),
            false => Ok(format),
        }
    }

    pub fn is_old(&self) -> bool {
        self.found < self.wanted.version
    }

    /// Says that the folder has the present format. It writes in place, since the file is the lock.
    pub fn write(&mut self) -> io::Result<()> {
        let text = self.wanted.text();
        self.file.rewind()?;
        self.file.write_all(text.as_bytes())?;
        self.file.set_len(text.len() as u64)?;
        self.file.sync_all()?;
        self.found = self.wanted.version;
        Ok(())
    }
}
