//! The bytes on a connection. `docs/contributing/protocol.md` describes them, and how they may grow.

mod content;
mod datagram;
mod entities;
mod frame;
mod kinds;
mod lobby;
mod message;
mod play;
mod transfer;
mod update;

pub use content::encode_content;
pub use datagram::{
    DATAGRAM_BUFFER, PRESENCE_INTERVAL, PRESENCE_REPEATS, decode_own_presence,
    decode_presence_updates, encode_own_presence, encode_presence_updates,
};
pub use entities::BaselineEntity;
pub use frame::{Frame, FrameReader};
pub use jarvig_codec::{WireError, decode, encode, encode_into, encoded_len};
pub use jarvig_scene::Subscription;
pub use jarvig_scene::digest::Section;
pub use jarvig_schema::access::{Role, Tool, User};
pub use lobby::{LobbyHello, LobbyReply, LobbyRequest, WorldSummary};
pub use message::{
    ClientMessage, CloseCode, Hello, LockChanges, Query, QueryResult, Request, ServerDecoder,
    ServerMessage, Status, Welcome,
};
pub use play::{decode_input_batch, decode_pawns, encode_input_batch, encode_pawns};
pub use transfer::{BackupPiece, BlobReply, BlobRequest};
pub use update::{Update, UpdateHeader, UpdateWriter};

use std::time::Duration;

/// The name of this wire version in the TLS handshake.
pub const ALPN: &[u8] = b"jarvig/2";
/// That of versions whose peers can only be told to upgrade.
pub const OUTDATED_ALPN: &[u8] = b"jarvig/1";
/// How often an idle connection shows that it is alive.
pub const KEEP_ALIVE: Duration = Duration::from_secs(1);
/// How long a connection may be silent before it counts as dead.
pub const IDLE_TIMEOUT: Duration = Duration::from_secs(3);
/// How many blob transfers one connection runs at once. Streams share one send window, so more
/// would starve the edit stream.
pub const BLOB_STREAMS: u32 = 4;
/// The priority of a blob's stream; the edit stream has 0.
pub const BLOB_PRIORITY: i32 = -1;
