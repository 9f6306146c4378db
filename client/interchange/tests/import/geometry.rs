//! Accessors, topologies, normals, tangents and skins.

use glam::{Mat4, Vec3};
use image::ImageFormat;
use jarvig_protocol::AssetKind;
use serde_json::json;

use crate::fixture::{F32, Gltf, I8, I16, TRIANGLE, U8, assert_near, float_bytes, picture};

const UP_THE_IMAGE: [[f32; 2]; 3] = [[0.0, 1.0], [1.0, 1.0], [0.0, 0.0]];

fn add_normal_texture(gltf: &mut Gltf, uv_set: u8) {
    let texture = gltf.texture(&picture(ImageFormat::Png, 1, 1));
    gltf.material(json!({"normalTexture": {"index": texture, "texCoord": uv_set}}));
}

#[test]
fn strips_and_fans_become_triangles_that_face_one_way() {
    let mut gltf = Gltf::bare_mesh();
    gltf.attribute(
        "POSITION",
        &[TRIANGLE[0], TRIANGLE[1], TRIANGLE[2], [1.0, 1.0, 0.0]],
    );
    for (mode, indices) in [(5, [0, 1, 2, 3]), (6, [0, 1, 3, 2])] {
        gltf.primitive()["mode"] = mode.into();
        gltf.indices(&indices);
        let primitive = gltf.import().primitive();
        assert_eq!(primitive.indices.len(), 6);
        assert_eq!(primitive.normals, [[0.0, 0.0, 1.0]; 4]);
    }
}

#[test]
fn lines_are_skipped_and_the_rest_keeps_its_material() {
    let mut gltf = Gltf::triangle();
    gltf.json["meshes"][0]["primitives"] = json!([
        {"attributes": {"POSITION": 0}, "mode": 1},
        {"attributes": {"POSITION": 0}},
    ]);
    let imported = gltf.import();
    assert_eq!(imported.totals.triangles, 1);
    imported.assert_warns("meshes/0/primitives/0: points and lines are skipped");
}

#[test]
fn missing_normals_are_flat() {
    let mut gltf = Gltf::bare_mesh();
    gltf.attribute(
        "POSITION",
        &[TRIANGLE[0], TRIANGLE[1], TRIANGLE[2], [0.0, 0.0, 1.0]],
    );
    gltf.indices(&[0, 1, 2, 0, 2, 3]);
    let primitive = gltf.import().primitive();
    let normals = primitive
        .indices
        .iter()
        .map(|&i| primitive.normals[i as usize]);
    let expected = [[[0.0, 0.0, 1.0]; 3], [[1.0, 0.0, 0.0]; 3]];
    assert_eq!(normals.collect::<Vec<_>>(), expected.as_flattened());
}

#[test]
fn faulty_normals_coordinates_and_colours_are_mended() {
    let mut gltf = Gltf::triangle();
    gltf.attribute("NORMAL", &[[0.0; 3], [f32::NAN; 3], [0.0, 2.0, 0.0]]);
    gltf.attribute("TEXCOORD_0", &[[f32::INFINITY, 0.5]; 3]);
    gltf.attribute("COLOR_0", &[[-0.5, 0.5, 2.0]; 3]);
    let imported = gltf.import();
    let primitive = imported.primitive();
    assert_eq!(
        primitive.normals,
        [[0.0, 0.0, 1.0], [0.0, 0.0, 1.0], [0.0, 1.0, 0.0]]
    );
    assert_eq!(primitive.uv0[0], [0.0, 0.5]);
    assert_eq!(primitive.colors[0], [0.0, 0.5, 1.0, 1.0]);
    assert_eq!(imported.model.warnings.len(), 3);
}

#[test]
fn interleaved_and_quantized_attributes_are_unpacked() {
    let mut gltf = Gltf::bare_mesh();
    let vertex = |position: [i16; 3]| {
        let position = position.map(i16::to_le_bytes);
        [
            position.as_flattened(),
            &[0, 0],
            &[0, 0x80, 0, 0],
            &[255, 51, 0, 0],
        ]
        .concat()
    };
    let view = gltf.view(&[[0, 0, 0], [-300, 0, 0], [0, 7, 0]].map(vertex).concat());
    gltf.json["bufferViews"][view]["byteStride"] = 16.into();
    for (name, offset, component, kind) in [
        ("POSITION", 0, I16, "VEC3"),
        ("NORMAL", 8, I8, "VEC3"),
        ("TEXCOORD_0", 12, U8, "VEC2"),
    ] {
        let accessor = json!({"bufferView": view, "byteOffset": offset, "count": 3,
            "componentType": component, "type": kind, "normalized": name != "POSITION"});
        gltf.primitive()["attributes"][name] = gltf.push("accessors", accessor).into();
    }
    gltf.require("KHR_mesh_quantization");
    let primitive = gltf.import().primitive();
    assert_eq!(primitive.positions[1], [-300.0, 0.0, 0.0]);
    assert_eq!(primitive.normals[2], [0.0, -1.0, 0.0]);
    assert_eq!(primitive.uv0[2], [1.0, 0.2]);
}

