//! One suite for both places that worlds are kept in.

use std::fs;

use jarvig_link::LinkError;
use jarvig_protocol::wire::{ClientMessage, CloseCode, LobbyHello, LobbyReply, LobbyRequest, Tool};
use jarvig_protocol::{Command, Invite, Token, wire};
use jarvig_tests::{
    Server, Settings, Studio, connect, create_texture, noise, run, texture, wait_until,
};
use serde_json::{Value, json};

use super::{new_world, record, upkeep};
use crate::raw::{RawClient, hello};
use crate::support::{create, execute, refusal_of};

type Case = fn(Settings);

const SUITE: [(&str, Case); 12] = [
    ("kills", all_that_was_acknowledged_outlasts_a_kill),
    (
        "large",
        a_step_of_several_rows_is_stored_snapshotted_and_undone,
    ),
    ("worlds", worlds_are_apart_and_invites_are_to_one),
    ("idle", an_idle_world_is_unloaded_and_no_stranger_loads_it),
    ("names", no_name_reaches_outside),
    ("backups", a_backup_holds_the_worlds_that_its_taker_may_see),
    ("collection", a_collection_spares_all_that_history_names),
    (
        "lives",
        upkeep::worlds_are_copied_renamed_deleted_and_brought_back,
    ),
    (
        "quota",
        upkeep::a_world_at_its_quota_stops_no_other_and_no_revocation,
    ),
    (
        "rotation",
        upkeep::the_admins_token_and_the_key_are_replaced,
    ),
    ("repair", upkeep::a_damaged_row_is_found_and_repaired),
    ("watching", metrics_health_and_the_log_are_for_programs),
];

#[test]
fn the_suite_passes_on_sqlite() {
    for (name, case) in SUITE {
        eprintln!("case {name}");
        case(Settings::default());
    }
}

#[test]
fn the_suite_passes_on_postgresql() {
    let studio = Studio::start();
    for (name, case) in SUITE {
        eprintln!("case {name}");
        case(studio.deployment(name));
    }
}

/// Kills the server. In shared hosting, its successor has nothing of its disk but its id.
fn crash(server: &mut Server) {
    server.process.kill();
    if server.settings.is_shared() {
        fs::remove_dir_all(server.data().join("worlds")).expect("it has a cache");
    }
    server.restart();
}

fn all_that_was_acknowledged_outlasts_a_kill(settings: Settings) {
    let mut server = Server::with(settings, "bootstrap");
    let (guest, (hash, blob)) = (server.invite("user-1", "editor"), texture(1700, 1));
    let mut link = connect(&guest, Tool::Script);
    let uploaded = link.blobs().upload(vec![(hash, blob.clone())], |_| {});
    uploaded.expect("the upload works");
    execute(&mut link, &[create_texture(hash)]);
    server.run(&["checkpoint", "textured"]).success();
    let textured = server.json(&["status"])["hash"].take();
    let lamp = execute(&mut link, &[create("Lamp", None)]).created[0];
    let before = record(&server, "main");

    crash(&mut server);
    assert_eq!(record(&server, "main"), before);
    assert!(*link.blobs().fetch(hash).expect("the blob") == *blob);
    let steps = server.json(&["history", "--entity", &lamp.to_string()]);
    assert_eq!(steps[0]["author"], "user-1");
    assert!(execute(&mut link, &[Command::Undo]).changed);
    assert_eq!(server.json(&["status"])["hash"], textured);
}

fn a_step_of_several_rows_is_stored_snapshotted_and_undone(settings: Settings) {
    let mut server = Server::with(settings, "empty");
    let (mut link, empty) = (server.link(), server.json(&["status"])["hash"].take());
    let many: Vec<_> = (0..17_000)
        .map(|it| create(&noise(1000, it), None))
        .collect();
    let answer = link.execute_large("", &many).expect("the server is there");
    answer.expect("the request is good");
    execute(&mut link, &[create("After", None)]);
    let full = link.status().expect("an answer").hash;
    wait_until("a snapshot", || {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let backup = jarvig_backup::BackupFolder::new(&folder.path().join("data"));
        let backup = backup
            .expect("a place")
            .fill(link.blobs(), |_, _| std::ops::ControlFlow::Continue(()));
        assert!(backup.expect("a backup").warnings.is_empty());
        folder
            .path()
            .join("data/worlds/main/snapshot")
            .metadata()
            .ok()
    });

    crash(&mut server);
    assert_eq!(link.status().expect("an answer").hash, full);
    for _ in 0..2 {
        assert!(execute(&mut link, &[Command::Undo]).changed);
    }
    assert_eq!(server.json(&["status"])["hash"], empty);
}

