//! The keys that move the caret.

use egui::{Key, Modifiers};

use crate::editor::model::outliner::Stride;
use crate::editor::state::{Choosing, Editor, Intent, OutlinerIntent};

/// What a key does while the outliner has the keyboard. Home and End are also the views' keys, and
/// stay theirs for someone who has searched, or has clicked a row and then pointed at a view.
pub fn keys(editor: &Editor, held: Modifiers, key: Key, points_at_view: bool) -> Option<Intent> {
    let has_searched = editor.rows.follows_search || editor.outliner.match_count().is_some();
    let has_ends = held.any() || !has_searched && (editor.rows.is_keyed || !points_at_view);
    let stride = match key {
        _ if held.alt => return None,
        Key::ArrowUp => Stride::Up,
        Key::ArrowDown => Stride::Down,
        Key::ArrowLeft => Stride::Out,
        Key::ArrowRight => Stride::In,
        Key::PageUp => Stride::PageUp,
        Key::PageDown => Stride::PageDown,
        Key::Home if has_ends => Stride::First,
        Key::End if has_ends => Stride::Last,
        Key::Space => Stride::Stay,
        _ => return None,
    };
    let choosing = match (held.shift, held.command) {
        _ if stride == Stride::Stay => Choosing::Toggle,
        (false, false) => Choosing::Replace,
        (false, true) => Choosing::Nothing,
        (true, false) => Choosing::Range,
        (true, true) => Choosing::AddRange,
    };
    Some(Intent::Outliner(OutlinerIntent::Stride(stride, choosing)))
}
