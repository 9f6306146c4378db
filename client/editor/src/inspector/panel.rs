//! The inspector: the selection's identity, a section for each component, and its material.

use egui::{Atom, Button, Frame, Id, Key, Label, Margin, Popup, Rect, ScrollArea, Sense, Ui, vec2};
use jarvig_protocol::components::{Described, Material, SphereReflectionProbe};
use jarvig_protocol::{AssetKind, AssetUuid, builtin, limits, printable};
use jarvig_render::ProbeStatus;

use super::fields::{self, Form};
use super::intents::InspectorIntent;
use super::sheet::{Section, Sheet};
use super::{FocusRequest, Inspector, PANE};
use crate::content::{ContentBrowser, ContentIntent, asset_buttons, thumbnail};
use crate::framework::{Editor, Intent, ViewRenderer, controls};
use crate::text::digits;
use crate::widgets::{self, small};
use crate::{probes, theme};

pub fn show(ui: &mut Ui, editor: &mut Editor, renderer: &mut dyn ViewRenderer) {
    ui.take_available_space();
    let body = ui.available_rect_before_wrap();
    ui.allow_widget_id_changes_in(Rect::EVERYTHING);
    let mut form = Form {
        editor,
        renderer,
        intents: Vec::new(),
    };
    let mut end = body.top();
    if let Some(sheet) = editor.get::<Inspector>().model.sheet() {
        let area = ScrollArea::vertical()
            .id_salt(sheet.asset)
            .auto_shrink(false);
        let shown = area.show(ui, |ui| show_sheet(ui, &mut form, sheet));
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

    // However the keyboard left the field, and even if the field is gone.
    if let Some(draft) = editor.get::<Inspector>().model.draft()
        && !ui.memory(|memory| memory.has_focus(fields::id(draft.slot)))
    {
        editor.apply([match ui.input(|input| input.key_pressed(Key::Escape)) {
            true => InspectorIntent::Revert.into(),
            false => Intent::commit(),
        }]);
    }
    controls::notice(ui, editor, PANE, body, end);
}

fn padded(ui: &mut Ui, content: impl FnOnce(&mut Ui)) {
    let margin = Margin::symmetric(theme::PADDING as i8, 2 * theme::GAP as i8);
    Frame::NONE.inner_margin(margin).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = theme::GAP;
        content(ui);
    });
}

fn show_sheet(ui: &mut Ui, form: &mut Form<'_>, sheet: &Sheet) {
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.visuals_mut().disabled_alpha = theme::READ_ONLY_ALPHA;
    let editor = form.editor;
    let locked_by = sheet.locked_by.as_deref();
    let is_built_in = sheet
        .asset
        .is_some_and(|(uuid, _)| builtin::is_reserved(uuid));
    let can_edit = editor.can_edit() && locked_by.is_none() && !is_built_in;
    let remark = match (locked_by, sheet.entities.len()) {
        _ if !editor.can_edit() => Some("Read-only".into()),
        (Some(name), _) => Some(format!("Locked by {}. Unlock it to edit.", printable(name))),
        (None, count @ 2..) => Some(format!("Editing {} entities", digits(count))),
        _ => is_built_in.then(|| "Built in, so it cannot be changed.".into()),
    };
    padded(ui, |ui| {
        if sheet.asset.is_some()
            && !editor.selection.is_empty()
            && ui.add(widgets::button("‹ Back to the selection")).clicked()
        {
            form.intents
                .push(Intent::from(ContentIntent::Inspect(None)));
        }
        remark.map(|remark| ui.label(small(remark)));
        ui.add_enabled_ui(can_edit, |ui| form.name(ui));
        match (sheet.asset, &sheet.entities[..]) {
            (Some((uuid, kind)), _) => about_asset(ui, form, uuid, kind),
            (_, [uuid]) => identity(ui, uuid.to_string()),
            _ => {}
        }
    });
    let (components, material) = sheet
        .sections
        .split_at(sheet.sections.len() - usize::from(sheet.material.is_some()));
    let titles = components
        .iter()
        .map(|it| (it, show_section(ui, form, sheet, it, can_edit)));
    let titles: Vec<_> = titles.collect();
    if sheet.asset.is_none() {
        padded(ui, |ui| {
            if components.is_empty() {
                ui.label(small(match sheet.entities.len() {
                    1 => "This entity has no components: it is a folder for its children.",
                    _ => "These entities have no component in common.",
                }));
            }
            if can_edit && !sheet.addable.is_empty() {
                add_component(ui, form, sheet);
            }
        });
    }
    // These come after Add component, so that Tab does not lead from a field onto one.
    for (section, title) in titles {
        if can_edit && section.is_removable {
            let mut bar = widgets::strip(ui, title, widgets::from_right());
            let name = format!("Remove {}", section.title);
            if tool(
                &mut bar,
                "Remove",
                name,
                "Takes this component off the selection.",
            ) {
                let remove = InspectorIntent::RemoveComponent(section.component);
                form.intents.push(Intent::from(remove));
            }
        }
    }
    for section in material {
        show_section(ui, form, sheet, section, can_edit);
    }
}

fn identity(ui: &mut Ui, uuid: String) {
    let mut line = fields::labelled(ui, "UUID", "Its lasting identity. Click to copy.");
    let text = small(&uuid).font(theme::MONO_SMALL);
    let label = line.add(Label::new(text).truncate().sense(Sense::CLICK));
    if label.on_hover_cursor(egui::CursorIcon::Copy).clicked() {
        ui.copy_text(uuid);
    }
}

