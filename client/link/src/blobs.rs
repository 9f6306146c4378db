//! The bytes of meshes and textures, fetched on demand.

use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use jarvig_platform::lock;
use jarvig_protocol::{BlobHash, builtin};

use crate::LinkError;
use crate::transport::{BlobTransport, Waker};

pub(crate) type Fetched = Result<Arc<[u8]>, LinkError>;

/// A link's blob transfers. They run beside the edit stream, whether or not the link is polled,
/// and after a reconnect they go on from where they were.
#[derive(Clone)]
pub struct Blobs {
    pub(crate) transport: Arc<dyn BlobTransport>,
    waker: Waker,
    /// The fetches that [`Blobs::poll`] has started and not yet handed over.
    fetches: Arc<Mutex<HashMap<BlobHash, Option<Fetched>>>>,
}

impl Blobs {
    pub(crate) fn new(transport: Arc<dyn BlobTransport>, waker: Waker) -> Self {
        Self {
            transport,
            waker,
            fetches: Arc::default(),
        }
    }

    /// Never blocks. The first call starts a fetch, which outlasts any outage; a later one hands
    /// over its result, once.
    pub fn poll(&self, hash: BlobHash) -> Option<Result<Arc<[u8]>, LinkError>> {
        if let Some(bytes) = builtin::blob(hash) {
            return Some(Ok(bytes.into()));
        }
        match lock(&self.fetches).entry(hash) {
            Entry::Occupied(fetch) if fetch.get().is_some() => return fetch.remove(),
            Entry::Occupied(_) => return None,
            Entry::Vacant(fetch) => fetch.insert(None),
        };
        let blobs = self.clone();
        let done = move |result| {
            lock(&blobs.fetches).insert(hash, Some(result));
            (blobs.waker)();
        };
        self.transport.clone().fetch(hash, true, Box::new(done));
        None
    }
}
