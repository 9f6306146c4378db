//! The kinds of asset that a field can name.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The kinds of asset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum AssetKind {
    /// Geometry.
    Mesh,
    /// An image.
    Texture,
    /// A surface.
    Material,
    /// A custom type.
    Type,
    /// A tree of entities.
    Prefab,
    /// A set of entities that are hidden, locked or exported together.
    Layer,
}

impl AssetKind {
    /// Whether users see it as an asset, and a custom field can name it.
    pub fn is_content(self) -> bool {
        !matches!(self, Self::Type | Self::Layer)
    }
}

impl fmt::Display for AssetKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Mesh => "mesh",
            Self::Texture => "texture",
            Self::Material => "material",
            Self::Type => "type",
            Self::Prefab => "prefab",
            Self::Layer => "layer",
        })
    }
}
