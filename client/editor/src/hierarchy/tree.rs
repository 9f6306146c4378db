//! All rows as a tree, and how a change of them is taken in.

use foldhash::HashSet;
use jarvig_protocol::{EntityOutlineInfo, EntityUuid, OutlineDelta};

use super::arena::{RowArena, Slot};
use super::listing::Listing;
use super::search::Search;

#[derive(Debug, Default)]
pub struct Tree {
    pub(super) arena: RowArena,
    pub(super) listing: Listing,
}

/// What a change did to a tree.
#[derive(Debug, Default)]
pub(super) struct TreeChanges {
    pub new: Vec<Slot>,
    /// Those with another parent, or another place among their siblings.
    pub moved: Vec<Slot>,
}

impl Tree {
    /// A baseline's rows, all expanded. It needs nothing of the editor, so another thread can do it.
    pub fn new(rows: Vec<EntityOutlineInfo>) -> Self {
        let mut tree = Self::default();
        tree.apply(&[], rows, None);
        tree
    }

    /// Cuts a baseline down to how it differs from these rows.
    pub(super) fn reduce(&self, baseline: &mut OutlineDelta) {
        let (arena, mut is_kept) = (&self.arena, vec![false; self.arena.end()]);
        baseline.rows.retain(|row| {
            let slot = (arena.slot(row.uuid)).inspect(|slot| is_kept[slot.index()] = true);
            (slot.and_then(|slot| arena.get(slot))).is_none_or(|old| old.info != *row)
        });
        let gone = (arena.slots(0..arena.end())).filter(|slot| !is_kept[slot.index()]);
        baseline.removed = (gone.filter_map(|slot| Some(arena.get(slot)?.info.uuid))).collect();
    }

    pub(super) fn apply(
        &mut self,
        removed: &[EntityUuid],
        mut rows: Vec<EntityOutlineInfo>,
        mut search: Option<&mut Search>,
    ) -> TreeChanges {
        let Self { arena, listing } = self;
        // Slots are then given out in the order of the world, which is mostly that of the tree.
        rows.sort_unstable_by(|a, b| a.order.cmp(&b.order));
        let mut gone: HashSet<_> = removed
            .iter()
            .filter_map(|uuid| arena.slot(*uuid))
            .collect();
        let mut changes = TreeChanges::default();
        for row in &rows {
            let old = arena.slot(row.uuid);
            if let Some((slot, old)) = old.zip(old.and_then(|slot| arena.get(slot))) {
                gone.remove(&slot);
                if (old.info.parent, &old.info.order) != (row.parent, &row.order) {
                    changes.moved.push(slot);
                }
            }
        }
        let mut gone = Vec::from_iter(gone);
        gone.sort_unstable_by(|a, b| b.cmp(a));

        // Everything that moves is taken out before anything is put back, since the rows come in
        // no order and a half-applied change may hold a cycle.
        for &slot in gone.iter().chain(&changes.moved) {
            listing.detach(arena, slot);
            search
                .iter_mut()
                .for_each(|search| search.detach(arena, slot));
        }
        for &slot in &gone {
            // A server leaves no child behind. One that is left must not pass to the slot's next row.
            let orphans = listing.beneath(slot).filter(|(_, depth)| *depth == 1);
            let orphans: Vec<_> = orphans.collect();
            arena.remove(slot);
            (orphans.into_iter()).for_each(|(orphan, _)| arena.find_parent(orphan));
            listing.forget(slot);
            search.iter_mut().for_each(|search| search.forget(slot));
        }

        arena.reserve(rows.len().saturating_sub(arena.len()));
        let mut changed = Vec::with_capacity(rows.len());
        for row in rows {
            changed.push(match arena.slot(row.uuid) {
                Some(slot) => {
                    arena.replace(slot, row);
                    slot
                }
                None => *changes.new.push_mut(arena.add(row)),
            });
        }
        // A uuid that is listed twice must not be attached twice.
        changes.moved.sort_unstable();
        changes.moved.dedup();
        let placed = || changes.moved.iter().chain(&changes.new).copied();
        placed().for_each(|slot| arena.find_parent(slot));
        placed().for_each(|slot| listing.attach(arena, slot));
        if let Some(search) = search {
            search.follow(arena, &changes.moved, &changed);
        }
        changes
    }
}
