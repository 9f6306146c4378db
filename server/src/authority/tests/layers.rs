//! Layers: who is in which, and what a lock refuses.

use jarvig_protocol::ErrorKind;
use jarvig_protocol::wire::{Query, QueryResult};
use serde_json::{Value, json};

use super::fixture::ops::{destroy, folder, lamp, rename, reparent, set};
use super::fixture::{Fixture, ONE, TWO};

fn define(name: &str) -> Value {
    json!({"op": "DefineLayer", "name": name})
}

fn lock(name: &str, locked: bool) -> Value {
    json!({"op": "DefineLayer", "name": name, "locked": locked})
}

fn put(n: u32, layer: Option<&str>) -> Value {
    json!({"op": "SetLayer", "target": format!("@{n}"), "layer": layer})
}

fn remove(name: &str) -> Value {
    json!({"op": "RemoveLayer", "name": name})
}

fn members(world: &mut Fixture, layer: &str) -> String {
    let found = world.read(ONE, Query::Find(format!("layer:\"{layer}\"")));
    let Ok(QueryResult::Uuids(found)) = found else {
        panic!("{found:?}");
    };
    let names = found.iter().filter_map(|uuid| world.world().name(*uuid));
    Vec::from_iter(names.filter(|name| *name != "World Settings")).join(" ")
}

/// `1(2(3)) 4`, with 1 in Walls and 3 in Small props.
fn layered() -> Fixture {
    let mut world = Fixture::new();
    let lamps = [(1, None), (2, Some(1)), (3, Some(2)), (4, None)];
    world.run(ONE, json!(lamps.map(|(n, parent)| lamp(n, parent))));
    world.run(ONE, json!([define("Walls"), define("Small props")]));
    world.run(
        ONE,
        json!([put(1, Some("walls")), put(3, Some("Small props"))]),
    );
    world
}

#[test]
fn an_entity_is_in_its_parents_layer_until_it_is_put_in_another() {
    let mut world = layered();
    let all =
        |world: &mut Fixture| ["Default", "Walls", "Small props"].map(|it| members(world, it));
    assert_eq!(all(&mut world), ["4", "1 2", "3"]);
    world.run(ONE, json!([reparent(4, Some(3)), put(2, Some("Default"))]));
    assert_eq!(all(&mut world), ["2", "1", "3 4"]);
    world.run(ONE, json!([put(2, None), put(3, None)]));
    world.restart();
    assert_eq!(all(&mut world), ["", "1 2 3 4", ""]);
}

#[test]
fn a_rename_keeps_the_members_and_a_removal_is_undone_whole() {
    let mut world = layered();
    let renaming = json!({"op": "DefineLayer", "name": "Shell", "renamed_from": "Walls"});
    world.run(ONE, renaming.clone());
    assert!(!world.run(ONE, renaming).changed);
    assert_eq!(members(&mut world, "Shell"), "1 2");

    let before = world.hash();
    let warnings = world.run(TWO, remove("Small props")).warnings;
    assert_eq!(warnings, ["took 1 entity out of the layer \"Small props\""]);
    assert_eq!(members(&mut world, "Shell"), "1 2 3");
    world.undo(TWO);
    assert_eq!(world.hash(), before);
}

#[test]
fn what_makes_no_sense_is_refused_by_name() {
    let mut world = layered();
    let renaming = |old, new| json!({"op": "DefineLayer", "name": new, "renamed_from": old});
    for (request, cause) in [
        (define(" "), "needs a name"),
        (define("a\"b"), "quotation marks"),
        (define(&"n".repeat(300)), "bytes at most"),
        (renaming("Walls", "small PROPS"), "already a layer"),
        (renaming("Default", "Base"), "keeps its name"),
        (renaming("Roofs", "Tiles"), "no layer \"Roofs\""),
        (remove("Default"), "cannot be removed"),
        (put(1, Some("Roofs")), "no layer \"Roofs\""),
    ] {
        let message = world.attempt(ONE, request).unwrap_err().message;
        assert!(message.contains(cause), "{message}");
    }
    let many = (0..jarvig_protocol::limits::LAYERS).map(|n| define(&n.to_string()));
    let message = world.attempt(ONE, many.collect()).unwrap_err().message;
    assert!(message.contains("layers"), "{message}");
}

