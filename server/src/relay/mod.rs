//! Passing editors' pulses on to each other, in datagrams and away from the world's thread.
//!
//! It checks nothing against the world: a client heeds a drag's motion only once the edit stream
//! has told it of that drag.

mod schedule;

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use jarvig_protocol::presence::{Pulse, SeatId};
use jarvig_protocol::wire;
use jarvig_transport::Pace;
use quinn::Connection;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, sleep_until, timeout_at};

use schedule::Schedule;

#[derive(Default)]
pub struct Relay {
    room: Mutex<Room>,
    changed: Notify,
}

#[derive(Default)]
struct Room {
    connections: BTreeMap<SeatId, Connection>,
    schedule: Schedule,
}

/// Gives a seat up when it is dropped.
struct Subscription<'a>(&'a Relay, SeatId);

impl Drop for Subscription<'_> {
    fn drop(&mut self) {
        let mut room = self.0.room();
        room.connections.remove(&self.1);
        room.schedule.remove(self.1);
    }
}

impl Relay {
    fn room(&self) -> MutexGuard<'_, Room> {
        self.room.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Has a client sent everyone's pulses, for as long as this is polled.
    pub async fn subscribe(&self, id: SeatId, connection: &Connection) -> Infallible {
        let _subscription = Subscription(self, id);
        self.room().connections.insert(id, connection.clone());
        self.send_all(connection).await
    }

    /// Takes a pulse from a subscribed client.
    pub fn post(&self, id: SeatId, pulse: Pulse) {
        self.room().schedule.post(id, pulse, Instant::now());
        self.changed.notify_one();
    }

    /// Sends a new subscriber everyone's latest.
    async fn send_all(&self, connection: &Connection) -> Infallible {
        for pause in [Duration::ZERO].into_iter().chain(wire::PULSE_REPEATS) {
            sleep(pause).await;
            let pulses = self.room().schedule.all();
            send(pulses, std::slice::from_ref(connection));
        }
        std::future::pending().await
    }

    /// Sends what has changed once a tick, encoded once for everyone. With no change it sleeps.
    pub async fn run(&self) -> Infallible {
        let mut pace = Pace::new(wire::PULSE_INTERVAL);
        loop {
            let now = Instant::now();
            if self.send_due(now) {
                sleep_until(pace.after(now)).await;
                continue;
            }
            let next = self.room().schedule.next_due();
            match next {
                Some(next) => drop(timeout_at(next, self.changed.notified()).await),
                None => self.changed.notified().await,
            }
        }
    }

    /// Says whether anything was due.
    fn send_due(&self, now: Instant) -> bool {
        let mut room = self.room();
        let pulses = room.schedule.take_due(now);
        let has_news_for = |id: &SeatId| pulses.iter().any(|(sender, _)| sender != id);
        let listeners = room.connections.iter().filter(|(id, _)| has_news_for(id));
        let listeners: Vec<_> = listeners.map(|(_, it)| it.clone()).collect();
        drop(room);
        let was_due = !pulses.is_empty();
        send(pulses, &listeners);
        was_due
    }
}

fn send(pulses: Vec<(SeatId, Pulse)>, listeners: &[Connection]) {
    let datagrams = wire::encode_pulses(pulses).into_iter().map(Bytes::from);
    let datagrams: Vec<_> = datagrams.collect();
    for connection in listeners {
        for datagram in &datagrams {
            // One that has ended is about to give up its seat.
            connection.send_datagram(datagram.clone()).ok();
        }
    }
}
