//! The Draw tool's actions, and its part of the toolbar.

use egui::{DragValue, Key, Ui};
use jarvig_protocol::{AssetUuid, Command};

use super::{DrawTool, Figure};
use crate::framework::{
    Action, Context, Intent, Menu, PLAIN, Registry, SHIFT, Then, Tool, controls,
};
use crate::scene::asset_label;
use crate::text::{format_size, parse_number};
use crate::widgets;
use crate::widgets::tool_icons::ToolIcon;

const DRAW: Action = Action::outside_play("Draw tool", Context::use_tool::<DrawTool>)
    .key(PLAIN, Key::D)
    .icon(ToolIcon::Draw)
    .checked(Context::is_using::<DrawTool>);
/// In the order of [`Figure::ALL`].
const FIGURES: [Action; 11] = [
    drawing::<0>("Draw a box").key(SHIFT, Key::B),
    drawing::<1>("Draw a room").key(PLAIN, Key::O),
    drawing::<2>("Draw a polygon").key(SHIFT, Key::P),
    drawing::<3>("Draw a ramp"),
    drawing::<4>("Draw stairs"),
    drawing::<5>("Draw spiral stairs"),
    drawing::<6>("Draw a roof"),
    drawing::<7>("Draw an arch"),
    drawing::<8>("Draw a cylinder"),
    drawing::<9>("Draw a cone"),
    drawing::<10>("Draw a sphere"),
];
const HOLLOW: Action = Action::edit("Hollow", hollow)
    .key(SHIFT, Key::H)
    .when(|cx| hollowed(cx).next().is_some());

pub fn register(registry: &mut Registry) {
    registry.menu(Menu::Tools, 150, &[DRAW]);
    registry.menu(Menu::Build, 100, &FIGURES);
    registry.menu(Menu::Build, 300, &[HOLLOW]);
    registry.menu(Menu::Entities, 420, &[HOLLOW]);
}

const fn drawing<const FIGURE: usize>(label: &'static str) -> Action {
    Action::outside_play(label, |cx| draw(cx, Figure::ALL[FIGURE])).checked(|cx| {
        cx.is_using::<DrawTool>() && cx.get::<DrawTool>().figure == Figure::ALL[FIGURE]
    })
}

fn draw(cx: &mut Context, figure: Figure) {
    cx.views.gesture = None;
    cx.with(|tool: &mut DrawTool, cx| {
        tool.cancel(cx);
        tool.figure = figure;
    });
    cx.use_tool::<DrawTool>();
}

/// The selected blocks that are no cutters. Only the last few are looked at.
fn hollowed(cx: &Context) -> impl Iterator<Item = jarvig_protocol::EntityUuid> {
    let selected = cx.selection.entities().iter().rev().take(1000).copied();
    selected.filter(|entity| {
        let form = cx
            .scene()
            .instance(*entity)
            .and_then(|it| it.record.block.as_deref());
        form.is_some_and(|form| !form.is_cutter && form.solid.is_none())
    })
}

fn hollow(cx: &mut Context) {
    let (targets, thickness) = (Vec::from_iter(hollowed(cx)), cx.get::<DrawTool>().thickness);
    let commands = Vec::from_iter(
        targets
            .iter()
            .map(|&target| Command::Hollow { target, thickness }),
    );
    let label = format!("Hollow {}", cx.describe(&targets));
    cx.send(cx.views.pane(), label, &commands, Then::Nothing);
}

pub fn within_range(thickness: f64) -> f64 {
    thickness.clamp(0.05, 10.0)
}

/// The materials that a toolbar offers, with their labels.
pub fn material_choices(cx: &Context) -> impl Iterator<Item = (AssetUuid, String)> {
    let materials = cx.snapshot().materials().take(500);
    materials.map(|it| (it.asset, asset_label(it.asset, &it.name)))
}

pub fn buttons(cx: &Context, ui: &mut Ui) -> Vec<Intent> {
    let about = "Drag out a block, a room or stairs on any surface, and then its height.";
    controls::toolbar_buttons(ui, cx, &[("Draw", DRAW, about)])
}

pub fn options(tool: &DrawTool, cx: &Context, ui: &mut Ui) -> Vec<Intent> {
    let mut intents = Vec::new();
    let figures = Figure::ALL.map(|figure| (figure, figure.name().to_owned()));
    let figure = widgets::toolbar_choice(ui, "Shape to draw", tool.figure, figures);
    intents.extend(figure.map(|figure| Intent::new(move |cx| draw(cx, figure))));

    let materials = material_choices(cx);
    let material = widgets::toolbar_choice(ui, "Material to draw with", tool.material, materials);
    intents.extend(
        material
            .map(|material| Intent::with(move |tool: &mut DrawTool, _| tool.material = material)),
    );

    let mut thickness = tool.thickness;
    ui.style_mut().drag_value_text_style = egui::TextStyle::Small;
    let field = (DragValue::new(&mut thickness).speed(0.005))
        .custom_formatter(|thickness, _| format!("Walls {}", format_size(&[thickness])))
        .custom_parser(|text| parse_number(text.trim_start_matches("Walls"), "m"));
    let field = ui
        .add(field.update_while_editing(false))
        .accessible_name("Wall thickness");
    if field
        .on_hover_text("How thick the walls of a room are, drawn or hollowed")
        .changed()
    {
        intents.push(Intent::with(move |tool: &mut DrawTool, _| {
            tool.thickness = within_range(thickness)
        }));
    }
    intents
}
