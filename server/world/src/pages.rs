//! Generational slots in copy-on-write pages, two levels deep: a copy of all of them takes few
//! pointers, and the first write after it copies few records.

use std::num::NonZeroU32;
use std::sync::Arc;

use jarvig_protocol::SlotId;
use jarvig_protocol::wire::UpdateWriter;

use crate::record::Record;

const PAGE: usize = 64;
/// In pages.
const DIRECTORY_PAGES: usize = 128;
pub(crate) const NO_SLOT: u32 = u32::MAX;

#[cfg(test)]
thread_local! {
    /// Counts each read and each write of a record.
    pub(crate) static TOUCHES: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

#[derive(Clone)]
pub(crate) enum Slot<T> {
    /// `generation` is the last occupant's, or 0.
    Free {
        generation: u32,
        next: u32,
    },
    Used {
        generation: NonZeroU32,
        record: T,
    },
}

impl<T: Record> Slot<T> {
    const UNUSED: Self = Self::Free {
        generation: 0,
        next: NO_SLOT,
    };

    pub fn entry(&self, slot: u32) -> Option<(T::Id, &T)> {
        #[cfg(test)]
        TOUCHES.set(TOUCHES.get() + 1);
        match self {
            Self::Used { generation, record } => Some((T::Id::new(slot, *generation), record)),
            Self::Free { .. } => None,
        }
    }
}

type Page<T> = [Slot<T>; PAGE];
type PageDirectory<T> = [Option<Arc<Page<T>>>; DIRECTORY_PAGES];

/// A table's records at one moment.
#[derive(Clone)]
pub(crate) struct Pages<T>(Vec<Arc<PageDirectory<T>>>);

impl<T> Default for Pages<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Record> Pages<T> {
    fn page(&self, number: usize) -> Option<&Arc<Page<T>>> {
        self.0.get(number / DIRECTORY_PAGES)?[number % DIRECTORY_PAGES].as_ref()
    }

    /// Each page, with its first slot. Slots are used from 0 up, so there are no gaps.
    fn pages(&self) -> impl Iterator<Item = (u32, &Arc<Page<T>>)> {
        let pages = self
            .0
            .iter()
            .flat_map(|directory| directory.iter().flatten());
        (0..).step_by(PAGE).zip(pages)
    }

    pub fn slot(&self, slot: u32) -> Option<&Slot<T>> {
        Some(&self.page(slot as usize / PAGE)?[slot as usize % PAGE])
    }

    /// A slot to write, whose page is copied first if it is shared. The first slot past the end is
    /// created.
    pub fn slot_mut(&mut self, slot: u32) -> &mut Slot<T> {
        let number = slot as usize / PAGE;
        if number / DIRECTORY_PAGES == self.0.len() {
            self.0.push(Arc::new([const { None }; DIRECTORY_PAGES]));
        }
        let page = Arc::make_mut(&mut self.0[number / DIRECTORY_PAGES])[number % DIRECTORY_PAGES]
            .get_or_insert_with(Self::new_page);
        &mut Arc::make_mut(page)[slot as usize % PAGE]
    }

    /// Whether another copy has this slot's page too, by a pointer of its own.
    pub fn is_shared(&self, slot: u32) -> bool {
        (self.page(slot as usize / PAGE)).is_some_and(|page| Arc::strong_count(page) > 1)
    }

    #[cold]
    fn new_page() -> Arc<Page<T>> {
        Arc::new([const { Slot::UNUSED }; PAGE])
    }

    pub fn at(&self, slot: u32) -> Option<(T::Id, &T)> {
        self.slot(slot)?.entry(slot)
    }

    pub fn get(&self, id: T::Id) -> Option<&T> {
        let (found, record) = self.at(id.slot())?;
        (found == id).then_some(record)
    }

    /// An upper bound on slot numbers, exclusive.
    pub fn capacity(&self) -> usize {
        self.0.len() * DIRECTORY_PAGES * PAGE
    }

    pub fn iter(&self) -> impl Iterator<Item = (T::Id, &T)> {
        let slots = self
            .pages()
            .flat_map(|(first, page)| (first..).zip(&**page));
        slots.filter_map(|(index, slot)| slot.entry(index))
    }

    /// Writes what takes a client from `old` to this, skipping the pages that they share. For one
    /// that joins a run, `old` is the later of the two, and may have more pages.
    pub fn write_diff(&self, old: &Self, out: &mut UpdateWriter<impl FnMut(Vec<u8>)>) {
        for first in (0..self.capacity().max(old.capacity())).step_by(PAGE) {
            let [ours, theirs] = [self, old].map(|pages| pages.page(first / PAGE).map(Arc::as_ptr));
            if ours != theirs {
                for slot in first as u32..(first + PAGE) as u32 {
                    write_slot(old.at(slot), self.at(slot), out);
                }
            }
        }
    }
}

pub(crate) fn write_slot<T: Record>(
    old: Option<(T::Id, &T)>,
    new: Option<(T::Id, &T)>,
    out: &mut UpdateWriter<impl FnMut(Vec<u8>)>,
) {
    let extract = |(id, record): (T::Id, &T)| Some((id, record.extract(id)?));
    match (old.and_then(extract), new.and_then(extract)) {
        (Some((old_id, old)), Some((new_id, new))) if old_id == new_id => {
            if old != new {
                T::write_change(&old, &new, out);
            }
        }
        (old, new) => {
            if let Some((_, old)) = old {
                out.push(&T::removal(&old));
            }
            if let Some((_, new)) = new {
                out.push(&new);
            }
        }
    }
}
