//! What the user can ask of the content browser and the inspector by name.

use egui::Key;

use super::{Action, CTRL, CTRL_SHIFT, Entry, entry};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContentAction {
    Import,
    Export,
    Load,
    NewMaterial,
    AddComponent,
}

use ContentAction::*;

const fn item(action: ContentAction, label: &'static str) -> Entry {
    entry(Action::Content(action), label)
}

/// A group of the File menu.
pub const FILE: &[Entry] = &[
    item(Import, "Import models…").on(CTRL, Key::I),
    item(Export, "Export…").on(CTRL, Key::E),
    item(Load, "Load level…"),
];

/// A group of the Edit menu.
pub const EDIT: &[Entry] = &[
    item(AddComponent, "Add component…").on(CTRL_SHIFT, Key::A),
    item(NewMaterial, "New material"),
];

impl ContentAction {
    /// Whether it asks the server for a change.
    pub fn edits(self) -> bool {
        self != Export
    }
}
