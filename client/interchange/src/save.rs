//! Writing a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

use jarvig_protocol::BlobHash;

/// Gives the bytes of a mesh or texture. Its error ends the export, and is passed on as it is.
pub type Fetch<'a> = &'a mut dyn FnMut(BlobHash) -> io::Result<Arc<[u8]>>;

/// Called often while a file is written. Its error ends the export, and is passed on as it is.
pub type CancelCheck<'a> = &'a dyn Fn() -> io::Result<()>;

/// A file whose writes fail once the export is cancelled.
pub(crate) struct Cancellable<'a>(&'a File, CancelCheck<'a>);

impl Write for Cancellable<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        const STRIDE_BYTES: usize = 4 << 20;
        (self.1)()?;
        self.0.write(&bytes[..bytes.len().min(STRIDE_BYTES)])
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Puts what `write` writes at `path`, once all of it is on the disk. A file that is there keeps
/// its permissions, and a link to it stays a link.
///
/// `write` should wait for nothing: a process that is killed meanwhile leaves the temporary file.
pub(crate) fn save(
    path: &Path,
    check_cancelled: CancelCheck<'_>,
    write: impl FnOnce(&mut BufWriter<Cancellable<'_>>) -> io::Result<()>,
) -> io::Result<()> {
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let old = fs::metadata(&path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(io::Error::other(
            "something that is not a regular file has that name",
        ));
    }
    let mut builder = tempfile::Builder::new();
    // Made like any other file, where the default would be for its owner alone.
    let file =
        (builder.prefix(".jarvig-")).make_in(folder_of(&path), |new| File::create_new(new))?;
    let mut out = BufWriter::with_capacity(1 << 16, Cancellable(file.as_file(), check_cancelled));
    write(&mut out)?;
    let Cancellable(written, _) = out.into_inner()?;
    if let Some(old) = old {
        // Some file systems have no permissions to keep.
        written.set_permissions(old.permissions()).ok();
    }
    written.sync_all()?;
    check_cancelled()?;
    file.persist(&path)?;
    Ok(())
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    let parent = path.parent().filter(|&folder| folder != "");
    parent.unwrap_or(Path::new("."))
}
