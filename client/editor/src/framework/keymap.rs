//! Which keys do what: the defaults, and what the user has chosen in their place.

use egui::os::OperatingSystem;
use egui::{Event, Key, KeyboardShortcut, ModifierNames, Modifiers};
use serde_json::{Value, json};

use super::action::{ALT, Action, CTRL, PLAIN, SHIFT};
use super::context::Context;
use super::feature::FeatureSettings;
use super::registry::Registry;
use crate::widgets::keys;

/// The preference that has, under a binding's label, the names of its keys.
const KEYS: &str = "keys";

/// When a binding's keys are heard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Always,
    Editing,
    Flying,
    Walking,
}

/// Something that has keys: an action, or a movement that lasts while its key is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binding {
    /// The user's keys are stored under it, so to change it loses them.
    pub label: &'static str,
    pub scope: Scope,
    pub(super) defaults: [Option<KeyboardShortcut>; 2],
}

impl Binding {
    /// A movement. Its keys go by position, and are named as on a US keyboard.
    pub const fn held(scope: Scope, label: &'static str, key: Key) -> Self {
        let defaults = [Some(KeyboardShortcut::new(PLAIN, key)), None];
        Self {
            label,
            scope,
            defaults,
        }
    }

    pub const fn or(mut self, key: Key) -> Self {
        self.defaults[1] = Some(KeyboardShortcut::new(PLAIN, key));
        self
    }

    pub fn is_held(&self) -> bool {
        matches!(self.scope, Scope::Flying | Scope::Walking)
    }

    /// A default that the system has taken gets Shift as well.
    pub fn defaults_on(&self, os: OperatingSystem) -> Vec<KeyboardShortcut> {
        let free = |key: KeyboardShortcut| match system_use(os, key) {
            Some(_) => KeyboardShortcut::new(key.modifiers | SHIFT, key.logical_key),
            None => key,
        };
        self.defaults.into_iter().flatten().map(free).collect()
    }

    pub fn keys(&self, preferences: &FeatureSettings) -> Vec<KeyboardShortcut> {
        let chosen = || -> Option<Vec<_>> {
            let names = preferences.get(KEYS)?.get(self.label)?.as_array()?;
            names.iter().map(|name| parse(name.as_str()?)).collect()
        };
        chosen().unwrap_or_else(|| self.defaults_on(OperatingSystem::from_target_os()))
    }

    pub fn is_changed(&self, preferences: &FeatureSettings) -> bool {
        self.keys(preferences) != self.keys(&FeatureSettings::new())
    }

    /// Only what differs from the defaults is stored.
    pub fn set_keys(&self, preferences: &mut FeatureSettings, keys: &[KeyboardShortcut]) {
        let mut chosen = match preferences.remove(KEYS) {
            Some(Value::Object(chosen)) => chosen,
            _ => FeatureSettings::new(),
        };
        chosen.remove(self.label);
        if keys != self.keys(&FeatureSettings::new()) {
            let names = (keys.iter()).map(|key| key.format(&ModifierNames::NAMES, false));
            chosen.insert(self.label.into(), json!(Vec::from_iter(names)));
        }
        preferences.insert(KEYS.into(), chosen.into());
    }

    /// Whether one key would set off both.
    fn competes_with(&self, other: &Self) -> bool {
        use Scope::*;
        match (self.scope, other.scope) {
            _ if self.label == other.label => false,
            (Always, Editing | Walking) | (Editing | Walking, Always) => true,
            (own, theirs) => own == theirs,
        }
    }
}

fn parse(name: &str) -> Option<KeyboardShortcut> {
    let mut parts = name.rsplit('+');
    let key = Key::from_name(parts.next()?)?;
    let modifiers = parts.try_fold(PLAIN, |held, part| match part {
        "Ctrl" => Some(held | CTRL),
        "Alt" => Some(held | ALT),
        "Shift" => Some(held | SHIFT),
        _ => None,
    });
    Some(KeyboardShortcut::new(modifiers?, key))
}

/// What the system does with a key, or its users expect of it.
pub fn system_use(os: OperatingSystem, key: KeyboardShortcut) -> Option<&'static str> {
    let is = |modifiers| key.modifiers == modifiers;
    Some(match (os.is_mac(), key.logical_key) {
        (true, Key::H) if is(CTRL) || is(CTRL | ALT) => "hiding programs",
        (true, Key::M) if is(CTRL) => "minimising the window",
        (true, Key::Space) if is(CTRL) => "Spotlight",
        (true, Key::Tab | Key::Backtick) if is(CTRL) => "switching windows",
        (true, Key::Num3 | Key::Num4 | Key::Num5) if is(CTRL | SHIFT) => "screenshots",
        (false, Key::Tab) if is(ALT) => "switching windows",
        (false, Key::F4) if is(ALT) => "closing the window",
        (false, Key::Space) if is(ALT) => "the window's menu",
        _ => return None,
    })
}

pub fn reset_keys(preferences: &mut FeatureSettings) {
    preferences.remove(KEYS);
}

/// The keys of all bindings, as one user has them.
#[derive(Clone, Copy)]
pub struct Keymap<'a> {
    pub registry: &'a Registry,
    pub preferences: &'a FeatureSettings,
}

impl Keymap<'_> {
    pub fn bindings(self) -> impl Iterator<Item = Binding> {
        let actions = self.registry.actions().map(|(_, action)| action.binding());
        self.registry.movements.iter().copied().chain(actions)
    }

    /// The others that have a key which a binding is to get.
    pub fn rivals(self, binding: Binding, key: KeyboardShortcut) -> Vec<Binding> {
        let is_rival = |other: &Binding| {
            binding.competes_with(other) && other.keys(self.preferences).contains(&key)
        };
        self.bindings().filter(is_rival).collect()
    }

    /// A key that the user chose goes before one that an action has by default.
    pub fn action_for_key(self, held: Modifiers, key: Key) -> Option<Action> {
        let actions = self.registry.actions().map(|(_, action)| *action);
        let found = actions.filter(|action| action.has_key(self.preferences, held, key));
        found.min_by_key(|action| !action.binding().is_changed(self.preferences))
    }

    /// The action whose key goes down in an event.
    pub fn action_for(self, event: &Event) -> Option<Action> {
        let (key, held, _) = keys::press(event)?;
        (self.action_for_key(held, key))
            .or_else(|| self.action_for_key(held, keys::under_symbol(event)?))
    }
}

impl Context {
    pub fn keymap(&self) -> Keymap<'_> {
        Keymap {
            registry: &self.registry,
            preferences: &self.preferences,
        }
    }

    /// Whether a key of a movement is down.
    pub fn is_held(&self, ctx: &egui::Context, movement: Binding) -> bool {
        let mut own = movement.keys(&self.preferences).into_iter();
        own.any(|key| keys::is_held(ctx, key.logical_key))
    }

    /// The first key of each, for a line of help: "WASD", or "Up/Left".
    pub fn key_names(&self, bindings: &[Binding]) -> String {
        let is_mac = OperatingSystem::from_target_os().is_mac();
        let name = |binding: &Binding| match binding.keys(&self.preferences).first() {
            Some(key) if key.logical_key == Key::ShiftLeft => "Shift".into(),
            Some(key) => key.format(&ModifierNames::NAMES, is_mac),
            None => format!("“{}”", binding.label),
        };
        let names: Vec<_> = bindings.iter().map(name).collect();
        let are_letters = names.iter().all(|name| name.len() == 1);
        names.join(if are_letters { "" } else { "/" })
    }
}
