//! Changing a key: waiting for the new one, and settling who has it if another does.

use egui::{Event, Key, KeyboardShortcut, Label, Modifiers, RichText, Ui};

use crate::framework::{
    Binding, Context, FeatureSettings, Intent, PLAIN, key_name, reset_keys, system_use,
};
use crate::theme;
use crate::widgets::{self, keys, small};

/// A change that is under way.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rebinding {
    binding: Binding,
    /// Which of its keys.
    slot: usize,
    stage: Stage,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Stage {
    /// With why the last key would not do.
    Waiting(Option<String>),
    /// All the keys that it is to have, of which others have some.
    Contested(Vec<KeyboardShortcut>),
}

impl Rebinding {
    pub fn new(binding: Binding, slot: usize) -> Self {
        Self {
            binding,
            slot,
            stage: Stage::Waiting(None),
        }
    }

    pub fn is_for(&self, binding: Binding, slot: usize) -> bool {
        (self.binding, self.slot) == (binding, slot)
    }

    /// The binding's keys, with this one or none in the slot.
    fn keys_with(&self, cx: &Context, key: Option<KeyboardShortcut>) -> Vec<KeyboardShortcut> {
        let mut keys = self.binding.keys(&cx.preferences);
        keys.splice(
            self.slot.min(keys.len())..(self.slot + 1).min(keys.len()),
            key,
        );
        keys.dedup();
        keys
    }
}

/// Takes this frame's keys while a change is under way, so that they do nothing else.
pub fn listen(ui: &Ui, cx: &Context, state: &mut Option<Rebinding>) -> Option<Intent> {
    let own = state.as_mut()?;
    if ui.input_mut(|input| input.consume_key(PLAIN, Key::Escape)) {
        *state = None;
        return None;
    }
    let Stage::Waiting(fault) = &mut own.stage else {
        return None;
    };
    let is_typed = |event: &mut Event| {
        matches!(
            event,
            Event::Key { .. } | Event::Text(_) | Event::Copy | Event::Cut | Event::Paste(_)
        )
    };
    let events = ui.input_mut(|input| Vec::from_iter(input.events.extract_if(.., is_typed)));
    match events
        .iter()
        .find_map(|event| chosen_key(ui, own.binding, event))?
    {
        Ok(key) => {
            let keys = own.keys_with(cx, Some(key));
            propose(cx, own.clone(), keys, state)
        }
        Err(cause) => {
            *fault = Some(cause);
            None
        }
    }
}

/// The key that an event offers for a binding, or why that cannot have it.
fn chosen_key(
    ui: &Ui,
    binding: Binding,
    event: &Event,
) -> Option<Result<KeyboardShortcut, String>> {
    if matches!(event, Event::Copy | Event::Cut | Event::Paste(_)) {
        return Some(Err("That key always works the clipboard.".into()));
    }
    let (typed, held, _) = keys::press(event).filter(|(.., is_repeat)| !is_repeat)?;
    let key = if binding.is_held() {
        let place = keys::position(event)?;
        (place == Key::ShiftLeft || !keys::is_modifier(place))
            .then_some(KeyboardShortcut::new(PLAIN, place))?
    } else {
        let modifiers = Modifiers {
            ctrl: false,
            mac_cmd: false,
            ..held
        };
        let key = keys::under_symbol(event).unwrap_or(typed);
        (!keys::is_modifier(typed)).then_some(KeyboardShortcut::new(modifiers, key))?
    };
    let name = key_name(ui, key);
    Some(match system_use(ui.os(), key) {
        Some(purpose) => Err(format!("The system uses {name} for {purpose}.")),
        None if held.ctrl && !held.command => Err("Use Cmd in place of Control.".into()),
        None if key.logical_key == Key::Tab => Err("Tab moves between controls.".into()),
        None => Ok(key),
    })
}

/// Goes back to a binding's defaults, which others may have been given since.
pub fn reset(cx: &Context, binding: Binding, state: &mut Option<Rebinding>) -> Option<Intent> {
    let defaults = binding.keys(&FeatureSettings::new());
    propose(cx, Rebinding::new(binding, 0), defaults, state)
}

