//! Requests outlive their client, and wait for consent when the world has gone back.
#![expect(clippy::unwrap_used, reason = "the helpers are part of the tests")]

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{self, Stdio};
use std::{env, fs};

use jarvig_link::{Event, HoldReason, Link, LinkError, LinkOptions};
use jarvig_protocol::wire::Tool;
use jarvig_protocol::{Command, EntityUuid, ErrorKind, Invite};
use jarvig_tests::{Process, Server, run};
use serde_json::Value;

use crate::support::{create, execute, poll_until};

fn queue(server: &Server) -> PathBuf {
    server.scratch().join("state/jarvig/queue")
}

fn open(server: &Server, invite: &Invite) -> Link {
    let options = LinkOptions::new(Tool::Editor).cache(None);
    Link::open(invite, options.queue(Some(queue(server)))).unwrap()
}

fn queue_files(server: &Server) -> Vec<PathBuf> {
    let entries = |folder: &Path| fs::read_dir(folder).unwrap().map(|it| it.unwrap().path());
    entries(&queue(server))
        .flat_map(|it| entries(&it))
        .collect()
}

fn drain(link: &mut Link) -> Vec<Event> {
    poll_until(link, "the answers", |link| {
        link.pending() == 0 && link.replica().revision() > 0
    })
}

fn names(server: &Server) -> Vec<String> {
    let link = server.link();
    let names = link.replica().rows().map(|row| row.name.to_string());
    names.filter(|name| name != "World Settings").collect()
}

/// Leaves the server down, with its data folder as it was before `work`.
fn rewind(server: &mut Server, work: impl FnOnce()) {
    let backup = server.scratch().join("backup");
    run(server.jarvig().arg("backup").arg(&backup), b"").success();
    work();
    server.process.kill();
    fs::remove_dir_all(server.data()).unwrap();
    // On another port, where no client finds it before its link works again.
    let folder = tempfile::tempdir().unwrap();
    fs::rename(backup, folder.path().join("data")).unwrap();
    let mut restored = Server::start_in(folder, "empty");
    restored.run(&["invites", "--resume", "admin"]).success();
    restored.stop();
    fs::rename(restored.data(), server.data()).unwrap();
}

/// Makes this test's own program a client, which names its entities after the variable's value.
const CLIENT: &str = "JARVIG_TEST_CLIENT";

/// Prints each name once its request has been taken. It never ends by itself.
fn be_a_client(name: &str) {
    let invite = fs::read_to_string(env::var("JARVIG_SERVER").unwrap()).unwrap();
    let options = LinkOptions::new(Tool::Editor).cache(None).durable_queue();
    let mut link = Link::open(&invite.parse().unwrap(), options).unwrap();
    for number in 0.. {
        let name = format!("{name}-{number}");
        link.request("", &[create(&name, None)]).unwrap();
        println!("\nasked {name}");
        link.wait(std::time::Duration::from_millis(2));
        while link.poll().is_some() {}
    }
}

#[test]
#[cfg(target_os = "linux")]
fn what_killed_clients_had_asked_for_lands_exactly_once() {
    use std::os::unix::fs::PermissionsExt;

    if let Ok(name) = env::var(CLIENT) {
        return be_a_client(&name);
    }
    let (mut server, mut asked) = (Server::with_template("empty"), BTreeSet::new());
    for round in 0..9 {
        let mut clients = ["a", "b"].map(|which| {
            let mut command = process::Command::new(env::current_exe().unwrap());
            command.args(["--nocapture", "queue::what_killed_clients"]);
            command.env(CLIENT, format!("{which}{round}"));
            command.env("JARVIG_SERVER", server.data().join("admin.invite"));
            command.env("XDG_STATE_HOME", server.scratch().join("state"));
            let mut client = Process::spawn(command.stdout(Stdio::piped()));
            let lines = BufReader::new(client.0.stdout.take().unwrap()).lines();
            let name = |line: String| Some(line.strip_prefix("asked ")?.to_owned());
            (client, lines.map_while(Result::ok).filter_map(name))
        });
        for (_, names) in &mut clients {
            asked.extend((0..10 + 7 * round).map(|_| names.next().unwrap()));
        }
        // The last two rounds find no server, and leave queues that were never sent.
        match round {
            6 => server.process.kill(),
            1 | 4 => server.restart(),
            _ => {}
        }
        for (mut client, names) in clients {
            client.kill();
            asked.extend(names);
        }
    }
    let link = server.invite.to_link();
    let (_, token) = link.split_once("token=").unwrap();
    for path in queue_files(&server) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        assert!(!String::from_utf8_lossy(&fs::read(path).unwrap()).contains(token));
    }

    server.restart();
    let mut stranger = open(&server, &server.invite("user-1", "editor"));
    assert_eq!(stranger.pending(), 0);
    drain(&mut stranger);
    let mut link = open(&server, &server.invite);
    let events = drain(&mut link);
    let Event::Recovered(recovered) = &events[0] else {
        panic!("{:?}", events[0])
    };
    let landed = events.iter().filter_map(|event| match event {
        Event::Answered(id, Ok(_)) => Some(id),
        Event::Answered(..) | Event::QueueWarning(_) | Event::Held => panic!("{event:?}"),
        _ => None,
    });
    assert!(recovered.len() > 200 && landed.eq(recovered.iter().map(|(id, _)| id)));

    let names = names(&server);
    let distinct = BTreeSet::from_iter(names.iter().cloned());
    assert_eq!(distinct.len(), names.len());
    assert!(distinct.is_superset(&asked));
    drop(link);
    assert!(
        !queue_files(&server)
            .iter()
            .any(|it| it.extension().unwrap() == "queue")
    );
}

