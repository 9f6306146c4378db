//! Finding the models or images in a folder.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// The extensions of the models that are read.
/// Those of the models that are read.
pub const MODEL_EXTENSIONS: [&str; 4] = ["gltf", "glb", "fbx", "obj"];

/// Those of other 3D formats.
const UNSUPPORTED_EXTENSIONS: [&str; 38] = [
    "3dm",
    "3ds",
    "3mf",
    "abc",
    "bbmodel",
    "blend",
    "c4d",
    "dae",
    "dwg",
    "dxf",
    "hip",
    "ifc",
    "iges",
    "igs",
    "lwo",
    "lxo",
    "ma",
    "max",
    "mb",
    "md2",
    "md3",
    "ply",
    "pmx",
    "skp",
    "smd",
    "step",
    "stl",
    "stp",
    "uasset",
    "unitypackage",
    "usd",
    "usda",
    "usdc",
    "usdz",
    "vox",
    "wrl",
    "x3d",
    "ztl",
];

/// The models at `path`: a file is itself, and a folder gives the glTF, FBX and OBJ files at any
/// depth in it, sorted. Symbolic links are followed, and no folder is searched twice.
pub fn find_models(path: &Path) -> io::Result<Vec<PathBuf>> {
    find(path, has_model_extension)
}

/// The 3D files in a folder whose formats are not read, and which [`find_models`] skips. A file
/// gives none, since reading it says why it is refused.
pub fn find_unsupported_models(path: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = find(path, has_unsupported_extension)?;
    files.retain(|file| file != path);
    Ok(files)
}

/// As [`find_models`], for PNG, JPEG, WebP and KTX2 files.
pub fn find_images(path: &Path) -> io::Result<Vec<PathBuf>> {
    find(path, has_image_extension)
}

fn find(path: &Path, is_wanted: fn(&Path) -> bool) -> io::Result<Vec<PathBuf>> {
    if !fs::metadata(path)?.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = Vec::new();
    let mut searched = HashSet::new();
    let mut folders = vec![path.to_owned()];
    // Symbolic links are searched after the real folders, so that a file is listed under its own
    // path if it can be.
    let mut links = Vec::new();
    while let Some(folder) = folders.pop().or_else(|| links.pop()) {
        if !searched.insert(fs::canonicalize(&folder)?) {
            continue;
        }
        let entries = fs::read_dir(&folder).map_err(|error| {
            io::Error::new(error.kind(), format!("{}: {error}", folder.display()))
        })?;
        let entries = entries.map(|entry| Ok(entry?.path()));
        let mut entries = entries.collect::<io::Result<Vec<_>>>()?;
        entries.sort();
        for entry in entries {
            match (entry.is_dir(), entry.is_symlink()) {
                (true, true) => links.push(entry),
                (true, false) => folders.push(entry),
                _ if is_wanted(&entry) && !is_apple_double(&entry) => files.push(entry),
                _ => {}
            }
        }
    }
    files.sort();
    Ok(files)
}

pub(crate) fn has_model_extension(path: &Path) -> bool {
    has_extension(path, &MODEL_EXTENSIONS)
}

pub(crate) fn has_unsupported_extension(path: &Path) -> bool {
    has_extension(path, &UNSUPPORTED_EXTENSIONS)
}

/// Whether it is named as a file that can be a texture.
pub fn has_image_extension(path: &Path) -> bool {
    has_extension(path, &["png", "jpg", "jpeg", "webp", "ktx2"])
}

/// Whether its extension is one of these, in any letter case.
pub fn has_extension(path: &Path, known: &[&str]) -> bool {
    let found = path.extension().unwrap_or_default();
    known.iter().any(|known| found.eq_ignore_ascii_case(known))
}

/// macOS leaves a `._wall.glb` of metadata beside `wall.glb` in archives and on shared drives.
fn is_apple_double(path: &Path) -> bool {
    (path.file_name()).is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"))
}
