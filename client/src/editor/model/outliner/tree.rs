//! All rows as a tree, and how a change of them is taken in.

use foldhash::HashSet;
use jarvig_protocol::{EntityOutlineInfo, EntityUuid, OutlineDelta};

use super::listing::Listing;
use super::roster::{Roster, Slot};
use super::search::Search;

#[derive(Debug, Default)]
pub struct Tree {
    pub(super) roster: Roster,
    pub(super) listing: Listing,
}

/// What a change did to a tree.
#[derive(Debug, Default)]
pub(super) struct Shifts {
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
        let (roster, mut is_kept) = (&self.roster, vec![false; self.roster.end()]);
        baseline.rows.retain(|row| {
            let slot = roster
                .slot(row.uuid)
                .inspect(|it| is_kept[it.index()] = true);
            (slot.and_then(|it| roster.get(it))).is_none_or(|old| old.info != *row)
        });
        let gone = roster
            .slots(0..roster.end())
            .filter(|it| !is_kept[it.index()]);
        baseline.removed = (gone.filter_map(|it| Some(roster.get(it)?.info.uuid))).collect();
    }

    pub(super) fn apply(
        &mut self,
        removed: &[EntityUuid],
        mut rows: Vec<EntityOutlineInfo>,
        mut search: Option<&mut Search>,
    ) -> Shifts {
        let Self { roster, listing } = self;
        // Slots are then given out in the order of the world, which is mostly that of the tree.
        rows.sort_unstable_by(|a, b| a.order.cmp(&b.order));
        let mut gone: HashSet<_> = removed.iter().filter_map(|it| roster.slot(*it)).collect();
        let mut shifts = Shifts::default();
        for row in &rows {
            let old = roster.slot(row.uuid);
            if let Some((slot, old)) = old.zip(old.and_then(|it| roster.get(it))) {
                gone.remove(&slot);
                if (old.info.parent, &old.info.order) != (row.parent, &row.order) {
                    shifts.moved.push(slot);
                }
            }
        }
        let mut gone = Vec::from_iter(gone);
        gone.sort_unstable_by(|a, b| b.cmp(a));

        // Everything that moves is taken out before anything is put back, since the rows come in
        // no order and a half-applied change may hold a cycle.
        for &slot in gone.iter().chain(&shifts.moved) {
            listing.detach(roster, slot);
            search.iter_mut().for_each(|it| it.detach(roster, slot));
        }
        for &slot in &gone {
            // A server leaves no child behind. One that is left must not pass to the slot's heir.
            let orphans = listing.beneath(slot).filter(|(_, depth)| *depth == 1);
            let orphans: Vec<_> = orphans.collect();
            roster.remove(slot);
            (orphans.into_iter()).for_each(|(orphan, _)| roster.find_parent(orphan));
            listing.forget(slot);
            search.iter_mut().for_each(|it| it.forget(slot));
        }

        roster.reserve(rows.len().saturating_sub(roster.len()));
        let mut changed = Vec::with_capacity(rows.len());
        for row in rows {
            changed.push(match roster.slot(row.uuid) {
                Some(slot) => {
                    roster.replace(slot, row);
                    slot
                }
                None => *shifts.new.push_mut(roster.add(row)),
            });
        }
        // A uuid that is listed twice must not be attached twice.
        shifts.moved.sort_unstable();
        shifts.moved.dedup();
        let placed = || shifts.moved.iter().chain(&shifts.new).copied();
        placed().for_each(|slot| roster.find_parent(slot));
        placed().for_each(|slot| listing.attach(roster, slot));
        if let Some(search) = search {
            search.follow(roster, &shifts.moved, &changed);
        }
        shifts
    }
}
