//! The thread that moves the pawns. The world's thread only tells it who plays, and never waits
//! for it; inputs and pawns pass between it and the connections directly.

mod simulation;

use std::collections::{BTreeMap, VecDeque};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use bytes::Bytes;
use jarvig_protocol::play::{Pawn, PawnId, Steering, TICK, TICKS_PER_SECOND};
use jarvig_protocol::wire;
use jarvig_world::WorldView;

pub use self::simulation::Simulation;
use crate::authority::{ClientId, PlayOrder};
use crate::background;
use crate::store::BlobStore;

/// Pawns are sent for this many ticks after any has changed, in case datagrams are lost. After
/// that they are sent once a second.
const REPEATS: u64 = 6;

/// Where a connection's datagrams meet the run.
#[derive(Default)]
pub(crate) struct Arena(Mutex<BTreeMap<ClientId, Gate>>);

struct Gate {
    send: Box<dyn Fn(Bytes) + Send>,
    /// The latest that has come. It holds all of the earlier ones' inputs that still count.
    steering: Option<Steering>,
}

/// A connection's place in an arena, which it leaves when this is dropped.
pub(crate) struct Ticket<'a>(&'a Arena, ClientId);

impl Arena {
    fn gates(&self) -> MutexGuard<'_, BTreeMap<ClientId, Gate>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `send` must not block.
    pub fn admit(&self, id: ClientId, send: impl Fn(Bytes) + Send + 'static) -> Ticket<'_> {
        let (send, steering) = (Box::new(send), None);
        self.gates().insert(id, Gate { send, steering });
        Ticket(self, id)
    }
}

impl Ticket<'_> {
    pub fn steer(&self, steering: Steering) {
        (self.0.gates().entry(self.1)).and_modify(|gate| gate.steering = Some(steering));
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        self.0.gates().remove(&self.1);
    }
}

/// The way to the thread, which starts with the first run and ends when this is dropped.
pub(crate) struct Referee {
    arena: Arc<Arena>,
    blobs: Arc<BlobStore>,
    orders: Option<mpsc::Sender<PlayOrder>>,
}

impl Referee {
    pub fn new(arena: Arc<Arena>, blobs: Arc<BlobStore>) -> Self {
        Self {
            arena,
            blobs,
            orders: None,
        }
    }

    pub fn order(&mut self, order: PlayOrder) {
        let unsent = match &self.orders {
            Some(orders) => orders.send(order).err().map(|it| it.0),
            None => Some(order),
        };
        if let Some(start @ PlayOrder::Start(_)) = unsent {
            let (orders, inbox) = mpsc::channel();
            self.orders.insert(orders).send(start).ok();
            let (arena, blobs) = (self.arena.clone(), self.blobs.clone());
            let thread = std::thread::Builder::new().name("play".into());
            if let Err(error) = thread.spawn(move || hold_runs(&inbox, &arena, &blobs)) {
                tracing::error!("a run has no thread, so its pawns will not come: {error}");
            }
        }
    }
}

fn hold_runs(inbox: &Receiver<PlayOrder>, arena: &Arena, blobs: &Arc<BlobStore>) {
    while let Ok(first) = inbox.recv() {
        // Runs that have ended while this thread was busy are not worth preparing.
        let mut orders: VecDeque<_> = std::iter::once(first).chain(inbox.try_iter()).collect();
        let ended = orders.iter().rposition(|it| matches!(it, PlayOrder::End));
        orders.drain(..ended.map_or(0, |last| last + 1));
        if let Some(PlayOrder::Start(world)) = orders.pop_front() {
            match prepare(world, blobs.clone()) {
                Ok(simulation) => Match::new(simulation).play(orders, inbox, arena),
                Err(cause) => tracing::error!("a run's pawns will not come: {cause}"),
            }
        }
    }
}

/// On a thread that gives way to edits, as ticks must not.
fn prepare(world: Arc<WorldView>, blobs: Arc<BlobStore>) -> Result<Simulation, String> {
    let thread = background::spawn("course", move || Simulation::new(&world, &*blobs));
    let ended = thread.map_err(|error| error.to_string())?.join();
    ended.map_err(|_| "preparing it has failed".to_owned())?
}

struct Match {
    simulation: Simulation,
    players: BTreeMap<PawnId, ClientId>,
    is_paused: bool,
    ticks: u64,
    /// The pawns as they were last sent, and the tick since which they have been so.
    sent: (Vec<(PawnId, Pawn)>, u64),
}

impl Match {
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
    fn play(mut self, mut first: VecDeque<PlayOrder>, inbox: &Receiver<PlayOrder>, arena: &Arena) {
        let mut due = Instant::now();
        loop {
            let next = || inbox.recv_timeout(due.saturating_duration_since(Instant::now()));
            match first.pop_front().map_or_else(next, Ok) {
                Ok(PlayOrder::Join(pawn, client, stance)) => {
                    self.players.insert(pawn, client);
                    self.simulation.join(pawn, stance);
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
                    self.tick(arena);
                    // Ticks that were missed are made up for, unless they are many.
                    due += TICK;
                    if due.elapsed() > TICK * TICKS_PER_SECOND {
                        due = Instant::now();
                    }
                }
            }
        }
    }

    fn tick(&mut self, arena: &Arena) {
        let mut gates = arena.gates();
        for (pawn, client) in &self.players {
            let steering = gates.get_mut(client).and_then(|it| it.steering.take());
            if let Some(steering) = steering.filter(|it| it.pawn == *pawn) {
                self.simulation.steer(&steering);
            }
        }
        drop(gates);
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
            let gates = arena.gates();
            for datagram in datagrams.into_iter().map(Bytes::from) {
                let gates = self.players.values().filter_map(|client| gates.get(client));
                gates.for_each(|gate| (gate.send)(datagram.clone()));
            }
        }
    }
}
