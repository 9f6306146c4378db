//! The rules of prefabs. `docs/contributing/architecture/prefabs.md` explains them.
//!
//! Commands and undo write an instance's entities like any others. The [`Tracker`] notes that, and
//! [`Transaction::follow`] then makes each instance equal to its prefab with its overrides again.

mod apply;
mod capture;
mod check;
mod choose;
mod commands;
mod editing;
mod history;
mod layers;
mod release;
mod revert;
mod stand_ins;
mod sync;
mod types;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jarvig_protocol::ErrorKind::LimitExceeded;
use jarvig_protocol::prefab::{Flat, INSTANCE, Override, OverrideKey, PART, Prefab, Salt};
use jarvig_protocol::{AssetUuid, EntityUuid, PropertyValue, Refusal, limits};

use super::Transaction;
use crate::edit::{Edit, OverrideChange};
use crate::history::Aspect;

/// What an edit to an instance's entity means.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Mode {
    /// Someone wants it so, and it becomes an override.
    #[default]
    Capture,
    /// It stands only if the prefab and the overrides agree.
    Follow,
    /// They do agree.
    Settled,
}

/// An entity whose differences from its prefab are to become overrides.
struct Edited {
    entity: EntityUuid,
    /// The root that it had.
    root: Option<EntityUuid>,
    is_moved: bool,
}

/// What of an instance may be out of date.
#[derive(Default)]
struct Stale {
    tree: bool,
    entities: BTreeSet<EntityUuid>,
}

/// What a request has done that instances have yet to follow.
#[derive(Default)]
pub(super) struct Tracker {
    mode: Mode,
    is_pending: bool,
    edited: Vec<Edited>,
    /// Parts whose instance is not known until the edits are done. They may have none.
    loose: Vec<EntityUuid>,
    /// By root.
    stale: BTreeMap<EntityUuid, Stale>,
    /// Entities that may no longer be roots.
    unrooted: Vec<EntityUuid>,
    /// The placed prefabs that have changed, as they were.
    changed: BTreeMap<AssetUuid, Option<Arc<Flat>>>,
    /// Plain entities that are to be parts again.
    returning: BTreeSet<EntityUuid>,
    editing: Option<editing::Editing>,
    stand_ins: stand_ins::StandIns,
    /// Whether values may name assets that come later in the request.
    pub defers_assets: bool,
    /// Whether the edits take back a step.
    pub is_undo: bool,
}

impl Tracker {
    /// Returns the mode that it had.
    pub fn switch_to(&mut self, mode: Mode) -> Mode {
        std::mem::replace(&mut self.mode, mode)
    }

    /// If this root's prefab is being edited.
    fn editing_of(&mut self, root: EntityUuid) -> Option<&mut editing::Editing> {
        self.editing.as_mut().filter(|editing| editing.root == root)
    }

    fn stale(&mut self, root: EntityUuid) -> &mut Stale {
        self.is_pending = true;
        self.stale.entry(root).or_default()
    }

    fn capture(&mut self, entity: EntityUuid, root: Option<EntityUuid>, is_moved: bool) {
        self.is_pending = true;
        self.edited.push(Edited {
            entity,
            root,
            is_moved,
        });
    }
}

