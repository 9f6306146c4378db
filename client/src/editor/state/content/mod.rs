//! All that the user does in the content browser.

use std::time::Duration;

use jarvig_protocol::wire::QueryResult;
use jarvig_protocol::{Answer, Refusal};

use super::Editor;
use crate::editor::actions::ContentAction;
use crate::editor::link::Ticket;

#[derive(Debug, Default)]
pub struct ContentBrowser {}

/// What the content browser tells the editor.
#[derive(Clone, Debug, PartialEq)]
pub enum ContentIntent {}

impl Editor {
    pub(super) fn handle_content(&mut self, intent: ContentIntent) {
        match intent {}
    }

    pub(super) fn can_run_content(&self, action: ContentAction) -> bool {
        match action {}
    }

    pub(super) fn run_content(&mut self, action: ContentAction) {
        match action {}
    }

    /// Call it after each update of the replica.
    pub(super) fn content_updated(&mut self, _baseline: bool) {}

    /// Call it with the answer to every request.
    pub(super) fn content_answered(&mut self, _ticket: Ticket, _answer: &Answer) {}

    /// Takes the answer to its oldest query.
    pub(super) fn content_found(&mut self, _result: Result<QueryResult, Refusal>) {}

    /// Call it after all news and after each intent.
    pub(super) fn settle_content(&mut self) {}

    pub(super) fn content_wakes_in(&self) -> Option<Duration> {
        None
    }
}
