//! The portable crates reach threads, clocks, files and the network only through
//! `jarvig-platform`, or within a module named `native`.

use super::sources::{Crate, Target, workspace};

const PORTABLE_CRATES: [&str; 4] = [
    "client/editor",
    "client/link",
    "client/render",
    "client/view",
];

const NATIVE_ONLY: [&str; 14] = [
    "std::fs",
    "std::net",
    "std::process",
    "std::thread",
    "std::time::Instant",
    "std::time::SystemTime",
    "std::time::UNIX_EPOCH",
    "directories",
    "jarvig_cache",
    "jarvig_transport",
    "pollster",
    "quinn",
    "tempfile",
    "tokio",
];

fn native_uses(modules: &Crate) -> Vec<String> {
    let mut found = Vec::new();
    for (module, _, target) in modules.references() {
        let Target::External(path) = target else {
            continue;
        };
        let is_within = |banned: &&str| {
            let mut names = path.iter().map(String::as_str);
            (banned.split("::"))
                .all(|part| names.next().is_some_and(|name| [part, "*"].contains(&name)))
        };
        let is_native = |name: &String| name == "native";
        if NATIVE_ONLY.iter().any(is_within) && !module.iter().any(is_native) {
            found.push(format!("{} uses {}", module.join("::"), path.join("::")));
        }
    }
    found
}

#[test]
fn the_portable_crates_leave_the_system_to_the_platform() {
    for folder in PORTABLE_CRATES {
        let found = native_uses(&Crate::read(&workspace().join(folder).join("src/lib.rs")));
        assert!(found.is_empty(), "in {folder}:\n{}", found.join("\n"));
    }
}

#[test]
fn a_use_of_the_system_is_found_however_it_is_written() {
    let within = |module: &str, code: &str| {
        native_uses(&Crate::from_text(&format!("mod {module} {{ {code} }}")))
    };
    assert_eq!(within("a", "use std::{fs, io};"), ["a uses std::fs"]);
    for code in [
        "use std::time::{Duration, Instant as Clock};",
        "use std::time; fn f() { time::SystemTime::now(); }",
        "use std::time::*;",
        "fn f() { ::std::thread::spawn(g); }",
        "fn f() { assert!(std::process::id() > 0); }",
    ] {
        assert_eq!(within("a", code).len(), 1, "{code}");
        assert_eq!(within("native", code), [""; 0], "{code}");
    }
    let portable = "use std::time::Duration; use jarvig_platform::Instant;";
    assert_eq!(within("a", portable), [""; 0]);
}
