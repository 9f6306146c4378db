//! Painting over a view's picture.

use egui::{Align2, Color32, Painter, Pos2, Rect, Response, Stroke, vec2};
use glam::{DVec2, DVec3};
use jarvig_protocol::{EntityUuid, printable};
use jarvig_render::RenderError;
use jarvig_view::{Projection, ViewId};

use super::context::Context;
use super::renderer::ViewRenderer;
use crate::theme;

#[derive(Clone)]
pub struct ViewPainter {
    pub painter: Painter,
    pub rect: Rect,
    pub projection: Projection,
    pub view: ViewId,
    /// What the view has heard of the mouse.
    pub canvas: Response,
    /// Where the pointer is in the view, unless the camera flies.
    pub pointer: Option<DVec2>,
}

/// A place in the window as a place in the view.
pub fn within(view: Rect, at: Pos2) -> DVec2 {
    DVec2::new((at.x - view.left()).into(), (at.y - view.top()).into())
}

impl ViewPainter {
    /// One that paints the same, but fainter.
    pub fn faded(&self, opacity: f32) -> Self {
        let mut faded = self.clone();
        faded.painter.multiply_opacity(opacity);
        faded
    }

    /// A place in the view as a place in the window.
    pub fn place(&self, at: DVec2) -> Pos2 {
        self.rect.min + vec2(at.x as f32, at.y as f32)
    }

    /// Where a point of the world is in the window, if it is in the view.
    pub fn point(&self, point: DVec3) -> Option<Pos2> {
        Some(self.place(self.projection.point(point)?.0))
    }

    pub fn lines(&self, lines: impl IntoIterator<Item = [DVec3; 2]>, stroke: impl Into<Stroke>) {
        let stroke = stroke.into();
        for ends in (lines.into_iter()).filter_map(|ends| self.projection.segment(ends)) {
            (self.painter).line_segment(ends.map(|end| self.place(end)), stroke);
        }
    }

    /// Lines with a dark edge, which show on any surface.
    pub fn edged_lines(&self, lines: &[[DVec3; 2]], color: Color32) {
        self.lines(lines.iter().copied(), (3.5, theme::SHADOW));
        self.lines(lines.iter().copied(), (1.5, color));
    }

    /// Likewise, for what should not draw the eye.
    pub fn thin_lines(&self, lines: &[[DVec3; 2]], color: Color32) {
        self.lines(lines.iter().copied(), (2.2, theme::SHADOW));
        self.lines(lines.iter().copied(), (1.0, color));
    }

    /// Words on a dark ground.
    pub fn tag(&self, at: Pos2, anchor: Align2, text: &str) {
        self.colored_tag(at, anchor, text, theme::TEXT_STRONG);
    }

    pub fn colored_tag(&self, at: Pos2, anchor: Align2, text: &str, ink: Color32) {
        self.badge(at, anchor, text, [ink, theme::SCRIM]);
    }

    /// A colleague's name on their colour, a little above `at`.
    pub fn name(&self, at: Pos2, name: &str) {
        let at = at - vec2(0.0, 2.0 * theme::GAP);
        let colors = [theme::BACKDROP, theme::colleague(name)];
        self.badge(at, Align2::CENTER_BOTTOM, name, colors);
    }

    /// A line of help at the top of the view.
    pub fn caption(&self, text: &str) {
        let at = self.rect.center_top() + vec2(0.0, theme::PADDING + theme::GAP);
        self.tag(at, Align2::CENTER_TOP, text);
    }

    /// It keeps inside the view, and a screen reader finds it.
    fn badge(&self, at: Pos2, anchor: Align2, text: &str, [ink, ground]: [Color32; 2]) {
        let text = printable(text).into_owned();
        let width = (self.rect.width() - 2.0 * theme::PADDING).clamp(1.0, 420.0);
        let galley = (self.painter).layout(text.clone(), theme::SMALL, ink, width);
        let rect = anchor.anchor_size(at, galley.size());
        let room = self.rect.shrink(theme::PADDING);
        let corner = rect.min.min(room.max - rect.size()).max(room.min);
        let rect = Rect::from_min_size(corner, rect.size());
        (self.painter).rect_filled(rect.expand2(vec2(6.0, 3.0)), theme::RADIUS, ground);
        self.painter.galley(rect.min, galley, ink);
        let id = egui::Id::unique(("badge", &text, rect.min.x.to_bits(), rect.min.y.to_bits()));
        self.painter.ctx().accesskit_node_builder(id, |node| {
            node.set_role(egui::Role::Note);
            node.set_label(text);
        });
    }

    /// The entity whose mesh shows at a place in the view.
    pub fn mesh_at(
        &self,
        cx: &Context,
        renderer: &mut dyn ViewRenderer,
        at: DVec2,
    ) -> Result<Option<EntityUuid>, RenderError> {
        let pixel = (at * f64::from(self.canvas.ctx.pixels_per_point())).as_uvec2();
        renderer.pick(self.view, cx.snapshot(), pixel.into())
    }
}
