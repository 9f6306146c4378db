//! Where the arrow keys may take the keyboard.
//!
//! egui gives it to the nearest control in that direction, even from a field that was just clicked
//! and even under an open menu. That may be a Remove button, which the next Enter would press. Here
//! the arrows go only among the entries of a menu or a dialog, and from one tile to another.

use std::sync::Arc;

use egui::Key::{ArrowDown, ArrowLeft, ArrowRight, ArrowUp};
use egui::{Context, Id, Key, Order, Response, Ui, WidgetRect};

const ARROWS: [Key; 4] = [ArrowUp, ArrowDown, ArrowLeft, ArrowRight];

#[derive(Clone, Copy)]
struct Tile;

/// Lets the arrows go between this control and other tiles.
pub fn mark_tile(response: &Response) {
    (response.ctx).data_mut(|data| data.insert_temp(response.id, Tile));
}

pub fn confine_arrows(ctx: &Context) {
    let confine = |ui: &mut Ui| hide_unreachable(ui);
    ctx.on_end_pass("confine arrows", Arc::new(confine));
}

/// egui looks for the next control after this, among those that it has not been told to ignore.
fn hide_unreachable(ctx: &Context) {
    let is_arrow = ctx.input(|input| ARROWS.into_iter().any(|key| input.key_pressed(key)));
    let Some(from) = ctx.memory(|memory| memory.focused()).filter(|_| is_arrow) else {
        return;
    };
    let is_tile = |id: Id| ctx.data(|data| data.get_temp::<Tile>(id).is_some());
    let is_in_field = ctx.text_edit_focused();
    let is_reachable = |to: &WidgetRect| {
        !is_in_field && (to.layer_id.order == Order::Foreground || is_tile(from) && is_tile(to.id))
    };
    let widgets: Vec<WidgetRect> = ctx.viewport(|viewport| {
        let layers = viewport.this_pass.widgets.layers();
        layers.flat_map(|(_, widgets)| widgets).copied().collect()
    });
    let is_ignored = |widget: &&WidgetRect| widget.id != from && !is_reachable(widget);
    for widget in widgets.iter().filter(is_ignored) {
        ctx.memory_mut(|memory| memory.ignore_focus(widget.id));
    }
}
