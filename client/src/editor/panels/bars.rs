//! The menu bar, the status bar, and the question on leaving with edits unsaved.

use egui::{Atom, AtomExt, Button, Color32, Frame, Label, Margin, MenuBar, Ui, vec2};
use jarvig_protocol::printable;

use super::widgets::{self, small};
use crate::editor::actions::{Entry, MENUS, Menu};
use crate::editor::graphics::Viewports;
use crate::editor::model::status::{Health, count};
use crate::editor::state::{Editor, Intent, Leaving};
use crate::editor::theme;

fn bar(ui: &mut Ui, layout: egui::Layout) -> Ui {
    let rect = ui.max_rect().shrink2(vec2(theme::PADDING, 0.0));
    widgets::strip(ui, rect, layout)
}

pub fn menu(ui: &mut Ui, editor: &mut Editor) {
    let mut intents = Vec::new();
    let mut right = bar(ui, widgets::from_right());
    if let Some(user) = editor.link.user() {
        let who = match user.role.to_string() {
            role if role == user.name => role,
            role => format!("{} ({role})", printable(&user.name)),
        };
        right.label(small(who).color(theme::colleague(&user.name)));
        right.label(small(format!("{}  ·", editor.world_name)));
    }
    if editor.is_viewer() {
        let badge = Frame::NONE.fill(theme::ACCENT_FILL_WEAK);
        let badge = (badge.corner_radius(theme::RADIUS)).outer_margin(Margin::symmetric(0, 6));
        badge
            .inner_margin(Margin::symmetric(8, 0))
            .show(&mut right, |ui| {
                (ui.label(small("View only").color(theme::TEXT_STRONG)))
                    .on_hover_text("Your invite lets you look and read history, but not edit.");
            });
    }
    super::stage::chips(&mut right, editor);
    let mut left = bar(ui, widgets::from_left());
    left.label(
        widgets::title("JARVIG")
            .color(theme::ACCENT)
            .extra_letter_spacing(1.2),
    );
    left.add_space(theme::GAP);
    MenuBar::new().ui(&mut left, |ui| {
        ui.spacing_mut().button_padding.x = 2.0 * theme::GAP;
        ui.spacing_mut().item_spacing.x = 0.0;
        for Menu(title, groups) in MENUS {
            ui.menu_button(*title, |ui| {
                ui.set_min_width(280.0);
                for (index, group) in groups.iter().filter(|it| !it.is_empty()).enumerate() {
                    if index > 0 {
                        ui.separator();
                    }
                    intents.extend(group.iter().filter_map(|entry| item(ui, editor, entry)));
                }
            });
        }
    });
    editor.apply(intents);
}

fn item(ui: &mut Ui, editor: &Editor, entry: &Entry) -> Option<Intent> {
    let tick = Atom::default().atom_size(vec2(14.0, 14.0));
    let mut button = Button::new((tick, entry.label));
    if let Some(shortcut) = &entry.shortcut {
        button = button.shortcut_text(ui.format_shortcut(shortcut));
    }
    let response = ui.add_enabled(editor.can_run(entry.action), button);
    if editor.is_on(entry.action) == Some(true) {
        let at = response.rect.left_center() + vec2(8.0, 0.0);
        let points = [vec2(-4.0, 0.0), vec2(-1.0, 3.0), vec2(4.0, -3.5)].map(|it| at + it);
        ui.painter().line(points.into(), (1.5, theme::ACCENT));
    }
    response.clicked().then_some(Intent::Run(entry.action))
}

pub fn health_color(health: Health) -> Color32 {
    match health {
        Health::Good => theme::GOOD,
        Health::Busy => theme::ACCENT,
        Health::Slow => theme::WARNING,
        Health::Bad => theme::ERROR,
    }
}

pub fn status(ui: &mut Ui, editor: &Editor, viewports: &dyn Viewports) {
    let mut ui = bar(ui, widgets::from_right());
    if editor.has_world {
        let mut facts = vec![format!("Revision {}", editor.link.revision())];
        match editor.selection.entities().len() {
            0 => {}
            selected => facts.insert(0, format!("{selected} selected")),
        }
        match viewports.assets_pending() {
            0 => {}
            assets => facts.insert(0, format!("Loading {}", count(assets, "asset", "assets"))),
        }
        ui.label(small(facts.join("  ·  ")));
    }
    ui.with_layout(widgets::from_left(), |ui| {
        let status = editor.link.status();
        let (headline, health) = status.headline();
        widgets::dot(ui, health_color(health));
        ui.label(small(headline).color(theme::TEXT));
        ui.add(Label::new(small(status.detail())).truncate());
    });
}

/// While edits that are on no disk keep the user from leaving, offers to stay or to go at once.
pub fn leaving(ui: &mut Ui, editor: &mut Editor) {
    if editor.leaving != Leaving::WhenSaved {
        return;
    }
    let status = editor.link.status();
    let title = count(status.pending, "edit is", "edits are") + " not saved yet";
    let text = match status.has_ended() {
        true => "The server no longer takes edits from this editor.",
        false => "The editor closes as soon as the server has confirmed everything.",
    };
    let choice = widgets::question(ui, &title, text, ["Keep working", "Quit anyway"]);
    editor.apply(choice.map(|go| Intent::Leave(if go { Leaving::Now } else { Leaving::No })));
}
