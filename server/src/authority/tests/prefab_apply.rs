//! What applying overrides takes along, and what it leaves.

use jarvig_protocol::wire::{Query, QueryResult};
use jarvig_protocol::{Command, EntityDetails, EntityUuid, ErrorKind};
use serde_json::{Value, json};

use super::content::read;
use super::fixture::ops::{destroy, folder, lamp, rename, reparent, set};
use super::fixture::{Fixture, ONE, TWO, uuid};
use super::prefabs::{aimed, components, on, overrides, part, torches};

fn one(op: &str, part: u32, kind: &str) -> Value {
    json!({"op": op, "target": "@1", "part": format!("@{part}"), "kind": kind})
}

fn add(n: u32, component: &str, fields: Value) -> Value {
    let target = format!("@{n}");
    json!({"op": "AddComponent", "target": target, "component": component, "fields": fields})
}

fn linked_torches() -> Fixture {
    let mut world = torches();
    let fields = json!([{"name": "to", "type": "entity"}, {"name": "hp", "type": "int"}]);
    let link = json!({"op": "DefineType", "name": "Link", "fields": fields});
    let add = add(2, "Link", json!({}));
    world.run(ONE, json!([link, on("EditPrefab", 1), add]));
    world
}

/// What part 2 of an instance refers to.
fn link(world: &Fixture, root: u32) -> EntityUuid {
    let to = components(world, part(world, root, "2"))["Link"]["to"].take();
    to.as_str().unwrap().parse().unwrap()
}

fn x_of(world: &Fixture, root: u32, name: &str) -> Value {
    components(world, part(world, root, name))["Transform"]["position"][0].take()
}

#[test]
fn a_reference_to_an_added_child_goes_to_each_instances_own_whichever_is_applied_first() {
    for order in [[2, 5], [5, 2]] {
        let mut world = linked_torches();
        world.run(ONE, json!([lamp(5, Some(1)), set(2, "Link.to", "@5")]));
        for n in order {
            world.run(ONE, on("ApplyOverrides", n));
        }
        assert_eq!(
            [1, 4].map(|n| link(&world, n)),
            [uuid(5), part(&world, 4, "5")]
        );
    }
}

#[test]
fn a_reference_to_a_part_that_leaves_the_prefab_and_lives_on_still_finds_it() {
    for is_in_prefab in [true, false] {
        let mut world = linked_torches();
        world.run(ONE, set(2, "Link.to", "@3"));
        if is_in_prefab {
            world.run(ONE, on("ApplyOverrides", 2));
        }
        world.run(ONE, reparent(3, None));
        world.run(ONE, one("ApplyOverrides", 3, "removed"));
        assert_eq!(link(&world, 1), uuid(3));
        world.run(ONE, json!([reparent(3, Some(1)), on("ApplyOverrides", 1)]));
        assert_eq!(
            [1, 4].map(|n| link(&world, n)),
            [uuid(3), part(&world, 4, "3")]
        );
    }
}

#[test]
fn a_removal_is_applied_with_the_moves_out_of_it_and_into_it() {
    let mut world = torches();
    world.run(ONE, json!([on("EditPrefab", 1), lamp(5, Some(1))]));
    let cut = json!({"op": "DestroyTree", "targets": ["@2"]});
    world.run(
        ONE,
        json!([reparent(3, Some(1)), reparent(5, Some(2)), cut]),
    );
    world.run(ONE, one("ApplyOverrides", 2, "removed"));
    assert_eq!(world.tree(), "1(3) 4(3)");
    assert_eq!([1, 4].map(|n| x_of(&world, n, "3")), [5.0, 5.0]);
    assert_eq!(overrides(&world, 1), [Value::Null; 0]);

    let mut world = torches();
    world.run(
        ONE,
        json!([destroy(2), one("ApplyOverrides", 2, "removed")]),
    );
    assert_eq!(
        (world.tree(), overrides(&world, 1)),
        ("1 3 4".into(), vec![])
    );
}

#[test]
fn a_move_and_the_pose_that_makes_up_for_it_are_applied_and_reverted_together() {
    let position = json!({"op": "ApplyOverrides", "target": "@3",
        "component": "Transform", "field": "position"});
    for (request, tree, x) in [
        (one("ApplyOverrides", 3, "parent"), "1(2 3) 4(2 3)", 5.0),
        (position, "1(2 3) 4(2 3)", 5.0),
        (one("RevertOverrides", 3, "parent"), "1(2(3)) 4(2(3))", 3.0),
    ] {
        let mut world = torches();
        world.run(ONE, json!([reparent(3, Some(1)), request]));
        assert_eq!((world.tree(), overrides(&world, 1)), (tree.into(), vec![]));
        assert_eq!([1, 4].map(|n| x_of(&world, n, "3")), [x, x]);
    }

    // A folder's children make up for its move.
    let mut world = torches();
    world.run(
        ONE,
        json!([on("EditPrefab", 1), folder(5, Some(2)), lamp(6, Some(5))]),
    );
    world.run(
        ONE,
        json!([reparent(5, Some(1)), one("ApplyOverrides", 5, "parent")]),
    );
    assert_eq!([1, 4].map(|n| x_of(&world, n, "6")), [8.0, 8.0]);
}

#[test]
fn a_move_under_a_former_child_is_applied_with_the_move_of_that() {
    let mut world = torches();
    world.run(ONE, json!([reparent(3, Some(1)), reparent(2, Some(3))]));
    world.run(ONE, one("ApplyOverrides", 2, "parent"));
    assert_eq!(world.tree(), "1(3(2)) 4(3(2))");
}

