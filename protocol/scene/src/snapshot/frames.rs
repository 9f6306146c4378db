//! The tree of frames, and the world poses that follow from it.

use std::hint::black_box;

use foldhash::HashMap;
use glam::DAffine3;
use jarvig_schema::components::Transform;
use jarvig_schema::{FrameId, RenderInstanceId, SlotId};
use jarvig_shapes::cut::Hierarchy;
use smallvec::SmallVec;

use super::slots::Slots;
use super::{FrameMove, FrameRecord, SnapshotError};
use crate::digest::Streamed;

const NONE: u32 = u32::MAX;
/// How many records are prefetched together. Reading them in a tight loop lets their cache misses
/// overlap.
pub const PREFETCH_BATCH: usize = 64;
const MISSING: SnapshotError = SnapshotError("a record names a frame that is not there");

#[derive(Clone, Debug, PartialEq)]
struct Node {
    record: FrameRecord,
    world: DAffine3,
    /// Set from a change until `world` has caught up with it.
    stale: bool,
    /// Whether the node is in its parent's list of children.
    linked: bool,
    /// Whether it has had a data component.
    has_data: bool,
    first_child: u32,
    previous: u32,
    next: u32,
    instances: SmallVec<[RenderInstanceId; 2]>,
}

impl Node {
    /// Brings all of it into the processor's cache.
    #[inline]
    fn touch(&self) {
        let (local, world) = (&self.record.local, &self.world);
        let pose =
            local.position[0] + local.scale[2] + world.matrix3.x_axis.x + world.translation.z;
        black_box((pose, self.record.id));
    }

    fn new(record: FrameRecord) -> Self {
        Self {
            record,
            world: DAffine3::IDENTITY,
            stale: true,
            linked: false,
            has_data: false,
            first_child: NONE,
            previous: NONE,
            next: NONE,
            instances: SmallVec::new(),
        }
    }
}

/// Frames change in two phases: any number of changes in any order, then [`Self::resolve`].
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct FrameTree {
    nodes: Slots<Node>,
    changed: Vec<u32>,
    /// Local poses that stand in for those of the records.
    previews: HashMap<FrameId, Transform>,
    /// The frames with data that have moved, or gained or lost an instance, until they are taken.
    pub touched_data: Vec<FrameId>,
    pub digest: u64,
}

impl Hierarchy for FrameTree {
    type Frame = FrameId;

    fn local(&self, frame: FrameId) -> Option<(Option<FrameId>, DAffine3)> {
        let record = self.record(frame)?;
        Some((
            record.parent,
            self.previews
                .get(&frame)
                .unwrap_or(&record.local)
                .to_affine(),
        ))
    }
}

