//! Keeping input in order, and turning keys into actions.

use std::collections::VecDeque;

use egui::os::OperatingSystem;
use egui::{Event, Id, Key, OutputCommand, PlatformOutput, SurrenderFocusOn, Ui, ViewportCommand};

use crate::framework::{Action, Context, Intent, Keymap, PLAIN};
use crate::widgets::{focus, grab, keys};

/// How many frames a dialog needs to take the keyboard, or to give it back.
const SETTLING_FRAMES: u8 = 2;
/// Escape ends gestures and modes, even once no action has it.
const ESCAPE: Action = Action::new("Escape", |_| {}).key(PLAIN, Key::Escape);

/// Sets how a context reads the pointer and the arrow keys.
pub fn configure(ctx: &egui::Context) {
    ctx.options_mut(|options| {
        // Flying with WASD must not type into the field that was left.
        options.input_options.surrender_focus_on = SurrenderFocusOn::Presses;
        // Time is measured between frames, so a slow frame would turn a click into a drag.
        options.input_options.max_click_duration = f64::INFINITY;
    });
    focus::confine_arrows(ctx);
    keys::follow_positions(ctx);
    grab::install(ctx);
}

/// egui gives all of a frame's keys to whatever has the keyboard in that frame. After a slow frame,
/// a click on a field and then Delete would delete the selection. So an event that can move the
/// keyboard gets a frame to itself.
#[derive(Debug, Default)]
pub struct InputPacer {
    waiting: VecDeque<Event>,
    /// How many frames are to pass with no events.
    rest: u8,
    /// Whether a text field has been left for the first event that waits.
    has_left_field: bool,
}

impl InputPacer {
    /// Replaces a frame's new events with those that are due. True if another frame is needed.
    pub fn pace(
        &mut self,
        ctx: &egui::Context,
        keymap: Keymap<'_>,
        events: &mut Vec<Event>,
    ) -> bool {
        events.dedup_by(|event, before| is_echo(event, before));
        self.waiting.extend(events.drain(..));
        if self.rest > 0 {
            self.rest -= 1;
        } else if self.must_leave_field(ctx, keymap) {
            ctx.memory_mut(|memory| memory.stop_text_input());
            (self.rest, self.has_left_field) = (SETTLING_FRAMES, true);
        } else {
            self.has_left_field = false;
            let first = (self.waiting.iter()).position(|event| may_move_keyboard(keymap, event));
            let due = first.map_or(self.waiting.len(), |index| index.max(1));
            events.extend(self.waiting.drain(..due).map(|event| as_meant(ctx, event)));
            if first == Some(0) && matches!(events[..], [Event::Key { .. }]) {
                self.rest = SETTLING_FRAMES;
            }
        }
        self.rest > 0 || !self.waiting.is_empty()
    }

    /// A panel's key works in a text field too, which first commits what it holds, as on a click
    /// elsewhere. On macOS those keys type characters.
    fn must_leave_field(&self, ctx: &egui::Context, keymap: Keymap<'_>) -> bool {
        let next = self.waiting.front();
        next.is_some_and(|event| goes_to_panel(keymap, event))
            && !self.has_left_field
            && ctx.text_edit_focused()
            && !keys::are_in_dialog(ctx)
            && !ctx.os().is_mac()
    }

    /// A paste has the text that the clipboard held when its key went down. Those that still wait
    /// get what a frame has copied since.
    pub fn follow_copies(&mut self, output: &PlatformOutput) {
        for command in &output.commands {
            for event in &mut self.waiting {
                if let (OutputCommand::CopyText(new), Event::Paste(old)) = (command, event) {
                    old.clone_from(new);
                }
            }
        }
    }
}

/// X11 sends Alt+5 as a key and as the text "5", which would land in the field that the key opens.
/// Where Alt composes another character, as on macOS, that is typed.
fn is_echo(event: &Event, before: &Event) -> bool {
    let (Event::Text(text), Some((key, held, _))) = (event, keys::press(before)) else {
        return false;
    };
    held.alt && !held.ctrl && text.eq_ignore_ascii_case(key.name())
}

