//! A link's conversation, joined to a transport. Nothing here blocks: the calls that do are in
//! `native`.

use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use jarvig_platform::Instant;
use jarvig_platform::files::UserFolders;
use jarvig_protocol::components::Transform;
use jarvig_protocol::play::PawnInput;
use jarvig_protocol::presence::{DragDelta, Viewpoint};
use jarvig_protocol::snapshot::FieldPreviews;
use jarvig_protocol::terrain::Heightfield;
use jarvig_protocol::wire::{Hello, Query, Subscription, Tool};
use jarvig_protocol::{Command, EntityUuid, ErrorKind, FrameId, Invite, Refusal};

use crate::conversation::Conversation;
use crate::queue::{Identity, Timestamp};
use crate::transport::{Inbound, Inbox, StreamWriter, Transport, Waker};
use crate::{Blobs, Event, Hold, LinkError, LinkState, QueryId, Replica, RequestId};

/// How to open a [`Link`].
pub struct LinkOptions {
    pub(crate) tool: Tool,
    waker: Waker,
    pub(crate) cache: Option<PathBuf>,
    pub(crate) queue: Option<PathBuf>,
    /// Whether a queue was asked for, and this user has no folder for one.
    pub(crate) lacks_home: bool,
    subscription: Subscription,
}

impl LinkOptions {
    /// A link that caches blobs in the user's cache folder, and keeps its requests in memory.
    pub fn new(tool: Tool) -> Self {
        Self {
            tool,
            waker: Arc::new(|| {}),
            cache: UserFolders::find().map(|folders| folders.cache.join("blobs")),
            queue: None,
            lacks_home: false,
            subscription: match tool {
                Tool::Editor => Subscription::WORLD | Subscription::PRESENCE,
                Tool::Script => Subscription::WORLD,
            },
        }
    }

    /// What the link is sent. By default that is all of the world, and for an editor presence too.
    #[doc(hidden)]
    pub fn subscription(mut self, subscription: Subscription) -> Self {
        self.subscription = subscription;
        self
    }

    /// Has `wake` called, on another thread, whenever [`Link::poll`] or [`Blobs::poll`] may have
    /// something new. It must not block.
    pub fn waker(mut self, wake: impl Fn() + Send + Sync + 'static) -> Self {
        self.waker = Arc::new(wake);
        self
    }

    /// Caches blobs in another folder, or nowhere.
    pub fn cache(self, cache: Option<PathBuf>) -> Self {
        Self { cache, ..self }
    }

    /// Keeps a [queue](Self::queue) in the user's state folder.
    pub fn durable_queue(mut self) -> Self {
        self.queue = UserFolders::find().map(|folders| folders.state.join("queue"));
        self.lacks_home = self.queue.is_none();
        self
    }

    /// Keeps each request in this folder, from before it is sent until it is answered. The link
    /// takes over what ended links left there for the same server key, world and token.
    pub fn queue(mut self, queue: Option<PathBuf>) -> Self {
        (self.queue, self.lacks_home) = (queue, false);
        self
    }
}

/// A connection to one world, which reconnects by itself and lands each request exactly once.
///
/// The replica changes only inside calls that take `&mut self`. A link that is not polled holds up
/// nobody else, and catches up when it is. Blocking calls leave other events to be polled. Should
/// tens of thousands pile up, one baseline stands for their updates, and of other news only the
/// latest of each sort is kept; answers, results and warnings are never dropped.
pub struct Link {
    pub(crate) conversation: Conversation,
    pub(crate) inbound: mpsc::Receiver<Inbound>,
    /// That of the present connection.
    pub(crate) stream: Option<Box<dyn StreamWriter>>,
    transport: Arc<dyn Transport>,
    /// What the transport was last told to greet servers with.
    hello: Hello,
    blobs: Blobs,
}

impl Link {
    /// Joins a conversation to the transport that `start` makes.
    #[doc(hidden)]
    pub fn with_transport(
        invite: &Invite,
        options: &LinkOptions,
        conversation: Conversation,
        start: impl FnOnce(Hello, Inbox) -> Arc<dyn Transport>,
    ) -> Self {
        let Identity { link, tool } = conversation.identity();
        let hello = Hello {
            world: invite.world.clone(),
            token: invite.token.clone(),
            link,
            tool,
            subscription: options.subscription,
        };
        let ((sender, inbound), waker) = (mpsc::channel(), options.waker.clone());
        let transport = start(hello.clone(), Inbox { sender, waker });
        Self {
            conversation,
            inbound,
            stream: None,
            blobs: Blobs::new(transport.clone(), options.waker.clone()),
            transport,
            hello,
        }
    }

