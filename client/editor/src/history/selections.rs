//! Undo brings back the selection from before a step, and redo the one from after it.

use std::collections::VecDeque;
use std::rc::Rc;

use jarvig_protocol::history::HistoryFilter;
use jarvig_protocol::wire::{Query, QueryResult};
use jarvig_protocol::{Answer, EntityUuid};

use super::{REDO, UNDO};
use crate::framework::{Context, Feature, Request, set_if_changed};

/// How many steps are remembered, and how many selected entities for each.
const STEPS: usize = 256;
const ENTITIES: usize = 65_536;

/// `None` if it was too large to keep.
type Selection = Option<Rc<[EntityUuid]>>;

#[derive(Default)]
struct Step {
    label: String,
    before: Selection,
    after: Selection,
    /// The counts of requests and of picks by hand, just after it was sent.
    moment: (u64, u64),
}

#[derive(Default)]
pub struct StepSelections {
    /// The selection as of the last update, and its version.
    current: Selection,
    version: Option<u64>,
    sent: u64,
    /// One for each request that has no answer, oldest first.
    waiting: VecDeque<Step>,
    /// Whether the newest step was answered since the last update, and so may have selected what it made.
    is_fresh: bool,
    done: Vec<Step>,
    undone: Vec<Step>,
}

impl Feature for StepSelections {
    fn update(&mut self, cx: &mut Context) {
        let (before, is_fresh) = (self.current.clone(), std::mem::take(&mut self.is_fresh));
        if set_if_changed(&mut self.version, Some(cx.selection.version())) {
            let entities = cx.selection.entities();
            self.current = (entities.len() <= ENTITIES).then(|| entities.into());
            if let Some(step) = self.done.last_mut().filter(|_| is_fresh) {
                step.after = self.current.clone();
            }
        }
        while self.waiting.len() < cx.link.pending() {
            self.sent += 1;
            self.waiting.push_back(Step {
                label: String::new(),
                before: before.clone(),
                after: self.current.clone(),
                moment: (self.sent, cx.world.picks),
            });
        }
        let surplus = self.waiting.len() - cx.link.pending();
        self.waiting.drain(..surplus);
    }

    fn answered(&mut self, cx: &mut Context, request: &Request, answer: &Answer) {
        let (step, label) = (
            self.waiting.pop_front().unwrap_or_default(),
            request.label.clone(),
        );
        let Some(outcome) = answer.as_ref().ok().filter(|outcome| outcome.changed) else {
            return;
        };
        if label != UNDO.label && label != REDO.label {
            self.undone.clear();
            self.done.drain(..self.done.len().saturating_sub(STEPS - 1));
            self.done.push(Step { label, ..step });
            self.is_fresh = !request.is_recovered;
            return;
        }
        // The user's stack also has imports and the steps of other windows, so only the server
        // knows which step this was.
        let filter = HistoryFilter {
            after: outcome.revision.saturating_sub(1),
            before: outcome.revision.saturating_add(1),
            limit: 1,
            ..HistoryFilter::default()
        };
        cx.ask_then(Query::History(filter), move |cx, result| {
            if let Ok(QueryResult::History(steps)) = result
                && let Some(found) = steps.first()
            {
                cx.with(|this: &mut Self, cx| this.restore(cx, &found.label, step.moment));
            }
        });
    }
}

impl StepSelections {
    /// `label` is such as "Undo Move Lamp". The selection stays if the user has gone on since `moment`.
    fn restore(&mut self, cx: &mut Context, label: &str, moment: (u64, u64)) -> Option<()> {
        let (verb, label) = label.split_once(' ')?;
        let is_undo = verb == UNDO.label;
        let (from, onto) = match is_undo {
            true => (&mut self.done, &mut self.undone),
            false => (&mut self.undone, &mut self.done),
        };
        let step = onto.push_mut(from.remove(from.iter().rposition(|step| step.label == label)?));
        let selection = if is_undo { &step.before } else { &step.after };
        self.is_fresh = false;
        if moment == (self.sent, cx.world.picks) && !cx.has_draft() && cx.views.gesture.is_none() {
            cx.select_and_reveal(selection.as_ref()?.iter().copied());
        }
        Some(())
    }
}