/// Outside text, macOS deletes with Backspace. On Windows the toolkit makes a cut of Shift+Delete.
fn as_meant(ctx: &egui::Context, mut event: Event) -> Event {
    let held = ctx.input(|input| input.modifiers);
    match (ctx.os(), &mut event) {
        _ if ctx.text_edit_focused() => {}
        (
            OperatingSystem::Mac,
            Event::Key {
                key: key @ Key::Backspace,
                ..
            },
        ) => *key = Key::Delete,
        (OperatingSystem::Windows, Event::Cut) if held.shift_only() => {
            event = keys::event(held, Key::Delete, true);
        }
        _ => {}
    }
    event
}

fn goes_to_panel(keymap: Keymap<'_>, event: &Event) -> bool {
    let could_type = keys::press(event).is_some_and(|(_, held, _)| !(held.alt || held.command));
    !could_type && (keymap.action_for(event)).is_some_and(|action| action.goes_to_panel())
}

fn may_move_keyboard(keymap: Keymap<'_>, event: &Event) -> bool {
    match keys::press(event) {
        Some((Key::Enter | Key::Tab | Key::Escape, ..)) => true,
        Some(_) => (keymap.action_for(event)).is_some_and(|action| action.moves_keyboard),
        None => matches!(event, Event::PointerButton { .. }),
    }
}

/// Whether the user has typed in a field, and has done nothing since to leave it. A colleague may
/// lock or delete its entity in mid-word, and the rest of that word is no shortcut.
fn is_typing(ctx: &egui::Context, keymap: Keymap<'_>) -> bool {
    let (id, is_in_field) = (Id::unique("is typing"), ctx.text_edit_focused());
    let follow = |is_typing, event: &Event| match event {
        Event::Text(_) => is_typing || is_in_field,
        Event::Key {
            key: Key::Enter | Key::Tab | Key::Escape | Key::ArrowDown,
            pressed: true,
            ..
        }
        | Event::PointerMoved(_)
        | Event::PointerButton { .. }
        | Event::AccessKitActionRequest(_) => false,
        _ => is_typing && !goes_to_panel(keymap, event),
    };
    let before = ctx.data(|data| data.get_temp(id)).unwrap_or(false);
    let now = ctx.input(|input| input.raw.events.iter().fold(before, follow));
    ctx.data_mut(|data| data.insert_temp(id, now));
    now
}

/// What the keys that went down in this frame ask for. Features have the first say on each.
///
/// Call it last: keys ask for nothing if a text field, a menu or a drag has the keyboard, or had it
/// when the frame began.
pub fn shortcuts(ui: &Ui, cx: &Context) -> Vec<Intent> {
    let ctx = ui.ctx();
    let taken = keys::are_taken(ctx) || ctx.input(|input| input.pointer.secondary_down());
    let now = (taken, ctx.memory(|memory| memory.focused().is_some()));
    let id = Id::unique("keyboard was taken");
    let (was_taken, had_focus) =
        ctx.data_mut(|data| std::mem::replace(data.get_temp_mut_or_default(id), now));
    let is_typing = is_typing(ctx, cx.keymap());

    // The menu that would do this on macOS is switched off.
    let minimizes =
        |input: &egui::InputState| input.modifiers.command_only() && input.key_pressed(Key::M);
    if ctx.os().is_mac() && ctx.input(minimizes) {
        ctx.send_viewport_cmd(ViewportCommand::Minimized(true));
    }
    if taken || was_taken {
        return Vec::new();
    }
    let in_feature =
        |event: &Event| (cx.features()).find_map(|feature| feature.input(cx, ui, event));
    let as_action = |event: &Event| {
        let (key, _, is_repeat) = keys::press(event)?;
        let action = (cx.keymap().action_for(event)).or((key == Key::Escape).then_some(ESCAPE))?;
        (!is_repeat || action.repeats).then(|| Intent::run(action))
    };
    let intent = |event: &Event| match *event {
        // It has taken the keyboard from a control, and that is enough for one key.
        Event::Key { key, .. } if key == Key::Escape && had_focus => None,
        Event::Key { modifiers, .. } if is_typing && !modifiers.command => None,
        _ => in_feature(event).or_else(|| as_action(event)),
    };
    let events = ctx.input(|input| input.events.clone());
    events.iter().filter_map(intent).collect()
}
