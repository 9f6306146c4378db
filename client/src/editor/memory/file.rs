//! Versioned JSON files that several editors share. Each is replaced whole, and only its owner can
//! read it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use jarvig_protocol::decode_text;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

const VERSION: u64 = 1;

/// Makes folders that only their owner can enter.
pub fn private_folders() -> fs::DirBuilder {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
}

/// Keeps other editors out of a file's folder for as long as it is held.
pub struct Turn<'a> {
    path: &'a Path,
    folder: &'a Path,
    _lock: File,
}

impl<'a> Turn<'a> {
    pub fn take(path: &'a Path) -> io::Result<Self> {
        let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
        private_folders().recursive(true).create(folder)?;
        let lock = File::create(folder.join(".lock"))?;
        // Some network disks have no locks. The files stay whole without them.
        lock.lock().ok();
        Ok(Self {
            path,
            folder,
            _lock: lock,
        })
    }

    /// A file that cannot be understood is set aside, and the error says where.
    pub fn read<T: DeserializeOwned>(&self) -> Result<Option<T>, String> {
        let bytes = match fs::read(self.path) {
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
        let aside = aside.take(1000).find(|path| !path.exists());
        let aside = aside.unwrap_or_else(|| self.path.with_extension("aside"));
        let outcome = match fs::rename(self.path, &aside) {
            Ok(()) => format!("was set aside as {}", aside.display()),
            Err(error) => format!("cannot be set aside: {error}"),
        };
        Err(format!("{} {fault}, and {outcome}", self.path.display()))
    }

    pub fn write(&self, content: &impl Serialize) -> io::Result<()> {
        let content = serde_json::to_value(content)?;
        let text = format!("{:#}\n", json!({ "version": VERSION, "content": content }));
        // A temporary file has mode 0600.
        let mut file = tempfile::NamedTempFile::new_in(self.folder)?;
        file.write_all(text.as_bytes())?;
        file.as_file().sync_data()?;
        file.persist(self.path)?;
        Ok(())
    }
}
