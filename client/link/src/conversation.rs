//! The link's logic, free of sockets and clocks: messages go in, events and bytes come out.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use foldhash::HashSet;
use jarvig_protocol::wire::{ClientMessage, Query, QueryResult, Request, ServerMessage, Update};
use jarvig_protocol::{Answer, Command, EntityUuid, Refusal, limits};

use crate::{Applied, LinkError, Replica};

/// Names one request of one link. Later requests have greater ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RequestId(u64);

/// Names one query of one link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct QueryId(u64);

/// How a link stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LinkState {
    /// The first attempt is under way.
    Connecting,
    /// The replica follows the server.
    Online,
    /// The link keeps trying, and keeps its requests.
    Offline(LinkError),
    /// Trying again cannot help, so the link has stopped.
    Refused(LinkError),
}

/// Something that has just happened to a link.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// The server has accepted the invite. A baseline follows.
    Connected,
    /// The connection ended, or could not be made. A cause is not repeated while it lasts.
    Disconnected(LinkError),
    /// The replica changed.
    Updated(Applied),
    /// A request was decided. The replica already holds its change.
    Answered(RequestId, Answer),
    /// A query was answered, at the revision that the replica now has.
    Found(QueryId, Box<Result<QueryResult, Refusal>>),
    /// Someone made a checkpoint.
    CheckpointsChanged,
    /// The details of subscribed entities arrived or changed.
    Inspected,
    /// The replica went wrong, which is a bug, and a new baseline is on its way.
    Fault(String),
}

pub(crate) struct Conversation {
    pub replica: Replica,
    pub state: LinkState,
    /// Whether the present connection has been welcomed.
    welcomed: bool,
    /// Whether diffs are of no use until a baseline comes.
    needs_baseline: bool,
    /// The requests that await an answer, oldest first, with when each was made.
    unanswered: VecDeque<(Request, Instant)>,
    /// How many of them have gone out on the present connection.
    sent: usize,
    last_request: u64,
    subscription: HashSet<EntityUuid>,
    /// The queries that await an answer, oldest first.
    queries: VecDeque<(u64, Query)>,
    last_query: u64,
    output: Vec<u8>,
}

impl Conversation {
    pub fn new() -> Self {
        Self {
            replica: Replica::new(),
            state: LinkState::Connecting,
            welcomed: false,
            needs_baseline: true,
            unanswered: VecDeque::new(),
            sent: 0,
            last_request: 0,
            subscription: HashSet::default(),
            queries: VecDeque::new(),
            last_query: 0,
            output: Vec::new(),
        }
    }

    pub fn request(
        &mut self,
        label: &str,
        commands: &[Command],
        now: Instant,
    ) -> Result<RequestId, Refusal> {
        let request = Request::new(self.last_request + 1, label, commands)?;
        self.last_request += 1;
        self.unanswered.push_back((request, now));
        self.send_requests();
        Ok(RequestId(self.last_request))
    }

    pub fn pending(&self) -> usize {
        self.unanswered.len()
    }

    pub fn longest_wait(&self, now: Instant) -> Option<Duration> {
        self.unanswered.front().map(|(_, made)| now - *made)
    }

    pub fn subscribe(&mut self, entities: Vec<EntityUuid>) {
        let entities = entities.into_iter().take(limits::INSPECTED_ENTITIES);
        let entities: HashSet<_> = entities.collect();
        if entities != self.subscription {
            (self.replica.details).retain(|uuid, _| entities.contains(uuid));
            self.subscription = entities;
            self.send_subscription();
        }
    }

    pub fn ask(&mut self, query: Query) -> QueryId {
        self.last_query += 1;
        self.queries.push_back((self.last_query, query));
        self.send_query(self.queries.len() - 1);
        QueryId(self.last_query)
    }

    /// Lets the server forget this link, if nothing is left to ask it again.
    pub fn leave(&mut self) {
        if self.unanswered.is_empty() {
            self.send(&ClientMessage::Goodbye);
        }
    }

