//! The Faces tool's actions, and its part of the toolbar.

use egui::{DragValue, Key, Ui};
use jarvig_protocol::components::Solid;
use jarvig_protocol::solid::{FaceStyle, StyleChange};

use super::FacesTool;
use super::styling::{Patch, Step};
use crate::framework::{Action, Context, Intent, Menu, PLAIN, Registry, controls};
use crate::text::{format_number, parse_number};
use crate::tools::draw::material_choices;
use crate::widgets::{self, tool_icons::ToolIcon};

const FACES: Action = Action::outside_play("Faces tool", Context::use_tool::<FacesTool>)
    .key(PLAIN, Key::U)
    .icon(ToolIcon::Faces)
    .checked(Context::is_using::<FacesTool>);
const FIT: Action = Action::edit("Fit textures to faces", fit).when(has_faces);
const RESET: Action = Action::edit("Reset textures of faces", reset).when(has_faces);
const ALIGN: Action = Action::edit("Align textures to the world", align)
    .when(has_faces)
    .checked(is_aligned);

pub fn register(registry: &mut Registry) {
    registry.menu(Menu::Tools, 153, &[FACES]);
    registry.menu(Menu::Build, 500, &[FIT, RESET, ALIGN]);
}

fn patches(cx: &Context) -> Vec<Patch> {
    cx.get::<FacesTool>().patches(cx).collect()
}

fn has_faces(cx: &Context) -> bool {
    !patches(cx).is_empty()
}

fn is_aligned(cx: &Context) -> bool {
    has_faces(cx) && patches(cx).iter().all(|patch| patch.of.form.is_aligned)
}

fn fit(cx: &mut Context) {
    let (mut patches, mut step) = (patches(cx), Step::default());
    for patch in &mut patches {
        // A picture must stay on its face when the block moves.
        if std::mem::take(&mut patch.of.form.is_aligned) {
            step.set(patch.of.set(Solid::MAPPING, String::from("own")));
        }
        let changes = patch.fitted().into_iter();
        step.add(
            &patch.of,
            changes.map(|(place, change)| (vec![place], change)),
        );
    }
    step.send(cx, "Fit textures on", &patches);
}

fn reset(cx: &mut Context) {
    let (patches, plain) = (patches(cx), StyleChange::placement(FaceStyle::default()));
    Step::of(&patches, plain).send(cx, "Reset textures on", &patches);
}

fn align(cx: &mut Context) {
    let (patches, mapping) = (patches(cx), if is_aligned(cx) { "own" } else { "world" });
    let set = |patch: &Patch| patch.of.set(Solid::MAPPING, String::from(mapping));
    let entities = Vec::from_iter(patches.iter().map(|patch| patch.of.entity));
    let label = format!("Align textures on {}", cx.describe(&entities));
    cx.send_predicted(cx.views.pane(), label, patches.iter().map(set).collect());
}

pub fn buttons(cx: &Context, ui: &mut Ui) -> Vec<Intent> {
    let about = "Paint materials on the faces of blocks, and place their textures.";
    controls::toolbar_buttons(ui, cx, &[("Faces", FACES, about)])
}

pub fn options(tool: &FacesTool, cx: &Context, ui: &mut Ui) -> Vec<Intent> {
    let materials = material_choices(cx).map(|(material, label)| (Some(material), label));
    let choices = [(None, "Select only".into())].into_iter().chain(materials);
    let chosen = widgets::toolbar_choice(ui, "Material to paint with", tool.material(), choices);
    let mut intents = Vec::from_iter(chosen.map(|material| {
        let brush = StyleChange {
            material: material.map(Some),
            ..StyleChange::default()
        };
        Intent::with(move |tool: &mut FacesTool, _| tool.brush = brush)
    }));
    let first = tool.patches(cx).next();
    if let Some(patch) = first.filter(|_| cx.can_edit()) {
        intents.extend(placement(ui, patch.style()));
        let buttons = [
            ("Fit", FIT, "Cover each face with its texture once."),
            ("Reset", RESET, "Take away offset, scale and rotation."),
            (
                "Align",
                ALIGN,
                "Keep textures to the world, so that they go on across neighbours.",
            ),
        ];
        intents.extend(controls::toolbar_buttons(ui, cx, &buttons));
    }
    intents
}

/// A field that is dragged shows its value, and sends it when it is let go.
fn placement(ui: &mut Ui, style: FaceStyle) -> Vec<Intent> {
    ui.style_mut().drag_value_text_style = egui::TextStyle::Small;
    let (mut is_done, mut change) = (false, StyleChange::default());
    let mut field = |ui: &mut Ui, name: &str, mut value: f64, unit: &'static str| {
        let speed = if unit.is_empty() { 0.01 } else { 0.5 };
        let field = (DragValue::new(&mut value).speed(speed).suffix(unit))
            .custom_formatter(|value, _| format_number(value))
            .custom_parser(move |text| parse_number(text, unit))
            .update_while_editing(false);
        let field = ui.add(field).accessible_name(name).on_hover_text(name);
        is_done |= field.drag_stopped() || field.changed() && !field.dragged();
        field.changed().then_some(value)
    };
    let mut pair = |ui: &mut Ui, name: &str, [u, v]: [f64; 2]| {
        ui.label(widgets::small(name));
        let new_u = field(ui, &format!("{name} U"), u, "");
        let new_v = field(ui, &format!("{name} V"), v, "");
        new_u
            .or(new_v)
            .map(|_| [new_u.unwrap_or(u), new_v.unwrap_or(v)])
    };
    change.offset = pair(ui, "Offset", style.offset);
    // A scrub passes through 0 on its way to a mirrored texture.
    let usable = |scale: f64| if scale == 0.0 { 0.01 } else { scale };
    change.scale = pair(ui, "Scale", style.scale).map(|scale| scale.map(usable));
    let degrees = field(ui, "Texture rotation", style.rotation.to_degrees(), "°");
    change.rotation = degrees.map(f64::to_radians);

    let scrub = Intent::with(move |tool: &mut FacesTool, cx| tool.scrub_to(cx, change));
    let scrub = (change != StyleChange::default()).then_some(scrub);
    let end = is_done.then(|| Intent::with(FacesTool::end_scrub));
    scrub.into_iter().chain(end).collect()
}
