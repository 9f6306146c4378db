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
    pulses: HashMap<SeatId, Heard>,
    pub locks: HashMap<EntityUuid, Arc<str>>,
}

/// The latest of each part of a seat's pulses, with its sequence number.
#[derive(Debug, Default)]
struct Heard {
    viewpoint: (u64, Option<Viewpoint>),
    drag: (u64, Option<(u32, DragDelta)>),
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
        let heard = self.pulses.entry(seat).or_default();
        if pulse.viewpoint.is_some() && pulse.sequence > heard.viewpoint.0 {
            heard.viewpoint = (pulse.sequence, pulse.viewpoint);
        }
        if pulse.drag.is_some() && pulse.sequence > heard.drag.0 {
            heard.drag = (pulse.sequence, pulse.drag);
        }
        self.refresh(seat)
    }

    fn refresh(&mut self, seat: SeatId) -> bool {
        let (Some(presence), Some(heard)) = (self.present.get_mut(&seat), self.pulses.get(&seat))
        else {
            return false;
        };
        let before = (presence.viewpoint, presence.delta);
        presence.viewpoint = heard.viewpoint.1;
        if let (Some(drag), Some((number, delta))) = (&presence.colleague.drag, heard.drag.1)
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

#[cfg(test)]
mod tests {
    use jarvig_protocol::presence::Drag;
    use jarvig_protocol::wire::{Role, Tool, User};

    use super::*;

    #[test]
    fn a_camera_and_a_drag_each_keep_their_latest_in_any_order() {
        let (mut company, seat) = (Company::default(), SeatId(1));
        company.greet(Colleague {
            seat,
            user: User {
                name: "user-1".into(),
                role: Role::Editor,
                tool: Tool::Editor,
            },
            selection: Vec::new(),
            drag: Some(Drag {
                number: 1,
                entities: Vec::new(),
                copies: false,
            }),
        });
        let camera = |sequence: u64| Pulse {
            sequence,
            viewpoint: Some(Viewpoint {
                position: [sequence as f64; 3],
                rotation: [0.0, 0.0, 0.0, 1.0],
                ortho_height: None,
            }),
            drag: None,
        };
        let delta = |x: u64| DragDelta {
            translation: [x as f64; 3],
            ..DragDelta::default()
        };
        let drag = |sequence| Pulse {
            sequence,
            viewpoint: None,
            drag: Some((1, delta(sequence))),
        };
        let pulses = [drag(5), camera(3), drag(4), camera(2), drag(6)];
        let moved = pulses.map(|pulse| company.feel(seat, pulse));
        assert_eq!(moved, [true, true, false, false, true]);
        let seen = &company.present[&seat];
        assert_eq!(seen.viewpoint, camera(3).viewpoint);
        assert_eq!(seen.delta, Some(delta(6)));
    }
}
