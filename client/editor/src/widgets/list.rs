//! Lists of equal rows, of which only those in sight are laid out.

use egui::{Id, Rect, Sense, Ui, pos2, vec2};

use crate::theme;

pub const SCROLL_BAR: f32 = 8.0;
const SHORTEST_THUMB: f32 = 24.0;

/// Fills `body` with rows of one `height`. Returns the new scroll, if the user or the room has
/// changed it.
pub fn show(
    ui: &mut Ui,
    body: Rect,
    (rows, height): (usize, f32),
    before: Scroll,
    mut row: impl FnMut(&mut Ui, usize, Rect),
) -> Option<Scroll> {
    let list = body.shrink2(vec2(0.0, theme::GAP));
    let mut ui = super::strip(ui, body, *ui.layout());
    ui.shrink_clip_rect(body);
    let wheel = match ui.rect_contains_pointer(body) {
        true => ui.input(|input| input.smooth_scroll_delta().y),
        false => 0.0,
    };
    let mut scroll = Scroll {
        top: before.top - f64::from(wheel / height),
        page: f64::from(list.height() / height).max(1.0),
    }
    .within(rows);

    for (index, rect) in (scroll.top as usize..rows).zip(places(list, height, scroll)) {
        row(&mut ui, index, rect);
    }
    scroll.top += scroll_bar(&ui, Id::unique("list scroll"), list, rows, scroll).unwrap_or(0.0);
    Some(scroll.within(rows)).filter(|scroll| *scroll != before)
}

/// Where each of the rows in sight goes.
pub fn places(list: Rect, height: f32, scroll: Scroll) -> impl Iterator<Item = Rect> {
    let top = (list.top() - scroll.top.fract() as f32 * height).round();
    (0..scroll.page as usize + 2).map(move |place| {
        let corner = pos2(list.left(), top + place as f32 * height);
        Rect::from_min_size(corner, vec2(list.width(), height)).shrink2(vec2(theme::GAP, 0.0))
    })
}

/// Returns by how many rows it was dragged. egui's own bar would measure the list in `f32` points,
/// which cannot tell a million rows apart.
pub fn scroll_bar(ui: &Ui, id: Id, list: Rect, rows: usize, scroll: Scroll) -> Option<f64> {
    let rows = rows as f64;
    let length = (list.height() * (scroll.page / rows) as f32).max(SHORTEST_THUMB);
    let (travel, hidden) = (list.height() - length, rows - scroll.page);
    if hidden <= 0.0 || travel <= 0.0 {
        return None;
    }
    let track = list.with_min_x(list.right() - SCROLL_BAR - 2.0);
    let response = ui.interact(track, id, Sense::DRAG);
    let top = track.top() + travel * (scroll.top / hidden) as f32;
    let thumb = Rect::from_x_y_ranges(track.x_range().shrink(3.0), top..=top + length);
    let color = match response.hovered() || response.dragged() {
        true => theme::TEXT_WEAK,
        false => theme::CONTROL_HOVERED,
    };
    ui.painter().rect_filled(thumb, theme::RADIUS, color);

    let (pointer, drag) = (response.interact_pointer_pos()?, response.drag_delta().y);
    let points = match thumb.y_range().contains(pointer.y - drag) {
        true => drag,
        false => pointer.y - thumb.center().y,
    };
    (points != 0.0).then(|| f64::from(points / travel) * hidden)
}

/// Counted in rows, so that a list of any length scrolls evenly.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Scroll {
    /// The rows above the top edge.
    pub top: f64,
    /// The rows that there is room for.
    pub page: f64,
}

impl Scroll {
    /// The nearest place at which a list of `rows` fills the page.
    pub fn within(self, rows: usize) -> Self {
        let top = self.top.min(rows as f64 - self.page).max(0.0);
        Self { top, ..self }
    }
}
