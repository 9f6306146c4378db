//! Searching the outliner. The matches and their ancestors are a second listing of the same rows,
//! which is filled a slice at a time and follows the world's changes.

use std::fmt::Write;

use jarvig_platform::drop_in_background;
use jarvig_protocol::{Class, EntityOutlineInfo};

use super::arena::{RowArena, Slot};
use super::listing::Listing;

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
    /// The class of the last row, as it is written. Most rows have the same.
    class: (Option<Class>, String),
}

impl Pattern {
    fn new(query: &str) -> Self {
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

    fn fits(&mut self, row: &EntityOutlineInfo) -> bool {
        let text = &mut self.text;
        text.clear();
        match row.label() {
            label if label.is_ascii() => text.push_str(label),
            label => text.extend(lower(label)),
        }
        if self.class.0 != row.class {
            let written = row.class.map(|class| format!(" {class}"));
            self.class = (row.class, written.unwrap_or_default());
        }
        text.push_str(&self.class.1);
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

/// Why a row is listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mark {
    Unlisted,
    Ancestor,
    Match,
}

#[derive(Debug)]
pub(super) struct Search {
    pattern: Pattern,
    /// The matches and their ancestors.
    pub found: Listing,
    /// By slot.
    marks: Vec<Mark>,
    pub match_count: usize,
    /// How much of the arena has been looked at.
    scanned: usize,
    /// Rows that may have lost their reason to be listed.
    doubtful: Vec<Slot>,
}

impl Search {
    pub fn new(query: &str, arena: &RowArena) -> Self {
        Self {
            pattern: Pattern::new(query),
            found: Listing::default(),
            marks: vec![Mark::Unlisted; arena.end()],
            match_count: 0,
            scanned: 0,
            doubtful: Vec::new(),
        }
    }

    pub fn is_done(&self, arena: &RowArena) -> bool {
        self.scanned >= arena.end()
    }

    pub fn is_match(&self, slot: Slot) -> bool {
        self.mark(slot) == Some(Mark::Match)
    }

    /// World has none.
    fn mark(&self, slot: Slot) -> Option<Mark> {
        self.marks.get(slot.index()).copied()
    }

    fn is_listed(&self, slot: Slot) -> bool {
        self.mark(slot).is_some_and(|mark| mark != Mark::Unlisted)
    }

    fn set_mark(&mut self, slot: Slot, mark: Mark) {
        let old = std::mem::replace(&mut self.marks[slot.index()], mark);
        self.match_count += usize::from(mark == Mark::Match);
        self.match_count -= usize::from(old == Mark::Match);
    }

    /// Looks at up to this many more rows.
    pub fn advance(&mut self, arena: &RowArena, rows: usize) {
        for slot in arena.slots(self.scanned..self.scanned.saturating_add(rows)) {
            self.scanned += 1;
            self.examine(arena, slot);
        }
    }

    fn examine(&mut self, arena: &RowArena, slot: Slot) {
        if (arena.get(slot)).is_some_and(|node| self.pattern.fits(&node.info)) {
            self.list(arena, Some(slot));
            self.set_mark(slot, Mark::Match);
        } else if self.is_match(slot) {
            self.set_mark(slot, Mark::Ancestor);
            self.doubtful.push(slot);
        }
    }

    /// Lists a row and its ancestors, as far as they are not yet.
    fn list(&mut self, arena: &RowArena, slot: Option<Slot>) {
        for (slot, _) in arena.lineage(slot) {
            if self.is_listed(slot) {
                break;
            }
            self.set_mark(slot, Mark::Ancestor);
            self.found.attach(arena, slot);
        }
    }

    /// Call it for a row that is about to move or go, while the arena still has its old place.
    pub fn detach(&mut self, arena: &RowArena, slot: Slot) {
        if self.is_listed(slot) {
            self.found.detach(arena, slot);
            (self.doubtful).extend(arena.get(slot).and_then(|node| node.parent));
        }
    }

    /// Call it for a row that has gone.
    pub fn forget(&mut self, slot: Slot) {
        self.found.forget(slot);
        self.set_mark(slot, Mark::Unlisted);
    }

    /// Call it once the arena has taken in a change. `changed` holds the new and the moved rows.
    pub fn follow(&mut self, arena: &RowArena, moved: &[Slot], changed: &[Slot]) {
        if self.scanned == self.marks.len() {
            self.scanned = arena.end();
        }
        self.marks.resize(arena.end(), Mark::Unlisted);
        let moved = moved.iter().filter(|slot| self.is_listed(**slot));
        for slot in moved.copied().collect::<Vec<_>>() {
            self.found.attach(arena, slot);
            self.list(arena, arena.get(slot).and_then(|node| node.parent));
        }
        changed.iter().for_each(|slot| self.examine(arena, *slot));
        while let Some(slot) = self.doubtful.pop() {
            if self.mark(slot) == Some(Mark::Ancestor) && self.found.children(slot).is_none() {
                self.detach(arena, slot);
                self.forget(slot);
            }
        }
    }
}

impl Drop for Search {
    fn drop(&mut self) {
        if self.match_count > FREED_AT_ONCE {
            drop_in_background(std::mem::take(&mut self.found));
        }
    }
}
