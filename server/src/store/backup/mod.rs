//! A copy of the data folder, read beside the thread that writes it.
//!
//! It writes nothing on this machine, and waits for its reader only between read transactions.

mod database;

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use jarvig_protocol::BlobHash;
use jarvig_protocol::wire::BackupPiece;

use super::journal::JournalReader;
use super::world::{BACKUP_MARKER, BLOBS, JOURNAL, SNAPSHOT};
use super::{BlobStore, files, snapshot};
use database::{DatabaseWriter, Layout};

/// Where the pieces of a backup go.
pub trait Recipient {
    /// May block for any length of time.
    fn send(&mut self, piece: BackupPiece) -> io::Result<()>;
    /// Whether further work would be wasted.
    fn has_left(&self) -> bool;
}

/// What backups are made from.
pub struct BackupSource {
    /// The files at the top of the data folder, by name.
    pub(super) top: Vec<(&'static str, String)>,
    /// The world's folder, and its path within the data folder.
    pub(super) world: (PathBuf, String),
    pub(super) blobs: Arc<BlobStore>,
}

impl BackupSource {
    /// Sends the world as it is at the call, with every step that has been acknowledged.
    ///
    /// A snapshot is written after its rows, and a row after its blobs. So looking at the three in
    /// that order finds all that each rests on.
    pub fn send(&self, to: &mut dyn Recipient) -> io::Result<()> {
        let (folder, world) = &self.world;
        let mut warnings = Vec::new();
        let snapshot = self.open_snapshot(&mut warnings)?;
        let journal = JournalReader::open(&folder.join(JOURNAL))?;
        let blobs = self.blobs.list()?;

        let layout = copy_journal(&journal, Layout::default(), io::sink(), || to.has_left())?;
        let snapshot_bytes = snapshot.as_ref().map(File::metadata).transpose()?;
        let sizes = (self.top.iter().map(|(_, text)| text.len() as u64))
            .chain(snapshot_bytes.map(|file| file.len()))
            .chain([layout.bytes()]);
        let mut bytes = sizes.sum();
        for hash in &blobs {
            bytes += self.open_blob(*hash)?.metadata()?.len();
        }
        let revision = journal.revision;
        to.send(BackupPiece::Begin { revision, bytes })?;

        if let Some(mut file) = snapshot {
            send_file(to, format!("{world}/{SNAPSHOT}"), |out| {
                io::copy(&mut file, out).map(drop)
            })?;
        }
        send_file(to, format!("{world}/{JOURNAL}"), |out| {
            if copy_journal(&journal, layout, out, || false)? != layout {
                return Err(io::Error::other("the journal's old rows have changed"));
            }
            Ok(())
        })?;
        drop(journal);
        self.send_blobs(&blobs, to, &mut warnings)?;
        send_file(to, format!("{world}/{BACKUP_MARKER}"), |_| Ok(()))?;
        // These go last, so that no server takes a part of a backup for a data folder.
        for (name, text) in &self.top {
            send_file(to, (*name).into(), |out| out.write_all(text.as_bytes()))?;
        }
        for warning in warnings {
            tracing::warn!("{warning}");
            to.send(BackupPiece::Warning(warning))?;
        }
        to.send(BackupPiece::End)
    }

    /// An open file stays as it is when a newer snapshot takes its name.
    fn open_snapshot(&self, warnings: &mut Vec<String>) -> io::Result<Option<File>> {
        let path = self.world.0.join(SNAPSHOT);
        let file = match files::open_whole(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            file => file?,
        };
        if snapshot::read(&path, |_| Ok(())).is_err() {
            let warning = "the server's snapshot is damaged; the backup is complete without it";
            warnings.push(warning.into());
            return Ok(None);
        }
        Ok(Some(file))
    }

    fn open_blob(&self, hash: BlobHash) -> io::Result<File> {
        let unreadable = |error: io::Error| {
            io::Error::other(format!("cannot read blob {hash}: {}", error.kind()))
        };
        File::open(self.blobs.path(hash)).map_err(unreadable)
    }

    /// One damaged texture is no reason to go without a backup of all the rest.
    fn send_blobs(
        &self,
        blobs: &BTreeSet<BlobHash>,
        to: &mut dyn Recipient,
        warnings: &mut Vec<String>,
    ) -> io::Result<()> {
        for &hash in blobs {
            let path = format!("{}/{BLOBS}/{hash}", self.world.1);
            let copy =
                |out: &mut FileSender<'_>| io::copy(&mut self.open_blob(hash)?, out).map(drop);
            if send_file(to, path, copy)? != hash.0 {
                warnings.push(format!(
                    "blob {hash} is damaged on the server, and so in the backup: \
                     import its model again"
                ));
            }
        }
        Ok(())
    }
}

fn copy_journal(
    journal: &JournalReader,
    layout: Layout,
    out: impl Write,
    is_unwanted: impl Fn() -> bool,
) -> io::Result<Layout> {
    let (mut writer, mut next) = (DatabaseWriter::new(out, layout)?, 1);
    while next <= journal.last_row {
        if is_unwanted() {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        for row in journal.rows_from(next)? {
            writer.push(&row)?;
            next = row.number + 1;
        }
    }
    writer.finish()
}

/// Returns the file's hash.
fn send_file(
    to: &mut dyn Recipient,
    path: String,
    write: impl FnOnce(&mut FileSender<'_>) -> io::Result<()>,
) -> io::Result<[u8; 32]> {
    to.send(BackupPiece::File(path))?;
    let mut file = FileSender {
        to,
        data: Vec::new(),
        hasher: blake3::Hasher::new(),
    };
    write(&mut file)?;
    file.flush()?;
    let hash = file.hasher.finalize().into();
    file.to.send(BackupPiece::Hash(hash))?;
    Ok(hash)
}

struct FileSender<'a> {
    to: &'a mut dyn Recipient,
    data: Vec<u8>,
    hasher: blake3::Hasher,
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
        if self.data.is_empty() {
            return Ok(());
        }
        self.hasher.update(&self.data);
        (self.to).send(BackupPiece::Data(std::mem::take(&mut self.data)))
    }
}
