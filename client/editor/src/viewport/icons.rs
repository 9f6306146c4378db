//! The small pictures on markers.

use std::f32::consts::TAU;

use egui::{Color32, Painter, Pos2, Stroke, Vec2, vec2};
use jarvig_protocol::snapshot::LightKind;

use crate::scene::MarkerKind;

pub fn paint(painter: &Painter, kind: MarkerKind, at: Pos2, color: Color32) {
    let stroke = Stroke::new(1.3, color);
    let line = |points: &[Vec2]| {
        painter.line(points.iter().map(|point| at + *point).collect(), stroke);
    };
    let arc = |from: f32, to: f32, radius: f32, center: Vec2| {
        let angle = |step| (from + (to - from) * step as f32 / 8.0) * TAU;
        let points: [Vec2; 9] =
            std::array::from_fn(|step| center + Vec2::angled(angle(step)) * radius);
        line(&points);
    };
    match kind {
        MarkerKind::Light(LightKind::Point { .. }, _) => {
            painter.circle_filled(at, 3.0, color);
            for ray in (0..8).map(|index| Vec2::angled(index as f32 * TAU / 8.0)) {
                painter.line_segment([at + ray * 5.0, at + ray * 7.5], stroke);
            }
        }
        MarkerKind::Light(LightKind::Directional, _) => {
            for tip in [vec2(-5.0, 1.0), vec2(-1.0, 5.0)] {
                line(&[tip + vec2(6.5, -6.5), tip]);
                line(&[tip + vec2(0.0, -3.2), tip, tip + vec2(3.2, 0.0)]);
            }
        }
        MarkerKind::Light(LightKind::Spot { .. }, _) => {
            let apex = vec2(0.0, -5.5);
            let edge = |turn: f32| apex + Vec2::angled(turn * TAU) * 11.5;
            painter.circle_filled(at + apex, 2.0, color);
            line(&[edge(0.17), apex, edge(0.33)]);
            arc(0.17, 0.33, 11.5, apex);
        }
        MarkerKind::Spawn => {
            painter.circle_filled(at + vec2(0.0, -5.0), 2.0, color);
            line(&[vec2(-4.0, -1.0), vec2(4.0, -1.0)]);
            line(&[vec2(0.0, -3.0), vec2(0.0, 2.0)]);
            line(&[vec2(-3.0, 7.0), vec2(0.0, 2.0), vec2(3.0, 7.0)]);
        }
        MarkerKind::Camera => {
            let body = [
                [-6.5, -4.0],
                [2.0, -4.0],
                [2.0, 4.0],
                [-6.5, 4.0],
                [-6.5, -4.0],
            ];
            line(&body.map(Vec2::from));
            line(&[[2.0, -1.0], [6.5, -3.5], [6.5, 3.5], [2.0, 1.0]].map(Vec2::from));
        }
        MarkerKind::Collider => {
            let corner = |index: usize| Vec2::angled((index as f32 + 0.5) * TAU / 6.0) * 6.5;
            line(&[0, 1, 2, 3, 4, 5, 0].map(corner));
            line(&[corner(3), Vec2::ZERO, corner(5)]);
            line(&[Vec2::ZERO, corner(1)]);
        }
        MarkerKind::Trigger => {
            for [x, y] in [[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]] {
                line(&[
                    vec2(2.0 * x, 5.5 * y),
                    vec2(x, y) * 5.5,
                    vec2(5.5 * x, 2.0 * y),
                ]);
            }
            painter.circle_filled(at, 1.8, color);
        }
        MarkerKind::Path => {
            let points = [[-6.0, 4.0], [-2.0, -3.5], [2.0, 3.5], [6.0, -4.0]].map(Vec2::from);
            line(&points);
            for point in points {
                painter.circle_filled(at + point, 1.7, color);
            }
        }
        MarkerKind::Custom(_) => {
            let corners = [Vec2::X, Vec2::Y, -Vec2::X, -Vec2::Y].map(|way| at + way * 6.5);
            painter.add(egui::Shape::convex_polygon(
                corners.into(),
                color,
                Stroke::NONE,
            ));
        }
        MarkerKind::DarkLight => {
            painter.circle_stroke(at, 4.0, stroke);
            line(&[vec2(-6.0, 6.0), vec2(6.0, -6.0)]);
        }
        MarkerKind::Probe { .. } => {
            painter.circle_stroke(at, 6.0, stroke);
            arc(0.52, 0.73, 3.6, Vec2::ZERO);
        }
    }
}