    /// The bytes to write on the present connection.
    pub fn take_output(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.output)
    }

    pub fn disconnect(&mut self, cause: LinkError) -> Option<Event> {
        (self.welcomed, self.needs_baseline, self.sent) = (false, true, 0);
        self.output.clear();
        let state = match cause.is_transient() {
            true => LinkState::Offline(cause.clone()),
            false => LinkState::Refused(cause.clone()),
        };
        let is_news = state != self.state && !matches!(self.state, LinkState::Refused(_));
        is_news.then(|| {
            self.state = state;
            Event::Disconnected(cause)
        })
    }

    pub fn receive(&mut self, message: ServerMessage) -> Option<Event> {
        if matches!(self.state, LinkState::Refused(_)) {
            return None;
        }
        match message {
            ServerMessage::Welcome(welcome) => {
                self.replica.welcome(welcome);
                self.welcomed = true;
                self.send_requests();
                if !self.subscription.is_empty() {
                    self.send_subscription();
                }
                (0..self.queries.len()).for_each(|index| self.send_query(index));
                Some(Event::Connected)
            }
            ServerMessage::Update(update) => self.update(*update),
            ServerMessage::Reply(number, answer) => {
                if self.sent == 0 || self.unanswered[0].0.number != number {
                    let cause = format!("the reply to request {number} is out of turn");
                    return self.disconnect(LinkError::Protocol(cause));
                }
                self.unanswered.pop_front();
                self.sent -= 1;
                self.send_requests();
                Some(Event::Answered(RequestId(number), answer))
            }
            ServerMessage::Inspected(entities) => {
                let wanted = (entities.into_iter())
                    .filter(|details| self.subscription.contains(&details.uuid));
                (self.replica.details).extend(wanted.map(|details| (details.uuid, details)));
                Some(Event::Inspected)
            }
            ServerMessage::QueryResult(number, result) => {
                self.queries.pop_front_if(|(oldest, _)| *oldest == number)?;
                self.send_query(limits::QUERY_WINDOW - 1);
                Some(Event::Found(QueryId(number), Box::new(result)))
            }
            ServerMessage::CheckpointsChanged => Some(Event::CheckpointsChanged),
            _ => None,
        }
    }

    fn update(&mut self, update: Update) -> Option<Event> {
        let (baseline, revision) = (update.header.baseline, update.header.revision);
        if self.needs_baseline && !baseline {
            return None;
        }
        match self.replica.apply(update) {
            Ok(applied) => {
                (self.state, self.needs_baseline) = (LinkState::Online, false);
                Some(Event::Updated(applied))
            }
            // Another baseline would be just as wrong.
            Err(cause) if baseline => {
                let cause = format!("the baseline does not add up: {cause}");
                self.disconnect(LinkError::Protocol(cause))
            }
            Err(cause) => {
                self.needs_baseline = true;
                self.send(&ClientMessage::Resync);
                let fault = format!("the replica went wrong at revision {revision}: {cause}");
                tracing::error!("{fault}");
                Some(Event::Fault(fault))
            }
        }
    }

    fn send_requests(&mut self) {
        let Some((oldest, _)) = self.unanswered.front().filter(|_| self.welcomed) else {
            return;
        };
        let confirmed = oldest.number - 1;
        let end = self.unanswered.len().min(limits::REQUEST_WINDOW);
        for (request, _) in self.unanswered.range(self.sent..end) {
            let mut request = request.clone();
            request.confirmed = confirmed;
            self.output.extend(ClientMessage::Request(request).encode());
        }
        self.sent = end;
    }

    fn send_subscription(&mut self) {
        let mut entities: Vec<_> = self.subscription.iter().copied().collect();
        entities.sort_unstable();
        self.send(&ClientMessage::Subscribe(entities));
    }

    fn send_query(&mut self, index: usize) {
        let query = self
            .queries
            .get(index)
            .filter(|_| index < limits::QUERY_WINDOW);
        if let Some((number, query)) = query.cloned() {
            self.send(&ClientMessage::Query(number, query));
        }
    }

    fn send(&mut self, message: &ClientMessage) {
        if self.welcomed {
            self.output.extend(message.encode());
        }
    }
}

#[cfg(test)]
mod tests;
