//! Custom types and prefabs, through the command line and a link.

use std::fs;

use jarvig_link::PropertyValue;
use jarvig_tests::{Server, run};
use serde_json::{Value, json};

fn script(server: &Server, lines: &[Value]) -> Vec<Value> {
    let input: String = lines.iter().map(|line| format!("{line}\n")).collect();
    run(server.jarvig().arg("do"), input.as_bytes())
        .success()
        .json_lines()
}

fn id(n: u32) -> String {
    format!("00000000-0000-4000-8000-{n:012}")
}

fn define(name: &str, fields: Value) -> Value {
    json!({"op": "DefineType", "name": name, "fields": fields})
}

fn names(server: &Server, search: &str) -> Value {
    let found = server.json(&["find", search]);
    found
        .as_array()
        .expect("a list")
        .iter()
        .map(|row| row["name"].clone())
        .collect()
}

#[test]
fn each_line_of_a_script_sees_the_types_that_the_lines_before_it_have_left() {
    let server = Server::with_template("empty");
    let set = |field: &str, value: u32| json!({"op": "SetProperty", "target": id(1), "component": "Door", "field": field, "value": value});
    script(
        &server,
        &[
            define(
                "Door",
                json!([{"name": "hp", "type": "int"}, {"name": "key", "type": "entity"}]),
            ),
            json!({"op": "CreateEntity", "uuid": id(1), "name": "Gate", "components": {"Door": {}}}),
            define(
                "Door",
                json!([{"name": "health", "renamed_from": "hp", "type": "int"}, {"name": "key", "type": "entity"}]),
            ),
            set("health", 5),
            json!({"op": "Undo"}),
            json!({"op": "Undo"}),
            set("hp", 25),
        ],
    );
    assert_eq!(
        server.json(&["show", &id(1)])["components"],
        json!({"Door": {"hp": 25, "key": null}})
    );
    assert_eq!(names(&server, "Door.hp>20"), json!(["Gate"]));
    assert_eq!(
        (server.json(&["assets"]), server.json(&["check"])),
        (json!([]), json!([]))
    );

    let (mut link, gate) = (server.link(), id(1).parse().unwrap());
    let lost = jarvig_link::EntityUuid::random();
    let command = link
        .replica()
        .types()
        .set(gate, "Door", "key", lost)
        .unwrap();
    assert!(link.execute("", &[command]).unwrap().unwrap().warnings[0].contains("does not exist"));
    let found = link.find("type:Door").unwrap();
    let details = link.entities(found).unwrap().remove(0);
    assert_eq!(
        link.replica().types().read(&details, "Door", "hp"),
        Some(&PropertyValue::Int(25))
    );
    let checked = server
        .run(&["--json", "check"])
        .failure(1, "")
        .json_lines()
        .remove(0);
    assert_eq!(
        (&checked[0]["entity"], &checked[0]["problem"]),
        (&json!(id(1)), &json!("broken_reference"))
    );
}

#[test]
fn a_file_of_types_is_saved_edited_and_loaded_however_it_was_saved() {
    let server = Server::with_template("empty");
    let fields = json!([
        {"name": "hp", "type": "int", "default": 30, "min": 0, "unit": "points", "required": true},
        {"name": "loot", "type": "list", "of": "enum", "options": ["gold", "key"], "default": ["key"]},
        {"name": "tint", "type": "color", "description": "Its cloak"},
        {"name": "calm", "type": "bool"},
    ]);
    let mut enemy = define("Enemy", fields);
    (enemy["color"], enemy["model"]) = ("#ff8000".into(), "builtin:sphere".into());
    script(
        &server,
        &[
            enemy,
            json!({"op": "CreateEntity", "uuid": id(1), "components": {"Enemy": {"hp": 7}}}),
        ],
    );
    let path = server.scratch().join("types.json");
    let file = path.to_str().unwrap();
    server.run(&["types", "--save", file]).success();
    let text = fs::read_to_string(&path).unwrap();

    let utf16 = [0xfeff]
        .into_iter()
        .chain(text.encode_utf16())
        .flat_map(u16::to_le_bytes);
    for bytes in [
        text.clone().into_bytes(),
        format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(),
        utf16.collect(),
    ] {
        fs::write(&path, bytes).unwrap();
        assert_eq!(server.json(&["types", "--load", file])["changed"], false);
    }
    let other = Server::with_template("empty");
    other.run(&["types", "--load", file]).success();
    assert_eq!(other.json(&["types"]), server.json(&["types"]));

    fs::write(
        &path,
        text.replace("\"hp\"", "\"health\"").replace("Enemy", "Foe"),
    )
    .unwrap();
    server.run(&["types", "--load", file]).success();
    assert_eq!(
        server.json(&["show", &id(1)])["components"]["Foe"]["health"],
        7
    );
    for (broken, cause) in [
        (
            text.replace("\"int\"", "\"itn\""),
            "type \"Enemy\": field \"hp\"",
        ),
        (text[..90].into(), "line "),
    ] {
        fs::write(&path, broken).unwrap();
        server.run(&["types", "--load", file]).failure(1, cause);
    }
}

