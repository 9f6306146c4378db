//! Reading the keyboard.

use std::collections::BTreeSet;
use std::sync::Arc;

use egui::{Context, Event, Id, Key, Modifiers, Ui};

/// Whether a key went down in this frame.
pub fn is_pressed(ctx: &Context, key: Key) -> bool {
    ctx.input(|input| input.key_pressed(key))
}

/// The keys that are down, by position. The toolkit knows them only by what they type.
#[derive(Clone, Default)]
struct Positions {
    down: BTreeSet<Key>,
    /// Those that went down in this frame.
    pressed: BTreeSet<Key>,
}

fn positions_id() -> Id {
    Id::unique("keys by position")
}

/// Makes [`is_held`] work.
pub fn follow_positions(ctx: &Context) {
    let follow = |ui: &mut Ui| {
        let mut keys: Positions =
            (ui.data(|data| data.get_temp(positions_id()))).unwrap_or_default();
        keys.pressed.clear();
        ui.input(|input| {
            for event in &input.events {
                match (event, position(event)) {
                    (Event::Key { pressed: true, .. }, Some(key)) => {
                        keys.down.insert(key);
                        keys.pressed.insert(key);
                    }
                    (_, Some(key)) => drop(keys.down.remove(&key)),
                    (Event::WindowFocused(false), _) => keys.down.clear(),
                    _ => {}
                }
            }
        });
        ui.data_mut(|data| data.insert_temp(positions_id(), keys));
    };
    ctx.on_begin_pass("key positions", Arc::new(follow));
}

/// Where an event's key is: the key that a US keyboard has there. Both Shift keys are the left one.
pub fn position(event: &Event) -> Option<Key> {
    let Event::Key {
        key, physical_key, ..
    } = *event
    else {
        return None;
    };
    Some(match physical_key.unwrap_or(key) {
        Key::ShiftRight => Key::ShiftLeft,
        key => key,
    })
}

/// Whether the key at a [position] is down. One that went down and up within a frame still counts.
pub fn is_held(ctx: &Context, key: Key) -> bool {
    if key == Key::ShiftLeft {
        return ctx.input(|input| input.modifiers.shift);
    }
    let keys = ctx.data(|data| data.get_temp::<Positions>(positions_id()));
    keys.is_some_and(|keys| keys.down.contains(&key) || keys.pressed.contains(&key))
}

/// The digit or letter of a key that has typed a symbol: AZERTY's digits do, and on macOS many keys
/// do with Alt.
pub fn under_symbol(event: &Event) -> Option<Key> {
    let ((typed, held, _), place) = (press(event)?, position(event)?);
    let is =
        |key: Key, class: fn(&u8) -> bool| matches!(key.name().as_bytes(), [only] if class(only));
    let is_symbol = typed == Key::Minus
        || typed == Key::Quote
        || matches!(typed.symbol_or_name().as_bytes(), [only] if only.is_ascii_punctuation());
    let is_meant = is(place, u8::is_ascii_digit) || held.alt && is(place, u8::is_ascii_alphabetic);
    (is_symbol && is_meant).then_some(place)
}

/// Whether it is Shift, Ctrl, Alt or the system's key.
pub fn is_modifier(key: Key) -> bool {
    use Key::*;
    matches!(
        key,
        ShiftLeft
            | ShiftRight
            | ControlLeft
            | ControlRight
            | AltLeft
            | AltRight
            | SuperLeft
            | SuperRight
    )
}

/// The key that goes down in an event, with the modifiers, and whether it is a repeat.
pub fn press(event: &Event) -> Option<(Key, Modifiers, bool)> {
    match *event {
        Event::Key {
            key,
            modifiers,
            pressed: true,
            repeat,
            ..
        } => Some((key, modifiers, repeat)),
        _ => None,
    }
}

/// A key goes down, or up.
pub fn event(modifiers: Modifiers, key: Key, pressed: bool) -> Event {
    Event::Key {
        key,
        physical_key: None,
        pressed,
        repeat: false,
        modifiers,
    }
}

/// A key goes down and up.
pub fn keystroke(modifiers: Modifiers, key: Key) -> Vec<Event> {
    [true, false]
        .map(|pressed| event(modifiers, key, pressed))
        .into()
}

/// Whether a text field, a menu or a dialog has the keyboard.
pub fn are_taken(ctx: &Context) -> bool {
    ctx.text_edit_focused() || are_in_dialog(ctx)
}

/// Whether a menu or a dialog has it.
pub fn are_in_dialog(ctx: &Context) -> bool {
    ctx.any_popup_open() || ctx.memory(|memory| memory.top_modal_layer().is_some())
}
