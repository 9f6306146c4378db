//! A journal's rows, whichever database holds them.

use std::io;

pub use jarvig_journal::{ROW_BYTES, Row};

/// About the most that one read takes. A long one would make a journal's log grow.
pub const PAGE_BYTES: usize = 2 << 20;

/// Reads a journal, on any thread, while more is appended. No transaction outlasts a call.
pub trait Rows: Send + Sync {
    /// The last row's number and revision.
    fn end(&self) -> io::Result<(u64, u64)>;

    /// The rows from `first` towards `last`, up or down, until they make [`PAGE_BYTES`]. They are
    /// not checked.
    fn page(&self, first: u64, last: u64) -> io::Result<Vec<Row>>;
}

/// The rows of a loaded world, in which its history is looked up.
pub trait SearchableRows: Rows {
    /// The row that ends the batch which made this revision.
    fn last_row_of(&self, revision: u64) -> io::Result<u64>;
}

/// The rows above `after` and up to `last`, each of them checked.
pub fn checked_rows(
    rows: &dyn Rows,
    after: u64,
    last: u64,
) -> impl Iterator<Item = io::Result<Row>> {
    let mut page = Vec::new().into_iter();
    (after + 1..=last).map(move |number| {
        if page.len() == 0 {
            page = rows.page(number, last)?.into_iter();
        }
        Row::checked(page.next(), number)
    })
}

/// Reads rows by rising number, from a journal of which any part may be unreadable.
pub struct Cursor<'a> {
    rows: &'a dyn Rows,
    last: u64,
    page: std::collections::VecDeque<Row>,
    /// After a page has failed, rows up to this one are read singly.
    singly_until: u64,
}

impl<'a> Cursor<'a> {
    pub fn new(rows: &'a dyn Rows, last: u64) -> Self {
        Self {
            rows,
            last,
            page: Default::default(),
            singly_until: 0,
        }
    }

    /// The row as it is stored, unchecked. It is an error only if the database is away.
    pub fn get(&mut self, number: u64) -> io::Result<Option<Row>> {
        while self.page.pop_front_if(|row| row.number < number).is_some() {}
        if self.page.is_empty() {
            let page = (number > self.singly_until).then(|| self.rows.page(number, self.last));
            if let Some(Err(_)) = page {
                self.singly_until = number + 1024;
            }
            let page = page.filter(Result::is_ok);
            self.page = match page.unwrap_or_else(|| self.rows.page(number, number)) {
                Err(error) if super::Outage::within(&error).is_some() => return Err(error),
                page => page.unwrap_or_default().into(),
            };
        }
        let row = self.page.pop_front_if(|row| row.number == number);
        // A damaged page can claim any number, and must not hide the rows after it.
        if row.is_none() {
            self.page.clear();
        }
        Ok(row)
    }
}

/// Hands over each batch above row `after` and up to row `last`, and gives their size.
pub fn read_batches(
    rows: &dyn Rows,
    (after, last): (u64, u64),
    mut batch: impl FnMut(&[u8]) -> Result<(), String>,
) -> io::Result<u64> {
    let (mut entries, mut bytes) = (Vec::new(), 0);
    for row in checked_rows(rows, after, last) {
        let row = row?;
        bytes += row.entries.len() as u64;
        entries.extend(row.entries);
        if !row.more {
            let damaged = |cause| io::Error::other(format!("in row {}, {cause}", row.number));
            batch(&std::mem::take(&mut entries)).map_err(damaged)?;
        }
    }
    match entries.is_empty() {
        true => Ok(bytes),
        false => Err(io::Error::other(format!("row {} is missing", last + 1))),
    }
}

/// Appends to a journal, for the world's one writer.
pub trait Journal: Send {
    /// See [`Store::append`](crate::authority::Store::append).
    fn append(&mut self, batch: &[u8], revision: u64) -> Result<(), String>;

    fn end(&self) -> Position;

    /// Why nothing more can be appended, if the journal has been taken away.
    fn loss(&self) -> Option<String> {
        None
    }
}

#[derive(Clone, Copy, Default)]
pub struct Position {
    pub row: u64,
    /// How much lies between the row at which reading began and this one.
    pub bytes: u64,
}
