//! Prefabs, their instances and overrides. Entity 0 is the prefab's uuid, and 9 that of a second.

use jarvig_protocol::json::{components_to_json, instance_report_to_json};
use jarvig_protocol::wire::{Query, QueryResult};
use jarvig_protocol::{EntityUuid, ErrorKind};
use serde_json::{Value, json};

use super::fixture::ops::{destroy, folder, lamp, rename, reparent, set};
use super::fixture::{Fixture, ONE, TWO, uuid};

pub(super) fn place(n: u32, prefab: &str) -> Value {
    json!({"op": "PlacePrefab", "uuid": format!("@{n}"), "prefab": prefab, "name": n.to_string(), "position": [0, n, 0]})
}

pub(super) fn on(op: &str, n: u32) -> Value {
    json!({"op": op, "target": format!("@{n}")})
}

/// Instances 1 and 4 of a prefab, the first as `1(2(3))`.
pub(super) fn torches() -> Fixture {
    let mut world = Fixture::new();
    let prefab = json!({"op": "CreatePrefab", "uuid": "@0", "name": "Torch", "from": "@1"});
    world.run(
        ONE,
        json!([
            lamp(1, None),
            lamp(2, Some(1)),
            lamp(3, Some(2)),
            prefab,
            place(4, "@0")
        ]),
    );
    assert_eq!(world.tree(), "1(2(3)) 4(2(3))");
    world
}

/// The first descendant of entity `n` with this name.
pub(super) fn part(world: &Fixture, n: u32, name: &str) -> EntityUuid {
    let (world, trees) = (world.world(), world.world().trees(&[uuid(n)]).unwrap());
    let mut uuids = trees
        .into_iter()
        .skip(1)
        .filter_map(|(handle, _)| world.registry().uuid(handle));
    uuids.find(|uuid| world.name(*uuid) == Some(name)).unwrap()
}

pub(super) fn aimed(mut request: Value, target: EntityUuid) -> Value {
    request["target"] = target.to_string().into();
    request
}

pub(super) fn components(world: &Fixture, entity: EntityUuid) -> Value {
    components_to_json(
        world.world().types(),
        &world.world().details(entity).unwrap().components,
    )
}

pub(super) fn intensity(world: &Fixture, n: u32) -> Value {
    components(world, part(world, n, "2"))["PointLight"]["intensity"].take()
}

pub(super) fn overrides(world: &Fixture, n: u32) -> Vec<Value> {
    let report = world.world().instance_report(uuid(n)).unwrap().unwrap();
    let listed = instance_report_to_json(world.world().types(), &report)["overrides"].take();
    serde_json::from_value(listed).unwrap()
}

#[test]
fn an_edit_of_a_prefab_reaches_every_instance_and_an_override_beats_it_even_when_equal() {
    let mut world = torches();
    world.run(ONE, place(5, "@0"));
    world.run(
        TWO,
        aimed(set(2, "PointLight.intensity", 1), part(&world, 5, "2")),
    );
    assert_eq!(overrides(&world, 5)[0]["field"], "intensity");
    world.run(
        ONE,
        json!({"op": "Lock", "targets": ["@4", part(&world, 4, "2").to_string()]}),
    );
    world.run(
        ONE,
        json!([
            on("EditPrefab", 1),
            set(2, "PointLight.intensity", 7),
            lamp(6, Some(3))
        ]),
    );
    assert_eq!([1, 4, 5].map(|n| intensity(&world, n)), [7.0, 7.0, 1.0]);
    assert_eq!(world.tree(), "1(2(3(6))) 4(2(3(6))) 5(2(3(6)))");
    assert_eq!(
        (part(&world, 1, "6"), overrides(&world, 1)),
        (uuid(6), vec![])
    );
    let locked = aimed(set(2, "PointLight.range", 1), part(&world, 4, "2"));
    assert_eq!(
        world.attempt(TWO, locked).unwrap_err().kind,
        ErrorKind::Busy
    );

    world.run(TWO, place(7, "@0"));
    world.restart();
    assert_eq!(world.undo(ONE).warnings, [""; 0]);
    assert_eq!(world.tree(), "1(2(3)) 4(2(3)) 5(2(3)) 7(2(3))");
    assert_eq!(intensity(&world, 7), 1.0);
}

