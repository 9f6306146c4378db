//! The blocks and solids that need a mesh of their own, kept current as they and their cutters change.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;
use jarvig_schema::RenderInstanceId;
use jarvig_shapes::block::{BlockForm, bounds};
use jarvig_shapes::cut::{Carving, cutter_in};
use jarvig_shapes::{Aabb, BoxIndex};

use super::InstanceRecord;
use super::frames::FrameTree;
use super::slots::Slots;

/// A cutter with more frames within its reach finds its blocks by where they are.
const WALKED: usize = 256;

/// All are named by the slots of their instances.
#[derive(Debug, Default)]
pub(super) struct Carvings {
    /// Each with its cutters.
    carved: HashMap<u32, (Arc<Carving>, Vec<u32>)>,
    /// Each cutter with each block that it cuts.
    cuts: BTreeSet<(u32, u32)>,
    pub cutters: BoxIndex,
    /// All other blocks, from when a cutter first needs them.
    blocks: Option<BoxIndex>,
    /// Instances that have come or gone and are no plain blocks. In a world without cutters, no others
    /// are looked at.
    pub touched: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Tables<'a> {
    frames: &'a FrameTree,
    instances: &'a Slots<InstanceRecord>,
}

impl<'a> Tables<'a> {
    /// With the box around it in the world.
    fn block(self, slot: u32) -> Option<(&'a InstanceRecord, &'a BlockForm, Aabb)> {
        let record = self.instances.get(slot)?;
        let form = record.block.as_deref()?;
        Some((
            record,
            form,
            bounds(form).under(self.frames.world(record.frame)?),
        ))
    }
}

impl Carvings {
    #[inline]
    pub fn get(&self, slot: u32) -> Option<&Arc<Carving>> {
        self.carved.get(&slot).map(|(carving, _)| carving)
    }

    /// Call it with an instance's record before and after each change.
    #[inline]
    pub fn touch(&mut self, slot: u32, record: &InstanceRecord) {
        if record.block.as_ref().is_some_and(|form| !form.is_plain()) {
            self.touched.push(slot);
        }
    }

    /// Follows the instances that `changed` lists from `first` on, and adds those whose cuts that alters.
    pub fn follow(
        &mut self,
        frames: &FrameTree,
        instances: &Slots<InstanceRecord>,
        (changed, first): (&mut Vec<RenderInstanceId>, usize),
    ) {
        let (tables, mut slots) = (
            Tables { frames, instances },
            std::mem::take(&mut self.touched),
        );
        if !self.cutters.is_empty() {
            slots.extend(changed[first..].iter().map(|id| id.0));
        }
        slots.sort_unstable();
        slots.dedup();
        let (mut stale, mut moved_cutters) = (Vec::new(), Vec::new());
        for slot in slots {
            let found = tables.block(slot);
            let if_cutter = |is_cutter| {
                found
                    .filter(|it| it.1.is_cutter == is_cutter)
                    .map(|it| it.2)
            };
            if self.cutters.set(slot, if_cutter(true)).is_some() {
                stale.extend(
                    self.cuts
                        .range((slot, 0)..=(slot, u32::MAX))
                        .map(|(_, block)| block),
                );
            }
            if let Some(blocks) = &mut self.blocks {
                blocks.set(slot, if_cutter(false));
            }
            moved_cutters.extend(found.filter(|it| it.1.is_cutter));
            stale.extend((found.is_some() || self.carved.contains_key(&slot)).then_some(slot));
        }
        for (record, _, bounds) in moved_cutters {
            stale.extend(self.within_reach(tables, record, bounds));
        }
        stale.sort_unstable();
        stale.dedup();
        stale.retain(|slot| self.carve(tables, *slot));
        changed.extend(stale.into_iter().map(RenderInstanceId));
        self.blocks.take_if(|_| self.cutters.is_empty());
    }

    /// Some instances, among them all the blocks that a cutter cuts.
    fn within_reach(
        &mut self,
        tables: Tables<'_>,
        cutter: &InstanceRecord,
        bounds: Aabb,
    ) -> Vec<u32> {
        let parent = tables
            .frames
            .record(cutter.frame)
            .and_then(|frame| frame.parent);
        let is_block = |slot: &u32| {
            tables
                .block(*slot)
                .filter(|it| !it.1.is_cutter)
                .map(|it| it.2)
        };
        if let Some(near) = parent.and_then(|parent| tables.frames.instances_under(parent, WALKED))
        {
            let near = near.into_iter().map(|id| id.0);
            return near
                .filter(|slot| is_block(slot).is_some_and(|own| own.meets(&bounds)))
                .collect();
        }
        let blocks = self.blocks.get_or_insert_with(|| {
            let mut index = BoxIndex::default();
            for slot in tables
                .instances
                .iter()
                .filter(|it| it.block.is_some())
                .map(InstanceRecord::slot)
            {
                index.set(slot, is_block(&slot));
            }
            index
        });
        blocks.meeting(bounds)
    }

    /// Says whether its mesh is another than it was.
    fn carve(&mut self, tables: Tables<'_>, slot: u32) -> bool {
        let (old, old_cutters) = self.carved.remove(&slot).unzip();
        for cutter in old_cutters.into_iter().flatten() {
            self.cuts.remove(&(cutter, slot));
        }
        let Some((record, form, bounds)) = tables.block(slot).filter(|it| !it.1.is_cutter) else {
            return old.is_some();
        };
        let near = self
            .cutters
            .meeting(bounds)
            .into_iter()
            .filter_map(|other| {
                let (cutter, shape, _) = tables.block(other)?;
                let found = cutter_in(
                    tables.frames,
                    (record.frame, form),
                    (cutter.frame, cutter.entity, shape),
                );
                Some((other, found?))
            });
        let (slots, cutters): (Vec<_>, Vec<_>) = near.unzip();
        if cutters.is_empty() && form.is_plain() {
            return old.is_some();
        }
        self.cuts.extend(slots.iter().map(|cutter| (*cutter, slot)));
        let new = Carving::new(form.clone(), cutters);
        let same = old.filter(|old| old.digest() == new.digest());
        let has_changed = same.is_none();
        self.carved
            .insert(slot, (same.unwrap_or_else(|| new.into()), slots));
        has_changed
    }
}
