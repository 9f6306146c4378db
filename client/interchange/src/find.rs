//! Finding the models in a folder.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// The models at `path`: a file is itself, and a folder gives the `.gltf` and `.glb` files at any
/// depth in it, sorted. Symbolic links are followed, and no folder is searched twice.
pub fn find_models(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !fs::metadata(path)?.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut models = Vec::new();
    let mut searched = HashSet::new();
    let mut folders = vec![path.to_owned()];
    // Symbolic links are searched after the real folders, so that a model is listed under its own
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
                _ if has_model_extension(&entry) && !is_apple_double(&entry) => models.push(entry),
                _ => {}
            }
        }
    }
    models.sort();
    Ok(models)
}

pub(crate) fn has_model_extension(path: &Path) -> bool {
    path.extension().is_some_and(|found| {
        found.eq_ignore_ascii_case("gltf") || found.eq_ignore_ascii_case("glb")
    })
}

/// macOS leaves a `._wall.glb` of metadata beside `wall.glb` in archives and on shared drives.
fn is_apple_double(path: &Path) -> bool {
    (path.file_name()).is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"))
}
