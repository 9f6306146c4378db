//! What the user did in a panel. Panels read the editor, and change it only through these.

use super::action::Action;
use super::context::Context;
use super::feature::Feature;
use super::layout::Pane;
use super::log::Level;

/// Something for [`super::Editor::apply`] to do. Whatever has been typed is committed first, and
/// another frame is drawn afterwards.
pub struct Intent {
    pub(super) work: Work,
    pub(super) commits: bool,
    pub(super) redraws: bool,
    pub(super) pane: Option<Pane>,
}

pub(super) enum Work {
    Run(Action),
    Call(Box<dyn FnOnce(&mut Context)>),
}

impl Intent {
    fn of(work: Work) -> Self {
        Self {
            work,
            commits: true,
            redraws: true,
            pane: None,
        }
    }

    /// Runs an action if it can run, and else says why not.
    pub fn run(action: Action) -> Self {
        Self::of(Work::Run(action))
    }

    /// Works on the context.
    pub fn new(work: impl FnOnce(&mut Context) + 'static) -> Self {
        Self::of(Work::Call(Box::new(work)))
    }

    /// Works on a feature and the context.
    pub fn with<T: Feature>(work: impl FnOnce(&mut T, &mut Context) + 'static) -> Self {
        Self::new(|cx| cx.with(work))
    }

    /// Only commits what has been typed.
    pub fn commit() -> Self {
        Self::new(|_| {})
    }

    /// Reports something that is amiss, and is no part of the world.
    pub fn warn(text: String) -> Self {
        Self::new(move |cx| cx.tell(Pane::VIEWPORT, Level::Warning, &text)).keeping_drafts()
    }

    /// Makes a panel the one in which the user last acted, before the work is done.
    pub fn in_panel(mut self, pane: Pane) -> Self {
        self.pane = Some(pane);
        self
    }

    /// Leaves what is being typed as it is.
    pub fn keeping_drafts(mut self) -> Self {
        self.commits = false;
        self
    }

    /// Likewise, and asks for no frame: for what a panel reports in every frame.
    pub fn quiet(mut self) -> Self {
        self.redraws = false;
        self.keeping_drafts()
    }
}
