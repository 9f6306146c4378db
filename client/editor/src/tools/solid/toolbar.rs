//! The Solid tool's actions, its part of the toolbar, and its advice.

use egui::{Key, Ui};
use jarvig_protocol::{Command, EntityUuid};

use super::{Mode, Operation, SolidTool};
use crate::framework::{
    ALT, Action, Context, Intent, Menu, PLAIN, Registry, SHIFT, Then, controls,
};
use crate::widgets::tool_icons::ToolIcon;

const MODES: [Mode; 3] = [Mode::Vertices, Mode::Edges, Mode::Faces];

const SOLID: Action = Action::outside_play("Solid tool", take_up)
    .key(PLAIN, Key::Q)
    .icon(ToolIcon::Solid)
    .checked(Context::is_using::<SolidTool>);
const VERTICES: Action = selecting::<0>("Edit vertices");
const EDGES: Action = selecting::<1>("Edit edges");
const FACES: Action = selecting::<2>("Edit faces");
const INSET: Action = Action::outside_play("Inset faces", |cx| start(cx, Operation::Inset))
    .key(SHIFT, Key::I)
    .when(|cx| has_parts(cx) && tool(cx).mode == Mode::Faces)
    .checked(|cx| matches!(tool(cx).operation, Some(Operation::Inset)));
const BEVEL: Action = Action::outside_play("Bevel", |cx| start(cx, Operation::Bevel))
    .key(ALT, Key::B)
    .when(has_parts)
    .checked(|cx| matches!(tool(cx).operation, Some(Operation::Bevel)));
const CLIP: Action = Action::outside_play("Clip by a line", |cx| start(cx, Operation::Clip(None)))
    .key(SHIFT, Key::K)
    .when(has_subject)
    .checked(|cx| matches!(tool(cx).operation, Some(Operation::Clip(_))));
const FLIP: Action = Action::outside_play("Flip the clip", |cx| cx.with(SolidTool::flip))
    .key(ALT, Key::K)
    .when(|cx| matches!(tool(cx).operation, Some(Operation::Clip(Some(_)))));
const CONVERT: Action =
    Action::edit("Convert to solid", convert).when(|cx| blocks(cx).next().is_some());

pub fn register(registry: &mut Registry) {
    registry.menu(Menu::Tools, 152, &[SOLID]);
    let actions = [CONVERT, VERTICES, EDGES, FACES, INSET, BEVEL, CLIP, FLIP];
    registry.menu(Menu::Build, 400, &actions);
}

fn tool(cx: &Context) -> &SolidTool {
    cx.get()
}

/// While it is in use, its key goes on to the next mode.
fn take_up(cx: &mut Context) {
    let step = usize::from(cx.is_using::<SolidTool>());
    select(cx, MODES[(tool(cx).mode as usize + step) % MODES.len()]);
}

const fn selecting<const MODE: usize>(label: &'static str) -> Action {
    Action::outside_play(label, |cx| select(cx, MODES[MODE]))
        .checked(|cx| cx.is_using::<SolidTool>() && tool(cx).mode == MODES[MODE])
}

fn select(cx: &mut Context, mode: Mode) {
    cx.views.gesture = None;
    cx.use_tool::<SolidTool>();
    cx.with(|tool: &mut SolidTool, cx| {
        tool.stop(cx);
        tool.chosen.take_if(|_| tool.mode != mode);
        tool.mode = mode;
    });
}

fn start(cx: &mut Context, operation: Operation) {
    // Another tool's gesture would go on without its sketch.
    if !cx.is_using::<SolidTool>() {
        cx.views.gesture = None;
    }
    cx.use_tool::<SolidTool>();
    cx.with(|tool: &mut SolidTool, cx| tool.start(cx, operation));
}

fn has_subject(cx: &Context) -> bool {
    let instance = (cx.selection.primary()).and_then(|entity| cx.scene().instance(entity));
    instance.is_some_and(|instance| instance.record.block.is_some())
}

fn has_parts(cx: &Context) -> bool {
    let has_any = |chosen: &super::Chosen| !chosen.parts.is_empty();
    match &tool(cx).draft {
        Some(draft) => has_any(&draft.before),
        None => tool(cx).current(cx).as_ref().is_some_and(has_any),
    }
}

/// Those that are selected. Only the last few are looked at.
fn blocks(cx: &Context) -> impl Iterator<Item = EntityUuid> {
    cx.selection.latest(1000).iter().copied().filter(|entity| {
        let form = (cx.scene().instance(*entity)).and_then(|it| it.record.block.as_deref());
        form.is_some_and(|form| form.solid.is_none())
    })
}

fn convert(cx: &mut Context) {
    let targets = Vec::from_iter(blocks(cx));
    let commands = Vec::from_iter(
        targets
            .iter()
            .map(|&target| Command::ConvertToSolid { target }),
    );
    let solids = targets.iter().filter_map(|it| super::Subject::of(cx, *it));
    let shown = Vec::from_iter(solids.flat_map(|mut solid| {
        solid.form = jarvig_protocol::to_solid(&solid.form);
        super::draft::prediction(&solid)
    }));
    let label = format!("Convert {} to solid", cx.describe(&targets));
    if let Some(request) = cx.send(cx.views.pane(), label, &commands, Then::Nothing) {
        cx.requests.predictions.add(request, shown);
    }
}

pub fn advice(tool: &SolidTool, cx: &Context) -> &'static str {
    match (tool.operation, tool.mode) {
        (Some(Operation::Clip(None)), _) => "Drag a line across a face.",
        (Some(Operation::Clip(_)), _) => {
            "The red side goes, and Flip keeps it instead. Click or press Enter to clip."
        }
        (Some(_), _) => "Drag to set the width. A click or Enter takes it as it is.",
        _ if !has_subject(cx) => "Click a block or a solid.",
        (_, Mode::Vertices) => "Drag a vertex or a handle, or drag a box around vertices.",
        (_, Mode::Edges) => "Drag an edge or a handle, or drag a box around edges.",
        (_, Mode::Faces) => "Drag a face to move it, or with Shift to extrude it.",
    }
}

pub fn buttons(cx: &Context, ui: &mut Ui) -> Vec<Intent> {
    let about = "Edit the vertices, edges and faces of a block. Again: the next of those.";
    controls::toolbar_buttons(ui, cx, &[("Solid", SOLID, about)])
}

pub fn options(tool: &SolidTool, cx: &Context, ui: &mut Ui) -> Vec<Intent> {
    let buttons = [
        ("Vertex", VERTICES, "Select and move vertices."),
        ("Edge", EDGES, "Select and move edges."),
        ("Face", FACES, "Select, move and extrude faces."),
        ("Inset", INSET, "Put a rim inside each selected face."),
        ("Bevel", BEVEL, "Cut the selected corners or edges off."),
        ("Clip", CLIP, "Take away all on one side of a line."),
        ("Flip", FLIP, "Take away the other side."),
    ];
    let is_clipping = matches!(tool.operation, Some(Operation::Clip(_)));
    controls::toolbar_buttons(ui, cx, &buttons[..6 + usize::from(is_clipping)])
}
