//! A new local world's template, and its folder.

use std::path::Path;

use anyhow::{Context, bail};
use jarvig_platform::files::{exists, private_folders};

use crate::text::free_name;

const LONGEST_NAME: usize = 48;

/// What a new world starts with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Template {
    #[default]
    Village,
    Courtyard,
    Empty,
    Bootstrap,
}

impl Template {
    pub const ALL: [Self; 4] = [Self::Village, Self::Courtyard, Self::Empty, Self::Bootstrap];

    pub fn title(self) -> &'static str {
        match self {
            Self::Village => "Village",
            Self::Courtyard => "Courtyard",
            Self::Empty => "Empty",
            Self::Bootstrap => "Bootstrap",
        }
    }

    pub fn about(self) -> &'static str {
        match self {
            Self::Village => "Houses among hills, with prefabs and game data",
            Self::Courtyard => "A small, lit level of blocks to explore and change",
            Self::Empty => "Nothing but the sky",
            Self::Bootstrap => "Two triangles, three lights and a probe",
        }
    }
}

/// Makes the folder of a new world, and returns its name. With no `name`, one is made up.
pub fn reserve(worlds: &Path, name: &str, template: Template) -> anyhow::Result<String> {
    let name = match name.trim() {
        "" => free_name(template.title(), |name| exists(&worlds.join(name))),
        name => name.to_owned(),
    };
    // What any file system takes.
    let is_refused = |c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c);
    if name.contains(is_refused) || name.starts_with('.') || name.ends_with('.') {
        bail!(r#"a name cannot hold / \ : * ? " < > |, nor begin or end with a dot"#);
    }
    if name.chars().count() > LONGEST_NAME {
        bail!("a name can have at most {LONGEST_NAME} characters");
    }
    let folder = worlds.join(&name);
    if exists(&folder) {
        bail!("you have a world called {name} already");
    }
    let made = private_folders().recursive(true).create(worlds);
    let made = made.and_then(|()| private_folders().create(&folder));
    made.with_context(|| format!("cannot make {}", folder.display()))?;
    Ok(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_one_new_folder_among_the_worlds() {
        let worlds = tempfile::tempdir().unwrap();
        let reserve = |name| reserve(worlds.path(), name, Template::Empty);
        let names = ["", " ", " 中庭 "].map(|name| reserve(name).unwrap());
        assert_eq!(names, ["Empty", "Empty 2", "中庭"]);
        let long = "x".repeat(49);
        for name in ["Empty", "..", "../x", "/x", "a\nb", &long] {
            assert!(reserve(name).is_err(), "{name}");
        }
        assert_eq!(std::fs::read_dir(&worlds).unwrap().count(), 3);
    }
}
