//! Types as JSON.

use foldhash::HashMap;
use serde_json::{Map, Value, json};

use super::value_to_json;
use crate::{FieldInfo, FieldKind, TypeInfo, TypeRegistry};

/// The registry as JSON. A custom type has all that its [definition](definition_to_json) has.
pub fn types_to_json(types: &TypeRegistry) -> Value {
    let describe = |info: &TypeInfo| {
        let mut object = json!({
            "id": info.id.0,
            "name": info.name,
            "component": info.is_component,
            "custom": info.id.is_custom(),
            "class": info.class.map(|class| class.to_string()),
        });
        let fields = info.fields.iter().map(|field| field_to_json(info, field));
        extend(&mut object, type_keys(info, fields.collect()));
        object
    };
    let built_in = types.types.iter().filter(|info| !info.id.is_custom());
    json!({
        "types": built_in.chain(types.custom()).map(describe).collect::<Value>(),
        "reserved": types.reserved,
    })
}

/// A custom type as a file holds it, without the keys that say nothing.
pub fn definition_to_json(info: &TypeInfo) -> Value {
    let brief = |mut object: Value| {
        let says_something = |key: &String, value: &mut Value| {
            key == "default" && !value.is_null()
                || !(value.is_null() || *value == "" || *value == false)
        };
        if let Some(keys) = object.as_object_mut() {
            keys.retain(says_something);
        }
        object
    };
    let fields = info
        .fields
        .iter()
        .map(|field| brief(field_to_json(info, field)));
    let mut object = json!({"id": info.id.0, "name": info.name});
    extend(&mut object, type_keys(info, fields.collect()));
    brief(object)
}

fn type_keys(info: &TypeInfo, fields: Value) -> Value {
    json!({
        "description": info.description,
        "color": info.marker.color,
        "label": (!info.marker.label.is_empty()).then_some(&info.marker.label),
        "size": info.marker.size,
        "model": info.marker.model.map(|mesh| mesh.to_string()),
        "fields": fields,
    })
}

fn field_to_json(owner: &TypeInfo, field: &FieldInfo) -> Value {
    let (kind, bounds) = kind_to_json(&field.kind, owner.id.is_custom());
    let mut object = json!({"id": field.id.0, "name": field.name, "type": kind});
    extend(&mut object, bounds);
    if !field.renamed_options.is_empty() {
        object["options"] = options_to_json(field);
    }
    let rest = json!({
        "default": value_to_json(&field.default),
        "unit": (!field.unit.is_empty()).then_some(&field.unit),
        "required": field.required,
        "description": field.description,
    });
    extend(&mut object, rest);
    object
}

/// An enum's options, with the former names of those that have any.
fn options_to_json(field: &FieldInfo) -> Value {
    let mut former = HashMap::<_, Vec<_>>::default();
    for renamed in &field.renamed_options {
        former.entry(&renamed.new).or_default().push(&renamed.old);
    }
    let options = field.options().unwrap_or_default().iter();
    let options = options.map(|name| match former.get(name) {
        Some(former) => json!({"name": name, "renamed_from": former}),
        None => json!(name),
    });
    options.collect()
}

/// A kind's name, and the keys that narrow it.
fn kind_to_json(kind: &FieldKind, is_custom: bool) -> (&'static str, Value) {
    use FieldKind as K;
    fn range<T: PartialEq + Into<Value>>([min, max]: [T; 2], [least, most]: [T; 2]) -> Value {
        let bounds = [("min", min, least), ("max", max, most)].into_iter();
        let given = bounds.filter(|(_, bound, none)| bound != none);
        Value::Object(Map::from_iter(
            given.map(|(key, bound, _)| (key.into(), bound.into())),
        ))
    }
    match *kind {
        K::Bool => ("bool", Value::Null),
        K::Int { min, max } => ("int", range([min, max], [i64::MIN, i64::MAX])),
        K::IntChoice(ref choices) => ("int", json!({"choices": choices})),
        K::Float { min, max } => ("float", range([min, max], [f64::MIN, f64::MAX])),
        K::Vector { min, max } => ("vector", range([min, max], [f64::MIN, f64::MAX])),
        K::Scale => ("scale", Value::Null),
        K::Rotation => ("rotation", Value::Null),
        K::Color { max } if is_custom => ("color", range([0.0, max], [0.0, 1.0])),
        K::Color { max } => ("color", json!({"min": 0.0, "max": max})),
        K::ColorAlpha => ("color_alpha", json!({"min": 0.0, "max": 1.0})),
        K::Choice(ref options) if is_custom => ("enum", json!({"options": options})),
        K::Choice(ref choices) => ("choice", json!({"choices": choices})),
        K::Asset(kind) | K::OptionalAsset(Some(kind)) => {
            ("asset", json!({"asset": kind.to_string()}))
        }
        K::OptionalAsset(None) => ("asset", Value::Null),
        K::Assets(kind) => ("assets", json!({"asset": kind.to_string()})),
        K::Texture => ("texture", Value::Null),
        K::Heights => ("heights", Value::Null),
        K::Polyhedron => ("polyhedron", Value::Null),
        K::Faces => ("faces", Value::Null),
        K::Text => ("text", Value::Null),
        K::Entity => ("entity", Value::Null),
        K::List(ref kind) => {
            let (name, bounds) = kind_to_json(kind, is_custom);
            let mut keys = json!({"of": name});
            extend(&mut keys, bounds);
            ("list", keys)
        }
        K::Unknown => ("unknown", Value::Null),
    }
}

fn extend(object: &mut Value, more: Value) {
    if let (Value::Object(object), Value::Object(more)) = (object, more) {
        object.extend(more);
    }
}
