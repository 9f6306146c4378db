//! Image files as textures and materials.
#![expect(clippy::unwrap_used, reason = "the helpers are part of the tests")]

use std::fs;
use std::path::Path;

use image::{ImageBuffer, Luma, RgbImage};
use jarvig_protocol::blob::TextureData;
use jarvig_protocol::components::{Described, Material};
use jarvig_protocol::wire::Query;
use jarvig_protocol::{Asset, AssetContent};
use jarvig_tests::Server;

fn write(file: &Path, color: [u8; 3]) -> String {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    RgbImage::from_pixel(4, 4, color.into()).save(file).unwrap();
    file.to_str().unwrap().into()
}

fn write_deep_grey(file: &Path) -> String {
    ImageBuffer::from_pixel(5, 5, Luma([0x8080u16]))
        .save(file)
        .unwrap();
    file.to_str().unwrap().into()
}

fn assets(server: &Server) -> Vec<Asset> {
    let mut assets = server.link().content(Query::Assets).unwrap().assets;
    assets.retain(|asset| asset.source.is_some());
    assets
}

#[test]
fn an_image_is_a_texture_that_follows_its_file_and_no_namesake() {
    let server = Server::with_template("empty");
    let import = |folder: &str, grey| {
        server.json(&[
            "import",
            &write(&server.scratch().join(folder).join("bark.png"), [grey; 3]),
        ])
    };
    let results = [
        import("a", 1),
        import("a", 1),
        import("a", 2),
        import("b", 3),
    ];
    assert_eq!(
        results.each_ref().map(|it| &it["assets"]),
        ["added", "unchanged", "updated", "added"]
    );
    assert_eq!(results[0]["asset"], results[2]["asset"]);
    assert_eq!(assets(&server).len(), 2);

    let broken = server.scratch().join("broken.jpg");
    fs::write(&broken, "no image").unwrap();
    (server.run(&["import", broken.to_str().unwrap()]))
        .failure(1, "not a PNG, JPEG, WebP or KTX2 image");
}

#[test]
fn depth_and_flags_decide_between_a_texture_and_a_heightmap() {
    let server = Server::with_template("empty");
    let deep = write_deep_grey(&server.scratch().join("hills.png"));
    assert_eq!(server.json(&["import", &deep])["placed"], true);
    assert!(assets(&server).is_empty());
    assert_eq!(
        server.json(&["import", &deep, "--as", "texture"])["placed"],
        false
    );
    let plain = write(&server.scratch().join("plain.png"), [9; 3]);
    for [flag, value] in [["--as", "heightmap"], ["--height", "5"]] {
        let imported = server.json(&["import", &plain, flag, value, "--as-new"]);
        assert_eq!(imported["placed"], true);
    }
    assert_eq!(assets(&server).len(), 1);
}

#[test]
fn a_deep_grey_map_stays_a_texture_and_a_named_heightmap_leaves_its_set() {
    let server = Server::with_template("empty");
    let entities = || server.link().status().unwrap().entity_count;
    let (folder, before) = (server.scratch().join("maps"), entities());
    let color = write(&folder.join("rock_color.png"), [9; 3]);
    let [rough, disp, height] = ["rough", "disp", "height"]
        .map(|map| write_deep_grey(&folder.join(format!("rock_{map}.png"))));
    server.run(&["import", &color, &rough, &disp]).success();
    assert_eq!(server.json(&["import", &rough])["assets"], "unchanged");
    server.run(&["import", folder.to_str().unwrap()]).success();
    assert_eq!(entities(), before);
    server.run(&["import", &height, &color]).success();
    assert_eq!(entities(), before + 1);
}

#[test]
fn a_folder_of_maps_is_one_material_in_one_step() {
    let server = Server::with_template("empty");
    let folder = server.scratch().join("plate");
    write(&folder.join("plate_diff_1k.png"), [200, 0, 0]);
    write(&folder.join("plate_nor_dx_1k.png"), [128, 55, 255]);
    write(&folder.join("plate_metal_1k.png"), [40; 3]);
    write_deep_grey(&folder.join("plate_rough_1k.png"));
    write_deep_grey(&folder.join("plate_disp_1k.png"));
    for _ in 0..2 {
        server.run(&["import", folder.to_str().unwrap()]).success();
        assert_eq!(server.json(&["status"])["revision"], 2);
    }
    let assets = assets(&server);
    let material = assets.iter().find(|asset| asset.name == "plate_1k");
    let AssetContent::Material(fields) = &material.unwrap().content else {
        panic!("{material:?}");
    };
    let material = Material::from_fields(fields).unwrap();
    let texels = material.textures().map(|slot| {
        let texture = assets
            .iter()
            .find(|it| Some(it.uuid) == slot.map(|slot| slot.texture))?;
        let AssetContent::Texture { blob, .. } = texture.content else {
            return None;
        };
        let blob = server.link().blobs().fetch(blob).unwrap();
        let image = image::load_from_memory(TextureData::decode(&blob).unwrap().bytes);
        Some(image.unwrap().into_rgb8()[(0, 0)].0)
    });
    assert_eq!(
        texels,
        [
            Some([200, 0, 0]),
            Some([255, 128, 40]),
            Some([128, 200, 255]),
            None,
            None
        ]
    );
    assert_eq!(
        (material.metallic, material.roughness, assets.len()),
        (1.0, 1.0, 4)
    );
}
