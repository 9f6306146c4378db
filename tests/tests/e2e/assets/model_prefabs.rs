//! A model is a prefab, which follows its file.

use std::path::Path;

use jarvig_protocol::wire::Query;
use jarvig_tests::Server;
use serde_json::{Value, json};

use super::extras::{components, define_door, request};
use super::kit::{Piece, kit, write};
use super::reimport::asset;

const PILLAR: &[Piece<'_>] = &[("Pillar", 1.0, &["Stone"])];

/// Imports a file with these meshes and nodes, and one light for those that want it.
pub fn import(server: &Server, pieces: &[Piece<'_>], nodes: Value, candela: f64) -> Value {
    let (mut json, bin) = kit(pieces, 0.5);
    json["nodes"] = nodes;
    let lights = json!([{"type": "point", "intensity": candela}]);
    if json["nodes"].to_string().contains("KHR_lights_punctual") {
        json["extensions"] = json!({"KHR_lights_punctual": {"lights": lights}});
    }
    let result = server.json(&["import", &write(server.scratch(), "hall.glb", (json, bin))]);
    assert_eq!(result["ok"], true, "{result}");
    result
}

pub fn at(name: &str, mesh: usize, x: f64) -> Value {
    json!({"name": name, "mesh": mesh, "translation": [x, 0, 0]})
}

fn lamp() -> Value {
    json!({"name": "Lamp", "extensions": {"KHR_lights_punctual": {"light": 0}}})
}

pub fn set(target: &str, component: &str, field: &str, value: Value) -> Value {
    json!({"op": "SetProperty", "target": target, "component": component, "field": field, "value": value})
}

/// The names of an entity's children, in order.
pub fn children(server: &Server, parent: &Value) -> Vec<String> {
    let parent = parent.as_str().and_then(|uuid| uuid.parse().ok());
    let world = server.link().content(Query::World).expect("the world");
    let children = world
        .entities
        .into_iter()
        .filter(|entity| entity.parent == parent);
    children.map(|entity| entity.name).collect()
}

fn x_of(server: &Server, name: &str) -> Value {
    components(server, name)["Transform"]["position"][0].take()
}

#[test]
fn the_files_changes_reach_every_instance_and_overrides_stand() {
    let server = Server::with_template("empty");
    let nodes = json!([
        at("A", 0, 0.0),
        at("B", 0, 2.0),
        at("C", 0, -3.0),
        at("E", 0, 7.0),
        lamp()
    ]);
    let first = import(&server, PILLAR, nodes, 10.0);
    let [a, b, c, e, light] = ["A", "B", "C", "E", "Lamp"].map(|name| server.uuid(name));
    let placed = request(
        &server,
        json!([
            {"op": "PlacePrefab", "prefab": first["prefab"]},
            set(&a, "Transform", "position", json!([-1, 0, 0])),
            set(&e, "MeshRenderer", "visible", json!(false)),
            set(&light, "PointLight", "range", json!(3)),
        ]),
    );
    let hash = server.json(&["status"])["hash"].take();

    let nodes = json!([
        lamp(),
        at("D", 0, 9.0),
        at("End", 0, 7.0),
        at("B", 0, 5.0),
        at("A", 0, 1.0)
    ]);
    let second = import(&server, PILLAR, nodes.clone(), 50.0);
    assert_eq!(
        [&second["prefab"], &second["root"]],
        [&first["prefab"], &first["root"]]
    );
    assert_eq!(
        [&second["assets"], &second["warnings"]],
        [&json!("updated"), &json!([])]
    );
    for root in [&first["root"], &placed["created"][0]] {
        assert_eq!(children(&server, root), ["Lamp", "D", "End", "B", "A"]);
    }
    let shown = |uuid: &str| server.json(&["show", uuid])["components"].take();
    assert_eq!(shown(&a)["Transform"]["position"][0], -1.0);
    assert_eq!(shown(&b)["Transform"]["position"][0], 5.0);
    assert_eq!(shown(&e)["MeshRenderer"]["visible"], false);
    let light = shown(&light)["PointLight"].take();
    assert_eq!([&light["intensity"], &light["range"]], [50.0, 3.0]);
    assert_eq!(server.run(&["show", &c]).code, Some(1));

    assert_eq!(import(&server, PILLAR, nodes, 50.0)["assets"], "unchanged");
    request(&server, json!({"op": "Undo"}));
    assert_eq!(server.json(&["status"])["hash"], hash);
}

#[test]
fn what_designers_did_to_the_prefab_stays_until_the_file_changes_the_same_thing() {
    let mut server = Server::with_template("empty");
    define_door(&server);
    let nodes = json!([at("A", 0, 0.0), at("B", 0, 2.0), at("C", 0, 4.0), lamp()]);
    let root = import(&server, PILLAR, nodes, 10.0)["root"].take();
    let [a, b, c, light] = ["A", "B", "C", "Lamp"].map(|name| server.uuid(name));
    request(
        &server,
        json!([
            {"op": "AddComponent", "target": a, "component": "Collider"},
            {"op": "AddComponent", "target": a, "component": "Door", "fields": {"key": light}},
            {"op": "CreateEntity", "name": "Torch", "parent": b, "components": {"Transform": {"position": [1, 0, 0]}}},
            {"op": "DestroyEntity", "target": c},
            set(&a, "Transform", "scale", json!([2, 2, 2])),
            set(&light, "PointLight", "intensity", json!(20)),
        ]),
    );
    request(&server, json!({"op": "ApplyOverrides", "target": root}));
    server.restart();

    let nodes = json!([at("A", 0, 6.0), at("C", 0, 4.0), lamp()]);
    assert_eq!(
        import(&server, PILLAR, nodes.clone(), 10.0)["warnings"],
        json!([])
    );
    assert_eq!(children(&server, &root), ["A", "Lamp", "Torch"]);
    assert_eq!([x_of(&server, "A"), x_of(&server, "Torch")], [6.0, 3.0]);
    let kept = components(&server, "A");
    assert_eq!(kept["Transform"]["scale"][0], 2.0);
    assert_eq!(
        [&kept["Collider"]["shape"], &kept["Door"]["key"]],
        ["box", &light]
    );
    assert_eq!(components(&server, "Lamp")["PointLight"]["intensity"], 20.0);

    let warnings = import(&server, PILLAR, nodes, 50.0)["warnings"].to_string();
    assert!(warnings.contains("edited in the prefab"), "{warnings}");
    assert_eq!(components(&server, "Lamp")["PointLight"]["intensity"], 50.0);
}

#[test]
fn a_node_that_the_file_drops_stays_for_the_components_that_designers_gave_it() {
    let server = Server::with_template("empty");
    define_door(&server);
    let turned = json!({"name": "Turned", "mesh": 0, "rotation": [0.1, 0.2, 0.3, 0.9]});
    let wing = json!({"name": "Wing", "translation": [10, 0, 0], "children": [1]});
    let nodes = json!([at("A", 0, 0.0), at("C", 0, 4.0), turned, wing, lamp()]);
    let first = import(&server, PILLAR, nodes, 10.0);
    let [c, light] = ["C", "Lamp"].map(|name| server.uuid(name));
    request(
        &server,
        json!([
            {"op": "AddComponent", "target": c, "component": "Door", "fields": {"hp": 99}},
            {"op": "CreateEntity", "name": "Torch", "parent": c, "components": {"Transform": {}}},
            set(&light, "PointLight", "intensity", json!(20)),
        ]),
    );
    request(
        &server,
        json!({"op": "ApplyOverrides", "target": first["root"]}),
    );
    let second = request(
        &server,
        json!({"op": "PlacePrefab", "prefab": first["prefab"]}),
    );

    let warnings = import(&server, PILLAR, json!([at("A", 0, 0.0)]), 10.0)["warnings"].take();
    assert_eq!(
        warnings,
        json!([
            "node \"C\": it is no longer in the file, and stays in the prefab with only the \
             components that were added or edited there",
            "node \"Lamp\": it was edited in the prefab, and is removed, as the file has \
             dropped it",
        ])
    );
    let again = import(&server, PILLAR, json!([at("A", 0, 1.0)]), 10.0);
    assert_eq!(again["warnings"], json!([]));
    for root in [&first["root"], &second["created"][0]] {
        assert_eq!(children(&server, root), ["A", "C"]);
    }
    let kept = server.json(&["show", &c])["components"].take();
    assert_eq!(kept["Door"]["hp"], 99);
    assert_eq!(kept["Transform"]["position"][0], 14.0);
    assert_eq!(kept["MeshRenderer"], Value::Null);
    assert_eq!(children(&server, &json!(c)), ["Torch"]);
}

#[test]
fn nodes_that_are_renamed_and_listed_the_other_way_round_keep_their_uuids_and_meshes() {
    let server = Server::with_template("empty");
    let pieces: &[Piece<'_>] = &[
        ("Cube", 1.0, &["Material"]),
        ("Cube.001", 2.0, &["Material"]),
    ];
    import(
        &server,
        pieces,
        json!([at("Wall", 0, 0.0), at("Arch", 1, 5.0)]),
        1.0,
    );
    let known = |name: &str| (server.uuid(name), asset(&server, name));
    let before = ["Wall", "Arch"].map(known);

    let pieces: &[Piece<'_>] = &[
        ("Cube.001", 2.5, &["Material"]),
        ("Cube", 1.5, &["Material"]),
    ];
    let result = import(
        &server,
        pieces,
        json!([at("SM_Arch", 0, 5.0), at("SM_Wall", 1, 0.0)]),
        1.0,
    );
    assert_eq!(
        [&result["placed"], &result["warnings"]],
        [&json!(false), &json!([])]
    );
    assert_eq!(["SM_Wall", "SM_Arch"].map(known), before);
}

#[test]
fn a_renamed_group_is_known_by_its_children_and_a_node_may_change_its_parent() {
    let server = Server::with_template("empty");
    let group =
        |name, x, children| json!({"name": name, "translation": [x, 0, 0], "children": children});
    import(
        &server,
        PILLAR,
        json!([
            at("A", 0, 1.0),
            at("B", 0, 2.0),
            group("Left", 0, json!([0]))
        ]),
        1.0,
    );
    let before = ["Left", "A", "B"].map(|name| server.uuid(name));
    import(
        &server,
        PILLAR,
        json!([
            at("A", 0, 1.0),
            at("B", 0, 2.0),
            group("Wing", 4, json!([0, 1]))
        ]),
        1.0,
    );
    assert_eq!(["Wing", "A", "B"].map(|name| server.uuid(name)), before);
    assert_eq!(children(&server, &json!(before[0])), ["A", "B"]);
}

#[test]
fn a_file_of_lights_alone_is_a_model_too_and_level_text_keeps_it_one() {
    let server = Server::with_template("empty");
    import(&server, &[], json!([lamp()]), 10.0);
    let level = server.scratch().join("level.json");
    let other = Server::with_template("empty");
    server.run(&["export", level.to_str().unwrap()]).success();
    other.run(&["load", level.to_str().unwrap()]).success();
    assert_eq!(import(&other, &[], json!([lamp()]), 50.0)["placed"], false);
    assert_eq!(components(&other, "Lamp")["PointLight"]["intensity"], 50.0);
}

#[test]
fn a_material_stays_on_its_primitive_in_the_prefab_and_as_an_override() {
    let server = Server::with_template("empty");
    let nodes = json!([at("A", 0, 0.0), at("B", 0, 2.0)]);
    import(
        &server,
        &[("Wall", 1.0, &["Stone", "Trim"])],
        nodes.clone(),
        1.0,
    );
    let [a, b] = ["A", "B"].map(|name| server.uuid(name));
    for part in [&a, &b] {
        request(
            &server,
            set(
                part,
                "MeshRenderer",
                "materials",
                json!([null, "builtin:grid"]),
            ),
        );
    }
    request(&server, json!({"op": "ApplyOverrides", "target": a}));
    import(&server, &[("Wall", 1.0, &["Trim", "Stone"])], nodes, 1.0);
    for (part, overrides) in [(a, 0), (b, 1)] {
        let shown = server.json(&["show", &part]);
        assert_eq!(
            shown["components"]["MeshRenderer"]["materials"],
            json!(["builtin:grid"])
        );
        assert_eq!(
            shown["prefab"]["overrides"].as_array().unwrap().len(),
            overrides
        );
    }
}

#[test]
fn a_model_of_the_last_release_gains_a_prefab_only_when_one_is_asked_for() {
    let server = Server::with_template("empty");
    let levels = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/e2e/assets/quantized-0.1.0");
    server
        .run(&["load", levels.join("steps.json").to_str().unwrap()])
        .success();
    let file = write(
        server.scratch(),
        "steps.glb",
        kit(&[("Wall", 1.0, &["Brick"])], 0.5),
    );
    let plain = server.json(&["import", &file]);
    assert_eq!(
        [&plain["prefab"], &plain["placed"]],
        [&Value::Null, &json!(false)]
    );
    let copy = server.json(&["import", "--copy", &file]);
    let again = server.json(&["import", &file]);
    assert!(copy["prefab"].is_string(), "{copy}");
    assert_eq!(
        [&again["prefab"], &again["assets"]],
        [&copy["prefab"], &json!("unchanged")]
    );
}
