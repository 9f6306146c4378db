//! A backup on its way to an admin.

use std::io;
use std::sync::Arc;

use jarvig_protocol::wire::{BackupPiece, BlobReply};
use jarvig_protocol::{ErrorKind, Refusal, limits};
use quinn::SendStream;
use tokio::io::AsyncReadExt;
use tokio::sync::{Semaphore, mpsc};

use super::Frames;
use super::blobs::Transfers;
use crate::store::{BackupSink, audit, send_backup};

/// Each has a thread, and may hold a row of the journal in memory.
const AT_ONCE: usize = 4;
static PLACES: Semaphore = Semaphore::const_new(AT_ONCE);

struct Stream {
    frames: mpsc::Sender<Vec<u8>>,
    /// The keys of the data that the client has, sorted.
    kept: Vec<[u8; 16]>,
}

impl Stream {
    fn reply(&self, reply: &BlobReply) -> io::Result<()> {
        (self.frames.blocking_send(reply.encode())).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }
}

impl BackupSink for Stream {
    fn send(&mut self, piece: BackupPiece) -> io::Result<()> {
        self.reply(&BlobReply::Backup(piece))
    }

    fn has(&self, key: &[u8; 16]) -> bool {
        self.kept.binary_search(key).is_ok()
    }

    fn has_left(&self) -> bool {
        self.frames.is_closed()
    }
}

/// Reads on a thread of its own, no faster than the client does.
pub(super) async fn send(
    stream: &mut SendStream,
    mut request: Frames,
    keys: u64,
    of: Arc<Transfers>,
) -> Result<(), Refusal> {
    let limit = limits::BACKUP_PIECES;
    if keys > limit as u64 {
        let message = format!("an earlier backup is limited to {limit} pieces");
        return Err(ErrorKind::LimitExceeded.because(message));
    }
    let busy = |_| ErrorKind::Busy.because(format!("{AT_ONCE} backups are under way already"));
    let place = PLACES.try_acquire().map_err(busy)?;
    let mut kept = vec![[0; 16]; keys as usize];
    (request.unframed().read_exact(kept.as_flattened_mut()).await).map_err(failed)?;
    let names = super::lobby::NAMES.read().await;
    let (frames, mut queued) = mpsc::channel(4);
    let read = move || {
        let _held = (names, place);
        kept.sort_unstable();
        let mut stream = Stream { frames, kept };
        // Before anything is read, since a backup that is given up halfway has been seen too.
        let (world, detail) = match of.is_server_admin {
            true => ("", "of every world"),
            false => (&*of.world, ""),
        };
        audit::record(&*of.storage, &of.member.name, "backup", world, detail);
        match send_backup(&*of.storage, &of.world, of.is_server_admin, &mut stream) {
            Ok(()) => tracing::info!("a backup has been read out"),
            Err(_) if stream.has_left() => tracing::info!("a backup was given up"),
            Err(error) => {
                tracing::error!("cannot make a backup: {error}");
                stream.reply(&BlobReply::Refused(failed(error))).ok();
            }
        }
    };
    crate::background::spawn("backup", read).map_err(failed)?;
    loop {
        let frame = tokio::select! {
            frame = queued.recv() => frame,
            _ = stream.stopped() => None,
        };
        let Some(frame) = frame else { return Ok(()) };
        if stream.write_chunk(frame.into()).await.is_err() {
            return Ok(());
        }
    }
}

fn failed(error: io::Error) -> Refusal {
    ErrorKind::Storage.because(format!("the server cannot make a backup: {error}"))
}
