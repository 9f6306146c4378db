//! Keeping input in order, and turning keys into actions.

use std::collections::VecDeque;

use egui::{Context, Event, Id, Key, SurrenderFocusOn};

use super::actions::Action;

/// Sets how a context reads the pointer.
pub fn configure(ctx: &Context) {
    ctx.options_mut(|options| {
        // Flying with WASD must not type into the field that was left.
        options.input_options.surrender_focus_on = SurrenderFocusOn::Presses;
        // Time is measured between frames, so a slow frame would turn a click into a drag.
        options.input_options.max_click_duration = f64::INFINITY;
    });
}

/// egui gives all of a frame's keys to whatever has the keyboard in that frame. After a slow frame,
/// a click on a field and then Delete would delete the selection. So an event that can move the
/// keyboard gets a frame to itself.
#[derive(Debug, Default)]
pub struct InputPacer {
    waiting: VecDeque<Event>,
}

impl InputPacer {
    /// Replaces a frame's new events with those that are due. True if some must wait.
    pub fn pace(&mut self, events: &mut Vec<Event>) -> bool {
        self.waiting.extend(events.drain(..));
        let first = self.waiting.iter().position(may_move_keyboard);
        let due = first.map_or(self.waiting.len(), |index| index.max(1));
        events.extend(self.waiting.drain(..due));
        !self.waiting.is_empty()
    }
}

fn may_move_keyboard(event: &Event) -> bool {
    matches!(
        event,
        Event::PointerButton { .. }
            | Event::Key {
                key: Key::Enter | Key::Tab | Key::Escape,
                pressed: true,
                ..
            }
    )
}

/// The actions whose keys went down in this frame. Call it last: there are none if a text field,
/// a menu or a drag has the keyboard, or had it when the frame began.
pub fn shortcuts(ctx: &Context) -> Vec<Action> {
    let taken = ctx.text_edit_focused()
        || ctx.any_popup_open()
        || ctx.memory(|memory| memory.top_modal_layer().is_some())
        || ctx.input(|input| input.pointer.secondary_down());
    let id = Id::unique("keyboard was taken");
    let was_taken = ctx.data_mut(|data| std::mem::replace(data.get_temp_mut_or_default(id), taken));
    if taken || was_taken {
        return Vec::new();
    }
    let action = |event: &Event| match *event {
        Event::Key {
            key,
            modifiers,
            pressed: true,
            repeat,
            ..
        } => Action::for_key(modifiers, key).filter(|it| !repeat || it.repeats()),
        _ => None,
    };
    ctx.input(|input| input.events.iter().filter_map(action).collect())
}
