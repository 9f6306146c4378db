//! Quantized meshes come out in metres and real texture coordinates.

use glam::DVec2;
use image::ImageFormat;
use jarvig_protocol::TextureBinding;
use jarvig_protocol::components::Transform;
use serde_json::{Value, json};

use crate::fixture::{F32, Gltf, I16, U16, assert_near, float_bytes, picture};

fn integers(gltf: &mut Gltf, name: &str, values: &[i16], component: u32) -> usize {
    let bytes: Vec<_> = values.iter().flat_map(|it| it.to_le_bytes()).collect();
    let accessor = gltf.accessor(&bytes, component, &format!("VEC{}", values.len() / 3), 3);
    gltf.primitive()["attributes"][name] = accessor.into();
    accessor
}

/// A triangle whose legs are 10,000 steps long.
fn packed(nodes: Value) -> Gltf {
    let mut gltf = Gltf::bare_mesh();
    gltf.require("KHR_mesh_quantization");
    integers(
        &mut gltf,
        "POSITION",
        &[0, 0, 0, 10_000, 0, 0, 0, 10_000, 0],
        U16,
    );
    gltf.json["nodes"] = nodes;
    gltf
}

#[test]
fn the_packers_node_goes_into_the_mesh_however_small_its_scale() {
    for metres in [2.0, 0.001] {
        let (scale, translation) = ([metres / 1e4; 3], [-metres, 0.0, 0.0]);
        let imported = packed(json!([
            {"name": "Wall", "translation": [50, 0, 0], "children": [1]},
            {"mesh": 0, "scale": scale, "translation": translation},
        ]))
        .import();
        imported.assert_bounds([50.0 - metres, 0.0, 0.0], [50.0, metres, 0.0]);
        assert_near(imported.primitive().positions[2], [-metres, metres, 0.0]);
        assert_eq!(
            imported.entities()[2].get::<Transform>(),
            Transform::default()
        );
        assert_eq!(imported.model.warnings, [""; 0]);
    }
}

#[test]
fn a_pose_that_the_packer_has_multiplied_into_keeps_its_turn_and_its_place() {
    let mut gltf = Gltf::bare_mesh();
    let corners = [-32767, -32767, 0, 32767, -32767, 0, -32767, 32767, 0];
    let positions = integers(&mut gltf, "POSITION", &corners, I16);
    gltf.json["accessors"][positions]["normalized"] = true.into();
    let node = |x, scale: f64| {
        let scale = [scale; 3];
        json!({"name": "Tree", "mesh": 0, "translation": [x, 3, 0], "rotation": [0, 1, 0, 0], "scale": scale})
    };
    gltf.json["nodes"] = json!([node(40, 3.0)]);
    assert_eq!(
        gltf.import().entities()[1].get::<Transform>().position,
        [40.0, 3.0, 0.0]
    );

    gltf.json["nodes"] = json!([node(40, 6.0), node(50, 3.0), node(60, 3.0)]);
    let imported = gltf.import();
    imported.assert_bounds([34.0, -3.0, 0.0], [63.0, 9.0, 0.0]);
    assert_near(imported.primitive().positions[1], [3.0, -3.0, 0.0]);
}

#[test]
fn the_unit_is_found_in_an_ancestor_in_instances_and_outside_the_scene() {
    let scale = [2e-4; 3];
    let above = packed(json!([{"scale": scale, "children": [1]}, {"mesh": 0}]));
    let mut instanced = packed(json!([{"mesh": 0}]));
    let scales = instanced.accessor(&float_bytes(&[2e-4; 6]), F32, "VEC3", 2);
    instanced.json["nodes"][0]["extensions"] =
        json!({"EXT_mesh_gpu_instancing": {"attributes": {"SCALE": scales}}});
    for imported in [above.import(), instanced.import()] {
        imported.assert_bounds([0.0; 3], [2.0, 2.0, 0.0]);
        assert_near(imported.primitive().positions[1], [2.0, 0.0, 0.0]);
    }
    let mut unshown = packed(json!([{"mesh": 0, "scale": scale}]));
    unshown.json["scenes"] = json!([{}]);
    assert_near(unshown.import().primitive().positions[1], [2.0, 0.0, 0.0]);
}

