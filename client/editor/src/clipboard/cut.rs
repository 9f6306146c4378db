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

impl Clipboard {
    fn cut(&mut self) -> Option<&mut Cut> {
        match self.jobs.front_mut()? {
            Job::Cut(cut) => Some(cut),
            _ => None,
        }
    }

    /// Call it as the answer to the read comes: the replica is then at the revision of that.
    pub(super) fn plan_cut(cx: &Context, roots: &[EntityUuid], content: &Content) -> Cut {
        Cut {
            label: format!("Cut {}", cx.describe(roots)),
            delete: Command::DestroyTreeIfUnchanged {
                targets: roots.to_vec(),
                digest: EntityDetails::digest(&content.entities),
            },
            read_at: cx.replica().revision(),
            request: None,
        }
    }

    pub(super) fn delete_cut(&mut self, cx: &mut Context) {
        let Some(cut) = self.cut() else { return };
        let (label, commands) = (cut.label.clone(), [cut.delete.clone()]);
        let then = Then::Log(label.clone());
        match (cx.send(cx.pane, label, &commands, then), self.cut()) {
            (Some(request), Some(cut)) => cut.request = Some(request),
            _ => self.end_cut(cx, false),
        }
    }

    pub(super) fn cut_answered(&mut self, cx: &mut Context, request: RequestId, answer: &Answer) {
        if self.cut().is_some_and(|cut| cut.request == Some(request)) {
            self.end_cut(cx, answer.is_ok());
        }
    }

    fn end_cut(&mut self, cx: &mut Context, has_landed: bool) {
        self.end_job();
        if !has_landed {
            self.drop_waiting_pastes();
            cx.cancel_leaving();
        }
    }
}
