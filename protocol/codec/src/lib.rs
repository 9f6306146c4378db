//! Values to and from bincode's standard encoding.

mod compatibility;
mod decoder;
pub mod heap;

use bincode::config::standard;
use bincode::serde::encode_into_std_write;
use serde::{Deserialize, Serialize};

pub use compatibility::{UnknownVariant, prefixed, prefixed_items};
use decoder::{Decoder, Pass};

/// The most memory that one decoded value may take.
pub const DECODED_BYTES: usize = 384 << 20;
/// Input up to this size cannot grow past [`DECODED_BYTES`].
const SMALL_BYTES: usize = 1 << 20;

/// Encodes a value.
pub fn encode<T: Serialize + ?Sized>(value: &T) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode_into(value, &mut bytes);
    bytes
}

/// Encodes a value at the end of `bytes`.
pub fn encode_into<T: Serialize + ?Sized>(value: &T, bytes: &mut Vec<u8>) {
    encode_into_std_write(value, bytes, standard())
        .expect("a Vec takes any write, and wire types know their lengths");
}

/// How many bytes [`encode`] would give.
pub fn encoded_len<T: Serialize + ?Sized>(value: &T) -> usize {
    encode_into_std_write(value, &mut std::io::sink(), standard())
        .expect("wire types know their lengths")
}

/// Decodes a value. Bytes after it are ignored, which lets a later version append fields.
///
/// Large input is read twice. The first pass keeps nothing, so a value that is garbled, or that
/// would take more than [`DECODED_BYTES`], costs no memory.
pub fn decode<'a, T: Deserialize<'a>>(mut bytes: &'a [u8]) -> Result<T, WireError> {
    decode_next(&mut bytes)
}

/// Decodes a value from the start of `bytes`, and steps past it.
pub fn decode_next<'a, T: Deserialize<'a>>(bytes: &mut &'a [u8]) -> Result<T, WireError> {
    decode_within(bytes, DECODED_BYTES)
}

/// Likewise, for a value that may take `limit` bytes of memory.
pub fn decode_within<'a, T: Deserialize<'a>>(
    bytes: &mut &'a [u8],
    limit: usize,
) -> Result<T, WireError> {
    if bytes.len() > SMALL_BYTES {
        T::deserialize(&mut Decoder::new(bytes, Pass::Measure, limit))?;
    }
    let mut decoder = Decoder::new(bytes, Pass::Build, limit);
    let value = T::deserialize(&mut decoder)?;
    *bytes = decoder.rest;
    Ok(value)
}

/// Why bytes from a peer cannot be decoded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum WireError {
    /// A frame says that it is larger than frames may be.
    #[error("a frame of {length} bytes is over the limit of {limit}")]
    TooLarge {
        /// What the frame claims.
        length: usize,
        /// What is allowed.
        limit: usize,
    },
    /// A frame's content does not decode.
    #[error("a frame is garbled: {0}")]
    Garbled(String),
}
