//! The QUIC transport: a task that keeps a link connected, and carries its edit stream.

mod blobs;
mod datagrams;
mod dial;
pub(crate) mod lobby;
mod transfer;

use std::convert::Infallible;
use std::sync::{Arc, OnceLock, mpsc};
use std::time::{Duration, Instant};

use bytes::Bytes;
use jarvig_protocol::presence::PresenceUpdate;
use jarvig_protocol::wire::{self, ClientMessage, CloseCode, Hello, ServerDecoder, ServerMessage};
use jarvig_protocol::{EntityUuid, Invite, Subscription};
use jarvig_transport::InlineRuntime;
use quinn::{Connection, ConnectionError, RecvStream, SendStream};
use tokio::runtime::Runtime;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::{Semaphore, watch};
use tokio::task::JoinSet;

pub use self::blobs::BackupPause;
use self::dial::Dialed;
use super::cache::Cache;
use crate::LinkError;
use crate::queue::Identity;
use crate::transport::{Inbound, Inbox, StreamWriter, Transport};

/// How much may be decoded and not yet polled. Past it, the server holds back and later sends one
/// diff for all that was missed.
const UNPOLLED_BYTES: usize = 8 << 20;
/// What a message counts for at least.
const MESSAGE_BYTES: usize = 512;
/// How often one attempt follows a server's word that another has the world.
const HOPS: usize = 3;
const FIRST_RETRY: Duration = Duration::from_millis(50);
const SLOWEST_RETRY: Duration = Duration::from_secs(1);
/// A lone message up to this size is sent by the caller's thread. Many are left to the network's
/// thread, which packs them together.
const INLINE_SEND_BYTES: usize = 4096;

/// What blob transfers may use.
#[derive(Clone)]
enum ConnectionState {
    Down(LinkError),
    Up(Connection),
    Gone(LinkError),
}

/// What a link, the task that keeps it connected and its blob transfers share.
pub(super) struct QuicTransport {
    runtime: &'static Runtime,
    state: watch::Sender<ConnectionState>,
    invite: watch::Sender<Invite>,
    server: watch::Sender<String>,
    hello: watch::Sender<Hello>,
    presence_update: watch::Sender<PresenceUpdate>,
    input_batch: watch::Sender<Bytes>,
    cache: Cache,
    blob_streams: Semaphore,
}

impl Transport for QuicTransport {
    fn set_hello(&self, hello: Hello) {
        self.hello.send_replace(hello);
    }

    fn set_presence_update(&self, presence_update: PresenceUpdate) {
        if self.presence_update.borrow().sequence != presence_update.sequence {
            self.presence_update.send_replace(presence_update);
        }
    }

    fn set_input_batch(&self, datagram: Vec<u8>) {
        self.input_batch.send_replace(datagram.into());
    }

    fn invite(&self) -> Invite {
        self.invite.borrow().clone()
    }

    fn server(&self) -> String {
        self.server.borrow().clone()
    }

    fn reconnect(&self) {
        if let ConnectionState::Up(connection) = &*self.state.borrow() {
            close(connection);
        }
    }

    fn linger(&self, inbound: &mpsc::Receiver<Inbound>) {
        let deadline = Instant::now() + Duration::from_secs(1);
        let left = || deadline.checked_duration_since(Instant::now());
        let next = || inbound.recv_timeout(left()?).ok();
        std::iter::from_fn(next).find(|inbound| matches!(inbound, Inbound::Closed(_)));
    }

    fn stop(&self, cause: LinkError) {
        self.state.send_replace(ConnectionState::Gone(cause));
    }
}

struct QuicStreamWriter {
    queue: UnboundedSender<Vec<u8>>,
    tasks: InlineRuntime,
}

impl StreamWriter for QuicStreamWriter {
    fn write(&mut self, bytes: Vec<u8>, is_alone: bool) {
        let is_inline = is_alone && bytes.len() <= INLINE_SEND_BYTES;
        let send = || self.queue.send(bytes).unwrap_or(());
        match is_inline {
            true => self.tasks.poll_inline(send),
            false => send(),
        }
    }
}

/// The one network thread that all of a process's links share.
pub(crate) fn runtime() -> Result<&'static Runtime, LinkError> {
    static RUNTIME: OnceLock<std::io::Result<Runtime>> = OnceLock::new();
    let runtime = RUNTIME.get_or_init(|| {
        tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .thread_name("jarvig-link")
            .enable_all()
            .build()
    });
    runtime.as_ref().map_err(LinkError::system)
}

