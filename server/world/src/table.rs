//! The store behind the registry and every subsystem: records in [`Pages`], with a log of what
//! each write replaced and a running hash.

use std::num::NonZeroU32;

use jarvig_protocol::SlotId;
use jarvig_protocol::wire::UpdateWriter;
use smallvec::SmallVec;

use crate::pages::{NO_SLOT, Pages, Slot, write_slot};
pub(crate) use crate::record::Record;

/// The id of a record that nothing outside the server names by slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LocalId(u32, NonZeroU32);

impl SlotId for LocalId {
    fn new(slot: u32, generation: NonZeroU32) -> Self {
        Self(slot, generation)
    }

    fn slot(self) -> u32 {
        self.0
    }

    fn generation(self) -> NonZeroU32 {
        self.1
    }
}

/// Wrapping sums of records' hashes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Digest {
    pub authored: u128,
    pub streamed: u64,
}

impl Digest {
    fn of<T: Record>(entry: Option<(T::Id, &T)>) -> Self {
        entry.map_or_else(Self::default, |(id, record)| Self {
            authored: record.authored(),
            streamed: record.streamed(id),
        })
    }

    fn plus(self, other: Self) -> Self {
        Self {
            authored: self.authored.wrapping_add(other.authored),
            streamed: self.streamed.wrapping_add(other.streamed),
        }
    }

    fn minus(self, other: Self) -> Self {
        Self {
            authored: self.authored.wrapping_sub(other.authored),
            streamed: self.streamed.wrapping_sub(other.streamed),
        }
    }
}

/// What a write replaced.
#[derive(Clone, Copy)]
enum OldSlot {
    Free {
        generation: u32,
        next: u32,
    },
    /// The old record is at `index` in the table's `replaced`, which keeps an insert's log entry
    /// small.
    Used {
        generation: NonZeroU32,
        index: u32,
    },
}

/// All of a table's state but its records: enough to roll back to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TableSavepoint {
    digest: Digest,
    free: u32,
    /// Slots from here on have never been used.
    fresh: u32,
    len: u32,
    writes: usize,
}

pub(crate) struct Table<T> {
    pages: Pages<T>,
    now: TableSavepoint,
    /// What each write since the last `commit` replaced.
    log: Vec<(u32, OldSlot)>,
    replaced: Vec<T>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self {
            pages: Pages::default(),
            now: TableSavepoint {
                digest: Digest::default(),
                free: NO_SLOT,
                fresh: 0,
                len: 0,
                writes: 0,
            },
            log: Vec::new(),
            replaced: Vec::new(),
        }
    }
}

impl<T> std::ops::Deref for Table<T> {
    type Target = Pages<T>;

    fn deref(&self) -> &Pages<T> {
        &self.pages
    }
}

impl<T: Record> Table<T> {
    pub fn len(&self) -> usize {
        self.now.len as usize
    }

    pub fn digest(&self) -> Digest {
        self.now.digest
    }

    pub fn insert(&mut self, record: T) -> T::Id {
        let reused = match self.pages.slot(self.now.free) {
            Some(&Slot::Free { next, .. }) => Some(std::mem::replace(&mut self.now.free, next)),
            _ => None,
        };
        self.occupy(reused, record)
    }

    /// Like [`Self::insert`], for an owner that keeps track of the slots that it has
    /// [vacated](Self::vacate). With none, it takes a new one.
    pub fn occupy(&mut self, vacant: Option<u32>, record: T) -> T::Id {
        let (slot, last) = match vacant.and_then(|slot| Some((slot, self.pages.slot(slot)?))) {
            Some((slot, &Slot::Free { generation, .. })) => (slot, generation),
            _ => {
                self.now.fresh += 1;
                (self.now.fresh - 1, 0)
            }
        };
        let generation = NonZeroU32::MIN.saturating_add(last);
        self.now.len += 1;
        self.write(slot, Slot::Used { generation, record });
        T::Id::new(slot, generation)
    }

    /// Replaces the record in `slot`, or with none adds it.
    pub fn put(&mut self, slot: Option<u32>, record: T) -> Option<T::Id> {
        let Some(slot) = slot else {
            return Some(self.insert(record));
        };
        self.update(slot, |old| *old = record)?;
        Some(self.at(slot)?.0)
    }

