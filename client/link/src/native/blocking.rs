//! The calls that wait for the server.

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use jarvig_protocol::play::Control;
use jarvig_protocol::prefab::InstanceReport;
use jarvig_protocol::problems::Problems;
use jarvig_protocol::wire::{Query, QueryResult, Status};
use jarvig_protocol::{
    Answer, BlobHash, Command, Content, EntityDetails, EntityReport, EntityUuid, ErrorKind, Invite,
};

use crate::unread::Awaited;
use crate::{Blobs, Event, Link, LinkError, LinkOptions, LinkState, PATIENCE};

/// Larger requests would hold up the edit stream.
const INLINE_BYTES: usize = 4 << 20;

impl Link {
    /// Connects, and waits until the replica holds the world. It fails if its first attempt does.
    /// The events up to the baseline are left to be polled.
    pub fn connect(invite: &Invite, options: LinkOptions) -> Result<Self, LinkError> {
        let mut link = Self::open(invite, options)?;
        link.block_until(|link| match link.state() {
            LinkState::Connecting => None,
            LinkState::Online => Some(Ok(())),
            LinkState::Offline(cause) | LinkState::Refused(cause) => Some(Err(cause.clone())),
        })??;
        Ok(link)
    }

    /// Makes a request and waits for its answer. After an error the request may or may not have
    /// landed, and stays queued. Other events, its update among them, are left to be polled.
    ///
    /// It never waits for consent. If its request alone is held, that is discarded and so refused;
    /// any other hold is [`LinkError::Held`].
    pub fn execute(&mut self, label: &str, commands: &[Command]) -> Result<Answer, LinkError> {
        let id = match self.request(label, commands) {
            Ok(id) => id,
            Err(refusal) => return Ok(Err(refusal)),
        };
        self.conversation.unread.awaited = Some(Awaited::Answer(id));
        self.block_until(|link| {
            let held = link.held().map(|hold| &hold.requests[..]);
            if matches!(held, Some([(only, _)]) if *only == id) {
                link.discard_held();
            }
            match link.conversation.unread.caught.take() {
                Some(Event::Answered(_, answer)) => Some(Ok(answer)),
                _ => link.held().map(|hold| Err(LinkError::Held(hold.reason))),
            }
        })?
    }

    /// Like [`Self::execute`], for commands of any size up to a blob's limit. Many are uploaded
    /// beside the edit stream, and the request only names them.
    pub fn execute_large(
        &mut self,
        label: &str,
        commands: &[Command],
    ) -> Result<Answer, LinkError> {
        match self.blobs().upload_if_large(commands) {
            Ok(None) => self.execute(label, commands),
            Ok(Some(uploaded)) => self.execute(label, &[uploaded]),
            Err(LinkError::Refused(refusal)) => Ok(Err(refusal)),
            Err(error) => Err(error),
        }
    }

    /// Joins, pauses or leaves the [run](Replica::run), and waits until that is done. After joining,
    /// it also waits for the pawn. [`Query::Play`] does the same without waiting.
    #[doc(hidden)]
    pub fn play(&mut self, control: Control) -> Result<(), LinkError> {
        self.read(Query::Play(control))?;
        self.block_until(|link| {
            let is_playing = link.replica().run().is_some_and(|run| run.own.is_some());
            (is_playing == link.replica().own_pawn().is_some()).then_some(())
        })
    }

    /// Makes a query and waits for its answer. On return the replica is at the same revision.
    #[doc(hidden)]
    pub fn read(&mut self, query: Query) -> Result<QueryResult, LinkError> {
        let id = self.ask(query);
        self.conversation.unread.awaited = Some(Awaited::Result(id));
        let found = self.block_until(|link| match link.conversation.unread.caught.take()? {
            Event::Found(_, result) => Some(*result),
            _ => None,
        });
        found?.map_err(LinkError::Refused)
    }

    /// Reads the world's status. On return the replica is at the same revision.
    pub fn status(&mut self) -> Result<Status, LinkError> {
        match self.read(Query::Status)? {
            QueryResult::Status(status) => Ok(status),
            _ => Err(another_question()),
        }
    }

    /// Reads entities, all at one revision. On return the replica is at that revision too.
    pub fn entities(&mut self, uuids: Vec<EntityUuid>) -> Result<Vec<EntityDetails>, LinkError> {
        let mut reports = self.reports(Query::Existing(uuids.clone()))?.into_iter();
        let details = |uuid| match reports.next() {
            Some(report) if report.details.uuid == uuid => Ok(report.details),
            _ => Err(ErrorKind::NotFound.because(format!("there is no entity {uuid}"))),
        };
        let entities: Result<_, _> = uuids.into_iter().map(details).collect();
        entities.map_err(LinkError::Refused)
    }

    /// Makes a query that is answered by [`QueryResult::Reports`].
    #[doc(hidden)]
    pub fn reports(&mut self, query: Query) -> Result<Vec<EntityReport>, LinkError> {
        match self.read(query)? {
            QueryResult::Reports(reports) => Ok(reports),
            _ => Err(another_question()),
        }
    }

