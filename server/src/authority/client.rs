//! What one connection is owed, and how a slow one is kept from costing more and more.
//!
//! A client that keeps up gets every update as it is published. One whose backlog passes a limit
//! gets nothing more until it has drained, and then one diff from the view at which it stopped.
//! One that joins or leaves a run gets such a diff too, between the world and the run's copy.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use foldhash::HashSet;
use jarvig_protocol::wire::{CloseCode, Query, Role, ServerMessage, Subscription, User, Welcome};
use jarvig_protocol::{EntityDetails, EntityUuid, Refusal, limits};
use jarvig_world::{EngineSession, SceneWorld, WorldView};

use super::presence::PeerPresence;
use crate::journal::{LinkKey, Locks};

pub(super) const BACKLOG_BYTES: usize = 4 << 20;
/// So few that even the largest entities fit in a frame.
const INSPECTED_PER_FRAME: usize = 64;

/// What to write on a connection, in order.
pub enum Outgoing {
    Frames(Vec<Bytes>),
    /// The update between two views, to be encoded off the world's thread.
    CatchUp {
        from: Option<Box<WorldView>>,
        to: Box<WorldView>,
    },
    /// Frames that take a read of the disk or of a view, to be made off the world's thread.
    Later(Box<dyn FnOnce() -> Vec<u8> + Send>),
    /// To be answered with [`Input::Drained`](super::Input::Drained).
    Marker,
}

impl Outgoing {
    /// About how much memory it holds while it waits. A client has one catch-up at most.
    pub fn cost(&self) -> usize {
        match self {
            Self::Frames(frames) => frames.iter().map(|frame| frame.len() + 128).sum(),
            Self::Later(_) => BACKLOG_BYTES / 4,
            Self::CatchUp { .. } | Self::Marker => 0,
        }
    }
}

/// Who a token belongs to.
pub struct Admission {
    pub name: Arc<str>,
    pub role: Role,
    /// How soon the connection must end, if the invite expires.
    pub time_left: Option<Duration>,
}

/// The authority's end of a connection. Nothing here may block.
pub trait Peer: Send {
    /// The token is good. This comes before anything is sent.
    fn admit(&mut self, _admission: Admission) {}
    fn send(&mut self, outgoing: Outgoing);
    /// The sum of the [costs](Outgoing::cost) of what is not yet written.
    fn backlog(&self) -> usize;
    fn close(&self, code: CloseCode, reason: &str);
}

/// A query's number, and the query or why it is to be refused in its turn.
pub(super) type Read = (u64, Result<Query, Refusal>);

enum Feed {
    Live,
    Behind {
        /// What the client has once it has drained; without a view, it needs a baseline.
        has: Option<Box<WorldView>>,
        drained: bool,
    },
}

pub(super) struct Client {
    pub user: User,
    pub link: LinkKey,
    /// What its updates hold.
    pub subscription: Subscription,
    /// The number of the link's latest request that has been carried out or refused.
    pub decided: u64,
    pub presence: Option<PeerPresence>,
    peer: Box<dyn Peer>,
    feed: Feed,
    /// What it is shown in place of the world, while it plays.
    copy: Option<Arc<WorldView>>,
    /// The latest news of the run, held while it is behind.
    untold_run: Option<Bytes>,
    /// What this commit has for the peer.
    frames: Vec<Bytes>,
    /// Replies that must follow the update that the client is yet to get.
    held_replies: Vec<Bytes>,
    reads: VecDeque<Read>,
    has_old_checkpoints: bool,
    pub has_old_locks: bool,
    inspected: HashSet<EntityUuid>,
    /// Those of them that have changed while the client was behind.
    outdated: HashSet<EntityUuid>,
    /// The entities that it has asked to inspect, until that is acted on.
    wants_inspected: Option<HashSet<EntityUuid>>,
}

impl Client {
    pub fn new(welcome: Welcome, link: LinkKey, mut peer: Box<dyn Peer>) -> Self {
        let frame = ServerMessage::encode_welcome(&welcome);
        peer.send(Outgoing::Frames(vec![frame.into()]));
        Self {
            user: welcome.user,
            subscription: welcome.subscription.of_world(),
            link,
            decided: welcome.history_head.decided,
            peer,
            feed: Feed::Behind {
                has: None,
                drained: true,
            },
            copy: None,
            untold_run: None,
            frames: Vec::new(),
            held_replies: Vec::new(),
            reads: VecDeque::new(),
            has_old_checkpoints: false,
            has_old_locks: false,
            presence: None,
            inspected: HashSet::default(),
            outdated: HashSet::default(),
            wants_inspected: None,
        }
    }

