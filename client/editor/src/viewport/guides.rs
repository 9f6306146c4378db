//! The lines that show an entity's data: a type's box, a camera's frustum, a collider's shape, a path.

use std::f64::consts::PI;
use std::sync::Arc;

use egui::Color32;
use glam::{DAffine3, DVec2, DVec3};
use jarvig_protocol::collider::SizedShape;
use jarvig_protocol::components::{Collider, ColliderShape};
use jarvig_protocol::{Class, EntityOutlineInfo, EntityUuid};
use jarvig_view::{GameCamera, Projection, Shape, ViewId};

use super::game_camera::looked_through;
use super::{ShownPaths, Viewport, path_lines};
use crate::framework::Context;
use crate::scene::{circle, custom_types, edges, sized_box};
use crate::theme::{self, viewport as colors};

/// The most entities of a view that have guides and arrows: the selected, and then the nearest.
const SELECTED: usize = 16;
const NEAREST: usize = 256;
/// No further entity gets guides once a view has this many lines.
const MOST_LINES: usize = 10_000;
/// A collider of more triangles is shown as its box.
const MOST_TRIANGLES: usize = 1500;
/// How deep a camera's frustum is drawn, in metres.
const FRUSTUM: f64 = 0.8;
/// How near a click must be to a line, in points.
const REACH: f64 = 4.0;

type Lines = Vec<[DVec3; 2]>;

pub struct Guide {
    pub entity: EntityUuid,
    pub lines: Lines,
    pub color: Color32,
    pub is_path: bool,
}

/// The edges of the convex hulls that were shown last. One takes too long to find in every frame.
#[derive(Default)]
pub struct Hulls(Vec<(Arc<Shape>, Option<Lines>)>);

impl Hulls {
    fn edges(&mut self, shape: Arc<Shape>) -> Option<Lines> {
        if let Some((_, edges)) = self.0.iter().find(|(known, _)| Arc::ptr_eq(known, &shape)) {
            return edges.clone();
        }
        let hull = jarvig_motion::convex_hull(shape.points());
        let edges = hull.and_then(|hull| wireframe(hull.into_iter()));
        self.0.insert(0, (shape, edges.clone()));
        self.0.truncate(SELECTED);
        edges
    }
}

/// The entities whose data a view shows.
pub fn entities(cx: &Context, view: ViewId) -> Vec<EntityUuid> {
    let (scene, projection) = (cx.scene(), cx.views.camera(view).projection());
    let selected = cx.selection.latest(SELECTED);
    let placed = (scene.rows_with_data(selected)).filter(|row| row.class != Some(Class::World));
    let near =
        (scene.marked_in(&projection).take(NEAREST)).filter(|entity| !selected.contains(entity));
    placed.map(|row| row.uuid).chain(near).collect()
}

pub fn in_view(cx: &Context, view: ViewId) -> Vec<Guide> {
    let (snapshot, paths, entities) = (cx.snapshot(), ShownPaths::new(cx), entities(cx, view));
    let (mut guides, mut total) = (Vec::new(), 0);
    for row in cx.world.hierarchy.infos(&entities) {
        let Some(&world) = snapshot
            .world_pose(row.frame)
            .filter(|_| total < MOST_LINES)
        else {
            continue;
        };
        let entity = row.uuid;
        let mut add = |lines: Lines, color, is_path| {
            total += lines.len();
            guides.push(Guide {
                entity,
                lines,
                color,
                is_path,
            });
        };
        for info in custom_types(snapshot, row.frame) {
            if let Some(size) = info.marker.size {
                let lines = placed(edges(sized_box(size).corners()), &world);
                add(lines, theme::type_color(info), false);
            }
        }
        if let Some(camera) = GameCamera::in_frame(snapshot, row.frame)
            && looked_through(cx, view) != Some(entity)
            // At a bookmark, its lines would frame the view.
            && camera.position.distance(cx.views.camera(view).viewpoint().position.into()) > 1e-6
        {
            add(frustum(&camera), colors::CAMERA, false);
        }
        if let Some(collider) = snapshot.data::<Collider>(row.frame) {
            let color = if collider.trigger {
                colors::TRIGGER
            } else {
                colors::COLLIDER
            };
            add(
                collider_lines(cx, row, &collider, &world).unwrap_or_default(),
                color,
                false,
            );
        }
        if let Some(path) = paths.get(entity) {
            add(
                path_lines(&path, world).map(|(_, ends)| ends).collect(),
                colors::PATH,
                true,
            );
        }
    }
    guides
}

