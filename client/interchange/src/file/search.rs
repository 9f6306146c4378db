//! Looking for a side file that is not where its model says: in another letter case, or, if the
//! path is absolute or stale, near the model. Only folders that the sandbox allows are listed.

use std::cell::RefCell;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::Sandbox;
use crate::report::{Result, quoted, refuse};

/// Where programs and kits keep textures, beside a model or beside its folder.
pub const TEXTURE_FOLDERS: [&str; 7] = [
    "textures",
    "texture",
    "tex",
    "maps",
    "images",
    "sourceimages",
    "materials",
];
/// How many of a stale path's last names are tried.
const TAIL_NAMES: usize = 4;

/// A folder's entries, by their names in lower case.
type Listing = HashMap<String, Vec<OsString>>;

pub struct Search {
    /// The folder into which the FBX SDK unpacks a model's textures.
    media_folder: String,
    listings: RefCell<HashMap<PathBuf, Listing>>,
}

impl Search {
    pub fn new(model_name: &str) -> Self {
        Self {
            media_folder: format!("{model_name}.fbm"),
            listings: RefCell::default(),
        }
    }

    /// The canonical path of the file that `path` most likely means.
    pub fn find(
        &self,
        sandbox: &Sandbox,
        path: &str,
        is_relative: bool,
    ) -> Result<Option<PathBuf>> {
        let names = path.split(['/', '\\']);
        let names: Vec<_> = names.filter(|name| !matches!(*name, "" | ".")).collect();
        let Some(&file) = names.last() else {
            return Ok(None);
        };
        let lengths = (1..=TAIL_NAMES.min(names.len())).rev();
        let tails = lengths.map(|length| &names[names.len() - length..]);
        let tails = tails.filter(|tail| !tail.contains(&".."));
        let folders = TEXTURE_FOLDERS.into_iter().chain([&*self.media_folder]);

        let mut routes = Vec::from_iter(is_relative.then(|| names.clone()));
        routes.extend(tails.clone().map(<[_]>::to_vec));
        routes.extend(folders.clone().map(|folder| vec![folder, file]));
        // A folder such as Documents holds much that is no part of the model's kit.
        if !sandbox.is_parent_private() {
            // Nor is a file that lies loose in any parent folder.
            routes
                .extend((tails.filter(|tail| tail.len() > 1)).map(|tail| [&[".."], tail].concat()));
            routes.extend(folders.map(|folder| vec!["..", folder, file]));
        }

        // What lies in a home folder has nothing to do with a model that was saved there.
        if sandbox.is_home() {
            routes.truncate(usize::from(is_relative));
        }
        for route in routes {
            let mut found = self.follow(sandbox, &route);
            let is_exact = |path: &PathBuf| path.ends_with(file);
            if found.iter().any(is_exact) {
                found.retain(is_exact);
            }
            match &found[..] {
                [] => {}
                [_] => return Ok(found.pop()),
                [first, second, ..] => {
                    let [first, second] = [first, second].map(|it| quoted(&sandbox.describe(it)));
                    refuse!("it is ambiguous: {first} and {second} differ only in letter case");
                }
            }
        }
        Ok(None)
    }

    /// The allowed files that these names lead to from the model's folder, in any letter case.
    fn follow(&self, sandbox: &Sandbox, route: &[&str]) -> Vec<PathBuf> {
        let mut places = vec![sandbox.folder().to_owned()];
        for name in route {
            places = (places
                .iter()
                .flat_map(|place| self.step(sandbox, place, name)))
            .collect();
            places.sort();
            places.dedup();
        }
        let files = places.iter().filter_map(|path| sandbox.confirm(path).ok());
        let mut files: Vec<_> = files.filter(|path| path.is_file()).collect();
        files.sort();
        files.dedup();
        files
    }

    fn step(&self, sandbox: &Sandbox, folder: &Path, name: &str) -> Vec<PathBuf> {
        if name == ".." {
            return Vec::from_iter(folder.parent().map(Path::to_owned));
        }
        let Some(folder) = sandbox.listable(folder) else {
            // The way to a root may lead through folders that are not allowed themselves.
            let next = folder.join(name);
            return Vec::from_iter(sandbox.leads_to_a_root(&next).then_some(next));
        };
        let mut listings = self.listings.borrow_mut();
        let listing = listings
            .entry(folder.clone())
            .or_insert_with(|| list(&folder));
        let names = listing.get(&name.to_lowercase()).into_iter().flatten();
        names.map(|name| folder.join(name)).collect()
    }
}

fn list(folder: &Path) -> Listing {
    let mut listing = Listing::default();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let key = name.to_string_lossy().to_lowercase();
        listing.entry(key).or_default().push(name);
    }
    listing
}
