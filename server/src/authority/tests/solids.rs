//! Converting blocks, editing solids and styling faces.

use jarvig_protocol::ErrorKind::{Busy, InvalidOperation, InvalidValue, LimitExceeded, NotFound};
use jarvig_protocol::components::{BlockForm, BlockShape};
use jarvig_protocol::solid::Polyhedron;
use jarvig_protocol::{AssetUuid, builtin, limits, to_solid};
use serde_json::{Value, json};

use super::fixture::ops::{folder, set};
use super::fixture::{Fixture, ONE, ROOT, TWO};
use super::prefabs::{aimed, components, on, part, place};

fn block(n: u32, parent: Option<&str>) -> Value {
    json!({"op": "CreateEntity", "uuid": format!("@{n}"), "name": "Wall", "parent": parent, "components": {"Block": {}}})
}

fn with_solid() -> Fixture {
    let mut world = Fixture::new();
    world.run(ROOT, json!([block(1, None), on("ConvertToSolid", 1)]));
    world
}

fn version(components: &Value) -> Value {
    components["Solid"]["shape"]["version"].clone()
}

fn face_count(components: &Value) -> usize {
    let faces = components["Solid"]["shape"]["faces"].as_array();
    faces.map_or(0, Vec::len)
}

fn raise(version: &Value, by: f64) -> Value {
    json!({"op": "EditSolid", "target": "@1", "version": version, "edit": "extrude", "faces": [2], "by": [0, by, 0]})
}

fn style(face: u32, version: &Value, key: &str, value: Value) -> Value {
    json!({"op": "StyleFaces", "target": "@1", "version": version, "faces": [face], key: value})
}

#[test]
fn a_block_converts_with_its_looks_and_comes_back_by_undo() {
    let mut world = Fixture::new();
    let paint = style(2, &Value::Null, "rotation", json!(1.5));
    let fields = [("shape", "stairs"), ("operation", "subtract")];
    let [shape, cuts] = fields.map(|(field, value)| set(1, &format!("Block.{field}"), value));
    world.run(ONE, json!([block(1, None), shape, cuts, paint]));
    let before = world.hash();
    world.run(ONE, on("ConvertToSolid", 1));
    let now = world.components(1);
    assert_eq!(now["Block"], Value::Null);
    assert_eq!(now["Solid"]["operation"], "subtract");
    assert_eq!(now["Solid"]["mapping"], "own");
    let styles = now["Solid"]["faces"].as_array().unwrap();
    assert_eq!(styles.iter().filter(|it| it["rotation"] == 1.5).count(), 10);
    assert!(!world.run(TWO, on("ConvertToSolid", 1)).changed);
    world.undo(ONE);
    assert_eq!(world.hash(), before);
}

#[test]
fn an_edit_of_an_older_shape_is_refused_and_one_of_the_present_is_undone_after_a_restart() {
    let mut world = with_solid();
    let (before, old) = (world.hash(), version(&world.components(1)));
    world.run(ONE, raise(&old, 1.0));
    for stale in [raise(&old, 2.0), style(0, &old, "rotation", json!(1))] {
        let refusal = world.attempt(TWO, stale).unwrap_err();
        assert_eq!(refusal.kind, Busy);
        assert!(refusal.message.contains("has changed"), "{refusal}");
    }
    world.restart();
    assert_eq!(face_count(&world.components(1)), 10);
    world.undo(ONE);
    assert_eq!(world.hash(), before);
}

#[test]
fn two_users_who_style_different_faces_both_keep_theirs() {
    let mut world = with_solid();
    let (version, material) = (version(&world.components(1)), builtin::MATERIAL.to_string());
    world.run(ONE, style(0, &version, "material", json!(material)));
    world.run(TWO, style(1, &version, "scale", json!([2, -2])));
    world.run(TWO, style(0, &version, "offset", json!([0.5, 0])));
    let faces = world.components(1)["Solid"]["faces"].take();
    assert_eq!(faces[0]["material"], material);
    assert_eq!(faces[0]["offset"], json!([0.5, 0.0]));
    assert_eq!(faces[1]["scale"], json!([2.0, -2.0]));
    world.run(ONE, style(0, &version, "material", Value::Null));
    assert!(world.components(1)["Solid"]["faces"][0]["material"].is_null());
}

