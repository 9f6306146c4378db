//! The three-way merge of a prefab, by which an undo keeps what others have done to it since.

use std::hash::Hash;

use foldhash::{HashMap, HashSet};

use super::Prefab;
use crate::types::merge;
use crate::{ComponentData, EntityDetails, or_unnamed};

impl Prefab {
    /// Makes those changes from `base` to `wanted` that nobody has made differently here, and names
    /// the nodes that somebody has.
    pub fn merge(&mut self, base: &Self, wanted: &Self) -> Vec<String> {
        let conflicts = merge_lists(
            &mut self.nodes,
            [&base.nodes, &wanted.nodes],
            |node| node.uuid,
            merge_node,
        );
        conflicts
            .iter()
            .map(|node| or_unnamed(&node.name).to_owned())
            .collect()
    }
}

fn merge_node(now: &mut EntityDetails, base: &EntityDetails, wanted: &EntityDetails) -> bool {
    let sides = [&base.components[..], &wanted.components];
    let conflicts = merge_lists(
        &mut now.components,
        sides,
        |data| data.type_id,
        merge_component,
    );
    now.components.sort_by_key(|data| data.type_id);
    now.add_needed_transform();
    conflicts.is_empty()
        & merge(&mut now.name, &base.name, &wanted.name)
        & merge(&mut now.parent, &base.parent, &wanted.parent)
}

fn merge_component(now: &mut ComponentData, base: &ComponentData, wanted: &ComponentData) -> bool {
    if let (Some(now), Some(base), Some(wanted)) =
        (now.instance_mut(), base.instance(), wanted.instance())
    {
        let sides = [&base.overrides[..], &wanted.overrides];
        let conflicts = merge_lists(&mut now.overrides, sides, |found| found.key, merge);
        now.overrides.sort_by_key(|found| found.key);
        return conflicts.is_empty() & merge(&mut now.prefab, &base.prefab, &wanted.prefab);
    }
    let unmerged = now.clone();
    let conflicts = merge_lists(
        &mut now.fields,
        [&base.fields, &wanted.fields],
        |(id, _)| *id,
        merge,
    );
    now.normalize();
    if now.crossed_cones().is_some() {
        *now = unmerged;
        return false;
    }
    conflicts.is_empty()
}

/// Merges lists of things with keys, and gives those that have a conflict. `inner` merges a thing
/// that both sides have changed.
fn merge_lists<'a, T: Clone + PartialEq, K: Copy + Eq + Hash>(
    now: &mut Vec<T>,
    [base, wanted]: [&'a [T]; 2],
    key: impl Fn(&T) -> K,
    inner: impl Fn(&mut T, &T, &T) -> bool,
) -> Vec<&'a T> {
    let [before, after] =
        [base, wanted].map(|list| HashMap::from_iter(list.iter().map(|item| (key(item), item))));
    let present: Vec<K> = now.iter().map(&key).collect();
    let mut items: HashMap<K, T> = now.drain(..).map(|item| (key(&item), item)).collect();
    let kept = base.iter().map(&key).filter(|key| items.contains_key(key));
    let is_reordered = !kept.eq(present
        .iter()
        .copied()
        .filter(|key| before.contains_key(key)));
    let mut orders = [wanted.iter().map(&key).collect(), present];
    orders.rotate_left(usize::from(is_reordered));
    let (mut seen, mut conflicts) = (HashSet::default(), Vec::new());
    for key in orders.into_iter().flatten().filter(|key| seen.insert(*key)) {
        let (mut item, base, wanted) = (
            items.remove(&key),
            before.get(&key).copied(),
            after.get(&key).copied(),
        );
        let merges = match (&mut item, base, wanted) {
            (item, ..) if base == wanted || item.as_ref() == wanted => true,
            (item, ..) if item.as_ref() == base => {
                *item = wanted.cloned();
                true
            }
            (Some(item), Some(base), Some(wanted)) => inner(item, base, wanted),
            _ => false,
        };
        conflicts.extend(base.or(wanted).filter(|_| !merges));
        now.extend(item);
    }
    conflicts
}
