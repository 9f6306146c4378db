//! The inspector: the selection's identity, a section for each component, and its material.

use egui::{Id, Label, Rect, ScrollArea, Sense, Ui, vec2};
use jarvig_protocol::components::{Described, Material, SphereReflectionProbe};
use jarvig_protocol::{AssetKind, AssetUuid, builtin, limits, printable};
use jarvig_render::ProbeStatus;

use super::intents::focused;
use super::sheet::{Field, Section, Sheet};
use super::{FocusRequest, Inspector, PANE, add_component};
use crate::content::{ContentBrowser, asset_buttons, inspect, thumbnail};
use crate::form::{self, Slot, TextSlot, labelled, padded, tool};
use crate::framework::{Editor, Intent, ViewRenderer, controls};
use crate::text::digits;
use crate::widgets::{self, small};
use crate::{layers, probes, theme, types};

type Form<'a> = form::Form<'a, Inspector>;

pub fn show(ui: &mut Ui, editor: &mut Editor, renderer: &mut dyn ViewRenderer) {
    ui.take_available_space();
    let body = ui.available_rect_before_wrap();
    ui.allow_widget_id_changes_in(Rect::EVERYTHING);
    let mut form = Form::new(editor, renderer);
    let mut end = body.top();
    if let Some(sheet) = editor.get::<Inspector>().model.sheet() {
        let area = ScrollArea::vertical().id_salt(sheet.asset);
        let shown = (area.auto_shrink(false)).show(ui, |ui| show_sheet(ui, &mut form, sheet));
        end += shown.content_size.y;
    } else if editor.selection.is_empty() {
        let advice = "Click something in the view or the outliner. Ctrl-click selects several.";
        widgets::empty(ui, body, "Nothing selected", advice);
    } else if editor.selection.entities().len() > limits::INSPECTED_ENTITIES {
        let state = format!("{} entities", digits(editor.selection.entities().len()));
        let limit = digits(limits::INSPECTED_ENTITIES);
        let advice = format!("Select at most {limit} to edit their fields or drag them.");
        widgets::empty(ui, body, &state, &advice);
    } else if !editor.is_online() {
        let advice = "These fields appear when the connection is back.";
        widgets::empty(ui, body, "Waiting for the server", advice);
    }
    let intents = form.intents;
    editor.apply(intents);
    form::end_typing::<Inspector>(ui, editor);
    controls::notice(ui, editor, PANE, body, end);
}

fn name(ui: &mut Ui, form: &mut Form<'_>, sheet: &Sheet) {
    let mut line = labelled(ui, "Name", "Names need not be unique.");
    let rect = line.max_rect();
    if form.editor.get::<Inspector>().focus == Some(FocusRequest::Name) {
        ui.memory_mut(|memory| memory.request_focus(form::slot_id::<Inspector>(Slot::Name)));
        form.intents.push(focused());
    }
    let typed = TextSlot {
        slot: Slot::Name,
        value: sheet.name.clone(),
        name: "Name",
        hint: "Unnamed",
        unit: "",
    };
    form.text(&mut line, rect, typed);
}

