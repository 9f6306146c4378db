//! Hierarchy, poses, names and lights.

use std::f64::consts::FRAC_PI_4;

use glam::{DMat4, DQuat, DVec3};
use jarvig_interchange::{Placement, read_model};
use jarvig_protocol::components::{
    DirectionalLight, MeshRenderer, PointLight, SpotLight, Transform,
};
use jarvig_protocol::{AssetKind, Command, limits};
use serde_json::{Value, json};

use crate::fixture::{F32, Gltf, assert_near, float_bytes};

/// The model has a triangle for its mesh 0 if a node asks for a mesh.
fn with_nodes(nodes: Value) -> Gltf {
    let has_mesh = nodes
        .as_array()
        .expect("a list")
        .iter()
        .any(|node| node.get("mesh").is_some());
    let mut gltf = if has_mesh {
        Gltf::triangle()
    } else {
        Gltf::empty()
    };
    gltf.json["nodes"] = nodes;
    gltf
}

fn with_lights(lights: &[Value]) -> Gltf {
    let node = |index| json!({"extensions": {"KHR_lights_punctual": {"light": index}}});
    let mut gltf = with_nodes((0..lights.len()).map(node).collect());
    gltf.json["extensions"] = json!({"KHR_lights_punctual": {"lights": lights}});
    gltf
}

#[test]
fn nodes_stand_under_a_root_named_after_the_file_parents_first() {
    let gltf = with_nodes(json!([
        {"name": "leg", "mesh": 0},
        {"name": "table", "children": [2, 0]},
        {"name": "top", "mesh": 0},
        {},
    ]));
    let imported = gltf.read("room.v2.gltf.glb", gltf.glb()).unwrap();
    assert_eq!(
        imported.names(),
        ["room.v2", "table", "top", "leg", "Node 3"]
    );
    let entities = imported.entities();
    let (root, table) = (imported.model.root, entities[1].uuid);
    let parents: Vec<_> = entities.iter().map(|entity| entity.parent).collect();
    assert_eq!(parents, [None, root, table, table, root]);
    assert_eq!(entities[2].get::<MeshRenderer>(), entities[3].get());
    assert_eq!(imported.count(AssetKind::Mesh), 1);
}

#[test]
fn the_default_scene_is_placed_or_else_the_first() {
    let mut gltf = with_nodes(json!([{"name": "a"}, {"name": "b"}]));
    gltf.json["scenes"] = json!([{"nodes": [0]}, {"nodes": [1]}]);
    assert_eq!(gltf.import().names(), ["model", "a"]);
    gltf.json["scene"] = 1.into();
    assert_eq!(gltf.import().names(), ["model", "b"]);
    gltf.json["scene"] = 2.into();
    gltf.assert_refused("scenes/2 does not exist");
}

#[test]
fn a_scene_that_lists_children_too_places_each_node_once() {
    let mut gltf = with_nodes(json!([{"name": "child"}, {"name": "parent", "children": [0, 0]}]));
    gltf.json["scenes"] = json!([{"nodes": [0, 1, 1]}]);
    assert_eq!(gltf.import().names(), ["model", "parent", "child"]);
}

#[test]
fn a_scene_that_shows_none_of_the_meshes_says_so() {
    let mut gltf = Gltf::triangle();
    gltf.json["scenes"] = json!([{}]);
    gltf.import().assert_warns("no node of the scene shows one");
}

#[test]
fn a_library_import_has_assets_alone() {
    let gltf = Gltf::triangle();
    let model = read_model(&gltf.write("a.glb", gltf.glb()), Placement::Library, &[]).unwrap();
    assert_eq!((model.root, model.blobs.len()), (None, 1));
    let is_asset = |command| matches!(command, &Command::CreateAsset(_));
    assert_eq!(
        model.commands.iter().map(is_asset).collect::<Vec<_>>(),
        [true; 2]
    );
}

#[test]
fn nodes_that_form_no_tree_are_refused() {
    for (nodes, cause) in [
        (
            json!([{"children": [0]}]),
            "nodes/0: it is its own ancestor",
        ),
        (
            json!([{}, {"children": [2]}, {"children": [1, 0]}]),
            "cycle",
        ),
        (
            json!([{"children": [2]}, {"children": [2]}, {}]),
            "two parents",
        ),
        (json!([{"children": [1]}]), "nodes/1 does not exist"),
        (json!([{"mesh": 1}]), "nodes/0: meshes/1 does not exist"),
    ] {
        with_nodes(nodes).assert_refused(cause);
    }
}

