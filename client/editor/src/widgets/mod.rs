//! Pieces that several panels use.

pub mod color;
mod color_code;
pub mod focus;
pub mod grab;
pub mod icons;
pub mod keys;
pub mod list;
pub mod tool_icons;

use std::sync::Arc;

use egui::text::{CCursorRange, LayoutJob, TextWrapping};
use egui::{
    Align, Align2, Area, AsIdSalt, Button, Color32, ComboBox, FontId, Frame, Galley, Id, Label,
    Layout, Margin, Modal, Order, Pos2, Rect, RectAlign, Response, RichText, Role, ScrollArea,
    Sense, Stroke, StrokeKind, TextEdit, Tooltip, Ui, UiBuilder, Widget, WidgetInfo, WidgetText,
    vec2,
};

use crate::theme;

/// A child that lays its content out in one line within `rect`.
pub fn strip(ui: &mut Ui, rect: Rect, layout: Layout) -> Ui {
    ui.new_child(UiBuilder::new().max_rect(rect).layout(layout))
}

/// Takes a line of the whole width.
pub fn line(ui: &mut Ui, height: f32) -> Rect {
    let size = vec2(ui.available_width(), height);
    ui.allocate_exact_size(size, Sense::hover()).0
}

/// Adds a widget at the left of `rect`.
pub fn add_in(ui: &mut Ui, rect: Rect, widget: impl Widget) -> Response {
    strip(ui, rect, from_left()).add(widget)
}

/// Fills what is left of a line that is laid out from the right.
pub fn rest_of_line(ui: &mut Ui, text: RichText) {
    ui.with_layout(from_left(), |ui| ui.add(Label::new(text).truncate()));
}

/// A title, with its `buttons` laid out from the right.
pub fn heading<R>(ui: &mut Ui, text: &str, buttons: impl FnOnce(&mut Ui) -> R) -> R {
    let size = vec2(ui.available_width(), theme::ROW);
    let shown = ui.allocate_ui_with_layout(size, from_right(), |ui| {
        let result = buttons(ui);
        rest_of_line(ui, title(text));
        result
    });
    shown.inner
}

/// A border within a row or a control.
pub fn outline(ui: &Ui, rect: Rect, width: f32, color: Color32) {
    (ui.painter()).rect_stroke(rect, theme::RADIUS, (width, color), StrokeKind::Inside);
}

/// An area that scrolls once its content is higher than this.
pub fn scroll_area(height: f32) -> ScrollArea {
    let area = ScrollArea::vertical().max_height(height);
    area.min_scrolled_height(height)
}

pub fn from_left() -> Layout {
    Layout::left_to_right(Align::Center)
}

pub fn from_right() -> Layout {
    Layout::right_to_left(Align::Center)
}

pub fn title(text: &str) -> RichText {
    (RichText::new(text).font(theme::strong())).color(theme::TEXT_STRONG)
}

pub fn small(text: impl Into<String>) -> RichText {
    RichText::new(text).small().color(theme::TEXT_WEAK)
}

/// Says where the next panel's [`header`] is to go.
pub fn offer_header(ui: &Ui, rect: Rect) {
    ui.data_mut(|data| data.insert_temp(Id::unique("header"), rect));
}

/// Lays a panel's `tools` out from the right of its tab bar.
pub fn header(ui: &mut Ui, name: &str, tools: impl FnOnce(&mut Ui)) {
    ui.take_available_space();
    if let Some(rect) = ui.data(|data| data.get_temp::<Rect>(Id::unique("header"))) {
        let room = rect.with_max_x((rect.right() - theme::PADDING).max(rect.left()));
        let builder = UiBuilder::new().id_salt(("tools", name)).max_rect(room);
        let mut bar = ui.new_child(builder.layout(from_right()));
        bar.set_clip_rect(rect);
        tools(&mut bar);
    }
}

/// A button with small text, for a line of controls.
pub fn button(text: impl Into<RichText>) -> Button<'static> {
    Button::new(text.into().small())
}

/// The box of the text field `id`, which fills `rect`.
pub fn field_frame(ui: &Ui, id: Id, rect: Rect) -> Frame {
    let border = match ui.memory(|memory| memory.has_focus(id)) {
        true => theme::ACCENT,
        false if ui.is_enabled() && ui.rect_contains_pointer(rect) => theme::CONTROL_HOVERED,
        false => theme::BORDER,
    };
    (Frame::NONE.fill(theme::BACKDROP).stroke((1.0, border)))
        .corner_radius(theme::RADIUS)
        .inner_margin(Margin::symmetric(6, 1))
}

