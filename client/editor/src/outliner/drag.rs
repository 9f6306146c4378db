//! Dragging rows: where they would land, and showing it.

use egui::{CursorIcon, Id, Key, LayerId, Modifiers, Order, Pos2, Rect, Ui, pos2, vec2};
use jarvig_protocol::{Class, printable};

use super::intents::{drop_rows, scroll};
use super::row::label_left;
use crate::framework::{Editor, Intent};
use crate::hierarchy::{DropTarget, Row};
use crate::{theme, widgets};

/// The part of a row's height, at its top and at its bottom, that means "between the rows".
const EDGE: f32 = 0.27;
/// How fast the list scrolls for each point that the pointer is into its margin, in rows a second.
const SCROLL_RATE: f32 = 1.0;

/// Call it in each frame of a drag.
pub fn follow(ui: &Ui, editor: &Editor, list: Rect, rows: &[(Row<'_>, Rect)]) -> Option<Intent> {
    let (pointer, is_held) =
        ui.input(|input| (input.pointer.latest_pos(), input.pointer.primary_down()));
    if ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Escape)) {
        return Some(drop_rows(None));
    }
    let aim = (pointer.filter(|at| list.contains(*at))).and_then(|at| aim(editor, at, rows));
    if !is_held {
        return Some(drop_rows(aim.map(|(target, _)| target)));
    }
    let pointer = pointer?;
    ui.set_cursor_icon(aim.map_or(CursorIcon::NoDrop, |_| CursorIcon::Grabbing));
    match aim {
        Some((_, mark)) if mark.height() > 0.0 => widgets::outline(ui, mark, 1.5, theme::ACCENT),
        Some((_, mark)) => {
            (ui.painter()).hline(mark.x_range(), mark.top(), (2.0, theme::ACCENT));
            ui.painter().circle_filled(mark.min, 3.5, theme::ACCENT);
        }
        None => {}
    }
    tag(ui, editor, pointer);

    let calm = list.y_range().shrink(theme::ROW.min(list.height() / 4.0));
    let beyond = pointer.y - calm.clamp(pointer.y);
    let can_scroll = match beyond < 0.0 {
        true => editor.world.hierarchy.scroll() > 0.0,
        false => (rows.last()).is_some_and(|(_, last)| last.bottom() > list.bottom() + 1.0),
    };
    let rows = beyond * SCROLL_RATE * ui.input(|input| input.stable_dt).min(0.1);
    (can_scroll && rows != 0.0 && list.x_range().contains(pointer.x)).then(|| scroll(rows.into()))
}

/// Where a drop would land if it can, and its mark: a row, or a line between two.
fn aim(editor: &Editor, pointer: Pos2, rows: &[(Row<'_>, Rect)]) -> Option<(DropTarget, Rect)> {
    use DropTarget::{After, Before, Inside};
    let hierarchy = &editor.world.hierarchy;
    let line = |rect: &Rect, depth, y| {
        Rect::from_x_y_ranges(label_left(*rect, depth)..=rect.right(), y..=y)
    };
    let Some(index) = rows.iter().position(|(_, rect)| pointer.y < rect.bottom()) else {
        // Below the last row is the end of World.
        let (row, rect) = rows.last()?;
        let top = (row.id.entity()).and_then(|entity| hierarchy.lineage(entity).last());
        let target = top.map_or(Inside(None), |top| After(top.uuid));
        return Some((target, line(rect, 1, rect.bottom())));
    };
    let (row, rect) = &rows[index];
    let depth = (pointer.y - rect.top()) / rect.height();
    let edge = match row.class {
        Some(Class::World) => 0.5,
        _ => EDGE,
    };
    let child = (rows.get(index + 1)).filter(|(next, _)| next.depth > row.depth);
    let child = child.and_then(|(child, _)| child.id.entity());
    let (target, mark) = match (row.id.entity(), child) {
        (Some(entity), _) if depth < edge => (Before(entity), line(rect, row.depth, rect.top())),
        (entity, _) if depth < 1.0 - edge => (Inside(entity), *rect),
        (_, Some(child)) => (Before(child), line(rect, row.depth + 1, rect.bottom())),
        (Some(entity), None) => (After(entity), line(rect, row.depth, rect.bottom())),
        (None, None) => (Inside(None), *rect),
    };
    hierarchy.parent_at(target, &editor.selection)?;
    Some((target, mark))
}

/// Says beside the pointer what is being dragged.
fn tag(ui: &Ui, editor: &Editor, pointer: Pos2) {
    let what = editor.describe(editor.selection.entities());
    let color = theme::TEXT_STRONG;
    let text = widgets::clipped(ui, &printable(&what), theme::SMALL, color, 200.0);
    let rect = Rect::from_min_size(pos2(pointer.x + 22.0, pointer.y + 16.0), text.size());
    let painter = ui.layer_painter(LayerId::new(Order::Tooltip, Id::unique("dragged rows")));
    let ground = rect.expand2(vec2(7.0, 3.0));
    painter.rect_filled(ground, theme::RADIUS, theme::CONTROL_HOVERED);
    painter.galley(rect.min, text, color);
}