    /// How the link stands.
    pub fn state(&self) -> &LinkState {
        &self.conversation.state
    }

    /// The link's invite, with the [other servers](Invite::others) that it has been told of.
    pub fn invite(&self) -> Invite {
        self.transport.invite()
    }

    /// The address of the server that has the world, or that last had it.
    #[doc(hidden)]
    pub fn server(&self) -> String {
        self.transport.server()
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
        let id = (self.conversation).request(label, commands, Timestamp::now())?;
        self.flush();
        Ok(id)
    }

    /// The requests that wait for [`Self::send_held`] or [`Self::discard_held`]. A hold outlasts
    /// reconnects and, with a queue on disk, the process.
    pub fn held(&self) -> Option<&Hold> {
        self.conversation.held()
    }

    /// Sends the held requests after all. Each client that was taken over has a hold of its own,
    /// so another [`Event::Held`] may follow.
    pub fn send_held(&mut self) {
        self.conversation.send_held(Timestamp::now());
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
            self.transport.reconnect();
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
        if !self.hello.subscription.has(Subscription::PRESENCE) {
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

    /// Shows colleagues what a gesture would send if it ended now, or with no commands nothing. What is
    /// over [the limit](jarvig_protocol::limits::SKETCH_BYTES) leaves them with the last.
    #[doc(hidden)]
    pub fn show_sketch(&mut self, commands: &[Command]) {
        self.conversation.show_sketch(commands);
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

    /// Likewise for the ground of terrains.
    #[doc(hidden)]
    pub fn preview_terrains(
        &mut self,
        grounds: impl IntoIterator<Item = (EntityUuid, Heightfield)>,
    ) {
        self.conversation.replica.snapshot.preview_terrains(grounds);
    }

    /// Likewise for the forms of blocks and solids.
    #[doc(hidden)]
    pub fn preview_blocks(&mut self, blocks: Vec<(FrameId, jarvig_protocol::block::BlockForm)>) {
        self.conversation.replica.snapshot.preview_blocks(blocks);
    }

    /// Likewise for entities that do not exist yet.
    #[doc(hidden)]
    pub fn preview_entities(
        &mut self,
        kept: usize,
        more: Vec<jarvig_protocol::snapshot::Provisional>,
    ) {
        self.conversation
            .replica
            .snapshot
            .preview_entities(kept, more);
    }

    /// Likewise for other fields. Says whether anything is shown otherwise than it was.
    #[doc(hidden)]
    pub fn preview_fields(&mut self, previews: FieldPreviews) -> bool {
        self.conversation.replica.snapshot.preview_fields(previews)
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

    /// The next event, if one is ready.
    pub fn poll(&mut self) -> Option<Event> {
        loop {
            if let Some(event) = self.conversation.poll() {
                return Some(event);
            }
            self.handle(self.inbound.try_recv().ok()?);
        }
    }

    pub(crate) fn handle(&mut self, inbound: Inbound) {
        match inbound {
            Inbound::Opened(stream, identity) => {
                self.stream = Some(stream);
                self.conversation.connect(identity);
            }
            Inbound::Message(message, _guard) => {
                self.conversation.receive(message, Timestamp::now())
            }
            Inbound::Datagram(datagram, _guard) => self.conversation.receive_datagram(&datagram),
            Inbound::Closed(cause) => {
                self.stream = None;
                self.conversation.disconnect(cause);
            }
        }
        if let LinkState::Refused(cause) = &self.conversation.state {
            self.stream = None;
            self.transport.stop(cause.clone());
        }
        self.flush();
    }

    fn flush(&mut self) {
        let identity = self.conversation.identity();
        if identity != Identity::of(&self.hello) {
            (self.hello.link, self.hello.tool) = (identity.link, identity.tool);
            self.transport.set_hello(self.hello.clone());
        }
        self.transport
            .set_presence_update(self.conversation.presence_update());
        if let Some(datagram) = self.conversation.take_input_batch() {
            self.transport.set_input_batch(datagram);
        }
        let bytes = self.conversation.take_output();
        if let Some(stream) = self.stream.as_mut().filter(|_| !bytes.is_empty()) {
            // If the connection has just ended, the conversation hears of it and sends again.
            stream.write(bytes, self.conversation.pending() <= 1);
        }
        if self.conversation.wants_new_connection() {
            self.stream = None;
        }
    }
}

impl Drop for Link {
    /// Gives what is queued a moment to leave, so that the server sees the client go.
    fn drop(&mut self) {
        self.conversation.leave();
        self.flush();
        if self.stream.take().is_some() {
            self.transport.linger(&self.inbound);
        }
        (self.transport).stop(LinkError::Lost("the link was closed".into()));
    }
}
