//! Provenance: what an asset records of its import, so that anyone can import a newer version of
//! its file.
//!
//! It follows a `#` in the source's place. It is made of hashes, which do not reveal the importer's
//! folders, and stay valid when people rename or edit the asset.

use std::fmt;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jarvig_protocol::{Asset, AssetSource, EntityUuid};

use super::frame::Frame;
use super::hashes::{of_bytes, of_content, of_text};
use super::nodes::{self, NodeRecord};
use crate::names::is_distinctive;
use crate::save::folder_of;

/// The place of a part that the latest version of its file lacks.
pub const REMOVED: &str = "removed";

#[derive(Clone)]
pub struct Provenance {
    /// Shared by the assets of one file. It is the uuid of the root that was first placed.
    pub import: Option<EntityUuid>,
    pub folder: u64,
    /// The name that import gave it.
    pub name: u64,
    /// Whether a person chose that name.
    pub is_distinctive: bool,
    /// The content as it was imported.
    pub content: u64,
    /// For a mesh, unless version 0.1.0 imported it.
    pub frame: Option<Frame>,
    /// A mesh's or material's own name in the file, which may be empty.
    pub given_name: Option<u64>,
    /// For a prefab, the file's nodes.
    pub nodes: Vec<NodeRecord>,
    /// For a mesh, its `extras` in the file, as JSON.
    pub extras: String,
    /// For a mesh of an OBJ file, the unit and the axis that its importer gave, as words.
    pub obj_space: String,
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
            given_name: None,
            nodes: Vec::new(),
            extras: String::new(),
            obj_space: String::new(),
        }
    }

    /// Its own name in the file, or for an import that did not record that, the nearest thing.
    pub fn own_name(&self) -> u64 {
        self.given_name.unwrap_or(self.name)
    }

    pub fn read(source: &AssetSource) -> Option<Self> {
        let words: Vec<_> = source.place.split_once('#')?.1.split('.').collect();
        let [import, folder, name, distinctive, content] = *words.first_chunk()?;
        let number = |word| u64::from_str_radix(word, 16).ok();
        let text = |word| String::from_utf8(URL_SAFE_NO_PAD.decode(word).ok()?).ok();
        // The words after those are optional, and each starts with a letter that says what it is.
        let tagged = |tag| {
            words[5..]
                .iter()
                .find_map(|word| word.strip_prefix::<char>(tag))
        };
        let frame = words.get(5).filter(|word| word.starts_with(['p', 'q']));
        Some(Self {
            import: Some(import.parse().ok()?),
            folder: number(folder)?,
            name: number(name)?,
            is_distinctive: distinctive == "1",
            content: number(content)?,
            frame: frame.and_then(|word| Frame::read(word)),
            given_name: tagged('g').and_then(number),
            nodes: tagged('n').and_then(nodes::decode).unwrap_or_default(),
            obj_space: tagged('o').unwrap_or_default().into(),
            extras: tagged('x').and_then(text).unwrap_or_default(),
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
        (self.frame.iter()).try_for_each(|frame| write!(f, ".{frame}"))?;
        (self.given_name.iter()).try_for_each(|name| write!(f, ".g{name:x}"))?;
        if !self.obj_space.is_empty() {
            write!(f, ".o{}", self.obj_space)?;
        }
        if !self.extras.is_empty() {
            write!(f, ".x{}", URL_SAFE_NO_PAD.encode(&self.extras))?;
        }
        match self.nodes.is_empty() {
            true => Ok(()),
            false => write!(f, ".n{}", nodes::encode(&self.nodes)),
        }
    }
}

/// What a mesh had in its file's `extras`, as JSON.
pub fn mesh_extras(mesh: &Asset) -> String {
    let provenance = mesh.source.as_ref().and_then(Provenance::read);
    provenance.map(|found| found.extras).unwrap_or_default()
}

/// The file name and the folder of the OBJ file that a mesh is in, and how that was read, if its
/// importer said so.
pub fn obj_space(mesh: &Asset) -> Option<((String, u64), String)> {
    let source = mesh
        .source
        .as_ref()
        .filter(|it| it.place.contains(".o") && !it.place.starts_with(REMOVED))?;
    let found = Provenance::read(source).filter(|it| !it.obj_space.is_empty())?;
    Some(((source.file.clone(), found.folder), found.obj_space))
}

pub fn of_folder(file: &Path) -> u64 {
    let folder = folder_of(file);
    let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    of_bytes(folder.as_os_str().as_encoded_bytes())
}
