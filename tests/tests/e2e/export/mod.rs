//! What an engine finds in a GLB.
#![expect(clippy::unwrap_used, reason = "a panic fails the test")]

mod collision;
mod scope;
mod unreal;
pub mod watching;

use glam::DVec3;
use jarvig_protocol::Aabb;
use jarvig_tests::{Glb, Server};
use serde_json::{Value, json};

/// The file, and its warnings.
fn export(server: &Server, flags: &[&str]) -> (Glb, Value) {
    let file = server.scratch().join("level.glb");
    let mut result = server.json(&[&["export", file.to_str().unwrap()], flags].concat());
    (Glb::read(&file).unwrap(), result["warnings"].take())
}

/// Imports a server's last export into an empty world.
fn import_again(server: &Server) -> (Server, Value) {
    let (other, file) = (
        Server::with_template("empty"),
        server.scratch().join("level.glb"),
    );
    let warnings = other.json(&["import", file.to_str().unwrap()])["warnings"].take();
    (other, warnings)
}

#[track_caller]
fn create(server: &Server, name: &str, parent: Option<&str>, components: Value) -> String {
    let request =
        json!({"op": "CreateEntity", "name": name, "parent": parent, "components": components});
    let result = server.request(&request);
    assert_eq!(result["ok"], true, "{result}");
    result["created"][0].as_str().unwrap().into()
}

/// A wall 6 m long and 3 m high, with a doorway 1 m wide and 2 m high in its middle.
fn wall_with_doorway(server: &Server, name: &str) -> String {
    let wall = json!({"Transform": {"position": [0, 1.5, 0]}, "Block": {"size": [6, 3, 0.3]}});
    let wall = create(server, name, None, wall);
    let cutter = json!({"Transform": {"position": [0, -0.5, 0]}, "Block": {"size": [1, 2, 1], "operation": "subtract"}});
    create(server, "Doorway", Some(&wall), cutter);
    wall
}

fn names(glb: &Glb) -> Vec<&str> {
    (glb.nodes().iter())
        .map(|node| node.json["name"].as_str().unwrap_or_default())
        .collect()
}

fn bounds(triangles: &[[DVec3; 3]]) -> [[f64; 3]; 2] {
    let around = Aabb::around(triangles.as_flattened().iter().copied()).unwrap();
    [around.min, around.max].map(|corner| ((corner * 1e3).round() / 1e3).to_array())
}

#[test]
fn the_village_comes_back_with_its_geometry_game_data_and_collision() {
    let server = Server::with_template("village");
    let (first, warnings) = export(&server, &[]);
    assert_eq!(warnings, json!([]));
    let bytes = || std::fs::read(server.scratch().join("level.glb")).unwrap();
    let before = bytes();
    export(&server, &[]);
    assert!(before == bytes(), "the same world gives the same file");

    let (other, warnings) = import_again(&server);
    assert_eq!(warnings.as_array().unwrap().len(), 1, "{warnings}");
    assert!(warnings[0].as_str().unwrap().contains("plain meshes"));
    let door = other.json(&["show", &other.uuid("Storehouse door")]);
    assert_eq!(door["components"]["Door"]["key"], other.uuid("Brass key"));
    assert_eq!(other.json(&["find", "collider"]), json!([]));
    let second = export(&other, &[]).0;
    first.compare(&second).unwrap();
    let types = |glb: &Glb| glb.json["asset"]["extras"]["jarvig"]["types"].clone();
    assert!(types(&first).is_array() && types(&first) == types(&second));

    let unlock = json!({"op": "SetProperty", "target": door["uuid"], "component": "Door", "field": "locked", "value": false});
    other.request(&unlock);
    assert!(first.compare(&export(&other, &[]).0).is_err());
}