/// A line of text that fills `rect`.
pub fn text_field<'a>(
    ui: &Ui,
    id: Id,
    rect: Rect,
    text: &'a mut String,
    hint: &str,
) -> TextEdit<'a> {
    (TextEdit::singleline(text).id(id))
        .frame(field_frame(ui, id, rect))
        .hint_text(RichText::new(hint).color(theme::TEXT_FAINT))
        .align(Align2::LEFT_CENTER)
        .desired_width(rect.width())
        .min_size(rect.size())
}

fn chevron(ui: &Ui, rect: Rect, points_down: bool, color: Color32) {
    let points = [vec2(-3.5, -1.75), vec2(0.0, 1.75), vec2(3.5, -1.75)];
    let points = points.map(|arm| rect.center() + if points_down { arm } else { arm.yx() });
    ui.painter().line(points.into(), (1.5, color));
}

pub fn combo(id_salt: impl AsIdSalt, text: impl Into<WidgetText>) -> ComboBox<'static> {
    let combo = ComboBox::from_id_salt(id_salt).selected_text(text);
    combo.icon(|ui, rect, visuals, _| chevron(ui, rect, true, visuals.fg_stroke.color))
}

/// The entries of a [`combo`]. Returns the one that was clicked.
pub fn choices<T: PartialEq>(
    ui: &mut Ui,
    current: Option<&T>,
    choices: impl Iterator<Item = (T, impl Into<WidgetText>)>,
) -> Option<T> {
    let clicked = choices.filter_map(|(choice, text)| {
        let entry = ui.selectable_label(current == Some(&choice), text.into());
        entry.clicked().then_some(choice)
    });
    clicked.last()
}

/// A small drop-down list. `name` is its tooltip, and what a screen reader calls it.
pub fn toolbar_choice<T: PartialEq>(
    ui: &mut Ui,
    name: &str,
    now: T,
    options: impl IntoIterator<Item = (T, String)>,
) -> Option<T> {
    let options = Vec::from_iter(options);
    let text = options
        .iter()
        .find(|(option, _)| *option == now)
        .map_or("", |(_, text)| text);
    let combo = combo(name, RichText::new(text).small())
        .width(0.0)
        .height(400.0);
    let shown = combo.show_ui(ui, |ui| choices(ui, Some(&now), options.into_iter()));
    shown.response.accessible_name(name).on_hover_text(name);
    shown.inner?
}

/// The arrow that folds what lies under `name`. True if it was clicked.
pub fn fold_arrow(ui: &Ui, id: Id, name: &str, expanded: bool, rect: Rect) -> bool {
    let response = ui.interact(rect, id, Sense::CLICK);
    response.widget_info(|| {
        let verb = if expanded { "Collapse" } else { "Expand" };
        WidgetInfo::labeled(Role::Button, true, format!("{verb} {name}"))
    });
    let color = match response.hovered() {
        true => theme::TEXT_STRONG,
        false => theme::TEXT_WEAK,
    };
    chevron(ui, rect, expanded, color);
    response.clicked()
}

pub fn dialog(ui: &Ui, name: &str) -> Modal {
    let frame = Frame::popup(ui.style()).inner_margin(1.5 * theme::PADDING);
    Modal::new(Id::unique(name)).frame(frame)
}

/// Gives a new dialog's field the keyboard, with its text selected. True once that has taken:
/// while the dialog is only being measured, a field drops both.
pub fn start_in_field(ui: &Ui, id: Id, text: &str) -> bool {
    ui.memory_mut(|memory| memory.request_focus(id));
    select_all(ui, id, text);
    !ui.is_sizing_pass()
}

/// Asks whether to do something drastic. Escape, or a click beside it, is a no.
pub fn question(ui: &Ui, heading: &str, text: &str, [no, yes]: [&str; 2]) -> Option<bool> {
    let shown = dialog(ui, yes).show(ui, |ui| {
        ui.set_width(340.0);
        ui.label(title(heading));
        ui.label(text);
        ui.add_space(theme::PADDING);
        let buttons = ui.horizontal(|ui| {
            let no = ui.button(no).clicked();
            let yes = ui.button(RichText::new(yes).color(theme::ERROR)).clicked();
            (no || yes).then_some(yes)
        });
        buttons.inner
    });
    shown.inner.or(shown.should_close().then_some(false))
}

