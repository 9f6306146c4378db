//! A request's way: into a queue, past a hold, onto the wire, and to its answer.

use std::time::Duration;

use jarvig_platform::Instant;
use jarvig_protocol::history::HistoryHead;
use jarvig_protocol::wire::{ClientMessage, Request};
use jarvig_protocol::{Answer, Command, ErrorKind, Refusal, limits};

use super::{Conversation, OrphanedQueue, Phase};
use crate::queue::{Queue, Queued, Timestamp};
use crate::{Event, Hold, LinkError, RequestId};

impl Conversation {
    /// Takes over the queues of links that have ended. Call it before anything else.
    pub fn take_over(&mut self, orphans: Vec<Result<OrphanedQueue, String>>, now: Timestamp) {
        for orphan in orphans {
            match orphan.and_then(|(file, bytes)| Queue::recover(file, &bytes, now)) {
                Ok(mut queue) => {
                    if let Some(warning) = queue.warning.take() {
                        self.warn(warning);
                    }
                    match queue.requests.is_empty() {
                        true => drop(queue.remove()),
                        false => self.inherited.push_back(queue),
                    }
                }
                Err(warning) => self.warn(warning),
            }
        }
        let oldest = |queue: &Queue| queue.requests.front().map(|queued| queued.made.wall);
        let age = |queue: &Queue| (oldest(queue), queue.identity.link);
        self.inherited.make_contiguous().sort_by_key(age);
        let queues = self.inherited.iter_mut();
        for queued in queues.flat_map(|queue| &mut queue.requests) {
            self.last_request += 1;
            queued.id = RequestId(self.last_request);
        }
        if !self.inherited.is_empty() {
            let requests = self.inherited.iter().flat_map(Queue::labels).collect();
            self.unread.push(Event::Recovered(requests));
        }
        self.proceed();
    }

    /// See [`Link::request`](crate::Link::request).
    pub fn request(
        &mut self,
        label: &str,
        commands: &[Command],
        made: Timestamp,
    ) -> Result<RequestId, Refusal> {
        if let Some(Hold { reason, .. }) = &self.hold {
            return Err(ErrorKind::Busy.because(format!(
                "earlier edits are held, because {reason}: send or discard them first"
            )));
        }
        let request = Request::new(self.own.next_number(), label, commands)?;
        self.last_request += 1;
        let id = RequestId(self.last_request);
        self.own.push(Queued { id, made, request });
        self.proceed();
        Ok(id)
    }

    /// See [`Link::pending`](crate::Link::pending).
    pub fn pending(&self) -> usize {
        let queues = self.inherited.iter().chain([&self.own]);
        queues.map(|queue| queue.requests.len()).sum()
    }

    /// See [`Link::longest_wait`](crate::Link::longest_wait).
    pub fn longest_wait(&self, now: Instant) -> Option<Duration> {
        let oldest = self.queue().requests.front();
        let oldest = oldest.filter(|_| self.hold.is_none())?;
        Some(now.saturating_duration_since(oldest.made.steady))
    }

    /// See [`Link::held`](crate::Link::held).
    pub fn held(&self) -> Option<&Hold> {
        self.hold.as_ref()
    }

    /// See [`Link::send_held`](crate::Link::send_held).
    pub fn send_held(&mut self, now: Timestamp) {
        if self.hold.take().is_some() {
            self.queue_mut().release(now);
            self.proceed();
        }
    }

    /// See [`Link::discard_held`](crate::Link::discard_held).
    pub fn discard_held(&mut self) {
        if let Some(Hold { reason, .. }) = self.hold.take() {
            while let Some(id) = self.queue_mut().pop() {
                self.unread.push(Event::Answered(id, Err(reason.refusal())));
            }
            self.queue_mut().save();
            self.queue_mut().sync();
            self.proceed();
        }
    }

    /// See [`Link::withdraw`](crate::Link::withdraw). Says whether the connection is to be cut.
    pub fn withdraw(&mut self) -> bool {
        self.is_withdrawing = self.pending() > 0;
        let is_under_way = self.is_withdrawing && self.phase == Phase::Sending;
        if is_under_way {
            self.phase = Phase::Superseded;
        }
        is_under_way
    }

