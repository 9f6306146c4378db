//! One parent's children, in order, with the number of visible rows that each stands for.
//!
//! They are a B-tree whose entries count the rows below them, so every operation visits one page
//! of each level: four among a million siblings.

use std::slice;

use jarvig_protocol::OrderKey;

use super::arena::Slot;
use super::effort::{Unit, touch};

/// The most entries in a page. Pages are split and dropped, and never merged.
const PAGE: usize = 64;

/// A child's place among its siblings.
pub(super) type Key<'a> = (&'a OrderKey, Slot);

/// A child, or a page of later entries. No key in that page is lower than this one.
#[derive(Debug)]
pub(super) struct Entry {
    order: OrderKey,
    pub slot: Slot,
    /// For a child, its own row and those that show beneath it.
    rows: u32,
    pub page: Option<Box<Page>>,
}

impl Entry {
    fn key(&self) -> Key<'_> {
        (&self.order, self.slot)
    }

    /// The entry for a page that is not empty.
    fn over(page: Page) -> Self {
        Self {
            order: page.0[0].order.clone(),
            slot: page.0[0].slot,
            rows: rows_of(&page.0),
            page: Some(Box::new(page)),
        }
    }
}

fn rows_of(entries: &[Entry]) -> u32 {
    entries.iter().map(|entry| entry.rows).sum()
}

/// Either all of its entries are children, or none is.
#[derive(Debug, Default)]
pub(super) struct Page(Vec<Entry>);

impl Page {
    pub fn entries(&self) -> slice::Iter<'_, Entry> {
        touch(Unit::Page);
        self.0.iter()
    }

    /// The last entry whose key is not past this one.
    fn find(&self, key: Key<'_>) -> Option<usize> {
        touch(Unit::Page);
        self.0
            .partition_point(|entry| entry.key() <= key)
            .checked_sub(1)
    }

    /// Returns the entry for the page that it has split off, if it has.
    fn insert(&mut self, child: Entry) -> Option<Entry> {
        let found = self.find(child.key());
        let (at, entry) = match self.0.get_mut(found.unwrap_or(0)) {
            Some(over) if over.page.is_some() => {
                if found.is_none() {
                    (over.order, over.slot) = (child.order.clone(), child.slot);
                }
                over.rows += child.rows;
                let split = over.page.as_mut()?.insert(child)?;
                over.rows -= split.rows;
                (found.unwrap_or(0) + 1, split)
            }
            _ => (found.map_or(0, |at| at + 1), child),
        };
        if self.0.len() < PAGE {
            self.0.insert(at, entry);
            return None;
        }
        // Children mostly come in order, and then leave full pages behind them.
        let kept = if at == PAGE { PAGE } else { PAGE / 2 };
        let mut rest = self.0.split_off(kept);
        match at.checked_sub(kept) {
            Some(at) => rest.insert(at, entry),
            None => self.0.insert(at, entry),
        }
        Some(Entry::over(Self(rest)))
    }

    /// Gives a child a new number of rows, of which 0 removes it. Returns the old number.
    fn set(&mut self, key: Key<'_>, rows: u32) -> Option<u32> {
        let at = self.find(key)?;
        let entry = &mut self.0[at];
        let old = match &mut entry.page {
            Some(page) => page.set(key, rows)?,
            None => (entry.slot == key.1).then_some(entry.rows)?,
        };
        entry.rows = entry.rows - old + rows;
        if entry.rows == 0 {
            self.0.remove(at);
        }
        Some(old)
    }

    fn rfind(&self, fits: &impl Fn(Slot) -> bool) -> Option<Slot> {
        self.entries().rev().find_map(|entry| match &entry.page {
            Some(page) => page.rfind(fits),
            None => fits(entry.slot).then_some(entry.slot),
        })
    }
}

#[derive(Debug, Default)]
pub(super) struct Siblings {
    pub top: Page,
    rows: u32,
}

impl Siblings {
    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// The visible rows of all children together.
    pub fn rows(&self) -> u32 {
        self.rows
    }

    /// Adds a child that is not here, and that stands for at least one row.
    pub fn insert(&mut self, (order, slot): Key<'_>, rows: u32) {
        self.rows += rows;
        let child = Entry {
            order: order.clone(),
            slot,
            rows,
            page: None,
        };
        if let Some(split) = self.top.insert(child) {
            let first = Entry::over(std::mem::take(&mut self.top));
            self.top.0 = vec![first, split];
        }
    }

    /// Records how many rows a child stands for, of which 0 removes it. False if nothing changes,
    /// or it is not here.
    pub fn set(&mut self, key: Key<'_>, rows: u32) -> bool {
        let Some(old) = self.top.set(key, rows) else {
            return false;
        };
        self.rows = self.rows - old + rows;
        while let [only] = &mut self.top.0[..]
            && let Some(page) = only.page.take()
        {
            self.top = *page;
        }
        old != rows
    }

    /// The visible rows of the children that come before this one.
    pub fn rows_before(&self, key: Key<'_>) -> Option<u32> {
        let (mut page, mut rows) = (&self.top, 0);
        loop {
            let at = page.find(key)?;
            rows += rows_of(&page.0[..at]);
            match &page.0[at].page {
                Some(below) => page = below,
                None => return (page.0[at].slot == key.1).then_some(rows),
            }
        }
    }

    /// The child that stands for a row, and how far below the child's own row that one is. `later`
    /// is given what follows the child in each page on the way to it.
    pub fn locate<'a>(
        &'a self,
        mut row: u32,
        mut later: impl FnMut(slice::Iter<'a, Entry>),
    ) -> Option<(Slot, u32)> {
        let mut page = &self.top;
        loop {
            let mut entries = page.entries();
            let holder = entries.find(|entry| {
                let rest = row.checked_sub(entry.rows);
                row = rest.unwrap_or(row);
                rest.is_none()
            })?;
            later(entries);
            match &holder.page {
                Some(below) => page = below,
                None => return Some((holder.slot, row)),
            }
        }
    }

    /// A child, and those that follow it.
    pub fn from(&self, key: Key<'_>) -> impl Iterator<Item = Slot> + use<'_> {
        let mut pages = Vec::new();
        let first =
            (self.rows_before(key)).and_then(|row| self.locate(row, |page| pages.push(page)));
        let later = std::iter::from_fn(move || {
            loop {
                match pages.last_mut()?.next() {
                    None => drop(pages.pop()),
                    Some(entry) if let Some(page) = &entry.page => pages.push(page.entries()),
                    Some(entry) => return Some(entry.slot),
                }
            }
        });
        first.map(|(slot, _)| slot).into_iter().chain(later)
    }

    /// The last child that fits.
    pub fn rfind(&self, fits: impl Fn(Slot) -> bool) -> Option<Slot> {
        self.top.rfind(&fits)
    }
}
