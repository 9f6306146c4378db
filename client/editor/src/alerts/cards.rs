//! Cards at the top of the view. The status bar is easy to miss, and work that is not being saved
//! must not be.

use egui::{Align2, Color32, Id, Label, RichText, ScrollArea, Ui};
use jarvig_link::Hold;
use jarvig_protocol::printable;

use super::model::{Alert, Alerts, Topic};
use crate::framework::{Context, Editor, Health, Intent, Pane, controls};
use crate::text::count;
use crate::theme;
use crate::widgets::{self, small};

const WIDTH: f32 = 420.0;
/// A longer list of edits scrolls.
const LIST_HEIGHT: f32 = 96.0;
const LISTED: usize = 200;

pub fn show(ui: &mut Ui, editor: &mut Editor) {
    let mut room = match editor.layout.shown_rect(Pane::VIEWPORT) {
        Some(_) if !editor.world.is_loaded || editor.is_playing() => return,
        Some(viewport) => viewport,
        // Unsaved work must show somewhere.
        None => (ui.content_rect()).with_min_y(theme::BAR + theme::viewport::TOOLBAR),
    };
    let mut intents = Vec::new();
    let mut stack = |id, color: Color32, content: &mut dyn FnMut(&mut Ui)| {
        let card = widgets::card(ui, id, (room, Align2::CENTER_TOP), color, content);
        room.min.y = card.rect.bottom() - theme::GAP;
    };
    if let Some((text, health)) = editor.status().warning() {
        let color = controls::health_color(health);
        stack(Id::unique(text), color, &mut |ui| {
            ui.add(Label::new(text).wrap());
        });
    }
    if let Some(held) = editor.link.held() {
        let id = Id::unique(("held", held.reason.to_string(), held.requests.len()));
        let color = controls::health_color(Health::Slow);
        stack(id, color, &mut |ui| intents.extend(hold(ui, held)));
    }
    // The card for a hold lists the recovered edits already.
    let is_held = editor.status().is_held;
    let posted = editor.get::<Alerts>().posted.iter();
    for posted in posted.filter(|alert| !(is_held && alert.topic == Topic::Recovered)) {
        let id = Id::unique((posted.topic, &posted.text, posted.items.len()));
        let color = controls::level_color(posted.level);
        stack(id, color, &mut |ui| intents.extend(alert(ui, posted)));
    }
    editor.apply(intents);
}

fn heading<R>(ui: &mut Ui, title: &str, buttons: impl FnOnce(&mut Ui) -> R) -> R {
    ui.set_width(ui.available_width().min(WIDTH));
    widgets::heading(ui, title, buttons)
}

fn items<'a>(ui: &mut Ui, items: impl ExactSizeIterator<Item = &'a String>) {
    let unlisted = items.len().saturating_sub(LISTED);
    let area = ScrollArea::vertical().max_height(LIST_HEIGHT);
    area.auto_shrink([false, true]).show(ui, |ui| {
        ui.spacing_mut().interact_size.y = 0.0;
        for item in items.take(LISTED) {
            ui.horizontal_top(|ui| {
                ui.label(small("•"));
                ui.add(Label::new(small(printable(item)).color(theme::TEXT)).wrap());
            });
        }
        if unlisted > 0 {
            ui.label(small(format!("…and {unlisted} more")));
        }
    });
}

fn hold(ui: &mut Ui, held: &Hold) -> Option<Intent> {
    let mut intent = None;
    let edits = count(held.requests.len(), "edit needs", "edits need");
    heading(ui, &format!("{edits} your consent"), |ui| {
        let discard = RichText::new("Discard").color(theme::ERROR);
        if ui.add(widgets::button(discard)).clicked() {
            intent = Some(Intent::new(Context::discard_held).keeping_drafts());
        }
        if ui.add(widgets::button("Send")).clicked() {
            intent = Some(Intent::new(|cx| cx.link.send_held()).keeping_drafts());
        }
    });
    let reason = format!("Held because {}.", held.reason);
    ui.add(Label::new(small(reason)).wrap());
    items(ui, held.requests.iter().map(|(_, label)| label));
    intent
}

fn alert(ui: &mut Ui, alert: &Alert) -> Option<Intent> {
    let dismiss = heading(ui, &alert.title, |ui| ui.add(widgets::button("Dismiss")));
    if !alert.text.is_empty() {
        ui.add(Label::new(small(&alert.text)).wrap());
    }
    if !alert.items.is_empty() {
        items(ui, alert.items.iter());
    }
    let topic = alert.topic;
    let intent = Intent::with(move |alerts: &mut Alerts, _| alerts.dismiss(topic));
    dismiss.clicked().then(|| intent.keeping_drafts())
}
