//! The list of steps: an unbroken run of them, newest first, which grows at both ends.

use std::collections::BTreeSet;

use jarvig_protocol::EntityUuid;
use jarvig_protocol::history::{HistoryFilter, StepSummary};

use crate::widgets::list::Scroll;

/// How many steps one query asks for.
pub const PAGE: usize = 100;
/// How many are kept while the user is at the top. The rest are read again on scrolling.
pub const KEPT: usize = 10 * PAGE;
/// The next page is asked for this many rows before it would show.
const MARGIN: f64 = 20.0;

/// Which steps are listed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StepFilter {
    /// With its name, since it may be deleted while its steps are shown.
    pub entity: Option<(EntityUuid, String)>,
    pub author: Option<String>,
}

/// A page to read.
#[derive(Debug)]
pub(super) struct Page {
    of: StepFilter,
    after: u64,
    before: u64,
    is_newest: bool,
}

impl Page {
    pub fn filter(&self) -> HistoryFilter {
        HistoryFilter {
            entity: self.of.entity.as_ref().map(|(entity, _)| *entity),
            author: self.of.author.clone(),
            after: self.after,
            before: self.before,
            limit: PAGE,
        }
    }
}

#[derive(Debug, Default)]
pub struct StepList {
    pub scroll: Scroll,
    /// Change it with [`Self::set_filter`].
    pub filter: StepFilter,
    steps: Vec<StepSummary>,
    /// The revision up to which the list is current. `None` until the first page has come.
    current_at: Option<u64>,
    has_older: bool,
    /// Everyone who has been seen in the list, under any filter.
    pub authors: BTreeSet<String>,
}

impl StepList {
    /// Newest first. `None` until the server has answered.
    pub fn rows(&self) -> Option<&[StepSummary]> {
        self.current_at.map(|_| &self.steps[..])
    }

    pub fn find(&self, revision: u64) -> Option<&StepSummary> {
        self.steps.iter().find(|step| step.revision == revision)
    }

    pub fn set_filter(&mut self, filter: StepFilter) {
        if filter != self.filter {
            (self.filter, self.current_at, self.has_older) = (filter, None, false);
            self.steps.clear();
            self.scroll.top = 0.0;
        }
    }

    /// New steps are read only while the top is in sight, so rows further down never move.
    pub(super) fn wanted(&self, revision: u64) -> Option<Page> {
        let page = |after, before, is_newest| Page {
            of: self.filter.clone(),
            after,
            before,
            is_newest,
        };
        if self.scroll.top < 1.0 && self.current_at < Some(revision) {
            let after = self.current_at.unwrap_or(0);
            return Some(page(after, revision.saturating_add(1), true));
        }
        let nears_end = self.scroll.top + self.scroll.page + MARGIN > self.steps.len() as f64;
        let oldest = self.steps.last().filter(|_| self.has_older && nears_end)?;
        Some(page(0, oldest.revision, false))
    }

    pub(super) fn take(&mut self, page: &Page, mut steps: Vec<StepSummary>) {
        // The filter may have changed since, and even changed back.
        let joins = match page.is_newest {
            true => page.after == self.current_at.unwrap_or(0),
            false => self.steps.last().map(|step| step.revision) == Some(page.before),
        };
        if page.of != self.filter || !joins {
            return;
        }
        (self.authors).extend(steps.iter().map(|step| step.author.clone()));
        let is_full = steps.len() >= PAGE;
        if !page.is_newest {
            self.steps.append(&mut steps);
            self.has_older = is_full;
            return;
        }
        self.current_at = Some(page.before - 1);
        // Below a full page there may be a gap, so the list starts again from it.
        if !is_full {
            steps.append(&mut self.steps);
        }
        self.has_older |= is_full || steps.len() > KEPT;
        steps.truncate(KEPT);
        self.steps = steps;
    }
}
