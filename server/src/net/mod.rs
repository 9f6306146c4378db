//! The QUIC endpoint, and who gets past it.

mod backup;
mod blobs;
mod datagrams;
mod edits;
mod lobby;

use std::convert::Infallible;
use std::net::UdpSocket;
use std::sync::Arc;

use jarvig_protocol::wire::{
    self, ClientMessage, CloseCode, FrameReader, Hello, LobbyReply, Tool, WireError,
};
use jarvig_protocol::{limits, printable};
use jarvig_transport::{InlineRuntime, tls_provider};
use jarvig_world::Template;
use quinn::congestion::CubicConfig;
use quinn::crypto::rustls::{HandshakeData, QuicServerConfig};
use quinn::rustls::server::AlwaysResolvesServerRawPublicKeys;
use quinn::udp::UdpSocketState;
use quinn::{Connection, Endpoint, EndpointConfig, Incoming, RecvStream, SendStream, rustls};
use quinn_proto::HashedConnectionIdGenerator;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};

use crate::admin_invite::AdminInvite;
use crate::authority::{ClientId, EXPIRED};
use crate::identity::Identity;
use crate::metrics::METRICS;
use crate::store::OpenError;
use crate::worlds::{World, Worlds};

/// How much a known client may have sent that the server has not read.
const RECEIVE_WINDOW: u32 = 8 << 20;
/// How much is sent before the first acknowledgement: enough for a welcome, which has the types.
/// quinn holds back even a close, and so its reason, while data waits for this window.
const INITIAL_WINDOW: u64 = 40 << 10;
/// How much may wait in the socket. A burst that does not fit is lost, and sent again.
const SOCKET_BUFFER_BYTES: usize = 2 << 20;
/// So that the reason for a close fits its packet.
const REASON_BYTES: usize = 900;
const UPGRADE: &str = "this server speaks jarvig/2, and your JARVIG is older: upgrade it, and your queued edits will then be sent";
/// How many bytes of datagrams a connection may have waiting. Older ones give way.
const UNREAD_PRESENCE_UPDATES: usize = 2048;

/// What every connection is served from.
pub struct Service {
    pub worlds: Arc<Worlds>,
    /// For a new world that names none.
    pub template: Template,
    pub admin_invite: Arc<AdminInvite>,
}

/// Why the server ends a connection.
struct CloseReason(CloseCode, String);

/// The connection is gone already, or the client is done with it.
fn ended(cause: impl ToString) -> CloseReason {
    CloseReason(CloseCode::Done, cause.to_string())
}

fn fault(cause: impl ToString) -> CloseReason {
    CloseReason(CloseCode::Protocol, cause.to_string())
}

/// `place` sets the server apart from others that have its key.
pub fn endpoint(socket: UdpSocket, identity: &Identity, place: &str) -> anyhow::Result<Endpoint> {
    let key = AlwaysResolvesServerRawPublicKeys::new(identity.key.clone());
    let mut tls = rustls::ServerConfig::builder_with_provider(tls_provider())
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .with_no_client_auth()
        .with_cert_resolver(Arc::new(key));
    tls.alpn_protocols = vec![wire::ALPN.to_vec(), wire::OUTDATED_ALPN.to_vec()];
    tls.send_tls13_tickets = 0;

    // A stranger gets room for a hello and no more, until its token is checked.
    let mut transport = quinn::TransportConfig::default();
    let mut congestion = CubicConfig::default();
    congestion.initial_window(INITIAL_WINDOW);
    transport
        .congestion_controller_factory(Arc::new(congestion))
        .keep_alive_interval(Some(wire::KEEP_ALIVE))
        .max_idle_timeout(Some(wire::IDLE_TIMEOUT.try_into()?))
        .receive_window(limits::HELLO_BYTES.try_into()?)
        .max_concurrent_bidi_streams(1u8.into())
        .max_concurrent_uni_streams(0u8.into())
        .datagram_receive_buffer_size(Some(UNREAD_PRESENCE_UPDATES))
        .datagram_send_buffer_size(wire::DATAGRAM_BUFFER);
    let mut server = quinn::ServerConfig::with_crypto(Arc::new(QuicServerConfig::try_from(tls)?));
    server.transport_config(Arc::new(transport));

    let reset_key = ring::hmac::Key::new(ring::hmac::HMAC_SHA256, &identity.reset_key(place));
    let mut config = EndpointConfig::new(Arc::new(reset_key));
    config.max_udp_payload_size(jarvig_transport::LOOPBACK_PACKET_BYTES)?;
    let id_key = identity.connection_id_key();
    config.cid_generator(move || Box::new(HashedConnectionIdGenerator::from_key(id_key)));
    // The system may grant less, which only slows uploads.
    let settings = UdpSocketState::new((&socket).into())?;
    (settings.set_recv_buffer_size((&socket).into(), SOCKET_BUFFER_BYTES)).ok();
    let runtime = Arc::new(InlineRuntime::current());
    Ok(Endpoint::new(config, Some(server), socket, runtime)?)
}

