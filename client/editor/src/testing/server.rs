//! The real [`Authority`], and links to it whose bytes are carried by hand.

use jarvig_protocol::Subscription;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Arc, Mutex};

use jarvig_link::{Event as LinkEvent, Link, LinkError, LinkOptions};
use jarvig_protocol::presence::PeerId;
use jarvig_protocol::wire::{
    self, ClientMessage, CloseCode, FrameReader, Query, QueryResult, Role, Tool,
};
use jarvig_protocol::{Command, EntityUuid, Invite, KeyFingerprint, Refusal, Token, builtin};
use jarvig_server::authority::{Authority, ClientId, Input, Outgoing, Peer, PlayOrder, Store};
use jarvig_server::play::Simulation;
use jarvig_server::store::MemoryStore;
use jarvig_tests::{BlobTransfer, MemoryNetwork};
use jarvig_world::Template;

pub const ADMIN: &str = "admin";
/// Whose editor is tested.
pub const USER: &str = "user-1";
/// Who builds the world, and changes it meanwhile.
pub const COLLEAGUE: &str = "user-2";

/// What the authority has written on a connection.
#[derive(Clone, Default)]
struct Socket(Arc<Mutex<(VecDeque<Outgoing>, Option<CloseCode>)>>);

impl Peer for Socket {
    fn send(&mut self, outgoing: Outgoing) {
        self.0.lock().unwrap().0.push_back(outgoing);
    }

    fn backlog(&self) -> usize {
        0
    }

    fn close(&self, code: CloseCode, _: &str) {
        self.0.lock().unwrap().1 = Some(code);
    }
}

struct Connection {
    network: MemoryNetwork,
    is_down: bool,
    id: ClientId,
    socket: Socket,
    frames: FrameReader,
    /// What the server has sent and the link has yet to get.
    in_flight: VecDeque<Vec<u8>>,
}

