//! Cameras, extras and game data, in and out of glTF.

use jarvig_tests::Server;
use serde_json::{Value, json};

use super::kit::{self, kit, write};

/// The path and the JSON of an export.
pub fn export(server: &Server) -> (String, Value) {
    let file = server.scratch().join("world.glb");
    let path = file.to_str().expect("UTF-8").to_owned();
    server.run(&["export", &path]).success();
    (path, kit::read(&file))
}

fn node<'a>(glb: &'a Value, name: &str) -> &'a Value {
    let mut nodes = glb["nodes"].as_array().into_iter().flatten();
    (nodes.find(|node| node["name"] == name)).expect("a node of that name")
}

pub fn components(server: &Server, name: &str) -> Value {
    server.json(&["show", &server.uuid(name)])["components"].take()
}

#[track_caller]
pub fn request(server: &Server, request: Value) -> Value {
    let result = server.request(&request);
    assert_eq!(result["ok"], true, "{result}");
    result
}

pub fn define_door(server: &Server) {
    let fields = json!([
        {"name": "key", "type": "entity"},
        {"name": "hp", "type": "int", "default": 30},
    ]);
    request(
        server,
        json!({"op": "DefineType", "name": "Door", "fields": fields}),
    );
}

#[test]
fn cameras_extras_and_the_copyright_come_out_as_they_went_in() {
    let (mut json, bin) = kit(&[("Gate", 1.0, &["Oak"])], 0.5);
    let own =
        json!({"key": "red", "uuid": "theirs", "Door": {"hp": 1}, "list": [1, 2.5, null, {}]});
    let cameras = json!([
        {"type": "perspective", "perspective": {"yfov": 0.6, "znear": 0.1}, "extras": {"lens": 35}},
        {"type": "orthographic", "orthographic": {"xmag": 3.0, "ymag": 2.0, "znear": 0.0, "zfar": 9.0}},
    ]);
    json["asset"]["copyright"] = "CC-BY-4.0, A Studio".into();
    json["materials"][0]["extras"] = json!({"surface": "wood", "Door": {"hp": 2}});
    json["cameras"] = cameras.clone();
    let (lod, fire) = (json!(["far".repeat(1000)]), json!({"flicker": true}));
    json["meshes"][0]["extras"] = json!({"lod": lod});
    json["asset"]["extras"] = json!({"author": "Ann"});
    json["scenes"] = json!([{"nodes": [0, 1, 2, 3, 4], "extras": {"music": "calm"}}]);
    let light = json!({"KHR_lights_punctual": {"light": 0}});
    json["extensions"] =
        json!({"KHR_lights_punctual": {"lights": [{"type": "point", "extras": fire}]}});
    json["nodes"] = json!([
        {"name": "Gate", "mesh": 0, "extras": own, "extensions": light},
        {"name": "Shot", "camera": 0},
        {"name": "Plan", "camera": 1},
        {"name": "Note", "extras": ["no", "object"]},
        {"name": "Lamp", "extensions": light},
    ]);
    let (first, second) = (
        Server::with_template("empty"),
        Server::with_template("empty"),
    );
    let mut file = write(first.scratch(), "gate.glb", (json, bin));
    for (server, is_first) in [(&first, true), (&second, false)] {
        define_door(server);
        assert_eq!(server.json(&["import", &file])["warnings"], json!([]));
        let gate = server.uuid("Gate");
        if is_first {
            assert_eq!(components(server, "Gate")["Door"], Value::Null);
            request(
                server,
                json!({"op": "AddComponent", "target": gate, "component": "Door", "fields": {"hp": 7}}),
            );
        }
        let glb;
        (file, glb) = export(server);
        let mut expected = own.clone();
        expected["jarvig"] = json!({"uuid": gate, "Door": {"key": null, "hp": 7}});
        assert_eq!(node(&glb, "Gate")["extras"], expected);
        assert_eq!(node(&glb, "Note")["extras"], json!(["no", "object"]));
        assert_eq!(glb["cameras"], cameras);
        assert_eq!(node(&glb, "Plan")["camera"], 1);
        assert_eq!(glb["materials"][0]["extras"]["surface"], "wood");
        assert_eq!(glb["materials"][0]["extras"]["Door"], json!({"hp": 2}));
        assert_eq!(glb["asset"]["copyright"], "CC-BY-4.0, A Studio");
        assert_eq!(glb["meshes"][0]["extras"]["lod"], lod);
        assert_eq!(glb["asset"]["extras"]["author"], "Ann");
        assert_eq!(glb["scenes"][0]["extras"]["music"], "calm");
        let lights = &glb["extensions"]["KHR_lights_punctual"]["lights"];
        assert_eq!([&lights[0]["extras"], &lights[1]["extras"]], [&fire; 2]);
    }
}

