//! Which files a model may name. It may come from a stranger, and what it names is
//! uploaded for everyone in the world to read.

use std::fs;
use std::path::{Component, Path, PathBuf};

use jarvig_platform::files::is_drive_root;

use super::regular::unreadable;
use crate::report::{Result, quoted, refuse};
use crate::save::folder_of;

/// The folders that one file's side files may lie in. All paths are canonical.
pub struct Sandbox {
    folder: PathBuf,
    /// The folder whose whole tree is allowed without being asked for. Without one, only the files
    /// directly in `folder` are.
    near: Option<PathBuf>,
    roots: Vec<PathBuf>,
}

impl Sandbox {
    /// `roots`, and the parent of the folder of `file` or else that folder, unless it is a home or
    /// a drive's root.
    pub fn around(file: &Path, roots: &[PathBuf]) -> Result<Self> {
        let folder = fs::canonicalize(folder_of(file)).map_err(unreadable)?;
        let is_narrow = |path: &&Path| !is_drive_root(path) && !is_or_holds_a_home(path);
        let near = folder.ancestors().take(2).take_while(is_narrow).last();
        let roots = roots.iter().filter_map(|root| fs::canonicalize(root).ok());
        Ok(Self {
            near: near.map(Path::to_owned),
            roots: roots.collect(),
            folder,
        })
    }

    /// The canonical path of a file, given from the folder with `/` between its parts.
    pub fn resolve(&self, relative: &str) -> Result<PathBuf> {
        let mut path = self.folder.clone();
        for part in relative.split('/') {
            match part {
                "" | "." => {}
                ".." => drop(path.pop()),
                name => path.push(name),
            }
        }
        self.confirm(&path)
    }

    /// The canonical form of a path that has no `..`, if it is allowed.
    pub fn confirm(&self, path: &Path) -> Result<PathBuf> {
        // Checked before it is touched, since to look at a path can mount a network drive.
        self.admit(path, "it lies")?;
        let path = fs::canonicalize(path).map_err(unreadable)?;
        self.admit(&path, "a link leads from it to a place")?;
        Ok(path)
    }

    /// The file's own folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Whether that is or holds a home folder, or is a drive's root.
    pub fn is_home(&self) -> bool {
        self.near.is_none()
    }

    /// Whether the parent folder lies directly in a home folder, as Documents does, and is in no root.
    pub fn is_parent_private(&self) -> bool {
        self.folder.parent().is_some_and(|parent| {
            let is_home = |above: &Path| above.parent().is_some() && is_or_holds_a_home(above);
            parent.parent().is_some_and(is_home)
                && !self.roots.iter().any(|root| parent.starts_with(root))
        })
    }

    /// The canonical path of a folder, if the files in it are allowed.
    pub fn listable(&self, folder: &Path) -> Option<PathBuf> {
        match folder == self.folder {
            true => Some(self.folder.clone()),
            false => self.confirm(folder).ok(),
        }
    }

    /// Whether a folder is, or lies above, one whose files are allowed.
    pub fn leads_to_a_root(&self, folder: &Path) -> bool {
        (self.roots.iter().chain([&self.folder])).any(|root| root.starts_with(folder))
    }

    /// A resolved path as [`Self::resolve`] takes it.
    pub fn describe(&self, path: &Path) -> String {
        let pairs = path.components().zip(self.folder.components());
        let shared = pairs.take_while(|(a, b)| a == b).count();
        let up = self.folder.components().skip(shared).map(|_| "..".into());
        let down = path.iter().skip(shared).map(|name| name.to_string_lossy());
        up.chain(down).collect::<Vec<_>>().join("/")
    }

    /// Whether a resolved path is directly in the file's own folder.
    pub fn is_in_own_folder(&self, path: &Path) -> bool {
        path.parent() == Some(&self.folder)
    }

    fn admit(&self, path: &Path, subject: &str) -> Result<()> {
        let advice = "`import --root DIR` allows the files in DIR";
        let roots = (self.roots.iter().chain(&self.near)).filter(|root| path.starts_with(root));
        let roots = roots.chain(self.is_in_own_folder(path).then_some(&self.folder));
        let Some(root_depth) = roots.map(|root| root.components().count()).max() else {
            let own = self.near.as_ref().unwrap_or(&self.folder);
            let is_below = path.starts_with(own);
            let own = quoted(&own.to_string_lossy());
            if is_below {
                refuse!(
                    "{subject} below {own}, which is a home folder or a drive's root, so it is \
                     not read; {advice}"
                );
            }
            refuse!("{subject} outside {own}, so it is not read; {advice}");
        };
        // A hidden folder around the file itself, or around a root, is the user's own choice.
        let pairs = path.components().zip(self.folder.components());
        let shared_depth = pairs.take_while(|(a, b)| a == b).count();
        let is_hidden = |part: Component<'_>| part.as_os_str().as_encoded_bytes().starts_with(b".");
        if (path.components().skip(root_depth.max(shared_depth))).any(is_hidden) {
            refuse!("{subject} under a hidden name, so it is not read; {advice}");
        }
        Ok(())
    }
}

/// Checks this user's home and the usual places for homes, since `sudo` and containers change the
/// user.
fn is_or_holds_a_home(folder: &Path) -> bool {
    let own = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    let holds_homes = |path: &Path| {
        (path.ends_with("home") || path.ends_with("Users"))
            && path.parent().is_some_and(is_drive_root)
    };
    own.is_some_and(|own| own.starts_with(folder))
        || folder == Path::new("/root")
        || folder.ancestors().take(2).any(holds_homes)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn homes_and_drive_roots_are_told_from_other_folders() {
        let is_private = |it: &str| is_drive_root(it.as_ref()) || is_or_holds_a_home(it.as_ref());
        for folder in ["/", "/root", "/home", "/home/user-1", "/Users/user-1"] {
            assert!(is_private(folder), "{folder}");
        }
        for folder in ["/home/user-1/art", "/no-such-folder/kits/home/chairs"] {
            assert!(!is_private(folder), "{folder}");
        }
    }
}
