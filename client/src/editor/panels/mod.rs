//! The window's content. Panels draw the editor and hand it intents; they decide nothing.

mod banners;
mod bars;
mod color;
mod content;
mod fields;
mod history;
mod inspector;
mod list;
mod log;
mod outliner;
mod stage;
mod widgets;

use egui::{CentralPanel, Frame, Panel, Ui};

use super::graphics::Viewports;
use super::model::stage::ViewId;
use super::state::{Editor, Intent};
use super::{input, theme};

/// Draws one frame, and asks for another only if one is needed.
pub fn show(ui: &mut Ui, editor: &mut Editor, viewports: &mut dyn Viewports) {
    // The window is cleared to the panels' colour: without a GPU, each layer of fill is slow.
    let panel = Frame::NONE;
    let backdrop = Frame::NONE.fill(theme::BACKDROP);
    let widest = ui.available_width() * 0.38;

    (Panel::top("menu").frame(backdrop).exact_size(theme::BAR))
        .show(ui, |ui| bars::menu(ui, editor));
    (Panel::bottom("status")
        .frame(backdrop)
        .exact_size(theme::STATUS_BAR))
    .show(ui, |ui| bars::status(ui, editor, viewports));
    // The inspector comes first, so that what was typed is in before the selection can change.
    (Panel::right("inspector").frame(panel).resizable(true))
        .default_size(theme::INSPECTOR_WIDTH)
        .size_range(280.0..=widest.max(280.0))
        .show(ui, |ui| inspector::show(ui, editor, viewports));
    (Panel::left("outliner").frame(panel).resizable(true))
        .default_size(theme::OUTLINER_WIDTH)
        .size_range(200.0..=widest.max(200.0))
        .show(ui, |ui| left_column(ui, editor));
    if editor.shown.log {
        (Panel::bottom("log").frame(panel).resizable(true))
            .default_size(theme::LOG_HEIGHT)
            .size_range(70.0..=(ui.available_height() * 0.6).max(70.0))
            .show(ui, |ui| log::show(ui, editor));
    }
    (Panel::top("tools").frame(panel))
        .exact_size(theme::stage::TOOLBAR)
        .show(ui, |ui| stage::toolbar(ui, editor));
    if editor.shown.side_view {
        let width = ui.available_width();
        (Panel::right("side view").frame(panel).resizable(true))
            .default_size(width * 0.42)
            .size_range(width * 0.25..=width * 0.75)
            .show(ui, |ui| stage::view(ui, editor, viewports, ViewId::Side));
    }
    CentralPanel::no_frame().show(ui, |ui| {
        stage::view(ui, editor, viewports, ViewId::Main);
    });
    history::confirmation(ui, editor);
    bars::leaving(ui, editor);

    editor.apply(input::shortcuts(ui).into_iter().map(Intent::Run));
    if let Some(delay) = editor.next_frame_in() {
        ui.request_repaint_after(delay);
    }
}

fn left_column(ui: &mut Ui, editor: &mut Editor) {
    if editor.shown.history {
        let height = ui.available_height();
        (Panel::bottom("history").frame(Frame::NONE).resizable(true))
            .default_size(theme::HISTORY_HEIGHT)
            .size_range(height * 0.2..=height * 0.8)
            .show(ui, |ui| history::show(ui, editor));
    }
    CentralPanel::no_frame().show(ui, |ui| outliner::show(ui, editor));
}