#[test]
fn the_root_counts_toward_the_depth_limit() {
    let chain = |length: usize| {
        let links = (1..length).map(|child| json!({"children": [child]}));
        with_nodes(links.chain([json!({})]).collect())
    };
    let limit = limits::HIERARCHY_DEPTH;
    assert_eq!(chain(limit - 1).import().entities().len(), limit);
    chain(limit).assert_refused("deeper than the limit of 1024");
    let mut sheared = chain(limit - 1);
    sheared.json["nodes"][0]["matrix"] = json!([1, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]);
    sheared.assert_refused("deeper than the limit of 1024");
    chain(50_000).assert_refused("deeper than the limit of 1024");
}

#[test]
fn a_far_position_keeps_its_precision_and_too_far_is_refused() {
    let position = [1e9 + 0.001, 0.0, 0.0];
    let imported = with_nodes(json!([{"translation": position}])).import();
    assert_eq!(imported.entities()[1].get::<Transform>().position, position);
    with_nodes(json!([{"translation": [2e12, 0, 0]}])).assert_refused("nodes/0: position: 2e12");
    with_nodes(json!([{"scale": [1, 1e7, 1]}])).assert_refused("nodes/0: scale");
}

#[test]
fn a_matrix_gives_the_same_pose_even_mirrored_or_flat() {
    let rotation = DQuat::from_axis_angle(DVec3::new(1.0, 2.0, 3.0).normalize(), 1.1);
    for scale in [
        [2.0, 3.0, 4.0],
        [2.0, -3.0, 4.0],
        [0.0, 3.0, 4.0],
        [0.0, 0.0, 4.0],
        [0.0; 3],
    ] {
        let matrix = DMat4::from_scale_rotation_translation(scale.into(), rotation, DVec3::ONE);
        let imported = with_nodes(json!([{"matrix": matrix.to_cols_array()}])).import();
        let found = DMat4::from(imported.entities()[1].get::<Transform>().to_affine());
        assert_near(found.to_cols_array(), matrix.to_cols_array());
        assert_eq!(imported.model.warnings.len(), usize::from(scale[0] == 0.0));
    }
}

#[test]
fn a_sheared_matrix_is_held_exactly_by_two_entities() {
    let number = |it: i32| it.pow(3) % 23 - 11;
    let scrambled =
        (0..20).map(|it| [0, 3, 6].map(|axis| [1, 2, 3].map(|row| number(it * 9 + axis + row))));
    for [x, y, z] in scrambled.chain([
        [[1, 0, 0], [1, 1, 0], [0, 0, 1]],
        [[2, -1, 3], [4, 5, -2], [1, 7, 3]],
        [[-2, 1, -3], [4, 5, -2], [1, 7, 3]],
        [[1, 1, 0], [2, 2, 0], [0, 1, 1]],
    ]) {
        let [x, y, z] = [x, y, z].map(|it| DVec3::from(it.map(f64::from)).extend(0.0));
        let matrix = DMat4::from_cols(x, y, z, [5.0, 6.0, 7.0, 1.0].into());
        let node = json!({"name": "Lean", "matrix": matrix.to_cols_array(), "children": [1]});
        let imported = with_nodes(json!([node, {"name": "Child"}])).import();
        assert_eq!(imported.names(), ["model", "Lean shear", "Lean", "Child"]);
        let entities = imported.entities();
        assert!(entities.windows(2).all(|it| it[1].parent == it[0].uuid));
        let [outer, inner] = [1, 2].map(|it| entities[it].get::<Transform>().to_affine());
        assert_near(
            DMat4::from(outer * inner).to_cols_array(),
            matrix.to_cols_array(),
        );
    }
}

#[test]
fn faulty_poses_and_names_are_mended_with_one_warning_for_each_fault() {
    let imported = with_nodes(json!([
        {"scale": [0, 1, 1], "rotation": [0, 2, 0, 0], "name": "灯".repeat(400)},
        {"scale": [0, 0, 0], "rotation": [0, 0, 0, 0]},
    ]))
    .import();
    let entities = imported.entities();
    let pose = entities[1].get::<Transform>();
    assert_eq!(
        (pose.scale, pose.rotation),
        ([1e-6, 1.0, 1.0], [0.0, 1.0, 0.0, 0.0])
    );
    assert_eq!(entities[1].name, "灯".repeat(341));
    imported.assert_warns("nodes/0 and 1 more: a scale of zero");
    imported.assert_warns("nodes/1: the rotation has no length");
    imported.assert_warns("nodes/0: the name is cut");
}

#[test]
fn lights_take_gltf_defaults() {
    let imported = with_lights(&[
        json!({"type": "directional", "color": [1, 0.5, 0], "intensity": 3}),
        json!({"type": "point"}),
        json!({"type": "spot", "range": 5, "spot": {}}),
    ])
    .import();
    let entities = imported.entities();
    let sun = entities[1].get::<DirectionalLight>();
    assert_eq!((sun.color, sun.intensity), ([1.0, 0.5, 0.0], 3.0));
    assert_eq!(entities[2].get::<PointLight>().range, 0.0);
    let spot = entities[3].get::<SpotLight>();
    assert_eq!(
        (spot.range, spot.inner_cone, spot.outer_cone),
        (5.0, 0.0, FRAC_PI_4)
    );
    assert!(imported.model.warnings.is_empty());
}

