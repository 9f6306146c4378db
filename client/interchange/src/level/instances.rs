//! Level text holds an instance as its root and its overrides. Its parts are worked out on reading.

use foldhash::{HashMap, HashSet};
use jarvig_protocol::prefab::{Expander, PART, Property};
use jarvig_protocol::{Asset, ComponentData, EntityDetails, EntityUuid, limits};

use crate::report::{At, ImportError, Result, quoted, refuse};

/// Puts each root's parts after it. `order` lists the siblings that stand in another order than
/// [usual](unusual_order).
pub fn expand(
    entities: Vec<EntityDetails>,
    assets: &[Asset],
    order: &[EntityUuid],
) -> Result<Vec<EntityDetails>> {
    let assets: HashMap<_, _> = assets.iter().map(|asset| (asset.uuid, asset)).collect();
    let (find, mut expander) = (|uuid| assets.get(&uuid).copied(), Expander::default());
    let (mut count, mut bytes) = (entities.len(), 0u64);
    for (root, instance) in entities
        .iter()
        .filter_map(|root| Some((root, root.instance()?)))
    {
        let size = (expander.count(instance.prefab, &find))
            .and_then(|count| Ok((count, expander.bytes(instance.prefab, &find)?)))
            .map_err(|refusal| ImportError::new(refusal.message));
        let size = size.at(format_args!(
            "entity {} ({})",
            quoted(&root.name),
            root.uuid
        ))?;
        (count, bytes) = (count + size.0 - 1, bytes + size.1 as u64);
        if count > limits::ENTITIES {
            refuse!(limit: "its prefabs would expand to over {} entities", limits::ENTITIES);
        }
        // No server would decode more.
        if bytes > limits::DECODED_UPLOAD_BYTES as u64 {
            let limit = limits::DECODED_UPLOAD_BYTES >> 20;
            refuse!(limit: "its prefabs would expand to over {limit} MiB");
        }
    }
    if entities.iter().all(|entity| entity.instance().is_none()) {
        return Ok(entities);
    }
    let mut all = Vec::with_capacity(count);
    for mut root in entities {
        root.components.sort_by_key(|data| data.type_id);
        let Some(instance) = root.instance() else {
            all.push(root);
            continue;
        };
        if root
            .components
            .iter()
            .any(|data| !jarvig_protocol::prefab::Instance::owns(data.type_id))
        {
            let name = quoted(&root.name);
            refuse!(
                "entity {name} ({}): beside its Transform and Layer, an instance's components are overrides",
                root.uuid
            );
        }
        let flat = expander
            .flatten(instance.prefab, &find)
            .map_err(|refusal| ImportError::new(refusal.message))?;
        let mut members = flat
            .mapping(root.uuid, instance.salt)
            .expand(&instance.overrides);
        members[0].take_own_from(&root);
        for part in &mut members[1..] {
            let place = part.components.partition_point(|data| data.type_id < PART);
            part.components.insert(place, ComponentData::part());
        }
        all.append(&mut members);
    }
    let ranks: HashMap<_, _> = order.iter().zip(0usize..).collect();
    let (listed, mut others): (Vec<_>, Vec<_>) = all
        .into_iter()
        .partition(|entity| ranks.contains_key(&entity.uuid));
    let first = others.len();
    others.extend(listed);
    others[first..].sort_by_key(|entity| ranks[&entity.uuid]);
    Ok(others)
}

/// The children of each entity under which a part has been moved, or another child stands before a
/// part. `entities` are in tree order.
pub fn unusual_order(entities: &[EntityDetails]) -> Vec<EntityUuid> {
    let mut moved = HashSet::default();
    for instance in entities.iter().filter_map(EntityDetails::instance) {
        let overrides = instance
            .overrides
            .iter()
            .filter(|found| found.key.property == Property::Parent);
        moved.extend(overrides.map(|found| instance.salt.part_of(found.key.source)));
    }
    let has_parts: HashSet<_> = entities
        .iter()
        .filter(|entity| entity.is_part())
        .map(|part| part.parent)
        .collect();
    let children = || {
        entities
            .iter()
            .filter(|entity| has_parts.contains(&entity.parent))
    };
    let (mut has_added, mut unusual) = (HashSet::default(), HashSet::default());
    for child in children() {
        if !child.is_part() {
            has_added.insert(child.parent);
        } else if has_added.contains(&child.parent) || moved.contains(&child.uuid) {
            unusual.insert(child.parent);
        }
    }
    (children()
        .filter(|child| unusual.contains(&child.parent))
        .map(|child| child.uuid))
    .collect()
}