#[test]
fn edits_queued_before_a_restore_wait_through_restarts_for_consent() {
    let mut server = Server::with_template("empty");
    server.run(&["checkpoint", "Start"]).success();
    let mut link = open(&server, &server.invite);
    let folder = execute(&mut link, &[create("Folder", None)]).created[0];
    server.process.kill();
    for (label, parent) in [("Inside", Some(folder)), ("Outside", None)] {
        link.request(label, &[create(label, parent)]).unwrap();
    }
    drop(link);
    server.restart();
    server.run(&["restore", "Start"]).success();

    let mut link = open(&server, &server.invite);
    let events = poll_until(&mut link, "the hold", |link| link.held().is_some());
    assert_eq!(events.last(), Some(&Event::Held));
    drop(link);
    server.process.kill();
    let mut link = open(&server, &server.invite);
    let hold = link.held().unwrap().clone();
    assert_eq!(hold.reason, HoldReason::Restored { revision: 3 });
    assert_eq!(link.poll(), Some(Event::Recovered(hold.requests.clone())));
    let refusal = link.execute("", &[Command::Undo]).unwrap().unwrap_err();
    assert_eq!(refusal.kind, ErrorKind::Busy);

    server.restart();
    link.status().unwrap();
    assert_eq!((link.held(), names(&server).len()), (Some(&hold), 0));
    link.send_held();
    let events = drain(&mut link);
    let is_refused =
        |id| (events.iter()).any(|it| matches!(it, Event::Answered(it, Err(_)) if it == id));
    let refused = hold.requests.iter().filter(|(id, _)| is_refused(id));
    assert!(refused.map(|(_, label)| label).eq(["Inside"]));
    execute(&mut link, &[create("Later", None)]);
    assert_eq!(
        BTreeSet::from_iter(names(&server)),
        ["Later".into(), "Outside".into()].into()
    );
}

#[test]
fn a_blocking_call_never_waits_for_consent() {
    let mut server = Server::with_template("empty");
    let [mut alone, mut behind] = [server.link(), server.link()];
    rewind(&mut server, || {
        execute(&mut alone, &[create("Lost", None)]);
        behind.status().unwrap();
    });
    server.restart();

    let refusal = alone
        .execute("", &[create("Held", None)])
        .unwrap()
        .unwrap_err();
    assert!(refusal.message.contains("backup"), "{refusal}");
    assert!(drain(&mut alone).contains(&Event::Rewound { knew: 2, shared: 1 }));

    let target = EntityUuid::random();
    behind
        .request("", &[Command::DestroyEntity { target }])
        .unwrap();
    let held = behind.execute("", &[create("Held", None)]);
    assert_eq!(held, Err(LinkError::Held(HoldReason::OtherTimeline)));
    behind.discard_held();
    execute(&mut behind, &[create("New", None)]);
    assert_eq!(names(&server), ["New"]);
}

#[test]
fn a_script_has_its_held_lines_refused_and_hears_that_the_server_went_back() {
    let mut server = Server::with_template("empty");
    let mut command = server.jarvig();
    command
        .arg("do")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut script = Process::spawn(command.stderr(Stdio::piped()));
    let mut input = script.0.stdin.take().unwrap();
    let mut results = BufReader::new(script.0.stdout.take().unwrap()).lines();
    let mut result = || results.next().unwrap().unwrap().parse::<Value>().unwrap();
    let line = |name| format!("{{\"op\": \"CreateEntity\", \"name\": \"{name}\"}}\n");
    rewind(&mut server, || {
        input.write_all(line("Lost").as_bytes()).unwrap();
        assert_eq!(result()["revision"], 2);
    });
    // More follows than any buffer holds, so once it is written the first line has been queued.
    let text = [line("Held"), "?\n".repeat(40), " ".repeat(1 << 20)].concat();
    input.write_all(text.as_bytes()).unwrap();
    server.restart();

    let held = result();
    assert!(
        held["message"].as_str().unwrap().contains("backup"),
        "{held}"
    );
    assert!((0..40).all(|_| result()["error"] == "InvalidValue"));
    input.write_all(line("New").as_bytes()).unwrap();
    drop(input);
    assert_eq!(result()["ok"], true);
    let mut complaints = String::new();
    (script
        .0
        .stderr
        .take()
        .unwrap()
        .read_to_string(&mut complaints))
    .unwrap();
    assert!(complaints.contains("from revision 2 to 1"), "{complaints}");
    assert_eq!(script.0.wait().unwrap().code(), Some(1));
    assert_eq!(names(&server), ["New"]);
}
