//! The brush's part of the toolbar.

use std::ops::RangeInclusive;

use egui::{Button, DragValue, Id, PopupCloseBehavior, RichText, Ui};
use jarvig_protocol::terrain::Brush;
use jarvig_protocol::{AssetUuid, limits};

use super::brush::{RADII, STRENGTHS};
use super::paint::Limit;
use super::{BRUSHES, FILL, Mode, REMOVE_LAYER, SculptTool};
use crate::create::TERRAIN;
use crate::framework::{Context, Intent, controls};
use crate::scene::{asset_label, find_material};
use crate::text::{format_number, parse_number};
use crate::widgets;

/// The most materials that the chooser lists. A search finds the others.
const LISTED: usize = 200;

pub fn options(tool: &SculptTool, cx: &Context, ui: &mut Ui) -> Vec<Intent> {
    ui.style_mut().drag_value_text_style = egui::TextStyle::Small;
    match tool.mode {
        Mode::Sculpt | Mode::Hole => sculpting(tool, cx, ui),
        Mode::Paint => painting(tool, cx, ui),
    }
}

fn sculpting(tool: &SculptTool, cx: &Context, ui: &mut Ui) -> Vec<Intent> {
    let [raise, lower, smooth, flatten, ramp, noise, hole] = BRUSHES;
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
        (
            "Ramp",
            ramp,
            "Drag from one end of an even slope to the other.",
        ),
        ("Noise", noise, "Add bumps and dips."),
        ("Hole", hole, "Cut the ground away. Shift puts it back."),
    ];
    let mut intents = controls::toolbar_buttons(ui, cx, &brushes);
    intents.extend(settings(ui, tool));
    widgets::divider(ui);
    let add = ("+ Terrain", TERRAIN, "Add a flat one, 512 m across.");
    intents.extend(controls::toolbar_buttons(ui, cx, &[add]));
    intents
}

fn painting(tool: &SculptTool, cx: &Context, ui: &mut Ui) -> Vec<Intent> {
    let mut new = tool.paint;
    new.material = material(tool, cx, ui).unwrap_or(new.material);
    let mut intents = Vec::from_iter(settings(ui, tool));
    widgets::divider(ui);
    let high = limits::TERRAIN_HEIGHT;
    limit(ui, &mut new.slope, "slope", "°", 0.0..=90.0);
    limit(ui, &mut new.height, "height", " m", -high..=high);
    if new != tool.paint {
        intents.push(Intent::with(move |tool: &mut SculptTool, _| {
            tool.paint = new
        }));
    }
    widgets::divider(ui);
    let buttons = [
        (
            "Fill",
            FILL,
            "Paint all of the terrain that is within the limits of slope and height.",
        ),
        (
            "Remove layer",
            REMOVE_LAYER,
            "Take all of this material off the terrain.",
        ),
    ];
    intents.extend(controls::toolbar_buttons(ui, cx, &buttons));
    intents
}

/// Lists the terrain's own materials first. Returns the one that was clicked.
fn material(tool: &SculptTool, cx: &Context, ui: &mut Ui) -> Option<AssetUuid> {
    let (snapshot, current) = (cx.snapshot(), tool.paint.material);
    let label = |uuid| find_material(snapshot, uuid).map(|found| asset_label(uuid, &found.name));
    let text = RichText::new(label(current).unwrap_or_else(|| "Choose a material".into())).small();
    let combo = widgets::combo("terrain material", text).height(420.0);
    let combo = combo.close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    let shown = combo.show_ui(ui, |ui| {
        let id = Id::unique("terrain material search");
        let mut search: String = ui.data(|data| data.get_temp(id)).unwrap_or_default();
        widgets::search_field(ui, id, &mut search, 180.0, "Search materials");
        let words = search.to_lowercase();
        ui.data_mut(|data| data.insert_temp(id, search));
        let ground = tool.terrain(cx).map(|terrain| &terrain.ground);
        let own = ground
            .iter()
            .flat_map(|ground| ground.layers.iter().flatten().chain([&ground.material]));
        let own: Vec<_> = own
            .filter_map(|uuid| Some((*uuid, label(*uuid)?)))
            .collect();
        let others =
            (snapshot.materials()).filter(|other| own.iter().all(|own| own.0 != other.asset));
        let others = others.map(|other| (other.asset, asset_label(other.asset, &other.name)));
        let others = others.filter(|(_, label)| label.to_lowercase().contains(&words));
        let mut others: Vec<_> = others.take(LISTED).collect();
        others.sort_by_key(|(_, label)| label.to_lowercase());
        let clicked = widgets::choices(ui, Some(&current), own.into_iter());
        ui.separator();
        clicked
            .or(widgets::choices(ui, Some(&current), others.into_iter()))
            .inspect(|_| ui.close())
    });
    shown.response.accessible_name("Material to paint");
    shown.inner.flatten()
}

/// A switch, and while that is on the two ends of a range.
fn limit(ui: &mut Ui, limit: &mut Limit, name: &str, unit: &str, bounds: RangeInclusive<f64>) {
    let switch = Button::selectable(limit.is_on, RichText::new(format!("By {name}")).small());
    let about = format!("Paint only where the {name} is within limits.");
    limit.is_on ^= ui.add(switch).on_hover_text(about).clicked();
    for (end, which) in ["Least", "Greatest"]
        .into_iter()
        .enumerate()
        .filter(|_| limit.is_on)
    {
        let mut value = limit.range[end];
        let field = (DragValue::new(&mut value).range(bounds.clone()))
            .speed(0.25)
            .custom_formatter(|value, _| {
                format!("{}{unit}", format_number((value * 100.0).round() / 100.0))
            })
            .custom_parser(|text| parse_number(text, unit.trim()));
        let name = format!("{which} {name}");
        ui.add(field.update_while_editing(false))
            .accessible_name(&name)
            .on_hover_text(&name);
        // One end pushes the other along.
        let [least, greatest] = limit.range;
        limit.range = [[value, greatest.max(value)], [least.min(value), value]][end];
    }
}

fn settings(ui: &mut Ui, tool: &SculptTool) -> Option<Intent> {
    let (now, mut new) = (tool.brush, tool.brush);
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
    let has_strength =
        tool.mode == Mode::Paint || tool.mode == Mode::Sculpt && now.kind != Brush::Ramp;
    ui.add_enabled(has_strength, field.update_while_editing(false))
        .accessible_name("Brush strength")
        .on_hover_text("How fast the brush works. Drag, or click and type.");
    (new != now).then(|| Intent::with(move |tool: &mut SculptTool, _| tool.brush = new.clamped()))
}