#[test]
fn a_locked_layer_refuses_everyone_every_way_in_and_out_and_leaves_other_layers_free() {
    let mut world = layered();
    world.run(TWO, rename(2, "two"));
    world.run(ONE, lock("Walls", true));
    let before = world.hash();
    for request in [
        set(2, "PointLight.intensity", 3),
        rename(1, "other"),
        destroy(2),
        folder(5, Some(2)),
        reparent(2, None),
        reparent(4, Some(1)),
        put(1, None),
        put(2, Some("Default")),
        put(3, None),
        put(4, Some("Walls")),
        remove("Walls"),
        json!([reparent(2, None), put(2, Some("Small props"))]),
        json!([put(2, Some("Small props")), destroy(2)]),
        json!({"op": "DuplicateEntity", "target": "@1"}),
    ] {
        for who in [ONE, TWO] {
            let refusal = world.attempt(who, request.clone()).unwrap_err();
            assert_eq!(refusal.kind, ErrorKind::Busy, "{request}");
            assert!(refusal.message.contains("\"Walls\""), "{refusal:?}");
        }
    }
    world.attempt(TWO, json!({"op": "Undo"})).ok();
    assert_eq!(world.hash(), before);

    world.run(TWO, set(3, "PointLight.intensity", 3));
    world.run(TWO, set(4, "PointLight.intensity", 3));
    world.run(TWO, json!([lock("Walls", false), rename(1, "free")]));
}

#[test]
fn instances_have_layers_of_their_own_and_follow_their_prefab_even_when_locked() {
    let mut world = layered();
    let prefab = json!({"op": "CreatePrefab", "uuid": "@0", "name": "Wall", "from": "@1"});
    let place = json!({"op": "PlacePrefab", "uuid": "@5", "prefab": "@0", "name": "5"});
    world.run(ONE, json!([prefab, place]));
    assert_eq!(members(&mut world, "Walls"), "1 2");
    assert_eq!(members(&mut world, "Small props"), "3 3");

    world.run(ONE, lock("Walls", true));
    let edit = json!({"op": "EditPrefab", "target": "@5"});
    world.run(ONE, json!([edit, lamp(6, Some(5))]));
    assert_eq!(members(&mut world, "Walls"), "1 2 6");

    let before = world.hash();
    world.run(ONE, remove("Small props"));
    assert_eq!(members(&mut world, "Walls"), "1 2 3 6");
    world.undo(ONE);
    assert_eq!(world.hash(), before);
}

#[test]
fn a_layer_is_handed_to_a_group_and_back_by_its_deletion_while_default_is_locked() {
    let mut world = layered();
    world.run(ONE, lock("Default", true));
    let grouping = [
        folder(5, None),
        reparent(1, Some(5)),
        put(5, Some("Walls")),
        put(1, None),
    ];
    world.run(ONE, json!(grouping));
    assert_eq!(members(&mut world, "Walls"), "5 1 2");
    world.run(ONE, destroy(5));
    assert_eq!(members(&mut world, "Walls"), "1 2");
}

#[test]
fn an_undo_brings_back_an_entity_whose_layer_has_been_removed() {
    let mut world = layered();
    world.run(ONE, destroy(3));
    world.run(TWO, remove("Small props"));
    let warnings = world.undo(ONE).warnings;
    assert!(
        warnings[0].starts_with("the layer of 1 entity"),
        "{warnings:?}"
    );
    assert_eq!(members(&mut world, "Walls"), "1 2 3");
}

#[test]
fn a_part_that_was_moved_to_another_layer_stays_there_when_its_prefabs_is_removed() {
    let mut world = layered();
    let prefab = json!({"op": "CreatePrefab", "uuid": "@0", "name": "Wall", "from": "@1"});
    world.run(ONE, json!([prefab, define("Notes")]));
    for layer in ["Notes", "Default"] {
        world.run(ONE, put(3, Some(layer)));
        world.run(ONE, remove("Small props"));
        assert!(members(&mut world, layer).contains('3'), "{layer}");
        world.undo(ONE);
    }
}
