//! The Problems panel: what is probably a mistake in the level, and its fix.

mod panel;
#[cfg(test)]
mod tests;

use std::time::Duration;

use jarvig_link::RequestId;
use jarvig_protocol::problems::{Problem, Problems};
use jarvig_protocol::wire::{Query, QueryResult};
use jarvig_protocol::{Answer, Refusal};

use crate::framework::{
    Context, DockArea, Feature, Pane, Panel, Registry, Request, Then, Throttle, WorldChange,
};
use crate::widgets::list::Scroll;

const PANE: Pane = Pane("Problems");

pub fn register(registry: &mut Registry) {
    registry.feature(ProblemList::default());
    registry.panel(Panel {
        pane: PANE,
        title: "Problems",
        number: 9,
        go_to_label: "Go to the problems",
        toggle_key: None,
        area: DockArea::Bottom,
        focuses_control: true,
        show: |ui, editor, _| panel::show(ui, editor),
    });
}

/// The server looks at the whole world for these, so it is asked only while the panel shows.
#[derive(Default)]
struct ProblemList {
    /// The last answer, or why there is none.
    found: Option<Result<Problems, String>>,
    throttle: Throttle,
    /// The fixes that await their answers, and so are not offered again.
    fixing: Vec<(RequestId, Problem)>,
    scroll: Scroll,
}

impl ProblemList {
    fn take_result(&mut self, cx: &mut Context, result: Result<QueryResult, Refusal>) {
        self.throttle.answered(cx);
        self.found = Some(match result {
            Ok(QueryResult::Problems(problems)) => Ok(problems),
            Ok(_) => Err("The server answered another question.".into()),
            Err(refusal) => Err(refusal.message),
        });
    }

    fn is_fixing(&self, problem: &Problem) -> bool {
        self.fixing.iter().any(|(_, other)| other == problem)
    }

    fn fix(&mut self, cx: &mut Context, problem: Problem) {
        if let Some((verb, commands)) = &problem.fix {
            let label = format!("{verb}: {}", cx.describe(&[problem.entity]));
            let request = cx.send(PANE, label, commands, Then::Nothing);
            self.fixing
                .extend(request.map(|request| (request, problem)));
        }
    }
}

impl Feature for ProblemList {
    fn update(&mut self, cx: &mut Context) {
        if cx.layout.shows(PANE) && self.throttle.begin(cx) {
            cx.ask(Query::Problems, Self::take_result);
        }
    }

    fn wakes_in(&self, cx: &Context) -> Option<Duration> {
        self.throttle.due_in(cx).filter(|_| cx.layout.shows(PANE))
    }

    fn world_changed(&mut self, _: &mut Context, _: WorldChange) {
        self.throttle.invalidate();
    }

    fn answered(&mut self, _: &mut Context, request: &Request, answer: &Answer) {
        for (_, fixed) in self.fixing.extract_if(.., |(id, _)| *id == request.id) {
            self.throttle.hurry();
            if let (Some(Ok(found)), Ok(_)) = (&mut self.found, answer)
                && let Some(place) = found.listed.iter().position(|other| *other == fixed)
            {
                found.listed.remove(place);
                found.count = found.count.saturating_sub(1);
            }
        }
    }
}
