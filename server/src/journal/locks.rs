//! Which entities are locked, and by whom.

use std::collections::BTreeMap;
use std::sync::Arc;

use jarvig_protocol::EntityUuid;
use jarvig_protocol::wire::{LockChanges, ServerMessage};
use jarvig_world::Edit;

/// Who has locked each entity. A locked entity cannot be deleted, so none of them dangles.
#[derive(Clone, Debug, Default)]
pub struct Locks(BTreeMap<EntityUuid, Arc<str>>);

impl Locks {
    pub(crate) fn set(&mut self, holder: Option<Arc<str>>, entities: &[EntityUuid]) {
        for entity in entities {
            match &holder {
                Some(holder) => self.0.insert(*entity, holder.clone()),
                None => self.0.remove(entity),
            };
        }
    }

    pub fn retain(&mut self, mut is_kept: impl FnMut(EntityUuid) -> bool) {
        self.0.retain(|entity, _| is_kept(*entity));
    }

    pub(crate) fn by_holder(&self) -> BTreeMap<Arc<str>, Vec<EntityUuid>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (entity, holder) in &self.0 {
            groups.entry(holder.clone()).or_default().push(*entity);
        }
        groups
    }

    pub fn holder(&self, entity: EntityUuid) -> Option<&Arc<str>> {
        self.0.get(&entity)
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The frame that lists them all.
    pub(crate) fn encode(&self) -> Vec<u8> {
        let groups = self.by_holder().into_iter();
        let groups = groups.map(|(holder, entities)| (Some(holder.to_string()), entities));
        ServerMessage::encode_locks(&LockChanges {
            is_complete: true,
            groups: groups.collect(),
        })
    }

    /// The first locked entity that these edits change. A recapture changes nothing authored.
    pub(crate) fn first_changed_by<'a>(
        &self,
        edits: impl Iterator<Item = &'a Edit>,
    ) -> Option<EntityUuid> {
        if self.is_empty() {
            return None;
        }
        let authored = edits.filter(|edit| !matches!(edit, Edit::Recapture { .. }));
        (authored.filter_map(Edit::entity)).find(|entity| self.0.contains_key(entity))
    }
}
