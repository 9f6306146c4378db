//! The task that keeps a link connected, and carries its edit stream.

mod datagrams;
mod dial;
pub(crate) mod lobby;
pub(crate) mod transfer;

use std::convert::Infallible;
use std::sync::{Arc, OnceLock, mpsc};
use std::time::Duration;

use bytes::Bytes;
use jarvig_protocol::presence::{self, Pulse};
use jarvig_protocol::wire::{ClientMessage, CloseCode, Hello, ServerDecoder, ServerMessage};
use jarvig_protocol::{EntityUuid, Invite};
use jarvig_transport::Tasks;
use quinn::{Connection, ConnectionError, RecvStream, SendStream};
use tokio::runtime::Runtime;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio::task::JoinSet;

use self::dial::Reached;
use crate::LinkError;
use crate::queue::Identity;

/// How much may be decoded and not yet polled. Past it, the server holds back and later sends one
/// diff for all that was missed.
const UNPOLLED_BYTES: usize = 8 << 20;
/// What a message counts for at least.
const MESSAGE_BYTES: usize = 512;
/// How often one attempt follows a server's word that another has the world.
const HOPS: usize = 3;
const FIRST_RETRY: Duration = Duration::from_millis(50);
const SLOWEST_RETRY: Duration = Duration::from_secs(1);

pub(crate) type Waker = Arc<dyn Fn() + Send + Sync>;
/// Takes bytes for one connection. Dropping it ends the connection, after they have left.
pub(crate) type Outlet = UnboundedSender<Vec<u8>>;

pub(crate) enum Inbound {
    Opened(Outlet, Identity),
    Message(ServerMessage, Option<OwnedSemaphorePermit>),
    Datagram(Bytes, OwnedSemaphorePermit),
    Closed(LinkError),
}

/// What blob transfers may use.
#[derive(Clone)]
pub(crate) enum Route {
    Down(LinkError),
    Up(Connection),
    Gone(LinkError),
}

pub(crate) struct Network {
    pub runtime: &'static Runtime,
    pub tasks: Tasks,
    pub route: watch::Sender<Route>,
    /// With the other servers that have been heard of.
    pub invite: watch::Receiver<Invite>,
    /// The address of the last server to have let the link in, or else the invite's first.
    pub server: watch::Receiver<String>,
    /// Who the next connection says that it is.
    pub identity: watch::Sender<Identity>,
    pub pulse: watch::Sender<Pulse>,
    /// The datagram of the pawn's inputs, or an empty one.
    pub steering: watch::Sender<Bytes>,
}

impl Network {
    pub fn start(
        invite: Invite,
        identity: Identity,
        has_presence: bool,
        waker: Waker,
    ) -> Result<(Self, mpsc::Receiver<Inbound>), LinkError> {
        let runtime = runtime()?;
        let (route, mut watcher) = watch::channel(Route::Down(dial::no_answer(&invite)));
        let (inbound, receiver) = mpsc::channel();
        let identity = watch::Sender::new(identity);
        let pulse = watch::Sender::new(Pulse::default());
        let steering = watch::Sender::new(Bytes::new());
        let (host, server) = watch::channel(invite.address());
        let (known, invite) = watch::channel(invite);
        let task = Task {
            steering: steering.subscribe(),
            pulse: has_presence.then(|| pulse.subscribe()),
            invite: known,
            server: host,
            identity: identity.subscribe(),
            inbox: Inbox { inbound, waker },
            route: route.clone(),
        };
        runtime.spawn(async move {
            tokio::select! {
                () = task.stay_connected() => {}
                _ = watcher.wait_for(|route| matches!(route, Route::Gone(_))) => {}
            }
        });
        Ok((
            Self {
                runtime,
                tasks: Tasks::new(runtime.handle().clone()),
                route,
                invite,
                server,
                identity,
                pulse,
                steering,
            },
            receiver,
        ))
    }

    /// Ends the present connection at once, with whatever is under way on it. Another follows.
    pub fn cut(&self) {
        if let Route::Up(connection) = &*self.route.borrow() {
            connection.close((CloseCode::Done as u32).into(), b"");
        }
    }

