//! Asking the server questions, and giving each answer to whoever asked.

use jarvig_protocol::Refusal;
use jarvig_protocol::wire::{Query, QueryResult};

use super::Editor;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Asker {
    History,
    Content,
    Clipboard,
    Play,
}

impl Editor {
    /// Each query gets one answer, in order, also across a reconnect.
    pub(super) fn ask(&mut self, asker: Asker, query: Query) {
        self.askers.push_back(asker);
        self.link.ask(query);
    }

    pub(super) fn found(&mut self, result: Result<QueryResult, Refusal>) {
        match self.askers.pop_front() {
            Some(Asker::History) => self.history_found(result),
            Some(Asker::Content) => self.content_found(result),
            Some(Asker::Clipboard) => self.clipboard_found(result),
            Some(Asker::Play) => self.play_found(result),
            None => {}
        }
    }
}
