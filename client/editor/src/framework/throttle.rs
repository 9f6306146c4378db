//! The pace of a query that is asked again whenever the world changes.

use std::time::Duration;

use jarvig_platform::Instant;

use super::context::Context;

/// Between an answer and the next query.
const SHORTEST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// A query that took long waits this many times as long, so that it does not keep the server busy.
const PAUSE_FACTOR: u32 = 4;

/// Lets one query be under way at a time, with a pause after each.
#[derive(Debug, Default)]
pub struct Throttle {
    /// Whether the last query, if any, was asked after the last change.
    is_fresh: bool,
    asked_at: Option<Instant>,
    paused_until: Option<Instant>,
}

impl Throttle {
    /// The world has changed.
    pub fn invalidate(&mut self) {
        self.is_fresh = false;
    }

    /// The user waits for a new answer, so there is no pause before it.
    pub fn hurry(&mut self) {
        (self.is_fresh, self.paused_until) = (false, None);
    }

    /// Says whether to ask now. If so, call [`Self::answered`] with the answer.
    pub fn begin(&mut self, cx: &Context) -> bool {
        let is_due = self.due_in(cx) == Some(Duration::ZERO);
        if is_due {
            (self.is_fresh, self.asked_at) = (true, Some(cx.now));
        }
        is_due
    }

    pub fn answered(&mut self, cx: &Context) {
        if let Some(asked_at) = self.asked_at.take() {
            let pause = cx.now.saturating_duration_since(asked_at) * PAUSE_FACTOR;
            self.paused_until = Some(cx.now + pause.clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
        }
    }

    /// `None` if there is nothing to ask, or nobody.
    pub fn due_in(&self, cx: &Context) -> Option<Duration> {
        let can_ask = self.asked_at.is_none() && cx.world.is_loaded && cx.is_online();
        let pause = self.paused_until.unwrap_or(cx.now);
        (can_ask && !self.is_fresh).then(|| pause.saturating_duration_since(cx.now))
    }
}