fn about_asset(ui: &mut Ui, form: &mut Form<'_>, uuid: AssetUuid, kind: AssetKind) {
    identity(ui, uuid.to_string());
    if let Some(file) = form.editor.get::<ContentBrowser>().library.file(uuid) {
        let about = "Importing a changed version of this file updates the asset.";
        fields::labelled(ui, "Source", about).add(Label::new(small(file)).truncate());
    }
    ui.add_space(theme::GAP);
    ui.horizontal_top(|ui| {
        let side = theme::LABEL_WIDTH - ui.spacing().item_spacing.x;
        let (rect, _) = ui.allocate_exact_size(vec2(side, side), Sense::hover());
        thumbnail(ui, rect, uuid, form.renderer);
        let buttons = ui.horizontal_wrapped(|ui| asset_buttons(ui, form.editor, uuid, kind));
        form.intents.extend(buttons.inner.map(Intent::from));
    });
}

/// A quiet button in a section's title. Says whether it was clicked.
fn tool(bar: &mut Ui, text: &str, name: String, about: &str) -> bool {
    let button = bar.add(Button::new(small(text)).frame_when_inactive(false));
    button.accessible_name(name).on_hover_text(about).clicked()
}

/// Returns the room for buttons in its title.
fn show_section(
    ui: &mut Ui,
    form: &mut Form<'_>,
    sheet: &Sheet,
    section: &Section,
    can_edit: bool,
) -> Rect {
    let material_shown = sheet
        .material
        .as_ref()
        .filter(|_| section.component == Material::TYPE);
    let size = vec2(ui.available_width(), theme::ROW + theme::GAP);
    let (rect, _) = ui.allocate_exact_size(size, Sense::hover());
    ui.painter().rect_filled(rect, 0, theme::RAISED);
    let id = Id::unique(("section is folded", section.component));
    let mut is_folded: bool = ui.data(|data| data.get_temp(id)).unwrap_or_default();
    let arrow = Rect::from_min_size(
        rect.min + vec2(theme::GAP, 0.0),
        vec2(theme::ROW, rect.height()),
    );
    is_folded ^= widgets::fold_arrow(ui, id, &section.title, !is_folded, arrow);
    ui.data_mut(|data| data.insert_temp(id, is_folded));

    let rest = Rect::from_x_y_ranges(arrow.right()..=rect.right() - theme::GAP, rect.y_range());
    let mut bar = widgets::strip(ui, rest, widgets::from_right());
    let in_place = material_shown.filter(|it| it.slot.is_some());
    if can_edit
        && in_place.is_some()
        && tool(
            &mut bar,
            "Make unique",
            "Make unique".into(),
            "Gives the selection a copy of this material.",
        )
    {
        form.intents
            .push(Intent::from(InspectorIntent::CopyMaterial));
    }
    bar.with_layout(widgets::from_left(), |ui| {
        ui.label(widgets::title(&section.title));
        in_place.map(|it| ui.add(Label::new(small(&it.name)).truncate()));
    });
    if is_folded {
        ui.add_space(1.0);
        return rest;
    }
    padded(ui, |ui| {
        if let Some(material_shown) = in_place {
            ui.label(small(match builtin::is_reserved(material_shown.uuid) {
                true => "Built in: a change gives the selection a copy.",
                false => "A change shows on everything that has this material.",
            }));
        }
        if !can_edit {
            ui.disable();
        }
        for field in &section.fields {
            ui.push_id(field.key, |ui| form.field(ui, field));
        }
        if section.component == SphereReflectionProbe::TYPE {
            form.intents.extend(capture(ui, sheet, form.renderer));
        }
    });
    rest
}

fn add_component(ui: &mut Ui, form: &mut Form<'_>, sheet: &Sheet) {
    let width = ui.available_width();
    let button = Button::new((Atom::grow(), "Add component", Atom::grow()));
    let button = ui.add(button.min_size(vec2(width, theme::ROW)));
    let is_requested = form.editor.get::<Inspector>().focus == Some(FocusRequest::AddComponent);
    if is_requested {
        Popup::open_id(ui, Popup::default_response_id(&button));
        button.scroll_to_me(None);
        form.intents.push(Intent::from(InspectorIntent::Focused));
    }
    Popup::menu(&button).width(width).show(|ui| {
        let has_keyboard = ui.memory(|it| it.focused().is_some_and(|id| id != button.id));
        for (place, (component, title, _)) in sheet.addable.iter().enumerate() {
            let entry = ui.button(title);
            if place == 0
                && (is_requested || !has_keyboard && !ui.input(|it| it.pointer.any_down()))
            {
                entry.request_focus();
            }
            if entry.clicked() {
                form.intents
                    .push(Intent::from(InspectorIntent::AddComponent(*component)));
                ui.close();
            }
        }
    });
}

/// How this editor's cubes of the selected probes stand, and the button that renews them.
fn capture(ui: &mut Ui, sheet: &Sheet, renderer: &dyn ViewRenderer) -> Option<Intent> {
    let any = |status| (sheet.entities.iter()).any(|it| renderer.probe_status(*it) == Some(status));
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
    let probes = button.clicked().then(|| sheet.entities.clone())?;
    Some(Intent::new(move |cx| probes::recapture(cx, PANE, &probes)))
}
