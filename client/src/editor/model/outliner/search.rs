//! Searching the outliner. The matches and their ancestors are a second, smaller tree, which is
//! filled a slice at a time and follows the world's changes.

use std::fmt::Write;

use foldhash::HashSet;
use jarvig_protocol::{EntityOutlineInfo, EntityUuid};

use super::tree::Tree;

/// Fewer hex digits than this would match a good part of all uuids by chance.
const SHORTEST_UUID_PART: usize = 6;
/// Freeing more rows than this would hold up a frame.
const FREED_AT_ONCE: usize = 20_000;

/// Words of which each must be in a row's name, class or uuid.
#[derive(Debug)]
struct Pattern {
    /// In lower case, with whether each may be part of a uuid.
    words: Vec<(String, bool)>,
    text: String,
}

impl Pattern {
    fn new(query: &str) -> Self {
        let word = |word: &str| {
            let is_hex = word.chars().all(|it| it.is_ascii_hexdigit() || it == '-');
            let in_uuid = is_hex && word.len() >= SHORTEST_UUID_PART;
            (lower(word).collect(), in_uuid)
        };
        Self {
            words: query.split_whitespace().map(word).collect(),
            text: String::new(),
        }
    }

    fn fits(&mut self, row: &EntityOutlineInfo) -> bool {
        let text = &mut self.text;
        text.clear();
        match row.label() {
            label if label.is_ascii() => text.push_str(label),
            label => text.extend(lower(label)),
        }
        if let Some(class) = row.class {
            write!(text, " {class}").ok();
        }
        text.make_ascii_lowercase();
        let named = text.len();
        if self.words.iter().any(|(_, in_uuid)| *in_uuid) {
            write!(text, " {}", row.uuid).ok();
        }
        (self.words.iter()).all(|(word, in_uuid)| match in_uuid {
            true => text.contains(word),
            false => text[..named].contains(word),
        })
    }
}

/// By way of upper case, so that ß meets SS, and a final sigma meets any other.
fn lower(text: &str) -> impl Iterator<Item = char> {
    (text.chars().flat_map(char::to_uppercase)).flat_map(char::to_lowercase)
}

#[derive(Debug)]
pub(super) struct Search {
    pattern: Pattern,
    /// The matches and their ancestors.
    pub found: Tree,
    pub matches: HashSet<EntityUuid>,
    /// How much of the roster has been looked at.
    scanned: usize,
    /// Rows that have to be looked at, wherever they are in the roster.
    pending: Vec<EntityUuid>,
}

impl Search {
    pub fn new(query: &str, all: &Tree) -> Self {
        let mut search = Self {
            pattern: Pattern::new(query),
            found: Tree::default(),
            matches: HashSet::default(),
            scanned: 0,
            pending: Vec::new(),
        };
        // Growing would move every row in one frame. Room that is never used is never touched.
        search.found.nodes.reserve(all.roster.len());
        search.matches.reserve(all.roster.len());
        search
    }

    pub fn is_done(&self, all: &Tree) -> bool {
        self.pending.is_empty() && self.scanned >= all.roster.len()
    }

    /// Looks at up to this many more rows.
    pub fn advance(&mut self, all: &Tree, rows: usize) {
        let mut due = (self.pending).split_off(self.pending.len().saturating_sub(rows));
        let unscanned = all.roster.get(self.scanned..).unwrap_or_default();
        let slice = &unscanned[..unscanned.len().min(rows - due.len())];
        self.scanned += slice.len();
        due.extend(slice);

        let (mut added, mut seen) = (Vec::new(), HashSet::default());
        for row in due.into_iter().filter_map(|uuid| all.info(uuid)) {
            if self.pattern.fits(row) && self.matches.insert(row.uuid) {
                added.extend(self.missing(all, row.uuid, &mut seen));
            }
        }
        self.found.apply(&[], added);
    }

    /// Those of an entity and its ancestors that are neither found nor `seen` yet.
    fn missing(
        &self,
        all: &Tree,
        uuid: EntityUuid,
        seen: &mut HashSet<EntityUuid>,
    ) -> impl Iterator<Item = EntityOutlineInfo> {
        let is_new =
            |row: &&EntityOutlineInfo| self.found.info(row.uuid).is_none() && seen.insert(row.uuid);
        all.lineage(uuid).take_while(is_new).cloned()
    }

    /// Follows a change that `all` has taken in. `changed` may list rows that are the same.
    pub fn follow(&mut self, all: &Tree, removed: &[EntityUuid], changed: Vec<EntityUuid>) {
        self.scanned = self.scanned.min(all.roster.len());
        let (mut rows, mut gone, mut seen) = (Vec::new(), Vec::new(), HashSet::default());
        // Rows that may have lost their reason to be here.
        let mut doubtful = Vec::new();
        for &uuid in removed.iter().chain(&changed) {
            let (old, new) = (self.found.info(uuid), all.info(uuid));
            let Some(old) = old else {
                self.pending.extend(new.map(|_| uuid));
                continue;
            };
            doubtful.extend(old.parent);
            match new.filter(|row| self.pattern.fits(row)) {
                Some(_) => self.matches.insert(uuid),
                None => self.matches.remove(&uuid),
            };
            let Some(new) = new else {
                gone.push(uuid);
                continue;
            };
            doubtful.push(uuid);
            rows.push(new.clone());
            if let Some(parent) = new.parent {
                rows.extend(self.missing(all, parent, &mut seen));
            }
        }
        self.found.apply(&gone, rows);
        while let Some(uuid) = doubtful.pop() {
            if !self.matches.contains(&uuid) && !self.found.has_children(uuid) {
                doubtful.extend(self.found.info(uuid).and_then(|row| row.parent));
                self.found.remove(uuid);
            }
        }
    }
}

impl Drop for Search {
    fn drop(&mut self) {
        if self.found.roster.len() > FREED_AT_ONCE {
            let rows = std::mem::take(&mut self.found);
            std::thread::Builder::new().spawn(|| drop(rows)).ok();
        }
    }
}
