mod effort;
mod moves;
mod search;

use std::num::NonZeroU32;

use foldhash::{HashMap, HashSet};
use jarvig_protocol::{Class, EntityUuid, FrameId, OrderKey, OutlineDelta, SlotId, limits};

use super::OutlinerNodeId::{Entity, WorldRoot};
use super::rows::Row;
use super::tree::Tree;
use super::*;

fn uuid(number: u64) -> EntityUuid {
    EntityUuid::from_random_bits(number.into())
}

/// A row named after its number, which is also its place in order. Parent 0 is World.
fn row(number: u64, parent: u64) -> EntityOutlineInfo {
    EntityOutlineInfo {
        uuid: uuid(number),
        name: number.to_string().into(),
        parent: (parent != 0).then(|| uuid(parent)),
        order: OrderKey::last(number),
        class: None,
        frame: FrameId::new(0, NonZeroU32::MIN),
        is_part: false,
    }
}

fn mesh(number: u64, parent: u64) -> EntityOutlineInfo {
    EntityOutlineInfo {
        class: Some(Class::Mesh),
        ..row(number, parent)
    }
}

fn delta(removed: &[u64], rows: impl IntoIterator<Item = EntityOutlineInfo>) -> OutlineDelta {
    let mut delta = OutlineDelta::default();
    delta.removed.extend(removed.iter().copied().map(uuid));
    delta.rows.extend(rows);
    delta
}

fn model(rows: impl IntoIterator<Item = EntityOutlineInfo>) -> WorldOutlinerModel {
    let mut model = WorldOutlinerModel::default();
    model.adopt(Tree::new(rows.into_iter().collect()), |_| false);
    model
}