#[test]
fn a_sparse_accessor_replaces_stored_values_or_zeros() {
    let mut gltf = Gltf::triangle();
    let (indices, values) = (gltf.view(&[2]), gltf.view(&float_bytes(&[0.0, 5.0, 6.0])));
    gltf.json["accessors"][0]["sparse"] = json!({"count": 1,
        "indices": {"bufferView": indices, "componentType": U8}, "values": {"bufferView": values}});
    gltf.import().assert_bounds([0.0; 3], [1.0, 5.0, 6.0]);
    gltf.json["accessors"][0]["bufferView"].take();
    gltf.import().assert_bounds([0.0; 3], [0.0, 5.0, 6.0]);
    gltf.json["accessors"][0]["count"] = 2.into();
    gltf.assert_refused("sparse: index 2 is past");
}

#[test]
fn a_primitive_keeps_only_the_vertices_that_it_uses() {
    let mut gltf = Gltf::bare_mesh();
    gltf.attribute(
        "POSITION",
        &[TRIANGLE[0], [f32::NAN; 3], TRIANGLE[1], TRIANGLE[2]],
    );
    gltf.attribute("NORMAL", &[[0.0, 0.0, 1.0]; 4]);
    for repeats in [1, 2] {
        gltf.indices(&[2, 3, 0].repeat(repeats));
        let primitive = gltf.import().primitive();
        assert_eq!(primitive.positions, TRIANGLE);
        assert_eq!(primitive.indices, [1, 2, 0].repeat(repeats));
    }
}

#[test]
fn equal_meshes_share_a_blob() {
    let mut gltf = Gltf::triangle();
    gltf.push("meshes", gltf.json["meshes"][0].clone());
    let imported = gltf.import();
    assert_eq!(
        (imported.count(AssetKind::Mesh), imported.model.blobs.len()),
        (2, 1)
    );
}

#[test]
fn broken_geometry_is_refused_with_its_place() {
    let refused = |spoil: fn(&mut Gltf), cause: &str| {
        let mut gltf = Gltf::triangle();
        spoil(&mut gltf);
        gltf.assert_refused(&format!("meshes/0/primitives/0: {cause}"));
    };
    refused(|g| g.indices(&[0, 1, 3]), "index 3 is past its 3 vertices");
    refused(
        |g| g.indices(&[0, 1, 65535]),
        "indices: index 65535 is the primitive restart",
    );
    refused(
        |g| g.attribute("POSITION", &[[f32::NAN; 3]; 3]),
        "a position is not finite",
    );
    refused(
        |g| g.attribute("NORMAL", &[[1.0; 3]; 2]),
        "NORMAL: it has 2 elements",
    );
    refused(
        |g| g.attribute("NORMAL", &[[1.0; 2]; 3]),
        "NORMAL: its elements have 2",
    );
    refused(
        |g| g.json["accessors"][0]["count"] = 4.into(),
        "POSITION: accessors/0: it ends",
    );
    refused(
        |g| g.primitive()["material"] = 0.into(),
        "materials/0 does not exist",
    );
}

#[test]
fn tangents_are_made_only_where_a_normal_texture_lacks_them() {
    let mut gltf = Gltf::triangle();
    gltf.attribute("NORMAL", &[[0.0, 0.0, 1.0]; 3]);
    gltf.attribute("TEXCOORD_0", &UP_THE_IMAGE);
    assert!(gltf.import().primitive().tangents.is_empty());
    add_normal_texture(&mut gltf, 0);
    assert_eq!(
        gltf.import().primitive().tangents,
        [[1.0, 0.0, 0.0, 1.0]; 3]
    );
    gltf.attribute("TANGENT", &[[0.0, 1.0, 0.0, -1.0]; 3]);
    assert_eq!(
        gltf.import().primitive().tangents,
        [[0.0, 1.0, 0.0, -1.0]; 3]
    );
    gltf.attribute("TANGENT", &[[0.0; 4]; 3]);
    assert_eq!(
        gltf.import().primitive().tangents,
        [[1.0, 0.0, 0.0, 1.0]; 3]
    );
}