#[test]
fn an_export_brings_its_game_data_and_the_types_that_a_world_lacks() {
    let server = Server::with_template("empty");
    define_door(&server);
    let key = "6f1c2a9e-3b4d-4c5e-8f60-0a1b2c3d4e5f";
    request(
        &server,
        json!([
            {"op": "CreateEntity", "name": "Gate", "components": {
                "Collider": {"shape": "sphere", "trigger": true},
                "Path": {"points": [[0, 0, 0], [1, 2, 3]], "closed": true},
                "Tags": {"tags": ["locked"]},
            }},
            {"op": "CreateEntity", "uuid": key, "name": "Key"},
        ]),
    );
    request(
        &server,
        json!({"op": "AddComponent", "target": server.uuid("Gate"), "component": "Door", "fields": {"key": key}}),
    );
    let (file, glb) = export(&server);
    let door = json!({"key": key, "hp": 30});
    assert_eq!(node(&glb, "Gate")["extras"]["Door"], door);

    let other = Server::with_template("empty");
    define_door(&other);
    assert_eq!(other.json(&["import", &file])["warnings"], json!([]));
    let (was, is) = (components(&server, "Gate"), components(&other, "Gate"));
    for name in ["Collider", "Path", "Tags"] {
        assert!(was[name].is_object() && was[name] == is[name], "{is}");
    }
    assert_eq!(is["Door"], json!({"key": other.uuid("Key"), "hp": 30}));
    assert_eq!(is["Extras"], Value::Null);

    let untyped = Server::with_template("empty");
    untyped.json(&["import", &file]);
    assert_eq!(node(&glb, "Gate")["extras"]["Door"], door);
    assert_eq!(
        components(&untyped, "Gate")["Door"],
        json!({"key": untyped.uuid("Key"), "hp": 30})
    );
}

#[test]
fn a_component_takes_the_fields_that_fit_and_the_others_come_out_again() {
    let server = Server::with_template("empty");
    let define = |server, fields: Value| {
        request(
            server,
            json!({"op": "DefineType", "name": "Door", "fields": fields}),
        )
    };
    let field = |name, kind| json!({"name": name, "type": kind});
    define(
        &server,
        json!([
            field("hp", "int"),
            field("width", "int"),
            field("creak", "text")
        ]),
    );
    let door = json!({"hp": 7, "width": 9, "creak": "loud"});
    request(
        &server,
        json!({"op": "CreateEntity", "name": "Gate", "components": {"Door": door}}),
    );

    let other = Server::with_template("empty");
    let narrow = json!({"name": "width", "type": "int", "default": 1, "max": 2});
    define(&other, json!([field("hp", "int"), narrow]));
    let result = other.json(&["import", &export(&server).0]);
    let warnings = result["warnings"].as_array().unwrap();
    assert_eq!(warnings.len(), 2, "{result}");
    for (warning, field) in warnings.iter().zip(["Door.width", "Door.creak"]) {
        assert!(warning.as_str().unwrap().contains(field), "{warning}");
    }
    assert_eq!(
        components(&other, "Gate")["Door"],
        json!({"hp": 7, "width": 1})
    );
    let glb = export(&other).1;
    let extras = &node(&glb, "Gate")["extras"];
    assert_eq!(
        extras["Door"],
        json!({"hp": 7, "width": 1, "creak": "loud"})
    );
    assert_eq!(
        extras["jarvig"],
        json!({"unused_fields": {"Door": {"width": 9}}})
    );
}

