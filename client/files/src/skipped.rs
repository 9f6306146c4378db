//! What an import takes from a folder, and a few lines on what it leaves.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use foldhash::HashSet;
use jarvig_interchange::{
    find_images, find_models, find_unsupported_models, has_extension, is_deep_grey, is_heightmap,
    is_raw_heightmap,
};
use jarvig_protocol::printable;

use super::ImageUse;
use super::mentions::Mentions;

/// How many files a line names.
const NAMED: usize = 8;

/// The models at a path. The images beside models are their textures, so a folder's images count
/// only if it has none.
pub(super) fn files_at(path: &Path, chosen: Option<ImageUse>) -> io::Result<Vec<PathBuf>> {
    let models = find_models(path)?;
    if !models.is_empty() {
        return Ok(models);
    }
    let is_terrain = |file: &PathBuf| match chosen {
        Some(ImageUse::Texture) => false,
        // Texture sites have normal maps as EXR.
        None => is_raw_heightmap(file),
        Some(ImageUse::Heightmap) => is_raw_heightmap(file) || has_extension(file, &["exr"]),
    };
    let mut images = find_images(path)?;
    images.extend(visible_files(path).into_iter().filter(is_terrain));
    images.sort();
    Ok(images)
}

/// A line for each kind of art in a folder that is neither `taken` nor named by a file that is.
/// `passed_over` are models that could be read, each list with why it is not.
pub(super) fn skipped(
    folder: &Path,
    taken: &[PathBuf],
    passed_over: [(&[PathBuf], &str); 2],
) -> Vec<String> {
    let mut formats = BTreeMap::<_, Vec<_>>::new();
    for file in find_unsupported_models(folder).unwrap_or_default() {
        let extension = file.extension().unwrap_or_default().to_ascii_lowercase();
        formats.entry(extension).or_default().push(file);
    }
    let mut lines = Vec::from_iter(formats.iter().filter_map(|(extension, files)| {
        let kind = format!(".{} file", extension.display());
        line(folder, files, &kind, ", since that format is not read")
    }));
    lines.extend(
        passed_over
            .iter()
            .filter_map(|(files, why)| line(folder, files, "model", why)),
    );

    let (all, is_taken) = (visible_files(folder), HashSet::from_iter(taken));
    let is_loose = |file: &&PathBuf| is_heightmap(file) && !is_taken.contains(file);
    let mut loose = Vec::from_iter(all.iter().filter(is_loose).cloned());
    if !loose.is_empty() {
        let libraries = all.iter().filter(|file| has_extension(file, &["mtl"]));
        let models = taken
            .iter()
            .chain(passed_over.iter().flat_map(|it| it.0))
            .filter(|file| !is_heightmap(file));
        let mut mentions = Mentions::default();
        models.chain(libraries).for_each(|file| mentions.read(file));
        loose.retain(|file| is_raw_heightmap(file) || !mentions.has_image(file));
    }
    let is_terrain = |file: &PathBuf| {
        is_raw_heightmap(file) || has_extension(file, &["png"]) && is_deep_grey(file)
    };
    let (heightmaps, images): (Vec<_>, Vec<_>) = loose.into_iter().partition(is_terrain);
    for (files, kind) in [(heightmaps, "heightmap"), (images, "image")] {
        lines.extend(line(folder, &files, kind, " that no model uses"));
    }
    lines
}

fn line(folder: &Path, files: &[PathBuf], kind: &str, why: &str) -> Option<String> {
    let count = Some(files.len()).filter(|count| *count > 0)?;
    let name = |file: &PathBuf| {
        file.strip_prefix(folder)
            .unwrap_or(file)
            .display()
            .to_string()
    };
    let mut names = Vec::from_iter(files.iter().take(NAMED).map(name)).join(", ");
    if count > NAMED {
        names += &format!(" and {} more", count - NAMED);
    }
    let (plural, folder) = (if count == 1 { "" } else { "s" }, folder.display());
    let line = format!("in {folder}, skipped {count} {kind}{plural}{why}: {names}");
    Some(printable(&line).into_owned())
}

/// Those nearest the top first. Nothing hidden counts, and no link to a folder is followed.
fn visible_files(top: &Path) -> Vec<PathBuf> {
    let (mut files, mut folders) = (Vec::new(), vec![top.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            match entry.file_type() {
                _ if entry.file_name().as_encoded_bytes().starts_with(b".") => {}
                Ok(kind) if kind.is_dir() => folders.push(entry.path()),
                _ => files.push(entry.path()),
            }
        }
    }
    files.sort_by_cached_key(|file| (file.components().count(), file.clone()));
    files
}
