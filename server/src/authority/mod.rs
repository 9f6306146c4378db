//! All that a server decides about one world, free of sockets, threads and clocks.
//!
//! Its owner feeds it inputs, then calls [`Authority::commit`]. Requests take effect at once but
//! tentatively; the commit writes them to the journal as one batch, and only then is anyone shown
//! anything.

mod access;
mod archive;
mod batch;
mod client;
mod history;
mod label;
mod locks;
mod membership;
mod play;
mod presence;
mod reads;
mod requests;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bytes::Bytes;
use foldhash::HashSet;
use jarvig_protocol::access::AuditEvent;
use jarvig_protocol::wire::{ClientMessage, CloseCode, Hello, LockChanges, Role, ServerMessage};
use jarvig_protocol::{EntityUuid, ErrorKind, Refusal};
use jarvig_world::{BlobCatalog, EngineSession, WorldView};

pub use archive::{Archive, StepVisitor};
pub use client::{Admission, Outgoing, Peer};
pub use membership::EXPIRED;
pub use play::PlayOrder;

use crate::journal::{Entry, Records};
use batch::Batch;
use client::Client;
use membership::RecentRevisions;

/// Names one connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClientId(pub u64);

pub enum Input {
    /// A connection's first message. Its peer is admitted or closed.
    Join(Hello, Box<dyn Peer>),
    Message(ClientMessage),
    /// The connection has written everything up to its [`Outgoing::Marker`].
    Drained,
    Leave,
}

/// Where a world is kept.
pub trait Store {
    /// Adds a batch of entries to the journal. Returns `Ok` once it is on disk, and an error only
    /// if it is known to be absent or the world is [lost](Self::loss). `revision` is the world's
    /// after the batch.
    fn append(&mut self, batch: &[u8], revision: u64) -> Result<(), String>;
    fn archive(&self) -> Arc<dyn Archive>;
    /// Why this load of the world is over. Only the next knows what became of its last batch.
    fn loss(&self) -> Option<String> {
        None
    }
    fn blobs(&self) -> &dyn BlobCatalog;
    /// Whether the world may grow by this much.
    fn check_quota(&self, _bytes: u64) -> Result<(), Refusal> {
        Ok(())
    }
    /// The next batch revokes this token, which must not come back if the journal is damaged.
    fn note_revocation(&self, _token_hash: [u8; 32]) {}
    /// A way to read what has been done to this world from outside it, or to any world.
    fn server_events(&self, _of_all_worlds: bool) -> ServerEvents {
        Box::new(|| Ok(Vec::new()))
    }
}

/// It may block.
pub type ServerEvents = Box<dyn FnOnce() -> Result<Vec<AuditEvent>, Refusal> + Send>;

/// All that must outlast a restart, as of one commit.
pub struct Image {
    pub world: WorldView,
    pub records: Records,
}

pub struct Authority {
    session: EngineSession,
    records: Records,
    epoch: u64,
    admin_token_hash: [u8; 32],
    clients: BTreeMap<ClientId, Client>,
    batch: Batch,
    /// The greatest version that a peer has had.
    presence_version: u64,
    recent: RecentRevisions,
    play: play::Play,
}

impl Authority {
    /// `epoch` must differ from that of every other load of this world.
    pub fn new(
        session: EngineSession,
        records: Records,
        epoch: u64,
        admin_token_hash: [u8; 32],
    ) -> Self {
        Self {
            presence_version: 0,
            session,
            records,
            epoch,
            admin_token_hash,
            clients: BTreeMap::new(),
            batch: Batch::default(),
            recent: RecentRevisions::default(),
            play: play::Play::default(),
        }
    }

