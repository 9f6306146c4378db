//! What a world needs to know of stored blobs.

use jarvig_protocol::BlobHash;
use jarvig_protocol::blob::BlobInfo;

/// The blobs that are safely on disk, and so may be named by an asset.
pub trait BlobCatalog {
    /// What a stored blob is.
    fn info(&self, hash: BlobHash) -> Option<BlobInfo>;

    /// A stored blob's bytes. A catalog that keeps none has no use for an uploaded request.
    fn bytes(&self, _hash: BlobHash) -> Option<Vec<u8>> {
        None
    }
}

/// Blobs held in memory, by their bytes.
impl BlobCatalog for Vec<Vec<u8>> {
    fn info(&self, hash: BlobHash) -> Option<BlobInfo> {
        BlobInfo::from_header(&self.bytes(hash)?).ok()
    }

    fn bytes(&self, hash: BlobHash) -> Option<Vec<u8>> {
        self.iter()
            .find(|bytes| BlobHash::of(bytes) == hash)
            .cloned()
    }
}
