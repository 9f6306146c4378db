//! Exporting a selection, and merging.

use glam::DVec3;
use jarvig_tests::{Glb, Server};
use serde_json::json;

use super::{bounds, create, export, import_again, names, wall_with_doorway};

fn drawn(glb: &Glb) -> Vec<[DVec3; 3]> {
    (glb.nodes().iter())
        .flat_map(|node| glb.triangles(&node.json["mesh"], &node.world))
        .collect()
}

#[test]
fn a_selection_keeps_its_place_its_descendants_and_its_holes() {
    let server = Server::with_template("empty");
    let cube = json!({"mesh": "builtin:cube"});
    let house = json!({"Transform": {"position": [10, 0, 0]}, "MeshRenderer": cube});
    let house = create(&server, "House", None, house);
    let wall = create(
        &server,
        "Wall",
        Some(&house),
        json!({"Block": {"size": [2, 4, 2]}}),
    );
    create(&server, "Lamp", Some(&wall), json!({"PointLight": {}}));
    let cutter = json!({"Transform": {"position": [0, 3, 0]}, "Block": {"size": [3, 3, 3], "operation": "subtract"}});
    create(&server, "Trim", Some(&house), cutter);
    let key = create(&server, "Key", None, json!({"MeshRenderer": cube}));
    server.request(&json!([
        {"op": "DefineType", "name": "Door", "fields": [{"name": "key", "type": "entity"}]},
        {"op": "AddComponent", "target": wall, "component": "Door", "fields": {"key": key}},
        {"op": "DefineLayer", "name": "Notes", "exported": false},
        {"op": "SetLayer", "target": key, "layer": "Notes"},
    ]));
    let (glb, warnings) = export(&server, &["--entity", &wall, "--collision", "none"]);
    assert_eq!(names(&glb), ["House", "Wall", "Lamp", "Trim"]);
    assert_eq!(bounds(&drawn(&glb)), [[9.0, -2.0, -1.0], [11.0, 1.5, 1.0]]);
    assert_eq!(
        warnings,
        json!(["Door.key names an entity that is not exported: \"Wall\" names \"Key\""])
    );
    let (glb, warnings) = export(&server, &["--entity", &wall, "--entity", &key]);
    assert!(names(&glb).contains(&"Key") && warnings == json!([]));

    let [glb, text] = ["a.glb", "a.json"].map(|it| server.scratch().join(it).display().to_string());
    let stranger = "5a1c2a9e-0000-4000-8000-000000000000";
    server
        .run(&["export", &glb, "--entity", stranger])
        .failure(1, "there is no entity 5a1c");
    server
        .run(&["export", &text, "--entity", &wall])
        .failure(1, "export a .glb");
}

#[test]
fn merging_joins_what_has_no_game_data_and_changes_nothing_that_is_seen_or_solid() {
    let server = Server::with_template("empty");
    wall_with_doorway(&server, "Wall");
    let wood = |pose| json!({"Transform": pose, "Block": {"shape": "ramp", "size": [1, 1, 1], "material": "builtin:wood"}});
    let group = create(
        &server,
        "Group",
        None,
        json!({"Transform": {"position": [0, 0, 5]}}),
    );
    create(
        &server,
        "Mirrored",
        Some(&group),
        wood(json!({"scale": [-1, 2, 3]})),
    );
    create(
        &server,
        "Turned",
        Some(&group),
        wood(json!({"rotation": [0, 0.6, 0, 0.8]})),
    );
    create(&server, "Far", None, wood(json!({"position": [1e7, 0, 0]})));
    create(
        &server,
        "Grass",
        None,
        json!({"MeshRenderer": {"mesh": "builtin:plane"}, "Collider": {"shape": "none"}}),
    );
    create(&server, "Marker", None, json!({}));
    let key = create(&server, "Key", None, wood(json!({})));
    server.request(
        &json!({"op": "DefineType", "name": "Door", "fields": [{"name": "key", "type": "entity"}]}),
    );
    let door = create(&server, "Door", None, json!({"Door": {"key": key}}));
    create(&server, "Leaf", Some(&door), wood(json!({})));

    let (apart, merged) = (export(&server, &[]).0, export(&server, &["--merge"]).0);
    let entities = Vec::from_iter(
        names(&merged)
            .into_iter()
            .filter(|it| !it.ends_with("collider")),
    );
    assert_eq!(
        entities,
        [
            "Marker",
            "Key",
            "Door",
            "Leaf",
            "Static",
            "Static intangible",
            "Static 9766 0 0"
        ]
    );
    let nodes = merged.nodes();
    let node = nodes
        .iter()
        .find(|node| node.json["name"] == "Static")
        .unwrap();
    let mesh = &merged.json["meshes"][node.json["mesh"].as_u64().unwrap() as usize];
    assert_eq!(mesh["primitives"].as_array().unwrap().len(), 2);
    // The wall less its doorway, and ramps of 3 and 0.5 cubic metres, all facing out.
    let volume = |[a, b, c]: &[DVec3; 3]| a.dot(b.cross(*c)) / 6.0;
    let volume: f64 = merged
        .triangles(&node.json["mesh"], &node.world)
        .iter()
        .map(volume)
        .sum();
    assert!((volume - (16.0 * 0.3 + 3.0 + 0.5)).abs() < 1e-4, "{volume}");
    assert_eq!(
        (drawn(&merged).len(), bounds(&drawn(&merged))),
        (drawn(&apart).len(), bounds(&drawn(&apart)))
    );
    let bodies = nodes
        .iter()
        .filter(|node| merged.shape(node.json).is_some());
    let bodies = Vec::from_iter(bodies.map(|node| &node.json["name"]));
    assert_eq!(
        bodies,
        [
            "Key collider",
            "Leaf collider",
            "Static collider",
            "Static 9766 0 0 collider"
        ]
    );
    merged
        .compare(&export(&import_again(&server).0, &[]).0)
        .unwrap();
}
