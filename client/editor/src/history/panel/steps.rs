//! The two lists of steps: all of them, and those since the user left.

use egui::{Button, Id, Rect, RichText, Ui, vec2};
use jarvig_protocol::history::StepSummary;
use jarvig_protocol::printable;
use jarvig_protocol::wire::Tool;
use jarvig_view::time;

use super::HistoryPanel;
use super::row::Row;
use crate::history::model::{MissedRow, StepFilter, Tab};
use crate::text::count;
use crate::theme;
use crate::widgets::{self, list, small};

impl HistoryPanel<'_> {
    pub(super) fn steps(&mut self, ui: &mut Ui) {
        let steps = &self.model.steps;
        self.filters(ui);
        let Some(rows) = steps.rows() else {
            return self.waiting(ui);
        };
        if rows.is_empty() {
            let advice = match steps.filter == StepFilter::default() {
                true => "Every edit, by everyone, is listed here.",
                false => "Nothing fits the filters above.",
            };
            return widgets::empty(ui, self.body, "No steps", advice);
        }
        self.list(ui, rows, steps.scroll, Self::step);
    }

    fn filters(&mut self, ui: &mut Ui) {
        let steps = &self.model.steps;
        let StepFilter { entity, author } = &steps.filter;
        let mut bar = self.toolbar(ui);
        let half = (bar.available_width() - bar.spacing().item_spacing.x).max(0.0) / 2.0;
        let line = bar.max_rect();

        let left = line.with_max_x(line.left() + half);
        let mut left = widgets::strip(&mut bar, left, widgets::from_left());
        let name = |author: Option<&String>| match author {
            Some(author) => small(printable(author)).color(theme::colleague(author)),
            None => small("Everyone").color(theme::TEXT),
        };
        let authors = std::iter::once(None).chain(steps.authors.iter().map(Some));
        let choices = authors.map(|author| (author.cloned(), name(author)));
        let combo = widgets::combo("author", name(author.as_ref()));
        let combo = combo.width(half).height(320.0).truncate();
        let shown = combo.show_ui(&mut left, |ui| widgets::choices(ui, Some(author), choices));
        shown.response.accessible_name("Filter by author");
        if let Some(author) = shown.inner.flatten() {
            let entity = entity.clone();
            self.queue(|history, _| {
                history
                    .model
                    .steps
                    .set_filter(StepFilter { entity, author })
            });
        }

        let right = line.with_min_x(line.right() - half);
        let mut right = widgets::strip(&mut bar, right, widgets::from_left());
        let text = match entity {
            Some((_, name)) => format!("Only {}", printable(name)),
            None => "Only selected".into(),
        };
        let button = Button::new(RichText::new(text).small()).selected(entity.is_some());
        let button = button.truncate().min_size(vec2(half, theme::ROW));
        let can_toggle = entity.is_some() || !self.editor.selection.is_empty();
        let toggle = (right.add_enabled(can_toggle, button))
            .on_hover_text("Only the steps that changed the selected entity")
            .on_disabled_hover_text("Select an entity to see only its steps");
        if toggle.clicked() {
            let entity = self.editor.selection.primary().filter(|_| entity.is_none());
            self.queue(move |history, cx| history.filter_by(cx, entity));
        }
    }

    fn step(&mut self, ui: &mut Ui, step: &StepSummary, rect: Rect) {
        let mut detail = time::brief(step.time);
        if step.tool == Tool::Script {
            detail += "  ·  script";
        }
        let row = Row {
            id: Id::unique(("step", step.revision)),
            color: theme::colleague(&step.author),
            title: &step.label,
            lead: &step.author,
            detail: &detail,
            is_picked: self.model.picked == Some(step.revision),
            button: self.editor.can_edit().then_some("Revert"),
        };
        let (response, reverted) = row.show(ui, rect);
        let revision = step.revision;
        if reverted {
            self.queue(move |history, cx| history.revert(cx, revision));
        } else if response.clicked() {
            self.queue(move |history, cx| history.show_step(cx, revision));
        }
        widgets::row_tooltip(&response, |ui| {
            ui.label(printable(&step.label));
            let entities = count(step.entity_count as usize, "entity", "entities");
            let time = time::local(step.time);
            let facts = format!("Revision {revision}  ·  {time}  ·  {entities}");
            ui.label(small(facts));
        });
    }

    pub(super) fn missed(&mut self, ui: &mut Ui) {
        let missed = &self.model.missed;
        let mut bar = self.toolbar(ui);
        if bar.add(widgets::button("Mark as seen")).clicked() {
            self.queue(|history, _| {
                history.model.missed.dismiss();
                history.model.open(Tab::Steps);
            });
        }
        let steps = count(missed.steps.len(), "step", "steps");
        let summary = match missed.is_partial {
            true => format!("The latest {steps}"),
            false => format!("You missed {steps}"),
        };
        widgets::rest_of_line(&mut bar, small(summary));
        self.list(ui, &missed.rows, missed.scroll, Self::missed_row);
    }

    fn missed_row(&mut self, ui: &mut Ui, row: &MissedRow, rect: Rect) {
        match row {
            MissedRow::Author {
                name,
                steps,
                expanded,
            } => self.author(ui, name, *steps, *expanded, rect),
            MissedRow::Step(revision) => {
                if let Some(step) = self.model.missed.steps.get(revision) {
                    self.step(ui, step, rect.with_min_x(rect.left() + theme::INDENT));
                }
            }
        }
    }

    fn author(&mut self, ui: &mut Ui, name: &str, steps: usize, expanded: bool, rect: Rect) {
        let (id, shown) = (Id::unique(("author", name)), printable(name));
        let rect = rect.shrink2(vec2(0.0, 1.5 * theme::GAP));
        let response = ui.interact(rect, id, egui::Sense::CLICK);
        let label = || format!("All by {shown}");
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::ListItem, true, label()));
        let fill = match response.hovered() {
            true => theme::CONTROL,
            false => theme::RAISED,
        };
        ui.painter().rect_filled(rect, theme::RADIUS, fill);
        if response.clicked() {
            let name = name.to_owned();
            self.queue(move |history, cx| history.show_author(cx, &name));
        }
        let (arrow, rest) = rect.split_left_right_at_x(rect.left() + theme::ROW);
        if widgets::fold_arrow(ui, id.with("fold"), &shown, expanded, arrow) {
            let name = name.to_owned();
            self.queue(move |history, _| history.model.missed.set_expanded(name, !expanded));
        }
        let rest = rest.with_max_x(rest.right() - list::SCROLL_BAR);
        let mut line = widgets::strip(ui, rest, widgets::from_right());
        line.label(small(count(steps, "step", "steps")));
        let name = widgets::title(&shown).color(theme::colleague(name));
        widgets::rest_of_line(&mut line, name);
    }
}
