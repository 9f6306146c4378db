//! The colleagues in a world, and who has locked what.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use jarvig_protocol::presence::{Colleague, DragDelta, Pulse, SeatId, Viewpoint};
use jarvig_protocol::wire::LockChanges;
use jarvig_protocol::{EntityUuid, limits};

/// A colleague, as last heard of.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Presence {
    /// Their name, selection and drag.
    pub colleague: Colleague,
    /// Their camera, once it is known.
    pub viewpoint: Option<Viewpoint>,
    /// How far their drag has come. It keeps its last value until the drag ends, which is after the
    /// update that saves it: apply it to the poses from when the drag began.
    pub delta: Option<DragDelta>,
}

#[derive(Debug, Default)]
pub(crate) struct Company {
    pub present: BTreeMap<SeatId, Presence>,
    /// Kept apart, since a datagram may overtake the stream.
    pulses: HashMap<SeatId, Pulse>,
    pub locks: HashMap<EntityUuid, Arc<str>>,
}

impl Company {
    pub fn greet(&mut self, colleague: Colleague) {
        let seat = colleague.seat;
        let same_drag = |old: &Presence| {
            let number = |it: &Colleague| it.drag.as_ref().map(|drag| drag.number);
            number(&old.colleague) == number(&colleague)
        };
        let delta = self.present.remove(&seat).filter(same_drag);
        let presence = Presence {
            delta: delta.and_then(|old| old.delta),
            viewpoint: None,
            colleague,
        };
        self.present.insert(seat, presence);
        self.refresh(seat);
    }

    pub fn part(&mut self, seat: SeatId) {
        self.present.remove(&seat);
        self.pulses.remove(&seat);
    }

    /// Says whether anyone was there.
    pub fn part_with_all(&mut self) -> bool {
        self.pulses.clear();
        !std::mem::take(&mut self.present).is_empty()
    }

    /// Says whether a colleague has moved.
    pub fn feel(&mut self, seat: SeatId, pulse: Pulse) -> bool {
        // Pulses that come after their sender has left would otherwise stay for ever.
        if self.pulses.len() > 2 * limits::CONNECTIONS {
            self.pulses
                .retain(|seat, _| self.present.contains_key(seat));
        }
        let known = self.pulses.get(&seat);
        if known.is_some_and(|known| known.sequence >= pulse.sequence) {
            return false;
        }
        self.pulses.insert(seat, pulse);
        self.refresh(seat)
    }

    fn refresh(&mut self, seat: SeatId) -> bool {
        let (Some(presence), Some(pulse)) = (self.present.get_mut(&seat), self.pulses.get(&seat))
        else {
            return false;
        };
        let before = (presence.viewpoint, presence.delta);
        presence.viewpoint = pulse.viewpoint;
        if let (Some(drag), Some((number, delta))) = (&presence.colleague.drag, pulse.drag)
            && drag.number == number
        {
            presence.delta = Some(delta);
        }
        before != (presence.viewpoint, presence.delta)
    }

    pub fn change_locks(&mut self, changes: LockChanges) {
        if changes.is_complete {
            self.locks.clear();
        }
        for (holder, entities) in changes.groups {
            match holder.map(Arc::<str>::from) {
                Some(name) => (self.locks).extend(entities.iter().map(|it| (*it, name.clone()))),
                None => entities.iter().for_each(|it| drop(self.locks.remove(it))),
            }
        }
    }
}
