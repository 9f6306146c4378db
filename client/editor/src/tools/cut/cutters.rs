//! Showing cutters, which are not drawn, and selecting them.

use jarvig_protocol::snapshot::RenderInstance;
use jarvig_protocol::{EntityUuid, block};
use jarvig_view::Ray;

use crate::framework::{Context, ViewPainter};
use crate::scene::is_cutter;
use crate::theme::viewport::CUTTER;
use crate::tools::draw::surface_along;

/// The most selected entities that are looked at, and the most cutters that are outlined.
const SHOWN: usize = 64;

/// Those that are selected or cut what is, each with whether it is selected itself.
fn shown(cx: &Context) -> Vec<(RenderInstance<'_>, bool)> {
    let scene = cx.scene();
    let selected = cx
        .selection
        .entities()
        .iter()
        .rev()
        .take(if scene.snapshot.has_cutters() {
            SHOWN
        } else {
            0
        });
    let mut found = Vec::new();
    for instance in selected.filter_map(|entity| scene.instance(*entity)) {
        found.push((instance, true));
        let cutters = scene
            .snapshot
            .carving(instance.id)
            .into_iter()
            .flat_map(|it| it.cutters());
        let others = cutters
            .filter(|cutter| !cx.selection.contains(cutter.entity))
            .take(SHOWN);
        found.extend(others.filter_map(|cutter| Some((scene.instance(cutter.entity)?, false))));
    }
    found.retain(|(instance, _)| is_cutter(instance));
    found.sort_by_key(|(_, is_selected)| !is_selected);
    found.truncate(SHOWN);
    found
}

pub fn paint(cx: &Context, painter: &ViewPainter) {
    for (instance, is_selected) in shown(cx).into_iter().filter(|_| cx.shows_handles()) {
        let Some(form) = &instance.record.block else {
            continue;
        };
        let place = |ends: [glam::DVec3; 2]| ends.map(|end| instance.world.transform_point3(end));
        match is_selected {
            true => painter.edged_lines(
                &Vec::from_iter(block::outline(form).into_iter().map(place)),
                CUTTER,
            ),
            false => {
                let lines = crate::scene::edges(block::bounds(form).corners()).map(place);
                painter.faded(0.6).lines(lines, (1.0, CUTTER));
            }
        }
    }
}

/// The cutter that a click means: one that is outlined and lies before any surface, else the one that made
/// the surface that was clicked.
pub fn pick(cx: &Context, ray: &Ray) -> Option<EntityUuid> {
    let (scene, surface) = (cx.scene(), surface_along(cx.scene(), ray));
    let local_ray = |instance: &RenderInstance<'_>| {
        let inverse = instance.world.inverse();
        Ray {
            origin: inverse.transform_point3(ray.origin),
            direction: inverse.transform_vector3(ray.direction),
        }
    };
    let distance = |instance: &RenderInstance<'_>| {
        let (own, local) = (
            block::bounds(instance.record.block.as_deref()?),
            local_ray(instance),
        );
        local.meets_box(&own).then(|| {
            (instance.world.transform_point3(own.center()) - ray.origin).dot(ray.direction)
        })
    };
    if let Some((hit, cut)) = surface
        && let Some(carving) = scene.snapshot.carving(cut.id)
    {
        // Just before the wall of a hole is the hole; just before any other face is no block at all.
        let before = cut
            .world
            .inverse()
            .transform_point3(hit.point + hit.normal * 2e-3);
        let is_within = |bounds: jarvig_protocol::Aabb, at| {
            bounds.meets(&jarvig_protocol::Aabb::POINT.shifted(at))
        };
        let holds = |cutter: &&jarvig_protocol::cut::Cutter| {
            is_within(
                block::bounds(&cutter.form),
                cutter.frame.inverse().transform_point3(before),
            )
        };
        let is_in_hole = carving.form().solid.is_none()
            && carving.form().shape == jarvig_protocol::components::BlockShape::Box;
        let made_by = carving.cutters().iter().find(holds);
        if let Some(cutter) =
            made_by.filter(|_| is_in_hole && is_within(block::bounds(carving.form()), before))
        {
            return Some(cutter.entity);
        }
    }
    let reach = surface.map_or(f64::INFINITY, |(hit, _)| hit.distance);
    let outlined = shown(cx)
        .into_iter()
        .filter(|(_, is_selected)| !is_selected);
    let hits =
        outlined.filter_map(|(instance, _)| Some((distance(&instance)?, instance.record.entity)));
    let nearest = hits
        .filter(|(distance, _)| *distance < reach)
        .min_by(|a, b| a.0.total_cmp(&b.0));
    nearest.map(|(_, entity)| entity)
}
