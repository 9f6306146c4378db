//! A bad network between clients and a server, all on loopback.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use jarvig_protocol::Invite;
use tokio::net::UdpSocket;
use tokio::runtime::Runtime;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

/// A packet that would wait longer than this for its turn is dropped, as a router's would be.
const LONGEST_QUEUE: Duration = Duration::from_millis(300);
/// What IPv4 and UDP add to a packet.
const HEADER_BYTES: usize = 28;

/// What the network does to packets, in each direction.
#[derive(Clone, Copy)]
pub struct Conditions {
    /// How long a packet travels.
    pub delay: Duration,
    /// The share of packets that are lost.
    pub loss: f64,
    /// The capacity.
    pub bits_per_second: f64,
    /// Decides which packets are lost.
    pub seed: u64,
}

impl Conditions {
    /// No delay, loss or limit.
    pub const PERFECT: Self = Self {
        delay: Duration::ZERO,
        loss: 0.0,
        bits_per_second: f64::INFINITY,
        seed: 0,
    };
}

/// Carries UDP to one server, until it is dropped.
pub struct Proxy {
    /// Leads through the proxy.
    pub invite: Invite,
    state: Arc<State>,
    _runtime: Runtime,
}

#[derive(Default)]
struct State {
    is_cut: AtomicBool,
    lost: AtomicU64,
    sizes: Mutex<Vec<usize>>,
}

impl Proxy {
    /// Stands in front of the server that `invite` names.
    pub fn start(invite: &Invite, conditions: Conditions) -> Self {
        let server: SocketAddr = invite.address().parse().expect("an IP address");
        assert!(server.ip().is_loopback());
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        let runtime = runtime.worker_threads(1).enable_all().build();
        let runtime = runtime.expect("a runtime");
        let (front, state) = (runtime.block_on(bind()), Arc::<State>::default());
        let port = front.local_addr().expect("it is bound").port();
        runtime.spawn(relay(front, server, conditions, state.clone()));
        Self {
            invite: Invite {
                port,
                ..invite.clone()
            },
            state,
            _runtime: runtime,
        }
    }

    /// Drops every packet from now on, and tells nobody.
    pub fn cut(&self) {
        self.state.is_cut.store(true, Ordering::SeqCst);
    }

    /// Ends a cut.
    pub fn mend(&self) {
        self.state.is_cut.store(false, Ordering::SeqCst);
    }

    /// How many packets [`Conditions::loss`] has taken.
    pub fn lost(&self) -> u64 {
        self.state.lost.load(Ordering::SeqCst)
    }

    /// The size of each packet, in either direction, since the last call.
    pub fn take_sizes(&self) -> Vec<usize> {
        std::mem::take(&mut self.state.sizes.lock().expect("no thread has panicked"))
    }
}

async fn bind() -> Arc<UdpSocket> {
    Arc::new(UdpSocket::bind("127.0.0.1:0").await.expect("a free port"))
}

/// Each client gets a socket of its own, so that the server tells them apart.
async fn relay(
    front: Arc<UdpSocket>,
    server: SocketAddr,
    conditions: Conditions,
    state: Arc<State>,
) {
    let seed = !conditions.seed;
    let up = Lane::new(conditions, state.clone());
    let down = Arc::new(Lane::new(Conditions { seed, ..conditions }, state));
    let (mut backs, mut packet) = (HashMap::new(), vec![0; 1 << 16]);
    loop {
        let Ok((length, client)) = front.recv_from(&mut packet).await else {
            continue;
        };
        let back = match backs.get(&client) {
            Some(back) => back,
            None => {
                let back = bind().await;
                tokio::spawn(relay_back(
                    back.clone(),
                    down.clone(),
                    front.clone(),
                    client,
                ));
                backs.entry(client).or_insert(back)
            }
        };
        up.carry(&packet[..length], back, server);
    }
}

async fn relay_back(back: Arc<UdpSocket>, lane: Arc<Lane>, front: Arc<UdpSocket>, to: SocketAddr) {
    let mut packet = vec![0; 1 << 16];
    loop {
        if let Ok((length, _)) = back.recv_from(&mut packet).await {
            lane.carry(&packet[..length], &front, to);
        }
    }
}

/// When to send what, from where and to where.
type Parcel = (Instant, Vec<u8>, Arc<UdpSocket>, SocketAddr);

/// One direction.
struct Lane {
    conditions: Conditions,
    state: Arc<State>,
    /// The dice, and when the last packet will have left the queue.
    queue: Mutex<(fastrand::Rng, Instant)>,
    in_flight: mpsc::UnboundedSender<Parcel>,
}

impl Lane {
    fn new(conditions: Conditions, state: Arc<State>) -> Self {
        let (in_flight, mut parcels) = mpsc::unbounded_channel::<Parcel>();
        tokio::spawn(async move {
            while let Some((arrival, bytes, from, to)) = parcels.recv().await {
                if arrival > Instant::now() {
                    sleep_until(arrival).await;
                }
                from.send_to(&bytes, to).await.ok();
            }
        });
        Self {
            conditions,
            state,
            queue: Mutex::new((fastrand::Rng::with_seed(conditions.seed), Instant::now())),
            in_flight,
        }
    }

    fn carry(&self, packet: &[u8], from: &Arc<UdpSocket>, to: SocketAddr) {
        let (dice, free_at) = &mut *self.queue.lock().expect("no thread has panicked");
        (self.state.sizes.lock().expect("no thread has panicked")).push(packet.len());
        let now = Instant::now();
        if self.state.is_cut.load(Ordering::SeqCst) || *free_at > now + LONGEST_QUEUE {
            return;
        }
        let bits = 8.0 * (packet.len() + HEADER_BYTES) as f64;
        *free_at =
            now.max(*free_at) + Duration::from_secs_f64(bits / self.conditions.bits_per_second);
        if dice.f64() < self.conditions.loss {
            self.state.lost.fetch_add(1, Ordering::SeqCst);
            return;
        }
        let arrival = *free_at + self.conditions.delay;
        (self
            .in_flight
            .send((arrival, packet.into(), from.clone(), to)))
        .ok();
    }
}
