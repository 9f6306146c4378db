//! Entities that refuse every edit until someone unlocks them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jarvig_protocol::ErrorKind::{Busy, LimitExceeded, NotFound};
use jarvig_protocol::wire::{LockChanges, ServerMessage};
use jarvig_protocol::{Answer, EntityUuid, Refusal, limits};
use jarvig_world::Edit;

use super::Authority;
use super::requests::Asker;
use crate::store::Entry;

/// Who has locked each entity. A locked entity cannot be deleted, so none of them dangles.
#[derive(Clone, Debug, Default)]
pub struct Locks(BTreeMap<EntityUuid, Arc<str>>);

impl Locks {
    pub(super) fn set(&mut self, holder: Option<Arc<str>>, entities: &[EntityUuid]) {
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

    pub(super) fn by_holder(&self) -> BTreeMap<Arc<str>, Vec<EntityUuid>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (entity, holder) in &self.0 {
            groups.entry(holder.clone()).or_default().push(*entity);
        }
        groups
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The frame that lists them all.
    pub(super) fn encode(&self) -> Vec<u8> {
        let groups = self.by_holder().into_iter();
        ServerMessage::encode_locks(&LockChanges {
            is_complete: true,
            groups: groups.map(|it| (Some(it.0.to_string()), it.1)).collect(),
        })
    }

    /// The first locked entity that these edits change. A recapture changes nothing authored.
    pub(super) fn first_changed_by(&self, edits: &[Edit]) -> Option<EntityUuid> {
        let edits = if self.is_empty() { &[] } else { edits };
        let authored = (edits.iter()).filter(|it| !matches!(it, Edit::Recapture { .. }));
        (authored.filter_map(Edit::entity)).find(|entity| self.0.contains_key(entity))
    }
}

impl Authority {
    /// Any editor may unlock, whoever locked. What is locked already stays its first holder's.
    pub(super) fn lock(&mut self, asker: &Asker, targets: &[EntityUuid], locked: bool) -> Answer {
        let (locks, mut changed) = (&self.records.locks.0, BTreeSet::new());
        for &entity in targets {
            if self.session.world().name(entity).is_none() {
                return Err(NotFound.because(format!("entity {entity} does not exist")));
            }
            if locks.contains_key(&entity) != locked {
                changed.insert(entity);
            }
            if locked && locks.len() + changed.len() > limits::LOCKS {
                let message = format!("the limit is {} locked entities", limits::LOCKS);
                return Err(LimitExceeded.because(message));
            }
        }
        for entity in changed.iter().filter(|_| locked) {
            self.check_unleased(asker.client, *entity)?;
        }
        if !changed.is_empty() {
            let holder = locked.then(|| asker.author.0.clone());
            let entry = Entry::Locks(holder, changed.into_iter().collect());
            self.batch.notes.push(entry);
        }
        Ok(self.unchanged(Vec::new()))
    }

    pub(super) fn check_unlocked(&self, entity: EntityUuid) -> Result<(), Refusal> {
        self.records.locks.0.get(&entity).map_or(Ok(()), |holder| {
            let what = self.session.world().title(entity);
            Err(Busy.because(format!("{what} is locked by {holder}: unlock it first")))
        })
    }
}
