//! The folder of Content that a file's assets start in.

use std::path::{Component, Path, PathBuf};

use jarvig_protocol::{folder, limits};

/// `named` is the path that the user gave, which is `file` or a folder around it. No name from
/// above that folder, or above the file's own, reaches the world unless it lies in one of `roots`.
pub(super) fn content_folder(
    file: &Path,
    named: &Path,
    is_alone: bool,
    roots: &[PathBuf],
) -> String {
    let own = file.parent().unwrap_or(Path::new(""));
    let real = |path: &Path| Path::new(".").join(path).canonicalize().ok();
    let under_root = |root: &PathBuf| Some(real(own)?.strip_prefix(real(root)?).ok()?.to_owned());
    let shown = match file == named {
        true => Some(own).filter(|_| !is_alone),
        false => Some(named),
    };
    let from_shown = || {
        Some(Path::new(shown?.file_name().unwrap_or_default()).join(own.strip_prefix(shown?).ok()?))
    };
    let path = roots.iter().find_map(under_root).or_else(from_shown);
    let names = path.iter().flat_map(|path| path.components());
    let names = names.filter_map(|name| match name {
        Component::Normal(name) => Some(name.to_string_lossy()),
        _ => None,
    });
    let path = Vec::from_iter(names).join("/");
    folder::normalized(&path[..path.floor_char_boundary(limits::NAME_BYTES)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_folders_that_the_user_has_shown_are_named() {
        let of = |file: &str, named: &str, is_alone| {
            content_folder(file.as_ref(), named.as_ref(), is_alone, &[])
        };
        assert_eq!(of("/art/kit/props/a.glb", "/art/kit", true), "kit/props");
        assert_eq!(of("./props/a.glb", ".", true), "props");
        assert_eq!(of("../props/a.glb", "..", true), "props");
        assert_eq!(of("/art/kit/a.glb", "/art/kit/a.glb", true), "");
        assert_eq!(of("/art/kit/a.glb", "/art/kit/a.glb", false), "kit");
        assert_eq!(of("a.glb", "a.glb", false), "");
        let deep = format!("kit/{}a.glb", "é/".repeat(limits::NAME_BYTES));
        assert_eq!(of(&deep, "kit", true).len(), limits::NAME_BYTES - 1);
    }
}
