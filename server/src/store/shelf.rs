//! All that is stored of one world, for reading without loading it: to back it up, to copy it, or
//! to see which blobs it needs.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read};
use std::time::{Duration, SystemTime};

use jarvig_protocol::{BlobHash, builtin};
use jarvig_world::Template;

use super::loader::blobs_named_by;
use super::rows::{Row, Rows, read_batches};
use super::{Entry, StepRecord, first_batch, random};
use crate::host::unix_millis;

#[derive(Clone, Copy)]
pub struct StoredBlob {
    pub bytes: u64,
    pub time: SystemTime,
}

/// A snapshot is stored after its rows, and a row after its blobs. So whoever looks at the three
/// in that order, beside a writer, finds all that each rests on.
pub trait Shelf: Rows {
    /// The file stays as it is when a newer snapshot takes its place.
    fn snapshot(&self) -> io::Result<Option<File>>;
    fn blobs(&self) -> io::Result<BTreeMap<BlobHash, StoredBlob>>;
    fn open_blob(&self, hash: BlobHash) -> io::Result<Box<dyn Read>>;
}

impl dyn Shelf {
    /// The blobs that any step up to this row has given an asset: an undo may want any back.
    pub fn named_blobs(
        &self,
        last: u64,
        is_unwanted: impl Fn() -> bool,
    ) -> io::Result<BTreeSet<BlobHash>> {
        let mut named = BTreeSet::new();
        read_batches(self, (0, last), |batch| {
            if is_unwanted() {
                return Err("the reader has left".into());
            }
            for piece in Entry::decode_in_pieces(batch) {
                if let Entry::Step(StepRecord { edits, .. }) | Entry::Content(_, edits) =
                    piece.map_err(|it| it.to_string())?
                {
                    named.extend(blobs_named_by(&edits));
                }
            }
            Ok(())
        })?;
        named.retain(|hash| builtin::blob(*hash).is_none());
        Ok(named)
    }

    /// The blobs that no step names, and that have been stored for at least `age`.
    pub fn unnamed_blobs(&self, age: Duration) -> io::Result<BTreeMap<BlobHash, StoredBlob>> {
        let (named, mut blobs) = (self.named_blobs(self.end()?.0, || false)?, self.blobs()?);
        blobs.retain(|hash, it| {
            !named.contains(hash) && it.time.elapsed().unwrap_or_default() >= age
        });
        Ok(blobs)
    }
}

/// A new world, before it is stored.
pub struct Seedling {
    rows: Vec<Row>,
    blobs: BTreeMap<BlobHash, Vec<u8>>,
}

impl Seedling {
    pub fn new(template: Template) -> io::Result<Self> {
        let batch = first_batch(template, random()?, unix_millis()).map_err(io::Error::other)?;
        let blobs = template.blobs().into_iter();
        Ok(Self {
            rows: Row::of_batch(&batch, 0, 1),
            blobs: blobs.map(|bytes| (BlobHash::of(&bytes), bytes)).collect(),
        })
    }
}

impl Rows for Seedling {
    fn end(&self) -> io::Result<(u64, u64)> {
        Ok((self.rows.len() as u64, 1))
    }

    fn page(&self, first: u64, _last: u64) -> io::Result<Vec<Row>> {
        Ok((self.rows.iter().filter(|it| it.number == first).cloned()).collect())
    }

    fn last_row_of(&self, _revision: u64) -> io::Result<u64> {
        Ok(self.rows.len() as u64)
    }
}

impl Shelf for Seedling {
    fn snapshot(&self) -> io::Result<Option<File>> {
        Ok(None)
    }

    fn blobs(&self) -> io::Result<BTreeMap<BlobHash, StoredBlob>> {
        let time = SystemTime::now();
        let sizes = self.blobs.iter().map(|(hash, it)| (*hash, it.len() as u64));
        Ok((sizes.map(|(hash, bytes)| (hash, StoredBlob { bytes, time }))).collect())
    }

    fn open_blob(&self, hash: BlobHash) -> io::Result<Box<dyn Read>> {
        let bytes = self.blobs.get(&hash).ok_or(io::ErrorKind::NotFound)?;
        Ok(Box::new(io::Cursor::new(bytes.clone())))
    }
}
