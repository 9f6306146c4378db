//! `export --watch` and `import --watch`.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use jarvig_tests::{Glb, Process, Server};
use serde_json::{Value, json};

use super::{create, names};
use crate::assets::kit::{kit, write};

pub struct Watch(Process, Receiver<Value>);

impl Watch {
    pub fn start(server: &Server, arguments: &[&str]) -> Self {
        let mut command = server.jarvig();
        let command = command.args(arguments).args(["--watch", "--json"]);
        let (mut process, (sender, results)) = (
            Process::spawn(command.stdout(Stdio::piped())),
            mpsc::channel(),
        );
        let lines = BufReader::new(process.0.stdout.take().unwrap()).lines();
        let parse = |line: String| serde_json::from_str(&line).unwrap();
        std::thread::spawn(move || {
            lines
                .map_while(Result::ok)
                .try_for_each(|it| sender.send(parse(it)))
        });
        Self(process, results)
    }

    #[track_caller]
    pub fn next(&self) -> Value {
        self.1.recv_timeout(Duration::from_secs(90)).unwrap()
    }

    /// Ctrl+C is how it is meant to end. Gives what it said that was not read.
    pub fn stop(mut self) -> Vec<Value> {
        self.0.signal("INT");
        assert!(self.0.0.wait().unwrap().success());
        self.1.iter().collect()
    }
}

#[test]
fn an_export_follows_the_world_through_a_failure_and_a_restart() {
    let mut server = Server::with_template("empty");
    let folder = server.scratch().join("game");
    let file = folder.join("level.glb");
    let arguments = ["export", file.to_str().unwrap()];
    server
        .run(&[&arguments[..], &["--watch"]].concat())
        .failure(1, "cannot export");
    fs::create_dir(&folder).unwrap();
    let watch = Watch::start(&server, &arguments);
    let written = |expected: &[&str]| {
        assert_eq!(watch.next()["ok"], true);
        assert_eq!(names(&Glb::read(&file).unwrap()), expected);
    };
    written(&[]);
    create(&server, "One", None, json!({}));
    written(&["One"]);
    // These change nothing in the file, so an engine has nothing to reload.
    server.run(&["checkpoint", "first"]).success();
    server
        .request(&json!({"op": "CreateMaterial", "uuid": "5a1c2a9e-0000-4000-8000-000000000000"}));
    server.request(&json!({"op": "Lock", "targets": [server.uuid("One")]}));

    fs::remove_dir_all(&folder).unwrap();
    create(&server, "Two", None, json!({}));
    assert_eq!(watch.next()["ok"], false);
    fs::create_dir(&folder).unwrap();
    written(&["One", "Two"]);

    server.restart();
    create(&server, "Three", None, json!({}));
    let result = std::iter::repeat_with(|| watch.next()).find(|it| it["ok"] == true);
    assert_eq!(result.unwrap()["entities"], 4);
    assert_eq!(watch.stop(), [] as [Value; 0]);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn an_import_follows_a_folder_and_places_only_what_is_new() {
    let server = Server::with_template("empty");
    let folder = server.scratch().join("art");
    let model = |size| kit(&[("Brickwork", size, &["Stone"])], 0.5);
    write(&folder, "wall.glb", model(1.0));
    let watch = Watch::start(&server, &["import", folder.to_str().unwrap()]);
    let first = watch.next();
    assert_eq!(first["assets"], "added");

    let wall = write(&folder, "wall.glb", model(2.0));
    let second = watch.next();
    assert_eq!(
        (&second["assets"], &second["root"]),
        (&json!("updated"), &first["root"])
    );

    let whole = fs::read(&wall).unwrap();
    fs::write(&wall, &whole[..whole.len() / 2]).unwrap();
    assert_eq!(watch.next()["ok"], false);
    server.request(&json!({"op": "DestroyEntity", "target": first["root"]}));
    write(&folder, "wall.glb", model(3.0));
    let third = watch.next();
    assert_eq!(
        (&third["assets"], &third["placed"]),
        (&json!("updated"), &json!(false))
    );

    // Neither an export into the folder nor a file that is saved unchanged is news.
    server
        .run(&["export", folder.join("level.glb").to_str().unwrap()])
        .success();
    write(&folder, "wall.glb", model(3.0));
    let gate = write(
        &folder.join("doors"),
        "gate.glb",
        kit(&[("Bars", 1.0, &["Iron"])], 0.5),
    );
    let fourth = watch.next();
    assert_eq!(
        (&fourth["file"], &fourth["placed"]),
        (&json!(gate), &json!(true))
    );

    // An import that is undone stays undone, whatever else is saved.
    server.request(&json!({"op": "Undo"}));
    fs::write(folder.join("notes.txt"), "doors").unwrap();
    fs::write(folder.join("gate.dae"), "").unwrap();
    assert!(
        watch.next()["message"]
            .as_str()
            .unwrap()
            .contains("gate.dae: its format")
    );

    fs::remove_dir_all(&folder).unwrap();
    write(&folder, "wall.glb", model(4.0));
    assert_eq!(watch.next()["assets"], "updated");
    assert_eq!(watch.stop(), [] as [Value; 0]);
}
