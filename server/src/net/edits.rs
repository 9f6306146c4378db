//! A client's edit stream: its messages to the world's thread, and the thread's to it.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use jarvig_protocol::wire::{ClientMessage, CloseCode, Hello, Request, ServerMessage};
use jarvig_protocol::{BlobHash, Command, limits};
use jarvig_transport::InlineRuntime;
use jarvig_world::WorldView;
use quinn::{Connection, SendStream};
use tokio::sync::{Semaphore, mpsc, oneshot};

use super::{CloseReason, Frames, ended};
use crate::authority::{Admission, ClientId, Input, Outgoing, Peer};
use crate::background;
use crate::world_thread::WorldHandle;

/// How much one client may have queued for the world's thread. Past it, its stream is not read.
const QUEUED_BYTES: usize = 1 << 20;
/// What a message counts for at least.
const MESSAGE_BYTES: usize = 1024;

/// Reads of history take turns, since each may hold a huge step in memory.
static DISK_READERS: Semaphore = Semaphore::const_new(4);

pub(super) struct EditStream<'a> {
    client: JoinedClient<'a>,
    queue: mpsc::UnboundedReceiver<Outgoing>,
    backlog: Arc<AtomicUsize>,
    pub is_revoked: Arc<AtomicBool>,
}

/// A client's place in a world, which it leaves when this is dropped.
struct JoinedClient<'a> {
    id: ClientId,
    world: &'a WorldHandle,
    /// Whether the client has ended its stream in good order, and so means all that it sent.
    has_finished: bool,
}

struct QuicPeer {
    connection: Connection,
    is_revoked: Arc<AtomicBool>,
    admitted: Option<oneshot::Sender<Admission>>,
    /// The frame that names the other servers, until it has followed the welcome.
    servers: Option<Vec<u8>>,
    queue: mpsc::UnboundedSender<Outgoing>,
    backlog: Arc<AtomicUsize>,
}

// What fails to be sent here is for a connection that has ended, whose `Leave` is on the way.
impl Peer for QuicPeer {
    fn admit(&mut self, admission: Admission) {
        self.admitted.take().map(|sender| sender.send(admission));
    }

    fn send(&mut self, outgoing: Outgoing) {
        self.backlog.fetch_add(outgoing.cost(), Ordering::Relaxed);
        self.queue.send(outgoing).ok();
        if let Some(frame) = self.servers.take() {
            self.send(Outgoing::Frames(vec![frame.into()]));
        }
    }

    fn backlog(&self) -> usize {
        self.backlog.load(Ordering::Relaxed)
    }

    fn close(&self, code: CloseCode, reason: &str) {
        if matches!(code, CloseCode::Protocol | CloseCode::BadToken) {
            tracing::warn!("{}: sent away: {reason}", self.connection.remote_address());
        }
        self.is_revoked
            .store(code == CloseCode::Revoked, Ordering::Release);
        self.connection
            .close((code as u32).into(), reason.as_bytes());
    }
}

impl<'a> EditStream<'a> {
    /// Returns once the world's thread has checked the token.
    pub async fn join(
        id: ClientId,
        connection: &Connection,
        world: &'a WorldHandle,
        hello: Hello,
        servers: &[String],
    ) -> Result<(Self, Admission), CloseReason> {
        let (admitted, admission) = oneshot::channel();
        let (sender, queue) = mpsc::unbounded_channel();
        let stream = Self {
            client: JoinedClient {
                id,
                world,
                has_finished: false,
            },
            queue,
            backlog: Arc::default(),
            is_revoked: Arc::default(),
        };
        let peer = QuicPeer {
            connection: connection.clone(),
            is_revoked: stream.is_revoked.clone(),
            admitted: Some(admitted),
            servers: (servers.len() > 1).then(|| ServerMessage::encode_servers(servers)),
            queue: sender,
            backlog: stream.backlog.clone(),
        };
        world.send(id, Input::Join(hello, Box::new(peer)), None);
        let admission = admission.await.map_err(|_| ended("it was not admitted"))?;
        Ok((stream, admission))
    }

