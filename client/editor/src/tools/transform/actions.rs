//! The transform tool's actions, and its part of the toolbar.

use egui::{Id, Key, PopupCloseBehavior, RichText, Ui};

use super::TransformTool;
use super::moving::Direction::{self, Back, Down, Forward, Left, Right, Up};
use super::snapping::VertexMode;
use crate::create::{BOX, POINT_LIGHT, RAMP, STAIRS, SUN};
use crate::framework::{ALT, Action, Context, Intent, Menu, PLAIN, Registry, SHIFT, controls};
use crate::scene::GizmoMode;
use crate::text::{format_number, parse_number};
use crate::viewport::SNAP;
use crate::widgets::tool_icons::ToolIcon;
use crate::widgets::{self, keys};

/// In the order of [`GizmoMode::ALL`].
const MODES: [Action; 3] = [
    Action::outside_play("Move tool", |cx| use_mode(cx, GizmoMode::Move))
        .key(PLAIN, Key::W)
        .icon(ToolIcon::Move)
        .checked(|cx| is_in_mode(cx, GizmoMode::Move)),
    Action::outside_play("Rotate tool", |cx| use_mode(cx, GizmoMode::Rotate))
        .key(PLAIN, Key::E)
        .icon(ToolIcon::Rotate)
        .checked(|cx| is_in_mode(cx, GizmoMode::Rotate)),
    Action::outside_play("Scale tool", |cx| use_mode(cx, GizmoMode::Scale))
        .key(PLAIN, Key::R)
        .icon(ToolIcon::Scale)
        .checked(|cx| is_in_mode(cx, GizmoMode::Scale)),
];
const LOCAL_AXES: Action = Action::outside_play("Local axes", |cx| {
    cx.with(|tool: &mut TransformTool, _| tool.is_local ^= true)
})
.key(PLAIN, Key::X)
.checked(|cx| cx.get::<TransformTool>().is_local);
pub const VERTICES: Action = Action::outside_play("Snap vertex to vertex", |cx| {
    cx.with(|tool: &mut TransformTool, _| {
        tool.vertex_mode = match tool.vertex_mode {
            VertexMode::Off => VertexMode::Held { is_used: false },
            _ => VertexMode::Off,
        }
    });
    take_up(cx);
})
.key(PLAIN, Key::V)
.checked(|cx| cx.get::<TransformTool>().vertex_mode != VertexMode::Off);
const TURN: Action = Action::outside_play("Turn to surfaces", |cx| {
    cx.views.options.turns_to_surface ^= true
})
.key(SHIFT, Key::R)
.checked(|cx| cx.views.options.turns_to_surface);
const DROP: Action = Action::edit("Drop to surface", |cx| {
    cx.with(TransformTool::drop_to_surface)
})
.key(PLAIN, Key::End)
.when(has_roots);
const NUDGES: [Action; 6] = [
    nudging("Nudge left", Key::ArrowLeft, |cx| nudge(cx, Left)),
    nudging("Nudge right", Key::ArrowRight, |cx| nudge(cx, Right)),
    nudging("Nudge forward", Key::ArrowUp, |cx| nudge(cx, Forward)),
    nudging("Nudge back", Key::ArrowDown, |cx| nudge(cx, Back)),
    nudging("Nudge up", Key::PageUp, |cx| nudge(cx, Up)),
    nudging("Nudge down", Key::PageDown, |cx| nudge(cx, Down)),
];

pub fn register(registry: &mut Registry) {
    registry.menu(Menu::Tools, 100, &MODES);
    registry.menu(Menu::Tools, 110, &[LOCAL_AXES, VERTICES, TURN]);
    registry.menu(Menu::Tools, 5100, &[DROP]);
    registry.menu(Menu::Tools, 5200, &NUDGES);
    registry.menu(Menu::Entities, 410, &[DROP]);
}

const fn nudging(label: &'static str, key: Key, run: fn(&mut Context)) -> Action {
    Action::edit(label, run)
        .key(ALT, key)
        .repeats()
        .when(has_roots)
}

fn nudge(cx: &mut Context, way: Direction) {
    cx.with(|tool: &mut TransformTool, cx| tool.nudge(cx, way));
}

fn has_roots(cx: &Context) -> bool {
    !cx.world.roots.entities.is_empty()
}

