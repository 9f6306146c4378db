//! A folder of models in, and GLB and level text out.

use std::fs;
use std::path::Path;
use std::process::Command;

use jarvig_tests::{Server, binary, files, run};
use serde_json::{Value, json};

use super::kit::{self, kit, write};
use super::write_model;

fn text(path: &Path) -> &str {
    path.to_str().expect("UTF-8")
}

fn hash(server: &Server) -> Value {
    server.json(&["status"])["hash"].clone()
}

/// The courtyard with a textured model in it, exported as level text.
fn exported_level() -> (Server, std::path::PathBuf) {
    let server = Server::with_template("courtyard");
    let model = server.scratch().join("square.gltf");
    write_model(&model).expect("a model");
    server.run(&["import", text(&model)]).success();
    let level = server.scratch().join("level.json");
    server.run(&["export", text(&level)]).success();
    (server, level)
}

#[test]
fn of_a_mixed_folder_the_good_land_whole_and_the_rest_are_named_with_progress_on_a_terminal() {
    let server = Server::with_template("empty");
    let folder = server.scratch().join("mixed");
    let good = || kit(&[("Wall", 1.0, &["Stone"])], 0.5);
    write(&folder, "Château d'été.glb", good());
    let whole = fs::read(write(&folder, "cut.glb", good())).unwrap();
    fs::write(folder.join("cut.glb"), &whole[..whole.len() - 9]).unwrap();
    let (mut cyclic, mut huge) = (good(), good());
    cyclic.0["nodes"][0]["children"] = json!([0]);
    huge.0["accessors"][0]["count"] = json!(1u64 << 40);
    write(&folder, "cyclic.glb", cyclic);
    write(&folder, "huge.glb", huge);
    write_model(&folder.join("untextured.gltf")).unwrap();
    fs::remove_file(folder.join("green.png")).unwrap();

    let mut terminal = Command::new("script");
    terminal.args([
        "-qec",
        r#"stty cols 200; "$JARVIG" import mixed"#,
        "/dev/null",
    ]);
    terminal.envs(
        server
            .jarvig()
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    terminal
        .env("JARVIG", binary("jarvig"))
        .env("TERM", "xterm")
        .env("SHELL", "/bin/sh");
    let finished = run(terminal.current_dir(server.scratch()), b"");
    assert_eq!(finished.code, Some(1), "{finished:?}");
    for expected in [
        "[1/5] ",
        "[5/5] ",
        "Imported mixed/Château d'été.glb",
        "cannot import mixed/cut.glb: it is truncated",
        "cannot import mixed/cyclic.glb: nodes/0: it is its own ancestor",
        "cannot import mixed/huge.glb: meshes/0/primitives/0: POSITION: accessors/0: it ends at",
        "mixed/untextured.gltf: warning: textures/0: a placeholder stands in for images/0: \"green.png\"",
        "Imported mixed/untextured.gltf",
    ] {
        assert!(
            finished.stdout.contains(expected),
            "{expected:?} in {}",
            finished.stdout
        );
    }
    let column = |command, pointer| {
        let rows = server.json(&[command]);
        let cells = rows
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it.pointer(pointer).unwrap());
        let mut cells: Vec<_> = cells.map(|it| it.as_str().unwrap().to_owned()).collect();
        cells.sort();
        cells.dedup();
        cells
    };
    assert_eq!(
        column("outline", "/name"),
        [
            "Château d'été",
            "Square",
            "Wall",
            "World Settings",
            "untextured"
        ]
    );
    assert_eq!(
        column("assets", "/source/file"),
        ["Château d'été.glb", "untextured.gltf"]
    );
    assert_eq!(server.json(&["status"])["revision"], 3);
}

#[test]
fn level_text_is_the_same_after_a_restart_and_a_move_changes_one_line() {
    let (mut server, level) = exported_level();
    let before = fs::read_to_string(&level).unwrap();
    server.restart();
    let again = server.scratch().join("again.json");
    server.run(&["export", text(&again)]).success();
    assert_eq!(fs::read_to_string(&again).unwrap(), before);

    let (square, position) = (server.uuid("square"), [0.1 + 0.2, 1e12 / 3.0, -5e-324]);
    server.request(&json!({"op": "SetProperty", "target": square, "component": "Transform", "field": "position", "value": position}));
    server.run(&["export", text(&level)]).success();
    let after = fs::read_to_string(&level).unwrap();
    assert_eq!(after.lines().count(), before.lines().count());
    let lines = before.lines().zip(after.lines()).enumerate();
    let changed: Vec<_> = lines.filter(|(_, (a, b))| a != b).map(|it| it.0).collect();
    let head = format!("\"uuid\":\"{square}\"");
    let start = after.lines().position(|line| line.contains(&head)).unwrap();
    assert_eq!(changed, [start + 1]);

    let other = Server::with_template("empty");
    let empty = hash(&other);
    other.run(&["load", text(&level)]).success();
    assert_eq!(hash(&other), hash(&server));
    assert_eq!(other.uuid("World Settings"), server.uuid("World Settings"));
    assert_eq!(other.json(&["load", text(&level)])["changed"], false);
    other.request(&json!({"op": "Undo"}));
    assert_eq!(hash(&other), empty);
}

