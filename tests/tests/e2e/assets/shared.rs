//! The files of a kit share their materials and textures.

use std::fs;
use std::ops::ControlFlow;
use std::path::Path;

use jarvig_files::ImportOptions;
use jarvig_protocol::components::{Described, Material};
use jarvig_protocol::wire::Query;
use jarvig_protocol::{AssetContent, AssetUuid};
use jarvig_tests::Server;
use serde_json::json;

use super::extras::request;
use super::kit::{kit, write};

const PIECES: [&str; 3] = ["Arch", "Floor", "Wall"];

/// Writes a piece of Stone, and the image that it names.
fn piece(folder: &Path, name: &str, roughness: f64, (image, grey): (&str, u8)) -> String {
    let (mut json, bin) = kit(&[(name, 1.0, &["Stone"])], roughness);
    json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"] = json!({"index": 0});
    json["textures"] = json!([{"source": 0}]);
    json["images"] = json!([{"uri": image}]);
    let file = write(folder, &format!("{name}.glb"), (json, bin));
    let picture = image::RgbImage::from_pixel(2, 2, [grey; 3].into());
    picture.save(folder.join(image)).expect("an image");
    file
}

fn write_kit(folder: &Path, roughness: f64, grey: u8) {
    for name in PIECES {
        piece(folder, name, roughness, ("atlas.png", grey));
    }
}

/// The uuid, roughness and texture of a piece's material.
fn surface(server: &Server, piece: &str) -> (AssetUuid, f64, AssetUuid) {
    let assets = server
        .link()
        .content(Query::Assets)
        .expect("the assets")
        .assets;
    let uuid = assets.iter().find_map(|asset| match &asset.content {
        AssetContent::Mesh { materials, .. } if asset.name == piece => Some(materials[0]),
        _ => None,
    });
    let material = assets.iter().find_map(|asset| match &asset.content {
        AssetContent::Material(fields) if Some(asset.uuid) == uuid => Material::from_fields(fields),
        _ => None,
    });
    let (uuid, material) = uuid.zip(material).expect("a material");
    let texture = material.base_color_texture.expect("a texture").texture;
    (uuid, material.roughness, texture)
}

/// How many materials and textures there are.
fn counts(server: &Server) -> [usize; 2] {
    let assets = server.json(&["assets"]);
    let assets = assets.as_array().expect("a list");
    ["material", "texture"].map(|kind| assets.iter().filter(|asset| asset["kind"] == kind).count())
}

#[test]
fn equal_materials_and_textures_are_one_asset_even_for_a_piece_that_comes_later() {
    let server = Server::with_template("empty");
    let folder = server.scratch().join("kit");
    write_kit(&folder, 0.5, 9);
    server.run(&["import", folder.to_str().unwrap()]).success();
    assert_eq!(counts(&server), [1, 1]);

    let stone = surface(&server, "Wall").0.to_string();
    request(
        &server,
        json!({"op": "SetMaterialProperty", "material": stone, "field": "roughness", "value": 1}),
    );
    server.json(&["import", &piece(&folder, "Stairs", 0.5, ("atlas.png", 9))]);
    assert_eq!(
        (counts(&server), surface(&server, "Stairs").1),
        ([1, 1], 1.0)
    );

    // A colleague has the kit elsewhere, and has lost its image.
    let (moved, hash) = (
        server.scratch().join("moved"),
        server.json(&["status"])["hash"].take(),
    );
    fs::rename(&folder, &moved).unwrap();
    for has_image in [true, false] {
        if !has_image {
            fs::remove_file(moved.join("atlas.png")).unwrap();
        }
        server.run(&["import", moved.to_str().unwrap()]).success();
        assert_eq!(server.json(&["status"])["hash"], hash);
    }
}

#[test]
fn a_file_that_changes_what_is_shared_gets_its_own_and_the_rest_stay() {
    // The first has the assets' provenance.
    for changed in ["Arch", "Wall"] {
        let server = Server::with_template("empty");
        let folder = server.scratch().join("kit");
        write_kit(&folder, 0.5, 9);
        let import_all = || server.run(&["import", folder.to_str().unwrap()]).success();
        import_all();
        let shared = surface(&server, "Floor");

        server.json(&["import", &piece(&folder, changed, 0.25, ("atlas.png", 9))]);
        let own = surface(&server, changed);
        assert_eq!((own.1, own.2, counts(&server)), (0.25, shared.2, [2, 1]));

        let file = piece(&folder, changed, 0.75, ("mossy.png", 70));
        server.json(&["import", &file]);
        let now = surface(&server, changed);
        assert_eq!((now.0, now.1, counts(&server)), (own.0, 0.75, [2, 2]));

        let hash = server.json(&["status"])["hash"].take();
        import_all();
        assert_eq!(server.json(&["status"])["hash"], hash);
        for other in PIECES.into_iter().filter(|name| *name != changed) {
            assert_eq!(surface(&server, other), shared);
        }
    }
}

#[test]
fn the_editors_import_of_several_files_places_nothing_and_is_undone_at_once() {
    let server = Server::with_template("empty");
    let folder = server.scratch().join("kit");
    write_kit(&folder, 0.5, 9);
    fs::write(folder.join("cut.glb"), "glTF").unwrap();
    let (mut link, before) = (server.link(), server.json(&["status"]));
    let options = ImportOptions {
        gathers_several: true,
        ..ImportOptions::default()
    };
    let (mut landed, watch) = (0, |_: jarvig_files::Progress<'_>| ControlFlow::Continue(()));
    jarvig_files::import(&mut link, &[folder], options, watch, |_, result| {
        landed += usize::from(result.is_ok_and(|model| model.prefab.is_some() && !model.placed));
    })
    .unwrap();
    assert_eq!((landed, counts(&server)), (3, [1, 1]));
    assert_eq!(
        server.json(&["status"])["entity_count"],
        before["entity_count"]
    );
    link.execute("", &[jarvig_protocol::Command::Undo])
        .unwrap()
        .unwrap();
    assert_eq!(server.json(&["status"])["hash"], before["hash"]);
}

#[test]
fn a_change_that_the_whole_kit_makes_is_made_in_place() {
    let server = Server::with_template("empty");
    let folder = server.scratch().join("kit");
    let import = |roughness, grey| {
        write_kit(&folder, roughness, grey);
        server.run(&["import", folder.to_str().unwrap()]).success();
        server.json(&["status"])["hash"].take()
    };
    let mut hash = import(0.5, 9);
    let (material, _, texture) = surface(&server, "Wall");
    for (roughness, grey) in [(0.5, 70), (0.25, 70), (0.75, 9)] {
        let changed = import(roughness, grey);
        assert_ne!(std::mem::replace(&mut hash, changed), hash);
        assert_eq!(counts(&server), [1, 1]);
        for name in PIECES {
            assert_eq!(surface(&server, name), (material, roughness, texture));
        }
        assert_eq!(import(roughness, grey), hash);
    }
}

#[test]
fn moved_files_of_one_name_are_each_found_though_they_have_one_material_twice() {
    let server = Server::with_template("empty");
    let hashes = ["here", "there"].map(|place| {
        let folder = server.scratch().join(place);
        for number in 1..=20u8 {
            let (mut json, bin) = kit(&[("Chair", number.into(), &["Oak", "Ash"])], 0.5);
            json["materials"][1]["name"] = "Oak".into();
            write(&folder, &format!("{number}/scene.glb"), (json, bin));
        }
        server.run(&["import", folder.to_str().unwrap()]).success();
        server.json(&["status"])["hash"].take()
    });
    assert_eq!(hashes[0], hashes[1]);
}
