//! Reading a file that may turn out to be something else.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use super::Budget;
use crate::report::{ImportError, Result, refuse};

const LFS_POINTER: &[u8] = b"version https://git-lfs";

pub fn unreadable(error: io::Error) -> ImportError {
    ImportError::new(format_args!("it cannot be read: {error}"))
}

/// The first `most` bytes of a file. A device or a pipe is never opened, as that alone can block.
pub fn read_regular(path: &Path, most: usize, budget: &Budget) -> Result<Vec<u8>> {
    let metadata = fs::metadata(path).map_err(unreadable)?;
    if !metadata.is_file() {
        refuse!("it is not a regular file");
    }
    // Stopping at the stated length also guards against endless files in /proc, whose length is 0.
    let length = metadata.len().min(most.max(LFS_POINTER.len()) as u64);
    budget.read(fs::canonicalize(path).map_err(unreadable)?, length)?;
    let mut bytes = Vec::with_capacity(length as usize);
    File::open(path)
        .and_then(|file| file.take(length).read_to_end(&mut bytes))
        .map_err(unreadable)?;
    if bytes.starts_with(LFS_POINTER) {
        refuse!("it is a Git LFS pointer; `git lfs pull` fetches the file itself");
    }
    bytes.truncate(most);
    Ok(bytes)
}

/// Reports UTF-16 or UTF-32 that was read as UTF-8, which a JSON parser's error would not explain.
pub fn check_encoding(text: &str) -> Result<()> {
    if text.chars().take(2).any(|c| c == '\0') {
        refuse!("it is UTF-32, or UTF-16 with no byte order mark: save it as UTF-8");
    }
    Ok(())
}
