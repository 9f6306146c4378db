//! A type's definition as the fields of a form.

use egui::Rgba;
use jarvig_protocol::{AssetKind, FieldId, FieldInfo, FieldKind, PropertyValue, TypeId, TypeInfo};

use super::Types;
use crate::form::{Assets, Field, FieldAction, Mark};
use crate::theme;

/// The kinds of field, as files and requests call them.
const KINDS: [&str; 9] = [
    "bool", "int", "float", "text", "enum", "color", "vector", "entity", "asset",
];
pub const ASSET_KINDS: [(&str, Option<AssetKind>); 5] = [
    ("any", None),
    ("mesh", Some(AssetKind::Mesh)),
    ("material", Some(AssetKind::Material)),
    ("texture", Some(AssetKind::Texture)),
    ("prefab", Some(AssetKind::Prefab)),
];

/// A pattern for the kinds that no item of a custom field has.
macro_rules! not_custom {
    () => {
        FieldKind::IntChoice(_)
            | FieldKind::Scale
            | FieldKind::Rotation
            | FieldKind::ColorAlpha
            | FieldKind::Asset(_)
            | FieldKind::Assets(_)
            | FieldKind::Texture
            | FieldKind::Heights
            | FieldKind::Polyhedron
            | FieldKind::Faces
            | FieldKind::List(_)
            | FieldKind::Unknown
    };
}

/// Names a line of the panel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    NewType,
    NewField(TypeId),
    Type(TypeId, TypeProperty),
    Field(TypeId, FieldId, FieldProperty),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeProperty {
    Name,
    Description,
    Label,
    Color,
    HasSize,
    Size,
    Model,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FieldProperty {
    Name,
    Kind,
    IsList,
    Options,
    AssetKind,
    Min,
    Max,
    Unit,
    Default,
    Required,
    Description,
}

pub struct TypeSheet {
    pub info: TypeInfo,
    pub properties: Vec<Field<Key>>,
    /// Those of the field that is unfolded.
    pub field_properties: Vec<Field<Key>>,
}

impl TypeSheet {
    pub fn new(info: &TypeInfo, opened: Option<FieldId>, assets: &Assets<'_>) -> Self {
        let opened = opened.and_then(|id| info.field(id));
        Self {
            info: info.clone(),
            properties: type_properties(info, assets),
            field_properties: opened
                .map_or(Vec::new(), |field| field_properties(info.id, field, assets)),
        }
    }

    pub fn property(&self, key: Key) -> Option<&Field<Key>> {
        let mut all = self.properties.iter().chain(&self.field_properties);
        all.find(|property| property.key == key)
    }
}

/// One of [`KINDS`]: that of the field, or of its items.
pub fn kind_name(kind: &FieldKind) -> &'static str {
    match kind.item() {
        FieldKind::Bool => "bool",
        FieldKind::Int { .. } => "int",
        FieldKind::Float { .. } => "float",
        FieldKind::Text => "text",
        FieldKind::Choice(_) => "enum",
        FieldKind::Color { .. } => "color",
        FieldKind::Vector { .. } => "vector",
        FieldKind::Entity => "entity",
        FieldKind::OptionalAsset(_) => "asset",
        not_custom!() => "unknown",
    }
}

/// The ends of a kind's range as they would be typed. One that is open is empty.
pub fn bounds(kind: &FieldKind) -> [String; 2] {
    fn text<T: PartialEq + std::fmt::Debug>(bound: T, open: T) -> String {
        match bound == open {
            true => String::new(),
            false => format!("{bound:?}").trim_end_matches(".0").into(),
        }
    }
    match *kind.item() {
        FieldKind::Int { min, max } => [text(min, i64::MIN), text(max, i64::MAX)],
        FieldKind::Float { min, max } | FieldKind::Vector { min, max } => {
            [text(min, f64::MIN), text(max, f64::MAX)]
        }
        FieldKind::Color { max } => [String::new(), text(max, f64::MAX)],
        FieldKind::Bool
        | FieldKind::Text
        | FieldKind::Choice(_)
        | FieldKind::Entity
        | FieldKind::OptionalAsset(_)
        | not_custom!() => Default::default(),
    }
}

/// A field with a name and a kind, and nothing else.
pub fn plain_field(id: FieldId, name: &str, kind: FieldKind) -> FieldInfo {
    FieldInfo {
        id,
        name: name.into(),
        default: kind.plain_value(),
        kind,
        unit: String::new(),
        description: String::new(),
        required: false,
        renamed_options: Vec::new(),
    }
}

/// Gathers the lines of a type or a field.
struct Lines<'a> {
    /// What a screen reader says before each label.
    owner: &'static str,
    assets: &'a Assets<'a>,
    lines: Vec<Field<Key>>,
}

impl Lines<'_> {
    fn add(
        &mut self,
        key: Key,
        [label, about]: [&str; 2],
        kind: FieldKind,
        value: impl Into<PropertyValue>,
    ) -> &mut Field<Key> {
        let mut info = plain_field(FieldId(0), label, kind);
        info.description = about.into();
        let mut line = Field::new(key, info, vec![value.into()], &[], self.assets);
        line.name = format!("{} {}", self.owner, label.to_lowercase());
        self.lines.push_mut(line)
    }

    fn text(&mut self, key: Key, words: [&str; 2], value: &str) -> &mut Field<Key> {
        self.add(key, words, FieldKind::Text, value.to_owned())
    }

    fn choice(&mut self, key: Key, words: [&str; 2], options: &[&str], value: &str) {
        let options = options.iter().map(|option| option.to_string()).collect();
        self.add(key, words, FieldKind::Choice(options), value.to_owned());
    }
}

