//! Files for the importers to read, and the check of what they make.

use std::path::PathBuf;
use std::sync::LazyLock;

use jarvig_interchange::Model;
use jarvig_protocol::blob::BlobInfo;
use jarvig_world::{EngineSession, Template};

/// This process's own, for the whole run.
pub static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = tempfile::Builder::new().prefix("jarvig-fuzz-").tempdir();
    folder.expect("a temporary folder").keep()
});

/// Puts a file into [`FOLDER`], and gives its path.
pub fn write(name: &str, bytes: &[u8]) -> PathBuf {
    let path = FOLDER.join(name);
    // Writing over a file makes some file systems wait for the disk.
    std::fs::remove_file(&path).ok();
    std::fs::write(&path, bytes).expect("the folder can be written");
    path
}

/// Panics unless an empty world takes the model's blobs and request.
pub fn apply(model: Model) {
    let blobs: Vec<_> = model.blobs.into_iter().map(|(_, bytes)| bytes).collect();
    for blob in &blobs {
        BlobInfo::validate(blob).expect("a server takes each blob");
    }
    let mut session = EngineSession::new([0; 32]);
    session
        .create(Template::Empty)
        .expect("the template is valid");
    (session.execute_authoring(model.commands, &blobs)).expect("a server takes the request");
    assert_eq!(session.world().audit(), Ok(()));
}