fn worlds_are_apart_and_invites_are_to_one(settings: Settings) {
    let mut server = Server::with(settings, "empty");
    let made = server.json(&["world", "create", "attic", "--template", "bootstrap"]);
    assert_eq!(made, json!({"ok": true, "name": "attic"}));
    (server.run(&["world", "create", "attic"])).failure(1, "there is a world named \"attic\"");
    let invited = server.run(&["invite", "user-1", "--role", "admin", "--world", "attic"]);
    let guest: Invite = invited.success().stdout.parse().expect("a link");
    execute(&mut connect(&guest, Tool::Script), &[create("Lamp", None)]);

    crash(&mut server);
    let count = |world| server.json(&["-w", world, "status"])["entity_count"].take();
    assert_eq!([count("attic"), count("main")], [8, 1]);
    let address = server.invite.address();
    let listed = json!([{"name": "attic", "server": address}, {"name": "main", "server": address}]);
    assert_eq!(server.json(&["world", "list"]), listed);
    for world in ["main", "absent"] {
        let world = world.into();
        let astray = Invite {
            world,
            ..guest.clone()
        };
        assert_eq!(refusal_of(&astray), Some(LinkError::BadToken));
    }
    for command in [&["list"][..], &["create", "cellar"]] {
        let finished = server.run(&[&["-s", &guest.to_link(), "world"], command].concat());
        finished.failure(1, "only the server's own invite");
    }
}

fn an_idle_world_is_unloaded_and_no_stranger_loads_it(settings: Settings) {
    let mut server = Server::with(
        settings.flags("--unload-after 0 --metrics 127.0.0.1:0"),
        "empty",
    );
    let mut resident = connect(&new_world(&server, "attic"), Tool::Editor);
    let guest = server.invite("user-1", "editor");
    let await_unload = || {
        wait_until("an unload", || {
            (server.metric("worlds_loaded") == 1.0).then_some(())
        });
    };
    await_unload();
    assert_eq!(server.json(&["world", "list"])[1]["server"], Value::Null);

    let (loads, token) = (server.metric("world_loads_total"), Token::random());
    let stranger = Invite {
        token,
        ..guest.clone()
    };
    assert_eq!(refusal_of(&stranger), Some(LinkError::BadToken));
    assert_eq!(server.metric("world_loads_total"), loads);
    for revision in 2..5 {
        let outcome = execute(&mut connect(&guest, Tool::Script), &[create("Lamp", None)]);
        assert_eq!(outcome.revision, revision);
        await_unload();
    }
    assert_eq!(server.metric("world_loads_total"), loads + 3.0);

    // The list of who may come in must not outlive the load that changes it.
    let keeper = server.link();
    let latecomer = server.invite("user-2", "viewer");
    resident.status().expect("its world has stayed");
    server.process.kill();
    drop((resident, keeper));
    crash(&mut server);
    assert_eq!(refusal_of(&latecomer), None);
}

fn no_name_reaches_outside(settings: Settings) {
    let mut server = Server::with(settings, "empty");
    let other = Server::start();
    let outside = other.data().join("worlds/main").display().to_string();
    let new = server.scratch().join("new").display().to_string();
    server
        .run(&["world", "create", "../x"])
        .failure(1, "only a-z");
    let runtime = tokio::runtime::Runtime::new().expect("a runtime");
    for name in [
        "",
        ".",
        "..",
        "../../new",
        "../worlds/main",
        "main/",
        "main.new",
        "MAIN",
        "a\0",
        &outside,
        &new,
    ] {
        server.invite.world = name.into();
        let request = LobbyRequest::CreateWorld {
            name: name.into(),
            template: None,
        };
        let token = server.invite.token.clone();
        runtime.block_on(async {
            let mut client = RawClient::connect(&server).await;
            client.write(&hello(&server, 1)).await;
            assert_eq!(
                client.farewell().await.0,
                CloseCode::UnknownWorld as u64,
                "{name}"
            );

            let mut client = RawClient::connect(&server).await;
            client
                .write(&ClientMessage::LobbyHello(LobbyHello { token, request }).encode())
                .await;
            let mut frames = wire::FrameReader::default();
            frames.push(&client.next_bytes().await.expect("an answer"));
            let frame = frames.next(4096).ok().flatten().expect("a frame");
            let Ok(Some(LobbyReply(Err(refusal)))) = LobbyReply::decode(frame) else {
                panic!("{name} is not refused");
            };
            assert!(refusal.message.contains("a world's name"), "{refusal}");
        });
    }
    assert_eq!(
        server.json(&["world", "list"]).as_array().map(Vec::len),
        Some(1)
    );
    assert!(!server.scratch().join("new").exists());
}

