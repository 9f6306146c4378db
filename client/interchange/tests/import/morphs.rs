//! Morph targets at their default weights.

use jarvig_protocol::AssetKind;
use jarvig_protocol::components::MeshRenderer;
use serde_json::json;

use crate::fixture::{F32, Gltf, U8, assert_near, float_bytes};

/// One target raises the triangle's top by 2, and a sparse one moves its right corner by 4.
fn gate() -> Gltf {
    let mut gltf = Gltf::triangle();
    let rise = [[0.0; 3], [0.0; 3], [0.0, 2.0, 0.0]];
    let rise = gltf.accessor(&float_bytes(rise.as_flattened()), F32, "VEC3", 3);
    let (indices, values) = (gltf.view(&[1]), gltf.view(&float_bytes(&[4.0, 0.0, 0.0])));
    let widen = json!({"componentType": F32, "type": "VEC3", "count": 3, "sparse": {"count": 1,
        "indices": {"bufferView": indices, "componentType": U8}, "values": {"bufferView": values}}});
    let widen = gltf.push("accessors", widen);
    gltf.primitive()["targets"] = json!([{"POSITION": rise}, {"POSITION": widen}]);
    gltf
}

#[test]
fn a_nodes_weights_count_or_else_its_meshs() {
    let mut gltf = gate();
    gltf.import().assert_bounds([0.0; 3], [1.0, 1.0, 0.0]);
    gltf.json["meshes"][0]["weights"] = json!([0.5, 0.25]);
    gltf.import().assert_bounds([0.0; 3], [2.0, 2.0, 0.0]);
    gltf.json["nodes"][0]["weights"] = json!([0, 1]);
    gltf.import().assert_bounds([0.0; 3], [5.0, 1.0, 0.0]);
}

#[test]
fn nodes_of_equal_weights_share_a_mesh() {
    let mut gltf = gate();
    gltf.json["meshes"][0]["weights"] = json!([0.5, 0]);
    let node = |weights| json!({"mesh": 0, "weights": weights});
    gltf.json["nodes"] = json!([{"mesh": 0}, node([0.5, 0.0]), node([1.0, 0.0]), node([1.0, 0.0])]);
    let imported = gltf.import();
    let [a, b, c, d] = [1, 2, 3, 4].map(|it| imported.entities()[it].get::<MeshRenderer>().mesh);
    assert!(a == b && b != c && c == d);
    assert_eq!(imported.count(AssetKind::Mesh), 2);
    imported.assert_bounds([0.0; 3], [1.0, 3.0, 0.0]);
}

#[test]
fn every_attribute_is_morphed() {
    let mut gltf = Gltf::triangle();
    gltf.attribute("NORMAL", &[[0.0, 0.0, 0.4]; 3]);
    gltf.attribute("TANGENT", &[[0.0, 0.4, 0.0, -1.0]; 3]);
    gltf.attribute("TEXCOORD_0", &[[0.25; 2]; 3]);
    gltf.attribute("COLOR_0", &[[0.5; 4]; 3]);
    let along_x = gltf.accessor(&float_bytes(&[0.6, 0.0, 0.0].repeat(3)), F32, "VEC3", 3);
    let uvs = gltf.accessor(&float_bytes(&[1.0; 6]), F32, "VEC2", 3);
    gltf.primitive()["targets"] =
        json!([{"NORMAL": along_x, "TANGENT": along_x, "COLOR_0": along_x, "TEXCOORD_0": uvs}]);
    gltf.json["meshes"][0]["weights"] = json!([0.5]);
    let primitive = gltf.import().primitive();
    assert_near(primitive.normals[0], [0.6, 0.0, 0.8]);
    assert_near(primitive.tangents[0], [0.6, 0.8, 0.0, -1.0]);
    assert_near(primitive.uv0[0], [0.75; 2]);
    assert_near(primitive.colors[0], [0.8, 0.5, 0.5, 0.5]);

    gltf.json["accessors"][uvs]["count"] = 2.into();
    gltf.assert_refused("targets: TEXCOORD_0: it has 2 elements");
}
