//! Which entities the user is working on.

use foldhash::{HashSet, HashSetExt};
use jarvig_platform::drop_in_background;
use jarvig_protocol::EntityUuid;

/// Giving back the memory of more entities than this would hold up a frame.
const FREED_AT_ONCE: usize = 100_000;

/// An ordered list of entities, the last of them primary. Every panel reads its highlight here.
#[derive(Debug, Default)]
pub struct SelectionService {
    order: Vec<EntityUuid>,
    members: HashSet<EntityUuid>,
    version: u64,
}

impl SelectionService {
    /// In the order that they were selected.
    pub fn entities(&self) -> &[EntityUuid] {
        &self.order
    }

    /// At most this many, of those that were selected last.
    pub fn latest(&self, count: usize) -> &[EntityUuid] {
        let entities = self.entities();
        &entities[entities.len().saturating_sub(count)..]
    }

    pub fn primary(&self) -> Option<EntityUuid> {
        self.order.last().copied()
    }

    pub fn contains(&self, entity: EntityUuid) -> bool {
        self.members.contains(&entity)
    }

    pub fn is_empty(&self) -> bool {
        self.order.is_empty()
    }

    /// Rises whenever the list changes.
    pub fn version(&self) -> u64 {
        self.version
    }

    pub fn replace(&mut self, entities: impl IntoIterator<Item = EntityUuid>) {
        let entities = entities.into_iter();
        // A new set, since clearing one takes as long as it has ever been large.
        let members = HashSet::with_capacity(entities.size_hint().0);
        let members = std::mem::replace(&mut self.members, members);
        let distinct = entities.filter(|&uuid| self.members.insert(uuid));
        let order: Vec<_> = distinct.collect();
        self.version += u64::from(order != self.order);
        let order = std::mem::replace(&mut self.order, order);
        if order.capacity() > FREED_AT_ONCE {
            drop_in_background((members, order));
        }
    }

    /// Adds those that it lacks.
    pub fn extend(&mut self, entities: impl IntoIterator<Item = EntityUuid>) {
        let before = self.order.len();
        (self.order).extend(
            entities
                .into_iter()
                .filter(|&uuid| self.members.insert(uuid)),
        );
        self.version += u64::from(self.order.len() != before);
    }

    pub fn toggle(&mut self, entity: EntityUuid) {
        if self.members.insert(entity) {
            self.order.push(entity);
            self.version += 1;
        } else {
            self.retain(|other| other != entity);
        }
    }

    pub fn retain(&mut self, keep: impl Fn(EntityUuid) -> bool) {
        let before = self.order.len();
        (self.order).retain(|entity| keep(*entity) || !self.members.remove(entity));
        self.version += u64::from(self.order.len() != before);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_selection_is_ordered_and_its_last_entity_is_primary() {
        let [a, b, c] = [(); 3].map(|()| EntityUuid::random());
        let mut selection = SelectionService::default();
        selection.replace([b, a, b]);
        selection.toggle(c);
        assert_eq!(selection.entities(), [b, a, c]);
        assert_eq!(selection.primary(), Some(c));

        selection.toggle(c);
        assert_eq!(selection.primary(), Some(a));
        assert!(!selection.contains(c));
    }

    #[test]
    fn selecting_the_same_again_is_no_change() {
        let entity = EntityUuid::random();
        let mut selection = SelectionService::default();
        selection.replace([entity]);
        let version = selection.version();
        selection.replace([entity]);
        selection.retain(|_| true);
        assert_eq!(selection.version(), version);
        selection.retain(|_| false);
        assert!(selection.version() > version);
    }
}
