//! A data folder that holds copies of worlds, read beside the threads that write them.
//!
//! It waits for its reader only between read transactions. What cannot be read is named, and the
//! rest is sent all the same.

mod database;
mod sender;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Seek, Write};
use std::sync::Arc;

use jarvig_protocol::BlobHash;
use jarvig_protocol::wire::BackupPiece;

use self::database::{DatabaseWriter, Layout};
pub use self::sender::BackupSink;
use self::sender::send_file;
use super::folder::{AUDIT_FILE, SECRET_FILE, WORLDS};
use super::folder_world::{BACKUP_MARKER, BLOBS, JOURNAL, SNAPSHOT};
use super::format::{DATA, FORMAT_FILE};
use super::recovery::{SEARCHED_ROWS, describe_rows};
use super::rows::{Cursor, Row};
use super::world_reader::{NamedBlobs, StoredBlob, WorldReader};
use super::{Secrets, StorageBackend, snapshot};
use crate::journal::{Entry, Timeline};

/// What the admin is told beside the files.
#[derive(Default)]
struct Notes {
    warnings: Vec<String>,
    lacking: Vec<String>,
}

impl Notes {
    fn lack(&mut self, world: &str, what: impl std::fmt::Display) {
        self.lacking.push(format!("in the world {world}, {what}"));
    }
}

/// Sends every step that has been acknowledged, in every world if it is for the server's admin.
/// A world's own admin gets that world alone, and a new key: the server's would pose as the others.
pub fn send_backup(
    storage: &dyn StorageBackend,
    own_world: &str,
    is_for_server_admin: bool,
    to: &mut dyn BackupSink,
) -> io::Result<()> {
    let (mut notes, secrets) = (Notes::default(), storage.secrets());
    let server =
        blake3::Hash::from_bytes(blake3::derive_key("JARVIG backup origin 1", &secrets.key));
    let (mut names, mut top) = (vec![own_world.to_owned()], Vec::new());
    let origin = if is_for_server_admin {
        names = (storage.worlds().map_err(io::Error::other)?.into_iter())
            .map(|it| it.name)
            .collect();
        for name in storage.missing().map_err(io::Error::other)? {
            notes.lack(&name, super::missing_world(&name));
        }
        match storage.read_audit() {
            Ok(log) => top.push((AUDIT_FILE, log)),
            Err(error) => notes
                .lacking
                .push(format!("the audit log cannot be read: {error}")),
        }
        top.push((SECRET_FILE, secrets.for_backup().to_text()));
        format!("every world of the server {server}\n")
    } else {
        let warning = "the backup has this world alone, and a key of its own: \
                       only admin.invite can take one in which links keep working";
        notes.warnings.push(warning.into());
        top.push((SECRET_FILE, Secrets::random()?.for_backup().to_text()));
        format!("the world {own_world} of the server {server}\n")
    };
    top.push((FORMAT_FILE, DATA.text()));
    let mut copies = Vec::new();
    for name in names {
        let reader = storage.reader(&name).map_err(io::Error::other);
        match reader.and_then(|it| WorldBackup::plan(&name, it, to, &mut notes)) {
            Ok(copy) => copies.push(copy),
            Err(error) if to.has_left() => return Err(error),
            Err(error) => notes.lack(&name, format_args!("nothing can be read: {error}")),
        }
    }
    let own = copies.iter().find(|it| it.name == own_world);
    let sizes = top
        .iter()
        .map(|(_, text)| text)
        .chain([&origin])
        .map(|it| it.len() as u64);
    to.send(BackupPiece::Begin {
        revision: own.map_or(0, |it| it.revision),
        bytes: sizes.chain(copies.iter().map(WorldBackup::bytes)).sum(),
    })?;
    send_file(to, BackupPiece::ORIGIN_FILE, |out| {
        out.write_all(origin.as_bytes())
    })??;
    for copy in copies {
        copy.send(to, &mut notes)?;
    }
    // These go last, so that no server takes a part of a backup for a data folder.
    for (name, text) in top {
        send_file(to, name, |out| out.write_all(text.as_bytes()))??;
    }
    for warning in notes.warnings {
        tracing::warn!("{warning}");
        to.send(BackupPiece::Warning(warning))?;
    }
    for lack in notes.lacking {
        tracing::error!("a backup is not whole: {lack}");
        to.send(BackupPiece::Lacking(lack))?;
    }
    to.send(BackupPiece::End)
}

/// One world as it was at one revision.
struct WorldBackup {
    name: String,
    reader: Arc<dyn WorldReader>,
    /// With its size.
    snapshot: Option<(File, u64)>,
    last_row: u64,
    revision: u64,
    layout: Layout,
    blobs: BTreeMap<BlobHash, StoredBlob>,
    named: NamedBlobs,
    /// The text of its marker.
    lineage: String,
}

