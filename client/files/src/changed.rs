//! Which of a folder's files a change on disk can have affected.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use jarvig_interchange::{has_extension, is_heightmap};

use super::mentions::Mentions;

/// Side files that are no images of a kind that imports by itself.
const SIDE_FILES: [&str; 7] = ["bin", "bmp", "dat", "glbin", "glbuf", "mtl", "tga"];

/// What one pass of a watch knows.
#[derive(Default)]
pub(super) struct Pass {
    /// `None` in the first, which takes every file.
    pub changed: Option<Changed>,
    /// The files that earlier passes have imported.
    pub known: HashSet<PathBuf>,
}

/// The paths that have changed. They may be folders, and may be gone.
pub(super) struct Changed {
    paths: HashSet<PathBuf>,
    /// Those that may be side files.
    side_files: Vec<PathBuf>,
    /// A folder that was moved into place may hold any side file.
    has_folder: bool,
}

impl Changed {
    pub fn new(paths: &[PathBuf]) -> Self {
        let is_side_file = |path: &&PathBuf| is_heightmap(path) || has_extension(path, &SIDE_FILES);
        Self {
            paths: paths.iter().map(|path| real(path)).collect(),
            side_files: paths.iter().filter(is_side_file).cloned().collect(),
            has_folder: paths.iter().any(|path| path.is_dir()),
        }
    }

    /// Whether a file is among the paths or under one, or may have one as a side file. It errs
    /// towards yes, since importing a file that is unchanged changes nothing.
    pub fn affects(&self, file: &Path) -> bool {
        let target = file.canonicalize().unwrap_or_default();
        if (real(file).ancestors().chain([&*target])).any(|path| self.paths.contains(path)) {
            return true;
        }
        if is_heightmap(file) || self.side_files.is_empty() || self.has_folder {
            return self.has_folder && !is_heightmap(file);
        }
        let mut mentions = Mentions::default();
        mentions.read(file);
        // An OBJ names its images through the libraries beside it.
        let folder = real(file)
            .parent()
            .filter(|_| has_extension(file, &["obj"]))
            .map(Path::read_dir);
        for neighbour in folder.into_iter().flatten().flatten().flatten() {
            let path = neighbour.path();
            if has_extension(&path, &["mtl"]) && mentions.has(&path) {
                mentions.read(&path);
            }
        }
        self.side_files.iter().any(|path| mentions.has(path))
    }
}

/// A path as a watcher and a user would both give it, even if the file is gone.
fn real(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let in_real_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    in_real_folder().unwrap_or(path)
}
