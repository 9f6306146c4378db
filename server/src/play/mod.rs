//! The thread that moves the pawns. The world's thread only tells it who plays, and never waits
//! for it; inputs and pawns pass between it and the connections directly.

mod simulation;

use std::collections::{BTreeMap, VecDeque};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use bytes::Bytes;
use jarvig_protocol::play::{InputBatch, Pawn, PawnId, TICK, TICKS_PER_SECOND};
use jarvig_protocol::wire;
use jarvig_world::WorldView;

pub use self::simulation::Simulation;
use crate::authority::{ClientId, PlayOrder};
use crate::background;
use crate::store::BlobStore;
use crate::system::lock;

/// Pawns are sent for this many ticks after any has changed, in case datagrams are lost. After
/// that they are sent once a second.
const REPEATS: u64 = 6;

/// Passes datagrams between the connections and the play thread.
#[derive(Default)]
pub(crate) struct PlayChannels(Mutex<BTreeMap<ClientId, PlayChannel>>);

struct PlayChannel {
    send: Box<dyn Fn(Bytes) + Send>,
    /// The latest that has come. It holds all of the earlier ones' inputs that still count.
    input_batch: Option<InputBatch>,
}

/// Unregisters a connection's channel when it is dropped.
pub(crate) struct ChannelGuard<'a>(&'a PlayChannels, ClientId);

impl PlayChannels {
    /// `send` must not block.
    pub fn register(
        &self,
        id: ClientId,
        send: impl Fn(Bytes) + Send + 'static,
    ) -> ChannelGuard<'_> {
        let (send, input_batch) = (Box::new(send), None);
        lock(&self.0).insert(id, PlayChannel { send, input_batch });
        ChannelGuard(self, id)
    }
}

impl ChannelGuard<'_> {
    pub fn steer(&self, input_batch: InputBatch) {
        lock(&self.0.0)
            .entry(self.1)
            .and_modify(|channel| channel.input_batch = Some(input_batch));
    }
}

impl Drop for ChannelGuard<'_> {
    fn drop(&mut self) {
        lock(&self.0.0).remove(&self.1);
    }
}

/// A handle to the thread, which starts with the first run and ends when this is dropped.
pub(crate) struct PlayThread {
    pub channels: Arc<PlayChannels>,
    blobs: Arc<BlobStore>,
    orders: Option<mpsc::Sender<PlayOrder>>,
}

impl PlayThread {
    pub fn new(blobs: Arc<BlobStore>) -> Self {
        Self {
            channels: Arc::default(),
            blobs,
            orders: None,
        }
    }

    pub fn order(&mut self, order: PlayOrder) {
        let unsent = match &self.orders {
            Some(orders) => orders.send(order).err().map(|error| error.0),
            None => Some(order),
        };
        if let Some(start @ PlayOrder::Start(_)) = unsent {
            let (orders, inbox) = mpsc::channel();
            self.orders.insert(orders).send(start).ok();
            let (channels, blobs) = (self.channels.clone(), self.blobs.clone());
            let thread = std::thread::Builder::new().name("play".into());
            if let Err(error) = thread.spawn(move || run_simulations(&inbox, &channels, &blobs)) {
                tracing::error!("a run has no thread, so its pawns will not come: {error}");
            }
        }
    }
}

fn run_simulations(inbox: &Receiver<PlayOrder>, channels: &PlayChannels, blobs: &Arc<BlobStore>) {
    while let Ok(first) = inbox.recv() {
        // Runs that have ended while this thread was busy are not worth preparing.
        let mut orders: VecDeque<_> = std::iter::once(first).chain(inbox.try_iter()).collect();
        let ended = orders
            .iter()
            .rposition(|order| matches!(order, PlayOrder::End));
        orders.drain(..ended.map_or(0, |last| last + 1));
        if let Some(PlayOrder::Start(world)) = orders.pop_front() {
            match prepare(world, blobs.clone()) {
                Ok(simulation) => RunLoop::new(simulation).play(orders, inbox, channels),
                Err(cause) => tracing::error!("a run's pawns will not come: {cause}"),
            }
        }
    }
}

/// On a thread that gives way to edits, as ticks must not.
fn prepare(world: Arc<WorldView>, blobs: Arc<BlobStore>) -> Result<Simulation, String> {
    let thread = background::spawn("collision", move || Simulation::new(&world, &*blobs));
    let ended = thread.map_err(|error| error.to_string())?.join();
    ended.map_err(|_| "preparing it has failed".to_owned())?
}

struct RunLoop {
    simulation: Simulation,
    players: BTreeMap<PawnId, ClientId>,
    is_paused: bool,
    ticks: u64,
    /// The pawns as they were last sent, and the tick since which they have been so.
    sent: (Vec<(PawnId, Pawn)>, u64),
}

impl RunLoop {
    fn new(simulation: Simulation) -> Self {
        Self {
            simulation,
            players: BTreeMap::new(),
            is_paused: false,
            ticks: 0,
            sent: Default::default(),
        }
    }

    /// Returns when the run has ended.
    fn play(
        mut self,
        mut first: VecDeque<PlayOrder>,
        inbox: &Receiver<PlayOrder>,
        channels: &PlayChannels,
    ) {
        let mut due = Instant::now();
        loop {
            let next = || inbox.recv_timeout(due.saturating_duration_since(Instant::now()));
            match first.pop_front().map_or_else(next, Ok) {
                Ok(PlayOrder::Join(pawn, client, pose)) => {
                    self.players.insert(pawn, client);
                    self.simulation.join(pawn, pose);
                }
                Ok(PlayOrder::Leave(pawn)) => {
                    self.players.remove(&pawn);
                    self.simulation.leave(pawn);
                }
                Ok(PlayOrder::Pause(is_paused)) => self.is_paused = is_paused,
                Ok(PlayOrder::Start(_) | PlayOrder::End) | Err(RecvTimeoutError::Disconnected) => {
                    return;
                }
                Err(RecvTimeoutError::Timeout) => {
                    self.tick(channels);
                    // Ticks that were missed are made up for, unless they are many.
                    due += TICK;
                    if due.elapsed() > TICK * TICKS_PER_SECOND {
                        due = Instant::now();
                    }
                }
            }
        }
    }

    fn tick(&mut self, channels: &PlayChannels) {
        let mut open = lock(&channels.0);
        for (pawn, client) in &self.players {
            let input_batch = open
                .get_mut(client)
                .and_then(|channel| channel.input_batch.take());
            if let Some(input_batch) = input_batch.filter(|batch| batch.pawn == *pawn) {
                self.simulation.steer(&input_batch);
            }
        }
        drop(open);
        if !self.is_paused {
            self.simulation.tick();
        }
        self.ticks += 1;

        let pawns = self.simulation.pawns();
        if pawns != self.sent.0 {
            self.sent = (pawns, self.ticks);
        }
        let age = self.ticks - self.sent.1;
        if age < REPEATS || age.is_multiple_of(TICKS_PER_SECOND.into()) {
            let datagrams = wire::encode_pawns(self.ticks, &self.sent.0);
            let open = lock(&channels.0);
            for datagram in datagrams.into_iter().map(Bytes::from) {
                let open = self.players.values().filter_map(|client| open.get(client));
                open.for_each(|channel| (channel.send)(datagram.clone()));
            }
        }
    }
}
