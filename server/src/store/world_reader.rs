//! All that is stored of one world, for reading without loading it: to back it up, to copy it, or
//! to see which blobs it needs.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use jarvig_protocol::BlobHash;
use jarvig_world::Template;

use super::loader::blobs_named_by;
use super::rows::{Row, Rows, read_batches};
use super::watermark::Acknowledged;
use super::{StoreError, first_batch};
use crate::journal::{Entry, StepRecord};
use crate::system::{random, unix_millis};

#[derive(Clone, Copy)]
pub struct StoredBlob {
    pub bytes: u64,
    pub time: SystemTime,
}

/// A snapshot is stored after its rows, and a row after its blobs. So whoever looks at the three
/// in that order, beside a writer, finds all that each rests on.
pub trait WorldReader: Rows {
    /// The file stays as it is when a newer snapshot takes its place.
    fn snapshot(&self) -> io::Result<Option<File>>;
    fn blobs(&self) -> io::Result<BTreeMap<BlobHash, StoredBlob>>;
    fn open_blob(&self, hash: BlobHash) -> io::Result<Box<dyn Read>>;

    /// What is known from outside the journal of how far it reached. Read it before the rows.
    fn acknowledged(&self) -> io::Result<Option<Acknowledged>> {
        Ok(None)
    }

    /// Whether it is a backup or a copy made by hand that no server has loaded yet, so that its
    /// invites may have been revoked in the original.
    fn is_foreign(&self) -> bool {
        false
    }

    /// Another reading of a damaged journal, which may have rows that the plain one lacks.
    fn salvage(&self, _scratch: &Path) -> Option<Box<dyn Rows>> {
        None
    }
}

/// The blobs that any step has given an asset: an undo may want any back.
#[derive(Default)]
pub struct NamedBlobs(pub BTreeSet<BlobHash>);

impl NamedBlobs {
    pub fn note(&mut self, entry: &Entry) {
        match entry {
            Entry::Step(StepRecord { edits, .. }) | Entry::Content(_, edits) => {
                self.0.extend(blobs_named_by(edits));
            }
            Entry::WrittenOff(blobs) => {
                for hash in blobs {
                    self.0.remove(hash);
                }
            }
            _ => {}
        }
    }
}

impl dyn WorldReader {
    /// The last row's number and revision, unless the journal lacks what was acknowledged.
    fn whole_end(&self) -> io::Result<(u64, u64)> {
        let (acknowledged, end) = (self.acknowledged()?, self.end()?);
        match acknowledged.and_then(|known| known.mark.shortfall(end)) {
            Some(shortfall) => Err(io::Error::other(shortfall)),
            None => Ok(end),
        }
    }

    /// The blobs that no step names, and that have been stored for at least `age`.
    pub fn unnamed_blobs(&self, age: Duration) -> io::Result<BTreeMap<BlobHash, StoredBlob>> {
        let mut named = NamedBlobs::default();
        read_batches(self, (0, self.whole_end()?.0), |batch| {
            for piece in Entry::decode_in_pieces(batch) {
                named.note(&piece.map_err(|error| error.to_string())?);
            }
            Ok(())
        })?;
        let (NamedBlobs(named), mut blobs) = (named, self.blobs()?);
        blobs.retain(|hash, blob| {
            !named.contains(hash) && blob.time.elapsed().unwrap_or_default() >= age
        });
        Ok(blobs)
    }
}

pub fn template_named(name: &str) -> Result<Template, String> {
    match name {
        "bootstrap" => Ok(Template::Bootstrap),
        "empty" => Ok(Template::Empty),
        "courtyard" => Ok(Template::Courtyard),
        "village" => Ok(Template::Village),
        _ => Err("the templates are bootstrap, empty, courtyard and village".into()),
    }
}

/// A new world, before it is stored.
pub struct NewWorld {
    rows: Vec<Row>,
    blobs: BTreeMap<BlobHash, Vec<u8>>,
}

impl NewWorld {
    pub fn new(template: Template) -> Result<Self, StoreError> {
        let batch = first_batch(template, random()?, unix_millis()).map_err(io::Error::other)?;
        let blobs = template.blobs().into_iter();
        Ok(Self {
            rows: Row::of_batch(&batch, 0, 1),
            blobs: blobs.map(|bytes| (BlobHash::of(&bytes), bytes)).collect(),
        })
    }
}

impl Rows for NewWorld {
    fn end(&self) -> io::Result<(u64, u64)> {
        Ok((self.rows.len() as u64, 1))
    }

    fn page(&self, first: u64, _last: u64) -> io::Result<Vec<Row>> {
        Ok((self.rows.iter().filter(|row| row.number == first).cloned()).collect())
    }
}

impl WorldReader for NewWorld {
    fn snapshot(&self) -> io::Result<Option<File>> {
        Ok(None)
    }

    fn blobs(&self) -> io::Result<BTreeMap<BlobHash, StoredBlob>> {
        let time = SystemTime::now();
        let stored = |(hash, blob): (&BlobHash, &Vec<u8>)| {
            let bytes = blob.len() as u64;
            (*hash, StoredBlob { bytes, time })
        };
        Ok(self.blobs.iter().map(stored).collect())
    }

    fn open_blob(&self, hash: BlobHash) -> io::Result<Box<dyn Read>> {
        let bytes = self.blobs.get(&hash).ok_or(io::ErrorKind::NotFound)?;
        Ok(Box::new(io::Cursor::new(bytes.clone())))
    }
}

/// A world as it is now, without its users.
pub struct WorldCopy {
    original: Arc<dyn WorldReader>,
    snapshot: Option<File>,
    /// It follows the original's last.
    row: Row,
}

impl WorldCopy {
    pub fn of(original: Arc<dyn WorldReader>) -> Result<Self, StoreError> {
        let (snapshot, (last, revision)) = (original.snapshot()?, original.whole_end()?);
        let row = Row::of_batch(&Entry::encode_all(&[Entry::Copied]), last, revision).remove(0);
        Ok(Self {
            original,
            snapshot,
            row,
        })
    }
}

impl Rows for WorldCopy {
    fn end(&self) -> io::Result<(u64, u64)> {
        Ok((self.row.number, self.row.revision))
    }

    fn page(&self, first: u64, last: u64) -> io::Result<Vec<Row>> {
        match first < self.row.number {
            true => self.original.page(first, last.min(self.row.number - 1)),
            false => Ok(vec![self.row.clone()]),
        }
    }
}

impl WorldReader for WorldCopy {
    fn snapshot(&self) -> io::Result<Option<File>> {
        self.snapshot.as_ref().map(File::try_clone).transpose()
    }

    fn blobs(&self) -> io::Result<BTreeMap<BlobHash, StoredBlob>> {
        self.original.blobs()
    }

    fn open_blob(&self, hash: BlobHash) -> io::Result<Box<dyn Read>> {
        self.original.open_blob(hash)
    }
}