fn type_properties(info: &TypeInfo, assets: &Assets<'_>) -> Vec<Field<Key>> {
    use TypeProperty::*;
    let (owner, lines) = ("Type", Vec::new());
    let mut lines = Lines {
        owner,
        assets,
        lines,
    };
    let (key, marker) = (|property| Key::Type(info.id, property), &info.marker);
    let about = "What searches, exports and the game call it. A new name keeps every value.";
    lines.text(key(Name), ["Name", about], &info.name);
    let about = "Shown when the pointer is on its title in the inspector.";
    lines.text(key(Description), ["Description", about], &info.description);
    let about = "Shown beside its entities in the views.";
    lines.text(key(Label), ["Label", about], &marker.label).hint = "Its name";

    let [r, g, b, _] = Rgba::from(theme::type_color(info)).to_array();
    let automatic = [r, g, b].map(|channel| (f64::from(channel) * 1e3).round() / 1e3);
    let (kind, about) = (FieldKind::Color { max: 1.0 }, "Of its markers and badges.");
    let color = lines.add(
        key(Color),
        ["Color", about],
        kind,
        marker.color.unwrap_or(automatic),
    );
    if marker.color.is_some() {
        color.mark = Some(Mark {
            color: theme::ACCENT,
            about: "Reset goes back to a colour that the editor picks.",
        });
        color.actions.push(FieldAction {
            label: "Reset",
            run: |cx, key| cx.with(|types: &mut Types, cx| types.set(cx, key, PropertyValue::Null)),
        });
    }
    let about = "Draws a box around each of its entities.";
    lines.add(
        key(HasSize),
        ["Box", about],
        FieldKind::Bool,
        marker.size.is_some(),
    );
    if let Some(size) = marker.size {
        let kind = FieldKind::Vector {
            min: 1e-3,
            max: 1e6,
        };
        lines
            .add(key(Size), ["Size", "Of that box."], kind, size)
            .info
            .unit = "m".into();
    }
    let kind = FieldKind::OptionalAsset(Some(AssetKind::Mesh));
    let model = marker
        .model
        .map_or(PropertyValue::Null, PropertyValue::Asset);
    let about = "A mesh that stands for its entities in the editor.";
    lines.add(key(Model), ["Model", about], kind, model);
    lines.lines
}

fn field_properties(id: TypeId, field: &FieldInfo, assets: &Assets<'_>) -> Vec<Field<Key>> {
    use FieldProperty::*;
    let (owner, lines) = ("Field", Vec::new());
    let mut lines = Lines {
        owner,
        assets,
        lines,
    };
    let (key, kind) = (|property| Key::Field(id, field.id, property), &field.kind);
    lines.text(
        key(Name),
        ["Name", "A new name keeps every value."],
        &field.name,
    );
    let about = "Values that the new kind cannot hold are dropped. Undo brings them back.";
    lines.choice(key(Kind), ["Kind", about], &KINDS, kind_name(kind));
    let (is_list, about) = (
        matches!(kind, FieldKind::List(_)),
        "It holds any number of values.",
    );
    lines.add(key(IsList), ["List", about], FieldKind::Bool, is_list);
    let [min, max] = bounds(kind);
    match kind.item() {
        FieldKind::Choice(options) => {
            let options = PropertyValue::List(options.iter().cloned().map(Into::into).collect());
            let about = "A reworded option keeps its values. Those of a removed one are dropped.";
            lines.add(
                key(Options),
                ["Options", about],
                FieldKind::Text.list(),
                options,
            );
        }
        FieldKind::OptionalAsset(wanted) => {
            let found = ASSET_KINDS.iter().find(|(_, kind)| kind == wanted);
            let (names, about) = (ASSET_KINDS.map(|(name, _)| name), "Which assets it takes.");
            lines.choice(
                key(AssetKind),
                ["Asset", about],
                &names,
                found.map_or("", |found| found.0),
            );
        }
        FieldKind::Color { .. } => {
            let about = "How bright a channel may be. White is 1.";
            lines.text(key(Max), ["Max", about], &max).hint = "No limit";
        }
        FieldKind::Int { .. } | FieldKind::Float { .. } | FieldKind::Vector { .. } => {
            let about = "Values outside the range are dropped. Undo brings them back.";
            lines.text(key(Min), ["Min", about], &min).hint = "No limit";
            lines.text(key(Max), ["Max", about], &max).hint = "No limit";
            let about =
                "Such as m or s. A float in rad shows in degrees; its range stays in radians.";
            lines.text(key(Unit), ["Unit", about], &field.unit);
        }
        FieldKind::Bool | FieldKind::Text | FieldKind::Entity | not_custom!() => {}
    }
    let has_default = !matches!(
        kind.item(),
        FieldKind::Entity | FieldKind::OptionalAsset(Some(jarvig_protocol::AssetKind::Prefab))
    );
    if has_default {
        let about = "Entities that have not set this field follow it.";
        let info = FieldInfo {
            name: "Default".into(),
            description: about.into(),
            required: false,
            ..field.clone()
        };
        let mut default = Field::new(key(Default), info, vec![field.default.clone()], &[], assets);
        (default.name, default.is_custom) = ("Field default".into(), true);
        lines.lines.push(default);
    }
    let about = "An entity that leaves it empty is listed in Problems.";
    lines.add(
        key(Required),
        ["Required", about],
        FieldKind::Bool,
        field.required,
    );
    let about = "Shown when the pointer is on its label in the inspector.";
    lines.text(key(Description), ["Description", about], &field.description);
    lines.lines
}
