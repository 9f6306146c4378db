//! Telling from their names which images are the maps of one material.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use crate::names::model_name;

/// What an image holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Map {
    Color,
    /// With green up, as in OpenGL and glTF.
    Normal,
    /// With green down.
    DirectXNormal,
    Roughness,
    Metallic,
    Occlusion,
    /// Occlusion, roughness and metallic, in red, green and blue.
    Packed,
    Displacement,
    /// A displacement, or a terrain's heightmap.
    Height,
}

const SEPARATORS: [char; 4] = ['_', '-', '.', ' '];
/// How names end, in lower case and with `_` for any separator.
const ENDINGS: [(Map, &str); 9] = [
    (
        Map::Color,
        "base_color basecolor diff diffuse col color albedo",
    ),
    (Map::Normal, "nor_gl normal_gl normalgl nor nrm normal"),
    (Map::DirectXNormal, "nor_dx normal_dx normaldx"),
    (Map::Roughness, "rough roughness"),
    (Map::Metallic, "metal metallic metalness"),
    (
        Map::Occlusion,
        "ambient_occlusion ambientocclusion ao occlusion",
    ),
    (Map::Packed, "arm orm"),
    (Map::Displacement, "disp displacement"),
    (Map::Height, "height"),
];

/// The name of an image's material and what it holds: `brick_diff_2k.jpg` is the colour of `brick_2k`.
pub(super) fn parse(path: &Path) -> Option<(String, Map)> {
    let stem = model_name(path);
    let is_size = |word: &str| {
        word.strip_suffix(['k', 'K'])
            .is_some_and(|n| n.parse::<u8>().is_ok())
    };
    let sized = stem
        .rsplit_once(SEPARATORS)
        .filter(|(_, last)| is_size(last));
    let (name, size) = stem.split_at(sized.map_or(stem.len(), |(name, _)| name.len()));
    let plain = name.to_ascii_lowercase().replace(SEPARATORS, "_");
    ENDINGS.iter().find_map(|(map, endings)| {
        let base = (endings.split(' '))
            .find_map(|ending| plain.strip_suffix(ending)?.strip_suffix('_'))?;
        Some((format!("{}{size}", &name[..base.len()]), *map))
    })
}

/// Whether an image's name ends as `isle_height.png` does.
pub fn is_named_height(path: &Path) -> bool {
    matches!(parse(path), Some((_, Map::Height)))
}

/// Images that are imported as one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImageSet {
    /// The name of the material that they make. A lone image makes none.
    pub material: Option<String>,
    /// In the order that they were given.
    pub files: Vec<PathBuf>,
}

impl ImageSet {
    /// Gathers the images of one folder and one name. Each other image is a set by itself.
    pub fn group<'a>(files: impl Iterator<Item = &'a Path>) -> Vec<Self> {
        let (mut sets, mut known) = (Vec::<Self>::new(), HashMap::default());
        for file in files {
            let material = parse(file).map(|(name, _)| name);
            let key = material
                .as_ref()
                .map(|name| (file.parent(), name.to_lowercase()));
            let index = *known.entry(key.ok_or(file)).or_insert(sets.len());
            match sets.get_mut(index) {
                Some(set) if set.files.iter().any(|other| other == file) => {}
                Some(set) => {
                    set.material = material;
                    set.files.push(file.into());
                }
                None => sets.push(Self {
                    material: None,
                    files: vec![file.into()],
                }),
            }
        }
        sets
    }

    /// The first of its images that holds a map.
    pub(super) fn find(&self, map: Map) -> Option<&Path> {
        let mut files = self.files.iter().map(PathBuf::as_path);
        files.find(|file| parse(file).is_some_and(|(_, own)| own == map))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_names_of_texture_sites_are_read() {
        for (file, expected) in [
            ("red_brick_diff_2k.jpg", Some(("red_brick_2k", Map::Color))),
            (
                "metal_plate_nor_dx_1k.png",
                Some(("metal_plate_1k", Map::DirectXNormal)),
            ),
            (
                "Tiles9_1K-JPG_NormalGL.jpg",
                Some(("Tiles9_1K-JPG", Map::Normal)),
            ),
            ("Écorce Base Color.png", Some(("Écorce", Map::Color))),
            ("farm.png", None),
            ("rough_wall.png", None),
        ] {
            let expected = expected.map(|(name, map)| (name.to_owned(), map));
            assert_eq!(parse(file.as_ref()), expected, "{file}");
        }
    }

    #[test]
    fn a_set_is_of_one_folder_and_has_several_files() {
        let files = ["a/x_diff.png", "b/x_diff.png", "a/x_ao.png", "b/x_diff.png"];
        let sets = ImageSet::group(files.iter().map(Path::new));
        let found = sets
            .iter()
            .map(|set| (set.material.as_deref(), set.files.len()));
        assert_eq!(Vec::from_iter(found), [(Some("x"), 2), (None, 1)]);
    }
}
