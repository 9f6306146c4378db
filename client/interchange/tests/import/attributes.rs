//! Vertex attributes that are not drawn.

use image::ImageFormat;
use jarvig_protocol::blob::Primitive;
use serde_json::json;

use crate::fixture::{F32, Gltf, U8, U16, float_bytes, picture};
use crate::round_trip;

fn names(primitive: &Primitive) -> Vec<(&str, usize)> {
    (primitive.attributes.iter().map(|it| (&*it.name, it.width))).collect()
}

#[test]
fn each_vertex_keeps_its_attributes_through_flat_normals_and_tangents() {
    // A folded quad, after a vertex that nothing uses.
    let positions = [
        [9.0; 3],
        [0.0; 3],
        [1.0, 0.0, 0.0],
        [0.0, 1.0, 0.0],
        [1.0; 3],
    ];
    let uvs = positions.map(|[x, y, _]| [x, y]);
    let mut gltf = Gltf::bare_mesh();
    gltf.attribute("POSITION", &positions);
    gltf.indices(&[1, 2, 3, 3, 2, 4]);
    for set in 0..3 {
        gltf.attribute(
            &format!("TEXCOORD_{set}"),
            &uvs.map(|uv| uv.map(|x| x + set as f32)),
        );
    }
    gltf.attribute("COLOR_0", &[[1.0; 3]; 5]);
    let colors = positions.map(|[x, y, z]| [x, y, z, 1.0].map(|x| (x * 255.0) as u8));
    gltf.primitive()["attributes"]["COLOR_1"] =
        gltf.accessor(colors.as_flattened(), U8, "VEC4", 5).into();
    gltf.attribute("_WIND", &positions);
    let ids = [0u16, 60_001, 60_002, 60_003, 60_004].map(u16::to_le_bytes);
    gltf.primitive()["attributes"]["_FEATURE_ID_0"] =
        gltf.accessor(ids.as_flattened(), U16, "SCALAR", 5).into();
    let texture = gltf.texture(&picture(ImageFormat::Png, 1, 1));
    gltf.material(json!({"normalTexture": {"index": texture}}));

    let imported = gltf.import();
    assert_eq!(imported.model.warnings, [""; 0]);
    let primitive = imported.primitive();
    assert_eq!(
        names(&primitive),
        [
            ("TEXCOORD_2", 2),
            ("COLOR_1", 4),
            ("_FEATURE_ID_0", 1),
            ("_WIND", 3)
        ]
    );
    assert_eq!(primitive.tangents.len(), 6);
    for (vertex, &[x, y, z]) in primitive.positions.iter().enumerate() {
        let found = primitive
            .attributes
            .iter()
            .flat_map(|it| &it.values[vertex * it.width..][..it.width]);
        let id = 60_001.0 + x + 2.0 * y;
        assert_eq!(
            Vec::from_iter(found.copied()),
            [x + 2.0, y + 2.0, x, y, z, 1.0, id, x, y, z]
        );
    }
    assert_eq!(round_trip::level_text(&imported.model)["version"], 2);
    let export = round_trip::export(&imported.model);
    for (name, kind) in [
        ("TEXCOORD_2", "VEC2"),
        ("COLOR_1", "VEC4"),
        ("_FEATURE_ID_0", "SCALAR"),
        ("_WIND", "VEC3"),
    ] {
        let accessor = export["meshes"][0]["primitives"][0]["attributes"][name].as_u64();
        let accessor = &export["accessors"][accessor.unwrap() as usize];
        assert!(
            accessor["type"] == kind && accessor["count"] == 6,
            "{accessor}"
        );
    }
}

#[test]
fn a_set_that_the_material_displaces_is_kept_in_its_place() {
    let mut gltf = Gltf::triangle();
    for set in 0..3 {
        gltf.attribute(&format!("TEXCOORD_{set}"), &[[set as f32; 2]; 3]);
    }
    let index = gltf.texture(&picture(ImageFormat::Png, 1, 1));
    gltf.material(
        json!({"emissiveTexture": {"index": index, "texCoord": 2}, "extensions":
        {"KHR_materials_sheen": {"sheenColorTexture": {"index": index, "texCoord": 1}}}}),
    );
    let imported = gltf.import();
    imported.assert_warns("TEXCOORD_1 and TEXCOORD_2 change places");
    let (primitive, material) = (imported.primitive(), imported.material());
    assert_eq!(
        (material.emissive_texture.unwrap().uv_set, primitive.uv1[0]),
        (1, [2.0; 2])
    );
    assert_eq!(material.sheen_color_texture.unwrap().uv_set, 2);
    assert_eq!(primitive.attributes[0].values, [1.0; 6]);
}

#[test]
fn gaps_below_a_set_are_filled() {
    let mut gltf = Gltf::triangle();
    gltf.attribute("TEXCOORD_3", &[[0.5; 2]; 3]);
    gltf.attribute("COLOR_2", &[[0.5; 3]; 3]);
    let primitive = gltf.import().primitive();
    assert_eq!(
        names(&primitive),
        [
            ("TEXCOORD_2", 2),
            ("TEXCOORD_3", 2),
            ("COLOR_1", 3),
            ("COLOR_2", 3)
        ]
    );
    assert_eq!(
        (primitive.uv1[0], primitive.colors[0]),
        ([0.0; 2], [1.0; 4])
    );
}

#[test]
fn one_that_cannot_be_kept_is_named_and_the_mesh_still_imports() {
    let mut gltf = Gltf::triangle();
    gltf.attribute("WIND", &[[0.5; 2]; 3]);
    gltf.attribute("JOINTS_0", &[[0.0; 4]; 3]);
    gltf.attribute("TEXCOORD_32", &[[0.5; 2]; 3]);
    gltf.attribute("_SHORT", &[[0.5; 2]; 2]);
    gltf.attribute("_NAN", &[[f32::NAN, 1.0]; 3]);
    gltf.primitive()["attributes"]["_MATRIX"] = gltf
        .accessor(&float_bytes(&[0.0; 48]), F32, "MAT4", 3)
        .into();
    let imported = gltf.import();
    for name in ["WIND", "JOINTS_0", "TEXCOORD_32", "_SHORT", "_MATRIX"] {
        imported.assert_warns(&format!("the attribute \"{name}\" is left out"));
    }
    imported.assert_warns("not finite are set to 0");
    assert_eq!(names(&imported.primitive()), [("_NAN", 2)]);
}

#[test]
fn custom_attributes_are_kept_up_to_their_limit() {
    for count in [192, 193] {
        let mut gltf = Gltf::triangle();
        for number in 0..count {
            gltf.primitive()["attributes"][format!("_{number}")] = 0.into();
        }
        let imported = gltf.import();
        assert_eq!(imported.primitive().attributes.len(), 192);
        assert_eq!(imported.model.warnings.len(), count - 192);
    }
}