/// A server on which the editor's requests wait until the test calls [`Self::serve`], so that a test
/// sees the editor before and after each answer. All else is passed on at once.
pub struct TestServer {
    authority: Authority,
    store: MemoryStore,
    /// The editor's is the first.
    connections: Vec<Connection>,
    /// Other users' links, by name, tool and whether they have presence.
    others: Vec<((&'static str, Tool, bool), Link)>,
    requests: VecDeque<ClientMessage>,
    run: Option<(Simulation, u64)>,
    /// The latest presence datagram of each peer, which a newcomer gets too.
    presence: BTreeMap<PeerId, Vec<u8>>,
    /// Numbers connections and loads.
    count: u64,
    /// While it is set, the editor gets only what [`Self::deliver_frame`] gives it.
    pub is_lagging: bool,
    /// The name under which the server finds the world, whichever a link gives.
    pub world_name: &'static str,
    /// What the editor has asked, what it is subscribed to, and whether it has moved a pawn.
    pub queries: Vec<Query>,
    pub subscribed: BTreeSet<EntityUuid>,
    pub has_steered: bool,
    /// What [`COLLEAGUE`] is to do as one step, and the names of all that they have made.
    pub(super) unsent: Vec<Command>,
    pub(super) names: Vec<(String, EntityUuid)>,
}

fn token(user: &str) -> Token {
    let mut secret = [0; 32];
    secret[..user.len()].copy_from_slice(user.as_bytes());
    Token::from_secret(secret)
}

pub fn invite(world: &str) -> Invite {
    Invite {
        host: "127.0.0.1".into(),
        port: 7667,
        world: world.into(),
        key: KeyFingerprint::of(b"key"),
        token: Token::from_secret([0xab; 32]),
        others: Vec::new(),
    }
}

fn empty_store() -> MemoryStore {
    MemoryStore::new(Template::Empty, [1; 32]).unwrap()
}

impl TestServer {
    /// A world of only World Settings, to which [`USER`] has an invite with this role.
    pub fn empty(role: Role) -> Self {
        let store = empty_store();
        let mut server = Self {
            authority: store.load([2; 32], token(ADMIN).hashed()).unwrap(),
            store,
            connections: Vec::new(),
            others: Vec::new(),
            requests: VecDeque::new(),
            run: None,
            presence: BTreeMap::new(),
            count: 2,
            is_lagging: false,
            world_name: "main",
            queries: Vec::new(),
            subscribed: BTreeSet::new(),
            has_steered: false,
            unsent: Vec::new(),
            names: Vec::new(),
        };
        // This keeps the first place for the editor.
        drop(server.open(USER, LinkOptions::new(Tool::Editor)));
        let invites = [
            (USER, role),
            (COLLEAGUE, Role::Editor),
            ("user-3", Role::Editor),
        ];
        for (name, role) in invites {
            let (name, token_hash) = (name.into(), token(name).hashed());
            server.execute(
                ADMIN,
                "",
                &[Command::Invite {
                    name,
                    role,
                    token_hash,
                }],
            );
        }
        server
    }

    fn open(&mut self, user: &str, options: LinkOptions) -> Link {
        let invite = Invite {
            token: token(user),
            ..invite("main")
        };
        let (link, network) = MemoryNetwork::open(&invite, options);
        self.connections.push(Connection {
            network,
            is_down: false,
            id: ClientId(0),
            socket: Socket::default(),
            frames: FrameReader::default(),
            in_flight: VecDeque::new(),
        });
        link
    }

    /// A link for the editor, in place of any earlier one.
    pub fn open_editor(&mut self, options: LinkOptions) -> Link {
        self.step();
        self.go_offline();
        let link = self.open(USER, options);
        self.connections.swap_remove(0);
        link
    }

    /// Another user's link, which is opened at its first use.
    pub fn link(&mut self, user: &'static str, tool: Tool, has_presence: bool) -> &mut Link {
        let key = (user, tool, has_presence);
        let index = self
            .others
            .iter()
            .position(|(other, _)| *other == key)
            .unwrap_or_else(|| {
                let options = match has_presence {
                    true => LinkOptions::new(tool),
                    false => LinkOptions::new(tool).subscription(Subscription::NOTHING),
                };
                let link = self.open(user, options);
                self.others.push((key, link));
                self.exchange();
                self.others.len() - 1
            });
        &mut self.others[index].1
    }

    /// The link by which [`COLLEAGUE`] is seen in the world.
    pub fn colleague(&mut self) -> &mut Link {
        self.step();
        self.link(COLLEAGUE, Tool::Editor, true)
    }

    pub fn dismiss_colleague(&mut self) {
        self.others.retain(|((.., has_presence), _)| !has_presence);
    }

    /// Has a user make a step, which must succeed.
    pub fn execute(&mut self, user: &'static str, label: &str, commands: &[Command]) {
        self.step();
        self.link(user, Tool::Editor, false)
            .request(label, commands)
            .unwrap();
        self.exchange();
    }

    pub fn read(&mut self, query: Query) -> Result<QueryResult, Refusal> {
        self.step();
        self.link(ADMIN, Tool::Editor, false).ask(query);
        self.exchange().1.unwrap()
    }

    pub fn world(&self) -> &jarvig_world::SceneWorld {
        self.authority.session().world()
    }

    pub fn revision(&self) -> u64 {
        self.authority.session().published_revision()
    }

    /// Carries out or refuses the editor's oldest request.
    pub fn serve(&mut self) {
        self.step();
        let request = self
            .requests
            .pop_front()
            .expect("the editor has asked for nothing");
        self.input(self.connections[0].id, Input::Message(request));
    }

    pub fn go_offline(&mut self) {
        self.connections[0].is_down = true;
        self.hang_up(0, LinkError::Lost("timed out".into()));
    }

    pub fn go_online(&mut self) {
        self.connections[0].is_down = false;
    }

    /// Has the editor lose its connection, and get another.
    pub fn reconnect(&mut self) {
        self.step();
        self.hang_up(0, LinkError::Lost("timed out".into()));
    }

    pub fn back_up(&mut self) -> Vec<Vec<u8>> {
        self.step();
        self.store.batches.clone()
    }

    /// Starts the server again from a backup.
    pub fn restore(&mut self, backup: &[Vec<u8>]) {
        self.others.clear();
        self.reconnect();
        (self.store, self.count) = (empty_store(), self.count + 1);
        backup[1..]
            .iter()
            .for_each(|batch| self.store.append(batch, 0).unwrap());
        self.authority = (self
            .store
            .load([self.count as u8; 32], token(ADMIN).hashed()))
        .unwrap();
    }

    /// Gives the editor one frame of what has been kept from it, if there is one.
    pub fn deliver_frame(&mut self) -> bool {
        let editor = &mut self.connections[0];
        (editor.in_flight.pop_front())
            .map(|frame| editor.network.deliver_stream(&frame))
            .is_some()
    }

    /// Carries everything that is on its way, and says whether the editor got any of it.
    pub fn step(&mut self) -> bool {
        let commands = std::mem::take(&mut self.unsent);
        if !commands.is_empty() {
            self.link(COLLEAGUE, Tool::Editor, false)
                .request("Build", &commands)
                .unwrap();
        }
        self.exchange().0
    }

    /// Also returns the result of another user's query.
    fn exchange(&mut self) -> (bool, Option<Result<QueryResult, Refusal>>) {
        let (mut editor_has_mail, mut found) = (false, None);
        loop {
            (0..self.connections.len()).for_each(|index| self.receive(index));
            self.authority.commit(&mut self.store);
            let has_mail: Vec<_> = (0..self.connections.len())
                .map(|index| self.send(index))
                .collect();
            editor_has_mail |= has_mail[0];
            self.tick_run();
            for (_, link) in &mut self.others {
                while let Some(event) = link.poll() {
                    match event {
                        LinkEvent::Answered(_, answer) => drop(answer.unwrap()),
                        LinkEvent::Found(_, result) => found = Some(*result),
                        _ => {}
                    }
                }
            }
            if !has_mail.contains(&true) {
                return (editor_has_mail, found);
            }
        }
    }

    fn input(&mut self, id: ClientId, input: Input) {
        self.authority.handle(id, input, 0, &mut self.store);
    }

    fn hang_up(&mut self, index: usize, cause: LinkError) {
        let connection = &mut self.connections[index];
        connection.network.disconnect(cause);
        (connection.socket, connection.in_flight) = Default::default();
        let id = std::mem::replace(&mut connection.id, ClientId(0));
        self.requests.retain(|_| index > 0);
        self.presence.remove(&PeerId(id.0));
        self.input(id, Input::Leave);
    }

    fn receive(&mut self, index: usize) {
        let connection = &mut self.connections[index];
        if !connection.is_down && connection.network.connect() {
            self.count += 1;
            (connection.id, connection.frames) = (ClientId(self.count), FrameReader::default());
        }
        let (id, socket) = (connection.id, connection.socket.clone());
        connection.frames.push(&connection.network.take_stream());
        let mut messages = Vec::new();
        while let Some(frame) = connection.frames.next(usize::MAX).unwrap() {
            messages.extend(ClientMessage::decode(frame).unwrap());
        }
        for transfer in connection.network.take_transfers() {
            let BlobTransfer::Fetch(hash, done) = transfer else {
                panic!("these worlds have only built-in meshes");
            };
            done(Ok(builtin::blob(hash).unwrap().into()));
        }
        let (datagrams, has_gone) = (
            connection.network.take_datagrams(),
            !connection.network.is_connected(),
        );
        for message in messages {
            match &message {
                ClientMessage::Query(_, query) if index == 0 => self.queries.push(query.clone()),
                ClientMessage::Subscribe(entities) if index == 0 => {
                    self.subscribed = entities.iter().copied().collect()
                }
                _ => {}
            }
            match message {
                ClientMessage::Hello(mut hello) => {
                    hello.world = self.world_name.into();
                    self.input(id, Input::Join(hello, Box::new(socket.clone())))
                }
                ClientMessage::Request(_) if index == 0 => self.requests.push_back(message),
                _ => self.input(id, Input::Message(message)),
            }
        }
        datagrams
            .iter()
            .for_each(|datagram| self.relay(index, datagram));
        if has_gone && id != ClientId(0) {
            self.hang_up(index, LinkError::Lost("the link has gone".into()));
        }
    }

    fn relay(&mut self, from: usize, datagram: &[u8]) {
        let peer_id = PeerId(self.connections[from].id.0);
        if let Some(presence_update) = wire::decode_own_presence(datagram) {
            let relayed = wire::encode_presence_updates([(peer_id, presence_update)]).concat();
            let others = (self.connections.iter_mut()).filter(|other| other.id.0 != peer_id.0);
            others.for_each(|other| other.network.deliver_datagram(&relayed));
            self.presence.insert(peer_id, relayed);
        } else if let Some(((run, _), input_batch)) =
            self.run.as_mut().zip(wire::decode_input_batch(datagram))
        {
            self.has_steered = true;
            run.steer(&input_batch);
        }
    }

    /// Says whether the link got anything.
    fn send(&mut self, index: usize) -> bool {
        let connection = &mut self.connections[index];
        let (outgoing, closed) = std::mem::take(&mut *connection.socket.0.lock().unwrap());
        let (id, frames, mut is_drained) = (connection.id, &mut connection.in_flight, false);
        for outgoing in outgoing {
            match outgoing {
                Outgoing::Frames(new) => frames.extend(new.iter().map(|frame| frame.to_vec())),
                Outgoing::CatchUp { from, to } => {
                    to.write_update(from.as_deref(), |page| frames.push_back(page.to_vec()))
                }
                Outgoing::Later(make) => frames.push_back(make()),
                Outgoing::Marker => is_drained = true,
            }
        }
        let delivers = !frames.is_empty() && (index > 0 || !self.is_lagging);
        if delivers {
            frames
                .drain(..)
                .for_each(|frame| connection.network.deliver_stream(&frame));
            let others = self
                .presence
                .iter()
                .filter(|(peer_id, _)| peer_id.0 != id.0);
            others.for_each(|(_, datagram)| connection.network.deliver_datagram(datagram));
        }
        if is_drained {
            self.input(id, Input::Drained);
        }
        match closed {
            Some(CloseCode::Revoked) => {
                self.connections[index].is_down = true;
                self.hang_up(index, LinkError::Revoked);
            }
            Some(code) => assert_eq!(code, CloseCode::Done),
            None => {}
        }
        delivers || is_drained || closed.is_some()
    }

    fn tick_run(&mut self) {
        for order in self.authority.take_play_orders() {
            match (order, &mut self.run) {
                (PlayOrder::Start(world), run) => {
                    *run = Some((Simulation::new(&world, self.store.blobs()).unwrap(), 0))
                }
                (PlayOrder::Join(pawn, _, pose), Some((run, _))) => run.join(pawn, pose),
                (PlayOrder::Leave(pawn), Some((run, _))) => run.leave(pawn),
                (PlayOrder::End, run) => *run = None,
                _ => {}
            }
        }
        if let Some((run, tick)) = &mut self.run {
            run.tick();
            *tick += 1;
            for datagram in wire::encode_pawns(*tick, &run.pawns()) {
                (self.connections.iter_mut())
                    .for_each(|connection| connection.network.deliver_datagram(&datagram));
            }
        }
    }
}
