//! Mesh blobs: `JVM1`, a count of primitives, and for each its vertex count, index count, a bit
//! for each attribute present, those attributes one after another as f32, and its indices as u32.
//!
//! A mesh with [further attributes](Attribute) is `JVM2`, and has a list of them after the indices of
//! each primitive.

use super::attribute::{self, Attribute};
use super::{BlobError, Reader, fault};
use crate::limits;

pub(super) const MAGIC: &[u8] = b"JVM1";
pub(super) const MAGIC_WITH_ATTRIBUTES: &[u8] = b"JVM2";

/// Triangles, in parts that each take one material.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MeshData {
    /// The parts. There may be none.
    pub primitives: Vec<Primitive>,
}

/// Indexed triangles whose front faces wind counter-clockwise. Positions and normals are always
/// there; each other attribute is empty or has one value for each vertex.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Primitive {
    /// In metres.
    pub positions: Vec<[f32; 3]>,
    /// Of unit length.
    pub normals: Vec<[f32; 3]>,
    /// As in glTF: a unit vector, and the sign of the bitangent.
    pub tangents: Vec<[f32; 4]>,
    /// Texture coordinates, with (0, 0) at an image's top left.
    pub uv0: Vec<[f32; 2]>,
    /// A second set of texture coordinates.
    pub uv1: Vec<[f32; 2]>,
    /// Linear colour and alpha, which multiply the base colour.
    pub colors: Vec<[f32; 4]>,
    /// Those that are kept for an export, and not drawn.
    pub attributes: Vec<Attribute>,
    /// Three for each triangle.
    pub indices: Vec<u32>,
}

impl MeshData {
    /// The blob.
    pub fn encode(&self) -> Vec<u8> {
        let has_attributes = (self.primitives.iter()).any(|part| !part.attributes.is_empty());
        let mut bytes = match has_attributes {
            true => MAGIC_WITH_ATTRIBUTES.to_vec(),
            false => MAGIC.to_vec(),
        };
        bytes.extend((self.primitives.len() as u32).to_le_bytes());
        for primitive in &self.primitives {
            let attributes = [
                primitive.positions.as_flattened(),
                primitive.normals.as_flattened(),
                primitive.tangents.as_flattened(),
                primitive.uv0.as_flattened(),
                primitive.uv1.as_flattened(),
                primitive.colors.as_flattened(),
            ];
            let present = attributes.iter().rev();
            let present = present.fold(0, |bits, values| {
                bits << 1 | usize::from(!values.is_empty())
            });
            for word in [primitive.positions.len(), primitive.indices.len(), present] {
                bytes.extend((word as u32).to_le_bytes());
            }
            for values in attributes {
                bytes.extend(values.iter().flat_map(|x| x.to_le_bytes()));
            }
            bytes.extend(primitive.indices.iter().flat_map(|i| i.to_le_bytes()));
            if has_attributes {
                attribute::write_all(&primitive.attributes, &mut bytes);
            }
        }
        bytes
    }

    /// Whether a blob is of a mesh with further attributes.
    pub(crate) fn has_attributes(blob: &[u8]) -> bool {
        blob.starts_with(MAGIC_WITH_ATTRIBUTES)
    }

    /// Reads and checks a blob.
    pub fn decode(bytes: &[u8]) -> Result<Self, BlobError> {
        let mut reader = Reader(bytes);
        if !matches!(reader.take(4)?, MAGIC | MAGIC_WITH_ATTRIBUTES) {
            return fault("it is not a mesh");
        }
        let (count, limit) = (reader.u32()? as usize, limits::MESH_PRIMITIVES);
        if count > limit {
            return fault(format!("it has {count} primitives; the limit is {limit}"));
        }
        let primitives =
            (0..count).map(|_| read_primitive(&mut reader, Self::has_attributes(bytes)));
        let primitives = primitives.collect::<Result<_, _>>()?;
        if !reader.0.is_empty() {
            return fault("bytes follow its last primitive");
        }
        Ok(Self { primitives })
    }
}

fn read_primitive(reader: &mut Reader<'_>, has_attributes: bool) -> Result<Primitive, BlobError> {
    let vertices = reader.u32()? as usize;
    let indices = reader.u32()? as usize;
    let present = reader.u32()?;
    if present & 0b11 != 0b11 || present >= 1 << 6 {
        return fault("a primitive lacks positions or normals, or has an unknown attribute");
    }
    if indices == 0 || !indices.is_multiple_of(3) {
        return fault(format!("{indices} indices do not make whole triangles"));
    }
    let count = |bit: u32| if present >> bit & 1 == 1 { vertices } else { 0 };
    let mut primitive = Primitive {
        positions: read_floats(reader, count(0))?,
        normals: read_floats(reader, count(1))?,
        tangents: read_floats(reader, count(2))?,
        uv0: read_floats(reader, count(3))?,
        uv1: read_floats(reader, count(4))?,
        colors: read_floats(reader, count(5))?,
        indices: (read_words(reader, indices)?.iter())
            .map(|word| u32::from_le_bytes(*word))
            .collect(),
        attributes: Vec::new(),
    };
    if has_attributes {
        primitive.attributes = attribute::read_all(reader, &primitive)?;
    }
    match primitive.indices.iter().max() {
        Some(&index) if index as usize >= vertices => {
            fault(format!("index {index} is past its {vertices} vertices"))
        }
        _ => Ok(primitive),
    }
}

fn read_words<'a>(reader: &mut Reader<'a>, count: usize) -> Result<&'a [[u8; 4]], BlobError> {
    Ok(reader.take(count.saturating_mul(4))?.as_chunks().0)
}

pub(super) fn read_floats<const N: usize>(
    reader: &mut Reader<'_>,
    count: usize,
) -> Result<Vec<[f32; N]>, BlobError> {
    let (vertices, _) = read_words(reader, count.saturating_mul(N))?.as_chunks::<N>();
    let values: Vec<[f32; N]> = vertices.iter().map(|v| v.map(f32::from_le_bytes)).collect();
    if !values.as_flattened().iter().all(|x| x.is_finite()) {
        return fault("a vertex holds a number that is not finite");
    }
    Ok(values)
}
