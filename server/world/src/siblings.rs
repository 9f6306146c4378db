//! Each parent's children in order, derived from the registry's records.

use std::cell::Cell;

use foldhash::HashMap;
use jarvig_protocol::{EntityUuid, OrderKey, digest};
use xxhash_rust::xxh3::xxh3_64;

/// Stands for World where a parent's slot is wanted.
pub(crate) const WORLD: u32 = u32::MAX;
/// The most children in one contiguous run, which bounds how many an insertion shifts.
const RUN: usize = 64;
/// How many parents' slots share a map. Small maps keep the pause for a rehash short.
const SHARD: usize = 8192;
/// How many ancestors get an exact bound when a tree grows taller.
const EXACT_BOUNDS: usize = 8;

struct Child {
    order: OrderKey,
    /// A hash of the uuid, so that the order hash need not visit the neighbours' records.
    tag: u64,
    slot: u32,
}

#[derive(Default)]
struct ChildList {
    /// The children in order, in runs of which none is empty.
    runs: Vec<Vec<Child>>,
    /// At least the number of levels below the parent, and more than any child's bound, unless both
    /// are `usize::MAX`. It is lowered only when a question finds it too high.
    height_bound: Cell<usize>,
}

/// A run, and a place in it or at its end.
type RunPosition = (usize, usize);

impl ChildList {
    /// Where the child with this key is, or would go.
    fn seek(&self, order: &OrderKey) -> RunPosition {
        let later = self.runs.get(1..).unwrap_or_default();
        let run = later.partition_point(|run| run[0].order <= *order);
        let children = self.runs.get(run).map_or(&[][..], |run| run);
        match children.last() {
            Some(last) if last.order >= *order => {
                (run, children.partition_point(|child| child.order < *order))
            }
            _ => (run, children.len()),
        }
    }

    fn find(&self, order: &OrderKey) -> Option<(RunPosition, &Child)> {
        let (run, at) = self.seek(order);
        let child = self.runs.get(run)?.get(at)?;
        (child.order == *order).then_some(((run, at), child))
    }

    fn before(&self, (run, at): RunPosition) -> Option<&Child> {
        match at.checked_sub(1) {
            Some(at) => self.runs[run].get(at),
            None => self.runs[run.checked_sub(1)?].last(),
        }
    }

    fn at_or_after(&self, (run, at): RunPosition) -> Option<&Child> {
        (self.runs.get(run)?.get(at)).or_else(|| self.runs.get(run + 1)?.first())
    }

    fn insert(&mut self, (mut run, mut at): RunPosition, child: Child) {
        if self.runs.is_empty() || (run + 1, at) == (self.runs.len(), RUN) {
            // Children that come in order leave full runs behind them. Only a first run starts
            // small: each run that grows leaves a hole in the heap.
            let room = if self.runs.is_empty() { 1 } else { RUN };
            if self.runs.len() == self.runs.capacity() {
                self.runs.reserve_exact(self.runs.len() / 4 + 1);
            }
            return self.runs.push_mut(Vec::with_capacity(room)).push(child);
        }
        if self.runs[run].len() == RUN {
            let mut upper = Vec::with_capacity(RUN);
            upper.extend(self.runs[run].drain(RUN / 2..));
            self.runs.insert(run + 1, upper);
            if at > RUN / 2 {
                (run, at) = (run + 1, at - RUN / 2);
            }
        }
        let children = &mut self.runs[run];
        if children.len() == children.capacity() {
            children.reserve_exact((children.len() * 3).min(16).min(RUN - children.len()));
        }
        children.insert(at, child);
    }

    fn remove(&mut self, (run, at): RunPosition) {
        let children = &mut self.runs[run];
        children.remove(at);
        if children.is_empty() {
            self.runs.remove(run);
        } else if children.len() * 4 <= children.capacity() {
            children.shrink_to(children.len() * 2);
        }
    }
}

#[derive(Default)]
pub(crate) struct Siblings {
    child_lists: Vec<HashMap<u32, ChildList>>,
    /// The sum of a hash of each pair of neighbours: it covers their order, and no key.
    order_hash: u128,
}

fn shard(parent: u32) -> usize {
    parent.wrapping_add(1) as usize / SHARD
}

impl Siblings {
    pub fn order_hash(&self) -> u128 {
        self.order_hash
    }

    fn child_list(&self, parent: u32) -> Option<&ChildList> {
        self.child_lists.get(shard(parent))?.get(&parent)
    }

    fn child_list_mut(&mut self, parent: u32) -> Option<&mut ChildList> {
        self.child_lists.get_mut(shard(parent))?.get_mut(&parent)
    }

    /// The slots of a parent's children, in order.
    pub fn children(&self, parent: u32) -> impl DoubleEndedIterator<Item = u32> {
        let runs = self
            .child_list(parent)
            .map_or(&[][..], |child_list| &child_list.runs);
        runs.iter().flatten().map(|child| child.slot)
    }

    /// The slot of the child that has this key.
    pub fn child(&self, parent: u32, order: &OrderKey) -> Option<u32> {
        Some(self.child_list(parent)?.find(order)?.1.slot)
    }

    /// The key of the last child that stands before `order`.
    pub fn key_before(&self, parent: u32, order: &OrderKey) -> Option<&OrderKey> {
        let child_list = self.child_list(parent)?;
        Some(&child_list.before(child_list.seek(order))?.order)
    }

