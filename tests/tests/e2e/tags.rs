//! A data component, which has no code but its declaration, everywhere that components go.

use jarvig_tests::Server;
use serde_json::{Value, json};

fn tags(server: &Server, name: &str) -> Value {
    server.json(&["show", &server.uuid(name)])["components"]["Tags"]["tags"].take()
}

fn set(target: &str, value: Value) -> Value {
    json!({"op": "SetProperty", "target": target, "component": "Tags", "field": "tags", "value": value})
}

#[test]
fn tags_reach_json_history_undo_the_disk_level_text_and_export() {
    let (mut server, words) = (
        Server::with_template("empty"),
        json!(["loot", "灯 \"x\"\n", ""]),
    );
    let components = json!({"PointLight": {}, "Tags": {"tags": ["old"]}});
    server.request(&json!({"op": "CreateEntity", "name": "Lamp", "components": components}));
    server.request(&json!({"op": "CreateEntity", "name": "Folder", "components": {"Tags": {}}}));
    let (lamp, folder) = (server.uuid("Lamp"), server.uuid("Folder"));
    assert_eq!(
        server.json(&["show", &folder])["components"],
        json!({"Tags": {"tags": []}})
    );
    assert_eq!(server.json(&["outline"])[2]["class"], Value::Null);

    server.run(&["checkpoint", "before"]).success();
    assert_eq!(server.request(&set(&lamp, words.clone()))["changed"], true);
    assert_eq!(server.request(&set(&lamp, words.clone()))["changed"], false);
    assert_eq!(
        server.json(&["diff", "before"])["entities"][0]["fields"],
        json!(["Tags.tags"])
    );
    assert_eq!(
        server
            .json(&["history", "--entity", &lamp])
            .as_array()
            .unwrap()
            .len(),
        2
    );
    server.restart();
    server.request(&json!({"op": "Undo"}));
    assert_eq!(tags(&server, "Lamp"), json!(["old"]));
    server.request(&json!({"op": "Redo"}));
    assert_eq!(tags(&server, "Lamp"), words);

    for (file, command) in [("level.json", "load"), ("level.glb", "import")] {
        let (other, path) = (Server::with_template("empty"), server.scratch().join(file));
        server.run(&["export", path.to_str().unwrap()]).success();
        other.run(&[command, path.to_str().unwrap()]).success();
        assert_eq!(
            [tags(&other, "Lamp"), tags(&other, "Folder")],
            [words.clone(), json!([])]
        );
    }

    // It is no payload, so it stands in the way of neither of these.
    let copy =
        server.request(&json!({"op": "DuplicateEntity", "target": lamp}))["created"][0].take();
    assert_eq!(
        server.json(&["show", copy.as_str().unwrap()])["components"]["Tags"]["tags"],
        words
    );
    let remove =
        |component| json!({"op": "RemoveComponent", "target": lamp, "component": component});
    assert_eq!(
        server.request(&json!([remove("PointLight"), remove("Transform")]))["ok"],
        true
    );
    server.stop();
    server.upkeep(&["verify"]).success();
}

#[test]
fn a_short_request_cannot_fill_the_server_with_copies_of_a_long_list() {
    let server = Server::with_template("empty");
    let components = json!({"Tags": {"tags": vec!["x".repeat(16_000); 16]}});
    server.request(&json!({"op": "CreateEntity", "name": "Chest", "components": components}));
    let copy = json!({"op": "DuplicateEntity", "target": server.uuid("Chest")});
    let result = server.request(&json!(vec![&copy; 20_000]));
    assert!(
        result["message"].as_str().unwrap().contains("256 MiB"),
        "{result}"
    );
    assert_eq!(server.request(&json!(vec![&copy; 20]))["ok"], true);
}

#[test]
fn a_bad_list_is_refused_with_its_cause() {
    let server = Server::with_template("empty");
    server.request(&json!({"op": "CreateEntity", "name": "Chest", "components": {"Tags": {}}}));
    for (value, cause) in [
        (json!("loot"), "expected a list"),
        (json!(["loot", 3]), "item 2: expected text"),
        (json!([["loot"]]), "item 1: expected text"),
        (json!(vec![""; 4097]), "limit of 4096"),
        (json!(vec!["x".repeat(1000); 300]), "the limit is 262144"),
    ] {
        let result = server.request(&set(&server.uuid("Chest"), value));
        assert!(
            result["message"].as_str().unwrap().contains(cause),
            "{result}"
        );
    }
    let longest = json!(vec!["x".repeat(60); 4096]);
    assert_eq!(
        server.request(&set(&server.uuid("Chest"), longest))["ok"],
        true
    );
}
