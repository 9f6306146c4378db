//! Quitting, and closing a world, without losing work.

use super::{Clipboard, Editor};

/// How far the user has got with leaving.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leaving {
    No,
    /// As soon as no edit would be lost, and no work abandoned.
    WhenSaved,
    Now,
}

impl Editor {
    /// What is under way and would not outlive this editor, such as "An import".
    pub fn unfinished_work(&self) -> Option<&'static str> {
        let transfer = self.content.transfers.first().map(|it| it.title());
        transfer.or(self.clipboard.unfinished())
    }

    pub fn is_safe_to_leave(&self) -> bool {
        self.unfinished_work().is_none() && self.link.status().is_safe_to_leave()
    }

    pub(super) fn leave_if_safe(&mut self) {
        if self.leaving == Leaving::WhenSaved && self.is_safe_to_leave() {
            self.leaving = Leaving::Now;
        }
    }

    /// Takes the user's answer to the question whether to wait.
    pub(super) fn decide_leaving(&mut self, leaving: Leaving) {
        self.leaving = leaving;
        if leaving == Leaving::Now {
            self.clipboard = Clipboard::default();
            self.cancel_transfers();
        }
    }

    /// Call it when something fails. Someone who waits for it before leaving should see that.
    pub(super) fn stay(&mut self) {
        if self.leaving == Leaving::WhenSaved {
            self.leaving = Leaving::No;
        }
    }
}
