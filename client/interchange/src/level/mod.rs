//! Level text: a world as JSON that suits version control, with its blobs in a folder beside it.

mod items;
mod order;
mod read;
mod write;

use std::path::{Path, PathBuf};

use jarvig_protocol::blob::BlobInfo;
use jarvig_protocol::{BlobHash, Filter, Wrap, limits};

pub use read::{parse_level, read_level};
pub use write::write_level;

use crate::file::{Budget, Sandbox, read_regular};
use crate::report::{At, Result, refuse};

const FORMAT: &str = "jarvig-level";
const VERSION: u64 = 1;

/// One name for all levels, so that a level can be renamed or copied within its folder, and levels
/// side by side share their blobs.
const BLOB_FOLDER: &str = "jarvig-assets";

const WRAPS: [(Wrap, &str); 3] = [
    (Wrap::Repeat, "repeat"),
    (Wrap::Mirror, "mirror"),
    (Wrap::Clamp, "clamp"),
];
const FILTERS: [(Filter, &str); 2] = [(Filter::Linear, "linear"), (Filter::Nearest, "nearest")];

/// The canonical path of something beside the level. The text names a blob by hash alone, but a
/// link that came with it could lead anywhere.
fn resolve(level: &Path, relative: &str) -> Result<PathBuf> {
    Sandbox::around(level, &[], "put the files themselves there")?.resolve(relative)
}

/// A blob of the level at `level`, checked against its hash.
pub fn read_level_blob(level: &Path, hash: BlobHash) -> Result<Vec<u8>> {
    let name = format!("{BLOB_FOLDER}/{hash}");
    let read = || {
        let path = resolve(level, &name)?;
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
