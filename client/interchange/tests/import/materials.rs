//! Materials and textures.

use image::ImageFormat;
use jarvig_protocol::blob::ImageEncoding;
use jarvig_protocol::components::{AlphaMode, Material};
use jarvig_protocol::{AssetKind, Filter, MinFilter, Sampler, Wrap};
use serde_json::{Value, json};

use crate::fixture::{Gltf, assert_near, picture};
use crate::round_trip;

pub fn textured(image: &[u8]) -> Gltf {
    let mut gltf = Gltf::triangle();
    gltf.attribute("TEXCOORD_0", &[[0.0; 2]; 3]);
    let texture = gltf.texture(image);
    gltf.material(json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": texture}}}));
    gltf
}

#[test]
fn no_material_means_gltfs_default() {
    let material = Gltf::triangle().import().material();
    assert_eq!(
        (material.base_color, material.metallic, material.roughness),
        ([1.0; 4], 1.0, 1.0)
    );
}

#[test]
fn every_factor_is_carried_over() {
    let mut gltf = Gltf::triangle();
    gltf.material(json!({
        "pbrMetallicRoughness":
            {"baseColorFactor": [0.1, 0.2, 0.3, 0.4], "metallicFactor": 0.6, "roughnessFactor": 0.7},
        "emissiveFactor": [1, 0.5, 0], "alphaMode": "MASK", "alphaCutoff": 0.25, "doubleSided": true,
        "extensions":
            {"KHR_materials_unlit": {}, "KHR_materials_emissive_strength": {"emissiveStrength": 8}},
    }));
    let expected = Material {
        base_color: [0.1, 0.2, 0.3, 0.4],
        metallic: 0.6,
        roughness: 0.7,
        emissive: [1.0, 0.5, 0.0],
        emissive_strength: 8.0,
        alpha_mode: AlphaMode::Mask,
        alpha_cutoff: 0.25,
        two_sided: true,
        unlit: true,
        ..Material::default()
    };
    assert_eq!(gltf.import().material(), expected);
}

#[test]
fn factors_out_of_range_are_clamped_with_a_warning_unless_by_rounding() {
    let mut gltf = Gltf::triangle();
    gltf.material(json!({"pbrMetallicRoughness":
        {"baseColorFactor": [1.2, -0.1, 0.5, 1], "roughnessFactor": 1.000001}}));
    let imported = gltf.import();
    assert_eq!(imported.material().base_color, [1.0, 0.0, 0.5, 1.0]);
    let warning = "materials/0: base_color is out of range, and is clamped";
    assert_eq!(imported.model.warnings, [warning]);
}

#[test]
fn each_slot_gets_its_own_texture() {
    let mut gltf = Gltf::triangle();
    for width in 1..=5 {
        gltf.texture(&picture(ImageFormat::Png, width, 1));
    }
    gltf.material(json!({
        "pbrMetallicRoughness":
            {"baseColorTexture": {"index": 0}, "metallicRoughnessTexture": {"index": 1}},
        "normalTexture": {"index": 2, "scale": 0.5},
        "occlusionTexture": {"index": 3, "strength": 0.25},
        "emissiveTexture": {"index": 4},
    }));
    let imported = gltf.import();
    let material = imported.material();
    assert_eq!(
        (material.normal_scale, material.occlusion_strength),
        (0.5, 0.25)
    );
    let slots = [
        material.base_color_texture,
        material.metallic_roughness_texture,
        material.normal_texture,
        material.occlusion_texture,
        material.emissive_texture,
    ];
    assert_eq!(
        slots.map(|slot| imported.texture(&slot).0.width),
        [1, 2, 3, 4, 5]
    );
    imported.assert_warns("it lacks the TEXCOORD_0");
}

#[test]
fn an_image_keeps_its_files_bytes() {
    for (format, encoding) in [
        (ImageFormat::Png, ImageEncoding::Png),
        (ImageFormat::Jpeg, ImageEncoding::Jpeg),
        (ImageFormat::WebP, ImageEncoding::WebP),
    ] {
        let bytes = picture(format, 3, 2);
        let imported = textured(&bytes).import();
        let (data, _) = imported.texture(&imported.material().base_color_texture);
        assert_eq!((data.width, data.height, data.encoding), (3, 2, encoding));
        assert_eq!(data.bytes, bytes);
    }
}

#[test]
fn sampler_transform_and_a_third_set_of_coordinates_are_kept() {
    let mut gltf = textured(&picture(ImageFormat::Png, 1, 1));
    gltf.attribute("TEXCOORD_2", &[[0.75; 2]; 3]);
    gltf.json["samplers"] = json!([{"wrapS": 33071, "wrapT": 33648, "magFilter": 9728}]);
    gltf.json["textures"][0]["sampler"] = 0.into();
    gltf.json["materials"][0]["emissiveTexture"] = json!({"index": 0, "extensions": {
        "KHR_texture_transform": {"offset": [1, 2], "rotation": 3, "scale": [4, 5], "texCoord": 2}}});
    let imported = gltf.import();
    let slot = imported.material().emissive_texture;
    let sampler = Sampler {
        wrap_u: Wrap::Clamp,
        wrap_v: Wrap::Mirror,
        magnify: Filter::Nearest,
        ..Sampler::default()
    };
    assert_eq!(imported.texture(&slot).1, sampler);
    let binding = slot.unwrap();
    assert_eq!(
        (binding.offset, binding.rotation, binding.scale),
        ([1.0, 2.0], 3.0, [4.0, 5.0])
    );
    assert_eq!(
        (binding.uv_set, imported.primitive().uv1[0]),
        (1, [0.75; 2])
    );
    assert_eq!(imported.count(AssetKind::Texture), 1);
}

#[test]
fn every_minification_filter_reaches_level_text_and_an_export() {
    for (code, minify, word) in [
        (9728, MinFilter::Nearest, json!("nearest")),
        (9729, MinFilter::Linear, json!("linear")),
        (
            9984,
            MinFilter::NearestMipmapNearest,
            json!("nearest_mipmap_nearest"),
        ),
        (
            9985,
            MinFilter::LinearMipmapNearest,
            json!("linear_mipmap_nearest"),
        ),
        (
            9986,
            MinFilter::NearestMipmapLinear,
            json!("nearest_mipmap_linear"),
        ),
        (9987, MinFilter::LinearMipmapLinear, Value::Null),
    ] {
        let mut gltf = textured(&picture(ImageFormat::Png, 1, 1));
        gltf.json["samplers"] = json!([{"minFilter": code}]);
        gltf.json["textures"][0]["sampler"] = 0.into();
        let imported = gltf.import();
        assert_eq!(
            imported
                .texture(&imported.material().base_color_texture)
                .1
                .minify,
            minify
        );
        let level = round_trip::level_text(&imported.model);
        assert_eq!(level["assets"][0]["texture"]["minify"], word);
        assert_eq!(level["version"], if word.is_null() { 1 } else { 2 });
        assert_eq!(
            round_trip::export(&imported.model)["samplers"][0]["minFilter"],
            code
        );
    }
}

#[test]
fn an_unusable_image_gives_each_slot_a_placeholder_that_suits_it() {
    let png = picture(ImageFormat::Png, 64, 64);
    let mut missing = textured(&png);
    missing.json["images"][0] = json!({"uri": "gone.png"});
    let mut ktx2 = textured(b"\xabKTX 20\xbb\r\n\x1a\n");
    ktx2.json["textures"][0] = json!({"extensions": {"KHR_texture_basisu": {"source": 0}}});
    ktx2.require("KHR_texture_basisu");
    let damaged = textured(&png[..png.len() / 2]);

    for (mut gltf, cause) in [
        (missing, "gone.png"),
        (ktx2, "KTX2"),
        (damaged, "not decode"),
    ] {
        gltf.json["materials"][0]["normalTexture"] = json!({"index": 0});
        let imported = gltf.import();
        imported.assert_warns(cause);
        let material = imported.material();
        assert_eq!(
            imported.texture(&material.base_color_texture).0.bytes,
            [255; 4]
        );
        assert_eq!(
            imported.texture(&material.normal_texture).0.bytes,
            [128, 128, 255, 255]
        );
    }
}

#[test]
fn webp_is_preferred_and_its_fallback_used_if_it_is_damaged() {
    let webp = picture(ImageFormat::WebP, 2, 2);
    for (bytes, encoding) in [
        (&webp[..], ImageEncoding::WebP),
        (&webp[..20], ImageEncoding::Png),
    ] {
        let mut gltf = textured(&picture(ImageFormat::Png, 2, 2));
        let source = gltf.texture(bytes);
        gltf.json["textures"][0]["extensions"] = json!({"EXT_texture_webp": {"source": source}});
        let imported = gltf.import();
        let (data, _) = imported.texture(&imported.material().base_color_texture);
        assert_eq!(data.encoding, encoding);
    }
}

#[test]
fn an_image_past_the_size_limit_is_refused() {
    textured(&picture(ImageFormat::Png, 16_385, 1)).assert_refused("the limit for a side is 16384");
}

const GLOSSINESS: &str = "KHR_materials_pbrSpecularGlossiness";

#[test]
fn specular_glossiness_gives_way_only_to_a_real_fallback_that_the_file_allows() {
    let (red, blue) = ([0.8, 0.1, 0.1, 1.0], [0.0, 0.0, 1.0, 1.0]);
    for (base, is_required, expected) in [
        (json!(null), false, (red, 0.0, 0.75)),
        (json!({}), true, (red, 0.0, 0.75)),
        (json!({}), false, (red, 0.0, 0.75)),
        (json!({"baseColorFactor": blue}), true, (red, 0.0, 0.75)),
        (json!({"baseColorFactor": blue}), false, (blue, 1.0, 1.0)),
    ] {
        let mut gltf = Gltf::triangle();
        if is_required {
            gltf.require(GLOSSINESS);
        }
        gltf.material(json!({"pbrMetallicRoughness": base, "extensions": {GLOSSINESS:
            {"diffuseFactor": red, "specularFactor": [0.04, 0.04, 0.04], "glossinessFactor": 0.25}}}));
        let found = gltf.import().material();
        assert_eq!(
            (found.base_color, found.metallic, found.roughness),
            expected
        );
    }
}

#[test]
fn a_specular_colour_makes_a_metal() {
    let mut gltf = Gltf::triangle();
    gltf.material(json!({"extensions": {GLOSSINESS:
        {"diffuseFactor": [0, 0, 0, 1], "specularFactor": [1, 0.8, 0.3]}}}));
    let gold = gltf.import().material();
    assert_near(gold.base_color, [1.0, 0.8, 0.3, 1.0]);
    assert_near([gold.metallic, gold.roughness], [1.0, 0.0]);
}

#[test]
fn assets_come_in_order_with_names_sources_and_fresh_uuids() {
    let mut gltf = textured(b"replaced below");
    gltf.write("maps/old oak.png", picture(ImageFormat::Png, 1, 1));
    gltf.json["images"][0] = json!({"uri": "maps/old%20oak.png"});
    gltf.json["nodes"][0]["name"] = "Door".into();
    let (first, second) = (gltf.import(), gltf.import());
    let described = first.assets().map(|asset| {
        let source = asset.source.as_ref().unwrap();
        format!("{} from {} {}", asset.name, source.file, source.place)
    });
    let expected = [
        "old oak from model.glb textures/0",
        "model material 0 from model.glb materials/0",
        "Door from model.glb meshes/0",
    ];
    assert_eq!(described.collect::<Vec<_>>(), expected);
    assert!(
        first
            .assets()
            .zip(second.assets())
            .all(|(a, b)| a.uuid != b.uuid)
    );
    assert_eq!(first.model.blobs, second.model.blobs);
}
