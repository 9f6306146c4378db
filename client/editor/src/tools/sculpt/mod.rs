//! The terrain brush. A stroke shows at once, and is sent when the button is let go.

mod brush;
#[cfg(test)]
mod tests;
mod toolbar;

use egui::{Key, Ui};
use jarvig_link::RequestId;
use jarvig_protocol::terrain::{Brush, Heightfield};
use jarvig_protocol::{Answer, EntityUuid};
use jarvig_view::ViewId;

use self::brush::{ActiveStroke, BrushSettings, ring, terrain_under};
use crate::framework::{
    Action, Context, Feature, FeatureSettings, Intent, Level, Menu, PLAIN, Pointer, Preview,
    Registry, Request, Then, Tool, ViewPainter, controls, stored,
};
use crate::theme;
use crate::viewport::VIEW_HELP;

const SCULPT: Action = Action::outside_play("Sculpt tool", Context::use_tool::<SculptTool>)
    .key(PLAIN, Key::T)
    .checked(Context::is_using::<SculptTool>);
const BRUSHES: [Action; 4] = [
    Action::outside_play("Raise terrain", |cx| use_brush(cx, Brush::Raise))
        .checked(|cx| is_using_brush(cx, Brush::Raise)),
    Action::outside_play("Lower terrain", |cx| use_brush(cx, Brush::Lower))
        .checked(|cx| is_using_brush(cx, Brush::Lower)),
    Action::outside_play("Smooth terrain", |cx| use_brush(cx, Brush::Smooth))
        .checked(|cx| is_using_brush(cx, Brush::Smooth)),
    Action::outside_play("Flatten terrain", |cx| use_brush(cx, Brush::Flatten))
        .checked(|cx| is_using_brush(cx, Brush::Flatten)),
];

pub fn register(registry: &mut Registry) {
    registry.tool(SculptTool::default());
    registry.menu(Menu::Tools, 200, &[SCULPT]);
    registry.menu(Menu::Tools, 210, &BRUSHES);
    registry.help(
        VIEW_HELP,
        &[("Lower in place of raising", "Shift in a stroke")],
    );
}

fn use_brush(cx: &mut Context, kind: Brush) {
    cx.with(|tool: &mut SculptTool, _| tool.brush.kind = kind);
    cx.use_tool::<SculptTool>();
}

fn is_using_brush(cx: &Context, kind: Brush) -> bool {
    cx.is_using::<SculptTool>() && cx.get::<SculptTool>().brush.kind == kind
}

#[derive(Default)]
pub struct SculptTool {
    pub brush: BrushSettings,
    stroke: Option<ActiveStroke>,
    /// The strokes that await their answers, oldest first, each with the heights that it leaves.
    ///
    /// Those stand in for the server's whole. Were they added to the server's, a stroke would show
    /// twice between its update and its answer.
    unsaved: Vec<(RequestId, EntityUuid, Heightfield)>,
}

impl Feature for SculptTool {
    fn answered(&mut self, cx: &mut Context, request: &Request, _: &Answer) {
        if let Some(index) = self.unsaved.iter().position(|(id, ..)| *id == request.id) {
            self.unsaved.remove(index);
            cx.invalidate_preview();
        }
    }

    fn preview(&mut self, _: &Context, preview: &mut Preview) {
        let unsaved =
            (self.unsaved.iter()).map(|(_, terrain, heights)| (*terrain, heights.clone()));
        let held = (self.stroke.as_mut())
            .and_then(|stroke| Some((stroke.point.terrain, stroke.sculptor.ground().ok()?)));
        preview.terrains.extend(unsaved.chain(held));
    }

    fn caption(&self, cx: &Context, _: ViewId) -> Option<String> {
        let is_idle = cx.is_using::<Self>() && cx.snapshot().terrains().next().is_none();
        (is_idle && !cx.is_playing()).then(|| {
            "There is no terrain to sculpt. Press + Terrain, or import a heightmap.".into()
        })
    }

