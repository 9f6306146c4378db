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

/// The cryptography of every TLS connection.
pub fn tls_provider() -> Arc<CryptoProvider> {
    #[expect(
        deprecated,
        reason = "it has no post-quantum key exchange, but is quinn's default"
    )]
    Arc::new(quinn::rustls::crypto::ring::default_provider())
}
