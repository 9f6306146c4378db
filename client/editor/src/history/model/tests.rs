use jarvig_platform::Instant;
use jarvig_protocol::ErrorKind;
use jarvig_protocol::wire::{Query, Tool};

use super::checkpoints::REST;
use super::missed::MissedRow;
use super::steps::{KEPT, PAGE, StepFilter};
use super::*;
use crate::testing::TestServer;
use crate::widgets::list::Scroll;

struct Reader {
    model: HistoryModel,
    past: TestServer,
    now: Instant,
}

impl Reader {
    fn of(steps: usize) -> Self {
        // The first step made the world.
        let mut past = TestServer::empty(jarvig_protocol::wire::Role::Editor);
        past.many_steps("user-2", Tool::Editor, steps - 1);
        Self {
            model: HistoryModel::default(),
            past,
            now: Instant::now(),
        }
    }

    fn ask(&mut self) -> Option<Query> {
        (self.model).next_query(self.past.revision(), true, self.now)
    }

    fn answer(&mut self, query: &Query) {
        self.model.found(self.past.read(query.clone()), self.now);
    }

    /// Answers until nothing more is asked, and counts the queries.
    fn settle(&mut self) -> usize {
        let mut exchange = || self.ask().map(|query| self.answer(&query));
        let queries = (0..100).map_while(|_| exchange()).count();
        assert!(queries < 100, "it never stops asking");
        queries
    }

    fn scroll(&mut self, top: usize) -> usize {
        let (top, page) = (top as f64, 10.0);
        self.model.scroll_to(Scroll { top, page });
        self.settle()
    }

    fn revisions(&self) -> Vec<u64> {
        let steps = self.model.steps.rows().unwrap().iter();
        steps.map(|step| step.revision).collect()
    }

    fn read_to_the_end(&mut self) {
        while self.scroll(self.revisions().len()) > 0 {}
        let all: Vec<_> = (1..=self.past.revision()).rev().collect();
        assert_eq!(self.revisions(), all);
    }
}

fn by(author: &str) -> StepFilter {
    StepFilter {
        entity: None,
        author: Some(author.into()),
    }
}

#[test]
fn older_steps_are_read_only_as_the_user_nears_them() {
    let mut reader = Reader::of(3 * PAGE);
    assert_eq!(reader.settle(), 1);
    assert_eq!(reader.scroll(PAGE / 2), 0);
    assert_eq!(reader.revisions().len(), PAGE);
    reader.read_to_the_end();
}

#[test]
fn a_stream_of_updates_has_one_query_in_flight_and_no_step_is_missed_or_doubled() {
    let mut reader = Reader::of(5);
    for burst in [1, 3, PAGE - 1, PAGE, 1, 2 * PAGE + 7, 2] {
        let query = reader.ask().unwrap();
        for _ in 0..burst {
            reader.past.many_steps("user-2", Tool::Editor, 1);
            assert_eq!(reader.ask(), None);
        }
        reader.answer(&query);
    }
    assert_eq!(reader.settle(), 1);
    reader.read_to_the_end();
}

#[test]
fn a_day_of_updates_costs_bounded_memory() {
    let mut reader = Reader::of(1);
    for _ in 0..KEPT / 25 {
        reader.past.many_steps("user-2", Tool::Editor, 50);
        reader.settle();
    }
    assert_eq!(reader.revisions().len(), KEPT);
    reader.read_to_the_end();
}

#[test]
fn rows_stay_put_while_the_user_reads_further_down() {
    let mut reader = Reader::of(50);
    reader.settle();
    reader.scroll(20);
    reader.past.many_steps("user-2", Tool::Editor, 3);
    assert_eq!(reader.settle(), 0);
    reader.scroll(0);
    assert_eq!(reader.revisions()[0], 53);
}

#[test]
fn a_hidden_panel_asks_nothing() {
    let mut reader = Reader::of(5);
    assert_eq!(reader.model.next_query(5, false, reader.now), None);
}

