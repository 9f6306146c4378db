//! How files are imported.

use std::path::PathBuf;

use jarvig_interchange::{HeightmapScale, ObjSpace, ReimportMode};

use super::images::ImageUse;

#[derive(Clone, Debug, Default)]
pub struct ImportOptions {
    pub place: Place,
    pub versions: ReimportMode,
    pub heightmap_scale: HeightmapScale,
    pub obj_space: ObjSpace,
    /// With none, an image is a heightmap if it is 16-bit grey or a scale is given.
    pub images: Option<ImageUse>,
    /// Further folders that side files may lie in, and that links may lead to.
    pub roots: Vec<PathBuf>,
    /// Whether several models only fill the library, and all the files land as one step.
    pub gathers_several: bool,
}

/// Whether an instance of a model is placed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Place {
    /// Unless the world shows the model already.
    #[default]
    IfAbsent,
    Always,
    Never,
}