    /// `now` is in milliseconds since 1970. Some inputs commit the batch by themselves.
    pub fn handle(&mut self, id: ClientId, input: Input, now: u64, store: &mut dyn Store) {
        self.batch.inputs += 1;
        self.recent.note(now, self.session.published_revision());
        let handled = match input {
            Input::Join(hello, peer) => return self.join(id, hello, peer, now, store),
            Input::Leave => return self.disconnect(id, None),
            Input::Drained => self.wait(id, |client| {
                client.drained();
                Ok(())
            }),
            Input::Message(ClientMessage::Request(request)) => {
                self.request(id, request, now, store)
            }
            Input::Message(ClientMessage::Subscribe(entities)) => {
                self.wait(id, |client| client.subscribe(entities))
            }
            Input::Message(ClientMessage::Query(number, query)) => self.wait(id, |client| {
                client.queue_read((number, reads::bounded(query)))
            }),
            Input::Message(ClientMessage::UnknownQuery(number)) => self.wait(id, |client| {
                client.queue_read((number, Err(reads::unknown())))
            }),
            Input::Message(ClientMessage::Resync) => self.wait(id, |client| {
                client.resync();
                Ok(())
            }),
            Input::Message(ClientMessage::Goodbye) => return self.goodbye(id),
            Input::Message(ClientMessage::Select(entities)) => return self.select(id, entities),
            Input::Message(ClientMessage::Drag(drag)) => return self.drag(id, drag),
            Input::Message(ClientMessage::Sketch(sketch)) => return self.sketch(id, sketch),
            Input::Message(ClientMessage::Hello(_) | ClientMessage::LobbyHello(_)) => {
                Err("that message does not belong here".into())
            }
        };
        if let Err(fault) = handled {
            self.disconnect(id, Some((CloseCode::Protocol, &fault)));
        }
    }

    pub fn batch_is_full(&self) -> bool {
        self.batch.is_full()
    }

    /// Makes the batch durable, then sends its update, its replies, and what waited for it.
    pub fn commit(&mut self, store: &mut dyn Store) {
        if self.batch.needs_the_disk() {
            self.write_batch(store);
        }
        self.batch.inputs = 0;
        for id in &self.batch.waiting {
            (self.clients.entry(*id))
                .and_modify(|client| client.catch_up(&self.session, &self.records.locks));
        }
        let mut replies = std::mem::take(&mut self.batch.replies);
        for (id, number) in replies.drain(..) {
            self.reply(id, number);
        }
        // The next batch uses its room.
        replies.append(&mut self.batch.replies);
        self.batch.replies = replies;
        // Before the reads, so that nobody joins a run whose last player has just gone.
        if self.drop_players() {
            self.tell_of_run(None);
        }
        for id in std::mem::take(&mut self.batch.waiting) {
            self.answer_reads(id, store);
        }
        self.tell_of_colleagues();
        for client in self.clients.values_mut() {
            client.flush(&self.session);
        }
    }

    /// For a stored snapshot. Call it straight after a commit.
    pub fn image(&mut self, now: u64) -> Image {
        let connected: BTreeSet<_> = self.clients.values().map(|client| &client.link).collect();
        self.records
            .reply_cache
            .expire(now, |link| connected.contains(link));
        Image {
            world: self.session.view(),
            records: self.records.clone(),
        }
    }

    pub fn session(&self) -> &EngineSession {
        &self.session
    }

    pub fn records(&self) -> &Records {
        &self.records
    }

    fn wait(
        &mut self,
        id: ClientId,
        act: impl FnOnce(&mut Client) -> Result<(), String>,
    ) -> Result<(), String> {
        self.batch.waiting.push(id);
        self.clients.get_mut(&id).map_or(Ok(()), act)
    }

