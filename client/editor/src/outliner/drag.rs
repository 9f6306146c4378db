//! Dragging rows: where they would land, and showing it.

use egui::{
    CursorIcon, Id, Key, LayerId, Modifiers, Order, Pos2, Rect, StrokeKind, Ui, pos2, vec2,
};
use jarvig_protocol::{Class, printable};

use super::intents::OutlinerIntent;
use super::row::label_left;
use crate::framework::Editor;
use crate::hierarchy::{DropTarget, Row};
use crate::{theme, widgets};

/// The part of a row's height, at its top and at its bottom, that means "between the rows".
const EDGE: f32 = 0.27;
/// How fast the list scrolls for each point that the pointer is into its margin, in rows a second.
const SCROLL_RATE: f32 = 1.0;

/// Call it in each frame of a drag.
pub fn follow(
    ui: &Ui,
    editor: &Editor,
    list: Rect,
    rows: &[(Row<'_>, Rect)],
) -> Option<OutlinerIntent> {
    let (pointer, is_held) = ui.input(|it| (it.pointer.latest_pos(), it.pointer.primary_down()));
    if ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Escape)) {
        return Some(OutlinerIntent::Drop(None));
    }
    let aim = pointer
        .filter(|it| list.contains(*it))
        .and_then(|it| aim(editor, it, rows));
    if !is_held {
        return Some(OutlinerIntent::Drop(
            aim.map(|(drop_target, _)| drop_target),
        ));
    }
    let pointer = pointer?;
    ui.set_cursor_icon(aim.map_or(CursorIcon::NoDrop, |_| CursorIcon::Grabbing));
    match aim {
        Some((_, mark)) if mark.height() > 0.0 => {
            (ui.painter()).rect_stroke(
                mark,
                theme::RADIUS,
                (1.5, theme::ACCENT),
                StrokeKind::Inside,
            );
        }
        Some((_, mark)) => {
            ui.painter()
                .hline(mark.x_range(), mark.top(), (2.0, theme::ACCENT));
            ui.painter().circle_filled(mark.min, 3.5, theme::ACCENT);
        }
        None => {}
    }
    tag(ui, editor, pointer);

    let calm = list.y_range().shrink(theme::ROW.min(list.height() / 4.0));
    let beyond = pointer.y - calm.clamp(pointer.y);
    let can_scroll = match beyond < 0.0 {
        true => editor.world.hierarchy.scroll() > 0.0,
        false => rows
            .last()
            .is_some_and(|(_, last)| last.bottom() > list.bottom() + 1.0),
    };
    let rows = beyond * SCROLL_RATE * ui.input(|input| input.stable_dt).min(0.1);
    (can_scroll && rows != 0.0 && list.x_range().contains(pointer.x))
        .then_some(OutlinerIntent::Scroll(rows.into()))
}

/// Where a drop would land if it can, and its mark: a row, or a line between two.
fn aim(editor: &Editor, pointer: Pos2, rows: &[(Row<'_>, Rect)]) -> Option<(DropTarget, Rect)> {
    let line = |rect: &Rect, depth, y| {
        Rect::from_x_y_ranges(label_left(*rect, depth)..=rect.right(), y..=y)
    };
    let Some(index) = rows.iter().position(|(_, rect)| pointer.y < rect.bottom()) else {
        // Below the last row is the end of World.
        let (row, rect) = rows.last()?;
        let top = row
            .id
            .entity()
            .and_then(|it| editor.world.hierarchy.lineage(it).last());
        let drop_target = top.map_or(DropTarget::Inside(None), |top| DropTarget::After(top.uuid));
        return Some((drop_target, line(rect, 1, rect.bottom())));
    };
    let (row, rect) = &rows[index];
    let depth = (pointer.y - rect.top()) / rect.height();
    let edge = if row.class == Some(Class::World) {
        0.5
    } else {
        EDGE
    };
    let child = rows
        .get(index + 1)
        .filter(|(next, _)| next.depth > row.depth);
    let (drop_target, mark) = match (
        row.id.entity(),
        child.and_then(|(child, _)| child.id.entity()),
    ) {
        (Some(entity), _) if depth < edge => (
            DropTarget::Before(entity),
            line(rect, row.depth, rect.top()),
        ),
        (entity, _) if depth < 1.0 - edge => (DropTarget::Inside(entity), *rect),
        (_, Some(child)) => (
            DropTarget::Before(child),
            line(rect, row.depth + 1, rect.bottom()),
        ),
        (Some(entity), None) => (
            DropTarget::After(entity),
            line(rect, row.depth, rect.bottom()),
        ),
        (None, None) => (DropTarget::Inside(None), *rect),
    };
    editor
        .world
        .hierarchy
        .parent_at(drop_target, &editor.selection)?;
    Some((drop_target, mark))
}

/// Says beside the pointer what is being dragged.
fn tag(ui: &Ui, editor: &Editor, pointer: Pos2) {
    let what = editor.describe(editor.selection.entities());
    let text = widgets::clipped(
        ui,
        &printable(&what),
        theme::SMALL,
        theme::TEXT_STRONG,
        200.0,
    );
    let rect = Rect::from_min_size(pos2(pointer.x + 22.0, pointer.y + 16.0), text.size());
    let painter = ui.layer_painter(LayerId::new(Order::Tooltip, Id::unique("dragged rows")));
    painter.rect_filled(
        rect.expand2(vec2(7.0, 3.0)),
        theme::RADIUS,
        theme::CONTROL_HOVERED,
    );
    painter.galley(rect.min, text, theme::TEXT_STRONG);
}
