//! All that a server decides about one world, free of sockets, threads and clocks.
//!
//! Its owner feeds it inputs, then calls [`Authority::commit`]. Requests take effect at once but
//! tentatively; the commit writes them to the journal as one batch, and only then is anyone shown
//! anything.

mod client;
mod ledger;
mod reads;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use foldhash::HashSet;
use jarvig_protocol::components::registry;
use jarvig_protocol::wire::{
    ClientMessage, CloseCode, Request, Role, ServerMessage, User, Welcome,
};
use jarvig_protocol::{EntityUuid, ErrorKind, Refusal, limits};
use jarvig_world::{BlobCatalog, Edit, EngineSession, WorldView};

pub use client::{Outgoing, Peer};
pub use ledger::{Decision, Ledger, LinkKey, LinkRecord};

use crate::store::{Entry, StepRecord};
use client::{Client, Read};

/// A batch is committed once it has this many inputs or bytes, so that no reply waits for ever.
const BATCH_INPUTS: usize = 2048;
const BATCH_BYTES: usize = 1 << 20;

/// Names one connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ClientId(pub u64);

pub enum Input {
    /// A connection has shown a good token.
    Join {
        user: User,
        link: [u8; 16],
        peer: Box<dyn Peer>,
    },
    Message(ClientMessage),
    /// The connection has written everything up to its [`Outgoing::Marker`].
    Drained,
    Leave,
}

/// Where steps are made durable.
pub trait Journal {
    /// Returns `Ok` once the batch is on disk, and an error only if it is known to be absent.
    /// `revision` is the world's after the batch.
    fn append(&mut self, batch: &[u8], revision: u64) -> Result<(), String>;
}

/// All that must outlast a restart, as of one commit.
pub struct Image {
    pub world: WorldView,
    pub ledger: Ledger,
}

pub struct Authority {
    session: EngineSession,
    epoch: u64,
    ledger: Ledger,
    clients: BTreeMap<ClientId, Client>,
    batch: Batch,
    /// The journal entries of the batch, encoded.
    entries: Vec<u8>,
}

/// What the inputs since the last commit are waiting for.
#[derive(Default)]
struct Batch {
    inputs: usize,
    decisions: Vec<(LinkKey, Decision)>,
    /// Who is owed the answer to which request.
    replies: Vec<(ClientId, u64)>,
    /// The inspected entities that may have changed.
    touched: Vec<EntityUuid>,
    /// The clients that have a read or a catch-up to come.
    waiting: Vec<ClientId>,
}

impl Authority {
    /// `epoch` must differ from that of every other load of this world.
    pub fn new(session: EngineSession, ledger: Ledger, epoch: u64) -> Self {
        Self {
            session,
            epoch,
            ledger,
            clients: BTreeMap::new(),
            batch: Batch::default(),
            entries: Vec::new(),
        }
    }

    /// `now` is in milliseconds since 1970.
    pub fn handle(&mut self, id: ClientId, input: Input, now: u64, blobs: &dyn BlobCatalog) {
        self.batch.inputs += 1;
        let handled = match input {
            Input::Join { user, link, peer } => return self.join(id, user, link, peer),
            Input::Leave => return drop(self.clients.remove(&id)),
            Input::Drained => self.wait(id, |client| {
                client.drained();
                Ok(())
            }),
            Input::Message(ClientMessage::Request(request)) => {
                self.request(id, request, now, blobs)
            }
            Input::Message(ClientMessage::Subscribe(entities)) => {
                self.wait(id, |client| client.subscribe(entities))
            }
            Input::Message(ClientMessage::Query(number, query)) => {
                self.wait(id, |client| client.queue_read(Read { number, query }))
            }
            Input::Message(ClientMessage::Resync) => self.wait(id, |client| {
                client.resync();
                Ok(())
            }),
            Input::Message(ClientMessage::Goodbye) => return self.goodbye(id),
            Input::Message(_) => Err("that message does not belong here"),
        };
        if let Err(fault) = handled {
            self.expel(id, fault);
        }
    }

    pub fn batch_is_full(&self) -> bool {
        self.batch.inputs >= BATCH_INPUTS || self.entries.len() >= BATCH_BYTES
    }

    /// Makes the batch durable, then sends its update, its replies, and what waited for it.
    pub fn commit(&mut self, journal: &mut dyn Journal) {
        let mut batch = std::mem::take(&mut self.batch);
        if !batch.decisions.is_empty() {
            let mut earlier = Vec::new();
            for (link, record) in self.ledger.unsaved() {
                Entry::Link(link.clone(), record.clone()).encode_into(&mut earlier);
            }
            self.entries.splice(..0, earlier);
            let written = journal.append(&self.entries, self.session.counters().revision);
            self.entries.clear();
            self.entries.shrink_to(2 * BATCH_BYTES);
            match written {
                Ok(()) => {
                    self.ledger.mark_saved();
                    self.broadcast(&batch.touched);
                }
                Err(cause) => self.refuse_batch(&mut batch.decisions, &cause),
            }
        }
        for (link, decision) in batch.decisions {
            self.ledger.record(link, decision);
        }
        for id in &batch.waiting {
            self.clients
                .entry(*id)
                .and_modify(|client| client.catch_up(&self.session));
        }
        for (id, number) in batch.replies {
            self.reply(id, number);
        }
        for id in batch.waiting {
            self.answer_reads(id);
        }
        for client in self.clients.values_mut() {
            client.flush(&self.session);
        }
    }

    /// For a stored snapshot. Call it straight after a commit.
    pub fn image(&mut self, now: u64) -> Image {
        self.ledger.expire(now);
        Image {
            world: self.session.view(),
            ledger: self.ledger.clone(),
        }
    }