/// One line of text, cut with an ellipsis at `width`.
pub fn clipped(ui: &Ui, text: &str, font: FontId, color: Color32, width: f32) -> Arc<Galley> {
    let mut job = LayoutJob::simple_singleline(text.to_owned(), font, color);
    job.wrap = TextWrapping::truncate_at_width(width.max(0.0));
    ui.painter().layout_job(job)
}

/// Paints text that is centred on the height of `left`. Returns where it ends.
pub fn paint_text(ui: &Ui, left: Pos2, text: Arc<Galley>, color: Color32) -> f32 {
    let size = text.size();
    (ui.painter()).galley(left - vec2(0.0, size.y / 2.0), text, color);
    left.x + size.x
}

/// What an empty panel says: how things stand, and what to do next.
pub fn empty(ui: &mut Ui, rect: Rect, state: &str, advice: &str) {
    let width = (rect.width() - 4.0 * theme::PADDING).clamp(0.0, 420.0);
    let top = rect.top() + (rect.height() * 0.4 - theme::ROW).max(theme::GAP);
    let column = Rect::from_x_y_ranges(rect.x_range(), top..=rect.bottom().max(top));
    let column = column.shrink2(vec2((rect.width() - width) / 2.0, 0.0));
    let mut ui = strip(ui, column, Layout::top_down(Align::Center));
    ui.label(RichText::new(state).font(theme::strong()));
    ui.label(small(advice));
}

/// A row's tooltip. It opens beside the list, where it hides no other row.
pub fn row_tooltip(row: &Response, content: impl FnOnce(&mut Ui)) {
    let mut tooltip = Tooltip::for_enabled(row).gap(theme::PADDING);
    tooltip.popup = tooltip.popup.align(RectAlign::RIGHT_START);
    tooltip.show(content);
}

pub fn dot(ui: &mut Ui, color: Color32) {
    let (rect, _) = ui.allocate_exact_size(vec2(8.0, 8.0), Sense::hover());
    ui.painter().circle_filled(rect.center(), 3.5, color);
}

/// A card that floats over a panel, with its `anchor` at that of `within`.
pub fn card(
    ui: &Ui,
    id: Id,
    (within, anchor): (Rect, Align2),
    border: Color32,
    content: impl FnOnce(&mut Ui),
) -> Response {
    let within = within.shrink(theme::PADDING);
    let frame = (Frame::NONE.fill(theme::RAISED))
        .stroke(Stroke::new(1.0, border))
        .corner_radius(theme::RADIUS + 2)
        .inner_margin(Margin::symmetric(10, 6))
        .shadow(ui.visuals().popup_shadow);
    let area = Area::new(id).order(Order::Middle).fade_in(false);
    let area = area.pivot(anchor).fixed_pos(anchor.pos_in_rect(&within));
    let shown = area.sense(Sense::CLICK).show(ui, |ui| {
        ui.set_max_width(within.width().clamp(0.0, 520.0));
        frame.show(ui, content);
    });
    shown.response
}

pub fn search_field(ui: &mut Ui, id: Id, text: &mut String, width: f32, name: &str) -> Response {
    let rect = Rect::from_min_size(ui.cursor().min, vec2(width, theme::ROW));
    let edit = text_field(ui, id, rect, text, name).char_limit(4096);
    ui.add(edit).accessible_name(name)
}

/// Selects all that a text field holds, and forgets its undo steps, which were for another value.
pub fn select_all(ui: &Ui, id: Id, text: &str) {
    let mut state = TextEdit::load_state(ui, id).unwrap_or_default();
    (state.cursor).set_char_range(Some(CCursorRange::select_all_str(text)));
    state.clear_undoer();
    state.store(ui, id);
}

pub fn divider(ui: &mut Ui) {
    let (rect, _) = ui.allocate_exact_size(vec2(theme::PADDING, 16.0), Sense::hover());
    let stroke = (1.0, theme::CONTROL_HOVERED);
    ui.painter().vline(rect.center().x, rect.y_range(), stroke);
}
