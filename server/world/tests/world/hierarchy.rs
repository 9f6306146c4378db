//! Parents, order, names and their limits.

use jarvig_protocol::ErrorKind::{InvalidOperation, LimitExceeded, NotFound};
use jarvig_protocol::components::Transform;
use jarvig_protocol::limits::{HIERARCHY_DEPTH, NAME_BYTES};
use jarvig_protocol::{EntityUuid, OrderKey};

use crate::commands::*;
use crate::fixture::{Fixture, assert_mentions};

/// A folder and its children, which are not in alphabetical order.
fn family() -> (Fixture, Option<EntityUuid>, [EntityUuid; 3]) {
    let mut world = Fixture::empty();
    let folder = Some(world.spawn("Folder", None, &[]));
    let children = ["Zebra", "Ant", "Ant"].map(|name| world.spawn(name, folder, &[]));
    (world, folder, children)
}

fn key(world: &Fixture, entity: EntityUuid) -> OrderKey {
    world.replica.rows[&entity].order.clone()
}

#[test]
fn siblings_stand_in_insertion_order_whatever_slots_they_take() {
    let (mut world, folder, [a, b, c]) = family();
    assert_eq!(world.children(folder), [a, b, c]);
    world.run([destroy(a)]);
    let d = world.spawn("In the first one's slot", folder, &[]);
    assert_eq!(world.children(folder), [b, c, d]);
}

#[test]
fn an_entity_that_leaves_and_returns_takes_its_old_place() {
    let (mut world, folder, [a, b, c]) = family();
    let old = key(&world, b);
    world.run([reparent(b, None)]);
    assert_eq!((world.children(folder), key(&world, b)), (vec![a, c], old));
    world.run([reparent(b, folder)]);
    assert_eq!(world.children(folder), [a, b, c]);
}

#[test]
fn reordering_changes_one_key_and_renumbers_no_other() {
    let (mut world, folder, [a, b, c]) = family();
    let outsider = world.spawn("Outsider", None, &[]);
    let keys = [a, b].map(|entity| key(&world, entity));
    world.run([put_before(c, folder, a)]);
    assert_eq!(world.update.outline.len(), 1);
    world.run([put_before(outsider, folder, b)]);
    assert_eq!(world.children(folder), [c, a, outsider, b]);
    assert_eq!([a, b].map(|entity| key(&world, entity)), keys);
}

#[test]
fn there_is_always_room_between_two_siblings() {
    let (mut world, folder, [a, mut b, mut c]) = family();
    // Each round halves the gap after the first child; one digit has room for 64.
    for _ in 0..200 {
        world.run([put_before(c, folder, b)]);
        assert_eq!(world.children(folder), [a, c, b]);
        (b, c) = (c, b);
    }
}

#[test]
fn order_outlasts_a_restart_and_new_entities_still_come_last() {
    let (mut world, folder, [a, b, c]) = family();
    world.run([put_before(c, folder, b)]);
    for mut loaded in [world.replayed(), world.restored()] {
        let d = loaded.spawn("New", folder, &[]);
        assert_eq!(loaded.children(folder), [a, c, b, d]);
    }
}

#[test]
fn before_must_name_a_child_of_the_new_parent() {
    let (mut world, folder, [a, b, _]) = family();
    let message = world.refuse(InvalidOperation, [put_before(a, None, b)]);
    assert_mentions(&message, &["Zebra", "Ant", "another parent"]);
    world.refuse(NotFound, [put_before(a, folder, EntityUuid::random())]);
}

#[test]
fn a_cycle_is_refused() {
    let mut world = Fixture::empty();
    let chain = world.chain(3, &Transform::default());
    for &parent in &chain {
        let message = world.refuse(InvalidOperation, [reparent(chain[0], Some(parent))]);
        assert_mentions(&message, &[&chain[0].to_string(), "cycle"]);
    }
    let (a, b) = (chain[0], world.spawn("Other", None, &[]));
    world.refuse(
        InvalidOperation,
        [reparent(a, Some(b)), reparent(b, Some(a))],
    );
}

#[test]
fn a_new_entity_cannot_be_its_own_parent() {
    let uuid = EntityUuid::random();
    let message =
        Fixture::empty().refuse(InvalidOperation, [create(uuid, "Loop", Some(uuid), &[])]);
    assert_mentions(&message, &["Loop", "cycle"]);
}

#[test]
fn a_name_may_have_1024_bytes_and_no_more() {
    let mut world = Fixture::empty();
    let longest = "é".repeat(NAME_BYTES / 2);
    let entity = world.spawn(&longest, None, &[]);
    world.run([rename(entity, "")]);
    world.run([rename(entity, &longest)]);
    assert_eq!(*world.replica.rows[&entity].name, longest);

    let over = longest + "x";
    for command in [
        rename(entity, &over),
        create(EntityUuid::random(), &over, None, &[]),
    ] {
        assert_mentions(
            &world.refuse(LimitExceeded, [command]),
            &["1025 bytes", "limit is 1024"],
        );
    }
}

#[test]
fn entities_may_be_created_1024_levels_deep_and_no_deeper() {
    let mut world = Fixture::empty();
    let chain = world.chain(HIERARCHY_DEPTH, &Transform::at([1.0, 0.0, 0.0]));
    let deepest = chain[HIERARCHY_DEPTH - 1];
    assert_eq!(world.replica.pose(deepest).translation.x, 1024.0);

    let too_deep = create(EntityUuid::random(), "Too deep", Some(deepest), &[]);
    assert_mentions(
        &world.refuse(LimitExceeded, [too_deep]),
        &["Too deep", "limit of 1024"],
    );
}

#[test]
fn the_deepest_hierarchy_can_be_copied_stored_and_destroyed() {
    let mut world = Fixture::empty();
    let top = world.chain(HIERARCHY_DEPTH, &Transform::default())[0];
    let copies = world.run([duplicate_trees(&[top])]).created;
    assert_eq!(copies.len(), HIERARCHY_DEPTH);
    assert_eq!(
        world.restored().census().lasting(),
        world.census().lasting()
    );
    world.run([destroy_trees(&[top, copies[0]])]);
    assert_eq!(world.world().entity_count(), 1);
}

#[test]
fn reparenting_counts_the_levels_below_the_entity() {
    let mut world = Fixture::empty();
    let trunk = world.chain(HIERARCHY_DEPTH - 2, &Transform::default());
    let branch = world.chain(3, &Transform::default());
    let [.., next_to_last, last] = trunk[..] else {
        panic!()
    };
    world.refuse(LimitExceeded, [reparent(branch[0], Some(last))]);
    world.run([reparent(branch[0], Some(next_to_last))]);

    // What counts is how tall the branch is now, not how tall it has been.
    world.run([destroy(branch[2]), reparent(branch[0], Some(last))]);
}

#[test]
fn levels_that_a_refused_request_removed_still_count() {
    let mut world = Fixture::empty();
    let last = world
        .chain(HIERARCHY_DEPTH - 2, &Transform::default())
        .pop();
    let branch = world.chain(3, &Transform::default());
    world.refuse(NotFound, [destroy_trees(&branch), destroy(branch[0])]);
    world.refuse(LimitExceeded, [reparent(branch[0], last)]);
}
