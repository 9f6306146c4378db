//! Provenance: what an asset records of its import, so that anyone can import a newer version of
//! its file.
//!
//! It follows a `#` in the source's place. It is made of hashes, which do not reveal the importer's
//! folders, and stay valid when people rename or edit the asset.

use std::fmt;
use std::path::Path;

use jarvig_protocol::{Asset, AssetContent, AssetSource, BlobHash, EntityUuid, wire};

use super::frame::Frame;
use crate::names::is_distinctive;
use crate::save::folder_of;

/// The place of a part that the latest version of its file lacks.
pub const REMOVED: &str = "removed";

/// Where in its file an asset came from, for people.
pub fn place_in_file(source: &AssetSource) -> &str {
    source.place.split('#').next().unwrap_or_default()
}

#[derive(Clone)]
pub struct Provenance {
    /// Shared by the assets of one file. It is the uuid of the root that was first placed.
    pub import: Option<EntityUuid>,
    pub folder: u64,
    /// The name in the file.
    pub name: u64,
    /// Whether a person chose that name.
    pub is_distinctive: bool,
    /// The content as it was imported.
    pub content: u64,
    /// For a mesh, unless version 0.1.0 imported it.
    pub frame: Option<Frame>,
}

impl Provenance {
    /// The provenance of an asset that has just been read from its file.
    pub fn fresh(asset: &Asset, model_name: &str, folder: u64) -> Self {
        Self {
            import: None,
            folder,
            name: of_text(&asset.name),
            is_distinctive: is_distinctive(&asset.name, model_name),
            content: of_content(&asset.content),
            frame: None,
        }
    }

    pub fn read(source: &AssetSource) -> Option<Self> {
        let words: Vec<_> = source.place.split_once('#')?.1.split('.').collect();
        let [import, folder, name, distinctive, content] = *words.first_chunk()?;
        let number = |word| u64::from_str_radix(word, 16).ok();
        Some(Self {
            import: Some(import.parse().ok()?),
            folder: number(folder)?,
            name: number(name)?,
            is_distinctive: distinctive == "1",
            content: number(content)?,
            frame: words.get(5).and_then(|word| Frame::read(word)),
        })
    }
}

impl fmt::Display for Provenance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(import) = self.import else {
            return Ok(());
        };
        let (folder, name, content) = (self.folder, self.name, self.content);
        let distinctive = u8::from(self.is_distinctive);
        write!(f, "#{import}.{folder:x}.{name:x}.{distinctive}.{content:x}")?;
        (self.frame.iter()).try_for_each(|frame| write!(f, ".{frame}"))
    }
}

fn of_bytes(bytes: &[u8]) -> u64 {
    u64::from_be_bytes(BlobHash::of(bytes).0.as_chunks().0[0])
}

pub fn of_text(text: &str) -> u64 {
    of_bytes(text.as_bytes())
}

pub fn of_content(content: &AssetContent) -> u64 {
    of_bytes(&wire::encode(content))
}

pub fn of_folder(file: &Path) -> u64 {
    let folder = folder_of(file);
    let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    of_bytes(folder.as_os_str().as_encoded_bytes())
}
