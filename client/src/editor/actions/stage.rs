//! What the user can ask of the views by name.

use egui::{Key, Modifiers};

use super::{Action, Entry, Menu, PLAIN, entry};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StageAction {
    Hide,
    ShowAll,
    FrameSelection,
    ResetCamera,
    ToggleMarkers,
}

use StageAction::*;

const fn item(action: StageAction, label: &'static str) -> Entry {
    entry(Action::Stage(action), label)
}

pub(super) const CREATE: Menu = Menu("Create", &[]);

pub(super) const TOOLS: Menu = Menu("Tools", &[]);

#[rustfmt::skip]
pub(super) const VIEW: Menu = Menu("View", &[
    &[
        item(FrameSelection, "Frame selection").on(PLAIN, Key::F),
        item(ResetCamera, "Reset camera").on(PLAIN, Key::Home),
    ],
    &[
        item(Hide, "Hide selection").on(PLAIN, Key::H),
        item(ShowAll, "Show all").on(Modifiers::ALT, Key::H),
    ],
    &[item(ToggleMarkers, "Markers").on(PLAIN, Key::G)],
]);

impl StageAction {
    pub(super) fn edits(self) -> bool {
        false
    }

    pub(super) fn repeats(self) -> bool {
        false
    }
}
