//! An earlier revision of a world, held as its differences from the present.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use jarvig_protocol::history::{Change, Difference, EntityChange};
use jarvig_protocol::prefab::OverrideKey;
use jarvig_protocol::{Asset, AssetUuid, EntityUuid, PropertyValue, TypeRegistry, limits};

use super::{Aspect, differences, revert};
use crate::edit::{Edit, EntityState};

/// A world's state at an earlier revision, built by reverting its steps one by one, newest first.
/// Its size depends on how much has changed, not on how often.
#[derive(Default)]
pub struct PastRevision {
    /// The revision that it describes, and the one that counts as the present.
    revisions: (u64, u64),
    entities: HashMap<EntityUuid, EarlierState>,
    pub(crate) assets: HashMap<AssetUuid, Option<Asset>>,
    pub(crate) overrides: BTreeMap<(EntityUuid, OverrideKey), Option<PropertyValue>>,
}

enum EarlierState {
    /// It has been made or deleted since, so all of it is known.
    Known(Option<EntityState>),
    /// It is the present entity with these edits reverted, in order.
    Without(Vec<Edit>),
}

impl PastRevision {
    /// A revision, as seen from a later one that has the same content.
    pub(crate) fn unchanged(revision: u64, present: u64) -> Self {
        Self {
            revisions: (revision, present),
            ..Self::default()
        }
    }

    pub(crate) fn revision(&self) -> u64 {
        self.revisions.0
    }

    /// The revision that counts as the present.
    pub fn present(&self) -> u64 {
        self.revisions.1
    }

    /// How many entities and assets may differ.
    pub(crate) fn size(&self) -> usize {
        self.entities.len() + self.assets.len() + self.overrides.len()
    }

    /// Moves the present on to a later revision. `since` has reverted the steps in between.
    pub fn advance(&mut self, present: u64, since: Self) {
        self.revisions.1 = present;
        if self.size() == 0 {
            (self.entities, self.assets) = (since.entities, since.assets);
            self.overrides = since.overrides;
            return;
        }
        for (uuid, asset) in since.assets {
            self.assets.entry(uuid).or_insert(asset);
        }
        for (key, value) in since.overrides {
            self.overrides.entry(key).or_insert(value);
        }
        for (entity, later) in since.entities {
            match self.entities.insert(entity, later) {
                Some(EarlierState::Without(edits)) => {
                    for edit in &edits {
                        self.revert(std::slice::from_ref(edit));
                    }
                }
                Some(known) => drop(self.entities.insert(entity, known)),
                None => {}
            }
        }
    }

    /// Goes back by one step.
    pub fn revert(&mut self, edits: &[Edit]) {
        for edit in edits.iter().rev() {
            match (edit, edit.entity().zip(Aspect::of(edit))) {
                (Edit::InsertAsset(asset), _) => drop(self.assets.insert(asset.uuid, None)),
                (Edit::RemoveAsset(asset) | Edit::ReplaceAsset { old: asset, .. }, _) => {
                    self.assets.insert(asset.uuid, Some((**asset).clone()));
                }
                (Edit::SetOverride(change), _) => {
                    self.overrides
                        .insert((change.root, change.key), change.old.clone());
                }
                (_, Some((entity, aspect))) => self.revert_one(entity, aspect, edit),
                (_, None) => {}
            }
        }
    }

    fn revert_one(&mut self, entity: EntityUuid, aspect: Aspect, edit: &Edit) {
        let earlier = self
            .entities
            .entry(entity)
            .or_insert(EarlierState::Without(Vec::new()));
        if aspect == Aspect::Whole {
            *earlier = EarlierState::Known(None);
        }
        match earlier {
            EarlierState::Known(state) => revert(edit, state),
            EarlierState::Without(edits) => {
                let mut edit = edit.clone();
                let is_covered =
                    |later: &mut Edit| Aspect::of(later).is_none_or(|other| aspect.covers(other));
                // Only the oldest value of a field is needed, but strokes add up.
                for later in edits.extract_if(.., is_covered) {
                    if let (Edit::Sculpt { rise, .. } | Edit::Paint { rise, .. }, Some((_, more))) =
                        (&mut edit, later.sum())
                    {
                        *rise = more.plus(rise);
                    }
                }
                edits.push(edit);
            }
        }
    }

    pub(crate) fn touches(&self, entity: EntityUuid) -> bool {
        self.entities.contains_key(&entity)
    }

    /// The entities that may differ, in an order that does not depend on hashing.
    pub(crate) fn touched(&self) -> Vec<EntityUuid> {
        let mut touched: Vec<_> = self.entities.keys().copied().collect();
        touched.sort_unstable();
        touched
    }

    /// What an entity was, given what it is.
    pub(crate) fn state(
        &self,
        entity: EntityUuid,
        mut now: Option<EntityState>,
    ) -> Option<EntityState> {
        match self.entities.get(&entity) {
            Some(EarlierState::Known(state)) => return state.clone(),
            Some(EarlierState::Without(edits)) => {
                edits.iter().for_each(|edit| revert(edit, &mut now))
            }
            None => {}
        }
        now
    }

    /// Takes the present states of the entities that it touches, and all the present assets.
    pub(crate) fn difference<'a>(
        &self,
        present: impl Iterator<Item = EntityState>,
        assets: impl Iterator<Item = &'a Asset>,
        types: &TypeRegistry,
    ) -> Difference {
        let (mut changes, mut existing) = (Vec::new(), HashSet::default());
        for now in present {
            existing.insert(now.uuid);
            let change = match self.state(now.uuid, Some(now.clone())) {
                None => Change::Added,
                Some(then) => match differences(&then, &now) {
                    none if none.is_empty() => continue,
                    some => Change::Changed(some.iter().map(|aspect| aspect.name(types)).collect()),
                },
            };
            changes.push((now.name, now.uuid, change));
        }
        for (uuid, earlier) in &self.entities {
            if let (EarlierState::Known(Some(then)), false) = (earlier, existing.contains(uuid)) {
                changes.push((then.name.clone(), *uuid, Change::Removed));
            }
        }
        changes.sort_unstable_by(|a, b| (&a.0, a.1).cmp(&(&b.0, b.1)));

        let mut difference = Difference {
            entity_count: changes.len() as u64,
            ..Difference::default()
        };
        difference.assets_removed = self.assets.values().flatten().count() as u64;
        for (now, then) in assets.filter_map(|now| Some((now, self.assets.get(&now.uuid)?))) {
            difference.assets_changed += u64::from(then.as_ref().is_some_and(|then| then != now));
            difference.assets_added += u64::from(then.is_none());
            difference.assets_removed -= u64::from(then.is_some());
        }
        let listed = changes.into_iter().take(limits::DIFFERENCES);
        let listed = listed.map(|(name, uuid, change)| EntityChange {
            uuid,
            name: name.to_string(),
            change,
        });
        Difference {
            entities: listed.collect(),
            ..difference
        }
    }
}
