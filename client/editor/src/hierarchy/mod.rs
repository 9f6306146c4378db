//! The world's entities as a tree, which every feature reads, with the folds, caret, search and
//! scroll position by which the outliner lists it.

mod arena;
mod caret;
pub mod effort;
mod listing;
mod moves;
mod names;
mod pattern;
mod rows;
mod search;
mod siblings;
#[cfg(test)]
mod tests;
mod tree;

use std::collections::BTreeMap;

use jarvig_protocol::{Class, EntityOutlineInfo, EntityUuid, OutlineDelta};

use self::arena::Slot;
pub use self::caret::CaretMove;
use self::listing::Listing;
pub use self::moves::{DropTarget, reparent};
pub use self::names::Names;
use self::pattern::{Pattern, Words};
pub use self::rows::Row;
use self::search::Search;
pub use self::tree::Tree;

/// What a row stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum OutlinerNodeId {
    /// The first row. It is no entity.
    WorldRoot,
    Entity(EntityUuid),
}

impl OutlinerNodeId {
    pub fn entity(self) -> Option<EntityUuid> {
        match self {
            Self::WorldRoot => None,
            Self::Entity(uuid) => Some(uuid),
        }
    }
}

impl From<Option<EntityUuid>> for OutlinerNodeId {
    fn from(parent: Option<EntityUuid>) -> Self {
        parent.map_or(Self::WorldRoot, Self::Entity)
    }
}

/// The rows that the user has folded or unfolded, and whether each is now expanded.
pub type Folds = BTreeMap<OutlinerNodeId, bool>;

/// The streamed rows as a tree, with this editor's expansion, caret, search and scroll position.
#[derive(Debug, Default)]
pub struct WorldOutlinerModel {
    all: Tree,
    folds: Folds,
    query: String,
    search: Option<Search>,
    caret: Option<OutlinerNodeId>,
    anchor: Option<OutlinerNodeId>,
    /// In rows. A distance in pixels would outgrow the precision of a toolkit's `f32`.
    scroll: f64,
    /// Where to scroll back to when the search ends.
    scroll_before_search: f64,
    /// How many rows the panel has room for.
    page: f64,
    /// Whether the rows are those of a run's copy of the world.
    is_runtime: bool,
    version: u64,
}

impl WorldOutlinerModel {
    /// Takes the first baseline's rows. `imported` says whether an entity draws a mesh that is not
    /// built in.
    pub fn adopt(&mut self, tree: Tree, imported: impl Fn(&EntityOutlineInfo) -> bool) {
        (self.all, self.search, self.query) = (tree, None, String::new());
        self.version += 1;
        self.fold_new(self.all.arena.slots(0..usize::MAX), imported);
        let mut folds = std::mem::take(&mut self.folds);
        folds.retain(|id, _| self.all.arena.owner(id.entity()).is_some());
        self.restore_folds(folds);
    }

    /// Takes a later baseline's rows in place of all others. What was set on a surviving row stays.
    pub fn rebuild(
        &mut self,
        mut rows: OutlineDelta,
        imported: impl Fn(&EntityOutlineInfo) -> bool,
    ) {
        self.all.reduce(&mut rows);
        self.apply(rows, imported);
    }

    /// Follows a change.
    pub fn apply(&mut self, delta: OutlineDelta, imported: impl Fn(&EntityOutlineInfo) -> bool) {
        if delta.is_empty() {
            return;
        }
        self.version += 1;
        let in_sight = self.in_sight();
        let changes = (self.all).apply(&delta.removed, delta.rows, self.search.as_mut());
        self.fold_new(changes.new, imported);
        for uuid in (delta.removed.iter()).filter(|uuid| self.all.arena.slot(**uuid).is_none()) {
            self.folds.remove(&OutlinerNodeId::Entity(*uuid));
        }
        self.caret = (self.caret).filter(|caret| self.all.arena.owner(caret.entity()).is_some());
        self.keep_scroll_anchor(in_sight, &changes.moved);
    }

    fn fold_new(
        &mut self,
        new: impl IntoIterator<Item = Slot>,
        imported: impl Fn(&EntityOutlineInfo) -> bool,
    ) {
        for slot in new {
            if self.is_instance_root(slot) || self.is_model_root(slot, &imported) {
                (self.all.listing).set_expanded(&self.all.arena, slot, false);
            } else if let Some(root) = self.root_opened_by(slot) {
                (self.all.listing).set_expanded(&self.all.arena, root, false);
            }
        }
    }

