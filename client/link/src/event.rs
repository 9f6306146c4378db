//! What a link tells its owner.

use jarvig_protocol::wire::QueryResult;
use jarvig_protocol::{Answer, Refusal};

use crate::{Applied, LinkError, QueryId, RequestId};

/// How a link stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LinkState {
    /// The first attempt is under way.
    Connecting,
    /// The replica follows the server.
    Online,
    /// The link keeps trying, and keeps its requests.
    Offline(LinkError),
    /// Trying again cannot help, so the link has stopped.
    Refused(LinkError),
}

/// Something that has just happened to a link.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// The server has accepted the invite. A baseline follows.
    Connected,
    /// The connection ended, or could not be made. A cause is not repeated while it lasts.
    Disconnected(LinkError),
    /// The replica changed.
    Updated(Applied),
    /// A request was decided. The replica already holds its change.
    Answered(RequestId, Answer),
    /// A query was answered, at the revision that the replica now has.
    #[doc(hidden)]
    Found(QueryId, Box<Result<QueryResult, Refusal>>),
    /// Someone made or deleted a checkpoint.
    CheckpointsChanged,
    /// The details of subscribed entities arrived or changed.
    Inspected,
    /// The replica went wrong, which is a bug, and a new baseline is on its way.
    Fault(String),
    /// The link has taken over these requests, with their labels, from clients that ended before
    /// they had the answers. Each gets its [`Event::Answered`], ahead of any new request.
    Recovered(Vec<(RequestId, String)>),
    /// Requests wait for consent: see [`Link::held`](crate::Link::held).
    Held,
    /// The server lacks revisions that this link knew, as when it was started from a backup.
    Rewound {
        /// The last revision that the link knew.
        knew: u64,
        /// The last of those that the server has.
        shared: u64,
    },
    /// The queue on disk cannot be written or read, so edits may be lost. Show it to the user.
    QueueWarning(String),
    /// A colleague came, left, moved, or changed their selection or drag.
    #[doc(hidden)]
    Presence,
    /// Entities were locked or unlocked.
    LocksChanged,
    /// The server did not grant the present [drag](crate::Link::grab), which has ended.
    #[doc(hidden)]
    DragRefused(Refusal),
    /// The [run](crate::Replica::run) started, ended, was paused, or has other players.
    #[doc(hidden)]
    RunChanged,
    /// [Pawns](crate::Replica::pawn) came or moved.
    #[doc(hidden)]
    PawnsMoved,
}
