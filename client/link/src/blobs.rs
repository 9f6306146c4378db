//! The bytes of meshes and textures: fetched on demand, checked, and cached.

use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;

use foldhash::HashMap;
use jarvig_protocol::wire::BackupPiece;
use jarvig_protocol::{BlobHash, ErrorKind, builtin, wire};
use quinn::Connection;
use tokio::runtime::Runtime;
use tokio::sync::{Semaphore, watch};
use tokio::task::spawn_blocking;

use crate::backup::BackupFault;
use crate::cache::Cache;
use crate::net::{Network, Route, Waker, transfer};
use crate::{LinkError, PATIENCE};

/// How many pieces of a backup may wait for the disk.
const UNWRITTEN_PIECES: usize = 8;
/// Between tries for a blob that the server cannot reach.
const RETRY_PAUSE: Duration = Duration::from_secs(2);

type Fetched = Result<Arc<[u8]>, LinkError>;

/// A link's blob transfers. They run beside the edit stream, whether or not the link is polled,
/// and after a reconnect they go on from where they were.
#[derive(Clone)]
pub struct Blobs(Arc<Shared>);

struct Shared {
    runtime: &'static Runtime,
    route: watch::Receiver<Route>,
    cache: Cache,
    waker: Waker,
    turns: Semaphore,
    /// The fetches that [`Blobs::poll`] has started and not yet handed over.
    fetches: Mutex<HashMap<BlobHash, Option<Fetched>>>,
}

impl Blobs {
    pub(crate) fn new(network: &Network, cache: Cache, waker: Waker) -> Self {
        Self(Arc::new(Shared {
            runtime: network.runtime,
            route: network.route.subscribe(),
            cache,
            waker,
            turns: Semaphore::new(wire::BLOB_STREAMS as usize),
            fetches: Mutex::default(),
        }))
    }

    /// Never blocks. The first call starts a fetch, which outlasts any outage; a later one hands
    /// over its result, once.
    pub fn poll(&self, hash: BlobHash) -> Option<Result<Arc<[u8]>, LinkError>> {
        if let Some(bytes) = builtin::blob(hash) {
            return Some(Ok(bytes.into()));
        }
        match self.0.fetches().entry(hash) {
            Entry::Occupied(fetch) if fetch.get().is_some() => return fetch.remove(),
            Entry::Occupied(_) => return None,
            Entry::Vacant(fetch) => fetch.insert(None),
        };
        let shared = self.0.clone();
        self.0.runtime.spawn(async move {
            let result = loop {
                match shared.clone().fetch(hash, Duration::MAX).await {
                    Err(LinkError::Refused(it)) if it.kind == ErrorKind::Busy => {}
                    result => break result,
                }
                tokio::time::sleep(RETRY_PAUSE).await;
            };
            shared.fetches().insert(hash, Some(result));
            (shared.waker)();
        });
        None
    }

    /// Fetches one blob, and waits for it.
    pub fn fetch(&self, hash: BlobHash) -> Result<Arc<[u8]>, LinkError> {
        let (done, result) = mpsc::channel();
        let fetch = self.0.clone().fetch(hash, PATIENCE);
        (self.0.runtime).spawn(async move { done.send(fetch.await).ok() });
        result.recv().map_err(LinkError::system)?
    }

    /// Stores blobs on the server, and waits until all are on its disk; only then may an asset name
    /// them. Those that it has already are not sent. `progress` gets the size of each as it lands.
    pub fn upload(
        &self,
        blobs: Vec<(BlobHash, Vec<u8>)>,
        mut progress: impl FnMut(usize),
    ) -> Result<(), LinkError> {
        let (done, results) = mpsc::channel();
        // Dropping the set, as the first failure does, cancels the others.
        let mut uploads = tokio::task::JoinSet::new();
        for (hash, bytes) in blobs {
            let (upload, done) = (self.0.clone().upload(hash, bytes), done.clone());
            let upload = async move { done.send(upload.await).ok() };
            uploads.spawn_on(upload, self.0.runtime.handle());
        }
        drop(done);
        for _ in 0..uploads.len() {
            progress(results.recv().map_err(LinkError::system)??);
        }
        Ok(())
    }

