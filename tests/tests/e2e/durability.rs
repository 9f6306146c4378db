//! No acknowledged edit is lost, and none happens twice.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::{Duration, Instant};

use jarvig_link::Event;
use jarvig_protocol::{Command, EntityUuid};
use jarvig_tests::{Process, Server, wait_until};
use serde_json::{Value, json};

use crate::support::{create, execute, move_to, named};

/// Each request makes a pair, so half of one would show. Long names fill the journal, so that
/// kills also fall on checkpoints and on snapshots being written.
#[test]
fn after_a_kill_at_any_moment_every_acknowledged_edit_is_there_and_no_half_of_one() {
    let mut server = Server::with_template("empty");
    let (mut link, mut acknowledged, mut requests) = (server.link(), Vec::new(), 0);
    let snapshot = server.data().join("worlds/main/snapshot");
    let mut kills_with_a_snapshot = 0;
    while kills_with_a_snapshot < 3 {
        assert!(requests < 20_000, "no snapshot was stored");
        let mut answers_before_kill = fastrand::u32(1..400);
        while answers_before_kill > 0 {
            while link.pending() < 40 {
                requests += 1;
                let name = format!("{requests:01000}");
                link.request("", &[create(&name, None), create(&name, None)])
                    .unwrap();
            }
            if let Some(Event::Answered(_, answer)) = link.wait(Duration::from_secs(1)) {
                acknowledged.extend(answer.unwrap().created);
                answers_before_kill -= 1;
            }
        }
        std::thread::sleep(Duration::from_micros(fastrand::u64(..3000)));
        server.process.kill();
        kills_with_a_snapshot += u32::from(snapshot.exists());
        // What was on its way counts as well, and so does what an update showed.
        while let Some(event) = link.wait(Duration::from_millis(20)) {
            if let Event::Answered(_, answer) = event {
                acknowledged.extend(answer.unwrap().created);
            }
        }
        let shown: Vec<_> = link.replica().rows().map(|row| row.uuid).collect();
        std::thread::spawn(move || drop(link));

        server.restart();
        link = server.link();
        let is_lost = |uuid: &&EntityUuid| link.replica().row(**uuid).is_none();
        assert_eq!(acknowledged.iter().chain(&shown).find(is_lost), None);
        let names: BTreeSet<_> = link.replica().rows().map(|row| &row.name).collect();
        assert_eq!(link.replica().entity_count(), 2 * names.len() - 1);
    }
}

/// Each kill comes at a random point of a burst: before its commit, within it, or after it.
#[test]
fn a_hundred_kills_during_a_stream_of_duplicates_leave_one_copy_per_request() {
    const KILLS: usize = 100;
    const BURST: usize = 5;
    let mut server = Server::start();
    let request = json!({"op": "DuplicateEntity", "target": server.uuid("Near Triangle")});
    let mut jarvig = server.jarvig();
    jarvig.arg("do").stdin(Stdio::piped());
    let mut script = Process::spawn(jarvig.stdout(Stdio::piped()));
    let mut input = script.0.stdin.take().unwrap();
    let mut results = BufReader::new(script.0.stdout.take().unwrap()).lines();
    let mut send = move |count| write!(input, "{}", format!("{request}\n").repeat(count)).unwrap();
    let mut copies = BTreeSet::new();
    let mut receive = |count| {
        for line in results.by_ref().take(count) {
            let result: Value = line.unwrap().parse().unwrap();
            copies.insert(result["created"][0].as_str().unwrap().to_owned());
        }
    };
    for _ in 0..KILLS {
        let start = Instant::now();
        send(BURST);
        receive(BURST);
        let round_trip = start.elapsed();
        send(BURST);
        std::thread::sleep(round_trip.mul_f64(fastrand::f64()));
        server.restart();
        send(1);
        receive(BURST + 1);
    }
    drop(send);
    assert!(script.0.wait().unwrap().success());

    let (link, requests) = (server.link(), KILLS * (2 * BURST + 1));
    assert_eq!(copies.len(), requests);
    assert_eq!(link.replica().entity_count(), 7 + requests);
    assert_eq!(link.replica().revision(), 1 + requests as u64);
    let is_lost = |uuid: &&String| link.replica().row(uuid.parse().unwrap()).is_none();
    assert_eq!(copies.iter().find(is_lost), None);
}

