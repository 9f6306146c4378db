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
    pub taken: Taken,
}

/// What a cut took out of the world. A paste while they are gone brings the same entities back, so that
/// references to them hold.
pub(super) struct Taken {
    entities: Vec<EntityUuid>,
    /// The first line of the clipboard's text, which has a hash of the rest.
    header: String,
}

fn header(text: &str) -> &str {
    text.trim_start().lines().next().unwrap_or_default()
}

impl Taken {
    pub fn goes_as(&mut self, text: &str) {
        self.header = header(text).into();
    }

    /// Whether this is its text, and nothing has brought its entities back meanwhile.
    pub fn returns_with(&self, cx: &Context, text: &str) -> bool {
        let is_gone = |entity: &EntityUuid| !cx.world.hierarchy.contains(*entity);
        // An unanswered undo or paste may be about to.
        self.header == header(text) && cx.link.pending() == 0 && self.entities.iter().all(is_gone)
    }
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
            taken: Taken {
                entities: content.entities.iter().map(|entity| entity.uuid).collect(),
                header: String::new(),
            },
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
        match self.end_job() {
            Some(Job::Cut(cut)) if has_landed => self.taken = Some(cut.taken),
            _ => {
                self.drop_waiting_pastes();
                cx.cancel_leaving();
            }
        }
    }
}
