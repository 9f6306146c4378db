//! A real authority over a store in memory, and connections to it that are lists of bytes.

use std::sync::{Arc, Mutex, MutexGuard};

use jarvig_protocol::wire::{self, ClientMessage, CloseCode, FrameReader, Hello, Role, Tool};
use jarvig_protocol::{Command, limits};
use jarvig_server::authority::{Authority, ClientId, Input, Outgoing, Peer};
use jarvig_server::store::MemoryStore;
use jarvig_world::Template;

use crate::input::frame;
use crate::link::Follower;
use crate::samples::{invite, token};

pub struct Server {
    pub authority: Authority,
    pub store: MemoryStore,
    connections: u64,
    now: u64,
}

#[derive(Default)]
pub struct Wire {
    queue: Vec<Outgoing>,
    /// What the connection says that it has yet to write.
    pub backlog: usize,
}

#[derive(Clone, Default)]
struct Socket(Arc<Mutex<Wire>>);

pub struct Connection {
    pub id: ClientId,
    socket: Socket,
    frames: FrameReader,
    requests: u64,
}

pub fn hello(token_number: u8, link: u8, tool: Tool) -> Hello {
    Hello {
        world: "main".into(),
        token: token(token_number),
        link: [link; 16],
        tool,
        subscription: jarvig_protocol::Subscription::WORLD
            | jarvig_protocol::Subscription::PRESENCE,
    }
}

pub fn bootstrap() -> MemoryStore {
    MemoryStore::new(Template::Bootstrap, [1; 32]).expect("the template is valid")
}

impl Server {
    /// The bootstrap scene. Token 0 is the admin's, 1 an editor's and 2 a viewer's.
    pub fn start() -> Self {
        let store = bootstrap();
        let authority = store.load([2; 32], token(0).hashed());
        let mut server = Self::new(authority.expect("a new world loads"), store);
        let mut admin = server.join(hello(0, 255, Tool::Script));
        server.request(&mut admin, &[invite("editor", Role::Editor, 1)]);
        server.request(&mut admin, &[invite("viewer", Role::Viewer, 2)]);
        server.input(admin.id, Input::Leave);
        server
    }

    pub fn new(authority: Authority, store: MemoryStore) -> Self {
        Self {
            authority,
            store,
            connections: 0,
            now: 0,
        }
    }

    pub fn input(&mut self, id: ClientId, input: Input) {
        self.now += 400;
        self.authority.handle(id, input, self.now, &mut self.store);
    }

    pub fn commit(&mut self) {
        self.authority.commit(&mut self.store);
    }

    pub fn join(&mut self, hello: Hello) -> Connection {
        self.connections += 1;
        let (id, socket) = (ClientId(self.connections), Socket::default());
        self.input(id, Input::Join(hello, Box::new(socket.clone())));
        Connection {
            id,
            socket,
            frames: FrameReader::default(),
            requests: 0,
        }
    }

    pub fn request(&mut self, from: &mut Connection, commands: &[Command]) {
        let frame = from.request(&wire::encode(commands));
        self.feed(from, &frame, |_| true);
        self.commit();
    }

    /// Takes bytes as the server's socket does, and hands on the messages that are `wanted`.
    pub fn feed(
        &mut self,
        from: &mut Connection,
        bytes: &[u8],
        wanted: impl Fn(&ClientMessage) -> bool,
    ) {
        from.frames.push(bytes);
        while let Some(frame) = from.frames.next(limits::FRAME_BYTES).transpose() {
            match frame.and_then(ClientMessage::decode) {
                Ok(Some(message)) if wanted(&message) => {
                    self.input(from.id, Input::Message(message));
                }
                Ok(_) => {}
                Err(_) => {
                    from.frames = FrameReader::default();
                    return self.input(from.id, Input::Leave);
                }
            }
        }
    }

    /// All that has been sent on a connection since the last call.
    pub fn drain(&mut self, to: &Connection) -> Vec<u8> {
        let mut bytes = Vec::new();
        let queue = std::mem::take(&mut to.wire().queue);
        for outgoing in queue {
            match outgoing {
                Outgoing::Frames(frames) => bytes.extend(frames.concat()),
                Outgoing::CatchUp { from, to } => {
                    to.write_update(from.as_deref(), |page| bytes.extend(page));
                }
                Outgoing::Later(make) => bytes.extend(make()),
                Outgoing::Marker => self.input(to.id, Input::Drained),
            }
        }
        bytes
    }

    /// Asserts that the world is sound, and that a client which has followed it has all of it.
    pub fn check(&mut self, connection: &Connection, follower: &mut Follower) {
        self.commit();
        follower.follow(&self.drain(connection));
        let (session, replica) = (self.authority.session(), &follower.conversation.replica);
        assert_eq!(session.world().audit(), Ok(()));
        assert_eq!(replica.revision(), session.counters().revision);
        assert_eq!(replica.entity_count(), session.world().entity_count());
    }
}

impl Connection {
    pub fn wire(&self) -> MutexGuard<'_, Wire> {
        self.socket.wire()
    }

    /// The frame of this connection's next request, whatever the bytes of its commands.
    pub fn request(&mut self, commands: &[u8]) -> Vec<u8> {
        self.requests += 1;
        let request = (self.requests, self.requests - 1, "", commands);
        frame(2, &wire::encode(&request))
    }
}

impl Socket {
    fn wire(&self) -> MutexGuard<'_, Wire> {
        self.0.lock().expect("a panic ends the process")
    }
}

impl Peer for Socket {
    fn send(&mut self, outgoing: Outgoing) {
        self.wire().queue.push(outgoing);
    }

    fn backlog(&self) -> usize {
        self.wire().backlog
    }

    fn close(&self, _: CloseCode, _: &str) {}
}
