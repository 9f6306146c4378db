//! From a prefab and overrides to the entities of an instance.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::cones::{INNER, OUTER};
use super::{INSTANCE, Instance, Override, OverrideKey, Prefab, Property, Salt};
use crate::ErrorKind::{InvalidOperation, LimitExceeded, NotFound};
use crate::components::{Described, Layer, Transform, registry};
use crate::text::excerpt;
use crate::{
    Asset, AssetUuid, ComponentData, EntityDetails, EntityUuid, PropertyValue, Refusal, limits,
};

/// A prefab with all that is nested in it expanded.
#[derive(Debug)]
pub struct Flat {
    /// In tree order, each with its source as its uuid. None holds an instance.
    pub nodes: Vec<EntityDetails>,
    /// The source and the prefab of each instance that is nested in it, however deeply.
    pub nested: Vec<(EntityUuid, AssetUuid)>,
    /// By source: its place in `nodes`, and the place in the prefab of the node that it comes from.
    places: HashMap<EntityUuid, (u32, u32)>,
}

/// What a prefab expands to.
#[derive(Clone, Copy, Default)]
struct Size {
    entities: usize,
    bytes: usize,
    nesting: usize,
}

/// Flattens prefabs, and keeps the results.
#[derive(Default)]
pub struct Expander {
    sizes: HashMap<AssetUuid, Size>,
    flats: HashMap<AssetUuid, Arc<Flat>>,
    /// Of the prefabs in `flats`.
    kept_bytes: usize,
}

impl Expander {
    /// Call it for a prefab that has changed, and for each that holds it.
    pub fn forget(&mut self, prefab: AssetUuid) {
        let size = self.sizes.remove(&prefab).unwrap_or_default();
        if self.flats.remove(&prefab).is_some() {
            self.kept_bytes = self.kept_bytes.saturating_sub(size.bytes);
        }
    }

