//! All that the editor asks of a world, and the link that provides it.

use std::any::Any;

use foldhash::HashMap;
use jarvig_link::{Event, Link, LinkState, RequestId};
use jarvig_protocol::snapshot::RenderSceneSnapshot;
use jarvig_protocol::wire::User;
use jarvig_protocol::{
    Answer, Command, EntityDetails, EntityUuid, OutlineDelta, Refusal, TypeRegistry,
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
}

/// A world at the other end of a link. Tests put a scripted one in its place.
pub trait WorldLink: Any {
    /// Takes in one message. Nothing that the other methods return changes in between.
    fn poll(&mut self) -> Option<News>;
    /// Queues commands as one step.
    fn request(&mut self, label: &str, commands: &[Command]) -> Result<Ticket, Refusal>;
    /// Chooses the entities whose details are kept current.
    fn subscribe(&mut self, entities: &[EntityUuid]);
    fn status(&self) -> Status;
    fn revision(&self) -> u64;
    fn snapshot(&self) -> &RenderSceneSnapshot;
    fn types(&self) -> &TypeRegistry;
    fn details(&self, entity: EntityUuid) -> Option<&EntityDetails>;
    fn user(&self) -> Option<&User>;
}

/// A world on a server.
pub struct ServerLink {
    link: Link,
    tickets: HashMap<RequestId, Ticket>,
    issued: u64,
}

impl ServerLink {
    pub fn new(link: Link) -> Self {
        Self {
            link,
            tickets: HashMap::default(),
            issued: 0,
        }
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
        self.issued += 1;
        self.tickets.insert(id, Ticket(self.issued));
        Ok(Ticket(self.issued))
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
                LinkState::Refused(cause) => Connection::Refused(cause.to_string()),
            },
            pending: self.link.pending(),
            longest_wait: self.link.longest_wait(),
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
}
