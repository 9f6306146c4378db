//! The brush's part of the toolbar.

use egui::{DragValue, Ui};

use super::brush::{BrushSettings, RADII, STRENGTHS};
use super::{BRUSHES, SculptTool};
use crate::create::TERRAIN;
use crate::framework::{Context, Intent, controls};
use crate::text::{format_number, parse_number};
use crate::widgets;

pub fn options(tool: &SculptTool, cx: &Context, ui: &mut Ui) -> Vec<Intent> {
    let [raise, lower, smooth, flatten] = BRUSHES;
    let brushes = [
        (
            "Raise",
            raise,
            "Hold the left button on a terrain. Shift lowers.",
        ),
        (
            "Lower",
            lower,
            "Hold the left button on a terrain. Shift raises.",
        ),
        ("Smooth", smooth, "Even out bumps."),
        (
            "Flatten",
            flatten,
            "Bring the ground to the height where the stroke starts.",
        ),
    ];
    let mut intents = controls::toolbar_buttons(ui, cx, &brushes);
    intents.extend(settings(ui, tool.brush));
    widgets::divider(ui);
    let add = ("+ Terrain", TERRAIN, "Add a flat one, 512 m across.");
    intents.extend(controls::toolbar_buttons(ui, cx, &[add]));
    intents
}

fn settings(ui: &mut Ui, now: BrushSettings) -> Option<Intent> {
    let mut new = now;
    ui.style_mut().drag_value_text_style = egui::TextStyle::Small;
    let field = (DragValue::new(&mut new.radius).range(RADII))
        .speed(now.radius / 100.0)
        .custom_formatter(|radius, _| {
            format!("{} m", format_number((radius * 100.0).round() / 100.0))
        })
        .custom_parser(|text| parse_number(text, "m"));
    ui.add(field.update_while_editing(false))
        .accessible_name("Brush radius")
        .on_hover_text("The brush's radius. Drag, type, or press [ and ].");
    let field = (DragValue::new(&mut new.strength).range(STRENGTHS))
        .speed(0.005)
        .custom_formatter(|strength, _| format!("{:.0}%", strength * 100.0))
        .custom_parser(|text| Some(parse_number(text, "%")? / 100.0));
    ui.add(field.update_while_editing(false))
        .accessible_name("Brush strength")
        .on_hover_text("How fast the brush works. Drag, or click and type.");
    (new != now).then(|| Intent::with(move |tool: &mut SculptTool, _| tool.brush = new.clamped()))
}
