//! The physics extensions.

use jarvig_tests::{Glb, Node, Server};
use serde_json::{Value, json};

use super::{bounds, create, export, import_again, names, wall_with_doorway};
use crate::assets::kit::{kit, write};

/// The role, shape and position of each body on a node of this name, or on its children for collision.
fn bodies(glb: &Glb, name: &str) -> Vec<(&'static str, Value, [f64; 3])> {
    let nodes = glb.nodes();
    let own = nodes
        .iter()
        .position(|node| node.json["name"] == name)
        .unwrap();
    let is_its = |(index, node): &(usize, &Node)| {
        *index == own
            || node.parent == Some(own) && node.json["extras"]["jarvig"]["collision"] == true
    };
    let body = |(_, node): (usize, &Node)| {
        let (role, shape) = glb.shape(node.json)?;
        let mut shape = shape.clone();
        let kind = shape["type"].as_str().unwrap().to_owned();
        if let Some(mesh) = shape[&kind].get_mut("mesh") {
            *mesh = json!(bounds(&glb.triangles(mesh, &node.world)));
        }
        Some((
            role,
            json!({kind.clone(): shape[kind]}),
            node.world.translation.to_array(),
        ))
    };
    nodes
        .iter()
        .enumerate()
        .filter(is_its)
        .filter_map(body)
        .collect()
}

#[test]
fn all_that_stops_a_pawn_has_a_body_and_nothing_else_has() {
    let server = Server::with_template("empty");
    let ball = json!({"mesh": "builtin:sphere"});
    let hidden = json!({"mesh": "builtin:sphere", "visible": false});
    let round = json!({"mesh": [[-0.5, -0.5, -0.5], [0.5, 0.5, 0.5]]});
    let sized = |shape| json!({"shape": shape, "size": [1, 3, 2]});
    let solid = |shape: Value| vec![("collider", shape, [0.0; 3])];
    let cases = [
        (
            "Ball",
            json!({"MeshRenderer": ball}),
            solid(json!({"trimesh": round})),
        ),
        ("Ghost", json!({"MeshRenderer": hidden}), vec![]),
        (
            "Grass",
            json!({"MeshRenderer": ball, "Collider": {"shape": "none"}}),
            vec![],
        ),
        (
            "Hull",
            json!({"MeshRenderer": ball, "Collider": {"shape": "convex"}}),
            solid(json!({"convex": round})),
        ),
        (
            "Clip",
            json!({"MeshRenderer": hidden, "Collider": {"shape": "mesh"}}),
            solid(json!({"trimesh": round})),
        ),
        ("Nothing", json!({"Collider": {"shape": "mesh"}}), vec![]),
        (
            "Boxed",
            json!({"MeshRenderer": ball, "Collider": sized("box")}),
            solid(json!({"box": {"size": [1.0, 3.0, 2.0]}})),
        ),
        (
            "Globe",
            json!({"Collider": sized("sphere")}),
            solid(json!({"sphere": {"radius": 1.5}})),
        ),
        (
            "Pill",
            json!({"Collider": sized("capsule")}),
            solid(json!({"capsule": {"radius": 1.0, "height": 3.0}})),
        ),
        (
            "Egg",
            json!({"Transform": {"scale": [1, 2, 1]}, "Collider": {"shape": "sphere"}}),
            solid(json!({"convex": {"mesh": [[-0.5, -1.0, -0.5], [0.5, 1.0, 0.5]]}})),
        ),
        (
            "Crate",
            json!({"Block": {"size": [2, 4, 6]}}),
            vec![(
                "collider",
                json!({"box": {"size": [2.0, 4.0, 6.0]}}),
                [0.0; 3],
            )],
        ),
        (
            "Ramp",
            json!({"Block": {"shape": "ramp", "size": [2, 4, 6]}}),
            solid(json!({"trimesh": {"mesh": [[-1.0, -2.0, -3.0], [1.0, 2.0, 3.0]]}})),
        ),
        (
            "Zone",
            json!({"Collider": {"size": [4, 2, 4], "trigger": true}}),
            vec![(
                "trigger",
                json!({"box": {"size": [4.0, 2.0, 4.0]}}),
                [0.0; 3],
            )],
        ),
        (
            "Coin",
            json!({"MeshRenderer": ball, "Collider": {"shape": "convex", "trigger": true}}),
            vec![("trigger", json!({"convex": round}), [0.0; 3])],
        ),
        ("Start", json!({"Spawn": {}}), vec![]),
    ];
    for (name, components, _) in &cases {
        create(&server, name, None, components.clone());
    }
    wall_with_doorway(&server, "Wall");
    let glb = export(&server, &[]).0;
    for (name, _, expected) in &cases {
        assert_eq!(bodies(&glb, name), *expected, "{name}");
    }
    let wall = json!({"trimesh": {"mesh": [[-3.0, 0.0, -0.15], [3.0, 3.0, 0.15]]}});
    assert_eq!(
        (bodies(&glb, "Wall"), bodies(&glb, "Doorway")),
        (vec![("collider", wall, [0.0, 1.5, 0.0])], vec![])
    );
    for node in glb
        .nodes()
        .iter()
        .filter(|node| glb.shape(node.json).is_some())
    {
        assert!(
            ["mesh", "camera", "children"]
                .iter()
                .all(|key| node.json[key].is_null())
        );
    }
    assert_eq!(glb.json["extensionsRequired"], Value::Null);

    let other = import_again(&server).0;
    glb.compare(&export(&other, &[]).0).unwrap();
    assert!(!other.json(&["assets"]).to_string().contains("collider"));

    let plain = export(&server, &["--collision", "none"]).0;
    assert_eq!(names(&plain).len(), cases.len() + 2);
    assert!(!plain.json.to_string().contains("OMI_"));
}

