//! The messages on the edit stream.

use jarvig_scene::Subscription;
use jarvig_schema::access::{AuditEvent, InviteSummary, Tool, User};
use jarvig_schema::history::{Checkpoint, Difference, HistoryFilter, HistoryHead, StepSummary};
use jarvig_schema::play::{Control, Run};
use jarvig_schema::prefab::InstanceReport;
use jarvig_schema::presence::{Colleague, Drag, PeerId};
use jarvig_schema::problems::Problems;
use jarvig_schema::{
    Answer, AssetUuid, Command, Content, EntityDetails, EntityReport, EntityUuid, ErrorKind,
    Refusal, Token, TypeRegistry, limits,
};
use serde::{Deserialize, Serialize};

use super::frame::framed;
use super::kinds::{client_kind, server_kind};
use super::update::unpack;
use super::{Frame, FrameReader, LobbyHello, Update, WireError, content, decode, encode};

/// A client's first message.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hello {
    /// The world to join.
    pub world: String,
    /// From the invite.
    pub token: Token,
    /// Random, and the same on every connection of one link: the scope of its request numbers.
    pub link: [u8; 16],
    /// What the user is working with.
    pub tool: Tool,
    /// What the client wants to be sent.
    pub subscription: Subscription,
}

/// The server's first message. A baseline follows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Welcome {
    /// Who the token says that the client is.
    pub user: User,
    /// Names this load of the world, within which subsystem ids hold.
    pub epoch: u64,
    /// The server's built-in types. The world's own come in updates.
    pub types: TypeRegistry,
    /// What it will be sent.
    pub subscription: Subscription,
    /// Where the world's history stands.
    pub history_head: HistoryHead,
    /// What the world is called now. The hello may have given a name that it once had.
    pub world: String,
}

/// Commands to apply as one step.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    /// Rises with each request of a link. A number that is sent again gets its first answer.
    pub number: u64,
    /// The link has seen the answers to all requests up to this one.
    pub confirmed: u64,
    /// What history calls the step. If it is empty, the server describes the commands.
    pub label: String,
    // Encoded apart, so that a command that does not decode costs one request, not the connection.
    #[serde(with = "serde_bytes")]
    commands: Vec<u8>,
}

impl Request {
    /// A request, unless it is past a limit.
    pub fn new(number: u64, label: &str, commands: &[Command]) -> Result<Self, Refusal> {
        let request = Self {
            number,
            confirmed: 0,
            label: label.to_owned(),
            commands: encode(commands),
        };
        request.check_limits()?;
        Ok(request)
    }

    /// The commands, unless they are past a limit or do not decode.
    pub fn commands(&self) -> Result<Vec<Command>, Refusal> {
        self.check_limits()?;
        decode(&self.commands).map_err(|error| {
            ErrorKind::InvalidValue.because(format!("the request cannot be read: {error}"))
        })
    }

    /// The size of the encoded commands.
    pub fn size(&self) -> usize {
        self.commands.len()
    }

    fn check_limits(&self) -> Result<(), Refusal> {
        let count = decode(&self.commands).unwrap_or(0);
        for (what, size, limit) in [
            ("bytes", self.commands.len(), limits::REQUEST_BYTES),
            ("commands", count, limits::STEP_ENTITIES),
            ("bytes in its label", self.label.len(), limits::NAME_BYTES),
        ] {
            if size > limit {
                let message = format!("the request has {size} {what}; the limit is {limit}");
                return Err(ErrorKind::LimitExceeded.because(message));
            }
        }
        Ok(())
    }
}

