//! Telling our JSON files apart, so that one kind is never written over the other.

use std::io;
use std::path::Path;

use jarvig_protocol::decode_text_lossy;

use crate::file::{Budget, read_regular};

/// The `format` of level text.
pub const LEVEL: &str = "jarvig-level";
/// The `format` of a file of types.
pub const TYPES: &str = "jarvig-types";

const NOUNS: [(&str, &str); 2] = [(LEVEL, "level text"), (TYPES, "a file of types")];

/// We write `format` first, so this much of a file has it.
const START_BYTES: usize = 4096;

/// Refuses to write `format` where a file of another of our formats is.
pub fn check_overwrite(path: &Path, format: &str) -> io::Result<()> {
    let start = read_regular(path, START_BYTES, &Budget::default()).unwrap_or_default();
    let start: String = decode_text_lossy(&start).0.split_whitespace().collect();
    let found = start.split_once(r#""format":""#);
    let found = found.and_then(|(_, rest)| rest.split('"').next());
    match (NOUNS.iter()).find(|(other, _)| Some(*other) == found && *other != format) {
        Some((_, noun)) => Err(io::Error::other(format!(
            "it is {noun}, which would be lost: choose another name, or delete it first"
        ))),
        None => Ok(()),
    }
}
