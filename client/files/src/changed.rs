//! Which of a folder's files a change on disk can have affected.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use jarvig_interchange::is_heightmap;

/// These are never side files.
const MODELS: [&str; 4] = ["fbx", "glb", "gltf", "obj"];
/// How much of the end of a side file's name is looked for in the models.
const TAIL_BYTES: usize = 12;

/// The paths that have changed. They may be folders, and may be gone.
pub(super) struct Changed {
    paths: HashSet<PathBuf>,
    /// The ends of their names, without extensions.
    tails: HashSet<Vec<u8>>,
    /// A folder that was moved into place may hold any side file.
    has_folder: bool,
}

impl Changed {
    pub fn new(paths: &[PathBuf]) -> Self {
        let is_model = |path: &&PathBuf| MODELS.iter().any(|it| has_extension(path, it));
        let others = paths.iter().filter(|path| !is_model(path));
        let stems = others.filter_map(|path| path.file_stem());
        Self {
            paths: paths.iter().map(|path| real(path)).collect(),
            tails: stems.map(|stem| tail(stem.as_encoded_bytes())).collect(),
            has_folder: paths.iter().any(|path| path.is_dir()),
        }
    }

    /// Whether a model or image is among the paths, or lies under one.
    fn holds(&self, file: &Path) -> bool {
        let target = file.canonicalize().unwrap_or_default();
        (real(file).ancestors().chain([&*target])).any(|path| self.paths.contains(path))
    }

    /// Whether it may also be for a side file's sake that a file needs importing. It errs towards
    /// yes, since importing a file that is unchanged changes nothing.
    pub fn affects(&self, file: &Path) -> bool {
        if self.holds(file) {
            return true;
        }
        if is_heightmap(file) || self.tails.is_empty() {
            return false;
        }
        // An OBJ names its images through other files.
        let is_obj = has_extension(file, "obj");
        self.has_folder || is_obj || text_of(file).is_some_and(|text| self.are_named_in(&text))
    }

    fn are_named_in(&self, text: &[u8]) -> bool {
        let is_utf16 = matches!(text, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
        let mut extensions = (0..text.len().saturating_sub(1))
            .filter(|at| text[*at] == b'.' && text[at + 1].is_ascii_alphabetic());
        is_utf16
            || extensions.any(|at| {
                let name = tail(&text[..at]);
                (0..=name.len()).any(|skipped| self.tails.contains(&name[skipped..]))
            })
    }
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    (path.extension()).is_some_and(|found| found.eq_ignore_ascii_case(wanted))
}

/// The letters and digits that a name ends in, which no format escapes.
fn tail(name: &[u8]) -> Vec<u8> {
    let plain = name.iter().rev().take(TAIL_BYTES);
    let length = plain.take_while(|it| it.is_ascii_alphanumeric()).count();
    name[name.len() - length..].to_ascii_lowercase()
}

/// A path as a watcher and a user would both give it, even if the file is gone.
fn real(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let in_real_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    in_real_folder().unwrap_or(path)
}

/// The part of a model that names its side files: a GLB's first chunk, or all of any other.
fn text_of(model: &Path) -> Option<Vec<u8>> {
    let mut file = model.is_file().then(|| fs::File::open(model).ok())??;
    let mut text = Vec::new();
    file.by_ref().take(20).read_to_end(&mut text).ok()?;
    let rest = match text.as_chunks().0 {
        [[b'g', b'l', b'T', b'F'], _, _, length, _] => u32::from_le_bytes(*length),
        _ => u32::MAX,
    };
    file.take(rest.into()).read_to_end(&mut text).ok()?;
    Some(text)
}
