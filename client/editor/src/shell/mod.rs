//! The window's frame: its bars, the dock and the keys. It shows what features have registered.

mod bars;
mod dock;
pub mod input;
#[cfg(test)]
mod tests;

use egui::{CentralPanel, Frame, Key, Ui};

use crate::framework::{
    Action, CTRL, Context, Editor, Intent, Layout, Leaving, Menu, Pane, Registry, UiRequest,
    UiSlot, ViewRenderer,
};
use crate::{theme, widgets};

pub const QUIT: Action = Action::new("Quit", |cx| leave(cx, true)).key(CTRL, Key::Q);
const CLOSE_WORLD: Action = Action::new("Close world", |cx| leave(cx, false)).key(CTRL, Key::W);
const RESET_LAYOUT: Action = Action::new("Reset layout", |cx| {
    cx.layout = Layout::new(&cx.registry.panels)
});
const RESTART_GRAPHICS: Action =
    Action::new("Restart graphics", |cx| cx.window.restarts_graphics = true);

pub fn register(registry: &mut Registry) {
    registry.menu(Menu::File, 900, &[CLOSE_WORLD, QUIT]);
    registry.menu(Menu::Window, 300, &[RESET_LAYOUT]);
    registry.menu(Menu::Help, 200, &[RESTART_GRAPHICS]);
}

fn leave(cx: &mut Context, quits: bool) {
    (cx.window.leaving, cx.window.quits) = (Leaving::WhenSaved, quits);
}

/// Draws one frame, and asks for another only if one is needed.
pub fn show(ui: &mut Ui, editor: &mut Editor, renderer: &mut dyn ViewRenderer) {
    let entered = serve_ui_requests(ui, editor);
    // The window is cleared to the panels' colour: without a GPU, each layer of fill is slow.
    let backdrop = Frame::NONE.fill(theme::BACKDROP);
    let menu = egui::Panel::top("menu")
        .frame(backdrop)
        .exact_size(theme::BAR);
    (menu.show_separator_line(false)).show(ui, |ui| bars::menu(ui, editor));
    let tools = egui::Panel::top("tools").frame(backdrop);
    (tools.exact_size(theme::viewport::TOOLBAR)).show(ui, |ui| bars::toolbar(ui, editor));
    let status = egui::Panel::bottom("status").frame(backdrop);
    (status.exact_size(theme::STATUS_BAR)).show(ui, |ui| bars::status(ui, editor, renderer));
    CentralPanel::no_frame().show(ui, |ui| dock::show(ui, editor, renderer, entered));

    show_slot(ui, editor, UiSlot::Floating);
    bars::leaving(ui, editor);
    editor.apply(input::shortcuts(ui, editor));
    show_slot(ui, editor, UiSlot::EndOfFrame);
    if let Some(delay) = editor.next_frame_in() {
        ui.request_repaint_after(delay);
    }
}

fn show_slot(ui: &mut Ui, editor: &mut Editor, slot: UiSlot) {
    let registry = editor.registry.clone();
    registry.ui_parts(slot).for_each(|show| show(ui, editor));
}

/// Does what only the toolkit can. Returns the panel that is to take the keyboard.
fn serve_ui_requests(ui: &Ui, editor: &mut Editor) -> Option<Pane> {
    let mut entered = None;
    let is_behind_modal = ui.memory(|memory| memory.top_modal_layer().is_some());
    let is_due =
        |request: &mut UiRequest| !(is_behind_modal && matches!(request, UiRequest::Run(_)));
    while let Some(request) = editor.context_mut().window.ui_requests.pop_front_if(is_due) {
        match request {
            UiRequest::Run(action) => editor.apply([Intent::run(action)]),
            UiRequest::Call(call) => call(ui),
            UiRequest::FocusField(id, text) => {
                widgets::select_all(ui, id, &text);
                ui.memory_mut(|memory| memory.request_focus(id));
            }
            UiRequest::FocusPanel(pane) => {
                ui.memory_mut(|memory| memory.stop_text_input());
                entered = Some(pane);
            }
        }
    }
    if !editor.window.ui_requests.is_empty() {
        ui.request_repaint();
    }
    entered
}
