//! A colour swatch and its picker.

use egui::ecolor::HsvaGamma;
use egui::{
    Button, Color32, Id, Key, Mesh, Popup, PopupCloseBehavior, Rgba, Role, Sense, Ui, Vec2,
    WidgetInfo, vec2,
};

use super::{color_code, keys};
use crate::theme;

const WIDTH: f32 = 210.0;
/// Cells along each side of a gradient. Hue turns a corner at every sixth.
const CELLS: u32 = 6;

/// Shows a linear colour. It returns another in each frame of a drag in the picker, and when one is
/// typed there.
pub fn swatch(ui: &mut Ui, name: &str, linear: [f64; 3]) -> Option<[f64; 3]> {
    let button = Button::new("").fill(theme::swatch(linear));
    let button = ui.add(button.min_size(Vec2::splat(theme::ROW)));
    let button = button.accessible_name(format!("Pick {name}"));

    // The picker keeps its own value while it is open, since black and grey have no hue.
    let id = button.id.with("picked");
    let kept = ui.data_mut(|data| data.remove_temp::<(HsvaGamma, Option<String>)>(id));
    let (mut color, mut code) = kept.unwrap_or_else(|| (theme::swatch(linear).into(), None));
    let popup = Popup::menu(&button).close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    let shown = popup.show(|ui| {
        let is_held = picker(ui, &mut color);
        (is_held, code_field(ui, id.with("code"), &mut code, linear))
    });
    let (is_held, typed) = shown?.inner;
    color = typed.map_or(color, HsvaGamma::from);
    ui.data_mut(|data| data.insert_temp(id, (color, code.filter(|_| !is_held))));

    let [r, g, b, _] = typed.or(is_held.then(|| color.into()))?.to_array();
    Some([r, g, b].map(|channel| (f64::from(channel) * 1e4).round() / 1e4))
}

/// Shows the colour in hex, and returns one that is typed in hex or in kelvin. `kept` is what has
/// been typed so far.
fn code_field(ui: &mut Ui, id: Id, kept: &mut Option<String>, linear: [f64; 3]) -> Option<Rgba> {
    let [r, g, b, _] = theme::swatch(linear).to_array();
    let shown = format!("#{r:02x}{g:02x}{b:02x}");
    let mut text = kept.take().unwrap_or_else(|| shown.clone());
    let field = super::search_field(ui, id, &mut text, WIDTH, "Hex or kelvin");
    if field.gained_focus() {
        super::select_all(ui, id, &text);
    }
    let typed = color_code::parse(&text);
    let [coolest, hottest] = color_code::KELVIN;
    let hint = super::small(format!("#ff8000, or {coolest}K to {hottest}K"));
    ui.label(match typed {
        Some(_) => hint,
        None => hint.color(theme::WARNING),
    });
    // What is no colour stays, to be mended.
    if text != shown && (field.has_focus() || typed.is_none()) {
        *kept = Some(text);
        return None;
    }
    typed.filter(|_| text != shown && !keys::is_pressed(ui, Key::Escape))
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

/// A gradient with a handle `at` fractions of its sides. True while the pointer holds it.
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
    response.interact_pointer_pos().is_some()
}
