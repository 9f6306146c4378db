//! The names of files and models, and telling those that people chose from those that programs made
//! up.

use std::path::Path;

use crate::find::has_model_extension;

/// Words that modelling programs make up, and that say nothing about which model this is.
const STOCK_WORDS: &str = "atlas basecolor blinn circle colormap cone cube cylinder default \
    defaultmaterial diffuse geometry group icosphere image lambert mat material mesh metallicroughness \
    model node normal object palette pcube pcylinder phong placeholder plane polysurface pplane \
    primitive psphere root scene shape sphere texture torus untitled";

/// A node that has no name is called this, and its index.
pub(crate) const UNNAMED_NODE: &str = "Node ";

/// Whether it is a name such as `Cube.036`.
pub(crate) fn is_stock(name: &str) -> bool {
    !is_distinctive(name, "")
}

/// Whether a name has a word that is neither stock nor in the file's own name.
pub(crate) fn is_distinctive(name: &str, model_name: &str) -> bool {
    fn words(text: &str) -> impl Iterator<Item = String> {
        let words = text.split(|c: char| !c.is_alphabetic());
        words.filter(|word| !word.is_empty()).map(str::to_lowercase)
    }
    let is_stock = |word: &str| STOCK_WORDS.split(' ').any(|stock| stock == word);
    words(name).any(|word| !is_stock(&word) && !words(model_name).any(|own| own == word))
}

/// A file's name, as an asset's source has it.
pub(crate) fn file_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into_owned()
}

/// A file's name without its extensions.
pub(crate) fn model_name(path: &Path) -> String {
    let mut stem = Path::new(path.file_stem().unwrap_or_default());
    while has_model_extension(stem) {
        stem = Path::new(stem.file_stem().unwrap_or_default());
    }
    stem.to_string_lossy().into_owned()
}