/// The entity that has a guide under the pointer.
pub fn pick(cx: &Context, view: ViewId, pointer: DVec2) -> Option<EntityUuid> {
    let projection = cx.views.camera(view).projection();
    let is_near = |ends: &[DVec3; 2]| {
        distance_to_line(&projection, *ends, pointer).is_some_and(|(away, _)| away <= REACH)
    };
    let hit = (in_view(cx, view).into_iter()).find(|guide| guide.lines.iter().any(is_near));
    hit.map(|guide| guide.entity)
}

/// How many points a line of the world is from a place in a view, and the place on it that is nearest.
pub fn distance_to_line(view: &Projection, ends: [DVec3; 2], at: DVec2) -> Option<(f64, DVec2)> {
    let [from, to] = view.segment(ends)?;
    let share = (at - from).dot(to - from) / from.distance_squared(to).max(1e-12);
    let nearest = from.lerp(to, share.clamp(0.0, 1.0));
    Some((nearest.distance(at), nearest))
}

fn placed(lines: impl IntoIterator<Item = [DVec3; 2]>, world: &DAffine3) -> Lines {
    let place = |ends: [DVec3; 2]| ends.map(|end| world.transform_point3(end));
    lines.into_iter().map(place).collect()
}

fn frustum(camera: &GameCamera) -> Lines {
    let [near, far] = [0.0, FRUSTUM].map(|depth| camera.corners(depth));
    let side = |a: usize, b: usize| [[near[a], far[a]], [far[a], far[b]], [near[a], near[b]]];
    let sides = (0..4).flat_map(|corner| side(corner, (corner + 1) % 4));
    // A gable shows which way is up.
    let peak = far[0].midpoint(far[1]) + (far[0] - far[3]) * 0.25;
    let gable = [0.35, 0.65].map(|share| [far[0].lerp(far[1], share), peak]);
    sides.chain(gable).collect()
}

/// A solid one on an entity that draws shows only while that is selected.
fn collider_lines(
    cx: &Context,
    row: &EntityOutlineInfo,
    collider: &Collider,
    world: &DAffine3,
) -> Option<Lines> {
    let (drawn, is_selected) = (
        cx.scene().instance(row.uuid),
        cx.selection.latest(SELECTED).contains(&row.uuid),
    );
    if let Some(shape) = SizedShape::of(collider) {
        let is_shown = is_selected || collider.trigger || drawn.is_none();
        return is_shown.then(|| placed(sized_lines(shape), world));
    }
    let drawn = drawn.filter(|drawn| is_selected && drawn.record.chunk.is_none())?;
    let shape = cx.scene().shape(&drawn)?;
    let lines = match collider.shape {
        ColliderShape::Mesh => wireframe(shape.triangles()),
        ColliderShape::Convex => cx.get::<Viewport>().hulls.borrow_mut().edges(shape.clone()),
        _ => return None,
    };
    let lines = lines.unwrap_or_else(|| edges(shape.bounds.corners()).collect());
    Some(placed(lines, &drawn.world))
}

fn wireframe(triangles: impl ExactSizeIterator<Item = [DVec3; 3]>) -> Option<Lines> {
    let sides = |[a, b, c]: [DVec3; 3]| [[a, b], [b, c], [c, a]];
    (triangles.len() <= MOST_TRIANGLES).then(|| triangles.flat_map(sides).collect())
}

fn sized_lines(shape: SizedShape) -> Lines {
    let SizedShape::Capsule {
        radius,
        half_length,
    } = shape
    else {
        return edges(sized_box(shape.size()).corners()).collect();
    };
    let mut lines = Vec::new();
    for up in [DVec3::Y, DVec3::NEG_Y] {
        lines.extend(circle(up * half_length, DVec3::Y, radius));
        for aside in [DVec3::X, DVec3::Z] {
            let point = |step: u8| {
                let (sin, cos) = (f64::from(step) / 24.0 * PI).sin_cos();
                up * half_length + (up * sin + aside * cos) * radius
            };
            lines.extend((0..24).map(|step| [point(step), point(step + 1)]));
            lines.extend([point(0), point(24)].map(|end| [end, end.with_y(0.0)]));
        }
    }
    lines
}
