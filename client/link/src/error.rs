//! Why a link cannot do what it was asked.

use jarvig_protocol::{BlobHash, Refusal, limits, printable};

/// A failure of the connection or of a transfer. Its text is safe to print, and holds no token.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LinkError {
    /// Nothing answers at the invite's address.
    #[error("the server at {address} is unreachable: {cause}")]
    Unreachable {
        /// As the invite gives it.
        address: String,
        /// What was seen instead of an answer.
        cause: String,
    },
    /// The server is not the one that the invite names. It was told nothing.
    #[error("wrong key: the server at this address is not the one that made the invite")]
    WrongKey,
    /// The server does not know the invite's token.
    #[error("bad token: the server does not accept this invite, or no longer has its world")]
    BadToken,
    /// An admin revoked the invite while the link was connected.
    #[error("bad token: an admin has revoked this invite")]
    Revoked,
    /// The invite's time is up.
    #[error("bad token: this invite has expired")]
    Expired,
    /// The server has no world of this name.
    #[error("the server has no world named \"{}\"", printable(.0))]
    UnknownWorld(String),
    /// The two sides share no version of the protocol.
    #[error(
        "version mismatch: the server does not speak this client's protocol, jarvig/2: upgrade whichever of the two is older"
    )]
    Version,
    /// The server has as many connections as it allows.
    #[error(
        "the server is stopping, or is full: it has a limit of {} connections",
        limits::CONNECTIONS
    )]
    Full,
    /// The server answers, but cannot serve the world just now.
    #[error("the world is unavailable: {}", printable(.0))]
    Unavailable(String),
    /// A connection that worked has ended.
    #[error("the connection was lost: {}", printable(.0))]
    Lost(String),
    /// One side sent what the other cannot read.
    #[error("protocol error: {}", printable(.0))]
    Protocol(String),
    /// The server refused a read or a transfer.
    #[error("{}", printable(&.0.to_string()))]
    Refused(Refusal),
    /// A blocking call's request is queued among others that wait for consent, or behind them.
    #[error("the request is held, because {0}")]
    Held(crate::HoldReason),
    /// A blob arrived with bytes other than those that its hash stands for.
    #[error("the server's copy of blob {0} is damaged: it does not match its hash")]
    Damaged(BlobHash),
    /// This machine could not give the link a thread, a socket or random numbers.
    #[error("cannot start networking: {0}")]
    System(String),
}

impl LinkError {
    /// Whether connecting again may help.
    pub fn is_transient(&self) -> bool {
        matches!(
            self,
            Self::Unreachable { .. } | Self::Full | Self::Unavailable(_) | Self::Lost(_)
        )
    }

    pub(crate) fn system(error: impl std::fmt::Display) -> Self {
        Self::System(error.to_string())
    }
}

impl From<jarvig_protocol::wire::WireError> for LinkError {
    fn from(error: jarvig_protocol::wire::WireError) -> Self {
        Self::Protocol(error.to_string())
    }
}
