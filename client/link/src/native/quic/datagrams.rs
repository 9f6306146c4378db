//! A connection's datagrams.

use std::sync::Arc;

use bytes::Bytes;
use jarvig_protocol::play::TICK;
use jarvig_protocol::presence::PresenceUpdate;
use jarvig_protocol::wire;
use jarvig_transport::Pacer;
use quinn::Connection;
use tokio::sync::{Semaphore, watch};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use crate::transport::{Inbound, Inbox};

/// How many datagrams may wait to be polled. Past it they wait in QUIC, where old ones give way.
const UNPOLLED: usize = 256;

/// Sends the latest presence update, until the link ends.
pub(super) async fn send_presence(
    connection: Connection,
    mut presence_update: watch::Receiver<PresenceUpdate>,
) -> Option<()> {
    let mut pace = Pacer::new(wire::PRESENCE_INTERVAL);
    let mut repeats = wire::PRESENCE_REPEATS.iter();
    loop {
        let latest = *presence_update.borrow_and_update();
        if latest.sequence > 0 {
            let datagram = wire::encode_own_presence(&latest);
            connection.send_datagram(datagram.into()).ok()?;
        }
        sleep_until(pace.after(Instant::now())).await;
        let changed = match repeats.next() {
            Some(pause) => timeout(*pause, presence_update.changed()).await.ok(),
            None => Some(presence_update.changed().await),
        };
        if let Some(changed) = changed {
            changed.ok()?;
            repeats = wire::PRESENCE_REPEATS.iter();
        }
    }
}

/// Sends the pawn's inputs as they change, and again and again until they are carried out.
pub(super) async fn send_input_batches(
    connection: Connection,
    mut input_batch: watch::Receiver<Bytes>,
) -> Option<()> {
    loop {
        let datagram = input_batch.borrow_and_update().clone();
        if datagram.is_empty() {
            input_batch.changed().await.ok()?;
        } else {
            connection.send_datagram(datagram).ok()?;
            // Inputs that are made together leave together.
            sleep(TICK / 4).await;
            let changed = timeout(3 * TICK, input_batch.changed()).await;
            changed.unwrap_or(Ok(())).ok()?;
        }
    }
}

/// Hands on presence updates and pawns, until the connection ends.
pub(super) async fn receive(connection: Connection, inbox: Inbox) -> Option<()> {
    let permits = Arc::new(Semaphore::new(UNPOLLED));
    loop {
        let permit = permits.clone().acquire_owned().await.ok()?;
        let datagram = connection.read_datagram().await.ok()?;
        inbox.deliver(Inbound::Datagram(datagram, Box::new(permit)));
    }
}
