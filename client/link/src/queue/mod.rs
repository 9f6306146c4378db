//! The unanswered requests of one link id, and their copy on disk.

mod format;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::io;

use jarvig_platform::{Instant, SystemTime};
use jarvig_protocol::history::HistoryHead;
use jarvig_protocol::limits;
use jarvig_protocol::wire::{Hello, Request, Tool};

use crate::hold::KnownHistory;
use crate::{HoldReason, RequestId};

/// How much a file may hold beyond twice what is still wanted, before it is written anew.
const SLACK_BYTES: usize = 256 << 10;
/// A day short of the server's memory, in milliseconds, because clocks drift.
const SAFE_AGE_MS: u64 = limits::LINK_LIFE.as_millis() as u64 - 24 * 60 * 60 * 1000;

/// A time by two clocks: one that never jumps, and one that outlasts the process.
#[derive(Clone, Copy, Debug)]
pub struct Timestamp {
    /// For how long a request has waited.
    pub steady: Instant,
    /// Milliseconds since 1970.
    pub wall: u64,
}

impl Timestamp {
    pub(crate) fn now() -> Self {
        let wall = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Self {
            steady: Instant::now(),
            wall: wall.as_millis() as u64,
        }
    }
}

/// Who a connection says that it is, beside its token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Identity {
    /// The scope of its request numbers.
    pub link: [u8; 16],
    /// Whose undo stack its requests use.
    pub tool: Tool,
}

impl Identity {
    /// The one that a hello names.
    pub fn of(&Hello { link, tool, .. }: &Hello) -> Self {
        Self { link, tool }
    }
}

/// Where one queue is kept. Nobody else uses it while this value lives.
pub trait QueueFile: Send {
    /// Adds bytes, which outlast the process. After an error, some of them may be there.
    fn append(&mut self, bytes: &[u8]) -> io::Result<()>;
    /// Makes what was appended outlast a power cut.
    fn sync(&mut self) -> io::Result<()>;
    /// Puts these bytes in place of all others, durably, and whole or not at all.
    fn replace(&mut self, bytes: &[u8]) -> io::Result<()>;
    /// Removes the file durably, if there is one.
    fn remove(&mut self) -> io::Result<()>;
    /// Keeps a copy of a damaged file where no link will read it.
    fn set_aside(&mut self) -> io::Result<()>;
    /// What a warning calls it.
    fn name(&self) -> String;
}

/// All that is stored beside the requests.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct State {
    /// The requests up to this number have had their answers.
    pub answered: u64,
    /// What the requests were made on, or last found to be in order with.
    pub known: KnownHistory,
    /// Why the requests that the server has not decided need consent.
    pub hold_reason: Option<HoldReason>,
    /// The first of those, once the server has said. None from there on has been sent since.
    pub held_from: Option<u64>,
    /// When consent was last given.
    pub consented: u64,
}

pub(crate) struct Queued {
    pub id: RequestId,
    pub made: Timestamp,
    pub request: Request,
}

pub(crate) struct Queue {
    pub identity: Identity,
    pub state: State,
    pub requests: VecDeque<Queued>,
    /// For the user, about the file.
    pub warning: Option<String>,
    file: Option<Box<dyn QueueFile>>,
    /// The length of the file, if it is known to be sound and can be added to.
    length: Option<usize>,
    /// About how much of it is still wanted.
    live_bytes: usize,
    is_synced: bool,
    is_failing: bool,
}

impl Queue {
    pub fn new(identity: Identity, file: Option<Box<dyn QueueFile>>) -> Self {
        Self {
            identity,
            state: State::default(),
            requests: VecDeque::new(),
            warning: None,
            file,
            length: None,
            live_bytes: 0,
            is_synced: true,
            is_failing: false,
        }
    }

    /// Takes over a file with these bytes. The requests have yet to be given ids. An error is a
    /// warning for the user.
    pub fn recover(
        mut file: Box<dyn QueueFile>,
        bytes: &[u8],
        now: Timestamp,
    ) -> Result<Self, String> {
        let name = file.name();
        let stored = format::read(bytes).map_err(|version| {
            format!("the unsent edits in {name} need a newer jarvig (format {version}), and wait")
        })?;
        let mut warning = None;
        if stored.is_damaged {
            let damaged = format!("the queue {name} is damaged");
            (file.set_aside()).map_err(|error| format!("{damaged}, and was left: {error}"))?;
            let count = stored.requests.len();
            warning = Some(format!(
                "{damaged}: {count} unsent edits could be read, and any after them are lost"
            ));
        }
        // Without an identity there are no requests, and the queue is only ever removed.
        let nobody = Identity {
            link: [0; 16],
            tool: Tool::Script,
        };
        let mut queue = Self::new(stored.identity.unwrap_or(nobody), Some(file));
        (queue.state, queue.warning) = (stored.state, warning);
        for (wall, request) in stored.requests {
            queue.live_bytes += weight(&request);
            let (id, made) = (RequestId(0), Timestamp { wall, ..now });
            queue.requests.push_back(Queued { id, made, request });
        }
        Ok(queue)
    }

    pub fn next_number(&self) -> u64 {
        let last = self.requests.back().map(|last| last.request.number);
        last.unwrap_or(self.state.answered) + 1
    }

