//! A colour swatch and its picker.

use egui::ecolor::HsvaGamma;
use egui::{
    Button, Color32, Mesh, Popup, PopupCloseBehavior, Rgba, Role, Sense, Ui, Vec2, WidgetInfo, vec2,
};

use crate::theme;

const WIDTH: f32 = 210.0;
/// Cells along each side of a gradient. Hue turns a corner at every sixth.
const CELLS: u32 = 6;

/// Shows a linear colour, and returns another when a drag in the picker ends: one drag, one edit.
pub fn swatch(ui: &mut Ui, name: &str, linear: [f64; 3]) -> Option<[f64; 3]> {
    let button = Button::new("").fill(theme::swatch(linear));
    let button = ui.add(button.min_size(Vec2::splat(theme::ROW)));
    let button = button.accessible_name(format!("Pick {name}"));

    // The picker keeps its own value while it is open, since black and grey have no hue.
    let id = button.id.with("picked");
    let kept = ui.data_mut(|data| data.remove_temp(id));
    let mut color = kept.unwrap_or_else(|| HsvaGamma::from(theme::swatch(linear)));
    let popup = Popup::menu(&button).close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    let released = popup.show(|ui| picker(ui, &mut color))?.inner;
    ui.data_mut(|data| data.insert_temp(id, color));

    let [r, g, b, _] = Rgba::from(color).to_array();
    released.then(|| [r, g, b].map(|channel| (f64::from(channel) * 1e4).round() / 1e4))
}

fn picker(ui: &mut Ui, color: &mut HsvaGamma) -> bool {
    ui.spacing_mut().item_spacing.y = 2.0 * theme::GAP;
    let HsvaGamma { h, s, v, .. } = *color;
    let hsv = |h, s, v| HsvaGamma { h, s, v, a: 1.0 };
    let (mut shade, mut hue) = (vec2(s, 1.0 - v), vec2(h, 0.5));
    let shaded = pad(ui, "Shade", 140.0, &mut shade, |at| {
        hsv(h, at.x, 1.0 - at.y)
    });
    let hued = pad(ui, "Hue", 14.0, &mut hue, |at| hsv(at.x, 1.0, 1.0));
    *color = hsv(hue.x, shade.x, 1.0 - shade.y);
    shaded || hued
}

/// A gradient with a handle `at` fractions of its sides. True when the pointer lets go of it.
fn pad(
    ui: &mut Ui,
    name: &str,
    height: f32,
    at: &mut Vec2,
    color: impl Fn(Vec2) -> HsvaGamma,
) -> bool {
    let (rect, response) = ui.allocate_exact_size(vec2(WIDTH, height), Sense::DRAG);
    response.widget_info(|| WidgetInfo::labeled(Role::ColorWell, true, name));
    if let Some(pointer) = response.interact_pointer_pos() {
        *at = (rect.clamp(pointer) - rect.min) / rect.size();
        ui.request_repaint();
    }
    let mut mesh = Mesh::default();
    let side = CELLS + 1;
    for index in 0..side * side {
        let (column, row) = (index % side, index / side);
        let corner = vec2(column as f32, row as f32) / CELLS as f32;
        mesh.colored_vertex(rect.min + corner * rect.size(), color(corner).into());
        if column < CELLS && row < CELLS {
            mesh.add_triangle(index, index + 1, index + side);
            mesh.add_triangle(index + 1, index + side, index + side + 1);
        }
    }
    ui.painter().add(mesh);
    let room = rect.shrink(7.0);
    let handle = room.clamp(rect.min + *at * rect.size());
    let fill = Color32::from(color(*at));
    (ui.painter()).circle(handle, 5.0, fill, (2.0, theme::TEXT_STRONG));
    response.drag_stopped()
}
