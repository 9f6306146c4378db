//! Changes of a type whose values are also in prefabs and overrides.

use jarvig_protocol::json::{define_types, definition_to_json};
use serde_json::{Value, json};

use super::fixture::ops::{destroy, folder, reparent, set};
use super::fixture::{Fixture, ONE, TWO};

fn door(change: impl FnOnce(&mut Value)) -> Value {
    let mut request = json!({"op": "DefineType", "name": "Door", "fields": [
        {"name": "hp", "type": "int", "default": 30},
        {"name": "kind", "type": "enum", "options": ["wood", "iron"]},
        {"name": "locks", "type": "list", "of": "enum", "options": ["wood", "iron"]},
    ]});
    change(&mut request);
    request
}

fn create(n: u32, parent: Option<&str>, fields: Value) -> Value {
    let (uuid, components) = (format!("@{n}"), json!({"Door": fields}));
    json!({"op": "CreateEntity", "uuid": uuid, "parent": parent, "components": components})
}

fn make_prefab(prefab: &str, from: &str) -> Value {
    json!({"op": "CreatePrefab", "uuid": prefab, "from": from})
}

fn place(prefab: &str, root: &str, parent: Option<&str>) -> Value {
    json!({"op": "PlacePrefab", "uuid": root, "prefab": prefab, "parent": parent})
}

fn on(op: &str, target: &str) -> Value {
    json!({"op": op, "target": target})
}

fn iron() -> Value {
    json!({"hp": 90, "kind": "iron", "locks": ["iron", "wood"]})
}

/// Prefab 0 is an iron door, and has no instance.
fn unplaced() -> Fixture {
    let mut world = Fixture::new();
    let made = [create(1, None, iron()), make_prefab("@0", "@1")];
    world.run(ONE, json!([door(|_| {}), made[0], made[1], destroy(1)]));
    world
}

/// An iron door is also entity 2, an override of instance 3, and one that prefab 9 nests.
fn everywhere() -> Fixture {
    let mut world = unplaced();
    world.run(
        ONE,
        json!([
            create(2, None, iron()),
            place("@0", "@3", None),
            set(3, "Door.kind", "iron"),
            {"op": "CreateEntity", "uuid": "@4"},
            place("@0", "@5", Some("@4")),
            set(5, "Door.kind", "iron"),
            make_prefab("@9", "@4"),
        ]),
    );
    world
}

/// Makes a change, undoes it after a restart and redoes it. Gives its warnings.
#[track_caller]
fn there_and_back(world: &mut Fixture, request: Value) -> Vec<String> {
    let before = world.hash();
    let warnings = world.run(TWO, request).warnings;
    let after = world.hash();
    assert_ne!(before, after);
    world.restart();
    assert_eq!((world.undo(TWO).warnings, world.hash()), (vec![], before));
    assert_eq!((world.redo(TWO).warnings, world.hash()), (vec![], after));
    warnings
}

fn with_options(options: Value) -> Value {
    door(|door| {
        door["fields"][1]["options"] = options.clone();
        door["fields"][2]["options"] = options;
    })
}

#[test]
fn new_names_and_defaults_keep_the_values_of_prefabs_and_overrides() {
    let mut world = everywhere();
    let request = door(|door| {
        (door["name"], door["renamed_from"]) = ("Gate".into(), "Door".into());
        door["fields"][0] = json!({"name": "health", "renamed_from": "hp", "type": "int"});
        door["fields"][2]["default"] = json!(["wood"]);
    });
    assert_eq!(there_and_back(&mut world, request), [""; 0]);
    let kept = json!({"health": 90, "kind": "iron", "locks": ["iron", "wood"]});
    for n in [2, 3, 5] {
        assert_eq!(world.components(n)["Gate"], kept);
    }
}

#[test]
fn a_renamed_option_keeps_its_values_wherever_they_are() {
    let mut world = everywhere();
    let request = with_options(json!([{"name": "steel", "renamed_from": "iron"}, "wood"]));
    assert_eq!(there_and_back(&mut world, request.clone()), [""; 0]);
    assert!(!world.run(TWO, request).changed);
    world.run(ONE, place("@0", "@6", None));
    let kept = json!({"hp": 90, "kind": "steel", "locks": ["steel", "wood"]});
    for n in [2, 3, 5, 6] {
        assert_eq!(world.components(n)["Door"], kept);
    }
}

fn renaming(old: &str, new: &str) -> Value {
    with_options(json!(["wood", {"name": new, "renamed_from": old}]))
}

/// Door, as a file holds it.
fn saved(world: &Fixture) -> Value {
    definition_to_json(world.world().types().named("Door").unwrap())
}

