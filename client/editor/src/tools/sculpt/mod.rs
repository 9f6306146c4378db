//! The terrain brush. A stroke shows at once, and is sent when the button is let go.

mod brush;
mod paint;
#[cfg(test)]
mod tests;
mod toolbar;

use egui::{Key, Ui};
use jarvig_link::RequestId;
use jarvig_protocol::terrain::{Brush, Heightfield, Paint, PaintStroke};
use jarvig_protocol::{Answer, Command, EntityUuid};
use jarvig_view::ViewId;

use self::brush::{ActiveStroke, BrushSettings, TerrainPoint, ring, terrain_under};
use self::paint::PaintSettings;
use crate::framework::{
    Action, Context, Feature, FeatureSettings, Intent, Level, Menu, PLAIN, Pointer, Preview,
    Registry, Request, SHIFT, Then, Tool, ViewPainter, controls, stored,
};
use crate::theme;
use crate::viewport::VIEW_HELP;
use crate::widgets::tool_icons::ToolIcon;

/// What paint and holes start with, in metres: about a path, or the mouth of a cave.
const FINE_RADIUS: f64 = 2.0;

const SCULPT: Action = Action::outside_play("Sculpt tool", |cx| use_mode(cx, Mode::Sculpt))
    .key(PLAIN, Key::T)
    .icon(ToolIcon::Sculpt)
    .checked(|cx| is_in(cx, Mode::Sculpt) || is_in(cx, Mode::Hole));
const PAINT: Action = Action::outside_play("Paint terrain", |cx| use_mode(cx, Mode::Paint))
    .key(SHIFT, Key::T)
    .icon(ToolIcon::Paint)
    .checked(|cx| is_in(cx, Mode::Paint));
const HOLE: Action = Action::outside_play("Cut holes in terrain", |cx| use_mode(cx, Mode::Hole))
    .checked(|cx| is_in(cx, Mode::Hole));
const FILL: Action = Action::edit("Fill terrain with paint", |cx| cx.with(SculptTool::fill))
    .when(|cx| is_in(cx, Mode::Paint));
const REMOVE_LAYER: Action = Action::edit("Remove terrain layer", |cx| {
    cx.with(SculptTool::remove_layer)
})
.when(|cx| is_in(cx, Mode::Paint) && cx.get::<SculptTool>().chosen_layer(cx).is_some());
const BRUSHES: [Action; 7] = [
    Action::outside_play("Raise terrain", |cx| use_brush(cx, Brush::Raise))
        .checked(|cx| is_using_brush(cx, Brush::Raise)),
    Action::outside_play("Lower terrain", |cx| use_brush(cx, Brush::Lower))
        .checked(|cx| is_using_brush(cx, Brush::Lower)),
    Action::outside_play("Smooth terrain", |cx| use_brush(cx, Brush::Smooth))
        .checked(|cx| is_using_brush(cx, Brush::Smooth)),
    Action::outside_play("Flatten terrain", |cx| use_brush(cx, Brush::Flatten))
        .checked(|cx| is_using_brush(cx, Brush::Flatten)),
    Action::outside_play("Make a ramp in terrain", |cx| use_brush(cx, Brush::Ramp))
        .checked(|cx| is_using_brush(cx, Brush::Ramp)),
    Action::outside_play("Roughen terrain", |cx| use_brush(cx, Brush::Noise))
        .checked(|cx| is_using_brush(cx, Brush::Noise)),
    HOLE,
];

pub fn register(registry: &mut Registry) {
    registry.tool(SculptTool::default());
    registry.menu(Menu::Tools, 200, &[SCULPT, PAINT]);
    registry.menu(Menu::Tools, 210, &BRUSHES);
    registry.menu(Menu::Tools, 220, &[FILL, REMOVE_LAYER]);
    registry.help(
        VIEW_HELP,
        &[("Lower, erase paint, or fill holes", "Shift in a stroke")],
    );
}

fn use_mode(cx: &mut Context, mode: Mode) {
    cx.with(|tool: &mut SculptTool, _| {
        if (tool.mode == Mode::Sculpt) != (mode == Mode::Sculpt) {
            let other = tool.other_radius.replace(tool.brush.radius);
            tool.brush.radius = other.unwrap_or(FINE_RADIUS);
        }
        tool.mode = mode;
    });
    cx.use_tool::<SculptTool>();
}

fn is_in(cx: &Context, mode: Mode) -> bool {
    cx.is_using::<SculptTool>() && cx.get::<SculptTool>().mode == mode
}

fn use_brush(cx: &mut Context, kind: Brush) {
    cx.with(|tool: &mut SculptTool, _| tool.brush.kind = kind);
    use_mode(cx, Mode::Sculpt);
}

fn is_using_brush(cx: &Context, kind: Brush) -> bool {
    is_in(cx, Mode::Sculpt) && cx.get::<SculptTool>().brush.kind == kind
}

/// What the brush changes.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Mode {
    #[default]
    Sculpt,
    Paint,
    Hole,
}

