//! The brush's part of the toolbar.

use egui::{DragValue, Ui};

use super::brush::{BrushSettings, RADII, STRENGTHS};
use super::{BRUSHES, SculptTool};
use crate::create::TERRAIN;
use crate::framework::{Context, Intent, controls};
use crate::text::{format_number, parse_number};
use crate::widgets;

pub fn options(tool: &SculptTool, cx: &Context, ui: &mut Ui) -> Vec<Intent> {
    let hints = [
        ("Raise", "Hold the left button on a terrain. Shift lowers."),
        ("Lower", "Hold the left button on a terrain. Shift raises."),
        ("Smooth", "Even out bumps."),
        (
            "Flatten",
            "Bring the ground to the height where the stroke starts.",
        ),
    ];
    let button = |((text, about), action)| controls::toolbar_button(ui, cx, text, action, about);
    let mut intents: Vec<_> = hints.into_iter().zip(BRUSHES).filter_map(button).collect();
    intents.extend(settings(ui, tool.brush));
    widgets::divider(ui);
    intents.extend(controls::toolbar_button(
        ui,
        cx,
        "+ Terrain",
        TERRAIN,
        "Add a flat one, 512 m across.",
    ));
    intents
}

fn settings(ui: &mut Ui, now: BrushSettings) -> Option<Intent> {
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
    (new != now).then(|| Intent::with(move |tool: &mut SculptTool, _| tool.brush = new.clamped()))
}
