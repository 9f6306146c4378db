//! The outliner's panel. Only the rows in sight are laid out.

use egui::{Id, Key, Margin, Rect, Sense, Ui, pos2, vec2};
use jarvig_protocol::limits;

use super::intents::{OutlinerIntent, SelectMode};
use super::{Outliner, PANE, drag, row};
use crate::framework::{Editor, Intent, Menu, controls};
use crate::hierarchy::OutlinerNodeId;
use crate::text::{count, digits};
use crate::theme;
use crate::widgets;
use crate::widgets::icons::{self, Icon};
use crate::widgets::list::{self, Scroll};

pub const SEARCH: &str = "Search the outliner";

pub fn show(ui: &mut Ui, editor: &mut Editor) {
    widgets::header(ui, "Outliner", |ui| {
        if editor.world.is_loaded {
            ui.label(widgets::small(tally(editor)));
        }
    });
    let whole = ui.available_rect_before_wrap();
    if !editor.world.is_loaded {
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
            .map(Intent::from),
    );

    let intents = rows(ui, editor, list, page);
    editor.apply(intents);
    // However the keyboard left the name, and even if its row is out of sight.
    if (editor.get::<Outliner>().renaming.is_some())
        && !ui.memory(|it| it.has_focus(row::name_id()))
    {
        editor.apply([match ui.input(|input| input.key_pressed(Key::Escape)) {
            true => Intent::from(OutlinerIntent::CancelRename),
            false => Intent::commit(),
        }]);
    }
    let end = list.top() + editor.world.hierarchy.row_count() as f32 * theme::ROW;
    if editor.world.hierarchy.match_count() == Some(0) && !editor.world.hierarchy.is_searching() {
        let advice = "Search looks at names, classes and uuids.";
        widgets::empty(ui, body.with_min_y(end), "Nothing found", advice);
    }
    controls::notice(ui, editor, PANE, body, end);
}

fn tally(editor: &Editor) -> String {
    let entities = editor.world.hierarchy.entity_count();
    match editor.world.hierarchy.match_count() {
        Some(found) if editor.world.hierarchy.is_searching() => {
            format!("{} so far…", digits(found))
        }
        Some(found) => format!("{} of {}", digits(found), digits(entities)),
        None => count(entities, "entity", "entities"),
    }
}

fn search_field(ui: &mut Ui, editor: &mut Editor, rect: Rect) {
    let (id, mut query) = (
        Id::unique(SEARCH),
        editor.world.hierarchy.query().to_owned(),
    );
    let margin = Margin::symmetric(theme::ROW as i8, 1);
    let edit = widgets::text_field(ui, id, rect, &mut query, "Search")
        .frame(widgets::field_frame(ui, id, rect).inner_margin(margin))
        .char_limit(limits::NAME_BYTES);
    let field = (widgets::strip(ui, rect, widgets::from_left()).add(edit)).accessible_name(SEARCH);
    let lens = rect.left_center() + vec2(12.0, 0.0);
    icons::paint(ui.painter(), lens, Icon::Magnifier, theme::TEXT_FAINT);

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
    editor.apply(typed.into_iter().chain(intent).map(Intent::from));
}

fn rows(ui: &mut Ui, editor: &Editor, list: Rect, page: f64) -> Vec<Intent> {
    let mut intents = Vec::new();
    let blank = ui.interact(list, Id::unique("below the rows"), Sense::CLICK);
    if blank.clicked() || blank.secondary_clicked() {
        let click = OutlinerIntent::Click(OutlinerNodeId::WorldRoot, SelectMode::Replace);
        intents.push(Intent::from(click));
    }
    blank.context_menu(|ui| intents.extend(controls::menu(ui, editor, Menu::Entities)));

    let scroll = editor.world.hierarchy.scroll();
    let top = (list.top() - scroll.fract() as f32 * theme::ROW).round();
    let place = |(index, row)| {
        let corner = pos2(list.left(), top + index as f32 * theme::ROW);
        let rect = Rect::from_min_size(corner, vec2(list.width(), theme::ROW));
        (row, rect.shrink2(vec2(theme::GAP, 0.0)))
    };
    let rows = (editor.world.hierarchy.rows_from(scroll as usize)).take(page as usize + 2);
    let rows: Vec<_> = rows.enumerate().map(place).collect();
    for (row, rect) in &rows {
        row::show(ui, editor, row, *rect, &mut intents);
    }
    let (id, total) = (
        Id::unique("outliner scroll"),
        editor.world.hierarchy.row_count(),
    );
    let dragged = list::scroll_bar(ui, id, list, total, Scroll { top: scroll, page });
    intents.extend(dragged.map(OutlinerIntent::Scroll).map(Intent::from));
    if editor.get::<Outliner>().is_dragging {
        intents.extend(drag::follow(ui, editor, list, &rows).map(Intent::from));
    }
    intents
}
