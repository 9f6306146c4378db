//! A client's process around the real conversation: its connection, its user, and its crashes.

use std::collections::BTreeMap;

use jarvig_link::sans_io::{Conversation, Identity};
use jarvig_link::{Event, HoldReason, LinkError, LinkState, RequestId};
use jarvig_protocol::wire::{ClientMessage, Hello, QueryResult, ServerDecoder, Tool};
use jarvig_protocol::{Command, EntityUuid, ErrorKind};

use crate::client_disk::{Doom, Fate, Folder};
use crate::network::Connection;
use crate::oracle::View;
use crate::run::Context;
use crate::server::{Server, token};
use crate::workload::Workload;

pub struct Client {
    pub user: &'static str,
    pub tool: Tool,
    /// Without one, it keeps its requests in memory.
    pub folder: Option<Folder>,
    pub link: Conversation,
    fate: Fate,
    connection: Option<(Connection, ServerDecoder)>,
    offline_until: u64,
    /// The oracle's index of each request that awaits its answer.
    pending: BTreeMap<RequestId, usize>,
    view: Option<View>,
    subscription: Vec<EntityUuid>,
    /// The replica has lost revisions, and the link has yet to say so.
    is_owed_rewound: bool,
}

impl Client {
    pub fn start(user: &'static str, tool: Tool, folder: Option<Folder>, cx: &mut Context) -> Self {
        let (link, fate) = (cx.bytes(), Fate::default());
        let file = folder.as_ref().map(|it| it.open(link, &fate));
        let mut link = Conversation::new(Identity { link, tool }, file);
        let orphaned_queues = folder
            .as_ref()
            .map_or(Vec::new(), |it| it.orphaned_queues(&fate));
        if orphaned_queues.len() > 1 {
            cx.trace.count("queues recovered together");
        }
        link.take_over(orphaned_queues, cx.now());
        let mut client = Self {
            user,
            tool,
            folder,
            link,
            fate,
            connection: None,
            offline_until: 0,
            pending: BTreeMap::new(),
            view: None,
            subscription: Vec::new(),
            is_owed_rewound: false,
        };
        client.settle(cx);
        client
    }

    /// Ends the process, with a goodbye or without, and starts another.
    pub fn restart(&mut self, is_orderly: bool, cx: &mut Context) {
        if is_orderly {
            self.link.leave();
            self.settle(cx);
        }
        self.hang_up();
        // The old process has to let go of its files first.
        self.link = Conversation::new(self.link.identity(), None);
        match &self.folder {
            None => self.pending.values().for_each(|it| cx.oracle.orphan(*it)),
            Some(folder) if !is_orderly && cx.dice.bool() => {
                cx.trace.count("power cut");
                folder.cut_power(&mut cx.dice);
            }
            Some(_) => {}
        }
        *self = Self::start(self.user, self.tool, self.folder.take(), cx);
    }

    pub fn is_idle(&self, revision: u64) -> bool {
        let connection = self.connection.as_ref();
        connection.is_some_and(|(it, _)| !it.wire().server_is_gone)
            && self.link.state == LinkState::Online
            && self.link.pending() == 0
            && self.link.replica.revision() == revision
    }

    pub fn request(&mut self, commands: &[Command], cx: &mut Context) -> Option<usize> {
        let index = cx.oracle.next_index();
        let id = match self.link.request(&index.to_string(), commands, cx.now()) {
            Ok(id) => id,
            Err(refusal) => {
                assert!(refusal.kind == ErrorKind::Busy && self.link.held().is_some());
                return None;
            }
        };
        cx.trace.say(format_args!(
            "{} ({}) asks {index}: {commands:?}",
            self.user, self.tool
        ));
        let made_on = self.view.filter(|_| self.link.state != LinkState::Online);
        cx.oracle.ask(commands.into(), made_on);
        if self.is_dead() {
            cx.oracle.orphan(index);
        }
        self.pending.insert(id, index);
        self.settle(cx);
        Some(index)
    }