    pub fn close(&self, code: CloseCode, reason: &str) {
        self.peer.close(code, reason);
    }

    pub fn is_live(&self) -> bool {
        matches!(self.feed, Feed::Live)
    }

    pub fn is_playing(&self) -> bool {
        self.copy.is_some()
    }

    /// Takes a live client to a run's copy of the world, or with none back to the world.
    pub fn show(&mut self, session: &EngineSession, copy: Option<Arc<WorldView>>) {
        self.send_frames();
        self.fall_behind(Some(self.view(session)));
        self.outdated.clone_from(&self.inspected);
        self.copy = copy;
    }

    fn view(&self, session: &EngineSession) -> Box<WorldView> {
        let view = (self.copy.as_deref().cloned()).unwrap_or_else(|| session.view());
        Box::new(view.narrowed(self.subscription))
    }

    pub fn run_changed(&mut self, frame: Bytes) {
        match self.feed {
            Feed::Live => self.push(frame),
            Feed::Behind { .. } => self.untold_run = Some(frame),
        }
    }

    pub fn is_inspecting(&self) -> bool {
        !self.inspected.is_empty()
    }

    pub fn drained(&mut self) {
        if let Feed::Behind { drained, .. } = &mut self.feed {
            *drained = true;
        }
    }

    /// The baseline waits for the backlog, so that asking again and again piles up no views.
    pub fn resync(&mut self) {
        match &mut self.feed {
            Feed::Behind { has, .. } => *has = None,
            Feed::Live => self.fall_behind(None),
        }
    }

    pub fn subscribe(&mut self, entities: Vec<EntityUuid>) -> Result<(), String> {
        let limit = limits::INSPECTED_ENTITIES;
        if entities.len() > limit {
            return Err(format!(
                "a subscription is over the limit of {limit} entities"
            ));
        }
        let wanted: HashSet<_> = entities.into_iter().collect();
        // The client has dropped the others, even if it asks for them again before the commit.
        self.inspected.retain(|uuid| wanted.contains(uuid));
        self.outdated.retain(|uuid| wanted.contains(uuid));
        self.wants_inspected = Some(wanted);
        Ok(())
    }

    pub fn queue_read(&mut self, read: Read) -> Result<(), String> {
        if self.reads.len() == limits::QUERY_WINDOW {
            let limit = limits::QUERY_WINDOW;
            return Err(format!(
                "too many queries are open at once: the limit is {limit}"
            ));
        }
        self.reads.push_back(read);
        Ok(())
    }

    /// A read that can be answered now, with the client at the world's revision.
    pub fn next_read(&mut self) -> Option<Read> {
        self.is_live().then(|| self.reads.pop_front()).flatten()
    }

    /// The most that a client which has fallen behind can have seen.
    pub fn revision_had(&self) -> Option<u64> {
        match &self.feed {
            Feed::Live => self.copy.as_ref().map(|view| view.counters().revision),
            Feed::Behind { has, .. } => {
                Some(has.as_ref().map_or(0, |view| view.counters().revision))
            }
        }
    }

    pub fn checkpoints_changed(&mut self) {
        match self.feed {
            Feed::Live => self.push(ServerMessage::encode_checkpoints_changed().into()),
            Feed::Behind { .. } => self.has_old_checkpoints = true,
        }
    }

    pub fn locks_changed(&mut self, frame: &Bytes) {
        match self.feed {
            _ if !self.subscription.has(Subscription::ROWS) => {}
            Feed::Live => self.push(frame.clone()),
            Feed::Behind { .. } => self.has_old_locks = true,
        }
    }

    /// The next [`Self::flush`] counts it towards the backlog.
    pub fn push_later(&mut self, frame: Box<dyn FnOnce() -> Vec<u8> + Send>) {
        self.send_frames();
        self.peer.send(Outgoing::Later(frame));
    }

