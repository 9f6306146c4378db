//! The views of the world, and the controls that go with them.

mod navigation;
mod overlay;
mod view;

use egui::{Ui, vec2};
use jarvig_protocol::printable;

pub use self::view::view;
use super::widgets;
use crate::editor::actions::{Action, StageAction};
use crate::editor::state::Editor;
use crate::editor::theme;

/// Fills `ui`, which is [`theme::stage::TOOLBAR`] high.
pub fn toolbar(ui: &mut Ui, editor: &mut Editor) {
    let rect = ui.max_rect().shrink2(vec2(theme::PADDING, 0.0));
    let mut ui = widgets::strip(ui, rect, widgets::from_left());
    let frame = Action::Stage(StageAction::FrameSelection);
    editor.apply(widgets::tool(&mut ui, editor, "Frame", frame));
}

/// Who else is here, for a bar that is laid out from the right.
pub fn chips(ui: &mut Ui, editor: &mut Editor) {
    for peer in editor.link.colleagues() {
        let name = &peer.colleague.user.name;
        ui.label(widgets::small(printable(name)).color(theme::colleague(name)));
    }
}
