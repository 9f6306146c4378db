//! The folders of Content, which start as the files' own.

use std::collections::BTreeMap;

use jarvig_tests::Server;
use serde_json::{Value, json};

use super::extras::request;
use super::kit::{kit, write};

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
