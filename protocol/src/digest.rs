//! Hashes of single records. A state hash is the wrapping sum of its records' hashes, so an edit
//! updates it without a walk. They detect faults; they are not meant to resist forgery.

use serde::Serialize;
use xxhash_rust::xxh3;

use crate::wire;

/// A record that the server streams, and that the replica hash covers.
pub trait Streamed: Serialize {
    /// The section of an update that carries it.
    const SECTION: wire::Section;

    /// The record's share of the replica hash.
    fn digest(&self) -> u64 {
        with_bytes(self, |bytes| {
            xxh3::xxh3_64_with_seed(bytes, Self::SECTION as u64)
        })
    }
}

/// A 128-bit hash of `value`. Records of different sorts take different `domain`s.
pub fn wide(domain: u64, value: &impl Serialize) -> u128 {
    with_bytes(value, |bytes| xxh3::xxh3_128_with_seed(bytes, domain))
}

fn with_bytes<T: Serialize + ?Sized, R>(value: &T, hash: impl FnOnce(&[u8]) -> R) -> R {
    let mut buffer = [0; 128];
    match bincode::serde::encode_into_slice(value, &mut buffer, bincode::config::standard()) {
        Ok(length) => hash(&buffer[..length]),
        Err(_) => hash(&wire::encode(value)),
    }
}
