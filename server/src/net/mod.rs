//! The QUIC endpoint, and who gets past it.

mod backup;
mod blobs;
mod datagrams;
mod edits;
mod relay;

use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;

use jarvig_protocol::presence;
use jarvig_protocol::wire::{self, ClientMessage, CloseCode, FrameReader, Hello, WireError};
use jarvig_protocol::{limits, printable};
use jarvig_transport::Tasks;
use quinn::crypto::rustls::QuicServerConfig;
use quinn::rustls::server::AlwaysResolvesServerRawPublicKeys;
use quinn::{Connection, Endpoint, EndpointConfig, Incoming, RecvStream, SendStream, rustls};
use quinn_proto::HashedConnectionIdGenerator;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};

use crate::authority::ClientId;
use crate::host::Host;
use crate::identity::Identity;
use crate::store::BackupSource;

/// How much a known client may have sent that the server has not read.
const RECEIVE_WINDOW: u32 = 8 << 20;
/// How many bytes of datagrams a connection may have waiting. Older ones give way.
const UNREAD_PULSES: usize = 2048;

/// What every connection is served from.
struct Service {
    identity: Identity,
    world: Host,
    backups: Arc<BackupSource>,
    relay: relay::Relay,
}

/// Why the server ends a connection.
struct Farewell(CloseCode, String);

impl Farewell {
    /// The connection is gone already, or the client is done with it.
    fn ended(cause: impl ToString) -> Self {
        Self(CloseCode::Done, cause.to_string())
    }

    fn fault(cause: impl ToString) -> Self {
        Self(CloseCode::Protocol, cause.to_string())
    }
}

impl From<WireError> for Farewell {
    fn from(error: WireError) -> Self {
        Self::fault(error)
    }
}

pub fn bind(address: SocketAddr, identity: &Identity) -> anyhow::Result<Endpoint> {
    #[expect(
        deprecated,
        reason = "it has no post-quantum key exchange, but is quinn's default"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let mut tls = rustls::ServerConfig::builder_with_provider(provider)
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .with_no_client_auth()
        .with_cert_resolver(Arc::new(AlwaysResolvesServerRawPublicKeys::new(
            identity.key(),
        )));
    tls.alpn_protocols = vec![wire::ALPN.to_vec()];
    tls.send_tls13_tickets = 0;

    // A stranger gets room for a hello and no more, until its token is checked.
    let mut transport = quinn::TransportConfig::default();
    transport
        .keep_alive_interval(Some(wire::KEEP_ALIVE))
        .max_idle_timeout(Some(wire::IDLE_TIMEOUT.try_into()?))
        .receive_window(limits::HELLO_BYTES.try_into()?)
        .max_concurrent_bidi_streams(1u8.into())
        .max_concurrent_uni_streams(0u8.into())
        .datagram_receive_buffer_size(Some(UNREAD_PULSES))
        .datagram_send_buffer_size(wire::DATAGRAM_BUFFER);
    let mut server = quinn::ServerConfig::with_crypto(Arc::new(QuicServerConfig::try_from(tls)?));
    server.transport_config(Arc::new(transport));

    let reset_key = ring::hmac::Key::new(ring::hmac::HMAC_SHA256, &identity.reset_key());
    let mut config = EndpointConfig::new(Arc::new(reset_key));
    let id_key = identity.connection_id_key();
    config.cid_generator(move || Box::new(HashedConnectionIdGenerator::from_key(id_key)));
    let socket = UdpSocket::bind(address)?;
    Ok(Endpoint::new(
        config,
        Some(server),
        socket,
        Arc::new(Tasks::current()),
    )?)
}

/// Serves connections until the endpoint is closed.
pub async fn accept(endpoint: &Endpoint, identity: Identity, world: Host, backups: BackupSource) {
    let service = Arc::new(Service {
        identity,
        world,
        backups: Arc::new(backups),
        relay: relay::Relay::default(),
    });
    tokio::select! {
        () = admit(endpoint, &service) => {}
        never = service.relay.run() => match never {},
    }
}