fn use_mode(cx: &mut Context, mode: GizmoMode) {
    cx.with(|tool: &mut TransformTool, _| (tool.mode, tool.vertex_mode) = (mode, VertexMode::Off));
    take_up(cx);
}

fn take_up(cx: &mut Context) {
    cx.views.options.shows_markers = true;
    cx.use_tool::<TransformTool>();
}

fn is_in_mode(cx: &Context, mode: GizmoMode) -> bool {
    cx.get::<TransformTool>().mode == mode && cx.is_using::<TransformTool>()
}

pub fn buttons(cx: &Context, ui: &mut Ui) -> Vec<Intent> {
    let hints = [
        "Drag an arrow or a plane, or the middle to slide over surfaces. With Alt, drag copies.",
        "Drag a ring.",
        "Drag a handle. A lone block has one on each face; Shift pulls the opposite face too.",
    ];
    let button = |mode: GizmoMode| (mode.verb(), MODES[mode as usize], hints[mode as usize]);
    controls::toolbar_buttons(ui, cx, &GizmoMode::ALL.map(button))
}

pub fn options(cx: &Context, ui: &mut Ui) -> Vec<Intent> {
    let local = "Use the entity's own axes, and not the world's.";
    let snap = "Keep to these steps. Ctrl does the opposite during a drag.";
    let vertex = "Drag a vertex of the selection onto a vertex of something else.";
    let turn = "What is dropped or slid onto a wall faces out of it, and on a slope leans with it.";
    let switches = [
        ("Local", LOCAL_AXES, local),
        ("Vertex", VERTICES, vertex),
        ("Turn", TURN, turn),
        ("Snap", SNAP, snap),
    ];
    let mut intents = controls::toolbar_buttons(ui, cx, &switches);
    for mode in GizmoMode::ALL {
        intents.extend(step(ui, cx, mode));
    }
    widgets::divider(ui);
    let about = "Add one in the middle of the view. The Create menu has more.";
    let presets = [
        ("+ Box", BOX, about),
        ("+ Ramp", RAMP, about),
        ("+ Stairs", STAIRS, about),
        ("+ Light", POINT_LIGHT, about),
        ("+ Sun", SUN, about),
    ];
    intents.extend(controls::toolbar_buttons(ui, cx, &presets));
    intents
}

fn step(ui: &mut Ui, cx: &Context, mode: GizmoMode) -> Option<Intent> {
    let name = ["Grid step", "Angle step", "Scale step"][mode as usize];
    let text = |step: f64| match mode {
        GizmoMode::Move => format!("{} m", format_number(step)),
        GizmoMode::Rotate => format!("{}°", format_number(step)),
        GizmoMode::Scale => format!("{}%", format_number(step * 100.0)),
    };
    let now = cx.views.options.steps.of(mode);
    let steps = mode.steps().iter().map(|step| (*step, text(*step)));
    let combo = widgets::combo(name, RichText::new(text(now)).small());
    let combo = combo.width(0.0).height(400.0);
    let combo = combo.close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    let shown = combo.show_ui(ui, |ui| {
        let step = typed_step(ui, mode).or(widgets::choices(ui, Some(&now), steps));
        step.inspect(|_| ui.close())
    });
    shown.response.accessible_name(name).on_hover_text(name);
    let step = shown.inner??;
    Some(Intent::new(move |cx| {
        cx.views.options.steps.set(mode, step)
    }))
}

/// A field for any other step. It gives that on Enter.
fn typed_step(ui: &mut Ui, mode: GizmoMode) -> Option<f64> {
    let id = Id::unique(("typed step", mode));
    let mut text: String = ui.data(|data| data.get_temp(id)).unwrap_or_default();
    let field = widgets::search_field(ui, id, &mut text, 84.0, "Other step");
    let (unit, factor) = [("m", 1.0), ("°", 1.0), ("%", 100.0)][mode as usize];
    let [least, most] = mode.step_range().map(|end| end * factor);
    let step = parse_number(&text, unit).filter(|step| (least..=most).contains(step));
    if step.is_none() && !text.is_empty() {
        let [least, most] = [least, most].map(format_number);
        ui.label(widgets::small(format!("{least} to {most} {unit}")));
    }
    let step = step.filter(|_| field.lost_focus() && keys::is_pressed(ui, Key::Enter));
    ui.data_mut(|data| data.insert_temp(id, if step.is_some() { String::new() } else { text }));
    Some(step? / factor)
}
