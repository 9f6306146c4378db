//! Meshes, textures and materials as a world records them.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{AssetUuid, BlobHash, Fields};

/// A mesh, texture or material that belongs to a world.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Asset {
    /// What components and other assets call it.
    pub uuid: AssetUuid,
    /// What people call it.
    pub name: String,
    /// Where it was imported from.
    pub source: Option<AssetSource>,
    /// What it is.
    pub content: AssetContent,
}

/// Where an imported asset came from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AssetSource {
    /// The model's file name.
    pub file: String,
    /// The place in that file, such as `meshes/3`.
    pub place: String,
}

/// An asset's data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum AssetContent {
    /// Geometry.
    Mesh {
        /// An encoded [`MeshData`](crate::blob::MeshData).
        blob: BlobHash,
        /// The material of each primitive.
        materials: Vec<AssetUuid>,
    },
    /// An image.
    Texture {
        /// An encoded [`TextureData`](crate::blob::TextureData).
        blob: BlobHash,
        /// How it is read.
        sampler: Sampler,
    },
    /// The fields of a [`Material`](crate::components::Material).
    Material(Fields),
}

impl AssetContent {
    /// Which of the three this is.
    pub fn kind(&self) -> AssetKind {
        match self {
            Self::Mesh { .. } => AssetKind::Mesh,
            Self::Texture { .. } => AssetKind::Texture,
            Self::Material(_) => AssetKind::Material,
        }
    }
}

/// The three kinds of asset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum AssetKind {
    /// Geometry.
    Mesh,
    /// An image.
    Texture,
    /// A surface.
    Material,
}

impl fmt::Display for AssetKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Mesh => "mesh",
            Self::Texture => "texture",
            Self::Material => "material",
        })
    }
}

/// How a texture is read. Minification always uses its mipmaps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sampler {
    /// Beyond the left and right edges.
    pub wrap_u: Wrap,
    /// Beyond the top and bottom edges.
    pub wrap_v: Wrap,
    /// Between texels, when enlarged.
    pub magnify: Filter,
}

/// What lies beyond a texture's edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Wrap {
    /// The texture again.
    #[default]
    Repeat,
    /// Its mirror image.
    Mirror,
    /// The texel at the edge.
    Clamp,
}

/// What lies between texels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Filter {
    /// A blend.
    #[default]
    Linear,
    /// A hard step.
    Nearest,
}
