//! Layers on the command line, in exports and in level text.

use std::fs;

use jarvig_tests::Server;
use serde_json::{Value, json};

fn id(n: u32) -> String {
    format!("00000000-0000-4000-8000-{n:012}")
}

/// Note is in Notes, which is not exported, and holds Lamp of Props. Floor is in Default.
fn layered() -> Server {
    let server = Server::with_template("empty");
    let block = |n, name: &str, parent: Option<u32>| json!({"op": "CreateEntity", "uuid": id(n), "name": name, "parent": parent.map(id), "components": {"Transform": {}, "Block": {}}});
    let result = server.request(&json!([
        {"op": "DefineLayer", "name": "Notes", "exported": false},
        {"op": "DefineLayer", "name": "Props"},
        block(1, "Floor", None),
        block(2, "Note", None),
        block(3, "Lamp", Some(2)),
        block(4, "Scribble", Some(2)),
        {"op": "SetLayer", "target": id(2), "layer": "Notes"},
        {"op": "SetLayer", "target": id(3), "layer": "Props"},
        {"op": "DefineLayer", "name": "Props", "locked": true},
    ]));
    assert_eq!(result["ok"], true, "{result}");
    server
}

/// Each node but World Settings as its name, its layer, and whether it has a mesh.
fn exported(server: &Server, flags: &[&str]) -> Value {
    let path = server.scratch().join("level.glb");
    server.json(&[&["export", path.to_str().expect("UTF-8")], flags].concat());
    let glb = crate::assets::kit::read(&path);
    let nodes = glb["nodes"].as_array().expect("a list").iter();
    let nodes = nodes.filter(|node| node["extras"]["uuid"].is_string());
    let describe = |node: &Value| {
        let layer = &node["extras"]["jarvig"]["layer"];
        json!([node["name"], layer, node.get("mesh").is_some()])
    };
    nodes.map(describe).collect()
}

#[test]
fn a_cutter_whose_layer_is_left_out_still_cuts() {
    let server = layered();
    let cutter = json!({"Block": {"operation": "subtract", "size": [0.5, 9, 0.5]}});
    let result = server.request(&json!([
        {"op": "CreateEntity", "uuid": id(5), "name": "Hole", "parent": id(1), "components": cutter},
        {"op": "SetLayer", "target": id(5), "layer": "Notes"},
    ]));
    assert_eq!(result["ok"], true, "{result}");
    exported(&server, &["--layer", "Default"]);
    let glb = crate::assets::kit::read(&server.scratch().join("level.glb"));
    let positions = &glb["meshes"][0]["primitives"][0]["attributes"]["POSITION"];
    let vertices = &glb["accessors"][positions.as_u64().unwrap() as usize]["count"];
    assert!(vertices.as_u64().unwrap() > 24, "{vertices}");
    assert_eq!(
        exported(&server, &["--layer", "Props"]),
        json!([["Note", "Notes", false], ["Lamp", "Props", true]])
    );
}

#[test]
fn an_export_has_the_exported_layers_or_those_that_are_named() {
    let server = layered();
    let lamp = json!(["Lamp", "Props", true]);
    assert_eq!(
        exported(&server, &[]),
        json!([["Floor", null, true], ["Note", "Notes", false], lamp])
    );
    assert_eq!(
        exported(&server, &["--layer", "notes"]),
        json!([["Note", "Notes", true], ["Scribble", "Notes", true]])
    );
    let path = server.scratch().join("other.glb");
    let arguments = ["export", path.to_str().unwrap(), "--layer", "Roofs"];
    server.run(&arguments).failure(1, "no layer \"Roofs\"");
    assert!(!path.exists());
}

#[test]
fn an_export_warns_of_references_that_lead_out_of_it_and_of_being_empty() {
    let server = layered();
    let door = |n: u32, key| {
        let components = json!({"Door": {"key": id(key)}});
        json!({"op": "CreateEntity", "name": format!("Gate {n}"), "components": components})
    };
    for request in [
        json!({"op": "DefineType", "name": "Door", "fields": [{"name": "key", "type": "entity"}]}),
        json!({"op": "DefineLayer", "name": "Unused"}),
        json!([
            door(1, 4),
            door(2, 4),
            door(3, 4),
            door(4, 4),
            door(5, 1),
            door(6, 3)
        ]),
        json!({"op": "DestroyEntity", "target": id(1)}),
    ] {
        let result = server.request(&request);
        assert_eq!(result["ok"], true, "{result}");
    }
    let warnings = |name, flags: &[&str]| {
        let path = server.scratch().join(name);
        server.json(&[&["export", path.to_str().unwrap()], flags].concat())["warnings"].take()
    };
    let left_out = concat!(
        r#"Door.key names an entity whose layer is left out: "Gate 1" names "Scribble", "#,
        r#""Gate 2" names "Scribble", "Gate 3" names "Scribble" and 1 more"#
    );
    let deleted = format!(
        r#"Door.key names an entity that is deleted: "Gate 5" names {}"#,
        id(1)
    );
    assert_eq!(warnings("level.glb", &[]), json!([deleted, left_out]));
    assert_eq!(warnings("level.glb", &["--layer", "Notes"]), json!([]));
    assert_eq!(
        warnings("level.glb", &["--layer", "Unused"]),
        json!(["it has no nodes: every entity's layer is left out"])
    );
    assert_eq!(warnings("level.json", &[]), json!([]));
    let path = server.scratch().join("level.glb");
    let printed = server.run(&["export", path.to_str().unwrap()]);
    assert!(printed.stderr.contains(left_out), "{}", printed.stderr);
}

#[test]
fn level_text_keeps_every_layer_and_loads_whatever_is_locked() {
    let (server, other) = (layered(), Server::with_template("empty"));
    let [first, second] = ["first.json", "second.json"].map(|name| server.scratch().join(name));
    server.json(&["export", first.to_str().unwrap()]);
    other.json(&["load", first.to_str().unwrap()]);
    other.json(&["export", second.to_str().unwrap()]);
    assert_eq!(fs::read(first).unwrap(), fs::read(second).unwrap());

    let layers = other.json(&["layers"]);
    let flags = |layer: &Value| json!([layer["name"], layer["locked"], layer["exported"]]);
    assert_eq!(
        Value::from_iter(layers.as_array().unwrap().iter().map(flags)),
        json!([
            ["Default", false, true],
            ["Notes", false, false],
            ["Props", true, true]
        ])
    );
    assert_eq!(other.json(&["find", "layer:Props"])[0]["name"], "Lamp");
    assert_eq!(other.json(&["assets"]), json!([]));
}
