//! What a request can ask of a solid's shape, and of the looks of faces.

use serde::{Deserialize, Serialize};

use super::{FaceStyle, check_styles};
use crate::AssetUuid;

/// A change of a solid's shape. Vertices and faces go by their numbers, and lengths are in metres of
/// its entity's frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum SolidEdit {
    /// Moves vertices by a vector. Faces that bend are split, and vertices of a face that meet are welded.
    Move { vertices: Vec<u32>, by: [f64; 3] },
    /// Moves faces by a vector, as one region, and joins its border to where that was.
    Extrude { faces: Vec<u32>, by: [f64; 3] },
    /// Shrinks each face, and fills the rim with new ones.
    Inset { faces: Vec<u32>, width: f64 },
    /// Puts a face in the place of each edge, given by its ends, and of each vertex.
    Bevel {
        edges: Vec<[u32; 2]>,
        vertices: Vec<u32>,
        width: f64,
    },
    /// Takes away what is on the side of a plane that its normal points to.
    Clip { point: [f64; 3], normal: [f64; 3] },
}

impl SolidEdit {
    /// What the history calls it, ahead of the solid's name.
    pub fn verb(&self) -> &'static str {
        match self {
            Self::Move { .. } => "Reshape",
            Self::Extrude { .. } => "Extrude",
            Self::Inset { .. } => "Inset",
            Self::Bevel { .. } => "Bevel",
            Self::Clip { .. } => "Clip",
        }
    }
}

/// New values for some fields of a [`FaceStyle`]. What is `None` stays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StyleChange {
    /// `Some(None)` gives a face the material of its block or solid again.
    pub material: Option<Option<AssetUuid>>,
    /// See [`FaceStyle::offset`].
    pub offset: Option<[f64; 2]>,
    /// See [`FaceStyle::scale`].
    pub scale: Option<[f64; 2]>,
    /// See [`FaceStyle::rotation`].
    pub rotation: Option<f64>,
}

impl StyleChange {
    /// Lays a face's textures as those of `style` lie.
    pub fn placement(style: FaceStyle) -> Self {
        Self {
            material: None,
            offset: Some(style.offset),
            scale: Some(style.scale),
            rotation: Some(style.rotation),
        }
    }

    /// The styles of something that has `count` faces, once `faces` have changed.
    pub fn apply(
        &self,
        styles: &[FaceStyle],
        count: usize,
        faces: &[u32],
    ) -> Result<Vec<FaceStyle>, String> {
        let mut styles = styles.to_vec();
        styles.resize(count, FaceStyle::default());
        for face in faces {
            let style = (styles.get_mut(*face as usize))
                .ok_or_else(|| format!("it has no face {face}, only {count} that count from 0"))?;
            *style = FaceStyle {
                material: self.material.unwrap_or(style.material),
                offset: self.offset.unwrap_or(style.offset),
                scale: self.scale.unwrap_or(style.scale),
                rotation: self.rotation.unwrap_or(style.rotation),
            };
        }
        check_styles(styles)
    }
}
