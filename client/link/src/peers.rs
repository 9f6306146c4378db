//! The colleagues in a world, and who has locked what.

use std::collections::BTreeMap;
use std::iter::repeat;
use std::sync::Arc;

use foldhash::HashMap;
use jarvig_protocol::presence::{Colleague, DragDelta, PeerId, PresenceUpdate, Viewpoint};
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
    /// The sequence numbers of the presence updates that gave `viewpoint` and `delta`.
    sequences: [u64; 2],
}

#[derive(Debug, Default)]
pub(crate) struct Peers {
    pub present: BTreeMap<PeerId, Presence>,
    /// The latest camera and the latest drag of each peer that a datagram has told of before the
    /// stream.
    early: HashMap<PeerId, [PresenceUpdate; 2]>,
    pub locks: HashMap<EntityUuid, Arc<str>>,
}

impl Peers {
    pub fn upsert(&mut self, colleague: Colleague) {
        let (peer_id, old) = (colleague.peer_id, self.present.remove(&colleague.peer_id));
        let same_drag = |old: &&Presence| drag_number(&old.colleague) == drag_number(&colleague);
        let presence = Presence {
            viewpoint: old.as_ref().and_then(|old| old.viewpoint),
            delta: old.as_ref().filter(same_drag).and_then(|old| old.delta),
            sequences: old.map_or([0; 2], |old| old.sequences),
            colleague,
        };
        self.present.insert(peer_id, presence);
        for update in self.early.remove(&peer_id).into_iter().flatten() {
            self.apply_datagram(peer_id, &update);
        }
    }

    pub fn remove(&mut self, peer_id: PeerId) {
        self.present.remove(&peer_id);
        self.early.remove(&peer_id);
    }

    /// Says whether anyone was there.
    pub fn clear(&mut self) -> bool {
        self.early.clear();
        !std::mem::take(&mut self.present).is_empty()
    }

    /// Says whether a colleague has moved.
    pub fn apply_datagram(&mut self, peer_id: PeerId, update: &PresenceUpdate) -> bool {
        let Some(presence) = self.present.get_mut(&peer_id) else {
            self.keep_for_later(peer_id, update);
            return false;
        };
        let ([camera, drag], mut has_moved) = (&mut presence.sequences, false);
        if update.viewpoint.is_some() && update.sequence > *camera {
            has_moved |= presence.viewpoint != update.viewpoint;
            (presence.viewpoint, *camera) = (update.viewpoint, update.sequence);
        }
        match update.drag.filter(|_| update.sequence > *drag) {
            Some((number, delta)) if drag_number(&presence.colleague) == Some(number) => {
                has_moved |= presence.delta != Some(delta);
                (presence.delta, *drag) = (Some(delta), update.sequence);
            }
            Some(_) => self.keep_for_later(peer_id, update),
            None => {}
        }
        has_moved
    }

    fn keep_for_later(&mut self, peer_id: PeerId, update: &PresenceUpdate) {
        // Presence updates that come after their sender has left would otherwise stay for ever.
        if self.early.len() > 2 * limits::CONNECTIONS {
            self.early
                .retain(|peer_id, _| self.present.contains_key(peer_id));
        }
        let parts = [update.viewpoint.is_some(), update.drag.is_some()];
        for (kept, has_part) in self.early.entry(peer_id).or_default().iter_mut().zip(parts) {
            if has_part && update.sequence > kept.sequence {
                *kept = *update;
            }
        }
    }

    pub fn change_locks(&mut self, changes: LockChanges) {
        if changes.is_complete {
            self.locks.clear();
        }
        for (holder, entities) in changes.groups {
            match holder.map(Arc::<str>::from) {
                Some(name) => (self.locks).extend(entities.into_iter().zip(repeat(name))),
                None => (entities.iter()).for_each(|uuid| drop(self.locks.remove(uuid))),
            }
        }
    }
}

fn drag_number(colleague: &Colleague) -> Option<u32> {
    colleague.drag.as_ref().map(|drag| drag.number)
}

#[cfg(test)]
mod tests {
    use jarvig_protocol::presence::Drag;
    use jarvig_protocol::wire::{Role, Tool, User};

    use super::*;

    #[test]
    fn a_camera_and_a_drag_each_keep_their_latest_in_any_order() {
        let (mut peers, peer_id) = (Peers::default(), PeerId(1));
        let colleague = Colleague {
            sketch: Vec::new(),
            peer_id,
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
        };
        let camera = |sequence: u64| PresenceUpdate {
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
        let drag = |sequence| PresenceUpdate {
            sequence,
            viewpoint: None,
            drag: Some((1, delta(sequence))),
        };
        let presence_updates = [drag(5), camera(3), drag(4), camera(2), drag(6)];
        let still = Colleague {
            drag: None,
            ..colleague.clone()
        };
        // The stream's message may come before the datagrams, or after some or all of them.
        for late in 0..=presence_updates.len() {
            peers.remove(peer_id);
            let (before, after) = presence_updates.split_at(late);
            assert!(
                !before
                    .iter()
                    .any(|presence_update| peers.apply_datagram(peer_id, presence_update))
            );
            peers.upsert(still.clone());
            peers.upsert(colleague.clone());
            let moved: Vec<_> = after
                .iter()
                .map(|it| peers.apply_datagram(peer_id, it))
                .collect();
            assert_eq!(moved, [true, true, false, false, true][late..]);
            let seen = &peers.present[&peer_id];
            assert_eq!(seen.viewpoint, camera(3).viewpoint);
            assert_eq!(seen.delta, Some(delta(6)));
        }
    }
}
