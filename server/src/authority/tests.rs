//! Whole conversations with an authority, stepped by hand over a journal in memory.

use std::sync::Mutex;

use jarvig_protocol::wire::{Query, QueryResult, ServerDecoder, Tool};
use jarvig_protocol::{Answer, Command};
use jarvig_world::Template;

use super::*;

#[derive(Default)]
struct Disk {
    batches: Vec<Vec<u8>>,
    is_full: bool,
}

impl Journal for Disk {
    fn append(&mut self, batch: &[u8], _revision: u64) -> Result<(), String> {
        if self.is_full {
            return Err("the disk is full".into());
        }
        self.batches.push(batch.into());
        Ok(())
    }
}

#[derive(Default)]
struct Wire {
    queue: Vec<Outgoing>,
    /// What the connection says of its backlog.
    backlog: usize,
    closed: Option<CloseCode>,
}

#[derive(Clone, Default)]
struct Socket(Arc<Mutex<Wire>>);

impl Socket {
    fn wire(&self) -> std::sync::MutexGuard<'_, Wire> {
        self.0.lock().unwrap()
    }

    fn messages(&self) -> Vec<ServerMessage> {
        let mut decoder = ServerDecoder::default();
        for outgoing in self.wire().queue.drain(..) {
            match outgoing {
                Outgoing::Frames(frames) => frames.iter().for_each(|frame| decoder.push(frame)),
                Outgoing::CatchUp { from, to } => {
                    to.write_update(from.as_deref(), |page| decoder.push(&page));
                }
                Outgoing::Marker => {}
            }
        }
        std::iter::from_fn(|| decoder.next_message().unwrap()).collect()
    }

    /// What has been sent since the last call, in a few words each.
    fn heard(&self) -> Vec<String> {
        let describe = |message| match message {
            ServerMessage::Update(it) if it.header.baseline => {
                format!("baseline {}", it.header.revision)
            }
            ServerMessage::Update(it) => format!("diff {}", it.header.revision),
            ServerMessage::Reply(number, Ok(it)) => format!("reply {number}: {}", it.revision),
            ServerMessage::Reply(number, Err(it)) => format!("reply {number}: {}", it.kind),
            ServerMessage::Inspected(entities) => format!("inspected {}", entities[0].name),
            ServerMessage::QueryResult(_, Ok(QueryResult::Status(it))) => {
                format!("status {}", it.revision)
            }
            ServerMessage::Welcome(_) => "welcome".into(),
            other => format!("{other:?}"),
        };
        self.messages().into_iter().map(describe).collect()
    }
}

impl Peer for Socket {
    fn send(&mut self, outgoing: Outgoing) {
        self.wire().queue.push(outgoing);
    }

    fn backlog(&self) -> usize {
        self.wire().backlog
    }

    fn close(&self, code: CloseCode, _reason: &str) {
        self.wire().closed = Some(code);
    }
}

struct Fixture {
    authority: Authority,
    disk: Disk,
    settings: EntityUuid,
}

impl Fixture {
    fn new() -> Self {
        let mut session = EngineSession::new([1; 32]);
        let settings = session.create(Template::Empty).unwrap().edits[0]
            .entity()
            .unwrap();
        session.publish(drop);
        let authority = Authority::new(session, Ledger::default(), 1);
        Self {
            authority,
            disk: Disk::default(),
            settings,
        }
    }

    fn input(&mut self, client: u64, input: Input) {
        self.authority
            .handle(ClientId(client), input, 0, &Vec::new());
    }

    fn connect(&mut self, client: u64, link: u8, role: Role) -> Socket {
        let (socket, user) = (
            Socket::default(),
            User {
                name: "a".into(),
                role,
                tool: Tool::Editor,
            },
        );
        self.input(
            client,
            Input::Join {
                user,
                link: [link; 16],
                peer: Box::new(socket.clone()),
            },
        );
        socket
    }

    /// An editor with a link of its own, past its baseline.
    fn join(&mut self, client: u64) -> Socket {
        let socket = self.connect(client, client as u8, Role::Editor);
        self.commit();
        socket.heard();
        socket
    }

    fn send(&mut self, client: u64, message: ClientMessage) {
        self.input(client, Input::Message(message));
    }

    fn rename(&mut self, client: u64, number: u64, name: &str) {
        let rename = Command::Rename {
            target: self.settings,
            name: name.into(),
        };
        self.send(
            client,
            ClientMessage::Request(Request::new(number, "", &[rename]).unwrap()),
        );
    }

    fn commit(&mut self) {
        self.authority.commit(&mut self.disk);
    }

    /// The answer that a server started from the disk would have.
    fn stored_answer(&self, link: u8, number: u64) -> Option<Answer> {
        let mut ledger = Ledger::default();
        for entry in self
            .disk
            .batches
            .iter()
            .flat_map(|batch| Entry::decode_all(batch))
        {
            match entry.unwrap() {
                Entry::Decision(link, decision) => ledger.record(link, decision),
                Entry::Link(link, record) => ledger.replace(link, record),
                Entry::Goodbye(link) => drop(ledger.forget(&link)),
                _ => {}
            }
        }
        ledger
            .answer(
                &LinkKey {
                    user: "a".into(),
                    link: [link; 16],
                },
                number,
            )
            .cloned()
    }
}

const NOTHING: [&str; 0] = [];