#[test]
fn a_saved_type_carries_the_renames_of_its_options_to_another_world() {
    let mut source = unplaced();
    source.run(ONE, renaming("iron", "metal"));
    source.run(ONE, renaming("metal", "steel"));
    source.run(ONE, with_options(json!(["steel", "wood"])));
    let file = [saved(&source)];
    let load = |world: &mut Fixture| {
        let commands = define_types(world.world().types(), &file).unwrap();
        world.execute(ONE, &commands).unwrap()
    };
    assert!(!load(&mut source).changed);

    let (mut behind, mut without_iron) = (everywhere(), Fixture::new());
    without_iron.run(ONE, with_options(json!(["wood", "glass"])));
    for world in [&mut behind, &mut without_iron, &mut Fixture::new()] {
        assert_eq!(load(world).warnings, [""; 0]);
        assert_eq!(saved(world), file[0]);
        assert!(!load(world).changed);
    }
    let kept = json!({"hp": 90, "kind": "steel", "locks": ["steel", "wood"]});
    for n in [2, 3, 5] {
        assert_eq!(behind.components(n)["Door"], kept);
    }
}

#[test]
fn an_option_remembers_its_latest_names_until_they_are_in_use_again() {
    let mut world = Fixture::new();
    let options = |world: &Fixture| saved(world)["fields"][1]["options"].take();
    world.run(ONE, with_options(json!(["wood", "0"])));
    for n in 0..10 {
        world.run(ONE, renaming(&n.to_string(), &(n + 1).to_string()));
    }
    world.restart();
    let former = ["2", "3", "4", "5", "6", "7", "8", "9"];
    let last = |former: &[&str]| json!({"name": "10", "renamed_from": former});
    assert_eq!(options(&world), json!(["wood", last(&former)]));
    world.run(ONE, with_options(json!(["2", "10"])));
    assert_eq!(options(&world), json!(["2", last(&former[1..])]));
    world.run(ONE, with_options(json!(["wood"])));
    world.run(ONE, with_options(json!(["wood", "10"])));
    assert_eq!(options(&world), json!(["wood", "10"]));
}

#[test]
fn what_an_undo_brings_back_follows_a_renamed_option_and_the_undo_of_that_rename() {
    let mut world = everywhere();
    let first = world.hash();
    let prefabs = json!({"op": "DestroyAssets", "assets": ["@9", "@0"]});
    world.run(ONE, json!([destroy(2), destroy(3), destroy(4), prefabs]));
    world.run(TWO, renaming("iron", "steel"));
    assert_eq!(world.undo(ONE).warnings, [""; 0]);
    let kept = json!({"hp": 90, "kind": "steel", "locks": ["steel", "wood"]});
    for n in [2, 3, 5] {
        assert_eq!(world.components(n)["Door"], kept);
    }
    let renamed = world.hash();
    assert_eq!((world.undo(TWO).warnings, world.hash()), (vec![], first));
    assert_eq!((world.redo(TWO).warnings, world.hash()), (vec![], renamed));
}

#[test]
fn a_redo_of_a_rename_takes_along_the_values_that_were_set_meanwhile() {
    let mut world = unplaced();
    world.run(TWO, renaming("iron", "steel"));
    world.undo(TWO);
    world.run(ONE, create(2, None, iron()));
    assert_eq!(world.redo(TWO).warnings, [""; 0]);
    assert_eq!(world.components(2)["Door"]["kind"], "steel");
}

#[test]
fn a_rename_of_an_option_that_could_lose_values_is_refused_by_name() {
    let mut world = everywhere();
    let from = |name: &str, old: &str| json!({"name": name, "renamed_from": old});
    for (options, cause) in [
        (json!([from("steel", "irn")]), "no option \"irn\""),
        (json!([from("steel", "iron"), "iron"]), "still listed"),
        (json!([from("a", "iron"), from("b", "iron")]), "twice"),
        (
            json!([{"name": "steel", "renamed_from": vec!["iron"; 9]}]),
            "the limit is 8",
        ),
        (json!([{"name": "steel", "was": "iron"}]), "no \"was\""),
    ] {
        let refusal = world.attempt(ONE, with_options(options)).unwrap_err();
        let says = |words| refusal.message.contains(words);
        assert!(says(cause) && says("field \"kind\""), "{refusal}");
    }
}

#[test]
fn what_prefabs_and_overrides_lose_is_counted_and_undo_brings_it_back() {
    let without_iron = || with_options(json!(["wood"]));
    let removal = || json!({"op": "RemoveType", "name": "Door"});
    for (mut world, request, expected) in [
        (
            unplaced(),
            without_iron(),
            &[
                "dropped 1 value of Door.kind from prefabs and overrides",
                "dropped 1 value of Door.locks from prefabs and overrides",
            ][..],
        ),
        (
            everywhere(),
            without_iron(),
            &[
                "dropped 3 values of Door.kind, and 3 from prefabs and overrides",
                "dropped 3 values of Door.locks, and 1 from prefabs and overrides",
            ],
        ),
        (unplaced(), removal(), &["took Door from 1 prefab"]),
        (
            everywhere(),
            removal(),
            &["took Door from 3 entities and 2 prefabs and 1 override"],
        ),
    ] {
        let expected = expected
            .iter()
            .map(|it| format!("{it}, which undo brings back"));
        assert_eq!(
            there_and_back(&mut world, request),
            Vec::from_iter(expected)
        );
    }
}

