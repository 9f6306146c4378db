//! The outliner. Only the rows in sight are laid out.

mod drag;
mod keys;
mod row;

use egui::text::CCursorRange;
use egui::{Id, Key, Margin, Rect, Sense, TextEdit, Ui, pos2, vec2};
use jarvig_protocol::limits;

pub use self::keys::keys;
use super::icons::{self, Icon};
use super::{list, widgets};
use crate::editor::model::outliner::OutlinerNodeId;
use crate::editor::model::scroll::Scroll;
use crate::editor::model::status::{count, digits};
use crate::editor::state::{Choosing, Editor, Intent, OutlinerIntent, Place};
use crate::editor::theme;

const SEARCH: &str = "Search the outliner";

pub fn show(ui: &mut Ui, editor: &mut Editor) {
    widgets::header(ui, "Outliner", |ui| {
        if editor.has_world {
            ui.label(widgets::small(tally(editor)));
        }
    });
    let whole = ui.available_rect_before_wrap();
    if !editor.has_world {
        let advice = "Its entities are listed here once the server has sent them.";
        return widgets::empty(ui, whole, "No world yet", advice);
    }
    let (top, body) = whole.split_top_bottom_at_y(whole.top() + theme::ROW + 2.5 * theme::GAP);
    let field = top.shrink2(vec2(2.0 * theme::GAP, 0.0));
    search_field(
        ui,
        editor,
        field.with_min_y(top.bottom() - theme::ROW - 2.0),
    );

    let list = body.shrink2(vec2(0.0, theme::GAP));
    ui.shrink_clip_rect(body.with_min_y(list.top()));
    ui.allow_widget_id_changes_in(body.expand(2.0 * theme::ROW));
    let page = f64::from(list.height() / theme::ROW).max(1.0);
    let wheel = ui.input(|input| input.smooth_scroll_delta().y);
    let wheel = Some(wheel).filter(|wheel| *wheel != 0.0 && ui.rect_contains_pointer(body));
    let wheel = wheel.map(|points| OutlinerIntent::Scroll(f64::from(-points / theme::ROW)));
    editor.apply(
        [OutlinerIntent::Fit(page)]
            .into_iter()
            .chain(wheel)
            .map(Intent::Outliner),
    );

    let intents = rows(ui, editor, list, page);
    editor.apply(intents);
    // However the keyboard left the name, and even if its row is out of sight.
    if (editor.rows.renaming.is_some()) && !ui.memory(|it| it.has_focus(row::name_id())) {
        editor.apply([match ui.input(|input| input.key_pressed(Key::Escape)) {
            true => Intent::Outliner(OutlinerIntent::CancelRename),
            false => Intent::Commit,
        }]);
    }
    let end = list.top() + editor.outliner.row_count() as f32 * theme::ROW;
    if editor.outliner.match_count() == Some(0) && !editor.outliner.is_searching() {
        let advice = "Search looks at names, classes and uuids.";
        widgets::empty(ui, body.with_min_y(end), "Nothing found", advice);
    }
    widgets::notice(ui, editor, Place::Outliner, body, end);
}

fn tally(editor: &Editor) -> String {
    let entities = editor.outliner.entity_count();
    match editor.outliner.match_count() {
        Some(found) if editor.outliner.is_searching() => format!("{} so far…", digits(found)),
        Some(found) => format!("{} of {}", digits(found), digits(entities)),
        None => count(entities, "entity", "entities"),
    }
}

/// Gives the search field the keyboard, with what it holds selected.
pub fn focus_search(ui: &Ui, editor: &Editor) {
    take_keyboard(ui, Id::unique(SEARCH), editor.outliner.query());
}

pub fn focus_name(ui: &Ui, editor: &Editor) {
    if let Some(renaming) = &editor.rows.renaming {
        take_keyboard(ui, row::name_id(), &renaming.text);
    }
}

fn take_keyboard(ui: &Ui, id: Id, text: &str) {
    let mut state = TextEdit::load_state(ui, id).unwrap_or_default();
    (state.cursor).set_char_range(Some(CCursorRange::select_all_str(text)));
    state.clear_undoer();
    state.store(ui, id);
    ui.memory_mut(|memory| memory.request_focus(id));
}

fn search_field(ui: &mut Ui, editor: &mut Editor, rect: Rect) {
    let (id, mut query) = (Id::unique(SEARCH), editor.outliner.query().to_owned());
    let margin = Margin::symmetric(theme::ROW as i8, 1);
    let edit = widgets::text_field(ui, id, rect, &mut query, "Search")
        .frame(widgets::field_frame(ui, id, rect).inner_margin(margin))
        .char_limit(limits::NAME_BYTES);
    let field = (widgets::strip(ui, rect, widgets::from_left()).add(edit)).accessible_name(SEARCH);
    let lens = rect.left_center() + vec2(12.0, 0.0);
    icons::paint(ui.painter(), lens, Icon::Lens, theme::TEXT_FAINT);

    let pressed = |key| ui.input(|input| input.key_pressed(key));
    let cross = rect.with_min_x(rect.right() - theme::ROW);
    let clear = || {
        icons::button(
            ui,
            id.with("clear"),
            cross,
            Icon::Cross,
            "Clear search",
            theme::TEXT_WEAK,
        )
    };
    let intent =
        if !query.is_empty() && (clear().clicked() || field.lost_focus() && pressed(Key::Escape)) {
            Some(OutlinerIntent::Search(String::new()))
        } else if field.lost_focus() && pressed(Key::Enter)
            || field.has_focus() && pressed(Key::ArrowDown)
        {
            field.surrender_focus();
            Some(OutlinerIntent::SelectFirstMatch)
        } else {
            None
        };
    let typed = field.changed().then_some(OutlinerIntent::Search(query));
    editor.apply(typed.into_iter().chain(intent).map(Intent::Outliner));
}

fn rows(ui: &mut Ui, editor: &Editor, list: Rect, page: f64) -> Vec<Intent> {
    let mut intents = Vec::new();
    let blank = ui.interact(list, Id::unique("below the rows"), Sense::CLICK);
    if blank.clicked() || blank.secondary_clicked() {
        let click = OutlinerIntent::Click(OutlinerNodeId::WorldRoot, Choosing::Replace);
        intents.push(Intent::Outliner(click));
    }
    blank.context_menu(|ui| intents.extend(super::menus::for_entities(ui, editor)));

    let scroll = editor.outliner.scroll();
    let top = (list.top() - scroll.fract() as f32 * theme::ROW).round();
    let place = |(index, row)| {
        let corner = pos2(list.left(), top + index as f32 * theme::ROW);
        let rect = Rect::from_min_size(corner, vec2(list.width(), theme::ROW));
        (row, rect.shrink2(vec2(theme::GAP, 0.0)))
    };
    let rows = (editor.outliner.rows_from(scroll as usize)).take(page as usize + 2);
    let rows: Vec<_> = rows.enumerate().map(place).collect();
    for (row, rect) in &rows {
        row::show(ui, editor, row, *rect, &mut intents);
    }
    let (id, total) = (Id::unique("outliner scroll"), editor.outliner.row_count());
    let dragged = list::scroll_bar(ui, id, list, total, Scroll { top: scroll, page });
    intents.extend(dragged.map(OutlinerIntent::Scroll).map(Intent::Outliner));
    if editor.rows.is_dragging {
        intents.extend(drag::follow(ui, editor, list, &rows).map(Intent::Outliner));
    }
    intents
}
