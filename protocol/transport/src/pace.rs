//! Keeping to a rate without delaying what already keeps to it.

use std::time::Duration;

use tokio::time::Instant;

/// Spaces events an interval apart on average. One that comes late, as any does after a timer, lets
/// the next come that much sooner, up to half an interval.
pub struct Pacer {
    interval: Duration,
    next: Instant,
}

impl Pacer {
    /// The first event may come at once.
    pub fn new(interval: Duration) -> Self {
        Self {
            interval,
            next: Instant::now(),
        }
    }

    /// Notes an event, and says when the next may come.
    pub fn after(&mut self, now: Instant) -> Instant {
        self.next = (self.next + self.interval).max(now + self.interval / 2);
        self.next
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: Duration = Duration::from_millis(1);

    #[test]
    fn late_timers_do_not_lower_the_rate_and_a_pause_earns_no_burst() {
        let mut pace = Pacer::new(16 * MS);
        let start = pace.next;
        let last = (0..100).fold(start, |due, _| pace.after(due + MS));
        assert_eq!(last - start, 1600 * MS);

        let later = last + 5000 * MS;
        let second = pace.after(later);
        assert_eq!(second - later, 8 * MS);
        assert_eq!(pace.after(second) - second, 16 * MS);
    }
}