    fn save_settings(&self, settings: &mut FeatureSettings) {
        settings.insert("brush".into(), serde_json::json!(self.brush));
    }

    fn restore_settings(&mut self, settings: &FeatureSettings) {
        self.brush = stored::<BrushSettings>(settings, "brush").clamped();
    }
}

impl Tool for SculptTool {
    fn starts_on_press(&self) -> bool {
        true
    }

    fn press(&mut self, cx: &mut Context, view: ViewId, pointer: Pointer) -> bool {
        let ray = cx.views.camera(view).projection().ray(pointer.at);
        let point = terrain_under(cx.scene(), &ray, None).filter(|_| !pointer.alt);
        let Some((point, terrain)) =
            point.and_then(|point| Some((point, cx.snapshot().terrain(point.terrain)?)))
        else {
            return false;
        };
        let locked = cx.describe_lock(point.terrain);
        if let Some(obstacle) = cx.obstacle().map(String::from).or(locked) {
            cx.reject_edit(view.into(), &obstacle);
            return false;
        }
        let stroke = self.brush.stroke(pointer.shift);
        self.stroke = Some(ActiveStroke::new(point, terrain.ground.clone(), stroke));
        cx.invalidate_preview();
        true
    }

    fn drag(&mut self, cx: &mut Context, view: ViewId, pointer: Pointer, seconds: f64) {
        // A brush that is held still goes on dabbing.
        cx.request_frame();
        let ray = cx.views.camera(view).projection().ray(pointer.at);
        if let Some(stroke) = &mut self.stroke
            && let Some(point) = terrain_under(cx.scene(), &ray, Some(stroke.point.terrain))
        {
            cx.invalidate_preview();
            if !stroke.pull(point.at, seconds) {
                self.release(cx, view, pointer);
                cx.views.gesture = None;
                let text =
                    "The stroke is as long as one can be, and is saved. Press again to go on.";
                cx.show_notice(view.into(), Level::Info, text);
            }
        }
    }

    fn release(&mut self, cx: &mut Context, view: ViewId, _: Pointer) {
        let Some(mut held) = self.stroke.take() else {
            return;
        };
        let (target, ground) = (held.point.terrain, held.sculptor.ground().ok());
        let label = format!("{:?} {}", self.brush.kind, cx.describe(&[target]));
        let commands = [held.sculptor.command().clone()];
        let request = cx.send(view.into(), label, &commands, Then::Nothing);
        (self.unsaved).extend(request.zip(ground).map(|(id, ground)| (id, target, ground)));
        cx.invalidate_preview();
    }

    fn cancel(&mut self, cx: &mut Context) {
        self.stroke = None;
        cx.invalidate_preview();
    }

    fn adjust(&mut self, _: &mut Context, larger: bool) {
        self.brush.radius *= if larger { 1.25 } else { 0.8 };
        self.brush = self.brush.clamped();
    }

    fn paint(&self, cx: &Context, painter: &ViewPainter) {
        let (scene, pointer) = (cx.scene(), painter.pointer.filter(|_| !cx.is_playing()));
        if let Some(point) =
            pointer.and_then(|at| terrain_under(scene, &painter.projection.ray(at), None))
        {
            painter.edged_lines(&ring(scene, point, self.brush.radius), theme::ACCENT);
            // Where a dab has half its strength.
            let inner = ring(scene, point, self.brush.radius * 0.54);
            painter.lines(inner, (1.0, theme::ACCENT));
        }
    }

    fn buttons(&self, cx: &Context, ui: &mut Ui) -> Vec<Intent> {
        let about = "Shape a terrain with a brush.";
        controls::toolbar_buttons(ui, cx, &[("Sculpt", SCULPT, about)])
    }

    fn options(&self, cx: &Context, ui: &mut Ui) -> Vec<Intent> {
        toolbar::options(self, cx, ui)
    }
}
