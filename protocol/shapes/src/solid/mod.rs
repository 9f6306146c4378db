//! Editing solids. The server and the editor run the same arithmetic, and so get the same bits.

mod bevel;
mod clip;
mod extrude;
mod mesh;
mod rings;
#[cfg(test)]
pub(crate) mod tests;

use std::collections::BTreeSet;

use glam::DVec3;
use jarvig_schema::components::BlockForm;
use jarvig_schema::limits::SOLID_REACH;
use jarvig_schema::solid::{FaceStyle, Polyhedron, SolidEdit};

use self::mesh::Mesh;
use crate::block;

/// In metres: no edit is smaller than this.
const SMALLEST: f64 = 1e-5;

/// A solid after an edit.
#[derive(Clone, Debug, PartialEq)]
pub struct EditedSolid {
    /// It has passed its [check](Polyhedron::check).
    pub shape: Polyhedron,
    /// One for each face. A new face has that of the one it grew from.
    pub styles: Vec<FaceStyle>,
    /// The number that each of the old faces has now, unless it is gone.
    pub faces: Vec<Option<u32>>,
}

/// The solid that has a block's shape and looks.
pub fn to_solid(form: &BlockForm) -> BlockForm {
    let style = |place: usize| form.faces.get(place).copied().unwrap_or_default();
    BlockForm {
        faces: block::style_places(form).into_iter().map(style).collect(),
        solid: Some(block::polyhedron(form)),
        size: [1.0; 3],
        shape: jarvig_schema::components::BlockShape::Box,
        ..*form
    }
}

/// What an edit makes of a solid and the styles of its faces, or why that would be no solid.
pub fn edit_solid(
    shape: &Polyhedron,
    styles: &[FaceStyle],
    edit: &SolidEdit,
) -> Result<EditedSolid, String> {
    let mut mesh = Mesh::new(shape, styles);
    let vertex_set = |given: &[u32]| numbers("vertex", given, shape.vertices().len());
    let face_set = |given: &[u32]| numbers("face", given, shape.faces().len()).and_then(some);
    match edit {
        SolidEdit::Move { vertices, by } => mesh.shift(&some(vertex_set(vertices)?)?, vector(*by)?),
        SolidEdit::Extrude { faces, by } => mesh.extrude(&face_set(faces)?, vector(*by)?),
        SolidEdit::Inset { faces, width } => mesh.inset(&face_set(faces)?, length(*width)?)?,
        SolidEdit::Bevel {
            edges,
            vertices,
            width,
        } => {
            let touched = some(vertex_set(&[edges.as_flattened(), vertices].concat())?)?;
            mesh.bevel(edges, &touched, length(*width)?)?;
        }
        SolidEdit::Clip { point, normal } => {
            let point = Some(DVec3::from(*point)).filter(|point| point.is_finite());
            let plane = point.zip(DVec3::from(*normal).try_normalize());
            let (point, normal) =
                plane.ok_or("a plane needs a point, and a normal that is not 0")?;
            mesh.clip(point, normal)?;
        }
    }
    mesh.finish()
        .map_err(|cause| format!("it would be no solid, since {cause}"))
}

fn numbers(what: &str, given: &[u32], count: usize) -> Result<BTreeSet<u32>, String> {
    match given.iter().find(|number| **number as usize >= count) {
        Some(absent) => Err(format!(
            "it has no {what} {absent}, only {count} that count from 0"
        )),
        None => Ok(given.iter().copied().collect()),
    }
}

fn some(chosen: BTreeSet<u32>) -> Result<BTreeSet<u32>, String> {
    match chosen.is_empty() {
        true => Err("the edit names no vertex, edge or face".into()),
        false => Ok(chosen),
    }
}

fn length(metres: f64) -> Result<f64, String> {
    match (SMALLEST..=SOLID_REACH).contains(&metres) {
        true => Ok(metres),
        false => Err(format!(
            "a width or a distance is from {SMALLEST} to {SOLID_REACH} m, and not {metres:?}"
        )),
    }
}

fn vector(by: [f64; 3]) -> Result<DVec3, String> {
    length(DVec3::from(by).length()).map(|_| by.into())
}