#[test]
fn nothing_shows_before_the_commit_and_a_reply_follows_its_update() {
    let mut server = Fixture::new();
    let (one, two) = (server.join(1), server.join(2));
    server.rename(1, 1, "x");
    server.rename(2, 1, "y");
    server.send(2, ClientMessage::Query(1, Query::Status));
    let late = server.connect(3, 3, Role::Editor);
    assert_eq!([one.heard(), two.heard()].concat(), NOTHING);
    assert_eq!(late.heard(), ["welcome"]);

    server.commit();
    assert_eq!(server.disk.batches.len(), 1);
    assert_eq!(one.heard(), ["diff 3", "reply 1: 2"]);
    assert_eq!(two.heard(), ["diff 3", "reply 1: 3", "status 3"]);
    assert_eq!(late.heard(), ["baseline 3"]);
}

#[test]
fn details_come_before_the_reply_even_for_a_subscription_of_the_same_batch() {
    let mut server = Fixture::new();
    let socket = server.join(1);
    server.send(1, ClientMessage::Subscribe(vec![server.settings]));
    server.rename(1, 1, "x");
    server.commit();
    assert_eq!(socket.heard(), ["diff 2", "inspected x", "reply 1: 2"]);
}

#[test]
fn a_full_disk_takes_back_the_batch_and_its_refusals_are_final() {
    let mut server = Fixture::new();
    let socket = server.join(1);
    server.disk.is_full = true;
    server.rename(1, 1, "x");
    server.rename(1, 2, "x");
    server.send(1, ClientMessage::Query(1, Query::Status));
    server.commit();
    assert_eq!(
        socket.heard(),
        ["reply 1: Storage", "reply 2: Storage", "status 1"]
    );

    server.disk.is_full = false;
    server.rename(1, 2, "x");
    server.rename(1, 3, "y");
    server.commit();
    assert_eq!(socket.heard(), ["diff 2", "reply 2: Storage", "reply 3: 2"]);
    assert_eq!(
        server.stored_answer(1, 1).unwrap().unwrap_err().kind,
        ErrorKind::Storage
    );
}

#[test]
fn a_request_resent_within_its_own_batch_runs_once_and_the_old_connection_is_fenced() {
    let mut server = Fixture::new();
    let old = server.join(1);
    server.rename(1, 1, "x");
    let new = server.connect(2, 1, Role::Editor);
    server.rename(1, 2, "from the old connection");
    server.rename(2, 1, "run twice");
    server.commit();
    assert_eq!(old.wire().closed, Some(CloseCode::Replaced));
    assert_eq!(new.heard(), ["welcome", "baseline 2", "reply 1: 2"]);
}

#[test]
fn a_client_that_falls_behind_gets_one_diff_and_then_what_it_was_owed() {
    let mut server = Fixture::new();
    let (slow, quick) = (server.join(1), server.join(2));
    server.send(1, ClientMessage::Subscribe(vec![server.settings]));
    slow.wire().backlog = client::BACKLOG_BYTES + 1;
    server.commit();
    assert_eq!(slow.heard(), ["inspected World Settings"]);

    for number in 1..=3 {
        server.rename(1, number, &format!("name {number}"));
        server.send(1, ClientMessage::Query(number, Query::Status));
        server.commit();
    }
    assert_eq!(slow.heard(), NOTHING);
    assert_eq!(quick.heard(), ["diff 2", "diff 3", "diff 4"]);

    slow.wire().backlog = 0;
    server.input(1, Input::Drained);
    server.commit();
    let owed = [
        "diff 4",
        "inspected name 3",
        "reply 1: 2",
        "reply 2: 3",
        "reply 3: 4",
        "status 4",
    ];
    assert_eq!(slow.heard()[..6], owed);
}

#[test]
fn a_client_that_asks_and_never_reads_is_sent_away() {
    let mut server = Fixture::new();
    let socket = server.join(1);
    socket.wire().backlog = usize::MAX;
    for number in 0..100 {
        server.send(1, ClientMessage::Query(number, Query::Status));
        server.commit();
    }
    assert_eq!(socket.wire().closed, Some(CloseCode::Protocol));
}

#[test]
fn many_calls_for_a_baseline_get_one() {
    let mut server = Fixture::new();
    let socket = server.join(1);
    for _ in 0..3 {
        server.send(1, ClientMessage::Resync);
        server.commit();
    }
    server.input(1, Input::Drained);
    server.commit();
    assert_eq!(socket.heard(), ["baseline 1"]);
}

#[test]
fn a_viewer_is_forbidden() {
    let mut server = Fixture::new();
    let socket = server.connect(1, 1, Role::Viewer);
    server.rename(1, 1, "x");
    server.commit();
    assert_eq!(
        socket.heard(),
        ["welcome", "baseline 1", "reply 1: Forbidden"]
    );
}

#[test]
fn a_link_is_forgotten_after_a_goodbye_or_thirty_days() {
    let mut server = Fixture::new();
    for client in [1, 2] {
        server.join(client);
        server.rename(client, 1, "x");
        server.commit();
    }
    server.send(1, ClientMessage::Goodbye);
    server.rename(2, 2, "y");
    server.commit();
    assert!(server.stored_answer(1, 1).is_none() && server.stored_answer(2, 1).is_some());

    let day = 24 * 60 * 60 * 1000;
    assert_eq!(server.authority.image(29 * day).ledger.links().count(), 1);
    assert_eq!(server.authority.image(30 * day).ledger.links().count(), 0);
}
