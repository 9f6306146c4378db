//! The history panel: steps, checkpoints, and what happened since the user left.

mod checkpoints;
mod row;
mod steps;

use egui::{Label, Rect, RichText, Sense, Ui, vec2};

pub use self::checkpoints::confirmation;
use super::model::{HistoryModel, Tab};
use super::{History, PANE};
use crate::framework::{Context, Editor, Intent, controls};
use crate::text::sentence;
use crate::widgets::list;
use crate::widgets::list::Scroll;
use crate::{theme, widgets};

/// Draws the panel's parts, and gathers what the user does with them.
struct HistoryPanel<'a> {
    editor: &'a Editor,
    model: &'a HistoryModel,
    /// The room that is left.
    body: Rect,
    intents: Vec<Intent>,
}

pub fn show(ui: &mut Ui, editor: &mut Editor) {
    ui.take_available_space();
    let whole = ui.available_rect_before_wrap();
    ui.shrink_clip_rect(whole);
    ui.allow_widget_id_changes_in(whole.expand(2.0 * theme::TALL_ROW));
    let mut panel = HistoryPanel {
        editor,
        model: &editor.get::<History>().model,
        body: whole,
        intents: Vec::new(),
    };
    panel.tabs(ui);
    if !editor.world.is_loaded {
        let advice = "Every step, by everyone, is listed here once the server has answered.";
        widgets::empty(ui, panel.body, "No world yet", advice);
    } else {
        panel.failure(ui);
        match panel.model.tab() {
            Tab::Steps => panel.steps(ui),
            Tab::Checkpoints => panel.checkpoints(ui),
            Tab::Missed => panel.missed(ui),
        }
    }
    let intents = panel.intents;
    editor.apply(intents);
    controls::notice(ui, editor, PANE, whole, whole.bottom());
}

impl HistoryPanel<'_> {
    /// Has something done once the panel is drawn.
    fn queue(&mut self, work: impl FnOnce(&mut History, &mut Context) + 'static) {
        self.intents.push(Intent::with(work).in_panel(PANE));
    }

    /// Fills the room that is left with rows.
    fn list<T>(
        &mut self,
        ui: &mut Ui,
        rows: &[T],
        scroll: Scroll,
        show: impl Fn(&mut Self, &mut Ui, &T, Rect),
    ) {
        let (body, size) = (self.body, (rows.len(), theme::TALL_ROW));
        let row = |ui: &mut Ui, index: usize, rect| show(self, ui, &rows[index], rect);
        if let Some(scroll) = list::show(ui, body, size, scroll, row) {
            let intent =
                Intent::with(move |history: &mut History, _| history.model.scroll_to(scroll));
            self.intents.push(intent.keeping_drafts());
        }
    }

    /// Takes a strip off the top of the room.
    fn take(&mut self, height: f32) -> Rect {
        let strip = self.body.with_max_y(self.body.top() + height);
        self.body.min.y = strip.bottom().min(self.body.bottom());
        strip.shrink2(vec2(theme::PADDING, 0.0))
    }

    /// A line of controls, laid out from the right.
    fn toolbar(&mut self, ui: &mut Ui) -> Ui {
        let line = self.take(theme::ROW + 2.0 * theme::GAP);
        let line = line.with_min_y(line.bottom() - theme::ROW);
        let mut bar = widgets::strip(ui, line, widgets::from_right());
        bar.spacing_mut().item_spacing.x = 1.5 * theme::GAP;
        bar
    }

    fn tabs(&mut self, ui: &mut Ui) {
        let (history, edges) = (self.model, self.body.x_range());
        let rect = self.take(theme::TAB_BAR);
        (ui.painter()).hline(edges, rect.bottom() - 0.5, (1.0, theme::BORDER));
        let mut bar = widgets::strip(ui, rect, widgets::from_left());
        bar.spacing_mut().item_spacing.x = theme::PADDING + 2.0;
        let tabs = [(Tab::Steps, "Steps"), (Tab::Checkpoints, "Checkpoints")];
        let missed = (!history.missed.steps.is_empty()).then_some((Tab::Missed, "Since you left"));
        for (tab, name) in tabs.into_iter().chain(missed) {
            let color = match tab {
                _ if tab == history.tab() => theme::TEXT_STRONG,
                Tab::Missed => theme::ACCENT,
                _ => theme::TEXT_WEAK,
            };
            let label = Label::new(RichText::new(name).color(color)).truncate();
            let response = bar.add(label.sense(Sense::click()));
            let line = match tab == history.tab() {
                true => Some(theme::ACCENT),
                false if response.has_focus() => Some(theme::TEXT_WEAK),
                false => response.hovered().then_some(theme::CONTROL_HOVERED),
            };
            if let Some(color) = line {
                (ui.painter()).hline(response.rect.x_range(), rect.bottom() - 1.0, (2.0, color));
            }
            if response.clicked() {
                self.queue(move |history, _| history.model.open(tab));
            }
        }
    }

    fn failure(&mut self, ui: &mut Ui) {
        if let Some(cause) = &self.model.failure {
            let mut bar = self.toolbar(ui);
            if bar.add(widgets::button("Try again")).clicked() {
                self.queue(|history, _| history.model.retry());
            }
            let text = RichText::new(sentence(cause)).small().color(theme::ERROR);
            widgets::rest_of_line(&mut bar, text);
        }
    }

    /// Stands in for a list that the server has yet to send.
    fn waiting(&self, ui: &mut Ui) {
        if !self.editor.is_online() {
            let advice = "This list appears when the connection is back.";
            widgets::empty(ui, self.body, "Waiting for the server", advice);
        } else if self.model.failure.is_none() {
            widgets::empty(ui, self.body, "", "Reading…");
        }
    }
}
