//! One seed's run: work under faults, then calm until all agree, then everything taken back.

use std::time::{Duration, Instant};

use fastrand::Rng;
use jarvig_link::sans_io::Timestamp;
use jarvig_protocol::wire::Tool::{Editor, Script};
use jarvig_protocol::{Command, Outcome, limits};
use jarvig_world::Edit;

use crate::client::Client;
use crate::client_disk::Folder;
use crate::oracle::Oracle;
use crate::server::Server;
use crate::trace::Trace;

const ROUGH_TICKS: u64 = 300;
/// Far more than any backlog needs.
const CALM_TICKS: u64 = 2000;
const TICK: Duration = Duration::from_millis(10);

/// How likely things are in one tick. Each seed leaves some out and has others often, which reaches
/// further than having all of them a little.
#[derive(Debug, Default)]
pub struct Rates {
    pub work: f64,
    pub roughness: f64,
    pub disconnect: f64,
    pub client_crash: f64,
    pub server_crash: f64,
    pub full_disk: f64,
    pub snapshot: f64,
    pub backup: f64,
    pub month: f64,
}

impl Rates {
    fn random(dice: &mut Rng) -> Self {
        let mut rate = |seeds: f64, most: f64| f64::from(dice.f64() < seeds) * dice.f64() * most;
        Self {
            work: 0.015 + rate(1.0, 0.03),
            roughness: rate(0.9, 0.7),
            disconnect: rate(0.8, 0.02),
            client_crash: rate(0.7, 0.02),
            server_crash: rate(0.7, 0.03),
            full_disk: rate(0.5, 0.04),
            snapshot: rate(0.7, 0.15),
            backup: rate(0.3, 0.015),
            month: rate(0.2, 0.015),
        }
    }
}

/// What every part of the simulation shares.
pub struct Context {
    pub dice: Rng,
    pub rates: Rates,
    pub tick: u64,
    /// How often the calendar has jumped by the time for which a server remembers a link.
    pub months: u32,
    /// Whether users undo and redo. If they do not, every step stays on its author's undo stack.
    pub has_undo: bool,
    /// Whether they also work with custom types, prefabs and layers.
    pub has_game_data: bool,
    pub oracle: Oracle,
    pub trace: Trace,
    start: Instant,
}

impl Context {
    pub fn happens(&mut self, rate: f64) -> bool {
        self.dice.f64() < rate
    }

    pub fn bytes<const N: usize>(&mut self) -> [u8; N] {
        std::array::from_fn(|_| self.dice.u8(..))
    }

    pub fn now(&self) -> Timestamp {
        let elapsed = TICK * self.tick as u32 + limits::LINK_LIFE * self.months;
        Timestamp {
            steady: self.start + elapsed,
            wall: elapsed.as_millis() as u64,
        }
    }
}

struct Simulation {
    cx: Context,
    server: Server,
    clients: Vec<Client>,
}

pub fn run(seed: u64) -> Trace {
    let mut simulation = Simulation::new(seed);
    (0..ROUGH_TICKS).for_each(|_| simulation.rough_tick());
    simulation.heal();
    simulation.take_everything_back();
    simulation.leave()
}

impl Simulation {
    fn new(seed: u64) -> Self {
        let mut dice = Rng::with_seed(seed);
        let mut cx = Context {
            rates: Rates::random(&mut dice),
            has_undo: dice.u8(..3) > 0,
            has_game_data: dice.u8(..3) > 0,
            dice,
            tick: 0,
            months: 0,
            oracle: Oracle::new(),
            trace: Trace::new(),
            start: Instant::now(),
        };
        cx.trace.say(format_args!("seed {seed}: {:?}", cx.rates));
        let (server, shared) = (Server::new(&mut cx), Folder::default());
        let clients = [
            ("user-1", Editor, Some(shared.clone())),
            ("user-1", Editor, Some(shared)),
            ("user-1", Script, None),
            ("user-2", Editor, Some(Folder::default())),
            ("admin", Script, Some(Folder::default())),
            ("viewer", Editor, None),
        ];
        let clients =
            clients.map(|(user, tool, folder)| Client::start(user, tool, folder, &mut cx));
        Self {
            cx,
            server,
            clients: clients.into(),
        }
    }