#[test]
fn two_users_who_edit_a_prefab_and_override_its_instance_each_undo_their_own() {
    let mut world = torches();
    let theirs = part(&world, 4, "2");
    world.run(
        ONE,
        json!([on("EditPrefab", 1), set(2, "PointLight.intensity", 7)]),
    );
    world.run(TWO, aimed(set(2, "PointLight.intensity", 9), theirs));
    world.run(
        TWO,
        json!([
            on("EditPrefab", 4),
            aimed(set(2, "PointLight.range", 3), theirs)
        ]),
    );
    assert_eq!(world.undo(ONE).warnings, [""; 0]);
    assert_eq!([1, 4].map(|n| intensity(&world, n)), [1.0, 9.0]);
    assert_eq!(world.components(2)["PointLight"]["range"], 3.0);
    assert_eq!(
        [world.undo(TWO).warnings, world.undo(TWO).warnings],
        [[""; 0]; 2]
    );
    assert_eq!(components(&world, theirs), world.components(2));
}

#[test]
fn overrides_are_applied_and_reverted_singly_or_all_at_once() {
    let mut world = torches();
    let tags = json!({"op": "AddComponent", "target": "@3", "component": "Tags", "fields": {"tags": ["hot"]}});
    world.run(
        ONE,
        json!([
            set(2, "PointLight.intensity", 7),
            set(1, "PointLight.range", 2),
            rename(3, "flame"),
            tags,
            lamp(5, Some(2))
        ]),
    );
    assert_eq!(overrides(&world, 1).len(), 6);
    world.run(
        ONE,
        json!({"op": "ApplyOverrides", "target": "@3", "kind": "name"}),
    );
    assert_eq!(world.tree(), "1(2(flame 5)) 4(2(flame))");
    world.run(ONE, json!({"op": "ResetProperty", "target": "@2", "component": "PointLight", "field": "intensity"}));
    assert_eq!(intensity(&world, 1), 1.0);
    world.run(ONE, on("RevertOverrides", 1));
    assert_eq!(
        (world.tree(), overrides(&world, 1)),
        ("1(2(flame)) 4(2(flame))".into(), vec![])
    );
    world.undo(ONE);
    world.run(ONE, on("ApplyOverrides", 1));
    assert_eq!(
        (world.tree(), overrides(&world, 1)),
        ("1(2(flame 5)) 4(2(flame 5))".into(), vec![])
    );
    assert_eq!(world.components(4)["PointLight"]["range"], 2.0);
    assert_eq!(
        components(&world, part(&world, 4, "flame"))["Tags"]["tags"],
        json!(["hot"])
    );
    assert_eq!(
        world.components(4)["Transform"]["position"],
        json!([0.0, 4.0, 0.0])
    );
}

#[test]
fn an_instance_is_duplicated_and_destroyed_whole() {
    let mut world = torches();
    world.run(
        ONE,
        json!([lamp(5, Some(2)), set(2, "PointLight.intensity", 7)]),
    );
    let copy = world.run(ONE, on("DuplicateEntity", 1)).created;
    assert_eq!(
        (copy.len(), components(&world, copy[1])),
        (3, world.components(2))
    );
    world.run(ONE, json!({"op": "DuplicateTree", "targets": ["@1"]}));
    assert_eq!(world.tree(), "1(2(3 5)) 4(2(3)) 1(2(3)) 1(2(3 5))");
    let before = world.hash();
    world.run(ONE, destroy(1));
    assert_eq!(world.tree(), "4(2(3)) 5 1(2(3)) 1(2(3 5))");
    assert_eq!((world.undo(ONE).warnings, world.hash()), (vec![], before));
}

