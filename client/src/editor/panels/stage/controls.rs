//! The controls in a view's tab bar.

use egui::{Button, ComboBox, DragValue, RichText, Ui};

use crate::editor::actions::{Action, StageAction, key_name};
use crate::editor::model::inspector::parse_number;
use crate::editor::model::stage::ViewId;
use crate::editor::model::stage::camera::{EXPOSURES, Lens};
use crate::editor::model::status::digits;
use crate::editor::panels::widgets;
use crate::editor::state::{Editor, Intent, StageIntent};
use crate::editor::theme;

/// For a bar that is laid out from the right.
pub fn show(ui: &mut Ui, editor: &mut Editor, view: ViewId) {
    ui.spacing_mut().item_spacing.x = theme::GAP;
    let chosen = [exposure(ui, editor, view), lens(ui, editor, view)];
    let mut intents: Vec<_> = chosen.into_iter().flatten().map(Intent::Stage).collect();
    if let hidden @ 1.. = editor.stage.hidden.all().len() {
        let button = ui.add(widgets::button(format!("{} hidden", digits(hidden))));
        if button
            .on_hover_text("Hidden for you alone. Click to show all.")
            .clicked()
        {
            intents.push(Intent::Run(Action::Stage(StageAction::ShowAll)));
        }
    }
    editor.apply(intents);
}

fn lens(ui: &mut Ui, editor: &Editor, view: ViewId) -> Option<StageIntent> {
    let (now, mut chosen) = (editor.stage.camera(view).lens, None);
    let combo = ComboBox::from_id_salt(view).selected_text(RichText::new(now.title()).small());
    let shown = combo
        .width(0.0)
        .icon(widgets::combo_arrow)
        .show_ui(ui, |ui| {
            ui.set_min_width(130.0);
            for lens in Lens::ALL {
                let key = Action::Stage(StageAction::Look(lens)).shortcut();
                let key = key.map_or(String::new(), |it| key_name(ui, it));
                let button = Button::selectable(lens == now, lens.title()).shortcut_text(key);
                if ui.add(button).clicked() {
                    chosen = Some(StageIntent::Look(view, lens));
                }
            }
        });
    (shown.response).accessible_name(format!("{} direction", view.title()));
    chosen
}

fn exposure(ui: &mut Ui, editor: &Editor, view: ViewId) -> Option<StageIntent> {
    let camera = editor.stage.camera(view).camera();
    let (mut stops, is_auto) = (camera.exposure, camera.auto_exposure);
    ui.style_mut().drag_value_text_style = egui::TextStyle::Small;
    let drag = (DragValue::new(&mut stops).range(EXPOSURES).speed(0.02))
        .fixed_decimals(1)
        .suffix(" EV")
        .update_while_editing(false)
        .custom_parser(|text| parse_number(text, "EV"));
    let drag = (ui
        .add(drag)
        .accessible_name(format!("{} exposure", view.title())))
    .on_hover_text("Exposure of this view, in stops. Drag, or click and type.");
    let auto = (ui.add(widgets::button("Auto").selected(is_auto)))
        .accessible_name(format!("{} automatic exposure", view.title()))
        .on_hover_text("Expose for what is in sight. The stops are added to that.");
    let toggled = auto
        .clicked()
        .then_some(StageIntent::AutoExpose(view, !is_auto));
    toggled.or(drag.changed().then_some(StageIntent::Expose(view, stops)))
}
