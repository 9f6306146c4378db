//! Reads which modules a crate has, and what each of them names. Code under `#[cfg(test)]` or
//! `#[cfg(doc)]` is left out, and macros are read as they are written, not expanded.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, Item, UseTree};

/// The segments of a path. A module's starts below its crate's root.
pub type Segments = Vec<String>;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    /// A module of the same crate.
    Module(Segments),
    /// Anything else, with imports spelled out. A glob ends in `*`.
    External(Segments),
}

#[derive(Default)]
struct Module {
    items: BTreeSet<String>,
    imports: BTreeMap<String, Segments>,
    globs: Vec<Segments>,
    /// Every path in it, as written.
    mentions: BTreeSet<Segments>,
}

#[derive(Default)]
pub struct Crate(BTreeMap<Segments, Module>);

pub fn workspace() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

impl Crate {
    /// `root` is its `lib.rs` or `main.rs`.
    pub fn read(root: &Path) -> Self {
        let mut reader = Reader {
            modules: Self::default(),
            source_folder: root.parent().unwrap(),
            module: Vec::new(),
        };
        reader.read_file(root);
        reader.modules
    }

    pub fn from_text(text: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("lib.rs"), text).unwrap();
        Self::read(&folder.path().join("lib.rs"))
    }

    pub fn has_submodules(&self, module: &[String]) -> bool {
        (self.0.keys()).any(|other| other.len() > module.len() && other.starts_with(module))
    }

    /// Each module with each path in it, and each thing that the path leads through or to.
    pub fn references(&self) -> Vec<(&Segments, &Segments, Target)> {
        let mut references = Vec::new();
        for (name, module) in &self.0 {
            for path in &module.mentions {
                let targets = self.resolve(name, path, 0).into_iter();
                references.extend(targets.map(|target| (name, path, target)));
            }
        }
        references
    }

    fn resolve(&self, module: &[String], path: &[String], depth: usize) -> Vec<Target> {
        (self.find(module, path, depth)).unwrap_or_else(|| vec![Target::External(path.into())])
    }

    /// `None` if the module has nothing by the path's first name.
    fn find(&self, name: &[String], path: &[String], depth: usize) -> Option<Vec<Target>> {
        // Globs may import each other.
        let module = self.0.get(name).filter(|_| depth < 8)?;
        let (first, rest) = path.split_first()?;
        let child = [name, &path[..1]].concat();
        let next = match first.as_str() {
            "crate" => &[],
            "self" => name,
            "super" => name.split_last()?.1,
            _ if self.0.contains_key(&child) => &child,
            _ if module.items.contains(first) => return Some(Vec::new()),
            _ => return self.find_import(name, path, depth + 1),
        };
        let mut targets = self.find(next, rest, depth).unwrap_or_default();
        targets.push(Target::Module(next.into()));
        Some(targets)
    }

    fn find_import(&self, name: &[String], path: &[String], depth: usize) -> Option<Vec<Target>> {
        let module = &self.0[name];
        if let Some(import) = (module.imports.get(&path[0])).filter(|import| import[0] != path[0]) {
            return Some(self.resolve(name, &[import, &path[1..]].concat(), depth));
        }
        module.globs.iter().find_map(|glob| {
            let source = self.find(name, glob, depth + 1)?.into_iter().next()?;
            let Target::Module(source_name) = &source else {
                return None;
            };
            let mut targets = self.find(source_name, path, depth)?;
            targets.push(source);
            Some(targets)
        })
    }
}

struct Reader<'a> {
    modules: Crate,
    source_folder: &'a Path,
    module: Segments,
}

