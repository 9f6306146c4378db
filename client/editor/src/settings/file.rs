//! Versioned JSON files that several editors share. Each is replaced whole, and only its owner can
//! read it.

use std::io;
use std::path::Path;

use jarvig_platform::files::{self, FolderLock};
use jarvig_protocol::decode_text;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

const VERSION: u64 = 1;

/// Keeps other editors out of a file's folder for as long as it is held.
pub struct LockedFile<'a> {
    path: &'a Path,
    _lock: FolderLock,
}

impl<'a> LockedFile<'a> {
    pub fn take(path: &'a Path) -> io::Result<Self> {
        let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
        let _lock = FolderLock::acquire(folder)?;
        Ok(Self { path, _lock })
    }

    /// A file that cannot be understood is set aside, and the error says where.
    pub fn read<T: DeserializeOwned>(&self) -> Result<Option<T>, String> {
        let bytes = match files::read(self.path) {
            Ok(bytes) => bytes,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(error) => return Err(format!("Cannot read {}: {error}", self.path.display())),
        };
        // The parser's own words are left out, since they may quote a token.
        let text = decode_text(&bytes).unwrap_or_default();
        let file: Value = serde_json::from_str(&text).unwrap_or_default();
        let content = || T::deserialize(&file["content"]);
        let fault = match file["version"].as_u64() {
            Some(VERSION) if let Ok(content) = content() => return Ok(Some(content)),
            Some(version) if version > VERSION => "is from a newer JARVIG",
            _ => "is damaged",
        };
        let aside = (1..).map(|number| self.path.with_extension(format!("{number}.aside")));
        let aside = aside.take(1000).find(|path| !files::exists(path));
        let aside = aside.unwrap_or_else(|| self.path.with_extension("aside"));
        let outcome = match files::rename(self.path, &aside) {
            Ok(()) => format!("was set aside as {}", aside.display()),
            Err(error) => format!("cannot be set aside: {error}"),
        };
        Err(format!("{} {fault}, and {outcome}", self.path.display()))
    }

    pub fn write(&self, content: &impl Serialize) -> io::Result<()> {
        let content = serde_json::to_value(content)?;
        let text = format!("{:#}\n", json!({ "version": VERSION, "content": content }));
        files::replace(self.path, text.as_bytes())?;
        Ok(())
    }
}
