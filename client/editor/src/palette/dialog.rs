//! The command palette: any action, by a few letters of its name.

use egui::{
    Align2, Frame, Id, Key, Modal, Modifiers, Rect, Response, Role, Sense, Ui, WidgetInfo, pos2,
    vec2,
};

use super::{Dialog, find, open};
use crate::framework::{Action, Context, Editor, Intent, UiRequest, key_name};
use crate::theme;
use crate::widgets;
use crate::widgets::icons::{self, Icon};

const WIDTH: f32 = 520.0;
const ROW: f32 = 26.0;
const SHOWN_ROWS: f32 = 12.0;
const MENU_NAME: f32 = 62.0;

/// `current` is the row that Enter runs.
pub fn show(ui: &Ui, editor: &mut Editor, mut query: String, mut current: usize) {
    let (id, window) = (Id::unique("palette"), ui.content_rect());
    let area =
        Modal::default_area(id).anchor(Align2::CENTER_TOP, vec2(0.0, window.height() * 0.12));
    let frame = Frame::popup(ui.style()).inner_margin(2.0 * theme::GAP);
    let modal = Modal::new(id)
        .area(area.fade_in(false))
        .frame(frame)
        .backdrop_color(theme::SHADOW);
    let before = (query.clone(), current);
    let shown = modal.show(ui, |ui| {
        ui.set_width(WIDTH.min(window.width() - 4.0 * theme::PADDING));
        let take =
            |key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key)) as isize;
        let rows = take(Key::ArrowDown) - take(Key::ArrowUp);
        let pages = take(Key::PageDown) - take(Key::PageUp);
        let is_entered = take(Key::Enter) > 0;

        let rect = widgets::line(ui, 30.0);
        ui.memory_mut(|memory| {
            if !memory.has_focus(id.with("query")) {
                memory.request_focus(id.with("query"));
            }
        });
        let edit = widgets::text_field(ui, id.with("query"), rect, &mut query, "Type a command");
        let field = widgets::add_in(ui, rect, edit.char_limit(100));
        if field.accessible_name("Command").changed() {
            current = 0;
        }
        let found = find(editor, &query);
        let step = rows + pages * SHOWN_ROWS as isize;
        current = (current.saturating_add_signed(step)).min(found.len().saturating_sub(1));
        let follows = before != (query.clone(), current);

        let mut chosen = found
            .get(current)
            .map(|&(_, action)| action)
            .filter(|_| is_entered);
        let height = (SHOWN_ROWS * ROW).min(window.height() * 0.6);
        let list = widgets::scroll_area(height);
        ui.allow_widget_id_changes_in(Rect::EVERYTHING);
        list.animated(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for (index, (menu, action)) in found.iter().enumerate() {
                let response = row(ui, editor, &menu.title(), *action, index == current);
                if index == current && follows {
                    response.scroll_to_me(None);
                }
                chosen = chosen.or(response.clicked().then_some(*action));
            }
        });
        if found.is_empty() {
            ui.label(widgets::small("No command has those letters."));
        }
        chosen
    });
    if shown.inner.is_some() || shown.should_close() {
        ui.memory_mut(|memory| memory.surrender_focus(id.with("query")));
        editor.apply([Intent::new(move |cx| {
            open(cx, None);
            (cx.window.ui_requests).extend(shown.inner.map(UiRequest::Run));
        })]);
    } else if before != (query.clone(), current) {
        let dialog = Some(Dialog::Commands { query, current });
        editor.apply([Intent::new(|cx| open(cx, dialog))]);
    }
}

fn row(ui: &mut Ui, cx: &Context, menu: &str, action: Action, is_current: bool) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW), Sense::CLICK);
    let key = (action.shortcut(cx)).map_or(String::new(), |key| key_name(ui, key));
    response.widget_info(|| {
        let comma = if key.is_empty() { "" } else { ", " };
        let text = format!("{menu}: {}{comma}{key}", action.label);
        WidgetInfo::selected(Role::ListBoxOption, true, is_current, text)
    });
    let painter = ui.painter();
    if is_current {
        painter.rect_filled(rect, theme::RADIUS, theme::ACCENT_FILL);
    } else if response.hovered() {
        painter.rect_filled(rect, theme::RADIUS, theme::CONTROL);
    }
    let [strong, weak] = match (action.can_run(cx), is_current) {
        (true, true) => [theme::TEXT_STRONG, theme::TEXT],
        (true, false) => [theme::TEXT, theme::TEXT_WEAK],
        (false, true) => [theme::TEXT_WEAK; 2],
        (false, false) => [theme::TEXT_FAINT; 2],
    };
    let (left, middle) = (rect.left() + 2.0 * theme::GAP, rect.center().y);
    let at = pos2(left, middle);
    painter.text(at, Align2::LEFT_CENTER, menu, theme::SMALL, weak);
    let at = pos2(left + MENU_NAME, middle);
    let label = painter.text(at, Align2::LEFT_CENTER, action.label, theme::BODY, strong);
    if action.is_checked(cx) {
        let at = label.right_center() + vec2(12.0, 0.0);
        icons::paint(painter, at, Icon::Tick, theme::ACCENT);
    }
    let at = pos2(rect.right() - theme::PADDING, middle);
    painter.text(at, Align2::RIGHT_CENTER, key, theme::SMALL, weak);
    response
}
