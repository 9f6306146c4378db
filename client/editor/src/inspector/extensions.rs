//! A material's clearcoat, sheen, transmission and the like, folded away below its usual fields.

use egui::{Id, Label, Ui};
use jarvig_protocol::FieldId;
use jarvig_protocol::components::Material;

use super::Inspector;
use super::panel::folding_bar;
use super::sheet::{Field, Section, Sheet};
use crate::form::{Form, padded};
use crate::theme;
use crate::widgets::{self, small};

const TITLE: &str = "Extensions";

/// The first field of each group, and its title.
const GROUPS: [(FieldId, &str); 8] = [
    (Material::CLEARCOAT, "Clearcoat"),
    (Material::SHEEN_COLOR, "Sheen"),
    (Material::SPECULAR, "Specular"),
    (Material::IOR, "Refraction"),
    (Material::THICKNESS, "Volume"),
    (Material::DIFFUSE_TRANSMISSION, "Diffuse transmission"),
    (Material::IRIDESCENCE, "Iridescence"),
    (Material::ANISOTROPY, "Anisotropy"),
];

/// The title of a field's group, if it is of an extension.
fn group(field: FieldId) -> Option<&'static str> {
    GROUPS
        .iter()
        .rfind(|(first, _)| *first <= field)
        .map(|group| group.1)
}

/// Takes the group's title off the label of one of its fields, which then fits its line.
pub(super) fn shorten_label(field: &mut Field) {
    let rest = group(field.info.id).and_then(|title| field.label.strip_prefix(title));
    let rest = match field.info.id {
        Material::IOR | Material::IRIDESCENCE_IOR => "IOR",
        _ => match rest.map(str::trim_start) {
            Some("") => "Strength",
            Some("texture") => "Strength texture",
            Some(rest) => rest,
            None => return,
        },
    };
    field.label = crate::text::words(rest);
}

/// `section` is the material's. Its bar names the groups that are in use.
pub(super) fn show(ui: &mut Ui, form: &mut Form<'_, Inspector>, sheet: &Sheet, section: &Section) {
    let set = sheet.material.iter().flat_map(|material| &material.fields);
    let in_use: Vec<_> = set.filter_map(|(field, _)| group(*field)).collect();
    let (rest, is_folded) = folding_bar(ui, Id::unique("material extensions"), TITLE, true);
    let mut bar = widgets::strip(ui, rest, widgets::from_left());
    bar.label(widgets::title(TITLE));
    let names: Vec<_> = GROUPS
        .iter()
        .map(|group| group.1)
        .filter(|it| in_use.contains(it))
        .collect();
    bar.add(Label::new(small(names.join(", "))).truncate());
    if is_folded {
        ui.add_space(1.0);
        return;
    }
    padded(ui, |ui| {
        ui.label(small("These are exported. The views do not draw them yet."));
        form.label_width = theme::LABEL_WIDTH + 2.0 * theme::PADDING;
        for field in section
            .fields
            .iter()
            .filter(|it| Material::is_extension(it.info.id))
        {
            if let Some((_, title)) = GROUPS.iter().find(|(first, _)| *first == field.info.id) {
                ui.add_space(theme::GAP);
                ui.label(widgets::title(title));
            }
            form.field(ui, field);
        }
    });
}
