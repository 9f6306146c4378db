//! Which overrides a command means, and which must go along with those.

use std::collections::BTreeSet;

use jarvig_protocol::ErrorKind::InvalidOperation;
use jarvig_protocol::components::{Described, Transform};
use jarvig_protocol::prefab::{OverrideKey, Overrides, Prefab, Property};
use jarvig_protocol::{EntityUuid, Refusal, limits};

use super::Transaction;
use crate::prefabs::Placed;

/// Some of the ways in which one instance differs from its prefab.
pub(super) struct Chosen {
    pub placed: Placed,
    pub keys: BTreeSet<OverrideKey>,
    /// Children that users have added.
    pub added: Vec<EntityUuid>,
}

pub(super) fn key(source: EntityUuid, property: Property) -> OverrideKey {
    OverrideKey { source, property }
}

impl Transaction<'_> {
    pub(super) fn choose(
        &self,
        Overrides {
            target,
            part,
            property,
        }: Overrides,
    ) -> Result<Chosen, Refusal> {
        let entity = self.target(target)?;
        let parent =
            (entity.record.place().parent).filter(|_| part.is_none() && property.is_none());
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
        let (world, root) = (&*self.world, placed.root);
        let source = match part {
            Some(part) => Some(placed.source_of(part)),
            None => Some(source).filter(|_| target != root || property.is_some()),
        };
        let keys = (world.subsystems.overrides.of(root, source)).map(|found| found.key);
        let is_meant = |key: &OverrideKey| match property {
            Some(Property::Component(id)) => key.property.component() == Some(id),
            other => other.is_none_or(|property| key.property == property),
        };
        let added = match source.map(|source| placed.mapping().uuid(source)) {
            None => (world.members(placed.handle).added.into_iter())
                .filter_map(|child| world.registry.uuid(child))
                .collect(),
            Some(child) if self.is_added(root, child) => vec![child],
            Some(holder) if property.is_none() && world.root_of(holder) == Some(root) => (world
                .children(holder)
                .filter(|child| !world.is_part(*child)))
            .collect(),
            Some(_) => Vec::new(),
        };
        Ok(Chosen {
            keys: keys.filter(is_meant).collect(),
            added,
            placed,
        })
    }

    /// Whether a user has put an entity directly under a root or one of its parts.
    pub(super) fn is_added(&self, root: EntityUuid, child: EntityUuid) -> bool {
        let parent = self.world.ancestors(child).next();
        !self.world.is_part(child) && parent.and_then(|it| self.world.root_of(it)) == Some(root)
    }

    /// Leaves the keys that have overrides, and adds those without which applying them would
    /// delete, bring back or displace something.
    pub(super) fn add_dependencies(&self, placed: &Placed, keys: &mut BTreeSet<OverrideKey>) {
        let table = &self.world.subsystems.overrides;
        let exists = |key: &OverrideKey| table.get(placed.root, *key).is_some();
        keys.retain(exists);
        if keys.iter().any(|key| key.property == Property::Removed) {
            let around = self.around_removals(placed, keys);
            keys.extend(around);
        }
        let mut pending = Vec::from_iter(keys.iter().copied());
        while let Some(OverrideKey { source, property }) = pending.pop() {
            let mut needed = Vec::new();
            match property {
                Property::Parent => {
                    needed.extend(self.poses_of_move(placed, source));
                    if self.would_be_cycle(placed, keys, source) {
                        let above = self.lineage_of(placed, source);
                        needed.extend(above.map(|above| key(above, Property::Parent)));
                    }
                }
                Property::Field(id, _) => {
                    needed.push(key(source, Property::Component(id)));
                    if id == Transform::TYPE {
                        needed.extend(self.moves_of_pose(placed, source));
                    }
                }
                Property::Removed | Property::Name | Property::Component(_) => {}
            }
            pending.extend(
                needed
                    .into_iter()
                    .filter(|key| exists(key) && keys.insert(*key)),
            );
        }
    }

    /// The removals under those among `keys`, and the moves into and out of what these remove.
    fn around_removals(&self, placed: &Placed, keys: &BTreeSet<OverrideKey>) -> Vec<OverrideKey> {
        let is_going = |source| {
            (self.lineage_of(placed, source)).any(|it| keys.contains(&key(it, Property::Removed)))
        };
        let is_needed = |key: &OverrideKey| {
            let former_parent = placed.flat.node(key.source).and_then(|node| node.parent);
            key.property.is_structural() && is_going(key.source)
                || key.property == Property::Parent && former_parent.is_some_and(is_going)
        };
        let all = self.world.subsystems.overrides.of(placed.root, None);
        all.map(|found| found.key).filter(is_needed).collect()
    }

    /// Whether a part would lie under itself, if the prefab had only the moves among `keys`.
    fn would_be_cycle(
        &self,
        placed: &Placed,
        keys: &BTreeSet<OverrideKey>,
        source: EntityUuid,
    ) -> bool {
        let parent = |below: &EntityUuid| match keys.contains(&key(*below, Property::Parent)) {
            true => self.parent_of(placed, *below),
            false => placed.flat.node(*below)?.parent,
        };
        let mut above =
            std::iter::successors(parent(&source), parent).take(limits::HIERARCHY_DEPTH);
        above.any(|above| above == source)
    }

    /// Whether a part has another parent than in the prefab, and not only another place under it.
    fn is_reparented(&self, placed: &Placed, source: EntityUuid) -> bool {
        self.parent_of(placed, source) != placed.flat.node(source).and_then(|node| node.parent)
    }

    fn is_folder(&self, placed: &Placed, source: EntityUuid) -> bool {
        let part = self.target(placed.mapping().uuid(source));
        source != Prefab::ROOT
            && part.is_ok_and(|it| it.record.members.is_part() && !it.owns.has(Transform::TYPE))
    }

    /// The overrides that make up for a part's new parent: of its pose, or its children's if it is
    /// a folder.
    pub(super) fn poses_of_move(&self, placed: &Placed, source: EntityUuid) -> Vec<OverrideKey> {
        let mut pending = Vec::from_iter(self.is_reparented(placed, source).then_some(source));
        let mut poses = Vec::new();
        while let Some(source) = pending.pop() {
            let own = self
                .world
                .subsystems
                .overrides
                .of(placed.root, Some(source));
            let is_pose =
                |key: &OverrideKey| matches!(key.property, Property::Field(Transform::TYPE, _));
            poses.extend(own.map(|found| found.key).filter(is_pose));
            if self.is_folder(placed, source) {
                let children = self.world.children(placed.mapping().uuid(source));
                let parts = children.filter(|child| self.world.is_part(*child));
                pending.extend(parts.map(|part| placed.source_of(part)));
            }
        }
        poses
    }

    /// The moves that a part's pose makes up for.
    fn moves_of_pose(
        &self,
        placed: &Placed,
        source: EntityUuid,
    ) -> impl Iterator<Item = OverrideKey> {
        (self.lineage_of(placed, source))
            .take_while(move |above| *above == source || self.is_folder(placed, *above))
            .filter(|above| self.is_reparented(placed, *above))
            .map(|moved| key(moved, Property::Parent))
    }
}