    fn write_batch(&mut self, store: &mut dyn Store) {
        let revision = self.session.counters().revision;
        self.batch.seal(revision);
        let mut earlier = Vec::new();
        for (link, record) in self.records.reply_cache.unsaved() {
            Entry::Link(link.clone(), record.clone()).encode_into(&mut earlier);
        }
        self.batch.entries.splice(..0, earlier);
        let room = match self.batch.is_above_quota {
            true => Ok(()),
            false => store.check_quota(self.batch.entries.len() as u64),
        };
        let append = |()| {
            (store.append(&self.batch.entries, revision))
                .map_err(|cause| ErrorKind::Storage.because(cause))
        };
        match room.and_then(append) {
            Ok(()) => {
                self.records.reply_cache.mark_saved();
                self.apply_notes();
                self.broadcast();
            }
            Err(cause) => {
                // A refusal might be untrue, so clients get none, and ask again where the world is next.
                if let Some(loss) = store.loss() {
                    for client in std::mem::take(&mut self.clients).values() {
                        client.close(CloseCode::Unavailable, &loss);
                    }
                }
                self.refuse_batch(&cause);
            }
        }
        for (link, decision) in self.batch.decisions.drain(..) {
            self.records.reply_cache.record(link, decision);
        }
        self.batch.forget_entries();
    }

    fn apply_notes(&mut self) {
        for note in self.batch.notes.drain(..) {
            match &note {
                Entry::Audit(event) => crate::journal::log_audit_event(event),
                Entry::Checkpoint(_) | Entry::CheckpointDeleted(_) => {
                    (self.clients.values_mut()).for_each(Client::checkpoints_changed);
                }
                Entry::Locks(holder, entities) => {
                    let frame = Bytes::from(ServerMessage::encode_locks(&LockChanges {
                        is_complete: false,
                        groups: vec![(holder.as_deref().map(String::from), entities.clone())],
                    }));
                    (self.clients.values_mut()).for_each(|client| client.locks_changed(&frame));
                }
                Entry::Invite(name, None) => {
                    let is_theirs = |_: &_, client: &mut Client| client.link.user == *name;
                    for (_, client) in self.clients.extract_if(.., is_theirs) {
                        client.close(CloseCode::Revoked, "the invite was revoked");
                    }
                }
                _ => {}
            }
            self.records.apply(note);
        }
    }

    /// Even a refusal may rest on a step that is now taken back, so every answer changes. The new
    /// answers reach the disk with the next batch that does.
    fn refuse_batch(&mut self, cause: &Refusal) {
        self.session.roll_back_tentative();
        self.retrace_leases();
        let message = format!("nothing was saved: {}", cause.message);
        let refusal = cause.kind.because(message);
        for (link, decision) in &mut self.batch.decisions {
            decision.answer = Err(refusal.clone());
            self.records.reply_cache.mark_unsaved(link);
        }
        for editor in self.batch.editors.drain(..) {
            let stacks = self.records.stacks.entry(editor).or_default();
            stacks.note_refusal();
        }
    }

    fn broadcast(&mut self) {
        let clients = &mut self.clients;
        let mut subscriptions = Vec::new();
        for client in clients.values() {
            if !subscriptions.contains(&client.subscription) {
                subscriptions.push(client.subscription);
            }
        }
        let mut deliver = |subscription, page: Vec<u8>| {
            let page = Bytes::from(page);
            clients
                .values_mut()
                .for_each(|client| client.push_update(subscription, &page));
        };
        self.session.publish_to(&subscriptions, &mut deliver);
        if !self.batch.touched.is_empty() && clients.values().any(Client::inspects) {
            let touched: HashSet<EntityUuid> = self.batch.touched.iter().copied().collect();
            for client in clients.values_mut() {
                client.refresh_inspected(&touched, self.session.world());
            }
        }
    }

    fn reply(&mut self, id: ClientId, number: u64) {
        let Some(client) = self.clients.get_mut(&id) else {
            return;
        };
        let frame = match self.records.reply_cache.answer(&client.link, number) {
            Some(answer) => ServerMessage::encode_reply(number, answer),
            None if client.user.role == Role::Viewer => {
                ServerMessage::encode_reply(number, &Err(requests::forbidden()))
            }
            None => ServerMessage::encode_reply(number, &Err(requests::answered_before())),
        };
        if let Err(fault) = client.push_reply(frame) {
            self.disconnect(id, Some((CloseCode::Protocol, fault)));
        }
    }
}
