//! Reading the keyboard.

use egui::{Context, Event, InputState, Key, Modifiers};

/// Whether a key went down in this frame.
pub fn is_pressed(ctx: &Context, key: Key) -> bool {
    ctx.input(|input| input.key_pressed(key))
}

/// A key that went down and up within one frame still counts.
pub fn is_held(input: &InputState, key: Key) -> bool {
    input.key_down(key) || input.key_pressed(key)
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