    /// What the user does in one tick.
    pub fn work(&mut self, cx: &mut Context) {
        // Without a replica there is little to do but be refused.
        let zeal = if self.view.is_some() { 1.0 } else { 0.2 };
        if !cx.happens(cx.rates.work * zeal) {
            return;
        }
        for _ in 0..cx.dice.usize(1..4) {
            if self.is_dead() {
                return;
            }
            let mut workload = Workload::new(&self.link.replica, cx);
            match workload.dice.u8(..16) {
                0 => {
                    self.subscription = workload.entities();
                    self.link.subscribe(self.subscription.clone());
                }
                1 => {
                    let query = workload.query();
                    self.link.ask(query);
                }
                _ => {
                    let commands = workload.request();
                    self.request(&commands, cx);
                }
            }
        }
        self.settle(cx);
    }

    pub fn make_trouble(&mut self, cx: &mut Context) {
        if cx.happens(cx.rates.disconnect) {
            cx.trace.count("connection cut");
            self.lose_connection(cx);
            self.offline_until = cx.tick + cx.dice.u64(..60);
        } else if cx.happens(cx.rates.client_crash) && !self.is_dead() {
            if self.folder.is_some() && cx.dice.u8(..3) == 0 {
                *self.fate.lock().unwrap() = Doom::MidAppend(cx.dice.f64());
            } else {
                cx.trace.count("client crash");
                self.restart(cx.dice.u8(..4) == 0, cx);
                self.offline_until = cx.tick + cx.dice.u64(..30);
            }
        }
    }

    pub fn step(&mut self, server: &mut Server, cx: &mut Context) {
        if self.is_dead() {
            cx.trace.count("torn write");
            self.restart(false, cx);
        }
        if self.link.held().is_some() && cx.happens(0.1) {
            self.decide_hold(cx);
        }
        let Some((connection, decoder)) = &mut self.connection else {
            if cx.tick >= self.offline_until && !self.is_dead() {
                self.connect(server, cx);
            }
            return;
        };
        let mut wire = connection.wire();
        let is_over = wire.server_is_gone && (wire.down.bytes.is_empty() || cx.happens(0.3));
        let bytes = wire.down.deliver(&mut cx.dice, cx.tick, cx.rates.roughness);
        drop(wire);
        cx.trace.absorb(&bytes);
        decoder.push(&bytes);
        while !self.is_dead()
            && let Some((_, decoder)) = &mut self.connection
            && let Some(message) = decoder.next_message().unwrap()
        {
            self.link.receive(message, cx.now());
            self.settle(cx);
        }
        if is_over {
            self.lose_connection(cx);
        }
    }

    pub fn heal(&mut self) {
        if !self.is_dead() {
            *self.fate.lock().unwrap() = Doom::None;
        }
    }

    /// Once all is quiet, what it inspects is what the server has.
    pub fn check_details(&self, server: &Server) {
        for &uuid in &self.subscription {
            let details = server.authority.session().world().details(uuid);
            assert_eq!(self.link.replica.details(uuid), details.as_ref());
        }
    }

    fn is_dead(&self) -> bool {
        *self.fate.lock().unwrap() == Doom::Dead
    }

    fn connect(&mut self, server: &mut Server, cx: &mut Context) {
        let identity = self.link.identity();
        let hello = Hello {
            world: "main".into(),
            token: token(self.user),
            link: identity.link,
            tool: identity.tool,
            subscription: jarvig_protocol::Subscription::WORLD,
        };
        let connection = Connection::new(if cx.dice.bool() { 1 } else { 8192 });
        connection.wire().up.bytes = ClientMessage::Hello(hello).encode();
        server.accept(connection.clone());
        self.connection = Some((connection, ServerDecoder::default()));
        self.link.connect(identity);
    }

    fn hang_up(&mut self) {
        if let Some((connection, _)) = self.connection.take() {
            connection.wire().client_is_gone = true;
        }
    }

    pub fn lose_connection(&mut self, cx: &mut Context) {
        self.hang_up();
        self.link.disconnect(LinkError::Lost("cut".into()));
        self.settle(cx);
    }

