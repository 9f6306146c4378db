//! No acknowledged edit is lost, and none happens twice.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command as Program, Stdio};
use std::time::Duration;

use jarvig_link::Event;
use jarvig_protocol::{Command, EntityUuid, ErrorKind};
use jarvig_tests::{Process, Server, run, wait_until};
use serde_json::{Value, json};

use crate::support::{create, execute, move_to, named};

fn random_below(limit: u64) -> u64 {
    u64::from(EntityUuid::random().to_bytes()[0]) * limit / 256
}

/// Each request makes a pair, so half of one would show. Long names fill the journal, so that
/// kills also fall on checkpoints and on snapshots being written.
#[test]
fn after_a_kill_at_any_moment_every_acknowledged_edit_is_there_and_no_half_of_one() {
    let mut server = Server::with_template("empty");
    let (mut acknowledged, mut requests) = (Vec::new(), 0);
    for _ in 0..25 {
        let mut link = server.link();
        let mut answers_before_kill = 1 + random_below(300);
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
        std::thread::sleep(Duration::from_micros(random_below(3000)));
        server.process.kill();
        // What was on its way counts as well, and so does what an update showed.
        while let Some(event) = link.wait(Duration::from_millis(20)) {
            if let Event::Answered(_, answer) = event {
                acknowledged.extend(answer.unwrap().created);
            }
        }
        let shown: Vec<_> = link.replica().rows().map(|row| row.uuid).collect();
        std::thread::spawn(move || drop(link));

        server.restart();
        let link = server.link();
        let is_lost = |uuid: &&EntityUuid| link.replica().row(**uuid).is_none();
        assert_eq!(acknowledged.iter().chain(&shown).find(is_lost), None);
        let names: BTreeSet<_> = link.replica().rows().map(|row| &row.name).collect();
        assert_eq!(link.replica().entity_count(), 2 * names.len() - 1);
    }
    assert!(server.data().join("worlds/main/snapshot").exists());
}

#[test]
fn a_script_rides_out_kills_and_each_request_lands_once() {
    const REQUESTS: usize = 600;
    let mut server = Server::start();
    let request = json!({"op": "DuplicateEntity", "target": server.uuid("Near Triangle")});
    let mut script = Process::spawn(
        server
            .jarvig()
            .arg("do")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped()),
    );
    let mut input = script.0.stdin.take().unwrap();
    let mut results = BufReader::new(script.0.stdout.take().unwrap()).lines();
    let mut copies = BTreeSet::new();
    for _ in 0..6 {
        input
            .write_all(format!("{request}\n").repeat(REQUESTS / 6).as_bytes())
            .unwrap();
        for index in 0..REQUESTS / 6 {
            let result: Value = results.next().unwrap().unwrap().parse().unwrap();
            copies.insert(result["created"][0].as_str().unwrap().to_owned());
            if index == 0 {
                server.restart();
            }
        }
    }
    drop(input);
    assert!(script.0.wait().unwrap().success());
    assert_eq!(copies.len(), REQUESTS);
    assert_eq!(server.json(&["status"])["entity_count"], 7 + REQUESTS);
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
fn a_disk_that_takes_no_more_refuses_edits_keeps_serving_and_recovers() {
    let mut server = Server::start();
    let limit_files = |size: &str| {
        let pid = server.process.0.id().to_string();
        run(
            Program::new("prlimit").args(["--pid", &pid, &format!("--fsize={size}:")]),
            b"",
        )
        .success();
    };
    let mut link = server.link();
    let before = link.status().unwrap().hash;
    limit_files("1");
    let refusal = link
        .execute("", &[create("Lost", None)])
        .unwrap()
        .unwrap_err();
    assert_eq!(refusal.kind, ErrorKind::Storage);
    assert_eq!(server.link().status().unwrap().hash, before);

    limit_files("unlimited");
    assert_eq!(execute(&mut link, &[create("Kept", None)]).revision, 2);
    server.restart();
    let outline = server.json(&["outline"]).to_string();
    assert!(outline.contains("Kept") && !outline.contains("Lost"));
}
