//! The names, shapes and exit statuses that scripts rely on.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use jarvig_tests::{Process, Server, run};
use serde_json::{Value, json};

fn column(rows: &Value, key: &str) -> Value {
    rows.as_array()
        .into_iter()
        .flatten()
        .map(|row| row[key].clone())
        .collect()
}

#[test]
fn a_new_world_lists_the_bootstrap_scene_in_order() {
    let server = Server::start();
    let outline = server.json(&["outline"]);
    let names = [
        "Near Triangle",
        "Far Triangle",
        "Directional Light",
        "Blue Point Light",
        "Warm Spot Light",
        "Reflection Probe",
        "World Settings",
    ];
    assert_eq!(column(&outline, "name"), json!(names));
    let classes = json!(["Mesh", "Mesh", "Light", "Light", "Light", "Probe", "World"]);
    assert_eq!(column(&outline, "class"), classes);
    assert_eq!(column(&outline, "parent"), json!(vec![Value::Null; 7]));

    let status = server.json(&["status"]);
    assert_eq!(
        (&status["revision"], &status["entity_count"]),
        (&json!(1), &json!(7))
    );
    assert_eq!(
        status["users"],
        json!([{"name": "admin", "role": "admin", "tool": "script"}])
    );
}

#[test]
fn the_empty_template_holds_world_settings_alone() {
    let outline = Server::with_template("empty").json(&["outline"]);
    assert_eq!(column(&outline, "name"), json!(["World Settings"]));
}

#[test]
fn show_gives_every_field_and_the_position_in_the_world() {
    let server = Server::start();
    let parent = server.uuid("Far Triangle");
    let components = json!({"Transform": {"position": [0, 2, 0]}, "PointLight": {"intensity": 20}});
    let request =
        json!({"op": "CreateEntity", "name": "Lamp", "parent": parent, "components": components});
    let lamp = server.request(&request)["created"][0]
        .as_str()
        .unwrap()
        .to_owned();

    let shown = server.json(&["show", &lamp.to_uppercase()]);
    assert_eq!(
        (&shown["uuid"], &shown["parent"]),
        (&json!(lamp), &json!(parent))
    );
    assert_eq!(shown["world_position"], json!([0.0, 2.0, -5.0]));
    let light = json!({"color": [1.0, 1.0, 1.0], "intensity": 20.0, "range": 8.0, "enabled": true, "cast_shadows": true});
    assert_eq!(shown["components"]["PointLight"], light);
    assert_eq!(column(&server.json(&["outline"]), "name")[2], "Lamp");
    server
        .run(&["show", "11111111-1111-4111-8111-111111111111"])
        .failure(1, "NotFound");
}

#[test]
fn a_duplicate_shares_its_mesh_and_a_delete_leaves_the_snapshot() {
    let server = Server::start();
    let (near, spot) = (server.uuid("Near Triangle"), server.uuid("Warm Spot Light"));
    let result = server.request(&json!([
        {"op": "DuplicateEntity", "target": near},
        {"op": "DestroyEntity", "target": spot},
    ]));
    let snapshot = server.json(&["snapshot"]);
    assert_eq!(snapshot["revision"], result["revision"]);
    let (source, copy) = (&snapshot["instances"][0], &snapshot["instances"][2]);
    assert_eq!(
        (&source["entity"], &copy["entity"]),
        (&json!(near), &result["created"][0])
    );
    assert_ne!(source["object"], copy["object"]);
    for shared in ["mesh", "materials", "position"] {
        assert_eq!(source[shared], copy[shared]);
    }
    let lights = json!([
        server.uuid("Directional Light"),
        server.uuid("Blue Point Light")
    ]);
    assert_eq!(column(&snapshot["lights"], "entity"), lights);
    assert_eq!(
        column(&snapshot["probes"], "position"),
        json!([[0.0, 0.2, -3.5]])
    );
}

