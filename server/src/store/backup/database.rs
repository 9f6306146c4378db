//! Writes a journal's SQLite file from front to back, as a stream.
//!
//! SQLite's own ways to copy a database need room on the server's disk, and one read transaction
//! for as long as the copy takes, during which the log cannot be cut back. Rows never change, so
//! they can instead be read a few at a time and laid out anew. The layout is that of
//! <https://www.sqlite.org/fileformat2.html>, which SQLite keeps stable.

use std::io::{self, Write};

use crate::store::journal::SCHEMA;
use crate::store::rows::Row;

const PAGE_BYTES: usize = 4096;
/// SQLite takes its locks on the bytes at 1 GiB, so their page stays unused.
const LOCK_PAGE: u32 = (1 << 30) / PAGE_BYTES as u32 + 1;
/// The children of an interior page. One more fits, whatever the size of the keys.
const CHILDREN: usize = 256;
const LEAF: u8 = 13;
const INTERIOR: u8 = 5;
const LEAF_HEADER_BYTES: usize = 8;

/// What the first page says of the others. It depends on the rows alone, so a dry run finds it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    root: u32,
    pages: u32,
}

impl Layout {
    pub fn bytes(self) -> u64 {
        u64::from(self.pages) * PAGE_BYTES as u64
    }
}

/// A page, and the last row in it or below it.
type Child = (u32, u64);

pub struct DatabaseWriter<W> {
    out: W,
    pages: u32,
    /// The cells of the leaf that is being filled, and the room that they take.
    cells: Vec<Vec<u8>>,
    cell_bytes: usize,
    last_row: u64,
    /// The pages that have no parent yet, leaves first.
    levels: Vec<Vec<Child>>,
}

impl<W: Write> DatabaseWriter<W> {
    pub fn new(mut out: W, layout: Layout) -> io::Result<Self> {
        out.write_all(&first_page(layout))?;
        Ok(Self {
            out,
            pages: 1,
            cells: Vec::new(),
            cell_bytes: 0,
            last_row: 0,
            levels: Vec::new(),
        })
    }

    /// Rows must come in order.
    pub fn push(&mut self, row: &Row) -> io::Result<()> {
        let record = record(&[
            // The column that is the table's key is stored as NULL.
            (0, &[]),
            (6, &row.revision.to_be_bytes()),
            (8 + u64::from(row.more), &[]),
            blob(&row.checksum),
            blob(&row.entries),
        ]);
        let (local, overflow) = record.split_at(local_bytes(record.len()));
        let mut cell = leaf_cell(row.number, record.len(), local);
        if !overflow.is_empty() {
            cell.extend(after(self.pages).to_be_bytes());
            self.write_overflow(overflow)?;
        }
        if LEAF_HEADER_BYTES + self.cell_bytes + cell.len() + 2 > PAGE_BYTES {
            self.write_leaf()?;
        }
        self.cell_bytes += cell.len() + 2;
        self.cells.push(cell);
        self.last_row = row.number;
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<Layout> {
        self.write_leaf()?;
        let mut level = 0;
        loop {
            let children = std::mem::take(&mut self.levels[level]);
            if let [(root, _)] = children[..] {
                let pages = self.pages;
                return Ok(Layout { root, pages });
            }
            self.write_interior(level, &children)?;
            level += 1;
        }
    }

    fn write_overflow(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            let (piece, rest) = bytes.split_at(bytes.len().min(PAGE_BYTES - 4));
            let next = match rest {
                [] => 0,
                _ => after(after(self.pages)),
            };
            let mut page = [0; PAGE_BYTES];
            page[..4].copy_from_slice(&next.to_be_bytes());
            page[4..][..piece.len()].copy_from_slice(piece);
            self.write_page(&page)?;
            bytes = rest;
        }
        Ok(())
    }

    fn write_leaf(&mut self) -> io::Result<()> {
        let cells = std::mem::take(&mut self.cells);
        self.cell_bytes = 0;
        let page = self.write_page(&tree_page(&[], &cells, None))?;
        self.adopt(0, (page, self.last_row))
    }

