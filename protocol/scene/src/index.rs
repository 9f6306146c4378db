//! Finding an entity's place in a list by its uuid.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use jarvig_schema::EntityUuid;

/// Growing a hash table rehashes every entry, so many small tables keep that pause short.
const SHARDS: usize = 256;

/// Part of a uuid's hash, and its place.
type Entry = (u32, u32);

/// The places of uuids in a list that holds the uuids themselves.
#[derive(Clone, Debug)]
pub struct UuidIndex {
    shards: Box<[HashTable<Entry>; SHARDS]>,
    hasher: foldhash::quality::RandomState,
}

impl Default for UuidIndex {
    fn default() -> Self {
        Self {
            shards: Box::new(std::array::from_fn(|_| HashTable::new())),
            hasher: Default::default(),
        }
    }
}

impl UuidIndex {
    /// The index of a whole list, unless a uuid is in it twice.
    pub(crate) fn of<T>(list: &[T], uuid: impl Fn(&T) -> EntityUuid) -> Option<Self> {
        // Filled one at a time, each table stays in the processor's cache.
        let (mut index, room) = (Self::default(), list.len() / SHARDS * 9 / 8);
        let mut sorted: [Vec<Entry>; SHARDS] = std::array::from_fn(|_| Vec::with_capacity(room));
        for (place, item) in (0..).zip(list) {
            let (shard, hash) = index.hash(uuid(item));
            sorted[shard].push((hash, place));
        }
        let at = |place: u32| uuid(&list[place as usize]);
        for (table, entries) in index.shards.iter_mut().zip(sorted) {
            *table = HashTable::with_capacity(entries.len());
            for (hash, place) in entries {
                let is_same = |entry: &Entry| entry.0 == hash && at(entry.1) == at(place);
                if table.find(widen(hash), is_same).is_some() {
                    return None;
                }
                table.insert_unique(widen(hash), (hash, place), |entry| widen(entry.0));
            }
        }
        Some(index)
    }

    /// The places where `uuid` may be. The caller checks which of them, if any, holds it.
    #[inline]
    pub fn candidates(&self, uuid: EntityUuid) -> impl Iterator<Item = u32> {
        let (shard, hash) = self.hash(uuid);
        let entries = self.shards[shard].iter_hash(widen(hash));
        entries
            .filter(move |entry| entry.0 == hash)
            .map(|entry| entry.1)
    }

    /// Lists a uuid that is not listed.
    pub fn insert(&mut self, uuid: EntityUuid, place: u32) {
        let (shard, hash) = self.hash(uuid);
        self.shards[shard].insert_unique(widen(hash), (hash, place), |entry| widen(entry.0));
    }

    /// Forgets that a uuid is at `place`.
    pub fn remove(&mut self, uuid: EntityUuid, place: u32) {
        let (shard, hash) = self.hash(uuid);
        if let Ok(entry) = self.shards[shard].find_entry(widen(hash), |entry| entry.1 == place) {
            entry.remove();
        }
    }

    #[inline]
    fn hash(&self, uuid: EntityUuid) -> (usize, u32) {
        let hash = self.hasher.hash_one(u128::from_le_bytes(uuid.to_bytes()));
        ((hash >> 32) as usize % SHARDS, hash as u32)
    }
}

/// A table picks a bucket by the low bits of a hash, and filters by the high ones.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_insert_has_to_move_more_than_a_sliver_of_the_entries() {
        // Uuids that a program counts up are as much the index's job as random ones.
        let uuids = Vec::from_iter((0..100_000).map(|it| EntityUuid::from_random_bits(it << 80)));
        let mut index = UuidIndex::default();
        for (place, uuid) in (0..).zip(&uuids) {
            index.insert(*uuid, place);
        }
        assert!(index.shards.iter().all(|it| it.len() < uuids.len() / 100));
        assert!(index.candidates(uuids[77]).any(|place| place == 77));
    }

    #[test]
    fn a_list_with_a_uuid_twice_has_no_index() {
        let [a, b] = [(); 2].map(|()| EntityUuid::random());
        assert!(UuidIndex::of(&[a, b], |it| *it).is_some());
        assert!(UuidIndex::of(&[a, b, a], |it| *it).is_none());
    }
}
