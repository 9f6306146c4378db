//! The window's content. Panels draw the editor and hand it intents; they decide nothing.

mod banners;
mod bars;
mod color;
mod content;
mod dock;
mod fields;
mod help;
mod history;
pub mod icons;
mod inspector;
mod list;
mod log;
mod menus;
mod outliner;
mod palette;
mod stage;
pub mod widgets;

use egui::{CentralPanel, Frame, Panel, Ui};

use super::graphics::Viewports;
use super::layout::Pane;
use super::state::{Dialog, Editor, Intent, Wish};
use super::{input, theme};

/// The width that the toolbar is sure of.
const TOOLBAR_ROOM: f32 = 980.0;

/// Draws one frame, and asks for another only if one is needed.
pub fn show(ui: &mut Ui, editor: &mut Editor, viewports: &mut dyn Viewports) {
    let entered = grant_wishes(ui, editor);
    // The window is cleared to the panels' colour: without a GPU, each layer of fill is slow.
    let backdrop = Frame::NONE.fill(theme::BACKDROP);
    let menu = Panel::top("menu").frame(backdrop).exact_size(theme::BAR);
    (menu.show_separator_line(false)).show(ui, |ui| bars::menu(ui, editor));
    let tools = Panel::top("tools").frame(backdrop);
    (tools.exact_size(theme::stage::TOOLBAR)).show(ui, |ui| toolbar(ui, editor));
    let status = Panel::bottom("status").frame(backdrop);
    (status.exact_size(theme::STATUS_BAR)).show(ui, |ui| bars::status(ui, editor, viewports));
    CentralPanel::no_frame().show(ui, |ui| dock::show(ui, editor, viewports, entered));

    history::confirmation(ui, editor);
    content::floating(ui, editor);
    bars::leaving(ui, editor);
    match editor.dialog.clone() {
        Some(Dialog::Palette { query, current }) => palette::show(ui, editor, query, current),
        Some(Dialog::Help) => help::show(ui, editor),
        None => {}
    }

    editor.apply(shortcuts(ui, editor));
    if let Some(text) = editor.take_copied() {
        ui.copy_text(text);
    }
    if let Some(delay) = editor.next_frame_in() {
        ui.request_repaint_after(delay);
    }
}

/// Fills a menu with what can be done to the selection.
pub fn entity_menu(ui: &mut Ui, editor: &mut Editor) {
    editor.apply(menus::for_entities(ui, editor));
}

/// The tools begin where the viewport does, if they fit there.
fn toolbar(ui: &mut Ui, editor: &mut Editor) {
    let strip = ui.max_rect();
    let left = (editor.layout.rect(Pane::Viewport)).map_or(0.0, |it| it.left() - theme::PADDING);
    let left = left.min(strip.right() - TOOLBAR_ROOM).max(strip.left());
    let layout = *ui.layout();
    stage::toolbar(
        &mut widgets::strip(ui, strip.with_min_x(left), layout),
        editor,
    );
}

/// Does what only the toolkit can. Returns the panel that is to take the keyboard.
fn grant_wishes(ui: &Ui, editor: &mut Editor) -> Option<Pane> {
    let mut entered = None;
    while !editor.wishes.is_empty() {
        let is_behind_modal = ui.memory(|memory| memory.top_modal_layer().is_some());
        if is_behind_modal && matches!(editor.wishes[0], Wish::Run(_)) {
            ui.request_repaint();
            break;
        }
        match editor.wishes.remove(0) {
            Wish::Run(action) => editor.apply([Intent::Run(action)]),
            Wish::Paste => input::request_paste(ui),
            Wish::Search => outliner::focus_search(ui, editor),
            Wish::Rename => outliner::focus_name(ui, editor),
            Wish::Keyboard(pane) => {
                ui.memory_mut(|memory| memory.stop_text_input());
                entered = Some(pane);
            }
        }
    }
    entered
}

fn shortcuts(ui: &Ui, editor: &Editor) -> Vec<Intent> {
    let views = [Pane::Viewport, Pane::SideView].map(|it| editor.layout.rect(it));
    let points_at_view = views
        .iter()
        .flatten()
        .any(|it| ui.rect_contains_pointer(*it));
    // Arrows and Space belong to a control that has the keyboard.
    let has_rows = editor.is_in(Pane::Outliner)
        && editor.layout.shows(Pane::Outliner)
        && ui.memory(|memory| memory.focused().is_none());
    let in_panel =
        |held, key| outliner::keys(editor, held, key, points_at_view).filter(|_| has_rows);
    input::shortcuts(ui, &editor.preferences, in_panel)
}