    /// The rows in sight, with their numbers.
    fn in_sight(&self) -> Vec<(OutlinerNodeId, usize)> {
        let top = self.scroll as usize;
        let rows = self.rows_from(top).take(self.page as usize + 1);
        rows.map(|row| row.id).zip(top..).collect()
    }

    /// Keeps in its place the first of the rows that were in sight which is neither gone nor moved.
    fn keep_scroll_anchor(&mut self, in_sight: Vec<(OutlinerNodeId, usize)>, moved: &[Slot]) {
        let slot = |id: &OutlinerNodeId| self.all.arena.owner(id.entity());
        let stayed = |id: &OutlinerNodeId| slot(id).is_some_and(|slot| !moved.contains(&slot));
        let mut anchors = in_sight.into_iter().filter(|(id, _)| stayed(id));
        let shift = anchors.find_map(|(id, was)| Some(self.index_of(id)? as f64 - was as f64));
        self.scroll_by(shift.unwrap_or(0.0));
    }

    /// An instance has its parts first among its children, unless a user has moved them.
    fn is_instance_root(&self, slot: Slot) -> bool {
        self.all.listing.children(slot).is_some()
            && self.at(slot).is_some_and(|root| !root.is_part)
            && self.beneath(slot).next().is_some_and(|child| child.is_part)
    }

    /// The root whose first part this is, unless the user has folded or unfolded it. An instance that
    /// has just been placed has its row before its parts come.
    fn root_opened_by(&self, slot: Slot) -> Option<Slot> {
        let node = self.all.arena.get(slot).filter(|node| node.info.is_part)?;
        let root = self.at(node.parent?).filter(|root| !root.is_part)?;
        let is_first = self.beneath(node.parent?).next()?.uuid == node.info.uuid;
        let is_chosen = self.folds.contains_key(&OutlinerNodeId::Entity(root.uuid));
        node.parent.filter(|_| is_first && !is_chosen)
    }

    /// No row says that it was imported. An import makes a root that draws nothing under World,
    /// and then entities beneath it that draw the file's meshes.
    fn is_model_root(&self, slot: Slot, imported: impl Fn(&EntityOutlineInfo) -> bool) -> bool {
        let root = self.at(slot);
        let Some(root) = root.filter(|root| root.parent.is_none() && root.class.is_none()) else {
            return false;
        };
        self.beneath(slot).any(|part| {
            let younger = part.order.serial() > root.order.serial();
            part.class == Some(Class::Mesh) && younger && imported(part)
        })
    }

    /// The tree whose rows are listed.
    fn shown(&self) -> &Listing {
        (self.search.as_ref()).map_or(&self.all.listing, |search| &search.found)
    }

    pub fn info(&self, uuid: EntityUuid) -> Option<&EntityOutlineInfo> {
        self.all.arena.info(uuid)
    }

    pub fn contains(&self, uuid: EntityUuid) -> bool {
        self.info(uuid).is_some()
    }

    /// The rows of those of the entities that exist.
    pub fn infos(&self, uuids: &[EntityUuid]) -> impl Iterator<Item = &EntityOutlineInfo> {
        uuids.iter().filter_map(|uuid| self.info(*uuid))
    }

    /// An entity, then its ancestors.
    pub fn lineage(&self, uuid: EntityUuid) -> impl Iterator<Item = &EntityOutlineInfo> {
        let arena = &self.all.arena;
        arena.lineage(arena.slot(uuid)).map(|(_, node)| &node.info)
    }

    pub fn entity_count(&self) -> usize {
        self.all.arena.len()
    }

    pub fn has_children(&self, uuid: EntityUuid) -> bool {
        (self.all.arena.slot(uuid)).is_some_and(|slot| self.all.listing.children(slot).is_some())
    }

    pub fn names(&self) -> &Names {
        &self.all.arena.names
    }

    /// Rises whenever a row comes, goes or changes.
    pub fn version(&self) -> u64 {
        self.version
    }