/// Serves connections until the endpoint is closed.
pub async fn accept(endpoint: &Endpoint, service: Service) {
    let service = Arc::new(service);
    let places = Arc::new(Semaphore::new(limits::CONNECTIONS));
    for id in 1.. {
        let Some(incoming) = endpoint.accept().await else {
            return;
        };
        // When places run short, one goes only to a client that proves its address.
        if places.available_permits() < limits::CONNECTIONS / 2 && incoming.may_retry() {
            incoming.retry().ok();
            continue;
        }
        let Ok(place) = places.clone().try_acquire_owned() else {
            incoming.refuse();
            continue;
        };
        let service = service.clone();
        tokio::spawn(async move {
            METRICS.connections.inc();
            serve(ClientId(id), incoming, &service).await;
            METRICS.connections.dec();
            drop(place);
        });
    }
}

async fn serve(id: ClientId, incoming: Incoming, service: &Service) {
    let address = incoming.remote_address();
    let deadline = Instant::now() + limits::HELLO_TIME;
    let connection = match timeout_at(deadline, incoming.into_future()).await {
        Ok(Ok(connection)) => connection,
        Ok(Err(error)) => {
            return tracing::debug!("{address}: no handshake: {}", printable(&error.to_string()));
        }
        Err(_) => return tracing::debug!("{address}: no handshake in time"),
    };
    let Err(CloseReason(code, reason)) = run_connection(id, &connection, deadline, service).await;
    match code {
        CloseCode::Done | CloseCode::Elsewhere | CloseCode::Unavailable => {
            tracing::debug!("{address}: left: {}", printable(&reason))
        }
        _ => tracing::warn!("{address}: sent away: {}", printable(&reason)),
    }
    let reason = &reason[..reason.floor_char_boundary(REASON_BYTES)];
    connection.close((code as u32).into(), reason.as_bytes());
}

async fn run_connection(
    id: ClientId,
    connection: &Connection,
    deadline: Instant,
    service: &Service,
) -> Result<Infallible, CloseReason> {
    let handshake =
        (connection.handshake_data()).and_then(|data| data.downcast::<HandshakeData>().ok());
    if handshake.is_some_and(|data| data.protocol.as_deref() != Some(wire::ALPN)) {
        return Err(fault(UPGRADE));
    }
    let late = |_| ended(format!("no hello within {:?}", limits::HELLO_TIME));
    let first = timeout_at(deadline, read_first_message(connection)).await;
    let (first, mut send, frames) = first.map_err(late)??;
    let mut hello = match first {
        Some(ClientMessage::Hello(hello)) => hello,
        Some(ClientMessage::LobbyHello(lobby_hello)) => {
            let frame = LobbyReply(lobby::answer(lobby_hello, service).await).encode();
            // To close at once would cut the answer off.
            let deliver = async {
                send.write_all(&frame).await.ok();
                connection.closed().await
            };
            tokio::time::timeout(limits::HELLO_TIME, deliver).await.ok();
            return Err(ended("answered"));
        }
        _ => return Err(fault("the first message is not a hello")),
    };
    let token_hash = hello.token.hashed();
    let is_admin = service.worlds.is_admin(token_hash);
    let mut guard = service.worlds.open(&hello.world, token_hash).await;
    // Links and their queued edits outlast a rename. The admin's scripts mean the name that they give.
    if matches!(guard, Err(OpenError::Unknown))
        && (!is_admin || hello.tool == Tool::Editor)
        && let Some(name) = service.worlds.present_name(&hello.world).await
    {
        guard = service.worlds.open(&name, token_hash).await;
        hello.world = name;
    }
    let mut guard = guard.map_err(|error| match error {
        // Invites are to one world, so only the admin's token says anything about another.
        OpenError::Unknown if is_admin => {
            CloseReason(CloseCode::UnknownWorld, "no such world".into())
        }
        OpenError::Unknown | OpenError::Uninvited => {
            CloseReason(CloseCode::BadToken, "bad token".into())
        }
        OpenError::Unavailable(cause) => CloseReason(CloseCode::Unavailable, cause),
        OpenError::Elsewhere(address) => {
            METRICS.redirects.inc();
            CloseReason(CloseCode::Elsewhere, address)
        }
    })?;
    let world = guard.world.clone();
    tokio::select! {
        biased;
        cause = guard.closed() => Err(CloseReason(CloseCode::Unavailable, cause)),
        result = serve_member(id, connection, (hello, send, frames), &world, &service.worlds) => result,
    }
}

