//! The menu bar, the status bar, and the question on leaving with work unsaved.

use egui::{Color32, Frame, Label, Margin, Ui, vec2};
use jarvig_protocol::printable;

use super::widgets::{self, small};
use crate::editor::graphics::Viewports;
use crate::editor::model::status::{Health, count, digits};
use crate::editor::state::{Editor, Intent, Leaving};
use crate::editor::theme;

fn bar(ui: &mut Ui, layout: egui::Layout) -> Ui {
    let rect = ui.max_rect().shrink2(vec2(theme::PADDING, 0.0));
    widgets::strip(ui, rect, layout)
}

pub fn menu(ui: &mut Ui, editor: &mut Editor) {
    let mut right = bar(ui, widgets::from_right());
    if let Some(user) = editor.link.user() {
        let who = match user.role.to_string() {
            role if role == user.name => role,
            role => format!("{} ({role})", printable(&user.name)),
        };
        right.label(small(who).color(theme::colleague(&user.name)));
        right.label(small(format!("{}  ·", editor.title())));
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
    editor.apply(super::menus::bar(&mut left, editor));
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
            selected => facts.insert(0, format!("{} selected", digits(selected))),
        }
        match viewports.assets_pending() {
            0 => {}
            assets => facts.insert(0, format!("Loading {}", count(assets, "asset", "assets"))),
        }
        match viewports.instances_pending() {
            0 => {}
            more => facts.insert(0, format!("Loading {}", count(more, "object", "objects"))),
        }
        facts.splice(..0, editor.clipboard.activity().map(String::from));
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

/// While work that would be lost keeps the user from leaving, offers to stay or to go at once.
pub fn leaving(ui: &mut Ui, editor: &mut Editor) {
    if editor.leaving != Leaving::WhenSaved {
        return;
    }
    let status = editor.link.status();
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
    let go = if editor.quits {
        "Quit anyway"
    } else {
        "Close anyway"
    };
    let choice = widgets::question(ui, &title, text, ["Keep working", go]);
    editor.apply(choice.map(|go| Intent::Leave(if go { Leaving::Now } else { Leaving::No })));
}
