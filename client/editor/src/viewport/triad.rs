//! Which way the world's axes point. A click on one looks along it.

use egui::{Align2, Id, Rect, Role, Sense, Ui, Vec2, WidgetInfo, vec2};
use glam::DVec3;
use jarvig_view::ViewMode;

use super::actions::look;
use crate::framework::{Context, Intent, ViewPainter};
use crate::theme;

/// From the view's corner to the triad's centre.
pub const INSET: f32 = 42.0;
const ARM: f32 = 24.0;
const KNOB: f32 = 7.0;

pub fn show(ui: &Ui, cx: &Context, painter: &ViewPainter) -> Option<Intent> {
    let (view, center) = (
        painter.view,
        painter.rect.left_bottom() + vec2(INSET, -INSET),
    );
    let axes = DVec3::AXES.map(|axis| painter.projection.turn(axis));
    let mut order = [0, 1, 2];
    order.sort_by(|a, b| axes[*a].z.total_cmp(&axes[*b].z));
    let mut chosen = None;
    for index in order {
        let (axis, color, letter) = (axes[index], theme::AXES[index], ["X", "Y", "Z"][index]);
        let tip = center + vec2(axis.x as f32, -axis.y as f32) * ARM;
        let mode = match [ViewMode::Side, ViewMode::Top, ViewMode::Front][index] {
            mode if mode == cx.views.camera(view).mode => ViewMode::Perspective,
            mode => mode,
        };
        // It takes drags too, or a tool would start beneath it.
        let reach = Rect::from_center_size(tip, Vec2::splat(2.5 * KNOB));
        let knob = ui.interact(
            reach,
            Id::unique((view, letter)),
            Sense::CLICK | Sense::DRAG,
        );
        knob.widget_info(|| {
            WidgetInfo::labeled(
                Role::Button,
                true,
                format!("{} {letter} axis", view.title()),
            )
        });
        let fill = if knob.hovered() {
            theme::TEXT_STRONG
        } else {
            color
        };
        painter.painter.line_segment([center, tip], (2.0, color));
        painter.painter.circle_filled(tip, KNOB, fill);
        (painter.painter).text(
            tip,
            Align2::CENTER_CENTER,
            letter,
            theme::SMALL,
            theme::BACKDROP,
        );
        chosen = chosen.or(knob.on_hover_text(mode.title()).clicked().then_some(mode));
    }
    chosen.map(|mode| {
        Intent::new(move |cx| {
            cx.enter_view(view);
            look(cx, view, mode);
        })
    })
}
