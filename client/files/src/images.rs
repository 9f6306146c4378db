//! Which of an import's images become textures, and which terrains.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use jarvig_interchange::{
    ImageSet, has_image_extension, is_deep_grey, is_heightmap, is_named_height, is_texture_source,
};
use jarvig_protocol::Asset;

/// What an image is imported as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageUse {
    Texture,
    Heightmap,
}

/// For each file that becomes a texture, the set that it is imported with. `named` are the paths
/// that the user gave, and `known` the assets that came from images.
pub(super) fn texture_sets<'a>(
    files: impl Iterator<Item = &'a Path>,
    named: &[PathBuf],
    known: &[Asset],
    chosen: Option<ImageUse>,
) -> HashMap<PathBuf, Rc<ImageSet>> {
    let is_terrain = |file: &Path| !is_texture_source(file, known) && is_deep_grey(file);
    let leaves_its_set = |file: &Path| {
        is_named_height(file) && named.iter().any(|path| path == file) && is_terrain(file)
    };
    let mut sets = ImageSet::group(files.filter(|file| match chosen {
        Some(chosen) => chosen == ImageUse::Texture && is_heightmap(file),
        None => has_image_extension(file) && !leaves_its_set(file),
    }));
    // A material's roughness often comes as 16-bit grey too.
    sets.retain(|set| chosen.is_some() || !matches!(&set.files[..], [only] if is_terrain(only)));
    let members =
        |set: Rc<ImageSet>| (set.files.clone().into_iter()).map(move |file| (file, set.clone()));
    sets.into_iter().map(Rc::new).flat_map(members).collect()
}
