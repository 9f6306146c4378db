//! The controls in a view's tab bar.

use egui::{Button, DragValue, Popup, PopupCloseBehavior, RichText, Ui};
use jarvig_view::{EXPOSURES, ViewId, ViewMode};

use super::actions::{LOOK, SHOW_ALL, look};
use super::arrangement::{self, MAXIMIZE};
use super::bookmarks;
use crate::framework::{Context, Editor, Intent, key_name};
use crate::text::{digits, parse_number};
use crate::widgets::icons::{self, Icon};
use crate::{theme, widgets};

/// In a bar with less room, the settings are in a menu.
const ROOM_FOR_SETTINGS: f32 = 520.0;

/// For a bar that is laid out from the right.
pub fn show(ui: &mut Ui, editor: &mut Editor, view: ViewId) {
    ui.spacing_mut().item_spacing.x = theme::GAP;
    let has_room = ui.available_width() >= ROOM_FOR_SETTINGS;
    let mut intents = vec![
        maximize(ui, editor, view),
        bookmarks::menu(ui, editor, view),
    ];
    if has_room {
        intents.extend(settings(ui, editor, view));
    } else {
        let label = format!("{} settings", view.title());
        let button = icons::add_button(ui, Icon::More, &label, theme::TEXT_WEAK);
        let menu =
            Popup::from_toggle_button_response(&button.on_hover_text("Settings of this view"));
        (menu.close_behavior(PopupCloseBehavior::CloseOnClickOutside))
            .show(|ui| ui.horizontal(|ui| intents.extend(settings(ui, editor, view))));
    }
    intents.push(direction(ui, editor, view));
    if let hidden @ 1.. = editor.world.hidden.all().len() {
        let button = ui.add(widgets::button(format!("{} hidden", digits(hidden))));
        let button = button.on_hover_text("Hidden for you alone. Click to show all.");
        intents.push(button.clicked().then(|| Intent::run(SHOW_ALL)));
    }
    editor.apply(intents.into_iter().flatten());
}

/// How a view draws the world.
fn settings(ui: &mut Ui, editor: &Editor, view: ViewId) -> Vec<Option<Intent>> {
    let exposure = exposure(ui, editor, view);
    [exposure]
        .into_iter()
        .chain(super::shading::controls(ui, editor, view))
        .collect()
}

fn maximize(ui: &mut Ui, cx: &Context, view: ViewId) -> Option<Intent> {
    let (verb, color) = match cx.layout.maximized {
        Some(_) => ("Restore", theme::ACCENT),
        None => ("Maximise", theme::TEXT_WEAK),
    };
    let label = format!("{verb} the {}", view.title().to_lowercase());
    let button = icons::add_button(ui, Icon::Maximize, &label, color);
    let key = (MAXIMIZE.shortcut(cx)).map(|key| format!("  ({})", key_name(ui, key)));
    let button = button.on_hover_text(label + &key.unwrap_or_default());
    (button.clicked()).then(|| Intent::new(move |cx| arrangement::maximize(cx, view)))
}

fn direction(ui: &mut Ui, editor: &Editor, view: ViewId) -> Option<Intent> {
    let (now, mut chosen) = (editor.views.camera(view).mode, None);
    let combo = widgets::combo(view, RichText::new(now.title()).small());
    let shown = combo.width(0.0).show_ui(ui, |ui| {
        ui.set_min_width(130.0);
        for mode in ViewMode::ALL {
            let key = LOOK[mode as usize].shortcut(editor);
            let key = key.map_or(String::new(), |key| key_name(ui, key));
            let button = Button::selectable(mode == now, mode.title()).shortcut_text(key);
            if ui.add(button).clicked() {
                chosen = Some(Intent::new(move |cx| {
                    cx.enter_view(view);
                    look(cx, view, mode);
                }));
            }
        }
    });
    (shown.response).accessible_name(format!("{} direction", view.title()));
    chosen
}

fn exposure(ui: &mut Ui, editor: &Editor, view: ViewId) -> Option<Intent> {
    let camera = editor.views.camera(view).camera();
    let (mut stops, is_auto) = (camera.exposure, camera.auto_exposure);
    ui.style_mut().drag_value_text_style = egui::TextStyle::Small;
    let drag = (DragValue::new(&mut stops).range(EXPOSURES).speed(0.02))
        .fixed_decimals(1)
        .suffix(" EV")
        .update_while_editing(false)
        .custom_parser(|text| parse_number(text, "EV"));
    let drag = (ui.add(drag))
        .accessible_name(format!("{} exposure", view.title()))
        .on_hover_text("Exposure of this view, in stops. Drag, or click and type.");
    let auto = (ui.add(widgets::button("Auto").selected(is_auto)))
        .accessible_name(format!("{} automatic exposure", view.title()))
        .on_hover_text("Expose for what is in sight. The stops are added to that.");
    let toggle = move |cx: &mut Context| cx.enter_view(view).auto_exposure = !is_auto;
    let expose = move |cx: &mut Context| cx.enter_view(view).set_exposure(stops);
    (auto.clicked().then(|| Intent::new(toggle))).or(drag.changed().then(|| Intent::new(expose)))
}