impl FrameTree {
    #[inline]
    fn node(&self, id: FrameId) -> Option<&Node> {
        self.nodes
            .get(id.slot())
            .filter(|node| node.record.id == id)
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    #[inline]
    pub fn world(&self, id: FrameId) -> Option<&DAffine3> {
        self.node(id).map(|node| &node.world)
    }

    #[inline]
    pub fn record(&self, id: FrameId) -> Option<&FrameRecord> {
        self.node(id).map(|node| &node.record)
    }

    pub fn instances(&self, id: FrameId) -> &[RenderInstanceId] {
        self.node(id).map_or(&[], |node| &node.instances)
    }

    /// Those of a frame and its descendants, unless there are more than `most` such frames.
    pub fn instances_under(&self, top: FrameId, most: usize) -> Option<Vec<RenderInstanceId>> {
        let top = self.node(top)?;
        let (mut found, mut pending, mut count) =
            (top.instances.to_vec(), vec![top.first_child], 0);
        while let Some(slot) = pending.pop() {
            if let Some(node) = self.nodes.get(slot) {
                count += 1;
                (count <= most).then_some(())?;
                found.extend(&node.instances);
                pending.extend([node.next, node.first_child]);
            }
        }
        Some(found)
    }

    /// Says whether there is anything to [resolve](Self::resolve).
    pub fn preview(&mut self, poses: impl IntoIterator<Item = (FrameId, Transform)>) -> bool {
        let old = std::mem::replace(&mut self.previews, poses.into_iter().collect());
        for id in old.keys().chain(self.previews.keys()) {
            if old.get(id) != self.previews.get(id)
                && let Some(node) = self.nodes.get_mut(id.slot())
            {
                node.stale = true;
                self.changed.push(id.slot());
            }
        }
        !self.changed.is_empty()
    }

    pub fn records(&self) -> impl Iterator<Item = &FrameRecord> {
        self.nodes.iter().map(|node| &node.record)
    }

    /// Applies a diff's frames. Instances must have left the frames that go.
    pub fn change(
        &mut self,
        removed: &[FrameId],
        records: Vec<FrameRecord>,
        moves: &[FrameMove],
    ) -> Result<(), SnapshotError> {
        // Children leave their parents first, since a parent's slot may be emptied or refilled.
        for id in removed {
            self.unlink(id.slot());
        }
        for record in &records {
            self.unlink(record.id.slot());
        }
        for &id in removed {
            let node = self.nodes.remove(id.slot()).ok_or(MISSING)?;
            if node.record.id != id || node.first_child != NONE || !node.instances.is_empty() {
                return Err(SnapshotError("a frame was removed while it was in use"));
            }
            self.digest = self.digest.wrapping_sub(node.record.digest());
        }
        for record in records {
            self.put(record)?;
        }
        for moves in moves.chunks(PREFETCH_BATCH) {
            self.prefetch(moves);
            for FrameMove { slot, position } in moves {
                let slot = u32::from_le_bytes(*slot);
                self.edit(slot, |old| old.local.position = *position)?;
            }
        }
        for index in 0..self.changed.len() {
            self.link(self.changed[index])?;
        }
        Ok(())
    }

    /// Reads the frames that are about to move, and their parents.
    fn prefetch(&self, moves: &[FrameMove]) {
        let nodes =
            || (moves.iter()).filter_map(|moved| self.nodes.get(u32::from_le_bytes(moved.slot)));
        nodes().for_each(Node::touch);
        (nodes().filter_map(|node| self.nodes.get(node.record.parent?.slot())))
            .for_each(Node::touch);
    }

    /// Reads what [`Self::add`] needs for a child of each of these.
    pub fn prefetch_parents(&self, slots: &[u32]) {
        let nodes = || slots.iter().filter_map(|slot| self.nodes.get(*slot));
        nodes().for_each(Node::touch);
        let children = nodes().filter_map(|node| self.nodes.get(node.first_child));
        black_box(children.map(|child| child.previous).min());
    }

    fn put(&mut self, record: FrameRecord) -> Result<(), SnapshotError> {
        let slot = record.id.slot();
        if self.node(record.id).is_some() {
            return self.edit(slot, |old| *old = record);
        }
        self.changed.push(slot);
        self.insert(Node::new(record))
    }

    /// Adds a frame under one that is resolved, and leaves it resolved.
    #[inline]
    pub fn add(&mut self, record: FrameRecord) -> Result<(), SnapshotError> {
        let (slot, mut node) = (record.id.slot(), Node::new(record));
        let mut above = DAffine3::IDENTITY;
        if let Some(parent) = node.record.parent {
            let parent = self.node_mut(parent)?;
            above = parent.world;
            (node.linked, node.next) = (true, std::mem::replace(&mut parent.first_child, slot));
        }
        if let Some(next) = self.nodes.get_mut(node.next) {
            next.previous = slot;
        }
        (node.world, node.stale) = (above * node.record.local.to_affine(), false);
        self.insert(node)
    }

    /// Likewise, but leaves it to [`Self::resolve`], which applies any preview of its pose.
    pub fn add_previewed(&mut self, record: FrameRecord) -> Result<(), SnapshotError> {
        let slot = record.id.slot();
        self.add(record)?;
        self.edit(slot, |_| {})
    }

    #[inline]
    fn insert(&mut self, node: Node) -> Result<(), SnapshotError> {
        self.digest = self.digest.wrapping_add(node.record.digest());
        match self.nodes.insert(node.record.id.slot(), node)? {
            None => Ok(()),
            Some(_) => Err(SnapshotError("two frames have one slot")),
        }
    }

    fn edit(
        &mut self,
        slot: u32,
        edit: impl FnOnce(&mut FrameRecord),
    ) -> Result<(), SnapshotError> {
        let node = self.nodes.get_mut(slot).ok_or(MISSING)?;
        self.digest = self.digest.wrapping_sub(node.record.digest());
        edit(&mut node.record);
        self.digest = self.digest.wrapping_add(node.record.digest());
        node.stale = true;
        self.changed.push(slot);
        Ok(())
    }

    fn unlink(&mut self, slot: u32) {
        let Some(node) = self.nodes.get_mut(slot).filter(|node| node.linked) else {
            return;
        };
        node.linked = false;
        let (parent, previous, next) = (node.record.parent, node.previous, node.next);
        if let Some(node) = self.nodes.get_mut(next) {
            node.previous = previous;
        }
        if let Some(node) = self.nodes.get_mut(previous) {
            node.next = next;
        } else if let Some(node) = parent.and_then(|parent| self.nodes.get_mut(parent.slot())) {
            node.first_child = next;
        }
    }

    fn link(&mut self, slot: u32) -> Result<(), SnapshotError> {
        let node = self.nodes.get(slot).ok_or(MISSING)?;
        let Some(parent) = node.record.parent.filter(|_| !node.linked) else {
            return Ok(());
        };
        let next = std::mem::replace(&mut self.node_mut(parent)?.first_child, slot);
        if let Some(node) = self.nodes.get_mut(next) {
            node.previous = slot;
        }
        let node = self.nodes.get_mut(slot).ok_or(MISSING)?;
        (node.linked, node.previous, node.next) = (true, NONE, next);
        Ok(())
    }

    fn node_mut(&mut self, id: FrameId) -> Result<&mut Node, SnapshotError> {
        let node = self.nodes.get_mut(id.slot());
        node.filter(|node| node.record.id == id).ok_or(MISSING)
    }

    pub fn attach(&mut self, id: FrameId, instance: RenderInstanceId) -> Result<(), SnapshotError> {
        self.node_mut(id)?.instances.push(instance);
        self.touch_data(id);
        Ok(())
    }

    pub fn detach(&mut self, id: FrameId, instance: RenderInstanceId) -> Result<(), SnapshotError> {
        self.node_mut(id)?
            .instances
            .retain(|other| *other != instance);
        self.touch_data(id);
        Ok(())
    }

    /// From now on, lists a frame in `touched_data` when it changes.
    pub fn watch(&mut self, id: FrameId) {
        if let Ok(node) = self.node_mut(id) {
            node.has_data = true;
        }
    }

    fn touch_data(&mut self, id: FrameId) {
        if self.node(id).is_some_and(|node| node.has_data) {
            self.touched_data.push(id);
        }
    }

    /// Brings the world poses of changed frames and their descendants up to date, once each, and
    /// lists the instances that moved.
    pub fn resolve(&mut self, moved: &mut Vec<RenderInstanceId>) -> Result<(), SnapshotError> {
        let changed = std::mem::take(&mut self.changed);
        let mut pending = Vec::new();
        for &slot in &changed {
            if let Some(above) = self.settled_pose_above(slot) {
                self.resolve_from(slot, above, &mut pending, moved);
            }
        }
        // A cycle holds a changed frame, and no walk from a settled pose reaches it.
        let is_stale = |&slot: &u32| self.nodes.get(slot).is_some_and(|node| node.stale);
        if changed.iter().any(is_stale) {
            return Err(SnapshotError("frames form a cycle"));
        }
        Ok(())
    }

    /// The parent's world pose, if this frame is stale and none of its ancestors is.
    fn settled_pose_above(&self, slot: u32) -> Option<DAffine3> {
        let parent_of = |node: &Node| self.node(node.record.parent?);
        let parent = parent_of(self.nodes.get(slot).filter(|node| node.stale)?);
        let mut ancestors = std::iter::successors(parent, |node| parent_of(node));
        let settled = ancestors.all(|node| !node.stale);
        settled.then(|| parent.map_or(DAffine3::IDENTITY, |node| node.world))
    }

    fn resolve_from(
        &mut self,
        top: u32,
        above: DAffine3,
        pending: &mut Vec<(u32, DAffine3)>,
        moved: &mut Vec<RenderInstanceId>,
    ) {
        pending.push((top, above));
        while let Some((slot, above)) = pending.pop() {
            let Some(node) = self.nodes.get_mut(slot) else {
                continue;
            };
            let preview = self.previews.get(&node.record.id);
            node.world = above * preview.unwrap_or(&node.record.local).to_affine();
            node.stale = false;
            moved.extend_from_slice(&node.instances);
            if node.has_data {
                self.touched_data.push(node.record.id);
            }
            if slot != top && node.next != NONE {
                pending.push((node.next, above));
            }
            if node.first_child != NONE {
                pending.push((node.first_child, node.world));
            }
        }
    }
}