/// A message that is answered in order and never stored: mostly a read of authored state, at one
/// revision.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Query {
    /// Answered by [`QueryResult::Status`].
    Status,
    /// Answered by [`QueryResult::History`].
    History(HistoryFilter),
    /// Answered by [`QueryResult::Checkpoints`].
    Checkpoints,
    /// Compares the world with the checkpoint of this name. Answered by [`QueryResult::Diff`].
    Diff(String),
    /// For admins. Answered by [`QueryResult::Invites`].
    Invites,
    /// These entities, their descendants and the assets that they need, each once. Answered by
    /// [`QueryResult::Content`], as are the next two.
    Trees(Vec<EntityUuid>),
    /// Every entity and every asset.
    World,
    /// Every asset, and no entity.
    Assets,
    /// Takes part in the run. Answered by [`QueryResult::Played`].
    Play(Control),
    /// For admins. Answered by [`QueryResult::Audit`].
    Audit,
    /// Those of these entities that exist. Answered by [`QueryResult::Reports`], as are the next two.
    Existing(Vec<EntityUuid>),
    /// An entity, its parent, and so on upward.
    Lineage(EntityUuid),
    /// World Settings.
    Settings,
    /// The children of these entities. Answered by [`QueryResult::Uuids`], as is the next.
    Children(Vec<EntityUuid>),
    /// The entities whose MeshRenderer has one of these meshes, visible or not, mesh by mesh, up
    /// to this many.
    Showing(Vec<AssetUuid>, u32),
    /// The entities that match a [search](jarvig_schema::search), in the outliner's order.
    /// Answered by [`QueryResult::Uuids`].
    Find(String),
    /// Answered by [`QueryResult::Problems`].
    Problems,
    /// How an entity belongs to a prefab's instance. Answered by [`QueryResult::Instance`].
    Instance(EntityUuid),
    /// These assets and all that they need. Answered by [`QueryResult::Content`].
    AssetTrees(Vec<AssetUuid>),
    /// The roots of a prefab's instances, up to this many. Answered by [`QueryResult::Uuids`].
    Instances(AssetUuid, u32),
}

/// What a [`Query`] found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum QueryResult {
    /// The world in brief.
    Status(Status),
    /// Steps, newest first. Fewer than were asked for means that there are no more.
    History(Vec<StepSummary>),
    /// Every checkpoint, newest first.
    Checkpoints(Vec<Checkpoint>),
    /// What has changed since the checkpoint.
    Diff(Difference),
    /// Every invite, by name.
    Invites(Vec<InviteSummary>),
    /// Authored records. On the wire they come in pages ahead of the result, which is empty.
    Content(#[serde(deserialize_with = "jarvig_codec::heap::boxed")] Box<Content>),
    /// It is done, and the replica shows the world that the client is now in.
    Played,
    /// The latest [events](limits::AUDIT_EVENTS), newest first.
    Audit(Vec<AuditEvent>),
    /// Entities, in the order that the query gives.
    Reports(Vec<EntityReport>),
    /// Entities, by uuid alone.
    Uuids(Vec<EntityUuid>),
    /// What is probably a mistake.
    Problems(Problems),
    /// `None` for an entity that is neither a root nor a part.
    Instance(Option<InstanceReport>),
}

/// Which entities have been locked or unlocked.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LockChanges {
    /// Whether no entity is locked but those listed here.
    pub is_complete: bool,
    /// Entities by who locked them, or with no name if they are unlocked.
    pub groups: Vec<(Option<String>, Vec<EntityUuid>)>,
}

/// A world in brief.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Status {
    /// Rises with each request that changes the world.
    pub revision: u64,
    /// Rises with each request that changes a row.
    pub hierarchy_revision: u64,
    /// How many entities there are, drawn or not.
    pub entity_count: u64,
    /// The authored hash: equal for worlds of equal content and sibling order.
    pub hash: u128,
    /// Everyone who is connected, the asker included.
    pub users: Vec<User>,
}

/// What a client sends on the edit stream.
#[derive(Clone, Debug, PartialEq)]
pub enum ClientMessage {
    /// The first message.
    Hello(Hello),
    /// Answered by [`ServerMessage::Reply`].
    Request(Request),
    /// Replaces the set of entities whose details the server sends now, and as they change.
    Subscribe(Vec<EntityUuid>),
    /// Answered by [`ServerMessage::QueryResult`] with the same number.
    Query(u64, Query),
    /// A query that only a newer version knows, by its number. It is refused in its turn.
    UnknownQuery(u64),
    /// Asks for a new baseline.
    Resync,
    /// The link has every answer and will not be back.
    Goodbye,
    /// What colleagues are to see selected.
    Select(Vec<EntityUuid>),
    /// Ends the client's drag, and starts this one, unless [`ServerMessage::DragRefused`] follows.
    Drag(Option<Drag>),
    /// What colleagues are to see of a gesture, in place of the last.
    Sketch(Vec<u8>),
    /// In place of the first message. Answered by a [`LobbyReply`](super::LobbyReply).
    LobbyHello(LobbyHello),
}