#[test]
fn a_node_that_is_flat_on_one_or_two_axes_still_tells_the_unit() {
    for (scale, height) in [([1e-4, 1e-4, 0.0], 1.0), ([1e-4, 0.0, 0.0], 0.0)] {
        let imported = packed(json!([{"mesh": 0, "scale": scale}])).import();
        imported.assert_bounds([0.0; 3], [1.0, height, 0.0]);
        assert_near(imported.primitive().positions[2], [0.0, 1.0, 0.0]);
    }
}

#[test]
fn children_stay_in_place_and_normals_follow_a_scale_that_differs_by_axis() {
    let mut gltf = packed(json!([
        {"mesh": 0, "scale": [-3e-4, 4e-4, 1e-4], "translation": [1, 0, 0], "children": [1]},
        {"mesh": 0, "translation": [0, 10_000, 0], "scale": [1, 1, 1]},
    ]));
    gltf.attribute("NORMAL", &[[1.0, 1.0, 0.0]; 3]);
    let imported = gltf.import();
    imported.assert_bounds([-2.0, 0.0, 0.0], [1.0, 8.0, 0.0]);
    assert_near(imported.primitive().positions[1], [3.0, 0.0, 0.0]);
    assert_near(imported.primitive().normals[0], [0.8, 0.6, 0.0]);
}

/// Where a texture is read for these coordinates, by the formula of KHR_texture_transform.
fn sample(binding: &TextureBinding, uv: [f32; 2]) -> [f64; 2] {
    let DVec2 { x, y } = DVec2::from(uv.map(f64::from)) * DVec2::from(binding.scale);
    let ((sin, cos), [u, v]) = (binding.rotation.sin_cos(), binding.offset);
    [cos * x + sin * y + u, cos * y - sin * x + v]
}

#[test]
fn texture_coordinates_are_real_and_each_texture_is_read_where_it_was() {
    let info = |offset: [f64; 2], rotation: f64, scale: [f64; 2]| {
        json!({"index": 0, "extensions": {"KHR_texture_transform":
            {"offset": offset, "rotation": rotation, "scale": scale}}})
    };
    for rotation in [0.0, 0.7] {
        let mut gltf = packed(json!([{"mesh": 0}]));
        integers(&mut gltf, "TEXCOORD_0", &[0, 0, 4000, 1000, 0, 4000], U16);
        gltf.texture(&picture(ImageFormat::Png, 1, 1));
        let transforms = [
            ([-1.0, 0.5], rotation, [1e-3, 2e-3]),
            ([3.0, 4.0], -0.2, [2e-3, 2e-3]),
        ];
        let [color, glow] = transforms.map(|(offset, turn, scale)| info(offset, turn, scale));
        gltf.material(
            json!({"pbrMetallicRoughness": {"baseColorTexture": color}, "emissiveTexture": glow}),
        );
        let imported = gltf.import();
        let (uv, material) = (imported.primitive().uv0[1], imported.material());
        let bindings = [material.base_color_texture, material.emissive_texture].map(Option::unwrap);
        for (binding, (offset, rotation, scale)) in bindings.iter().zip(transforms) {
            let in_file = TextureBinding {
                offset,
                rotation,
                scale,
                ..TextureBinding::new(binding.texture)
            };
            assert_near(sample(binding, uv), sample(&in_file, [4000.0, 1000.0]));
        }
        assert_eq!(bindings[0].scale, [1.0; 2]);
        if rotation == 0.0 {
            assert_near(uv, [3.0, 2.5]);
            assert_eq!(bindings[0].offset, [0.0; 2]);
        }
    }
}