fn show_sheet(ui: &mut Ui, form: &mut Form<'_>, sheet: &Sheet) {
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.visuals_mut().disabled_alpha = theme::READ_ONLY_ALPHA;
    let editor = form.editor;
    let locked_by = sheet.locked_by.as_deref();
    let is_built_in = (sheet.asset).is_some_and(|(uuid, _)| builtin::is_reserved(uuid));
    let layer = (sheet.entities.iter()).find_map(|entity| editor.world.locked_layer(*entity));
    let can_edit = editor.can_edit() && locked_by.is_none() && layer.is_none() && !is_built_in;
    form.can_edit = can_edit;
    let remark = match (locked_by, sheet.entities.len()) {
        _ if !editor.can_edit() => Some("Read-only".into()),
        _ if layer.is_some() => layer.map(|name| format!("In the locked layer {name}.")),
        (Some(name), _) => Some(format!("Locked by {}. Unlock it to edit.", printable(name))),
        (None, count @ 2..) => Some(format!("Editing {} entities", digits(count))),
        _ => is_built_in.then(|| "Built in, so it cannot be changed.".into()),
    };
    padded(ui, |ui| {
        if sheet.asset.is_some()
            && !editor.selection.is_empty()
            && ui.add(widgets::button("‹ Back to the selection")).clicked()
        {
            form.intents.push(inspect(None));
        }
        remark.map(|remark| ui.label(small(remark)));
        ui.add_enabled_ui(can_edit, |ui| name(ui, form, sheet));
        if layers::can_be_chosen(editor, &sheet.entities) {
            let mut line = labelled(ui, "Layer", "Its children are in it too, unless moved.");
            let chosen = line.add_enabled_ui(can_edit, |ui| layers::picker(ui, editor));
            form.intents.extend(chosen.inner);
        }
        if let Some((uuid, kind)) = sheet.asset {
            about_asset(ui, form, uuid, kind);
        }
    });
    super::prefab::show(ui, form, sheet);
    let components = sheet.sections.len() - usize::from(sheet.material.is_some());
    let (components, material) = sheet.sections.split_at(components);
    let show = |section| (section, show_section(ui, form, sheet, section, can_edit));
    let titles: Vec<_> = components.iter().map(show).collect();
    if sheet.asset.is_none() {
        padded(ui, |ui| {
            if components.is_empty() {
                ui.label(small(match sheet.entities.len() {
                    1 => "This entity has no components: it is a folder for its children.",
                    _ => "These entities have no component in common.",
                }));
            }
            if can_edit && !sheet.addable.is_empty() {
                add_component::show(ui, form, sheet);
            }
        });
    }
    // These come after Add component, so that Tab does not lead from a field onto one.
    for (section, title) in titles {
        let (mut bar, component) = (
            widgets::strip(ui, title, widgets::from_right()),
            section.component,
        );
        let name = format!("Remove {}", section.title);
        let about = "Takes this component off the selection.";
        if can_edit && section.is_removable && tool(&mut bar, "Remove", &name, about) {
            form.queue(move |inspector, cx| inspector.remove_component(cx, component));
        }
        let (name, about) = (
            format!("Type of {}", section.title),
            "Opens it in the Types panel.",
        );
        if component.is_custom() && tool(&mut bar, "Type", &name, about) {
            form.intents.push(types::open(component));
        }
    }
    for section in material {
        show_section(ui, form, sheet, section, can_edit);
        super::extensions::show(ui, form, sheet, section);
    }
    let uuid = match (sheet.asset, &sheet.entities[..]) {
        (Some((uuid, _)), _) => uuid.to_string(),
        (_, [uuid]) => uuid.to_string(),
        _ => return,
    };
    padded(ui, |ui| identity(ui, uuid));
}

fn identity(ui: &mut Ui, uuid: String) {
    let mut line = labelled(ui, "UUID", "Its lasting identity. Click to copy.");
    let text = small(&uuid).font(theme::MONO_SMALL);
    let label = line.add(Label::new(text).truncate().sense(Sense::CLICK));
    if label.on_hover_cursor(egui::CursorIcon::Copy).clicked() {
        ui.copy_text(uuid);
    }
}

fn about_asset(ui: &mut Ui, form: &mut Form<'_>, uuid: AssetUuid, kind: AssetKind) {
    if let Some(file) = form.editor.get::<ContentBrowser>().library.file(uuid) {
        let about = "Importing a changed version of this file updates the asset.";
        labelled(ui, "Source", about).add(Label::new(small(file)).truncate());
    }
    ui.add_space(theme::GAP);
    ui.horizontal_top(|ui| {
        let side = theme::LABEL_WIDTH - ui.spacing().item_spacing.x;
        let (rect, _) = ui.allocate_exact_size(vec2(side, side), Sense::hover());
        thumbnail(ui, rect, uuid, form.renderer);
        let buttons = ui.horizontal_wrapped(|ui| asset_buttons(ui, form.editor, uuid, kind));
        form.intents.extend(buttons.inner);
    });
}

/// Starts a section. Returns the room beside its arrow, and whether it is folded.
pub(super) fn section_bar(ui: &mut Ui, id: Id, title: &str) -> (Rect, bool) {
    folding_bar(ui, id, title, false)
}