    fn height_bound(&self, parent: u32) -> usize {
        self.child_list(parent)
            .map_or(0, |list| list.height_bound.get())
    }

    /// Raises the bounds above a child that has just been placed. Far ancestors get no limit at
    /// all, so that the next level to be added does not have to visit them again.
    pub fn raise_heights(&self, child: u32, ancestors: impl Iterator<Item = u32>) {
        let mut height = self.height_bound(child);
        for (distance, child_list) in ancestors
            .map_while(|slot| self.child_list(slot))
            .enumerate()
        {
            height = height.saturating_add(1);
            if child_list.height_bound.get() >= height {
                break;
            }
            if distance >= EXACT_BOUNDS {
                height = usize::MAX;
            }
            child_list.height_bound.set(height);
        }
    }

    /// Whether more than `levels` levels lie below a parent. It looks only where the bounds allow
    /// that, and lowers those that were too high.
    pub fn is_taller_than(&self, parent: u32, levels: usize) -> bool {
        let is_suspect = |(slot, levels): &(u32, usize)| self.height_bound(*slot) > *levels;
        let mut suspects = Vec::from_iter(Some((parent, levels)).filter(is_suspect));
        let mut next = 0;
        while let Some(&(slot, levels)) = suspects.get(next) {
            let Some(below) = levels.checked_sub(1) else {
                return true;
            };
            suspects.extend(
                self.children(slot)
                    .map(|child| (child, below))
                    .filter(is_suspect),
            );
            next += 1;
        }
        for (slot, _) in suspects.into_iter().rev() {
            let tallest = self
                .children(slot)
                .map(|child| self.height_bound(child))
                .max();
            if let Some((child_list, tallest)) = self.child_list(slot).zip(tallest) {
                child_list.height_bound.set(tallest + 1);
            }
        }
        false
    }

    /// No sibling may have the same key.
    pub fn insert(&mut self, parent: u32, order: &OrderKey, slot: u32, uuid: EntityUuid) {
        if self.child_lists.len() <= shard(parent) {
            (self.child_lists).resize_with(shard(parent) + 1, HashMap::default);
        }
        let child_list = self.child_lists[shard(parent)].entry(parent).or_default();
        let (position, order) = (child_list.seek(order), order.clone());
        let tag = xxh3_64(&uuid.to_bytes());
        let gain = splice(
            child_list.before(position),
            tag,
            child_list.at_or_after(position),
        );
        self.order_hash = self.order_hash.wrapping_add(gain);
        child_list.insert(position, Child { order, tag, slot });
    }

    pub fn remove(&mut self, parent: u32, order: &OrderKey) -> Option<()> {
        let child_list = self.child_list_mut(parent)?;
        let (position, child) = child_list.find(order)?;
        let after = child_list.at_or_after((position.0, position.1 + 1));
        let loss = splice(child_list.before(position), child.tag, after);
        child_list.remove(position);
        if child_list.runs.is_empty() {
            self.child_lists[shard(parent)].remove(&parent);
        }
        self.order_hash = self.order_hash.wrapping_sub(loss);
        Some(())
    }
}

/// What the order hash gains when a child with `tag` comes between two others.
fn splice(before: Option<&Child>, tag: u64, after: Option<&Child>) -> u128 {
    let [before, after] = [before, after].map(|child| child.map(|child| child.tag));
    let pair = |a: Option<u64>, b| {
        a.zip(b)
            .map_or(0, |(a, b)| digest::hash128_words(0, [a, b]))
    };
    pair(before, Some(tag))
        .wrapping_add(pair(Some(tag), after))
        .wrapping_sub(pair(before, after))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;

    fn insert(siblings: &mut Siblings, slot: u32) {
        let uuid = EntityUuid::from_random_bits(slot.into());
        siblings.insert(WORLD, &OrderKey::last(slot.into()), slot, uuid);
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(64))]

        /// Each stretch of keys comes, or goes, upward or downward.
        #[test]
        fn runs_split_and_empty_without_changing_the_order_or_its_hash(
            stretches in prop::collection::vec((0..300u32, 0..150u32, any::<[bool; 2]>()), 1..12),
        ) {
            let (mut siblings, mut set) = (Siblings::default(), BTreeSet::new());
            for (start, length, [comes, is_upward]) in stretches {
                for step in 0..length {
                    let slot = start + if is_upward { step } else { length - step };
                    let key = OrderKey::last(slot.into());
                    prop_assert_eq!(siblings.child(WORLD, &key), set.get(&slot).copied());
                    let before = set.range(..slot).next_back().map(|it| u64::from(*it));
                    prop_assert_eq!(siblings.key_before(WORLD, &key).map(OrderKey::serial), before);
                    if !comes {
                        prop_assert_eq!(siblings.remove(WORLD, &key).is_some(), set.remove(&slot));
                    } else if set.insert(slot) {
                        insert(&mut siblings, slot);
                    }
                }
            }
            prop_assert!(siblings.children(WORLD).eq(set.iter().copied()));
            let mut in_order = Siblings::default();
            set.iter().for_each(|slot| insert(&mut in_order, *slot));
            prop_assert_eq!(siblings.order_hash(), in_order.order_hash());
        }
    }
}
