//! What each release stored and sent, kept in `tests/releases`, still works.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command as Program;

use jarvig_link::Event;
use jarvig_link::sans_io::{Conversation, Identity, Moment};
use jarvig_protocol::components::registry;
use jarvig_protocol::json::request_from_json;
use jarvig_protocol::wire::{ClientMessage, Query, Request, ServerDecoder, ServerMessage, Tool};
use jarvig_protocol::{Command, Invite};
use jarvig_tests::{Server, connect, create_texture, run, texture, wait_until};
use serde_json::{Value, json};

use crate::raw::{RawClient, hello};
use crate::support::{create, execute};

/// The number of the query that ends a kept conversation.
const LAST_QUERY: u64 = 99;

fn releases() -> Vec<PathBuf> {
    let folders = fs::read_dir(kept()).expect("the folder of releases");
    let folders: Vec<_> = folders.flatten().map(|it| it.path()).collect();
    assert!(!folders.is_empty());
    folders
}

fn kept() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("releases")
}

fn read(path: PathBuf) -> Vec<u8> {
    fs::read(path).expect("a kept file")
}

fn expected(release: &Path) -> Value {
    serde_json::from_slice(&read(release.join("expected.json"))).expect("JSON")
}

fn serve(release: &Path, has_snapshot: bool) -> Server {
    let (folder, mut tar) = (tempfile::tempdir().expect("a folder"), Program::new("tar"));
    tar.arg("-xzf").arg(release.join("data.tar.gz"));
    run(tar.current_dir(&folder), b"").success();
    if !has_snapshot {
        fs::remove_file(folder.path().join("data/worlds/main/snapshot")).expect("a snapshot");
    }
    Server::start_in(folder, "empty")
}

/// Later versions may add keys to JSON, and change none.
fn includes(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            (then.iter()).all(|(key, then)| now.get(key).is_some_and(|now| includes(now, then)))
        }
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| includes(now, then))
        }
        _ => now == then,
    }
}

fn answers(server: &Server) -> Value {
    let commands = [
        "status",
        "outline",
        "assets",
        "history",
        "checkpoint",
        "invites",
    ];
    Value::from_iter(commands.map(|it| (it, server.json(&[it]))))
}

/// Sends a client's bytes, and gives the server's and its messages.
fn converse(server: &Server, bytes: &[u8]) -> (Vec<u8>, Vec<ServerMessage>) {
    let runtime = tokio::runtime::Runtime::new().expect("a runtime");
    runtime.block_on(async {
        let (mut client, mut heard) = (RawClient::connect(server).await, Vec::new());
        client.write(bytes).await;
        loop {
            heard.extend(client.next_bytes().await.expect("the server goes on"));
            let messages = decode(&heard);
            if let Some(ServerMessage::QueryResult(LAST_QUERY, _)) = messages.last() {
                return (heard, messages);
            }
        }
    })
}

fn decode(bytes: &[u8]) -> Vec<ServerMessage> {
    let mut decoder = ServerDecoder::default();
    decoder.push(bytes);
    std::iter::from_fn(|| decoder.next_message().expect("a message")).collect()
}

#[test]
fn a_data_folder_opens_whole_with_its_snapshot_and_without() {
    for (release, has_snapshot) in releases().iter().flat_map(|it| [(it, true), (it, false)]) {
        let (server, expected) = (serve(release, has_snapshot), expected(release));
        let now = answers(&server);
        assert!(includes(&now, &expected["answers"]), "{now:#}");
        let link = expected["invite"].as_str().unwrap();
        let port = server.invite.port;
        let mut guest = connect(
            &Invite {
                port,
                ..link.parse().unwrap()
            },
            Tool::Script,
        );
        assert!(execute(&mut guest, &[Command::Redo]).changed);
        assert_eq!(guest.replica().locked().count(), 1);
        server.run(&["restore", "first"]).success();
        let model = server.scratch().join("world.glb");
        server.run(&["export", model.to_str().unwrap()]).success();
    }
}

#[test]
fn level_text_loads_to_the_same_hash() {
    for release in releases() {
        let (server, level) = (Server::with_template("empty"), release.join("level.json"));
        server.run(&["load", level.to_str().unwrap()]).success();
        let hash = &expected(&release)["answers"]["status"]["hash"];
        assert_eq!(server.json(&["status"])["hash"], *hash);
    }
}

#[test]
fn a_clients_bytes_do_what_they_did() {
    for release in releases() {
        let server = serve(&release, true);
        let (_, messages) = converse(&server, &read(release.join("client.wire")));
        let outcomes = |messages: Vec<ServerMessage>| -> Vec<_> {
            let outcome = |message| match message {
                ServerMessage::Reply(_, it) => Some(it.map(|it| it.revision).map_err(|it| it.kind)),
                ServerMessage::QueryResult(_, it) => Some(it.map(|_| 0).map_err(|it| it.kind)),
                _ => None,
            };
            let mut outcomes: Vec<_> = messages.into_iter().filter_map(outcome).collect();
            outcomes.sort_by_key(|it| it.ok());
            outcomes
        };
        assert_eq!(
            outcomes(messages),
            outcomes(decode(&read(release.join("server.wire"))))
        );
        assert_eq!(
            server.json(&["status"])["hash"],
            expected(&release)["hash_after_wire"]
        );
    }
}

#[test]
fn a_servers_bytes_make_a_replica_that_matches_its_hashes() {
    for release in releases() {
        let (link, tool) = ([1; 16], Tool::Script);
        let mut conversation = Conversation::new(Identity { link, tool }, None);
        conversation.connect(Identity { link, tool });
        // This link has asked for nothing.
        let is_news = |it: &ServerMessage| !matches!(it, ServerMessage::Reply(..));
        for message in decode(&read(release.join("server.wire")))
            .into_iter()
            .filter(is_news)
        {
            conversation.receive(
                message,
                Moment {
                    steady: std::time::Instant::now(),
                    wall: 0,
                },
            );
        }
        while let Some(event) = conversation.poll() {
            assert!(
                !matches!(event, Event::Fault(_) | Event::Disconnected(_)),
                "{event:?}"
            );
        }
        let (replica, expected) = (&conversation.replica, expected(&release));
        assert_eq!(replica.revision(), expected["revision_after_wire"]);
        assert!(replica.rows().any(|it| &*it.name == "Renamed"));
        assert_eq!(replica.snapshot().terrains().count(), 1);
    }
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
    let mut tar = Program::new("tar");
    tar.args([
        "--owner=0",
        "--group=0",
        "--numeric-owner",
        "--exclude=index.sqlite*",
        "-czf",
    ]);
    tar.arg(release.join("data.tar.gz")).arg("data");
    run(tar.current_dir(server.scratch()), b"").success();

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
