//! What one face of a block or a solid looks like.

use serde::{Deserialize, Serialize};

use crate::number::{all_within, within};
use crate::{AssetUuid, limits};

/// A face's material, and how its textures lie.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FaceStyle {
    /// Without one, it has that of its block or solid.
    pub material: Option<AssetUuid>,
    /// Added to the texture coordinates.
    pub offset: [f64; 2],
    /// How many metres one unit of those takes. A negative number mirrors.
    pub scale: [f64; 2],
    /// Counter-clockwise, in radians.
    pub rotation: f64,
}

impl Default for FaceStyle {
    fn default() -> Self {
        Self {
            material: None,
            offset: [0.0; 2],
            scale: [1.0; 2],
            rotation: 0.0,
        }
    }
}

impl FaceStyle {
    fn checked(self) -> Result<Self, String> {
        let named = |name: &'static str| move |cause| format!("its {name}: {cause}");
        all_within(self.scale.map(f64::abs), 1e-3, 1e3).map_err(named("scale"))?;
        Ok(Self {
            offset: all_within(self.offset, -1e3, 1e3).map_err(named("offset"))?,
            rotation: within(self.rotation, -1e3, 1e3).map_err(named("rotation"))?,
            ..self
        })
    }
}

/// The stored form, which ends with the last that is not the default.
pub(crate) fn check_styles(mut styles: Vec<FaceStyle>) -> Result<Vec<FaceStyle>, String> {
    let limit = limits::SOLID_FACES;
    if styles.len() > limit {
        return Err(format!("the list is longer than the limit of {limit}"));
    }
    for (index, style) in styles.iter_mut().enumerate() {
        *style = (style.checked()).map_err(|cause| format!("face {index}: {cause}"))?;
    }
    while styles
        .pop_if(|last| *last == FaceStyle::default())
        .is_some()
    {}
    Ok(styles)
}
