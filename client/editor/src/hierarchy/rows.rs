//! Reading the tree: from a row's number to its entity, and back.

use jarvig_protocol::{Class, EntityOutlineInfo, EntityUuid};

use super::arena::Slot;
use super::{OutlinerNodeId, WorldOutlinerModel};

/// One line of the outliner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row<'a> {
    pub id: OutlinerNodeId,
    pub label: &'a str,
    /// The suffix.
    pub class: Option<Class>,
    /// World is at depth 0.
    pub depth: usize,
    /// `None` for a row without children.
    pub expanded: Option<bool>,
    /// Whether it is listed only as the ancestor of a search's match.
    pub is_context: bool,
}

impl WorldOutlinerModel {
    /// Names the first row for a run's copy of the world, or again for the world.
    pub fn show_as_runtime(&mut self, is_runtime: bool) {
        self.is_runtime = is_runtime;
    }

    /// How many rows are listed, World included.
    pub fn row_count(&self) -> usize {
        self.shown().rows(Slot::WORLD) as usize
    }

    /// The rows that are neither folded away nor hidden by a search, from the one numbered `first`.
    pub fn rows_from(&self, first: usize) -> impl Iterator<Item = Row<'_>> {
        let world = (first == 0).then(|| Row {
            id: OutlinerNodeId::WorldRoot,
            label: if self.is_runtime { "Runtime" } else { "World" },
            class: None,
            depth: 0,
            expanded: self.shown().expansion(Slot::WORLD),
            is_context: false,
        });
        let walk = self.shown().shown_from(first.saturating_sub(1));
        let entities = walk.filter_map(|(slot, depth)| {
            let info = self.at(slot)?;
            Some(Row {
                id: OutlinerNodeId::Entity(info.uuid),
                label: info.label(),
                class: info.class,
                depth,
                expanded: self.shown().expansion(slot),
                is_context: !self.is_match(slot),
            })
        });
        world.into_iter().chain(entities)
    }

    pub(super) fn at(&self, slot: Slot) -> Option<&EntityOutlineInfo> {
        Some(&self.all.arena.get(slot)?.info)
    }

    fn is_match(&self, slot: Slot) -> bool {
        (self.search.as_ref()).is_none_or(|search| search.is_match(slot))
    }

    /// A row's number, if it is listed.
    pub fn index_of(&self, id: OutlinerNodeId) -> Option<usize> {
        let arena = &self.all.arena;
        self.shown().index_of(arena, arena.owner(id.entity())?)
    }

    /// An entity and its descendants in tree order, listed or not.
    pub fn subtree(&self, uuid: EntityUuid) -> impl Iterator<Item = &EntityOutlineInfo> {
        let top = self.all.arena.slot(uuid).into_iter();
        top.flat_map(|slot| self.at(slot).into_iter().chain(self.beneath(slot)))
    }

    pub(super) fn beneath(&self, slot: Slot) -> impl Iterator<Item = &EntityOutlineInfo> {
        (self.all.listing.beneath(slot)).filter_map(|(slot, _)| self.at(slot))
    }

    /// Every entity in tree order, listed or not.
    pub fn entities(&self) -> impl Iterator<Item = &EntityOutlineInfo> {
        self.beneath(Slot::WORLD)
    }

    /// The chosen entities that have no chosen ancestor, in tree order. It passes every row, but
    /// asks nothing of those below a chosen one.
    pub fn topmost_of(
        &self,
        is_chosen: impl Fn(EntityUuid) -> bool,
    ) -> impl Iterator<Item = &EntityOutlineInfo> {
        let mut chosen_depth = usize::MAX;
        let walk = self.all.listing.beneath(Slot::WORLD);
        walk.filter_map(move |(slot, depth)| {
            let row = (depth <= chosen_depth).then(|| self.at(slot))??;
            let chosen = is_chosen(row.uuid).then_some(row);
            chosen_depth = chosen.map_or(usize::MAX, |_| depth);
            chosen
        })
    }

    /// What the search has found, in tree order. With no search, every entity.
    pub fn matches(&self) -> impl Iterator<Item = &EntityOutlineInfo> {
        let slots = self.shown().beneath(Slot::WORLD).map(|(slot, _)| slot);
        (slots.filter(|slot| self.is_match(*slot))).filter_map(|slot| self.at(slot))
    }
}
