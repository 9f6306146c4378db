//! What was asked, what was answered, and what the journal shows: the three must agree.
//!
//! Each request's label is its index here, which is how it is known on the wire and in a queue.

use std::collections::{BTreeMap, BTreeSet};

use jarvig_protocol::wire::Request;
use jarvig_protocol::{Answer, Asset, Command};
use jarvig_server::journal::{LinkKey, Timeline};
use jarvig_world::Edit;

use crate::history::History;
use crate::trace::Trace;

/// A timeline, and a revision on it.
pub type View = (u64, u64);

#[derive(Clone, Debug, PartialEq)]
enum Status {
    Waiting,
    /// Its client died with no copy of it. It may land, once.
    Orphaned,
    Answered(Answer),
}

struct Asked {
    commands: Vec<Command>,
    status: Status,
    /// The revision that it made, on the present timeline.
    effect: Option<u64>,
    /// What its author saw, if it was made offline and no baseline has come since.
    made_on: Option<View>,
    needs_consent: bool,
    /// The server may have forgotten it, so no answer says whether it landed before.
    is_unknown: bool,
}

pub struct Oracle {
    pub history: History,
    asked: Vec<Asked>,
    on_the_wire: BTreeMap<(LinkKey, u64), usize>,
    /// The revisions that restored the whole world.
    restores: Vec<u64>,
    /// The last revision that is left of each earlier timeline.
    remains: BTreeMap<u64, u64>,
}

impl Oracle {
    pub fn new() -> Self {
        Self {
            history: History::new(),
            asked: Vec::new(),
            on_the_wire: BTreeMap::new(),
            restores: Vec::new(),
            remains: BTreeMap::new(),
        }
    }

    pub fn next_index(&self) -> usize {
        self.asked.len()
    }

    pub fn ask(&mut self, commands: Vec<Command>, made_on: Option<View>) {
        self.asked.push(Asked {
            commands,
            status: Status::Waiting,
            effect: None,
            made_on,
            needs_consent: false,
            is_unknown: false,
        });
    }

    pub fn orphan(&mut self, index: usize) {
        self.asked[index].status = Status::Orphaned;
    }

    /// A power cut may cost a queue its note of a success, which is then asked for again.
    pub fn recovered(&mut self, index: usize, trace: &mut Trace) {
        let status = &mut self.asked[index].status;
        if let Status::Answered(answer) = status {
            assert!(answer.is_ok(), "request {index} was refused, and is back");
            trace.count("answered request recovered");
        }
        *status = Status::Waiting;
    }

    /// A client that has this request pending has had a baseline.
    pub fn resumed(&mut self, index: usize, revision: u64) {
        if let Some(view) = self.asked[index].made_on.take() {
            let is_since = |restore: &u64| (view.1 + 1..=revision).contains(restore);
            self.asked[index].needs_consent =
                self.is_lost(view) || self.restores.iter().any(is_since);
        }
    }

    pub fn is_lost(&self, (timeline, revision): View) -> bool {
        self.remains
            .get(&timeline)
            .is_some_and(|last| revision > *last)
    }

    pub fn consent(&mut self, index: usize) {
        // A hold that was recovered can be sent before any baseline has come.
        let asked = &mut self.asked[index];
        (asked.needs_consent, asked.made_on) = (false, None);
    }

    pub fn expired(&mut self, index: usize) {
        self.asked[index].is_unknown = true;
    }

    pub fn arrived(&mut self, link: LinkKey, request: &Request, trace: &mut Trace) {
        let index: usize = request.label.parse().unwrap();
        assert!(
            !self.asked[index].needs_consent,
            "request {index} was sent without consent"
        );
        if let Some(before) = self.on_the_wire.insert((link, request.number), index) {
            assert_eq!(before, index, "two requests have one number");
        }
        if self.asked[index].effect.is_some() {
            trace.count("answer repeated");
        }
    }

    pub fn answered(&mut self, index: usize, answer: &Answer, replica_revision: u64) {
        let asked = &mut self.asked[index];
        assert_eq!(
            asked.status,
            Status::Waiting,
            "request {index} got {answer:?}"
        );
        let outcome = answer.as_ref().ok();
        let claimed = outcome.filter(|it| it.changed).map(|it| it.revision);
        assert!(
            claimed == asked.effect || asked.is_unknown && claimed.is_none(),
            "request {index} made revision {:?}, and got {answer:?}",
            asked.effect
        );
        assert!(
            outcome.is_none_or(|it| it.revision <= replica_revision),
            "the answer to request {index} came before its update"
        );
        asked.status = Status::Answered(answer.clone());
    }

