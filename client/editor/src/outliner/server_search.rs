//! Searches by type, tag or value. Rows have none of those, so the server finds the matches, and
//! finds them again when the world changes.

use std::time::Duration;

use jarvig_protocol::Refusal;
use jarvig_protocol::search::Search;
use jarvig_protocol::wire::{Query, QueryResult};

use super::{Outliner, PANE};
use crate::framework::{Context, Throttle};

#[derive(Debug, Default)]
pub struct ServerSearch {
    pub throttle: Throttle,
    /// The text of the last query.
    asked: String,
    /// What is wrong with the search.
    pub error: Option<String>,
}

impl ServerSearch {
    /// Starts a search of either kind.
    pub fn start(&mut self, cx: &mut Context, query: String) {
        self.error = None;
        self.throttle.hurry();
        match Search::parse(&query, cx.replica().types()) {
            Ok(search) if search.conditions.is_empty() && !query.contains('"') => {
                cx.world.hierarchy.set_query(query)
            }
            _ => cx.world.hierarchy.set_server_query(query),
        }
    }

    pub fn due_in(&self, cx: &Context) -> Option<Duration> {
        let is_wanted = cx.world.hierarchy.is_server_query() && cx.layout.shows(PANE);
        is_wanted.then(|| self.throttle.due_in(cx))?
    }

    pub fn update(&mut self, cx: &mut Context) {
        if self.due_in(cx).is_some() && self.throttle.begin(cx) {
            self.asked = cx.world.hierarchy.query().to_owned();
            cx.ask(
                Query::Find(self.asked.clone()),
                |outliner: &mut Outliner, cx, result| {
                    outliner.server_search.take_result(cx, result);
                },
            );
        }
    }

    fn take_result(&mut self, cx: &mut Context, result: Result<QueryResult, Refusal>) {
        self.throttle.answered(cx);
        if self.asked != cx.world.hierarchy.query() {
            return self.throttle.hurry();
        }
        let (found, error) = match result {
            Ok(QueryResult::Uuids(found)) => (found, None),
            Ok(_) => (
                Vec::new(),
                Some("The server answered another question.".into()),
            ),
            Err(refusal) => (Vec::new(), Some(refusal.message)),
        };
        self.error = error;
        cx.world.hierarchy.set_found(found);
    }
}
