//! Undo, history and checkpoints through the command line, and over a journal on disk.

use std::fs;

use jarvig_link::Link;
use jarvig_protocol::history::HistoryFilter;
use jarvig_protocol::wire::{Query, QueryResult};
use jarvig_protocol::{Command, EntityUuid};
use jarvig_tests::{Server, run, wait_until};
use serde_json::{Value, json};

use crate::support::{create, execute, move_to, named, poll_until};

const INDEX: &str = "worlds/main/index.sqlite";

fn invite(server: &Server, name: &str) -> String {
    let link = server
        .run(&["invite", name, "--role", "editor"])
        .success()
        .stdout;
    link.trim().to_owned()
}

fn request_as(server: &Server, link: &str, request: &Value) -> Value {
    let finished = run(
        server.jarvig().args(["-s", link, "do"]),
        request.to_string().as_bytes(),
    );
    finished.success().json_lines().remove(0)
}

fn revisions(link: &mut Link, entity: EntityUuid) -> Vec<u64> {
    let filter = HistoryFilter {
        entity: Some(entity),
        ..HistoryFilter::default()
    };
    match link.read(Query::History(filter)) {
        Ok(QueryResult::History(steps)) => steps.iter().map(|step| step.revision).collect(),
        other => panic!("{other:?}"),
    }
}

#[test]
fn each_users_undo_survives_a_kill_and_names_who_is_in_its_way() {
    let mut server = Server::start();
    let (one, two) = (invite(&server, "user-1"), invite(&server, "user-2"));
    let (lamp, first_hash) = (
        server.uuid("Blue Point Light"),
        server.json(&["status"])["hash"].take(),
    );
    let set = |value| json!({"op": "SetProperty", "target": lamp, "component": "PointLight", "field": "range", "value": value});
    let undo = json!({"op": "Undo"});
    request_as(
        &server,
        &one,
        &json!({"op": "DestroyEntity", "target": server.uuid("Far Triangle")}),
    );
    let blocked_step = request_as(&server, &one, &set(1))["revision"].take();
    request_as(&server, &two, &set(2));
    server.restart();

    let blocked = request_as(&server, &one, &undo);
    assert!(
        blocked["changed"] == false && blocked["warnings"].to_string().contains("user-2"),
        "{blocked}"
    );
    server.restart();
    assert_eq!(
        request_as(&server, &one, &undo)["created"][0],
        server.uuid("Far Triangle")
    );
    request_as(&server, &two, &undo);
    request_as(
        &server,
        &two,
        &json!({"op": "Revert", "revision": blocked_step}),
    );
    assert_eq!(server.json(&["status"])["hash"], first_hash);

    let steps = server.json(&["history", "--entity", &lamp, "--author", "user-2"]);
    let labels: Vec<_> = steps
        .as_array()
        .unwrap()
        .iter()
        .map(|step| &step["label"])
        .collect();
    let label = "Set range of Blue Point Light";
    assert_eq!(
        json!(labels),
        json!([format!("Revert 3: {label}"), format!("Undo {label}"), label])
    );
    assert_eq!(
        (&steps[0]["revision"], &steps[0]["author"]),
        (&json!(7), &json!("user-2"))
    );
    assert!(steps[0]["time"].as_str().unwrap().ends_with('Z'));
}

#[test]
fn a_checkpoint_is_compared_and_restored_by_entity_or_whole() {
    let mut server = Server::start();
    let (near, hash) = (
        server.uuid("Near Triangle"),
        server.json(&["status"])["hash"].take(),
    );
    server.run(&["checkpoint", "before lunch"]).success();
    server.request(
        &json!([{"op": "DestroyEntity", "target": near}, {"op": "CreateEntity", "name": "New"}]),
    );
    server.restart();
    assert_eq!(server.json(&["checkpoint"])[0]["name"], "before lunch");
    let changes = || {
        let diff = server.json(&["diff", "before lunch"])["entities"].take();
        diff.as_array()
            .unwrap()
            .iter()
            .map(|it| json!([it["name"], it["change"]]))
            .collect::<Value>()
    };
    assert_eq!(
        changes(),
        json!([["Near Triangle", "removed"], ["New", "added"]])
    );

    server
        .run(&["restore", "before lunch", "--entity", &near])
        .success();
    assert_eq!(changes(), json!([["New", "added"]]));
    assert_eq!(server.json(&["restore", "before lunch"])["changed"], true);
    assert_eq!(server.json(&["status"])["hash"], hash);
    server.request(&json!({"op": "Undo"}));
    assert_eq!(changes(), json!([["New", "added"]]));

    server
        .run(&["checkpoint", "before lunch"])
        .failure(1, "exists");
    server
        .run(&["restore", "after lunch"])
        .failure(1, "no checkpoint \"after lunch\"");
    server
        .run(&["diff", "after lunch"])
        .failure(1, "no checkpoint \"after lunch\"");
}