#[test]
fn an_undo_leaves_an_option_that_a_colleague_has_used_only_in_a_prefab_or_an_override() {
    let glass = || set(1, "Door.kind", "glass");
    let remove = json!({"op": "RemoveComponent", "target": "@2", "component": "Door"});
    let nest = json!([folder(2, None), reparent(1, Some(2))]);
    for requests in [
        vec![json!([on("EditPrefab", "@1"), glass()]), destroy(1)],
        vec![glass(), nest, make_prefab("@9", "@2"), destroy(2)],
        // The override is orphaned, so no entity shows it.
        vec![
            glass(),
            place("@0", "@2", None),
            json!([on("EditPrefab", "@2"), remove]),
        ],
    ] {
        let mut world = unplaced();
        world.run(ONE, with_options(json!(["wood", "iron", "glass"])));
        world.run(TWO, place("@0", "@1", None));
        for request in requests {
            world.run(TWO, request);
        }
        let undone = world.undo(ONE);
        assert!(
            !undone.changed && undone.warnings[0].contains("user-2 has since set kind"),
            "{undone:?}"
        );
    }
}

#[test]
fn a_prefab_and_an_override_come_back_converted_or_without_what_their_type_has_lost() {
    let mut world = unplaced();
    let overrides = [set(1, "Door.hp", 5), set(1, "Door.kind", "iron")];
    world.run(
        ONE,
        json!([place("@0", "@1", None), overrides[0], overrides[1]]),
    );
    world.run(
        ONE,
        json!([destroy(1), {"op": "DestroyAssets", "assets": ["@0"]}]),
    );
    let mut request = with_options(json!(["wood"]));
    request["fields"][0]["type"] = "float".into();
    world.run(TWO, request);
    let warnings = world.undo(ONE).warnings;
    for holder in ["1 prefab node", "1 override"] {
        let expected = format!("Door.kind of {holder} was not brought back");
        assert!(
            warnings.iter().any(|it| it.starts_with(&expected)),
            "{warnings:?}"
        );
    }
    world.run(ONE, place("@0", "@2", None));
    let door = |hp: f64| json!({"hp": hp, "kind": "wood", "locks": ["wood"]});
    assert_eq!(
        [1, 2].map(|n| world.components(n)["Door"].take()),
        [5.0, 90.0].map(door)
    );
}

#[test]
fn a_type_that_changes_while_a_prefab_is_edited_applies_no_override() {
    let mut world = unplaced();
    let placed = [place("@0", "@1", None), place("@0", "@2", None)];
    world.run(ONE, json!([placed[0], placed[1], set(1, "Door.hp", 5)]));
    let real = door(|door| door["fields"][0]["type"] = "float".into());
    world.run(
        ONE,
        json!([on("EditPrefab", "@1"), real, set(1, "Door.kind", "wood")]),
    );
    let values = |field: &str| json!([1, 2].map(|n| world.components(n)["Door"][field].take()));
    assert_eq!(
        [values("hp"), values("kind")],
        [json!([5.0, 90.0]), json!(["wood", "wood"])]
    );
}

#[test]
fn two_users_who_edit_a_prefab_and_override_its_instance_at_once_both_keep_their_work() {
    let edit = json!([
        on("EditPrefab", "@1"),
        set(1, "Door.hp", 7),
        set(1, "Door.kind", "wood")
    ]);
    let mut hashes = Vec::new();
    for edit_is_first in [false, true] {
        let mut world = unplaced();
        world.run(
            ONE,
            json!([place("@0", "@1", None), place("@0", "@2", None)]),
        );
        // Neither has seen the other's request.
        let mut requests = [(ONE, edit.clone()), (TWO, set(2, "Door.hp", 9))]
            .map(|(who, request)| (who, world.commands(request).unwrap()));
        requests.rotate_left(usize::from(!edit_is_first));
        for (who, commands) in requests {
            assert_eq!(world.execute(who, &commands).unwrap().warnings, [""; 0]);
        }
        let door = |hp: u8| json!({"hp": hp, "kind": "wood", "locks": ["iron", "wood"]});
        assert_eq!(
            [1, 2].map(|n| world.components(n)["Door"].take()),
            [7, 9].map(door)
        );
        hashes.push(world.hash());
        world.undo(ONE);
        let door = world.components(2)["Door"].take();
        assert_eq!([&door["hp"], &door["kind"]], [&json!(9), &json!("iron")]);
    }
    assert_eq!(hashes[0], hashes[1]);
}