#[test]
fn a_damaged_or_missing_blob_refuses_the_load_and_an_export_mends_it_and_spares_other_files() {
    let (server, level) = exported_level();
    let folder = server.scratch().join("jarvig-assets");
    fs::write(folder.join("notes.txt"), "mine").unwrap();
    let sound = files(&folder);
    let blob = sound.keys().next().unwrap();
    let other = Server::with_template("bootstrap");
    let untouched = hash(&other);

    fs::write(blob, &sound[blob][..20]).unwrap();
    other
        .run(&["load", text(&level)])
        .failure(1, "does not match its hash");
    server.run(&["export", text(&level)]).success();
    assert_eq!(files(&folder), sound);
    fs::remove_file(blob).unwrap();
    other
        .run(&["load", text(&level)])
        .failure(1, text(blob.strip_prefix(server.scratch()).unwrap()));
    assert_eq!(hash(&other), untouched);
}

#[test]
fn a_value_out_of_range_names_its_entity_and_an_export_that_fails_leaves_nothing() {
    let (server, level) = exported_level();
    let mut json: Value = serde_json::from_slice(&fs::read(&level).unwrap()).unwrap();
    let last = json["entities"].as_array_mut().unwrap().last_mut().unwrap();
    last["components"]["Transform"]["scale"] = json!([0, 1, 1]);
    fs::write(&level, json.to_string()).unwrap();
    server
        .run(&["load", text(&level)])
        .failure(1, "Transform.scale of \"square\"");

    server
        .run(&["export", "world.obj"])
        .failure(2, "must end in .glb");
    let absent = server.scratch().join("absent");
    server
        .run(&["export", text(&absent.join("level.json"))])
        .failure(1, "cannot export");
    assert!(!absent.exists());
}

#[test]
fn a_glb_keeps_names_hierarchy_and_sharing_and_brings_back_what_gltf_lacks() {
    let server = Server::with_template("empty");
    let folder = "6f1c2a9e-3b4d-4c5e-8f60-0a1b2c3d4e5f";
    let create = |name: &str, components| json!({"op": "CreateEntity", "name": name, "parent": folder, "components": components});
    let result = server.request(&json!([
        {"op": "SetProperty", "target": server.uuid("World Settings"), "component": "Environment", "field": "intensity", "value": 3},
        {"op": "CreateEntity", "uuid": folder, "name": "Folder"},
        create("Cube", json!({"MeshRenderer": {"cast_shadows": false}})),
        create("Twin", json!({"MeshRenderer": {}})),
        create("Painted", json!({"MeshRenderer": {"materials": ["builtin:grid"]}})),
        create("Hidden", json!({"MeshRenderer": {"visible": false}})),
        create("Step", json!({"Block": {"shape": "stairs"}})),
        create("Turned", json!({"Block": {"shape": "stairs"}, "Transform": {"rotation": [0.1, 0.2, 0.3, 0.9]}})),
        create("Off", json!({"PointLight": {"enabled": false, "intensity": 7}})),
        create("Spot", json!({"SpotLight": {"color": [4, 2, 0], "intensity": 5, "cast_shadows": false}})),
        create("Probe", json!({"SphereReflectionProbe": {"radius": 3}})),
    ]));
    assert_eq!(result["ok"], true, "{result}");
    let file = server.scratch().join("world.glb");
    server.run(&["export", text(&file)]).success();

    let glb = kit::read(&file);
    let node = |name: &str| {
        glb["nodes"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["name"] == name)
            .unwrap()
    };
    assert_eq!(node("Folder")["extras"]["uuid"], folder);
    assert_eq!(
        node("Folder")["children"],
        json!((1..10).collect::<Vec<_>>())
    );
    let meshes =
        ["Cube", "Twin", "Painted", "Hidden", "Step", "Turned"].map(|it| node(it)["mesh"].as_u64());
    assert_eq!(meshes, [Some(0), Some(0), Some(1), None, Some(2), Some(2)]);
    let [plain, painted] = [0, 1].map(|mesh| &glb["meshes"][mesh]["primitives"][0]);
    assert_eq!(plain["attributes"], painted["attributes"]);
    assert_eq!(
        glb["materials"][painted["material"].as_u64().unwrap() as usize]["name"],
        "builtin:grid"
    );
    let lights = &glb["extensions"]["KHR_lights_punctual"]["lights"];
    assert_eq!(lights.as_array().unwrap().len(), 1);
    assert_eq!(
        [&lights[0]["color"], &lights[0]["intensity"]],
        [&json!([1.0, 0.5, 0.0]), &json!(20.0)]
    );

    let other = Server::with_template("empty");
    let warnings = other.json(&["import", text(&file)])["warnings"].take();
    assert!(warnings[0].as_str().unwrap().contains("plain meshes") && warnings[1].is_null());
    for (name, field) in [
        ("World Settings", "/Environment"),
        ("Cube", "/MeshRenderer/cast_shadows"),
        ("Hidden", "/MeshRenderer/visible"),
        ("Off", "/PointLight"),
        ("Spot", "/SpotLight/cast_shadows"),
        ("Probe", "/SphereReflectionProbe"),
    ] {
        let [was, is] = [&server, &other].map(|it| {
            it.json(&["show", &it.uuid(name)])["components"]
                .pointer(field)
                .cloned()
        });
        assert!(was.is_some() && was == is, "{name}: {was:?} became {is:?}");
    }
    let settled = Server::with_template("bootstrap");
    assert!(
        settled.json(&["import", text(&file)])["warnings"]
            .to_string()
            .contains("environment is left out")
    );
}

