//! Moving one blob, or a backup, over one stream.

use jarvig_protocol::wire::{self, BackupPiece, BlobReply, BlobRequest, FrameReader};
use jarvig_protocol::{BlobHash, limits};
use quinn::{Connection, RecvStream, SendStream, WriteError};

use super::lost;
use crate::LinkError;

const REPLY_BYTES: usize = BackupPiece::DATA_BYTES + 1024;

/// Fetches the bytes that the server keeps under `hash`, unchecked, after those that `bytes` has.
pub(crate) async fn download(
    connection: Connection,
    hash: BlobHash,
    bytes: &mut Vec<u8>,
) -> Result<(), LinkError> {
    let request = BlobRequest::Get(hash, bytes.len() as u64);
    let (_send, mut replies) = open(&connection, request).await?;
    let length = match replies.next().await? {
        BlobReply::Bytes(rest) if rest <= limits::BLOB_BYTES.saturating_sub(bytes.len()) as u64 => {
            bytes.len() + rest as usize
        }
        other => return Err(unexpected(&other)),
    };
    bytes.extend_from_slice(replies.frames.remainder());
    while bytes.len() < length {
        let chunk = replies.stream.read_chunk(length - bytes.len(), true).await;
        match chunk.map_err(lost)? {
            Some(chunk) => bytes.extend_from_slice(&chunk.bytes),
            None => break,
        }
    }
    Ok(())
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
    if let BlobReply::Send(offset) = reply
        && let Some(rest) = usize::try_from(offset).ok().and_then(|it| bytes.get(it..))
    {
        reply = replies.after_sending(&mut send, rest).await?;
    }
    match reply {
        BlobReply::Stored => Ok(()),
        other => Err(unexpected(&other)),
    }
}

/// Hands over each piece of a backup, the last included. `kept` are the keys of what is not wanted.
pub(crate) async fn backup<F: Future<Output = ()>>(
    connection: Connection,
    kept: &[[u8; 16]],
    deliver: impl Fn(BackupPiece) -> F,
) -> Result<(), LinkError> {
    let request = BlobRequest::Backup(kept.len() as u64);
    let (mut send, mut replies) = open(&connection, request).await?;
    let mut reply = replies
        .after_sending(&mut send, kept.as_flattened())
        .await?;
    loop {
        let BlobReply::Backup(piece) = reply else {
            return Err(unexpected(&reply));
        };
        let is_last = piece == BackupPiece::End;
        deliver(piece).await;
        if is_last {
            return Ok(());
        }
        reply = replies.next().await?;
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
    async fn after_sending(
        &mut self,
        send: &mut SendStream,
        bytes: &[u8],
    ) -> Result<BlobReply, LinkError> {
        match send.write_all(bytes).await {
            // A server that stops the stream says why in its reply.
            Ok(()) | Err(WriteError::Stopped(_)) => self.next().await,
            Err(error) => Err(lost(error)),
        }
    }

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