    /// How many entities an instance has, counted without expanding it. A cycle is refused, and so
    /// is what is past a limit.
    pub fn count<'a>(
        &mut self,
        prefab: AssetUuid,
        assets: &impl Fn(AssetUuid) -> Option<&'a Asset>,
    ) -> Result<usize, Refusal> {
        Ok(self.measure(prefab, assets, &mut Vec::new())?.entities)
    }

    /// Likewise, about how much memory those entities take.
    pub fn bytes<'a>(
        &mut self,
        prefab: AssetUuid,
        assets: &impl Fn(AssetUuid) -> Option<&'a Asset>,
    ) -> Result<usize, Refusal> {
        Ok(self.measure(prefab, assets, &mut Vec::new())?.bytes)
    }

    fn measure<'a>(
        &mut self,
        uuid: AssetUuid,
        assets: &impl Fn(AssetUuid) -> Option<&'a Asset>,
        within: &mut Vec<&'a Asset>,
    ) -> Result<Size, Refusal> {
        if let Some(size) = self.sizes.get(&uuid) {
            return Ok(*size);
        }
        let (asset, prefab) = find(uuid, assets)?;
        let quoted = |asset: &Asset| format!("\"{}\"", excerpt(&asset.name));
        if let Some(first) = within.iter().position(|outer| outer.uuid == uuid) {
            let names: Vec<_> = within[first..]
                .iter()
                .chain([&asset])
                .map(|asset| quoted(asset))
                .collect();
            let message = format!(
                "a prefab cannot hold itself, and this is a cycle: {}",
                names.join(" holds ")
            );
            return Err(InvalidOperation.because(message));
        }
        let mut size = Size::default();
        within.push(asset);
        for node in &prefab.nodes {
            let inner = match node.instance() {
                Some(_) if within.len() > limits::PREFAB_NESTING => Size {
                    nesting: within.len(),
                    ..size
                },
                Some(instance) => self.measure(instance.prefab, assets, within)?,
                None => Size::default(),
            };
            size.entities += inner.entities.max(1);
            size.bytes += inner.bytes + node_bytes(node);
            size.nesting = size.nesting.max(inner.nesting + 1);
            for (amount, limit, what) in [
                (size.nesting, limits::PREFAB_NESTING, "levels of prefabs"),
                (size.entities, limits::ENTITIES, "entities"),
                (size.bytes >> 20, limits::EXPANDED_BYTES >> 20, "MiB"),
            ] {
                if amount > limit {
                    let message = format!(
                        "the prefab {} would expand to over {limit} {what}",
                        quoted(within[0])
                    );
                    return Err(LimitExceeded.because(message));
                }
            }
        }
        within.pop();
        self.sizes.insert(uuid, size);
        Ok(size)
    }

    /// A prefab's nodes, and those of all that it holds.
    pub fn flatten<'a>(
        &mut self,
        uuid: AssetUuid,
        assets: &impl Fn(AssetUuid) -> Option<&'a Asset>,
    ) -> Result<Arc<Flat>, Refusal> {
        if let Some(flat) = self.flats.get(&uuid) {
            return Ok(flat.clone());
        }
        let size = self.measure(uuid, assets, &mut Vec::new())?;
        let (asset, prefab) = find(uuid, assets)?;
        let (mut nodes, mut origins) = (Vec::with_capacity(size.entities), HashMap::default());
        let own: HashSet<_> = prefab.nodes.iter().map(|node| node.uuid).collect();
        let (mut salts, mut nested) = (HashSet::default(), Vec::new());
        for (origin, node) in (0u32..).zip(&prefab.nodes) {
            let first = nodes.len();
            match node.instance() {
                Some(instance) => {
                    let flat = self.flatten(instance.prefab, assets)?;
                    let mapping = flat.mapping(node.uuid, instance.salt);
                    let parts = mapping.expand(&instance.overrides);
                    nested.push((node.uuid, instance.prefab));
                    let inner = flat.nested.iter();
                    nested.extend(inner.map(|(source, prefab)| (mapping.uuid(*source), *prefab)));
                    // One entity can have been applied both to this prefab and to a nested one. It
                    // is there once. Two nodes with one salt are a fault, which is found below.
                    let is_copy = !salts.insert(instance.salt.0);
                    let is_new = |part: &EntityDetails| {
                        let is_known = own.contains(&part.uuid) || origins.contains_key(&part.uuid);
                        is_copy || !is_known || part.uuid == node.uuid
                    };
                    nodes.extend(parts.into_iter().filter(is_new));
                    for data in nodes[first..]
                        .iter_mut()
                        .flat_map(|node| &mut node.components)
                    {
                        data.redirect(&|uuid| (uuid == Prefab::HOLDER).then_some(Prefab::ROOT));
                    }
                    nodes[first].take_own_from(node);
                    nodes[first]
                        .components
                        .retain(|data| data.type_id != INSTANCE);
                }
                None => nodes.push(node.clone()),
            }
            if let Some(twice) = nodes[first..]
                .iter()
                .find(|node| origins.insert(node.uuid, origin).is_some())
            {
                let (name, source) = (excerpt(&asset.name), twice.uuid);
                return Err(
                    InvalidOperation.because(format!("the prefab \"{name}\" has {source} twice"))
                );
            }
        }
        let places: HashMap<_, _> = nodes.iter().map(|node| node.uuid).zip(0..).collect();
        let parents = nodes.iter().map(|node| {
            node.parent
                .and_then(|parent| places.get(&parent).copied())
                .unwrap_or(0)
        });
        let order = tree_order(parents.collect(), |_| 0, |_| false);
        let sources: Vec<_> = nodes.iter().map(|node| node.uuid).collect();
        let mut nodes: Vec<_> = nodes.into_iter().map(Some).collect();
        let placed = order.into_iter().filter_map(|(place, parent)| {
            let parent = (place > 0).then(|| sources[parent]);
            Some(EntityDetails {
                parent,
                ..nodes[place].take()?
            })
        });
        let nodes: Vec<_> = placed.collect();
        let places =
            (nodes.iter().zip(0..)).map(|(node, place)| (node.uuid, (place, origins[&node.uuid])));
        let flat = Arc::new(Flat {
            places: places.collect(),
            nodes,
            nested,
        });
        if self.kept_bytes > limits::EXPANDED_BYTES {
            (self.flats, self.kept_bytes) = Default::default();
        }
        self.kept_bytes += size.bytes;
        self.flats.insert(uuid, flat.clone());
        Ok(flat)
    }
}

fn find<'a>(
    uuid: AssetUuid,
    assets: &impl Fn(AssetUuid) -> Option<&'a Asset>,
) -> Result<(&'a Asset, &'a Prefab), Refusal> {
    let found = assets(uuid).and_then(|asset| Some((asset, asset.as_prefab()?)));
    let found = found.filter(|(_, prefab)| {
        prefab
            .nodes
            .first()
            .is_some_and(|root| root.uuid == Prefab::ROOT)
    });
    found.ok_or_else(|| NotFound.because(format!("prefab {uuid} does not exist")))
}

