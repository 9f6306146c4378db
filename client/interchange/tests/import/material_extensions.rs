//! Clearcoat, sheen, transmission and the other Khronos extensions of a material.

use std::path::Path;

use image::ImageFormat;
use jarvig_interchange::{Imports, Placement, ReimportMode, read_model};
use jarvig_protocol::components::{Described, Material};
use jarvig_protocol::{Asset, AssetContent, AssetKind, Command};
use serde_json::{Value, json};

use crate::fixture::{Gltf, U16, picture};
use crate::materials::textured;
use crate::round_trip;

/// Every property of every extension. Textures are numbered in the order that an export writes them.
fn every_extension() -> Value {
    let map = |index: usize| json!({"index": index, "texCoord": index % 3});
    json!({
        "KHR_materials_anisotropy":
            {"anisotropyStrength": 0.1, "anisotropyRotation": 2.5, "anisotropyTexture": map(0)},
        "KHR_materials_clearcoat": {
            "clearcoatFactor": 0.2, "clearcoatTexture": map(1),
            "clearcoatRoughnessFactor": 0.3, "clearcoatRoughnessTexture": map(2),
            "clearcoatNormalTexture": {"index": 3, "texCoord": 0, "scale": 0.5, "extensions":
                {"KHR_texture_transform": {"offset": [1.0, 2.0], "rotation": 3.0, "scale": [4.0, 5.0]}}},
        },
        "KHR_materials_diffuse_transmission": {
            "diffuseTransmissionFactor": 0.4, "diffuseTransmissionTexture": map(4),
            "diffuseTransmissionColorFactor": [0.1, 0.2, 0.3], "diffuseTransmissionColorTexture": map(5),
        },
        "KHR_materials_dispersion": {"dispersion": 2.0},
        "KHR_materials_ior": {"ior": 1.33},
        "KHR_materials_iridescence": {
            "iridescenceFactor": 0.5, "iridescenceTexture": map(6), "iridescenceIor": 1.8,
            "iridescenceThicknessMinimum": 50.0, "iridescenceThicknessMaximum": 900.0,
            "iridescenceThicknessTexture": map(7),
        },
        "KHR_materials_sheen": {
            "sheenColorFactor": [0.4, 0.5, 0.6], "sheenColorTexture": map(8),
            "sheenRoughnessFactor": 0.6, "sheenRoughnessTexture": map(9),
        },
        "KHR_materials_specular": {
            "specularFactor": 0.7, "specularTexture": map(10),
            "specularColorFactor": [2.0, 0.8, 0.9], "specularColorTexture": map(11),
        },
        "KHR_materials_transmission": {"transmissionFactor": 0.8, "transmissionTexture": map(12)},
        "KHR_materials_volume": {
            "thicknessFactor": 0.9, "thicknessTexture": map(13),
            "attenuationDistance": 3.0, "attenuationColor": [0.7, 0.6, 0.5],
        },
    })
}

#[test]
fn every_property_of_every_extension_reaches_level_text_and_an_export() {
    let (mut gltf, extensions) = (Gltf::triangle(), every_extension());
    for set in 0..3 {
        gltf.attribute(&format!("TEXCOORD_{set}"), &[[0.0; 2]; 3]);
    }
    for width in 1..=14 {
        gltf.texture(&picture(ImageFormat::Png, width, 1));
    }
    (extensions.as_object().unwrap().keys()).for_each(|name| gltf.require(name));
    gltf.material(json!({"extensions": extensions}));
    let imported = gltf.import();
    assert_eq!(imported.model.warnings, [""; 0]);
    let material = imported.material();
    let set = material.to_fields();
    for field in Material::info()
        .fields
        .iter()
        .filter(|it| Material::is_extension(it.id))
    {
        assert!(set.iter().any(|(id, _)| *id == field.id), "{}", field.name);
    }
    assert_eq!((material.ior, material.clearcoat_roughness), (1.33, 0.3));
    assert_eq!(imported.texture(&material.thickness_texture).0.width, 14);
    assert_eq!(imported.primitive().tangents.len(), 3);

    assert_eq!(round_trip::level_text(&imported.model)["version"], 2);
    let export = round_trip::export(&imported.model);
    assert_eq!(export["materials"][0]["extensions"], extensions);
    let used = export["extensionsUsed"].to_string();
    assert_eq!(used.matches("KHR_").count(), 11, "{used}");
}

#[test]
fn a_material_without_them_has_the_lines_of_the_first_release() {
    let mut gltf = Gltf::triangle();
    gltf.material(
        json!({"extensions": {"KHR_materials_ior": {"ior": 1.5}, "KHR_materials_sheen": {}}}),
    );
    let model = gltf.import().model;
    let level = round_trip::level_text(&model);
    assert_eq!(level["version"], 1);
    assert_eq!(
        level["assets"][0]["material"].as_object().unwrap().len(),
        16
    );
    assert_eq!(
        round_trip::export(&model)["materials"][0].get("extensions"),
        None
    );
}