/// Likewise, for one that is folded or not as `is_folded` says, until the user chooses.
pub(super) fn folding_bar(ui: &mut Ui, id: Id, title: &str, is_folded: bool) -> (Rect, bool) {
    let rect = widgets::line(ui, theme::ROW + theme::GAP);
    ui.painter().rect_filled(rect, 0, theme::RAISED);
    let mut is_folded = ui.data(|data| data.get_temp(id)).unwrap_or(is_folded);
    let inner = rect.shrink2(vec2(theme::GAP, 0.0));
    let (arrow, rest) = inner.split_left_right_at_x(inner.left() + theme::ROW);
    if widgets::fold_arrow(ui, id, title, !is_folded, arrow) {
        is_folded = !is_folded;
        ui.data_mut(|data| data.insert_temp(id, is_folded));
    }
    (rest, is_folded)
}

/// Returns the room for buttons in its title.
fn show_section(
    ui: &mut Ui,
    form: &mut Form<'_>,
    sheet: &Sheet,
    section: &Section,
    can_edit: bool,
) -> Rect {
    let id = Id::unique(("section is folded", section.component));
    let (rest, is_folded) = section_bar(ui, id, &section.title);
    let mut bar = widgets::strip(ui, rest, widgets::from_right());
    let is_material = section.component == Material::TYPE;
    let in_place =
        (sheet.material.as_ref()).filter(|material| is_material && material.slot.is_some());
    let about = "Gives the selection a copy of this material.";
    if can_edit && in_place.is_some() && tool(&mut bar, "Make unique", "Make unique", about) {
        form.intents.push(Intent::with(Inspector::copy_material));
    }
    bar.with_layout(widgets::from_left(), |ui| {
        if let Some(info) = form.editor.replica().types().get(section.component)
            && info.id.is_custom()
        {
            ui.set_max_width((ui.available_width() - theme::LABEL_WIDTH - theme::ROW).max(0.0));
            widgets::dot(ui, theme::type_color(info));
        }
        let title = ui.add(Label::new(widgets::title(&section.title)).truncate());
        if !section.description.is_empty() {
            title.on_hover_text(&section.description);
        }
        if section.is_added {
            ui.label(small("added").color(theme::PREFAB));
        }
        in_place.map(|material| ui.add(Label::new(small(&material.name)).truncate()));
    });
    if is_folded {
        ui.add_space(1.0);
        return rest;
    }
    padded(ui, |ui| {
        if let Some(material) = in_place {
            ui.label(small(match builtin::is_reserved(material.uuid) {
                true => "Built in: a change gives the selection a copy.",
                false => "A change shows on everything that has this material.",
            }));
        }
        // A material's labels are longer than a built-in component's, and a custom one's may be.
        form.label_width = match is_material || section.component.is_custom() {
            true => theme::LABEL_WIDTH + 2.0 * theme::PADDING,
            false => theme::LABEL_WIDTH,
        };
        let is_usual = |field: &&Field| !is_material || !Material::is_extension(field.info.id);
        for field in section.fields.iter().filter(is_usual) {
            form.field(ui, field);
        }
        if section.fields.is_empty() && section.component.is_custom() {
            ui.label(small("This type has no fields."));
        }
        if !can_edit {
            ui.disable();
        }
        if section.component == SphereReflectionProbe::TYPE {
            form.intents.extend(capture(ui, sheet, form.renderer));
        }
    });
    rest
}

/// How this editor's cubes of the selected probes stand, and the button that renews them.
fn capture(ui: &mut Ui, sheet: &Sheet, renderer: &dyn ViewRenderer) -> Option<Intent> {
    let any =
        |status| (sheet.entities.iter()).any(|probe| renderer.probe_status(*probe) == Some(status));
    let (text, color) = if any(ProbeStatus::Waiting) {
        ("Capturing…", theme::ACCENT)
    } else if any(ProbeStatus::Stale) {
        ("Scene changed", theme::WARNING)
    } else {
        ("Up to date", theme::GOOD)
    };
    let about = "A probe keeps its picture until someone has it captured again.";
    let mut line = labelled(ui, "Capture", about);
    widgets::dot(&mut line, color);
    line.label(small(text).color(theme::TEXT));
    let button = labelled(ui, "", "").button("Recapture");
    let button = button.on_hover_text("Every editor captures the probe again.");
    let probes = button.clicked().then(|| sheet.entities.clone())?;
    Some(Intent::new(move |cx| probes::recapture(cx, PANE, &probes)))
}
