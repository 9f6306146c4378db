//! The messages on blob streams.

use jarvig_schema::{BlobHash, Refusal};
use serde::{Deserialize, Serialize};

use super::frame::framed;
use super::kinds::{client_kind, server_kind};
use super::{Frame, WireError};

/// The frame that opens a blob's stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BlobRequest {
    /// A blob, without this many bytes at the start. Answered by [`BlobReply::Bytes`].
    Get(BlobHash, u64),
    /// Offers a blob of this length. Answered by [`BlobReply::Stored`] at once, or by
    /// [`BlobReply::Send`] and, after the bytes, [`BlobReply::Stored`].
    Put(BlobHash, u64),
    /// For admins. Answered by a [`BlobReply::Backup`] for each piece of the data folder. This many
    /// [keys](BackupPiece::key) follow, unframed: those of the data that the client has, which the
    /// server then leaves out.
    Backup(u64),
}

/// A frame from the server on a blob's stream.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BlobReply {
    /// This many bytes follow, unframed.
    Bytes(u64),
    /// The server has this many of the bytes from an earlier try. The client is to send the rest, unframed.
    Send(u64),
    /// The blob is on disk.
    Stored,
    /// The transfer is over, and why.
    Refused(Refusal),
    /// The next piece of a backup.
    Backup(BackupPiece),
}

/// A backup is `Begin`, then `File`, any number of `Data` or `Kept`, and `Hash` for each file, then `End`.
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
    /// Ends the file, with the BLAKE3 hash of its `Data`.
    Hash([u8; 32]),
    /// Damage that the server found, and that does not keep a server from starting from the backup.
    Warning(String),
    /// The last piece.
    End,
    /// Stands for the `Data` with this [key](Self::key), which the client has.
    Kept([u8; 16]),
    /// Something that the server could not read, and that the backup is without.
    Missing(String),
}

impl BackupPiece {
    /// The bytes in each [`Self::Data`] but a file's last.
    pub const DATA_BYTES: usize = 256 << 10;
    /// The file at the top of a backup that says what it is a backup of. It comes first. Each
    /// world's folder has one of this name too, with a line for each of the world's timelines, the
    /// present one last: a word that names it, a space, and its last revision.
    pub const ORIGIN_FILE: &str = "backup";
    /// The file at the top of a backup in which the client lists what is lacking.
    pub const LACKING_FILE: &str = "lacking.txt";

    /// Names the data at one place in one file.
    pub fn key(path: &str, offset: u64, data: &[u8]) -> [u8; 16] {
        let (mut hasher, mut key) = (blake3::Hasher::new(), [0; 16]);
        hasher
            .update(data)
            .update(path.as_bytes())
            .update(&offset.to_le_bytes());
        hasher.update(&(path.len() as u64).to_le_bytes());
        hasher.finalize_xof().fill(&mut key);
        key
    }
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
