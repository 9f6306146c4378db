//! Each parent's children in order, derived from the registry's records.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};

use foldhash::HashMap;
use jarvig_protocol::{EntityUuid, OrderKey, digest};
use xxhash_rust::xxh3::xxh3_64;

/// Stands for World where a parent's slot is wanted.
pub(crate) const WORLD: u32 = u32::MAX;

#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
struct Child {
    slot: u32,
    /// A hash of the uuid, so that the order hash need not visit the neighbours' records.
    tag: u64,
}

#[derive(Default)]
struct Family {
    children: BTreeMap<OrderKey, Child>,
    /// At least the number of levels below the parent. It is raised but never lowered.
    height_bound: usize,
}

#[derive(Default)]
pub(crate) struct Siblings {
    families: HashMap<u32, Family>,
    /// The sum of a hash of each pair of neighbours: it covers their order, and no key.
    order_hash: u128,
}

impl Siblings {
    pub fn order_hash(&self) -> u128 {
        self.order_hash
    }

    /// The slots of a parent's children, in order.
    pub fn children(&self, parent: u32) -> impl DoubleEndedIterator<Item = u32> {
        let family = self.families.get(&parent).into_iter();
        family.flat_map(|family| family.children.values().map(|child| child.slot))
    }

    /// The slot of the child that has this key.
    pub fn child(&self, parent: u32, order: &OrderKey) -> Option<u32> {
        Some(self.families.get(&parent)?.children.get(order)?.slot)
    }

    /// The key of the last child that stands before `order`.
    pub fn key_before(&self, parent: u32, order: &OrderKey) -> Option<&OrderKey> {
        let children = &self.families.get(&parent)?.children;
        children.range(..order).next_back().map(|(key, _)| key)
    }

    pub fn height_bound(&self, parent: u32) -> usize {
        self.families
            .get(&parent)
            .map_or(0, |family| family.height_bound)
    }

    /// Raises a parent's bound to `height`, and says whether it was lower.
    pub fn raise(&mut self, parent: u32, height: usize) -> bool {
        let family = self.families.get_mut(&parent);
        let family = family.filter(|family| family.height_bound < height);
        family.map(|family| family.height_bound = height).is_some()
    }

    pub fn insert(&mut self, parent: u32, order: &OrderKey, slot: u32, uuid: EntityUuid) {
        let tag = xxh3_64(&uuid.to_bytes());
        let children = &mut self.families.entry(parent).or_default().children;
        self.order_hash = self.order_hash.wrapping_add(splice(children, order, tag));
        children.insert(order.clone(), Child { slot, tag });
    }

    pub fn remove(&mut self, parent: u32, order: &OrderKey) {
        let Some(Family { children, .. }) = self.families.get_mut(&parent) else {
            return;
        };
        if let Some(child) = children.remove(order) {
            self.order_hash = self
                .order_hash
                .wrapping_sub(splice(children, order, child.tag));
        }
        if children.is_empty() {
            self.families.remove(&parent);
        }
    }
}

/// What the order hash gains when a child with `tag` joins `children` at `order`.
fn splice(children: &BTreeMap<OrderKey, Child>, order: &OrderKey, tag: u64) -> u128 {
    let before = children
        .range(..order)
        .next_back()
        .map(|(_, child)| child.tag);
    let after = children
        .range((Excluded(order), Unbounded))
        .next()
        .map(|(_, child)| child.tag);
    let pair = |a: Option<u64>, b: Option<u64>| a.zip(b).map_or(0, |pair| digest::wide(0, &pair));
    pair(before, Some(tag))
        .wrapping_add(pair(Some(tag), after))
        .wrapping_sub(pair(before, after))
}
