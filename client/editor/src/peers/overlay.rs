//! Colleagues in a view: their cameras, the names on their drags, and the border of one who is
//! followed.

use egui::{StrokeKind, vec2};
use glam::{DVec3, Quat};
use jarvig_protocol::presence::Viewpoint;

use super::is_following;
use super::presence::Peers;
use crate::framework::{Context, ViewPainter};
use crate::scene::MARKER_RADIUS;
use crate::theme;

/// How deep a colleague's camera is drawn, in points.
const FRUSTUM: f64 = 30.0;

/// A camera that is nearer than this many metres is where one's own is.
const SAME_PLACE: f64 = 0.5;

pub fn paint(painter: &ViewPainter, cx: &Context) {
    if let Some(name) = cx.get::<Peers>().followed_name(cx, painter.view) {
        let border = (2.0, theme::colleague(name));
        (painter.painter).rect_stroke(painter.rect, 0, border, StrokeKind::Inside);
    }
    if cx.is_walking(painter.view) || !cx.views.options.shows_markers {
        return;
    }
    for peer in cx.replica().colleagues() {
        if let Some(viewpoint) =
            (peer.viewpoint.as_ref()).filter(|_| !is_following(cx, peer.colleague.peer_id))
        {
            frustum(painter, viewpoint, &peer.colleague.user.name);
        }
    }
    for (at, name) in &cx.get::<Peers>().labels {
        if let Some(at) = painter.point(*at) {
            painter.name(at - vec2(0.0, MARKER_RADIUS as f32), name);
        }
    }
}

/// A colleague's camera: a pyramid, or a box if their view is flat.
fn frustum(painter: &ViewPainter, viewpoint: &Viewpoint, name: &str) {
    let (eye, view) = (DVec3::from(viewpoint.position), &painter.projection);
    let Some((at, depth)) = view.point(eye) else {
        return;
    };
    if depth < SAME_PLACE && !view.is_flat() {
        return;
    }
    let turn = Quat::from_array(viewpoint.rotation);
    let size = view.metres_per_point(eye);
    let place = |local: DVec3| eye + turn.as_dquat() * local * size * FRUSTUM;
    let corners = [[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]];
    let far = corners.map(|[x, y]| DVec3::new(0.7 * x, 0.45 * y, -1.0));
    let near = far.map(|corner| corner.with_z(0.0) * f64::from(viewpoint.ortho_height.is_some()));
    let side = |a: usize, b: usize| [[near[a], far[a]], [far[a], far[b]], [near[a], near[b]]];
    let sides = (0..4).flat_map(|corner| side(corner, (corner + 1) % 4));
    let lines: Vec<_> = sides.map(|ends| ends.map(place)).collect();
    painter.edged_lines(&lines, theme::colleague(name));
    let top = (lines.as_flattened().iter()).filter_map(|end| Some(view.place(*end)?.y));
    let above = at.with_y(top.fold(at.y, f64::min));
    painter.name(painter.place(above), name);
}
