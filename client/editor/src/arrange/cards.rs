//! The dialogs for aligning and for arrays.

use egui::{Align2, Button, DragValue, Id, RichText, Ui};

use super::align::{self, SIDES};
use super::array::{Array, MOST_COPIES, Pattern};
use super::{AXES, Arranger, Card, MIRRORS};
use crate::framework::{Context, Editor, Intent, Pane};
use crate::text::parse_number;
use crate::{theme, widgets};

const WIDTH: f32 = 300.0;

pub fn show(ui: &mut Ui, editor: &mut Editor) {
    let Some(card) = editor.get::<Arranger>().card else {
        return;
    };
    let view = (editor.layout.rect(Pane::VIEWPORT)).unwrap_or(ui.content_rect());
    // At the window's edge, where it hides least of what it does.
    let at = (ui.content_rect().with_min_y(view.top()), Align2::RIGHT_TOP);
    let mut intents = Vec::new();
    widgets::card(
        ui,
        Id::unique(("arrange", card as u8)),
        at,
        theme::BORDER,
        |ui| {
            ui.set_width(WIDTH);
            let title = if card == Card::Align {
                "Align and distribute"
            } else {
                "Array"
            };
            if widgets::heading(ui, title, |ui| ui.add(widgets::button("Close")).clicked()) {
                intents.push(Intent::with(|arranger: &mut Arranger, _| {
                    arranger.card = None
                }));
            }
            match card {
                Card::Align => aligning(ui, editor, &mut intents),
                Card::Array => array(ui, editor.get(), &mut intents),
            }
        },
    );
    editor.apply(intents);
}

fn aligning(ui: &mut Ui, cx: &Context, intents: &mut Vec<Intent>) {
    let count = cx.world.roots.entities.len();
    for (axis, name) in AXES.into_iter().enumerate() {
        let button = |ui: &mut Ui, text: &str, least: usize| {
            let button = ui.add_enabled(count >= least, widgets::button(text));
            button.accessible_name(format!("{text} {name}")).clicked()
        };
        ui.horizontal(|ui| {
            ui.label(RichText::new(name).monospace().color(theme::AXES[axis]));
            for (side, across) in SIDES {
                if button(ui, side, 2) {
                    intents.push(Intent::new(move |cx| align::align(cx, axis, across)));
                }
            }
            if button(ui, "Distribute", 3) {
                intents.push(Intent::new(move |cx| align::distribute(cx, axis)));
            }
            if button(ui, "Mirror", 1) {
                intents.push(Intent::run(MIRRORS[axis]));
            }
        });
    }
    ui.label(widgets::small(
        "The others line up with the one that was selected last.",
    ));
}

/// A line with its name, and a button for each choice.
fn choice<T: PartialEq + Copy>(ui: &mut Ui, name: &str, value: &mut T, choices: &[(T, &str)]) {
    line(ui, name, |ui| {
        for (choice, text) in choices {
            ui.selectable_value(value, *choice, RichText::new(*text).small());
        }
    });
}

fn number(ui: &mut Ui, name: &str, unit: &'static str, field: DragValue<'_>) {
    let field = field
        .suffix(unit)
        .custom_parser(move |text| parse_number(text, unit.trim()));
    line(ui, name, |ui| drop(ui.add(field).accessible_name(name)));
}

fn line(ui: &mut Ui, name: &str, controls: impl FnOnce(&mut Ui)) {
    ui.horizontal(|ui| {
        let label = ui.label(widgets::small(name));
        ui.add_space((WIDTH / 6.0 - label.rect.width()).max(0.0));
        controls(ui);
    });
}

fn array(ui: &mut Ui, arranger: &Arranger, intents: &mut Vec<Intent>) {
    let mut array: Array = arranger.array;
    let patterns = [
        (Pattern::Width, "By width"),
        (Pattern::LastMove, "By last move"),
        (Pattern::Radial, "Radial"),
    ];
    choice(ui, "Pattern", &mut array.pattern, &patterns);
    number(
        ui,
        "Count",
        "",
        DragValue::new(&mut array.count)
            .range(2..=MOST_COPIES)
            .speed(0.1),
    );
    match array.pattern {
        Pattern::Width => {
            let axes = [
                (None, "Longer side"),
                (Some(0), "X"),
                (Some(1), "Y"),
                (Some(2), "Z"),
            ];
            choice(ui, "Along", &mut array.along, &axes);
            number(
                ui,
                "Gap",
                " m",
                DragValue::new(&mut array.gap).range(-1e4..=1e4).speed(0.02),
            );
        }
        Pattern::LastMove => {}
        Pattern::Radial => {
            choice(
                ui,
                "About",
                &mut array.is_about_last,
                &[(true, "Last selected"), (false, "Its group")],
            );
            choice(
                ui,
                "Axis",
                &mut array.about,
                &[0, 1, 2].map(|axis| (axis, AXES[axis])),
            );
            number(
                ui,
                "Angle",
                "°",
                DragValue::new(&mut array.degrees).range(1.0..=360.0),
            );
        }
    }
    ui.checkbox(&mut array.is_reversed, "The other way");
    if array != arranger.array {
        intents.push(Intent::with(move |arranger: &mut Arranger, _| {
            arranger.array = array
        }));
    }
    let obstacle = arranger
        .planned
        .as_ref()
        .and_then(|plan| plan.as_ref().err());
    if let Some(cause) = obstacle {
        ui.label(RichText::new(cause).small().color(theme::WARNING));
    }
    let make = Button::new("Make array").fill(theme::ACCENT_FILL);
    if ui.add_enabled(obstacle.is_none(), make).clicked() {
        intents.push(Intent::with(Arranger::make_array));
    }
}