    /// On return the request is on disk, or a warning has said that requests are not.
    pub fn push(&mut self, queued: Queued) {
        self.live_bytes += weight(&queued.request);
        self.requests.push_back(queued);
        self.write(true);
        self.sync();
    }

    /// Takes out the oldest request. The file follows at the next [`Self::save`].
    pub fn pop(&mut self) -> Option<RequestId> {
        let Queued { id, request, .. } = self.requests.pop_front()?;
        self.live_bytes -= weight(&request);
        self.state.answered = request.number;
        if self.requests.is_empty() {
            (self.state.hold_reason, self.state.held_from) = (None, None);
        }
        Some(id)
    }

    /// Drops the requests after this one, which the server is known not to have.
    pub fn drop_after(&mut self, number: u64) {
        let is_later = |queued: &mut Queued| queued.request.number > number;
        while let Some(queued) = self.requests.pop_back_if(is_later) {
            self.live_bytes -= weight(&queued.request);
        }
        self.length = None;
        self.save();
    }

    /// Why the oldest request is held, if it is. Then all are.
    pub fn held(&self) -> Option<HoldReason> {
        let oldest = self.requests.front()?.request.number;
        self.state.hold_reason.filter(|_| self.is_held(oldest))
    }

    pub fn is_held(&self, number: u64) -> bool {
        self.state.held_from.is_some_and(|first| number >= first)
    }

    pub fn labels(&self) -> impl Iterator<Item = (RequestId, String)> {
        (self.requests.iter()).map(|queued| (queued.id, queued.request.label.clone()))
    }

    /// Compares what the requests were made on with where history stands. `is_connected` says
    /// that `head` was meant for this queue's identity, and so tells what was decided.
    pub fn check_history(&mut self, head: &HistoryHead, is_connected: bool, now: Timestamp) {
        let state = &mut self.state;
        let hold_reason = state.hold_reason.or(state.known.hold_reason(head));
        state.known = KnownHistory::of(head);
        let (Some(oldest), Some(newest)) = (self.requests.front(), self.requests.back()) else {
            return;
        };
        state.hold_reason = hold_reason;
        if is_connected {
            // No request was decided before it was made, so a younger one cannot be forgotten.
            let age = (now.wall).saturating_sub(oldest.made.wall.max(state.consented));
            let first = oldest.request.number;
            let may_have_landed = state.held_from.is_none_or(|held_from| first < held_from);
            if head.decided == 0 && age >= SAFE_AGE_MS && may_have_landed {
                state.hold_reason = Some(HoldReason::Expired);
            }
            state.hold_reason =
                (state.hold_reason).filter(|_| newest.request.number > head.decided);
            state.held_from = state.hold_reason.map(|_| head.decided + 1);
        }
        self.save();
    }

    pub fn release(&mut self, now: Timestamp) {
        (self.state.hold_reason, self.state.held_from) = (None, None);
        self.state.consented = now.wall;
        (self.requests.iter_mut()).for_each(|queued| queued.made.steady = now.steady);
        self.save();
        self.sync();
    }

    /// Stores the state, so that it outlasts the process.
    pub fn save(&mut self) {
        self.write(false);
    }

    /// Makes what was saved outlast a power cut.
    pub fn sync(&mut self) {
        if let Some(file) = self.file.as_mut().filter(|_| !self.is_synced) {
            self.is_synced = true;
            if let Err(error) = file.sync() {
                self.fail(&error);
            }
        }
    }

    /// Says whether the file is gone. Until then the server must not forget the link, or it would
    /// take the file's requests for new ones.
    pub fn remove(&mut self) -> bool {
        (self.length, self.is_synced) = (None, true);
        self.file.as_mut().is_none_or(|file| file.remove().is_ok())
    }

    fn write(&mut self, with_newest_request: bool) {
        let Some(file) = &mut self.file else { return };
        let mut bytes = Vec::new();
        let length = (self.length).filter(|length| *length <= 2 * self.live_bytes + SLACK_BYTES);
        let requests = match length {
            Some(_) => usize::from(with_newest_request),
            None => {
                format::write_start(self.identity, &mut bytes);
                self.requests.len()
            }
        };
        format::write_state(&self.state, &mut bytes);
        for queued in self.requests.range(self.requests.len() - requests..) {
            format::write_request(queued.made.wall, &queued.request, &mut bytes);
        }
        let written = match length {
            Some(_) => file.append(&bytes),
            None => file.replace(&bytes),
        };
        match written {
            Ok(()) => {
                self.length = Some(length.unwrap_or(0) + bytes.len());
                (self.is_synced, self.is_failing) = (length.is_none(), false);
            }
            Err(error) => self.fail(&error),
        }
    }

    /// The next write tries again, with the whole queue.
    fn fail(&mut self, error: &io::Error) {
        (self.length, self.is_synced) = (None, true);
        if self.requests.is_empty() {
            self.remove();
        } else if let Some(file) = self.file.as_ref().filter(|_| !self.is_failing) {
            self.is_failing = true;
            self.warning = Some(format!(
                "cannot keep unsent edits in {}: {error}; those that the server has not yet \
                 saved will be lost if this program ends",
                file.name()
            ));
        }
    }
}

fn weight(request: &Request) -> usize {
    request.size() + request.label.len() + 128
}