#[test]
fn tangents_follow_the_coordinates_of_the_normal_texture() {
    let mut gltf = Gltf::triangle();
    gltf.attribute("TEXCOORD_0", &UP_THE_IMAGE);
    gltf.attribute("TEXCOORD_1", &UP_THE_IMAGE.map(|[u, v]| [1.0 - u, v]));
    add_normal_texture(&mut gltf, 1);
    assert_eq!(
        gltf.import().primitive().tangents,
        [[-1.0, 0.0, 0.0, -1.0]; 3]
    );
}

#[test]
fn a_fan_of_very_many_triangles_gets_tangents() {
    let rim = (0..20_000).map(|i| (i as f32 * 3e-4).sin_cos());
    let points: Vec<_> = [(0.0, 0.0)].into_iter().chain(rim).collect();
    let mut gltf = Gltf::bare_mesh();
    gltf.primitive()["mode"] = 6.into();
    gltf.attribute(
        "POSITION",
        &points.iter().map(|&(y, x)| [x, y, 0.0]).collect::<Vec<_>>(),
    );
    gltf.attribute(
        "TEXCOORD_0",
        &points.iter().map(|&(y, x)| [x, -y]).collect::<Vec<_>>(),
    );
    add_normal_texture(&mut gltf, 0);
    let tangents = gltf.import().primitive().tangents;
    assert!(tangents.len() >= points.len());
    assert!(
        tangents
            .iter()
            .all(|&[x, _, _, sign]| x > 0.99 && sign == 1.0)
    );
}

fn skinned(inverse_bind: Mat4) -> Gltf {
    let mut gltf = Gltf::triangle();
    gltf.attribute("NORMAL", &[[0.0, 0.0, 1.0]; 3]);
    gltf.attribute("WEIGHTS_0", &[[1.0, 0.0, 0.0, 0.0]; 3]);
    gltf.primitive()["attributes"]["JOINTS_0"] = gltf.accessor(&[0; 12], U8, "VEC4", 3).into();
    let matrices = gltf.accessor(&float_bytes(&inverse_bind.to_cols_array()), F32, "MAT4", 1);
    gltf.json["skins"] = json!([{"joints": [1], "inverseBindMatrices": matrices}]);
    gltf.json["nodes"] = json!([
        {"mesh": 0, "skin": 0, "translation": [50, 0, 0]},
        {"translation": [0, 0, 3]},
    ]);
    gltf
}

#[test]
fn a_skinned_mesh_stands_where_its_joints_put_it() {
    let imported = skinned(Mat4::from_scale(Vec3::splat(2.0))).import();
    imported.assert_bounds([0.0, 0.0, 3.0], [2.0, 2.0, 3.0]);
    imported.assert_warns("rest pose");
    assert_eq!(imported.count(AssetKind::Mesh), 1);
}

#[test]
fn a_mirroring_skin_keeps_triangles_facing_their_normals() {
    let primitive = skinned(Mat4::from_scale(Vec3::new(-1.0, 1.0, 1.0)))
        .import()
        .primitive();
    let [a, b, c] =
        [0, 1, 2].map(|i| Vec3::from(primitive.positions[primitive.indices[i] as usize]));
    assert_near((b - a).cross(c - a).to_array(), [0.0, 0.0, 1.0]);
    assert_near(primitive.normals[0], [0.0, 0.0, 1.0]);
}

#[test]
fn a_morph_is_applied_before_the_skin() {
    let mut gltf = skinned(Mat4::from_scale(Vec3::splat(2.0)));
    let offsets = gltf.accessor(&float_bytes(&[1.0; 9]), F32, "VEC3", 3);
    gltf.primitive()["targets"] = json!([{"POSITION": offsets}]);
    gltf.json["nodes"][0]["weights"] = json!([1]);
    gltf.import()
        .assert_bounds([2.0, 2.0, 5.0], [4.0, 4.0, 5.0]);
}

#[test]
fn animations_are_left_out_with_a_warning() {
    let mut gltf = Gltf::triangle();
    gltf.json["animations"] = json!([{"channels": [], "samplers": []}]);
    gltf.import().assert_warns("animations");
}
