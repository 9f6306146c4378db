//! The one table of what the user can ask for by name. Menus and keys are both made from it.

mod content;
mod stage;

use egui::{Key, KeyboardShortcut, Modifiers};

pub use self::content::ContentAction;
pub use self::stage::*;
use super::layout::Pane;
use super::memory::Preferences;
use super::model::fuzzy;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    CloseWorld,
    Quit,
    Undo,
    Redo,
    Cut,
    Copy,
    Paste,
    Duplicate,
    DuplicateTree,
    Rename,
    Delete,
    DeleteTree,
    Find,
    SelectAll,
    Deselect,
    Lock,
    Unlock,
    RecaptureProbes,
    SwapDuplicateKeys,
    Toggle(Pane),
    GoTo(Pane),
    ResetLayout,
    ClearLog,
    Palette,
    Help,
    RestartGraphics,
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

    pub fn keys(&self) -> impl Iterator<Item = KeyboardShortcut> {
        self.shortcut.into_iter().chain(self.alias)
    }
}

#[rustfmt::skip]
pub const MENUS: &[Menu] = &[
    Menu("File", &[
        content::FILE,
        &[
            entry(Action::CloseWorld, "Close world").on(CTRL, Key::W),
            entry(Action::Quit, "Quit").on(CTRL, Key::Q),
        ],
    ]),
    Menu("Edit", &[
        &[
            entry(Action::Undo, "Undo").on(CTRL, Key::Z),
            entry(Action::Redo, "Redo").on(CTRL_SHIFT, Key::Z).or_on(CTRL, Key::Y),
        ],
        &[
            entry(Action::Cut, "Cut").on(CTRL, Key::X),
            entry(Action::Copy, "Copy").on(CTRL, Key::C),
            entry(Action::Paste, "Paste").on(CTRL, Key::V),
        ],
        &[
            entry(Action::Duplicate, "Duplicate").on(CTRL, Key::D),
            entry(Action::DuplicateTree, "Duplicate with children").on(CTRL_SHIFT, Key::D),
            entry(Action::SwapDuplicateKeys, "Swap the keys for duplicating"),
        ],
        &[
            entry(Action::Rename, "Rename").on(PLAIN, Key::F2),
            entry(Action::Delete, "Delete").on(PLAIN, Key::Delete),
            entry(Action::DeleteTree, "Delete with children").on(SHIFT, Key::Delete),
        ],
        &[
            entry(Action::Find, "Find").on(CTRL, Key::F),
            entry(Action::SelectAll, "Select all").on(CTRL, Key::A),
            entry(Action::Deselect, "Select nothing").on(PLAIN, Key::Escape),
        ],
        &[
            entry(Action::Lock, "Lock").on(CTRL, Key::K),
            entry(Action::Unlock, "Unlock").on(CTRL_SHIFT, Key::K),
        ],
        content::EDIT,
        &[entry(Action::RecaptureProbes, "Recapture all probes")],
    ]),
    stage::CREATE,
    stage::TOOLS,
    stage::VIEW,
    stage::RUN,
    Menu("Window", &[
        &[
            toggle(Pane::Viewport),
            toggle(Pane::SideView).on(CTRL, Key::Num2),
            toggle(Pane::Outliner),
            toggle(Pane::Inspector),
            toggle(Pane::Content),
            toggle(Pane::History).on(CTRL, Key::H),
            toggle(Pane::Log).on(CTRL, Key::L),
        ],
        &[
            go_to(Pane::Viewport, "Go to the viewport", Key::Num1),
            go_to(Pane::SideView, "Go to the side view", Key::Num2),
            go_to(Pane::Outliner, "Go to the outliner", Key::Num3),
            go_to(Pane::Inspector, "Go to the inspector", Key::Num4),
            go_to(Pane::Content, "Go to the content", Key::Num5),
            go_to(Pane::History, "Go to the history", Key::Num6),
            go_to(Pane::Log, "Go to the output log", Key::Num7),
        ],
        &[
            entry(Action::ResetLayout, "Reset layout"),
            entry(Action::ClearLog, "Clear output log"),
        ],
    ]),
    Menu("Help", &[
        &[
            entry(Action::Palette, "Command palette").on(CTRL, Key::P).or_on(CTRL_SHIFT, Key::P),
            entry(Action::Help, "Keys and mouse").on(PLAIN, Key::F1),
        ],
        &[entry(Action::RestartGraphics, "Restart graphics")],
    ]),
];

