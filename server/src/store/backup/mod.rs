//! A data folder that holds copies of worlds, read beside the threads that write them.
//!
//! It waits for its reader only between read transactions.

mod database;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Seek, Write};
use std::sync::Arc;

use jarvig_protocol::BlobHash;
use jarvig_protocol::wire::BackupPiece;

use super::folder::{WORLDS, top_files};
use super::folder_world::{BACKUP_MARKER, BLOBS, JOURNAL, SNAPSHOT};
use super::rows::checked_rows;
use super::shelf::{Shelf, StoredBlob};
use super::{Depot, random, snapshot};
use database::{DatabaseWriter, Layout};

/// Where the pieces of a backup go.
pub trait Recipient {
    /// May block for any length of time.
    fn send(&mut self, piece: BackupPiece) -> io::Result<()>;
    /// Whether further work would be wasted.
    fn has_left(&self) -> bool;
}

/// Sends every step that has been acknowledged, in every world if it is for the server's admin.
/// A world's own admin gets that world alone, and a new secret: the server's opens the others.
pub fn send_backup(
    depot: &dyn Depot,
    own_world: &str,
    is_for_server_admin: bool,
    to: &mut dyn Recipient,
) -> io::Result<()> {
    let mut warnings = Vec::new();
    let (names, top) = if is_for_server_admin {
        let worlds = depot.worlds().map_err(io::Error::other)?.into_iter();
        (
            worlds.map(|it| it.name).collect(),
            top_files(depot.secret()),
        )
    } else {
        let warning = "the backup has this world alone, and a key of its own: \
                       only admin.invite can take one in which links keep working";
        warnings.push(warning.into());
        (vec![own_world.to_owned()], top_files(random()?))
    };
    let mut copies = Vec::new();
    for name in names {
        let shelf = depot.shelf(&name).map_err(io::Error::other)?;
        let failed = |error| io::Error::other(format!("in the world {name}, {error}"));
        copies.push(WorldCopy::plan(&name, shelf, to, &mut warnings).map_err(failed)?);
    }
    let own = copies.iter().find(|it| it.name == own_world);
    let sizes = top.iter().map(|(_, text)| text.len() as u64);
    to.send(BackupPiece::Begin {
        revision: own.map_or(0, |it| it.revision),
        bytes: sizes.chain(copies.iter().map(WorldCopy::bytes)).sum(),
    })?;
    for copy in copies {
        copy.send(to, &mut warnings)?;
    }
    // These go last, so that no server takes a part of a backup for a data folder.
    for (name, text) in top {
        send_file(to, name.into(), |out| out.write_all(text.as_bytes()))?;
    }
    for warning in warnings {
        tracing::warn!("{warning}");
        to.send(BackupPiece::Warning(warning))?;
    }
    to.send(BackupPiece::End)
}

/// One world as it was at one revision.
struct WorldCopy {
    name: String,
    shelf: Arc<dyn Shelf>,
    /// With its size.
    snapshot: Option<(File, u64)>,
    last_row: u64,
    revision: u64,
    layout: Layout,
    blobs: BTreeMap<BlobHash, StoredBlob>,
}

impl WorldCopy {
    fn plan(
        name: &str,
        shelf: Arc<dyn Shelf>,
        to: &dyn Recipient,
        warnings: &mut Vec<String>,
    ) -> io::Result<Self> {
        let mut snapshot = None;
        if let Some(mut file) = shelf.snapshot()? {
            if snapshot::read_from(BufReader::new(&file), name.as_ref(), |_| Ok(())).is_ok() {
                let bytes = file.rewind().and_then(|()| file.metadata())?.len();
                snapshot = Some((file, bytes));
            } else {
                let warning =
                    format!("the snapshot of {name} is damaged; the backup is complete without it");
                warnings.push(warning);
            }
        }
        let ((last_row, revision), blobs) = (shelf.end()?, shelf.blobs()?);
        let named = shelf.named_blobs(last_row, || to.has_left())?;
        if let Some(lost) = named.iter().find(|it| !blobs.contains_key(it)) {
            return Err(io::Error::other(format!(
                "cannot read blob {lost}: it is missing"
            )));
        }
        let layout = copy_journal(&*shelf, last_row, Layout::default(), io::sink(), || {
            to.has_left()
        })?;
        Ok(Self {
            name: name.into(),
            shelf,
            snapshot,
            last_row,
            revision,
            layout,
            blobs,
        })
    }

    fn bytes(&self) -> u64 {
        let snapshot = self.snapshot.as_ref().map_or(0, |(_, bytes)| *bytes);
        snapshot + self.layout.bytes() + self.blobs.values().map(|it| it.bytes).sum::<u64>()
    }

    fn send(self, to: &mut dyn Recipient, warnings: &mut Vec<String>) -> io::Result<()> {
        let world = format!("{WORLDS}/{}", self.name);
        if let Some((mut file, _)) = self.snapshot {
            send_file(to, format!("{world}/{SNAPSHOT}"), |out| {
                io::copy(&mut file, out).map(drop)
            })?;
        }
        send_file(to, format!("{world}/{JOURNAL}"), |out| {
            if copy_journal(&*self.shelf, self.last_row, self.layout, out, || false)? != self.layout
            {
                return Err(io::Error::other("the journal's old rows have changed"));
            }
            Ok(())
        })?;
        for hash in self.blobs.into_keys() {
            let unreadable = |error| io::Error::other(format!("cannot read blob {hash}: {error}"));
            let mut blob = self.shelf.open_blob(hash).map_err(unreadable)?;
            let copy = |out: &mut FileSender<'_>| io::copy(&mut blob, out).map(drop);
            // One damaged texture is no reason to go without a backup of all the rest.
            if send_file(to, format!("{world}/{BLOBS}/{hash}"), copy)? != hash.0 {
                warnings.push(format!(
                    "blob {hash} of {} is damaged on the server, and so in the backup: \
                     import its model again",
                    self.name
                ));
            }
        }
        send_file(to, format!("{world}/{BACKUP_MARKER}"), |_| Ok(())).map(drop)
    }
}

fn copy_journal(
    shelf: &dyn Shelf,
    last_row: u64,
    layout: Layout,
    out: impl Write,
    is_unwanted: impl Fn() -> bool,
) -> io::Result<Layout> {
    let mut writer = DatabaseWriter::new(out, layout)?;
    for row in checked_rows(shelf, 0, last_row) {
        if is_unwanted() {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        writer.push(&row?)?;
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