#[test]
fn faulty_lights_are_mended_or_skipped() {
    let imported = with_lights(&[
        json!({"type": "spot", "spot": {"innerConeAngle": 3, "outerConeAngle": 2}}),
        json!({"type": "ambient"}),
    ])
    .import();
    assert_eq!(imported.totals.lights, 1);
    imported.assert_warns("the inner cone is wider");
    imported.assert_warns("outer_cone is out of range");
    imported.assert_warns("\"ambient\" is skipped");
}

#[test]
fn a_node_with_mesh_and_light_becomes_two_entities() {
    let light = json!({"KHR_lights_punctual": {"light": 0}});
    let mut gltf = with_nodes(json!([{"name": "lamp", "mesh": 0, "extensions": light}]));
    gltf.json["extensions"] =
        json!({"KHR_lights_punctual": {"lights": [{"type": "point", "intensity": 9}]}});
    let imported = gltf.import();
    assert_eq!(imported.names(), ["model", "lamp", "lamp light"]);
    let entities = imported.entities();
    assert_eq!(entities[2].parent, entities[1].uuid);
    assert_eq!(entities[2].get::<PointLight>().intensity, 9.0);
    assert_eq!(imported.totals.mesh_nodes, 1);
}

#[test]
fn instances_become_children_whether_or_not_the_file_requires_them() {
    let mut gltf = Gltf::triangle();
    let offsets = float_bytes(&[0.0, 0.0, 0.0, 5.0, 0.0, 0.0]);
    let offsets = gltf.accessor(&offsets, F32, "VEC3", 2);
    gltf.json["nodes"][0]["scale"] = json!([2, 2, 2]);
    gltf.json["nodes"][0]["extensions"] =
        json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": offsets}}});
    gltf.import().assert_bounds([0.0; 3], [12.0, 2.0, 0.0]);
    gltf.require("EXT_mesh_gpu_instancing");
    let imported = gltf.import();
    assert_eq!(imported.totals.mesh_nodes, 2);
    imported.assert_bounds([0.0; 3], [12.0, 2.0, 0.0]);

    gltf.json["accessors"][offsets] = json!({"componentType": F32, "type": "VEC3", "count": 1e15});
    gltf.assert_refused("the limit of");
}

#[test]
fn a_node_that_is_not_visible_hides_its_descendants() {
    let mut gltf = Gltf::triangle();
    gltf.require("KHR_node_visibility");
    let hidden = json!({"KHR_node_visibility": {"visible": false}});
    gltf.json["nodes"] = json!([{"children": [1], "extensions": hidden}, {"mesh": 0}, {"mesh": 0}]);
    let imported = gltf.import();
    assert_eq!(
        [2, 3].map(|it| imported.entities()[it].get::<MeshRenderer>().visible),
        [false, true]
    );
}

#[test]
fn extras_may_hold_anything() {
    let mut gltf = Gltf::triangle();
    for extras in [
        json!(3),
        json!("text"),
        json!([{}]),
        json!({"jarvig": 1}),
        json!({"jarvig": {"MeshRenderer": 1}}),
    ] {
        gltf.json["nodes"][0]["extras"] = extras;
        assert_eq!(gltf.import().model.warnings, [""; 0]);
    }
    gltf.json["nodes"][0]["extras"] = json!({"jarvig": {"SphereReflectionProbe": {"radius": -1}}});
    gltf.import().assert_warns("a component is left out");
    gltf.json["nodes"][0]["extras"] = (0..200).fold(json!(1), |inner, _| json!([inner]));
    gltf.import().assert_warns("levels deep");
    gltf.json["nodes"][0]["extras"] = json!({"notes": "a".repeat(300_000)});
    gltf.import().assert_warns("over 256 KiB");
}

#[test]
fn an_asset_with_a_stock_name_is_named_after_its_node_or_its_file() {
    for (mesh, node, expected) in [
        ("Arch", "Gate", "Arch"),
        ("Cube.036", "Gate", "Gate"),
        ("Cube.036", "Cube", "wall"),
    ] {
        let mut gltf = Gltf::triangle();
        gltf.material(json!({"name": "texture"}));
        (
            gltf.json["meshes"][0]["name"],
            gltf.json["nodes"][0]["name"],
        ) = (mesh.into(), node.into());
        let imported = gltf.read("wall.glb", gltf.glb()).unwrap();
        let names: Vec<_> = imported.assets().map(|it| &it.name).collect();
        assert_eq!(names, ["wall texture", expected]);
    }
}
