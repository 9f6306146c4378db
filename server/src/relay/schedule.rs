//! Each editor's latest camera and drag, and which of them a tick is to carry.

use std::collections::BTreeMap;

use jarvig_protocol::presence::{Pulse, SeatId};
use jarvig_protocol::wire::PULSE_REPEATS;
use tokio::time::Instant;

/// The most that one tick carries. Everyone gets them all, so with no limit the traffic would grow
/// with the square of the number of editors. Past it they take turns.
const DRAGS_A_TICK: usize = 64;
const CAMERAS_A_TICK: usize = 20;

/// Cameras and drags go apart, so that a drag's ticks do not carry a camera that stands still.
#[derive(Default)]
pub struct Schedule {
    sequences: BTreeMap<SeatId, u64>,
    cameras: Queue,
    drags: Queue,
}

#[derive(Default)]
struct Queue(BTreeMap<SeatId, Scheduled>);

struct Scheduled {
    pulse: Pulse,
    /// When it is next sent, if ever.
    due: Option<Instant>,
    /// How often it has been sent.
    sent: usize,
}

impl Schedule {
    pub fn post(&mut self, seat: SeatId, pulse: Pulse, now: Instant) {
        let known = self.sequences.entry(seat).or_default();
        if pulse.sequence > *known {
            *known = pulse.sequence;
            let (mut camera, mut drag) = (pulse, pulse);
            (camera.drag, drag.viewpoint) = (None, None);
            self.cameras.post(seat, camera, now);
            self.drags.post(seat, drag, now);
        }
    }

    pub fn remove(&mut self, seat: SeatId) {
        self.sequences.remove(&seat);
        self.cameras.0.remove(&seat);
        self.drags.0.remove(&seat);
    }

    /// What to send in a tick at this time.
    pub fn take_due(&mut self, now: Instant) -> Vec<(SeatId, Pulse)> {
        let drags = self.drags.take_due(now, DRAGS_A_TICK);
        drags
            .chain(self.cameras.take_due(now, CAMERAS_A_TICK))
            .collect()
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.entries().filter_map(|(_, entry)| entry.due).min()
    }

    pub fn all(&self) -> Vec<(SeatId, Pulse)> {
        self.entries().map(|(seat, it)| (*seat, it.pulse)).collect()
    }

    fn entries(&self) -> impl Iterator<Item = (&SeatId, &Scheduled)> {
        self.drags.0.iter().chain(&self.cameras.0)
    }
}

impl Queue {
    fn post(&mut self, seat: SeatId, pulse: Pulse, now: Instant) {
        let content = |pulse: &Pulse| (pulse.viewpoint, pulse.drag);
        let old = self.0.get(&seat);
        // A drag that has ended keeps its last motion, which may not have left yet.
        if content(&pulse) == (None, None)
            || old.is_some_and(|it| content(&it.pulse) == content(&pulse))
        {
            return;
        }
        // One that waits its turn keeps its place.
        let due = Some(old.and_then(|it| it.due).map_or(now, |due| due.min(now)));
        self.0.insert(
            seat,
            Scheduled {
                pulse,
                due,
                sent: 0,
            },
        );
    }

    fn take_due(&mut self, now: Instant, most: usize) -> impl Iterator<Item = (SeatId, Pulse)> {
        let is_due = |entry: &Scheduled| entry.due.is_some_and(|due| due <= now);
        let mut due: Vec<_> = self.0.iter_mut().filter(|(_, it)| is_due(it)).collect();
        due.sort_by_key(|(_, entry)| entry.due);
        due.into_iter().take(most).map(move |(seat, entry)| {
            entry.due = PULSE_REPEATS.get(entry.sent).map(|pause| now + *pause);
            entry.sent += 1;
            (*seat, entry.pulse)
        })
    }
}

#[cfg(test)]
mod tests {
    use jarvig_protocol::presence::{DragDelta, Viewpoint};
    use jarvig_protocol::wire::{PULSE_INTERVAL, encode_pulses};

    use super::*;

    fn pulse(sequence: u64, camera: f64, drag: Option<f64>) -> Pulse {
        let delta = |x| DragDelta {
            pivot: [1.5; 3],
            translation: [x; 3],
            ..DragDelta::default()
        };
        Pulse {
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
    fn drain(schedule: &mut Schedule, mut now: Instant) -> (Instant, Vec<Vec<(SeatId, Pulse)>>) {
        let mut ticks = Vec::new();
        while let Some(due) = schedule.next_due() {
            now = due.max(now + PULSE_INTERVAL);
            ticks.push(schedule.take_due(now));
        }
        (now, ticks)
    }

    #[test]
    fn thirty_two_drags_among_256_still_cameras_are_one_datagram_a_tick() {
        let (mut schedule, start) = (Schedule::default(), Instant::now());
        (1000..1256).for_each(|seat| schedule.post(SeatId(seat), pulse(1, 1.0, None), start));
        let (now, _) = drain(&mut schedule, start);
        for seat in 1000..1032 {
            schedule.post(SeatId(seat), pulse(1 << 20, 1.0, Some(0.1)), now);
        }
        let due = schedule.take_due(now);
        assert_eq!((due.len(), encode_pulses(due).len()), (32, 1));
    }

    #[test]
    fn cameras_that_all_move_take_turns_in_one_datagram() {
        let (mut schedule, start) = (Schedule::default(), Instant::now());
        let mut unheard: Vec<_> = (0..256).map(SeatId).collect();
        for tick in 1..=256_u32.div_ceil(CAMERAS_A_TICK as u32) {
            let now = start + PULSE_INTERVAL * tick;
            for seat in 0..256 {
                schedule.post(SeatId(seat), pulse(tick.into(), tick.into(), None), now);
            }
            let due = schedule.take_due(now);
            unheard.retain(|seat| due.iter().all(|(sender, _)| sender != seat));
            assert_eq!(encode_pulses(due).len(), 1);
        }
        assert_eq!(unheard, []);
    }

    #[test]
    fn the_latest_is_repeated_and_then_there_is_silence() {
        let (mut schedule, now) = (Schedule::default(), Instant::now());
        schedule.post(SeatId(1), pulse(2, 2.0, None), now);
        schedule.post(SeatId(1), pulse(1, 1.0, None), now);
        let expected = vec![vec![(SeatId(1), pulse(2, 2.0, None))]; 1 + PULSE_REPEATS.len()];
        assert_eq!(drain(&mut schedule, now).1, expected);
        assert_eq!(schedule.all(), expected[0]);
        schedule.remove(SeatId(1));
        assert_eq!(schedule.all(), []);
    }
}
