//! Opening a QUIC connection to a server whose key an invite names.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use jarvig_protocol::{Invite, KeyFingerprint, printable, wire};
use jarvig_transport::{InlineRuntime, LOOPBACK_PACKET_BYTES, tls_provider};
use quinn::crypto::rustls::QuicClientConfig;
use quinn::rustls::client::danger::{
    HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier,
};
use quinn::rustls::crypto::{CryptoProvider, verify_tls13_signature_with_raw_key};
use quinn::rustls::pki_types::{CertificateDer, ServerName, SubjectPublicKeyInfoDer, UnixTime};
use quinn::rustls::{self, AlertDescription, DigitallySignedStruct, SignatureScheme};
use quinn::{
    Connection, ConnectionError, Endpoint, MtuDiscoveryConfig, TransportConfig, TransportErrorCode,
};
use tokio::task::JoinSet;

use crate::LinkError;

/// Sets how soon a lost first packet is sent again: quinn's own guess makes that a second.
const ASSUMED_ROUND_TRIP: Duration = Duration::from_millis(100);
/// So coarse that two probes find the largest packet for a server on this machine.
const LOOPBACK_PROBE_STEP: u16 = 2000;
/// Room for a few presence updates: more would only be late.
const STALE_PRESENCE_UPDATES: usize = 2048;

/// How long each of an invite's servers is waited for before the next is tried beside it.
const HEAD_START: Duration = Duration::from_millis(250);

/// A connection, and the address that was dialled for it.
pub(super) struct Dialed {
    pub connection: Connection,
    pub address: String,
}

/// Reaches one of the invite's servers, and the first if that answers. Only the first can refuse
/// for good: the others' addresses may have changed hands.
pub(super) async fn any(invite: &Invite) -> Result<Dialed, LinkError> {
    // So that the worlds of a dead server do not all go to the same one.
    let mut others = invite.others.clone();
    others.sort_by_cached_key(|_| getrandom::u32().unwrap_or(0));
    let mut attempts = JoinSet::new();
    for (turn, other) in (1..).zip(others) {
        let other = at(invite, other);
        attempts.spawn(async move {
            tokio::time::sleep(HEAD_START * turn).await;
            dial(&other).await
        });
    }
    let other = async move {
        loop {
            if let Ok(Ok(dialed)) = attempts.join_next().await? {
                return Some(dialed);
            }
        }
    };
    let mut other = Box::pin(other);
    let mut first = Box::pin(dial(invite));
    tokio::select! {
        result = &mut first => match result {
            Err(cause) => other.await.ok_or(cause),
            dialed => dialed,
        },
        dialed = &mut other => match dialed {
            Some(dialed) => Ok(dialed),
            None => first.await,
        },
    }
}

/// Reaches the server that another has named as having the world.
pub(super) async fn redirected(invite: &Invite, address: &str) -> Result<Dialed, LinkError> {
    let parsed = Invite::parse_address(address).map_err(|why| LinkError::Protocol(why.into()))?;
    let away = |cause| LinkError::Unavailable(format!("it is on {address}, and {cause}"));
    dial(&at(invite, parsed)).await.map_err(away)
}

fn at(invite: &Invite, (host, port): (String, u16)) -> Invite {
    Invite {
        host,
        port,
        ..invite.clone()
    }
}

/// Tries all of the host's addresses at once, and keeps the first that answers with the right key.
async fn dial(invite: &Invite) -> Result<Dialed, LinkError> {
    let addresses = tokio::net::lookup_host((invite.host.as_str(), invite.port)).await;
    let addresses = addresses.map_err(|error| unreachable(invite, error))?;
    let mut attempts: JoinSet<_> = addresses.map(|at| attempt(invite.clone(), at)).collect();
    let mut failure = no_answer(invite);
    while let Some(result) = attempts.join_next().await {
        match result.map_err(LinkError::system)? {
            Ok(dialed) => return Ok(dialed),
            // Any answer says more than silence.
            Err(cause) if matches!(failure, LinkError::Unreachable { .. }) => failure = cause,
            Err(_) => {}
        }
    }
    Err(failure)
}