async fn admit(endpoint: &Endpoint, service: &Arc<Service>) {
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
            serve(ClientId(id), incoming, &service).await;
            drop(place);
        });
    }
}

async fn serve(id: ClientId, incoming: Incoming, service: &Service) {
    let (address, deadline) = (
        incoming.remote_address(),
        Instant::now() + limits::HELLO_TIME,
    );
    let connection = match timeout_at(deadline, incoming.into_future()).await {
        Ok(Ok(connection)) => connection,
        Ok(Err(error)) => {
            return tracing::debug!("{address}: no handshake: {}", printable(&error.to_string()));
        }
        Err(_) => return tracing::debug!("{address}: no handshake in time"),
    };
    let Farewell(code, reason) = match converse(id, &connection, deadline, service).await {
        Ok(never) => match never {},
        Err(farewell) => farewell,
    };
    match code {
        CloseCode::Done => tracing::debug!("{address}: left: {}", printable(&reason)),
        _ => tracing::warn!("{address}: sent away: {}", printable(&reason)),
    }
    connection.close((code as u32).into(), reason.as_bytes());
}

async fn converse(
    id: ClientId,
    connection: &Connection,
    deadline: Instant,
    service: &Service,
) -> Result<std::convert::Infallible, Farewell> {
    let (identity, world) = (&service.identity, &service.world);
    let late = |_| Farewell::ended(format!("no hello within {:?}", limits::HELLO_TIME));
    let (hello, send, frames) = timeout_at(deadline, greet(connection))
        .await
        .map_err(late)??;
    // Invites are to one world, so only the admin's token says anything about another.
    if hello.world != *world.name {
        return Err(
            match hello.token.hashed() == identity.admin_token().hashed() {
                true => Farewell(CloseCode::UnknownWorld, "no such world".into()),
                false => Farewell(CloseCode::BadToken, "bad token".into()),
            },
        );
    }
    let has_presence = hello.features & presence::FEATURE != 0;
    let (stream, role) = edits::EditStream::join(id, connection, world, hello).await?;
    tracing::debug!("{}: joined as {role}", connection.remote_address());
    connection.set_receive_window(RECEIVE_WINDOW.into());
    connection.set_max_concurrent_bi_streams((1 + wire::BLOB_STREAMS).into());
    tokio::select! {
        result = stream.run(send, frames) => result,
        result = blobs::serve(connection, role, service) => result,
        result = datagrams::serve(id, connection, has_presence, service) => result,
    }
}

async fn greet(connection: &Connection) -> Result<(Hello, SendStream, Frames), Farewell> {
    let (send, stream) = connection.accept_bi().await.map_err(Farewell::ended)?;
    let mut frames = Frames {
        stream,
        reader: FrameReader::default(),
    };
    match frames
        .next(limits::HELLO_BYTES - 5, ClientMessage::decode)
        .await?
    {
        Some(ClientMessage::Hello(hello)) => Ok((hello, send, frames)),
        _ => Err(Farewell::fault("the first message is not a hello")),
    }
}

/// A stream from a client, frame by frame.
struct Frames {
    stream: RecvStream,
    reader: FrameReader,
}

impl Frames {
    async fn next<T>(
        &mut self,
        limit: usize,
        decode: impl FnOnce(wire::Frame<'_>) -> Result<T, WireError>,
    ) -> Result<T, Farewell> {
        loop {
            if let Some(frame) = self.reader.next(limit)? {
                return Ok(decode(frame)?);
            }
            match self
                .stream
                .read_chunk(limit, true)
                .await
                .map_err(Farewell::ended)?
            {
                Some(chunk) => self.reader.push(&chunk.bytes),
                None if self.reader.remainder().is_empty() => return Err(Farewell::ended("done")),
                None => return Err(Farewell::fault("the stream ends in the middle of a frame")),
            }
        }
    }
}
