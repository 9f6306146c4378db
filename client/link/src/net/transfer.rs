//! Moving one blob, or a backup, over one stream.

use jarvig_protocol::wire::{self, BackupPiece, BlobReply, BlobRequest, FrameReader};
use jarvig_protocol::{BlobHash, limits};
use quinn::{Connection, RecvStream, SendStream, WriteError};

use super::lost;
use crate::LinkError;

const REPLY_BYTES: usize = BackupPiece::DATA_BYTES + 1024;

/// The bytes that the server keeps under `hash`, unchecked.
pub(crate) async fn download(connection: Connection, hash: BlobHash) -> Result<Vec<u8>, LinkError> {
    let (_send, mut replies) = open(&connection, BlobRequest::Get(hash)).await?;
    let length = match replies.next().await? {
        BlobReply::Bytes(length) if length <= limits::BLOB_BYTES as u64 => length as usize,
        other => return Err(unexpected(&other)),
    };
    let mut bytes = replies.frames.remainder().to_vec();
    while bytes.len() < length {
        let chunk = replies.stream.read_chunk(length - bytes.len(), true).await;
        match chunk.map_err(lost)? {
            Some(chunk) => bytes.extend_from_slice(&chunk.bytes),
            None => break,
        }
    }
    Ok(bytes)
}

/// Returns once the blob is on the server's disk.
pub(crate) async fn upload(
    connection: Connection,
    hash: BlobHash,
    bytes: &[u8],
) -> Result<(), LinkError> {
    let request = BlobRequest::Put(hash, bytes.len() as u64);
    let (mut send, mut replies) = open(&connection, request).await?;
    let mut reply = replies.next().await?;
    if reply == BlobReply::Send {
        match send.write_all(bytes).await {
            // A server that stops the stream says why in its reply.
            Ok(()) | Err(WriteError::Stopped(_)) => reply = replies.next().await?,
            Err(error) => return Err(lost(error)),
        }
    }
    match reply {
        BlobReply::Stored => Ok(()),
        other => Err(unexpected(&other)),
    }
}

/// Hands over each piece of a backup, the last included.
pub(crate) async fn backup<F: Future<Output = ()>>(
    connection: Connection,
    deliver: impl Fn(BackupPiece) -> F,
) -> Result<(), LinkError> {
    let (_send, mut replies) = open(&connection, BlobRequest::Backup).await?;
    loop {
        match replies.next().await? {
            BlobReply::Backup(piece) => {
                let is_last = piece == BackupPiece::End;
                deliver(piece).await;
                if is_last {
                    return Ok(());
                }
            }
            other => return Err(unexpected(&other)),
        }
    }
}

async fn open(
    connection: &Connection,
    request: BlobRequest,
) -> Result<(SendStream, Replies), LinkError> {
    let (mut send, stream) = connection.open_bi().await.map_err(lost)?;
    send.set_priority(wire::BLOB_PRIORITY).map_err(lost)?;
    send.write_all(&request.encode()).await.map_err(lost)?;
    Ok((
        send,
        Replies {
            stream,
            frames: FrameReader::default(),
        },
    ))
}

struct Replies {
    stream: RecvStream,
    frames: FrameReader,
}

impl Replies {
    async fn next(&mut self) -> Result<BlobReply, LinkError> {
        loop {
            if let Some(frame) = self.frames.next(REPLY_BYTES)? {
                return match BlobReply::decode(frame)? {
                    BlobReply::Refused(refusal) => Err(LinkError::Refused(refusal)),
                    reply => Ok(reply),
                };
            }
            let chunk = self
                .stream
                .read_chunk(REPLY_BYTES, true)
                .await
                .map_err(lost)?;
            let silent = || LinkError::Protocol("a blob's stream ended with no reply".into());
            self.frames.push(&chunk.ok_or_else(silent)?.bytes);
        }
    }
}

fn unexpected(reply: &BlobReply) -> LinkError {
    let reply = match reply {
        BlobReply::Backup(_) => "a piece of a backup".into(),
        other => format!("{other:?}"),
    };
    LinkError::Protocol(format!("{reply} does not belong here on a blob's stream"))
}
