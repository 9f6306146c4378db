//! The tools' icons. Each is drawn with one pen, within 8 points of its centre.

use std::f32::consts::PI;

use egui::{
    Button, Color32, Painter, Pos2, Rect, Response, Role, Stroke, Ui, Vec2, WidgetInfo, vec2,
};

use crate::theme::{self, viewport::TOOL_BUTTON};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ToolIcon {
    Move,
    Rotate,
    Scale,
    Draw,
    Cut,
    Solid,
    Faces,
    Scatter,
    Sculpt,
    Paint,
    Path,
    Measure,
}

/// A button of the toolbar. `label` is for screen readers.
pub fn button(
    ui: &mut Ui,
    icon: ToolIcon,
    label: &str,
    is_chosen: bool,
    is_enabled: bool,
) -> Response {
    let button = Button::selectable(is_chosen, ()).min_size(TOOL_BUTTON);
    let response = ui.add_enabled(is_enabled, button);
    response.widget_info(|| WidgetInfo::selected(Role::Button, is_enabled, is_chosen, label));
    let color = match is_chosen || response.hovered() {
        _ if !is_enabled => theme::TEXT_FAINT,
        true => theme::TEXT_STRONG,
        false => theme::TEXT,
    };
    paint(ui.painter(), response.rect.center(), icon, color);
    response
}

fn paint(painter: &Painter, center: Pos2, icon: ToolIcon, color: Color32) {
    let (pen, wash) = (Stroke::new(1.3, color), color.gamma_multiply(0.45));
    let at = |(x, y): (f32, f32)| center + vec2(x, y);
    let places = |points: &[(f32, f32)]| Vec::from_iter(points.iter().copied().map(at));
    let line = |points: &[(f32, f32)]| {
        painter.line(places(points), pen);
    };
    let ring = |points: &[(f32, f32)]| {
        painter.add(egui::Shape::closed_line(places(points), pen));
    };
    let fill = |points: &[(f32, f32)], color| {
        painter.add(egui::Shape::convex_polygon(
            places(points),
            color,
            Stroke::NONE,
        ));
    };
    // `point` gets numbers from 0 to 1.
    let curve = |point: &dyn Fn(f32) -> (f32, f32)| {
        line(&Vec::from_iter(
            (0..=20_u8).map(|step| point(f32::from(step) / 20.0)),
        ));
    };
    let head = |tip, way: Vec2| {
        let (tip, back) = (at(tip), way.normalized() * -2.6);
        painter.line(
            vec![tip + back + back.rot90(), tip, tip + back - back.rot90()],
            pen,
        );
    };
    let knob = |place| {
        painter.rect_filled(
            Rect::from_center_size(at(place), Vec2::splat(3.8)),
            0.6,
            color,
        );
    };
    // The corners of a cube, clockwise from the top.
    let cube = [
        (0.0, -7.5),
        (6.5, -3.8),
        (6.5, 3.8),
        (0.0, 7.5),
        (-6.5, 3.8),
        (-6.5, -3.8),
    ];
    let middle = (0.0, 0.0);
    match icon {
        ToolIcon::Move => {
            for tip in [(7.5, 0.0), (-7.5, 0.0), (0.0, 7.5), (0.0, -7.5)] {
                line(&[middle, tip]);
                head(tip, tip.into());
            }
        }
        ToolIcon::Rotate => {
            curve(&|t| (6.3 * Vec2::angled(PI * (0.1 + 1.7 * t))).into());
            line(&[(6.0, -7.5), (6.0, -2.8), (1.4, -2.8)]);
        }
        ToolIcon::Scale => {
            fill(&[(-7.0, 1.0), (-1.0, 1.0), (-1.0, 7.0), (-7.0, 7.0)], wash);
            line(&[
                (-1.0, -7.0),
                (-7.0, -7.0),
                (-7.0, 7.0),
                (7.0, 7.0),
                (7.0, 1.0),
            ]);
            line(&[(0.5, -0.5), (7.0, -7.0)]);
            line(&[(2.5, -7.0), (7.0, -7.0), (7.0, -2.5)]);
        }
        ToolIcon::Draw => {
            ring(&[
                (-7.0, 7.0),
                (-6.0, 2.5),
                (3.5, -7.0),
                (7.0, -3.5),
                (-2.5, 6.0),
            ]);
            line(&[(1.2, -4.7), (4.7, -1.2)]);
            line(&[(1.5, 7.0), (7.5, 7.0)]);
        }
        ToolIcon::Cut => {
            line(&[
                (-3.0, 0.0),
                (-3.0, 7.0),
                (-7.5, 7.0),
                (-7.5, -7.0),
                (7.5, -7.0),
                (7.5, 7.0),
                (3.0, 7.0),
                (3.0, 0.0),
            ]);
            curve(&|t| (3.0 * Vec2::angled(-PI * t)).into());
        }
        ToolIcon::Solid => {
            let corners = [(-6.0, 6.0), (-4.0, -3.0), (6.0, -6.0), (5.0, 6.0)];
            ring(&corners);
            corners.into_iter().for_each(knob);
        }
        ToolIcon::Faces => {
            fill(&[middle, cube[1], cube[2], cube[3]], color);
            ring(&cube);
            [1, 3, 5]
                .into_iter()
                .for_each(|corner| line(&[middle, cube[corner]]));
        }
        ToolIcon::Scatter => {
            for (x, foot, size) in [(-3.0, 7.5, 1.0), (5.0, 2.0, 0.65)] {
                let (base, half) = (foot - 3.0 * size, 4.5 * size);
                let crown = [(x, foot - 13.5 * size), (x + half, base), (x - half, base)];
                fill(&crown, wash);
                ring(&crown);
                line(&[(x, base), (x, foot)]);
            }
            painter.circle_filled(at((5.0, 6.5)), 1.2, color);
        }
        ToolIcon::Sculpt => {
            curve(&|t| (16.0 * t - 8.0, 7.0 - 6.5 * (PI * t).sin().powi(2)));
            line(&[(0.0, -2.0), (0.0, -7.5)]);
            head((0.0, -7.5), Vec2::UP);
        }
        ToolIcon::Paint => {
            let bristles = [(-5.5, 2.0), (5.5, 2.0), (5.5, 7.5), (-5.5, 7.5)];
            fill(&bristles, wash);
            ring(&bristles);
            for side in [-1.0, 1.0] {
                let handle = [
                    (0.0, -7.5),
                    (1.6, -7.5),
                    (1.6, -2.5),
                    (5.5, -1.0),
                    (5.5, 2.0),
                ];
                line(&handle.map(|(x, y)| (side * x, y)));
                line(&[(side * 1.8, 4.5), (side * 1.8, 7.5)]);
            }
        }
        ToolIcon::Path => {
            curve(&|t| (12.0 * t - 6.0, 5.5 - 11.0 * t - 5.5 * (2.0 * PI * t).sin()));
            [(-6.0, 5.5), (6.0, -5.5)].into_iter().for_each(knob);
        }
        ToolIcon::Measure => {
            ring(&[(-7.8, 3.2), (3.2, -7.8), (7.8, -3.2), (-3.2, 7.8)]);
            for along in [2.75, 5.5, 8.25] {
                line(&[(along - 7.8, 3.2 - along), (along - 5.6, 5.4 - along)]);
            }
        }
    }
}
