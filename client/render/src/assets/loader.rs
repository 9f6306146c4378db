//! Fetching blobs and decoding them on other threads, a bounded amount at a time.

use std::collections::VecDeque;
use std::panic::catch_unwind;
use std::sync::{Arc, mpsc};

use foldhash::HashMap;
use jarvig_platform::Worker;
use jarvig_protocol::BlobHash;
use jarvig_protocol::blob::{BlobInfo, TextureData};

use super::mesh::PackedMesh;
use super::pixels::Pixels;

/// The most blobs between their first poll and their upload.
const IN_FLIGHT: usize = 64;
/// Decoded bytes that may await their upload. One asset alone may be larger.
const DECODED_BYTES: usize = 256 << 20;

/// How a fetch stands.
#[derive(Clone, Debug)]
pub enum BlobState {
    /// Ask again later.
    Pending,
    /// The blob's bytes.
    Ready(Arc<[u8]>),
    /// Why they cannot be had.
    Failed(String),
}

/// Where the bytes of meshes and textures come from.
pub trait BlobSource {
    /// Never blocks. The first poll starts a fetch; `Ready` or `Failed` is handed over once and
    /// ends it, so that a further poll starts another.
    fn poll(&self, hash: BlobHash) -> BlobState;
}

pub(super) enum Decoded {
    Mesh(PackedMesh),
    Image(Pixels),
}

type Job = (BlobHash, Arc<[u8]>);
type Outcome = (BlobHash, Result<Decoded, String>);

enum LoadState {
    Fetching,
    Fetched(Arc<[u8]>),
    Decoding { bytes: usize },
}

pub(super) struct Loader {
    queued: VecDeque<BlobHash>,
    in_flight: HashMap<BlobHash, LoadState>,
    decoding_bytes: usize,
    decoders: Worker<Job>,
    outcomes: mpsc::Receiver<Outcome>,
}

impl Loader {
    pub fn new(limits: wgpu::Limits) -> Self {
        let (outbox, outcomes) = mpsc::channel();
        let decode = move |(hash, blob): Job| {
            // The image decoders are not ours, and the bytes are a peer's.
            let decoded = catch_unwind(|| decode(&blob, &limits));
            let decoded = decoded.unwrap_or_else(|_| Err("its decoder crashed".into()));
            outbox.send((hash, decoded)).ok();
        };
        Self {
            queued: VecDeque::new(),
            in_flight: HashMap::default(),
            decoding_bytes: 0,
            decoders: Worker::parallel("asset decoder", 4, decode),
            outcomes,
        }
    }

    pub fn request(&mut self, hash: BlobHash) {
        self.queued.push_back(hash);
    }

    /// Returns the blobs that are decoded or have failed. A fetch that is no longer `awaited` is
    /// still polled to its end, since the source holds its bytes until then.
    pub fn advance(
        &mut self,
        blobs: &dyn BlobSource,
        awaited: impl Fn(BlobHash) -> bool,
    ) -> Vec<Outcome> {
        while self.in_flight.len() < IN_FLIGHT
            && let Some(hash) = self.queued.pop_front()
        {
            if awaited(hash) {
                self.in_flight.entry(hash).or_insert(LoadState::Fetching);
            }
        }

        let mut done = Vec::new();
        self.in_flight.retain(|&hash, state| {
            if let LoadState::Fetching = state {
                match blobs.poll(hash) {
                    BlobState::Pending => {}
                    BlobState::Ready(blob) => *state = LoadState::Fetched(blob),
                    BlobState::Failed(cause) => done.push((hash, Err(cause))),
                }
            }
            let LoadState::Fetched(blob) = state else {
                return true;
            };
            let bytes = decoded_size(blob);
            if self.decoding_bytes == 0 || self.decoding_bytes + bytes <= DECODED_BYTES {
                if !awaited(hash) {
                    return false;
                }
                if self.decoders.send((hash, blob.clone())).is_err() {
                    done.push((hash, Err("there is no thread to decode it".into())));
                }
                self.decoding_bytes += bytes;
                *state = LoadState::Decoding { bytes };
            }
            true
        });

        done.extend(self.outcomes.try_iter());
        for (hash, _) in &done {
            if let Some(LoadState::Decoding { bytes }) = self.in_flight.remove(hash) {
                self.decoding_bytes -= bytes;
            }
        }
        done
    }
}

fn decoded_size(blob: &[u8]) -> usize {
    match TextureData::decode(blob) {
        Ok(texture) => texture.width as usize * texture.height as usize * 4,
        Err(_) => blob.len() * 2,
    }
}

fn decode(blob: &[u8], limits: &wgpu::Limits) -> Result<Decoded, String> {
    match BlobInfo::from_header(blob).map_err(|error| error.to_string())? {
        BlobInfo::Mesh { .. } => PackedMesh::decode(blob, limits).map(Decoded::Mesh),
        BlobInfo::Texture => Pixels::decode(blob, limits).map(Decoded::Image),
        _ => Err("it is neither a mesh nor a texture".into()),
    }
}
