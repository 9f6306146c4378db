//! Files that ask for too much, or make no sense.

use image::ImageFormat;
use jarvig_protocol::limits;
use serde_json::{Value, json};

use crate::fixture::{F32, Gltf, U8, float_bytes, picture};

#[test]
fn a_huge_count_with_no_data_behind_it_is_refused_by_a_limit() {
    let mut gltf = Gltf::triangle();
    gltf.json["accessors"][0]["bufferView"].take();
    for count in [1e8, 4e9, 1e30] {
        gltf.json["accessors"][0]["count"] = count.into();
        gltf.assert_refused("the limit of");
    }
}

#[test]
fn a_huge_accessor_costs_nothing_if_little_of_it_is_used() {
    let mut gltf = Gltf::triangle();
    gltf.json["accessors"][0] = json!({"componentType": F32, "type": "VEC3", "count": 1e15});
    gltf.indices(&[0, 1, 60_000]);
    assert_eq!(gltf.import().primitive().positions.len(), 3);
}

#[test]
fn a_mesh_with_too_many_primitives_is_refused() {
    let mut gltf = Gltf::triangle();
    let primitives = vec![gltf.primitive().clone(); limits::MESH_PRIMITIVES + 1];
    gltf.json["meshes"][0]["primitives"] = primitives.into();
    gltf.assert_refused("meshes[0].primitives: it has more than the limit of 16384");
}

#[test]
fn a_model_too_large_for_one_request_is_refused() {
    let mut gltf = Gltf::triangle();
    gltf.json["meshes"][0]["name"] = "n".repeat(limits::NAME_BYTES).into();
    gltf.json["nodes"] = vec![json!({"mesh": 0}); 360_000].into();
    gltf.assert_refused("larger than the limit of 384 MiB");
}

#[test]
fn one_file_named_over_and_over_is_refused_by_a_limit() {
    const BYTES: usize = 64 << 10;
    let mut gltf = Gltf::empty();
    gltf.write("a.bin", vec![0; BYTES]);
    gltf.json["buffers"] = vec![json!({"uri": "a.bin", "byteLength": BYTES}); 10_000].into();
    gltf.assert_refused("unpacks past the limit");
}

#[test]
fn warnings_are_bounded() {
    let mut gltf = Gltf::empty();
    gltf.json["extensionsUsed"] = (0..500).map(|n| format!("ACME_{n}")).collect();
    let warnings = gltf.import().model.warnings;
    assert_eq!(
        (warnings.len(), warnings[100].as_str()),
        (101, "400 more warnings")
    );
}

/// A model that uses most of the schema.
fn elaborate() -> Gltf {
    let mut gltf = Gltf::triangle();
    gltf.indices(&[0, 1, 2]);
    gltf.attribute("NORMAL", &[[0.0, 0.0, 1.0]; 3]);
    gltf.attribute("TEXCOORD_0", &[[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]]);
    gltf.attribute("JOINTS_0", &[[0.0; 4]; 3]);
    gltf.attribute("WEIGHTS_0", &[[0.25; 4]; 3]);
    let (indices, values) = (gltf.view(&[1]), gltf.view(&float_bytes(&[2.0, 0.0, 0.0])));
    gltf.json["accessors"][0]["sparse"] = json!({"count": 1,
        "indices": {"bufferView": indices, "componentType": U8}, "values": {"bufferView": values}});
    gltf.json["bufferViews"][0]["byteStride"] = 12.into();
    gltf.texture(&picture(ImageFormat::Png, 2, 2));
    gltf.material(
        json!({"emissiveFactor": [1, 1, 1], "normalTexture": {"index": 0, "scale": 1,
        "extensions": {"KHR_texture_transform": {"rotation": 1, "texCoord": 0}}}}),
    );
    gltf.json["extensionsUsed"] = json!(["KHR_mesh_quantization"]);
    let steps = gltf.accessor(&[0, 0, 0, 9, 0, 0, 0, 9, 0], U8, "VEC3", 3);
    let uvs = gltf.accessor(&[0, 0, 9, 0, 0, 9], U8, "VEC2", 3);
    gltf.push(
        "materials",
        json!({"emissiveTexture": {"index": 0,
        "extensions": {"KHR_texture_transform": {"scale": [2, 2], "offset": [1, 1]}}}}),
    );
    gltf.push(
        "meshes",
        json!({"weights": [0.5], "primitives": [{"material": 1,
        "attributes": {"POSITION": steps, "TEXCOORD_0": uvs}, "targets": [{"POSITION": 0}]}]}),
    );
    gltf.json["extensions"] = json!({"KHR_lights_punctual": {"lights": [
        {"type": "spot", "range": 1, "spot": {"innerConeAngle": 0.1, "outerConeAngle": 0.2}}]}});
    gltf.json["skins"] = json!([{"joints": [1]}]);
    gltf.json["scenes"] = json!([{"nodes": [0]}]);
    gltf.json["nodes"] = json!([
        {"mesh": 0, "skin": 0, "children": [1, 2], "scale": [1, 2, 3], "rotation": [0, 1, 0, 0]},
        {"matrix": [2, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 4, 5, 6, 1],
            "extensions": {"KHR_lights_punctual": {"light": 0}}},
        {"mesh": 1, "translation": [1, 1, 1], "scale": [0.5, 0.5, 0.5]},
    ]);
    gltf
}

fn pointers(value: &Value, path: &str) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(map) => map.iter().map(|(key, v)| (key.clone(), v)).collect(),
        Value::Array(items) => (0..).map(|i: usize| i.to_string()).zip(items).collect(),
        _ => Vec::new(),
    };
    let below = (children.into_iter()).flat_map(|(key, v)| pointers(v, &format!("{path}/{key}")));
    below.chain([path.to_owned()]).collect()
}

/// The fixture has a server check whatever still imports.
#[test]
fn any_one_wrong_value_gives_a_refusal_or_a_valid_model() {
    let mut gltf = elaborate();
    assert!(gltf.import().totals.triangles > 0);
    let original = gltf.json.clone();
    let spoilers = json!([
        null,
        {},
        "x",
        -1,
        0,
        1,
        2,
        3,
        0.5,
        5120,
        4294967295u32,
        1e19,
        1e308
    ]);
    let (mut imported, mut refused) = (0, 0);
    for pointer in pointers(&original, "") {
        for spoiler in spoilers.as_array().expect("a list") {
            gltf.json = original.clone();
            *gltf.json.pointer_mut(&pointer).expect("a value") = spoiler.clone();
            match gltf.read("model.glb", gltf.glb()) {
                Ok(_) => imported += 1,
                Err(_) => refused += 1,
            }
        }
    }
    assert!(imported > 0 && refused > 0);
}

#[test]
fn any_one_wrong_byte_gives_a_refusal_or_a_valid_model() {
    let mut gltf = elaborate();
    let original = gltf.bin.clone();
    let (mut imported, mut refused) = (0, 0);
    for (index, byte) in (0..original.len()).flat_map(|i| [0, 0x7f, 0xff].map(|byte| (i, byte))) {
        gltf.bin.clone_from(&original);
        gltf.bin[index] = byte;
        match gltf.read("model.glb", gltf.glb()) {
            Ok(_) => imported += 1,
            Err(_) => refused += 1,
        }
    }
    assert!(imported > 0 && refused > 0);
}
