//! What a drop on a row asks of the server.

use jarvig_protocol::{Class, Command, EntityOutlineInfo, EntityUuid};

use super::WorldOutlinerModel;
use crate::selection::SelectionService;

/// Where dragged rows are to go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DropTarget {
    Before(EntityUuid),
    After(EntityUuid),
    /// Among the children of an entity or of World, each where its own order key puts it.
    Inside(Option<EntityUuid>),
}

pub fn reparent(
    target: EntityUuid,
    parent: Option<EntityUuid>,
    before: Option<EntityUuid>,
) -> Command {
    Command::Reparent {
        target,
        parent,
        before,
    }
}

impl WorldOutlinerModel {
    /// The selected entities that have no selected ancestor, in tree order.
    pub fn roots(&self, selection: &SelectionService) -> Vec<&EntityOutlineInfo> {
        let is_root = |uuid: &&EntityUuid| {
            !(self.lineage(**uuid).skip(1)).any(|above| selection.contains(above.uuid))
        };
        let roots = selection.entities().iter().filter(is_root);
        let mut roots: Vec<_> = roots.filter_map(|uuid| self.info(*uuid)).collect();
        roots.sort_by_cached_key(|root| {
            let mut path: Vec<_> = self.lineage(root.uuid).map(|row| &row.order).collect();
            path.reverse();
            path
        });
        roots
    }

    /// The parent that the selection would get, unless it cannot go there.
    pub fn parent_at(
        &self,
        target: DropTarget,
        selection: &SelectionService,
    ) -> Option<Option<EntityUuid>> {
        let parent = match target {
            DropTarget::Before(row) | DropTarget::After(row) => self.info(row)?.parent,
            DropTarget::Inside(parent) => parent,
        };
        let mut above = parent.into_iter().flat_map(|parent| self.lineage(parent));
        let forbids = |row: &EntityOutlineInfo| {
            selection.contains(row.uuid) || row.class == Some(Class::World)
        };
        (!above.any(forbids)).then_some(parent)
    }

    /// The commands that put the selection there, in the order that it has in the tree.
    pub fn moves(&self, target: DropTarget, selection: &SelectionService) -> Option<Vec<Command>> {
        let parent = self.parent_at(target, selection)?;
        let arena = &self.all.arena;
        let siblings = self.all.listing.children(arena.owner(parent)?);
        let roots = self.roots(selection);
        let all_before = |next| {
            roots
                .iter()
                .map(move |root| reparent(root.uuid, parent, next))
        };
        let stays = |slot| {
            self.at(slot)
                .is_some_and(|row| !selection.contains(row.uuid))
        };

        let (mark, skipped) = match target {
            DropTarget::Inside(_) => return Some(all_before(None).collect()),
            DropTarget::Before(row) => (self.info(row)?, 0),
            DropTarget::After(row) => (self.info(row)?, 1),
        };
        let mut later = (siblings?.from((&mark.order, arena.slot(mark.uuid)?))).skip(skipped);
        if let Some(next) = later.find(|slot| stays(*slot)) {
            return Some(all_before(Some(self.at(next)?.uuid)).collect());
        }

        // The server can only put one row before another. To make rows last whose keys are too
        // low, they go before the last sibling, which then goes before them.
        let last = siblings?.rfind(stays).and_then(|slot| self.at(slot));
        let in_order = last.iter().chain(&roots).is_sorted_by_key(|row| &row.order);
        let (Some(last), Some(first), false) = (last, roots.first(), in_order) else {
            return Some(all_before(None).collect());
        };
        // World Settings cannot be moved, so next to it is as far as a row can go.
        let swap = (last.class != Some(Class::World))
            .then(|| reparent(last.uuid, parent, Some(first.uuid)));
        Some(all_before(Some(last.uuid)).chain(swap).collect())
    }
}
