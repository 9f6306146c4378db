//! The server's authority with one client, and with neither sockets nor a disk.

use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use jarvig_link::sans_io::{Conversation, Identity, Timestamp};
use jarvig_link::{Event, Replica};
use jarvig_protocol::wire::{
    ClientMessage, CloseCode, Hello, Request, ServerDecoder, ServerMessage, Tool, Update,
};
use jarvig_protocol::{Command, Outcome, Token};
use jarvig_server::authority::{
    Archive, Authority, ClientId, Input, Outgoing, Peer, StepVisitor, Store,
};
use jarvig_server::journal::{Entry, Records};
use jarvig_world::{BlobCatalog, EngineSession, Template};

use jarvig_tests::standard::StandardWorld;

const CLIENT: ClientId = ClientId(1);
/// A time of today's size, so that the journal's entries are too.
const NOW: u64 = 1_800_000_000_000;

/// Takes each encoded batch, as the real journal does, and decodes it again for an undo.
#[derive(Default)]
struct NoDisk {
    journal: Arc<Journal>,
    blobs: Vec<Vec<u8>>,
}

/// Each batch, after the world's revision at its end.
#[derive(Default)]
struct Journal(Mutex<Vec<(u64, Vec<u8>)>>);

impl Store for NoDisk {
    fn append(&mut self, batch: &[u8], revision: u64) -> Result<(), String> {
        let mut batches = (self.journal.0.lock()).unwrap_or_else(PoisonError::into_inner);
        batches.push((revision, batch.into()));
        Ok(())
    }

    fn archive(&self) -> Arc<dyn Archive> {
        self.journal.clone()
    }

    fn blobs(&self) -> &dyn BlobCatalog {
        &self.blobs
    }
}

impl Archive for Journal {
    fn scan(&self, newest: u64, visit: &mut StepVisitor<'_>) -> Result<(), String> {
        let batches = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let end = batches.partition_point(|(revision, _)| *revision <= newest);
        for (_, batch) in batches[..end].iter().rev() {
            let steps = Entry::steps(batch).map_err(|error| error.to_string())?;
            if steps.iter().rev().any(|step| visit(step).is_break()) {
                break;
            }
        }
        Ok(())
    }
}

/// A link's own logic and replica, without its sockets.
pub struct Client {
    conversation: Conversation,
    pub baseline_bytes: usize,
}

impl Client {
    pub fn replica(&self) -> &Replica {
        &self.conversation.replica
    }

    /// Fails unless the replica then has the server's hash.
    pub fn apply(&mut self, update: Update) -> Result<()> {
        let revision = update.header.revision;
        self.receive(ServerMessage::Update(Box::new(update)));
        while let Some(event) = self.conversation.poll() {
            if let Event::Fault(fault) = event {
                bail!(fault);
            }
        }
        let state = &self.conversation.state;
        ensure!(self.replica().revision() == revision, "{state:?}");
        Ok(())
    }

    fn receive(&mut self, message: ServerMessage) {
        let now = Timestamp {
            steady: Instant::now(),
            wall: NOW,
        };
        self.conversation.receive(message, now);
    }
}

/// A queue, as a real connection is to the world's thread.
struct Queue(mpsc::Sender<Outgoing>);

impl Peer for Queue {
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
    token: Token,
    store: NoDisk,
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
        let mut server = Self {
            world,
            authority: Authority::new(session, Records::default(), 1, token.hashed()),
            token,
            store: NoDisk::default(),
            queue,
            decoder: ServerDecoder::default(),
            requests: 0,
        };
        server.serve(server.hello([1; 16], sender));
        server.queue.try_iter().for_each(drop);
        Ok(server)
    }

    fn hello(&self, link: [u8; 16], sender: mpsc::Sender<Outgoing>) -> Input {
        let hello = Hello {
            world: "main".into(),
            token: self.token.clone(),
            link,
            tool: Tool::Editor,
            subscription: jarvig_protocol::Subscription::WORLD,
        };
        Input::Join(hello, Box::new(Queue(sender)))
    }

    /// Another client joins, takes each page as it is encoded, and leaves with its replica.
    pub fn join(&mut self) -> Result<Client> {
        let ((sender, queue), link, tool) = (mpsc::channel(), [2; 16], Tool::Editor);
        for input in [self.hello(link, sender), Input::Leave] {
            (self.authority).handle(ClientId(2), input, NOW, &mut self.store);
            self.authority.commit(&mut self.store);
        }
        let (mut decoder, mut messages) = (ServerDecoder::default(), Vec::new());
        let mut read = |bytes: &[u8]| {
            decoder.push(bytes);
            messages.extend(decoder.next_message().transpose());
        };
        for outgoing in queue.try_iter() {
            match outgoing {
                Outgoing::Frames(frames) => frames.iter().for_each(|frame| read(frame)),
                Outgoing::CatchUp { to, .. } => to.write_update(None, |page| read(&page)),
                _ => bail!("the client has fallen behind"),
            }
        }
        let mut client = Client {
            conversation: Conversation::new(Identity { link, tool }, None),
            baseline_bytes: 0,
        };
        client.conversation.connect(Identity { link, tool });
        for message in messages {
            match message? {
                ServerMessage::Update(update) => {
                    client.baseline_bytes = update.bytes;
                    client.apply(*update)?;
                }
                message => client.receive(message),
            }
        }
        Ok(client)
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

    pub fn types(&self) -> &jarvig_protocol::TypeRegistry {
        self.authority.session().world().types()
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
