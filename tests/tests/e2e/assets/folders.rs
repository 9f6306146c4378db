//! Importing folders, and the folders of Content, which start as the files' own.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use jarvig_tests::Server;
use serde_json::{Value, json};

use super::extras::request;
use super::kit::{kit, write};
use crate::export::watching::Watch;

/// Each asset by its kind and name.
fn assets(server: &Server) -> BTreeMap<String, Value> {
    let listed = server.json(&["assets"]);
    let text = |value: &Value| value.as_str().expect("text").to_owned();
    let named = |it: &Value| (text(&it["kind"]) + " " + &text(&it["name"]), it.clone());
    listed.as_array().into_iter().flatten().map(named).collect()
}

#[test]
fn assets_start_in_their_files_folder_and_stay_where_they_are_put() {
    let server = Server::with_template("empty");
    let (art, door) = (server.scratch().join("art"), ("Leaf", 1.0, &["Oak"][..]));
    let file = write(&art, "kit/doors/door.glb", kit(&[door], 0.5));
    write(
        &art,
        "kit/wall.glb",
        kit(&[("Bricks", 2.0, &["Clay"])], 0.5),
    );
    let tree = write(
        &art,
        "plants/tall/tree.glb",
        kit(&[("Trunk", 3.0, &["Bark"])], 0.5),
    );
    let [root, folder] = [&art, &art.join("kit")].map(|it| it.to_str().unwrap().to_owned());
    server.run(&["import", &folder]).success();
    server.run(&["import", &tree, "--root", &root]).success();
    let before = assets(&server);
    for (name, folder) in [
        ("prefab door", "kit/doors"),
        ("material Oak", "kit/doors"),
        ("mesh Bricks", "kit"),
        ("mesh Trunk", "plants/tall"),
    ] {
        assert_eq!(before[name]["folder"], folder, "{name}");
    }

    request(
        &server,
        json!([
            {"op": "RenameFolder", "from": "kit/doors", "to": "Gates"},
            {"op": "MoveAssets", "assets": [before["material Oak"]["uuid"]], "folder": "Woods"},
        ]),
    );
    assert_eq!(server.json(&["import", &file])["assets"], "unchanged");
    write(
        &art,
        "kit/doors/door.glb",
        kit(&[door, ("Knob", 0.1, &["Brass"])], 0.9),
    );
    server.run(&["import", &folder]).success();
    let after = assets(&server);
    for (name, folder) in [
        ("prefab door", "Gates"),
        ("mesh Knob", "Gates"),
        ("material Oak", "Woods"),
        ("material Brass", "Woods"),
    ] {
        assert_eq!(after[name]["folder"], folder, "{name}");
    }

    let (level, other) = (
        server.scratch().join("level.json"),
        Server::with_template("empty"),
    );
    server.run(&["export", level.to_str().unwrap()]).success();
    other.run(&["load", level.to_str().unwrap()]).success();
    assert_eq!(assets(&other), after);
}

/// A model whose material has the image at `uri`.
fn write_textured(folder: &Path, name: &str, uri: &str) {
    let (mut json, bin) = kit(&[(name, 1.0, &[name])], 0.5);
    json["images"] = json!([{"uri": uri}]);
    json["textures"] = json!([{"source": 0}]);
    json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"] = json!({"index": 0});
    write(folder, &format!("{name}.glb"), (json, bin));
}

fn write_image(file: &Path, grey: u8) {
    fs::create_dir_all(file.parent().expect("a folder")).expect("a folder");
    let image = image::GrayImage::from_pixel(2, 2, [grey].into());
    image.save(file).expect("a file");
}

