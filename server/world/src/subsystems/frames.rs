//! The list of frames. Each entity has one, which holds its Transform.

use jarvig_protocol::components::{Described, Transform};
use jarvig_protocol::snapshot::{FrameMove, FrameRecord, Removal};
use jarvig_protocol::wire::UpdateWriter;
use jarvig_protocol::{EntityUuid, FrameId, SlotId, digest};

use crate::table::Record;

#[derive(Clone)]
pub(crate) struct Frame {
    pub entity: EntityUuid,
    pub parent: Option<FrameId>,
    pub local: Transform,
}

impl Record for Frame {
    type Id = FrameId;
    type Streamed = FrameRecord;

    fn extract(&self, id: FrameId) -> Option<FrameRecord> {
        Some(FrameRecord {
            id,
            parent: self.parent,
            local: self.local.clone(),
        })
    }

    fn authored(&self) -> u128 {
        let words = digest::pose_words(digest::uuid_words(Some(self.entity)), &self.local);
        digest::hash128_words(Transform::TYPE.0.into(), words)
    }

    fn removal(old: &FrameRecord) -> impl digest::Streamed {
        Removal::Frame(old.id)
    }

    fn write_change(
        old: &FrameRecord,
        new: &FrameRecord,
        out: &mut UpdateWriter<impl FnMut(Vec<u8>)>,
    ) {
        let rest = |frame: &FrameRecord| (frame.parent, frame.local.rotation, frame.local.scale);
        if rest(old) == rest(new) {
            let slot = new.id.slot().to_le_bytes();
            out.push(&FrameMove {
                slot,
                position: new.local.position,
            });
        } else {
            out.push(new);
        }
    }
}
