//! Small vector icons, and buttons made of them.

use std::f32::consts::PI;

use egui::{
    Color32, Id, Painter, Pos2, Rect, Response, Role, Sense, Stroke, StrokeKind, Ui, WidgetInfo,
    vec2,
};

use crate::theme;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Icon {
    Eye,
    EyeShut,
    Locked,
    Unlocked,
    Cross,
    Magnifier,
    Reset,
    Target,
    Up,
    Down,
    Tick,
    Plus,
    Prefab,
    Exported,
    NotExported,
    Bookmark,
    Maximize,
    More,
}

/// Paints an icon about 12 points across.
pub fn paint(painter: &Painter, center: Pos2, icon: Icon, color: Color32) {
    let stroke = Stroke::new(1.2, color);
    let at = |x: f32, y: f32| center + vec2(x, y);
    let line = |a: Pos2, b: Pos2| {
        painter.line_segment([a, b], stroke);
    };
    // `point` gets the angles of half a turn.
    let curve = |point: &dyn Fn(f32) -> Pos2| {
        let points = (0..=10).map(|step| point(step as f32 * PI / 10.0));
        painter.line(points.collect(), stroke);
    };
    let lid = |top: f32, depth: f32| curve(&|t| at(12.0 * t / PI - 6.0, top + depth * t.sin()));
    match icon {
        Icon::Eye => {
            lid(0.0, -3.8);
            lid(0.0, 3.8);
            painter.circle_filled(center, 1.8, color);
        }
        Icon::EyeShut => {
            lid(-1.5, 3.3);
            line(at(0.0, 1.8), at(0.0, 4.4));
            line(at(-3.3, 0.7), at(-4.8, 3.0));
            line(at(3.3, 0.7), at(4.8, 3.0));
        }
        Icon::Locked | Icon::Unlocked => {
            let body = Rect::from_min_max(at(-4.5, -1.0), at(4.5, 5.5));
            let shift = if icon == Icon::Locked { 0.0 } else { 4.4 };
            curve(&|t| at(shift + 2.6 * t.cos(), -2.8 - 2.6 * t.sin()));
            line(at(shift - 2.6, -2.8), at(shift - 2.6, -1.0));
            if icon == Icon::Locked {
                line(at(2.6, -2.8), at(2.6, -1.0));
                painter.rect_filled(body, 1.5, color);
            } else {
                painter.rect_stroke(body, 1.5, stroke, StrokeKind::Inside);
            }
        }
        Icon::Cross => {
            line(at(-3.5, -3.5), at(3.5, 3.5));
            line(at(-3.5, 3.5), at(3.5, -3.5));
        }
        Icon::Plus => {
            line(at(-3.5, 0.0), at(3.5, 0.0));
            line(at(0.0, -3.5), at(0.0, 3.5));
        }
        Icon::Prefab => {
            let corner =
                |step: u8| center + 5.5 * egui::Vec2::angled((f32::from(step) + 0.5) * PI / 3.0);
            painter.line((0..=6).map(corner).collect(), stroke);
            [1, 3, 5]
                .into_iter()
                .for_each(|step| line(center, corner(step)));
        }
        Icon::Exported | Icon::NotExported => {
            let tray = [(-4.5, 1.5), (-4.5, 5.0), (4.5, 5.0), (4.5, 1.5)];
            painter.line(tray.map(|(x, y)| at(x, y)).into(), stroke);
            if icon == Icon::Exported {
                line(at(0.0, 2.0), at(0.0, -5.0));
                painter.line(vec![at(-3.0, -2.0), at(0.0, -5.0), at(3.0, -2.0)], stroke);
            } else {
                line(at(-2.8, -4.6), at(2.8, 1.0));
                line(at(2.8, -4.6), at(-2.8, 1.0));
            }
        }
        Icon::Bookmark => {
            let ribbon = [
                (-4.0, -5.5),
                (4.0, -5.5),
                (4.0, 5.5),
                (0.0, 2.2),
                (-4.0, 5.5),
            ];
            painter.add(egui::Shape::closed_line(
                ribbon.map(|(x, y)| at(x, y)).into(),
                stroke,
            ));
        }
        Icon::Maximize => {
            for (x, y) in [(5.0, 5.0), (-5.0, 5.0), (5.0, -5.0), (-5.0, -5.0)] {
                painter.line(vec![at(0.35 * x, y), at(x, y), at(x, 0.35 * y)], stroke);
            }
        }
        Icon::More => {
            for x in [-4.5, 0.0, 4.5] {
                painter.circle_filled(at(x, 0.0), 1.3, color);
            }
        }
        Icon::Tick => {
            let points = vec![at(-4.0, 0.0), at(-1.0, 3.0), at(4.0, -3.5)];
            painter.line(points, (1.5, color));
        }
        Icon::Reset => {
            curve(&|t| at(4.0 * (1.6 * t - 2.5).cos(), 4.0 * (1.6 * t - 2.5).sin()));
            painter.line(vec![at(-3.8, -5.4), at(-3.8, -2.0), at(-0.6, -2.0)], stroke);
        }
        Icon::Up | Icon::Down => {
            let y = if icon == Icon::Up { -1.0 } else { 1.0 };
            line(at(0.0, -4.5 * y), at(0.0, 4.5 * y));
            painter.line(vec![at(-3.5, y), at(0.0, 4.5 * y), at(3.5, y)], stroke);
        }
        Icon::Target => {
            painter.circle_stroke(center, 4.0, stroke);
            for (x, y) in [(1.0, 0.0), (-1.0, 0.0), (0.0, 1.0), (0.0, -1.0)] {
                line(at(2.0 * x, 2.0 * y), at(6.5 * x, 6.5 * y));
            }
        }
        Icon::Magnifier => {
            painter.circle_stroke(at(-1.0, -1.0), 3.6, stroke);
            line(at(1.7, 1.7), at(5.0, 5.0));
        }
    }
}

/// A filled folder that fits `rect`.
pub fn folder(painter: &Painter, rect: Rect, color: Color32) {
    let radius = rect.height() / 9.0;
    let tab = Rect::from_min_size(rect.min, vec2(0.45, 0.5) * rect.size());
    painter.rect_filled(tab, radius, color);
    painter.rect_filled(
        rect.with_min_y(rect.top() + 0.16 * rect.height()),
        radius,
        color,
    );
}

/// A faint cross that closes or removes something.
pub fn cross(ui: &Ui, id: Id, rect: Rect, label: &str) -> Response {
    button(ui, id, rect, Icon::Cross, label, theme::TEXT_FAINT)
}

/// A button that is only an icon. `label` is for screen readers.
pub fn button(ui: &Ui, id: Id, rect: Rect, icon: Icon, label: &str, color: Color32) -> Response {
    let response = ui.interact(rect, id, Sense::CLICK);
    response.widget_info(|| WidgetInfo::labeled(Role::Button, ui.is_enabled(), label));
    let color = match response.hovered() {
        true => theme::TEXT_STRONG,
        false => color,
    };
    paint(ui.painter(), rect.center(), icon, color);
    response
}

/// Likewise, as the next control of a line.
pub fn add_button(ui: &mut Ui, icon: Icon, label: &str, color: Color32) -> Response {
    let (id, rect) = ui.allocate_space(egui::Vec2::splat(theme::ROW - 2.0));
    button(ui, id, rect, icon, label, color)
}