    pub fn stop(&self, cause: LinkError) {
        self.route.send_replace(Route::Gone(cause));
    }
}

/// The one network thread that all of a process's links share.
pub(crate) fn runtime() -> Result<&'static Runtime, LinkError> {
    static RUNTIME: OnceLock<std::io::Result<Runtime>> = OnceLock::new();
    let runtime = RUNTIME.get_or_init(|| {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        builder
            .worker_threads(1)
            .thread_name("jarvig-link")
            .enable_all()
            .build()
    });
    runtime.as_ref().map_err(LinkError::system)
}

/// The way to whoever polls the link.
#[derive(Clone)]
struct Inbox {
    inbound: mpsc::Sender<Inbound>,
    waker: Waker,
}

impl Inbox {
    fn deliver(&self, inbound: Inbound) {
        if self.inbound.send(inbound).is_ok() {
            (self.waker)();
        }
    }
}

struct Task {
    invite: watch::Sender<Invite>,
    server: watch::Sender<String>,
    identity: watch::Receiver<Identity>,
    /// There is none for a link that neither sees colleagues nor is seen.
    pulse: Option<watch::Receiver<Pulse>>,
    steering: watch::Receiver<Bytes>,
    inbox: Inbox,
    route: watch::Sender<Route>,
}

impl Task {
    /// Never returns: it is dropped when the link stops.
    async fn stay_connected(&self) {
        let mut pause = FIRST_RETRY;
        loop {
            let Err(cause) = self.attempt().await;
            if matches!(*self.route.borrow(), Route::Up(_)) {
                pause = FIRST_RETRY;
            }
            let is_transient = cause.is_transient();
            self.set_route(Route::Down(cause.clone()));
            self.inbox.deliver(Inbound::Closed(cause));
            if !is_transient {
                return std::future::pending().await;
            }
            tokio::time::sleep(pause).await;
            pause = (pause * 2).min(SLOWEST_RETRY);
        }
    }

    /// Finds the server that has the world, and stays with it for as long as that lasts.
    async fn attempt(&self) -> Result<Infallible, LinkError> {
        let invite = self.invite.borrow().clone();
        let mut reached = dial::any(&invite).await?;
        for _ in 0..=HOPS {
            let cause = self.converse(&reached, &invite).await;
            // To close it takes the place of the server's reason.
            let words = closing_words(&reached.connection);
            reached
                .connection
                .close((CloseCode::Done as u32).into(), b"");
            match words {
                Some((CloseCode::Elsewhere, at)) => reached = dial::holder(&invite, &at).await?,
                _ => return Err(cause),
            }
        }
        let cause = "its servers each say that another has it: check their --advertise";
        Err(LinkError::Unavailable(cause.into()))
    }

    async fn converse(&self, reached: &Reached, invite: &Invite) -> LinkError {
        let connection = &reached.connection;
        let streams = async {
            let (send, receive) = connection.open_bi().await.map_err(lost)?;
            let (outlet, queue) = unbounded_channel();
            let identity = *self.identity.borrow();
            let hello = Hello {
                world: invite.world.clone(),
                token: invite.token.clone(),
                link: identity.link,
                tool: identity.tool,
                features: self.pulse.as_ref().map_or(0, |_| presence::FEATURE),
            };
            outlet.send(ClientMessage::Hello(hello).encode()).ok();
            let opened = Inbound::Opened(outlet, identity);
            let written = Tasks::current().spawn(write(send, queue));
            tokio::try_join!(written, self.read(receive, reached, opened))
        };
        let mut helpers = JoinSet::new();
        helpers.spawn(datagrams::receive(connection.clone(), self.inbox.clone()));
        helpers.spawn(datagrams::send_steering(
            connection.clone(),
            self.steering.clone(),
        ));
        if let Some(pulse) = self.pulse.clone() {
            helpers.spawn(datagrams::send_pulses(connection.clone(), pulse));
        }
        let cause = tokio::select! {
            Err(cause) = streams => cause,
            error = connection.closed() => lost(error),
        };
        helpers.shutdown().await;
        farewell(connection, invite).unwrap_or(cause)
    }

