//! Searching the outliner. The matches and their ancestors are a second listing of the same rows,
//! which is filled a slice at a time and follows the world's changes.

use foldhash::HashSet;
use jarvig_platform::drop_in_background;
use jarvig_protocol::EntityUuid;

use super::arena::{RowArena, Slot};
use super::listing::Listing;
use super::pattern::{Fit, Pattern};

/// Freeing more rows than this would hold up a frame.
const FREED_AT_ONCE: usize = 20_000;

/// Why a row is listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mark {
    Unlisted,
    Ancestor,
    Match,
}

#[derive(Debug)]
pub(super) struct Search {
    pub pattern: Pattern,
    /// How well a row must fit to match.
    wanted: Fit,
    /// Whether a row has been seen that fits otherwise than that.
    has_seen_other_fit: bool,
    /// The entities that fit loosely, for as long as none has fitted well. They spare a second
    /// look at every row.
    loose: Option<Vec<EntityUuid>>,
    /// The entities that the server's latest answers have added or taken away, until they are
    /// looked at.
    unexamined: Vec<EntityUuid>,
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
    pub fn new(pattern: Pattern, arena: &RowArena) -> Self {
        Self {
            // The server's answer names the rows to look at.
            scanned: match pattern {
                Pattern::Words(_) => 0,
                Pattern::Found(_) => arena.end(),
            },
            pattern,
            wanted: Fit::Good,
            has_seen_other_fit: false,
            loose: Some(Vec::new()),
            unexamined: Vec::new(),
            found: Listing::default(),
            marks: vec![Mark::Unlisted; arena.end()],
            match_count: 0,
            doubtful: Vec::new(),
        }
    }

    pub fn has_rows_left(&self, arena: &RowArena) -> bool {
        self.scanned < arena.end() || !self.unexamined.is_empty()
    }

    /// Takes the server's answer. Rows that the last one had too stay as they are.
    pub fn set_found(&mut self, entities: Vec<EntityUuid>) {
        let Pattern::Found(found) = &mut self.pattern else {
            return;
        };
        let old = found.get_or_insert_default();
        let known = self.unexamined.len();
        let added = entities.iter().rev().filter(|entity| !old.contains(entity));
        self.unexamined.extend(added);
        if self.unexamined.len() > known || entities.len() != old.len() {
            let new = HashSet::from_iter(entities);
            self.unexamined.extend(old.difference(&new));
            *old = new;
        }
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
        let next = (self.unexamined).split_off(self.unexamined.len().saturating_sub(rows));
        for slot in next
            .into_iter()
            .rev()
            .filter_map(|entity| arena.slot(entity))
        {
            self.examine(arena, slot);
        }
        self.settle(arena);
    }

    /// Unlists the rows that have lost their reason. Starts again if no name matches and a class or
    /// a uuid may, or if a name has come to match.
    fn settle(&mut self, arena: &RowArena) {
        while let Some(slot) = self.doubtful.pop() {
            if self.mark(slot) == Some(Mark::Ancestor) && self.found.children(slot).is_none() {
                self.detach(arena, slot);
                self.forget(slot);
            }
        }
        let wanted = match self.wanted {
            _ if !self.has_seen_other_fit => return,
            Fit::Loose => Fit::Good,
            _ if self.match_count == 0 && !self.has_rows_left(arena) => Fit::Loose,
            _ => return,
        };
        let loose = self.loose.take().filter(|_| wanted == Fit::Loose);
        *self = Self::new(
            std::mem::replace(&mut self.pattern, Pattern::Found(None)),
            arena,
        );
        self.wanted = wanted;
        if let Some(mut loose) = loose {
            loose.reverse();
            (self.scanned, self.unexamined) = (arena.end(), loose);
        }
    }

    fn examine(&mut self, arena: &RowArena, slot: Slot) {
        let fit = (arena.get(slot)).map_or(Fit::None, |node| self.pattern.fit(&node.info));
        self.has_seen_other_fit |= fit != Fit::None && fit != self.wanted;
        if let (Some(loose), Fit::Loose) = (&mut self.loose, fit) {
            loose.extend(arena.get(slot).map(|node| node.info.uuid));
        }
        if fit >= self.wanted {
            self.loose = None;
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
        self.settle(arena);
    }
}

impl Drop for Search {
    fn drop(&mut self) {
        if self.match_count > FREED_AT_ONCE {
            drop_in_background(std::mem::take(&mut self.found));
        }
    }
}
