//! The inspector: the selection's identity, then a section for each component.

use egui::{Frame, Key, Label, Margin, Rect, ScrollArea, Sense, Ui, vec2};
use jarvig_protocol::components::{Described, SphereReflectionProbe};
use jarvig_render::ProbeStatus;

use super::fields::{self, Form};
use super::widgets::{self, small};
use crate::editor::graphics::Viewports;
use crate::editor::model::inspector::{Section, Sheet};
use crate::editor::model::status::Connection;
use crate::editor::state::{Editor, Intent, Place};
use crate::editor::theme;

pub fn show(ui: &mut Ui, editor: &mut Editor, viewports: &dyn Viewports) {
    widgets::header(ui, "Inspector", |ui| {
        let selected = editor.selection.entities().len();
        if selected > 0 && !editor.can_edit() {
            ui.label(small("Read-only"));
        } else if selected > 1 {
            ui.label(small(format!("Editing {selected} entities")));
        }
    });
    let body = ui.available_rect_before_wrap();
    ui.allow_widget_id_changes_in(Rect::EVERYTHING);
    let mut form = Form {
        editor,
        intents: Vec::new(),
    };
    let mut end = body.top();
    if let Some(sheet) = editor.inspector.sheet() {
        let area = ScrollArea::vertical().auto_shrink(false);
        let shown = area.show(ui, |ui| show_sheet(ui, &mut form, sheet, viewports));
        end += shown.content_size.y;
    } else if editor.selection.is_empty() {
        let advice = "Click something in the view or the outliner. Ctrl-click selects several.";
        widgets::empty(ui, body, "Nothing selected", advice);
    } else if editor.link.status().connection != Connection::Online {
        let advice = "These fields appear when the connection is back.";
        widgets::empty(ui, body, "Waiting for the server", advice);
    }
    let intents = form.intents;
    editor.apply(intents);

    // However the keyboard left the field, and even if the field is gone.
    if let Some(draft) = editor.inspector.draft()
        && !ui.memory(|memory| memory.has_focus(fields::id(draft.slot)))
    {
        editor.apply([match ui.input(|input| input.key_pressed(Key::Escape)) {
            true => Intent::Revert,
            false => Intent::Commit,
        }]);
    }
    widgets::notice(ui, editor, Place::Inspector, body, end);
}

fn padded(ui: &mut Ui, content: impl FnOnce(&mut Ui)) {
    let margin = Margin::symmetric(theme::PADDING as i8, 2 * theme::GAP as i8);
    Frame::NONE.inner_margin(margin).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = theme::GAP;
        content(ui);
    });
}

fn show_sheet(ui: &mut Ui, form: &mut Form<'_>, sheet: &Sheet, viewports: &dyn Viewports) {
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.visuals_mut().disabled_alpha = theme::READ_ONLY_ALPHA;
    let can_edit = form.editor.can_edit();
    padded(ui, |ui| {
        ui.add_enabled_ui(can_edit, |ui| form.name(ui));
        if let [uuid] = sheet.entities[..] {
            let mut line = fields::labelled(ui, "UUID", "Its lasting identity. Click to copy.");
            let text = small(uuid.to_string()).font(theme::MONO_SMALL);
            let label = line.add(Label::new(text).truncate().sense(Sense::CLICK));
            if label.on_hover_cursor(egui::CursorIcon::Copy).clicked() {
                ui.copy_text(uuid.to_string());
            }
        }
    });
    for section in &sheet.sections {
        section_title(ui, section);
        padded(ui, |ui| {
            if !can_edit {
                ui.disable();
            }
            for field in &section.fields {
                ui.push_id(field.key, |ui| form.field(ui, field));
            }
            if section.component == SphereReflectionProbe::TYPE {
                form.intents.extend(capture(ui, sheet, viewports));
            }
        });
    }
    if sheet.sections.is_empty() {
        padded(ui, |ui| {
            ui.label(small(match sheet.entities.len() {
                1 => "This entity has no components: it is a folder for its children.",
                _ => "These entities have no component in common.",
            }));
        });
    }
}

fn section_title(ui: &mut Ui, section: &Section) {
    let size = vec2(ui.available_width(), theme::ROW + theme::GAP);
    let (rect, _) = ui.allocate_exact_size(size, Sense::hover());
    ui.painter().rect_filled(rect, 0, theme::RAISED);
    let rect = rect.shrink2(vec2(theme::PADDING, 0.0));
    widgets::strip(ui, rect, widgets::from_left()).label(widgets::title(&section.title));
}

/// How this editor's cubes of the selected probes stand, and the button that renews them.
fn capture(ui: &mut Ui, sheet: &Sheet, viewports: &dyn Viewports) -> Option<Intent> {
    let any =
        |status| (sheet.entities.iter()).any(|it| viewports.probe_status(*it) == Some(status));
    let (text, color) = if any(ProbeStatus::Waiting) {
        ("Capturing…", theme::ACCENT)
    } else if any(ProbeStatus::Stale) {
        ("Scene changed", theme::WARNING)
    } else {
        ("Up to date", theme::GOOD)
    };
    let about = "A probe keeps its picture until someone has it captured again.";
    let mut line = fields::labelled(ui, "Capture", about);
    widgets::dot(&mut line, color);
    line.label(small(text).color(theme::TEXT));
    let button = fields::labelled(ui, "", "").button("Recapture");
    let button = button.on_hover_text("Every editor captures the probe again.");
    (button.clicked()).then(|| Intent::Recapture(Place::Inspector, sheet.entities.clone()))
}
