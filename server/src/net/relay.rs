//! Passing editors' pulses on to each other, in datagrams and away from the world's thread.
//!
//! It checks nothing against the world: a client heeds a drag's motion only once the edit stream
//! has told it of that drag.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::{Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use jarvig_protocol::presence::{Pulse, SeatId};
use jarvig_protocol::wire;
use quinn::Connection;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout_at};

use super::Farewell;

#[derive(Default)]
pub(super) struct Relay {
    seats: Mutex<BTreeMap<SeatId, Seat>>,
    changed: Notify,
}

struct Seat {
    connection: Connection,
    pulse: Pulse,
    /// When its pulse is next sent, if ever.
    due: Option<Instant>,
    /// How often that pulse has been sent.
    sent: usize,
}

impl Seat {
    fn send_soon(&mut self) {
        (self.due, self.sent) = ((self.pulse.sequence > 0).then(Instant::now), 0);
    }
}

/// Gives a seat up when it is dropped.
struct Sitting<'a>(&'a Relay, SeatId);

impl Drop for Sitting<'_> {
    fn drop(&mut self) {
        self.0.seats().remove(&self.1);
    }
}

impl Relay {
    fn seats(&self) -> MutexGuard<'_, BTreeMap<SeatId, Seat>> {
        self.seats.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes a client's pulses, and has it sent everyone's, until its connection ends.
    pub async fn attend(
        &self,
        id: SeatId,
        connection: &Connection,
    ) -> Result<Infallible, Farewell> {
        let seat = Seat {
            connection: connection.clone(),
            pulse: Pulse::default(),
            due: None,
            sent: 0,
        };
        let _sitting = Sitting(self, id);
        self.seats().insert(id, seat);
        // The newcomer has heard nobody yet.
        self.seats().values_mut().for_each(Seat::send_soon);
        self.changed.notify_one();
        loop {
            let datagram = connection.read_datagram().await.map_err(Farewell::ended)?;
            if let Some(pulse) = wire::decode_own_pulse(&datagram)
                && let Some(seat) = self.seats().get_mut(&id)
                && pulse.sequence > seat.pulse.sequence
            {
                seat.pulse = pulse;
                seat.send_soon();
                self.changed.notify_one();
            }
        }
    }

    /// Sends what has changed once a tick, encoded once for everyone. With no change it sleeps.
    pub async fn run(&self) -> Infallible {
        loop {
            self.send_due();
            sleep(wire::PULSE_INTERVAL).await;
            let next = self.seats().values().filter_map(|seat| seat.due).min();
            match next {
                Some(next) => drop(timeout_at(next, self.changed.notified()).await),
                None => self.changed.notified().await,
            }
        }
    }

    fn send_due(&self) {
        let (mut seats, now, mut pulses) = (self.seats(), Instant::now(), Vec::new());
        for (id, seat) in seats.iter_mut() {
            if seat.due.is_some_and(|due| due <= now) {
                pulses.push((*id, seat.pulse));
                seat.due = wire::PULSE_REPEATS.get(seat.sent).map(|pause| now + *pause);
                seat.sent += 1;
            }
        }
        let has_news_for = |id: &SeatId| pulses.iter().any(|(sender, _)| sender != id);
        let listeners = seats.iter().filter(|(id, _)| has_news_for(id));
        let listeners: Vec<_> = listeners.map(|(_, it)| it.connection.clone()).collect();
        drop(seats);
        for datagram in wire::encode_pulses(pulses).into_iter().map(Bytes::from) {
            for connection in &listeners {
                // One that has ended is about to give up its seat.
                connection.send_datagram(datagram.clone()).ok();
            }
        }
    }
}
