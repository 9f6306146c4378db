//! Controls that show the editor's actions and notices.

use egui::{Align2, Atom, AtomExt, Button, Color32, Id, Key, Label, Rect, RichText, Ui, vec2};

use super::action::{Action, key_name};
use super::context::Context;
use super::editor::Editor;
use super::feature::Feature;
use super::intent::Intent;
use super::layout::Pane;
use super::log::Level;
use super::registry::Menu;
use super::status::Health;
use crate::theme;
use crate::widgets;
use crate::widgets::icons::{self, Icon};
use crate::widgets::{keys, tool_icons};

/// The height that a notice of several lines needs.
const NOTICE_ROOM: f32 = 130.0;
/// The room for a tick before a menu's entry.
const TICK: egui::Vec2 = vec2(14.0, 14.0);

/// A menu's entries. They scroll if the window is too low for them.
pub fn menu(ui: &mut Ui, cx: &Context, menu: Menu) -> Option<Intent> {
    let area = widgets::scroll_area(ui.content_rect().height() - 2.0 * theme::BAR);
    area.show(ui, |ui| entries(ui, cx, menu)).inner
}

fn entries(ui: &mut Ui, cx: &Context, menu: Menu) -> Option<Intent> {
    ui.set_min_width(280.0);
    ui.spacing_mut().item_spacing.y = 1.0;
    let (mut intent, mut last_group) = (None, None);
    for (group, action) in cx.registry.entries(menu) {
        if last_group.replace(group).is_some_and(|last| last != group) {
            ui.separator();
        }
        let tick = Atom::default().atom_size(TICK);
        let mut button = Button::new((tick, action.label));
        if let Some(shortcut) = action.shortcut(cx) {
            button = button.shortcut_text(key_name(ui, shortcut));
        }
        let response = ui.add_enabled(action.can_run(cx), button);
        if action.is_checked(cx) {
            let at = response.rect.left_center() + vec2(10.0, 0.0);
            icons::paint(ui.painter(), at, Icon::Tick, theme::ACCENT);
        }
        if response.clicked() {
            intent = Some(Intent::run(*action));
        }
    }
    let parts = cx
        .registry
        .menu_parts
        .iter()
        .filter(|(own, _)| *own == menu);
    parts.fold(intent, |intent, (_, show)| show(ui, cx).or(intent))
}

/// One of the menu bar's menus, as an entry of another.
pub fn submenu(ui: &mut Ui, cx: &Context, inner: Menu) -> Option<Intent> {
    nested(ui, &inner.title(), |ui| menu(ui, cx, inner))
}

/// An entry of a menu that opens another.
pub fn nested(
    ui: &mut Ui,
    title: &str,
    entries: impl FnOnce(&mut Ui) -> Option<Intent>,
) -> Option<Intent> {
    let tick = Atom::default().atom_size(TICK);
    ui.menu_button((tick, title), entries).inner.flatten()
}

/// Buttons in the toolbar, each from its text, its action and its tooltip. An action's icon takes
/// the place of the text, which then heads the tooltip.
pub fn toolbar_buttons(ui: &mut Ui, cx: &Context, buttons: &[(&str, Action, &str)]) -> Vec<Intent> {
    let show = |&(text, action, about): &(&str, Action, &str)| {
        let (is_checked, can_run) = (action.is_checked(cx), action.can_run(cx));
        let with_key = |ui: &Ui, words: &str| match action.shortcut(cx) {
            Some(key) => format!("{words}  ({})", key_name(ui, key)),
            None => words.into(),
        };
        let response = match action.icon {
            Some(icon) => tool_icons::button(ui, icon, text, is_checked, can_run),
            None => {
                let button = Button::selectable(is_checked, RichText::new(text).small());
                ui.add_enabled(can_run, button)
            }
        };
        let tooltip = |ui: &mut Ui| {
            ui.set_max_width(ui.spacing().tooltip_width);
            if action.icon.is_some() {
                ui.label(widgets::title(&with_key(ui, text)));
                ui.label(about);
            } else {
                ui.label(with_key(ui, about));
            }
        };
        let response = response.on_hover_ui(tooltip).on_disabled_hover_ui(tooltip);
        response.clicked().then(|| Intent::run(action))
    };
    buttons.iter().filter_map(show).collect()
}

/// A quiet button for an action, in a title bar.
pub fn header_button(ui: &mut Ui, cx: &Context, text: &str, action: Action) -> Option<Intent> {
    let button = Button::new(RichText::new(text).small()).frame_when_inactive(false);
    let mut response = ui.add_enabled(action.can_run(cx), button);
    if let Some(shortcut) = action.shortcut(cx) {
        response = response.on_hover_text(key_name(ui, shortcut));
    }
    response.clicked().then(|| Intent::run(action))
}

/// For a field that has lost the keyboard. Escape takes its draft back, and all else commits it.
pub fn end_draft<T: Feature>(ui: &Ui, revert: fn(&mut T)) -> Intent {
    match keys::is_pressed(ui, Key::Escape) {
        true => Intent::with(move |feature, _| revert(feature)).keeping_drafts(),
        false => Intent::commit(),
    }
}

pub fn level_color(level: Level) -> Color32 {
    match level {
        Level::Info => theme::ACCENT,
        Level::Warning => theme::WARNING,
        Level::Error => theme::ERROR,
    }
}

/// The editor's notice, if it is for this panel: under the content, which ends at `content_end`,
/// or else at the foot of `rect`. A click dismisses it.
pub fn notice(ui: &Ui, editor: &mut Editor, pane: Pane, rect: Rect, content_end: f32) {
    let Some(notice) = editor.notice_in(pane) else {
        return;
    };
    let color = level_color(notice.level);
    let text = RichText::new(&notice.text).color(theme::TEXT_STRONG);
    let at = match rect.bottom() - content_end > NOTICE_ROOM {
        true => (rect.with_min_y(content_end), Align2::CENTER_TOP),
        false => (rect, Align2::CENTER_BOTTOM),
    };
    let mut accepted = None;
    let shown = widgets::card(ui, Id::unique(("notice", &notice.text)), at, color, |ui| {
        ui.add(Label::new(text).wrap());
        if let Some((text, accept)) = notice.offer.clone() {
            let button = ui.add(widgets::button(text).fill(theme::ACCENT_FILL));
            accepted = button.clicked().then(|| Intent::new(move |cx| accept(cx)));
        }
    });
    let dismiss = || Intent::new(|cx| cx.notice = None).keeping_drafts();
    editor.apply(accepted.or(shown.clicked().then(dismiss)));
}

pub fn health_color(health: Health) -> Color32 {
    match health {
        Health::Good => theme::GOOD,
        Health::Busy => theme::ACCENT,
        Health::Slow => theme::WARNING,
        Health::Bad => theme::ERROR,
    }
}
