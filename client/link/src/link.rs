//! The blocking face of a link: its conversation, joined to the network task.

use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use jarvig_protocol::components::Transform;
use jarvig_protocol::play::{Control, PawnInput};
use jarvig_protocol::presence::{DragDelta, Viewpoint};
use jarvig_protocol::terrain::Heights;
use jarvig_protocol::wire::{Query, QueryResult, Status, Tool};
use jarvig_protocol::{
    Answer, BlobHash, Command, Content, EntityDetails, EntityUuid, ErrorKind, FrameId, Invite,
    Refusal,
};

use crate::cache::Cache;
use crate::conversation::Conversation;
use crate::net::{Inbound, Network, Outlet, Waker};
use crate::queue::{Folder, Identity, Moment};
use crate::unread::Awaited;
use crate::{Blobs, Event, Hold, LinkError, LinkState, PATIENCE, QueryId, Replica, RequestId};

/// Larger requests would hold up the edit stream.
const INLINE_BYTES: usize = 4 << 20;
/// A lone message up to this size is sent by the caller's thread. Many are left to the network's
/// thread, which packs them together.
const HURRIED_BYTES: usize = 4096;

/// How to open a [`Link`].
pub struct LinkOptions {
    tool: Tool,
    waker: Waker,
    cache: Option<PathBuf>,
    queue: Option<PathBuf>,
    /// Whether a queue was asked for, and this user has no folder for one.
    is_homeless: bool,
    has_presence: bool,
}

impl LinkOptions {
    /// A link that caches blobs in the user's cache folder, and keeps its requests in memory.
    pub fn new(tool: Tool) -> Self {
        Self {
            tool,
            waker: Arc::new(|| {}),
            cache: Cache::default_folder(),
            queue: None,
            is_homeless: false,
            has_presence: tool == Tool::Editor,
        }
    }