#[test]
fn a_part_that_is_destroyed_or_moved_is_an_override() {
    let mut world = torches();
    world.run(ONE, destroy(2));
    assert_eq!(world.tree(), "1 3 4(2(3))");
    assert_eq!(
        world.components(3)["Transform"]["position"],
        json!([6.0, 0.0, 0.0])
    );
    assert_eq!(world.world().instance_report(uuid(3)), Ok(None));
    world.run(ONE, on("RevertOverrides", 1));
    assert_eq!(
        (world.tree(), part(&world, 1, "3")),
        ("1(2(3)) 4(2(3))".into(), uuid(3))
    );
    world.run(ONE, reparent(3, Some(1)));
    world.run(
        TWO,
        json!([
            on("EditPrefab", 4),
            aimed(rename(3, "flame"), part(&world, 4, "3"))
        ]),
    );
    assert_eq!(world.tree(), "1(2 flame) 4(2(flame))");
}

#[test]
fn an_override_whose_part_has_left_is_kept_and_listed() {
    let mut world = torches();
    let theirs = part(&world, 4, "3");
    world.run(TWO, json!([aimed(rename(3, "flame"), theirs), {"op": "CreateEntity", "name": "smoke", "parent": theirs.to_string()}]));
    world.run(ONE, json!([on("EditPrefab", 1), destroy(3)]));
    assert_eq!(world.tree(), "1(2) 4(2(smoke))");
    assert_eq!(overrides(&world, 4)[0]["orphaned"], true);
    let Ok(QueryResult::Problems(problems)) = world.read(ONE, Query::Problems) else {
        panic!()
    };
    assert_eq!(
        Vec::from_iter(problems.listed.iter().map(|problem| problem.entity)),
        [uuid(4)]
    );
    world.undo(ONE);
    assert_eq!(world.tree(), "1(2(3)) 4(2(flame(smoke)))");
}

#[test]
fn the_overrides_of_a_part_or_component_that_has_left_are_one_problem_with_one_fix() {
    let mut world = torches();
    let [two, three] = ["2", "3"].map(|name| part(&world, 4, name));
    world.run(
        TWO,
        json!([
            {"op": "DefineLayer", "name": "Props"},
            aimed(json!({"op": "SetLayer", "layer": "Props"}), three),
            aimed(rename(3, "flame"), three),
            aimed(rename(2, "kept"), two),
            aimed(set(2, "PointLight.intensity", 7), two),
            aimed(set(2, "PointLight.range", 7), two),
        ]),
    );
    let unlight = json!({"op": "RemoveComponent", "target": "@2", "component": "PointLight"});
    world.run(ONE, json!([on("EditPrefab", 1), destroy(3), unlight]));
    let Ok(QueryResult::Problems(problems)) = world.read(ONE, Query::Problems) else {
        panic!()
    };
    assert_eq!(problems.count, 2, "{problems:?}");
    let left = |world: &Fixture| overrides(world, 4).len();
    assert_eq!(left(&world), 6);
    for problem in problems.listed {
        let before = left(&world);
        world.execute(ONE, &problem.fix.unwrap().1).unwrap();
        let dropped = format!("has {} overrides", before - left(&world));
        assert!(problem.message.contains(&dropped), "{}", problem.message);
    }
    assert_eq!((left(&world), &*world.tree()), (1, "1(2) 4(kept)"));
}

