//! The dialog that asks what to call a prefab of several entities, which have no one name.

use egui::{Button, Id, Key, Ui};

use super::Creator;
use crate::framework::{Context, Editor, Intent, UiRequest};
use crate::theme;
use crate::widgets::{self, keys};

const WIDTH: f32 = 280.0;

fn field_id() -> Id {
    Id::unique("prefab name")
}

impl Creator {
    pub(super) fn ask_prefab_name(&mut self, cx: &mut Context, proposal: String) {
        cx.request_ui(UiRequest::FocusField(field_id(), proposal.clone()));
        self.prefab_name = Some(proposal);
    }
}

pub fn show(ui: &mut Ui, editor: &mut Editor) {
    let Some(mut name) = editor.get::<Creator>().prefab_name.clone() else {
        return;
    };
    let shown = widgets::dialog(ui, "name a prefab").show(ui, |ui| {
        ui.set_width(WIDTH);
        ui.spacing_mut().item_spacing.y = 2.0 * theme::GAP;
        ui.label(widgets::title("Name the prefab"));
        let field = widgets::search_field(ui, field_id(), &mut name, WIDTH, "Prefab name");
        let is_entered = field.lost_focus() && keys::is_pressed(ui, Key::Enter);
        let buttons = ui.horizontal(|ui| {
            let create = ui.add(Button::new("Make it").fill(theme::ACCENT_FILL));
            if ui.button("Cancel").clicked() {
                ui.close();
            }
            create.clicked()
        });
        is_entered || buttons.inner
    });
    let (is_accepted, is_open) = (shown.inner, !(shown.inner || shown.should_close()));
    let keep = Intent::with(move |creator: &mut Creator, cx| {
        if is_accepted {
            creator.make_prefab_called(cx, name.trim());
        }
        creator.prefab_name = is_open.then_some(name);
    });
    editor.apply([if is_open { keep.quiet() } else { keep }]);
}
