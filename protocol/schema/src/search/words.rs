//! Looking for plain words in names, classes and uuids.

use std::fmt::Write;

use crate::{Class, EntityUuid};

/// Fewer hex digits than this would match a good part of all uuids by chance.
const SHORTEST_UUID_PART: usize = 6;

/// How well an entity fits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// A word is missing.
    None,
    /// Only with its class or uuid. That counts if no entity fits well.
    Loose,
    /// Its name has them all.
    Good,
}

/// Words of which each must be in an entity's name, class or uuid.
#[derive(Debug)]
pub struct Words {
    /// In lower case, with whether each may be part of a uuid.
    words: Vec<(String, bool)>,
    text: String,
    /// The class of the last entity, as it is written. Most have the same.
    class: (Option<Class>, String),
}

impl Words {
    /// Letter case does not count.
    pub fn new<'a>(words: impl IntoIterator<Item = &'a str>) -> Self {
        let word = |word: &str| {
            let is_hex = word.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
            let in_uuid = is_hex && word.len() >= SHORTEST_UUID_PART;
            (lower(word).collect(), in_uuid)
        };
        Self {
            words: words.into_iter().map(word).collect(),
            text: String::new(),
            class: (None, String::new()),
        }
    }

    /// How well one entity fits.
    pub fn fit(&mut self, name: &str, class: Option<Class>, uuid: EntityUuid) -> Fit {
        if self.words.is_empty() {
            return Fit::Good;
        }
        let text = &mut self.text;
        text.clear();
        match name.is_ascii() {
            true => text.push_str(name),
            false => text.extend(lower(name)),
        }
        let name_end = text.len();
        if self.class.0 != class {
            let written = class.map(|class| format!(" {class}"));
            self.class = (class, written.unwrap_or_default());
        }
        text.push_str(&self.class.1);
        text.make_ascii_lowercase();
        let class_end = text.len();
        if self.words.iter().any(|(_, in_uuid)| *in_uuid) {
            write!(text, " {uuid}").ok();
        }
        let has_all = (self.words.iter()).all(|(word, in_uuid)| match in_uuid {
            true => text.contains(word),
            false => text[..class_end].contains(word),
        });
        match has_all {
            true if (self.words.iter()).all(|(word, _)| text[..name_end].contains(word)) => {
                Fit::Good
            }
            true => Fit::Loose,
            false => Fit::None,
        }
    }
}

/// By way of upper case, so that ß meets SS, and a final sigma meets any other.
fn lower(text: &str) -> impl Iterator<Item = char> {
    (text.chars().flat_map(char::to_uppercase)).flat_map(char::to_lowercase)
}