impl Reader<'_> {
    fn current(&mut self) -> &mut Module {
        self.modules.0.entry(self.module.clone()).or_default()
    }

    fn read_file(&mut self, file: &Path) {
        let text = fs::read_to_string(file).unwrap_or_else(|error| panic!("{file:?}: {error}"));
        self.visit_file(&syn::parse_file(&text).unwrap());
    }

    fn read_use(&mut self, mut path: Segments, tree: &UseTree) {
        let (last, alias) = match tree {
            UseTree::Path(branch) => {
                path.push(branch.ident.to_string());
                return self.read_use(path, &branch.tree);
            }
            UseTree::Group(group) => {
                return (group.items.iter()).for_each(|tree| self.read_use(path.clone(), tree));
            }
            UseTree::Glob(_) => {
                self.current().globs.push(path.clone());
                ("*".into(), None)
            }
            UseTree::Name(name) => (name.ident.to_string(), None),
            UseTree::Rename(name) => (name.ident.to_string(), Some(name.rename.to_string())),
        };
        path.extend((last != "self").then_some(last));
        let alias = alias.unwrap_or_else(|| path[path.len() - 1].clone());
        if alias != "*" {
            self.current().imports.insert(alias, path.clone());
        }
        self.current().mentions.insert(path);
    }

    fn mention(&mut self, path: Segments) {
        // One word in lower case is most likely a variable.
        if path.len() > 1 || (path.first()).is_some_and(|word| word.starts_with(char::is_uppercase))
        {
            self.current().mentions.insert(path);
        }
    }
}

impl<'ast> Visit<'ast> for Reader<'_> {
    fn visit_item(&mut self, item: &'ast Item) {
        let (attributes, name) = match item {
            Item::Const(item) => (&item.attrs, Some(&item.ident)),
            Item::Enum(item) => (&item.attrs, Some(&item.ident)),
            Item::Fn(item) => (&item.attrs, Some(&item.sig.ident)),
            Item::Impl(item) => (&item.attrs, None),
            Item::Macro(item) => (&item.attrs, None),
            Item::Mod(item) => (&item.attrs, None),
            Item::Static(item) => (&item.attrs, Some(&item.ident)),
            Item::Struct(item) => (&item.attrs, Some(&item.ident)),
            Item::Trait(item) => (&item.attrs, Some(&item.ident)),
            Item::Type(item) => (&item.attrs, Some(&item.ident)),
            Item::Use(item) => (&item.attrs, None),
            _ => return,
        };
        if is_product(attributes) {
            self.current().items.extend(name.map(ToString::to_string));
            visit::visit_item(self, item);
        }
    }

    fn visit_impl_item_fn(&mut self, method: &'ast syn::ImplItemFn) {
        if is_product(&method.attrs) {
            visit::visit_impl_item_fn(self, method);
        }
    }

    fn visit_item_mod(&mut self, module: &'ast syn::ItemMod) {
        self.module.push(module.ident.to_string());
        self.current();
        let folder = self.source_folder.join(self.module.join("/"));
        match &module.content {
            Some(_) => visit::visit_item_mod(self, module),
            None if folder.join("mod.rs").exists() => self.read_file(&folder.join("mod.rs")),
            None => self.read_file(&folder.with_extension("rs")),
        }
        self.module.pop();
    }

    fn visit_use_tree(&mut self, tree: &'ast UseTree) {
        self.read_use(Vec::new(), tree);
    }

    fn visit_path(&mut self, path: &'ast syn::Path) {
        let names = path.segments.iter().map(|part| part.ident.to_string());
        self.mention(names.collect());
        visit::visit_path(self, path);
    }

    fn visit_visibility(&mut self, _: &'ast syn::Visibility) {}

    fn visit_token_stream(&mut self, tokens: &'ast TokenStream) {
        let (mut path, mut colons) = (Vec::new(), 0);
        for token in tokens.clone() {
            if matches!(&token, TokenTree::Punct(mark) if mark.as_char() == ':') {
                colons += 1;
                continue;
            }
            if std::mem::take(&mut colons) != 2 {
                self.mention(std::mem::take(&mut path));
            }
            match token {
                TokenTree::Ident(name) => path.push(name.to_string()),
                TokenTree::Group(group) => self.visit_token_stream(&group.stream()),
                _ => {}
            }
        }
        self.mention(path);
    }
}

fn is_product(attributes: &[Attribute]) -> bool {
    let is_cfg = |attribute: &&Attribute| attribute.path().is_ident("cfg");
    let mut conditions = (attributes.iter().filter(is_cfg)).flat_map(Attribute::parse_args);
    !conditions.any(|condition: syn::Ident| condition == "test" || condition == "doc")
}