/// The visible rows, with a dot for each level.
fn drawn(model: &WorldOutlinerModel) -> String {
    let line = |row: Row<'_>| ".".repeat(row.depth) + row.label;
    model.rows_from(0).map(line).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_root_is_world_and_no_entity() {
    let model = model([row(1, 0)]);
    let root = model.rows_from(0).next().unwrap();
    assert_eq!((root.id, root.label), (WorldRoot, "World"));
    assert_eq!((model.row_count(), model.entity_count()), (2, 1));
}

#[test]
fn siblings_stand_in_insertion_order_however_their_rows_arrive() {
    let model = model([row(10, 0), row(3, 9), row(2, 9), row(9, 0), row(1, 0)]);
    assert_eq!(drawn(&model), "World .1 .9 ..2 ..3 .10");
}

#[test]
fn rows_are_keyed_by_uuid_so_names_may_repeat_or_be_empty() {
    let named = |number, name: &str| EntityOutlineInfo {
        name: name.into(),
        ..row(number, 0)
    };
    let mut model = model([named(1, "Lamp"), named(2, "Lamp"), named(3, "")]);
    assert_eq!(drawn(&model), "World .Lamp .Lamp .Unnamed");
    model.apply(delta(&[], [named(2, "Torch")]), |_| false);
    assert_eq!(drawn(&model), "World .Lamp .Torch .Unnamed");
}

#[test]
fn children_of_a_deleted_entity_show_under_world() {
    let mut model = model([row(1, 0), row(2, 1), row(3, 2), row(4, 3)]);
    model.apply(delta(&[2], [row(3, 0)]), |_| false);
    assert_eq!(drawn(&model), "World .1 .3 ..4");
}

#[test]
fn the_topmost_of_some_entities_are_those_with_none_of_them_above() {
    let model = model(
        [(1, 0), (2, 1), (3, 2), (4, 1), (5, 4), (6, 0), (7, 6)]
            .map(|(own, parent)| row(own, parent)),
    );
    let chosen = [2, 3, 5, 6, 7].map(uuid);
    let topmost = model.topmost_of(|entity| chosen.contains(&entity));
    assert_eq!(
        Vec::from_iter(topmost.map(|row| row.uuid)),
        [2, 5, 6].map(uuid)
    );
}

#[test]
fn a_parent_and_its_child_may_swap_in_one_delta() {
    let mut model = model([row(1, 0), row(2, 1), row(3, 2)]);
    model.apply(delta(&[], [row(1, 2), row(2, 0)]), |_| false);
    assert_eq!(drawn(&model), "World .2 ..1 ..3");
}

#[test]
fn expansion_and_caret_outlive_a_rebuild() {
    let mut model = model([row(1, 0), row(2, 1), row(3, 0)]);
    model.set_expanded(Entity(uuid(1)), false);
    model.set_caret(Entity(uuid(1)));
    let rows = [row(1, 0), row(2, 1), row(4, 0), row(5, 4)];
    model.rebuild(delta(&[], rows.clone()), |_| false);
    assert_eq!(drawn(&model), "World .1 .4 ..5");
    assert_eq!(model.caret(), Some(Entity(uuid(1))));

    model.set_expanded(WorldRoot, false);
    model.rebuild(delta(&[], rows), |_| false);
    assert_eq!(drawn(&model), "World");
}

#[test]
fn a_caret_whose_entity_is_gone_is_cleared_not_moved() {
    let mut model = model([row(1, 0), row(2, 0)]);
    model.set_caret(Entity(uuid(1)));
    model.apply(delta(&[1], [row(3, 0)]), |_| false);
    assert_eq!(model.caret(), None);
}

#[test]
fn new_rows_start_expanded_but_an_imported_models_root_collapsed() {
    let imported = |row: &EntityOutlineInfo| row.uuid != uuid(6);
    let mut model = model([mesh(1, 0)]);
    model.apply(delta(&[], [row(2, 0), row(3, 2), mesh(4, 3)]), imported);
    // A group of built-in meshes, and a new folder around an older model.
    model.apply(delta(&[], [row(5, 0), mesh(6, 5)]), imported);
    model.apply(delta(&[], [row(7, 0), mesh(1, 7)]), imported);
    assert_eq!(drawn(&model), "World .2 .5 ..6 .7 ..1");

    let mut joiner = WorldOutlinerModel::default();
    joiner.adopt(Tree::new(model.entities().cloned().collect()), imported);
    assert_eq!(drawn(&joiner), drawn(&model));

    model.set_expanded(Entity(uuid(2)), true);
    model.rebuild(delta(&[], joiner.entities().cloned()), imported);
    assert_eq!(drawn(&model), "World .2 ..3 ...4 .5 ..6 .7 ..1");
}

#[test]
fn a_refresh_leaves_the_rows_in_sight_where_they_are() {
    let mut model = model((1..100).map(|number| row(number, 0)));
    model.set_page(10.0);
    model.scroll_by(50.5);
    let top = |model: &WorldOutlinerModel| {
        let row = model.rows_from(model.scroll() as usize).next().unwrap();
        (row.label.to_owned(), model.scroll().fract())
    };
    model.apply(delta(&[3], [row(100, 1), row(101, 1), row(102, 1)]), |_| {
        false
    });
    assert_eq!(top(&model), ("50".into(), 0.5));
    // The view does not follow a row that a colleague moves away.
    model.apply(delta(&[], [row(50, 90)]), |_| false);
    assert_eq!(top(&model), ("49".into(), 0.5));
}

#[test]
fn revealing_an_entity_opens_its_ancestors_and_scrolls_to_it() {
    let mut model = model((1..100).map(|n| row(n, 0)).chain([row(100, 60)]));
    model.set_page(10.0);
    model.set_expanded(Entity(uuid(60)), false);
    model.reveal(uuid(100));
    let mut in_sight = model.rows_from(model.scroll() as usize).take(10);
    assert!(in_sight.any(|row| row.label == "100"));
}

#[test]
fn rows_that_make_no_tree_cause_no_hang() {
    let model = model([row(1, 2), row(2, 1), row(3, 77), row(4, 0)]);
    assert_eq!(drawn(&model), "World .4");
    assert!(model.subtree(uuid(1)).count() <= limits::HIERARCHY_DEPTH + 1);
}

#[test]
fn a_child_that_outlives_its_parent_does_not_pass_to_the_next_new_row() {
    let mut model = model([row(1, 0), row(2, 1)]);
    model.apply(delta(&[1], []), |_| false);
    model.apply(delta(&[], [row(3, 0)]), |_| false);
    assert_eq!(drawn(&model), "World .3");
    assert_eq!(model.lineage(uuid(2)).count(), 1);
}

#[test]
fn siblings_keep_their_order_as_pages_split_and_empty() {
    let (mut random, mut model) = (fastrand::Rng::with_seed(1), model([]));
    let mut present = std::collections::BTreeSet::new();
    // Downwards, so that each is the first; then at random; then ever fewer.
    let descending = (1..=5000).rev().map(|it| (it * 2, true));
    let scattered: Vec<_> = (0..60_000)
        .map(|it| (random.u64(1..=10_000), it < 9000))
        .collect();
    for (step, (number, comes)) in descending.chain(scattered).enumerate() {
        let change = match comes {
            true => present.insert(number).then(|| delta(&[], [row(number, 0)])),
            false => present.remove(&number).then(|| delta(&[number], [])),
        };
        model.apply(change.unwrap_or_default(), |_| false);
        if step % 8000 == 0 {
            let listed = model.entities().map(|it| it.uuid);
            assert!(listed.eq(present.iter().copied().map(uuid)), "{step}");
            let places = present.iter().map(|it| model.index_of(Entity(uuid(*it))));
            assert!(places.eq((1..=present.len()).map(Some)), "{step}");
        }
    }
}

#[test]
fn row_numbers_agree_with_a_plain_walk_after_many_edits() {
    let mut seed = 7u64;
    let mut random = |below: u64| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1);
        (seed >> 33) % below
    };
    // Enough under World for three levels of pages. Parents have lower numbers, so there is no cycle.
    let mut model = model((1..=5000).map(|number| row(number, 0)));
    let mut parents: HashMap<u64, u64> = (1..=5000).map(|number| (number, 0)).collect();
    let mut collapsed = HashSet::default();
    for _ in 0..1500 {
        let (target, other) = (1 + random(5000), random(60));
        let parent = Some(other).filter(|it| *it < target && parents.contains_key(it));
        match random(4) {
            0 if parents.remove(&other).is_some() => {
                collapsed.remove(&other);
                let orphans = parents.iter_mut().filter(|(_, parent)| **parent == other);
                let rows = orphans.map(|(&number, parent)| {
                    *parent = 0;
                    row(number, 0)
                });
                model.apply(delta(&[other], rows), |_| false);
            }
            1 if other % 3 == 0 && parents.contains_key(&other) => {
                model.set_expanded(Entity(uuid(other)), false);
                collapsed.insert(other);
            }
            choice => {
                let (target, parent) = match choice {
                    0 if other > 0 => (other, 0),
                    _ => (target, parent.unwrap_or(0)),
                };
                parents.insert(target, parent);
                model.apply(delta(&[], [row(target, parent)]), |_| false);
            }
        }
    }

    let (mut expected, mut stack) = (Vec::new(), vec![0]);
    while let Some(number) = stack.pop() {
        expected.push(if number == 0 {
            WorldRoot
        } else {
            Entity(uuid(number))
        });
        if number < 60 && !collapsed.contains(&number) {
            stack.extend(
                (1..=5000)
                    .rev()
                    .filter(|it| parents.get(it) == Some(&number)),
            );
        }
    }
    assert_eq!(model.row_count(), expected.len());
    for (index, &id) in expected.iter().enumerate() {
        assert_eq!(model.index_of(id), Some(index));
        let found: Vec<_> = model.rows_from(index).take(3).map(|row| row.id).collect();
        assert_eq!(found, expected[index..expected.len().min(index + 3)]);
    }
}
