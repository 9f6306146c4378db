//! The bridge from a link's blobs to the renderer.

use jarvig_link::Blobs;
use jarvig_protocol::BlobHash;
use jarvig_render::{BlobSource, BlobState};

/// Feeds the renderer from the cache and the server.
pub struct LinkBlobs(pub Blobs);

impl BlobSource for LinkBlobs {
    fn poll(&self, hash: BlobHash) -> BlobState {
        match self.0.poll(hash) {
            None => BlobState::Pending,
            Some(Ok(bytes)) => BlobState::Ready(bytes),
            Some(Err(error)) => BlobState::Failed(error.to_string()),
        }
    }
}
