//! The keys that move the caret.

use egui::{Key, Modifiers};

use super::Outliner;
use super::intents::{SelectMode, move_caret};
use crate::framework::{Context, Intent};
use crate::hierarchy::CaretMove;

/// What a key does while the outliner has the keyboard. Home and End are also the views' keys, and
/// stay theirs for someone who has searched, or has clicked a row and then pointed at a view.
pub fn caret_intent(
    outliner: &Outliner,
    cx: &Context,
    held: Modifiers,
    key: Key,
    points_at_view: bool,
) -> Option<Intent> {
    let has_searched = outliner.follows_search || cx.world.hierarchy.match_count().is_some();
    let has_ends = held.any() || !has_searched && (outliner.is_keyed || !points_at_view);
    let step = match key {
        _ if held.alt => return None,
        Key::ArrowUp => CaretMove::Up,
        Key::ArrowDown => CaretMove::Down,
        Key::ArrowLeft => CaretMove::Out,
        Key::ArrowRight => CaretMove::In,
        Key::PageUp => CaretMove::PageUp,
        Key::PageDown => CaretMove::PageDown,
        Key::Home if has_ends => CaretMove::First,
        Key::End if has_ends => CaretMove::Last,
        Key::Space => CaretMove::Stay,
        _ => return None,
    };
    let mode = match (held.shift, held.command) {
        _ if step == CaretMove::Stay => SelectMode::Toggle,
        (false, false) => SelectMode::Replace,
        (false, true) => SelectMode::Nothing,
        (true, false) => SelectMode::Range,
        (true, true) => SelectMode::AddRange,
    };
    Some(move_caret(step, mode))
}