#[test]
fn a_folders_import_names_the_art_that_it_skips_and_nothing_else() {
    let server = Server::with_template("empty");
    let folder = server.scratch().join("kit");
    write_textured(&folder, "wall", "maps/old%20brick.png");
    write_image(&folder.join("maps/old brick.png"), 9);
    for number in 0..20 {
        write_image(&folder.join(format!("previews/{number:02}.png")), 9);
    }
    for name in ["License.txt", "wall.blend", "a.DAE", "b.dae", "isle.r16"] {
        fs::write(folder.join(name), [0; 18]).unwrap();
    }
    let path = folder.to_str().unwrap();
    let result = server.json(&["import", path]);
    let warnings = result["warnings"].as_array().unwrap().iter();
    let skips = warnings.filter_map(|it| it.as_str()?.split_once("skipped "));
    let skips = Vec::from_iter(skips.map(|(_, skip)| skip));
    let expected = [
        "1 .blend file, since that format is not read: wall.blend",
        "2 .dae files, since that format is not read: a.DAE, b.dae",
        "1 heightmap that no model uses: isle.r16",
    ];
    assert_eq!(skips[..3], expected);
    assert!(skips[3].starts_with("20 images") && skips[3].ends_with("07.png and 12 more"));
    assert!(
        server
            .run(&["import", path])
            .success()
            .stderr
            .contains(expected[1])
    );

    // With no model left, the heightmap and the images are what the folder is for.
    fs::remove_file(folder.join("wall.glb")).unwrap();
    let results = server
        .run(&["import", "--json", path])
        .success()
        .json_lines();
    assert!(results.len() == 22 && results[0]["placed"] == true);

    let sources = server.scratch().join("sources");
    fs::create_dir(&sources).unwrap();
    fs::write(sources.join("tree.max"), "").unwrap();
    let refused = server.run(&["import", sources.to_str().unwrap()]);
    refused.failure(1, "tree.max");
}

#[test]
fn a_watch_reads_only_the_models_that_a_changed_image_affects() {
    let server = Server::with_template("empty");
    let folder = server.scratch().join("kit");
    for (name, uri) in [
        ("door", "../oak.png"),
        ("gate", "../oak.png"),
        ("wall", "../clay.png"),
    ] {
        write_textured(&folder.join("parts"), name, uri);
        write_image(&folder.join("parts").join(uri), 9);
    }
    let watch = Watch::start(&server, &["import", folder.to_str().unwrap()]);
    let next = || {
        let result = watch.next();
        let file = Path::new(result["file"].as_str().unwrap()).file_stem();
        format!(
            "{} {}",
            file.unwrap().display(),
            result["assets"].as_str().unwrap()
        )
    };
    assert_eq!(
        [next(), next(), next()],
        ["door added", "gate added", "wall added"]
    );
    // The wall would come back if it were read again.
    server.request(&json!({"op": "Undo"}));
    write_image(&folder.join("oak.png"), 200);
    assert_eq!([next(), next()], ["door updated", "gate updated"]);
    write_textured(&folder.join("parts"), "roof", "../oak.png");
    assert_eq!(next(), "roof added");
    assert_eq!(assets(&server)["prefab roof"]["folder"], "kit/parts");
    assert_eq!(watch.stop(), [] as [Value; 0]);
}

#[test]
fn many_small_files_are_a_step_each_and_are_reported_in_order() {
    let server = Server::with_template("empty");
    let folder = server.scratch().join("kit");
    let name = |number: usize| format!("{number:02}.glb");
    for number in 0..80 {
        let material = ["Stone", "Wood"][number / 50];
        write(
            &folder,
            &name(number),
            kit(&[("Wall", 1.0 + number as f32, &[material])], 0.5),
        );
    }
    fs::write(folder.join(name(20)), "glTF").unwrap();
    let before = server.link().status().unwrap().revision;
    let results = server
        .run(&["import", "--json", folder.to_str().unwrap()])
        .json_lines();
    assert_eq!(results.len(), 80);
    for (number, result) in results.iter().enumerate() {
        assert!(result["file"].as_str().unwrap().ends_with(&name(number)));
        assert_eq!(result["ok"], number != 20);
    }
    assert_eq!(server.link().status().unwrap().revision, before + 79);
    server.request(&json!({"op": "Undo"}));
    let left = assets(&server);
    assert!(left.contains_key("prefab 78") && !left.contains_key("prefab 79"));
}
