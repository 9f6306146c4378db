//! Custom types, as they change under their values.

use jarvig_protocol::json::request_from_json;
use jarvig_protocol::prefab::Prefab;
use jarvig_protocol::wire::{Query, QueryResult};
use jarvig_protocol::{ErrorKind, limits};
use serde_json::{Value, json};

use super::fixture::ops::{destroy, folder, reparent, set};
use super::fixture::{Fixture, ONE, TWO, uuid};

fn door(fields: Value) -> Value {
    json!({"op": "DefineType", "name": "Door", "fields": fields})
}

fn entity(n: u32, fields: Value) -> Value {
    let components = json!({"Transform": {"position": [n, 0, 0]}, "Door": fields});
    json!({"op": "CreateEntity", "uuid": format!("@{n}"), "name": n.to_string(), "components": components})
}

fn fields() -> Value {
    json!([
        {"name": "key", "type": "entity"},
        {"name": "hp", "type": "int", "default": 30, "min": 0},
        {"name": "kind", "type": "enum", "options": ["wood", "iron"]},
    ])
}

/// Doors 1 to 3: with nothing set, with the defaults set, and with other values.
fn doors() -> Fixture {
    let mut world = Fixture::new();
    let own = [
        json!({}),
        json!({"hp": 30, "kind": "wood"}),
        json!({"hp": 90, "kind": "iron", "key": "@1"}),
    ];
    let entities = (1..).zip(own).map(|(n, fields)| entity(n, fields));
    world.run(ONE, [door(fields())].into_iter().chain(entities).collect());
    world
}

fn values(world: &Fixture, component: &str, field: &str) -> Value {
    (1..=3)
        .map(|n| world.components(n)[component][field].take())
        .collect()
}

#[test]
fn a_rename_keeps_values_and_a_new_default_reaches_only_what_was_never_set() {
    let mut world = doors();
    let mut fields = fields();
    fields[1] = json!({"name": "health", "renamed_from": "hp", "type": "int", "default": 50});
    let renamed =
        json!({"op": "DefineType", "name": "Gate", "renamed_from": "Door", "fields": fields});
    assert_eq!(world.run(ONE, renamed.clone()).warnings, [""; 0]);
    assert_eq!(values(&world, "Gate", "health"), json!([50, 30, 90]));
    assert!(!world.run(ONE, renamed).changed);
    world.restart();
    world.run(
        TWO,
        json!({"op": "ResetProperty", "target": "@2", "component": "Gate", "field": "health"}),
    );
    assert_eq!(values(&world, "Gate", "health"), json!([50, 50, 90]));
    world.undo(TWO);
    world.undo(ONE);
    assert_eq!(values(&world, "Door", "hp"), json!([30, 30, 90]));
}

#[test]
fn a_change_that_drops_values_counts_them_and_undo_brings_them_back() {
    let narrowed = |change: fn(&mut Value)| {
        let mut fields = fields();
        change(&mut fields);
        door(fields)
    };
    for (request, warning) in [
        (
            narrowed(|fields| fields[2]["options"] = json!(["wood"])),
            "dropped 1 value of Door.kind",
        ),
        (
            narrowed(|fields| fields[1]["max"] = 40.into()),
            "dropped 1 value of Door.hp",
        ),
        (
            narrowed(|fields| fields[1] = json!({"name": "hp", "type": "bool"})),
            "dropped 2 values of Door.hp",
        ),
        (
            narrowed(|fields| drop(fields.as_array_mut().unwrap().remove(1))),
            "dropped 2 values of Door.hp",
        ),
        (
            json!({"op": "RemoveType", "name": "Door"}),
            "took Door from 3 entities",
        ),
    ] {
        let mut world = doors();
        let before = world.hash();
        let warnings = world.run(TWO, request).warnings;
        assert!(
            matches!(&warnings[..], [only] if only.starts_with(warning)),
            "{warnings:?}"
        );
        let after = world.hash();
        world.restart();
        assert_eq!((world.undo(TWO).warnings, world.hash()), (vec![], before));
        assert_eq!((world.redo(TWO).warnings, world.hash()), (vec![], after));
    }
}

#[test]
fn values_are_converted_where_nothing_is_lost() {
    let (mut world, mut fields) = (doors(), fields());
    fields[0] = json!({"name": "key", "type": "list", "of": "entity"});
    fields[1] = json!({"name": "hp", "type": "float"});
    fields[2] = json!({"name": "kind", "type": "text"});
    assert_eq!(world.run(ONE, door(fields)).warnings, [""; 0]);
    assert_eq!(
        world.components(3)["Door"],
        json!({"key": [uuid(1).to_string()], "hp": 90.0, "kind": "iron"})
    );
}

