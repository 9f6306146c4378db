//! A client's blob streams: one download, upload or backup on each.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;

use jarvig_protocol::wire::{self, BlobReply, BlobRequest, FrameReader, Role};
use jarvig_protocol::{BlobHash, ErrorKind, Refusal, builtin, limits};
use quinn::{Connection, SendStream};
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader, BufWriter};
use tokio::task::spawn_blocking;

use super::{Farewell, Frames, backup};
use crate::store::{BlobStore, Outage, STRIDE_BYTES, cannot_store};

const REQUEST_BYTES: usize = 1024;
/// How much moves between a file and a stream at a time.
const BUFFER_BYTES: usize = 256 << 10;

pub(super) async fn serve(
    connection: &Connection,
    role: Role,
    blobs: &Arc<BlobStore>,
    backups: backup::Source,
) -> Result<Infallible, Farewell> {
    loop {
        let (mut send, stream) = connection.accept_bi().await.map_err(Farewell::ended)?;
        let frames = Frames {
            stream,
            reader: FrameReader::default(),
        };
        let (blobs, backups) = (blobs.clone(), backups.clone());
        tokio::spawn(async move {
            send.set_priority(wire::BLOB_PRIORITY).ok();
            if let Err(refusal) = transfer(&mut send, frames, role, blobs, backups).await {
                reply(&mut send, &BlobReply::Refused(refusal)).await;
            }
        });
    }
}

async fn transfer(
    send: &mut SendStream,
    mut frames: Frames,
    role: Role,
    blobs: Arc<BlobStore>,
    backups: backup::Source,
) -> Result<(), Refusal> {
    let request = frames.next(REQUEST_BYTES, BlobRequest::decode).await;
    match request.map_err(|Farewell(_, cause)| ErrorKind::InvalidValue.because(cause))? {
        BlobRequest::Get(hash) => download(send, hash, blobs).await,
        BlobRequest::Put(..) if role < Role::Editor => {
            Err(ErrorKind::Forbidden.because("a viewer cannot upload"))
        }
        BlobRequest::Put(hash, length) => upload(send, frames, hash, length, blobs).await,
        BlobRequest::Backup if role < Role::Admin => {
            Err(ErrorKind::Forbidden.because("only an admin can take a backup"))
        }
        BlobRequest::Backup => backup::send(send, backups).await,
        _ => Err(ErrorKind::Unsupported.because("this server does not know that transfer")),
    }
}

async fn download(
    send: &mut SendStream,
    hash: BlobHash,
    blobs: Arc<BlobStore>,
) -> Result<(), Refusal> {
    if let Some(bytes) = builtin::blob(hash) {
        reply(send, &BlobReply::Bytes(bytes.len() as u64)).await;
        send.write_all(bytes).await.ok();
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
    let file =
        tokio::fs::File::from_std(off_thread(move || blobs.open(hash).map_err(unreadable)).await?);
    reply(
        send,
        &BlobReply::Bytes(file.metadata().await.map_err(unreadable)?.len()),
    )
    .await;
    // A copy that fails ends the stream early, and the client's check of the hash says so.
    tokio::io::copy_buf(&mut BufReader::with_capacity(BUFFER_BYTES, file), send)
        .await
        .ok();
    Ok(())
}

async fn upload(
    send: &mut SendStream,
    frames: Frames,
    hash: BlobHash,
    length: u64,
    blobs: Arc<BlobStore>,
) -> Result<(), Refusal> {
    if length > limits::BLOB_BYTES as u64 {
        let limit = limits::BLOB_BYTES >> 20;
        let message = format!("a blob of {length} bytes is over the limit of {limit} MiB");
        return Err(ErrorKind::LimitExceeded.because(message));
    }
    let store = blobs.clone();
    let begin = move || (!store.is_intact(hash)).then(|| store.begin()).transpose();
    if let Some(file) = off_thread(begin).await? {
        reply(send, &BlobReply::Send).await;
        let writer = tokio::fs::File::from_std(file.reopen().map_err(cannot_store)?);
        let mut writer = BufWriter::with_capacity(BUFFER_BYTES, writer);
        let Frames { stream, reader } = frames;
        let mut bytes = reader.remainder().chain(stream).take(length);
        let copy = async {
            while tokio::io::copy(&mut (&mut bytes).take(STRIDE_BYTES), &mut writer).await?
                == STRIDE_BYTES
            {
                writer.flush().await?;
                writer.get_ref().sync_data().await?;
            }
            writer.flush().await
        };
        copy.await.map_err(cannot_store)?;
        off_thread(move || blobs.finish(hash, file)).await?;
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
