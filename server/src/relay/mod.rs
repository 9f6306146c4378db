//! Passing editors' pulses on to each other, in datagrams and away from the world's thread.
//!
//! It checks nothing against the world: a client heeds a drag's motion only once the edit stream
//! has told it of that drag.

mod board;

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

use board::Board;

#[derive(Default)]
pub struct Relay {
    room: Mutex<Room>,
    changed: Notify,
}

#[derive(Default)]
struct Room {
    connections: BTreeMap<SeatId, Connection>,
    board: Board,
}

/// Gives a seat up when it is dropped.
struct Sitting<'a>(&'a Relay, SeatId);

impl Drop for Sitting<'_> {
    fn drop(&mut self) {
        let mut room = self.0.room();
        room.connections.remove(&self.1);
        room.board.remove(self.1);
    }
}

impl Relay {
    fn room(&self) -> MutexGuard<'_, Room> {
        self.room.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Has a client sent everyone's pulses, for as long as this is polled.
    pub async fn attend(&self, id: SeatId, connection: &Connection) -> Infallible {
        let _sitting = Sitting(self, id);
        self.room().connections.insert(id, connection.clone());
        self.introduce(connection).await
    }

    /// Takes a pulse from a client that attends.
    pub fn post(&self, id: SeatId, pulse: Pulse) {
        self.room().board.post(id, pulse, Instant::now());
        self.changed.notify_one();
    }

    /// A newcomer has heard nobody yet.
    async fn introduce(&self, connection: &Connection) -> Infallible {
        for pause in [Duration::ZERO].into_iter().chain(wire::PULSE_REPEATS) {
            sleep(pause).await;
            let pulses = self.room().board.all();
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
            let next = self.room().board.next_due();
            match next {
                Some(next) => drop(timeout_at(next, self.changed.notified()).await),
                None => self.changed.notified().await,
            }
        }
    }

    /// Says whether anything was due.
    fn send_due(&self, now: Instant) -> bool {
        let mut room = self.room();
        let pulses = room.board.take_due(now);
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