#[test]
fn each_edit_can_be_sent_as_json_and_what_is_shown_makes_the_same_solid() {
    let mut world = with_solid();
    for mut edit in [
        json!({"edit": "inset", "faces": [2], "width": 0.3}),
        json!({"edit": "move", "vertices": [0], "by": [-0.1, -0.2, 0]}),
        json!({"edit": "bevel", "edges": [[4, 5]], "width": 0.1}),
        json!({"edit": "clip", "point": [0.7, 0, 0], "normal": [1, 0.3, 0.1]}),
    ] {
        (edit["op"], edit["target"]) = (json!("EditSolid"), json!("@1"));
        edit["version"] = version(&world.components(1));
        assert!(world.run(ONE, edit).changed);
    }
    let paint = style(3, &version(&world.components(1)), "rotation", json!(0.1));
    world.run(ONE, paint);
    let shown: Value = serde_json::from_str(&world.components(1).to_string()).unwrap();
    let copy = json!({"op": "CreateEntity", "uuid": "@2", "components": shown});
    world.run(ONE, copy);
    assert_eq!(world.components(2), world.components(1));
}

#[test]
fn a_bad_request_names_its_cause() {
    let mut world = with_solid();
    world.run(ROOT, json!([block(2, None), folder(3, None)]));
    let (now, none) = (version(&world.components(1)), Value::Null);
    let mut of_block = raise(&now, 1.0);
    of_block["target"] = "@2".into();
    let absent = json!("6f1c2a9e-3b4d-4c5e-8f60-0a1b2c3d4e5f");
    for (request, kind, cause) in [
        (raise(&now, -2.0), InvalidValue, "no solid"),
        (raise(&json!("new"), 1.0), InvalidValue, "\"version\""),
        (of_block, InvalidOperation, "ConvertToSolid"),
        (on("ConvertToSolid", 3), InvalidOperation, "no Block"),
        (style(6, &now, "rotation", json!(1)), InvalidValue, "face 6"),
        (
            style(0, &none, "rotation", json!(1)),
            InvalidValue,
            "version",
        ),
        (
            style(0, &now, "scale", json!([0, 1])),
            InvalidValue,
            "scale",
        ),
        (style(0, &now, "material", absent), NotFound, "6f1c"),
    ] {
        let refusal = world.attempt(ONE, request).unwrap_err();
        assert_eq!(refusal.kind, kind, "{refusal}");
        assert!(refusal.message.contains(cause), "{refusal}");
    }
}

#[test]
fn a_part_of_an_instance_is_edited_alone_or_for_its_prefab() {
    let mut world = Fixture::new();
    let prefab = json!({"op": "CreatePrefab", "uuid": "@0", "name": "Hut", "from": "@2"});
    let made = json!([
        folder(2, None),
        block(1, Some("@2")),
        prefab,
        place(4, "@0")
    ]);
    world.run(ONE, made);
    let (other, before) = (part(&world, 4, "Wall"), world.hash());
    let cube = version(&with_solid().components(1));
    let counts =
        |world: &Fixture| [world.components(1), components(world, other)].map(|it| face_count(&it));

    let edits = [on("ConvertToSolid", 1), raise(&cube, 1.0)];
    world.run(ONE, json!(edits.clone().map(|edit| aimed(edit, other))));
    assert_eq!(counts(&world), [0, 10]);
    world.undo(ONE);
    assert_eq!(world.hash(), before);

    world.run(ONE, json!([on("EditPrefab", 2), edits[0], edits[1]]));
    assert_eq!(counts(&world), [10, 10]);
    let again = raise(&version(&world.components(1)), 1.0);
    world.run(ONE, aimed(again, other));
    assert_eq!(counts(&world), [10, 14]);
}

fn clip(version: &Value) -> Value {
    json!({"op": "EditSolid", "target": "@1", "version": version, "edit": "clip", "point": [0, 0, 0], "normal": [1, 0.1, 0]})
}

fn shift(version: &Value, vertices: [u32; 4], by: f64) -> Value {
    json!({"op": "EditSolid", "target": "@1", "version": version, "edit": "move", "vertices": vertices, "by": [0, by, 0]})
}

#[test]
fn undo_and_redo_keep_a_shape_whose_renumbered_faces_someone_has_styled() {
    for (is_styled, is_redo) in [(false, false), (true, false), (false, true)] {
        let mut world = with_solid();
        let now = |world: &Fixture| version(&world.components(1));
        if is_styled {
            world.run(ROOT, style(5, &now(&world), "rotation", json!(2)));
        }
        world.run(ONE, clip(&now(&world)));
        if is_redo {
            world.undo(ONE);
        }
        world.run(TWO, style(0, &now(&world), "rotation", json!(1)));
        let before = world.components(1);
        let result = world.attempt(ONE, json!({"op": if is_redo { "Redo" } else { "Undo" }}));
        let said = format!("{result:?}");
        assert!(said.contains("Solid.faces"), "{said}");
        assert_eq!(world.components(1), before);
    }
}

