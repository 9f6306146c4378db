//! Applying overrides to a prefab.

use foldhash::HashMap;
use jarvig_protocol::ErrorKind::InvalidOperation;
use jarvig_protocol::prefab::{Flat, Override, Overrides, Prefab, Property};
use jarvig_protocol::{AssetContent, EntityUuid, PropertyValue, Refusal};

use super::choose::{Chosen, key};
use super::{Mode, Transaction};
use crate::prefabs::Placed;

/// What references must hold instead: the source of an entity that enters the prefab, and the uuid
/// of one that leaves it and lives on.
type Renames = HashMap<EntityUuid, EntityUuid>;

/// `None` if it stays as it is.
fn renamed(value: &PropertyValue, renames: &Renames) -> Option<PropertyValue> {
    value
        .entities()
        .find(|entity| renames.contains_key(entity))?;
    let mut value = value.clone();
    value.redirect(&|entity| renames.get(&entity).copied());
    Some(value)
}

/// The overrides that would make the renames in a prefab's own values.
fn renames_in(flat: &Flat, renames: &Renames) -> Vec<Override> {
    let mut found = Vec::new();
    for node in flat.nodes.iter().take_while(|_| !renames.is_empty()) {
        for data in &node.components {
            found.extend(data.fields.iter().filter_map(|(field, value)| {
                let key = key(node.uuid, Property::Field(data.type_id, *field));
                renamed(value, renames).map(|value| Override { key, value })
            }));
        }
    }
    found
}

impl Transaction<'_> {
    pub(in super::super) fn apply_overrides(
        &mut self,
        overrides: Overrides,
    ) -> Result<(), Refusal> {
        self.choose(overrides).and_then(|chosen| self.apply(chosen))
    }

    pub(super) fn apply(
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
        keys.extend(known.map(|source| key(source, Property::Removed)));
        self.add_dependencies(&placed, &mut keys);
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
        let mut renames = Renames::from_iter(uuids.iter().map(|it| (*it, placed.source_of(*it))));
        for found in overrides
            .iter()
            .filter(|it| it.key.property == Property::Removed)
        {
            let entity = mapping.uuid(found.key.source);
            if self.world.name(entity).is_some() && !renames.contains_key(&entity) {
                renames.insert(found.key.source, entity);
            }
        }
        for found in &mut overrides {
            found
                .value
                .redirect(&|entity| renames.get(&entity).copied());
        }
        let all = table.of(root, None).take_while(|_| !renames.is_empty());
        let staying = all.filter(|found| found.key.property.component().is_some());
        let staying =
            staying.filter_map(|found| Some((found.key, renamed(&found.value, &renames)?)));
        let staying = Vec::from_iter(staying);
        adopted.retain(|entity| !entity.is_part());
        for entity in &mut adopted {
            entity.rebase(placed.salt.inverse(), &|uuid| {
                let lasting = || mapping.source(uuid).filter(|it| !renames.contains_key(it));
                renames.get(&uuid).copied().or_else(lasting)
            });
        }

        let mut asset = self.editable_asset(placed.prefab)?;
        if let AssetContent::Prefab(prefab) = &mut asset.content {
            let mut changes = renames_in(&placed.flat, &renames);
            changes.extend_from_slice(&overrides);
            prefab.absorb(&placed.flat, &changes).map_err(|source| {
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
        for (key, value) in staying {
            self.set_override((root, placed.salt), key, Some(value))?;
        }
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