    fn decide_hold(&mut self, cx: &mut Context) {
        if cx.dice.bool() {
            cx.trace.count("hold discarded");
            self.link.discard_held();
        } else {
            cx.trace.count("hold sent");
            let held = &self.link.held().unwrap().requests;
            (held.iter()).for_each(|(id, _)| cx.oracle.consent(self.pending[id]));
            self.link.send_held(cx.now());
        }
        self.settle(cx);
    }

    /// Passes on what the last call brought, unless the process died in it.
    fn settle(&mut self, cx: &mut Context) {
        if self.is_dead() {
            return;
        }
        while let Some(event) = self.link.poll() {
            self.hear(event, cx);
        }
        assert!(
            !self.is_owed_rewound,
            "a link lost revisions, and did not say so"
        );
        let output = self.link.take_output();
        if let Some(folder) = &self.folder {
            folder.check_output(self.link.identity().link, &output);
        }
        if let Some((connection, _)) = &self.connection {
            connection.wire().up.bytes.extend_from_slice(&output);
        }
        if self.link.wants_new_connection() {
            self.lose_connection(cx);
        }
    }

    fn hear(&mut self, event: Event, cx: &mut Context) {
        let (replica, oracle, trace) = (&self.link.replica, &mut cx.oracle, &mut cx.trace);
        if !matches!(event, Event::Updated(_)) {
            trace.say(format_args!(
                "{} ({}) hears {event:?}",
                self.user, self.tool
            ));
        }
        match event {
            Event::Updated(update) => {
                oracle.history.check_replica(replica);
                if update.baseline {
                    self.is_owed_rewound = self.view.is_some_and(|view| oracle.is_lost(view));
                    (self.pending.values()).for_each(|it| oracle.resumed(*it, update.revision));
                }
                self.view = Some((replica.history_head().unwrap().timeline, update.revision));
            }
            Event::Answered(id, answer) => {
                let (oldest, index) = self.pending.pop_first().unwrap();
                assert_eq!(id, oldest, "an answer is out of order");
                oracle.answered(index, &answer, replica.revision());
                match answer {
                    Err(refusal) if refusal.message.contains("locked layer") => {
                        trace.count("refused: locked layer");
                    }
                    Err(refusal) => trace.count(&format!("refused: {}", refusal.kind)),
                    Ok(outcome) if outcome.warnings.iter().any(|it| it.contains("has since")) => {
                        trace.count("undo left work standing");
                    }
                    Ok(outcome) if outcome.warnings.iter().any(|it| it.starts_with("dropped")) => {
                        trace.count("values dropped");
                    }
                    Ok(_) => {}
                }
            }
            Event::Recovered(requests) => {
                for (id, label) in requests {
                    self.pending.insert(id, label.parse().unwrap());
                    oracle.recovered(self.pending[&id], trace);
                }
            }
            Event::Held => {
                let hold = self.link.held().unwrap();
                trace.count(match hold.reason {
                    HoldReason::Restored { .. } => "held: restored",
                    HoldReason::OtherTimeline => "held: other timeline",
                    HoldReason::Expired => {
                        assert!(cx.months > 0, "a young link has expired");
                        (hold.requests.iter()).for_each(|(id, _)| oracle.expired(self.pending[id]));
                        "held: expired"
                    }
                    other => panic!("the simulation does not know {other:?}"),
                });
            }
            Event::Rewound { .. } => {
                self.is_owed_rewound = false;
                trace.count("rewound");
            }
            Event::Found(_, found) => {
                if let Ok(QueryResult::Status(status)) = *found {
                    let revision = replica.revision();
                    let expected = (revision, oracle.history.at(revision).hash);
                    assert_eq!((status.revision, status.hash), expected);
                }
            }
            Event::Disconnected(cause) => assert!(cause.is_transient(), "{cause}"),
            Event::Fault(cause) | Event::QueueWarning(cause) => panic!("{cause}"),
            _ => {}
        }
    }
}