    fn tick(&mut self) {
        self.cx.tick += 1;
        for client in &mut self.clients {
            client.step(&mut self.server, &mut self.cx);
        }
        self.server.step(&mut self.cx);
    }

    fn rough_tick(&mut self) {
        let cx = &mut self.cx;
        if cx.happens(cx.rates.month) {
            cx.trace.count("a month passed");
            // No connection lasts through a month of silence.
            self.clients
                .iter_mut()
                .for_each(|it| it.lose_connection(cx));
            self.server.restart(cx);
            cx.months += 1;
        }
        self.server.make_trouble(cx);
        self.clients.iter_mut().for_each(|it| it.make_trouble(cx));
        self.tick();
        self.clients.iter_mut().for_each(|it| it.work(&mut self.cx));
    }

    fn heal(&mut self) {
        self.cx.trace.say(format_args!("the faults end"));
        self.cx.rates = Rates::default();
        self.server.heal();
        self.clients.iter_mut().for_each(Client::heal);
        self.converge();
        self.cx.oracle.check_nothing_is_lost();
        self.clients
            .iter()
            .for_each(|it| it.check_details(&self.server));
    }

    fn converge(&mut self) {
        for _ in 0..CALM_TICKS {
            self.tick();
            let revision = self.cx.oracle.history.newest();
            if self.server.is_idle() && self.clients.iter().all(|it| it.is_idle(revision)) {
                return;
            }
        }
        panic!("the clients never catch up");
    }

    fn execute(&mut self, client: usize, command: Command) -> Outcome {
        let index = self.clients[client]
            .request(&[command], &mut self.cx)
            .unwrap();
        for _ in 0..CALM_TICKS {
            self.clients[client].step(&mut self.server, &mut self.cx);
            if let Some(answer) = self.cx.oracle.answer(index) {
                return answer.clone().unwrap();
            }
            self.server.step(&mut self.cx);
        }
        panic!("request {index} is never answered");
    }

    /// Newest first, each by its author, and each to the very hash that the world had before it.
    /// A step that was undone, and the undo itself, are on no undo stack, and so are reverted.
    fn take_everything_back(&mut self) {
        self.server.restart(&mut self.cx);
        self.converge();
        for revision in (2..=self.cx.oracle.history.newest()).rev() {
            let step = &self.cx.oracle.history.at(revision).step;
            if step
                .edits
                .iter()
                .all(|it| matches!(it, Edit::Recapture { .. }))
            {
                continue;
            }
            let is_author = |it: &Client| (it.user, it.tool) == (&*step.author, step.tool);
            let author = self.clients.iter().position(is_author).unwrap();
            let outcome = if self.cx.has_undo {
                self.execute(author, Command::Revert { revision })
            } else {
                self.cx.trace.count("unwound by undo");
                let mut presses = std::iter::repeat_with(|| self.execute(author, Command::Undo));
                let is_blank = |it: &Outcome| it.warnings.iter().any(|it| it.contains("refused"));
                presses.find(|outcome| !is_blank(outcome)).unwrap()
            };
            let history = &self.cx.oracle.history;
            assert_eq!(
                (history.at(outcome.revision).hash, outcome.warnings),
                (history.at(revision - 1).hash, Vec::new()),
                "taking back revision {revision}"
            );
        }
        self.converge();
        let hash = self.server.authority.session().world().authored_hash();
        assert_eq!(hash, self.cx.oracle.history.at(1).hash);
    }

    fn leave(mut self) -> Trace {
        self.clients
            .iter_mut()
            .for_each(|it| it.restart(true, &mut self.cx));
        let mut folders = self.clients.iter().flat_map(|it| &it.folder);
        assert!(folders.all(Folder::is_empty), "a queue was left behind");
        self.cx.trace
    }
}
