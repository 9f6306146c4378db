//! Putting the world, or some of its entities, back as they were.

use foldhash::HashSet;
use jarvig_protocol::ErrorKind::{InvalidOperation, NotFound};
use jarvig_protocol::{Asset, AssetUuid, ComponentData, EntityUuid, PropertyValue, Refusal};

use super::Transaction;
use super::prefabs::Mode;
use super::reconcile::DesiredState;
use crate::edit::EntityState;
use crate::history::PastRevision;

impl Transaction<'_> {
    /// Unlike an undo, a restore is meant to overwrite later work, so it is whole or refused.
    pub fn restore(&mut self, past: &PastRevision, chosen: &[EntityUuid]) -> Result<(), Refusal> {
        if chosen.is_empty() {
            let touched = past.touched();
            self.touch(touched.len())?;
            let earlier = |uuid| (uuid, past.state(uuid, self.world.state(uuid)));
            let entities = touched.into_iter().map(earlier).collect();
            let mut assets: Vec<_> = past.assets.clone().into_iter().collect();
            assets.sort_unstable_by_key(|(uuid, _)| *uuid);
            self.prefabs.switch_to(Mode::Follow);
            let overrides = past.overrides.clone();
            return self.reconcile_or_refuse(
                DesiredState {
                    entities,
                    assets,
                    overrides,
                },
                "restored alone",
            );
        }

        self.touch(chosen.len())?;
        let (mut seen, mut states, mut newer) = (HashSet::default(), Vec::new(), Vec::new());
        for &uuid in chosen.iter().filter(|uuid| seen.insert(**uuid)) {
            match past.state(uuid, self.world.state(uuid)) {
                Some(state) => states.push(state),
                None if self.world.registry.resolve(uuid).is_some() => newer.push(uuid),
                None => {
                    let message = format!("entity {uuid} exists neither now nor at the checkpoint");
                    return Err(NotFound.because(message));
                }
            }
        }
        let mut overrides = past.overrides.clone();
        overrides.retain(|(root, _), _| seen.contains(root));
        let assets = self.lost_assets(past, &states, overrides.values().flatten());
        let entities = states
            .into_iter()
            .map(|state| (state.uuid, Some(state)))
            .collect();
        self.reconcile_or_refuse(
            DesiredState {
                entities,
                assets,
                overrides,
            },
            "restored alone",
        )?;
        for uuid in newer {
            // A part may have gone with its root.
            if self.world.registry.resolve(uuid).is_some() {
                self.destroy_entity(uuid)?;
                self.follow()?;
            }
        }
        Ok(())
    }

    /// The assets that these entities need, directly or not, and that have since been deleted.
    fn lost_assets<'v>(
        &self,
        past: &PastRevision,
        states: &[EntityState],
        overridden: impl Iterator<Item = &'v PropertyValue>,
    ) -> Vec<(AssetUuid, Option<Asset>)> {
        let components = states.iter().flat_map(|state| &state.components);
        let mut needed: Vec<AssetUuid> = components.flat_map(ComponentData::assets).collect();
        needed.extend(overridden.flat_map(PropertyValue::assets));
        let (mut seen, mut lost) = (HashSet::default(), Vec::new());
        while let Some(uuid) = needed.pop() {
            if self.world.assets.kind(uuid).is_none()
                && seen.insert(uuid)
                && let Some(Some(asset)) = past.assets.get(&uuid)
            {
                needed.extend(asset.needs());
                lost.push((uuid, Some(asset.clone())));
            }
        }
        lost
    }

    /// `verb` completes "cannot be".
    pub(super) fn reconcile_or_refuse(
        &mut self,
        mut desired: DesiredState,
        verb: &str,
    ) -> Result<(), Refusal> {
        let Some(blocker) = self.reconcile(&mut desired)?.into_iter().next() else {
            return Ok(());
        };
        let (what, later_change) = (blocker.conflict.what, blocker.conflict.later_change);
        Err(InvalidOperation.because(format!(
            "{what} cannot be {verb}: someone has since {later_change}"
        )))
    }
}
