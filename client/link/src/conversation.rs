//! The link's logic, free of sockets and clocks: messages go in, events and bytes come out.

mod play;
mod presence;
mod requests;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;

use foldhash::HashSet;
use jarvig_protocol::wire::{ClientMessage, Query, ServerMessage, Update, Welcome};
use jarvig_protocol::{EntityUuid, limits};

use crate::queue::{Identity, Queue, QueueFile, Timestamp};
use crate::unread::Unread;
use crate::{Event, Hold, LinkError, LinkState, QueryId, Replica, RequestId};

/// The file of a link that has ended, and its bytes.
pub type OrphanedQueue = (Box<dyn QueueFile>, Vec<u8>);

/// How far the present connection has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    Closed,
    Opened,
    Welcomed,
    /// It has had its first baseline.
    Sending,
    /// Its identity has no requests left, or those are withdrawn, so another connection is to take its place.
    Superseded,
}

/// One client's side of the protocol, over any number of connections.
pub struct Conversation {
    /// The world as of the last update.
    pub replica: Replica,
    /// How the link stands.
    pub state: LinkState,
    pub(crate) unread: Unread,
    phase: Phase,
    /// Whether diffs are of no use until a baseline comes.
    needs_baseline: bool,
    /// Of the updates since the last baseline.
    highest_revision: u64,
    /// The queues that were taken over, oldest first. Each is drained under its own identity, which
    /// is all that the server knows its requests by. None is empty.
    inherited: VecDeque<Queue>,
    /// Where new requests go.
    own: Queue,
    hold: Option<Hold>,
    /// Whether the requests that the next connection finds undecided are to be dropped.
    is_withdrawing: bool,
    /// How many requests of the oldest queue have gone out on the present connection.
    sent: usize,
    last_request: u64,
    subscription: HashSet<EntityUuid>,
    /// The queries that await an answer, oldest first, each with the last request before it.
    queries: VecDeque<(u64, RequestId, Query)>,
    /// How many of them have gone out on the present connection.
    queries_sent: usize,
    last_query: u64,
    shown: presence::LocalPresence,
    inputs: play::Inputs,
    output: Vec<u8>,
}

impl Conversation {
    /// A new link, which keeps its requests in `file` if there is one.
    pub fn new(identity: Identity, file: Option<Box<dyn QueueFile>>) -> Self {
        Self {
            replica: Replica::new(),
            state: LinkState::Connecting,
            unread: Unread::default(),
            phase: Phase::Closed,
            needs_baseline: true,
            highest_revision: 0,
            inherited: VecDeque::new(),
            own: Queue::new(identity, file),
            hold: None,
            is_withdrawing: false,
            sent: 0,
            last_request: 0,
            subscription: HashSet::default(),
            queries: VecDeque::new(),
            queries_sent: 0,
            last_query: 0,
            shown: presence::LocalPresence::default(),
            inputs: play::Inputs::default(),
            output: Vec::new(),
        }
    }

    /// Who the next connection is to say that it is.
    pub fn identity(&self) -> Identity {
        self.queue().identity
    }

    /// Whether the present connection is to be ended, once its output has left.
    pub fn wants_new_connection(&self) -> bool {
        self.phase == Phase::Superseded
    }

    /// The next event.
    pub fn poll(&mut self) -> Option<Event> {
        self.unread.pop(&self.replica)
    }

    /// See [`Link::subscribe`](crate::Link::subscribe).
    pub fn subscribe(&mut self, entities: Vec<EntityUuid>) {
        let entities = entities.into_iter().take(limits::INSPECTED_ENTITIES);
        let entities: HashSet<_> = entities.collect();
        if entities != self.subscription {
            (self.replica.details).retain(|uuid, _| entities.contains(uuid));
            self.subscription = entities;
            self.send_subscription();
        }
    }

    /// See [`Link::ask`](crate::Link::ask).
    pub fn ask(&mut self, query: Query) -> QueryId {
        self.last_query += 1;
        let after = RequestId(self.last_request);
        self.queries.push_back((self.last_query, after, query));
        self.send_queries();
        QueryId(self.last_query)
    }

