//! The hashes that worlds store of what was imported. They never change.

use jarvig_protocol::{BlobHash, wire};
use serde::Serialize;

pub fn of_bytes(bytes: &[u8]) -> u64 {
    u64::from_be_bytes(BlobHash::of(bytes).0.as_chunks().0[0])
}

pub fn of_text(text: &str) -> u64 {
    of_bytes(text.as_bytes())
}

pub fn of_content(content: &impl Serialize) -> u64 {
    of_bytes(&wire::encode(content))
}
