//! A world's authority with a script that pipelines its requests, and a journal in memory.

use std::sync::mpsc;

use anyhow::{Error, Result, bail, ensure};
use bytes::Bytes;
use jarvig_protocol::wire::{
    ClientMessage, Hello, Query, QueryResult, Request, ServerDecoder, ServerMessage, Tool,
};
use jarvig_protocol::{Command, Token, limits};
use jarvig_server::authority::{Authority, ClientId, Input, Outgoing};
use jarvig_server::store::MemoryStore;
use jarvig_world::{EngineSession, Template};

use crate::in_process::Queue;

const NOW: u64 = 1_800_000_000_000;

pub struct Server {
    authority: Authority,
    store: MemoryStore,
    token: Token,
    client: ClientId,
    queue: (mpsc::Sender<Outgoing>, mpsc::Receiver<Outgoing>),
    /// What the client has been sent and has not read.
    received: Vec<Bytes>,
    requests: u64,
    unanswered: usize,
}

impl Server {
    pub fn start() -> Result<Self> {
        let store = MemoryStore::new(Template::Bootstrap, [1; 32]).map_err(Error::msg)?;
        let token = Token::random();
        let mut server = Self {
            authority: store.load([2; 32], token.hashed()).map_err(Error::msg)?,
            store,
            token,
            client: ClientId(0),
            queue: mpsc::channel(),
            received: Vec::new(),
            requests: 0,
            unanswered: 0,
        };
        server.reconnect();
        Ok(server)
    }

    pub fn session(&self) -> &EngineSession {
        self.authority.session()
    }

    /// The client leaves, and joins again with a new link.
    pub fn reconnect(&mut self) {
        self.serve([Input::Leave]);
        (self.client, self.requests) = (ClientId(self.client.0 + 1), 0);
        let hello = Hello {
            world: "main".into(),
            token: self.token.clone(),
            link: u128::from(self.client.0).to_le_bytes(),
            tool: Tool::Script,
            features: 0,
        };
        self.serve([Input::Join(hello, Box::new(Queue(self.queue.0.clone())))]);
    }

    /// Requests as they reach the world's thread.
    pub fn encode(&mut self, requests: Vec<Vec<Command>>) -> Result<Vec<Input>> {
        self.unanswered += requests.len();
        let encode = |commands: Vec<Command>| {
            self.requests += 1;
            let mut request = Request::new(self.requests, "", &commands)?;
            request.confirmed = self.requests.saturating_sub(limits::REQUEST_WINDOW as u64);
            Ok(Input::Message(ClientMessage::Request(request)))
        };
        requests.into_iter().map(encode).collect()
    }

    /// All that the server does for these inputs, but for the disk and the network.
    pub fn serve(&mut self, inputs: impl IntoIterator<Item = Input>) {
        for input in inputs {
            (self.authority).handle(self.client, input, NOW, &mut self.store);
            if self.authority.batch_is_full() {
                self.commit();
            }
        }
        self.commit();
    }

    fn commit(&mut self) {
        self.authority.commit(&mut self.store);
        while let Ok(outgoing) = self.queue.1.try_recv() {
            match outgoing {
                Outgoing::Frames(frames) => self.received.extend(frames),
                Outgoing::CatchUp { from, to } => {
                    to.write_update(from.as_deref(), |page| self.received.push(page.into()));
                }
                Outgoing::Later(make) => self.received.push(make().into()),
                Outgoing::Marker => self.serve([Input::Drained]),
            }
        }
    }

    pub fn ask(&mut self, query: Query) {
        self.unanswered += 1;
        self.serve([Input::Message(ClientMessage::Query(1, query))]);
    }

    /// Reads what has come. Fails unless all that was asked has been refused, or has succeeded.
    pub fn check_answers(&mut self, are_refused: bool) -> Result<Vec<QueryResult>> {
        let (mut decoder, mut results) = (ServerDecoder::default(), Vec::new());
        for bytes in std::mem::take(&mut self.received) {
            decoder.push(&bytes);
            while let Some(message) = decoder.next_message()? {
                let warnings = match message {
                    ServerMessage::Reply(_, answer) => answer.map(|it| it.warnings),
                    ServerMessage::QueryResult(_, found) => found.map(|it| {
                        results.push(it);
                        Vec::new()
                    }),
                    _ => continue,
                };
                self.unanswered -= 1;
                match (warnings, are_refused) {
                    (Ok(warnings), false) if warnings.is_empty() => {}
                    (Err(refusal), true) if refusal.message.contains("in use") => {}
                    (other, _) => bail!("an answer was {other:?}"),
                }
            }
        }
        ensure!(self.unanswered == 0, "{} got no answer", self.unanswered);
        Ok(results)
    }

    /// Carries out commands, so many to a request.
    pub fn run(&mut self, commands: Vec<Command>, to_a_request: usize) -> Result<()> {
        let inputs = self.encode(commands.chunks(to_a_request).map(Vec::from).collect())?;
        self.serve(inputs);
        self.check_answers(false).map(drop)
    }
}