#[test]
fn prefabs_nest_with_their_overrides_and_references_and_are_unpacked_one_level_at_a_time() {
    let mut world = torches();
    let link = json!({"op": "DefineType", "name": "Link", "fields": [{"name": "to", "type": "list", "of": "entity"}]});
    let add = json!({"op": "AddComponent", "target": "@3", "component": "Link", "fields": {"to": ["@1", "@2", "@5", "@4"]}});
    let room = json!({"op": "CreatePrefab", "uuid": "@9", "name": "Room", "from": "@5"});
    world.run(
        ONE,
        json!([
            link,
            folder(5, None),
            reparent(1, Some(5)),
            add,
            set(2, "PointLight.range", 3),
            room,
            place(6, "@9")
        ]),
    );
    world.run(
        ONE,
        json!([
            on("EditPrefab", 4),
            aimed(set(2, "PointLight.intensity", 7), part(&world, 4, "2"))
        ]),
    );
    assert_eq!(world.tree(), "4(2(3)) 5(1(2(3))) 6(1(2(3)))");
    let [torch, pole, flame] = ["1", "2", "3"].map(|name| part(&world, 6, name));
    let expected = json!([torch, pole, uuid(6), uuid(4)].map(|uuid| uuid.to_string()));
    assert_eq!(components(&world, flame)["Link"]["to"], expected);
    assert_eq!(
        (
            intensity(&world, 6),
            components(&world, pole)["PointLight"]["range"].take()
        ),
        (json!(7.0), json!(3.0))
    );

    world.run(
        ONE,
        json!([aimed(rename(3, "flame"), flame), on("UnpackPrefab", 6)]),
    );
    assert_eq!(
        world.world().instance_report(flame).unwrap().unwrap().root,
        torch
    );
    world.run(
        ONE,
        json!([
            on("EditPrefab", 4),
            aimed(set(2, "PointLight.intensity", 8), part(&world, 4, "2"))
        ]),
    );
    assert_eq!(
        (intensity(&world, 6), part(&world, 6, "flame")),
        (json!(8.0), flame)
    );
    assert_eq!(components(&world, flame)["Link"]["to"], expected);

    let cycle = json!([on("EditPrefab", 4), {"op": "PlacePrefab", "prefab": "@9", "parent": "@4"}]);
    let refusal = world.attempt(ONE, cycle).unwrap_err();
    assert!(
        refusal
            .message
            .contains("\"Torch\" holds \"Room\" holds \"Torch\""),
        "{refusal}"
    );
    world.run(
        ONE,
        json!({"op": "SwapPrefab", "target": "@4", "prefab": "@9"}),
    );
    assert!(world.tree().starts_with("4(1(2(3)))"));
}

#[test]
fn the_undo_of_an_outer_prefab_leaves_later_overrides_with_the_instance_that_was_nested() {
    let mut world = torches();
    world.run(ONE, json!([folder(5, None), reparent(1, Some(5))]));
    world.run(ONE, json!({"op": "CreatePrefab", "from": "@5"}));
    world.run(TWO, json!([set(2, "PointLight.intensity", 7), destroy(3)]));
    world.undo(ONE);
    assert_eq!(world.tree(), "4(2(3)) 5(1(2))");
    assert_eq!(
        (intensity(&world, 1), overrides(&world, 1).len()),
        (json!(7.0), 2)
    );
}

#[test]
fn the_undo_of_an_unpacking_keeps_an_override_that_a_colleague_has_changed_since() {
    let mut world = torches();
    let prefab = json!({"op": "CreatePrefab", "from": "@5"});
    let intensity_of = |value| set(2, "PointLight.intensity", value);
    world.run(
        ONE,
        json!([
            folder(5, None),
            reparent(1, Some(5)),
            prefab,
            intensity_of(7)
        ]),
    );
    world.run(ONE, on("UnpackPrefab", 5));
    world.run(TWO, intensity_of(9));
    world.undo(ONE);
    assert_eq!(
        (intensity(&world, 5), overrides(&world, 5).len()),
        (json!(9.0), 1)
    );
}

#[test]
fn an_instance_of_a_folder_stays_in_place_when_the_part_that_it_was_put_under_goes() {
    let mut world = torches();
    let prefab = json!({"op": "CreatePrefab", "from": "@5"});
    world.run(TWO, json!([folder(5, Some(3)), lamp(6, Some(5)), prefab]));
    let removal = aimed(destroy(3), part(&world, 4, "3"));
    world.run(ONE, json!([on("EditPrefab", 4), removal]));
    assert_eq!(world.tree(), "1(2(5(6))) 4(2)");
    let position = world.components(6)["Transform"]["position"].take();
    assert_eq!(
        (position, overrides(&world, 5).len()),
        (json!([9.0, 0.0, 0.0]), 1)
    );
}

