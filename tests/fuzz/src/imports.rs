//! Files for the importers to read, and the check of what they make.

use std::io::Cursor;
use std::path::PathBuf;
use std::sync::LazyLock;

use image::ImageReader;
use jarvig_interchange::Model;
use jarvig_protocol::blob::BlobInfo;
use jarvig_protocol::limits;
use jarvig_world::{EngineSession, Template};

/// A larger image within the limit is valid, and would spend the run on its pixels.
const PIXELS: u64 = 1 << 18;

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

/// A model may name files above its folder, and a run is to depend on none of this machine's.
pub fn may_leave_the_folder(file: &[u8]) -> bool {
    let has = |text: &[u8]| file.windows(text.len()).any(|it| it == text);
    has(b"..") || has(b"%2") || has(b"\\u00")
}

/// Whether an image would slow the run down.
pub fn is_large(image: &[u8]) -> bool {
    let reader = ImageReader::new(Cursor::new(image)).with_guessed_format();
    let size = reader.ok().and_then(|it| it.into_dimensions().ok());
    size.or_else(|| ktx2_size(image))
        .is_some_and(|(width, height)| {
            width.max(height) <= limits::TEXTURE_SIDE
                && u64::from(width) * u64::from(height) > PIXELS
        })
}

/// The width and height in a KTX2 header.
fn ktx2_size(image: &[u8]) -> Option<(u32, u32)> {
    let header = image.strip_prefix(b"\xabKTX 20\xbb\r\n\x1a\n")?;
    let word = |at: usize| Some(u32::from_le_bytes(*header.get(at..)?.first_chunk()?));
    Some((word(8)?, word(12)?))
}