#[test]
fn a_terrain_is_solid_and_its_paint_is_not() {
    let server = Server::with_template("village");
    let glb = export(&server, &[]).0;
    let nodes = glb.nodes();
    let is_terrain = |node: &&Node| node.json["extras"]["jarvig"]["Terrain"].is_object();
    let terrain = nodes.iter().find(is_terrain).unwrap();
    let name = terrain.json["name"].as_str().unwrap();
    let ground = bounds(&glb.triangles(&terrain.json["mesh"], &terrain.world));
    assert_eq!(
        bodies(&glb, name)[0].1,
        json!({"trimesh": {"mesh": ground}})
    );
    assert_eq!(bodies(&glb, &format!("{name} paint")), []);
}

#[test]
fn another_programs_bodies_and_hulls_become_colliders() {
    let (mut json, bin) = kit(&[("Wall", 1.0, &["Oak"]), ("Rough", 2.0, &["Oak"])], 0.5);
    let body = |role: &str, shape: usize| json!({"OMI_physics_body": {role: {"shape": shape}}});
    json["extensionsUsed"] = json!(["OMI_physics_body", "OMI_physics_shape"]);
    json["extensions"] = json!({"OMI_physics_shape": {"shapes": [
        {"type": "box", "box": {"size": [1, 2, 3]}},
        {"type": "capsule", "capsule": {"radius": 0.25, "height": 2}},
        {"type": "capsule", "capsule": {"radiusTop": 0.25, "radiusBottom": 0.25, "height": 2}},
        {"type": "sphere"},
        {"type": "trimesh", "trimesh": {"mesh": 1}},
        {"type": "torus"},
    ]}});
    json["nodes"] = json!([
        {"name": "Zone", "extensions": body("trigger", 0)},
        {"name": "Old pill", "extensions": body("collider", 1)},
        {"name": "New pill", "extensions": body("collider", 2)},
        {"name": "Globe", "extensions": body("collider", 3)},
        {"name": "Clip", "extensions": body("collider", 4)},
        {"name": "Ring", "extensions": body("collider", 5)},
        {"name": "Lost", "extensions": body("collider", 6)},
        {"name": "Barrel", "extensions": {"OMI_physics_body": {"motion": {"type": "dynamic"}}}},
        {"name": "SM_Wall", "mesh": 0},
        {"name": "UCX_SM_Wall_01", "mesh": 1},
        {"name": "USP_45", "mesh": 0},
    ]);
    json["scenes"] = json!([{"nodes": Vec::from_iter(0..11)}]);
    let server = Server::with_template("empty");
    let warnings =
        server.json(&["import", &write(server.scratch(), "kit.glb", (json, bin))])["warnings"]
            .to_string();
    for cause in ["torus", "shape 6", "motion"] {
        assert!(warnings.contains(cause), "{warnings}");
    }
    let components = |name| server.json(&["show", &server.uuid(name)])["components"].take();
    for (name, shape, size, trigger) in [
        ("Zone", "box", [1.0, 2.0, 3.0], true),
        ("Old pill", "capsule", [0.5, 2.0, 0.5], false),
        ("New pill", "capsule", [0.5, 2.5, 0.5], false),
        ("Globe", "sphere", [1.0; 3], false),
        ("Clip", "mesh", [1.0; 3], false),
        ("SM_Wall", "none", [1.0; 3], false),
        ("UCX_SM_Wall_01", "convex", [1.0; 3], false),
    ] {
        let expected = json!({"shape": shape, "size": size, "trigger": trigger});
        assert_eq!(components(name)["Collider"], expected, "{name}");
    }
    for (name, is_visible) in [
        ("Clip", false),
        ("SM_Wall", true),
        ("USP_45", true),
        ("UCX_SM_Wall_01", false),
    ] {
        assert_eq!(components(name)["MeshRenderer"]["visible"], is_visible);
    }
    let for_unreal = export(&server, &["--collision", "ucx"]).0;
    let nodes = for_unreal.nodes();
    let hull = nodes
        .iter()
        .find(|it| it.json["name"] == "UCX_SM_Wall_00")
        .unwrap();
    assert_eq!(nodes[hull.parent.unwrap()].json["name"], "SM_Wall");
    assert!(!names(&for_unreal).contains(&"SM_Wall_01 collider"));

    // A modelling program keeps a mesh only if a node has it.
    let plain = export(&server, &["--collision", "none"]).0;
    let nodes = plain.nodes();
    let hull = nodes
        .iter()
        .find(|it| it.json["name"] == "UCX_SM_Wall_01")
        .unwrap();
    let mesh = &plain.json["meshes"][hull.json["mesh"].as_u64().unwrap() as usize];
    let material = mesh["primitives"][0]["material"].as_u64().unwrap() as usize;
    assert_eq!(plain.json["materials"][material]["name"], "Invisible");
    let other = import_again(&server).0;
    let shown = other.json(&["show", &other.uuid("UCX_SM_Wall_01")]);
    assert_eq!(shown["components"]["MeshRenderer"]["visible"], false);
}