#[test]
fn an_undo_leaves_a_field_that_a_colleague_has_filled_in() {
    let (mut world, mut fields) = (doors(), fields());
    fields
        .as_array_mut()
        .unwrap()
        .push(json!({"name": "open", "type": "bool"}));
    world.run(ONE, door(fields));
    world.run(TWO, set(2, "Door.open", true));
    let undone = world.undo(ONE);
    assert!(
        !undone.changed && undone.warnings[0].contains("user-2 has since set open"),
        "{undone:?}"
    );
    assert_eq!(values(&world, "Door", "open"), json!([false, true, false]));
}

#[test]
fn an_entity_comes_back_without_what_its_type_has_lost_meanwhile() {
    let mut world = doors();
    world.run(ONE, destroy(3));
    world.run(TWO, door(json!([fields()[1]])));
    assert!(world.undo(ONE).warnings[0].contains("was not brought back"));
    assert_eq!(world.components(3)["Door"], json!({"hp": 90}));
}

#[test]
fn two_users_who_revise_a_type_at_once_both_keep_their_work() {
    let mut world = doors();
    let with = |world: &Fixture, field: Value| {
        let mut fields = fields();
        fields.as_array_mut().unwrap().push(field);
        request_from_json(world.world().types(), &door(fields)).unwrap()
    };
    let requests = [("open", "bool"), ("sign", "text"), ("open", "int")];
    let [first, second, third] =
        requests.map(|(name, kind)| with(&world, json!({"name": name, "type": kind})));
    world.execute(ONE, &first).unwrap();
    world.execute(TWO, &second).unwrap();
    assert_eq!(
        world.execute(TWO, &third).unwrap_err().kind,
        ErrorKind::Busy
    );
    let door = &world.components(1)["Door"];
    assert_eq!((&door["open"], &door["sign"]), (&json!(false), &json!("")));
    world.undo(ONE);
    let door = &world.components(1)["Door"];
    assert_eq!((&door["open"], &door["sign"]), (&Value::Null, &json!("")));
}

#[test]
fn a_copy_refers_to_the_copies_and_to_what_was_not_copied() {
    let mut world = doors();
    world.run(ONE, set(1, "Door.key", "@2"));
    world.run(
        ONE,
        json!({"op": "DuplicateTree", "targets": ["@3", "@1"], "uuids": ["@6", "@4"]}),
    );
    let key = |n| world.components(n)["Door"]["key"].take();
    assert_eq!([key(6), key(4)], [4, 2].map(|n| json!(uuid(n).to_string())));
}

#[test]
fn a_prefab_keeps_references_to_the_uuids_that_scripts_count_from() {
    let mut world = Fixture::new();
    let link = door(json!([{"name": "keys", "type": "list", "of": "entity"}]));
    let prefab = |from: &str| json!({"op": "CreatePrefab", "from": from});
    world.run(
        ONE,
        json!([
            link,
            folder(0, None),
            folder(1, None),
            folder(2, None),
            entity(3, json!({})),
            reparent(3, Some(2)),
            prefab("@3"),
            set(3, "Door.keys", json!(["@0", "@1"])),
            prefab("@2"),
        ]),
    );
    let expected = json!([0, 1].map(|n| uuid(n).to_string()));
    assert_eq!(world.components(3)["Door"]["keys"], expected);

    let source = json!([Prefab::ROOT.to_string()]);
    let refusal = world.attempt(ONE, set(3, "Door.keys", source)).unwrap_err();
    assert!(refusal.message.contains("is a node of"), "{refusal}");
}

fn problems(world: &mut Fixture) -> Vec<jarvig_protocol::problems::Problem> {
    match world.read(ONE, Query::Problems) {
        Ok(QueryResult::Problems(problems)) => problems.listed,
        other => panic!("{other:?}"),
    }
}

#[test]
fn problems_are_listed_and_their_fixes_mend_them() {
    let (mut world, mut fields) = (doors(), fields());
    assert_eq!(problems(&mut world), []);
    world.run(ONE, destroy(1));
    let found = problems(&mut world);
    assert_eq!(
        (found[0].entity, found[0].kind.to_string()),
        (uuid(3), "broken_reference".into())
    );
    world.undo(ONE);
    assert_eq!(problems(&mut world), []);

    world.run(
        ONE,
        json!([destroy(1), {"op": "DuplicateTree", "targets": ["@2"], "uuids": ["@5"]}]),
    );
    let found = problems(&mut world);
    assert_eq!(
        Vec::from_iter(found.iter().map(|problem| problem.entity)),
        [uuid(3), uuid(5)]
    );
    for problem in found {
        world.execute(ONE, &problem.fix.unwrap().1).unwrap();
    }
    assert_eq!(problems(&mut world), []);
    fields[0]["required"] = true.into();
    world.run(ONE, door(fields));
    assert_eq!(problems(&mut world).len(), 2);
}