impl ClientMessage {
    /// The frame.
    pub fn encode(&self) -> Vec<u8> {
        match self {
            Self::Hello(hello) => framed(client_kind::HELLO, hello),
            Self::Request(request) => framed(client_kind::REQUEST, request),
            Self::Subscribe(entities) => framed(client_kind::SUBSCRIBE, entities),
            Self::Query(number, query) => framed(client_kind::QUERY, &(number, query)),
            Self::UnknownQuery(number) => framed(client_kind::QUERY, &(number, u32::MAX)),
            Self::Resync => framed(client_kind::RESYNC, &()),
            Self::Goodbye => framed(client_kind::GOODBYE, &()),
            Self::Select(entities) => framed(client_kind::SELECT, entities),
            Self::Drag(drag) => framed(client_kind::DRAG, drag),
            Self::Sketch(sketch) => framed(client_kind::SKETCH, sketch),
            Self::LobbyHello(lobby_hello) => framed(client_kind::LOBBY_HELLO, lobby_hello),
        }
    }

    /// The message in a frame; `None` for a kind that this version does not know.
    pub fn decode(frame: Frame<'_>) -> Result<Option<Self>, WireError> {
        Ok(Some(match frame.kind {
            client_kind::HELLO => Self::Hello(frame.decode()?),
            client_kind::REQUEST => Self::Request(frame.decode()?),
            client_kind::SUBSCRIBE => Self::Subscribe(frame.decode()?),
            client_kind::QUERY => match frame.decode() {
                Ok((number, query)) => Self::Query(number, query),
                Err(_) => Self::UnknownQuery(frame.decode()?),
            },
            client_kind::RESYNC => Self::Resync,
            client_kind::GOODBYE => Self::Goodbye,
            client_kind::SELECT => Self::Select(frame.decode()?),
            client_kind::DRAG => Self::Drag(frame.decode()?),
            client_kind::SKETCH => Self::Sketch(frame.decode()?),
            client_kind::LOBBY_HELLO => Self::LobbyHello(frame.decode()?),
            _ => return Ok(None),
        }))
    }
}

/// What the server sends on the edit stream. Updates are encoded by
/// [`UpdateWriter`](super::UpdateWriter).
#[derive(Clone, Debug, PartialEq)]
pub enum ServerMessage {
    /// The first message.
    Welcome(Welcome),
    /// A baseline or a diff.
    Update(Box<Update>),
    /// The answer to the request with this number. It follows the update that holds its change.
    Reply(u64, Answer),
    /// Subscribed entities that are new to the subscription or have changed.
    Inspected(Vec<EntityDetails>),
    /// The answer to the query with this number.
    QueryResult(u64, Result<QueryResult, Refusal>),
    /// [`Query::Checkpoints`] would now give another answer.
    CheckpointsChanged,
    /// Locks have changed. None is known at the start of a connection.
    Locks(LockChanges),
    /// A colleague has come, or has changed their selection or their drag.
    Colleague(Colleague),
    /// A colleague has gone.
    Left(PeerId),
    /// The drag with this number was not started.
    DragRefused(u32, Refusal),
    /// The run has started, changed or ended. None is known at the start of a connection.
    Run(Option<Run>),
    /// The `HOST:PORT` of servers that share this one's worlds, for when it is gone.
    Servers(Vec<String>),
}

impl ServerMessage {
    /// The frame of a [`Self::Welcome`].
    pub fn encode_welcome(welcome: &Welcome) -> Vec<u8> {
        framed(server_kind::WELCOME, welcome)
    }

    /// The frame of a [`Self::Reply`].
    pub fn encode_reply(number: u64, answer: &Answer) -> Vec<u8> {
        framed(server_kind::REPLY, &(number, answer))
    }

    /// The frame of a [`Self::Inspected`].
    pub fn encode_inspected(entities: &[EntityDetails]) -> Vec<u8> {
        framed(server_kind::INSPECTED, entities)
    }

    /// The frame of a [`Self::CheckpointsChanged`].
    pub fn encode_checkpoints_changed() -> Vec<u8> {
        framed(server_kind::CHECKPOINTS_CHANGED, &())
    }

    /// The frame of a [`Self::Locks`].
    pub fn encode_locks(changes: &LockChanges) -> Vec<u8> {
        framed(server_kind::LOCKS, changes)
    }

    /// The frame of a [`Self::Colleague`].
    pub fn encode_colleague(colleague: &Colleague) -> Vec<u8> {
        framed(server_kind::COLLEAGUE, colleague)
    }

    /// The frame of a [`Self::Left`].
    pub fn encode_left(peer_id: PeerId) -> Vec<u8> {
        framed(server_kind::LEFT, &peer_id)
    }

    /// The frame of a [`Self::DragRefused`].
    pub fn encode_drag_refused(number: u32, refusal: &Refusal) -> Vec<u8> {
        framed(server_kind::DRAG_REFUSED, &(number, refusal))
    }

