//! Imports go one way.
//!
//! One module uses another if anything within the first names anything within the second, also
//! through a re-export. No top-level modules of a crate may use each other in a circle. Deeper
//! down, no circle among siblings may take in two folders: the files of one folder do one job
//! together, and may know each other. A module may always use its parent and its children.

use std::collections::{BTreeMap, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use super::sources::{Crate, Segments, Target, workspace};

/// For each module, the siblings that it uses, each with one place where it does.
type Graph = BTreeMap<Segments, BTreeMap<Segments, String>>;

fn sibling_graph(modules: &Crate) -> Graph {
    let mut graph = Graph::new();
    for (user, path, target) in modules.references() {
        if let Target::Module(used) = target
            && let Some(fork) = user.iter().zip(&used).position(|(a, b)| a != b)
        {
            let place = format!("{} names {}", user.join("::"), path.join("::"));
            let edges = graph.entry(user[..=fork].into()).or_default();
            edges.entry(used[..=fork].into()).or_insert(place);
        }
    }
    graph
}

/// The shortest chain of uses from one module to another, as the places that make it.
fn chain<'a>(graph: &'a Graph, from: &'a Segments, to: &Segments) -> Option<Vec<&'a str>> {
    let (mut seen, mut queue) = (vec![from], VecDeque::from([(from, Vec::new())]));
    while let Some((module, places)) = queue.pop_front() {
        if module == to {
            return Some(places);
        }
        for (next, place) in graph.get(module).into_iter().flatten() {
            if !seen.contains(&next) {
                seen.push(next);
                queue.push_back((next, [&places[..], &[place.as_str()]].concat()));
            }
        }
    }
    None
}

fn circles(modules: &Crate) -> Vec<String> {
    let graph = sibling_graph(modules);
    let is_checked = |module: &&Segments| module.len() == 1 || modules.has_submodules(module);
    let checked: Vec<_> = graph.keys().filter(is_checked).collect();
    let circle = |a, b| Some([chain(&graph, a, b)?, chain(&graph, b, a)?].concat());
    let shortest = |&first| {
        let others = checked.iter().filter(|other| **other != first);
        let mut places = (others.filter_map(|other| circle(first, *other))).min_by_key(Vec::len)?;
        let start = (0..places.len()).min_by_key(|index| places[*index])?;
        places.rotate_left(start);
        Some(places.join(" → "))
    };
    let mut circles: Vec<_> = checked.iter().filter_map(shortest).collect();
    circles.sort();
    circles.dedup();
    circles
}

fn crate_roots(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    let roots = paths.flat_map(|path| match path.is_dir() {
        true => crate_roots(&path),
        false if path.ends_with("src/lib.rs") || path.ends_with("src/main.rs") => vec![path],
        false => Vec::new(),
    });
    roots.collect()
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let mut found = Vec::new();
    for folder in ["client", "protocol", "server"] {
        let roots = crate_roots(&workspace().join(folder));
        assert!(roots.len() > 1, "{roots:?}");
        for root in roots {
            let name = root.strip_prefix(workspace()).unwrap();
            let circles = circles(&Crate::read(&root)).into_iter();
            found.extend(circles.map(|circle| format!("{}: {circle}", name.display())));
        }
    }
    assert!(found.is_empty(), "circles:\n{}", found.join("\n"));
}

#[test]
fn a_circle_is_found_however_it_is_written() {
    let with = |in_b: &str| {
        circles(&Crate::from_text(&format!(
            "mod a {{ pub struct A(crate::b::B); pub struct Globbed; }}
             mod b {{ pub struct B; {in_b} }}
             pub use a::{{A as Renamed, *}};"
        )))
    };
    assert_eq!(
        with("use super::a::A;"),
        ["a names crate::b::B → b names super::a::A"]
    );
    for in_b in [
        "use crate::{Renamed, b::B as Same};",
        "use crate::Globbed;",
        "use super::*; fn f(_: Renamed) {}",
        "mod deep { fn f() -> Vec<super::super::a::A> {} }",
        "fn f() { println!(\"{}\", g(crate::a::A)); }",
    ] {
        assert_eq!(with(in_b).len(), 1, "{in_b}");
    }
    for in_b in ["use std::a::A;", "#[cfg(test)] use crate::a::A;"] {
        assert_eq!(with(in_b), [""; 0], "{in_b}");
    }
}

#[test]
fn below_the_top_level_only_folders_count() {
    let with = |child: &str| {
        let siblings = format!(
            "mod a {{ {child} use super::file; }} mod file {{ use super::b; }}
             mod b {{ {child} use super::a; }}"
        );
        circles(&Crate::from_text(&format!("mod top {{ {siblings} }}"))).len()
    };
    assert_eq!((with(""), with("mod child {}")), (0, 1));
}
