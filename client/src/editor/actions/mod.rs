//! The one table of what the user can ask for by name. Menus and keys are both made from it.

mod content;
mod stage;

use egui::{Key, KeyboardShortcut, Modifiers};

pub use self::content::ContentAction;
pub use self::stage::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Quit,
    Undo,
    Redo,
    Duplicate,
    DuplicateTree,
    Delete,
    DeleteTree,
    Deselect,
    RecaptureProbes,
    ToggleSideView,
    ToggleHistory,
    ToggleLog,
    ClearLog,
    Stage(StageAction),
    Content(ContentAction),
}

/// An action as the user meets it.
pub struct Entry {
    pub action: Action,
    pub label: &'static str,
    pub shortcut: Option<KeyboardShortcut>,
    /// A second key, which the menu does not show.
    alias: Option<KeyboardShortcut>,
}

/// A menu: its title, and its entries in groups.
pub struct Menu(pub &'static str, pub &'static [&'static [Entry]]);

const PLAIN: Modifiers = Modifiers::NONE;
const SHIFT: Modifiers = Modifiers::SHIFT;
const CTRL: Modifiers = Modifiers::COMMAND;
const CTRL_SHIFT: Modifiers = CTRL.plus(SHIFT);

const fn entry(action: Action, label: &'static str) -> Entry {
    Entry {
        action,
        label,
        shortcut: None,
        alias: None,
    }
}

impl Entry {
    const fn on(mut self, modifiers: Modifiers, key: Key) -> Self {
        self.shortcut = Some(KeyboardShortcut::new(modifiers, key));
        self
    }

    const fn or_on(mut self, modifiers: Modifiers, key: Key) -> Self {
        self.alias = Some(KeyboardShortcut::new(modifiers, key));
        self
    }

    fn keys(&self) -> impl Iterator<Item = KeyboardShortcut> {
        self.shortcut.into_iter().chain(self.alias)
    }
}

#[rustfmt::skip]
pub const MENUS: &[Menu] = &[
    Menu("File", &[
        content::FILE,
        &[entry(Action::Quit, "Quit").on(CTRL, Key::Q)],
    ]),
    Menu("Edit", &[
        &[
            entry(Action::Undo, "Undo").on(CTRL, Key::Z),
            entry(Action::Redo, "Redo").on(CTRL_SHIFT, Key::Z).or_on(CTRL, Key::Y),
        ],
        &[
            entry(Action::Duplicate, "Duplicate").on(CTRL, Key::D),
            entry(Action::DuplicateTree, "Duplicate with children").on(CTRL_SHIFT, Key::D),
        ],
        &[
            entry(Action::Delete, "Delete").on(PLAIN, Key::Delete),
            entry(Action::DeleteTree, "Delete with children").on(SHIFT, Key::Delete),
        ],
        &[entry(Action::Deselect, "Select nothing").on(PLAIN, Key::Escape)],
        &[entry(Action::RecaptureProbes, "Recapture all probes")],
    ]),
    stage::CREATE,
    stage::TOOLS,
    stage::VIEW,
    Menu("Window", &[
        &[
            entry(Action::ToggleSideView, "Side view").on(CTRL, Key::Num2),
            entry(Action::ToggleHistory, "History panel").on(CTRL, Key::H),
            entry(Action::ToggleLog, "Output log").on(CTRL, Key::L),
        ],
        &[entry(Action::ClearLog, "Clear output log")],
    ]),
];

fn entries() -> impl Iterator<Item = &'static Entry> {
    MENUS.iter().flat_map(|menu| menu.1).copied().flatten()
}

impl Action {
    /// The action for a key that is pressed with exactly these modifiers.
    pub fn for_key(held: Modifiers, key: Key) -> Option<Self> {
        let fits = |it: KeyboardShortcut| it.logical_key == key && held.matches_exact(it.modifiers);
        let found = entries().find(|entry| entry.keys().any(fits));
        found.map(|entry| entry.action)
    }

    /// Whether it asks the server for a change.
    pub fn edits(self) -> bool {
        use Action::*;
        match self {
            Stage(action) => action.edits(),
            Content(action) => action.edits(),
            Undo | Redo | Duplicate | DuplicateTree | Delete | DeleteTree | RecaptureProbes => true,
            _ => false,
        }
    }

    /// Whether it runs again and again while its key is held.
    pub fn repeats(self) -> bool {
        matches!(self, Self::Stage(action) if action.repeats())
    }

    pub fn shortcut(self) -> Option<KeyboardShortcut> {
        entries().find(|entry| entry.action == self)?.shortcut
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_key_in_the_menus_runs_its_own_entry() {
        for entry in entries() {
            for key in entry.keys() {
                let found = Action::for_key(key.modifiers, key.logical_key);
                assert_eq!(found, Some(entry.action));
            }
        }
        assert_eq!(Action::for_key(Modifiers::ALT, Key::Delete), None);
    }
}