fn a_backup_holds_the_worlds_that_its_taker_may_see(settings: Settings) {
    let server = Server::with(settings, "bootstrap");
    let attic = new_world(&server, "attic");
    execute(&mut connect(&attic, Tool::Script), &[create("Lamp", None)]);
    let invited = server.run(&["-w", "attic", "invite", "user-1", "--role", "admin"]);
    new_world(&server, "unvisited");
    let restore = |link: &str| {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let data = folder.path().join("data").display().to_string();
        let report = server.json(&["-s", link, "backup", &data]);
        (
            Server::start_in(folder, "empty"),
            report["warnings"].to_string(),
        )
    };

    let (all, warnings) = restore(&server.invite.to_link());
    assert_eq!((all.invite.key, &*warnings), (server.invite.key, "[]"));
    for world in ["main", "attic", "unvisited"] {
        all.run(&["-w", world, "invites", "--resume"]).success();
        assert_eq!(record(&all, world), record(&server, world));
    }
    let (one, warnings) = restore(invited.success().stdout.trim());
    assert!(one.invite.key != server.invite.key && warnings.contains("this world alone"));
    assert_eq!(
        one.json(&["world", "list"]).as_array().map(Vec::len),
        Some(1)
    );
    one.run(&["invites", "--resume"]).success();
    assert_eq!(record(&one, &one.invite.world), record(&server, "attic"));
}

fn a_collection_spares_all_that_history_names(settings: Settings) {
    let mut server = Server::with(settings, "empty");
    let (mut link, blobs) = (server.link(), [1, 2, 3].map(|shade| texture(8, shade)));
    (link.blobs().upload(blobs.to_vec(), |_| {})).expect("the upload works");
    let [used, undone, unnamed] = blobs.each_ref().map(|(hash, _)| *hash);
    for command in [create_texture(used), create_texture(undone), Command::Undo] {
        execute(&mut link, &[command]);
    }
    let collect = |server: &Server, flags: &[&str]| {
        run(
            server
                .settings
                .command(&server.data())
                .arg("collect")
                .args(flags),
            b"",
        )
    };
    let while_in_use = collect(&server, &["--older-than", "0"]);
    assert!((while_in_use.stdout + &while_in_use.stderr).contains("in use"));

    server.stop();
    assert_eq!(
        collect(&server, &[]).success().stdout,
        "main: removed 0 files of 0 bytes\n"
    );
    let report = format!("main: removed 1 file of {} bytes\n", blobs[2].1.len());
    assert_eq!(
        collect(&server, &["--older-than", "0"]).success().stdout,
        report
    );
    crash(&mut server);
    assert!(execute(&mut link, &[Command::Redo]).changed);
    let is_there = [used, undone, unnamed].map(|it| link.blobs().fetch(it).is_ok());
    assert_eq!(is_there, [true, true, false]);
    let answer = link.execute("", &[create_texture(unnamed)]);
    assert!(answer.expect("the server is there").is_err());
    (link.blobs().upload(blobs.to_vec(), |_| {})).expect("the upload works");
    execute(&mut link, &[create_texture(unnamed)]);
}

fn metrics_health_and_the_log_are_for_programs(settings: Settings) {
    let server = Server::with(
        settings.flags("--metrics 127.0.0.1:0 --log-format json"),
        "empty",
    );
    let mut link = server.link();
    execute(&mut link, &[create("Lamp", None)]);
    let counts = [
        "connections",
        "worlds_loaded",
        "commit_seconds_count",
        "failed_commits_total",
    ];
    assert_eq!(counts.map(|it| server.metric(it)), [1.0, 1.0, 1.0, 0.0]);
    assert_eq!(server.get("/healthz"), (200, "ok\n".into()));
    assert_eq!(server.get("/").0, 404);
    let log = server.log();
    let mut lines = log
        .lines()
        .map(|it| it.parse::<Value>().expect("a line of JSON"));
    assert!(
        lines.any(|it| it["message"] == "loaded" && it["world"] == "main"),
        "{log}"
    );
}
