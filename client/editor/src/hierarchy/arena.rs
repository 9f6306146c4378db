//! Every row, at a place of its own. Rows name each other by place, so that a walk up or down the
//! tree looks up no uuid, and a search reads them one after another.

use foldhash::HashMap;
use jarvig_protocol::{EntityOutlineInfo, EntityUuid, limits};

use super::effort::{Unit, touch};
use super::names::Names;

/// A row's place. It passes to another row when that one is gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Slot(u32);

impl Slot {
    pub const WORLD: Self = Self(u32::MAX);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug)]
pub(super) struct Node {
    pub info: EntityOutlineInfo,
    /// `None` for a row that names a parent which is not there. It is never listed.
    pub parent: Option<Slot>,
}

#[derive(Debug, Default)]
pub(super) struct RowArena {
    nodes: Vec<Option<Node>>,
    vacant: Vec<Slot>,
    slots: HashMap<EntityUuid, Slot>,
    pub names: Names,
}

impl RowArena {
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    /// One more than the highest index of a slot.
    pub fn end(&self) -> usize {
        self.nodes.len()
    }

    /// The slots with these indexes, some of which may be vacant.
    pub fn slots(&self, indexes: std::ops::Range<usize>) -> impl Iterator<Item = Slot> + use<> {
        (indexes.start..indexes.end.min(self.end())).map(|index| Slot(index as u32))
    }

    pub fn slot(&self, uuid: EntityUuid) -> Option<Slot> {
        self.slots.get(&uuid).copied()
    }

    /// The slot of an entity or, with none, World's.
    pub fn owner(&self, entity: Option<EntityUuid>) -> Option<Slot> {
        entity.map_or(Some(Slot::WORLD), |uuid| self.slot(uuid))
    }

    pub fn get(&self, slot: Slot) -> Option<&Node> {
        let node = self.nodes.get(slot.index())?.as_ref()?;
        touch(Unit::Row);
        Some(node)
    }

    pub fn info(&self, uuid: EntityUuid) -> Option<&EntityOutlineInfo> {
        Some(&self.get(self.slot(uuid)?)?.info)
    }

    /// A row, then its ancestors.
    pub fn lineage(&self, slot: Option<Slot>) -> impl Iterator<Item = (Slot, &Node)> {
        let mut next = slot;
        let step = move || {
            let (slot, node) = (next?, self.get(next?)?);
            next = node.parent;
            Some((slot, node))
        };
        std::iter::from_fn(step).take(limits::HIERARCHY_DEPTH)
    }

    pub fn reserve(&mut self, rows: usize) {
        self.nodes.reserve(rows.saturating_sub(self.vacant.len()));
        self.slots.reserve(rows);
    }

    /// Adds a row that has no parent until [`Self::find_parent`].
    pub fn add(&mut self, info: EntityOutlineInfo) -> Slot {
        let slot = self.vacant.pop().unwrap_or_else(|| {
            self.nodes.push(None);
            Slot(self.nodes.len() as u32 - 1)
        });
        self.slots.insert(info.uuid, slot);
        self.names.add(&info.name);
        self.nodes[slot.index()] = Some(Node { info, parent: None });
        slot
    }

    pub fn replace(&mut self, slot: Slot, info: EntityOutlineInfo) {
        if let Some(node) = &mut self.nodes[slot.index()] {
            if node.info.name != info.name {
                self.names.remove(&node.info.name);
                self.names.add(&info.name);
            }
            node.info = info;
        }
    }

    pub fn remove(&mut self, slot: Slot) {
        if let Some(Node { info, .. }) = self.nodes[slot.index()].take() {
            self.slots.remove(&info.uuid);
            self.names.remove(&info.name);
            self.vacant.push(slot);
        }
    }

    /// Looks up the parent that a row names.
    pub fn find_parent(&mut self, slot: Slot) {
        let parent = self.get(slot).and_then(|node| self.owner(node.info.parent));
        if let Some(node) = &mut self.nodes[slot.index()] {
            node.parent = parent;
        }
    }
}
