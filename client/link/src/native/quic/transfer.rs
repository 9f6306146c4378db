//! Moving one blob, or a backup, over one stream.

use bytes::Bytes;
use jarvig_protocol::wire::{self, BackupPiece, BlobReply, BlobRequest, FrameReader};
use jarvig_protocol::{BlobHash, limits};
use quinn::{Connection, RecvStream, SendStream, WriteError};

use super::lost;
use crate::LinkError;

const REPLY_BYTES: usize = BackupPiece::DATA_BYTES + 1024;

/// Fetches the bytes that the server keeps under `hash`, unchecked, after those that `bytes` has.
pub(crate) async fn download(
    connection: &Connection,
    hash: BlobHash,
    bytes: &mut Vec<u8>,
) -> Result<(), LinkError> {
    let request = BlobRequest::Get(hash, bytes.len() as u64);
    let mut stream = BlobStream::open(connection, request).await?;
    let length = match stream.read_reply().await? {
        BlobReply::Bytes(rest) if rest <= limits::BLOB_BYTES.saturating_sub(bytes.len()) as u64 => {
            bytes.len() + rest as usize
        }
        other => return Err(unexpected(&other)),
    };
    bytes.extend_from_slice(stream.frames.remainder());
    while bytes.len() < length {
        let chunk = stream.receive.read_chunk(length - bytes.len(), true).await;
        match chunk.map_err(lost)? {
            Some(chunk) => bytes.extend_from_slice(&chunk.bytes),
            None => break,
        }
    }
    Ok(())
}

/// Returns once the blob is on the server's disk.
pub(crate) async fn upload(
    connection: &Connection,
    hash: BlobHash,
    bytes: &Bytes,
) -> Result<(), LinkError> {
    let request = BlobRequest::Put(hash, bytes.len() as u64);
    let mut stream = BlobStream::open(connection, request).await?;
    let mut reply = stream.read_reply().await?;
    if let BlobReply::Send(offset) = reply
        && let Some(rest) = bytes.get(offset.try_into().unwrap_or(usize::MAX)..)
    {
        reply = stream.send_and_read(bytes.slice_ref(rest)).await?;
    }
    match reply {
        BlobReply::Stored => Ok(()),
        other => Err(unexpected(&other)),
    }
}

/// Hands over each piece of a backup, the last included. `kept` are the keys of what is not wanted.
pub(crate) async fn backup<F: Future<Output = ()>>(
    connection: &Connection,
    kept: &[[u8; 16]],
    deliver: impl Fn(BackupPiece) -> F,
) -> Result<(), LinkError> {
    let request = BlobRequest::Backup(kept.len() as u64);
    let mut stream = BlobStream::open(connection, request).await?;
    let mut reply = stream.send_and_read(kept.concat().into()).await?;
    loop {
        let BlobReply::Backup(piece) = reply else {
            return Err(unexpected(&reply));
        };
        let is_last = piece == BackupPiece::End;
        deliver(piece).await;
        if is_last {
            return Ok(());
        }
        reply = stream.read_reply().await?;
    }
}

struct BlobStream {
    send: SendStream,
    receive: RecvStream,
    frames: FrameReader,
}

impl BlobStream {
    async fn open(connection: &Connection, request: BlobRequest) -> Result<Self, LinkError> {
        let (mut send, receive) = connection.open_bi().await.map_err(lost)?;
        send.set_priority(wire::BLOB_PRIORITY).map_err(lost)?;
        send.write_all(&request.encode()).await.map_err(lost)?;
        Ok(Self {
            send,
            receive,
            frames: FrameReader::default(),
        })
    }

    async fn send_and_read(&mut self, bytes: Bytes) -> Result<BlobReply, LinkError> {
        match self.send.write_chunk(bytes).await {
            // A server that stops the stream says why in its reply.
            Ok(()) | Err(WriteError::Stopped(_)) => self.read_reply().await,
            Err(error) => Err(lost(error)),
        }
    }

    async fn read_reply(&mut self) -> Result<BlobReply, LinkError> {
        loop {
            if let Some(frame) = self.frames.next(REPLY_BYTES)? {
                return match BlobReply::decode(frame)? {
                    BlobReply::Refused(refusal) => Err(LinkError::Refused(refusal)),
                    reply => Ok(reply),
                };
            }
            let chunk = self.receive.read_chunk(REPLY_BYTES, true).await;
            let silent = || LinkError::Protocol("a blob's stream ended with no reply".into());
            let chunk = chunk.map_err(lost)?.ok_or_else(silent)?;
            self.frames.push(&chunk.bytes);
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
