//! The two lists of steps: all of them, and those since the user left.

use egui::{Button, ComboBox, Id, Label, Rect, RichText, Ui, vec2};
use jarvig_protocol::history::StepSummary;
use jarvig_protocol::printable;
use jarvig_protocol::wire::Tool;
use jarvig_view::time;

use super::HistoryPanel;
use super::row::Row;
use crate::history::History;
use crate::history::intents::HistoryIntent;
use crate::history::model::{MissedRow, StepFilter};
use crate::text::count;
use crate::theme;
use crate::widgets::{self, list, small};

const EVERYONE: &str = "Everyone";

impl HistoryPanel<'_> {
    pub(super) fn steps(&mut self, ui: &mut Ui) {
        let steps = &self.editor.get::<History>().model.steps;
        self.filters(ui);
        let Some(rows) = steps.rows() else {
            return self.waiting(ui);
        };
        if rows.is_empty() {
            let advice = match *steps.filter() == StepFilter::default() {
                true => "Every edit, by everyone, is listed here.",
                false => "Nothing fits the filters above.",
            };
            return widgets::empty(ui, self.body, "No steps", advice);
        }
        let (body, size) = (self.body, (rows.len(), theme::TALL_ROW));
        let scroll = list::show(ui, body, size, steps.scroll, |ui, index, rect| {
            self.step(ui, &rows[index], rect);
        });
        self.intents.extend(scroll.map(HistoryIntent::Scroll));
    }

    fn filters(&mut self, ui: &mut Ui) {
        let steps = &self.editor.get::<History>().model.steps;
        let StepFilter { entity, author } = steps.filter();
        let mut bar = self.toolbar(ui);
        let half = (bar.available_width() - bar.spacing().item_spacing.x).max(0.0) / 2.0;
        let line = bar.max_rect();

        let left = line.with_max_x(line.left() + half);
        let mut left = widgets::strip(&mut bar, left, widgets::from_left());
        let name = |author: &str| small(printable(author)).color(theme::colleague(author));
        let shown = (author.as_deref()).map_or(small(EVERYONE).color(theme::TEXT), name);
        let combo = ComboBox::from_id_salt("author").selected_text(shown);
        let combo = combo.width(half).height(320.0).truncate();
        let shown = combo.icon(widgets::combo_arrow).show_ui(&mut left, |ui| {
            for choice in std::iter::once(None).chain(steps.authors().map(Some)) {
                let text = choice.map_or(small(EVERYONE).color(theme::TEXT), |it| name(it));
                if (ui.selectable_label(choice == author.as_ref(), text)).clicked() {
                    (self.intents).push(HistoryIntent::FilterByAuthor(choice.cloned()));
                }
            }
        });
        shown.response.accessible_name("Filter by author");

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
            (self.intents).push(HistoryIntent::FilterBySelection(entity.is_none()));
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
            is_picked: self.editor.get::<History>().model.picked == Some(step.revision),
            button: self.editor.can_edit().then_some("Revert"),
        };
        let (response, reverted) = row.show(ui, rect);
        if reverted {
            self.intents.push(HistoryIntent::Revert(step.revision));
        } else if response.clicked() {
            self.intents.push(HistoryIntent::ShowStep(step.revision));
        }
        widgets::row_tooltip(&response, |ui| {
            ui.label(printable(&step.label));
            let entities = count(step.entity_count as usize, "entity", "entities");
            let (revision, time) = (step.revision, time::local(step.time));
            ui.label(small(format!(
                "Revision {revision}  ·  {time}  ·  {entities}"
            )));
        });
    }

    pub(super) fn missed(&mut self, ui: &mut Ui) {
        let missed = &self.editor.get::<History>().model.missed;
        let mut bar = self.toolbar(ui);
        if bar.add(widgets::button("Mark as seen")).clicked() {
            self.intents.push(HistoryIntent::DismissMissed);
        }
        let steps = count(missed.len(), "step", "steps");
        let summary = match missed.is_partial() {
            true => format!("The latest {steps}"),
            false => format!("You missed {steps}"),
        };
        bar.with_layout(widgets::from_left(), |ui| {
            ui.add(Label::new(small(summary)).truncate())
        });

        let rows = missed.rows();
        let (body, size) = (self.body, (rows.len(), theme::TALL_ROW));
        let row = |ui: &mut Ui, index: usize, rect: Rect| match &rows[index] {
            MissedRow::Author {
                name,
                steps,
                expanded,
            } => self.author(ui, name, *steps, *expanded, rect),
            MissedRow::Step(revision) => {
                if let Some(step) = missed.find(*revision) {
                    self.step(ui, step, rect.with_min_x(rect.left() + theme::INDENT));
                }
            }
        };
        let scroll = list::show(ui, body, size, missed.scroll, row);
        self.intents.extend(scroll.map(HistoryIntent::Scroll));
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
            self.intents.push(HistoryIntent::ShowAuthor(name.into()));
        }
        let (arrow, rest) = rect.split_left_right_at_x(rect.left() + theme::ROW);
        if widgets::fold_arrow(ui, id.with("fold"), &shown, expanded, arrow) {
            (self.intents).push(HistoryIntent::ExpandAuthor(name.into(), !expanded));
        }
        let rest = rest.with_max_x(rest.right() - list::SCROLL_BAR);
        let mut line = widgets::strip(ui, rest, widgets::from_right());
        line.label(small(count(steps, "step", "steps")));
        let name = widgets::title(&shown).color(theme::colleague(name));
        line.with_layout(widgets::from_left(), |ui| {
            ui.add(Label::new(name).truncate())
        });
    }
}
