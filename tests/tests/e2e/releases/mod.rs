//! What each release stored and sent, kept in `tests/releases`, still works.

mod keep;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command as Program;

use jarvig_protocol::wire::{self, FrameReader, ServerDecoder, ServerMessage, Tool};
use jarvig_protocol::{Answer, Command, Invite};
use jarvig_tests::{Server, Settings, Studio, connect, files, run};
use serde_json::Value;
use tempfile::TempDir;

use crate::data_folder::assert_refused_untouched;
use crate::raw::RawClient;
use crate::secrets::open_to_others;
use crate::support::{execute, is_waiting};

/// The number of the query that ends a kept conversation.
const LAST_QUERY: u64 = 99;
/// The kind of a reply's frame.
const REPLY: u8 = 4;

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

/// Gives a folder that has the folder `name` in it.
fn unpack(release: &Path, name: &str) -> TempDir {
    let (folder, mut tar) = (tempfile::tempdir().expect("a folder"), Program::new("tar"));
    tar.arg("-xzf").arg(release.join(format!("{name}.tar.gz")));
    run(tar.current_dir(&folder), b"").success();
    folder
}

fn serve(release: &Path, has_snapshot: bool) -> Server {
    let folder = unpack(release, "data");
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

fn assert_is_whole(server: &Server, release: &Path) {
    let expected = expected(release);
    let now = answers(server);
    assert!(includes(&now, &expected["answers"]), "{now:#}");
    let link = expected["invite"].as_str().expect("an invite");
    let port = server.invite.port;
    let mut guest = connect(
        &Invite {
            port,
            ..link.parse().expect("an invite")
        },
        Tool::Script,
    );
    assert!(execute(&mut guest, &[Command::Redo]).changed);
    assert_eq!(guest.replica().locked().count(), 1);
    server.run(&["restore", "first"]).success();
    let model = server.scratch().join("world.glb");
    server
        .run(&["export", model.to_str().expect("UTF-8")])
        .success();
}

#[test]
fn a_data_folder_opens_whole_with_its_snapshot_and_without() {
    for (release, has_snapshot) in releases().iter().flat_map(|it| [(it, true), (it, false)]) {
        assert_is_whole(&serve(release, has_snapshot), release);
    }
}

#[test]
fn a_data_folder_is_upgraded_only_by_a_start_that_works_and_keeps_its_links() {
    for release in releases() {
        let folder = unpack(&release, "data");
        let data = folder.path().join("data");
        let (before, admin) = (files(&data), read(data.join("admin.invite")));
        let upkeep = |command: &str| run(Settings::default().command(&data).arg(command), b"");
        upkeep("verify").success();
        let taken = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
        upkeep(&format!("--listen={}", taken.local_addr().unwrap())).failure(1, "cannot listen");
        assert!(files(&data) == before);
        let snapshot = data.join("worlds/main/snapshot");
        fs::write(&snapshot, "damaged").unwrap();
        assert_refused_untouched(&data, "is damaged");
        fs::write(&snapshot, &before[&snapshot]).unwrap();

        let mut server = Server::start_in(folder, "empty");
        server.restart();
        assert_eq!(read(data.join("format")), b"jarvig-data 2\n");
        assert_eq!(
            server.invite,
            server.redirect(&String::from_utf8(admin).unwrap().parse().unwrap())
        );
        assert_eq!(open_to_others(&data), [""; 0]);
        assert_is_whole(&server, &release);
        server.stop();
        assert!(read(snapshot.clone()) != before[&snapshot]);
        server.upkeep(&["verify"]).success();
    }
}

#[test]
fn a_backup_opens_whole_once_its_invites_are_resumed() {
    for release in releases() {
        // Such is a backup of format 1.
        let folder = unpack(&release, "data");
        let data = folder.path().join("data");
        let admin: Invite = String::from_utf8(read(data.join("admin.invite")))
            .unwrap()
            .parse()
            .unwrap();
        fs::remove_file(data.join("admin.invite")).unwrap();
        fs::write(data.join("worlds/main/backup"), "").unwrap();
        let server = Server::start_in(folder, "empty");
        assert!(server.invite.key == admin.key && is_waiting(&server.redirect(&admin)));
        server.run(&["invites", "--resume"]).success();
        assert_is_whole(&server, &release);
    }
}

#[test]
fn shared_hostings_tables_and_objects_open_whole() {
    let studio = Studio::start();
    for (number, release) in releases().iter().enumerate() {
        let (name, folder) = (format!("release{number}"), unpack(release, "hosting"));
        let (settings, hosting) = (studio.deployment(&name), folder.path().join("hosting"));
        let tables = fs::read_to_string(hosting.join("tables.sql")).unwrap();
        studio.postgres.sql(&name).run(&tables);
        for (path, bytes) in files(&hosting.join("objects")) {
            let key = path.strip_prefix(hosting.join("objects")).unwrap();
            studio
                .objects
                .put(&format!("{name}/{}", key.display()), &bytes);
        }
        assert_is_whole(&Server::with(settings, "empty"), release);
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

/// The editor's queue files hold requests as they were sent.
#[test]
fn a_clients_requests_do_what_they_did() {
    for release in releases() {
        let server = serve(&release, true);
        let (heard, _) = converse(&server, &read(release.join("client.wire")));
        let outcomes = |bytes: &[u8]| {
            let (mut frames, mut outcomes) = (FrameReader::default(), Vec::new());
            frames.push(bytes);
            while let Some(frame) = frames.next(usize::MAX).unwrap() {
                if frame.kind == REPLY {
                    let (_, answer): (u64, Answer) = wire::decode(frame.body).unwrap();
                    outcomes.push(answer.map(|it| it.revision).map_err(|it| it.kind));
                }
            }
            outcomes
        };
        assert!(!outcomes(&heard).is_empty());
        assert_eq!(
            outcomes(&heard),
            outcomes(&read(release.join("server.wire")))
        );
        assert_eq!(
            server.json(&["status"])["hash"],
            expected(&release)["hash_after_wire"]
        );
    }
}
