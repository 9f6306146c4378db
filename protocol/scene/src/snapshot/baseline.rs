//! The frames and instances of a baseline, stored in their slots as they are decoded.

use jarvig_schema::{RenderInstanceId, SlotId};

use super::frames::FrameTree;
use super::slots::Slots;
use super::{FrameRecord, InstanceRecord, SnapshotError};
use crate::digest::Streamed;

/// A snapshot takes ownership of these as they are, so the render thread has nothing to build.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BaselineScene {
    pub(super) frames: FrameTree,
    pub(super) instances: Slots<InstanceRecord>,
    /// The sum of the instances' digests.
    pub(super) digest: u64,
    /// The slots of the blocks that are not plain.
    pub(super) intricate: Vec<u32>,
}

impl BaselineScene {
    pub(crate) fn len(&self) -> usize {
        self.frames.len() + self.instances.len()
    }

    /// Reads what is about to be written: the frames in some slots, each with its first child,
    /// and the slots of some instances.
    pub fn prefetch(&self, parents: &[u32], instances: &[u64]) {
        self.frames.prefetch_parents(parents);
        let instances = instances
            .iter()
            .map(|slot| self.instances.get(*slot as u32));
        std::hint::black_box(instances.flatten().count());
    }

    /// Its parent must be there.
    #[inline]
    pub fn add_frame(&mut self, record: FrameRecord) -> Result<(), SnapshotError> {
        self.frames.add(record)
    }

    /// Its frame must be there.
    #[inline]
    pub fn add_instance(&mut self, record: InstanceRecord) -> Result<(), SnapshotError> {
        let slot = record.object.slot();
        self.frames.attach(record.frame, RenderInstanceId(slot))?;
        if record.block.as_ref().is_some_and(|form| !form.is_plain()) {
            self.intricate.push(slot);
        }
        self.digest = self.digest.wrapping_add(record.digest());
        match self.instances.insert(slot, record)? {
            None => Ok(()),
            Some(_) => Err(SnapshotError("two instances have one slot")),
        }
    }
}
