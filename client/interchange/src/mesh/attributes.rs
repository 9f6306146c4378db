//! The vertex attributes that are kept for an export, and not drawn.

use std::collections::BTreeMap;

use jarvig_protocol::blob::{Attribute, Primitive, Semantic};
use jarvig_protocol::limits;

use super::primitive::{PrimitiveReader, Vertices};
use super::vertex_bytes;
use crate::file::{Int, schema};
use crate::material::Surface;
use crate::report::{Result, check_blob_size, quoted, refuse};

/// Above this, f32 lacks some whole numbers.
const LARGEST_EXACT: f32 = 16_777_216.0;
/// Leaves room for every set of coordinates and of colours.
const MOST_CUSTOM: usize = limits::VERTEX_ATTRIBUTES - 2 * limits::VERTEX_SETS;

/// One of a primitive's sets of texture coordinates, which is empty if it lacks that.
pub fn uv_set(primitive: &Primitive, set: usize) -> &[[f32; 2]] {
    let is_wanted = |it: &&Attribute| Semantic::of(&it.name) == Some(Semantic::TexCoord(set));
    match set {
        0 => &primitive.uv0,
        1 => &primitive.uv1,
        _ => {
            (primitive.attributes.iter().find(is_wanted)).map_or(&[], |it| it.values.as_chunks().0)
        }
    }
}

impl PrimitiveReader<'_> {
    /// Gives a primitive its further attributes. One that is faulty is left out, with a warning.
    pub(super) fn read_attributes(
        &mut self,
        json: &schema::Primitive,
        vertices: &Vertices<'_>,
        surface: Surface,
        primitive: &mut Primitive,
    ) -> Result<()> {
        for (semantic, (name, accessor)) in self.choose_attributes(json, surface) {
            let (width, mut values) = match read_values(vertices, name, semantic) {
                Ok(read) => read,
                Err(error) if error.past_limit => return Err(error),
                Err(error) => {
                    self.warn(&format!(
                        "the attribute {} is left out: {error}",
                        quoted(name)
                    ));
                    continue;
                }
            };
            let faulty = values.iter_mut().filter(|x| !x.is_finite());
            if faulty.map(|x| *x = 0.0).count() > 0 {
                self.warn(&format!(
                    "numbers of {} that are not finite are set to 0",
                    quoted(name)
                ));
            }
            if self.document.is_quantized(accessor) && values.iter().any(|x| *x >= LARGEST_EXACT) {
                self.warn(&format!(
                    "integers of {} above {LARGEST_EXACT} are rounded",
                    quoted(name)
                ));
            }
            self.fill_sets_below(semantic, primitive)?;
            primitive.attributes.push(Attribute {
                name: name_of(semantic),
                width,
                values,
            });
            check_blob_size(primitive.positions.len() * vertex_bytes(primitive))?;
        }
        Ok(())
    }

    /// The name and the accessor in the file of each attribute to keep, by what it is in the mesh.
    fn choose_attributes<'a>(
        &mut self,
        json: &'a schema::Primitive,
        surface: Surface,
    ) -> BTreeMap<Semantic<'a>, (&'a str, Int)> {
        let (mut chosen, mut custom) = (BTreeMap::new(), 0);
        let drawn_uvs = surface.uv_sources.0.map(|set| format!("TEXCOORD_{set}"));
        for (name, &accessor) in &json.attributes {
            let is_drawn = ["POSITION", "NORMAL", "TANGENT", "COLOR_0"].contains(&name.as_str())
                || drawn_uvs.contains(name);
            let is_influence = name.starts_with("JOINTS_") || name.starts_with("WEIGHTS_");
            // Skins have a warning of their own.
            if is_drawn || is_influence && !self.document.json.skins.is_empty() {
                continue;
            }
            let semantic = match Semantic::of(name) {
                Some(Semantic::TexCoord(set)) => {
                    let place = surface.uv_sources.renumber(set);
                    if place != set {
                        self.warn(&format!("{name} and TEXCOORD_{place} change places, so that the views can draw its material"));
                    }
                    (place < limits::VERTEX_SETS).then_some(Semantic::TexCoord(place))
                }
                Some(Semantic::Custom(_)) if custom == MOST_CUSTOM => None,
                other => other,
            };
            custom += usize::from(matches!(semantic, Some(Semantic::Custom(_))));
            match semantic {
                Some(semantic) => drop(chosen.insert(semantic, (name.as_str(), accessor))),
                None => self.warn(&format!("the attribute {} is left out", quoted(name))),
            }
        }
        chosen
    }

    /// glTF allows no gap below a set. Missing coordinates are zero, and missing colours white.
    fn fill_sets_below(&self, semantic: Semantic<'_>, primitive: &mut Primitive) -> Result<()> {
        let count = primitive.positions.len();
        let (below, width, fill): (Vec<_>, _, _) = match semantic {
            Semantic::TexCoord(set) => {
                primitive.uv0.resize(count, [0.0; 2]);
                primitive.uv1.resize(count, [0.0; 2]);
                ((2..set).map(Semantic::TexCoord).collect(), 2, 0.0)
            }
            Semantic::Color(set) => {
                primitive.colors.resize(count, [1.0; 4]);
                ((1..set).map(Semantic::Color).collect(), 3, 1.0)
            }
            Semantic::Custom(_) => return Ok(()),
        };
        for name in below.into_iter().map(name_of) {
            if primitive.attributes.iter().all(|it| it.name != name) {
                self.document
                    .budget
                    .reserve(count, width * size_of::<f32>())?;
                let values = vec![fill; count * width];
                primitive.attributes.push(Attribute {
                    name,
                    width,
                    values,
                });
            }
        }
        Ok(())
    }
}

fn name_of(semantic: Semantic<'_>) -> String {
    match semantic {
        Semantic::TexCoord(set) => format!("TEXCOORD_{set}"),
        Semantic::Color(set) => format!("COLOR_{set}"),
        Semantic::Custom(name) => name.into(),
    }
}

/// An attribute's width, and its numbers at each used vertex.
fn read_values(
    vertices: &Vertices<'_>,
    name: &str,
    semantic: Semantic<'_>,
) -> Result<(usize, Vec<f32>)> {
    let width = vertices.width(name)?;
    let values = match width {
        _ if !semantic.takes(width) => refuse!("its elements have {width} numbers"),
        1 => vertices.read(name, [0.0; 1])?.into_flattened(),
        2 => vertices.read(name, [0.0; 2])?.into_flattened(),
        3 => vertices.read(name, [0.0; 3])?.into_flattened(),
        _ => vertices.read(name, [0.0; 4])?.into_flattened(),
    };
    Ok((width, values))
}
