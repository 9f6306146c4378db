//! Colleagues in a view: their cameras, the names on their drags, and the border of one who is
//! followed.

use egui::{StrokeKind, vec2};
use glam::{DVec3, Quat};
use jarvig_protocol::presence::Viewpoint;
use jarvig_view::ViewId;

use super::presence::Peers;
use super::{followed_name, is_following};
use crate::framework::{Context, ViewPainter};
use crate::scene::MARKER_RADIUS;
use crate::theme;

/// How deep a colleague's camera is drawn, in points.
const FRUSTUM: f64 = 30.0;

/// A camera that is nearer than this many metres is where one's own is.
const SAME_PLACE: f64 = 0.5;

pub fn paint(painter: &ViewPainter, cx: &Context) {
    if let Some(name) = followed_name(cx, painter.view) {
        let border = (2.0, theme::colleague(name));
        (painter.painter).rect_stroke(painter.rect, 0, border, StrokeKind::Inside);
    }
    let is_walking = cx.is_playing() && painter.view == ViewId::Main;
    if is_walking || !cx.views.options.shows_markers {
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
            painter.name(
                at - vec2(0.0, MARKER_RADIUS as f32 + 2.0 * theme::GAP),
                name,
            );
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
    let (turn, size) = (
        Quat::from_array(viewpoint.rotation),
        view.metres_per_point(eye),
    );
    let place = |local: DVec3| eye + turn.as_dquat() * local * size * FRUSTUM;
    let corners = [[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]];
    let far = corners.map(|[x, y]| DVec3::new(0.7 * x, 0.45 * y, -1.0));
    let near = far.map(|it| it.with_z(0.0) * f64::from(viewpoint.ortho_height.is_some()));
    let side = |it: usize| {
        [
            [near[it], far[it]],
            [far[it], far[(it + 1) % 4]],
            [near[it], near[(it + 1) % 4]],
        ]
    };
    let lines: Vec<_> = (0..4).flat_map(side).map(|ends| ends.map(place)).collect();
    painter.lines(lines.iter().copied(), (3.5, theme::SHADOW));
    painter.lines(lines.iter().copied(), (1.5, theme::colleague(name)));
    let top = (lines.as_flattened().iter()).filter_map(|it| Some(view.place(*it)?.y));
    let above = at.with_y(top.fold(at.y, f64::min));
    painter.name(painter.place(above) - vec2(0.0, 2.0 * theme::GAP), name);
}
