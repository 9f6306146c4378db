//! The overrides of all instances. Each is a record of its own, so that one more costs the same
//! however many its instance has.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use jarvig_protocol::prefab::{Override, OverrideKey, Property};
use jarvig_protocol::snapshot::{OverrideRecord, Removal};
use jarvig_protocol::{AssetUuid, EntityUuid, PropertyValue, SlotId, digest};

use crate::table::{LocalId, Record, Table, TableSavepoint};

/// What an override counts for in its instance's size, beside its text and lists.
const ENTRY_BYTES: usize = 64;

#[derive(Clone)]
pub(crate) struct OverrideEntry {
    pub root: EntityUuid,
    pub part: EntityUuid,
    pub content: Override,
}

impl Record for OverrideEntry {
    type Id = LocalId;
    type Streamed = OverrideRecord;

    fn extract(&self, _: LocalId) -> Option<OverrideRecord> {
        Some(OverrideRecord {
            part: self.part,
            property: self.content.key.property,
            root: self.root,
        })
    }

    fn authored(&self) -> u128 {
        digest::hash128(3 << 32, &(self.root, &self.content))
    }

    fn removal(old: &OverrideRecord) -> impl digest::Streamed {
        Removal::Override(*old)
    }
}

#[derive(Default, PartialEq)]
struct Indexes {
    slots: BTreeMap<(EntityUuid, OverrideKey), u32>,
    uses: BTreeSet<(AssetUuid, u32)>,
    /// By root.
    bytes: HashMap<EntityUuid, usize>,
}

impl Indexes {
    fn follow(&mut self, slot: u32, old: Option<&OverrideEntry>, new: Option<&OverrideEntry>) {
        let size = |entry: &OverrideEntry| ENTRY_BYTES + entry.content.value.heap_bytes();
        if let Some(old) = old {
            self.slots.remove(&(old.root, old.content.key));
            for asset in old.content.assets() {
                self.uses.remove(&(asset, slot));
            }
            let left = self
                .bytes
                .remove(&old.root)
                .unwrap_or(0)
                .saturating_sub(size(old));
            self.bytes.extend((left > 0).then_some((old.root, left)));
        }
        if let Some(new) = new {
            self.slots.insert((new.root, new.content.key), slot);
            (self.uses).extend(new.content.assets().map(|asset| (asset, slot)));
            *self.bytes.entry(new.root).or_default() += size(new);
        }
    }
}

/// The table is written through these methods alone, which keep its indexes.
#[derive(Default)]
pub(crate) struct OverrideTable {
    pub table: Table<OverrideEntry>,
    indexes: Indexes,
}

impl OverrideTable {
    pub fn get(&self, root: EntityUuid, key: OverrideKey) -> Option<&OverrideEntry> {
        Some(self.table.at(*self.indexes.slots.get(&(root, key))?)?.1)
    }

    /// An instance's by key: all, or those of one source.
    pub fn of(
        &self,
        root: EntityUuid,
        source: Option<EntityUuid>,
    ) -> impl Iterator<Item = &Override> {
        let first = OverrideKey {
            source: source.unwrap_or(EntityUuid::MIN),
            property: Property::Removed,
        };
        let is_own = move |(owner, key): &(EntityUuid, OverrideKey)| {
            *owner == root && source.is_none_or(|source| key.source == source)
        };
        let slots = self
            .indexes
            .slots
            .range((root, first)..)
            .take_while(move |(key, _)| is_own(key));
        slots.filter_map(|(_, slot)| Some(&self.table.at(*slot)?.1.content))
    }

    pub fn bytes_of(&self, root: EntityUuid) -> usize {
        self.indexes.bytes.get(&root).copied().unwrap_or(0)
    }

    /// The overrides that need an asset, each with its root.
    pub fn users_of(&self, asset: AssetUuid) -> impl Iterator<Item = (EntityUuid, &Override)> {
        let entries = (self.indexes.uses.range((asset, 0)..=(asset, u32::MAX)))
            .filter_map(|(_, slot)| self.table.at(*slot));
        entries.map(|(_, entry)| (entry.root, &entry.content))
    }

    /// With no value, it removes the override.
    pub fn set(
        &mut self,
        [root, part]: [EntityUuid; 2],
        key: OverrideKey,
        value: Option<PropertyValue>,
    ) -> Option<()> {
        let slot = self.indexes.slots.get(&(root, key)).copied();
        let old = slot.and_then(|slot| Some(self.table.at(slot)?.1.clone()));
        let slot = match value {
            Some(value) => {
                let content = Override { key, value };
                self.table
                    .put(
                        slot,
                        OverrideEntry {
                            root,
                            part,
                            content,
                        },
                    )?
                    .slot()
            }
            None => self.table.remove(slot?).and(slot)?,
        };
        (self.indexes).follow(slot, old.as_ref(), self.table.at(slot).map(|(_, new)| new));
        Some(())
    }

    pub fn roll_back(&mut self, savepoint: TableSavepoint) {
        (self.table).roll_back(savepoint, |slot, undone, old| {
            self.indexes.follow(slot, undone, old)
        });
    }

    /// The assets that the overrides refer to. `None` if a recount disagrees with the indexes.
    pub fn audited_uses(&self) -> Option<impl Iterator<Item = AssetUuid>> {
        let mut counted = Indexes::default();
        (self.table.iter()).for_each(|(id, entry)| counted.follow(id.slot(), None, Some(entry)));
        (counted == self.indexes).then(|| counted.uses.into_iter().map(|(asset, _)| asset))
    }
}