#[test]
fn a_move_that_a_cycle_has_set_aside_counts_again_once_that_ends() {
    let mut world = torches();
    world.run(ONE, json!([on("EditPrefab", 1), lamp(5, Some(1))]));
    world.run(ONE, json!([reparent(3, Some(5)), reparent(2, Some(3))]));
    let mut edit = aimed(reparent(5, None), part(&world, 4, "5"));
    edit["parent"] = part(&world, 4, "2").to_string().into();
    world.run(TWO, json!([on("EditPrefab", 4), edit]));
    assert_eq!(world.tree(), "1(2(3 5)) 4(2(3 5))");
    world.run(ONE, reparent(5, Some(1)));
    assert_eq!(world.tree(), "1(5(3(2))) 4(2(3 5))");
}

fn cones(world: &Fixture, root: u32) -> [Value; 2] {
    let mut light = components(world, part(world, root, "2"))["SpotLight"].take();
    ["inner_cone", "outer_cone"].map(|field| light[field].take())
}

fn assert_loads(world: &mut Fixture) {
    let (hash, level) = (world.hash(), read(world, Query::World));
    let mut other = Fixture::new();
    other.execute(ONE, &[Command::Load(level.into())]).unwrap();
    assert_eq!(other.hash(), hash);
}

#[test]
fn a_cone_that_follows_the_prefab_yields_to_the_one_that_is_overridden() {
    let cone = |field: &str, value: f64| set(2, &format!("SpotLight.{field}_cone"), value);
    for (overridden, edited, shown, after) in [
        (
            cone("inner", 0.5),
            cone("outer", 0.3),
            [0.5, 0.5],
            (cone("inner", 0.1), [0.1, 0.3]),
        ),
        (
            cone("outer", 0.3),
            cone("inner", 0.5),
            [0.3, 0.3],
            (cone("outer", 0.9), [0.5, 0.9]),
        ),
    ] {
        let mut world = torches();
        world.run(
            ONE,
            json!([on("EditPrefab", 1), add(2, "SpotLight", json!({}))]),
        );
        let theirs = part(&world, 4, "2");
        world.run(TWO, aimed(overridden, theirs));
        world.run(ONE, json!([on("EditPrefab", 1), edited]));
        assert_eq!(cones(&world, 4), shown);
        assert_loads(&mut world);
        world.run(TWO, aimed(after.0, theirs));
        assert_eq!(cones(&world, 4), after.1);
        let refusal = world
            .attempt(TWO, aimed(cone("inner", 1.5), theirs))
            .unwrap_err();
        assert_eq!(refusal.kind, ErrorKind::InvalidValue);
    }
}

#[test]
fn the_undo_of_a_prefabs_cone_leaves_it_if_a_colleague_has_built_on_it() {
    let mut world = torches();
    let edit = |command| json!([on("EditPrefab", 1), command]);
    world.run(ONE, edit(add(2, "SpotLight", json!({}))));
    world.run(ONE, edit(set(2, "SpotLight.outer_cone", 1.2)));
    world.run(TWO, edit(set(2, "SpotLight.inner_cone", 1.0)));
    assert_eq!(world.undo(ONE).warnings.len(), 1);
    assert_eq!(cones(&world, 4), [1.0, 1.2]);
    assert_loads(&mut world);
}

#[test]
fn an_edit_of_a_prefab_applies_what_it_sets_and_no_other_override() {
    let mut world = linked_torches();
    let tags = add(3, "Tags", json!({"tags": ["mine"]}));
    world.run(
        ONE,
        json!([set(2, "Link.hp", 5), set(2, "PointLight.range", 2), tags]),
    );
    let fields = json!([{"name": "to", "type": "entity"}, {"name": "hp", "type": "float"}]);
    let revise = json!({"op": "DefineType", "name": "Link", "fields": fields});
    let revert =
        json!({"op": "RevertOverrides", "target": "@3", "component": "Tags", "field": "tags"});
    let same = set(2, "PointLight.range", 2);
    world.run(ONE, json!([on("EditPrefab", 1), revise, revert, same]));
    let [theirs, flame] = ["2", "3"].map(|name| components(&world, part(&world, 4, name)));
    assert_eq!(
        [&world.components(2)["Link"]["hp"], &theirs["Link"]["hp"]],
        [5.0, 0.0]
    );
    assert_eq!(theirs["PointLight"]["range"], 2.0);
    assert_eq!(flame["Tags"], Value::Null);
}

#[test]
fn a_cut_from_a_prefab_is_refused_if_the_part_has_changed_since_it_was_read() {
    let mut world = torches();
    let cut = |world: &mut Fixture| {
        let targets = vec![uuid(3)];
        let digest = EntityDetails::digest(&read(world, Query::Trees(targets.clone())).entities);
        let edit = Command::EditPrefab { target: uuid(1) };
        [edit, Command::DestroyTreeIfUnchanged { targets, digest }]
    };
    let stale = cut(&mut world);
    world.run(TWO, rename(3, "flame"));
    assert_eq!(
        world.execute(ONE, &stale).unwrap_err().kind,
        ErrorKind::Busy
    );
    let fresh = cut(&mut world);
    world.execute(ONE, &fresh).unwrap();
    assert_eq!(world.tree(), "1(2) 4(2)");
}

#[test]
fn clearing_a_broken_reference_does_not_bring_back_the_prefabs() {
    let mut world = linked_torches();
    let broken = [
        lamp(5, None),
        on("EditPrefab", 1),
        set(2, "Link.to", "@5"),
        destroy(5),
    ];
    world.run(ONE, json!(broken));
    for left in [2, 1, 0] {
        let Ok(QueryResult::Problems(problems)) = world.read(ONE, Query::Problems) else {
            panic!()
        };
        assert_eq!(problems.count, left);
        if let Some((_, fix)) = problems.listed.first().and_then(|it| it.fix.as_ref()) {
            world.execute(ONE, fix).unwrap();
        }
    }
}
