//! What was done while this user was away, by author.

use std::collections::BTreeMap;

use foldhash::HashMap;
use jarvig_protocol::history::{HistoryFilter, StepSummary};
use jarvig_protocol::limits::HISTORY_PAGE;
use jarvig_protocol::wire::Tool;

use crate::widgets::list::Scroll;

/// An author with more steps than this starts folded, so as not to bury the others.
const UNFOLDED_STEPS: usize = 5;

/// The revisions after one, up to and with another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span(u64, u64);

impl Span {
    pub fn filter(self) -> HistoryFilter {
        HistoryFilter {
            after: self.0,
            before: self.1.saturating_add(1),
            ..HistoryFilter::default()
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MissedRow {
    Author {
        name: String,
        steps: usize,
        expanded: bool,
    },
    /// With its revision.
    Step(u64),
}

#[derive(Debug, Default)]
pub struct Missed {
    pub scroll: Scroll,
    user: String,
    /// What the server has yet to list.
    pub wanted: Option<Span>,
    /// By revision.
    pub steps: BTreeMap<u64, StepSummary>,
    /// Whether there were more steps than are listed.
    pub is_partial: bool,
    expanded: HashMap<String, bool>,
    /// Each author, the latest to act first, and below each their steps, newest first.
    pub rows: Vec<MissedRow>,
}

impl Missed {
    /// Notes that `user` saw nothing after one revision, until they joined at another.
    pub fn note(&mut self, user: &str, left_at: u64, joined_at: u64) {
        if left_at < joined_at {
            let after = self.wanted.map_or(left_at, |span| span.0.min(left_at));
            (self.user, self.wanted) = (user.into(), Some(Span(after, joined_at)));
        }
    }

    pub fn steps_of(&self, author: &str) -> impl Iterator<Item = &StepSummary> {
        self.steps
            .values()
            .filter(move |step| step.author == author)
    }

    pub fn set_expanded(&mut self, author: String, expanded: bool) {
        self.expanded.insert(author, expanded);
        self.arrange();
    }

    pub fn dismiss(&mut self) {
        *self = Self {
            user: std::mem::take(&mut self.user),
            wanted: self.wanted,
            ..Self::default()
        };
    }

    pub(super) fn take(&mut self, span: Span, steps: Vec<StepSummary>) {
        self.wanted.take_if(|wanted| *wanted == span);
        self.is_partial |= steps.len() >= HISTORY_PAGE;
        // The user has seen what they did in an editor, though not what their scripts did.
        let is_unseen = |step: &StepSummary| step.author != self.user || step.tool != Tool::Editor;
        let unseen = steps.into_iter().filter(is_unseen);
        self.steps.extend(unseen.map(|step| (step.revision, step)));
        while self.steps.len() > HISTORY_PAGE {
            self.steps.pop_first();
            self.is_partial = true;
        }
        self.arrange();
    }

    fn arrange(&mut self) {
        let mut groups = BTreeMap::<&String, Vec<u64>>::new();
        for step in self.steps.values().rev() {
            groups.entry(&step.author).or_default().push(step.revision);
        }
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.sort_by(|(_, a), (_, b)| b.first().cmp(&a.first()));
        let is_alone = groups.len() == 1;
        self.rows.clear();
        for (name, revisions) in groups {
            let chosen = self.expanded.get(name).copied();
            let expanded = chosen.unwrap_or(is_alone || revisions.len() <= UNFOLDED_STEPS);
            self.rows.push(MissedRow::Author {
                name: name.clone(),
                steps: revisions.len(),
                expanded,
            });
            if expanded {
                (self.rows).extend(revisions.into_iter().map(MissedRow::Step));
            }
        }
    }
}
