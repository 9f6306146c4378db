//! What parts become without their instance's root, as when they are copied or taken out. The root
//! of a nested instance becomes that of an instance of the inner prefab, and the others plain.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use jarvig_protocol::prefab::{Instance, Override, OverrideKey, PART, Prefab, Property};
use jarvig_protocol::{ComponentData, EntityDetails, EntityUuid, PropertyValue, Refusal};

use crate::edit::EntityState;
use crate::prefabs::{Placed, component_overrides};
use crate::registry::EntityHandle;
use crate::scene::SceneWorld;

/// What becomes of some parts without their root.
#[derive(Default)]
pub struct Detached {
    /// Those that are parts no longer, each with the instance whose root it then is.
    released: HashMap<EntityUuid, Option<Instance>>,
    /// The parts of those instances.
    parts: HashSet<EntityUuid>,
}

impl Detached {
    /// Call it in tree order. Without `outer`, the entity becomes plain.
    pub(crate) fn add(
        &mut self,
        world: &SceneWorld,
        outer: Option<&Placed>,
        entity: EntityUuid,
    ) -> Result<(), Refusal> {
        if !self.parts.contains(&entity) {
            let nested = outer.map(|outer| world.nested(outer, entity)).transpose()?;
            let instance = (nested.flatten()).map(|it| it.to_instance(world, &mut self.parts));
            self.released.insert(entity, instance);
        }
        Ok(())
    }

    pub(crate) fn is_released(&self, entity: EntityUuid) -> bool {
        self.released.contains_key(&entity)
    }

    /// The instance whose root an entity becomes.
    pub(crate) fn instance(&self, entity: EntityUuid) -> Option<&Instance> {
        self.released.get(&entity)?.as_ref()
    }

    /// Changes a copy of an entity's components to what they become.
    pub(crate) fn rewrite(&self, entity: EntityUuid, components: &mut Vec<ComponentData>) {
        if let Some(instance) = self.released.get(&entity) {
            components.retain(|data| data.type_id != PART);
            components.extend(instance.clone().map(Instance::into_data));
            components.sort_by_key(|data| data.type_id);
        }
    }
}

/// An instance within another, at any depth.
pub(crate) struct Nested<'a> {
    /// With the uuids that the world has.
    pub inner: Placed,
    outer: &'a Placed,
    /// The instances from there down to it, each with the node that holds it.
    levels: Vec<(Placed, &'a EntityDetails)>,
}

impl SceneWorld {
    /// For trees as [`Self::trees`] gives them.
    pub fn detached(&self, trees: &[(EntityHandle, usize)]) -> Result<Detached, Refusal> {
        // How many of an entity's ancestors, from the top of its tree, are parts.
        let (mut detached, mut outer, mut parts_above) = (Detached::default(), None, 0);
        for &(handle, depth) in trees.iter().take_while(|_| self.assets.has_prefabs()) {
            parts_above = depth.min(parts_above);
            let record = self.registry.table.get(handle);
            let Some(part) = record.filter(|it| parts_above == depth && it.members.is_part())
            else {
                continue;
            };
            if depth == 0 {
                outer = self.instance_of(part.uuid)?;
            }
            parts_above += 1;
            detached.add(self, outer.as_ref(), part.uuid)?;
        }
        Ok(detached)
    }

    /// The outermost of the instances in `outer` whose root an entity is.
    pub(crate) fn nested<'a>(
        &'a self,
        outer: &'a Placed,
        root: EntityUuid,
    ) -> Result<Option<Nested<'a>>, Refusal> {
        let mut levels = Vec::<(Placed, _)>::new();
        loop {
            let holder = levels.last().map_or(outer, |(placed, _)| placed);
            let node = holder.mapping().source(root).and_then(|source| {
                let prefab = self.assets.get(holder.prefab)?.as_prefab()?;
                prefab.nodes.get(holder.flat.origin(source)?)
            });
            let found = node.and_then(|node| Some((node, node.instance()?)));
            let Some(((node, instance), handle)) = found.zip(self.registry.resolve(root)) else {
                return Ok(None);
            };
            let inner = Placed {
                root: holder.mapping().uuid(node.uuid),
                handle,
                prefab: instance.prefab,
                salt: holder.salt.then(instance.salt),
                flat: self.assets.flatten(instance.prefab)?,
            };
            levels.push((inner.clone(), node));
            if inner.root == root {
                return Ok(Some(Nested {
                    inner,
                    outer,
                    levels,
                }));
            }
        }
    }
}

