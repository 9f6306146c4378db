//! A kit often has each model in several formats, of which a folder's import takes the best.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use jarvig_interchange::{MODEL_EXTENSIONS, has_extension};

/// Takes out of `models` each FBX file that is there as glTF too, and each OBJ file that is there as
/// either. Two files are one model if their paths differ only in folders that are named for a
/// format, and in their extensions.
pub(super) fn take_twins(folder: &Path, models: &mut Vec<PathBuf>) -> Vec<PathBuf> {
    let rank = |file: &Path| {
        ["fbx", "obj"]
            .iter()
            .position(|it| has_extension(file, &[it]))
    };
    let key = |file: &Path| {
        let path = file
            .strip_prefix(folder)
            .unwrap_or(file)
            .to_string_lossy()
            .to_lowercase();
        let (path, mut key) = (Path::new(&path), PathBuf::new());
        let folders = path.parent().into_iter().flatten();
        key.extend(folders.filter(|name| !names_format(&name.to_string_lossy())));
        // Some kits end their names in `.gltf.glb`.
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        key.join(stem.trim_end_matches(".gltf"))
    };
    let mut best = HashMap::default();
    for file in models.iter() {
        let known = best.entry(key(file)).or_insert(rank(file));
        *known = rank(file).min(*known);
    }
    models
        .extract_if(.., |file| best[&key(file)] < rank(file))
        .collect()
}

/// As `FBX format` does, and `Objects` does not.
fn names_format(name: &str) -> bool {
    (name.split(|letter: char| !letter.is_alphanumeric()))
        .any(|word| MODEL_EXTENSIONS.contains(&word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_is_taken_once_and_namesakes_elsewhere_stay() {
        let paths =
            |names: &[&str]| Vec::from_iter(names.iter().map(|it| Path::new("kit").join(it)));
        let kept = [
            "GLB format/wall.glb",
            "gltf/door.gltf.glb",
            "rock.fbx",
            "Objects/wall.obj",
            "a.glb",
            "a.gltf",
        ];
        let twins = [
            "FBX format/Wall.FBX",
            "OBJ format/wall.obj",
            "fbx(unity)/door.fbx",
            "rock.obj",
        ];
        let mut models = [paths(&twins), paths(&kept)].concat();
        assert_eq!(take_twins(Path::new("kit"), &mut models), paths(&twins));
        assert_eq!(models, paths(&kept));
    }
}
