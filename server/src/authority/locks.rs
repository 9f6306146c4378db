//! Entities that refuse every edit until someone unlocks them.

use std::collections::BTreeSet;

use jarvig_protocol::ErrorKind::{Busy, LimitExceeded, NotFound};
use jarvig_protocol::{Answer, EntityUuid, Refusal, limits};

use super::Authority;
use super::requests::Requester;
use crate::journal::Entry;

impl Authority {
    /// Any editor may unlock, whoever locked. What is locked already stays its first holder's.
    pub(super) fn lock(
        &mut self,
        requester: &Requester,
        targets: &[EntityUuid],
        locked: bool,
    ) -> Answer {
        let (locks, mut changed) = (&self.records.locks, BTreeSet::new());
        for &entity in targets {
            if self.session.world().name(entity).is_none() {
                return Err(NotFound.because(format!("entity {entity} does not exist")));
            }
            if locks.holder(entity).is_some() != locked {
                changed.insert(entity);
            }
            if locked && locks.len() + changed.len() > limits::LOCKS {
                let message = format!("the limit is {} locked entities", limits::LOCKS);
                return Err(LimitExceeded.because(message));
            }
        }
        for entity in changed.iter().filter(|_| locked) {
            self.check_unleased(requester.client, *entity)?;
        }
        if !changed.is_empty() {
            let holder = locked.then(|| requester.author.0.clone());
            let entry = Entry::Locks(holder, changed.into_iter().collect());
            self.batch.notes.push(entry);
        }
        Ok(self.unchanged(Vec::new()))
    }

    pub(super) fn check_unlocked(&self, entity: EntityUuid) -> Result<(), Refusal> {
        self.records.locks.holder(entity).map_or(Ok(()), |holder| {
            let what = self.session.world().title(entity);
            Err(Busy.because(format!("{what} is locked by {holder}: unlock it first")))
        })
    }
}
