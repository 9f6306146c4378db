//! The dialog that asks what to call a prefab of several entities, which have no one name.

use egui::{Button, Id, Key, Ui};

use super::Creator;
use crate::framework::{Editor, Intent};
use crate::theme;
use crate::widgets::{self, keys};

const WIDTH: f32 = 280.0;

#[derive(Clone)]
pub struct NameDialog {
    name: String,
    is_ready: bool,
}

impl NameDialog {
    pub fn new(proposal: String) -> Self {
        Self {
            name: proposal,
            is_ready: false,
        }
    }
}

pub fn show(ui: &mut Ui, editor: &mut Editor) {
    let Some(mut dialog) = editor.get::<Creator>().prefab_name.clone() else {
        return;
    };
    let shown = widgets::dialog(ui, "name a prefab").show(ui, |ui| {
        ui.set_width(WIDTH);
        ui.spacing_mut().item_spacing.y = 2.0 * theme::GAP;
        ui.label(widgets::title("Name the prefab"));
        let id = Id::unique("prefab name");
        if !dialog.is_ready {
            dialog.is_ready = widgets::start_in_field(ui, id, &dialog.name);
        }
        let field = widgets::search_field(ui, id, &mut dialog.name, WIDTH, "Prefab name");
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
            creator.make_prefab_called(cx, dialog.name.trim());
        }
        creator.prefab_name = is_open.then_some(dialog);
    });
    editor.apply([if is_open { keep.quiet() } else { keep }]);
}