    /// The link hears of a connection only once the server has taken it.
    async fn read(
        &self,
        mut stream: RecvStream,
        reached: &Reached,
        opened: Inbound,
    ) -> Result<Infallible, LinkError> {
        let mut opened = Some(opened);
        let room = Arc::new(Semaphore::new(UNPOLLED_BYTES));
        let mut decoder = ServerDecoder::default();
        loop {
            let chunk = stream.read_chunk(usize::MAX, true).await.map_err(lost)?;
            decoder.push(
                &chunk
                    .ok_or_else(|| lost("the server ended the stream"))?
                    .bytes,
            );
            if let Some(opened) = opened.take() {
                self.inbox.deliver(opened);
            }
            while let Some(message) = decoder.next_message()? {
                let size = match &message {
                    ServerMessage::Servers(all) => {
                        (self.invite).send_modify(|it| it.learn_of(all.iter().map(String::as_str)));
                        continue;
                    }
                    ServerMessage::Welcome(_) => {
                        self.server.send_replace(reached.address.clone());
                        self.set_route(Route::Up(reached.connection.clone()));
                        0
                    }
                    ServerMessage::Update(update) => update.bytes,
                    ServerMessage::Inspected(entities) => entities.len() * MESSAGE_BYTES,
                    ServerMessage::Colleague(it) => {
                        let dragged = it.drag.as_ref().map_or(0, |drag| drag.entities.len());
                        size_of::<EntityUuid>() * (it.selection.len() + dragged)
                    }
                    ServerMessage::Locks(it) => {
                        let entities = it.groups.iter().map(|(_, entities)| entities.len());
                        size_of::<EntityUuid>() * entities.sum::<usize>()
                    }
                    _ => 0,
                };
                let size = size.clamp(MESSAGE_BYTES, UNPOLLED_BYTES) as u32;
                let taken = room.clone().acquire_many_owned(size).await.ok();
                self.inbox.deliver(Inbound::Message(message, taken));
            }
        }
    }

    fn set_route(&self, new: Route) {
        self.route.send_modify(|route| {
            if !matches!(route, Route::Gone(_)) {
                *route = new;
            }
        });
    }
}

fn closing_words(connection: &Connection) -> Option<(CloseCode, String)> {
    let ConnectionError::ApplicationClosed(close) = connection.close_reason()? else {
        return None;
    };
    let code = CloseCode::from_number(close.error_code.into_inner());
    let reason = String::from_utf8_lossy(&close.reason).into_owned();
    Some((code.unwrap_or(CloseCode::Done), reason))
}

/// Why the server has ended a connection, if it has.
fn farewell(connection: &Connection, invite: &Invite) -> Option<LinkError> {
    Some(
        match (closing_words(connection), connection.close_reason()?) {
            (Some((CloseCode::BadToken, _)), _) => LinkError::BadToken,
            (Some((CloseCode::Revoked, _)), _) => LinkError::Revoked,
            (Some((CloseCode::Expired, _)), _) => LinkError::Expired,
            (Some((CloseCode::UnknownWorld, _)), _) => {
                LinkError::UnknownWorld(invite.world.clone())
            }
            (Some((CloseCode::Protocol, reason)), _) => LinkError::Protocol(reason),
            (Some((CloseCode::Unavailable, reason)), _) => LinkError::Unavailable(reason),
            (Some((_, reason)), _) => LinkError::Lost(reason),
            (None, ConnectionError::TimedOut) => lost("the server has gone silent"),
            (None, ConnectionError::Reset) => lost("the server has restarted"),
            _ => return None,
        },
    )
}

/// The server answers the end of the stream by closing the connection.
async fn write(
    mut stream: SendStream,
    mut queue: UnboundedReceiver<Vec<u8>>,
) -> Result<(), LinkError> {
    while let Some(bytes) = queue.recv().await {
        stream.write_chunk(bytes.into()).await.map_err(lost)?;
    }
    stream.finish().map_err(lost)
}

fn lost(cause: impl std::fmt::Display) -> LinkError {
    LinkError::Lost(cause.to_string())
}
