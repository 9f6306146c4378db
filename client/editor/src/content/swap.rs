//! The dialog that chooses another prefab for the selected instances.

use egui::{Id, Ui};
use jarvig_protocol::AssetKind;

use super::picker::list;
use super::{AssetChoice, ContentBrowser};
use crate::framework::{Action, Editor, Intent};
use crate::widgets::icons::{self, Icon};
use crate::{prefabs, theme, widgets};

pub const SWAP: Action = Action::edit("Swap prefab…", |cx| {
    cx.with(|browser: &mut ContentBrowser, _| browser.is_swapping = true)
})
.moves_keyboard()
.when(prefabs::has_instance);

pub fn show(ui: &mut Ui, editor: &mut Editor) {
    let browser = editor.get::<ContentBrowser>();
    if !browser.is_swapping {
        return;
    }
    let id = Id::unique("swap prefab search");
    let root = (editor.selection.primary()).and_then(|entity| editor.scene().instance_root(entity));
    let choice = AssetChoice {
        name: "Prefab",
        kind: Some(AssetKind::Prefab),
        text: Default::default(),
        current: root.and_then(|root| editor.scene().prefab_of(root)),
        none: None,
    };
    let shown = widgets::dialog(ui, "swap prefab").show(ui, |ui| {
        ui.set_width(320.0);
        ui.label(widgets::title("Swap for another prefab"));
        list(ui, id, &choice, &browser.library, |ui, rect, _| {
            icons::paint(ui.painter(), rect.center(), Icon::Prefab, theme::PREFAB)
        })
    });
    if shown.inner.is_some() || shown.should_close() || root.is_none() {
        ui.data_mut(|data| data.remove::<String>(id));
        editor.apply([Intent::with(move |browser: &mut ContentBrowser, cx| {
            browser.is_swapping = false;
            if let Some(prefab) = shown.inner.flatten() {
                prefabs::swap(cx, prefab);
            }
        })]);
    }
}
