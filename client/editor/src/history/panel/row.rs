//! A row of two lines, as every list in the history panel has them.

use egui::{Color32, Id, Rect, Response, Role, Sense, Ui, WidgetInfo, pos2};
use jarvig_protocol::printable;

use crate::theme;
use crate::widgets::{self, list};

/// From a row's edge to its text.
const INSET: f32 = 22.0;

pub struct Row<'a> {
    pub id: Id,
    /// The colour of its dot.
    pub color: Color32,
    pub title: &'a str,
    /// Starts the second line, in the dot's colour.
    pub lead: &'a str,
    pub detail: &'a str,
    pub is_picked: bool,
    /// A button that shows while the row is picked or under the pointer.
    pub button: Option<&'a str>,
}

impl Row<'_> {
    /// Returns the row's response, and whether its button was clicked.
    pub fn show(self, ui: &mut Ui, rect: Rect) -> (Response, bool) {
        let [title, lead, detail] = [self.title, self.lead, self.detail].map(printable);
        let response = ui.interact(rect, self.id, Sense::click());
        response.widget_info(|| {
            let text = format!("{title}, {lead}");
            WidgetInfo::selected(Role::ListItem, true, self.is_picked, text)
        });
        let is_lit = self.is_picked || response.has_focus() || ui.rect_contains_pointer(rect);
        if is_lit {
            let fill = match self.is_picked {
                true => theme::ACCENT_FILL_WEAK,
                false => theme::RAISED,
            };
            ui.painter().rect_filled(rect, theme::RADIUS, fill);
        }
        let mut room = rect.with_max_x(rect.right() - list::SCROLL_BAR);
        let mut clicked = false;
        if let Some(name) = self.button.filter(|_| is_lit) {
            // Its id is the row's, so a click cannot begin on one row and end on another.
            let builder = egui::UiBuilder::new().scope_id(self.id.with("button"));
            let mut side = ui.new_child(builder.max_rect(room).layout(widgets::from_right()));
            let button = side.add(widgets::button(name));
            room.max.x = button.rect.left() - theme::GAP;
            clicked = button.accessible_name(format!("{name} {title}")).clicked();
        }

        let [upper, lower] = [-7.5, 8.5].map(|offset| rect.center().y + offset);
        let dot = pos2(rect.left() + INSET / 2.0 + 1.0, upper);
        ui.painter().circle_filled(dot, 3.5, self.color);
        let write = |text: &str, font, color, left: f32, right: f32, middle: f32| {
            let galley = widgets::clipped(ui, text, font, color, right - left);
            widgets::paint_text(ui, pos2(left, middle), galley, color)
        };
        let (left, right) = (rect.left() + INSET, room.right());
        write(&title, theme::BODY, theme::TEXT, left, right, upper);
        let share = if detail.is_empty() { 1.0 } else { 0.6 };
        let limit = left + (right - left) * share;
        let end = write(&lead, theme::SMALL, self.color, left, limit, lower) + 1.5 * theme::GAP;
        write(&detail, theme::SMALL, theme::TEXT_WEAK, end, right, lower);
        (response, clicked)
    }
}