fn node_bytes(node: &EntityDetails) -> usize {
    let values = node.components.iter().flat_map(|data| &data.fields);
    let values = values.map(|entry| size_of_val(entry) + entry.1.heap_bytes());
    size_of_val(node) + node.name.len() + size_of_val(&node.components[..]) + values.sum::<usize>()
}

/// Each place with its parent's, parents first and siblings by place. Place 0 is the root. One that
/// would be its own ancestor takes its `fallback` for a parent, or else the root.
fn tree_order(
    mut parents: Vec<u32>,
    fallback: impl Fn(usize) -> u32,
    is_removed: impl Fn(usize) -> bool,
) -> Vec<(usize, usize)> {
    for attempt in 0..2 {
        // For each place, the first from which a walk upward has reached it.
        let mut reached_from = vec![0; parents.len()];
        let mut in_cycles = Vec::new();
        for start in 1..parents.len() {
            let mut place = start;
            while place != 0 && reached_from[place] == 0 {
                reached_from[place] = start;
                place = parents[place] as usize;
            }
            if place != 0 && reached_from[place] == start {
                let above = std::iter::successors(Some(parents[place] as usize), |above| {
                    Some(parents[*above] as usize)
                });
                in_cycles.extend(above.take_while(|above| *above != place).chain([place]));
            }
        }
        for place in in_cycles {
            parents[place] = if attempt == 0 { fallback(place) } else { 0 };
        }
    }
    let (mut first_child, mut next_sibling) =
        (vec![None; parents.len()], vec![None; parents.len()]);
    for place in (1..parents.len()).rev().filter(|place| !is_removed(*place)) {
        next_sibling[place] = first_child[parents[place] as usize].replace(place);
    }
    let (mut order, mut pending) = (Vec::with_capacity(parents.len()), vec![0]);
    while let Some(place) = pending.pop() {
        order.push((place, parents[place] as usize));
        pending.extend(next_sibling[place].into_iter().chain(first_child[place]));
    }
    order
}

impl Flat {
    /// The node with this source.
    pub fn node(&self, source: EntityUuid) -> Option<&EntityDetails> {
        Some(&self.nodes[self.places.get(&source)?.0 as usize])
    }

    /// The place in [`Self::nodes`] of the node with this source.
    pub fn place(&self, source: EntityUuid) -> Option<usize> {
        Some(self.places.get(&source)?.0 as usize)
    }

    /// The place among the prefab's own nodes of the one that a source is, or is nested in.
    pub fn origin(&self, source: EntityUuid) -> Option<usize> {
        Some(self.places.get(&source)?.1 as usize)
    }

    /// For the instance with this root.
    pub fn mapping(&self, root: EntityUuid, salt: Salt) -> Mapping<'_> {
        Mapping {
            flat: self,
            root,
            salt,
        }
    }

    /// Whether what an override is about has left the prefab. `has` tells whether the same instance
    /// has an override.
    pub fn is_orphaned(&self, found: &Override, has: impl Fn(OverrideKey) -> bool) -> bool {
        let Some(node) = self.node(found.key.source) else {
            return true;
        };
        match found.key.property {
            Property::Parent => found
                .value
                .entities()
                .any(|parent| self.node(parent).is_none()),
            Property::Field(id, _) => {
                let property = Property::Component(id);
                node.component(id).is_none()
                    && !has(OverrideKey {
                        property,
                        ..found.key
                    })
            }
            Property::Removed | Property::Name | Property::Component(_) => false,
        }
    }
}

/// The uuids of one instance.
#[derive(Clone, Copy)]
pub struct Mapping<'a> {
    /// Its prefab.
    pub flat: &'a Flat,
    /// Its root.
    pub root: EntityUuid,
    /// Its salt.
    pub salt: Salt,
}

