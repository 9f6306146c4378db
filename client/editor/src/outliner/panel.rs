//! The outliner's panel. Only the rows in sight are laid out.

use egui::{Id, Key, Margin, Rect, Sense, Ui, vec2};
use jarvig_protocol::{limits, printable};

use super::intents::{self, SelectMode};
use super::{Outliner, PANE, drag, row};
use crate::framework::{Editor, Intent, Menu, controls};
use crate::hierarchy::OutlinerNodeId;
use crate::text::{count, digits};
use crate::theme;
use crate::widgets;
use crate::widgets::icons::{self, Icon};
use crate::widgets::keys;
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
    let field = field.with_min_y(top.bottom() - theme::ROW - 2.0);
    search_field(ui, editor, field);

    let list = body.shrink2(vec2(0.0, theme::GAP));
    ui.shrink_clip_rect(body.with_min_y(list.top()));
    ui.allow_widget_id_changes_in(body.expand(2.0 * theme::ROW));
    let page = f64::from(list.height() / theme::ROW).max(1.0);
    let wheel = ui.input(|input| input.smooth_scroll_delta().y);
    let wheel = Some(wheel).filter(|wheel| *wheel != 0.0 && ui.rect_contains_pointer(body));
    editor.apply([Intent::new(move |cx| cx.world.hierarchy.set_page(page)).quiet()]);
    editor.apply(wheel.map(|points| intents::scroll(f64::from(-points / theme::ROW))));

    let intents = rows(ui, editor, list, page);
    editor.apply(intents);
    // However the keyboard left the name, and even if its row is out of sight.
    if (editor.get::<Outliner>().renaming.is_some())
        && !ui.memory(|memory| memory.has_focus(row::name_id()))
    {
        let cancel = |outliner: &mut Outliner| outliner.renaming = None;
        editor.apply([controls::end_draft(ui, cancel)]);
    }
    let end = list.top() + editor.world.hierarchy.row_count() as f32 * theme::ROW;
    if let Some((state, advice)) = why_empty(editor) {
        widgets::empty(ui, body.with_min_y(end), state, &printable(advice));
    }
    controls::notice(ui, editor, PANE, body, end);
}

/// What to say in place of a search's matches, if it has none.
fn why_empty(editor: &Editor) -> Option<(&'static str, &str)> {
    let hierarchy = &editor.world.hierarchy;
    match &editor.get::<Outliner>().server_search.error {
        _ if hierarchy.match_count() != Some(0) => None,
        Some(cause) => Some(("Cannot search for that", cause)),
        None if !hierarchy.is_searching() => Some((
            "Nothing found",
            "Search takes names, classes and uuids, and type:Door, tag:loot or Enemy.hp>20.",
        )),
        None if hierarchy.is_server_query() && !editor.is_online() => Some((
            "Waiting for the server",
            "It is the server that searches by type, tag or value.",
        )),
        None => None,
    }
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
    let id = Id::unique(SEARCH);
    let mut query = editor.world.hierarchy.query().to_owned();
    let margin = Margin::symmetric(theme::ROW as i8, 1);
    let edit = widgets::text_field(ui, id, rect, &mut query, "Search")
        .frame(widgets::field_frame(ui, id, rect).inner_margin(margin))
        .char_limit(limits::NAME_BYTES);
    let field = widgets::add_in(ui, rect, edit).accessible_name(SEARCH);
    let lens = rect.left_center() + vec2(12.0, 0.0);
    icons::paint(ui.painter(), lens, Icon::Magnifier, theme::TEXT_FAINT);

    let pressed = |key| keys::is_pressed(ui, key);
    let cross = rect.with_min_x(rect.right() - theme::ROW);
    let (id, label) = (id.with("clear"), "Clear search");
    let clear = || icons::button(ui, id, cross, Icon::Cross, label, theme::TEXT_WEAK);
    let left_by = |key| field.lost_focus() && pressed(key);
    let is_cleared = !query.is_empty() && (clear().clicked() || left_by(Key::Escape));
    editor.apply(field.changed().then(|| intents::search(query)));
    if is_cleared {
        editor.apply([intents::search(String::new())]);
    } else if left_by(Key::Enter) || field.has_focus() && pressed(Key::ArrowDown) {
        field.surrender_focus();
        editor.apply([intents::select_first_match()]);
    }
}

fn rows(ui: &mut Ui, editor: &Editor, list: Rect, page: f64) -> Vec<Intent> {
    let mut intents = Vec::new();
    let blank = ui.interact(list, Id::unique("below the rows"), Sense::CLICK);
    if blank.clicked() || blank.secondary_clicked() {
        intents.push(intents::click(
            OutlinerNodeId::WorldRoot,
            SelectMode::Replace,
        ));
    }
    blank.context_menu(|ui| intents.extend(controls::menu(ui, editor, Menu::Entities)));

    let top = editor.world.hierarchy.scroll();
    let total = editor.world.hierarchy.row_count();
    let scroll = Scroll { top, page };
    let in_sight = editor.world.hierarchy.rows_from(top as usize);
    let places = list::places(list, theme::ROW, scroll);
    let rows: Vec<_> = places
        .zip(in_sight)
        .map(|(rect, row)| (row, rect))
        .collect();
    for (row, rect) in &rows {
        row::show(ui, editor, row, *rect, &mut intents);
    }
    let dragged = list::scroll_bar(ui, Id::unique("outliner scroll"), list, total, scroll);
    intents.extend(dragged.map(intents::scroll));
    if editor.get::<Outliner>().is_dragging {
        intents.extend(drag::follow(ui, editor, list, &rows));
    }
    intents
}