#[derive(Default)]
pub struct SculptTool {
    pub brush: BrushSettings,
    /// Sculpting has one radius, and paint and holes another. This is the one that is not in use.
    other_radius: Option<f64>,
    paint: PaintSettings,
    mode: Mode,
    last_terrain: Option<EntityUuid>,
    stroke: Option<ActiveStroke>,
    /// The strokes that await their answers, oldest first, each with the ground that it leaves.
    ///
    /// Those stand in for the server's whole. Were they added to the server's, a stroke would show
    /// twice between its update and its answer.
    unsaved: Vec<(RequestId, EntityUuid, Heightfield)>,
}

impl SculptTool {
    /// A stroke with its first dab.
    fn command(&self, point: TerrainPoint, ground: &Heightfield, is_reversed: bool) -> Command {
        let target = point.terrain;
        let everywhere = match (self.mode, is_reversed) {
            (Mode::Sculpt, _) => {
                let stroke = Box::new(self.brush.stroke(point.at, is_reversed));
                return Command::Sculpt { target, stroke };
            }
            (Mode::Paint, false) => self.paint.stroke(),
            (Mode::Paint, true) => PaintStroke::everywhere(Paint::Material(ground.material)),
            (Mode::Hole, false) => PaintStroke::everywhere(Paint::Hole),
            (Mode::Hole, true) => PaintStroke::everywhere(Paint::Fill),
        };
        let stroke = Box::new(PaintStroke {
            radius: self.brush.radius,
            strength: self.brush.strength,
            dabs: vec![point.at.into()],
            ..everywhere
        });
        Command::Paint { target, stroke }
    }

    /// Sends a stroke, and shows the ground that it leaves until it is answered.
    fn send(
        &mut self,
        cx: &mut Context,
        view: ViewId,
        (target, ground): (EntityUuid, Option<Heightfield>),
        command: Command,
    ) {
        let verb = match &command {
            Command::Sculpt { stroke, .. } => match stroke.brush {
                Brush::Ramp => "Make a ramp in".into(),
                Brush::Noise => "Roughen".into(),
                other => format!("{other:?}"),
            },
            Command::Paint { stroke, .. } if stroke.paint == Paint::Hole => "Cut a hole in".into(),
            Command::Paint { stroke, .. } if stroke.paint == Paint::Fill => "Fill a hole in".into(),
            _ => "Paint".into(),
        };
        let label = format!("{verb} {}", cx.describe(&[target]));
        let request = cx.send(view.into(), label, &[command], Then::Nothing);
        (self.unsaved).extend(request.zip(ground).map(|(id, ground)| (id, target, ground)));
        self.last_terrain = Some(target);
        cx.invalidate_preview();
    }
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
            "There is no terrain yet. Choose Create › Terrain, or import a heightmap.".into()
        })
    }

    fn save_settings(&self, settings: &mut FeatureSettings) {
        let sculpting = self.other_radius.filter(|_| self.mode != Mode::Sculpt);
        let brush = BrushSettings {
            radius: sculpting.unwrap_or(self.brush.radius),
            ..self.brush
        };
        settings.insert("brush".into(), serde_json::json!(brush));
        if self.paint != PaintSettings::default() {
            settings.insert("terrain_paint".into(), serde_json::json!(self.paint));
        }
    }

    fn restore_settings(&mut self, settings: &FeatureSettings) {
        self.brush = stored::<BrushSettings>(settings, "brush").clamped();
        self.paint = stored(settings, "terrain_paint");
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
        let command = self.command(point, &terrain.ground, pointer.shift);
        let mut stroke =
            ActiveStroke::new(point, terrain.ground.clone(), command, self.brush.radius);
        if let Err(cause) = stroke.sculptor.ground() {
            cx.reject_edit(view.into(), &format!("This stroke cannot be made: {cause}"));
            return false;
        }
        self.stroke = Some(stroke);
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
        cx.sketch(Vec::from_iter(
            self.stroke
                .iter()
                .map(|held| held.sculptor.command().clone()),
        ));
    }

    fn release(&mut self, cx: &mut Context, view: ViewId, _: Pointer) {
        let Some(mut held) = self.stroke.take() else {
            return;
        };
        let result = (held.point.terrain, held.sculptor.ground().ok());
        self.send(cx, view, result, held.sculptor.command().clone());
        cx.sketch(Vec::new());
    }

    fn cancel(&mut self, cx: &mut Context) {
        self.stroke = None;
        cx.sketch(Vec::new());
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
        let buttons = [
            ("Sculpt", SCULPT, "Shape a terrain with a brush."),
            (
                "Paint",
                PAINT,
                "Paint materials on a terrain. Shift erases.",
            ),
        ];
        controls::toolbar_buttons(ui, cx, &buttons)
    }

    fn options(&self, cx: &Context, ui: &mut Ui) -> Vec<Intent> {
        toolbar::options(self, cx, ui)
    }
}