impl Nested<'_> {
    /// With the overrides that give its entities as they are. Those but the root go into `parts`.
    fn to_instance(&self, world: &SceneWorld, parts: &mut HashSet<EntityUuid>) -> Instance {
        let (inner, mapping) = (&self.inner, self.inner.mapping());
        let (mut overrides, mut present) = (BTreeMap::new(), HashSet::default());
        let mut pending = vec![inner.root];
        while let Some(entity) = pending.pop() {
            let node = mapping.source(entity).and_then(|it| inner.flat.node(it));
            let Some((node, now)) = node.zip(world.state(entity)) else {
                continue;
            };
            let source = node.uuid;
            present.insert(source);
            parts.extend((entity != inner.root).then_some(entity));
            pending.extend(world.children(entity).filter(|child| world.is_part(*child)));
            for (property, mut value) in self.differences(world, node, &now) {
                value.redirect(&|entity| mapping.source(entity));
                overrides.insert(OverrideKey { source, property }, value);
            }
        }
        for node in inner
            .flat
            .nodes
            .iter()
            .filter(|it| !present.contains(&it.uuid))
        {
            let (source, property) = (node.uuid, Property::Removed);
            if node.parent.is_some_and(|parent| present.contains(&parent))
                || self
                    .overridden(world, mapping.uuid(source))
                    .any(|it| it == property)
            {
                overrides.insert(OverrideKey { source, property }, PropertyValue::Null);
            }
        }
        // These do not show now, and count again if what they are about comes back.
        for found in self.overrides_of_node() {
            let is_absent = !present.contains(&found.key.source);
            if is_absent && !found.key.property.is_structural()
                || inner
                    .flat
                    .is_orphaned(&found, |key| overrides.contains_key(&key))
            {
                overrides.entry(found.key).or_insert(found.value);
            }
        }
        let overrides = overrides
            .into_iter()
            .map(|(key, value)| Override { key, value });
        Instance {
            prefab: inner.prefab,
            salt: inner.salt,
            overrides: overrides.collect(),
        }
    }

    /// Where an entity differs from its node in the inner prefab, or is overridden to equal it.
    fn differences(
        &self,
        world: &SceneWorld,
        node: &EntityDetails,
        now: &EntityState,
    ) -> Vec<(Property, PropertyValue)> {
        let base = self.inner.mapping().expand_one(node, []);
        let differing = [
            (*now.name != *base.name).then_some(Property::Name),
            (now.place.parent != base.parent).then_some(Property::Parent),
        ];
        let properties = differing
            .into_iter()
            .flatten()
            .chain(self.overridden(world, now.uuid));
        let mut found = Vec::from_iter(properties.filter_map(|property| {
            let value = match property {
                Property::Name => now.name.to_string().into(),
                Property::Parent => now.place.parent?.into(),
                Property::Field(id, field) => now.field(id, field)?.clone(),
                Property::Removed | Property::Component(_) => return None,
            };
            Some((property, value))
        }));
        let added = (now.components.iter()).filter(|data| base.component(data.type_id).is_none());
        for id in base.components.iter().chain(added).map(|data| data.type_id) {
            if id != PART {
                found.extend(component_overrides(id, base.component(id).cloned(), now));
            }
        }
        if node.uuid == Prefab::ROOT {
            found.retain(|(property, _)| !property.component().is_none_or(Instance::owns));
        }
        found
    }

    /// What the outer instance and the prefabs between override of an entity.
    fn overridden(&self, world: &SceneWorld, entity: EntityUuid) -> impl Iterator<Item = Property> {
        let source = self.outer.source_of(entity);
        let own = world.subsystems.overrides.of(self.outer.root, Some(source));
        let between = self.levels.iter().flat_map(move |(placed, node)| {
            let all = node.instance().map_or(&[][..], |it| &it.overrides);
            let source = placed.source_of(entity);
            let first = all.partition_point(|found| found.key.source < source);
            all[first..]
                .iter()
                .take_while(move |found| found.key.source == source)
        });
        let own = own.map(|found| found.key.property);
        own.chain(between.map(|found| found.key.property))
    }

    /// Those that the prefab which holds it has for it, with references as the world has them.
    fn overrides_of_node(&self) -> Vec<Override> {
        let mut levels = self.levels.iter().rev();
        let Some(mut node) = levels.next().map(|(_, node)| (*node).clone()) else {
            return Vec::new();
        };
        let holder = levels.next().map_or(self.outer, |(placed, _)| placed);
        node.rebase(holder.salt, &|source| holder.mapping().entity(source));
        let instance = node.instance_mut();
        instance.map_or(Vec::new(), |it| std::mem::take(&mut it.overrides))
    }
}
