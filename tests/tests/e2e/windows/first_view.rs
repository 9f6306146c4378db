//! What stands in for the editor's first view where there is no display.

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use jarvig_tests::{Process, Server, binary, wait_until};
use serde_json::{Value, json};

/// How many instances a small picture draws.
fn drawn(server: &Server, flags: &[&str]) -> Value {
    let file = server.scratch().join("picture.png");
    let render = [
        "render",
        "--size",
        "64x48",
        "--out",
        file.to_str().expect("UTF-8"),
    ];
    server.json(&[&render, flags].concat())["instances_drawn"].clone()
}

#[test]
fn render_frame_finds_a_mesh_by_its_vertices_wherever_it_is() {
    let server = Server::start();
    let far = server.uuid("Far Triangle");
    server.request(&json!({"op": "DestroyEntity", "target": far}));
    server.request(&json!({"op": "DestroyEntity", "target": server.uuid("Reflection Probe")}));
    for (field, value) in [("position", [9000, 0, 9000]), ("scale", [500; 3])] {
        server.request(&json!({
            "op": "SetProperty", "target": server.uuid("Near Triangle"),
            "component": "Transform", "field": field, "value": value,
        }));
    }
    assert_eq!([drawn(&server, &[]), drawn(&server, &["--frame"])], [0, 1]);
    // It is red and yellow before a blue sky and brown ground, and clear of every edge.
    let picture = image::open(server.scratch().join("picture.png"))
        .unwrap()
        .into_rgb8();
    let is_mesh = |x, y| {
        let [red, _, blue] = picture.get_pixel(x, y).0.map(u32::from);
        red > 2 * blue + 20
    };
    assert!(is_mesh(32, 26));
    assert!((0..64).all(|x| !is_mesh(x, 0) && !is_mesh(x, 47)));

    let both = ["render", "--out", "x.png", "--frame", "--eye", "1,2,3"];
    server.run(&both).failure(2, "--frame");
}

#[test]
fn render_camera_sees_as_wide_and_as_deep_as_that_camera_does() {
    let server = Server::start();
    let create = |name: &str, components: Value| {
        server.request(&json!({"op": "CreateEntity", "name": name, "components": components}));
        server.uuid(name).to_string()
    };
    let at = |x: i32, z: i32| json!({"position": [x, 500, z]});
    let block = create("Ahead", json!({"Transform": at(0, -20), "Block": {}}));
    create("Aside", json!({"Transform": at(30, -40), "Block": {}}));
    let flat =
        |near, far| json!({"projection": "orthographic", "xmag": 40, "znear": near, "zfar": far});
    for (lens, count) in [
        (json!({"yfov": 0.5}), 1),
        (json!({"yfov": 1.4}), 2),
        (json!({"yfov": 1.4, "zfar": 30}), 1),
        (json!({"yfov": 0.5, "znear": 30}), 0),
        (flat(1, 0), 2),
        (flat(1, 30), 1),
        (flat(50, 90), 0),
    ] {
        let camera = create(
            &lens.to_string(),
            json!({"Transform": at(0, 0), "Camera": lens}),
        );
        assert_eq!(drawn(&server, &["--camera", &camera]), count, "{lens}");
    }
    let no_camera = ["render", "--out", "x.png", "--camera", &block];
    server.run(&no_camera).failure(1, "Ahead has no Camera");
}

fn write_script(path: &Path, body: &str) {
    fs::create_dir_all(path.parent().expect("a file in the scratch folder"))
        .expect("a file in the scratch folder");
    fs::write(path, format!("#!/bin/sh\n{body}\n")).expect("a file in the scratch folder");
    fs::set_permissions(path, fs::Permissions::from_mode(0o755))
        .expect("a file in the scratch folder");
}

#[test]
fn without_a_display_the_run_script_draws_each_template_and_prints_no_token() {
    for template in ["bootstrap", "courtyard", "empty", "village"] {
        // The script in a tree of its own, where nothing is left to install or to build.
        let root = tempfile::tempdir().unwrap();
        let path = |name: &str| root.path().join(name);
        write_script(&path("scripts/setup"), "");
        write_script(&path("bin/cargo"), "");
        let jarvig = binary("jarvig");
        let small = format!("exec '{}' \"$@\" --size 160x90 --json", jarvig.display());
        write_script(&path("target/release/jarvig"), &small);
        symlink(
            binary("jarvig-server"),
            path("target/release/jarvig-server"),
        )
        .unwrap();
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../scripts/run");
        symlink(script, path("scripts/run")).unwrap();

        let (mut run, output) = (
            Command::new(path("scripts/run")),
            File::create(path("output")).unwrap(),
        );
        run.args(["--listen", "127.0.0.1:0", "--template", template]);
        let programs = format!(
            "{}:{}",
            path("bin").display(),
            std::env::var("PATH").unwrap()
        );
        run.current_dir(&root)
            .env("PATH", programs)
            .env("XDG_CACHE_HOME", root.path());
        for variable in ["DISPLAY", "WAYLAND_DISPLAY", "CARGO_TARGET_DIR"] {
            run.env_remove(variable);
        }
        let mut run = Process::spawn(run.stdout(output.try_clone().unwrap()).stderr(output));
        let output = wait_until("the picture", || {
            fs::read_to_string(path("output"))
                .ok()
                .filter(|it| it.contains("Serving until"))
        });
        let mut snapshot = Command::new(jarvig);
        snapshot
            .arg("-s")
            .arg(path("jarvig-data/admin.invite"))
            .args(["--json", "snapshot"]);
        let snapshot = jarvig_tests::run(snapshot.env("XDG_CACHE_HOME", root.path()), b"");
        run.signal("TERM");
        run.0.wait().unwrap();

        let link = fs::read_to_string(path("jarvig-data/admin.invite")).unwrap();
        assert!(!output.contains(link.trim().rsplit('=').next().unwrap()));
        assert!(output.contains("jarvig-data/admin.invite") && path("world.png").exists());
        let report = output.lines().find(|it| it.contains("instances_drawn"));
        let report: Value = serde_json::from_str(report.expect(&output)).unwrap();
        let all = snapshot.success().json_lines()[0]["instances"]
            .as_array()
            .unwrap()
            .len();
        // One that falls between the samples of so small a picture is not drawn.
        let drawn = report["instances_drawn"].as_u64().unwrap() as usize;
        assert!(drawn >= all - all / 10, "{template}: {drawn} of {all}");
    }
}