impl QuicTransport {
    pub fn start(
        runtime: &'static Runtime,
        invite: &Invite,
        hello: Hello,
        inbox: Inbox,
        cache: Cache,
    ) -> Arc<Self> {
        let (state, mut watcher) = watch::channel(ConnectionState::Down(dial::no_answer(invite)));
        let transport = Arc::new(Self {
            runtime,
            state,
            invite: watch::Sender::new(invite.clone()),
            server: watch::Sender::new(invite.address()),
            hello: watch::Sender::new(hello),
            presence_update: watch::Sender::default(),
            input_batch: watch::Sender::default(),
            cache,
            blob_streams: Semaphore::new(
                (wire::BLOB_STREAMS * jarvig_transport::SMALL_UPLOADS) as usize,
            ),
        });
        let shared = transport.clone();
        runtime.spawn(async move {
            tokio::select! {
                () = shared.stay_connected(&inbox) => {}
                _ = watcher.wait_for(|state| matches!(state, ConnectionState::Gone(_))) => {}
            }
        });
        transport
    }

    /// Never returns: it is dropped when the link stops.
    async fn stay_connected(&self, inbox: &Inbox) {
        let mut pause = FIRST_RETRY;
        loop {
            let Err(cause) = self.attempt(inbox).await;
            if matches!(*self.state.borrow(), ConnectionState::Up(_)) {
                pause = FIRST_RETRY;
            }
            let is_transient = cause.is_transient();
            self.set_state(ConnectionState::Down(cause.clone()));
            inbox.deliver(Inbound::Closed(cause));
            if !is_transient {
                return std::future::pending().await;
            }
            tokio::time::sleep(pause).await;
            pause = (pause * 2).min(SLOWEST_RETRY);
        }
    }

    /// Finds the server that has the world, and stays with it for as long as that lasts.
    async fn attempt(&self, inbox: &Inbox) -> Result<Infallible, LinkError> {
        let invite = self.invite();
        let mut dialed = dial::any(&invite).await?;
        for _ in 0..=HOPS {
            let cause = self.converse(&dialed, inbox).await;
            let cause = close_error(&dialed.connection, &invite).unwrap_or(cause);
            // To close it takes the place of the server's reason.
            let frame = close_frame(&dialed.connection);
            close(&dialed.connection);
            match frame {
                Some((CloseCode::Elsewhere, at)) => dialed = dial::redirected(&invite, &at).await?,
                _ => return Err(cause),
            }
        }
        let cause = "its servers each say that another has it: check their --advertise";
        Err(LinkError::Unavailable(cause.into()))
    }

    async fn converse(&self, dialed: &Dialed, inbox: &Inbox) -> LinkError {
        let connection = &dialed.connection;
        let streams = async {
            let (send, receive) = connection.open_bi().await.map_err(lost)?;
            let ((queue, unwritten), tasks) = (unbounded_channel(), InlineRuntime::current());
            let hello = self.hello.borrow().clone();
            let identity = Identity::of(&hello);
            queue.send(ClientMessage::Hello(hello).encode()).ok();
            let written = tasks.spawn(write(send, unwritten));
            let opened = Inbound::Opened(Box::new(QuicStreamWriter { queue, tasks }), identity);
            tokio::try_join!(written, self.read(receive, dialed, opened, inbox))
        };
        let mut datagram_tasks = JoinSet::new();
        datagram_tasks.spawn(datagrams::receive(connection.clone(), inbox.clone()));
        let batches = self.input_batch.subscribe();
        datagram_tasks.spawn(datagrams::send_input_batches(connection.clone(), batches));
        if self.hello.borrow().subscription.has(Subscription::PRESENCE) {
            let updates = self.presence_update.subscribe();
            datagram_tasks.spawn(datagrams::send_presence(connection.clone(), updates));
        }
        let cause = tokio::select! {
            Err(cause) = streams => cause,
            error = connection.closed() => lost(error),
        };
        datagram_tasks.shutdown().await;
        cause
    }

