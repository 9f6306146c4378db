//! The menu bar, the toolbar, the status bar, and the question on leaving with work unsaved.

use egui::{Frame, Label, Margin, ScrollArea, Ui, vec2};
use jarvig_protocol::printable;

use super::show_slot;
use crate::framework::{
    Context, Editor, Feature, Intent, Leaving, Menu, Pane, UiSlot, ViewRenderer, controls,
};
use crate::text::{count, digits};
use crate::theme;
use crate::widgets::{self, small};

/// The width that the toolbar is sure of: all the tools, and the options of one.
const TOOLBAR_ROOM: f32 = 1280.0;

fn bar(ui: &mut Ui, layout: egui::Layout) -> Ui {
    let rect = ui.max_rect().shrink2(vec2(theme::PADDING, 0.0));
    widgets::strip(ui, rect, layout)
}

pub fn menu(ui: &mut Ui, editor: &mut Editor) {
    let mut right = bar(ui, widgets::from_right());
    if let Some(user) = editor.replica().user() {
        let who = match user.role.to_string() {
            role if role == user.name => role,
            role => format!("{} ({role})", printable(&user.name)),
        };
        right.label(small(who).color(theme::colleague(&user.name)));
        right.label(small(format!("{}  ·", editor.title())));
    }
    if editor.is_viewer() {
        let badge = (Frame::NONE.fill(theme::ACCENT_FILL_WEAK))
            .corner_radius(theme::RADIUS)
            .outer_margin(Margin::symmetric(0, 6))
            .inner_margin(Margin::symmetric(8, 0));
        badge.show(&mut right, |ui| {
            (ui.label(small("View only").color(theme::TEXT_STRONG)))
                .on_hover_text("Your invite lets you look and read history, but not edit.");
        });
    }
    show_slot(&mut right, editor, UiSlot::MenuBar);
    let mut left = bar(ui, widgets::from_left());
    let name = widgets::title("JARVIG").color(theme::ACCENT);
    left.label(name.extra_letter_spacing(1.2));
    left.add_space(theme::GAP);
    egui::MenuBar::new().ui(&mut left, |ui| {
        ui.spacing_mut().button_padding.x = 2.0 * theme::GAP;
        ui.spacing_mut().item_spacing.x = 0.0;
        for menu in Menu::BAR {
            ui.menu_button(menu.title(), |ui| {
                editor.apply(controls::menu(ui, editor, menu))
            });
        }
    });
}

/// The tools begin where the viewport does, if they fit there.
pub fn toolbar(ui: &mut Ui, editor: &mut Editor) {
    let strip = ui.max_rect();
    let left =
        (editor.layout.rect(Pane::VIEWPORT)).map_or(0.0, |view| view.left() - theme::PADDING);
    let left = left.min(strip.right() - TOOLBAR_ROOM).max(strip.left());
    let rect = strip.with_min_x(left).shrink2(vec2(2.0 * theme::GAP, 0.0));
    let mut ui = widgets::strip(ui, rect, widgets::from_left());
    ui.spacing_mut().item_spacing.x = 2.0;
    ui.spacing_mut().button_padding.x = 6.0;
    let area = ScrollArea::horizontal().id_salt("tools");
    area.show(&mut ui, |ui| {
        show_slot(ui, editor, UiSlot::Toolbar);
        if !editor.is_playing() {
            let buttons = (editor.tools()).flat_map(|(tool, _)| tool.buttons(editor, ui));
            let mut intents: Vec<_> = buttons.collect();
            widgets::divider(ui);
            if let Some(tool) = editor.tool() {
                intents.extend(tool.options(editor, ui));
            }
            editor.apply(intents);
        }
    });
}

pub fn status(ui: &mut Ui, editor: &Editor, renderer: &dyn ViewRenderer) {
    let mut ui = bar(ui, widgets::from_right());
    if editor.world.is_loaded {
        let activities = editor.features().filter_map(Feature::activity);
        let mut facts: Vec<_> = activities.map(String::from).collect();
        if let objects @ 1.. = renderer.progress().instances_pending {
            facts.push(format!("Loading {}", count(objects, "object", "objects")));
        }
        if let assets @ 1.. = renderer.progress().assets_pending {
            facts.push(format!("Loading {}", count(assets, "asset", "assets")));
        }
        if let selected @ 1.. = editor.selection.entities().len() {
            facts.push(format!("{} selected", digits(selected)));
        }
        facts.push(format!("Revision {}", editor.replica().revision()));
        ui.label(small(facts.join("  ·  ")));
    }
    ui.with_layout(widgets::from_left(), |ui| {
        let status = editor.status();
        let (headline, health) = status.headline();
        widgets::dot(ui, controls::health_color(health));
        ui.label(small(headline).color(theme::TEXT));
        ui.add(Label::new(small(status.detail())).truncate());
    });
}

/// While work that would be lost keeps the user from leaving, offers to stay or to go at once.
pub fn leaving(ui: &mut Ui, editor: &mut Editor) {
    if editor.window.leaving != Leaving::WhenSaved {
        return;
    }
    let status = editor.status();
    let (title, text) = match editor.unfinished_work() {
        Some(work) => (
            format!("{work} is not finished"),
            "The world closes when that is done. Leaving now abandons it.",
        ),
        None => (
            count(status.pending, "edit is", "edits are") + " not saved yet",
            match status.has_ended() {
                true => "The server no longer takes edits from this editor.",
                false => "The world closes as soon as the server has confirmed everything.",
            },
        ),
    };
    let verb = if editor.window.quits { "Quit" } else { "Close" };
    let answers = ["Keep working", &format!("{verb} anyway")];
    match widgets::question(ui, &title, text, answers) {
        Some(true) => editor.leave_now(),
        Some(false) => editor.apply([Intent::new(Context::cancel_leaving)]),
        None => {}
    }
}