    /// Makes a query that is answered by [`QueryResult::Uuids`].
    #[doc(hidden)]
    pub fn uuids(&mut self, query: Query) -> Result<Vec<EntityUuid>, LinkError> {
        match self.read(query)? {
            QueryResult::Uuids(uuids) => Ok(uuids),
            _ => Err(another_question()),
        }
    }

    /// The entities that match a search such as `type:Door Door.locked=true`, in the outliner's
    /// order.
    pub fn find(&mut self, search: &str) -> Result<Vec<EntityUuid>, LinkError> {
        self.uuids(Query::Find(search.into()))
    }

    /// How an entity belongs to a prefab's instance, if it does.
    #[doc(hidden)]
    pub fn instance(&mut self, entity: EntityUuid) -> Result<Option<InstanceReport>, LinkError> {
        match self.read(Query::Instance(entity))? {
            QueryResult::Instance(report) => Ok(report),
            _ => Err(another_question()),
        }
    }

    /// What is probably a mistake in the world.
    #[doc(hidden)]
    pub fn problems(&mut self) -> Result<Problems, LinkError> {
        match self.read(Query::Problems)? {
            QueryResult::Problems(problems) => Ok(problems),
            _ => Err(another_question()),
        }
    }

    /// Reads [`Query::World`], [`Query::Trees`] or [`Query::Assets`], all at one revision.
    #[doc(hidden)]
    pub fn content(&mut self, query: Query) -> Result<Content, LinkError> {
        match self.read(query)? {
            QueryResult::Content(content) => Ok(*content),
            _ => Err(another_question()),
        }
    }

    /// The next event, waiting up to `timeout` for it.
    pub fn wait(&mut self, timeout: Duration) -> Option<Event> {
        let start = Instant::now();
        loop {
            let event = self.conversation.poll();
            if event.is_some() || !self.receive(timeout.saturating_sub(start.elapsed())) {
                return event;
            }
        }
    }

    /// Takes in messages one by one until `done` gives something, riding out a short outage.
    fn block_until<T>(
        &mut self,
        mut done: impl FnMut(&mut Self) -> Option<T>,
    ) -> Result<T, LinkError> {
        let mut last_connected = Instant::now();
        let result = loop {
            if let Some(result) = done(self) {
                break Ok(result);
            }
            match self.state() {
                _ if self.stream.is_some() => last_connected = Instant::now(),
                LinkState::Refused(cause) => break Err(cause.clone()),
                LinkState::Offline(cause) if last_connected.elapsed() >= PATIENCE => {
                    break Err(cause.clone());
                }
                _ => {}
            }
            self.receive(Duration::from_millis(250));
        };
        self.conversation.unread.awaited = None;
        result
    }

    /// Takes in one thing from the transport, and says whether one came in time.
    fn receive(&mut self, timeout: Duration) -> bool {
        let inbound = self.inbound.recv_timeout(timeout);
        inbound.map(|inbound| self.handle(inbound)).is_ok()
    }
}

impl Blobs {
    /// Fetches one blob, and waits for it.
    pub fn fetch(&self, hash: BlobHash) -> Result<Arc<[u8]>, LinkError> {
        self.start_fetch(hash).recv().map_err(LinkError::system)?
    }

    /// Like [`Self::fetch`], for a caller that has other things to do while it waits.
    pub fn start_fetch(&self, hash: BlobHash) -> mpsc::Receiver<Result<Arc<[u8]>, LinkError>> {
        let (sender, result) = mpsc::channel();
        let done = Box::new(move |result| sender.send(result).unwrap_or(()));
        self.transport.clone().fetch(hash, false, done);
        result
    }

    /// Uploads commands that would hold up the edit stream, and returns one that stands for them.
    pub fn upload_if_large(&self, commands: &[Command]) -> Result<Option<Command>, LinkError> {
        let blob = jarvig_protocol::blob::encode_commands(commands);
        if blob.len() <= INLINE_BYTES {
            return Ok(None);
        }
        let hash = BlobHash::of(&blob);
        self.upload(vec![(hash, blob)], |_| {})?;
        Ok(Some(Command::Uploaded(hash)))
    }

    /// Stores blobs on the server, and waits until all are on its disk; only then may an asset name
    /// them. Those that it has already are not sent. `progress` gets the size of each as it lands.
    pub fn upload(
        &self,
        blobs: Vec<(BlobHash, Vec<u8>)>,
        mut progress: impl FnMut(usize),
    ) -> Result<(), LinkError> {
        let (sender, results) = mpsc::channel();
        let start = move |(hash, bytes): (_, Vec<u8>)| {
            let (sender, size) = (sender.clone(), bytes.len());
            let done = Box::new(move |result| sender.send((result, size)).unwrap_or(()));
            self.transport.clone().upload(hash, bytes, done)
        };
        // The first failure drops the guards, which cancels the others.
        let uploads: Vec<_> = blobs.into_iter().map(start).collect();
        for _ in &uploads {
            let (result, size) = results.recv().map_err(LinkError::system)?;
            result?;
            progress(size);
        }
        Ok(())
    }
}

fn another_question() -> LinkError {
    LinkError::Protocol("the server answered another question".into())
}