    fn write_interior(&mut self, level: usize, children: &[Child]) -> io::Result<()> {
        let Some((&(rightmost, last_row), others)) = children.split_last() else {
            return Err(io::Error::other("a page has no children"));
        };
        let cell = |&(page, row): &Child| {
            let mut cell = page.to_be_bytes().to_vec();
            put_varint(row, &mut cell);
            cell
        };
        let cells: Vec<_> = others.iter().map(cell).collect();
        let page = self.write_page(&tree_page(&[], &cells, Some(rightmost)))?;
        self.adopt(level + 1, (page, last_row))
    }

    /// Two children are always held back, since the level's last parent may not have fewer.
    fn adopt(&mut self, level: usize, child: Child) -> io::Result<()> {
        if level == self.levels.len() {
            self.levels.push(Vec::new());
        }
        self.levels[level].push(child);
        if self.levels[level].len() == CHILDREN + 2 {
            let children: Vec<_> = self.levels[level].drain(..CHILDREN).collect();
            self.write_interior(level, &children)?;
        }
        Ok(())
    }

    fn write_page(&mut self, page: &[u8; PAGE_BYTES]) -> io::Result<u32> {
        if self.pages >= u32::MAX - 2 {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        if self.pages + 1 == LOCK_PAGE {
            self.out.write_all(&[0; PAGE_BYTES])?;
        }
        self.out.write_all(page)?;
        self.pages = after(self.pages);
        Ok(self.pages)
    }
}

fn after(page: u32) -> u32 {
    page.saturating_add(if page == LOCK_PAGE - 1 { 2 } else { 1 })
}

/// The file's header, and the schema.
fn first_page(Layout { root, pages }: Layout) -> [u8; PAGE_BYTES] {
    let mut header = b"SQLite format 3\0".to_vec();
    header.extend((PAGE_BYTES as u16).to_be_bytes());
    // WAL mode, no reserved bytes, and three constants.
    header.extend([2, 2, 0, 64, 32, 32]);
    header.resize(100, 0);
    for (offset, value) in [
        (24, 1), // the count of changes
        (28, pages),
        (40, 1), // the schema's version
        (44, 4), // the schema's format
        (56, 1), // UTF-8
        (92, 1), // the count of changes at which `pages` was right
        (96, rusqlite::version_number() as u32),
    ] {
        header[offset..offset + 4].copy_from_slice(&value.to_be_bytes());
    }
    let table = record(&[
        text("table"),
        text("journal"),
        text("journal"),
        (6, &u64::from(root).to_be_bytes()),
        text(SCHEMA),
    ]);
    tree_page(&header, &[leaf_cell(1, table.len(), &table)], None)
}

fn tree_page(prefix: &[u8], cells: &[Vec<u8>], rightmost: Option<u32>) -> [u8; PAGE_BYTES] {
    let (mut page, mut start, mut pointers) = ([0; PAGE_BYTES], PAGE_BYTES, Vec::new());
    for cell in cells {
        start -= cell.len();
        page[start..][..cell.len()].copy_from_slice(cell);
        pointers.extend((start as u16).to_be_bytes());
    }
    let mut head = prefix.to_vec();
    head.extend([rightmost.map_or(LEAF, |_| INTERIOR), 0, 0]);
    head.extend((cells.len() as u16).to_be_bytes());
    head.extend((start as u16).to_be_bytes());
    head.push(0);
    head.extend(rightmost.into_iter().flat_map(u32::to_be_bytes));
    head.extend(pointers);
    page[..head.len()].copy_from_slice(&head);
    page
}

fn leaf_cell(row: u64, record_bytes: usize, local: &[u8]) -> Vec<u8> {
    let mut cell = Vec::with_capacity(local.len() + 20);
    put_varint(record_bytes as u64, &mut cell);
    put_varint(row, &mut cell);
    cell.extend_from_slice(local);
    cell
}

/// How much of a record lies in its leaf.
fn local_bytes(record: usize) -> usize {
    const MOST: usize = PAGE_BYTES - 35;
    const LEAST: usize = (PAGE_BYTES - 12) * 32 / 255 - 23;
    if record <= MOST {
        return record;
    }
    let local = LEAST + (record - LEAST) % (PAGE_BYTES - 4);
    if local <= MOST { local } else { LEAST }
}

/// A serial type, and the value's bytes.
type Column<'a> = (u64, &'a [u8]);

