//! Overrides and instances in an undo, a restore or a load.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use jarvig_protocol::components::{Described, Solid};
use jarvig_protocol::prefab::{INSTANCE, Override, OverrideKey, Property};
use jarvig_protocol::{EntityUuid, Refusal};

use super::super::reconcile::{Blocker, DesiredOverrides};
use super::{Edited, Transaction};
use crate::edit::Edit;
use crate::history::Aspect;
use crate::prefabs::Placed;
use crate::subsystems::OverrideEntry;

impl Transaction<'_> {
    /// The overrides that these edits changed, with every change reverted that nobody has
    /// overwritten.
    pub(in super::super) fn overrides_before(
        &self,
        edits: &[Edit],
        blockers: &mut Vec<Blocker>,
    ) -> DesiredOverrides {
        let (mut wanted, mut held) = (DesiredOverrides::new(), HashSet::default());
        for edit in edits.iter().rev() {
            let Edit::SetOverride(change) = edit else {
                continue;
            };
            let (key, table) = ((change.root, change.key), &self.world.subsystems.overrides);
            let now = || {
                table
                    .get(change.root, change.key)
                    .map(|entry| entry.content.value.clone())
            };
            let value = wanted.entry(key).or_insert_with(now);
            if *value == change.new && !held.contains(&key) {
                value.clone_from(&change.old);
            } else if *value != change.old && held.insert(key) {
                blockers.push(self.override_blocker(change.part, change.key, "changed it"));
            }
        }
        // A solid's shape and the styles of its faces are reverted together or not at all.
        for (root, OverrideKey { source, property }) in held {
            let other = match property {
                Property::Field(Solid::TYPE, Solid::SHAPE) => Solid::FACES,
                Property::Field(Solid::TYPE, Solid::FACES) => Solid::SHAPE,
                _ => continue,
            };
            let property = Property::Field(Solid::TYPE, other);
            wanted.remove(&(root, OverrideKey { source, property }));
        }
        wanted
    }

    fn override_blocker(&self, part: EntityUuid, key: OverrideKey, later_change: &str) -> Blocker {
        let (aspect, name) = (
            Aspect::from(key.property),
            self.world.name(part).unwrap_or("a part"),
        );
        let causes = vec![(part.to_bytes(), aspect)];
        let blocker = Blocker::of_part(
            (part, name),
            (aspect, self.world.types()),
            later_change,
            causes,
        );
        Blocker {
            needs_retry: false,
            ..blocker
        }
    }

    /// Those of an entity that is no root are passed over.
    pub(in super::super) fn write_overrides(
        &mut self,
        wanted: &DesiredOverrides,
        blockers: &mut Vec<Blocker>,
    ) -> Result<(), Refusal> {
        for (&(root, key), value) in wanted {
            let salt =
                (self.target(root).ok()).and_then(|target| Some(target.owns.instance()?.salt));
            let Some(value) = value.clone() else {
                self.drop_override(root, key)?;
                continue;
            };
            // If it has been a root until now, `follow` hands its overrides on or drops them.
            let Some(salt) = salt else {
                continue;
            };
            let mut found = Override { key, value };
            // A load can give a root another salt, and so its parts other uuids.
            let part = (self.world.subsystems.overrides.get(root, key)).map(|entry| entry.part);
            if part.is_some_and(|part| part != root && part != salt.part_of(key.source)) {
                self.drop_override(root, key)?;
            }
            match self.check_override(&"", &mut found) {
                Ok(()) => self.set_override((root, salt), key, Some(found.value))?,
                Err(_) => blockers.push(self.override_blocker(
                    salt.part_of(key.source),
                    key,
                    "removed something that it needs",
                )),
            }
        }
        Ok(())
    }

    /// An undo can make an instance of a nested one again. What others have overridden in it since
    /// goes along.
    pub(super) fn hand_overrides_to_new_roots(&mut self) -> Result<(), Refusal> {
        let (world, tracker) = (&*self.world, &mut self.prefabs);
        let roots = tracker.loose.iter().copied();
        let roots = BTreeSet::from_iter(roots.filter(|it| world.root_of(*it) == Some(*it)));
        if roots.is_empty() {
            return Ok(());
        }
        let table = &world.subsystems.overrides;
        let outer = tracker.unrooted.iter().chain(tracker.stale.keys());
        let outer = BTreeSet::from_iter(outer.filter(|root| !roots.contains(root)));
        let entries = outer.into_iter().flat_map(|root| {
            (table.of(*root, None)).filter_map(|found| table.get(*root, found.key))
        });
        let counts = |entry: &&OverrideEntry| {
            (entry.content.key.property == Property::Removed) == world.name(entry.part).is_none()
        };
        let overridden = HashSet::from_iter(entries.filter(counts).map(|entry| entry.part));
        for root in roots {
            let Some(placed) = world.placed(root)? else {
                continue;
            };
            let parts = placed
                .flat
                .nodes
                .iter()
                .map(|node| placed.mapping().uuid(node.uuid));
            for part in parts.filter(|part| overridden.contains(part)) {
                if world.name(part).is_none() || world.root_of(part) == Some(root) {
                    tracker.capture(part, Some(root), false);
                }
            }
        }
        Ok(())
    }

    /// A step can have given parts other order keys and no override, as when it put them back
    /// around an added child. Its undo must make none either.
    pub(super) fn ignore_moves_that_keep_order(
        &self,
        edited: &mut [Edited],
    ) -> Result<(), Refusal> {
        let (world, mut families) = (&*self.world, HashMap::default());
        let is_in_order = |placed: &Placed, parent| {
            let sources = world.children(parent).filter(|child| world.is_part(*child));
            let sources = sources.map(|part| placed.salt.source_of(part));
            let follows = |&source: &EntityUuid| {
                let property = Property::Parent;
                let key = OverrideKey { source, property };
                world.subsystems.overrides.get(placed.root, key).is_none()
            };
            sources
                .filter(follows)
                .map(|source| placed.flat.place(source))
                .is_sorted()
        };
        for edited in edited.iter_mut().filter(|edited| edited.is_moved) {
            let placed = world.instance_of(edited.entity)?;
            let placed = placed.filter(|placed| Some(placed.root) == edited.root);
            if let Some((placed, parent)) = placed.zip(world.ancestors(edited.entity).next()) {
                let known = families.entry(parent);
                edited.is_moved = !*known.or_insert_with(|| is_in_order(&placed, parent));
            }
        }
        Ok(())
    }

    /// A root goes with all its parts, or stays if someone has built on it.
    pub(in super::super) fn include_parts(
        &self,
        to_remove: &mut Vec<EntityUuid>,
        blockers: &mut Vec<Blocker>,
    ) {
        if !self.world.assets.has_prefabs() {
            return;
        }
        let (mut going, mut more): (HashSet<_>, _) =
            (to_remove.iter().copied().collect(), Vec::new());
        let roots = to_remove.iter().filter_map(|uuid| self.target(*uuid).ok());
        for root in roots.filter(|target| target.owns.has(INSTANCE)) {
            let (uuid, members) = (root.record.uuid, self.world.members(root.handle));
            let parts = members
                .parts
                .iter()
                .filter_map(|part| self.world.registry.uuid(*part));
            let mut added = members.added.iter().map(|child| self.at(*child));
            let table = &self.world.subsystems.overrides;
            let overridden = table
                .of(uuid, None)
                .next()
                .and_then(|found| table.get(uuid, found.key));
            let (later_change, cause) = match (
                added.find(|child| !going.contains(&child.record.uuid)),
                overridden,
            ) {
                (Some(child), _) => (
                    format!("put {child} under it"),
                    (child.record.uuid.to_bytes(), Aspect::Place),
                ),
                (_, Some(entry)) => (
                    "changed it".into(),
                    (entry.part.to_bytes(), entry.content.key.property.into()),
                ),
                (None, None) => {
                    more.extend(parts.filter(|part| going.insert(*part)));
                    continue;
                }
            };
            blockers.push(Blocker::new(&root.owns.state(), later_change, vec![cause]));
            for kept in parts.chain([uuid]) {
                going.remove(&kept);
            }
        }
        to_remove.extend(more);
        to_remove.retain(|uuid| going.contains(uuid));
    }

    /// A prefab that has been written, and that would now hold itself or be too large.
    pub(in super::super) fn unsound_prefab(&self) -> Option<Blocker> {
        self.written_prefabs().into_iter().find_map(|uuid| {
            let refusal = self.check_expansion(uuid).err()?;
            let later_change = format!("changed other prefabs ({})", refusal.message);
            let blocker = Blocker::of_asset(
                self.world.assets.get(uuid)?,
                &later_change,
                (uuid.to_bytes(), Aspect::Whole),
            );
            Some(Blocker {
                needs_retry: true,
                ..blocker
            })
        })
    }
}
