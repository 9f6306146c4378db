//! What a world has no place for is named in a warning.

use image::ImageFormat;
use serde_json::json;

use crate::fixture::{Gltf, picture};

#[test]
fn objects_that_nothing_uses_are_named() {
    let mut gltf = Gltf::triangle();
    gltf.texture(&picture(ImageFormat::Png, 1, 1));
    gltf.push("images", json!({"uri": "spare.png"}));
    gltf.push("nodes", json!({}));
    gltf.json["scenes"] = json!([{"nodes": [0]}]);
    gltf.json["cameras"] = json!([{"type": "perspective"}]);
    gltf.json["extensions"] = json!({"KHR_lights_punctual": {"lights": [{"type": "point"}]}});
    let imported = gltf.import();
    for place in ["textures/0", "images/1", "nodes/1", "cameras/0", "lights/0"] {
        imported.assert_warns(&format!("{place}: "));
    }
    assert_eq!(imported.model.warnings.len(), 5);
}

#[test]
fn a_name_that_is_lost_warns_unless_a_program_made_it_up() {
    for ([scene, camera, light], count) in [
        (["Scene", "Camera.001", "Point"], 0),
        (["model", "Porch", "Porch light"], 0),
        (["Night", "Wide", "Candle"], 3),
    ] {
        let mut gltf = Gltf::empty();
        gltf.json["scenes"] = json!([{"name": scene, "nodes": [0]}]);
        gltf.json["nodes"] = json!([{"name": "Porch", "camera": 0, "extensions": {"KHR_lights_punctual": {"light": 0}}}]);
        gltf.json["cameras"] = json!([{"name": camera, "type": "perspective", "perspective": {}}]);
        gltf.json["extensions"] =
            json!({"KHR_lights_punctual": {"lights": [{"name": light, "type": "point"}]}});
        assert_eq!(gltf.import().model.warnings.len(), count);
    }
}

#[test]
fn extensions_and_their_parts_that_are_not_kept_are_named() {
    let mut gltf = Gltf::triangle();
    gltf.require("KHR_materials_variants");
    gltf.require("KHR_xmp_json_ld");
    gltf.json["nodes"][0]["extensions"] =
        json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0, "_ID": 0}}});
    let index = gltf.texture(&picture(ImageFormat::Png, 1, 1));
    gltf.json["samplers"] = json!([{"minFilter": 7}]);
    gltf.json["textures"][index]["sampler"] = 0.into();
    gltf.material(json!({
        "pbrMetallicRoughness": {"baseColorTexture":
            {"index": index, "extensions": {"KHR_texture_transform": {"extras": {"a": 1}}}}},
        "extensions": {"KHR_materials_pbrSpecularGlossiness": {}, "ACME_unlisted": {}},
    }));
    let imported = gltf.import();
    for cause in [
        "KHR_materials_variants is left out",
        "KHR_xmp_json_ld is left out",
        "\"_ID\" of its instances",
        "wrap mode 7 is unknown",
        "the extras of the objects within a material",
        "its specular-glossiness is left out",
        "ACME_unlisted",
    ] {
        imported.assert_warns(cause);
    }
}
