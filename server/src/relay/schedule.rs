//! Each editor's latest camera and drag, and which of them a tick is to carry.

use std::collections::BTreeMap;

use jarvig_protocol::presence::{PeerId, PresenceUpdate};
use jarvig_protocol::wire::PRESENCE_REPEATS;
use tokio::time::Instant;

/// The most that one tick carries. Everyone gets them all, so with no limit the traffic would grow
/// with the square of the number of editors. Past it they take turns.
const DRAGS_A_TICK: usize = 64;
const CAMERAS_A_TICK: usize = 20;

/// Cameras and drags go apart, so that a drag's ticks do not carry a camera that stands still.
#[derive(Default)]
pub struct Schedule {
    sequences: BTreeMap<PeerId, u64>,
    cameras: Queue,
    drags: Queue,
}

#[derive(Default)]
struct Queue(BTreeMap<PeerId, Scheduled>);

struct Scheduled {
    presence_update: PresenceUpdate,
    /// When it is next sent, if ever.
    due: Option<Instant>,
    /// How often it has been sent.
    sent: usize,
}

impl Schedule {
    pub fn post(&mut self, peer_id: PeerId, presence_update: PresenceUpdate, now: Instant) {
        let known = self.sequences.entry(peer_id).or_default();
        if presence_update.sequence > *known {
            *known = presence_update.sequence;
            let (mut camera, mut drag) = (presence_update, presence_update);
            (camera.drag, drag.viewpoint) = (None, None);
            self.cameras.post(peer_id, camera, now);
            self.drags.post(peer_id, drag, now);
        }
    }

    pub fn remove(&mut self, peer_id: PeerId) {
        self.sequences.remove(&peer_id);
        self.cameras.0.remove(&peer_id);
        self.drags.0.remove(&peer_id);
    }

    /// What to send in a tick at this time.
    pub fn take_due(&mut self, now: Instant) -> Vec<(PeerId, PresenceUpdate)> {
        let drags = self.drags.take_due(now, DRAGS_A_TICK);
        let cameras = self.cameras.take_due(now, CAMERAS_A_TICK);
        drags.chain(cameras).collect()
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.entries().filter_map(|(_, entry)| entry.due).min()
    }

    pub fn all(&self) -> Vec<(PeerId, PresenceUpdate)> {
        self.entries()
            .map(|(peer_id, entry)| (*peer_id, entry.presence_update))
            .collect()
    }

    fn entries(&self) -> impl Iterator<Item = (&PeerId, &Scheduled)> {
        self.drags.0.iter().chain(&self.cameras.0)
    }
}

impl Queue {
    fn post(&mut self, peer_id: PeerId, presence_update: PresenceUpdate, now: Instant) {
        let content = |update: &PresenceUpdate| (update.viewpoint, update.drag);
        let old = self.0.get(&peer_id);
        // A drag that has ended keeps its last motion, which may not have left yet.
        if content(&presence_update) == (None, None)
            || old.is_some_and(|old| content(&old.presence_update) == content(&presence_update))
        {
            return;
        }
        // One that waits its turn keeps its place.
        let due = Some(old.and_then(|old| old.due).map_or(now, |due| due.min(now)));
        let entry = Scheduled {
            presence_update,
            due,
            sent: 0,
        };
        self.0.insert(peer_id, entry);
    }

    fn take_due(
        &mut self,
        now: Instant,
        most: usize,
    ) -> impl Iterator<Item = (PeerId, PresenceUpdate)> {
        let mut due: Vec<_> = self.0.iter_mut().collect();
        due.retain(|(_, entry)| entry.due.is_some_and(|due| due <= now));
        due.sort_by_key(|(_, entry)| entry.due);
        due.into_iter().take(most).map(move |(peer_id, entry)| {
            entry.due = PRESENCE_REPEATS.get(entry.sent).map(|pause| now + *pause);
            entry.sent += 1;
            (*peer_id, entry.presence_update)
        })
    }
}

#[cfg(test)]
mod tests {
    use jarvig_protocol::presence::{DragDelta, Viewpoint};
    use jarvig_protocol::wire::{PRESENCE_INTERVAL, encode_presence_updates};

    use super::*;

    fn presence_update(sequence: u64, camera: f64, drag: Option<f64>) -> PresenceUpdate {
        let delta = |x| DragDelta {
            pivot: [1.5; 3],
            translation: [x; 3],
            ..DragDelta::default()
        };
        PresenceUpdate {
            sequence,
            viewpoint: Some(Viewpoint {
                position: [camera; 3],
                rotation: [0.0, 0.0, 0.0, 1.0],
                ortho_height: None,
            }),
            drag: drag.map(|x| (1, delta(x))),
        }
    }

    /// The time of the last tick, and what each tick carried until nothing was left.
    fn drain(
        schedule: &mut Schedule,
        mut now: Instant,
    ) -> (Instant, Vec<Vec<(PeerId, PresenceUpdate)>>) {
        let mut ticks = Vec::new();
        while let Some(due) = schedule.next_due() {
            now = due.max(now + PRESENCE_INTERVAL);
            ticks.push(schedule.take_due(now));
        }
        (now, ticks)
    }

    #[test]
    fn thirty_two_drags_among_256_still_cameras_are_one_datagram_a_tick() {
        let (mut schedule, start) = (Schedule::default(), Instant::now());
        (1000..1256).for_each(|peer_id| {
            schedule.post(PeerId(peer_id), presence_update(1, 1.0, None), start)
        });
        let (now, _) = drain(&mut schedule, start);
        for peer_id in 1000..1032 {
            schedule.post(
                PeerId(peer_id),
                presence_update(1 << 20, 1.0, Some(0.1)),
                now,
            );
        }
        let due = schedule.take_due(now);
        assert_eq!((due.len(), encode_presence_updates(due).len()), (32, 1));
    }

    #[test]
    fn cameras_that_all_move_take_turns_in_one_datagram() {
        let (mut schedule, start) = (Schedule::default(), Instant::now());
        let mut unheard: Vec<_> = (0..256).map(PeerId).collect();
        for tick in 1..=256_u32.div_ceil(CAMERAS_A_TICK as u32) {
            let now = start + PRESENCE_INTERVAL * tick;
            for peer_id in 0..256 {
                schedule.post(
                    PeerId(peer_id),
                    presence_update(tick.into(), tick.into(), None),
                    now,
                );
            }
            let due = schedule.take_due(now);
            unheard.retain(|peer_id| due.iter().all(|(sender, _)| sender != peer_id));
            assert_eq!(encode_presence_updates(due).len(), 1);
        }
        assert_eq!(unheard, []);
    }

    #[test]
    fn the_latest_is_repeated_and_then_there_is_silence() {
        let (mut schedule, now) = (Schedule::default(), Instant::now());
        schedule.post(PeerId(1), presence_update(2, 2.0, None), now);
        schedule.post(PeerId(1), presence_update(1, 1.0, None), now);
        let expected =
            vec![vec![(PeerId(1), presence_update(2, 2.0, None))]; 1 + PRESENCE_REPEATS.len()];
        assert_eq!(drain(&mut schedule, now).1, expected);
        assert_eq!(schedule.all(), expected[0]);
        schedule.remove(PeerId(1));
        assert_eq!(schedule.all(), []);
    }
}
