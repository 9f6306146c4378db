//! Reading SQLite's log past a damaged frame.
//!
//! Each frame's checksum covers all before it, so one flipped bit makes SQLite drop every later
//! commit. Our rows have checksums of their own, which makes it safe to have SQLite read a copy of
//! the log whose checksums are made anew. The layout is that of
//! <https://www.sqlite.org/fileformat2.html#walformat>.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::Path;

use super::journal::{SqliteRows, log_of};

const PAGE_BYTES: usize = 4096;
const FRAME_HEADER_BYTES: usize = 24;
/// It says that the checksums are of little-endian words.
const MAGIC: u32 = 0x377f_0682;
const VERSION: u32 = 3_007_000;

/// Copies a journal into `scratch`, with as much of its log as is there.
pub(super) fn salvage(journal: &Path, scratch: &Path) -> io::Result<SqliteRows> {
    let copy = scratch.join("salvaged.sqlite");
    let mut log = BufReader::new(File::open(log_of(journal))?);
    let mut header = [0; 32];
    log.read_exact(&mut header)?;
    fs::copy(journal, &copy)?;
    let mut out = BufWriter::new(File::create(log_of(&copy))?);
    let start = [MAGIC, VERSION, PAGE_BYTES as u32].map(u32::to_be_bytes);
    header[..12].copy_from_slice(start.as_flattened());
    let mut sums = add([0, 0], &header[..24]);
    header[24..].copy_from_slice(sums.map(u32::to_be_bytes).as_flattened());
    out.write_all(&header)?;

    let (salts, mut frame) = (&header[16..24], [0; FRAME_HEADER_BYTES + PAGE_BYTES]);
    // A frame from before the log was last begun anew differs in both salts.
    while log.read_exact(&mut frame).is_ok()
        && (frame[8..12] == salts[..4] || frame[12..16] == salts[4..])
    {
        sums = add(add(sums, &frame[..8]), &frame[FRAME_HEADER_BYTES..]);
        frame[8..16].copy_from_slice(salts);
        frame[16..24].copy_from_slice(sums.map(u32::to_be_bytes).as_flattened());
        out.write_all(&frame)?;
    }
    out.flush()?;
    Ok(SqliteRows::new(copy))
}

fn add([mut first, mut second]: [u32; 2], bytes: &[u8]) -> [u32; 2] {
    for words in bytes.as_chunks::<4>().0.as_chunks::<2>().0 {
        let [a, b] = words.map(u32::from_le_bytes);
        first = first.wrapping_add(a).wrapping_add(second);
        second = second.wrapping_add(b).wrapping_add(first);
    }
    [first, second]
}
