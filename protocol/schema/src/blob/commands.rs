//! Command blobs: `JVC1`, four zero bytes, then a request's commands as the wire has them.

use super::{BlobError, fault};
use crate::{Command, limits};

pub(super) const MAGIC: &[u8] = b"JVC1";

/// The blob for a [`Command::Uploaded`].
pub fn encode_commands(commands: &[Command]) -> Vec<u8> {
    let mut bytes = [MAGIC, &[0; 4]].concat();
    jarvig_codec::encode_into(commands, &mut bytes);
    bytes
}

/// The commands in a blob.
pub fn decode_commands(bytes: &[u8]) -> Result<Vec<Command>, BlobError> {
    match bytes.split_at_checked(8) {
        Some((header, mut rest)) if header.starts_with(MAGIC) => {
            jarvig_codec::decode_within(&mut rest, limits::DECODED_UPLOAD_BYTES)
                .or_else(|error| fault(error.to_string()))
        }
        _ => fault("it holds no commands"),
    }
}
