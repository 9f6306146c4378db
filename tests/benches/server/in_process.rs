//! The server's authority with one client, and with neither sockets nor a disk.

use std::hint::black_box;
use std::sync::{Arc, mpsc};

use anyhow::{Result, bail, ensure};
use jarvig_protocol::wire::{
    ClientMessage, CloseCode, Hello, Request, Role, ServerDecoder, ServerMessage, Tool, Update,
};
use jarvig_protocol::{Command, Outcome, Token};
use jarvig_server::authority::{
    Archive, Authority, ClientId, Input, Outgoing, Peer, Records, Store,
};
use jarvig_server::store::MemoryStore;
use jarvig_world::{BlobCatalog, EngineSession, Template};

use jarvig_tests::standard::StandardWorld;

const CLIENT: ClientId = ClientId(1);
/// A time of today's size, so that the journal's entries are too.
const NOW: u64 = 1_800_000_000_000;

/// Takes the encoded batch, as the real journal does, and keeps nothing.
struct Discard(MemoryStore);

impl Store for Discard {
    fn append(&mut self, batch: &[u8], _revision: u64) -> Result<(), String> {
        black_box(batch);
        Ok(())
    }

    fn archive(&self) -> Arc<dyn Archive> {
        self.0.archive()
    }

    fn blobs(&self) -> &dyn BlobCatalog {
        self.0.blobs()
    }
}

/// A queue, as a real connection is to the world's thread.
struct Queue(mpsc::Sender<Outgoing>);

impl Peer for Queue {
    fn admit(&mut self, _: Role) {}

    fn send(&mut self, outgoing: Outgoing) {
        self.0.send(outgoing).ok();
    }

    fn backlog(&self) -> usize {
        0
    }

    fn close(&self, _: CloseCode, reason: &str) {
        eprintln!("the server sent the client away: {reason}");
    }
}

pub struct InProcess {
    pub world: StandardWorld,
    authority: Authority,
    store: Discard,
    queue: mpsc::Receiver<Outgoing>,
    decoder: ServerDecoder,
    requests: u64,
}

impl InProcess {
    /// A server that holds the standard world, and whose client has joined.
    pub fn start(entities: usize) -> Result<Self> {
        let (world, mut session) = (StandardWorld::new(entities), EngineSession::new([0; 32]));
        session.create(Template::Empty)?;
        for commands in world.requests() {
            session.execute_authoring(commands, &world.blobs)?;
            session.publish(drop);
        }
        let (sender, queue) = mpsc::channel();
        let token = Token::random();
        let store = MemoryStore::new(Template::Empty, [0; 32]).map_err(anyhow::Error::msg)?;
        let mut server = Self {
            world,
            authority: Authority::new(session, Records::default(), 1, token.hashed()),
            store: Discard(store),
            queue,
            decoder: ServerDecoder::default(),
            requests: 0,
        };
        let hello = Hello {
            world: "main".into(),
            token,
            link: [1; 16],
            tool: Tool::Editor,
            features: 0,
        };
        server.serve(Input::Join(hello, Box::new(Queue(sender))));
        server.queue.try_iter().for_each(drop);
        Ok(server)
    }

    /// The whole world, as a joining client is sent it.
    pub fn baseline(&mut self) -> Result<Update> {
        self.authority
            .session()
            .view()
            .write_update(None, |page| self.decoder.push(&page));
        self.next_update()
    }

    /// The client's next request, as it reaches the world's thread: its commands still encoded.
    pub fn request(&mut self, commands: &[Command]) -> Result<Input> {
        self.requests += 1;
        let mut request = Request::new(self.requests, "", commands)?;
        request.confirmed = self.requests - 1;
        Ok(Input::Message(ClientMessage::Request(request)))
    }

    /// All that the world's thread does for an input that arrives alone, but for the disk.
    pub fn serve(&mut self, input: Input) {
        self.authority.handle(CLIENT, input, NOW, &mut self.store);
        self.authority.commit(&mut self.store);
    }

    /// The update and the outcome of the oldest request served, which must have changed the world.
    pub fn receive(&mut self) -> Result<(Update, Outcome)> {
        let update = self.next_update()?;
        match self.next_message()? {
            ServerMessage::Reply(_, answer) => Ok((update, answer?)),
            other => bail!("an update was followed by {other:?}"),
        }
    }

    pub fn execute(&mut self, commands: &[Command]) -> Result<(Update, Outcome)> {
        let request = self.request(commands)?;
        self.serve(request);
        self.receive()
    }

    /// Fails if the edits have made the world another size than it was built.
    pub fn check_size(&self) -> Result<()> {
        // World Settings is the one more.
        let count = self.authority.session().world().entity_count();
        ensure!(
            count == self.world.entities.len() + 1,
            "the world has drifted to {count} entities"
        );
        Ok(())
    }

    fn next_update(&mut self) -> Result<Update> {
        match self.next_message()? {
            ServerMessage::Update(update) => Ok(*update),
            other => bail!("a request changed nothing: {other:?}"),
        }
    }

    fn next_message(&mut self) -> Result<ServerMessage> {
        loop {
            if let Some(message) = self.decoder.next_message()? {
                return Ok(message);
            }
            let Outgoing::Frames(frames) = self.queue.try_recv()? else {
                bail!("the client has fallen behind");
            };
            frames.iter().for_each(|frame| self.decoder.push(frame));
        }
    }
}
