//! Level text: a world as JSON that suits version control, with its blobs in a folder beside it.

mod assets;
mod instances;
mod items;
mod order;
mod read;
mod write;

use std::path::Path;

use jarvig_protocol::blob::BlobInfo;
use jarvig_protocol::{BlobHash, Filter, MinFilter, Wrap, limits};

pub use read::{parse_level, read_level};
pub use write::write_level;

use crate::file::{Budget, read_regular};
use crate::format::LEVEL as FORMAT;
use crate::report::{At, Result, refuse};
use crate::save::folder_of;

/// Version 2 adds custom types, prefabs, layers, folders, and more components, fields, filters and vertex
/// attributes. A level without any is written as version 1, which more can read.
const VERSION: u64 = 2;

/// The key among a root's components that holds its instance.
const INSTANCE_KEY: &str = "Prefab";

/// One name for all levels, so that a level can be renamed or copied within its folder, and levels
/// side by side share their blobs.
const BLOB_FOLDER: &str = "jarvig-assets";

const WRAPS: [(Wrap, &str); 3] = [
    (Wrap::Repeat, "repeat"),
    (Wrap::Mirror, "mirror"),
    (Wrap::Clamp, "clamp"),
];
const FILTERS: [(Filter, &str); 2] = [(Filter::Linear, "linear"), (Filter::Nearest, "nearest")];
const MIN_FILTERS: [(MinFilter, &str); 6] = [
    (MinFilter::Linear, "linear"),
    (MinFilter::Nearest, "nearest"),
    (MinFilter::LinearMipmapLinear, "linear_mipmap_linear"),
    (MinFilter::LinearMipmapNearest, "linear_mipmap_nearest"),
    (MinFilter::NearestMipmapLinear, "nearest_mipmap_linear"),
    (MinFilter::NearestMipmapNearest, "nearest_mipmap_nearest"),
];

/// A blob of the level at `level`, checked against its hash. Links may lead anywhere, as to a shared
/// store: only bytes whose hash the text holds already are given out.
pub fn read_level_blob(level: &Path, hash: BlobHash) -> Result<Vec<u8>> {
    let name = format!("{BLOB_FOLDER}/{hash}");
    let read = || {
        let path = folder_of(level).join(&name);
        let bytes = read_regular(&path, limits::BLOB_BYTES, &Budget::default())?;
        if BlobHash::of(&bytes) == hash {
            return Ok(bytes);
        }
        match BlobInfo::from_header(&bytes) {
            Ok(_) => refuse!("it is damaged: it does not match its hash"),
            Err(_) => refuse!("it is not a mesh or texture, and does not match its hash"),
        }
    };
    read().at(&name)
}
