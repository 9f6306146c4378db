//! Applying overrides to a prefab, reverting them, and editing a prefab through an instance.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use jarvig_protocol::ErrorKind::InvalidOperation;
use jarvig_protocol::prefab::{Override, OverrideKey, Overrides, Prefab, Property};
use jarvig_protocol::{AssetContent, EntityUuid, Refusal};

use super::{Mode, Transaction};
use crate::edit::Edit;
use crate::prefabs::Placed;

/// Some of the ways in which one instance differs from its prefab.
struct Chosen {
    placed: Placed,
    keys: BTreeSet<OverrideKey>,
    /// Children that users have added.
    added: Vec<EntityUuid>,
}

impl Transaction<'_> {
    fn choose(
        &self,
        Overrides {
            target,
            part,
            property,
        }: Overrides,
    ) -> Result<Chosen, Refusal> {
        let entity = self.target(target)?;
        let parent = entity
            .record
            .place()
            .parent
            .filter(|_| part.is_none() && property.is_none());
        let (placed, source) = match (self.member(target)?, parent) {
            (Some(member), _) => member,
            (None, Some(parent)) if let Some((placed, _)) = self.member(parent)? => {
                return Ok(Chosen {
                    placed,
                    keys: BTreeSet::new(),
                    added: vec![target],
                });
            }
            _ => {
                return Err(InvalidOperation.because(format!(
                    "{entity} is no instance of a prefab, and no part of one"
                )));
            }
        };
        let source = match part {
            Some(part) if part != placed.root => Some(placed.salt.source_of(part)),
            Some(_) => Some(Prefab::ROOT),
            None => Some(source).filter(|_| target != placed.root || property.is_some()),
        };
        let keys = self
            .world
            .subsystems
            .overrides
            .of(placed.root, source)
            .map(|found| found.key);
        let is_meant = |key: &OverrideKey| match property {
            Some(Property::Component(id)) => key.property.component() == Some(id),
            other => other.is_none_or(|property| key.property == property),
        };
        let holder = source.map(|source| placed.mapping().uuid(source));
        let added = self
            .world
            .members(placed.handle)
            .added
            .into_iter()
            .map(|child| self.at(child).record);
        let is_under =
            |parent| property.is_none() && holder.is_none_or(|holder| parent == Some(holder));
        let added =
            added.filter(|child| is_under(child.place().parent) || part == Some(child.uuid));
        Ok(Chosen {
            keys: keys.filter(is_meant).collect(),
            added: added.map(|child| child.uuid).collect(),
            placed,
        })
    }

    pub(in super::super) fn revert_overrides(
        &mut self,
        overrides: Overrides,
    ) -> Result<(), Refusal> {
        let Chosen {
            placed,
            keys,
            added,
        } = self.choose(overrides)?;
        self.touch(keys.len())?;
        for key in keys {
            let returns = key.property == Property::Removed;
            (self.prefabs.returning).extend(returns.then(|| placed.mapping().uuid(key.source)));
            self.drop_override(placed.root, key)?;
        }
        // First, since a part that comes back may lie under an added child.
        self.follow()?;
        let is_still_added =
            |child: &EntityUuid| self.world.name(*child).is_some() && !self.world.is_part(*child);
        self.destroy_trees(&Vec::from_iter(added.into_iter().filter(is_still_added)))
    }

    pub(in super::super) fn apply_overrides(
        &mut self,
        overrides: Overrides,
    ) -> Result<(), Refusal> {
        self.choose(overrides).and_then(|chosen| self.apply(chosen))
    }

    /// Applies what has been done to the instance that was being edited, and goes on to the next.
    pub(in super::super) fn edit_prefab(
        &mut self,
        next: Option<EntityUuid>,
    ) -> Result<(), Refusal> {
        if let Some((root, first)) = self.prefabs.editing.take()
            && let Some(placed) = self.world.placed(root)?
        {
            let (mut keys, mut added) = (BTreeSet::new(), Vec::new());
            for edit in &self.edits[first..] {
                match edit {
                    Edit::SetOverride(change) if change.root == root => keys.extend([change.key]),
                    Edit::InsertEntity(_) | Edit::Move { .. } => added.extend(edit.entity()),
                    _ => {}
                }
            }
            let mut seen = HashSet::default();
            added.retain(|&child| {
                let parent = self.world.ancestors(child).next();
                !self.world.is_part(child)
                    && parent.and_then(|parent| self.world.root_of(parent)) == Some(root)
                    && seen.insert(child)
            });
            self.apply(Chosen {
                placed,
                keys,
                added,
            })?;
            self.follow()?;
        }
        if let Some(root) = next {
            self.whole_instance(root, "opened")?;
            self.prefabs.editing = Some((root, self.edits.len()));
        }
        Ok(())
    }

    fn apply(
        &mut self,
        Chosen {
            placed,
            mut keys,
            added,
        }: Chosen,
    ) -> Result<(), Refusal> {
        let mut adopted = Vec::new();
        for child in added {
            adopted.extend(self.tree_of(self.target(child)?.handle)?);
        }
        let (root, mapping, table) = (
            placed.root,
            placed.mapping(),
            &self.world.subsystems.overrides,
        );
        // A part that was taken out and put back takes the place of its node.
        let known = adopted
            .iter()
            .filter_map(|entity| mapping.source(entity.uuid));
        keys.extend(known.map(|source| OverrideKey {
            source,
            property: Property::Removed,
        }));
        // A field cannot go without the component that has been added for it.
        let components = keys.iter().filter_map(|key| {
            Some(OverrideKey {
                property: Property::Component(key.property.component()?),
                ..*key
            })
        });
        keys.extend(Vec::from_iter(components));
        let found = keys
            .iter()
            .filter_map(|key| Some(&table.get(root, *key)?.content));
        let stands = |found: &&Override| {
            !placed
                .flat
                .is_orphaned(found, |key| table.get(root, key).is_some())
        };
        let mut overrides: Vec<Override> = found.filter(stands).cloned().collect();
        if overrides.is_empty() && adopted.is_empty() {
            return Ok(());
        }
        let uuids: Vec<_> = adopted.iter().map(|entity| entity.uuid).collect();
        let is_adopted: HashSet<_> = uuids.iter().copied().collect();
        let new_source = |uuid| {
            is_adopted
                .contains(&uuid)
                .then(|| placed.salt.source_of(uuid))
        };
        overrides
            .iter_mut()
            .for_each(|found| found.value.redirect(&new_source));
        adopted.retain(|entity| !entity.is_part());
        for entity in &mut adopted {
            entity.rebase(placed.salt.inverse(), &|uuid| {
                new_source(uuid).or(mapping.source(uuid))
            });
        }

        let mut asset = self.editable_asset(placed.prefab)?;
        if let AssetContent::Prefab(prefab) = &mut asset.content {
            prefab.absorb(&placed.flat, &overrides).map_err(|source| {
                let part = self.world.title(mapping.uuid(source));
                InvalidOperation.because(format!(
                    "{part} belongs to a nested prefab, and cannot leave that in the outer one"
                ))
            })?;
            let is_moved = overrides
                .iter()
                .any(|found| found.key.property == Property::Parent);
            let is_reordered = is_moved || !adopted.is_empty();
            prefab.nodes.append(&mut adopted);
            prefab
                .nodes
                .iter_mut()
                .for_each(|node| self.world.drop_misfits(node));
            if is_reordered {
                self.order_like(&placed, prefab);
            }
        }
        self.in_mode(Mode::Settled, |this| {
            uuids
                .iter()
                .try_for_each(|&entity| this.unroot(entity).and_then(|()| this.mark(entity, true)))
        })?;
        self.prefabs.stale(root).tree |= !uuids.is_empty();
        overrides
            .iter()
            .try_for_each(|found| self.drop_override(root, found.key))?;
        self.replace_asset(asset)
    }

    /// Puts a prefab's nodes in the order that an instance has. One that it lacks stays after the
    /// node before it.
    fn order_like(&self, placed: &Placed, prefab: &mut Prefab) {
        let tree = self.world.registry.subtree(placed.handle);
        let ranks: HashMap<_, _> = (tree
            .filter_map(|(handle, _)| self.world.registry.uuid(handle)))
        .zip(0usize..)
        .collect();
        let mut last = 0;
        let mut ranked: Vec<_> = (prefab.nodes.drain(..))
            .map(|node| {
                last = ranks
                    .get(&placed.mapping().uuid(node.uuid))
                    .copied()
                    .unwrap_or(last);
                (last, node)
            })
            .collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        prefab
            .nodes
            .extend(ranked.into_iter().map(|(_, node)| node));
    }
}
