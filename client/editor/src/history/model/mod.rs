//! The world's past, as much of it as the user is looking at.
//!
//! The model says which query it wants next, and wants none while one is unanswered. So however
//! fast the world changes, the server has at most one to work on.

mod checkpoints;
mod missed;
mod steps;
#[cfg(test)]
mod tests;

use std::time::Duration;

use jarvig_platform::Instant;
use jarvig_protocol::history::StepSummary;
use jarvig_protocol::wire::{Query, QueryResult};
use jarvig_protocol::{Refusal, printable};

use self::checkpoints::Checkpoints;
pub use self::checkpoints::{Comparison, Confirmable, describe_change};
use self::missed::Missed;
pub use self::missed::MissedRow;
pub use self::steps::StepFilter;
use self::steps::StepList;
use crate::widgets::list::Scroll;

/// The parts of the history panel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Tab {
    #[default]
    Steps,
    Checkpoints,
    /// What others did since this user left.
    Missed,
}

/// The query that awaits its answer.
#[derive(Debug)]
enum PendingQuery {
    Steps(steps::Page),
    Checkpoints,
    /// A checkpoint's name, and the world's revision.
    Difference(String, u64),
    Missed(missed::Span),
    /// It is about a past that the server no longer has.
    Obsolete,
}

#[derive(Debug, Default)]
pub struct HistoryModel {
    pub steps: StepList,
    pub checkpoints: Checkpoints,
    pub missed: Missed,
    /// The revision of the step that was last clicked.
    pub picked: Option<u64>,
    tab: Tab,
    asked: Option<PendingQuery>,
    /// Why the last query failed. Nothing more is asked until [`Self::retry`].
    pub failure: Option<String>,
}

impl HistoryModel {
    pub fn tab(&self) -> Tab {
        match self.tab {
            Tab::Missed if self.missed.steps.is_empty() => Tab::Steps,
            tab => tab,
        }
    }

    pub fn open(&mut self, tab: Tab) {
        self.tab = tab;
        self.retry();
    }

    pub fn retry(&mut self) {
        self.failure = None;
    }

    /// Scrolls the list that is showing.
    pub fn scroll_to(&mut self, scroll: Scroll) {
        *match self.tab() {
            Tab::Steps => &mut self.steps.scroll,
            Tab::Checkpoints => self.checkpoints.scroll_mut(),
            Tab::Missed => &mut self.missed.scroll,
        } = scroll;
    }

    pub fn step(&self, revision: u64) -> Option<&StepSummary> {
        (self.steps.find(revision)).or_else(|| self.missed.steps.get(&revision))
    }

    /// Forgets all that it has read, since revisions may now name other steps.
    pub fn rewind(&mut self) {
        *self = Self {
            tab: self.tab,
            asked: self.asked.as_ref().map(|_| PendingQuery::Obsolete),
            ..Self::default()
        };
    }

    /// What to ask a server that is at `revision`. Only what is in sight is kept current.
    pub fn next_query(&mut self, revision: u64, is_shown: bool, now: Instant) -> Option<Query> {
        if self.asked.is_some() || self.failure.is_some() {
            return None;
        }
        let (asked, query) = match (self.missed.wanted, self.tab()) {
            (Some(span), _) => (PendingQuery::Missed(span), Query::History(span.filter())),
            (None, Tab::Steps) if is_shown => {
                let page = self.steps.wanted(revision)?;
                let query = Query::History(page.filter());
                (PendingQuery::Steps(page), query)
            }
            (None, Tab::Checkpoints) if is_shown && !self.checkpoints.is_current => {
                self.checkpoints.is_current = true;
                (PendingQuery::Checkpoints, Query::Checkpoints)
            }
            (None, Tab::Checkpoints) if is_shown => {
                let name = self.checkpoints.comparison_due(revision, now)?;
                let asked = PendingQuery::Difference(name.clone(), revision);
                (asked, Query::Diff(name))
            }
            _ => return None,
        };
        self.asked = Some(asked);
        Some(query)
    }

    /// How long until it wants a query if the server sends nothing.
    pub fn wakes_in(&self, revision: u64, now: Instant) -> Option<Duration> {
        let waits = self.tab() == Tab::Checkpoints && self.asked.is_none();
        self.checkpoints.rests_for(revision, now).filter(|_| waits)
    }

    /// Takes the answer to the last query.
    pub fn found(&mut self, result: Result<QueryResult, Refusal>, now: Instant) {
        match (self.asked.take(), result) {
            (None | Some(PendingQuery::Obsolete), _) => {}
            (Some(PendingQuery::Steps(page)), Ok(QueryResult::History(steps))) => {
                self.steps.take(&page, steps);
            }
            (Some(PendingQuery::Missed(span)), Ok(QueryResult::History(steps))) => {
                self.missed.take(span, steps);
            }
            (Some(PendingQuery::Checkpoints), Ok(QueryResult::Checkpoints(all))) => {
                self.checkpoints.take(all);
            }
            (Some(PendingQuery::Difference(name, revision)), Ok(QueryResult::Diff(found))) => {
                (self.checkpoints).take_difference(&name, found, (revision, now));
            }
            (Some(asked), result) => {
                self.checkpoints.is_current &= !matches!(asked, PendingQuery::Checkpoints);
                self.failure = Some(match result {
                    Err(refusal) => printable(&refusal.message).into_owned(),
                    Ok(_) => "the server answered another question".into(),
                });
            }
        }
    }
}
