//! The least that showing drags to a crowd could cost: once a tick, one datagram to each client
//! with three numbers for each drag.

use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use anyhow::Result;
use bytes::Bytes;
use jarvig_protocol::wire::{KEEP_ALIVE, PRESENCE_INTERVAL};
use jarvig_tests::trusting_client;
use quinn::{Connection, Endpoint, TransportConfig};
use tokio::runtime::{Builder, Runtime};
use tokio::time::{MissedTickBehavior, interval};

use super::{LOOPBACK, server_config};
use crate::crowd::{Crowd, DRAGGERS, EDITORS, Sighting};

const MOTION_BYTES: usize = size_of::<[f64; 3]>();

/// The server has a thread for each core, and the clients share one, as JARVIG's do.
pub struct BareFanOut {
    clients: Vec<Connection>,
    sightings: mpsc::Receiver<Sighting>,
    _runtimes: [Runtime; 2],
}

impl BareFanOut {
    pub fn open() -> Result<Self> {
        let server = Runtime::new()?;
        let endpoint = server
            .block_on(async { anyhow::Ok(Endpoint::server(server_config()?, LOOPBACK.into())?) })?;
        let address = endpoint.local_addr()?;
        server.spawn(relay(endpoint));

        let (mut config, mut transport) = (trusting_client(&[])?, TransportConfig::default());
        transport.keep_alive_interval(Some(KEEP_ALIVE));
        config.transport_config(Arc::new(transport));
        let mut runtime = Builder::new_multi_thread();
        let runtime = runtime.worker_threads(1).enable_all().build()?;
        let ((seen, sightings), mut clients) = (mpsc::channel(), Vec::new());
        for viewer in 0..EDITORS {
            let connection = runtime.block_on(async {
                let endpoint = Endpoint::client(LOOPBACK.into())?;
                anyhow::Ok((endpoint.connect_with(config.clone(), address, "relay")?).await?)
            })?;
            runtime.spawn(watch(viewer, connection.clone(), seen.clone()));
            clients.push(connection);
        }
        Ok(Self {
            clients,
            sightings,
            _runtimes: [runtime, server],
        })
    }
}

impl Crowd for BareFanOut {
    fn drag(&mut self, dragger: usize, to: [f64; 3]) {
        let motion = [&[dragger as u8], to.map(f64::to_le_bytes).as_flattened()].concat();
        self.clients[dragger].send_datagram(motion.into()).ok();
    }

    fn watch(&mut self, timeout: Duration) -> Option<Sighting> {
        self.sightings.recv_timeout(timeout).ok()
    }
}

async fn watch(viewer: usize, connection: Connection, seen: mpsc::Sender<Sighting>) {
    while let Ok(datagram) = connection.read_datagram().await {
        let numbers = datagram.as_chunks().0;
        let sighting = Sighting {
            viewer,
            at: Instant::now(),
            motions: std::array::from_fn(|it| f64::from_le_bytes(numbers[it * 3]) as u32),
        };
        seen.send(sighting).ok();
    }
}

async fn relay(endpoint: Endpoint) -> Option<()> {
    let latest = Arc::new(Mutex::new([[0; MOTION_BYTES]; DRAGGERS]));
    let mut connections = Vec::new();
    while connections.len() < EDITORS {
        let (connection, latest) = (endpoint.accept().await?.await.ok()?, latest.clone());
        connections.push(connection.clone());
        tokio::spawn(async move {
            while let Ok(motion) = connection.read_datagram().await {
                let mut latest = latest.lock().unwrap_or_else(PoisonError::into_inner);
                latest[usize::from(motion[0])].copy_from_slice(&motion[1..]);
            }
        });
    }
    let (mut ticks, mut sent) = (interval(PRESENCE_INTERVAL), *latest.lock().ok()?);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Skip);
    // A lost datagram is made up for by the next, or after a drag by one of a few repeats.
    let mut ticks_since_change = usize::MAX;
    loop {
        ticks.tick().await;
        let now = *latest.lock().ok()?;
        let is_new = std::mem::replace(&mut sent, now) != now;
        ticks_since_change = if is_new {
            0
        } else {
            ticks_since_change.saturating_add(1)
        };
        if [0, 6, 24].contains(&ticks_since_change) {
            let datagram = Bytes::copy_from_slice(now.as_flattened());
            for connection in &connections {
                connection.send_datagram(datagram.clone()).ok();
            }
        }
    }
}
