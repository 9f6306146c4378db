//! Putting entities in tree order, however a person or a merge has listed them.

use foldhash::HashMap;
use jarvig_protocol::EntityDetails;

use crate::report::{Result, quoted, refuse};

/// Each entity is followed by its descendants, and siblings stay in the order given.
pub fn in_tree_order(entities: Vec<EntityDetails>) -> Result<Vec<EntityDetails>> {
    let title = |index: usize| {
        let EntityDetails { name, uuid, .. } = &entities[index];
        format!("entity {} ({uuid})", quoted(name))
    };
    let mut indices = HashMap::default();
    for (index, entity) in entities.iter().enumerate() {
        if indices.insert(entity.uuid, index).is_some() {
            refuse!("{} is in the level twice", title(index));
        }
    }

    // World comes after the last entity.
    let world = entities.len();
    let (mut parents, mut next_sibling) = (vec![world; world], vec![None; world]);
    let mut first_child = vec![None; world + 1];
    for (index, entity) in entities.iter().enumerate().rev() {
        if let Some(parent) = entity.parent {
            let Some(&found) = indices.get(&parent) else {
                refuse!("{}: its parent {parent} is not in the level", title(index));
            };
            parents[index] = found;
        }
        next_sibling[index] = first_child[parents[index]].replace(index);
    }

    let (mut order, mut is_reached) = (Vec::with_capacity(world), vec![false; world]);
    let mut pending = Vec::from_iter(first_child[world]);
    while let Some(index) = pending.pop() {
        order.push(index);
        is_reached[index] = true;
        pending.extend(next_sibling[index].into_iter().chain(first_child[index]));
    }
    if let Some(stray) = is_reached.iter().position(|reached| !reached) {
        let in_cycle = (0..world).fold(stray, |index, _| parents[index]);
        refuse!("{} is its own ancestor", title(in_cycle));
    }
    if order.is_sorted() {
        return Ok(entities);
    }
    let mut entities: Vec<_> = entities.into_iter().map(Some).collect();
    let take = |index: usize| entities[index].take();
    Ok(order.into_iter().filter_map(take).collect())
}