/// The menu that a right click opens.
#[rustfmt::skip]
pub const FOR_ENTITIES: &[&[Action]] = &[
    &[Action::Rename, Action::Stage(StageAction::FrameSelection)],
    &[Action::Cut, Action::Copy, Action::Paste],
    &[Action::Duplicate, Action::DuplicateTree],
    &[
        Action::Stage(StageAction::Group),
        Action::Stage(StageAction::Ungroup),
        Action::Stage(StageAction::DropToSurface),
    ],
    &[Action::Stage(StageAction::Hide), Action::Lock, Action::Unlock],
    &[Action::Delete, Action::DeleteTree],
];

const fn toggle(pane: Pane) -> Entry {
    entry(Action::Toggle(pane), pane.title())
}

const fn go_to(pane: Pane, label: &'static str, key: Key) -> Entry {
    entry(Action::GoTo(pane), label).on(Modifiers::ALT, key)
}

/// A key as it is written on this system's keyboards.
pub fn key_name(ctx: &egui::Context, shortcut: KeyboardShortcut) -> String {
    let (text, key) = (ctx.format_shortcut(&shortcut), shortcut.logical_key);
    match key.symbol_or_name() {
        symbol if symbol.is_ascii() => text.replace(key.name(), symbol),
        _ => text,
    }
}

/// Every entry, with the title of its menu.
pub fn listed() -> impl Iterator<Item = (&'static str, &'static Entry)> {
    let entries = |menu: &'static Menu| menu.1.iter().copied().flatten().map(|it| (menu.0, it));
    MENUS.iter().flat_map(entries)
}

fn entries() -> impl Iterator<Item = &'static Entry> {
    listed().map(|(_, entry)| entry)
}

/// The actions whose names fit a query, best first, each with the title of its menu. With no
/// query, those that can be run come first.
pub fn find(query: &str, can_run: impl Fn(Action) -> bool) -> Vec<(&'static str, Action)> {
    let rank = |menu, entry: &Entry| {
        if query.trim().is_empty() {
            return Some((can_run(entry.action), 0));
        }
        let by_label = fuzzy::score(query, entry.label).map(|score| (true, score));
        // The first word may name the menu.
        let (first, rest) = query.trim().split_once(' ').unwrap_or((query.trim(), ""));
        let names_menu = str::to_lowercase(menu).starts_with(&first.to_lowercase());
        let with_menu = fuzzy::score(rest, entry.label).filter(|_| names_menu);
        by_label.or(with_menu.map(|score| (false, score)))
    };
    let ranked = listed().filter_map(|(menu, it)| Some((rank(menu, it)?, (menu, it.action))));
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_by_key(|(rank, _)| std::cmp::Reverse(*rank));
    ranked.into_iter().map(|(_, found)| found).collect()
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
            Cut | Paste | Rename | Lock | Unlock => true,
            _ => false,
        }
    }

    /// Whether it runs again and again while its key is held.
    pub fn repeats(self) -> bool {
        matches!(self, Self::Stage(action) if action.repeats())
    }

    /// Whether it gives the keyboard to a field or a dialog.
    pub fn moves_keyboard(self) -> bool {
        use Action::*;
        matches!(self, Rename | Find | GoTo(_) | Palette | Help | Content(_))
    }

    /// The action whose key this one has, and which has this one's key.
    pub fn swapped(self, preferences: &Preferences) -> Self {
        match self {
            Self::Duplicate if preferences.swaps_duplicate_keys => Self::DuplicateTree,
            Self::DuplicateTree if preferences.swaps_duplicate_keys => Self::Duplicate,
            _ => self,
        }
    }

    pub fn label(self) -> &'static str {
        (entries().find(|entry| entry.action == self)).map_or("", |entry| entry.label)
    }

    /// Its key, before any is [swapped](Self::swapped).
    pub fn shortcut(self) -> Option<KeyboardShortcut> {
        entries().find(|entry| entry.action == self)?.shortcut
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_actions_share_a_key() {
        for entry in entries() {
            for key in entry.keys() {
                let found = Action::for_key(key.modifiers, key.logical_key);
                assert_eq!(found, Some(entry.action));
            }
        }
        assert_eq!(Action::for_key(Modifiers::ALT, Key::Delete), None);
    }
}
