//! Writing the files of a new release.

use std::fs;
use std::path::Path;
use std::process::Command as Program;

use jarvig_protocol::Command;
use jarvig_protocol::components::registry;
use jarvig_protocol::json::request_from_json;
use jarvig_protocol::wire::{ClientMessage, Query, Request, Tool};
use jarvig_tests::{Server, Studio, connect, create_texture, run, texture, wait_until};
use serde_json::{Value, json};

use super::{LAST_QUERY, answers, converse, kept, unpack};
use crate::raw::hello;
use crate::support::{create, execute};

/// Packs the folder `name`, which is in `parent`.
fn pack(release: &Path, parent: &Path, name: &str) {
    let flags = "--owner=0 --group=0 --numeric-owner --exclude=index.sqlite* -czf";
    let mut tar = Program::new("tar");
    tar.args(flags.split(' '));
    tar.arg(release.join(format!("{name}.tar.gz"))).arg(name);
    run(tar.current_dir(parent), b"").success();
}

/// Moves the release's data folder into shared hosting, and keeps what that stores.
fn keep_hosting(release: &Path) {
    let (studio, folder) = (Studio::start(), unpack(release, "data"));
    let mut command = studio
        .deployment("objects")
        .command(&folder.path().join("data"));
    run(command.arg("move-in"), b"").success();
    let tables = ("tables.sql".into(), studio.postgres.dump("objects").into());
    for (name, bytes) in studio
        .objects
        .objects("objects")
        .into_iter()
        .chain([tables])
    {
        let path = folder.path().join("hosting").join(name);
        fs::create_dir_all(path.parent().expect("a folder")).expect("a folder");
        fs::write(path, bytes).expect("a file");
    }
    pack(release, folder.path(), "hosting");
}

#[test]
#[ignore = "it writes the files of a new release"]
fn keep_this_release() {
    let release = kept().join(env!("CARGO_PKG_VERSION"));
    fs::create_dir_all(kept()).unwrap();
    fs::create_dir(&release).expect("what a release has kept is never written again");
    let mut server = Server::start();
    let guest = server.invite("user-1", "editor");
    let uuid = |number: u8| format!("00000000-0000-4000-8000-0000000000{number:02}");
    let [land, block, lamp, paint, new] = [1, 2, 3, 4, 5].map(uuid);
    let commands = |request: Value| request_from_json(registry(), &request).unwrap();

    let (mut link, (hash, blob)) = (connect(&guest, Tool::Script), texture(2, 7));
    link.blobs().upload(vec![(hash, blob)], |_| {}).unwrap();
    execute(&mut link, &[create_texture(hash)]);
    for request in [
        json!({"op": "CreateMaterial", "uuid": paint, "name": "Paint", "fields": {"roughness": 0.25}}),
        json!({"op": "CreateEntity", "uuid": land, "name": "Land", "components": {"Terrain": {"size": 80}}}),
        json!({"op": "Sculpt", "target": land, "brush": "raise", "radius": 3, "strength": 2, "dabs": [[1, 2]]}),
        json!({"op": "CreateEntity", "uuid": block, "name": "Stufen 灯", "components": {"Block": {"shape": "stairs", "material": paint}}}),
        json!({"op": "CreateEntity", "uuid": lamp, "name": "Lamp", "components": {"SpotLight": {}, "Spawn": {}}}),
        json!({"op": "Checkpoint", "name": "first"}),
    ] {
        execute(&mut link, &commands(request));
    }
    // Enough for a snapshot, which the steps below follow.
    execute(&mut link, &vec![create(&"x".repeat(1000), None); 2200]);
    execute(&mut link, &[Command::Undo]);
    wait_until("a snapshot", || {
        server.data().join("worlds/main/snapshot").metadata().ok()
    });
    for request in [
        json!({"op": "Reparent", "target": lamp, "parent": block}),
        json!({"op": "SetProperty", "target": block, "component": "Transform", "field": "position", "value": [1, 2, 3]}),
        json!({"op": "AddComponent", "target": lamp, "component": "SphereReflectionProbe"}),
        json!({"op": "RecaptureProbe", "target": lamp}),
        json!({"op": "RemoveComponent", "target": lamp, "component": "SpotLight"}),
        json!({"op": "RenameAsset", "asset": paint, "name": "Gloss"}),
        json!({"op": "Lock", "targets": [server.uuid("World Settings")]}),
        json!({"op": "Rename", "target": lamp, "name": "Start"}),
        json!({"op": "Undo"}),
    ] {
        execute(&mut link, &commands(request));
    }
    drop(link);
    let (level, answers) = (release.join("level.json"), answers(&server));
    server.run(&["export", level.to_str().unwrap()]).success();
    server.stop();
    pack(&release, server.scratch(), "data");
    keep_hosting(&release);

    server.restart();
    let requests = [
        json!({"op": "CreateEntity", "uuid": new, "name": "New", "parent": block, "components": {"PointLight": {"intensity": 3}}}),
        json!({"op": "Rename", "target": new, "name": "Renamed"}),
        json!({"op": "SetProperty", "target": new, "component": "Transform", "field": "position", "value": [4, 5, 6]}),
        json!({"op": "DuplicateTree", "targets": [new], "uuids": [uuid(6)]}),
        json!({"op": "Reparent", "target": uuid(6), "parent": null}),
        json!({"op": "SetMaterialProperty", "material": paint, "field": "metallic", "value": 0.5}),
        json!({"op": "Sculpt", "target": land, "brush": "smooth", "radius": 5, "strength": 0.5, "dabs": [[1, 2]]}),
        json!({"op": "DestroyTree", "targets": [lamp]}),
        json!({"op": "Undo"}),
        json!({"op": "Redo"}),
        json!({"op": "DestroyEntity", "target": uuid(99)}),
        json!({"op": "Checkpoint", "name": "second"}),
    ];
    let request =
        |(number, it)| ClientMessage::Request(Request::new(number, "", &commands(it)).unwrap());
    let queries = [
        Query::Checkpoints,
        Query::Invites,
        Query::Diff("first".into()),
        Query::History(Default::default()),
        Query::World,
    ];
    let messages = std::iter::once(ClientMessage::Subscribe(vec![block.parse().unwrap()]))
        .chain((1..).zip(requests).map(request))
        .chain(
            (1..)
                .zip(queries)
                .map(|(number, it)| ClientMessage::Query(number, it)),
        )
        .chain([ClientMessage::Query(LAST_QUERY, Query::Status)]);
    let sent = [
        hello(&server, 1),
        messages.flat_map(|it| it.encode()).collect(),
    ]
    .concat();
    fs::write(release.join("server.wire"), converse(&server, &sent).0).unwrap();
    fs::write(release.join("client.wire"), sent).unwrap();
    let after = server.json(&["status"]);
    let expected = json!({
        "invite": guest.to_link(),
        "hash_after_wire": after["hash"],
        "revision_after_wire": after["revision"],
        "answers": answers,
    });
    fs::write(release.join("expected.json"), format!("{expected:#}\n")).unwrap();
}
