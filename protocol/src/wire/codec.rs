//! bincode, with its allocations bounded by the size of its input.

use bincode::config::standard;
use bincode::error::DecodeError;
use bincode::serde::{borrow_decode_from_slice, encode_into_std_write};
use serde::{Deserialize, Serialize};

use super::WireError;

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

/// Decodes a value. Bytes after it are ignored, which lets a later version append fields.
pub fn decode<'a, T: Deserialize<'a>>(mut bytes: &'a [u8]) -> Result<T, WireError> {
    decode_next(&mut bytes)
}

/// Decodes a value from the start of `bytes`, and steps past it.
pub(super) fn decode_next<'a, T: Deserialize<'a>>(bytes: &mut &'a [u8]) -> Result<T, WireError> {
    // bincode allocates a string at the length that it claims, up to a limit fixed at compile
    // time, and charges each small integer its full width. So each limit is 16 times the input.
    let decoded = match bytes.len() {
        0..0x1000 => borrow_decode_from_slice(bytes, standard().with_limit::<0x1_0000>()),
        0x1000..0x10_0000 => borrow_decode_from_slice(bytes, standard().with_limit::<0x100_0000>()),
        _ => borrow_decode_from_slice(bytes, standard().with_limit::<0x7fff_ffff>()),
    };
    let (value, length) = decoded.map_err(|error| {
        WireError::Garbled(match error {
            DecodeError::UnexpectedEnd { .. } | DecodeError::LimitExceeded => {
                "it ends early".into()
            }
            DecodeError::OtherString(cause) => cause,
            other => other.to_string(),
        })
    })?;
    *bytes = &bytes[length..];
    Ok(value)
}
