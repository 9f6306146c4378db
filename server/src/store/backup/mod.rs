//! A data folder that holds copies of worlds, read beside the threads that write them.
//!
//! It waits for its reader only between read transactions. What cannot be read is named, and the
//! rest is sent all the same.

mod sender;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Seek};
use std::sync::Arc;

use jarvig_journal::JOURNAL;
use jarvig_protocol::BlobHash;
use jarvig_protocol::wire::BackupPiece;

pub use self::sender::BackupSink;
use self::sender::{send_copy, send_file};
use super::folder::{AUDIT_FILE, SECRET_FILE, WORLDS};
use super::folder_world::{BACKUP_MARKER, BLOBS};
use super::format::{DATA, FORMAT_FILE};
use super::recovery::{SEARCHED_ROWS, describe_rows};
use super::rows::{Cursor, ROW_BYTES, Row};
use super::snapshot::SNAPSHOT;
use super::world_reader::{NamedBlobs, StoredBlob, WorldReader};
use super::{Secrets, StorageBackend, snapshot};
use crate::journal::{Entry, Records};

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
        names = storage.world_names().map_err(io::Error::other)?;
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
        match reader.and_then(|reader| WorldBackup::plan(&name, reader, to, &mut notes)) {
            Ok(copy) => copies.push(copy),
            Err(error) if to.has_left() => return Err(error),
            Err(error) => notes.lack(&name, format_args!("nothing can be read: {error}")),
        }
    }
    let own = copies.iter().find(|copy| copy.name == own_world);
    let texts = origin.len() + top.iter().map(|(_, text)| text.len()).sum::<usize>();
    to.send(BackupPiece::Begin {
        revision: own.map_or(0, |copy| copy.revision),
        bytes: texts as u64 + copies.iter().map(WorldBackup::bytes).sum::<u64>(),
    })?;
    send_copy(to, BackupPiece::ORIGIN_FILE, origin.as_bytes())??;
    for copy in copies {
        copy.send(to, &mut notes)?;
    }
    // These go last, so that no server takes a part of a backup for a data folder.
    for (name, text) in top {
        send_copy(to, name, text.as_bytes())??;
    }
    for warning in notes.warnings {
        tracing::warn!("{warning}");
        to.send(BackupPiece::Warning(warning))?;
    }
    for lack in notes.lacking {
        tracing::error!("a backup is not whole: {lack}");
        to.send(BackupPiece::Missing(lack))?;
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
    /// The size of its rows as they are sent.
    journal_bytes: u64,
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
        let (mut named, mut records, mut repairs) = (NamedBlobs::default(), Records::default(), 0);
        let mut note = |entry: Entry| {
            named.note(&entry);
            repairs += u32::from(matches!(entry, Entry::Base));
            records.apply(entry);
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
        let snapshot = read_snapshot().unwrap_or_else(|_| {
            let warning =
                format!("the snapshot of {name} cannot be read; the journal stands in for it");
            notes.warnings.push(warning);
            None
        });
        let (snapshot, covered) = snapshot.unzip();
        let acknowledged = reader.acknowledged().unwrap_or_else(|error| {
            let what = format!("{error}, so its journal may have lost its end");
            notes.lack(name, what);
            None
        });
        let ((last_row, revision), blobs) = (reader.end()?, reader.blobs()?);
        let (mut damaged, mut batch) = (Vec::new(), Vec::new());
        let journal_bytes = each_row(&*reader, last_row, |row| {
            if to.has_left() {
                return Err(io::ErrorKind::BrokenPipe.into());
            }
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
            Ok(())
        })?;
        if !damaged.is_empty() {
            notes.lack(name, describe_rows(&damaged));
        }
        let is_cut = covered.is_some_and(|row| row > last_row);
        let cut = is_cut.then(|| "the journal ends before its snapshot".into());
        let shortfall = acknowledged.and_then(|known| known.mark.shortfall((last_row, revision)));
        if let Some(what) = shortfall.or(records.shortfall).or(cut) {
            notes.lack(name, what);
        }
        for lost in named.0.iter().filter(|hash| !blobs.contains_key(hash)) {
            notes.lack(name, format_args!("blob {lost} is missing"));
        }
        // A repair may have lost steps of any age, so the timelines after one count as others.
        let mut timelines = records.timeline.ancestors;
        timelines.push((records.timeline.id, revision));
        let line = |(id, last): (u64, u64)| format!("{id:016x}-{repairs} {last}\n");
        Ok(Self {
            lineage: timelines.into_iter().map(line).collect(),
            name: name.into(),
            reader,
            snapshot,
            last_row,
            revision,
            journal_bytes,
            blobs,
            named,
        })
    }

    fn bytes(&self) -> u64 {
        let snapshot = self.snapshot.as_ref().map_or(0, |(_, bytes)| *bytes);
        let blobs: u64 = self.blobs.values().map(|blob| blob.bytes).sum();
        snapshot + self.journal_bytes + self.lineage.len() as u64 + blobs
    }

    /// It is an error only if the recipient has gone.
    fn send(self, to: &mut dyn BackupSink, notes: &mut Notes) -> io::Result<()> {
        let (name, world) = (&self.name, format!("{WORLDS}/{}", self.name));
        if let Some((file, _)) = self.snapshot
            && let Err(error) = send_copy(to, &format!("{world}/{SNAPSHOT}"), file)?
        {
            notes.lack(name, format_args!("the snapshot cannot be read: {error}"));
        }
        let journal = send_file(to, &format!("{world}/{JOURNAL}"), |out| {
            let bytes = each_row(&*self.reader, self.last_row, |row| row.encode(out))?;
            match bytes == self.journal_bytes {
                true => Ok(()),
                false => Err(io::Error::other("its old rows have changed meanwhile")),
            }
        })?;
        if let Err(error) = journal {
            notes.lack(name, format_args!("the journal cannot be read: {error}"));
        }
        for hash in self.blobs.into_keys() {
            let sent = match self.reader.open_blob(hash) {
                Ok(blob) => send_copy(to, &format!("{world}/{BLOBS}/{hash}"), blob)?,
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
        let marker = format!("{world}/{BACKUP_MARKER}");
        send_copy(to, &marker, self.lineage.as_bytes())?.map(drop)
    }
}

/// Gives the size of the rows as they are sent. A damaged row is visited as it is, and one that
/// cannot be read as an empty, damaged one.
fn each_row(
    reader: &dyn WorldReader,
    last_row: u64,
    mut visit: impl FnMut(&Row) -> io::Result<()>,
) -> io::Result<u64> {
    let mut rows = Cursor::new(reader, last_row);
    let (mut revision, mut last_found, mut bytes) = (0, 0, 0);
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
        let found = rows.get(number)?.inspect(|_| last_found = number);
        let row = found
            .filter(|row| row.entries.len() <= ROW_BYTES)
            .unwrap_or(lost);
        visit(&row)?;
        revision = row.revision;
        bytes += row.encoded_len() as u64;
    }
    Ok(bytes)
}
