//! The terrain brush in a view: its strokes, its ring, and its settings in the toolbar.

use egui::{DragValue, Key, Response, Ui};
use glam::DVec2;

use super::clicks::pointer;
use super::navigation;
use super::sheet::Sheet;
use crate::editor::model::inspector::{format_number, parse_number};
use crate::editor::model::stage::ViewId;
use crate::editor::model::stage::brush::{BrushSettings, RADII, STRENGTHS};
use crate::editor::state::{Editor, Gesture, StageIntent};
use crate::editor::theme;

/// A frame that took longer does not dab any more often.
const LONGEST_FRAME: f32 = 0.5;

/// Unlike a drag, a stroke begins before the pointer moves. `None` if the brush is not in use.
pub fn strokes(canvas: &Response, editor: &Editor, view: ViewId) -> Option<Vec<StageIntent>> {
    let is_on_canvas = canvas.is_pointer_button_down_on() || canvas.clicked();
    let may_begin = editor.stage.options.sculpts && is_on_canvas && !navigation::is_flying(canvas);
    let at = pointer(
        canvas,
        canvas.ctx.input(|input| input.pointer.interact_pos())?,
    );
    canvas.ctx.input(|input| {
        let first = match &editor.stage.gesture {
            // The key must still find the stroke, or it would put the brush away.
            Some((_, Gesture::Stroke(_))) if input.key_pressed(Key::Escape) => {
                return Some(Vec::new());
            }
            Some((of, Gesture::Stroke(_))) if *of == view => {
                StageIntent::Pull(at, input.stable_dt.min(LONGEST_FRAME).into())
            }
            None if may_begin && !at.alt && input.pointer.primary_pressed() => {
                StageIntent::Dab(view, at)
            }
            _ => return None,
        };
        let last = (!input.pointer.primary_down()).then_some(StageIntent::Release(at));
        Some([first].into_iter().chain(last).collect())
    })
}

pub fn ring(sheet: &Sheet, editor: &Editor, pointer: Option<DVec2>) {
    let (scene, radius) = (editor.scene(), editor.stage.options.brush.radius);
    if let Some(spot) = pointer.and_then(|at| scene.spot(&sheet.projection.ray(at), None)) {
        let rim = scene.ring(spot, radius);
        sheet.lines(rim.iter().copied(), (3.5, theme::SHADOW));
        sheet.lines(rim, (1.5, theme::ACCENT));
        // Where a dab has half its strength.
        sheet.lines(scene.ring(spot, radius * 0.54), (1.0, theme::ACCENT));
    }
}

pub fn settings(ui: &mut Ui, editor: &Editor) -> Option<StageIntent> {
    let now = editor.stage.options.brush;
    let BrushSettings {
        mut radius,
        mut strength,
        ..
    } = now;
    ui.style_mut().drag_value_text_style = egui::TextStyle::Small;
    let field = (DragValue::new(&mut radius)
        .range(RADII)
        .speed(now.radius / 100.0))
    .custom_formatter(|it, _| format!("{} m", format_number((it * 100.0).round() / 100.0)))
    .custom_parser(|text| parse_number(text, "m"));
    (ui.add(field.update_while_editing(false))
        .accessible_name("Brush radius"))
    .on_hover_text("The brush's radius. Drag, type, or press [ and ].");
    let field = (DragValue::new(&mut strength).range(STRENGTHS).speed(0.005))
        .custom_formatter(|it, _| format!("{:.0}%", it * 100.0))
        .custom_parser(|text| Some(parse_number(text, "%")? / 100.0));
    (ui.add(field.update_while_editing(false))
        .accessible_name("Brush strength"))
    .on_hover_text("How fast the brush works. Drag, or click and type.");
    let new = BrushSettings {
        radius,
        strength,
        ..now
    };
    (new != now).then_some(StageIntent::SetBrush(new))
}