#[test]
fn a_restart_keeps_the_invite_the_hash_the_counters_and_the_order() {
    let mut server = Server::start();
    let mut link = server.link();
    let (near, probe) = (
        named(&link, "Near Triangle"),
        named(&link, "Reflection Probe"),
    );
    let (target, before) = (named(&link, "Warm Spot Light"), Some(near));
    execute(
        &mut link,
        &[Command::Reparent {
            target,
            parent: None,
            before,
        }],
    );
    execute(
        &mut link,
        &[
            create("Child", Some(near)),
            Command::RecaptureProbe { target: probe },
        ],
    );
    let state = |server: &Server| {
        let mut status = server.json(&["status"]);
        status["users"].take();
        let recaptures = server.json(&["snapshot"])["probes"][0]["recaptures"].take();
        (
            server.invite.to_link(),
            status,
            server.json(&["outline"]),
            recaptures,
        )
    };
    let from_memory = state(&server);
    server.restart();
    assert_eq!(state(&server), from_memory);

    // Enough to have a snapshot stored, and one more step for the journal after it.
    let bulk = execute(&mut link, &vec![create(&"x".repeat(1000), None); 5000]).created;
    wait_until("a snapshot", || {
        server.data().join("worlds/main/snapshot").metadata().ok()
    });
    execute(
        &mut link,
        &[
            Command::DestroyTree { targets: bulk },
            move_to(near, [1.0; 3]),
        ],
    );
    let from_memory = state(&server);
    server.restart();
    assert_eq!(state(&server), from_memory);

    server.process.signal("TERM");
    assert!(server.process.0.wait().unwrap().success());
    std::fs::remove_file(server.data().join("worlds/main/snapshot")).unwrap();
    server.restart();
    assert_eq!(state(&server), from_memory);
}

/// A limit on file size fails writes as a full disk does, and needs no mount.
#[cfg(target_os = "linux")]
#[test]
fn a_disk_that_takes_no_more_refuses_changes_keeps_serving_and_recovers() {
    use jarvig_link::{Link, LinkError};
    use jarvig_protocol::ErrorKind;
    use jarvig_tests::{create_texture, run, texture};

    let limit_files = |server: &Server, size: &str| {
        let (pid, limit) = (
            server.process.0.id().to_string(),
            format!("--fsize={size}:"),
        );
        let mut prlimit = std::process::Command::new("prlimit");
        run(prlimit.args(["--pid", &pid, &limit]), b"").success();
    };
    let mut server = Server::with(
        jarvig_tests::Settings::default().flags("--metrics 127.0.0.1:0"),
        "bootstrap",
    );
    let mut link = server.link();
    let first = link.status().unwrap().hash;
    execute(&mut link, &[create("Undone", None)]);
    let second = link.status().unwrap().hash;
    let assert_refuses_and_serves = |server: &Server, link: &mut Link| {
        let name = "Lost".into();
        for command in [
            create("Lost", None),
            Command::Undo,
            Command::Checkpoint { name },
        ] {
            let refusal = link.execute("", &[command]).unwrap().unwrap_err();
            assert_eq!(refusal.kind, ErrorKind::Storage);
        }
        for side in [1, 1024] {
            let upload = link.blobs().upload(vec![texture(side, 1)], drop);
            assert!(matches!(upload, Err(LinkError::Refused(it)) if it.kind == ErrorKind::Storage));
        }
        server
            .run(&["invite", "user-1", "--role", "viewer"])
            .failure(1, "Storage");
        assert_eq!(server.link().status().unwrap().hash, second);
        assert_eq!(server.json(&["history"])[0]["revision"], 2);
        assert_eq!(server.get("/healthz").0, 503);
        let folder = tempfile::tempdir().unwrap();
        server.json(&["backup", folder.path().join("data").to_str().unwrap()]);
        let copy = Server::start_in(folder, "empty");
        assert_eq!(copy.link().status().unwrap().hash, second);
    };
    limit_files(&server, "1");
    assert_refuses_and_serves(&server, &mut link);
    server.restart_under(&["prlimit", "--fsize=1:"]);
    assert_refuses_and_serves(&server, &mut link);
    let blobs = server.data().join("worlds/main/blobs").read_dir().unwrap();
    assert!(blobs.flatten().all(|blob| blob.file_name().len() == 64));

    limit_files(&server, "unlimited");
    assert_eq!(server.get("/healthz").0, 200);
    assert_eq!(execute(&mut link, &[Command::Undo]).revision, 3);
    assert_eq!(link.status().unwrap().hash, first);
    let (hash, bytes) = texture(1024, 1);
    link.blobs().upload(vec![(hash, bytes)], drop).unwrap();
    execute(&mut link, &[create("Kept", None), create_texture(hash)]);
    server.restart();
    let outline = server.json(&["outline"]).to_string();
    assert!(outline.contains("Kept") && !outline.contains("Lost"));
    assert_eq!(server.json(&["checkpoint"]), json!([]));
    assert_eq!(server.json(&["invites"]), json!([]));
}
