//! Solids and the styles of faces as JSON.

use serde_json::{Map, Value, json};

use super::{Keys, id, number, numbers, whole_number};
use crate::Refusal;
use crate::solid::{FaceStyle, Polyhedron};

pub(super) fn polyhedron_to_json(shape: &Polyhedron) -> Value {
    let version = format!("{:016x}", shape.version());
    json!({"version": version, "vertices": shape.vertices(), "faces": shape.faces()})
}

pub(super) fn indices(given: &Value) -> Option<Vec<u32>> {
    let index = |item| whole_number(item)?.try_into().ok();
    given.as_array()?.iter().map(index).collect()
}

fn list_of<T>(
    given: &Value,
    item: impl Fn(&Value) -> Option<T>,
    what: &str,
) -> Result<Vec<T>, String> {
    let items = given
        .as_array()
        .and_then(|items| items.iter().map(item).collect());
    items.ok_or_else(|| format!("expected a list of {what}"))
}

/// The version follows from the rest, so one that is given is passed over.
pub(super) fn polyhedron_from_json(object: &Map<String, Value>) -> Result<Polyhedron, String> {
    let (op, known) = ("a shape", vec!["op", "version"]);
    let mut keys = Keys { object, op, known };
    let vertices = keys.required("vertices", |given| list_of(given, numbers, "[x, y, z]"));
    let faces = keys.required("faces", |given| {
        list_of(given, indices, "lists of vertices' numbers")
    });
    let read = keys.finish().and_then(|()| Ok((vertices?, faces?)));
    let (vertices, faces) = read.map_err(|refusal| refusal.message)?;
    Polyhedron::new(vertices, faces)
}

pub(super) fn style_to_json(style: &FaceStyle) -> Value {
    match *style == FaceStyle::default() {
        true => Value::Null,
        false => json!({
            "material": style.material.map(|material| material.to_string()),
            "offset": style.offset,
            "scale": style.scale,
            "rotation": style.rotation,
        }),
    }
}

pub(super) fn pair(given: &Value) -> Result<[f64; 2], String> {
    numbers(given).ok_or_else(|| "expected two numbers".to_owned())
}

pub(super) fn styles_from_json(given: &[Value]) -> Result<Vec<FaceStyle>, String> {
    let style = |object| -> Result<FaceStyle, Refusal> {
        let (op, known, plain) = ("a face", vec!["op"], FaceStyle::default());
        let mut keys = Keys { object, op, known };
        let style = FaceStyle {
            material: keys.optional("material", id)?,
            offset: keys.optional("offset", pair)?.unwrap_or(plain.offset),
            scale: keys.optional("scale", pair)?.unwrap_or(plain.scale),
            rotation: keys.optional("rotation", number)?.unwrap_or(plain.rotation),
        };
        keys.finish().map(|()| style)
    };
    let item = |(index, given)| match given {
        &Value::Null => Ok(FaceStyle::default()),
        Value::Object(object) => {
            style(object).map_err(|it| format!("face {index}: {}", it.message))
        }
        _ => Err(format!("face {index}: expected an object or null")),
    };
    given.iter().enumerate().map(item).collect()
}
