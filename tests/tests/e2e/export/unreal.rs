//! Collision as `UCX_` meshes.

use std::collections::HashSet;

use glam::DVec3;
use jarvig_tests::{Glb, Server};
use serde_json::json;

use super::{create, export, import_again, names, wall_with_doorway};

/// Whether a point is in a hull of the first node whose name starts so.
fn is_solid(glb: &Glb, owner: &str, point: [f64; 3]) -> bool {
    let prefix = format!("UCX_{owner}");
    let mut hulls = glb.nodes();
    hulls.retain(|node| node.json["name"].as_str().unwrap().starts_with(&prefix));
    assert!(!hulls.is_empty(), "{owner} has no hull");
    hulls.iter().any(|hull| {
        let triangles = glb.triangles(&hull.json["mesh"], &hull.world);
        let height =
            |[a, b, c]: &[DVec3; 3], at: DVec3| (b - a).cross(c - a).normalize().dot(at - a);
        let holds = |at: DVec3| triangles.iter().all(|face| height(face, at) < 1e-4);
        assert!(
            triangles.as_flattened().iter().all(|at| holds(*at)),
            "it is not convex"
        );
        holds(point.into())
    })
}

#[test]
fn hulls_leave_doorways_rooms_and_the_air_over_stairs_open() {
    let server = Server::with_template("empty");
    wall_with_doorway(&server, "Wall");
    let room = create(
        &server,
        "Room",
        None,
        json!({"Transform": {"position": [0, 1.5, 0]}, "Block": {"size": [6, 3, 6]}}),
    );
    let inside = json!({"Block": {"size": [5.6, 2.6, 5.6], "operation": "subtract"}});
    create(&server, "Inside", Some(&room), inside);
    create(
        &server,
        "Arch",
        None,
        json!({"Block": {"shape": "arch", "size": [4, 3, 0.5]}}),
    );
    create(
        &server,
        "Stairs",
        None,
        json!({"Block": {"shape": "stairs", "size": [2, 2, 4]}}),
    );
    for flags in [
        &["--collision", "ucx"][..],
        &["--collision", "ucx", "--merge", "--entity", &room],
    ] {
        let (glb, warnings) = export(&server, flags);
        let name = if flags.len() == 2 { "Room" } else { "Static" };
        assert_eq!(warnings, json!([]));
        assert!(!is_solid(&glb, name, [0.0, 1.5, 0.0]) && !is_solid(&glb, name, [2.7, 0.3, 2.7]));
        for point in [
            [2.9, 1.5, 0.0],
            [0.0, 0.1, 0.0],
            [0.0, 2.9, 1.0],
            [-1.0, 1.0, -2.9],
        ] {
            assert!(is_solid(&glb, name, point), "{point:?}");
        }
    }
    let glb = export(&server, &["--collision", "ucx"]).0;
    let mut dice = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let [x, y] = [dice.f64() * 6.0 - 3.0, dice.f64() * 3.0];
        assert_eq!(
            is_solid(&glb, "Wall", [x, y, 0.1]),
            x.abs() > 0.5 || y > 2.0,
            "{x} {y}"
        );
    }
    assert!(!is_solid(&glb, "Arch", [0.0; 3]) && is_solid(&glb, "Arch", [0.0, 1.45, 0.0]));
    let [near, far] = [1.9, -1.9].map(|z| is_solid(&glb, "Stairs", [0.0, 0.5, z]));
    assert!(near != far && is_solid(&glb, "Stairs", [0.0, -0.9, 0.0]));
    assert!(!glb.json.to_string().contains("OMI_"));
}

#[test]
fn each_mesh_has_its_hulls_once_under_a_name_that_no_other_node_has() {
    let server = Server::with_template("empty");
    let cube = json!({"mesh": "builtin:cube"});
    for name in ["Crate", "Crate", ""] {
        create(&server, name, None, json!({"MeshRenderer": cube}));
    }
    create(
        &server,
        "Tall",
        None,
        json!({"MeshRenderer": cube, "Collider": {"size": [1, 8, 1]}}),
    );
    create(
        &server,
        "Tall_00",
        None,
        json!({"MeshRenderer": cube, "Collider": {"shape": "none"}}),
    );
    create(
        &server,
        "Fence",
        None,
        json!({"Collider": {"size": [9, 1, 1]}}),
    );
    create(
        &server,
        "Zone",
        None,
        json!({"Collider": {"trigger": true}}),
    );
    let (glb, warnings) = export(&server, &["--collision", "ucx"]);
    let names = names(&glb);
    assert_eq!(HashSet::<_>::from_iter(&names).len(), names.len());
    let hulls = Vec::from_iter(names.iter().filter_map(|name| name.strip_prefix("UCX_")));
    assert_eq!(
        hulls,
        [&format!("{}_00", names[0]), "Tall_01", "Fence collider_00"]
    );
    assert!(is_solid(&glb, "Tall", [0.0, 3.9, 0.0]) && is_solid(&glb, "Fence", [4.4, 0.0, 0.0]));
    let nodes = glb.nodes();
    let mesh = |name: &str| {
        &nodes
            .iter()
            .find(|it| it.json["name"] == name)
            .unwrap()
            .json["mesh"]
    };
    assert_eq!(
        HashSet::from([names[0], "Tall", "Tall_00"].map(mesh)).len(),
        3
    );
    let clear = &glb.json["meshes"][mesh("Fence collider").as_u64().unwrap() as usize];
    let clear =
        &glb.json["materials"][clear["primitives"][0]["material"].as_u64().unwrap() as usize];
    assert_eq!(clear["pbrMetallicRoughness"]["baseColorFactor"][3], 0);
    assert!(
        warnings[0]
            .as_str()
            .unwrap()
            .starts_with("\"Zone\": UCX_ meshes have no triggers")
    );

    let other = import_again(&server).0;
    assert_eq!(other.json(&["outline"]).as_array().unwrap().len(), 2 + 7);
}

#[test]
fn a_terrains_hulls_lie_close_to_its_hills() {
    let server = Server::with_template("empty");
    let height = |x: f64, z: f64| 5.0 + 5.0 * (x / 7.0).sin() * (z / 9.0).cos();
    let pixel = |x, y| image::Luma([(height(x as f64 - 32.0, y as f64 - 32.0) * 6553.5) as u16]);
    let file = server.scratch().join("hills.png");
    image::ImageBuffer::from_fn(65, 65, pixel)
        .save(&file)
        .unwrap();
    server
        .run(&["import", file.to_str().unwrap(), "--height", "10"])
        .success();
    let glb = export(&server, &["--collision", "ucx"]).0;
    assert_eq!(
        glb.json["nodes"][0]["extras"]["heightmap_source"],
        json!(null)
    );
    for (x, z) in [(-11.3, 0.4), (11.2, 0.7), (3.5, -20.5), (-30.2, 29.6)] {
        let is_solid_above = |gap: f64| is_solid(&glb, "hills", [x, height(x, z) + gap, z]);
        assert!(
            !is_solid_above(0.2) && (-20..20).any(|step| is_solid_above(f64::from(step) / 200.0))
        );
    }
}
