//! What a search looks for in a row.

use std::fmt::Write;

use foldhash::HashSet;
use jarvig_protocol::{Class, EntityOutlineInfo, EntityUuid};

/// Fewer hex digits than this would match a good part of all uuids by chance.
const SHORTEST_UUID_PART: usize = 6;

/// How well a row fits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    None,
    /// Only with its class or uuid. That counts if no row fits well.
    Loose,
    Good,
}

#[derive(Debug)]
pub(super) enum Pattern {
    Words(Words),
    /// The entities that the server has found, once it has answered.
    Found(Option<HashSet<EntityUuid>>),
}

impl Pattern {
    pub fn fit(&mut self, row: &EntityOutlineInfo) -> Fit {
        match self {
            Self::Words(words) => words.fit(row),
            Self::Found(Some(found)) if found.contains(&row.uuid) => Fit::Good,
            Self::Found(_) => Fit::None,
        }
    }
}

/// Words of which each must be in a row's name, class or uuid.
#[derive(Debug)]
pub(super) struct Words {
    /// In lower case, with whether each may be part of a uuid.
    words: Vec<(String, bool)>,
    text: String,
    /// The class of the last row, as it is written. Most rows have the same.
    class: (Option<Class>, String),
}

impl Words {
    pub fn new(query: &str) -> Self {
        let word = |word: &str| {
            let is_hex = word.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
            let in_uuid = is_hex && word.len() >= SHORTEST_UUID_PART;
            (lower(word).collect(), in_uuid)
        };
        Self {
            words: query.split_whitespace().map(word).collect(),
            text: String::new(),
            class: (None, String::new()),
        }
    }

    fn fit(&mut self, row: &EntityOutlineInfo) -> Fit {
        let text = &mut self.text;
        text.clear();
        match row.label() {
            label if label.is_ascii() => text.push_str(label),
            label => text.extend(lower(label)),
        }
        let name_end = text.len();
        if self.class.0 != row.class {
            let written = row.class.map(|class| format!(" {class}"));
            self.class = (row.class, written.unwrap_or_default());
        }
        text.push_str(&self.class.1);
        text.make_ascii_lowercase();
        let class_end = text.len();
        if self.words.iter().any(|(_, in_uuid)| *in_uuid) {
            write!(text, " {}", row.uuid).ok();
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
