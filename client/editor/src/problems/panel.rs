//! The list of problems. Only the rows in sight are laid out.

use egui::{Id, Rect, Role, Sense, Ui, UiBuilder, WidgetInfo, vec2};
use jarvig_protocol::printable;
use jarvig_protocol::problems::{Problem, ProblemKind, Problems};

use super::{PANE, ProblemList};
use crate::framework::{Editor, Intent, controls};
use crate::text::{count, digits, sentence};
use crate::theme;
use crate::widgets::{self, list};

pub fn show(ui: &mut Ui, editor: &mut Editor) {
    let state = editor.get::<ProblemList>();
    widgets::header(ui, "Problems", |ui| {
        if let Some(Ok(found)) = &state.found {
            ui.label(widgets::small(tally(found)));
        }
    });
    let (body, mut intents) = (ui.available_rect_before_wrap(), Vec::new());
    ui.allow_widget_id_changes_in(body.expand(2.0 * theme::TALL_ROW));
    match &state.found {
        None => widgets::empty(
            ui,
            body,
            "Checking…",
            "The server looks at the whole world.",
        ),
        Some(Err(cause)) => widgets::empty(ui, body, "The check failed", &printable(cause)),
        Some(Ok(found)) if found.listed.is_empty() => {
            let advice = "Broken references, empty required fields, placeholder textures and \
                          exact copies in one place appear here.";
            widgets::empty(ui, body, "No problems", advice);
        }
        Some(Ok(Problems { listed, .. })) => {
            let show = |ui: &mut Ui, index: usize, rect| {
                intents.extend(row(ui, editor, &listed[index], rect));
            };
            let size = (listed.len(), theme::ROW + theme::GAP);
            if let Some(scroll) = list::show(ui, body, size, state.scroll, show) {
                let keep = Intent::with(move |state: &mut ProblemList, _| state.scroll = scroll);
                intents.push(keep.keeping_drafts());
            }
        }
    }
    editor.apply(intents);
    controls::notice(ui, editor, PANE, body, body.bottom());
}

fn tally(found: &Problems) -> String {
    let all = count(found.count as usize, "problem", "problems");
    match found.listed.len() {
        listed if (listed as u64) < found.count => format!("The first {} of {all}", digits(listed)),
        _ => all,
    }
}

fn row(ui: &mut Ui, editor: &Editor, problem: &Problem, rect: Rect) -> Option<Intent> {
    let (entity, message) = (problem.entity, sentence(&printable(&problem.message)));
    // By its content, so that a click cannot begin on one problem and end on another.
    let id = Id::unique(("problem", entity, &problem.message));
    let is_selected = editor.selection.contains(entity);
    let response = ui.interact(rect, id, Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::ListItem, true, is_selected, &message));
    if is_selected {
        (ui.painter()).rect_filled(rect, theme::RADIUS, theme::ACCENT_FILL_WEAK);
    } else if response.has_focus() || ui.rect_contains_pointer(rect) {
        ui.painter().rect_filled(rect, theme::RADIUS, theme::RAISED);
    }
    let (mut room, mut intent) = (rect.with_max_x(rect.right() - list::SCROLL_BAR), None);
    if let Some((verb, _)) = problem.fix.as_ref().filter(|_| editor.can_edit()) {
        let builder = UiBuilder::new().scope_id(id.with("fix")).max_rect(room);
        let mut side = ui.new_child(builder.layout(widgets::from_right()));
        let is_fixing = editor.get::<ProblemList>().is_fixing(problem);
        let button = side.add_enabled(!is_fixing, widgets::button(&*printable(verb)));
        room.max.x = button.rect.left() - theme::GAP;
        if button.clicked() {
            let problem = problem.clone();
            intent = Some(Intent::with(|state: &mut ProblemList, cx| {
                state.fix(cx, problem)
            }));
        }
    }
    let color = match problem.kind {
        ProblemKind::BrokenReference | ProblemKind::RequiredField => theme::ERROR,
        _ => theme::WARNING,
    };
    let dot = room.left_center() + vec2(theme::PADDING, 0.0);
    ui.painter().circle_filled(dot, 3.5, color);
    let left = dot + vec2(theme::PADDING, 0.0);
    let text = widgets::clipped(
        ui,
        &message,
        theme::BODY,
        theme::TEXT,
        room.right() - left.x,
    );
    let is_elided = text.elided;
    widgets::paint_text(ui, left, text, theme::TEXT);
    if response.clicked() {
        intent = Some(Intent::new(move |cx| cx.go_to_entity(entity)));
    }
    if is_elided {
        response.on_hover_text(message);
    }
    intent.map(|intent| intent.in_panel(PANE))
}
