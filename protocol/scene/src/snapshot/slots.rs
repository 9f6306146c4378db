//! Storage addressed by the slots that the server chose.

use jarvig_schema::limits;

use super::SnapshotError;

const PAGE: usize = 256;
/// An entity has at most three lights, and no other list is longer than the entities.
const SLOTS: usize = limits::ENTITIES * 4;

/// A sparse list. Pages are made on demand, so one high slot from a peer costs one page.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Slots<T> {
    pages: Vec<Vec<Option<T>>>,
    len: usize,
}

impl<T> Default for Slots<T> {
    fn default() -> Self {
        Self {
            pages: Vec::new(),
            len: 0,
        }
    }
}

impl<T> Slots<T> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn get(&self, slot: u32) -> Option<&T> {
        let slot = slot as usize;
        self.pages.get(slot / PAGE)?.get(slot % PAGE)?.as_ref()
    }

    pub fn get_mut(&mut self, slot: u32) -> Option<&mut T> {
        self.entry(slot)?.as_mut()
    }

    fn entry(&mut self, slot: u32) -> Option<&mut Option<T>> {
        let slot = slot as usize;
        self.pages.get_mut(slot / PAGE)?.get_mut(slot % PAGE)
    }

    pub fn remove(&mut self, slot: u32) -> Option<T> {
        let old = self.entry(slot)?.take()?;
        self.len -= 1;
        Some(old)
    }

    /// Stores `value` and returns what it replaced.
    #[inline]
    pub fn insert(&mut self, slot: u32, value: T) -> Result<Option<T>, SnapshotError> {
        let slot = slot as usize;
        if slot >= SLOTS {
            return Err(SnapshotError("a record's slot is past the limit"));
        }
        if self.pages.len() <= slot / PAGE {
            self.pages.resize_with(slot / PAGE + 1, Vec::new);
        }
        let page = &mut self.pages[slot / PAGE];
        if page.is_empty() {
            page.resize_with(PAGE, || None);
        }
        let old = page[slot % PAGE].replace(value);
        self.len += usize::from(old.is_none());
        Ok(old)
    }

    /// One past the highest slot that is in use.
    pub fn end(&self) -> usize {
        let last = |(number, page): (usize, &Vec<Option<T>>)| {
            Some(number * PAGE + page.iter().rposition(Option::is_some)? + 1)
        };
        self.pages
            .iter()
            .enumerate()
            .rev()
            .find_map(last)
            .unwrap_or(0)
    }

    /// In order of slot.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.pages.iter().flatten().flatten()
    }
}
