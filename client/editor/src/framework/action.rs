//! What the user can ask for by name. Menus, keys, the palette and the help are all made from it.

use egui::{Key, KeyboardShortcut, Modifiers};

use super::context::{Context, PlayState};
use super::feature::FeatureSettings;
use super::keymap::{Binding, Scope};
use super::layout::Pane;
use crate::widgets::tool_icons::ToolIcon;

pub const PLAIN: Modifiers = Modifiers::NONE;
pub const SHIFT: Modifiers = Modifiers::SHIFT;
pub const ALT: Modifiers = Modifiers::ALT;
pub const CTRL: Modifiers = Modifiers::COMMAND;
pub const CTRL_SHIFT: Modifiers = CTRL.plus(SHIFT);

/// A feature declares each as a constant, and puts it in a menu with [`super::Registry::menu`].
#[derive(Clone, Copy, Debug)]
pub struct Action {
    /// No two actions have the same. The keys that a user gives it are stored under it.
    pub label: &'static str,
    keys: [Option<KeyboardShortcut>; 2],
    pub edits: bool,
    /// Whether an undo would take it back.
    pub(super) makes_step: bool,
    pub repeats: bool,
    pub moves_keyboard: bool,
    runs_in_play: bool,
    effect: ActionEffect,
    is_enabled: fn(&Context) -> bool,
    is_checked: Option<fn(&Context) -> bool>,
    pub(super) icon: Option<ToolIcon>,
}

#[derive(Clone, Copy, Debug)]
enum ActionEffect {
    Call(fn(&mut Context)),
    Toggle(Pane),
    GoTo(Pane),
}

impl Action {
    pub const fn new(label: &'static str, run: fn(&mut Context)) -> Self {
        Self::with_effect(label, ActionEffect::Call(run))
    }

    /// One that asks the server for a change, and so runs only for someone who can edit.
    pub const fn edit(label: &'static str, run: fn(&mut Context)) -> Self {
        let mut action = Self::new(label, run);
        (action.edits, action.makes_step) = (true, true);
        action
    }

    /// One that does not run during play, where the plain keys walk.
    pub const fn outside_play(label: &'static str, run: fn(&mut Context)) -> Self {
        let mut action = Self::new(label, run);
        action.runs_in_play = false;
        action
    }

    pub(super) const fn toggle(label: &'static str, pane: Pane) -> Self {
        Self::with_effect(label, ActionEffect::Toggle(pane))
    }

    pub(super) const fn go_to(label: &'static str, pane: Pane) -> Self {
        Self::with_effect(label, ActionEffect::GoTo(pane)).moves_keyboard()
    }

    const fn with_effect(label: &'static str, effect: ActionEffect) -> Self {
        Self {
            label,
            keys: [None; 2],
            edits: false,
            makes_step: false,
            repeats: false,
            moves_keyboard: false,
            runs_in_play: true,
            effect,
            is_enabled: |_| true,
            is_checked: None,
            icon: None,
        }
    }

    /// Gives it a key. It may have a second, which menus do not show.
    pub const fn key(mut self, modifiers: Modifiers, key: Key) -> Self {
        self.keys[self.keys[0].is_some() as usize] = Some(KeyboardShortcut::new(modifiers, key));
        self
    }

    /// The toolbar shows this in place of its button's text.
    pub const fn icon(mut self, icon: ToolIcon) -> Self {
        self.icon = Some(icon);
        self
    }

    /// Marks an [edit](Self::edit) as undo or redo, which no undo takes back.
    pub const fn rewinds(mut self) -> Self {
        self.makes_step = false;
        self
    }

    /// It runs again and again while its key is held.
    pub const fn repeats(mut self) -> Self {
        self.repeats = true;
        self
    }

    /// It gives the keyboard to a field or a dialog.
    pub const fn moves_keyboard(mut self) -> Self {
        self.moves_keyboard = true;
        self
    }

    /// It runs only if it has something to act on. What the world allows is for the server to say.
    pub const fn when(mut self, is_enabled: fn(&Context) -> bool) -> Self {
        self.is_enabled = is_enabled;
        self
    }

    /// Menus show a tick while this holds.
    pub const fn checked(mut self, is_checked: fn(&Context) -> bool) -> Self {
        self.is_checked = Some(is_checked);
        self
    }

    pub fn binding(&self) -> Binding {
        Binding {
            label: self.label,
            scope: match self.runs_in_play && !self.edits {
                true => Scope::Always,
                false => Scope::Editing,
            },
            defaults: self.keys,
        }
    }

    /// The key that menus show.
    pub fn shortcut(&self, cx: &Context) -> Option<KeyboardShortcut> {
        self.binding().keys(&cx.preferences).first().copied()
    }

    /// Whether it has the key that is pressed with exactly these modifiers.
    pub fn has_key(&self, preferences: &FeatureSettings, held: Modifiers, key: Key) -> bool {
        let mut keys = self.binding().keys(preferences).into_iter();
        keys.any(|own| own.logical_key == key && held.matches_exact(own.modifiers))
    }

    pub fn goes_to_panel(&self) -> bool {
        matches!(self.effect, ActionEffect::GoTo(_))
    }

    pub fn can_run(&self, cx: &Context) -> bool {
        (!self.edits || cx.can_edit())
            && (self.runs_in_play || cx.play == PlayState::Off)
            && (self.is_enabled)(cx)
    }

    pub fn is_checked(&self, cx: &Context) -> bool {
        match self.effect {
            ActionEffect::Toggle(pane) => cx.layout.shows(pane),
            _ => self.is_checked.is_some_and(|is_checked| is_checked(cx)),
        }
    }

    pub(super) fn run(&self, cx: &mut Context) {
        match self.effect {
            ActionEffect::Call(run) => run(cx),
            // One that is behind another tab comes to the front.
            ActionEffect::Toggle(pane) if cx.layout.shows(pane) => cx.close_panel(pane),
            ActionEffect::Toggle(pane) => cx.layout.open(pane),
            ActionEffect::GoTo(pane) => cx.go_to(pane),
        }
    }
}

/// A key as it is written on this system's keyboards.
pub fn key_name(ctx: &egui::Context, shortcut: KeyboardShortcut) -> String {
    let (text, key) = (ctx.format_shortcut(&shortcut), shortcut.logical_key);
    match key.symbol_or_name() {
        _ if key == Key::ShiftLeft => "Shift".into(),
        symbol if symbol.is_ascii() => text.replace(key.name(), symbol),
        _ => text,
    }
}
