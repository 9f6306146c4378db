//! Solids, the styles of faces, and the requests that change them, as JSON.

use serde_json::{Map, Value, json};

use super::{Keys, id, number, numbers, text, whole_number};
use crate::ErrorKind::InvalidValue;
use crate::solid::{FaceStyle, Polyhedron, SolidEdit, StyleChange};
use crate::{Command, Refusal};

pub(super) fn polyhedron_to_json(shape: &Polyhedron) -> Value {
    let version = format!("{:016x}", shape.version());
    json!({"version": version, "vertices": shape.vertices(), "faces": shape.faces()})
}

fn indices(given: &Value) -> Option<Vec<u32>> {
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

fn version(given: &Value) -> Result<u64, String> {
    let version = given.as_str().map(|hex| u64::from_str_radix(hex, 16));
    (version.and_then(Result::ok)).ok_or_else(|| "expected the version that the shape shows".into())
}

fn list(given: &Value) -> Result<Vec<u32>, String> {
    indices(given).ok_or_else(|| "expected a list of whole numbers, from 0".into())
}

fn vector(given: &Value) -> Result<[f64; 3], String> {
    numbers(given).ok_or_else(|| "expected three numbers".into())
}

pub(super) fn edit_solid(keys: &mut Keys<'_, '_>) -> Result<Command, Refusal> {
    let (target, version) = (keys.target()?, keys.required("version", version)?);
    let edge = |given: &Value| indices(given)?.try_into().ok();
    let edges = |given| list_of(given, edge, "pairs of vertices' numbers");
    let edit = match keys.required("edit", text)? {
        "move" => SolidEdit::Move {
            vertices: keys.required("vertices", list)?,
            by: keys.required("by", vector)?,
        },
        "extrude" => SolidEdit::Extrude {
            faces: keys.required("faces", list)?,
            by: keys.required("by", vector)?,
        },
        "inset" => SolidEdit::Inset {
            faces: keys.required("faces", list)?,
            width: keys.required("width", number)?,
        },
        "bevel" => SolidEdit::Bevel {
            edges: keys.optional("edges", edges)?.unwrap_or_default(),
            vertices: keys.optional("vertices", list)?.unwrap_or_default(),
            width: keys.required("width", number)?,
        },
        "clip" => SolidEdit::Clip {
            point: keys.required("point", vector)?,
            normal: keys.required("normal", vector)?,
        },
        _ => {
            let cause = "\"edit\" of EditSolid: expected move, extrude, inset, bevel or clip";
            return Err(InvalidValue.because(cause));
        }
    };
    Ok(Command::EditSolid {
        target,
        version,
        edit: Box::new(edit),
    })
}

pub(super) fn style_faces(keys: &mut Keys<'_, '_>) -> Result<Command, Refusal> {
    // Here null is a value: the material of the block or solid.
    let has_material = keys.object.contains_key("material");
    Ok(Command::StyleFaces {
        target: keys.target()?,
        version: keys.optional("version", version)?,
        faces: keys.required("faces", list)?.into(),
        change: Box::new(StyleChange {
            material: has_material.then_some(keys.optional("material", id)?),
            offset: keys.optional("offset", pair)?,
            scale: keys.optional("scale", pair)?,
            rotation: keys.optional("rotation", number)?,
        }),
    })
}