    pub fn session(&self) -> &EngineSession {
        &self.session
    }

    fn join(&mut self, id: ClientId, user: User, link: [u8; 16], peer: Box<dyn Peer>) {
        let link = LinkKey {
            user: Arc::from(user.name.as_str()),
            link,
        };
        // Were the old connection left open, what is still in flight on it could run twice.
        for (_, old) in self.clients.extract_if(.., |_, client| client.link == link) {
            old.close(CloseCode::Replaced, "the same link has connected again");
        }
        let welcome = Welcome {
            user,
            epoch: self.epoch,
            types: registry().clone(),
            features: 0,
        };
        let decided = self.batch.decisions.iter().filter(|(key, _)| *key == link);
        let decided = decided.map(|(_, decision)| decision.number).max();
        let decided = decided.unwrap_or_else(|| self.ledger.highest(&link));
        self.clients
            .insert(id, Client::new(welcome, link, decided, peer));
        self.batch.waiting.push(id);
    }

    fn goodbye(&mut self, id: ClientId) {
        let Some(client) = self.clients.remove(&id) else {
            return;
        };
        client.close(CloseCode::Done, "goodbye");
        let is_deciding = self
            .batch
            .decisions
            .iter()
            .any(|(link, _)| *link == client.link);
        // The entry is worth no sync of its own: if it is lost, the link merely expires.
        if !is_deciding && self.ledger.forget(&client.link) {
            Entry::Goodbye(client.link).encode_into(&mut self.entries);
        }
    }

    fn expel(&mut self, id: ClientId, fault: &str) {
        if let Some(client) = self.clients.remove(&id) {
            client.close(CloseCode::Protocol, fault);
        }
    }

    fn wait(
        &mut self,
        id: ClientId,
        act: impl FnOnce(&mut Client) -> Result<(), &'static str>,
    ) -> Result<(), &'static str> {
        self.batch.waiting.push(id);
        self.clients.get_mut(&id).map_or(Ok(()), act)
    }

    fn request(
        &mut self,
        id: ClientId,
        request: Request,
        time: u64,
        blobs: &dyn BlobCatalog,
    ) -> Result<(), &'static str> {
        let Some(client) = self.clients.get_mut(&id) else {
            return Ok(());
        };
        let (number, confirmed) = (request.number, request.confirmed);
        if !(1..=limits::REQUEST_WINDOW as u64).contains(&number.saturating_sub(confirmed)) {
            return Err("a request's number is outside the window that it confirms");
        }
        self.batch.replies.push((id, number));
        if number <= client.decided {
            return Ok(());
        }
        client.decided = number;
        let (link, user) = (client.link.clone(), &client.user);
        let tool = user.tool;
        let commands = authorize(user).and_then(|()| request.commands());
        let step = commands.and_then(|commands| self.session.execute_authoring(commands, blobs));
        let answer = step.map(|step| {
            if step.outcome.changed {
                if self.clients.values().any(Client::is_inspecting) {
                    self.batch
                        .touched
                        .extend(step.edits.iter().filter_map(Edit::entity));
                }
                let (author, label) = (link.user.clone(), request.label);
                let (counters, edits) = (step.counters, step.edits);
                let record = StepRecord {
                    author,
                    tool,
                    time,
                    label,
                    counters,
                    edits,
                };
                Entry::Step(record).encode_into(&mut self.entries);
            }
            step.outcome
        });
        let decision = Decision {
            number,
            confirmed,
            time,
            answer,
        };
        Entry::encode_decision(&link, &decision, &mut self.entries);
        self.batch.decisions.push((link, decision));
        Ok(())
    }

    /// Even a refusal may rest on a step that is now taken back, so every answer changes. The new
    /// answers reach the disk with the next batch that does.
    fn refuse_batch(&mut self, decisions: &mut [(LinkKey, Decision)], cause: &str) {
        self.session.abandon();
        let refusal = ErrorKind::Storage.because(format!("nothing was saved: {cause}"));
        for (link, decision) in decisions {
            decision.answer = Err(refusal.clone());
            self.ledger.mark_unsaved(link);
        }
    }

    fn broadcast(&mut self, touched: &[EntityUuid]) {
        let clients = &mut self.clients;
        self.session.publish(|page| {
            let page = Bytes::from(page);
            clients
                .values_mut()
                .for_each(|client| client.push_update(&page));
        });
        if !touched.is_empty() {
            let touched: HashSet<EntityUuid> = touched.iter().copied().collect();
            for client in clients.values_mut() {
                client.refresh_inspected(&touched, self.session.world());
            }
        }
    }

    fn reply(&mut self, id: ClientId, number: u64) {
        let Some(client) = self.clients.get_mut(&id) else {
            return;
        };
        let queued = match self.ledger.answer(&client.link, number) {
            Some(answer) => client.push_reply(ServerMessage::encode_reply(number, answer)),
            None => Err("a request was sent again after its answer was confirmed"),
        };
        if let Err(fault) = queued {
            self.expel(id, fault);
        }
    }

    fn answer_reads(&mut self, id: ClientId) {
        let Some(client) = self.clients.get_mut(&id) else {
            return;
        };
        for Read { number, query } in client.take_reads() {
            let users = self.clients.values().map(|client| &client.user);
            let result = reads::answer(&self.session, users, query);
            let frame = ServerMessage::encode_query_result(number, &result);
            self.clients
                .entry(id)
                .and_modify(|client| client.push(frame.into()));
        }
    }
}

fn authorize(user: &User) -> Result<(), Refusal> {
    if user.role < Role::Editor {
        return Err(ErrorKind::Forbidden.because("a viewer cannot change the world"));
    }
    Ok(())
}