#[test]
fn a_faulty_property_costs_only_itself() {
    let mut gltf = Gltf::triangle();
    gltf.material(json!({"extensions": {
        "KHR_materials_ior": {"ior": 0.5},
        "KHR_materials_volume": {"attenuationDistance": null, "attenuationColor": [1, 0]},
        "KHR_materials_dispersion": {"dispersion": 1},
        "KHR_materials_clearcoat": {"clearcoatFactor": 7, "clearcoatTexture": {"index": 9}, "gloss": 1},
    }}));
    let imported = gltf.import();
    imported.assert_warns(r#""attenuationColor" of KHR_materials_volume is not valid"#);
    imported.assert_warns(r#""clearcoatTexture" of KHR_materials_clearcoat is not valid"#);
    imported.assert_warns(r#""gloss" of KHR_materials_clearcoat is left out"#);
    imported.assert_warns("clearcoat is out of range");
    assert_eq!(imported.model.warnings.len(), 4);
    let valid = json!({
        "KHR_materials_ior": {"ior": 1.0},
        "KHR_materials_volume": {},
        "KHR_materials_dispersion": {"dispersion": 1.0},
        "KHR_materials_clearcoat": {"clearcoatFactor": 1.0},
    });
    assert_eq!(
        round_trip::export(&imported.model)["materials"][0]["extensions"],
        valid
    );
}

#[test]
fn thickness_follows_a_quantized_mesh_into_metres() {
    let mut gltf = Gltf::bare_mesh();
    gltf.require("KHR_mesh_quantization");
    let bytes = [0u16, 0, 0, 1024, 0, 0, 0, 1024, 0].map(u16::to_le_bytes);
    gltf.primitive()["attributes"]["POSITION"] =
        gltf.accessor(bytes.as_flattened(), U16, "VEC3", 3).into();
    gltf.json["nodes"][0]["scale"] = json!(vec![1.0 / 1024.0; 3]);
    gltf.material(json!({"extensions": {"KHR_materials_volume": {"thicknessFactor": 256}}}));
    assert_eq!(gltf.import().material().thickness, 0.25);
}

/// Imports a file into a world of these assets. Returns its warnings.
fn import_into(world: &mut Vec<Asset>, file: &Path) -> Vec<String> {
    let mut model = read_model(file, Placement::Library, &[]).expect("a model");
    let mut imports = Imports::new(world.clone(), [file].into_iter());
    let update = imports
        .reimport(file, &mut model, ReimportMode::Recognise)
        .expect("an update");
    for command in update.assets {
        if let Command::CreateAsset(new) | Command::ReviseAsset { new, .. } = command {
            world.retain(|old| old.uuid != new.uuid);
            world.push(*new);
        }
    }
    model.warnings
}

fn materials(world: &mut [Asset]) -> impl Iterator<Item = &mut AssetContent> {
    (world.iter_mut().map(|asset| &mut asset.content)).filter(|it| it.kind() == AssetKind::Material)
}

#[test]
fn a_file_gains_what_an_earlier_version_left_out_wherever_it_lies_and_edits_stay() {
    let mut gltf = textured(&picture(ImageFormat::Png, 1, 1));
    let mut world = Vec::new();
    import_into(&mut world, &gltf.write("old/tile.glb", gltf.glb()));
    let before = world.clone();
    if let Some(AssetContent::Material(fields)) = materials(&mut world).next() {
        fields.insert(0, (Material::BASE_COLOR, [0.5; 4].into()));
    }

    gltf.attribute("_WIND", &[[0.5; 2]; 3]);
    gltf.json["samplers"] = json!([{"minFilter": 9728}]);
    gltf.json["textures"][0]["sampler"] = 0.into();
    gltf.json["materials"][0]["extensions"] = json!({"KHR_materials_clearcoat": {"clearcoatFactor": 1, "clearcoatTexture": {"index": 0}}});
    assert_eq!(
        import_into(&mut world, &gltf.write("new/tile.glb", gltf.glb())),
        [""; 0]
    );
    assert_eq!(world.len(), before.len());
    for old in before
        .iter()
        .filter(|old| old.content.kind() != AssetKind::Prefab)
    {
        assert!(
            world
                .iter()
                .any(|new| new.uuid == old.uuid && new.content != old.content),
            "{}",
            old.name
        );
    }
    let Some(AssetContent::Material(fields)) = materials(&mut world).next() else {
        panic!("there is no material");
    };
    let material = Material::from_known_fields(fields);
    assert_eq!((material.base_color, material.clearcoat), ([0.5; 4], 1.0));
    assert_eq!(material.clearcoat_texture, material.base_color_texture);
}

#[test]
fn a_texture_that_can_be_read_at_last_takes_the_place_of_its_placeholder() {
    let (mut gltf, mut world) = (textured(b"not yet"), Vec::new());
    gltf.json["images"][0] = json!({"uri": "oak.ktx2"});
    let file = gltf.write("tile.glb", gltf.glb());
    import_into(&mut world, &file);
    let placeholder = world.iter().find(|it| it.is_placeholder()).unwrap().uuid;
    let before: Vec<_> = materials(&mut world).map(|it| it.clone()).collect();

    gltf.write("oak.ktx2", include_bytes!("../data/etc1s.ktx2"));
    assert_eq!(import_into(&mut world, &file), [""; 0]);
    let texture = world.iter().find(|it| it.uuid == placeholder).unwrap();
    assert_eq!((&*texture.name, texture.is_placeholder()), ("oak", false));
    assert!(materials(&mut world).map(|it| &*it).eq(&before));
}

#[test]
fn a_kit_shares_the_materials_whose_extensions_are_equal() {
    let (mut gltf, mut world) = (textured(&picture(ImageFormat::Png, 1, 1)), Vec::new());
    let sheen = gltf.texture(&picture(ImageFormat::Png, 2, 1));
    for (file, roughness, count) in [("a.glb", 0.5, 1), ("b.glb", 0.5, 1), ("c.glb", 0.25, 2)] {
        gltf.json["materials"][0]["extensions"] = json!({"KHR_materials_sheen":
            {"sheenRoughnessFactor": roughness, "sheenColorTexture": {"index": sheen}}});
        import_into(&mut world, &gltf.write(file, gltf.glb()));
        assert_eq!(materials(&mut world).count(), count);
    }
    assert_eq!(
        world
            .iter()
            .filter(|it| it.content.kind() == AssetKind::Texture)
            .count(),
        2
    );
}
