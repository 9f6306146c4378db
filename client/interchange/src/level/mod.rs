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

use crate::file::{Budget, read_regular};
use crate::report::{At, Result, refuse};
use crate::save::folder_of;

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

/// The text names a blob by hash alone, so nothing in it can point anywhere else.
fn blob_path(level: &Path, hash: BlobHash) -> PathBuf {
    folder_of(level).join(BLOB_FOLDER).join(hash.to_string())
}

/// A blob of the level at `level`, checked against its hash.
pub fn read_level_blob(level: &Path, hash: BlobHash) -> Result<Vec<u8>> {
    let read = || {
        let bytes = read_regular(
            &blob_path(level, hash),
            limits::BLOB_BYTES,
            &Budget::default(),
        )?;
        if BlobHash::of(&bytes) == hash {
            return Ok(bytes);
        }
        if bytes.starts_with(b"version https://git-lfs") {
            refuse!("it is a Git LFS pointer; `git lfs pull` fetches the file itself");
        }
        match BlobInfo::from_header(&bytes) {
            Ok(_) => refuse!("it is damaged: it does not match its hash"),
            Err(_) => refuse!("it is not a mesh or texture, and does not match its hash"),
        }
    };
    read().at(format_args!("{BLOB_FOLDER}/{hash}"))
}
