//! Copy, cut and paste.

mod cut;
mod data;
mod jobs;
mod prefabs;
#[cfg(test)]
pub mod tests;
mod types;

use std::time::Duration;

use egui::text_selection::LabelSelectionState;
use egui::{Event, Id, Key, Ui, ViewportCommand};
use jarvig_protocol::Answer;

pub use self::jobs::Clipboard;
use self::jobs::{Job, Purpose};
use crate::framework::{
    Action, CTRL, Context, Feature, Intent, Menu, Registry, Request, UiRequest, UiSlot,
};

/// How often a job is looked in on.
const POLL: Duration = Duration::from_millis(30);
/// How many frames the system's clipboard is given to answer.
const PASTE_FRAMES: u8 = 5;

const CUT: Action = Action::edit("Cut", |cx| {
    cx.with(|clipboard: &mut Clipboard, cx| clipboard.copy(cx, Purpose::Cut))
})
.key(CTRL, Key::X)
.when(Context::has_selection);
const COPY: Action = Action::new("Copy", |cx| {
    cx.with(|clipboard: &mut Clipboard, cx| clipboard.copy(cx, Purpose::Copy))
})
.key(CTRL, Key::C)
.when(Context::has_selection);
const PASTE: Action =
    Action::edit("Paste", |cx| cx.request_ui(UiRequest::Call(request_paste))).key(CTRL, Key::V);

pub fn register(registry: &mut Registry) {
    registry.feature(Clipboard::default());
    registry.menu(Menu::Edit, 200, &[CUT, COPY, PASTE]);
    registry.menu(Menu::Entities, 200, &[CUT, COPY, PASTE]);
    registry.ui(UiSlot::Floating, |ui, editor| {
        editor.apply(requested_paste(ui).map(paste))
    });
    registry.ui(UiSlot::EndOfFrame, |ui, editor| {
        if let Some(text) = editor.get::<Clipboard>().copied.clone() {
            ui.copy_text(text);
            // No intent, since a cut must not delete before this frame has handed the text over.
            let cx = editor.context_mut();
            cx.with(|clipboard: &mut Clipboard, _| clipboard.copied = None);
            cx.request_frame();
        }
    });
}

impl Feature for Clipboard {
    fn update(&mut self, cx: &mut Context) {
        self.advance(cx);
    }

    fn wakes_in(&self, _: &Context) -> Option<Duration> {
        self.worker.as_ref().map(|_| POLL)
    }

    fn answered(&mut self, cx: &mut Context, request: &Request, answer: &Answer) {
        self.pending.retain(|(id, _)| *id != request.id);
        self.cut_answered(cx, request.id, answer);
    }

    /// What the toolkit makes of Ctrl+C, Ctrl+X and Ctrl+V.
    fn input(&self, _: &Context, ui: &Ui, event: &Event) -> Option<Intent> {
        // Such as a line of the output log.
        let has_selected_text = || ui.plugin::<LabelSelectionState>().lock().has_selection();
        match event {
            Event::Copy if !has_selected_text() => Some(Intent::run(COPY)),
            Event::Cut => Some(Intent::run(CUT)),
            Event::Paste(text) => Some(paste(text.clone())),
            _ => None,
        }
    }

    fn activity(&self) -> Option<&'static str> {
        self.jobs.front().map(|job| match job {
            Job::Copy(_, Purpose::Copy) => "Copying…",
            Job::Copy(..) | Job::Cut(_) => "Cutting…",
            Job::Paste(_) => "Pasting…",
        })
    }

    fn unfinished_work(&self) -> Option<&'static str> {
        match self.jobs.back() {
            Some(Job::Copy(_, Purpose::Copy)) => Some("A copy"),
            Some(Job::Copy(..) | Job::Cut(_)) => Some("A cut"),
            Some(Job::Paste(_)) => Some("A paste"),
            None => self.copied.as_ref().map(|_| "A copy"),
        }
    }

    fn abandon_work(&mut self) {
        *self = Self::default();
    }
}

fn paste(text: String) -> Intent {
    Intent::with(|clipboard: &mut Clipboard, cx| clipboard.paste(cx, text))
}

fn paste_id() -> Id {
    Id::unique("frames until the clipboard counts as empty")
}

/// Asks the system for the clipboard's text, which [`requested_paste`] then hands on.
fn request_paste(ui: &Ui) {
    ui.send_viewport_cmd(ViewportCommand::RequestPaste);
    ui.data_mut(|data| data.insert_temp(paste_id(), PASTE_FRAMES));
}

/// The answer to [`request_paste`]. An empty clipboard gives none, and so is known by the wait.
fn requested_paste(ui: &Ui) -> Option<String> {
    let frames: u8 = ui.data_mut(|data| data.remove_temp(paste_id()))?;
    let text = ui.input_mut(|input| {
        let mut pastes = (input.events).extract_if(.., |event| matches!(event, Event::Paste(_)));
        pastes.find_map(|event| match event {
            Event::Paste(text) => Some(text),
            _ => None,
        })
    });
    if text.is_none() && frames > 0 {
        ui.data_mut(|data| data.insert_temp(paste_id(), frames - 1));
        ui.request_repaint();
        return None;
    }
    Some(text.unwrap_or_default())
}