    /// The pieces of a backup, but for those with these keys. Dropping them cancels it.
    pub(crate) fn backup(
        &self,
        kept: Vec<[u8; 16]>,
    ) -> impl Iterator<Item = Result<BackupPiece, BackupFault>> + use<> {
        let (shared, (sender, pieces)) = (self.0.clone(), mpsc::channel());
        let transfer = async move {
            let _turn = shared.turns.acquire().await;
            let room = Arc::new(Semaphore::new(UNWRITTEN_PIECES));
            let deliver = |piece| async {
                let taken = room.clone().acquire_owned().await.ok();
                sender.send((Ok(piece), taken)).ok();
            };
            let done = async {
                let connection = shared.connection(PATIENCE).await?;
                match transfer::backup(connection.clone(), &kept, deliver).await {
                    result if was_cut(&result, &connection) => Err(BackupFault::Cut),
                    result => Ok(result?),
                }
            };
            if let Err(cause) = done.await {
                sender.send((Err(cause), None)).ok();
            }
        };
        let mut task = tokio::task::JoinSet::new();
        task.spawn_on(transfer, self.0.runtime.handle());
        std::iter::from_fn(move || {
            let _cancelled_on_drop = &task;
            match pieces.recv_timeout(Duration::from_millis(100)) {
                Ok((piece, _room)) => Some(piece),
                Err(mpsc::RecvTimeoutError::Timeout) => Some(Err(BackupFault::Quiet)),
                Err(mpsc::RecvTimeoutError::Disconnected) => None,
            }
        })
    }
}

impl Shared {
    fn fetches(&self) -> std::sync::MutexGuard<'_, HashMap<BlobHash, Option<Fetched>>> {
        self.fetches.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn fetch(self: Arc<Self>, hash: BlobHash, patience: Duration) -> Fetched {
        let _turn = self.turns.acquire().await;
        let shared = self.clone();
        let cached = spawn_blocking(move || shared.cache.read(hash).map(Arc::from));
        if let Some(bytes) = cached.await.map_err(LinkError::system)? {
            return Ok(bytes);
        }
        let mut bytes = Vec::new();
        loop {
            let connection = self.connection(patience).await?;
            match transfer::download(connection.clone(), hash, &mut bytes).await {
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

    async fn upload(self: Arc<Self>, hash: BlobHash, bytes: Vec<u8>) -> Result<usize, LinkError> {
        let _turn = self.turns.acquire().await;
        loop {
            let connection = self.connection(PATIENCE).await?;
            match transfer::upload(connection.clone(), hash, &bytes).await {
                result if was_cut(&result, &connection) => {}
                result => return result.map(|()| bytes.len()),
            }
        }
    }

    /// Waits for a connection that is open.
    async fn connection(&self, patience: Duration) -> Result<Connection, LinkError> {
        let mut routes = self.route.clone();
        let usable = |route: &Route| match route {
            Route::Up(connection) => connection.close_reason().is_none(),
            Route::Down(cause) => !cause.is_transient(),
            Route::Gone(_) => true,
        };
        // Whether it timed out shows in the route.
        tokio::time::timeout(patience, routes.wait_for(usable))
            .await
            .ok();
        let route = routes.borrow().clone();
        match route {
            Route::Up(connection) => Ok(connection),
            Route::Down(cause) | Route::Gone(cause) => Err(cause),
        }
    }
}

/// Whether a transfer ended only because its connection did, so that it can go on with the next.
fn was_cut(result: &Result<(), LinkError>, connection: &Connection) -> bool {
    matches!(result, Err(LinkError::Lost(_))) && connection.close_reason().is_some()
}
