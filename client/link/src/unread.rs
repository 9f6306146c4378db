//! The events that wait to be polled, in bounded memory even if nobody ever polls.

use std::collections::VecDeque;
use std::mem::discriminant;

use foldhash::HashSet;

use crate::{Event, QueryId, Replica, RequestId};

/// How many events, and rows within them, may wait before they are merged.
const WEIGHT: usize = 1 << 16;

/// What a blocking call waits for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Awaited {
    Answer(RequestId),
    Result(QueryId),
}

#[derive(Default)]
pub(crate) struct Unread {
    events: VecDeque<Event>,
    /// Of what has come since the events were last merged, or all read.
    weight: usize,
    /// Whether updates were dropped, and a baseline is to stand for them.
    owes_baseline: bool,
    /// The event that this names goes to `caught`, and is never polled.
    pub awaited: Option<Awaited>,
    pub caught: Option<Event>,
}

impl Unread {
    pub fn push(&mut self, event: Event) {
        if self.awaited.is_some() && self.awaited == subject(&event) {
            self.caught = Some(event);
            return;
        }
        if self.weight > WEIGHT && subject(&event).is_none() {
            self.merge();
        }
        self.weight += match &event {
            Event::Updated(_) if self.owes_baseline => return,
            Event::Updated(update) => 1 + update.outline.rows.len() + update.outline.removed.len(),
            _ => 1,
        };
        self.events.push_back(event);
    }

    pub fn pop(&mut self, replica: &Replica) -> Option<Event> {
        if std::mem::take(&mut self.owes_baseline) {
            return Some(Event::Updated(replica.as_baseline()));
        }
        let event = self.events.pop_front();
        if self.events.is_empty() {
            self.weight = 0;
        }
        event
    }

    /// Keeps what the caller asked for, every warning, and the latest event of each other sort.
    fn merge(&mut self) {
        let mut sorts = HashSet::default();
        for event in std::mem::take(&mut self.events).into_iter().rev() {
            if matches!(event, Event::Updated(_)) {
                self.owes_baseline = true;
            } else if subject(&event).is_some()
                || matches!(event, Event::QueueWarning(_))
                || sorts.insert(discriminant(&event))
            {
                self.events.push_front(event);
            }
        }
        self.weight = 0;
    }
}

fn subject(event: &Event) -> Option<Awaited> {
    match event {
        Event::Answered(id, _) => Some(Awaited::Answer(*id)),
        Event::Found(id, _) => Some(Awaited::Result(*id)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Applied;

    #[test]
    fn unpolled_updates_become_one_baseline_and_answers_stay() {
        let (mut unread, replica) = (Unread::default(), Replica::new());
        let diff = Event::Updated(Applied {
            baseline: false,
            ..replica.as_baseline()
        });
        let answer = Event::Answered(RequestId(1), Ok(Default::default()));
        unread.push(answer.clone());
        for _ in 0..3 * WEIGHT {
            unread.push(diff.clone());
            unread.push(Event::Inspected);
        }
        let events: Vec<_> = std::iter::from_fn(|| unread.pop(&replica)).collect();
        assert_eq!(events[..2], [Event::Updated(replica.as_baseline()), answer]);
        assert!(events.len() <= WEIGHT + 4);
        assert!(events[2..].iter().all(|it| *it == Event::Inspected));
    }
}
