//! Being inside an instance, and the mode in which changes to one go to its prefab.

use egui::{Align2, Id, Label, RichText, Ui};
use jarvig_protocol::{AssetUuid, EntityUuid, excerpt};
use jarvig_view::ViewId;

use super::commands::{selected_instances, with_instances};
use crate::framework::{
    Context, Editor, Feature, Intent, PickMode, PlayState, ViewPainter, set_if_changed,
};
use crate::{theme, widgets};

/// The most entities of the edited instance that are kept from being dimmed.
const UNDIMMED: usize = 200_000;

#[derive(Default)]
pub struct PrefabEditing {
    /// The instance that is left undimmed, with the versions of the rows and of what they draw.
    undimmed: Option<(EntityUuid, [u64; 2])>,
}

/// From now on, what is done to this instance is done to its prefab.
pub fn edit_instance(cx: &mut Context, root: EntityUuid) {
    cx.world.edited_instance = Some(root);
    let mut parts = cx.selection.entities().to_vec();
    parts.retain(|entity| cx.scene().root_of_part(*entity) == Some(root));
    cx.selection.replace(parts);
    cx.world.hierarchy.reveal(root);
    cx.world.hierarchy.set_expanded(Some(root).into(), true);
}

/// Edits a prefab through an instance of it that is selected, or else goes to one.
pub fn edit_prefab(cx: &mut Context, prefab: AssetUuid) {
    let mut selected = selected_instances(cx).into_iter();
    if let Some(root) = selected.rfind(|root| cx.scene().prefab_of(*root) == Some(prefab)) {
        return edit_instance(cx, root);
    }
    with_instances(cx, prefab, 1, |cx, roots| {
        cx.select_and_reveal(roots);
        cx.frame_selection();
        if let Some(root) = cx.selection.primary() {
            edit_instance(cx, root);
        }
    });
}

/// Leaves the instance that the user is inside, and selects it.
pub(super) fn stop(cx: &mut Context) {
    let root = cx.entered_instance();
    cx.world.edited_instance = None;
    cx.pick(root.into_iter().collect(), PickMode::Replace);
}

impl Feature for PrefabEditing {
    fn update(&mut self, cx: &mut Context) {
        let can_go_on =
            |root: &_| cx.play == PlayState::Off && cx.scene().prefab_of(*root).is_some();
        let edited = cx.world.edited_instance.filter(can_go_on);
        cx.world.edited_instance = edited;
        let versions = [cx.world.hierarchy.version(), cx.world.index.version()];
        if set_if_changed(&mut self.undimmed, edited.map(|root| (root, versions))) {
            let undimmed = edited.map(|root| cx.scene().instances_under(&[root], UNDIMMED));
            let extras = &mut cx.views.extras;
            extras.version += u64::from(set_if_changed(&mut extras.undimmed, undimmed));
        }
    }

    /// While a prefab is being edited, Escape first deselects as it always does.
    fn is_in_mode(&self, cx: &Context) -> bool {
        match cx.world.edited_instance {
            Some(_) => !cx.has_selection() && cx.is_using_default_tool(),
            None => cx.entered_instance().is_some() && cx.is_using_default_tool(),
        }
    }

    fn escape(&mut self, cx: &mut Context) {
        stop(cx);
    }

    fn caption(&self, cx: &Context, _: ViewId) -> Option<String> {
        let is_inside = cx.world.edited_instance.is_none() && self.is_in_mode(cx) && cx.can_edit();
        let name = cx.describe(&[cx.entered_instance().filter(|_| is_inside)?]);
        Some(format!(
            "Inside {name}  ·  changes are overrides  ·  Escape leaves"
        ))
    }
}

/// Frames a view while a prefab is being edited, and names that.
pub(super) fn bar(ui: &Ui, editor: &mut Editor, painter: &ViewPainter) {
    let edited = editor.world.edited_instance;
    let Some(name) = edited.and_then(|root| editor.scene().prefab_label(root)) else {
        return;
    };
    widgets::outline(ui, painter.rect, 2.0, theme::PREFAB);
    if painter.view != editor.views.active {
        return;
    }
    let (id, mut is_done) = (Id::unique("edited prefab"), false);
    // Under the line where captions show.
    let room = painter.rect.with_min_y(painter.rect.top() + theme::BAR);
    widgets::card(ui, id, (room, Align2::CENTER_TOP), theme::PREFAB, |ui| {
        ui.horizontal(|ui| {
            let title = RichText::new(format!("Editing the prefab {}", excerpt(&name)));
            ui.add(Label::new(title.color(theme::TEXT_STRONG)).extend());
            ui.add(Label::new(widgets::small("Every instance follows")).extend());
            is_done = ui
                .add(widgets::button("Done").fill(theme::ACCENT_FILL))
                .clicked();
        });
    });
    editor.apply(is_done.then(|| Intent::new(stop)));
}
