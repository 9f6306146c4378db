//! The output log.

use egui::{Label, RichText, Ui, vec2};

use super::CLEAR;
use crate::framework::{Editor, Level, Line, controls};
use crate::{theme, widgets};

pub fn show(ui: &mut Ui, editor: &mut Editor) {
    let mut intent = None;
    widgets::header(ui, "Output", |ui| {
        intent = controls::header_button(ui, editor, "Clear", CLEAR);
    });
    editor.apply(intent);

    let (lines, body) = (editor.log.lines(), ui.available_rect_before_wrap());
    if lines.is_empty() {
        let advice = "Refused edits and changes of the connection appear here.";
        return widgets::empty(ui, body, "Nothing to report", advice);
    }
    ui.allow_widget_id_changes_in(ui.max_rect().expand(2.0 * theme::LOG_ROW));
    ui.spacing_mut().item_spacing.y = 0.0;
    let area = widgets::scroll_area(body.height() - theme::GAP).min_scrolled_height(0.0);
    let area = area.auto_shrink(false).stick_to_bottom(true);
    area.show_rows(ui, theme::LOG_ROW, lines.len(), |ui, range| {
        lines.range(range).for_each(|line| row(ui, line));
    });
}

fn row(ui: &mut Ui, line: &Line) {
    let color = match line.level {
        Level::Info => theme::TEXT_WEAK,
        Level::Warning => theme::WARNING,
        Level::Error => theme::ERROR,
    };
    let rect = widgets::line(ui, theme::LOG_ROW).shrink2(vec2(theme::PADDING, 0.0));
    let text = RichText::new(&line.text).monospace().color(color);
    widgets::add_in(ui, rect, Label::new(text).truncate().selectable(true));
}