    /// The bytes to write on the present connection.
    pub fn take_output(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.output)
    }

    /// A connection has opened, and said that it is `identity`.
    pub fn connect(&mut self, identity: Identity) {
        self.phase = match identity == self.identity() {
            true => Phase::Opened,
            false => Phase::Superseded,
        };
    }

    /// The connection has ended, or could not be made.
    pub fn disconnect(&mut self, cause: LinkError) {
        let was_wanted = self.wants_new_connection() && cause.is_transient();
        (self.phase, self.needs_baseline, self.sent) = (Phase::Closed, true, 0);
        self.queries_sent = 0;
        self.output.clear();
        self.run_changed(None);
        if self.replica.peers.clear() {
            self.unread.push(Event::Presence);
        }
        let state = match cause.is_transient() {
            true => LinkState::Offline(cause.clone()),
            false => LinkState::Refused(cause.clone()),
        };
        if !was_wanted && state != self.state && !matches!(self.state, LinkState::Refused(_)) {
            self.state = state;
            self.unread.push(Event::Disconnected(cause));
        }
    }

    /// Takes in the connection's next message.
    pub fn receive(&mut self, message: ServerMessage, now: Timestamp) {
        if matches!(self.state, LinkState::Refused(_)) || self.wants_new_connection() {
            return;
        }
        match message {
            ServerMessage::Welcome(welcome) => self.welcome(welcome),
            ServerMessage::Update(update) => self.update(*update, now),
            ServerMessage::Reply(number, answer) => self.answer(number, answer),
            ServerMessage::Inspected(entities) => {
                let wanted = (entities.into_iter())
                    .filter(|details| self.subscription.contains(&details.uuid));
                (self.replica.details).extend(wanted.map(|details| (details.uuid, details)));
                self.unread.push(Event::Inspected);
            }
            ServerMessage::QueryResult(number, result)
                if self.queries_sent > 0 && self.queries[0].0 == number =>
            {
                self.queries.pop_front();
                self.queries_sent -= 1;
                self.send_queries();
                (self.unread).push(Event::Found(QueryId(number), Box::new(result)));
            }
            ServerMessage::CheckpointsChanged => self.unread.push(Event::CheckpointsChanged),
            ServerMessage::Locks(changes) => {
                self.replica.peers.change_locks(changes);
                self.unread.push(Event::LocksChanged);
            }
            ServerMessage::Colleague(colleague) => {
                self.replica.peers.upsert(colleague);
                self.unread.push(Event::Presence);
            }
            ServerMessage::Left(peer_id) => {
                self.replica.peers.remove(peer_id);
                self.unread.push(Event::Presence);
            }
            ServerMessage::Run(run) => self.run_changed(run),
            ServerMessage::DragRefused(number, refusal) => self.drag_refused(number, refusal),
            _ => {}
        }
    }

    /// Takes in one of the connection's datagrams.
    pub fn receive_datagram(&mut self, datagram: &[u8]) {
        self.receive_presence(datagram);
        self.receive_pawns(datagram);
    }

    fn welcome(&mut self, mut welcome: Welcome) {
        match self.replica.history_head() {
            // Only the identity has changed: to its owner, the link never left.
            Some(before) if self.state == LinkState::Online => {
                welcome.history_head.left_at = before.left_at;
                self.unread.push(Event::CheckpointsChanged);
            }
            _ => self.unread.push(Event::Connected),
        }
        self.replica.welcome = Some(welcome);
        self.phase = Phase::Welcomed;
        if !self.subscription.is_empty() {
            self.send_subscription();
        }
        if !std::mem::take(&mut self.replica.peers.locks).is_empty() {
            self.unread.push(Event::LocksChanged);
        }
        self.queries_sent = 0;
        self.resend_presence();
        self.send_queries();
    }

    fn update(&mut self, update: Update, now: Timestamp) {
        let (baseline, revision) = (update.header.baseline, update.header.revision);
        if self.needs_baseline && !baseline {
            return;
        }
        match self.replica.apply(update) {
            Ok(applied) => {
                (self.state, self.needs_baseline) = (LinkState::Online, false);
                self.unread.push(Event::Updated(applied));
                if let (Phase::Welcomed, Some(head)) = (self.phase, self.replica.history_head()) {
                    self.resume(&head.clone(), now);
                }
                // To join a run is to be shown the past, and not to forget the rest.
                if baseline || revision > self.highest_revision {
                    self.highest_revision = revision;
                    (self.queues_mut()).for_each(|queue| queue.state.known.advance(revision));
                }
            }
            // Another baseline would be just as wrong.
            Err(cause) if baseline => {
                let cause = format!("the baseline does not add up: {cause}");
                self.disconnect(LinkError::Protocol(cause));
            }
            Err(cause) => {
                self.needs_baseline = true;
                self.send(&ClientMessage::Resync);
                let fault = format!("the replica went wrong at revision {revision}: {cause}");
                tracing::error!("{fault}");
                self.unread.push(Event::Fault(fault));
            }
        }
    }

    fn send_subscription(&mut self) {
        let mut entities: Vec<_> = self.subscription.iter().copied().collect();
        entities.sort_unstable();
        self.send(&ClientMessage::Subscribe(entities));
    }

    /// A query sees the requests that were made before it, so it waits for them to go out, unless
    /// they are held. So does the start or end of a drag.
    fn send_queries(&mut self) {
        let queues = self.inherited.iter().chain([&self.own]);
        let unsent = queues.flat_map(|queue| &queue.requests).nth(self.sent);
        let unsent = match self.phase {
            Phase::Sending if self.hold.is_some() => None,
            Phase::Welcomed | Phase::Sending => unsent.map(|queued| queued.id),
            _ => return,
        };
        self.send_drag(unsent);
        while self.queries_sent < limits::QUERY_WINDOW
            && let Some((number, after, query)) = self.queries.get(self.queries_sent)
            && unsent.is_none_or(|unsent| unsent > *after)
        {
            self.send(&ClientMessage::Query(*number, query.clone()));
            self.queries_sent += 1;
        }
    }

    fn send(&mut self, message: &ClientMessage) {
        if matches!(self.phase, Phase::Welcomed | Phase::Sending) {
            self.output.extend(message.encode());
        }
    }
}
