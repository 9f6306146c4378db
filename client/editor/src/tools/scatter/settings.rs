//! How the scatter brush is set, and its part of the toolbar.

use std::ops::RangeInclusive;

use egui::containers::menu::{MenuButton, MenuConfig};
use egui::{DragValue, PopupCloseBehavior, RichText, Ui};
use jarvig_protocol::AssetKind;
use serde::{Deserialize, Serialize};

use super::ScatterTool;
use crate::framework::{Context, Intent};
use crate::scene::{asset_label, assets_in};
use crate::text::{count, format_number, parse_number};
use crate::widgets;

/// The most assets that the list offers. Any other is chosen in Content.
const LISTED: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// In metres.
    pub radius: f64,
    /// How many there are in 100 m².
    pub density: f64,
    /// The least distance between two, in metres.
    pub spacing: f64,
    /// The steepest surface, in degrees.
    pub slope: f64,
    /// The least and the most.
    pub scale: [f64; 2],
    pub turns: bool,
    pub leans: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            radius: 8.0,
            density: 8.0,
            spacing: 1.5,
            slope: 40.0,
            scale: [0.8, 1.2],
            turns: true,
            leans: false,
        }
    }
}

/// A number's place, name, unit and range.
type Number<'a> = (&'a mut f64, &'static str, &'static str, RangeInclusive<f64>);

impl Settings {
    fn numbers(&mut self) -> [Number<'_>; 6] {
        let [least, most] = &mut self.scale;
        [
            (&mut self.radius, "Radius", "m", 0.25..=128.0),
            (&mut self.density, "Density", "in 100 m²", 0.01..=2500.0),
            (&mut self.spacing, "Spacing", "m", 0.0..=100.0),
            (&mut self.slope, "Steepest slope", "°", 0.0..=180.0),
            (least, "Least scale", "×", 0.01..=100.0),
            (most, "Most scale", "×", 0.01..=100.0),
        ]
    }

    /// Within their ranges.
    pub fn clamped(mut self) -> Self {
        for (value, .., range) in self.numbers() {
            *value = value.max(*range.start()).min(*range.end());
        }
        self
    }
}

fn number(ui: &mut Ui, (value, name, unit, range): Number<'_>) {
    let speed = value.max(0.5) / 100.0;
    let field = (DragValue::new(value)
        .range(range)
        .speed(speed)
        .update_while_editing(false))
    .custom_formatter(|value, _| {
        format!("{} {unit}", format_number((value * 100.0).round() / 100.0))
    })
    .custom_parser(|text| parse_number(text, unit));
    ui.add(field).accessible_name(name).on_hover_text(name);
}

/// A button whose menu stays open while things in it are clicked.
fn menu(ui: &mut Ui, title: String, content: impl FnOnce(&mut Ui)) {
    let config = MenuConfig::new().close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    MenuButton::new(RichText::new(title).small())
        .config(config)
        .ui(ui, content);
}

pub fn options(tool: &ScatterTool, cx: &Context, ui: &mut Ui) -> Vec<Intent> {
    let (mut new, mut intents) = (tool.settings, Vec::new());
    let title = match &tool.assets[..] {
        [] => "Choose what to scatter…".into(),
        [only] => only.name.clone(),
        several => count(several.len(), "asset", "assets"),
    };
    menu(ui, title, |ui| {
        let all = assets_in(cx.snapshot())
            .filter(|(_, kind, _)| matches!(kind, AssetKind::Mesh | AssetKind::Prefab));
        let mut all = Vec::from_iter(all);
        all.sort_by_key(|(_, kind, _)| *kind != AssetKind::Prefab);
        widgets::scroll_area(400.0).show(ui, |ui| {
            for (uuid, _, name) in all.into_iter().take(LISTED) {
                let mut is_chosen = tool.assets.iter().any(|asset| asset.uuid == uuid);
                if ui
                    .checkbox(&mut is_chosen, asset_label(uuid, name))
                    .changed()
                {
                    intents.push(Intent::with(move |tool: &mut ScatterTool, cx| {
                        tool.toggle(cx, uuid)
                    }));
                }
            }
        });
    });
    ui.style_mut().drag_value_text_style = egui::TextStyle::Small;
    let (mut turns, mut leans) = (new.turns, new.leans);
    let mut numbers = new.numbers().into_iter();
    numbers.by_ref().take(2).for_each(|it| number(ui, it));
    menu(ui, "More…".into(), |ui| {
        egui::Grid::new("scatter settings").show(ui, |ui| {
            for it in numbers {
                ui.label(it.1);
                number(ui, it);
                ui.end_row();
            }
        });
        ui.checkbox(&mut turns, "Turn at random");
        ui.checkbox(&mut leans, "Lean with the surface");
    });
    new = Settings {
        turns,
        leans,
        ..new
    }
    .clamped();
    if new != tool.settings {
        intents.push(Intent::with(move |tool: &mut ScatterTool, _| {
            tool.settings = new
        }));
    }
    intents
}
