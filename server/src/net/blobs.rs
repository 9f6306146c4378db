//! A client's blob streams: one download, upload or backup on each.

use std::convert::Infallible;
use std::io::{self, SeekFrom};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use jarvig_protocol::wire::{self, BlobReply, BlobRequest, Role};
use jarvig_protocol::{BlobHash, ErrorKind, Refusal, builtin, limits};
use quinn::{Connection, SendStream};
use tokio::io::{AsyncReadExt, AsyncSeekExt, BufReader};
use tokio::task::spawn_blocking;

use super::{CloseReason, Frames, backup, ended};
use crate::authority::Admission;
use crate::store::{BlobStore, Outage, StorageBackend, cannot_store};
use crate::uploads::Uploads;

const REQUEST_BYTES: usize = 1024;
/// How much moves between a file and a stream at a time.
const BUFFER_BYTES: usize = 256 << 10;

/// What one connection's transfers are of, and for whom.
pub(super) struct Transfers {
    pub connection: Connection,
    pub member: Admission,
    pub is_revoked: Arc<AtomicBool>,
    pub is_server_admin: bool,
    pub storage: Arc<dyn StorageBackend>,
    pub world: Arc<str>,
    pub blobs: Arc<BlobStore>,
    pub uploads: Uploads,
}

pub(super) async fn serve(transfers: Transfers) -> Result<Infallible, CloseReason> {
    let transfers = Arc::new(transfers);
    loop {
        let (mut send, stream) = transfers.connection.accept_bi().await.map_err(ended)?;
        let transfers = transfers.clone();
        tokio::spawn(async move {
            send.set_priority(wire::BLOB_PRIORITY).ok();
            if let Err(refusal) = transfer(&mut send, Frames::new(stream), transfers).await {
                reply(&mut send, &BlobReply::Refused(refusal)).await;
            }
        });
    }
}

async fn transfer(
    send: &mut SendStream,
    mut frames: Frames,
    of: Arc<Transfers>,
) -> Result<(), Refusal> {
    use BlobRequest::{Backup, Get, Put};
    let request = frames.next(REQUEST_BYTES, BlobRequest::decode).await;
    match request.map_err(|CloseReason(_, cause)| ErrorKind::InvalidValue.because(cause))? {
        Get(hash, offset) => download(send, hash, offset, of.blobs.clone()).await,
        Put(..) if of.member.role < Role::Editor => {
            Err(ErrorKind::Forbidden.because("a viewer cannot upload"))
        }
        Put(hash, length) => upload(send, frames, (hash, length), &of).await,
        Backup(_) if of.member.role < Role::Admin => {
            Err(ErrorKind::Forbidden.because("only an admin can take a backup"))
        }
        Backup(keys) => backup::send(send, frames, keys, of).await,
    }
}

async fn download(
    send: &mut SendStream,
    hash: BlobHash,
    offset: u64,
    blobs: Arc<BlobStore>,
) -> Result<(), Refusal> {
    if let Some(bytes) = builtin::blob(hash) {
        let rest = &bytes[offset.min(bytes.len() as u64) as usize..];
        reply(send, &BlobReply::Bytes(rest.len() as u64)).await;
        send.write_all(rest).await.ok();
        return Ok(());
    }
    let unreadable = move |error: io::Error| match (Outage::within(&error), error.kind()) {
        (Some(outage), _) => {
            tracing::warn!("cannot fetch blob {hash}: {outage}");
            ErrorKind::Busy.because(format!("blob {hash} is out of reach: {}", outage.summary))
        }
        (_, io::ErrorKind::NotFound) => {
            ErrorKind::NotFound.because(format!("there is no blob {hash}"))
        }
        (_, kind) => {
            ErrorKind::Storage.because(format!("the server cannot read blob {hash}: {kind}"))
        }
    };
    let mut file =
        tokio::fs::File::from_std(off_thread(move || blobs.open(hash).map_err(unreadable)).await?);
    let mut length = file.metadata().await.map_err(unreadable)?.len();
    if offset > 0 {
        let start = SeekFrom::Start(offset.min(length));
        length -= file.seek(start).await.map_err(unreadable)?;
    }
    reply(send, &BlobReply::Bytes(length)).await;
    let mut file = BufReader::with_capacity(BUFFER_BYTES, file);
    // A copy that fails ends the stream early, and the client's check of the hash says so.
    tokio::io::copy_buf(&mut file, send).await.ok();
    Ok(())
}

async fn upload(
    send: &mut SendStream,
    mut frames: Frames,
    (hash, length): (BlobHash, u64),
    of: &Transfers,
) -> Result<(), Refusal> {
    if length > limits::BLOB_BYTES as u64 {
        let limit = limits::BLOB_BYTES >> 20;
        let message = format!("a blob of {length} bytes is over the limit of {limit} MiB");
        return Err(ErrorKind::LimitExceeded.because(message));
    }
    let (attempt, earlier) = of.uploads.begin(of.member.name.clone(), hash, length).await;
    let blobs = of.blobs.clone();
    let begin = move || {
        if blobs.is_intact(hash) {
            return Ok(None);
        }
        earlier.map_or_else(|| blobs.begin(length), Ok).map(Some)
    };
    if let Some(mut upload) = off_thread(begin).await? {
        let offset = upload.writer.length();
        reply(send, &BlobReply::Send(offset)).await;
        let mut rest = frames.unframed().take(length - offset);
        let last = loop {
            let mut bytes = Vec::with_capacity(BUFFER_BYTES);
            let mut piece = (&mut rest).take(BUFFER_BYTES as u64);
            let read = piece.read_to_end(&mut bytes).await;
            if matches!(read, Ok(..BUFFER_BYTES)) {
                break bytes;
            }
            let append = move || upload.writer.append(&bytes).map(|()| upload);
            upload = off_thread(move || append().map_err(cannot_store)).await?;
            if let Err(error) = read {
                let is_cut = of.connection.close_reason().is_some();
                if is_cut && !of.is_revoked.load(Ordering::Acquire) {
                    attempt.keep(upload);
                }
                return Err(cannot_store(error));
            }
        };
        let blobs = of.blobs.clone();
        off_thread(move || blobs.finish(hash, upload, &last)).await?;
    }
    reply(send, &BlobReply::Stored).await;
    Ok(())
}

async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
    spawn_blocking(work)
        .await
        .map_err(|error| cannot_store(error.into()))?
}

/// A client that has gone needs no reply.
async fn reply(send: &mut SendStream, reply: &BlobReply) {
    send.write_all(&reply.encode()).await.ok();
}
