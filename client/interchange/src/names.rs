//! Telling the names that people chose from those that programs made up.

/// Words that modelling programs make up, and that say nothing about which model this is.
const STOCK_WORDS: &str = "atlas basecolor blinn circle colormap cone cube cylinder default \
    defaultmaterial diffuse geometry group icosphere image lambert mat material mesh metallicroughness \
    model node normal object palette pcube pcylinder phong placeholder plane polysurface pplane \
    primitive psphere root scene shape sphere texture torus untitled";

/// Whether it is a name such as `Cube.036`.
pub(crate) fn is_stock(name: &str) -> bool {
    !is_telling(name, "")
}

/// Whether a name has a word that is neither stock nor in the file's own name.
pub(crate) fn is_telling(name: &str, model_name: &str) -> bool {
    fn words(text: &str) -> impl Iterator<Item = String> {
        let words = text.split(|it: char| !it.is_alphabetic());
        words.filter(|it| !it.is_empty()).map(str::to_lowercase)
    }
    let is_stock = |word: &str| STOCK_WORDS.split(' ').any(|it| it == word);
    words(name).any(|word| !is_stock(&word) && !words(model_name).any(|it| it == word))
}
