//! A connection's datagrams.

use std::sync::Arc;

use bytes::Bytes;
use jarvig_protocol::play::TICK;
use jarvig_protocol::presence::Pulse;
use jarvig_protocol::wire;
use jarvig_transport::Pace;
use quinn::Connection;
use tokio::sync::{Semaphore, watch};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use crate::transport::{Inbound, Inbox};

/// How many datagrams may wait to be polled. Past it they wait in QUIC, where old ones give way.
const UNPOLLED: usize = 256;

/// Sends the latest pulse, until the link ends.
pub(super) async fn send_pulses(
    connection: Connection,
    mut pulse: watch::Receiver<Pulse>,
) -> Option<()> {
    let (mut pace, mut repeats) = (Pace::new(wire::PULSE_INTERVAL), wire::PULSE_REPEATS.iter());
    loop {
        let latest = *pulse.borrow_and_update();
        if latest.sequence > 0 {
            let datagram = wire::encode_own_pulse(&latest);
            connection.send_datagram(datagram.into()).ok()?;
        }
        sleep_until(pace.after(Instant::now())).await;
        let changed = match repeats.next() {
            Some(pause) => timeout(*pause, pulse.changed()).await.ok(),
            None => Some(pulse.changed().await),
        };
        if let Some(changed) = changed {
            changed.ok()?;
            repeats = wire::PULSE_REPEATS.iter();
        }
    }
}

/// Sends the pawn's inputs as they change, and again and again until they are carried out.
pub(super) async fn send_steering(
    connection: Connection,
    mut steering: watch::Receiver<Bytes>,
) -> Option<()> {
    loop {
        let datagram = steering.borrow_and_update().clone();
        if datagram.is_empty() {
            steering.changed().await.ok()?;
        } else {
            connection.send_datagram(datagram).ok()?;
            // Inputs that are made together leave together.
            sleep(TICK / 4).await;
            timeout(3 * TICK, steering.changed())
                .await
                .unwrap_or(Ok(()))
                .ok()?;
        }
    }
}

/// Hands on pulses and pawns, until the connection ends.
pub(super) async fn receive(connection: Connection, inbox: Inbox) -> Option<()> {
    let permits = Arc::new(Semaphore::new(UNPOLLED));
    loop {
        let permit = permits.clone().acquire_owned().await.ok()?;
        let datagram = connection.read_datagram().await.ok()?;
        inbox.deliver(Inbound::Datagram(datagram, Box::new(permit)));
    }
}