    /// The frame of a [`Self::Run`].
    pub fn encode_run(run: Option<&Run>) -> Vec<u8> {
        framed(server_kind::RUN, &run)
    }

    /// The frame of a [`Self::Servers`].
    pub fn encode_servers(addresses: &[String]) -> Vec<u8> {
        framed(server_kind::SERVERS, addresses)
    }

    /// The frame of a [`Self::QueryResult`].
    pub fn encode_query_result(number: u64, result: &Result<QueryResult, Refusal>) -> Vec<u8> {
        framed(server_kind::QUERY_RESULT, &(number, result))
    }
}

/// Turns the server's stream into messages, joining the pages of each update and each content.
#[derive(Debug, Default)]
pub struct ServerDecoder {
    frames: FrameReader,
    update: Update,
    content: Content,
    /// Whether a page of the content held what this version does not know.
    lacks_content: bool,
}

impl ServerDecoder {
    /// Takes the next bytes of the stream.
    pub fn push(&mut self, bytes: &[u8]) {
        self.frames.push(bytes);
    }

    /// The next message, once all of it has arrived.
    pub fn next_message(&mut self) -> Result<Option<ServerMessage>, WireError> {
        use ServerMessage as M;
        while let Some(frame) = self.frames.next(limits::FRAME_BYTES)? {
            return Ok(Some(match frame.kind {
                server_kind::WELCOME => M::Welcome(frame.decode()?),
                server_kind::REPLY => frame.decode().map(|(n, answer)| M::Reply(n, answer))?,
                server_kind::INSPECTED => M::Inspected(frame.decode()?),
                server_kind::CONTENT => {
                    self.lacks_content |= !content::read_page(&mut self.content, frame)?;
                    continue;
                }
                server_kind::QUERY_RESULT => {
                    let content = std::mem::take(&mut self.content);
                    match (frame.decode(), std::mem::take(&mut self.lacks_content)) {
                        (Ok((number, Ok(QueryResult::Content(_)))), false) => {
                            M::QueryResult(number, Ok(QueryResult::Content(content.into())))
                        }
                        (Ok((number, result)), false) => M::QueryResult(number, result),
                        _ => M::QueryResult(frame.decode()?, Err(Refusal::too_new("the answer"))),
                    }
                }
                server_kind::LOCKS => M::Locks(frame.decode()?),
                server_kind::COLLEAGUE => M::Colleague(frame.decode()?),
                server_kind::RUN => M::Run(frame.decode()?),
                server_kind::SERVERS => M::Servers(frame.decode()?),
                server_kind::LEFT => M::Left(frame.decode()?),
                server_kind::DRAG_REFUSED => frame.decode().map(|(n, r)| M::DragRefused(n, r))?,
                server_kind::CHECKPOINTS_CHANGED => M::CheckpointsChanged,
                server_kind::UPDATE | server_kind::PACKED_UPDATE => {
                    self.update.bytes += frame.size();
                    let complete = match frame.kind {
                        server_kind::UPDATE => self.update.read_page(frame.body)?,
                        _ => self.update.read_page(&unpack(frame.body)?)?,
                    };
                    if !complete {
                        continue;
                    }
                    M::Update(Box::new(std::mem::take(&mut self.update)))
                }
                _ => continue,
            }));
        }
        Ok(None)
    }
}

/// Why a connection was closed: its QUIC application error code. The reason phrase says more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CloseCode {
    /// The client is done, or the server is stopping.
    Done = 0,
    /// The token is unknown.
    BadToken = 1,
    /// The server has no world of that name.
    UnknownWorld = 2,
    /// The peer broke the protocol.
    Protocol = 3,
    /// The same link connected again.
    Replaced = 4,
    /// An admin has just revoked the token.
    Revoked = 5,
    /// Another server has the world. The reason is its `HOST:PORT`.
    Elsewhere = 6,
    /// The world cannot be served just now. Requests that have no answer may or may not have landed.
    Unavailable = 7,
    /// The invite's time is up.
    Expired = 8,
}

impl CloseCode {
    /// The code with this number, if this version knows it.
    pub fn from_number(number: u64) -> Option<Self> {
        let codes = [
            Self::Done,
            Self::BadToken,
            Self::UnknownWorld,
            Self::Protocol,
            Self::Replaced,
            Self::Revoked,
            Self::Elsewhere,
            Self::Unavailable,
            Self::Expired,
        ];
        codes.into_iter().find(|code| *code as u64 == number)
    }
}
