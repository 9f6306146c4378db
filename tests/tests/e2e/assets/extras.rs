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
        {"type": "perspective", "perspective": {"yfov": 0.6, "znear": 0.1}},
        {"type": "orthographic", "orthographic": {"xmag": 3.0, "ymag": 2.0, "znear": 0.0, "zfar": 9.0}},
    ]);
    json["asset"]["copyright"] = "CC-BY-4.0, A Studio".into();
    json["materials"][0]["extras"] = json!({"surface": "wood"});
    json["cameras"] = cameras.clone();
    json["nodes"] = json!([
        {"name": "Gate", "mesh": 0, "extras": own},
        {"name": "Shot", "camera": 0},
        {"name": "Plan", "camera": 1},
        {"name": "Note", "extras": ["no", "object"]},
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
        assert_eq!(glb["asset"]["copyright"], "CC-BY-4.0, A Studio");
    }
}

#[test]
fn an_export_brings_its_game_data_to_a_world_that_has_the_types() {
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
    assert_eq!(node(&export(&untyped).1, "Gate")["extras"]["Door"], door);
}
