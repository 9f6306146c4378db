//! Blobs over QUIC: a few at a time, resumed after a reconnect, checked and cached.

use std::any::Any;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use jarvig_protocol::wire::BackupPiece;
use jarvig_protocol::{BlobHash, ErrorKind};
use jarvig_transport::SMALL_UPLOADS;
use quinn::Connection;
use tokio::sync::Semaphore;
use tokio::task::{JoinSet, spawn_blocking};
use tokio::time::{sleep, timeout};

use super::{ConnectionState, QuicTransport, transfer};
use crate::blobs::Fetched;
use crate::transport::{BlobTransport, Guard, OnDone};
use crate::{Blobs, LinkError, PATIENCE};

/// How many pieces of a backup may wait for the disk.
const UNWRITTEN_PIECES: usize = 8;
const SMALL_BYTES: usize = 256 << 10;
/// Between tries for a blob that the server cannot reach.
const RETRY_PAUSE: Duration = Duration::from_secs(2);

impl BlobTransport for QuicTransport {
    fn fetch(self: Arc<Self>, hash: BlobHash, keeps_trying: bool, done: OnDone<Arc<[u8]>>) {
        let patience = match keeps_trying {
            true => Duration::MAX,
            false => PATIENCE,
        };
        self.runtime.spawn(async move {
            loop {
                match self.clone().load(hash, patience).await {
                    Err(LinkError::Refused(why)) if keeps_trying && why.kind == ErrorKind::Busy => {
                        sleep(RETRY_PAUSE).await;
                    }
                    result => break done(result),
                }
            }
        });
    }

    fn upload(self: Arc<Self>, hash: BlobHash, bytes: Vec<u8>, done: OnDone<()>) -> Guard {
        let (mut task, runtime) = (JoinSet::new(), self.runtime.handle());
        task.spawn_on(async move { done(self.store(hash, bytes).await) }, runtime);
        Box::new(task)
    }
}

/// Why a backup has no next piece.
#[derive(Debug)]
pub enum BackupPause {
    /// Nothing has come for a moment, which ends nothing.
    Quiet,
    /// The connection has ended, and the next may do.
    Cut,
    /// The server will not send it.
    Failed(LinkError),
}

impl From<LinkError> for BackupPause {
    fn from(error: LinkError) -> Self {
        Self::Failed(error)
    }
}

impl Blobs {
    /// The pieces of a backup, but for those with these keys. Dropping them cancels it. Only
    /// QUIC carries any.
    pub fn backup(
        &self,
        kept: Vec<[u8; 16]>,
    ) -> impl Iterator<Item = Result<BackupPiece, BackupPause>> + use<> {
        let transport: Arc<dyn Any + Send + Sync> = self.transport.clone();
        let quic = transport.downcast::<QuicTransport>();
        quic.map(|quic| quic.backup(kept)).into_iter().flatten()
    }
}

impl QuicTransport {
    fn backup(
        self: Arc<Self>,
        kept: Vec<[u8; 16]>,
    ) -> impl Iterator<Item = Result<BackupPiece, BackupPause>> + use<> {
        let (shared, (sender, pieces)) = (self.clone(), mpsc::channel());
        let transfer = async move {
            let _permit = shared.blob_streams.acquire_many(SMALL_UPLOADS).await;
            let permits = Arc::new(Semaphore::new(UNWRITTEN_PIECES));
            let deliver = |piece| async {
                let permit = permits.clone().acquire_owned().await.ok();
                sender.send((Ok(piece), permit)).ok();
            };
            let done = async {
                let connection = shared.connection(PATIENCE).await?;
                match transfer::backup(&connection, &kept, deliver).await {
                    result if was_cut(&result, &connection) => Err(BackupPause::Cut),
                    result => Ok(result?),
                }
            };
            if let Err(cause) = done.await {
                sender.send((Err(cause), None)).ok();
            }
        };
        let mut task = JoinSet::new();
        task.spawn_on(transfer, self.runtime.handle());
        std::iter::from_fn(move || {
            let _cancelled_on_drop = &task;
            match pieces.recv_timeout(Duration::from_millis(100)) {
                Ok((piece, _permit)) => Some(piece),
                Err(mpsc::RecvTimeoutError::Timeout) => Some(Err(BackupPause::Quiet)),
                Err(mpsc::RecvTimeoutError::Disconnected) => None,
            }
        })
    }

    async fn load(self: Arc<Self>, hash: BlobHash, patience: Duration) -> Fetched {
        let _permit = self.blob_streams.acquire_many(SMALL_UPLOADS).await;
        let shared = self.clone();
        let cached = spawn_blocking(move || shared.cache.read(hash).map(Arc::from));
        if let Some(bytes) = cached.await.map_err(LinkError::system)? {
            return Ok(bytes);
        }
        let mut bytes = Vec::new();
        loop {
            let connection = self.connection(patience).await?;
            match transfer::download(&connection, hash, &mut bytes).await {
                result if was_cut(&result, &connection) => {}
                result => break result?,
            }
        }
        let shared = self.clone();
        let check = spawn_blocking(move || {
            if BlobHash::of(&bytes) != hash {
                return Err(LinkError::Damaged(hash));
            }
            shared.cache.write(hash, &bytes);
            Ok(bytes.into())
        });
        check.await.map_err(LinkError::system)?
    }

    async fn store(self: Arc<Self>, hash: BlobHash, bytes: Vec<u8>) -> Result<(), LinkError> {
        let share = if bytes.len() <= SMALL_BYTES {
            1
        } else {
            SMALL_UPLOADS
        };
        let (bytes, _permit) = (bytes.into(), self.blob_streams.acquire_many(share).await);
        loop {
            let connection = self.connection(PATIENCE).await?;
            match transfer::upload(&connection, hash, &bytes).await {
                result if was_cut(&result, &connection) => {}
                result => return result,
            }
        }
    }

    /// Waits for a connection that is open.
    async fn connection(&self, patience: Duration) -> Result<Connection, LinkError> {
        let mut states = self.state.subscribe();
        let usable = |state: &ConnectionState| match state {
            ConnectionState::Up(connection) => connection.close_reason().is_none(),
            ConnectionState::Down(cause) => !cause.is_transient(),
            ConnectionState::Gone(_) => true,
        };
        // Whether it timed out shows in the state.
        timeout(patience, states.wait_for(usable)).await.ok();
        match self.state.borrow().clone() {
            ConnectionState::Up(connection) => Ok(connection),
            ConnectionState::Down(cause) | ConnectionState::Gone(cause) => Err(cause),
        }
    }
}

/// Whether a transfer ended only because its connection did, so that it can go on with the next.
fn was_cut(result: &Result<(), LinkError>, connection: &Connection) -> bool {
    matches!(result, Err(LinkError::Lost(_))) && connection.close_reason().is_some()
}