    /// Lets the server forget this link, if nothing is left to ask it again.
    pub fn leave(&mut self) {
        if self.own.requests.is_empty() && self.own.remove() && self.inherited.is_empty() {
            self.send(&ClientMessage::Goodbye);
        }
    }

    /// The queue that the connection serves: the oldest.
    pub(super) fn queue(&self) -> &Queue {
        self.inherited.front().unwrap_or(&self.own)
    }

    fn queue_mut(&mut self) -> &mut Queue {
        self.inherited.front_mut().unwrap_or(&mut self.own)
    }

    pub(super) fn queues_mut(&mut self) -> impl Iterator<Item = &mut Queue> {
        self.inherited.iter_mut().chain([&mut self.own])
    }

    /// Decides what may be sent on a new connection. It waits for the baseline, since until then
    /// the user is still editing what the replica showed before.
    pub(super) fn resume(&mut self, history_head: &HistoryHead, now: Timestamp) {
        let known = self.queues_mut().map(|queue| &queue.state.known);
        let known = known.map(|known| (known.revision(), known.shared_with(history_head)));
        if let Some((knew, shared)) = known.filter(|(knew, shared)| shared < knew).max() {
            self.unread.push(Event::Rewound { knew, shared });
        }
        if self.inherited.is_empty() && std::mem::take(&mut self.is_withdrawing) {
            self.own.drop_after(history_head.decided);
        }
        for (index, queue) in self.queues_mut().enumerate() {
            queue.check_history(history_head, index == 0, now);
        }
        self.phase = Phase::Sending;
        self.proceed();
    }

    pub(super) fn answer(&mut self, number: u64, answer: Answer) {
        let oldest = self.queue().requests.front();
        let is_due = self.sent > 0 && oldest.is_some_and(|queued| queued.request.number == number);
        let Some(id) = is_due.then(|| self.queue_mut().pop()).flatten() else {
            let cause = format!("the reply to request {number} is out of turn");
            return self.disconnect(LinkError::Protocol(cause));
        };
        self.sent -= 1;
        self.queue_mut().save();
        // A server with a full disk may forget its refusal, and would then carry the request out.
        if answer.is_err() {
            self.queue_mut().sync();
        }
        self.unread.push(Event::Answered(id, answer));
        self.proceed();
    }

    /// Does whatever a change to the queues has made possible.
    fn proceed(&mut self) {
        let is_drained = |queue: &mut Queue| queue.requests.is_empty();
        if let Some(mut drained) = self.inherited.pop_front_if(is_drained) {
            if drained.remove() {
                self.send(&ClientMessage::Goodbye);
            }
            if self.phase != Phase::Closed {
                self.phase = Phase::Superseded;
            }
        }
        if self.phase == Phase::Sending {
            self.send_requests();
        }
        match self.queue().held() {
            None => self.hold = None,
            Some(reason) if self.hold.as_ref().is_none_or(|hold| hold.reason != reason) => {
                let requests = self.queue().labels().collect();
                self.hold = Some(Hold { reason, requests });
                self.unread.push(Event::Held);
            }
            Some(_) => {}
        }
        self.send_queries();
        let warnings = self.queues_mut().filter_map(|queue| queue.warning.take());
        for warning in warnings.collect::<Vec<_>>() {
            self.warn(warning);
        }
    }

    fn send_requests(&mut self) {
        let queue = self.inherited.front_mut().unwrap_or(&mut self.own);
        while self.sent < limits::REQUEST_WINDOW
            && let Some(Queued { request, .. }) = queue.requests.get(self.sent)
            && !queue.is_held(request.number)
        {
            let mut request = request.clone();
            // The server drops the answers that are confirmed, so the file must not ask again.
            request.confirmed = queue.state.answered;
            queue.sync();
            self.output.extend(ClientMessage::Request(request).encode());
            self.sent += 1;
        }
    }

    fn warn(&mut self, warning: String) {
        tracing::warn!("{warning}");
        self.unread.push(Event::QueueWarning(warning));
    }
}
