//! The files that an import takes at a path.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jarvig_interchange::is_our_glb;

use super::ahead::Job;
use super::changed::Pass;
use super::folders::content_folder;
use super::images::ImageUse;
use super::skipped::{files_at, skipped};
use super::twins::take_twins;

/// A file, with why it cannot be imported, if that is known already.
pub(super) type Found = (Job, Result<(), String>);

/// The files at `path`, and the lines that name what is skipped there.
pub(super) fn models_at(
    path: &Path,
    (given, pass): (&[PathBuf], Option<&Pass>),
    chosen: Option<ImageUse>,
    is_alone: bool,
) -> (Vec<Found>, Vec<String>) {
    let folder = path.is_dir().then(|| path.to_owned());
    let roots = folder.iter().chain(given);
    let roots: Arc<[_]> = roots.filter_map(|root| root.canonicalize().ok()).collect();
    let job = |file: PathBuf| Job {
        folder: content_folder(&file, path, is_alone, given),
        file,
        roots: roots.clone(),
    };
    // A folder from a stranger may hold a link to someone's own models.
    let check = |file: &Path| match folder.as_ref().and_then(|_| file.canonicalize().ok()) {
        Some(real) if !roots.iter().any(|root| real.starts_with(root)) => Err(
            "a link leads from it out of the imported folder, so it is not read; \
             `import --root DIR` allows the files in DIR"
                .to_owned(),
        ),
        _ => Ok(()),
    };
    let mut files = match files_at(path, chosen) {
        Ok(files) => files,
        Err(error) => return (vec![(job(path.into()), Err(error.to_string()))], Vec::new()),
    };
    let mut twins = take_twins(path, &mut files);
    // A watch goes on following the files that it has imported.
    files.extend(twins.extract_if(.., |file| {
        pass.is_some_and(|pass| pass.known.contains(file))
    }));
    // An export that is kept up to date in a watched folder would feed on itself.
    let is_export = |file: &mut PathBuf| pass.is_some() && folder.is_some() && is_our_glb(file);
    let exports = Vec::from_iter(files.extract_if(.., is_export));
    let passed_over = [
        (&twins[..], " that the folder has in a better format too"),
        (&exports, " that JARVIG has exported"),
    ];
    let lines = match folder.is_some() && pass.is_none_or(|pass| pass.changed.is_none()) {
        true => skipped(path, &files, passed_over),
        false => Vec::new(),
    };
    if files.is_empty() {
        let cause = "the folder holds no glTF, FBX or OBJ file, and no image";
        return (vec![(job(path.into()), Err(cause.into()))], lines);
    }
    let files = files.iter().map(|file| (job(file.clone()), check(file)));
    (files.collect(), lines)
}