impl Mapping<'_> {
    /// The uuid of a source's entity, whether or not the prefab has that source.
    #[inline]
    pub fn uuid(&self, source: EntityUuid) -> EntityUuid {
        if source == Prefab::ROOT {
            self.root
        } else {
            self.salt.part_of(source)
        }
    }

    /// The uuid of a source's entity, if the prefab has it.
    pub fn entity(&self, source: EntityUuid) -> Option<EntityUuid> {
        self.flat.node(source).map(|_| self.uuid(source))
    }

    /// An entity's source, if the prefab has it.
    pub fn source(&self, entity: EntityUuid) -> Option<EntityUuid> {
        if entity == self.root {
            return Some(Prefab::ROOT);
        }
        Some(self.salt.source_of(entity))
            .filter(|source| *source != Prefab::ROOT && self.flat.node(*source).is_some())
    }

    /// The instance's entities in tree order. `overrides` are sorted by key.
    pub fn expand(&self, overrides: &[Override]) -> Vec<EntityDetails> {
        let (nodes, places) = (&self.flat.nodes, &self.flat.places);
        let place_of = |source| places.get(&source).map(|(place, _)| *place);
        let own_parent = |place: usize| nodes[place].parent.and_then(place_of).unwrap_or(0);
        let (mut parents, mut removed) = (
            Vec::from_iter((0..nodes.len()).map(own_parent)),
            HashSet::default(),
        );
        for Override { key, value } in overrides
            .iter()
            .filter(|found| found.key.property.is_structural())
        {
            match (place_of(key.source), value.entities().next().map(place_of)) {
                (Some(place), None) => removed.extend([place as usize]),
                (Some(place @ 1..), Some(Some(parent))) => parents[place as usize] = parent,
                _ => {}
            }
        }
        let order = tree_order(parents, own_parent, |place| removed.contains(&place));
        let entity = |(place, parent): (usize, usize)| {
            let node = &nodes[place];
            let own = &overrides[overrides.partition_point(|found| found.key.source < node.uuid)..];
            let own = &own[..own.partition_point(|found| found.key.source == node.uuid)];
            let parent = (place > 0).then(|| self.uuid(nodes[parent].uuid));
            EntityDetails {
                parent,
                ..self.expand_one(node, own)
            }
        };
        order.into_iter().map(entity).collect()
    }

    /// One node with its own overrides, which are sorted by key. Its parent is the prefab's.
    pub fn expand_one<'o>(
        &self,
        node: &EntityDetails,
        overrides: impl IntoIterator<Item = &'o Override>,
    ) -> EntityDetails {
        let (mut entity, mut yielding) = (node.clone(), None);
        for found in overrides {
            entity.set(found.key.property, &found.value);
            // An override beats the prefab. Of two, the outer cone's stands.
            yielding = match found.key.property {
                INNER => yielding.or(Some(OUTER)),
                OUTER => Some(INNER),
                _ => yielding,
            };
        }
        if let Some(cone) = yielding {
            entity.uncross_cones(cone);
        }
        entity.rebase(self.salt, &|source| self.entity(source));
        entity.add_needed_transform();
        entity
    }
}

impl EntityDetails {
    /// Writes a name, a component's presence or a field.
    pub(super) fn set(&mut self, property: Property, value: &PropertyValue) {
        let place = |id| {
            self.components
                .binary_search_by_key(&id, |data| data.type_id)
        };
        match (property, value, property.component().map(place)) {
            (Property::Name, PropertyValue::Text(name), _) => self.name.clone_from(name),
            (Property::Component(type_id), PropertyValue::Bool(true), Some(Err(place))) => {
                let fields = Vec::new();
                self.components
                    .insert(place, ComponentData { type_id, fields });
            }
            (Property::Component(_), PropertyValue::Bool(false), Some(Ok(place))) => {
                drop(self.components.remove(place))
            }
            (Property::Field(_, field), value, Some(Ok(place))) => {
                self.components[place].fields.push((field, value.clone()));
                self.components[place].normalize();
            }
            _ => {}
        }
    }

    pub(super) fn add_needed_transform(&mut self) {
        let is_spatial = |data: &ComponentData| {
            !data.type_id.is_custom()
                && registry()
                    .get(data.type_id)
                    .is_some_and(|info| info.is_spatial_payload())
        };
        if self.component(Transform::TYPE).is_none() && self.components.iter().any(is_spatial) {
            self.components.insert(0, Transform::default().to_data());
        }
    }

    /// Takes what is a root's own: its name, parent, pose, layer and instance.
    #[doc(hidden)]
    pub fn take_own_from(&mut self, root: &Self) {
        self.name.clone_from(&root.name);
        self.parent = root.parent;
        self.components.retain(|data| !Instance::owns(data.type_id));
        (self.components).extend(
            root.components
                .iter()
                .filter(|data| Instance::owns(data.type_id))
                .cloned(),
        );
        self.components.sort_by_key(|data| data.type_id);
        self.add_needed_transform();
    }
}

impl Instance {
    /// Whether a root's component is its own, and no concern of its prefab.
    pub fn owns(component: crate::TypeId) -> bool {
        matches!(component, Transform::TYPE | Layer::TYPE | INSTANCE)
    }
}
