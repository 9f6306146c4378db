//! Vertices and indices, as accessors.

use std::borrow::Cow;
use std::io;

use glam::{DVec3, Vec3};
use jarvig_protocol::Aabb;
use jarvig_protocol::blob::Primitive;
use serde::{Serialize, Serializer};

use super::{Exporter, Key};
use crate::quantization::bounds;
use crate::vector::unit;

const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;
const U16: u32 = 5123;
const U32: u32 = 5125;
const F32: u32 = 5126;

/// The accessor of each attribute, by its name.
type Attributes = Vec<(Cow<'static, str>, usize)>;

/// A primitive that lacks only its material.
pub struct Part {
    attributes: Attributes,
    indices: usize,
    vertices: usize,
    /// Its triangles, if they are few enough to be some of a box.
    few: Option<Vec<[Vec3; 3]>>,
}

#[derive(Serialize)]
pub struct PrimitiveJson {
    #[serde(serialize_with = "as_object")]
    attributes: Attributes,
    indices: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    material: Option<usize>,
}

fn as_object<S: Serializer>(attributes: &Attributes, out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(attributes.iter().map(|(name, accessor)| (name, accessor)))
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Accessor {
    buffer_view: usize,
    component_type: u32,
    r#type: &'static str,
    count: usize,
    #[serde(flatten)]
    range: Option<Range>,
}

#[derive(Serialize)]
struct Range {
    min: [f64; 3],
    max: [f64; 3],
}

impl Part {
    pub fn in_material(&self, material: Option<usize>) -> PrimitiveJson {
        let (attributes, indices) = (self.attributes.clone(), self.indices);
        PrimitiveJson {
            attributes,
            indices,
            material,
        }
    }
}

/// The box that these are the six sides of, if they are.
pub fn cuboid(parts: &[Part]) -> Option<Aabb> {
    let triangles = parts.iter().map(|part| part.few.as_deref());
    let triangles = triangles.collect::<Option<Vec<_>>>()?.concat();
    let points = triangles.iter().flatten().map(|point| point.as_dvec3());
    let around = Aabb::around(points.clone()).filter(|_| triangles.len() == 12)?;
    let is_corner = |at: DVec3| (at.cmpeq(around.min) | at.cmpeq(around.max)).all();
    // Each side has two triangles that face out, and whose centres are opposite on it.
    let mut sides = [(0, DVec3::ZERO); 6];
    for triangle in &triangles {
        let [a, b, c] = triangle.map(|point| (point.as_dvec3() - around.center()).signum());
        let normal = (b - a).cross(c - a) / 4.0;
        let axis = normal.abs().max_position();
        (normal.abs().element_sum() == 1.0 && normal.dot(a) == 1.0).then_some(())?;
        let side = &mut sides[2 * axis + usize::from(normal[axis] > 0.0)];
        *side = (side.0 + 1, side.1 + a + b + c - 3.0 * normal);
    }
    let is_whole = sides.iter().all(|side| *side == (2, DVec3::ZERO));
    (is_whole && { points }.all(is_corner)).then_some(around)
}

impl Exporter<'_> {
    pub(super) fn part(&mut self, mut primitive: Primitive) -> io::Result<Part> {
        (self.check_cancelled)()?;
        conform(&mut primitive);
        let [min, max] = bounds(std::slice::from_ref(&primitive)).map(|end| end.to_array());
        let positions = primitive.positions.as_flattened();
        let positions = self.floats(positions, 3, Some(Range { min, max }))?;
        let mut attributes: Attributes = vec![("POSITION".into(), positions)];
        let own = [
            ("NORMAL", primitive.normals.as_flattened(), 3),
            ("TANGENT", primitive.tangents.as_flattened(), 4),
            ("TEXCOORD_0", primitive.uv0.as_flattened(), 2),
            ("TEXCOORD_1", primitive.uv1.as_flattened(), 2),
            ("COLOR_0", primitive.colors.as_flattened(), 4),
        ];
        let own = own.map(|(name, numbers, width)| (Cow::from(name), numbers, width));
        let further = primitive.attributes.iter();
        let further = further.map(|it| (it.name.clone().into(), &it.values[..], it.width));
        for (name, numbers, width) in own.into_iter().chain(further) {
            if !numbers.is_empty() {
                attributes.push((name, self.floats(numbers, width, None)?));
            }
        }

        let (vertices, indices) = (primitive.positions.len(), &primitive.indices);
        let target = Some(ELEMENT_ARRAY_BUFFER);
        // The largest number of each type is set aside to restart a strip.
        let (component_type, buffer_view) = if vertices <= usize::from(u16::MAX) {
            let bytes = Vec::from_iter(indices.iter().map(|&index| (index as u16).to_le_bytes()));
            (U16, self.glb.view(bytes.as_flattened(), target)?)
        } else {
            let bytes = Vec::from_iter(indices.iter().map(|index| index.to_le_bytes()));
            (U32, self.glb.view(bytes.as_flattened(), target)?)
        };
        let accessor = Accessor {
            buffer_view,
            component_type,
            r#type: "SCALAR",
            count: indices.len(),
            range: None,
        };
        let corners = |ends: &[u32; 3]| ends.map(|end| primitive.positions[end as usize].into());
        Ok(Part {
            attributes,
            indices: self.glb.push("accessors", &accessor)?,
            vertices,
            few: (indices.len() <= 36).then(|| indices.as_chunks().0.iter().map(corners).collect()),
        })
    }

    /// A part for a material that reads this many sets of texture coordinates.
    pub(super) fn with_uvs(
        &mut self,
        part: &Part,
        (material, sets): (usize, usize),
    ) -> io::Result<PrimitiveJson> {
        let mut json = part.in_material(Some(material));
        let has = |name: &str| part.attributes.iter().any(|(found, _)| found == name);
        // glTF wants every set that the material reads, and no gap below the last.
        for set in 0..sets.max(usize::from(has("TEXCOORD_1"))) {
            let name = format!("TEXCOORD_{set}");
            if !has(&name) {
                let zeros =
                    |exporter: &mut Self| exporter.floats(&vec![0.0; 2 * part.vertices], 2, None);
                let blank = self.once(Key::BlankUvs(part.vertices), zeros)?;
                json.attributes.push((name.into(), blank));
            }
        }
        Ok(json)
    }

    /// Writes an accessor of vectors with `width` numbers.
    fn floats(&mut self, numbers: &[f32], width: usize, range: Option<Range>) -> io::Result<usize> {
        let bytes: Vec<_> = numbers.iter().map(|x| x.to_le_bytes()).collect();
        let accessor = Accessor {
            buffer_view: self.glb.view(bytes.as_flattened(), Some(ARRAY_BUFFER))?,
            component_type: F32,
            r#type: ["SCALAR", "VEC2", "VEC3", "VEC4"][width - 1],
            count: numbers.len() / width,
            range,
        };
        self.glb.push("accessors", &accessor)
    }
}

/// A server checks only that a mesh's numbers are finite, and glTF asks for more.
fn conform(primitive: &mut Primitive) {
    for normal in &mut primitive.normals {
        *normal = unit(*normal).unwrap_or([0.0, 1.0, 0.0]);
    }
    for tangent in &mut primitive.tangents {
        let [x, y, z, sign] = *tangent;
        let [x, y, z] = unit([x, y, z]).unwrap_or([1.0, 0.0, 0.0]);
        *tangent = [x, y, z, if sign < 0.0 { -1.0 } else { 1.0 }];
    }
    for x in primitive.colors.as_flattened_mut() {
        *x = x.clamp(0.0, 1.0);
    }
}