async fn serve_member(
    id: ClientId,
    connection: &Connection,
    (hello, send, frames): (Hello, SendStream, Frames),
    world: &World,
    worlds: &Worlds,
) -> Result<Infallible, CloseReason> {
    let has_presence = hello.subscription.has(wire::Subscription::PRESENCE);
    let is_server_admin = worlds.is_admin(hello.token.hashed());
    let servers = worlds.storage.servers();
    let (stream, member) =
        edits::EditStream::join(id, connection, &world.thread, hello, &servers).await?;
    tracing::debug!("{}: joined as {}", connection.remote_address(), member.role);
    let expiry = tokio::time::sleep(member.time_left.unwrap_or(std::time::Duration::MAX));
    let transfers = blobs::Transfers {
        connection: connection.clone(),
        member,
        is_revoked: stream.is_revoked.clone(),
        is_server_admin,
        storage: worlds.storage.clone(),
        world: world.thread.name.clone(),
        blobs: world.thread.blobs.clone(),
        uploads: world.uploads.clone(),
    };
    connection.set_receive_window(RECEIVE_WINDOW.into());
    let transfers_at_once = wire::BLOB_STREAMS * jarvig_transport::SMALL_UPLOADS;
    connection.set_max_concurrent_bi_streams((1 + transfers_at_once).into());
    tokio::select! {
        result = stream.run(send, frames) => result,
        result = blobs::serve(transfers) => result,
        () = expiry => Err(CloseReason(CloseCode::Expired, EXPIRED.into())),
        result = datagrams::serve(id, connection, has_presence, world) => result,
    }
}

async fn read_first_message(
    connection: &Connection,
) -> Result<(Option<ClientMessage>, SendStream, Frames), CloseReason> {
    let (send, stream) = connection.accept_bi().await.map_err(ended)?;
    let mut frames = Frames::new(stream);
    let first = frames.next(limits::HELLO_BYTES - 5, ClientMessage::decode);
    Ok((first.await?, send, frames))
}

/// A stream from a client, frame by frame.
struct Frames {
    stream: RecvStream,
    reader: FrameReader,
    /// Whether it has ended after a whole frame.
    has_finished: bool,
}

impl Frames {
    fn new(stream: RecvStream) -> Self {
        Self {
            stream,
            reader: FrameReader::default(),
            has_finished: false,
        }
    }

    /// The bytes that follow the last frame.
    fn unframed(&mut self) -> impl tokio::io::AsyncRead + Unpin {
        tokio::io::AsyncReadExt::chain(self.reader.remainder(), &mut self.stream)
    }

    async fn next<T>(
        &mut self,
        limit: usize,
        decode: impl FnOnce(wire::Frame<'_>) -> Result<T, WireError>,
    ) -> Result<T, CloseReason> {
        loop {
            if let Some(frame) = self.reader.next(limit).map_err(fault)? {
                return decode(frame).map_err(fault);
            }
            match self.stream.read_chunk(limit, true).await.map_err(ended)? {
                Some(chunk) => self.reader.push(&chunk.bytes),
                None if self.reader.remainder().is_empty() => {
                    self.has_finished = true;
                    return Err(ended("done"));
                }
                None => return Err(fault("the stream ends in the middle of a frame")),
            }
        }
    }
}