#[test]
fn a_search_takes_types_tags_and_comparisons() {
    let mut world = doors();
    world.run(ONE, json!({"op": "AddComponent", "target": "@2", "component": "Tags", "fields": {"tags": ["Boss room"]}}));
    let mut find = |search: &str| match world.read(ONE, Query::Find(search.into()))? {
        QueryResult::Uuids(found) => Ok(found),
        other => panic!("{other:?}"),
    };
    for (search, expected) in [
        ("type:door", &[1, 2, 3][..]),
        ("Door.hp>30", &[3]),
        ("door.hp <= 30", &[1, 2]),
        ("Door.kind=wood Door.key=null", &[1, 2]),
        ("Door.kind!=wood", &[3]),
        ("tag:\"boss room\"", &[2]),
        ("Tags.tags~oss", &[2]),
        ("Transform.position=3,0,0", &[3]),
        ("2", &[2]),
        ("type:Door nothing", &[]),
    ] {
        assert_eq!(
            find(search),
            Ok(expected.iter().map(|n| uuid(*n)).collect()),
            "{search}"
        );
    }
    for (search, cause) in [
        ("type:Dor", "no type"),
        ("prefab:nope", "no prefab \"nope\""),
        ("Door.hq=1", "no such field"),
        ("Door.hp>x", "a number"),
    ] {
        let refusal: jarvig_protocol::Refusal = find(search).unwrap_err();
        assert!(refusal.message.contains(cause), "{refusal}");
    }
}

#[test]
fn a_tag_that_is_given_twice_is_kept_once() {
    let mut world = doors();
    let tags = json!({"tags": ["loot", "boss", "loot"]});
    world.run(
        ONE,
        json!({"op": "AddComponent", "target": "@1", "component": "Tags", "fields": tags}),
    );
    assert_eq!(world.components(1)["Tags"]["tags"], json!(["loot", "boss"]));
    let again = set(1, "Tags.tags", json!(["loot", "boss", "boss"]));
    assert!(!world.run(ONE, again).changed);
}

#[test]
fn a_bad_definition_is_refused_by_name() {
    let named = |name: &str| json!({"op": "DefineType", "name": name});
    let field = |field: Value| json!({"op": "DefineType", "name": "Key", "fields": [field]});
    let many = |count| {
        (0..count)
            .map(|n| json!({"name": format!("f{n}"), "type": "int"}))
            .collect::<Value>()
    };
    let mut world = doors();
    for (request, cause) in [
        (named("pointlight"), "belongs to JARVIG"),
        (named("DOOR"), "already a type"),
        (named("Two words"), "letters, digits"),
        (named("Door"), "needs \"fields\""),
        (
            field(json!({"name": "a", "type": "integer"})),
            "\"integer\" is not one of",
        ),
        (
            field(json!({"name": "a", "type": "int", "min": 2, "max": 1})),
            "min is more",
        ),
        (
            field(json!({"name": "a", "type": "int", "min": 2, "default": 1})),
            "its default",
        ),
        (
            field(json!({"name": "a", "type": "list", "of": "list"})),
            "\"list\" is not one of",
        ),
        (
            field(json!({"name": "a", "type": "enum", "options": []})),
            "at least one option",
        ),
        (
            field(json!({"name": "a", "type": "asset", "default": "@7"})),
            "does not exist",
        ),
        (
            field(json!({"name": "a", "type": "bool", "defualt": true})),
            "no \"defualt\"",
        ),
        (
            door(json!([{"name": "b", "type": "int", "renamed_from": "hq"}])),
            "no field \"hq\"",
        ),
        (door(many(limits::FIELDS + 1)), "the limit is 256"),
        (json!({"op": "RemoveType", "name": "Tags"}), "built in"),
        (set(1, "Door.hp", -1), "0 or more"),
    ] {
        let refusal = world.attempt(ONE, request).unwrap_err();
        assert!(refusal.message.contains(cause), "{cause}: {refusal}");
    }
    world.run(ONE, door(many(limits::FIELDS)));
}
