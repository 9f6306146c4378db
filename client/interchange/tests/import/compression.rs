//! Draco and meshopt.

use jarvig_interchange::{Placement, read_model};
use serde_json::{Value, json};

use crate::fixture::{F32, Gltf, I8, I16, TRIANGLE, U8, U16, assert_near};

const MESHOPT: &str = "KHR_meshopt_compression";
const DRACO: &str = "KHR_draco_mesh_compression";

/// An accessor of three elements in a compressed view, whose own buffer has no data.
fn packed(gltf: &mut Gltf, bytes: &[u8], mut how: Value, (component, kind): (u32, &str)) -> usize {
    let view = gltf.view(bytes);
    let stored = gltf.json["bufferViews"][view].take();
    (how["buffer"], how["count"]) = (0.into(), 3.into());
    for key in ["byteOffset", "byteLength"] {
        how[key] = stored[key].clone();
    }
    let stride = how["byteStride"].as_u64().expect("a stride");
    gltf.json["bufferViews"][view] = json!({"buffer": 1, "byteLength": 3 * stride, "byteStride": stride, "extensions": {MESHOPT: how}});
    gltf.push("buffers", json!({"byteLength": 1024}));
    let is_fraction = kind != "SCALAR" && component != F32;
    gltf.push("accessors", json!({"bufferView": view, "componentType": component, "type": kind, "count": 3, "normalized": is_fraction}))
}

fn attribute<T>(gltf: &mut Gltf, name: &str, values: &[T], filter: &str, layout: (u32, &str)) {
    let bytes = meshopt::encode_vertex_buffer(values).expect("an encoding");
    let how = json!({"mode": "ATTRIBUTES", "byteStride": size_of::<T>(), "filter": filter});
    gltf.primitive()["attributes"][name] = packed(gltf, &bytes, how, layout).into();
}

fn meshopt_triangle() -> Gltf {
    let mut gltf = Gltf::bare_mesh();
    gltf.require(MESHOPT);
    attribute(&mut gltf, "POSITION", &TRIANGLE, "NONE", (F32, "VEC3"));
    gltf
}

#[test]
fn meshopt_indices_decode_in_both_modes_and_widths_under_both_names() {
    let triangles = meshopt::encode_index_buffer(&[0, 2, 1], 3).unwrap();
    let sequence = meshopt::encode_index_sequence(&[0, 2, 1], 3).unwrap();
    for (mode, bytes) in [("TRIANGLES", triangles), ("INDICES", sequence)] {
        for (stride, component) in [(2, U16), (4, 5125)] {
            let mut gltf = meshopt_triangle();
            let how = json!({"mode": mode, "byteStride": stride});
            gltf.primitive()["indices"] =
                packed(&mut gltf, &bytes, how, (component, "SCALAR")).into();
            if stride == 2 {
                gltf.json = gltf
                    .json
                    .to_string()
                    .replace("KHR_meshopt", "EXT_meshopt")
                    .parse()
                    .unwrap();
            }
            let imported = gltf.import();
            imported.assert_bounds([0.0; 3], [1.0, 1.0, 0.0]);
            assert_eq!(imported.primitive().normals, [[0.0, 0.0, -1.0]; 3]);
            assert_eq!(imported.model.warnings, [""; 0]);
        }
    }
}

#[test]
fn every_meshopt_filter_is_undone() {
    let (normals, colors) = ([[0.0, -1.0, 0.0, 0.0]; 3], [[1.0, 0.0, 0.0, 1.0]; 3]);
    for is_wide in [false, true] {
        let mut gltf = Gltf::bare_mesh();
        let positions = meshopt::encode_filter_exp(
            &TRIANGLE.map(|it| it.map(|x| x * 2.5)),
            15,
            meshopt::EncodeExpMode::Separate,
        );
        attribute(
            &mut gltf,
            "POSITION",
            &positions,
            "EXPONENTIAL",
            (F32, "VEC3"),
        );
        let turns = meshopt::encode_filter_quat(&[[0.6, 0.0, 0.8, 0.0]; 3], 16);
        attribute(&mut gltf, "TANGENT", &turns, "QUATERNION", (I16, "VEC4"));
        if is_wide {
            attribute(
                &mut gltf,
                "NORMAL",
                &meshopt::encode_filter_oct::<i16>(&normals, 12),
                "OCTAHEDRAL",
                (I16, "VEC3"),
            );
            attribute(
                &mut gltf,
                "COLOR_0",
                &meshopt::encode_filter_color::<u16>(&colors, 12),
                "COLOR",
                (U16, "VEC4"),
            );
        } else {
            attribute(
                &mut gltf,
                "NORMAL",
                &meshopt::encode_filter_oct::<i8>(&normals, 8),
                "OCTAHEDRAL",
                (I8, "VEC3"),
            );
            attribute(
                &mut gltf,
                "COLOR_0",
                &meshopt::encode_filter_color::<u8>(&colors, 8),
                "COLOR",
                (U8, "VEC4"),
            );
        }
        let imported = gltf.import();
        imported.assert_bounds([0.0; 3], [2.5, 2.5, 0.0]);
        let primitive = imported.primitive();
        assert_near(primitive.normals[0], [0.0, -1.0, 0.0]);
        assert_near(primitive.tangents[0], [0.6, 0.0, 0.8, 1.0]);
        assert_near(
            primitive.colors[0].map(|it| (it * 50.0).round()),
            [50.0, 0.0, 0.0, 50.0],
        );
    }
}

