//! Rebuilding a world from its entries.

use std::collections::BTreeSet;

use jarvig_protocol::{Asset, AssetContent, BlobHash, builtin};
use jarvig_world::{Counters, Edit, EngineSession, Template};

use super::rows::Journal;
use crate::journal::{Entry, Records, StepRecord, Timeline};

/// Far more than any world counts to, and far from overflow.
const LAST_COUNT: u64 = 1 << 62;

/// The first batch of a new world's journal, which makes revision 1. `seed` must be random.
pub fn first_batch(template: Template, seed: [u8; 32], time: u64) -> Result<Vec<u8>, String> {
    let step = EngineSession::new(seed).create(template);
    let step = step.map_err(|refusal| refusal.to_string())?;
    let timeline = Entry::Timeline(Timeline {
        id: jarvig_protocol::digest::hash128(0, &seed) as u64,
        ancestors: Vec::new(),
    });
    let step = StepRecord::by_server("Create the world", time, step.counters, step.edits);
    Ok(Entry::encode_all(&[timeline, Entry::Step(step)]))
}

/// Takes a snapshot's entries, if there is one, and then the journal's batches.
pub struct Loader {
    pub session: EngineSession,
    pub records: Records,
    /// Those that assets have named.
    blobs: Vec<BlobHash>,
    seed: [u8; 32],
    /// Whether it is between an [`Entry::Gap`] and the next base.
    is_skipping: bool,
}

impl Loader {
    /// `seed` must be random.
    pub fn new(seed: [u8; 32]) -> Self {
        Self {
            session: EngineSession::new(seed),
            records: Records::default(),
            blobs: Vec::new(),
            seed,
            is_skipping: false,
        }
    }

    /// A world is served without them, since importing their models again is what repairs it.
    pub(super) fn report_missing_blobs(&self, is_there: impl Fn(&BlobHash) -> bool) {
        let is_missing =
            |hash: &&BlobHash| !self.records.written_off.contains(hash) && !is_there(hash);
        let missing: BTreeSet<_> = self.blobs.iter().filter(is_missing).collect();
        if let Some(first) = missing.first() {
            let count = missing.len();
            tracing::error!(
                "blob {first} is missing ({count} in all): `jarvig-server verify` names the models to import again"
            );
        }
    }

    /// Checks the world, once every batch has been applied.
    pub fn check(&self) -> Result<(), String> {
        let world = self.session.world();
        match self.is_skipping {
            true => Err("the end of a repair is missing".into()),
            false => world.audit().map_err(|fault| fault.to_string()),
        }
    }

    pub fn apply_batch(&mut self, batch: &[u8]) -> Result<(), String> {
        Entry::decode_in_pieces(batch)
            .try_for_each(|entry| self.apply(entry.map_err(|error| error.to_string())?))
    }

    /// Stores changes to the records, and then applies them.
    pub(super) fn append(
        &mut self,
        entries: Vec<Entry>,
        to: &mut dyn Journal,
    ) -> Result<(), String> {
        let revision = self.session.counters().revision;
        to.append(&Entry::encode_all(&entries), revision)?;
        entries
            .into_iter()
            .for_each(|entry| self.records.apply(entry));
        Ok(())
    }

    pub fn apply(&mut self, entry: Entry) -> Result<(), String> {
        match entry {
            Entry::Base => *self = Self::new(self.seed),
            _ if self.is_skipping || entry == Entry::Gap => self.is_skipping = true,
            Entry::Step(step) => {
                let expected = self.session.counters().revision.saturating_add(1);
                if step.counters.revision != expected {
                    return Err(format!("revision {expected} is missing"));
                }
                self.replay(&step.edits, step.counters)?;
            }
            Entry::Content(counters, edits) => self.replay(&edits, counters)?,
            Entry::End(_) => return Err("the end of a snapshot is out of place".into()),
            record => self.records.apply(record),
        }
        Ok(())
    }

    fn replay(&mut self, edits: &[Edit], counters: Counters) -> Result<(), String> {
        let Counters {
            revision,
            hierarchy_revision,
            order_serial,
        } = counters;
        if revision.max(hierarchy_revision).max(order_serial) > LAST_COUNT {
            return Err("a counter is out of range".into());
        }
        self.blobs.extend(blobs_named_by(edits));
        self.session
            .replay(edits, counters)
            .map_err(|error| error.to_string())
    }
}

/// The blobs that these edits give to assets, and that the store must have.
pub(super) fn blobs_named_by(edits: &[Edit]) -> impl Iterator<Item = BlobHash> {
    edits.iter().filter_map(|edit| match edit {
        Edit::InsertAsset(asset) | Edit::ReplaceAsset { new: asset, .. } => stored_blob(asset),
        _ => None,
    })
}

/// An asset's blob, unless that is built in.
pub(super) fn stored_blob(asset: &Asset) -> Option<BlobHash> {
    match asset.content {
        AssetContent::Mesh { blob, .. } | AssetContent::Texture { blob, .. } => {
            builtin::blob(blob).is_none().then_some(blob)
        }
        AssetContent::Material(_)
        | AssetContent::Type(_)
        | AssetContent::Layer(_)
        | AssetContent::Prefab(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_counter_that_the_next_step_would_overflow_is_damage() {
        let spoilers: [fn(&mut Counters); 3] = [
            |it| it.revision = u64::MAX,
            |it| it.hierarchy_revision = u64::MAX,
            |it| it.order_serial = u64::MAX,
        ];
        for spoil in spoilers {
            let mut counters = Counters::default();
            spoil(&mut counters);
            let loaded = Loader::new([0; 32]).apply(Entry::Content(counters, Vec::new()));
            assert_eq!(loaded, Err("a counter is out of range".into()));
        }
    }
}
