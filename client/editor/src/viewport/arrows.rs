//! Arrows from an entity to those that its fields refer to.

use egui::{Align2, Color32, Pos2, Shape, Stroke, vec2};
use glam::DVec3;
use jarvig_protocol::{Class, EntityUuid, FieldInfo, TypeInfo, excerpt};

use crate::framework::{Context, ViewPainter};
use crate::scene::MARKER_RADIUS;
use crate::theme::{self, viewport::ARROW_HEAD};

/// The most references of one entity that are drawn.
const MOST: usize = 64;

pub fn paint(view: &ViewPainter, cx: &Context, entity: EntityUuid) {
    let (scene, is_selected) = (cx.scene(), cx.selection.contains(entity));
    let (from, mut broken) = (scene.frame(Some(entity)).translation, None);
    for (info, field, target) in references(cx, entity).take(MOST) {
        let Some(row) = scene.hierarchy.info(target) else {
            broken = broken.or(Some(field));
            continue;
        };
        if row.class == Some(Class::World) || scene.hidden.contains(target) {
            continue;
        }
        let (to, color) = (
            scene.frame(Some(target)).translation,
            theme::type_color(info),
        );
        let stroke = Stroke::new(if is_selected { 2.0 } else { 1.2 }, color);
        if let Some(middle) = arrow(view, [from, to], stroke).filter(|_| is_selected) {
            view.colored_tag(middle, Align2::CENTER_CENTER, &excerpt(&field.name), color);
        }
    }
    if let Some((field, at)) = broken.zip(view.point(from)) {
        broken_arrow(view, at, &field.name, theme::ERROR);
    }
}

fn references(
    cx: &Context,
    entity: EntityUuid,
) -> impl Iterator<Item = (&TypeInfo, &FieldInfo, EntityUuid)> {
    let (snapshot, row) = (cx.snapshot(), cx.world.hierarchy.info(entity));
    let records = row.into_iter().flat_map(|row| snapshot.data_in(row.frame));
    let custom =
        records.filter_map(|record| Some((snapshot.custom_type(record.data.type_id)?, record)));
    custom.flat_map(|(info, record)| {
        record.data.fields.iter().flat_map(move |(id, value)| {
            (value.entities()).filter_map(move |target| Some((info, info.field(*id)?, target)))
        })
    })
}

/// It stops short of the markers at its ends. Returns its middle, if any of it shows.
fn arrow(view: &ViewPainter, ends: [DVec3; 2], stroke: Stroke) -> Option<Pos2> {
    let [from, to] = view.projection.segment(ends)?.map(|end| view.place(end));
    let (way, gap) = ((to - from).normalized(), MARKER_RADIUS as f32 + 1.0);
    if from.distance(to) < 2.0 * gap + ARROW_HEAD {
        return None;
    }
    let tip = to - way * gap;
    let (neck, barb) = (tip - way * ARROW_HEAD, way.rot90() * ARROW_HEAD * 0.45);
    for stroke in [Stroke::new(stroke.width + 1.5, theme::SHADOW), stroke] {
        view.painter.line_segment([from + way * gap, neck], stroke);
    }
    let head = vec![tip, neck - barb, neck + barb];
    (view.painter).add(Shape::convex_polygon(head, stroke.color, Stroke::NONE));
    Some(from.lerp(to, 0.5))
}

/// A dashed stub that leads nowhere.
fn broken_arrow(view: &ViewPainter, at: Pos2, field: &str, color: Color32) {
    let ends = [1.0, 3.0].map(|radii| at + vec2(radii * MARKER_RADIUS as f32, 0.0));
    (view.painter).extend(Shape::dashed_line(&ends, (1.5, color), 3.0, 3.0));
    let text = format!("{} is broken", excerpt(field));
    view.colored_tag(
        ends[1] + vec2(theme::GAP, 0.0),
        Align2::LEFT_CENTER,
        &text,
        color,
    );
}
