//! All that the editor asks of a world, and the link that provides it.

use std::any::Any;

use foldhash::HashMap;
use jarvig_link::{Blobs, Event, Link, LinkError, LinkState, RequestId};
use jarvig_protocol::components::Transform;
use jarvig_protocol::history::Standing;
use jarvig_protocol::play::{Pawn, PawnId, PawnInput, Run};
use jarvig_protocol::presence::{Colleague, DragDelta, Viewpoint};
use jarvig_protocol::snapshot::RenderSceneSnapshot;
use jarvig_protocol::terrain::Heights;
use jarvig_protocol::wire::{Query, QueryResult, User};
use jarvig_protocol::{
    Answer, Command, EntityDetails, EntityUuid, FrameId, Invite, OutlineDelta, Refusal,
    TypeRegistry,
};

use super::model::status::{Connection, Status};

/// Names a request until it is answered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ticket(pub u64);

/// Something that the editor has to follow.
#[derive(Debug)]
pub enum News {
    Connected,
    /// With the cause.
    Disconnected(String),
    /// The snapshot has changed, and so have these rows. A baseline lists every row.
    Updated {
        baseline: bool,
        rows: OutlineDelta,
    },
    Answered(Ticket, Answer),
    /// The details of subscribed entities arrived or changed.
    Inspected,
    Fault(String),
    /// The answer to the oldest query.
    Found(Box<Result<QueryResult, Refusal>>),
    CheckpointsChanged,
    /// Requests that an earlier editor left unanswered, with their labels. Their answers follow.
    Recovered(Vec<(Ticket, String)>),
    /// Requests wait for consent.
    Held,
    /// The server has none of the revisions after `shared`.
    Rewound {
        knew: u64,
        shared: u64,
    },
    /// The queue on disk is out of order. With the cause.
    QueueFailed(String),
    /// A colleague came, left, moved, or changed their selection or drag.
    Presence,
    LocksChanged,
    /// The server did not grant the present drag, which has ended.
    DragRefused(Refusal),
    /// The run started, ended, was paused, or has other players.
    RunChanged,
}

/// A colleague, as last heard of.
#[derive(Clone, Copy, Debug)]
pub struct Peer<'a> {
    pub colleague: &'a Colleague,
    pub viewpoint: Option<Viewpoint>,
    /// How far their drag has come.
    pub delta: Option<DragDelta>,
}

/// Requests that are not sent until the user says so.
#[derive(Clone, Debug)]
pub struct Held {
    pub reason: String,
    /// Oldest first, with their labels.
    pub requests: Vec<(Ticket, String)>,
}

/// A world at the other end of a link. Tests put a scripted one in its place.
pub trait WorldLink: Any {
    /// Takes in one message. Nothing that the other methods return changes in between.
    fn poll(&mut self) -> Option<News>;
    /// Queues commands as one step.
    fn request(&mut self, label: &str, commands: &[Command]) -> Result<Ticket, Refusal>;
    /// Chooses the entities whose details are kept current.
    fn subscribe(&mut self, entities: &[EntityUuid]);
    /// Queues a query. Queries are answered in order, also across a reconnect.
    fn ask(&mut self, query: Query);
    fn held(&self) -> Option<Held>;
    fn send_held(&mut self);
    /// Each held request is answered with a refusal.
    fn discard_held(&mut self);
    fn standing(&self) -> Option<&Standing>;
    fn status(&self) -> Status;
    fn revision(&self) -> u64;
    fn snapshot(&self) -> &RenderSceneSnapshot;
    fn types(&self) -> &TypeRegistry;
    fn details(&self, entity: EntityUuid) -> Option<&EntityDetails>;
    fn user(&self) -> Option<&User>;
    /// Oldest first.
    fn colleagues(&self) -> Vec<Peer<'_>>;
    fn locked_by(&self, entity: EntityUuid) -> Option<&str>;
    /// In no particular order.
    fn locked(&self) -> Box<dyn Iterator<Item = EntityUuid> + '_>;
    fn show_selection(&mut self, entities: &[EntityUuid]);
    fn show_viewpoint(&mut self, viewpoint: Viewpoint);
    /// Starts a drag, which holds unless [`News::DragRefused`] follows.
    fn grab(&mut self, entities: Vec<EntityUuid>, copies: bool) -> Result<(), Refusal>;
    fn drag(&mut self, delta: DragDelta);
    /// Ends the drag. The request that saves it must have been made.
    fn release(&mut self);
    /// Shows frames at these poses, and all others at their own, until the next baseline.
    fn preview(&mut self, poses: Vec<(FrameId, Transform)>);
    /// Likewise for terrains. Of two for one terrain, the later counts.
    fn preview_heights(&mut self, heights: Vec<(EntityUuid, Heights)>);
    fn run(&self) -> Option<&Run>;
    /// As the server last had it.
    fn pawn(&self, id: PawnId) -> Option<&Pawn>;
    /// Says whether the input is on its way.
    fn steer(&mut self, input: PawnInput) -> bool;
    /// Only a world on a server has these three.
    fn blobs(&self) -> Option<&Blobs>;
    fn invite(&self) -> Option<&Invite>;
    /// The address of the one that has it, or that last had it.
    fn server(&self) -> Option<String>;
}

/// A world on a server.
pub struct ServerLink {
    link: Link,
    invite: Invite,
    tickets: HashMap<RequestId, Ticket>,
    issued: u64,
    queue_has_failed: bool,
}

impl ServerLink {
    /// The link must have a durable queue.
    pub fn new(link: Link, invite: Invite) -> Self {
        Self {
            link,
            invite,
            tickets: HashMap::default(),
            issued: 0,
            queue_has_failed: false,
        }
    }