    /// Whether the link sees colleagues and is seen by them. By default an editor's is.
    #[doc(hidden)]
    pub fn presence(self, has_presence: bool) -> Self {
        Self {
            has_presence,
            ..self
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

    /// Keeps a [queue](Self::queue) in the user's state folder.
    pub fn durable_queue(self) -> Self {
        let queue = Folder::default_root();
        Self {
            is_homeless: queue.is_none(),
            queue,
            ..self
        }
    }

    /// Keeps each request in this folder, from before it is sent until it is answered. The link
    /// takes over what ended links left there for the same server key, world and token.
    pub fn queue(self, queue: Option<PathBuf>) -> Self {
        Self {
            queue,
            is_homeless: false,
            ..self
        }
    }
}

/// A connection to one world, which reconnects by itself and lands each request exactly once.
///
/// The replica changes only inside calls that take `&mut self`. A link that is not polled holds up
/// nobody else, and catches up when it is. Blocking calls leave other events to be polled. Should
/// tens of thousands pile up, one baseline stands for their updates, and of other news only the
/// latest of each sort is kept; answers, results and warnings are never dropped.
pub struct Link {
    conversation: Conversation,
    inbound: mpsc::Receiver<Inbound>,
    outlet: Option<Outlet>,
    network: Network,
    blobs: Blobs,
    has_presence: bool,
}

impl Link {
    /// Starts to connect, and returns at once.
    pub fn open(invite: &Invite, options: LinkOptions) -> Result<Self, LinkError> {
        let mut link = [0; 16];
        getrandom::fill(&mut link).map_err(LinkError::system)?;
        let (tool, waker) = (options.tool, options.waker.clone());
        let folder = options.queue.map(|root| Folder::new(&root, invite));
        let file = folder.as_ref().map(|folder| folder.file(link));
        let mut conversation = Conversation::new(Identity { link, tool }, file);
        let mut leftovers = folder.map_or(Vec::new(), |folder| folder.leftovers());
        if options.is_homeless {
            let warning = "there is no home folder to keep unsent edits in: \
                           they will be lost if this program ends";
            leftovers.push(Err(warning.into()));
        }
        conversation.take_over(leftovers, Moment::now());
        let (network, inbound) = Network::start(
            invite.clone(),
            conversation.identity(),
            options.has_presence,
            waker,
        )?;
        Ok(Self {
            conversation,
            inbound,
            outlet: None,
            has_presence: options.has_presence,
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

    /// The link's invite, with the [other servers](Invite::others) that it has been told of.
    pub fn invite(&self) -> Invite {
        self.network.invite.borrow().clone()
    }

    /// The address of the server that has the world, or that last had it.
    #[doc(hidden)]
    pub fn server(&self) -> String {
        self.network.server.borrow().clone()
    }

    /// The world as of the last update.
    pub fn replica(&self) -> &Replica {
        &self.conversation.replica
    }

    /// The world's meshes and textures.
    #[doc(hidden)]
    pub fn blobs(&self) -> &Blobs {
        &self.blobs
    }

    /// Queues commands to be applied whole or not at all; an [`Event::Answered`] follows. History
    /// calls the step `label`, or describes it if that is empty.
    ///
    /// While requests are [held](Self::held), a new one is refused as `Busy`: it could neither
    /// overtake them safely, nor wait unseen.
    pub fn request(&mut self, label: &str, commands: &[Command]) -> Result<RequestId, Refusal> {
        let id = (self.conversation).request(label, commands, Moment::now())?;
        self.flush();
        Ok(id)
    }

    /// Makes a request and waits for its answer. After an error the request may or may not have
    /// landed, and stays queued. Other events, its update among them, are left to be polled.
    ///
    /// It never waits for consent. If its request alone is held, that is discarded and so refused;
    /// any other hold is [`LinkError::Held`].
    pub fn execute(&mut self, label: &str, commands: &[Command]) -> Result<Answer, LinkError> {
        let id = match self.request(label, commands) {
            Ok(id) => id,
            Err(refusal) => return Ok(Err(refusal)),
        };
        self.conversation.unread.awaited = Some(Awaited::Answer(id));
        self.block_until(|link| {
            if (link.held()).is_some_and(|hold| matches!(hold.requests[..], [(it, _)] if it == id))
            {
                link.discard_held();
            }
            match link.conversation.unread.caught.take() {
                Some(Event::Answered(_, answer)) => Some(Ok(answer)),
                _ => link.held().map(|hold| Err(LinkError::Held(hold.reason))),
            }
        })?
    }

    /// Like [`Self::execute`], for commands of any size up to a blob's limit. Many are uploaded
    /// beside the edit stream, and the request only names them.
    pub fn execute_large(
        &mut self,
        label: &str,
        commands: &[Command],
    ) -> Result<Answer, LinkError> {
        let blob = jarvig_protocol::blob::encode_commands(commands);
        if blob.len() <= INLINE_BYTES {
            return self.execute(label, commands);
        }
        let hash = BlobHash::of(&blob);
        match self.blobs.upload(vec![(hash, blob)], |_| {}) {
            Ok(()) => self.execute(label, &[Command::Uploaded(hash)]),
            Err(LinkError::Refused(refusal)) => Ok(Err(refusal)),
            Err(error) => Err(error),
        }
    }

    /// The requests that wait for [`Self::send_held`] or [`Self::discard_held`]. A hold outlasts
    /// reconnects and, with a queue on disk, the process.
    pub fn held(&self) -> Option<&Hold> {
        self.conversation.held()
    }

    /// Sends the held requests after all. Each client that was taken over has a hold of its own,
    /// so another [`Event::Held`] may follow.
    pub fn send_held(&mut self) {
        self.conversation.send_held(Moment::now());
        self.flush();
    }

    /// Gives up the held requests. Each is [answered](Event::Answered) with a refusal.
    pub fn discard_held(&mut self) {
        self.conversation.discard_held();
        self.flush();
    }

    /// Takes back every request that the server has not yet carried out or refused. The link
    /// connects again to learn which those are. They get no answer, and the others do.
    #[doc(hidden)]
    pub fn withdraw(&mut self) {
        if self.conversation.withdraw() {
            self.network.cut();
            self.flush();
        }
    }

    /// How many requests await their answers, held ones included.
    pub fn pending(&self) -> usize {
        self.conversation.pending()
    }

    /// How long the oldest of them has waited, unless it is held.
    #[doc(hidden)]
    pub fn longest_wait(&self) -> Option<Duration> {
        self.conversation.longest_wait(Instant::now())
    }

    /// Chooses the entities whose [`Replica::details`] are kept current: the first
    /// [`INSPECTED_ENTITIES`](jarvig_protocol::limits::INSPECTED_ENTITIES) of these.
    pub fn subscribe(&mut self, entities: Vec<EntityUuid>) {
        self.conversation.subscribe(entities);
        self.flush();
    }

    /// Shows colleagues a selection: the last
    /// [`SHOWN_SELECTION`](jarvig_protocol::limits::SHOWN_SELECTION) of these.
    #[doc(hidden)]
    pub fn show_selection(&mut self, entities: &[EntityUuid]) {
        self.conversation.show_selection(entities);
        self.flush();
    }

    /// Shows colleagues a camera. It may be called for every frame.
    #[doc(hidden)]
    pub fn show_viewpoint(&mut self, viewpoint: Viewpoint) {
        self.conversation.show_viewpoint(viewpoint);
        self.flush();
    }

    /// Starts a [drag](jarvig_protocol::presence::Drag), in place of any other. It holds unless an
    /// [`Event::DragRefused`] follows, and is asked for again after a reconnect.
    #[doc(hidden)]
    pub fn grab(&mut self, entities: Vec<EntityUuid>, copies: bool) -> Result<(), Refusal> {
        if !self.has_presence {
            return Err(ErrorKind::InvalidOperation.because("a link without presence cannot drag"));
        }
        self.conversation.grab(entities, copies)?;
        self.flush();
        Ok(())
    }

    /// Shows colleagues how far the drag has come. It may be called for every frame.
    #[doc(hidden)]
    pub fn drag(&mut self, delta: DragDelta) {
        self.conversation.drag(delta);
        self.flush();
    }

    /// Ends the drag, and saves nothing. Make the request that saves it first: colleagues then
    /// get the new poses before they lose the preview.
    #[doc(hidden)]
    pub fn release(&mut self) {
        self.conversation.release();
        self.flush();
    }

    /// [Previews](jarvig_protocol::snapshot::RenderSceneSnapshot::preview) poses in this replica
    /// alone, until the next call or the next baseline.
    #[doc(hidden)]
    pub fn preview(&mut self, poses: impl IntoIterator<Item = (FrameId, Transform)>) {
        self.conversation.replica.snapshot.preview(poses);
    }

    /// Likewise for the heights of terrains.
    #[doc(hidden)]
    pub fn preview_heights(&mut self, heights: impl IntoIterator<Item = (EntityUuid, Heights)>) {
        self.conversation.replica.snapshot.preview_heights(heights);
    }

    /// Joins, pauses or leaves the [run](Replica::run), and waits until that is done. After joining,
    /// it also waits for the pawn. [`Query::Play`] does the same without waiting.
    #[doc(hidden)]
    pub fn play(&mut self, control: Control) -> Result<(), LinkError> {
        self.read(Query::Play(control))?;
        self.block_until(|link| {
            let is_playing = link.replica().run().is_some_and(|run| run.own.is_some());
            (is_playing == link.replica().own_pawn().is_some()).then_some(())
        })
    }

    /// Sends the input for the pawn's next step. Call it once a [tick](jarvig_protocol::play::TICK):
    /// the server takes them no faster. It says false, and sends nothing, if there is no pawn, the
    /// run is paused, or [too many](jarvig_protocol::limits::PAWN_INPUTS) inputs are under way.
    #[doc(hidden)]
    pub fn steer(&mut self, input: PawnInput) -> bool {
        let is_taken = self.conversation.steer(input);
        self.flush();
        is_taken
    }

    /// How many inputs [`Replica::own_pawn`] does not show yet.
    #[doc(hidden)]
    pub fn unsettled_inputs(&self) -> usize {
        self.conversation.unsettled_inputs()
    }

    /// Queues a query; an [`Event::Found`] follows. It sees every earlier request that is not held.
    #[doc(hidden)]
    pub fn ask(&mut self, query: Query) -> QueryId {
        let id = self.conversation.ask(query);
        self.flush();
        id
    }

    /// Makes a query and waits for its answer. On return the replica is at the same revision.
    #[doc(hidden)]
    pub fn read(&mut self, query: Query) -> Result<QueryResult, LinkError> {
        let id = self.ask(query);
        self.conversation.unread.awaited = Some(Awaited::Result(id));
        let found = self.block_until(|link| match link.conversation.unread.caught.take()? {
            Event::Found(_, result) => Some(*result),
            _ => None,
        });
        found?.map_err(LinkError::Refused)
    }

    /// Reads the world's status. On return the replica is at the same revision.
    pub fn status(&mut self) -> Result<Status, LinkError> {
        match self.read(Query::Status)? {
            QueryResult::Status(status) => Ok(status),
            _ => Err(another_question()),
        }
    }

    /// Reads entities, all at one revision. On return the replica is at that revision too.
    pub fn entities(&mut self, uuids: Vec<EntityUuid>) -> Result<Vec<EntityDetails>, LinkError> {
        match self.read(Query::Entities(uuids))? {
            QueryResult::Entities(entities) => Ok(entities),
            _ => Err(another_question()),
        }
    }

    /// Reads [`Query::World`], [`Query::Trees`] or [`Query::Assets`], all at one revision.
    #[doc(hidden)]
    pub fn content(&mut self, query: Query) -> Result<Content, LinkError> {
        match self.read(query)? {
            QueryResult::Content(content) => Ok(*content),
            _ => Err(another_question()),
        }
    }

    /// The next event, if one is ready.
    pub fn poll(&mut self) -> Option<Event> {
        self.wait(Duration::ZERO)
    }

    /// The next event, waiting up to `timeout` for it.
    pub fn wait(&mut self, timeout: Duration) -> Option<Event> {
        let start = Instant::now();
        loop {
            let event = self.conversation.poll();
            if event.is_some() || !self.receive(timeout.saturating_sub(start.elapsed())) {
                return event;
            }
        }
    }

    /// Takes in messages one by one until `done` gives something, riding out a short outage.
    fn block_until<T>(
        &mut self,
        mut done: impl FnMut(&mut Self) -> Option<T>,
    ) -> Result<T, LinkError> {
        let mut last_connected = Instant::now();
        let result = loop {
            if let Some(result) = done(self) {
                break Ok(result);
            }
            match self.state() {
                _ if self.outlet.is_some() => last_connected = Instant::now(),
                LinkState::Refused(cause) => break Err(cause.clone()),
                LinkState::Offline(cause) if last_connected.elapsed() >= PATIENCE => {
                    break Err(cause.clone());
                }
                _ => {}
            }
            self.receive(Duration::from_millis(250));
        };
        self.conversation.unread.awaited = None;
        result
    }

    /// Takes in one thing from the network, and says whether there was one.
    fn receive(&mut self, timeout: Duration) -> bool {
        let Ok(inbound) = self.inbound.recv_timeout(timeout) else {
            return false;
        };
        match inbound {
            Inbound::Opened(outlet, identity) => {
                self.outlet = Some(outlet);
                self.conversation.connect(identity);
            }
            Inbound::Message(message, _room) => self.conversation.receive(message, Moment::now()),
            Inbound::Datagram(datagram, _room) => self.conversation.receive_datagram(&datagram),
            Inbound::Closed(cause) => {
                self.outlet = None;
                self.conversation.disconnect(cause);
            }
        }
        if let LinkState::Refused(cause) = &self.conversation.state {
            self.outlet = None;
            self.network.stop(cause.clone());
        }
        self.flush();
        true
    }

    fn flush(&mut self) {
        let identity = self.conversation.identity();
        if *self.network.identity.borrow() != identity {
            self.network.identity.send_replace(identity);
        }
        let pulse = self.conversation.pulse();
        if self.network.pulse.borrow().sequence != pulse.sequence {
            self.network.pulse.send_replace(pulse);
        }
        if let Some(datagram) = self.conversation.take_steering() {
            self.network.steering.send_replace(datagram.into());
        }
        let bytes = self.conversation.take_output();
        if let Some(outlet) = self.outlet.as_ref().filter(|_| !bytes.is_empty()) {
            // If the connection has just ended, the conversation hears of it and sends again.
            let is_lone = bytes.len() <= HURRIED_BYTES && self.conversation.pending() <= 1;
            let send = || outlet.send(bytes).unwrap_or(());
            match is_lone {
                true => self.network.tasks.hurry(send),
                false => send(),
            }
        }
        if self.conversation.wants_new_connection() {
            self.outlet = None;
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

fn another_question() -> LinkError {
    LinkError::Protocol("the server answered another question".into())
}
