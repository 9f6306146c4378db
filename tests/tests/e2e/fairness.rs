//! A script that floods a world holds up nobody, and says how far it got when it is stopped.

use std::io::{BufRead, BufReader, Read};
use std::process::{ChildStdout, Stdio};

use jarvig_link::Tool;
use jarvig_protocol::Command;
use jarvig_tests::{Process, Server, connect, wait_until};
use serde_json::json;

use crate::support::{create, execute};

const STROKES: u64 = 1500;
/// The revision before the first stroke.
const START: u64 = 2;

/// A `jarvig do` that has sent many slow steps, and has had its first result.
fn flood(server: &Server, flags: &[&str]) -> (Process, BufReader<ChildStdout>) {
    let terrain = json!({"op": "CreateEntity", "components": {"Terrain": {"size": 512}}});
    let target = server.request(&terrain)["created"][0].take();
    let stroke = json!({"op": "Sculpt", "target": target, "brush": "raise", "radius": 150, "strength": 0.1, "dabs": [[0, 0], [5, 5], [9, 9], [0, 9]]});
    let file = server.scratch().join("strokes.jsonl");
    std::fs::write(&file, format!("{stroke}\n").repeat(STROKES as usize)).expect("a file");
    let mut jarvig = server.jarvig();
    jarvig.args(flags).arg("do").arg(file);
    let mut script = Process::spawn(jarvig.stdout(Stdio::piped()).stderr(Stdio::piped()));
    let mut results = BufReader::new(script.0.stdout.take().expect("it was piped"));
    results.fill_buf().expect("a result");
    (script, results)
}

fn strokes(server: &Server) -> u64 {
    server.link().replica().revision() - START
}

/// Waits for the script to fail, and gives the last line that it says was carried out.
fn last_line(mut script: Process) -> u64 {
    let mut said = String::new();
    script
        .0
        .stderr
        .take()
        .expect("it was piped")
        .read_to_string(&mut said)
        .expect("text");
    assert_eq!(script.0.wait().expect("it ends").code(), Some(1), "{said}");
    let number = said
        .split_once("up to line ")
        .and_then(|it| it.1.split(' ').next()?.parse().ok());
    number.unwrap_or_else(|| panic!("{said}"))
}

/// The steps that land between two of a colleague's are counted, so no clock is needed. One may be
/// under way as the first is answered, and one more as the second arrives.
#[test]
fn a_colleague_and_a_revocation_take_turns_with_a_flood() {
    let server = Server::with_template("empty");
    let (script, editor) = (
        server.invite("user-1", "editor"),
        server.invite("user-2", "editor"),
    );
    let (mut colleague, mut admin) = (connect(&editor, Tool::Editor), server.link());
    let _flood = flood(&server, &["-s", &script.to_link()]);
    let revisions: Vec<_> = (0..21)
        .map(|_| execute(&mut colleague, &[create("", None)]).revision)
        .collect();
    let mut waits: Vec<_> = revisions.windows(2).map(|it| it[1] - it[0] - 1).collect();
    waits.sort_unstable();
    assert!(waits[10] <= 2, "{waits:?}");

    let revoked = execute(
        &mut admin,
        &[Command::Revoke {
            name: "user-1".into(),
        }],
    )
    .revision;
    assert!(revoked < STROKES / 2, "{revoked}");
    assert_eq!(server.link().replica().revision(), revoked);
}

#[test]
fn a_killed_scripts_queue_goes_with_it() {
    let server = Server::with_template("empty");
    flood(&server, &[]).0.kill();
    let mut link = server.link();
    let left = wait_until("the script to be missed", || {
        Some(link.status().unwrap()).filter(|it| it.users.len() == 1)
    });
    assert!(left.revision < 1000, "{left:?}");
}

#[test]
fn an_interrupted_script_prints_a_result_for_all_that_landed_and_no_more_lands() {
    for signal in ["INT", "TERM"] {
        let server = Server::with_template("empty");
        let (script, results) = flood(&server, &[]);
        script.signal(signal);
        let printed = results.lines().count() as u64;
        assert_eq!((last_line(script), strokes(&server)), (printed, printed));
        assert!(printed < STROKES);
    }
}

#[test]
fn a_script_whose_reader_has_left_says_how_far_it_got() {
    let server = Server::with_template("empty");
    let (script, results) = flood(&server, &[]);
    drop(results);
    assert_eq!(last_line(script), strokes(&server));
}

#[test]
fn a_script_under_nohup_outlasts_a_hangup() {
    let server = Server::with_template("empty");
    let mut nohup = std::process::Command::new("nohup");
    nohup
        .arg(jarvig_tests::binary("jarvig"))
        .args(["-s", &server.invite.to_link(), "do"]);
    let mut script = Process::spawn(nohup.stdin(Stdio::piped()).stdout(Stdio::piped()));
    let (mut input, output) = (
        script.0.stdin.take().unwrap(),
        script.0.stdout.take().unwrap(),
    );
    let mut results = BufReader::new(output).lines();
    for _ in 0..3 {
        std::io::Write::write_all(&mut input, b"{\"op\":\"CreateEntity\"}\n").unwrap();
        results.next().unwrap().unwrap();
        script.signal("HUP");
    }
    drop(input);
    assert!(script.0.wait().unwrap().success());
}