#[test]
fn a_move_that_keeps_the_faces_is_undone_under_a_later_style() {
    let mut world = with_solid();
    let cube = version(&world.components(1));
    let top = serde_json::from_value(world.components(1)["Solid"]["shape"]["faces"][2].take());
    world.run(ONE, shift(&cube, top.unwrap(), 1.0));
    world.run(
        TWO,
        style(0, &version(&world.components(1)), "rotation", json!(1)),
    );
    assert_eq!(world.undo(ONE).warnings, [""; 0]);
    assert_eq!(version(&world.components(1)), cube);
    assert_eq!(world.components(1)["Solid"]["faces"][0]["rotation"], 1.0);
}

#[test]
fn a_styled_part_keeps_the_shape_that_was_styled() {
    for is_own_edit in [false, true] {
        let mut world = with_solid();
        let prefab = json!({"op": "CreatePrefab", "uuid": "@0", "name": "Hut", "from": "@2"});
        let convert = on("ConvertToSolid", 3);
        world.run(
            ROOT,
            json!([
                folder(2, None),
                block(3, Some("@2")),
                convert,
                prefab,
                place(4, "@0")
            ]),
        );
        let (other, cube) = (part(&world, 4, "Wall"), version(&world.components(1)));
        if is_own_edit {
            world.run(ONE, aimed(clip(&cube), other));
        }
        let paint = style(
            0,
            &version(&components(&world, other)),
            "rotation",
            json!(1),
        );
        world.run(TWO, aimed(paint, other));
        let before = components(&world, other);
        if is_own_edit {
            world.attempt(ONE, json!({"op": "Undo"})).ok();
        } else {
            let edit = aimed(clip(&cube), part(&world, 2, "Wall"));
            world.run(ONE, json!([on("EditPrefab", 2), edit]));
            assert_ne!(version(&world.components(3)), cube);
        }
        assert_eq!(components(&world, other), before);
    }
}

/// A square tube along Y, of nearly as many faces as a solid may have.
fn tube() -> Polyhedron {
    const RINGS: u32 = 1024;
    let ring = |y| [[0.0, y, 0.0], [0.0, y, 1.0], [1.0, y, 1.0], [1.0, y, 0.0]];
    let side = |at: u32| {
        let next = at / 4 * 4 + (at + 1) % 4;
        vec![at, next, next + 4, at + 4]
    };
    let last = 4 * (RINGS - 1);
    let caps = [vec![3, 2, 1, 0], Vec::from_iter(last..last + 4)];
    let vertices = (0..RINGS).map(f64::from).flat_map(ring);
    Polyhedron::new(
        vertices.collect(),
        (0..last).map(side).chain(caps).collect(),
    )
    .unwrap()
}

#[test]
fn checks_and_edits_of_solids_share_a_budget_that_thousands_of_spheres_fit_in() {
    let sphere = to_solid(&BlockForm::new(BlockShape::Sphere, [1.0; 3]));
    assert!(6000 * sphere.solid.unwrap().check_work() < limits::SOLID_WORK * 19 / 20);

    let (mut world, tube) = (with_solid(), tube());
    let shape = json!({"vertices": tube.vertices(), "faces": tube.faces()});
    let reshape = set(1, "Solid.shape", shape);
    world.run(ONE, reshape.clone());
    let mut request =
        Vec::from_iter((0..500).map(|n| set(1, "Solid.mapping", ["world", "own"][n % 2])));
    world.run(ONE, json!(request));
    // These would just fit by themselves.
    let checks = (limits::SOLID_WORK / tube.check_work()) as usize;
    request.extend(vec![reshape; checks - 1]);
    request.push(shift(&version(&world.components(1)), [0, 1, 2, 3], -1.0));
    let refusal = world.attempt(ONE, json!(request)).unwrap_err();
    assert_eq!(refusal.kind, LimitExceeded, "{refusal}");
    assert!(refusal.message.contains("large solids"), "{refusal}");
}

#[test]
fn an_undo_that_must_keep_a_material_names_who_put_it_on_a_face() {
    let mud = AssetUuid::from_random_bits(7).to_string();
    let cube = version(&with_solid().components(1));
    let uses = [
        style(0, &cube, "material", json!(mud)),
        set(1, "Solid.material", mud.as_str()),
    ];
    let [of_face, of_whole] = uses.map(|request| {
        let mut world = with_solid();
        world.run(ONE, json!({"op": "CreateMaterial", "uuid": mud}));
        world.run(TWO, request);
        world.undo(ONE).warnings
    });
    assert_eq!(of_face.len(), 1);
    assert_eq!(of_face, of_whole);
}
