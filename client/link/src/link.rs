//! The blocking face of a link: its conversation, joined to the network task.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use jarvig_protocol::wire::{Hello, Query, QueryResult, Status, Tool};
use jarvig_protocol::{Answer, Command, EntityDetails, EntityUuid, Invite, Refusal};

use crate::cache::Cache;
use crate::conversation::Conversation;
use crate::net::{Inbound, Network, Outlet, Waker};
use crate::{Blobs, Event, LinkError, LinkState, PATIENCE, QueryId, Replica, RequestId};

/// How to open a [`Link`].
pub struct LinkOptions {
    tool: Tool,
    waker: Waker,
    cache: Option<PathBuf>,
}

impl LinkOptions {
    /// A link that caches blobs in the user's cache folder.
    pub fn new(tool: Tool) -> Self {
        Self {
            tool,
            waker: Arc::new(|| {}),
            cache: Cache::default_folder(),
        }
    }

    /// Has `wake` called, on another thread, whenever [`Link::poll`] or [`Blobs::poll`] may have
    /// something new. It must not block.
    pub fn waker(self, wake: impl Fn() + Send + Sync + 'static) -> Self {
        Self {
            waker: Arc::new(wake),
            ..self
        }
    }

    /// Caches blobs in another folder, or nowhere.
    pub fn cache(self, cache: Option<PathBuf>) -> Self {
        Self { cache, ..self }
    }
}

/// A connection to one world, which reconnects by itself and lands each request exactly once.
///
/// The replica changes only inside calls that take `&mut self`. A link that is not polled holds up
/// nobody else, and catches up when it is.
pub struct Link {
    conversation: Conversation,
    /// Events that happened while a blocking call waited for something else.
    unread: VecDeque<Event>,
    inbound: mpsc::Receiver<Inbound>,
    outlet: Option<Outlet>,
    network: Network,
    blobs: Blobs,
}

impl Link {
    /// Starts to connect, and returns at once.
    pub fn open(invite: &Invite, options: LinkOptions) -> Result<Self, LinkError> {
        let mut link = [0; 16];
        getrandom::fill(&mut link).map_err(LinkError::system)?;
        let hello = Hello {
            world: invite.world.clone(),
            token: invite.token.clone(),
            link,
            tool: options.tool,
            features: 0,
        };
        let (network, inbound) = Network::start(invite.clone(), hello, options.waker.clone())?;
        Ok(Self {
            conversation: Conversation::new(),
            unread: VecDeque::new(),
            inbound,
            outlet: None,
            blobs: Blobs::new(&network, Cache::new(options.cache), options.waker),
            network,
        })
    }

    /// Connects, and waits until the replica holds the world. It fails if its first attempt does.
    /// The events up to the baseline are left to be polled.
    pub fn connect(invite: &Invite, options: LinkOptions) -> Result<Self, LinkError> {
        let mut link = Self::open(invite, options)?;
        link.block_until(|link| match link.state() {
            LinkState::Connecting => None,
            LinkState::Online => Some(Ok(())),
            LinkState::Offline(cause) | LinkState::Refused(cause) => Some(Err(cause.clone())),
        })??;
        Ok(link)
    }

    /// How the link stands.
    pub fn state(&self) -> &LinkState {
        &self.conversation.state
    }

    /// The world as of the last update.
    pub fn replica(&self) -> &Replica {
        &self.conversation.replica
    }

    /// The world's meshes and textures.
    pub fn blobs(&self) -> &Blobs {
        &self.blobs
    }

    /// Queues commands to be applied whole or not at all; an [`Event::Answered`] follows. History
    /// calls the step `label`, or describes it if that is empty.
    pub fn request(&mut self, label: &str, commands: &[Command]) -> Result<RequestId, Refusal> {
        let id = (self.conversation).request(label, commands, Instant::now())?;
        self.flush();
        Ok(id)
    }

