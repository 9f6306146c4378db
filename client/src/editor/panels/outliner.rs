//! The outliner. Only the rows in sight are laid out.

use egui::{Align2, Id, Rect, Role, Sense, StrokeKind, Ui, WidgetInfo, pos2, vec2};
use jarvig_protocol::printable;

use super::list::{self, SCROLL_BAR};
use super::widgets;
use crate::editor::actions::{Action, StageAction};
use crate::editor::model::outliner::{OutlinerNodeId, Row};
use crate::editor::model::scroll::Scroll;
use crate::editor::model::status::count;
use crate::editor::state::{Editor, Intent, Place};
use crate::editor::theme;

/// However deep a row is, this much is left for its label.
const NARROWEST_LABEL: f32 = 110.0;

pub fn show(ui: &mut Ui, editor: &mut Editor) {
    widgets::header(ui, "Outliner", |ui| {
        if editor.has_world {
            let entities = count(editor.outliner.entity_count(), "entity", "entities");
            ui.label(widgets::small(entities));
        }
    });
    let body = ui.available_rect_before_wrap();
    if !editor.has_world {
        let advice = "Its entities are listed here once the server has sent them.";
        return widgets::empty(ui, body, "No world yet", advice);
    }
    let list = body.shrink2(vec2(0.0, theme::GAP));
    ui.shrink_clip_rect(body);
    ui.allow_widget_id_changes_in(body.expand(2.0 * theme::ROW));
    let page = f64::from(list.height() / theme::ROW).max(1.0);
    let wheel = ui.input(|input| input.smooth_scroll_delta().y);
    let wheel = Some(wheel).filter(|wheel| *wheel != 0.0 && ui.rect_contains_pointer(body));
    editor.apply([Intent::FitOutliner(page)]);
    editor.apply(wheel.map(|points| Intent::ScrollOutliner(f64::from(-points / theme::ROW))));

    let mut intents = Vec::new();
    let scroll = editor.outliner.scroll();
    let top = (list.top() - scroll.fract() as f32 * theme::ROW).round();
    let rows = editor.outliner.rows_from(scroll as usize);
    for (index, row) in rows.take(page as usize + 2).enumerate() {
        let corner = pos2(list.left(), top + index as f32 * theme::ROW);
        let rect = Rect::from_min_size(corner, vec2(list.width(), theme::ROW));
        let rect = rect.shrink2(vec2(theme::GAP, 0.0));
        show_row(ui, editor, &row, rect, &mut intents);
    }
    let (id, rows) = (Id::unique("outliner scroll"), editor.outliner.row_count());
    let dragged = list::scroll_bar(ui, id, list, rows, Scroll { top: scroll, page });
    intents.extend(dragged.map(Intent::ScrollOutliner));
    editor.apply(intents);
    let end = list.top() + editor.outliner.row_count() as f32 * theme::ROW;
    widgets::notice(ui, editor, Place::Outliner, body, end);
}

fn show_row(ui: &Ui, editor: &Editor, row: &Row<'_>, rect: Rect, intents: &mut Vec<Intent>) {
    let (entity, label) = (row.id.entity(), printable(row.label));
    let selected = entity.is_some_and(|entity| editor.selection.contains(entity));
    let response = ui.interact(rect, Id::unique(("row", row.id)), Sense::CLICK);
    response.widget_info(|| {
        let suffix = row.class.map(|class| format!(", {class}"));
        let text = format!("{label}{}", suffix.unwrap_or_default());
        WidgetInfo::selected(Role::TreeItem, true, selected, text)
    });

    let painter = ui.painter();
    let fill = match selected {
        true if editor.selection.primary() == entity => Some(theme::ACCENT_FILL),
        true => Some(theme::ACCENT_FILL_WEAK),
        false => response.contains_pointer().then_some(theme::RAISED),
    };
    if let Some(fill) = fill {
        painter.rect_filled(rect, theme::RADIUS, fill);
    }
    if editor.outliner.caret() == Some(row.id) && !selected {
        let stroke = (1.0, theme::CONTROL_HOVERED);
        painter.rect_stroke(rect, theme::RADIUS, stroke, StrokeKind::Inside);
    }

    let indent = (row.depth as f32 * theme::INDENT).min(rect.width() - NARROWEST_LABEL);
    let arrow = Rect::from_min_size(rect.min + vec2(indent, 0.0), vec2(20.0, theme::ROW));
    if let Some(expanded) = row.expanded
        && widgets::fold_arrow(ui, Id::unique(("fold", row.id)), row.label, expanded, arrow)
    {
        intents.push(Intent::Expand(row.id, !expanded));
    }
    let [strong, weak] = match selected {
        true => [theme::TEXT_STRONG, theme::TEXT],
        false => [theme::TEXT, theme::TEXT_FAINT],
    };
    let mut right = rect.right() - SCROLL_BAR;
    if let Some(class) = row.class {
        let at = pos2(right, rect.center().y);
        right = (painter.text(at, Align2::RIGHT_CENTER, class, theme::SMALL, weak)).left();
    }
    let font = entity.map_or_else(theme::strong, |_| theme::BODY);
    let text = widgets::clipped(ui, &label, font, strong, right - theme::GAP - arrow.right());
    let at = pos2(arrow.right(), rect.center().y - text.size().y / 2.0);
    painter.galley(at, text, strong);

    let toggle = ui.input(|input| input.modifiers.command);
    if response.clicked() {
        intents.push(Intent::Click {
            row: row.id,
            toggle,
        });
    }
    // egui counts two quick clicks as double wherever the first was.
    if response.double_clicked() && selected && !toggle {
        intents.push(Intent::Run(Action::Stage(StageAction::FrameSelection)));
    }
    if let OutlinerNodeId::Entity(uuid) = row.id {
        response.on_hover_ui(|ui| {
            ui.label(&*label);
            ui.label(widgets::small(uuid.to_string()).monospace());
        });
    }
}