fn blob(bytes: &[u8]) -> Column<'_> {
    (12 + 2 * bytes.len() as u64, bytes)
}

fn text(text: &str) -> Column<'_> {
    (13 + 2 * text.len() as u64, text.as_bytes())
}

fn record(columns: &[Column<'_>]) -> Vec<u8> {
    let mut record = vec![0];
    for (serial_type, _) in columns {
        put_varint(*serial_type, &mut record);
    }
    record[0] = record.len() as u8;
    for (_, bytes) in columns {
        record.extend_from_slice(bytes);
    }
    record
}

/// Right for values below 2^56.
fn put_varint(value: u64, out: &mut Vec<u8>) {
    for group in (1..=value.max(1).ilog2() / 7).rev() {
        out.push((value >> (7 * group)) as u8 | 0x80);
    }
    out.push(value as u8 & 0x7f);
}

#[cfg(test)]
mod tests {
    use std::fs::File;
    use std::io::{Seek, SeekFrom};
    use std::path::Path;

    use super::*;
    use crate::store::checksum;
    use crate::store::journal::{SqliteJournal, connect};
    use crate::store::rows::Journal;

    fn entries(number: u64, size: usize) -> Vec<u8> {
        let mut bytes = number.to_le_bytes().repeat(size / 8 + 1);
        bytes.truncate(size);
        bytes
    }

    /// Leaves a hole up to page `skip`, and has SQLite read the rows back.
    fn write_and_read(path: &Path, sizes: &[usize], skip: u32) {
        let mut file = File::create(path).unwrap();
        let mut writer = DatabaseWriter::new(&file, Layout::default()).unwrap();
        let start = u64::from(skip) * PAGE_BYTES as u64;
        writer.out.seek(SeekFrom::Start(start)).unwrap();
        writer.pages = skip;
        for (number, &size) in (1..).zip(sizes) {
            let entries = entries(number, size);
            let row = Row {
                number,
                revision: number,
                more: false,
                checksum: checksum(number, &entries),
                entries,
            };
            writer.push(&row).unwrap();
        }
        let layout = writer.finish().unwrap();
        assert_eq!(layout.bytes(), file.metadata().unwrap().len());
        file.rewind().unwrap();
        file.write_all(&first_page(layout)).unwrap();
        drop(file);

        let end = SqliteJournal::read(path, 0, |_| Ok(())).unwrap();
        let bytes = sizes.iter().sum::<usize>() as u64;
        assert_eq!((end.row, end.bytes), (sizes.len() as u64, bytes));
        let mut journal = SqliteJournal::open(path, end).unwrap();
        journal.append(&[1; 5000], end.row).unwrap();
    }

    #[test]
    fn sqlite_finds_no_fault_in_a_tree_of_any_shape() {
        let around_page_ends = (3990..4130).chain(8080..8220).chain([1, 300_000]);
        let leaves = [1, 2, 256, 257, 258, 259, 513, 514];
        let shapes = (leaves.map(|count| vec![3000; count]).into_iter())
            .chain([around_page_ends.collect(), vec![40; 20_000]]);
        for sizes in shapes {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("journal");
            write_and_read(&path, &sizes, 1);
            let database = connect(&path).unwrap();
            let verdict = database.query_one("PRAGMA integrity_check", [], |row| row.get(0));
            assert_eq!(verdict, Ok("ok".to_owned()), "{} rows", sizes.len());
        }
    }

    #[cfg(unix)]
    #[test]
    fn rows_go_around_the_lock_page() {
        for before in 1..8 {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("journal");
            write_and_read(&path, &[3000, 3000, 15_000, 3000], LOCK_PAGE - before);
        }
    }
}
