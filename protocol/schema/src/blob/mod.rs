//! The bytes behind meshes, textures and large requests. Each format is little-endian, and starts
//! with four letters that name it and its version.

mod attribute;
mod commands;
mod mesh;
mod texture;

pub use attribute::{Attribute, Semantic};
pub use commands::{decode_commands, encode_commands};
pub use mesh::{MeshData, Primitive};
pub use texture::{ImageEncoding, TextureData};

use crate::limits;

/// Why bytes are not a blob.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct BlobError(String);

fn fault<T>(cause: impl Into<String>) -> Result<T, BlobError> {
    Err(BlobError(cause.into()))
}

/// What a blob is, as its first [`BlobInfo::HEADER_BYTES`] say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlobInfo {
    /// A [`MeshData`].
    Mesh {
        /// How many parts it has, each with a material.
        primitives: usize,
    },
    /// A [`TextureData`].
    Texture,
    /// The commands of a [`Command::Uploaded`](crate::Command::Uploaded).
    Commands,
}

impl BlobInfo {
    /// How much of a blob [`Self::from_header`] needs.
    pub const HEADER_BYTES: usize = 8;

    /// Reads the start of a blob.
    pub fn from_header(bytes: &[u8]) -> Result<Self, BlobError> {
        let mut reader = Reader(bytes);
        match reader.take(4)? {
            mesh::MAGIC | mesh::MAGIC_WITH_ATTRIBUTES => Ok(Self::Mesh {
                primitives: reader.u32()? as usize,
            }),
            texture::MAGIC => Ok(Self::Texture),
            commands::MAGIC => Ok(Self::Commands),
            _ => fault("it is neither a mesh nor a texture in a format that this version knows"),
        }
    }

    /// Checks a whole blob: its sizes, a mesh's numbers and indices, but no image's pixels.
    pub fn validate(bytes: &[u8]) -> Result<Self, BlobError> {
        if bytes.len() > limits::BLOB_BYTES {
            let limit = limits::BLOB_BYTES >> 20;
            return fault(format!("it is larger than the limit of {limit} MiB"));
        }
        let info = Self::from_header(bytes)?;
        match info {
            Self::Mesh { .. } => drop(MeshData::decode(bytes)?),
            Self::Texture => drop(TextureData::decode(bytes)?),
            Self::Commands => drop(decode_commands(bytes)?),
        }
        Ok(info)
    }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, length: usize) -> Result<&'a [u8], BlobError> {
        match self.0.split_off(..length) {
            Some(bytes) => Ok(bytes),
            None => fault("it ends early"),
        }
    }

    fn u32(&mut self) -> Result<u32, BlobError> {
        Ok(u32::from_le_bytes(bytemuck::pod_read_unaligned(
            self.take(4)?,
        )))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn triangle() -> MeshData {
        MeshData {
            primitives: vec![Primitive {
                positions: vec![[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]],
                normals: vec![[0.0, 0.0, 1.0]; 3],
                uv1: vec![[0.5; 2]; 3],
                colors: vec![[0.25; 4]; 3],
                indices: vec![0, 1, 2],
                ..Primitive::default()
            }],
        }
    }

    #[test]
    fn a_mesh_reads_back() {
        let bytes = triangle().encode();
        assert_eq!(MeshData::decode(&bytes), Ok(triangle()));
        assert_eq!(
            BlobInfo::validate(&bytes),
            Ok(BlobInfo::Mesh { primitives: 1 })
        );
    }

    #[test]
    fn a_bad_mesh_names_its_fault() {
        let fault = |spoil: fn(&mut Primitive)| {
            let mut mesh = triangle();
            spoil(&mut mesh.primitives[0]);
            BlobInfo::validate(&mesh.encode()).unwrap_err().to_string()
        };
        assert!(fault(|p| p.indices[2] = 3).contains("index 3"));
        assert!(fault(|p| p.indices.push(0)).contains("whole triangles"));
        assert!(fault(|p| p.positions[0][0] = f32::NAN).contains("not finite"));
    }

    fn with_attributes(attributes: &[(&str, usize)]) -> MeshData {
        let mut mesh = triangle();
        let mut second = mesh.primitives[0].clone();
        second.uv0 = second.uv1.clone();
        let attribute = |&(name, width): &(&str, usize)| Attribute {
            name: name.into(),
            width,
            values: (0..3 * width).map(|x| x as f32).collect(),
        };
        second.attributes = attributes.iter().map(attribute).collect();
        mesh.primitives.push(second);
        mesh
    }

    #[test]
    fn further_attributes_read_back_and_take_a_later_format() {
        let mesh = with_attributes(&[
            ("TEXCOORD_2", 2),
            ("_ID", 1),
            ("COLOR_1", 3),
            ("TEXCOORD_3", 2),
        ]);
        let bytes = mesh.encode();
        assert_eq!(MeshData::decode(&bytes), Ok(mesh));
        assert_eq!(
            BlobInfo::validate(&bytes),
            Ok(BlobInfo::Mesh { primitives: 2 })
        );
        assert!((0..bytes.len()).all(|cut| BlobInfo::validate(&bytes[..cut]).is_err()));
        assert!(bytes.starts_with(b"JVM2") && triangle().encode().starts_with(b"JVM1"));
    }

    #[test]
    fn an_attribute_that_gltf_would_not_take_is_refused() {
        let fault = |mesh: MeshData| BlobInfo::validate(&mesh.encode()).unwrap_err().to_string();
        for (attributes, cause) in [
            (&[("WIND", 1)][..], "name"),
            (&[("TEXCOORD_02", 2)], "name"),
            (&[("TEXCOORD_2", 3)], "width"),
            (&[("_WIND", 0)], "width"),
            (&[("_WIND", 5)], "width"),
            (&[("_WIND", 1), ("_WIND", 2)], "twice"),
            (&[("TEXCOORD_1", 2)], "twice"),
            (&[("COLOR_2", 4)], "below"),
            (&[("_WIND", 1); 257], "limit"),
        ] {
            assert!(
                fault(with_attributes(attributes)).contains(cause),
                "{attributes:?}"
            );
        }
        let mut mesh = with_attributes(&[("_WIND", 1)]);
        mesh.primitives[1].attributes[0].values[1] = f32::INFINITY;
        assert!(fault(mesh).contains("not finite"));
    }

    #[test]
    fn a_texture_is_checked_by_size_alone() {
        let check = |width, encoding, bytes: &[u8]| {
            let texture = TextureData {
                width,
                height: 1,
                encoding,
                bytes,
            };
            let encoded = texture.encode();
            TextureData::decode(&encoded).map(|read| assert_eq!(read, texture))
        };
        assert!(check(16_384, ImageEncoding::Png, b"never decoded").is_ok());
        assert!(check(16_385, ImageEncoding::Png, b"x").is_err());
        assert!(check(2, ImageEncoding::Rgba8, &[0; 8]).is_ok());
        assert!(check(2, ImageEncoding::Rgba8, &[0; 7]).is_err());
    }

    proptest! {
        #[test]
        fn a_cut_mesh_is_refused(cut in 0..triangle().encode().len()) {
            prop_assert!(BlobInfo::validate(&triangle().encode()[..cut]).is_err());
        }
    }
}
