//! Passing editors' presence updates on to each other, in datagrams and away from the world's
//! thread.
//!
//! It checks nothing against the world: a client heeds a drag's motion only once the edit stream
//! has told it of that drag.

mod schedule;

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Mutex;
use std::time::Duration;

use bytes::Bytes;
use jarvig_protocol::presence::{PeerId, PresenceUpdate};
use jarvig_protocol::wire;
use jarvig_transport::Pacer;
use quinn::Connection;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, sleep_until, timeout_at};

use crate::system::lock;
use schedule::Schedule;

#[derive(Default)]
pub struct Relay {
    room: Mutex<Room>,
    changed: Notify,
}

#[derive(Default)]
struct Room {
    connections: BTreeMap<PeerId, Connection>,
    schedule: Schedule,
}

/// Unsubscribes a peer when it is dropped.
struct Subscription<'a>(&'a Relay, PeerId);

impl Drop for Subscription<'_> {
    fn drop(&mut self) {
        let mut room = lock(&self.0.room);
        room.connections.remove(&self.1);
        room.schedule.remove(self.1);
    }
}

impl Relay {
    /// Has a client sent everyone's presence updates, for as long as this is polled.
    pub async fn subscribe(&self, id: PeerId, connection: &Connection) -> Infallible {
        let _subscription = Subscription(self, id);
        lock(&self.room).connections.insert(id, connection.clone());
        // A new subscriber is sent everyone's latest.
        for pause in [Duration::ZERO].into_iter().chain(wire::PRESENCE_REPEATS) {
            sleep(pause).await;
            let presence_updates = lock(&self.room).schedule.all();
            send(presence_updates, std::slice::from_ref(connection));
        }
        std::future::pending().await
    }

    /// Takes a presence update from a subscribed client.
    pub fn post(&self, id: PeerId, update: PresenceUpdate) {
        lock(&self.room).schedule.post(id, update, Instant::now());
        self.changed.notify_one();
    }

    /// Sends what has changed once a tick, encoded once for everyone. With no change it sleeps.
    pub async fn run(&self) -> Infallible {
        let mut pace = Pacer::new(wire::PRESENCE_INTERVAL);
        loop {
            let now = Instant::now();
            if self.send_due(now) {
                sleep_until(pace.after(now)).await;
                continue;
            }
            let next = lock(&self.room).schedule.next_due();
            match next {
                Some(next) => drop(timeout_at(next, self.changed.notified()).await),
                None => self.changed.notified().await,
            }
        }
    }

    /// Says whether anything was due.
    fn send_due(&self, now: Instant) -> bool {
        let mut room = lock(&self.room);
        let presence_updates = room.schedule.take_due(now);
        let has_news_for = |id: &PeerId| presence_updates.iter().any(|(sender, _)| sender != id);
        let listeners = room.connections.iter().filter(|(id, _)| has_news_for(id));
        let listeners: Vec<_> = listeners
            .map(|(_, connection)| connection.clone())
            .collect();
        drop(room);
        let was_due = !presence_updates.is_empty();
        send(presence_updates, &listeners);
        was_due
    }
}

fn send(presence_updates: Vec<(PeerId, PresenceUpdate)>, listeners: &[Connection]) {
    let datagrams = wire::encode_presence_updates(presence_updates);
    let datagrams: Vec<_> = datagrams.into_iter().map(Bytes::from).collect();
    for connection in listeners {
        for datagram in &datagrams {
            // One that has ended is about to be unsubscribed.
            connection.send_datagram(datagram.clone()).ok();
        }
    }
}