impl Transaction<'_> {
    /// Call it before an edit is applied.
    #[inline]
    pub(super) fn track(&mut self, edit: &Edit) {
        let is_settled = self.prefabs.mode == Mode::Settled && edit.asset().is_none();
        if !is_settled && (self.world.assets.has_prefabs() || edit.concerns_prefabs()) {
            self.track_among_prefabs(edit);
        }
    }

    fn track_among_prefabs(&mut self, edit: &Edit) {
        let (world, tracker) = (&*self.world, &mut self.prefabs);
        if let Edit::ReplaceAsset { old, new } = edit
            && old.as_prefab() != new.as_prefab()
        {
            let holders = world.assets.with_holders(old.uuid).into_iter();
            for prefab in holders.filter(|prefab| world.instances(*prefab).next().is_some()) {
                tracker
                    .changed
                    .entry(prefab)
                    .or_insert_with(|| world.assets.flatten(prefab).ok());
                tracker.is_pending = true;
            }
        }
        let Some(entity) = edit.entity().filter(|_| tracker.mode != Mode::Settled) else {
            return;
        };
        let captures = tracker.mode == Mode::Capture;
        if let Some(editing) = tracker.editing.as_mut().filter(|_| captures)
            && matches!(edit, Edit::InsertEntity(_) | Edit::Move { .. })
        {
            editing.arrived.insert(entity);
        }
        let parts_below = || world.children(entity).filter(|child| world.is_part(*child));
        match (edit, Aspect::of(edit)) {
            (Edit::SetOverride(change), _) => {
                let stale = tracker.stale(change.root);
                stale.tree |= change.key.property.is_structural();
                stale.entities.insert(entity);
            }
            (Edit::InsertEntity(state), _) if state.component(INSTANCE).is_some() => {
                tracker.stale(entity).tree = true
            }
            (Edit::InsertEntity(state), _) if state.component(PART).is_some() => match captures {
                true => tracker.capture(entity, None, false),
                false => tracker.loose.push(entity),
            },
            (Edit::RemoveEntity(state), _) if state.component(INSTANCE).is_some() => {
                tracker.unrooted.push(entity)
            }
            (Edit::InsertComponent { .. }, Some(Aspect::Component(INSTANCE | PART))) => {
                tracker.capture(entity, None, false);
                tracker.loose.push(entity);
            }
            (_, Some(Aspect::Component(INSTANCE | PART) | Aspect::Field(INSTANCE, _))) => {
                tracker.unrooted.push(entity);
                tracker.loose.extend(parts_below());
                world
                    .root_of(entity)
                    .into_iter()
                    .for_each(|root| tracker.stale(root).tree = true);
            }
            (_, Some(aspect)) if world.follows_prefab(entity, aspect) => {
                let (root, is_structural) = (
                    world.root_of(entity),
                    matches!(aspect, Aspect::Whole | Aspect::Place),
                );
                if captures {
                    return tracker.capture(entity, root, aspect == Aspect::Place);
                }
                tracker
                    .loose
                    .extend((is_structural || root.is_none()).then_some(entity));
                if let Some(stale) = root.map(|root| tracker.stale(root)) {
                    stale.tree |= is_structural;
                    stale.entities.insert(entity);
                }
            }
            _ => return,
        }
        tracker.is_pending = true;
    }

    /// Turns the edits so far into overrides, and brings every instance up to date.
    #[inline]
    pub(super) fn follow(&mut self) -> Result<(), Refusal> {
        match std::mem::take(&mut self.prefabs.is_pending) {
            true => self.in_mode(Mode::Settled, Self::follow_pending),
            false => Ok(()),
        }
    }

    /// An undo can make a part of a root, or a root of a part. It is then a root alone.
    fn unmark_roots(&mut self) -> Result<(), Refusal> {
        let is_both = |entity: &EntityUuid| {
            self.world.is_part(*entity)
                && self.target(*entity).is_ok_and(|it| it.owns.has(INSTANCE))
        };
        for entity in Vec::from_iter(self.prefabs.loose.iter().copied().filter(is_both)) {
            for root in self.world.root_of(entity).into_iter().chain([entity]) {
                self.prefabs.stale(root).tree = true;
            }
            self.mark(entity, false)?;
        }
        Ok(())
    }

    fn follow_pending(&mut self) -> Result<(), Refusal> {
        self.unmark_roots()?;
        if self.prefabs.is_undo {
            self.hand_overrides_to_new_roots()?;
        }
        for root in std::mem::take(&mut self.prefabs.unrooted) {
            let outer = self.world.root_of(root);
            if outer == Some(root) {
                continue;
            }
            // An undo has made it a part. What others have overridden goes to that instance.
            let table = &self.world.subsystems.overrides;
            for found in table.of(root, None).filter(|_| outer.is_some()) {
                if let Some(entry) = table.get(root, found.key) {
                    self.prefabs.capture(entry.part, outer, false);
                }
            }
            self.drop_overrides(root)?;
        }
        let mut edited = std::mem::take(&mut self.prefabs.edited);
        if self.prefabs.is_undo {
            self.ignore_moves_that_keep_order(&mut edited)?;
        }
        for edited in edited {
            self.capture(edited)?;
        }
        for entity in std::mem::take(&mut self.prefabs.loose) {
            match self.world.root_of(entity) {
                Some(root) => self.prefabs.stale(root).tree = true,
                None => self.release(entity, None).map(drop)?,
            }
        }
        for (prefab, old) in std::mem::take(&mut self.prefabs.changed) {
            self.follow_prefab(prefab, old.as_deref())?;
        }
        for (root, stale) in std::mem::take(&mut self.prefabs.stale) {
            match self.world.placed(root)? {
                Some(placed) if stale.tree => self.sync_tree(&placed)?,
                Some(placed) => (stale.entities.into_iter())
                    .try_for_each(|entity| self.sync_entity(&placed, entity))?,
                None => {}
            }
        }
        self.prefabs.returning.clear();
        self.prefabs.is_pending = false;
        Ok(())
    }

    pub(super) fn in_mode<T>(&mut self, mode: Mode, run: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.prefabs.switch_to(mode);
        let result = run(self);
        self.prefabs.switch_to(before);
        result
    }

    /// Writes an override, or with no value removes it.
    fn set_override(
        &mut self,
        (root, salt): (EntityUuid, Salt),
        key: OverrideKey,
        new: Option<PropertyValue>,
    ) -> Result<(), Refusal> {
        let table = &self.world.subsystems.overrides;
        let old = table
            .get(root, key)
            .map(|entry| entry.content.value.clone());
        if old == new {
            return Ok(());
        }
        let before = table.bytes_of(root);
        let part = if key.source == Prefab::ROOT {
            root
        } else {
            salt.part_of(key.source)
        };
        self.emit(Edit::SetOverride(Box::new(OverrideChange {
            root,
            part,
            key,
            old,
            new,
        })))?;
        if self.world.subsystems.overrides.bytes_of(root) > before.max(limits::OVERRIDES_BYTES) {
            return Err(LimitExceeded.because(format!(
                "the overrides of {} would take over {} MiB: apply them, or unpack it",
                self.world.title(root),
                limits::OVERRIDES_BYTES >> 20
            )));
        }
        Ok(())
    }

    pub(super) fn add_overrides(
        &mut self,
        instance: (EntityUuid, Salt),
        overrides: Vec<Override>,
    ) -> Result<(), Refusal> {
        (overrides.into_iter())
            .try_for_each(|found| self.set_override(instance, found.key, Some(found.value)))
    }

    /// Removes an override, also one whose root has gone.
    fn drop_override(&mut self, root: EntityUuid, key: OverrideKey) -> Result<(), Refusal> {
        let Some(entry) = self.world.subsystems.overrides.get(root, key) else {
            return Ok(());
        };
        let (part, old) = (entry.part, Some(entry.content.value.clone()));
        self.emit(Edit::SetOverride(Box::new(OverrideChange {
            root,
            part,
            key,
            old,
            new: None,
        })))
    }

    fn drop_overrides(&mut self, root: EntityUuid) -> Result<(), Refusal> {
        let keys: Vec<_> = (self
            .world
            .subsystems
            .overrides
            .of(root, None)
            .map(|found| found.key))
        .collect();
        keys.into_iter()
            .try_for_each(|key| self.drop_override(root, key))
    }
}
