//! The lobby: requests that manage a server's worlds without joining one.

use jarvig_schema::{Refusal, Token};
use serde::{Deserialize, Serialize};

use super::frame::framed;
use super::kinds::server_kind;
use super::{Frame, WireError};

/// A connection's first and only message, in place of a [`Hello`](super::Hello).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LobbyHello {
    /// The server admin's.
    pub token: Token,
    /// What is wanted.
    pub request: LobbyRequest,
}

/// What a [`LobbyHello`] is for. Each is answered by a [`LobbyReply`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LobbyRequest {
    /// Lists every world, by name.
    ListWorlds,
    /// Makes a world, and lists it.
    CreateWorld {
        /// See [`check_world_name`](jarvig_schema::check_world_name).
        name: String,
        /// What it starts with, if not the server's choice.
        template: Option<String>,
    },
    /// Makes a world with another's content and history and none of its invites, and lists it.
    CopyWorld {
        /// The original.
        from: String,
        /// The copy.
        to: String,
    },
    /// Gives a world another name, and lists it.
    RenameWorld {
        /// The name that it has.
        from: String,
        /// The name that it gets.
        to: String,
    },
    /// Moves a world to the trash for [a while](jarvig_schema::limits::DELETED_WORLD_LIFE), and
    /// lists it.
    DeleteWorld(String),
    /// Brings back the world that was last deleted under this name, and lists it.
    UndeleteWorld(String),
    /// Lists the worlds that can be brought back.
    ListDeletedWorlds,
    /// Removes for good the worlds that were deleted under this name.
    PurgeWorld(String),
}

/// One of a server's worlds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorldSummary {
    /// As an invite gives it.
    pub name: String,
    /// The `HOST:PORT` of the server that has it loaded, if one has.
    pub server: Option<String>,
}

/// The answer to a [`LobbyHello`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LobbyReply(pub Result<Vec<WorldSummary>, Refusal>);

impl LobbyReply {
    /// The frame.
    pub fn encode(&self) -> Vec<u8> {
        framed(server_kind::LOBBY_REPLY, self)
    }

    /// The reply in a frame; `None` for a frame of another kind.
    pub fn decode(frame: Frame<'_>) -> Result<Option<Self>, WireError> {
        let is_one = frame.kind == server_kind::LOBBY_REPLY;
        is_one.then(|| frame.decode()).transpose()
    }
}
