//! A backup's files as pieces, without those that the recipient has.

use std::io::{self, Write};

use jarvig_protocol::wire::BackupPiece;

/// Where the pieces of a backup go.
pub trait BackupSink {
    /// May block for any length of time.
    fn send(&mut self, piece: BackupPiece) -> io::Result<()>;
    /// Whether it has the data with this [key](BackupPiece::key).
    fn has(&self, key: &[u8; 16]) -> bool;
    /// Whether further work would be wasted.
    fn has_left(&self) -> bool;
}

/// Gives the hash of the whole file. The inner error is that of `write`, after which the file ends
/// where it is; the outer one says that the recipient has gone.
pub(super) fn send_file(
    to: &mut dyn BackupSink,
    path: &str,
    write: impl FnOnce(&mut FileSender<'_>) -> io::Result<()>,
) -> io::Result<io::Result<[u8; 32]>> {
    to.send(BackupPiece::File(path.into()))?;
    let mut file = FileSender {
        to,
        path,
        data: Vec::new(),
        whole: blake3::Hasher::new(),
        sent: blake3::Hasher::new(),
    };
    let written = write(&mut file);
    file.flush()?;
    file.to
        .send(BackupPiece::Hash(file.sent.finalize().into()))?;
    Ok(written.map(|()| file.whole.finalize().into()))
}

/// Likewise, for a file that holds these bytes.
pub(super) fn send_copy(
    to: &mut dyn BackupSink,
    path: &str,
    mut bytes: impl io::Read,
) -> io::Result<io::Result<[u8; 32]>> {
    send_file(to, path, |out| io::copy(&mut bytes, out).map(drop))
}

pub(super) struct FileSender<'a> {
    to: &'a mut dyn BackupSink,
    path: &'a str,
    data: Vec<u8>,
    whole: blake3::Hasher,
    sent: blake3::Hasher,
}

impl Write for FileSender<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.data.len() == BackupPiece::DATA_BYTES {
            self.flush()?;
        }
        let count = bytes.len().min(BackupPiece::DATA_BYTES - self.data.len());
        self.data.extend_from_slice(&bytes[..count]);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        let data = std::mem::take(&mut self.data);
        if data.is_empty() {
            return Ok(());
        }
        let key = BackupPiece::key(self.path, self.whole.count(), &data);
        self.whole.update(&data);
        if self.to.has(&key) {
            return self.to.send(BackupPiece::Kept(key));
        }
        self.sent.update(&data);
        self.to.send(BackupPiece::Data(data))
    }
}