    /// A search has folds of its own, which end with it.
    pub fn set_expanded(&mut self, id: OutlinerNodeId, expanded: bool) {
        let arena = &self.all.arena;
        let Some(slot) = arena.owner(id.entity()) else {
            return;
        };
        if let Some(search) = &mut self.search {
            search.found.set_expanded(arena, slot, expanded);
        } else if self.all.listing.set_expanded(arena, slot, expanded) {
            self.folds.insert(id, expanded);
        }
    }

    pub fn folds(&self) -> &Folds {
        &self.folds
    }

    /// Takes over an earlier editor's folds, also for rows that the first baseline will bring.
    pub fn restore_folds(&mut self, folds: Folds) {
        let Tree { arena, listing } = &mut self.all;
        for (id, expanded) in &folds {
            if let Some(slot) = arena.owner(id.entity()) {
                listing.set_expanded(arena, slot, *expanded);
            }
        }
        self.folds = folds;
    }

    /// What is typed into the search field.
    pub fn query(&self) -> &str {
        &self.query
    }

    /// Starts a search, which [`Self::search_on`] carries out. A blank one shows every row.
    pub fn set_query(&mut self, query: String) {
        self.start_search(Pattern::Words(Words::new(query.split_whitespace())), query);
    }

    /// Starts a search that needs more than rows have. [`Self::set_found`] gives its matches.
    pub fn set_server_query(&mut self, query: String) {
        self.start_search(Pattern::Found(None), query);
    }

    pub fn is_server_query(&self) -> bool {
        (self.search.as_ref()).is_some_and(|search| matches!(search.pattern, Pattern::Found(_)))
    }

    pub fn set_found(&mut self, entities: Vec<EntityUuid>) {
        if let Some(search) = &mut self.search {
            search.set_found(entities);
        }
    }

    fn start_search(&mut self, pattern: Pattern, query: String) {
        if !query.split_whitespace().eq(self.query.split_whitespace()) {
            if self.search.is_none() {
                self.scroll_before_search = self.scroll;
            }
            self.search = (!query.trim().is_empty()).then(|| Search::new(pattern, &self.all.arena));
            self.scroll = (self.search.as_ref()).map_or(self.scroll_before_search, |_| 0.0);
            self.scroll_by(0.0);
        }
        self.query = query;
    }

    /// Whether a search has rows left to look at, or awaits its first answer.
    pub fn is_searching(&self) -> bool {
        let awaits = |search: &Search| matches!(search.pattern, Pattern::Found(None));
        self.has_rows_to_search() || self.search.as_ref().is_some_and(awaits)
    }

    pub fn has_rows_to_search(&self) -> bool {
        (self.search.as_ref()).is_some_and(|search| search.has_rows_left(&self.all.arena))
    }

    /// Looks at up to this many more rows.
    pub fn search_on(&mut self, rows: usize) {
        let in_sight = self.in_sight();
        if let Some(search) = &mut self.search {
            search.advance(&self.all.arena, rows);
        }
        self.keep_scroll_anchor(in_sight, &[]);
    }

    /// How many rows the search has found so far, if there is one.
    pub fn match_count(&self) -> Option<usize> {
        self.search.as_ref().map(|search| search.match_count)
    }

    /// The row at the top of the panel, and the fraction of it that is out of sight.
    pub fn scroll(&self) -> f64 {
        self.scroll
    }

    pub fn scroll_by(&mut self, rows: f64) {
        let end = (self.row_count() as f64 - self.page).max(0.0);
        self.scroll = (self.scroll + rows).clamp(0.0, end);
    }

    /// Says how many rows the panel has room for.
    pub fn set_page(&mut self, rows: f64) {
        self.page = rows;
        self.scroll_by(0.0);
    }

    /// Opens an entity's ancestors, puts the caret on its row, and scrolls there if that is out of
    /// sight.
    pub fn reveal(&mut self, uuid: EntityUuid) {
        let ancestors: Vec<_> = self.lineage(uuid).map(|info| info.parent).collect();
        for parent in ancestors {
            self.set_expanded(parent.into(), true);
        }
        let id = OutlinerNodeId::Entity(uuid);
        self.set_caret(id);
        self.set_anchor(id);
        if let Some(index) = self.index_of(id) {
            let below_top = index as f64 - self.scroll;
            if below_top < 0.0 || below_top + 1.0 > self.page {
                self.scroll_by((below_top - self.page / 2.0).ceil());
            }
        }
    }
}
