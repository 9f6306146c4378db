//! How the server and the link both run QUIC. This is the product's inside: nothing here is kept
//! stable.

mod chunks;
mod pace;
mod tasks;

use std::sync::Arc;

use quinn::rustls::crypto::CryptoProvider;

pub use chunks::write_chunks;
pub use pace::Pacer;
pub use tasks::InlineRuntime;

/// The largest packet that a client sends to a server on its own machine, where each packet costs
/// more than its bytes do. quinn hands the system ten at once, which must fit in 64 KiB.
pub const LOOPBACK_PACKET_BYTES: u16 = 6500;
/// How many small uploads may take the place of one blob transfer. They spend most of their time
/// waiting for the server's disk, and little on the wire.
pub const SMALL_UPLOADS: u32 = 4;

/// The cryptography of every TLS connection.
pub fn tls_provider() -> Arc<CryptoProvider> {
    #[expect(
        deprecated,
        reason = "it has no post-quantum key exchange, but is quinn's default"
    )]
    Arc::new(quinn::rustls::crypto::ring::default_provider())
}