    fn issue(&mut self, id: RequestId) -> Ticket {
        self.issued += 1;
        self.tickets.insert(id, Ticket(self.issued));
        Ticket(self.issued)
    }

    fn translate(&mut self, event: Event) -> Option<News> {
        Some(match event {
            Event::Connected => News::Connected,
            Event::Disconnected(cause) => News::Disconnected(cause.to_string()),
            Event::Updated(applied) => News::Updated {
                baseline: applied.baseline,
                rows: applied.outline,
            },
            Event::Answered(id, answer) => News::Answered(self.tickets.remove(&id)?, answer),
            Event::Inspected => News::Inspected,
            Event::Fault(cause) => News::Fault(cause),
            Event::Found(_, result) => News::Found(result),
            Event::CheckpointsChanged => News::CheckpointsChanged,
            Event::Recovered(requests) => {
                let adopt = |(id, label)| (self.issue(id), label);
                News::Recovered(requests.into_iter().map(adopt).collect())
            }
            Event::Held => News::Held,
            Event::Rewound { knew, shared } => News::Rewound { knew, shared },
            Event::QueueWarning(cause) => {
                self.queue_has_failed = true;
                News::QueueFailed(cause)
            }
            Event::Presence => News::Presence,
            Event::LocksChanged => News::LocksChanged,
            Event::DragRefused(refusal) => News::DragRefused(refusal),
            Event::RunChanged => News::RunChanged,
            _ => return None,
        })
    }
}

impl WorldLink for ServerLink {
    fn poll(&mut self) -> Option<News> {
        loop {
            let event = self.link.poll()?;
            if let Some(news) = self.translate(event) {
                return Some(news);
            }
        }
    }

    fn request(&mut self, label: &str, commands: &[Command]) -> Result<Ticket, Refusal> {
        let id = self.link.request(label, commands)?;
        Ok(self.issue(id))
    }

    fn ask(&mut self, query: Query) {
        self.link.ask(query);
    }

    fn held(&self) -> Option<Held> {
        let hold = self.link.held()?;
        let ticketed = |(id, label): &(_, String)| Some((*self.tickets.get(id)?, label.clone()));
        Some(Held {
            reason: hold.reason.to_string(),
            requests: hold.requests.iter().filter_map(ticketed).collect(),
        })
    }

    fn send_held(&mut self) {
        self.link.send_held();
    }

    fn discard_held(&mut self) {
        self.link.discard_held();
    }

    fn standing(&self) -> Option<&Standing> {
        self.link.replica().standing()
    }

    fn subscribe(&mut self, entities: &[EntityUuid]) {
        self.link.subscribe(entities.to_vec());
    }

    fn status(&self) -> Status {
        Status {
            connection: match self.link.state() {
                LinkState::Connecting => Connection::Connecting,
                LinkState::Online => Connection::Online,
                LinkState::Offline(cause) => Connection::Offline(cause.to_string()),
                LinkState::Refused(LinkError::Revoked) => Connection::Revoked,
                LinkState::Refused(cause) => Connection::Refused(cause.to_string()),
            },
            pending: self.link.pending(),
            longest_wait: self.link.longest_wait(),
            is_held: self.link.held().is_some(),
            is_durable: !self.queue_has_failed,
        }
    }

    fn revision(&self) -> u64 {
        self.link.replica().revision()
    }

    fn snapshot(&self) -> &RenderSceneSnapshot {
        self.link.replica().snapshot()
    }

    fn types(&self) -> &TypeRegistry {
        self.link.replica().types()
    }

    fn details(&self, entity: EntityUuid) -> Option<&EntityDetails> {
        self.link.replica().details(entity)
    }

    fn user(&self) -> Option<&User> {
        self.link.replica().user()
    }

    fn colleagues(&self) -> Vec<Peer<'_>> {
        let peers = self.link.replica().colleagues().map(|it| Peer {
            colleague: &it.colleague,
            viewpoint: it.viewpoint,
            delta: it.delta,
        });
        peers.collect()
    }

    fn locked_by(&self, entity: EntityUuid) -> Option<&str> {
        self.link.replica().locked_by(entity)
    }

    fn locked(&self) -> Box<dyn Iterator<Item = EntityUuid> + '_> {
        Box::new(self.link.replica().locked())
    }

    fn show_selection(&mut self, entities: &[EntityUuid]) {
        self.link.show_selection(entities);
    }

    fn show_viewpoint(&mut self, viewpoint: Viewpoint) {
        self.link.show_viewpoint(viewpoint);
    }

    fn grab(&mut self, entities: Vec<EntityUuid>, copies: bool) -> Result<(), Refusal> {
        self.link.grab(entities, copies)
    }

    fn drag(&mut self, delta: DragDelta) {
        self.link.drag(delta);
    }

    fn release(&mut self) {
        self.link.release();
    }

    fn preview(&mut self, poses: Vec<(FrameId, Transform)>) {
        self.link.preview(poses);
    }

    fn preview_heights(&mut self, heights: Vec<(EntityUuid, Heights)>) {
        self.link.preview_heights(heights);
    }

    fn run(&self) -> Option<&Run> {
        self.link.replica().run()
    }

    fn pawn(&self, id: PawnId) -> Option<&Pawn> {
        self.link.replica().pawn(id)
    }

    fn steer(&mut self, input: PawnInput) -> bool {
        self.link.steer(input)
    }

    fn blobs(&self) -> Option<&Blobs> {
        Some(self.link.blobs())
    }

    fn invite(&self) -> Option<&Invite> {
        Some(&self.invite)
    }

    fn server(&self) -> Option<String> {
        Some(self.link.server())
    }
}