    /// Empties a slot, and says whether it was in use.
    pub fn remove(&mut self, slot: u32) -> Option<()> {
        let generation = self.at(slot)?.0.generation().get();
        // A slot that has run out of generations is abandoned, so that no id comes twice.
        let next = match generation {
            u32::MAX => NO_SLOT,
            _ => std::mem::replace(&mut self.now.free, slot),
        };
        self.now.len -= 1;
        self.write(slot, Slot::Free { generation, next });
        Some(())
    }

    /// Like [`Self::remove`], but the slot is used again only if it is [asked for](Self::occupy).
    pub fn vacate(&mut self, slot: u32) -> Option<()> {
        let (generation, next) = (self.at(slot)?.0.generation().get(), NO_SLOT);
        self.now.len -= 1;
        self.write(slot, Slot::Free { generation, next });
        Some(())
    }

    /// Whether a slot has been used, is empty, and has generations left.
    pub fn is_vacant(&self, slot: u32) -> bool {
        let lasts = |generation| (1..u32::MAX).contains(generation);
        matches!(self.slot(slot), Some(Slot::Free { generation, .. }) if lasts(generation))
    }

    /// Changes a record in place, and says whether there was one.
    pub fn update(&mut self, slot: u32, change: impl FnOnce(&mut T)) -> Option<()> {
        let (id, record) = self.at(slot)?;
        let (generation, mut record) = (id.generation(), record.clone());
        change(&mut record);
        self.write(slot, Slot::Used { generation, record });
        Some(())
    }

    fn write(&mut self, slot: u32, new: Slot<T>) {
        let added = Digest::of(new.entry(slot));
        let old = self.swap(slot, new);
        self.now.digest = self
            .now
            .digest
            .plus(added)
            .minus(Digest::of(old.entry(slot)));
        let was = match old {
            Slot::Free { generation, next } => OldSlot::Free { generation, next },
            Slot::Used { generation, record } => {
                let index = self.replaced.len() as u32;
                self.replaced.push(record);
                OldSlot::Used { generation, index }
            }
        };
        self.log.push((slot, was));
        self.now.writes = self.log.len();
    }

    fn swap(&mut self, slot: u32, new: Slot<T>) -> Slot<T> {
        std::mem::replace(self.pages.slot_mut(slot), new)
    }

    pub fn savepoint(&self) -> TableSavepoint {
        self.now
    }

    /// The slots that have been written since `savepoint`.
    pub fn written_since(&self, savepoint: TableSavepoint) -> impl Iterator<Item = u32> {
        self.log[savepoint.writes..].iter().map(|(slot, _)| *slot)
    }

    /// Rolls back every write since `savepoint`, newest first. `observe` sees each slot's record
    /// and the one that returns in its place.
    pub fn roll_back(
        &mut self,
        savepoint: TableSavepoint,
        mut observe: impl FnMut(u32, Option<&T>, Option<&T>),
    ) {
        for (slot, was) in self.log.split_off(savepoint.writes).into_iter().rev() {
            let old = match was {
                OldSlot::Free { generation, next } => Slot::Free { generation, next },
                OldSlot::Used { generation, index } => Slot::Used {
                    generation,
                    record: self.replaced.remove(index as usize),
                },
            };
            let undone = self.swap(slot, old);
            let [undone, restored] = [undone.entry(slot), self.at(slot)].map(|e| e.map(|e| e.1));
            observe(slot, undone, restored);
        }
        self.now = savepoint;
    }

    /// Whether it has been written since the last `commit`. Most steps leave most tables alone.
    #[inline]
    pub fn has_writes(&self) -> bool {
        !self.log.is_empty()
    }

    /// Writes the net effect of the logged writes.
    pub fn write_changes(&self, out: &mut UpdateWriter<impl FnMut(Vec<u8>)>) {
        // Sorted, the first entry for a slot is its oldest: what clients have.
        let slots = self.log.iter().map(|entry| entry.0);
        let mut order: SmallVec<[(u32, u32); 8]> = slots.zip(0..).collect();
        order.sort_unstable();
        order.dedup_by_key(|(slot, _)| *slot);
        for (slot, index) in order {
            let old = match self.log[index as usize].1 {
                OldSlot::Free { .. } => None,
                OldSlot::Used { generation, index } => {
                    Some((T::Id::new(slot, generation), &self.replaced[index as usize]))
                }
            };
            write_slot(old, self.at(slot), out);
        }
    }

    /// Makes the logged writes final.
    pub fn commit(&mut self) {
        self.log.clear();
        self.log.shrink_to(4096);
        self.replaced.clear();
        self.replaced.shrink_to(4096);
        self.now.writes = 0;
    }
}
