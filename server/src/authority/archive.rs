//! Reading steps back from the disk: to list them, to undo one, and to say who changed what.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;

use foldhash::HashSet;
use jarvig_protocol::history::{HistoryFilter, StepSummary};
use jarvig_protocol::{ErrorKind, Refusal, limits};
use jarvig_world::{Conflict, Edit, PastRevision};

use crate::journal::StepRecord;

/// How many steps are looked through for the author of one conflict. The world waits meanwhile.
const BLAME_STEPS: usize = 4096;

pub type StepVisitor<'a> = dyn FnMut(&StepRecord) -> ControlFlow<()> + 'a;

/// The steps that are on disk. Any thread may read them.
pub trait Archive: Send + Sync {
    /// Visits the steps from revision `newest` downward, until the visitor breaks.
    fn scan(&self, newest: u64, visit: &mut StepVisitor<'_>) -> Result<(), String>;

    /// The revision up to which [`Self::search`] knows the steps. An index may lag, or be absent.
    fn indexed(&self) -> u64 {
        0
    }

    /// The next few revisions, from `newest` downward, that are filed under a key: the uuid of
    /// something that they changed, or their author's name. `None` if the index has failed.
    fn search(&self, _key: &[u8], _newest: u64) -> Option<Vec<u64>> {
        None
    }
}

impl dyn Archive {
    /// Calls `read` with one step.
    pub(super) fn with_step<T>(
        &self,
        revision: u64,
        read: impl FnOnce(&StepRecord) -> T,
    ) -> Result<T, Refusal> {
        let (mut read, mut result) = (Some(read), None);
        let mut visit = |step: &StepRecord| {
            result = read.take().map(|read| read(step));
            Break(())
        };
        self.scan(revision, &mut visit).map_err(unreadable)?;
        result.ok_or_else(|| unreadable(format!("revision {revision} is missing")))
    }

    /// The world at `revision`, as seen from `newest`. It costs what has happened in between.
    pub(super) fn past(&self, revision: u64, newest: u64) -> Result<PastRevision, Refusal> {
        let mut past = PastRevision::default();
        self.walk(None, revision, newest, &mut |step| {
            past.revert(&step.edits);
            Continue(())
        })?;
        Ok(past)
    }

    pub(super) fn list(
        &self,
        filter: &HistoryFilter,
        newest: u64,
    ) -> Result<Vec<StepSummary>, Refusal> {
        let author = filter.author.as_deref();
        let uuid = filter.entity.map(|entity| entity.to_bytes());
        let uuid = uuid.as_ref().map(|bytes| &bytes[..]);
        let key = uuid.or(author.map(str::as_bytes));
        let (newest, mut steps) = (newest.min(filter.before.saturating_sub(1)), Vec::new());
        self.walk(key, filter.after, newest, &mut |step| {
            let changes = |entity| step.edits.iter().any(|edit| edit.entity() == Some(entity));
            if author.is_none_or(|name| *name == *step.author) && filter.entity.is_none_or(changes)
            {
                steps.push(summary(step));
            }
            break_if(steps.len() >= filter.limit)
        })?;
        steps.truncate(filter.limit);
        Ok(steps)
    }

    /// Who caused a conflict after revision `after`: the latest other than `undoer`, or else they.
    pub(super) fn blame(
        &self,
        conflict: &Conflict,
        undoer: &str,
        after: u64,
        newest: u64,
    ) -> String {
        let (mut is_own, mut budget) = (false, BLAME_STEPS);
        let mut is_other = |name: &Arc<str>| {
            is_own |= **name == *undoer;
            **name != *undoer
        };
        for mut search in conflict.blame_searches() {
            let (subject, mut culprit) = (search.subject(), None);
            let mut visit = |step: &StepRecord| {
                budget -= 1;
                culprit = (step.edits.iter().rev())
                    .filter_map(|edit| search.follow(edit, &step.author))
                    .find(&mut is_other);
                break_if(culprit.is_some() || budget == 0)
            };
            // A step that cannot be read costs only the name.
            self.walk(Some(&subject), after, newest, &mut visit).ok();
            if culprit.is_none() && budget == 0 {
                break;
            }
            if let Some(name) = culprit.or_else(|| search.end().filter(&mut is_other)) {
                return name.to_string();
            }
        }
        if is_own { undoer } else { "someone" }.into()
    }

    /// Visits steps from `newest` down to just above `after`: at least those filed under `key`.
    fn walk(
        &self,
        key: Option<&[u8]>,
        after: u64,
        mut newest: u64,
        visit: &mut StepVisitor<'_>,
    ) -> Result<(), Refusal> {
        let mut indexed = if key.is_some() { self.indexed() } else { 0 };
        while newest > after {
            if newest > indexed {
                let (floor, mut flow) = (indexed.max(after), Continue(()));
                let mut until_floor = |step: &StepRecord| {
                    flow = visit(step);
                    break_if(flow.is_break() || step.counters.revision <= floor + 1)
                };
                self.scan(newest, &mut until_floor).map_err(unreadable)?;
                newest = if flow.is_break() { after } else { floor };
            } else if let Some(found) = key.and_then(|key| self.search(key, newest)) {
                newest = found.last().map_or(0, |last| last.saturating_sub(1));
                for revision in found.into_iter().take_while(|revision| *revision > after) {
                    if self.with_step(revision, &mut *visit)?.is_break() {
                        return Ok(());
                    }
                }
            } else {
                indexed = 0;
            }
        }
        Ok(())
    }
}

fn break_if(is_done: bool) -> ControlFlow<()> {
    if is_done { Break(()) } else { Continue(()) }
}

fn summary(step: &StepRecord) -> StepSummary {
    let mut seen = HashSet::default();
    let changed = step.edits.iter().filter_map(Edit::entity);
    let mut entities = changed.filter(|entity| seen.insert(*entity));
    let listed: Vec<_> = entities.by_ref().take(limits::SUMMARY_ENTITIES).collect();
    StepSummary {
        revision: step.counters.revision,
        author: step.author.to_string(),
        tool: step.tool,
        time: step.time,
        label: step.label.clone(),
        entity_count: (listed.len() + entities.count()) as u64,
        entities: listed,
    }
}

fn unreadable(cause: String) -> Refusal {
    ErrorKind::Storage.because(format!("the server cannot read its history: {cause}"))
}
