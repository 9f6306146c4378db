//! The tree of folders, and which of them is open.

use std::collections::BTreeSet;

use jarvig_protocol::folder;

#[derive(Debug, Default)]
pub struct Folders {
    /// Those that hold an asset, at any depth.
    filled: BTreeSet<String>,
    /// Those that this user has made and not yet filled. Nobody else sees them.
    empty: BTreeSet<String>,
    expanded: BTreeSet<String>,
    /// All of them in tree order, without the top.
    all: Vec<String>,
    /// The places in `all` of those that the tree lists, and of those in the open one.
    rows: Vec<usize>,
    inner: Vec<usize>,
    open: String,
}

/// A line of the tree.
pub struct Row<'a> {
    pub path: &'a str,
    /// Whether its folders are listed, if it has any.
    pub is_expanded: Option<bool>,
}

/// A folder and those around it, without the top.
fn lineage(path: &str) -> impl Iterator<Item = &str> {
    let outward = std::iter::successors(Some(path), |path| Some(folder::split(path).0));
    outward.take_while(|path| !path.is_empty())
}

fn insert_lineage(set: &mut BTreeSet<String>, path: &str) {
    if !set.contains(path) {
        set.extend(lineage(path).map(String::from));
    }
}

impl Folders {
    /// Takes the folder of each asset. `moved` is where an asset of the open folder has gone, which
    /// is followed if that folder is no more.
    pub fn rebuild<'a>(&mut self, paths: impl Iterator<Item = &'a str>, moved: Option<String>) {
        self.filled.clear();
        paths.for_each(|path| insert_lineage(&mut self.filled, path));
        self.empty.retain(|path| !self.filled.contains(path));
        self.list();
        if !self.has(&self.open) {
            let lost = moved.unwrap_or_else(|| self.open.clone());
            let nearest = lineage(&lost).find(|path| self.has(path));
            self.open(nearest.unwrap_or_default());
        }
    }

    fn list(&mut self) {
        let mut all = self.filled.clone();
        (self.empty.iter()).for_each(|path| insert_lineage(&mut all, path));
        self.all = all.into_iter().collect();
        self.all.sort_by_cached_key(|path| {
            Vec::from_iter((path.split('/')).map(|name| (name.to_lowercase(), name.to_owned())))
        });
        self.list_rows();
    }

    fn list_rows(&mut self) {
        let parents = self.all.iter().map(|path| folder::split(path).0).zip(0..);
        let is_listed = |parent| lineage(parent).all(|outer| self.expanded.contains(outer));
        let rows = parents.clone().filter(|(parent, _)| is_listed(parent));
        self.rows = rows.map(|(_, place)| place).collect();
        let inner = parents.filter(|(parent, _)| *parent == self.open);
        self.inner = inner.map(|(_, place)| place).collect();
    }

    pub fn has(&self, path: &str) -> bool {
        path.is_empty() || self.all.iter().any(|other| other == path)
    }

    pub fn is_filled(&self, path: &str) -> bool {
        self.filled.contains(path)
    }

    pub fn all(&self) -> &[String] {
        &self.all
    }

    /// The path of the open one.
    pub fn current(&self) -> &str {
        &self.open
    }

    /// Opens a folder, and has the tree list it.
    pub fn open(&mut self, path: &str) {
        (self.expanded).extend(lineage(path).skip(1).map(String::from));
        self.open = path.into();
        self.list_rows();
    }

    pub fn toggle(&mut self, path: &str) {
        if !self.expanded.remove(path) {
            self.expanded.insert(path.into());
        }
        self.list_rows();
    }

    pub fn add_empty(&mut self, path: String) {
        (self.expanded).extend(lineage(&path).skip(1).map(String::from));
        self.empty.insert(path);
        self.list();
    }

    /// Moves what only this user has of a folder. Its assets move when the server says so.
    pub fn rename(&mut self, from: &str, to: &str) {
        let moved = |path: &String| folder::renamed(path, from, to).unwrap_or_else(|| path.clone());
        self.empty = self.empty.iter().map(moved).collect();
        self.expanded
            .extend(Vec::from_iter(self.expanded.iter().map(moved)));
        if !self.is_filled(&self.open) {
            self.open(&moved(&self.open));
        }
        self.list();
    }

    /// The folders that lie directly in the open one.
    pub fn inner_count(&self) -> usize {
        self.inner.len()
    }

    pub fn inner(&self, place: usize) -> Option<&str> {
        Some(&self.all[*self.inner.get(place)?])
    }

    /// The top is row 0.
    pub fn row_count(&self) -> usize {
        self.rows.len() + 1
    }

    pub fn row(&self, number: usize) -> Row<'_> {
        let Some(&place) = number.checked_sub(1).and_then(|row| self.rows.get(row)) else {
            return Row {
                path: "",
                is_expanded: None,
            };
        };
        let (path, next) = (&self.all[place], self.all.get(place + 1));
        let has_inner = next.is_some_and(|next| folder::split(next).0 == path);
        Row {
            path,
            is_expanded: has_inner.then(|| self.expanded.contains(path)),
        }
    }
}