    /// The link hears of a connection only once the server has taken it.
    async fn read(
        &self,
        mut stream: RecvStream,
        dialed: &Dialed,
        opened: Inbound,
        inbox: &Inbox,
    ) -> Result<Infallible, LinkError> {
        let mut opened = Some(opened);
        let permits = Arc::new(Semaphore::new(UNPOLLED_BYTES));
        let mut decoder = ServerDecoder::default();
        loop {
            let chunk = stream.read_chunk(usize::MAX, true).await.map_err(lost)?;
            let chunk = chunk.ok_or_else(|| lost("the server ended the stream"))?;
            decoder.push(&chunk.bytes);
            if let Some(opened) = opened.take() {
                inbox.deliver(opened);
            }
            while let Some(message) = decoder.next_message()? {
                let size = match &message {
                    ServerMessage::Servers(all) => {
                        let addresses = all.iter().map(String::as_str);
                        self.invite.send_modify(|invite| invite.learn_of(addresses));
                        continue;
                    }
                    ServerMessage::Welcome(_) => {
                        self.server.send_replace(dialed.address.clone());
                        self.set_state(ConnectionState::Up(dialed.connection.clone()));
                        0
                    }
                    ServerMessage::Update(update) => update.bytes,
                    ServerMessage::Inspected(entities) => entities.len() * MESSAGE_BYTES,
                    ServerMessage::Colleague(peer) => {
                        let dragged = peer.drag.as_ref().map_or(0, |drag| drag.entities.len());
                        size_of::<EntityUuid>() * (peer.selection.len() + dragged)
                    }
                    ServerMessage::Locks(locks) => {
                        let entities = locks.groups.iter().map(|(_, entities)| entities.len());
                        size_of::<EntityUuid>() * entities.sum::<usize>()
                    }
                    _ => 0,
                };
                let size = size.clamp(MESSAGE_BYTES, UNPOLLED_BYTES) as u32;
                let permit = permits.clone().acquire_many_owned(size).await.ok();
                inbox.deliver(Inbound::Message(message, Box::new(permit)));
            }
        }
    }

    fn set_state(&self, new: ConnectionState) {
        self.state.send_modify(|state| {
            if !matches!(state, ConnectionState::Gone(_)) {
                *state = new;
            }
        });
    }
}

fn close(connection: &Connection) {
    connection.close((CloseCode::Done as u32).into(), b"");
}

fn close_frame(connection: &Connection) -> Option<(CloseCode, String)> {
    let ConnectionError::ApplicationClosed(close) = connection.close_reason()? else {
        return None;
    };
    let code = CloseCode::from_number(close.error_code.into_inner());
    let reason = String::from_utf8_lossy(&close.reason).into_owned();
    Some((code.unwrap_or(CloseCode::Done), reason))
}

/// Why the server has ended a connection, if it has.
fn close_error(connection: &Connection, invite: &Invite) -> Option<LinkError> {
    let error = match (close_frame(connection), connection.close_reason()?) {
        (Some((CloseCode::BadToken, _)), _) => LinkError::BadToken,
        (Some((CloseCode::Revoked, _)), _) => LinkError::Revoked,
        (Some((CloseCode::Expired, _)), _) => LinkError::Expired,
        (Some((CloseCode::UnknownWorld, _)), _) => LinkError::UnknownWorld(invite.world.clone()),
        (Some((CloseCode::Protocol, reason)), _) => LinkError::Protocol(reason),
        (Some((CloseCode::Unavailable, reason)), _) => LinkError::Unavailable(reason),
        (Some((_, reason)), _) => LinkError::Lost(reason),
        (None, ConnectionError::TimedOut) => lost("the server has gone silent"),
        (None, ConnectionError::Reset) => lost("the server has restarted"),
        _ => return None,
    };
    Some(error)
}

/// The server answers the end of the stream by closing the connection.
async fn write(
    mut stream: SendStream,
    mut queue: UnboundedReceiver<Vec<u8>>,
) -> Result<(), LinkError> {
    const WRITTEN_AT_ONCE: usize = 256;
    let (mut messages, mut chunks) = (Vec::new(), Vec::new());
    while queue.recv_many(&mut messages, WRITTEN_AT_ONCE).await > 0 {
        chunks.extend(messages.drain(..).map(Into::into));
        let written = jarvig_transport::write_chunks(&mut stream, &mut chunks).await;
        written.map_err(lost)?;
        chunks.clear();
    }
    stream.finish().map_err(lost)
}

fn lost(cause: impl std::fmt::Display) -> LinkError {
    LinkError::Lost(cause.to_string())
}
