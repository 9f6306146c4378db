//! A backup on its way to an admin.

use std::io;
use std::sync::Arc;

use jarvig_protocol::wire::{BackupPiece, BlobReply};
use jarvig_protocol::{ErrorKind, Refusal};
use quinn::SendStream;
use tokio::sync::{Semaphore, mpsc};

use crate::store::{Depot, Recipient, send_backup};

/// Each has a thread, and may hold a row of the journal in memory.
const AT_ONCE: usize = 4;
static PLACES: Semaphore = Semaphore::const_new(AT_ONCE);

/// What one client's backups are of.
#[derive(Clone)]
pub(super) struct Source {
    pub depot: Arc<dyn Depot>,
    pub world: Arc<str>,
    pub is_for_server_admin: bool,
}

/// Takes frames.
struct Stream(mpsc::Sender<Vec<u8>>);

impl Stream {
    fn reply(&self, reply: &BlobReply) -> io::Result<()> {
        (self.0.blocking_send(reply.encode())).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }
}

impl Recipient for Stream {
    fn send(&mut self, piece: BackupPiece) -> io::Result<()> {
        self.reply(&BlobReply::Backup(piece))
    }

    fn has_left(&self) -> bool {
        self.0.is_closed()
    }
}

/// Reads on a thread of its own, no faster than the client does.
pub(super) async fn send(stream: &mut SendStream, source: Source) -> Result<(), Refusal> {
    let busy = |_| ErrorKind::Busy.because(format!("{AT_ONCE} backups are under way already"));
    let place = PLACES.try_acquire().map_err(busy)?;
    let (sender, mut frames) = mpsc::channel(4);
    let read = move || {
        let (_place, mut stream) = (place, Stream(sender));
        let Source {
            depot,
            world,
            is_for_server_admin,
        } = source;
        match send_backup(&*depot, &world, is_for_server_admin, &mut stream) {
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
            frame = frames.recv() => frame,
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
