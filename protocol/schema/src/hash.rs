//! Hashes of single values. They detect faults, and are not meant to resist forgery.

use serde::Serialize;
use xxhash_rust::xxh3;

use crate::EntityUuid;

/// A 128-bit hash of `value`. Records of different sorts take different `domain`s.
pub fn hash128(domain: u64, value: &impl Serialize) -> u128 {
    with_bytes(value, |bytes| xxh3::xxh3_128_with_seed(bytes, domain))
}

/// Likewise, of a value that is laid out as words.
#[inline]
pub fn hash128_words<const N: usize>(domain: u64, mut words: [u64; N]) -> u128 {
    xxh3::xxh3_128_with_seed(little_endian(&mut words), domain)
}

/// A uuid's two halves. No uuid is all zero, so that stands for none.
#[inline]
pub fn uuid_words(uuid: Option<EntityUuid>) -> [u64; 2] {
    let bits = uuid.map_or(0, |uuid| u128::from_le_bytes(uuid.0));
    [bits as u64, (bits >> 64) as u64]
}

/// A 64-bit hash of `value`.
pub fn hash64<T: Serialize + ?Sized>(domain: u64, value: &T) -> u64 {
    with_bytes(value, |bytes| xxh3::xxh3_64_with_seed(bytes, domain))
}

/// Likewise, of a value that is laid out as words.
#[inline]
pub fn hash64_words<const N: usize>(domain: u64, mut words: [u64; N]) -> u64 {
    xxh3::xxh3_64_with_seed(little_endian(&mut words), domain)
}

#[inline]
fn little_endian(words: &mut [u64]) -> &[u8] {
    words.iter_mut().for_each(|word| *word = word.to_le());
    bytemuck::cast_slice(words)
}

fn with_bytes<T: Serialize + ?Sized, R>(value: &T, hash: impl FnOnce(&[u8]) -> R) -> R {
    let mut buffer = [0; 128];
    match bincode::serde::encode_into_slice(value, &mut buffer, bincode::config::standard()) {
        Ok(length) => hash(&buffer[..length]),
        Err(_) => hash(&jarvig_codec::encode(value)),
    }
}