#[test]
fn an_fgd_file_gives_types_with_their_bases() {
    let server = Server::with_template("empty");
    let base = b"// Caf\xe9\r\n@BaseClass color(0 255 0) = Linked [\r\n target(target_destination) : \"Opens\" :\r\n]\r\n";
    let main = r#"@include "base.fgd"
        @mapsize(-4096, 4096)
        @PointClass base(Linked) size(-16 -16 -24, 16 16 32) model({"path": "a.mdl"}) = monster_guard : "A " + "guard" [
            health(integer) : "Health" : 30 : "At the start"
            speed(float) : "Speed" : "1.5"
            style(choices) : "Style" : 1 = [ 0 : "Calm" 1 : "Angry" ]
            spawnflags(flags) = [ 1 : "Not on easy" : 1  2 : "Deaf" : 0 ]
            output OnDeath(void) : "When it dies"
        ]"#;
    fs::write(server.scratch().join("base.fgd"), base).unwrap();
    let path = server.scratch().join("game.FGD");
    fs::write(&path, main).unwrap();
    let loaded = server.json(&["types", "--load", path.to_str().unwrap()]);
    assert_eq!(
        loaded["warnings"],
        json!(["line 8: inputs and outputs are left out"])
    );
    server.request(
        &json!({"op": "CreateEntity", "uuid": id(1), "components": {"monster_guard": {}}}),
    );
    let fields = json!({"target": null, "health": 30, "speed": 1.5, "style": "Angry", "Not_on_easy": true, "Deaf": false});
    assert_eq!(
        server.json(&["show", &id(1)])["components"]["monster_guard"],
        fields
    );
    let guard = server.json(&["types"])["types"]
        .as_array_mut()
        .unwrap()
        .pop()
        .unwrap();
    assert_eq!(
        [&guard["description"], &guard["color"], &guard["size"]],
        [
            &json!("A guard"),
            &json!([0.0, 1.0, 0.0]),
            &json!([1.0, 1.75, 1.0])
        ]
    );

    for (text, cause) in [
        ("@include \"../base.fgd\"", "same folder"),
        ("@PointClass = a [\n b(integer) : \"c ]", "line 2"),
    ] {
        fs::write(&path, text).unwrap();
        server
            .run(&["types", "--load", path.to_str().unwrap()])
            .failure(1, cause);
    }
}

#[test]
fn level_text_holds_sources_and_overrides_and_loads_back_whole() {
    let server = Server::with_template("empty");
    let create = |n, name: &str, parent: Option<u32>, components: Value| json!({"op": "CreateEntity", "uuid": id(n), "name": name, "parent": parent.map(id), "components": components});
    let place = |n, prefab, parent: Option<u32>| json!({"op": "PlacePrefab", "uuid": id(n), "prefab": id(prefab), "parent": parent.map(id), "position": [n, 0, 0]});
    let mut lines = vec![
        define(
            "Fuel",
            json!([{"name": "hours", "type": "int", "default": 3}, {"name": "feeds", "type": "entity"}]),
        ),
        create(11, "Torch", None, json!({"Transform": {}})),
        create(12, "Flame", Some(11), json!({"PointLight": {}})),
        create(
            13,
            "Stick",
            Some(11),
            json!({"Block": {}, "Fuel": {"hours": 3, "feeds": id(12)}}),
        ),
        json!({"op": "CreatePrefab", "uuid": id(100), "name": "Torch", "from": id(11)}),
        create(14, "Room", None, json!({})),
        place(15, 100, Some(14)),
        json!({"op": "CreatePrefab", "uuid": id(101), "from": id(14)}),
        place(16, 101, None),
        json!({"op": "UnpackPrefab", "target": id(16)}),
        json!({"op": "SetProperty", "target": id(12), "component": "PointLight", "field": "intensity", "value": 1}),
        json!({"op": "AddComponent", "target": id(11), "component": "Fuel", "fields": {"feeds": id(13)}}),
        create(17, "Smoke", Some(11), json!({})),
        json!({"op": "Reparent", "target": id(17), "parent": id(11), "before": id(13)}),
    ];
    lines.extend((20..40).map(|n| place(n, 100, None)));
    script(&server, &lines);
    let shown = server.json(&["show", &id(12)])["prefab"].take();
    assert_eq!(
        [
            &shown["asset"],
            &shown["root"],
            &shown["overrides"][0]["value"]
        ],
        [&json!(id(100)), &json!(id(11)), &json!(1.0)]
    );
    assert_eq!(names(&server, "prefab:torch").as_array().unwrap().len(), 23);

    let [first, second] =
        ["a.json", "b.json"].map(|name| server.scratch().join(name).display().to_string());
    server.run(&["export", &first]).success();
    let text = fs::read_to_string(&first).unwrap();
    assert_eq!(text.matches("Flame").count(), 1, "{text}");
    let other = Server::with_template("empty");
    other.run(&["load", &first]).success();
    assert_eq!(
        other.json(&["status"])["hash"],
        server.json(&["status"])["hash"]
    );
    other.run(&["export", &second]).success();
    assert_eq!(fs::read_to_string(&second).unwrap(), text);
    assert_eq!(server.json(&["load", &first])["changed"], false);
}
