//! The delete of a cut. Colleagues go on editing after the read, so the server deletes only if the
//! entities are still as the clipboard has them.

use jarvig_link::RequestId;
use jarvig_protocol::{Answer, Command, Content, EntityDetails, EntityUuid};

use super::jobs::{Clipboard, Job};
use crate::framework::{Context, Then};

pub(super) struct Cut {
    /// Such as "Cut Lamp".
    label: String,
    delete: Command,
    /// The revision that the clipboard shows.
    pub read_at: u64,
    request: Option<RequestId>,
}

impl Cut {
    /// Call it as the answer to the read comes: the replica is then at the revision of that.
    pub fn plan(cx: &Context, roots: &[EntityUuid], content: &Content) -> Self {
        Self {
            label: format!("Cut {}", cx.describe(roots)),
            delete: Command::DestroyTreeIfUnchanged {
                targets: roots.to_vec(),
                digest: EntityDetails::digest(&content.entities),
            },
            read_at: cx.replica().revision(),
            request: None,
        }
    }

    /// Says whether the delete is on its way.
    pub fn send(&mut self, cx: &mut Context) -> bool {
        let (commands, then) = ([self.delete.clone()], Then::Log(self.label.clone()));
        self.request = cx.send(cx.pane, self.label.clone(), &commands, then);
        self.request.is_some()
    }
}

impl Clipboard {
    pub(super) fn cut_answered(&mut self, cx: &mut Context, request: RequestId, answer: &Answer) {
        if matches!(self.jobs.front(), Some(Job::Cut(cut)) if cut.request == Some(request)) {
            self.end_cut(cx, answer.is_ok());
        }
    }

    pub(super) fn end_cut(&mut self, cx: &mut Context, has_landed: bool) {
        self.end_job();
        if !has_landed {
            self.drop_waiting_pastes();
            cx.cancel_leaving();
        }
    }
}