    pub async fn run(self, send: SendStream, frames: Frames) -> Result<Infallible, CloseReason> {
        let (mut client, queue, backlog) = (self.client, self.queue, self.backlog);
        let (id, world) = (client.id, client.world.clone());
        let drained = move || world.send(id, Input::Drained, None);
        tokio::select! {
            result = client.read(frames) => result,
            result = InlineRuntime::current().spawn(write(send, queue, backlog, drained)) => result,
        }
    }
}

impl JoinedClient<'_> {
    async fn read(&mut self, mut frames: Frames) -> Result<Infallible, CloseReason> {
        let room = Arc::new(Semaphore::new(QUEUED_BYTES));
        loop {
            let next = frames.next(limits::FRAME_BYTES, |frame| {
                Ok((ClientMessage::decode(frame)?, frame.size()))
            });
            let next = next
                .await
                .inspect_err(|_| self.has_finished = frames.has_finished);
            if let (Some(message), size) = next? {
                let size = match &message {
                    ClientMessage::Request(request) if names_an_upload(request) => QUEUED_BYTES,
                    _ => size.clamp(MESSAGE_BYTES, QUEUED_BYTES),
                } as u32;
                let taken = room.clone().acquire_many_owned(size).await.ok();
                self.world.send(self.id, Input::Message(message), taken);
            }
        }
    }
}

impl Drop for JoinedClient<'_> {
    fn drop(&mut self) {
        match self.has_finished {
            true => self.world.send(self.id, Input::Leave, None),
            false => self.world.cut(self.id),
        }
    }
}

/// The world's thread may come to run this, so all that takes time is left to others.
async fn write(
    mut stream: SendStream,
    mut queue: mpsc::UnboundedReceiver<Outgoing>,
    backlog: Arc<AtomicUsize>,
    drained: impl Fn(),
) -> Result<Infallible, CloseReason> {
    while let Some(outgoing) = queue.recv().await {
        let cost = outgoing.cost();
        match outgoing {
            Outgoing::Frames(mut frames) => {
                let written = jarvig_transport::write_chunks(&mut stream, &mut frames).await;
                written.map_err(ended)?;
            }
            Outgoing::CatchUp { from, to } => catch_up(&mut stream, from, to).await?,
            Outgoing::Later(make) => {
                let turn = DISK_READERS.acquire().await;
                let frame = tokio::task::spawn_blocking(move || {
                    let _turn = turn;
                    make()
                });
                let frame = frame.await.map_err(ended)?;
                stream.write_chunk(frame.into()).await.map_err(ended)?;
            }
            Outgoing::Marker => drained(),
        }
        backlog.fetch_sub(cost, Ordering::Relaxed);
    }
    Err(ended("the world let it go"))
}

/// Such a request is tiny, and may stand for the most work that one can.
fn names_an_upload(request: &Request) -> bool {
    let hash = size_of::<BlobHash>();
    (hash..MESSAGE_BYTES).contains(&request.size())
        && matches!(request.commands().as_deref(), Ok([Command::Uploaded(_)]))
}

/// Encodes on a thread of its own, no faster than the client reads. A pool would not do: stalled
/// clients could hold all of its threads.
async fn catch_up(
    stream: &mut SendStream,
    from: Option<Box<WorldView>>,
    to: Box<WorldView>,
) -> Result<(), CloseReason> {
    let (pages, mut encoded) = mpsc::channel(4);
    let encode = move || to.write_update(from.as_deref(), |page| drop(pages.blocking_send(page)));
    background::spawn("catch-up", encode).map_err(ended)?;
    while let Some(page) = encoded.recv().await {
        stream.write_chunk(page.into()).await.map_err(ended)?;
    }
    Ok(())
}
