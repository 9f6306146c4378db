//! The transform tool's actions, and its part of the toolbar.

use egui::{ComboBox, Key, RichText, Ui};

use super::TransformTool;
use super::moving::Direction;
use crate::create::{BOX, POINT_LIGHT, RAMP, STAIRS, SUN};
use crate::framework::{ALT, Action, Context, Intent, Menu, PLAIN, Registry, controls};
use crate::scene::GizmoMode;
use crate::text::format_number;
use crate::viewport::SNAP;
use crate::widgets;

/// In the order of [`GizmoMode::ALL`].
const MODES: [Action; 3] = [
    Action::new("Move tool", |cx| use_mode(cx, GizmoMode::Move))
        .key(PLAIN, Key::W)
        .outside_play()
        .checked(|cx| is_in_mode(cx, GizmoMode::Move)),
    Action::new("Rotate tool", |cx| use_mode(cx, GizmoMode::Rotate))
        .key(PLAIN, Key::E)
        .outside_play()
        .checked(|cx| is_in_mode(cx, GizmoMode::Rotate)),
    Action::new("Scale tool", |cx| use_mode(cx, GizmoMode::Scale))
        .key(PLAIN, Key::R)
        .outside_play()
        .checked(|cx| is_in_mode(cx, GizmoMode::Scale)),
];
const LOCAL_AXES: Action = Action::new("Local axes", |cx| cx.views.options.is_local ^= true)
    .key(PLAIN, Key::X)
    .outside_play()
    .checked(|cx| cx.views.options.is_local);
const DROP: Action = Action::new("Drop to surface", |cx| {
    cx.with(TransformTool::drop_to_surface)
})
.key(PLAIN, Key::End)
.edits()
.when(has_roots);
const NUDGES: [Action; 6] = [
    nudging("Nudge left", Key::ArrowLeft, |cx| {
        nudge(cx, Direction::Left)
    }),
    nudging("Nudge right", Key::ArrowRight, |cx| {
        nudge(cx, Direction::Right)
    }),
    nudging("Nudge forward", Key::ArrowUp, |cx| {
        nudge(cx, Direction::Forward)
    }),
    nudging("Nudge back", Key::ArrowDown, |cx| {
        nudge(cx, Direction::Back)
    }),
    nudging("Nudge up", Key::PageUp, |cx| nudge(cx, Direction::Up)),
    nudging("Nudge down", Key::PageDown, |cx| nudge(cx, Direction::Down)),
];

pub fn register(registry: &mut Registry) {
    registry.menu(Menu::Tools, 100, &MODES);
    registry.menu(Menu::Tools, 110, &[LOCAL_AXES]);
    registry.menu(Menu::Tools, 5100, &[DROP]);
    registry.menu(Menu::Tools, 5200, &NUDGES);
    registry.menu(Menu::Entities, 410, &[DROP]);
}

const fn nudging(label: &'static str, key: Key, run: fn(&mut Context)) -> Action {
    Action::new(label, run)
        .key(ALT, key)
        .edits()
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
    (cx.views.options.mode, cx.views.options.shows_markers) = (mode, true);
    cx.use_tool::<TransformTool>();
}

fn is_in_mode(cx: &Context, mode: GizmoMode) -> bool {
    cx.views.options.mode == mode && cx.is_using::<TransformTool>()
}

pub fn buttons(cx: &Context, ui: &mut Ui) -> Vec<Intent> {
    let hints = [
        "Drag an arrow or a plane. With Alt, drag copies.",
        "Drag a ring.",
        "Drag a handle. A lone block has one on each face; Shift pulls the opposite face too.",
    ];
    let button = |mode: GizmoMode| {
        controls::toolbar_button(
            ui,
            cx,
            mode.verb(),
            MODES[mode as usize],
            hints[mode as usize],
        )
    };
    GizmoMode::ALL.into_iter().filter_map(button).collect()
}

pub fn options(cx: &Context, ui: &mut Ui) -> Vec<Intent> {
    let about = "Use the entity's own axes, and not the world's.";
    let mut intents = Vec::from_iter(controls::toolbar_button(ui, cx, "Local", LOCAL_AXES, about));
    let about = "Keep to these steps. Ctrl does the opposite during a drag.";
    intents.extend(controls::toolbar_button(ui, cx, "Snap", SNAP, about));
    intents.extend(
        GizmoMode::ALL
            .into_iter()
            .filter_map(|mode| step(ui, cx, mode)),
    );
    widgets::divider(ui);
    for (text, action) in [
        ("+ Box", BOX),
        ("+ Ramp", RAMP),
        ("+ Stairs", STAIRS),
        ("+ Light", POINT_LIGHT),
        ("+ Sun", SUN),
    ] {
        let about = "Add one in the middle of the view. The Create menu has more.";
        intents.extend(controls::toolbar_button(ui, cx, text, action, about));
    }
    intents
}

fn step(ui: &mut Ui, cx: &Context, mode: GizmoMode) -> Option<Intent> {
    let name = ["Grid step", "Angle step", "Scale step"][mode as usize];
    let text = |step: f64| match mode {
        GizmoMode::Move => format!("{} m", format_number(step)),
        GizmoMode::Rotate => format!("{}°", format_number(step)),
        GizmoMode::Scale => format!("{}%", format_number(step * 100.0)),
    };
    let (now, mut chosen) = (cx.views.options.steps.of(mode), None);
    let combo = ComboBox::from_id_salt(name).selected_text(RichText::new(text(now)).small());
    let shown = (combo.width(0.0).height(400.0).icon(widgets::combo_arrow)).show_ui(ui, |ui| {
        for step in mode.steps().iter().copied() {
            if ui.selectable_label(step == now, text(step)).clicked() {
                chosen = Some(Intent::new(move |cx| {
                    cx.views.options.steps.set(mode, step)
                }));
            }
        }
    });
    shown.response.accessible_name(name).on_hover_text(name);
    chosen
}