#[test]
fn show_says_who_has_locked_an_entity() {
    let server = Server::start();
    let uuid = server.uuid("Near Triangle");
    assert_eq!(server.json(&["show", &uuid])["locked_by"], Value::Null);
    server.request(&json!({"op": "Lock", "targets": [uuid]}));
    assert_eq!(server.json(&["show", &uuid])["locked_by"], "admin");
    assert!(
        server
            .run(&["show", &uuid])
            .stdout
            .contains("locked by       admin")
    );
}

#[test]
fn level_text_of_version_1_loads_and_is_written_the_same() {
    let level =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../client/interchange/tests/data/level-1.json");
    let server = Server::with_template("empty");
    server.run(&["load", text(&level)]).success();
    let again = server.scratch().join("again.json");
    server.run(&["export", text(&again)]).success();
    assert_eq!(
        fs::read_to_string(again).unwrap(),
        fs::read_to_string(level).unwrap()
    );
}

#[test]
fn an_export_has_cut_walls_with_their_faces_materials_and_no_mesh_for_a_cutter() {
    let server = Server::with_template("empty");
    let wall = "6f1c2a9e-3b4d-4c5e-8f60-0a1b2c3d4e5f";
    let faces = json!([null, null, null, null, {"material": "builtin:brick", "scale": [2, 2]}]);
    let result = server.request(&json!([
        {"op": "CreateEntity", "uuid": wall, "name": "Wall", "components": {"Block": {"size": [4, 3, 0.25], "faces": faces}}},
        {"op": "CreateEntity", "name": "Hole", "parent": wall, "components": {"Block": {"size": [1, 1, 1], "operation": "subtract"}}},
        {"op": "CreateEntity", "name": "Gone", "parent": wall, "components": {"Solid": {}, "Transform": {"scale": [0.1, 0.1, 0.1]}}},
    ]));
    assert_eq!(result["ok"], true, "{result}");
    let [file, level] = ["world.glb", "level.json"].map(|name| server.scratch().join(name));
    server.run(&["export", text(&file)]).success();
    let glb = kit::read(&file);
    let meshes = Vec::from_iter(
        glb["nodes"]
            .as_array()
            .unwrap()
            .iter()
            .map(|node| node["mesh"].as_u64()),
    );
    assert_eq!(meshes, [Some(0), None, None, None]);
    let front = &glb["meshes"][0]["primitives"][1];
    let index = |of: &serde_json::Value| of.as_u64().unwrap() as usize;
    assert_eq!(
        glb["materials"][index(&front["material"])]["name"],
        "builtin:brick"
    );
    // A face with a square hole takes at least eight triangles.
    assert!(
        glb["accessors"][index(&front["indices"])]["count"]
            .as_u64()
            .unwrap()
            >= 24
    );

    server.run(&["export", text(&level)]).success();
    let other = Server::with_template("empty");
    other.run(&["load", text(&level)]).success();
    let again = other.scratch().join("level.json");
    other.run(&["export", text(&again)]).success();
    assert_eq!(
        std::fs::read_to_string(again).unwrap(),
        std::fs::read_to_string(level).unwrap()
    );
}

#[test]
fn level_text_is_version_1_only_while_the_first_release_could_read_it() {
    for (components, version) in [
        (json!({"Block": {"shape": "ramp"}, "Terrain": {}}), 1),
        (json!({"Block": {"shape": "roof"}}), 2),
        (json!({"Block": {"operation": "subtract"}}), 2),
        (json!({"Block": {"material": "builtin:brick"}}), 2),
        (json!({"Solid": {}}), 2),
    ] {
        let server = Server::with_template("empty");
        server.request(&json!({"op": "CreateEntity", "components": components}));
        let file = server.scratch().join("level.json");
        server.run(&["export", text(&file)]).success();
        let level = std::fs::read_to_string(file).unwrap();
        assert!(
            level.contains(&format!("\"version\": {version},")),
            "{level}"
        );
        assert!(
            !level.contains("mapping") || version == 2 && level.contains("Solid"),
            "{level}"
        );
    }
}