    pub fn push(&mut self, frame: Bytes) {
        self.frames.push(frame);
    }

    pub fn push_update(&mut self, subscription: Subscription, page: &Bytes) {
        if self.subscription == subscription && self.is_live() && !self.is_playing() {
            self.push(page.clone());
        }
    }

    pub fn push_reply(&mut self, frame: Vec<u8>) -> Result<(), &'static str> {
        // One more is the answer to the query that made it fall behind.
        if !self.is_live() && self.held_replies.len() > limits::REQUEST_WINDOW {
            return Err("requests confirm answers that have not been sent");
        }
        self.push_after_update(frame.into());
        Ok(())
    }

    pub fn push_after_update(&mut self, frame: Bytes) {
        match self.feed {
            Feed::Live => self.push(frame),
            Feed::Behind { .. } => self.held_replies.push(frame),
        }
    }

    pub fn refresh_inspected(&mut self, touched: &HashSet<EntityUuid>, world: &SceneWorld) {
        let changed = self.inspected.intersection(touched).copied();
        match self.feed {
            _ if self.is_playing() => {}
            Feed::Live => self.push_inspected(changed.collect(), world),
            Feed::Behind { .. } => self.outdated.extend(changed),
        }
    }

    pub fn inspects(&self) -> bool {
        !self.inspected.is_empty()
    }

    /// Brings the client to the world's revision, if it is ready for that.
    pub fn catch_up(&mut self, session: &EngineSession, locks: &Locks) {
        if let Feed::Behind { has, drained } = &mut self.feed {
            if !*drained {
                return;
            }
            let (from, to) = (has.take(), self.view(session));
            // Details that count as new are sent. To send them all each time could fill the backlog
            // by itself, and the client would never stop catching up.
            let (outdated, had_view) = (std::mem::take(&mut self.outdated), from.is_some());
            (self.wants_inspected).get_or_insert_with(|| self.inspected.clone());
            (self.inspected).retain(|uuid| had_view && !outdated.contains(uuid));
            if from.as_ref().map(|from| from.counters()) != Some(to.counters()) {
                self.peer.send(Outgoing::CatchUp { from, to });
            }
            self.feed = Feed::Live;
        }
        if let Some(wanted) = self.wants_inspected.take() {
            let new = wanted.difference(&self.inspected).copied().collect();
            self.inspected = wanted;
            self.push_inspected(new, session.world());
        }
        if std::mem::take(&mut self.has_old_checkpoints) {
            self.checkpoints_changed();
        }
        if std::mem::take(&mut self.has_old_locks) {
            self.push(locks.encode().into());
        }
        self.frames.extend(self.untold_run.take());
        self.frames.append(&mut self.held_replies);
    }

    /// Hands over what the commit has produced. The limit is checked afterwards, so that no update
    /// is too large to send.
    pub fn flush(&mut self, session: &EngineSession) {
        self.send_frames();
        if self.is_live() && self.peer.backlog() > BACKLOG_BYTES {
            self.fall_behind(Some(self.view(session)));
        }
    }

    fn send_frames(&mut self) {
        if !self.frames.is_empty() {
            (self.peer).send(Outgoing::Frames(std::mem::take(&mut self.frames)));
        }
    }

    fn fall_behind(&mut self, has: Option<Box<WorldView>>) {
        self.feed = Feed::Behind {
            has,
            drained: false,
        };
        self.peer.send(Outgoing::Marker);
    }

    fn push_inspected(&mut self, mut entities: Vec<EntityUuid>, world: &SceneWorld) {
        if let Some(copy) = self.copy.clone().filter(|_| !entities.is_empty()) {
            // A view has no index of uuids.
            return self.push_later(Box::new(move || {
                let details = copy.details(&entities.into_iter().collect());
                let frames = details.chunks(INSPECTED_PER_FRAME);
                frames.flat_map(ServerMessage::encode_inspected).collect()
            }));
        }
        entities.sort_unstable();
        for some in entities.chunks(INSPECTED_PER_FRAME) {
            let details = some.iter().filter_map(|uuid| world.details(*uuid));
            let details: Vec<EntityDetails> = details.collect();
            if !details.is_empty() {
                self.push(ServerMessage::encode_inspected(&details).into());
            }
        }
    }
}