#[test]
fn a_part_that_is_restored_alone_brings_back_the_parts_that_went_with_it() {
    let mut world = torches();
    world.run(ONE, json!({"op": "Checkpoint", "name": "whole"}));
    world.run(ONE, json!({"op": "DestroyTree", "targets": ["@2"]}));
    world.run(
        ONE,
        json!({"op": "Restore", "checkpoint": "whole", "entities": ["@2"]}),
    );
    assert_eq!(
        (&*world.tree(), overrides(&world, 1)),
        ("1(2(3)) 4(2(3))", vec![])
    );
}

#[test]
fn in_a_locked_layer_an_added_child_follows_its_prefab_and_cannot_be_deleted_through_it() {
    let mut world = torches();
    let layer = |locked| json!({"op": "DefineLayer", "name": "Props", "locked": locked});
    let put = json!({"op": "SetLayer", "target": "@1", "layer": "Props"});
    world.run(ONE, json!([lamp(5, Some(3)), layer(false), put]));
    world.run(ONE, layer(true));
    let deletion = json!([on("EditPrefab", 1), {"op": "DestroyTree", "targets": ["@3"]}]);
    assert_eq!(
        world.attempt(TWO, deletion).unwrap_err().kind,
        ErrorKind::Busy
    );

    let (before, theirs) = (world.hash(), part(&world, 4, "3"));
    world.run(ONE, json!([on("EditPrefab", 4), aimed(destroy(3), theirs)]));
    assert_eq!(world.tree(), "1(2(5)) 4(2)");
    assert_eq!((world.undo(ONE).warnings, world.hash()), (vec![], before));
}

#[test]
fn the_undo_of_a_reorder_is_an_override_only_if_it_changes_the_order_of_parts() {
    let before = |n: u32, next: u32| {
        let mut request = reparent(n, Some(1));
        request["before"] = format!("@{next}").into();
        request
    };
    for (reorder, count) in [(before(3, 2), 1), (before(2, 3), 0)] {
        let mut world = Fixture::new();
        let lamps = [lamp(2, Some(1)), lamp(4, Some(1)), lamp(3, Some(1))];
        world.run(ONE, [lamp(1, None)].into_iter().chain(lamps).collect());
        world.run(ONE, reorder);
        world.run(
            TWO,
            json!([destroy(4), {"op": "CreatePrefab", "from": "@1"}]),
        );
        world.undo(ONE);
        assert_eq!(
            (&*world.tree(), overrides(&world, 1).len()),
            ("1(2 3)", count)
        );
    }
}

#[test]
fn the_undo_of_an_edit_from_before_the_prefab_is_an_override() {
    let mut world = Fixture::new();
    world.run(ONE, json!([lamp(1, None), lamp(2, Some(1))]));
    world.run(ONE, set(2, "PointLight.intensity", 7));
    world.run(
        TWO,
        json!([{"op": "CreatePrefab", "uuid": "@0", "from": "@1"}, place(4, "@0")]),
    );
    world.undo(ONE);
    assert_eq!([1, 4].map(|n| intensity(&world, n)), [1.0, 7.0]);
}

#[test]
fn the_undo_of_a_placing_takes_later_parts_along_and_leaves_a_colleagues_override() {
    let mut world = torches();
    world.run(TWO, place(5, "@0"));
    world.run(TWO, place(6, "@0"));
    world.run(
        ONE,
        json!([
            on("EditPrefab", 1),
            lamp(7, Some(1)),
            set(1, "PointLight.range", 2)
        ]),
    );
    world.run(ONE, aimed(rename(3, "flame"), part(&world, 5, "3")));
    assert_eq!(world.undo(TWO).warnings, [""; 0]);
    let undone = world.undo(TWO);
    assert!(
        !undone.changed && undone.warnings[0].contains("user-1 has since changed it"),
        "{undone:?}"
    );
    assert_eq!(world.tree(), "1(2(3) 7) 4(2(3) 7) 5(2(flame) 7)");
}