    /// Makes a request and waits for its answer. After an error the request may or may not have
    /// landed, and stays queued. Other events, its update among them, are left to be polled.
    pub fn execute(&mut self, label: &str, commands: &[Command]) -> Result<Answer, LinkError> {
        let id = match self.request(label, commands) {
            Ok(id) => id,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let is_ours = |event: &mut Event| matches!(event, Event::Answered(it, _) if *it == id);
        self.block_until(|link| match link.unread.pop_back_if(is_ours)? {
            Event::Answered(_, answer) => Some(answer),
            _ => None,
        })
    }

    /// How many requests await their answers.
    pub fn pending(&self) -> usize {
        self.conversation.pending()
    }

    /// How long the oldest of them has waited.
    pub fn longest_wait(&self) -> Option<Duration> {
        self.conversation.longest_wait(Instant::now())
    }

    /// Chooses the entities whose [`Replica::details`] are kept current: the first
    /// [`INSPECTED_ENTITIES`](jarvig_protocol::limits::INSPECTED_ENTITIES) of these.
    pub fn subscribe(&mut self, entities: Vec<EntityUuid>) {
        self.conversation.subscribe(entities);
        self.flush();
    }

    /// Queues a query; an [`Event::Found`] follows.
    pub fn ask(&mut self, query: Query) -> QueryId {
        let id = self.conversation.ask(query);
        self.flush();
        id
    }

    /// Makes a query and waits for its answer. On return the replica is at the same revision.
    pub fn read(&mut self, query: Query) -> Result<QueryResult, LinkError> {
        let id = self.ask(query);
        let is_ours = |event: &mut Event| matches!(event, Event::Found(it, _) if *it == id);
        let found = self.block_until(|link| match link.unread.pop_back_if(is_ours)? {
            Event::Found(_, result) => Some(*result),
            _ => None,
        });
        found?.map_err(LinkError::Refused)
    }

    /// Reads the world's status. On return the replica is at the same revision.
    pub fn status(&mut self) -> Result<Status, LinkError> {
        match self.read(Query::Status)? {
            QueryResult::Status(status) => Ok(status),
            _ => Err(LinkError::Protocol(
                "the server answered another question".into(),
            )),
        }
    }

    /// Reads entities, all at one revision. On return the replica is at that revision too.
    pub fn entities(&mut self, uuids: Vec<EntityUuid>) -> Result<Vec<EntityDetails>, LinkError> {
        match self.read(Query::Entities(uuids))? {
            QueryResult::Entities(entities) => Ok(entities),
            _ => Err(LinkError::Protocol(
                "the server answered another question".into(),
            )),
        }
    }

    /// The next event, if one is ready.
    pub fn poll(&mut self) -> Option<Event> {
        self.wait(Duration::ZERO)
    }

    /// The next event, waiting up to `timeout` for it.
    pub fn wait(&mut self, timeout: Duration) -> Option<Event> {
        let start = Instant::now();
        while self.unread.is_empty() && self.receive(timeout.saturating_sub(start.elapsed())) {}
        self.unread.pop_front()
    }

    /// Takes in messages one by one until `done` gives something, riding out a short outage.
    fn block_until<T>(
        &mut self,
        mut done: impl FnMut(&mut Self) -> Option<T>,
    ) -> Result<T, LinkError> {
        let mut last_connected = Instant::now();
        loop {
            if let Some(result) = done(self) {
                return Ok(result);
            }
            match self.state() {
                _ if self.outlet.is_some() => last_connected = Instant::now(),
                LinkState::Refused(cause) => return Err(cause.clone()),
                LinkState::Offline(cause) if last_connected.elapsed() >= PATIENCE => {
                    return Err(cause.clone());
                }
                _ => {}
            }
            self.receive(Duration::from_millis(250));
        }
    }

    /// Takes in one thing from the network, and says whether there was one.
    fn receive(&mut self, timeout: Duration) -> bool {
        let Ok(inbound) = self.inbound.recv_timeout(timeout) else {
            return false;
        };
        self.unread.extend(match inbound {
            Inbound::Opened(outlet) => {
                self.outlet = Some(outlet);
                None
            }
            Inbound::Message(message, _room) => self.conversation.receive(message),
            Inbound::Closed(cause) => {
                self.outlet = None;
                self.conversation.disconnect(cause)
            }
        });
        if let LinkState::Refused(cause) = &self.conversation.state {
            self.outlet = None;
            self.network.stop(cause.clone());
        }
        self.flush();
        true
    }

    fn flush(&mut self) {
        let bytes = self.conversation.take_output();
        if let Some(outlet) = self.outlet.as_ref().filter(|_| !bytes.is_empty()) {
            // If the connection has just ended, the conversation hears of it and sends again.
            outlet.send(bytes).ok();
        }
    }
}

impl Drop for Link {
    /// Gives what is queued a moment to leave, so that the server sees the client go.
    fn drop(&mut self) {
        self.conversation.leave();
        self.flush();
        if self.outlet.take().is_some() {
            let deadline = Instant::now() + Duration::from_secs(1);
            let left = || deadline.checked_duration_since(Instant::now());
            let next = || self.inbound.recv_timeout(left()?).ok();
            std::iter::from_fn(next).find(|inbound| matches!(inbound, Inbound::Closed(_)));
        }
        self.network
            .stop(LinkError::Lost("the link was closed".into()));
    }
}