#[test]
fn an_export_lists_the_assets_that_its_fields_name() {
    let server = Server::with_template("empty");
    let (mut json, bin) = kit(&[("Gate", 1.0, &["Oak"])], 0.5);
    json["asset"]["extras"] = json!({"author": "Ann"});
    let file = write(server.scratch(), "goblin.glb", (json, bin));
    let prefab = server.json(&["import", &file])["prefab"].take();
    let assets = server.json(&["assets"]);
    let mut assets = assets.as_array().unwrap().iter();
    let oak = &assets.find(|asset| asset["name"] == "Oak").unwrap()["uuid"];
    let fields = json!([
        {"name": "skin", "type": "asset", "default": oak},
        {"name": "brood", "type": "list", "of": "asset"},
    ]);
    request(
        &server,
        json!({"op": "DefineType", "name": "Nest", "fields": fields}),
    );
    let nest = json!({"Nest": {"brood": [prefab, "builtin:grid", prefab]}});
    request(&server, json!({"op": "CreateEntity", "components": nest}));

    let mut rows = [
        json!({"uuid": prefab, "kind": "prefab", "name": "goblin"}),
        json!({"uuid": oak, "kind": "material", "name": "Oak"}),
    ];
    rows.sort_by_key(|row| row["uuid"].to_string());
    let (file, glb) = export(&server);
    assert_eq!(glb["asset"]["extras"]["jarvig"]["assets"], json!(rows));
    let other = Server::with_template("empty");
    other.json(&["import", &file]);
    let extras = export(&other).1["asset"]["extras"].take();
    assert!(
        extras["author"] == "Ann" && extras["jarvig"]["assets"].is_null(),
        "{extras}"
    );
}

#[test]
fn what_models_disagree_on_stays_on_their_roots_and_a_meshs_extras_follow_its_file() {
    let server = Server::with_template("empty");
    let import = |name: &str, author, lod| {
        let (mut json, bin) = kit(&[(name, 1.0, &["Oak"])], 0.5);
        json["asset"]["extras"] = json!({"author": author, "license": "CC0"});
        json["meshes"][0]["extras"] = json!({"lod": lod});
        let file = write(server.scratch(), &format!("{name} kit.glb"), (json, bin));
        server.json(&["import", &file])["assets"].take()
    };
    import("Gate", "Ann", 1);
    import("Wall", "Bob", 1);
    assert_eq!(
        [import("Gate", "Ann", 1), import("Gate", "Ann", 2)],
        ["unchanged", "updated"]
    );
    let glb = export(&server).1;
    assert_eq!(glb["asset"]["extras"], json!({"license": "CC0"}));
    let kept = &node(&glb, "Wall kit")["extras"]["jarvig"]["Extras"];
    assert_eq!(kept["asset"], r#"{"author":"Bob","license":"CC0"}"#);
    assert_eq!(
        [0, 1].map(|mesh| &glb["meshes"][mesh]["extras"]["lod"]),
        [2, 1]
    );
}

#[test]
fn extras_that_are_left_out_are_named() {
    let server = Server::with_template("empty");
    let (mut json, bin) = kit(&[("Gate", 1.0, &["Oak"])], 0.5);
    json["cameras"] = json!([{"type": "perspective", "perspective": {}}]);
    let places = [
        "accessors/0",
        "meshes/0/primitives/0",
        "materials/0/pbrMetallicRoughness",
        "cameras/0",
    ];
    for place in places {
        json.pointer_mut(&format!("/{place}")).unwrap()["extras"] = json!({"own": 1});
    }
    json["buffers"][0]["extras"] = json!({});
    let result = server.json(&["import", &write(server.scratch(), "gate.glb", (json, bin))]);
    assert_eq!(
        result["warnings"],
        json!([
            "accessors/0: the extras of accessors are left out",
            "meshes/0/primitives/0: the extras of primitives are left out",
            "materials/0: the extras of the objects within a material are left out",
            "cameras/0: cameras that no node has are left out",
        ])
    );
}
