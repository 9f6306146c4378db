//! The server's process around the real authority: its connections, its disk, and its crashes.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use jarvig_protocol::Token;
use jarvig_protocol::wire::{ClientMessage, FrameReader, Role};
use jarvig_server::authority::{Archive, Authority, ClientId, Input, Store};
use jarvig_server::journal::{Entry, Grant, LinkKey};
use jarvig_server::store::{Loader, MemoryStore};
use jarvig_world::{BlobCatalog, Template};

use crate::network::{Connection, Socket};
use crate::run::Context;

pub const USERS: [(&str, Role); 4] = [
    ("admin", Role::Admin),
    ("user-1", Role::Editor),
    ("user-2", Role::Editor),
    ("viewer", Role::Viewer),
];
/// The batches that make the world and its invites. Every backup has them.
const FIRST_BATCHES: usize = 2;

pub fn token(user: &str) -> Token {
    let mut secret = [0; 32];
    secret[..user.len()].copy_from_slice(user.as_bytes());
    Token::from_secret(secret)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Crash {
    BeforeAppend,
    AfterAppend,
}

struct Disk {
    store: MemoryStore,
    crash: Option<Crash>,
    is_killed: Arc<AtomicBool>,
}

impl Store for Disk {
    fn append(&mut self, batch: &[u8], revision: u64) -> Result<(), String> {
        let was_killed = self
            .is_killed
            .fetch_or(self.crash.is_some(), Ordering::Relaxed);
        if was_killed || self.crash == Some(Crash::BeforeAppend) {
            return Err("the process is dead".into());
        }
        self.store.append(batch, revision)
    }

    fn archive(&self) -> Arc<dyn Archive> {
        self.store.archive()
    }

    fn blobs(&self) -> &dyn BlobCatalog {
        self.store.blobs()
    }
}

struct Session {
    id: ClientId,
    connection: Connection,
    frames: FrameReader,
    link: Option<LinkKey>,
}

pub struct Server {
    pub authority: Authority,
    disk: Disk,
    /// Encoded entries, and how many batches of the journal they cover.
    snapshot: (Vec<u8>, usize),
    world_seed: [u8; 32],
    sessions: Vec<Session>,
    /// Every connection so far. One that has ended may still have bytes on their way.
    accepted: Vec<Connection>,
    /// Whether any input has come since the last commit, and whether a request has.
    has_batch: bool,
    has_requests: bool,
}

impl Server {
    pub fn new(cx: &mut Context) -> Self {
        let world_seed = cx.bytes();
        let mut store = MemoryStore::new(Template::Bootstrap, world_seed).unwrap();
        let mut invites = Vec::new();
        for &(name, role) in &USERS[1..] {
            let token_hash = token(name).hashed();
            Entry::Invite(name.into(), Some(Grant { role, token_hash })).encode_into(&mut invites);
        }
        store.append(&invites, 1).unwrap();
        cx.oracle.read_journal(&store.batches, &mut cx.trace);
        Self {
            authority: store.load(cx.bytes(), token("admin").hashed()).unwrap(),
            disk: Disk {
                store,
                crash: None,
                is_killed: Arc::default(),
            },
            snapshot: (Vec::new(), 0),
            world_seed,
            sessions: Vec::new(),
            accepted: Vec::new(),
            has_batch: false,
            has_requests: false,
        }
    }

    pub fn accept(&mut self, connection: Connection) {
        self.accepted.push(connection.clone());
        self.sessions.push(Session {
            id: ClientId(self.accepted.len() as u64),
            connection,
            frames: FrameReader::default(),
            link: None,
        });
    }

    pub fn is_idle(&self) -> bool {
        !self.has_batch
            && self
                .sessions
                .iter()
                .all(|it| it.connection.wire().is_idle())
    }

    pub fn step(&mut self, cx: &mut Context) {
        let mut sessions = std::mem::take(&mut self.sessions);
        cx.dice.shuffle(&mut sessions);
        sessions.retain_mut(|session| self.serve(session, cx));
        self.sessions = sessions;
        if self.has_batch && !cx.happens(cx.rates.roughness) {
            self.commit(cx);
        }
        cx.oracle
            .read_journal(&self.disk.store.batches, &mut cx.trace);
        if self.disk.is_killed.load(Ordering::Relaxed) {
            cx.trace.count(match self.disk.crash {
                Some(Crash::AfterAppend) => "crash after append",
                _ => "crash before append",
            });
            self.restart(cx);
        }
    }

    /// Says whether the connection is still there.
    fn serve(&mut self, session: &mut Session, cx: &mut Context) -> bool {
        let mut wire = session.connection.wire();
        // What a client sent before it went may arrive long after its next connection has.
        let is_over = wire.client_is_gone && (wire.up.bytes.is_empty() || cx.happens(0.03));
        if wire.server_is_gone || is_over && !cx.happens(cx.rates.roughness) {
            wire.server_is_gone = true;
            drop(wire);
            self.handle(session.id, Input::Leave, cx);
            return false;
        }
        let is_drained = wire.write();
        session
            .frames
            .push(&wire.up.deliver(&mut cx.dice, cx.tick, cx.rates.roughness));
        drop(wire);
        if is_drained {
            cx.trace.count("client behind");
            self.handle(session.id, Input::Drained, cx);
        }
        while let Some(frame) = session.frames.next(usize::MAX).unwrap() {
            let input = match ClientMessage::decode(frame).unwrap().unwrap() {
                ClientMessage::Hello(hello) => {
                    let (user, _) = USERS.iter().find(|it| token(it.0) == hello.token).unwrap();
                    session.link = Some(LinkKey {
                        user: (*user).into(),
                        link: hello.link,
                    });
                    let socket = Socket {
                        connection: session.connection.clone(),
                        is_killed: self.disk.is_killed.clone(),
                    };
                    Input::Join(hello, Box::new(socket))
                }
                message => {
                    if let ClientMessage::Request(request) = &message {
                        self.has_requests = true;
                        cx.oracle
                            .arrived(session.link.clone().unwrap(), request, &mut cx.trace);
                    }
                    Input::Message(message)
                }
            };
            self.handle(session.id, input, cx);
        }
        true
    }

    fn handle(&mut self, id: ClientId, input: Input, cx: &Context) {
        self.authority
            .handle(id, input, cx.now().wall, &mut self.disk);
        self.has_batch = true;
    }

    fn commit(&mut self, cx: &mut Context) {
        self.authority.commit(&mut self.disk);
        self.has_batch = false;
        if self.disk.is_killed.load(Ordering::Relaxed) {
            return;
        }
        cx.oracle
            .read_journal(&self.disk.store.batches, &mut cx.trace);
        if std::mem::take(&mut self.has_requests) {
            cx.oracle.history.check_world(self.authority.session());
        }
        if cx.happens(cx.rates.snapshot) {
            let (image, mut bytes) = (self.authority.image(cx.now().wall), Vec::new());
            let content = Entry::Content(image.world.counters(), image.world.edits().collect());
            let entries = [content].into_iter().chain(image.records.into_entries());
            entries.for_each(|entry| entry.encode_into(&mut bytes));
            self.snapshot = (bytes, self.disk.store.batches.len());
        }
    }

    pub fn make_trouble(&mut self, cx: &mut Context) {
        let is_full = self.disk.store.is_full;
        self.disk.store.is_full ^= cx.happens(if is_full { 0.1 } else { cx.rates.full_disk });
        if cx.happens(cx.rates.server_crash) {
            self.disk.crash = (cx.dice).choice([Crash::BeforeAppend, Crash::AfterAppend]);
            if cx.dice.u8(..3) == 0 {
                cx.trace.count("crash between commits");
                self.restart(cx);
            }
        } else if cx.happens(cx.rates.backup) {
            self.restore_backup(cx);
        }
    }

    pub fn heal(&mut self) {
        (self.disk.crash, self.disk.store.is_full) = (None, false);
    }

    pub fn restart(&mut self, cx: &mut Context) {
        for session in self.sessions.drain(..) {
            session.connection.wire().server_is_gone = true;
        }
        (self.disk.crash, self.disk.is_killed, self.has_batch) = (None, Arc::default(), false);
        let ((snapshot, covered), mut loader) = (&self.snapshot, Loader::new(cx.bytes()));
        if *covered > 0 {
            cx.trace.count("load from snapshot");
        }
        for batch in [snapshot]
            .into_iter()
            .chain(&self.disk.store.batches[*covered..])
        {
            loader.apply_batch(batch).unwrap();
        }
        let (epoch, admin) = (cx.dice.u64(..), token("admin").hashed());
        self.authority = Authority::new(loader.session, loader.records, epoch, admin);
        cx.oracle.history.check_world(self.authority.session());
    }

    /// Starts again from the journal as it was some time ago, on a new timeline.
    fn restore_backup(&mut self, cx: &mut Context) {
        cx.trace.count("backup restored");
        let batches = &self.disk.store.batches;
        let kept = (batches.len().saturating_sub(cx.dice.usize(..12))).max(FIRST_BATCHES);
        let mut store = MemoryStore::new(Template::Bootstrap, self.world_seed).unwrap();
        for batch in &batches[1..kept] {
            store.append(batch, 0).unwrap();
        }
        let mut fork = Vec::new();
        Entry::Timeline(cx.oracle.rewind(&store.batches, cx.dice.u64(..))).encode_into(&mut fork);
        store.append(&fork, 0).unwrap();
        cx.oracle.read_journal(&store.batches, &mut cx.trace);
        self.disk.store = store;
        if self.snapshot.1 > kept {
            self.snapshot = (Vec::new(), 0);
        }
        // Putting a backup in place takes longer than any packet is on its way.
        for connection in &self.accepted {
            connection.wire().down.bytes.clear();
        }
        self.restart(cx);
    }
}
