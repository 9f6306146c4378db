//! The messages on blob streams.

use serde::{Deserialize, Serialize};

use super::frame::framed;
use super::message::{client_kind, server_kind};
use super::{Frame, WireError};
use crate::{BlobHash, Refusal};

/// The frame that opens a blob's stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum BlobRequest {
    /// Answered by [`BlobReply::Bytes`].
    Get(BlobHash),
    /// Offers a blob of this length. Answered by [`BlobReply::Stored`] at once, or by
    /// [`BlobReply::Send`] and, after the bytes, [`BlobReply::Stored`].
    Put(BlobHash, u64),
    /// For admins. Answered by a [`BlobReply::Backup`] for each piece of the data folder.
    Backup,
}

/// A frame from the server on a blob's stream.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum BlobReply {
    /// This many bytes follow, unframed.
    Bytes(u64),
    /// The client is to send the bytes, unframed.
    Send,
    /// The blob is on disk.
    Stored,
    /// The transfer is over, and why.
    Refused(Refusal),
    /// The next piece of a backup.
    Backup(BackupPiece),
}

/// A backup is `Begin`, then `File`, any number of `Data` and `Hash` for each file, then `End`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BackupPiece {
    /// The first piece.
    Begin {
        /// The world's revision in the backup.
        revision: u64,
        /// The size of all its files.
        bytes: u64,
    },
    /// Begins the file at this path within the data folder, with `/` between names.
    File(String),
    /// The file's next bytes: [`Self::DATA_BYTES`] at most.
    Data(#[serde(with = "serde_bytes")] Vec<u8>),
    /// Ends the file, with the BLAKE3 hash of its bytes.
    Hash([u8; 32]),
    /// Damage that the server found, and that does not keep a server from starting from the backup.
    Warning(String),
    /// The backup is whole.
    End,
}

impl BackupPiece {
    /// The most bytes in one [`Self::Data`].
    pub const DATA_BYTES: usize = 256 << 10;
}

impl BlobRequest {
    /// The frame.
    pub fn encode(&self) -> Vec<u8> {
        framed(client_kind::BLOB, self)
    }

    /// The request in a frame.
    pub fn decode(frame: Frame<'_>) -> Result<Self, WireError> {
        expect_kind(frame, client_kind::BLOB)?.decode()
    }
}

impl BlobReply {
    /// The frame.
    pub fn encode(&self) -> Vec<u8> {
        framed(server_kind::BLOB, self)
    }

    /// The reply in a frame.
    pub fn decode(frame: Frame<'_>) -> Result<Self, WireError> {
        expect_kind(frame, server_kind::BLOB)?.decode()
    }
}

fn expect_kind(frame: Frame<'_>, kind: u8) -> Result<Frame<'_>, WireError> {
    if frame.kind == kind {
        return Ok(frame);
    }
    let cause = format!("kind {} does not belong on a blob's stream", frame.kind);
    Err(WireError::Garbled(cause))
}