    pub fn answer(&self, index: usize) -> Option<&Answer> {
        match &self.asked[index].status {
            Status::Answered(answer) => Some(answer),
            _ => None,
        }
    }

    pub fn check_nothing_is_lost(&self) {
        let waiting = self
            .asked
            .iter()
            .position(|it| it.status == Status::Waiting);
        assert_eq!(waiting, None, "this request was never answered");
    }

    /// Takes in the batches that are new.
    pub fn read_journal(&mut self, batches: &[Vec<u8>], trace: &mut Trace) {
        for batch in &batches[self.history.batches..] {
            let first = (self.history.newest() + 1).max(2);
            trace.absorb(batch);
            self.history.read(batch);
            (first..=self.history.newest()).for_each(|it| self.check_step(it, trace));
        }
    }

    fn check_step(&mut self, revision: u64, trace: &mut Trace) {
        let (history, made) = (&self.history, self.history.at(revision));
        let request = made.request.as_ref().expect("a step has no decision");
        let index = self.on_the_wire[request];
        trace.say(format_args!(
            "revision {revision} is request {index}: {:?}",
            made.step.edits
        ));
        let asked = &mut self.asked[index];
        if let Some(first) = asked.effect.replace(revision) {
            assert!(
                asked.is_unknown,
                "request {index} ran at {first}, and again at {revision}"
            );
        }
        if let Status::Answered(answer) = &asked.status {
            panic!("request {index} ran at {revision}, after {answer:?}");
        }
        history.check_locked_layers(revision);
        let take_back_own = |step| {
            assert_eq!(
                history.at(step).author(),
                made.author(),
                "the undo at {revision}"
            );
            history.check_inverse(revision, step);
        };
        trace.count(match &asked.commands[0] {
            Command::Undo => {
                take_back_own(made.stacks.undo.step);
                "undo"
            }
            Command::Redo => {
                take_back_own(made.stacks.redo.step);
                "redo"
            }
            Command::Revert { revision: step } => {
                history.check_inverse(revision, *step);
                "revert"
            }
            Command::Restore {
                checkpoint,
                entities,
            } => {
                history.check_restore(revision, checkpoint, entities);
                self.restores
                    .extend(entities.is_empty().then_some(revision));
                match entities.is_empty() {
                    true => "world restored",
                    false => "entities restored",
                }
            }
            _ => "edit",
        });
        for command in &asked.commands {
            let text = format!("{command:?}");
            trace.count(text.split([' ', '(']).next().unwrap());
        }
        let effects = BTreeSet::from_iter(made.step.edits.iter().filter_map(effect));
        effects.into_iter().for_each(|it| trace.count(it));
    }

    /// Goes back to a backup that holds these batches, and gives the timeline that begins there.
    pub fn rewind(&mut self, batches: &[Vec<u8>], id: u64) -> Timeline {
        self.remains.insert(self.history.timeline.id, u64::MAX);
        self.history = History::new();
        batches.iter().for_each(|batch| self.history.read(batch));
        let (last, before) = (self.history.newest(), &self.history.timeline);
        self.remains.values_mut().for_each(|it| *it = last.min(*it));
        self.restores.retain(|revision| *revision <= last);
        self.asked.iter_mut().for_each(|it| it.effect = None);
        for revision in 2..=last {
            let request = self.history.at(revision).request.as_ref().unwrap();
            self.asked[self.on_the_wire[request]].effect = Some(revision);
        }
        let ancestors = [&before.ancestors[..], &[(before.id, last)]].concat();
        Timeline { id, ancestors }
    }
}

/// What is worth counting about an edit.
fn effect(edit: &Edit) -> Option<&'static str> {
    let prefab = edit.asset().and_then(Asset::as_prefab);
    match edit {
        Edit::RemoveAsset(_) => Some("asset removed"),
        Edit::SetOverride(_) => Some("override changed"),
        Edit::SetField { new, .. } => new.entities().next().map(|_| "reference set"),
        Edit::ReplaceAsset { .. } => prefab.map(|prefab| match prefab.nested().next() {
            Some(_) => "nesting prefab changed",
            None => "prefab changed",
        }),
        _ => None,
    }
}