/// The steps share batches, one of them takes several rows, and a snapshot lies between.
#[test]
fn a_long_history_is_listed_whole_and_undone_to_the_first_hash() {
    const MOVES: usize = 1200;
    let mut server = Server::start();
    let mut link = server.link();
    let (near, hash) = (named(&link, "Near Triangle"), link.status().unwrap().hash);
    for x in 0..MOVES {
        link.request("", &[move_to(near, [x as f64; 3])]).unwrap();
        if x == MOVES / 2 {
            link.request("", &vec![create(&"x".repeat(1000), None); 17_000])
                .unwrap();
        }
    }
    poll_until(&mut link, "the answers", |link| link.pending() == 0);
    wait_until("a snapshot", || {
        server.data().join("worlds/main/snapshot").metadata().ok()
    });
    server.restart();

    for _ in 0..=MOVES {
        link.request("", &[Command::Undo]).unwrap();
    }
    assert_eq!(link.status().unwrap().hash, hash);
    let listed = server.json(&["history"]);
    let listed = listed
        .as_array()
        .unwrap()
        .iter()
        .map(|step| step["revision"].as_u64().unwrap());
    assert!(listed.eq((1..=2 * MOVES as u64 + 3).rev()));
    assert_eq!(
        server
            .json(&["history", "--limit", "1001"])
            .as_array()
            .unwrap()
            .len(),
        1001
    );
}

#[test]
fn an_index_that_is_lost_damaged_or_another_worlds_is_made_again() {
    let (mut server, mut other) = (Server::start(), Server::start());
    let mut link = server.link();
    let (near, far) = (named(&link, "Near Triangle"), named(&link, "Far Triangle"));
    for (x, target) in [near, far, near].into_iter().enumerate() {
        execute(&mut link, &[move_to(target, [x as f64; 3])]);
    }
    drop(link);
    other.process.kill();
    let foreign =
        |suffix| fs::read(other.data().join(format!("{INDEX}{suffix}"))).unwrap_or_default();
    for (index, log) in [
        (Vec::new(), Vec::new()),
        (vec![b'x'; 8192], Vec::new()),
        (foreign(""), foreign("-wal")),
    ] {
        server.process.kill();
        fs::write(server.data().join(INDEX), index).unwrap();
        fs::write(server.data().join(format!("{INDEX}-wal")), log).unwrap();
        server.restart();
        assert_eq!(revisions(&mut server.link(), near), [4, 2, 1]);

        server.process.kill();
        let index = rusqlite::Connection::open(server.data().join(INDEX)).unwrap();
        let filed = index.query_one(
            "SELECT count(*) FROM steps WHERE key = ?",
            [near.to_bytes()],
            |row| row.get(0),
        );
        assert_eq!(filed, Ok(3));
    }
}

#[test]
fn a_start_reads_no_history_and_damage_to_it_is_named_when_it_is_needed() {
    let mut server = Server::start();
    let mut link = server.link();
    let revision = execute(&mut link, &[create("Early", None)]).revision;
    execute(&mut link, &vec![create(&"x".repeat(1000), None); 5000]);
    wait_until("a snapshot", || {
        server.data().join("worlds/main/snapshot").metadata().ok()
    });
    server.process.kill();
    let journal =
        rusqlite::Connection::open(server.data().join("worlds/main/journal.sqlite")).unwrap();
    journal
        .execute(
            "UPDATE journal SET entries = x'00' WHERE revision = ?",
            [revision as i64],
        )
        .unwrap();
    drop(journal);

    server.restart();
    let refusal = link
        .execute("", &[Command::Revert { revision }])
        .unwrap()
        .unwrap_err();
    assert!(refusal.message.contains("journal is damaged"), "{refusal}");
    server.run(&["history"]).failure(1, "journal is damaged");
    assert!(execute(&mut link, &[Command::Undo]).changed);
}
