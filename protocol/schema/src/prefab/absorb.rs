//! Applying an instance's overrides to its prefab.

use foldhash::HashSet;

use super::{Flat, Override, OverrideKey, Prefab, Property};
use crate::{EntityUuid, PropertyValue};

impl Prefab {
    /// Makes overrides part of the prefab that `flat` is of. One about a part of a nested instance
    /// becomes an override of that instance. The error is a part that cannot move as it says.
    pub fn absorb(&mut self, flat: &Flat, overrides: &[Override]) -> Result<(), EntityUuid> {
        let mut removed = HashSet::default();
        for Override { key, value } in overrides {
            let Some(origin) = flat.origin(key.source) else {
                continue;
            };
            let node = &mut self.nodes[origin];
            let (holder, property, parent) = (node.uuid, key.property, value.entities().next());
            removed.extend((property == Property::Removed).then_some(key.source));
            if property == Property::Parent && removed.contains(&key.source) {
                continue;
            }
            let is_own =
                key.source == holder && property.component().is_none_or(super::Instance::owns);
            let Some(instance) = node.instance_mut().filter(|_| !is_own) else {
                match property {
                    Property::Parent => node.parent = parent,
                    _ => node.set(property, value),
                }
                continue;
            };
            let inner = |source| match source == holder {
                true => Some(Self::ROOT),
                false => {
                    (flat.origin(source) == Some(origin)).then(|| instance.salt.source_of(source))
                }
            };
            if property == Property::Parent && parent.and_then(inner).is_none() {
                return Err(key.source);
            }
            let (source, mut value) = (inner(key.source).unwrap_or(key.source), value.clone());
            value.redirect(&|source| {
                inner(source).or((source == Self::ROOT).then_some(Self::HOLDER))
            });
            if let (Property::Component(id), PropertyValue::Bool(false)) = (property, &value) {
                (instance.overrides).retain(|old| {
                    old.key.source != source || old.key.property.component() != Some(id)
                });
            }
            let key = OverrideKey { source, property };
            match instance.overrides.binary_search_by_key(&key, |old| old.key) {
                Ok(place) => instance.overrides[place].value = value,
                Err(place) => instance.overrides.insert(place, Override { key, value }),
            }
        }
        // What is under a removed node goes with it, unless it has just been given another parent.
        let moved = overrides
            .iter()
            .filter(|found| found.key.property == Property::Parent);
        let moved: foldhash::HashMap<_, _> = moved
            .map(|found| (found.key.source, found.value.entities().next()))
            .collect();
        loop {
            let known = removed.len();
            for node in &flat.nodes {
                let parent = moved.get(&node.uuid).copied().unwrap_or(node.parent);
                if parent.is_some_and(|parent| removed.contains(&parent)) {
                    removed.insert(node.uuid);
                }
            }
            if removed.len() == known {
                break;
            }
        }
        self.nodes.retain(|node| !removed.contains(&node.uuid));
        self.nodes
            .iter_mut()
            .for_each(|node| node.add_needed_transform());
        Ok(())
    }
}
