//! The coloured badges of a row's custom types.

use egui::{Id, Rect, Role, Sense, Ui, Vec2, WidgetInfo, vec2};
use jarvig_protocol::{EntityUuid, TypeInfo, printable};

use crate::framework::Context;
use crate::{theme, widgets};

/// The row's tooltip names the rest.
const SHOWN: usize = 4;

/// An entity's custom types, by name.
pub fn types_of(cx: &Context, entity: EntityUuid) -> Vec<&TypeInfo> {
    let row = cx.world.hierarchy.info(entity).into_iter();
    let data = row.flat_map(|row| cx.snapshot().data_in(row.frame));
    let types = data.filter_map(|record| cx.snapshot().custom_type(record.data.type_id));
    let mut types: Vec<_> = types.collect();
    types.sort_by_key(|info| &info.name);
    types
}

/// The room that they need when each is only a patch of colour.
pub fn least_width(types: &[&TypeInfo]) -> f32 {
    types.len().min(SHOWN) as f32 * (theme::BADGE_PATCH + theme::GAP)
}

/// Lays them out from the left of `room`. Each has its label, as long as that leaves room for the
/// others.
pub fn show(ui: &Ui, row: Id, types: &[&TypeInfo], mut room: Rect, is_dim: bool) {
    let types = &types[..types.len().min(SHOWN)];
    for (index, info) in types.iter().enumerate() {
        room.min.x += theme::GAP;
        let opacity = if is_dim { theme::DIM_BADGE_ALPHA } else { 1.0 };
        let color = theme::type_color(info).gamma_multiply(opacity);
        let ink = theme::text_on(theme::type_color(info));
        let width = room.width() - least_width(&types[index + 1..]) - 2.0 * theme::GAP;
        let text = widgets::clipped(ui, &printable(info.label()), theme::BADGE, ink, width);
        let has_label = !text.elided && text.size().x <= width;
        let size = match has_label {
            true => vec2(text.size().x + 2.0 * theme::GAP, theme::BADGE_HEIGHT),
            false => Vec2::splat(theme::BADGE_PATCH),
        };
        let rect = Rect::from_min_size(room.left_center() - vec2(0.0, size.y / 2.0), size);
        ui.painter().rect_filled(rect, theme::RADIUS - 1, color);
        if has_label {
            widgets::paint_text(ui, rect.left_center() + vec2(theme::GAP, 0.0), text, ink);
        }
        let response = ui.interact(rect, row.with(("badge", index)), Sense::hover());
        let name = || format!("{} badge", info.name);
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, name()));
        room.min.x = rect.right();
    }
}
