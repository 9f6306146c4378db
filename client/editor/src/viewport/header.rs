//! The controls in a view's tab bar.

use egui::{Button, DragValue, RichText, Ui};
use jarvig_view::{EXPOSURES, ViewId, ViewMode};

use super::actions::{LOOK, SHOW_ALL, look};
use crate::framework::{Context, Editor, Intent, key_name};
use crate::text::{digits, parse_number};
use crate::{theme, widgets};

/// For a bar that is laid out from the right.
pub fn show(ui: &mut Ui, editor: &mut Editor, view: ViewId) {
    ui.spacing_mut().item_spacing.x = theme::GAP;
    let chosen = [exposure(ui, editor, view), direction(ui, editor, view)];
    let mut intents: Vec<_> = chosen.into_iter().flatten().collect();
    if let hidden @ 1.. = editor.world.hidden.all().len() {
        let button = ui.add(widgets::button(format!("{} hidden", digits(hidden))));
        let button = button.on_hover_text("Hidden for you alone. Click to show all.");
        intents.extend(button.clicked().then(|| Intent::run(SHOW_ALL)));
    }
    editor.apply(intents);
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
