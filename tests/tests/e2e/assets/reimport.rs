//! Importing a file again.

use std::fs;
use std::path::Path;

use jarvig_link::Link;
use jarvig_protocol::blob::MeshData;
use jarvig_protocol::wire::{Query, Tool};
use jarvig_tests::{Server, connect};
use serde_json::{Value, json};

use super::kit::{Piece, kit, write};
use super::write_model;
use crate::support::poll_until;

const FIRST: &[Piece<'_>] = &[("Wall", 1.0, &["Stone", "Trim"]), ("Door", 2.0, &["Wood"])];
/// A piece is inserted, the others change places and heights, and the wall's parts are swapped.
const SECOND: &[Piece<'_>] = &[
    ("Arch", 9.0, &["Stone"]),
    ("Door", 4.0, &["Wood"]),
    ("Wall", 3.0, &["Trim", "Stone"]),
];

pub fn asset(server: &Server, name: &str) -> Value {
    let assets = server.json(&["assets"]);
    let mut named = assets
        .as_array()
        .into_iter()
        .flatten()
        .filter(|asset| asset["name"] == name && asset["kind"] != "prefab");
    named.next().expect("an asset of that name")["uuid"].clone()
}

/// The heights of the meshes with this name, least first.
fn heights(link: &Link, name: &str) -> Vec<f32> {
    let meshes = link
        .replica()
        .snapshot()
        .meshes()
        .filter(|it| it.name == name);
    let blobs = meshes.map(|it| link.blobs().fetch(it.blob).expect("the blob"));
    let meshes = blobs.map(|it| MeshData::decode(&it).expect("a mesh"));
    let mut heights: Vec<_> = meshes.map(|it| it.primitives[0].positions[2][1]).collect();
    heights.sort_by(f32::total_cmp);
    heights
}

#[test]
fn a_changed_kit_updates_every_editor_and_keeps_50_poses_and_5_overrides() {
    let server = Server::with_template("empty");
    let root = server.json(&[
        "import",
        &write(server.scratch(), "a/kit.glb", kit(FIRST, 0.25)),
    ])["root"]
        .clone();
    let (wall, door) = (asset(&server, "Wall"), asset(&server, "Door"));
    let place = (0..50).map(|index| {
        let mesh = if index < 25 { &wall } else { &door };
        let materials = if index < 5 {
            json!([null, "builtin:grid"])
        } else {
            json!([])
        };
        json!({"op": "CreateEntity", "name": format!("Piece {index}"), "components": {
            "Transform": {"position": [index, 0.1, -2]},
            "MeshRenderer": {"mesh": mesh, "materials": materials, "visible": index != 0},
        }})
    });
    assert_eq!(server.request(&place.collect())["ok"], true);
    let mut watcher = connect(&server.invite("user-1", "editor"), Tool::Editor);
    let mut before = watcher.content(Query::World).unwrap().entities;
    let status = watcher.status().unwrap();

    let newer = write(server.scratch(), "b/kit.glb", kit(SECOND, 0.75));
    let result = server.json(&["import", &newer]);
    assert_eq!(
        [&result["root"], &result["assets"], &result["placed"]],
        [&root, &json!("updated"), &json!(false)]
    );
    poll_until(&mut watcher, "the update", |it| {
        it.replica().revision() > status.revision
    });
    assert_eq!(
        ["Wall", "Door", "Arch"].map(|it| heights(&watcher, it)),
        [[3.0], [4.0], [9.0]]
    );
    assert_eq!(
        [asset(&server, "Wall"), asset(&server, "Door")],
        [wall, door]
    );
    let materials = watcher.replica().snapshot().materials();
    let imported = materials.filter(|it| !it.name.starts_with("builtin:"));
    assert_eq!(
        imported.map(|it| it.material.roughness).collect::<Vec<_>>(),
        [0.75; 3]
    );

    let mut after = watcher.content(Query::World).unwrap().entities;
    assert_eq!(after.len(), before.len() + 1);
    for entities in [&mut before, &mut after] {
        entities.retain(|entity| !entity.is_part());
    }
    let changed: Vec<_> = before.iter().zip(&after).filter(|(a, b)| a != b).collect();
    assert_eq!(changed.len(), 5);
    for (old, new) in changed {
        assert_eq!(
            (old.uuid, &old.components[0]),
            (new.uuid, &new.components[0])
        );
        // The override was on the trim, which is now the first part.
        let shown = server.json(&["show", &new.uuid.to_string()]);
        assert_eq!(
            shown["components"]["MeshRenderer"]["materials"],
            json!(["builtin:grid"])
        );
    }

    assert_eq!(server.json(&["import", &newer])["assets"], "unchanged");
    assert_eq!(watcher.status().unwrap().revision, status.revision + 1);
    server.request(&json!({"op": "Undo"}));
    assert_eq!(watcher.status().unwrap().hash, status.hash);
}

#[test]
fn namesakes_never_overwrite_each_other() {
    let server = Server::with_template("empty");
    let scene = |folder: &str, pieces: &[Piece<'_>]| {
        write(
            server.scratch(),
            &format!("{folder}/scene.glb"),
            kit(pieces, 0.5),
        )
    };
    let import = |file: String| server.json(&["import", &file])["assets"].clone();
    assert_eq!(
        import(scene("a", &[("Object_0", 1.0, &["Material"])])),
        "added"
    );
    assert_eq!(
        import(scene("b", &[("Object_0", 2.0, &["Material"])])),
        "added"
    );
    assert_eq!(
        import(scene("b", &[("Object_0", 3.0, &["Material"])])),
        "updated"
    );
    assert_eq!(heights(&server.link(), "Object_0"), [1.0, 3.0]);

    // Another download takes the place of the first.
    assert_eq!(import(scene("c", &[("Tree", 1.0, &["Bark"])])), "added");
    assert_eq!(import(scene("c", &[("Car", 2.0, &["Paint"])])), "added");

    let together = [
        scene("d", &[("Lamp", 1.0, &["Brass"])]),
        scene("e", &[("Lamp", 2.0, &["Brass"])]),
    ];
    server
        .run(&["import", &together[0], &together[1]])
        .success();
    assert_eq!(heights(&server.link(), "Lamp"), [1.0, 2.0]);
    assert_eq!(import(scene("e", &[("Lamp", 5.0, &["Brass"])])), "updated");
    assert_eq!(heights(&server.link(), "Lamp"), [1.0, 5.0]);
}

#[test]
fn a_changed_file_in_another_folder_is_recognised_by_its_geometry_alone() {
    let server = Server::with_template("empty");
    let import = |file, roughness| {
        let (mut json, _) = kit(&[("Object_0", 1.0, &["Material"])], roughness);
        let bin: Vec<_> = (0..1800)
            .flat_map(|it| (it as f32).sin().to_le_bytes())
            .collect();
        json["accessors"][0]["count"] = 600.into();
        json["bufferViews"][0]["byteLength"] = bin.len().into();
        json["buffers"][0]["byteLength"] = bin.len().into();
        server.json(&["import", &write(server.scratch(), file, (json, bin))])["assets"].take()
    };
    assert_eq!(import("v1/scene.glb", 0.25), "added");
    assert_eq!(import("v2/scene.glb", 0.75), "updated");
}

#[test]
fn flags_place_a_copy_make_new_assets_or_force_an_update() {
    let server = Server::with_template("empty");
    let file = write(server.scratch(), "kit.glb", kit(FIRST, 0.5));
    let counts = |arguments: &[&str]| {
        server.json(&[&["import"], arguments].concat());
        let assets = server.json(&["assets"]).as_array().unwrap().len();
        (server.link().replica().snapshot().instance_count(), assets)
    };
    assert_eq!(counts(&["--library", &file]), (0, 6));
    assert_eq!(counts(&[&file]), (2, 6));
    assert_eq!(counts(&[&file]), (2, 6));
    assert_eq!(server.json(&["import", &file])["root"], server.uuid("kit"));
    assert_eq!(counts(&["--copy", &file]), (4, 6));

    let renamed: &[Piece<'_>] = &[("Mur", 7.0, &["Pierre", "Bord"]), ("Porte", 8.0, &["Bois"])];
    let wall = asset(&server, "Wall");
    assert_eq!(
        counts(&[
            "--update",
            &write(server.scratch(), "other/kit.glb", kit(renamed, 0.5))
        ]),
        (4, 6)
    );
    assert_eq!(asset(&server, "Mur"), wall);
    assert_eq!(counts(&["--as-new", &file]), (6, 12));
}

#[test]
fn edits_in_the_world_stand_until_the_file_changes_the_same_asset() {
    let server = Server::with_template("empty");
    let import = |pieces, roughness| {
        server.json(&[
            "import",
            &write(server.scratch(), "kit.glb", kit(pieces, roughness)),
        ])
    };
    import(FIRST, 0.25);
    let (wood, door) = (asset(&server, "Wood"), asset(&server, "Door"));
    server.request(&json!([
        {"op": "SetMaterialProperty", "material": wood, "field": "roughness", "value": 1},
        {"op": "RenameAsset", "asset": door, "name": "Gate"},
    ]));
    let roughness = || {
        let link = server.link();
        let wood = link
            .replica()
            .snapshot()
            .materials()
            .find(|it| it.name == "Wood");
        wood.unwrap().material.roughness
    };
    assert_eq!(import(FIRST, 0.25)["assets"], "unchanged");
    import(SECOND, 0.25);
    assert_eq!(
        (roughness(), heights(&server.link(), "Gate")),
        (1.0, vec![4.0])
    );
    assert!(
        import(SECOND, 0.75)["warnings"]
            .to_string()
            .contains("edited in the world")
    );
    assert_eq!(roughness(), 0.75);
}

#[test]
fn a_piece_that_leaves_the_kit_stays_and_no_later_piece_takes_it_over() {
    let server = Server::with_template("empty");
    let import = |pieces| {
        server.json(&[
            "import",
            &write(server.scratch(), "kit.glb", kit(pieces, 0.5)),
        ])
    };
    import(FIRST);
    assert!(
        import(&FIRST[..1])["warnings"]
            .to_string()
            .contains("no longer in the file")
    );
    assert_eq!(import(&FIRST[..1])["assets"], "unchanged");
    let with_window = [FIRST[0], ("Window", 6.0, &["Glass"])];
    import(&with_window);
    assert_eq!(
        ["Door", "Window"].map(|it| heights(&server.link(), it)),
        [[2.0], [6.0]]
    );
}

#[test]
fn a_texture_that_cannot_be_read_never_replaces_a_good_one() {
    let server = Server::with_template("empty");
    let model = |folder: &str| {
        let file = server.scratch().join(folder).join("wall.gltf");
        fs::create_dir(server.scratch().join(folder)).unwrap();
        write_model(&file).unwrap();
        file
    };
    let import = |file: &Path| server.json(&["import", file.to_str().unwrap()]);
    let artists = model("artist");
    import(&artists);
    let before = server.json(&["status"])["hash"].clone();

    let (missing, damaged) = (model("missing"), model("damaged"));
    fs::remove_file(missing.with_file_name("green.png")).unwrap();
    fs::write(damaged.with_file_name("green.png"), "no image").unwrap();
    // The artist names another image, and forgets to save it.
    let text = fs::read_to_string(&artists).unwrap();
    fs::write(&artists, text.replace("green.png", "moss.png")).unwrap();
    for file in [missing, damaged, artists.clone()] {
        let result = import(&file);
        assert_eq!(result["assets"], "unchanged", "{result}");
        assert!(result["warnings"].to_string().contains("the world keeps"));
        assert_eq!(server.json(&["status"])["hash"], before);
    }

    // What else the file changes still lands.
    let text = fs::read_to_string(&artists).unwrap();
    let metal = text.replace("\"metallicFactor\":0", "\"metallicFactor\":0.5");
    fs::write(&artists, metal).unwrap();
    assert_eq!(import(&artists)["assets"], "updated");
    let link = server.link();
    let mut materials = link.replica().snapshot().materials();
    let material = &materials
        .find(|it| it.name.starts_with("wall"))
        .unwrap()
        .material;
    let texture = material.base_color_texture.as_ref().unwrap().texture;
    assert_eq!(material.metallic, 0.5);
    assert_eq!(asset(&server, "green"), texture.to_string());
}

#[test]
fn a_material_that_the_last_release_read_differently_keeps_its_edits() {
    let glossy = json!({"KHR_materials_pbrSpecularGlossiness":
        {"diffuseFactor": [0, 0, 0, 1], "specularFactor": [1, 1, 1], "glossinessFactor": 0.5}});
    // The file's material, and one that now gives what that release stored of it.
    for (material, released) in [
        (json!({"extras": {"sound": "dull"}}), json!({})),
        (
            json!({"extensions": glossy}),
            json!({"pbrMetallicRoughness":
                {"baseColorFactor": [0, 0, 0, 1], "metallicFactor": 0, "roughnessFactor": 0.5}}),
        ),
    ] {
        let server = Server::with_template("empty");
        let import = |mut material: Value| {
            let (mut json, bin) = kit(&[("Wall", 1.0, &["Stone"])], 0.5);
            material["name"] = "Stone".into();
            json["materials"][0] = material;
            server.json(&["import", &write(server.scratch(), "wall.glb", (json, bin))])
        };
        import(released);
        server.request(&json!({"op": "SetMaterialProperty", "material": asset(&server, "Stone"), "field": "roughness", "value": 0.125}));
        assert_eq!(import(material.clone())["warnings"], json!([]));
        let link = server.link();
        let mut materials = link.replica().snapshot().materials();
        let stone = &materials.find(|it| it.name == "Stone").unwrap().material;
        assert!(
            stone.roughness == 0.125 && stone.metallic > 0.99,
            "{stone:?}"
        );
        assert_eq!(stone.extras.is_empty(), material["extras"].is_null());
        assert_eq!(import(material)["assets"], "unchanged");
    }
}