#[test]
fn do_answers_every_line_in_order_and_goes_on_after_a_refusal() {
    let server = Server::start();
    let destroy = json!({"op": "DestroyEntity", "target": server.uuid("World Settings")});
    let create = r#"{"op":"CreateEntity"}"#;
    let mut input =
        format!("\u{feff}{create}\r\n\r\n{{oops\n{destroy}\n[{create},{destroy}]\n").into_bytes();
    input.extend(b"\"\xff\"\n{\"op\":\"DestroyEntity\",\"target\":\"nope\"}\n[]\n");
    input.extend(create.as_bytes());

    let finished = run(server.jarvig().arg("do"), &input);
    let results = Value::from(finished.json_lines());
    let (value, protected) = ("InvalidValue", "ProtectedEntity");
    let errors = json!([null, value, protected, protected, value, value, null, null]);
    assert_eq!(column(&results, "error"), errors);
    assert!(
        results[1]["message"]
            .as_str()
            .unwrap()
            .starts_with("line 3: ")
    );
    assert_eq!(
        results[6],
        json!({"ok": true, "revision": 2, "changed": false, "created": [], "warnings": []})
    );
    assert_eq!(finished.code, Some(1));
    assert_eq!(server.json(&["status"])["entity_count"], 9);
}

#[test]
fn do_and_watch_print_as_things_happen() {
    let server = Server::start();
    let lines = |process: &mut Process| {
        let lines = BufReader::new(process.0.stdout.take().unwrap()).lines();
        lines.map(|line| line.unwrap().parse::<Value>().unwrap())
    };
    let mut watch = Process::spawn(
        server
            .jarvig()
            .args(["watch", "--json"])
            .stdout(Stdio::piped()),
    );
    let mut updates = lines(&mut watch);
    assert_eq!(updates.next().unwrap()["outline_changes"], 7);

    let mut script = Process::spawn(
        server
            .jarvig()
            .arg("do")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped()),
    );
    let (mut results, mut input) = (lines(&mut script), script.0.stdin.take().unwrap());
    let target = server.uuid("Near Triangle");
    let request = json!({"op": "SetProperty", "target": target, "component": "Transform", "field": "position", "value": [1, 2, 3]});
    writeln!(input, "{request}").unwrap();
    assert_eq!(results.next().unwrap()["revision"], 2);

    let update = updates.next().unwrap();
    assert_eq!(
        [
            &update["revision"],
            &update["outline_changes"],
            &update["snapshot_changes"]
        ],
        [2, 0, 1]
    );
    assert!(update["bytes"].as_u64().unwrap() <= 64, "{update}");
    drop(input);
    assert!(script.0.wait().unwrap().success());
}

#[test]
fn types_describes_fields_with_units_and_defaults() {
    let types = Server::start().json(&["types"]);
    let find = |list: &Value, name: &str| {
        list.as_array()
            .unwrap()
            .iter()
            .find(|it| it["name"] == name)
            .cloned()
    };
    let range = find(
        &find(&types["types"], "PointLight").unwrap()["fields"],
        "range",
    )
    .unwrap();
    assert_eq!(
        (&range["unit"], &range["default"]),
        (&json!("m"), &json!(8.0))
    );
}

#[test]
fn a_name_cannot_act_on_a_terminal() {
    let server = Server::start();
    let name = "a\u{1b}[2J\n\u{9b}b";
    let result = server
        .request(&json!({"op": "CreateEntity", "name": name, "components": {"PointLight": {}}}));
    let uuid = result["created"][0].as_str().unwrap();
    for arguments in [
        &["outline"][..],
        &["snapshot"],
        &["show", uuid],
        &["show", uuid, "--json"],
    ] {
        let text = server.run(arguments).success().stdout;
        assert!(
            text.contains("[2J\\n") && !text.contains(['\u{1b}', '\u{9b}']),
            "{text:?}"
        );
    }
    assert_eq!(server.json(&["show", uuid])["name"], name);
}

#[test]
fn render_waits_for_assets_and_probes_and_shows_a_duplicated_light() {
    let server = Server::start();
    let file = server.scratch().join("picture.png");
    let blue = || {
        let stats = server.json(&["render", "--out", file.to_str().unwrap(), "--size", "96x64"]);
        assert_eq!([&stats["instances_drawn"], &stats["probe_cubes"]], [2, 1]);
        let picture = image::open(&file).unwrap().into_rgb8();
        assert_eq!(picture.dimensions(), (96, 64));
        picture
            .pixels()
            .map(|pixel| u32::from(pixel[2]))
            .sum::<u32>()
    };
    let before = blue();
    server.request(&json!({"op": "DuplicateEntity", "target": server.uuid("Blue Point Light")}));
    assert!(blue() > before + 2000);
}