impl WorldBackup {
    fn plan(
        name: &str,
        reader: Arc<dyn WorldReader>,
        to: &dyn BackupSink,
        notes: &mut Notes,
    ) -> io::Result<Self> {
        let (mut named, mut shortfall) = (NamedBlobs::default(), None);
        let (mut timeline, mut repairs) = (Timeline::default(), 0);
        let mut note = |entry: Entry| {
            named.note(&entry);
            match entry {
                Entry::Shortfall(what) => shortfall = Some(what),
                Entry::Base => (shortfall, repairs) = (None, repairs + 1),
                Entry::Timeline(whole) => timeline = whole,
                Entry::Fork(id, revision) => timeline.fork(id, revision),
                _ => {}
            }
        };
        let read_snapshot = || -> io::Result<_> {
            let Some(mut file) = reader.snapshot()? else {
                return Ok(None);
            };
            let extent = snapshot::read_from(BufReader::new(&file), name.as_ref(), |_| Ok(()))
                .map_err(io::Error::other)?;
            let bytes = file.rewind().and_then(|()| file.metadata())?.len();
            Ok(Some(((file, bytes), extent.row)))
        };
        let (snapshot, covered) = read_snapshot()
            .unwrap_or_else(|_| {
                notes.warnings.push(format!(
                    "the snapshot of {name} cannot be read; the journal stands in for it"
                ));
                None
            })
            .unzip();
        let acknowledged = reader.acknowledged().unwrap_or_else(|error| {
            notes.lack(
                name,
                format_args!("{error}, so its journal may have lost its end"),
            );
            None
        });
        let ((last_row, revision), blobs) = (reader.end()?, reader.blobs()?);
        let (mut damaged, mut batch) = (Vec::new(), Vec::new());
        let layout = copy_journal(&*reader, last_row, Layout::default(), io::sink(), |row| {
            if row.is_intact() {
                batch.extend_from_slice(&row.entries);
            } else {
                damaged.push(row.number);
                batch.clear();
            }
            if !row.more {
                Entry::decode_in_pieces(&batch)
                    .flatten()
                    .for_each(&mut note);
                batch.clear();
            }
            !to.has_left()
        })?;
        if !damaged.is_empty() {
            notes.lack(name, describe_rows(&damaged));
        }
        let cut = covered
            .filter(|it| *it > last_row)
            .map(|_| "the journal ends before its snapshot".into());
        if let Some(what) = acknowledged
            .and_then(|it| it.mark.shortfall((last_row, revision)))
            .or(shortfall)
            .or(cut)
        {
            notes.lack(name, what);
        }
        for lost in named.0.iter().filter(|it| !blobs.contains_key(it)) {
            notes.lack(name, format_args!("blob {lost} is missing"));
        }
        // A repair may have lost steps of any age, so the timelines after one count as others.
        let lines = timeline
            .ancestors
            .into_iter()
            .chain([(timeline.id, revision)]);
        let lineage = lines
            .map(|(id, last)| format!("{id:016x}-{repairs} {last}\n"))
            .collect();
        Ok(Self {
            lineage,
            name: name.into(),
            reader,
            snapshot,
            last_row,
            revision,
            layout,
            blobs,
            named,
        })
    }

    fn bytes(&self) -> u64 {
        let snapshot = self.snapshot.as_ref().map_or(0, |(_, bytes)| *bytes);
        snapshot
            + self.layout.bytes()
            + self.lineage.len() as u64
            + self.blobs.values().map(|it| it.bytes).sum::<u64>()
    }

    /// It is an error only if the recipient has gone.
    fn send(self, to: &mut dyn BackupSink, notes: &mut Notes) -> io::Result<()> {
        let (name, world) = (&self.name, format!("{WORLDS}/{}", self.name));
        if let Some((mut file, _)) = self.snapshot
            && let Err(error) = send_file(to, &format!("{world}/{SNAPSHOT}"), |out| {
                io::copy(&mut file, out).map(drop)
            })?
        {
            notes.lack(name, format_args!("the snapshot cannot be read: {error}"));
        }
        let journal = send_file(to, &format!("{world}/{JOURNAL}"), |out| {
            match copy_journal(&*self.reader, self.last_row, self.layout, out, |_| true)?
                == self.layout
            {
                true => Ok(()),
                false => Err(io::Error::other("its old rows have changed meanwhile")),
            }
        })?;
        if let Err(error) = journal {
            notes.lack(name, format_args!("the journal cannot be read: {error}"));
        }
        for hash in self.blobs.into_keys() {
            let sent = match self.reader.open_blob(hash) {
                Ok(mut blob) => send_file(to, &format!("{world}/{BLOBS}/{hash}"), |out| {
                    io::copy(&mut blob, out).map(drop)
                })?,
                Err(error) => Err(error),
            };
            match sent {
                Ok(found) if found == hash.0 => {}
                Ok(_) if self.named.0.contains(&hash) => {
                    notes.lack(name, format_args!("blob {hash} is damaged"))
                }
                Ok(_) => notes.warnings.push(format!(
                    "blob {hash} of {name} is damaged, and nothing names it"
                )),
                Err(error) => notes.lack(name, format_args!("blob {hash} cannot be read: {error}")),
            }
        }
        send_file(to, &format!("{world}/{BACKUP_MARKER}"), |out| {
            out.write_all(self.lineage.as_bytes())
        })?
        .map(drop)
    }
}

/// A damaged row is copied as it is, and one that cannot be read becomes an empty, damaged one.
/// `visit` says whether to go on.
fn copy_journal(
    reader: &dyn WorldReader,
    last_row: u64,
    layout: Layout,
    out: impl Write,
    mut visit: impl FnMut(&Row) -> bool,
) -> io::Result<Layout> {
    let (mut writer, mut rows) = (
        DatabaseWriter::new(out, layout)?,
        Cursor::new(reader, last_row),
    );
    let (mut revision, mut last_found) = (0, 0);
    for number in 1..=last_row {
        if number > last_found + SEARCHED_ROWS {
            break;
        }
        let lost = Row {
            number,
            revision,
            more: false,
            checksum: [0; 16],
            entries: Vec::new(),
        };
        let row = (rows.get(number)?.inspect(|_| last_found = number)).unwrap_or(lost);
        if !visit(&row) {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        revision = row.revision;
        writer.push(&row)?;
    }
    writer.finish()
}