async fn attempt(invite: Invite, address: SocketAddr) -> Result<Dialed, LinkError> {
    // Not every system lets an IPv6 socket reach an IPv4 address in that guise.
    let address = match address.ip().to_canonical() {
        ip if ip.is_ipv4() => SocketAddr::new(ip, address.port()),
        _ => address,
    };
    let local: SocketAddr = match address {
        SocketAddr::V4(_) => (Ipv4Addr::UNSPECIFIED, 0).into(),
        SocketAddr::V6(_) => (Ipv6Addr::UNSPECIFIED, 0).into(),
    };
    let runtime = Arc::new(InlineRuntime::current());
    let endpoint = UdpSocket::bind(local)
        .and_then(|socket| Endpoint::new(Default::default(), None, socket, runtime));
    let endpoint = endpoint.map_err(|error| unreachable(&invite, error))?;
    let pin = Arc::new(PinnedKey {
        key: invite.key,
        provider: tls_provider(),
        mismatch: AtomicBool::new(false),
    });
    let config = config(pin.clone(), address).map_err(LinkError::system)?;
    let connecting = endpoint.connect_with(config, address, "jarvig");
    let connecting = connecting.map_err(|error| unreachable(&invite, error))?;
    let no_common_version =
        TransportErrorCode::crypto(AlertDescription::NoApplicationProtocol.into());
    let connection = connecting.await.map_err(|error| match error {
        _ if pin.mismatch.load(Ordering::Relaxed) => LinkError::WrongKey,
        ConnectionError::TimedOut => no_answer(&invite),
        ConnectionError::VersionMismatch => LinkError::Version,
        ConnectionError::ConnectionClosed(close) => match close.error_code {
            code if code == no_common_version => LinkError::Version,
            TransportErrorCode::CONNECTION_REFUSED => LinkError::Full,
            _ => unreachable(&invite, ConnectionError::ConnectionClosed(close)),
        },
        other => unreachable(&invite, other),
    })?;
    Ok(Dialed {
        connection,
        address: invite.address(),
    })
}

fn config(
    pin: Arc<PinnedKey>,
    server: SocketAddr,
) -> Result<quinn::ClientConfig, Box<dyn std::error::Error>> {
    let mut tls = rustls::ClientConfig::builder_with_provider(pin.provider.clone())
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .dangerous()
        .with_custom_certificate_verifier(pin)
        .with_no_client_auth();
    tls.alpn_protocols = vec![wire::ALPN.to_vec()];
    let mut transport = TransportConfig::default();
    transport
        .keep_alive_interval(Some(wire::KEEP_ALIVE))
        .max_idle_timeout(Some(wire::IDLE_TIMEOUT.try_into()?))
        .initial_rtt(ASSUMED_ROUND_TRIP)
        .datagram_receive_buffer_size(Some(wire::DATAGRAM_BUFFER))
        .datagram_send_buffer_size(STALE_PRESENCE_UPDATES)
        .max_concurrent_bidi_streams(0u8.into())
        .max_concurrent_uni_streams(0u8.into());
    if server.ip().is_loopback() {
        let mut discovery = MtuDiscoveryConfig::default();
        (discovery.upper_bound(LOOPBACK_PACKET_BYTES)).minimum_change(LOOPBACK_PROBE_STEP);
        transport.mtu_discovery_config(Some(discovery));
    }
    let mut config = quinn::ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls)?));
    config.transport_config(Arc::new(transport));
    Ok(config)
}

pub(super) fn no_answer(invite: &Invite) -> LinkError {
    unreachable(invite, "no answer (is it running, and is UDP blocked?)")
}

fn unreachable(invite: &Invite, cause: impl std::fmt::Display) -> LinkError {
    LinkError::Unreachable {
        address: invite.address(),
        cause: printable(&cause.to_string()).into_owned(),
    }
}

/// Trusts one raw public key (RFC 7250), and no certificate authority.
#[derive(Debug)]
struct PinnedKey {
    key: KeyFingerprint,
    provider: Arc<CryptoProvider>,
    mismatch: AtomicBool,
}

impl PinnedKey {
    fn reject(&self) -> rustls::Error {
        self.mismatch.store(true, Ordering::Relaxed);
        rustls::CertificateError::ApplicationVerificationFailure.into()
    }
}

impl ServerCertVerifier for PinnedKey {
    fn verify_server_cert(
        &self,
        key: &CertificateDer<'_>,
        _intermediates: &[CertificateDer<'_>],
        _name: &ServerName<'_>,
        _ocsp: &[u8],
        _now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        match KeyFingerprint::of(key) == self.key {
            true => Ok(ServerCertVerified::assertion()),
            false => Err(self.reject()),
        }
    }

    fn verify_tls12_signature(
        &self,
        _message: &[u8],
        _key: &CertificateDer<'_>,
        _signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Err(rustls::PeerIncompatible::Tls13RequiredForQuic.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        key: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let key = SubjectPublicKeyInfoDer::from(key.as_ref());
        let algorithms = &self.provider.signature_verification_algorithms;
        verify_tls13_signature_with_raw_key(message, &key, signature, algorithms)
            .map_err(|_| self.reject())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        vec![SignatureScheme::ED25519]
    }

    fn requires_raw_public_keys(&self) -> bool {
        true
    }
}
