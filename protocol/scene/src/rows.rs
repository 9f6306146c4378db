//! All the rows of a world, as a client keeps them.

use jarvig_schema::EntityUuid;

use crate::digest::Streamed;
use crate::{EntityOutlineInfo, OutlineDelta, UuidIndex};

/// Rows by uuid, and their share of the replica hash.
#[derive(Clone, Debug, Default)]
pub struct RowTable {
    rows: Vec<EntityOutlineInfo>,
    index: UuidIndex,
    digest: u64,
}

impl PartialEq for RowTable {
    fn eq(&self, other: &Self) -> bool {
        self.rows == other.rows
    }
}

impl RowTable {
    /// Every row, in no particular order.
    pub fn rows(&self) -> &[EntityOutlineInfo] {
        &self.rows
    }

    /// An entity's row.
    pub fn get(&self, uuid: EntityUuid) -> Option<&EntityOutlineInfo> {
        Some(&self.rows[self.place(uuid)?])
    }

    /// The sum of the rows' digests.
    pub fn digest(&self) -> u64 {
        self.digest
    }

    /// Takes in a change, at a cost that depends on its size alone.
    pub fn apply(&mut self, delta: &OutlineDelta) {
        delta.removed.iter().for_each(|uuid| self.remove(*uuid));
        for row in &delta.rows {
            self.digest = self.digest.wrapping_add(row.digest());
            if let Some(place) = self.place(row.uuid) {
                let old = std::mem::replace(&mut self.rows[place], row.clone());
                self.digest = self.digest.wrapping_sub(old.digest());
            } else {
                self.index.insert(row.uuid, self.rows.len() as u32);
                self.rows.push(row.clone());
            }
        }
    }

    fn place(&self, uuid: EntityUuid) -> Option<usize> {
        let mut places = self.index.candidates(uuid).map(|place| place as usize);
        places.find(|place| self.rows[*place].uuid == uuid)
    }

    fn remove(&mut self, uuid: EntityUuid) {
        let Some(place) = self.place(uuid) else {
            return;
        };
        self.index.remove(uuid, place as u32);
        let old = self.rows.swap_remove(place);
        self.digest = self.digest.wrapping_sub(old.digest());
        if let Some(moved) = self.rows.get(place) {
            self.index.remove(moved.uuid, self.rows.len() as u32);
            self.index.insert(moved.uuid, place as u32);
        }
    }

    /// Appends the rows of a growing list that it lacks. They cannot be looked up until
    /// [`Self::finish`].
    pub fn extend_from(&mut self, list: &[EntityOutlineInfo]) {
        let new = &list[self.rows.len()..];
        self.digest = (new.iter().map(Streamed::digest)).fold(self.digest, u64::wrapping_add);
        self.rows.extend_from_slice(new);
    }

    /// `None` if two rows have one uuid.
    pub fn finish(&mut self) -> Option<()> {
        self.index = UuidIndex::of(&self.rows, |row| row.uuid)?;
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::num::NonZeroU32;

    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use jarvig_schema::{FrameId, OrderKey, SlotId};

    proptest! {
            #[test]
            fn it_holds_what_a_map_would(deltas in vec((vec(0..12u128, 0..6), vec((0..12u128, 1..99u64), 0..6)), 1..20)) {
                let (mut table, mut map) = (RowTable::default(), BTreeMap::new());
                let uuid = EntityUuid::from_random_bits;
                for (removed, rows) in deltas {
                    let rows = rows.into_iter().map(|(number, serial)| EntityOutlineInfo {
                        uuid: uuid(number),
                        name: "".into(),
                        parent: None,
                        order: OrderKey::last(serial),
                        class: None,
                        frame: FrameId::new(0, NonZeroU32::MIN),
    is_part: false,
                    });
                    let (removed, rows) = (removed.into_iter().map(uuid).collect(), rows.collect());
                    let delta = OutlineDelta { removed, rows };
                    table.apply(&delta);
                    map.retain(|uuid, _| !delta.removed.contains(uuid));
                    map.extend(delta.rows.into_iter().map(|row| (row.uuid, row)));
                    prop_assert!((0..12).map(uuid).all(|it| table.get(it) == map.get(&it)));
                    let digest = map.values().map(Streamed::digest).fold(0, u64::wrapping_add);
                    prop_assert_eq!((table.rows().len(), table.digest()), (map.len(), digest));
                }
            }
        }
}