/// Gives a binding its keys at once, unless others have any of them.
fn propose(
    cx: &Context,
    own: Rebinding,
    keys: Vec<KeyboardShortcut>,
    state: &mut Option<Rebinding>,
) -> Option<Intent> {
    if conflicts(cx, own.binding, &keys).is_empty() {
        *state = None;
        return Some(assign(own.binding, keys, None));
    }
    let stage = Stage::Contested(keys);
    *state = Some(Rebinding { stage, ..own });
    None
}

fn conflicts(
    cx: &Context,
    binding: Binding,
    keys: &[KeyboardShortcut],
) -> Vec<(KeyboardShortcut, Binding)> {
    let rivals =
        |&key| (cx.keymap().rivals(binding, key).into_iter()).map(move |rival| (key, rival));
    keys.iter().flat_map(rivals).collect()
}

/// Whoever had one of the keys loses it, and gets `spare` in its place.
fn assign(
    binding: Binding,
    keys: Vec<KeyboardShortcut>,
    spare: Option<KeyboardShortcut>,
) -> Intent {
    Intent::new(move |cx| {
        for (key, rival) in conflicts(cx, binding, &keys) {
            let theirs = rival.keys(&cx.preferences).into_iter();
            let theirs = theirs.filter_map(|own| if own == key { spare } else { Some(own) });
            rival.set_keys(&mut cx.preferences, &Vec::from_iter(theirs));
        }
        binding.set_keys(&mut cx.preferences, &keys);
    })
}

/// The line over the list, which says what to do next.
pub fn prompt(ui: &mut Ui, cx: &Context, state: &mut Option<Rebinding>) -> Option<Intent> {
    let rect = widgets::line(ui, theme::ROW);
    let ui = &mut widgets::strip(ui, rect, widgets::from_left());
    let Some(own) = state.clone() else {
        ui.label(small(
            "Click a key to change it. Your keys hold in every world.",
        ));
        let is_changed = (cx.keymap().bindings()).any(|it| it.is_changed(&cx.preferences));
        let resets = is_changed && ui.add(widgets::button("Reset all keys")).clicked();
        return resets.then(|| Intent::new(|cx| reset_keys(&mut cx.preferences)));
    };
    let (binding, label) = (own.binding, own.binding.label);
    let old = binding.keys(&cx.preferences).get(own.slot).copied();
    let mut answers = Vec::new();
    let (text, color) = match &own.stage {
        Stage::Waiting(fault) => {
            answers.extend(old.map(|_| {
                (
                    "No key".into(),
                    assign(binding, own.keys_with(cx, None), None),
                )
            }));
            match fault {
                Some(fault) => (
                    format!("{fault} Press another for “{label}”."),
                    theme::WARNING,
                ),
                None => (
                    format!("Press the new key for “{label}”."),
                    theme::TEXT_STRONG,
                ),
            }
        }
        Stage::Contested(keys) => {
            let conflicts = conflicts(cx, binding, keys);
            answers.push(("Take it".to_owned(), assign(binding, keys.clone(), None)));
            // The old key must be free for the other, and of the kind that it takes.
            if let ([(_, rival)], Some(old)) = (&conflicts[..], old)
                && rival.is_held() == binding.is_held()
                && !keys.contains(&old)
                && cx.keymap().rivals(*rival, old) == [binding]
            {
                let swap = format!("Swap for {}", key_name(ui, old));
                answers.push((swap, assign(binding, keys.clone(), Some(old))));
            }
            let named = (conflicts.iter()).map(|(key, rival)| {
                format!("{} is the key for “{}”.", key_name(ui, *key), rival.label)
            });
            (Vec::from_iter(named).join(" "), theme::WARNING)
        }
    };
    ui.add(Label::new(RichText::new(text).color(color)).truncate());
    let clicked = (answers.into_iter()).filter(|(text, _)| ui.add(widgets::button(text)).clicked());
    let chosen = Vec::from_iter(clicked).pop();
    if ui.add(widgets::button("Cancel")).clicked() || chosen.is_some() {
        *state = None;
    }
    chosen.map(|(_, intent)| intent)
}
