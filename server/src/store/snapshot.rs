//! A world's snapshot, which spares a start the journal up to some row.
//!
//! The file is a list of chunks: a little-endian u32 length, a checksum, and that many bytes of
//! zstd-compressed entries. The last entry is [`Entry::End`].

use std::io::{self, Read};
use std::path::Path;

use super::{At, Loader, StoreError, checksum, files};
use crate::authority::Image;
use crate::journal::Entry;

pub(super) const SNAPSHOT: &str = "snapshot";
const EDITS_PER_CHUNK: usize = 1024;

/// How a snapshot relates to the journal.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    /// The last row that it covers.
    pub row: u64,
    /// The size of its entries before compression.
    pub bytes: u64,
    /// Whether it is of format 1, whose order keys may be long enough to make each load slow.
    pub is_outdated: bool,
}

/// Replaces the snapshot, and returns the size of its entries.
pub fn write(folder: &Path, image: Image, row: u64) -> io::Result<u64> {
    let (counters, mut edits) = (image.world.counters(), image.world.edits().peekable());
    let mut records = image.records.into_entries().chain([Entry::End(row)]);

    let mut file = files::SyncingWriter::begin(folder)?;
    let (mut total, mut entries) = (0, Vec::new());
    for index in 0.. {
        entries.clear();
        if edits.peek().is_some() {
            Entry::encode_content(counters, edits.by_ref().take(EDITS_PER_CHUNK), &mut entries);
        } else if let Some(entry) = records.next() {
            entry.encode_into(&mut entries);
        } else {
            break;
        }
        total += entries.len() as u64;
        let packed = zstd::bulk::compress(&entries, 1)?;
        let length = u32::try_from(packed.len()).map_err(io::Error::other)?;
        let sum = checksum(index, &packed);
        file.append(&[&length.to_le_bytes()[..], &sum, &packed].concat())?;
    }
    files::supersede(file.file, &folder.join(SNAPSHOT))?;
    Ok(total)
}

impl Loader {
    /// Takes the bytes of a snapshot's file. `name` is for errors.
    pub fn apply_snapshot(
        &mut self,
        file: impl Read,
        name: impl AsRef<Path>,
    ) -> Result<Extent, StoreError> {
        read_from(file, name.as_ref(), |entry| self.apply(entry))
    }
}

pub(super) fn read_from(
    mut file: impl Read,
    path: &Path,
    mut apply: impl FnMut(Entry) -> Result<(), String>,
) -> Result<Extent, StoreError> {
    let damaged = |cause: &dyn std::fmt::Display| StoreError::damaged(path, cause);
    let (mut index, mut extent) = (0, Extent::default());
    extent.is_outdated = true;
    loop {
        let (mut header, mut packed) = (Vec::new(), Vec::new());
        (&mut file).take(20).read_to_end(&mut header).at(path)?;
        let (length, sum) = header
            .split_first_chunk()
            .ok_or_else(|| damaged(&"it ends early"))?;
        let length = u32::from_le_bytes(*length).into();
        (&mut file).take(length).read_to_end(&mut packed).at(path)?;
        if sum != checksum(index, &packed) {
            let cause = format!("chunk {index} does not match its checksum");
            return Err(damaged(&cause));
        }
        let entries = unpack(&packed).map_err(|error| damaged(&error))?;
        index += 1;
        extent.bytes += entries.len() as u64;
        for entry in Entry::decode_in_pieces(&entries) {
            match entry.map_err(|error| damaged(&error))? {
                Entry::End(row) => return Ok(Extent { row, ..extent }),
                entry => {
                    // Every later snapshot has this entry.
                    extent.is_outdated &= !matches!(entry, Entry::WrittenOff(_));
                    apply(entry).map_err(|cause| damaged(&cause))?;
                }
            }
        }
    }
}

/// A few bytes can claim any size, so a want of memory is an error here and not the process's end.
fn unpack(packed: &[u8]) -> io::Result<Vec<u8>> {
    let size = zstd::zstd_safe::get_frame_content_size(packed).unwrap_or_default();
    let size = size.ok_or_else(|| io::Error::other("a chunk does not give its size"))?;
    let mut entries = Vec::new();
    (entries.try_reserve_exact(size.try_into().unwrap_or(usize::MAX)))
        .map_err(|_| io::Error::other(format!("a chunk claims {size} bytes")))?;
    zstd::bulk::Decompressor::new()?.decompress_to_buffer(packed, &mut entries)?;
    Ok(entries)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chunk_that_claims_more_than_any_memory_is_damage() {
        // zstd's magic, a header with an eight-byte size, and one empty block.
        let size = (1u64 << 62).to_le_bytes();
        let packed = [b"\x28\xb5\x2f\xfd\xc0\0", &size[..], b"\x01\0\0"].concat();
        let length = (packed.len() as u32).to_le_bytes();
        let file = [&length[..], &checksum(0, &packed), &packed].concat();
        let loaded = Loader::new([0; 32]).apply_snapshot(&file[..], SNAPSHOT);
        let error = loaded.map(drop).unwrap_err();
        assert!(error.to_string().contains("a chunk claims"), "{error}");
    }
}
