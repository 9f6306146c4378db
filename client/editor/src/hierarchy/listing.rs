//! Some of a arena's rows as a tree. Each list of siblings counts the rows that show beneath it,
//! so an edit, a fold or a jump to any row touches one path through the tree.

use std::slice;

use foldhash::HashMap;
use jarvig_protocol::limits;

use super::arena::{RowArena, Slot};
use super::siblings::{Entry, Siblings};

#[derive(Debug, Default)]
struct Branch {
    children: Siblings,
    collapsed: bool,
}

#[derive(Debug, Default)]
pub(super) struct Listing {
    /// Only of rows that have children or are collapsed.
    branches: HashMap<Slot, Branch>,
}

impl Listing {
    /// A row's own line, and those that show beneath it.
    pub fn rows(&self, slot: Slot) -> u32 {
        1 + self.shown_children(slot).map_or(0, Siblings::rows)
    }

    pub fn children(&self, slot: Slot) -> Option<&Siblings> {
        Some(&self.branches.get(&slot)?.children).filter(|list| !list.is_empty())
    }

    fn shown_children(&self, slot: Slot) -> Option<&Siblings> {
        let branch = self
            .branches
            .get(&slot)
            .filter(|branch| !branch.collapsed)?;
        Some(&branch.children)
    }

    /// `None` for a row without children.
    pub fn expansion(&self, slot: Slot) -> Option<bool> {
        let branch = self.branches.get(&slot)?;
        (!branch.children.is_empty()).then_some(!branch.collapsed)
    }

    /// Says whether that changed anything.
    pub fn set_expanded(&mut self, arena: &RowArena, slot: Slot, expanded: bool) -> bool {
        let was_expanded = self
            .branches
            .get(&slot)
            .is_none_or(|branch| !branch.collapsed);
        if was_expanded != expanded {
            self.branches.entry(slot).or_default().collapsed = !expanded;
            self.recount(arena, slot, self.rows(slot));
        }
        was_expanded != expanded
    }

    /// Puts a row among its parent's children.
    pub fn attach(&mut self, arena: &RowArena, slot: Slot) {
        if let Some(node) = arena.get(slot)
            && let Some(parent) = node.parent
        {
            let rows = self.rows(slot);
            let siblings = &mut self.branches.entry(parent).or_default().children;
            siblings.insert((&node.info.order, slot), rows);
            self.recount(arena, parent, self.rows(parent));
        }
    }

    /// Takes a row out from among its parent's children. It keeps its own.
    pub fn detach(&mut self, arena: &RowArena, slot: Slot) {
        self.recount(arena, slot, 0);
    }

    /// Drops what is known of a detached row, so that its slot can pass to another.
    pub fn forget(&mut self, slot: Slot) {
        self.branches.remove(&slot);
    }

    /// Tells a row's ancestors how many rows it now stands for.
    fn recount(&mut self, arena: &RowArena, slot: Slot, mut rows: u32) -> Option<()> {
        for (slot, node) in arena.lineage(Some(slot)) {
            let branch = self.branches.get_mut(&node.parent?)?;
            if !branch.children.set((&node.info.order, slot), rows) || branch.collapsed {
                break;
            }
            rows = 1 + branch.children.rows();
            if branch.children.is_empty() {
                self.branches.remove(&node.parent?);
            }
        }
        Some(())
    }

    /// A row's number, if it shows.
    pub fn index_of(&self, arena: &RowArena, slot: Slot) -> Option<usize> {
        let above = arena.lineage(Some(slot)).map(|(slot, node)| {
            let siblings = self.shown_children(node.parent?)?;
            Some(1 + siblings.rows_before((&node.info.order, slot))? as usize)
        });
        above.sum()
    }

    /// The rows that show below World, but for the first `skipped`.
    pub fn shown_from(&self, skipped: usize) -> Walk<'_> {
        let mut walk = self.walk(false);
        if walk.seek(skipped).is_none() {
            walk.pages.clear();
        }
        walk
    }

    /// All that lies beneath a row, folded away or not.
    pub fn beneath(&self, slot: Slot) -> Walk<'_> {
        let mut walk = self.walk(true);
        walk.enter(slot, 1);
        walk
    }

    fn walk(&self, enters_collapsed: bool) -> Walk<'_> {
        Walk {
            listing: self,
            first: None,
            pages: Vec::new(),
            enters_collapsed,
        }
    }
}

/// Rows in tree order, each with its depth below where the walk began.
pub(super) struct Walk<'a> {
    listing: &'a Listing,
    first: Option<(Slot, usize)>,
    /// What is left of each page on the way to the present row, and the depth of its children.
    pages: Vec<(slice::Iter<'a, Entry>, usize)>,
    enters_collapsed: bool,
}

impl Walk<'_> {
    fn enter(&mut self, slot: Slot, depth: usize) {
        if let Some(branch) = self.listing.branches.get(&slot)
            && (self.enters_collapsed || !branch.collapsed)
            && depth <= limits::HIERARCHY_DEPTH
        {
            self.pages.push((branch.children.top.entries(), depth));
        }
    }

    fn seek(&mut self, skipped: usize) -> Option<()> {
        let (mut parent, mut row) = (Slot::WORLD, u32::try_from(skipped).ok()?);
        for depth in 1..=limits::HIERARCHY_DEPTH {
            let siblings = self.listing.shown_children(parent)?;
            let (child, below) = siblings.locate(row, |page| self.pages.push((page, depth)))?;
            if below == 0 {
                self.first = Some((child, depth));
                return Some(());
            }
            (parent, row) = (child, below - 1);
        }
        None
    }
}

impl Iterator for Walk<'_> {
    type Item = (Slot, usize);

    fn next(&mut self) -> Option<Self::Item> {
        let mut found = self.first.take();
        while found.is_none() {
            let (entries, depth) = self.pages.last_mut()?;
            let depth = *depth;
            match entries.next() {
                None => drop(self.pages.pop()),
                Some(entry) if let Some(page) = &entry.page => {
                    self.pages.push((page.entries(), depth));
                }
                Some(entry) => found = Some((entry.slot, depth)),
            }
        }
        found.inspect(|&(slot, depth)| self.enter(slot, depth + 1))
    }
}