#[test]
fn an_answer_for_an_earlier_filter_is_dropped() {
    let mut reader = Reader::of(3);
    reader.past.many_steps("user-3", Tool::Editor, 1);
    let query = reader.ask().unwrap();
    reader.model.steps.set_filter(by("user-3"));
    reader.answer(&query);
    reader.settle();
    assert_eq!(reader.revisions(), [4]);

    reader.past.many_steps("user-3", Tool::Editor, 1);
    let query = reader.ask().unwrap();
    reader.model.steps.set_filter(by("user-2"));
    reader.model.steps.set_filter(by("user-3"));
    reader.answer(&query);
    reader.settle();
    assert_eq!(reader.revisions(), [5, 4]);
}

#[test]
fn a_rewind_drops_the_steps_that_the_server_has_lost() {
    let mut reader = Reader::of(2);
    let backup = reader.past.back_up();
    reader.past.many_steps("user-2", Tool::Editor, 7);
    let query = reader.ask().unwrap();
    reader.model.rewind();
    assert_eq!(reader.ask(), None);
    reader.answer(&query);
    reader.past.restore(&backup);
    reader.settle();
    assert_eq!(reader.revisions(), [2, 1]);
}

#[test]
fn a_failed_query_is_not_repeated_until_it_is_retried() {
    let mut reader = Reader::of(1);
    reader.model.open(Tab::Checkpoints);
    reader.ask().unwrap();
    let refusal = ErrorKind::Storage.because("the journal cannot be read");
    reader.model.found(Err(refusal), reader.now);
    assert_eq!(
        reader.model.failure.as_deref(),
        Some("the journal cannot be read")
    );
    assert_eq!(reader.ask(), None);
    reader.model.retry();
    assert_eq!(reader.ask(), Some(Query::Checkpoints));
}

#[test]
fn a_comparison_follows_the_world_with_a_rest_in_between() {
    let mut reader = Reader::of(1);
    reader.past.checkpoint("first");
    reader.model.open(Tab::Checkpoints);
    reader.model.checkpoints.compare(Some("first".into()));
    assert_eq!(reader.settle(), 2);
    assert_eq!(reader.model.wakes_in(1, reader.now), None);

    reader.past.many_steps("user-2", Tool::Editor, 1);
    assert_eq!(reader.ask(), None);
    assert_eq!(reader.model.wakes_in(2, reader.now), Some(REST));
    reader.now += REST;
    assert_eq!(reader.settle(), 1);
    assert_eq!(reader.model.wakes_in(2, reader.now), None);
}

#[test]
fn what_was_missed_is_grouped_by_author_without_the_users_own_editing() {
    let mut reader = Reader::of(8);
    reader.past.many_steps("user-3", Tool::Editor, 1);
    reader.past.many_steps("user-1", Tool::Editor, 1);
    reader.past.many_steps("user-1", Tool::Script, 1);
    reader.past.many_steps("user-3", Tool::Editor, 2);
    reader.model.missed.note("user-1", 2, 12);
    reader.settle();
    let author = |name: &str, steps, expanded| MissedRow::Author {
        name: name.into(),
        steps,
        expanded,
    };
    let expected = [
        author("user-3", 2, true),
        MissedRow::Step(12),
        MissedRow::Step(9),
        author("user-1", 1, true),
        MissedRow::Step(11),
        author("user-2", 6, false),
    ];
    assert_eq!(reader.model.missed.rows, expected);
    assert!(!reader.model.missed.is_partial);
}

#[test]
fn a_long_absence_says_that_it_is_cut_short() {
    let mut reader = Reader::of(1500);
    reader.model.missed.note("user-1", 1, 1500);
    reader.settle();
    assert!(reader.model.missed.is_partial);
    assert!(reader.model.step(1500).is_some() && reader.model.step(2).is_none());
}
