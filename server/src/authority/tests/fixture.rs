use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use jarvig_protocol::json::{components_to_json, request_from_json};
use jarvig_protocol::wire::{
    ClientMessage, CloseCode, Hello, Query, QueryResult, Request, Role, ServerDecoder,
    ServerMessage, Tool,
};
use jarvig_protocol::{Answer, Command, EntityUuid, Outcome, Refusal, Subscription, Token};
use jarvig_world::Template;
use serde_json::Value;

use crate::authority::{Authority, ClientId, Input, Outgoing, Peer};
use crate::journal::{ADMIN, LinkKey};
use crate::store::MemoryStore;

#[derive(Default)]
pub struct Wire {
    queue: Vec<Outgoing>,
    /// What the connection says of its backlog.
    pub backlog: usize,
    pub closed: Option<CloseCode>,
}

#[derive(Clone, Default)]
pub struct Socket(Arc<Mutex<Wire>>);

impl Socket {
    pub fn wire(&self) -> std::sync::MutexGuard<'_, Wire> {
        self.0.lock().unwrap()
    }

    pub fn messages(&self) -> Vec<ServerMessage> {
        let mut decoder = ServerDecoder::default();
        for outgoing in self.wire().queue.drain(..) {
            match outgoing {
                Outgoing::Frames(frames) => frames.iter().for_each(|frame| decoder.push(frame)),
                Outgoing::CatchUp { from, to } => {
                    to.write_update(from.as_deref(), |page| decoder.push(&page));
                }
                Outgoing::Later(make) => decoder.push(&make()),
                Outgoing::Marker => {}
            }
        }
        std::iter::from_fn(|| decoder.next_message().unwrap()).collect()
    }

    /// What has been sent since the last call, in a few words each.
    pub fn heard(&self) -> Vec<String> {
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

pub fn token(user: &str) -> Token {
    Token::from_secret(*blake3::hash(user.as_bytes()).as_bytes())
}

/// The uuid that a test's requests write as `@n`.
pub fn uuid(n: u32) -> EntityUuid {
    EntityUuid::from_random_bits(n.into())
}

/// A user, and their tool.
pub type Who = (&'static str, Tool);
pub const ROOT: Who = (ADMIN, Tool::Script);
pub const ONE: Who = ("user-1", Tool::Editor);
pub const TWO: Who = ("user-2", Tool::Editor);
pub const ONES_SCRIPT: Who = ("user-1", Tool::Script);

/// An empty world, to which [`ONE`] and [`TWO`] have invites.
pub struct Fixture {
    pub authority: Authority,
    pub disk: MemoryStore,
    pub settings: EntityUuid,
    pub now: u64,
    /// For editors.
    subscription: Subscription,
    connections: HashMap<Who, (u64, Socket)>,
    /// Numbers clients, links, requests and loads alike.
    count: u64,
}

impl Fixture {
    pub fn new() -> Self {
        Self::from(Template::Empty, 1)
    }

    /// Has editors that connect from now on see each other.
    pub fn with_presence(self) -> Self {
        Self {
            subscription: Subscription::WORLD | Subscription::PRESENCE,
            ..self
        }
    }

    /// Worlds with different seeds share no entity.
    pub fn from(template: Template, seed: u8) -> Self {
        let disk = MemoryStore::new(template, [seed; 32]).unwrap();
        let authority = disk.load([2; 32], token(ADMIN).hashed()).unwrap();
        let registry = authority.session().world().registry();
        let settings = registry
            .uuid(registry.children(None).next_back().unwrap())
            .unwrap();
        let mut fixture = Self {
            authority,
            disk,
            settings,
            now: 0,
            subscription: Subscription::WORLD,
            connections: HashMap::default(),
            count: 1000,
        };
        fixture.invite(ONE.0, Role::Editor).unwrap();
        fixture.invite(TWO.0, Role::Editor).unwrap();
        fixture
    }

    pub fn invite(&mut self, name: &str, role: Role) -> Answer {
        let token_hash = token(name).hashed();
        self.execute(
            ROOT,
            &[Command::Invite {
                name: name.into(),
                role,
                token_hash,
            }],
        )
    }

    /// Starts again from what is on disk, as after a kill.
    pub fn restart(&mut self) {
        self.count += 1;
        let seed = *blake3::hash(&self.count.to_le_bytes()).as_bytes();
        self.authority = self.disk.load(seed, token(ADMIN).hashed()).unwrap();
        self.connections.clear();
    }

    pub fn input(&mut self, client: u64, input: Input) {
        self.authority
            .handle(ClientId(client), input, self.now, &mut self.disk);
    }

    pub fn send(&mut self, client: u64, message: ClientMessage) {
        self.input(client, Input::Message(message));
    }

    pub fn commit(&mut self) {
        self.authority.commit(&mut self.disk);
    }

    pub fn connect(&mut self, client: u64, link: u64, user: &'static str) -> Socket {
        self.connect_with(client, link, (user, Tool::Editor))
    }

    fn connect_with(&mut self, client: u64, link: u64, (user, tool): Who) -> Socket {
        let (socket, link) = (Socket::default(), u128::from(link).to_le_bytes());
        let hello = Hello {
            world: "main".into(),
            token: token(user),
            link,
            tool,
            subscription: if tool == Tool::Editor {
                self.subscription
            } else {
                Subscription::WORLD
            },
        };
        self.input(client, Input::Join(hello, Box::new(socket.clone())));
        socket
    }

    /// An admin's editor with a link of its own, past its baseline.
    pub fn join(&mut self, client: u64) -> Socket {
        let socket = self.connect(client, client, ADMIN);
        self.commit();
        socket.heard();
        socket
    }

    pub fn rename(&mut self, client: u64, number: u64, name: &str) {
        let rename = Command::Rename {
            target: self.settings,
            name: name.into(),
        };
        self.send(
            client,
            ClientMessage::Request(Request::new(number, "", &[rename]).unwrap()),
        );
    }

    /// The answer that a server started from the disk would have.
    pub fn stored_answer(&self, link: u64, number: u64) -> Option<Answer> {
        let link = LinkKey {
            user: ADMIN.into(),
            link: u128::from(link).to_le_bytes(),
        };
        let loaded = self.disk.load([3; 32], [0; 32]).unwrap();
        loaded.records.reply_cache.answer(&link, number).cloned()
    }

    /// Someone's connection, made on first use.
    pub fn connection(&mut self, who: Who) -> (u64, Socket) {
        self.count += 1;
        if !self.connections.contains_key(&who) {
            let socket = self.connect_with(self.count, self.count, who);
            self.connections.insert(who, (self.count, socket));
        }
        self.connections[&who].clone()
    }

    fn exchange(&mut self, who: Who, message: impl FnOnce(u64) -> ClientMessage) -> ServerMessage {
        let (client, socket) = self.connection(who);
        self.send(client, message(self.count));
        self.commit();
        self.authority.session().world().audit().unwrap();
        let is_answer = |it: &_| {
            matches!(
                it,
                ServerMessage::Reply(..) | ServerMessage::QueryResult(..)
            )
        };
        socket.messages().into_iter().rfind(is_answer).unwrap()
    }

    pub fn execute(&mut self, who: Who, commands: &[Command]) -> Answer {
        let request = |number| {
            let mut request = Request::new(number, "", commands).unwrap();
            request.confirmed = number - 1;
            ClientMessage::Request(request)
        };
        match self.exchange(who, request) {
            ServerMessage::Reply(_, answer) => answer,
            other => panic!("{other:?}"),
        }
    }

    pub fn read(&mut self, who: Who, query: Query) -> Result<QueryResult, Refusal> {
        match self.exchange(who, |number| ClientMessage::Query(number, query)) {
            ServerMessage::QueryResult(_, result) => result,
            other => panic!("{other:?}"),
        }
    }

    /// A request as `jarvig do` takes it, with `"@0"` to `"@9"` for uuids.
    pub fn commands(&self, request: Value) -> Result<Vec<Command>, Refusal> {
        let with_uuid = |text: String, n| text.replace(&format!("@{n}"), &uuid(n).to_string());
        let request = (0..10)
            .fold(request.to_string(), with_uuid)
            .parse()
            .unwrap();
        request_from_json(self.world().types(), &request)
    }

    pub fn attempt(&mut self, who: Who, request: Value) -> Answer {
        self.execute(who, &self.commands(request)?)
    }

    #[track_caller]
    pub fn run(&mut self, who: Who, request: Value) -> Outcome {
        self.attempt(who, request).unwrap()
    }

    pub fn undo(&mut self, who: Who) -> Outcome {
        self.execute(who, &[Command::Undo]).unwrap()
    }

    pub fn redo(&mut self, who: Who) -> Outcome {
        self.execute(who, &[Command::Redo]).unwrap()
    }

    pub fn world(&self) -> &jarvig_world::SceneWorld {
        self.authority.session().world()
    }

    pub fn hash(&self) -> u128 {
        self.authority.session().world().authored_hash()
    }

    /// An entity's components as JSON; null if there is no such entity.
    pub fn components(&self, n: u32) -> Value {
        let details = self.authority.session().world().details(uuid(n));
        details.map_or(Value::Null, |it| {
            components_to_json(self.world().types(), &it.components)
        })
    }

    /// The hierarchy without World Settings, as in `a(b c) d`.
    pub fn tree(&self) -> String {
        self.children(None)
    }

    fn children(&self, parent: Option<jarvig_world::EntityHandle>) -> String {
        let world = self.authority.session().world();
        let describe = |handle| {
            let uuid = world
                .registry()
                .uuid(handle)
                .filter(|uuid| *uuid != self.settings)?;
            Some(match self.children(Some(handle)) {
                none if none.is_empty() => world.name(uuid)?.to_owned(),
                some => format!("{}({some})", world.name(uuid)?),
            })
        };
        world
            .registry()
            .children(parent)
            .filter_map(describe)
            .collect::<Vec<_>>()
            .join(" ")
    }
}

pub mod ops {
    use serde_json::{Value, json};

    fn at(n: u32) -> String {
        format!("@{n}")
    }

    /// Entity `n`, named for its number, `n` metres along X from its parent.
    pub fn lamp(n: u32, parent: Option<u32>) -> Value {
        let components = json!({"Transform": {"position": [n, 0, 0]}, "PointLight": {}});
        json!({"op": "CreateEntity", "uuid": at(n), "name": n.to_string(), "parent": parent.map(at), "components": components})
    }

    pub fn folder(n: u32, parent: Option<u32>) -> Value {
        json!({"op": "CreateEntity", "uuid": at(n), "name": n.to_string(), "parent": parent.map(at)})
    }

    /// `path` is a component and a field, as in `PointLight.range`.
    pub fn set(n: u32, path: &str, value: impl Into<Value>) -> Value {
        let (component, field) = path.split_once('.').unwrap();
        json!({"op": "SetProperty", "target": at(n), "component": component, "field": field, "value": value.into()})
    }

    pub fn reparent(n: u32, parent: Option<u32>) -> Value {
        json!({"op": "Reparent", "target": at(n), "parent": parent.map(at)})
    }

    pub fn destroy(n: u32) -> Value {
        json!({"op": "DestroyEntity", "target": at(n)})
    }

    pub fn rename(n: u32, name: &str) -> Value {
        json!({"op": "Rename", "target": at(n), "name": name})
    }
}