#[test]
fn what_would_abort_the_meshopt_decoder_is_refused_first() {
    for (changes, cause) in [
        (json!({"byteStride": 0}), "byteStride of 0"),
        (json!({"byteStride": 6}), "byteStride of 6"),
        (json!({"byteStride": 260}), "byteStride of 260"),
        (json!({"mode": "TRIANGLES"}), "byteStride of 12"),
        (
            json!({"mode": "TRIANGLES", "byteStride": 2, "count": 4}),
            "whole triangles",
        ),
        (json!({"mode": "STRIPS"}), "unknown"),
        (json!({"filter": "OCTAHEDRAL"}), "does not suit filter"),
        (json!({"filter": "BLUR"}), "unknown"),
        (json!({"count": 1e18}), "the limit of"),
        (json!({"count": 1e6}), "cannot hold"),
        (json!({"byteLength": 9}), "does not decode"),
        (json!({"byteOffset": 1e9}), "past the"),
    ] {
        let mut gltf = meshopt_triangle();
        for (key, value) in changes.as_object().unwrap() {
            gltf.json["bufferViews"][0]["extensions"][MESHOPT][key] = value.clone();
        }
        gltf.assert_refused(cause);
    }
}

/// `builtin:cylinder`, exported and then packed by Google's encoder at its level 10.
const CYLINDER: &[u8] = include_bytes!("../data/cylinder.drc");

fn draco_cylinder(bytes: &[u8]) -> Gltf {
    let mut gltf = Gltf::bare_mesh();
    gltf.require(DRACO);
    let view = gltf.view(bytes);
    for (name, kind) in [
        ("POSITION", "VEC3"),
        ("NORMAL", "VEC3"),
        ("TEXCOORD_0", "VEC2"),
    ] {
        let accessor = gltf.push(
            "accessors",
            json!({"componentType": F32, "type": kind, "count": 1}),
        );
        gltf.primitive()["attributes"][name] = accessor.into();
    }
    gltf.primitive()["extensions"][DRACO] =
        json!({"bufferView": view, "attributes": {"POSITION": 0, "NORMAL": 1, "TEXCOORD_0": 3}});
    gltf
}

#[test]
fn draco_gives_triangles_and_each_vertex_its_own_attributes() {
    let imported = draco_cylinder(CYLINDER).import();
    assert_eq!(imported.totals.triangles, 4 * 48);
    imported.assert_bounds([-0.5; 3], [0.5; 3]);
    let primitive = imported.primitive();
    for ((position, normal), uv) in primitive
        .positions
        .iter()
        .zip(primitive.normals)
        .zip(primitive.uv0)
    {
        let outward: f32 = position.iter().zip(normal).map(|(a, b)| a * b).sum();
        assert!((outward - 0.5).abs() < 0.02, "{position:?} {normal:?}");
        if normal[1].abs() < 0.5 {
            assert!(
                (uv[1] - (0.5 - position[1])).abs() < 0.01,
                "{position:?} {uv:?}"
            );
        }
    }
}

#[test]
fn draco_gives_further_attributes() {
    let mut gltf = draco_cylinder(CYLINDER);
    gltf.primitive()["attributes"]["_WIND"] = 2.into();
    gltf.primitive()["extensions"][DRACO]["attributes"]["_WIND"] = 3.into();
    let primitive = gltf.import().primitive();
    assert_eq!(primitive.attributes[0].values, primitive.uv0.as_flattened());
}

#[test]
fn damaged_draco_data_is_refused_or_gives_a_valid_mesh() {
    draco_cylinder(&CYLINDER[..CYLINDER.len() / 2]).assert_refused("does not decode");
    let mut gltf = draco_cylinder(CYLINDER);
    gltf.primitive()["extensions"][DRACO]["attributes"]["NORMAL"] = 9.into();
    gltf.assert_refused("has no attribute 9");

    // The header of a mesh whose count of faces is 2^28 - 1.
    let huge = [
        b"DRACO\x02\x02\x01\0\0\0",
        &[0xff, 0xff, 0xff, 0x7f, 3, 1][..],
    ]
    .concat();
    let gltf = draco_cylinder(&huge);
    assert!(read_model(&gltf.write("huge.glb", gltf.glb()), Placement::Scene, &[]).is_err());

    let mut gltf = draco_cylinder(CYLINDER);
    let refused = (0..CYLINDER.len()).step_by(37).filter(|&index| {
        gltf.bin[index] ^= 0x55;
        let result = gltf.read("model.glb", gltf.glb());
        gltf.bin[index] ^= 0x55;
        result.is_err()
    });
    assert!(refused.count() > 0);
}
