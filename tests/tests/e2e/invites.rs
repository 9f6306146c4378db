//! An invite is one user's, to one world, for as long as an admin means it to be.

use std::fs::{self, File};

use jarvig_link::{LinkError, LinkState, Tool};
use jarvig_protocol::{Command, Invite};
use jarvig_tests::{Server, connect};
use serde_json::{Value, json};

use crate::support::{copy_folder, create, execute, is_waiting, poll_until, refusal_of};

fn column(list: &Value, key: &str) -> Value {
    list.as_array()
        .expect("a list")
        .iter()
        .map(|it| it[key].clone())
        .collect()
}

#[test]
fn after_a_start_from_a_backup_invites_wait_until_the_admin_resumes_them() {
    let (server, folder) = (Server::start(), tempfile::tempdir().unwrap());
    let invites = ["user-1", "user-2", "user-3"].map(|it| server.invite(it, "admin"));
    server.json(&["backup", folder.path().join("data").to_str().unwrap()]);
    server.run(&["revoke", "user-1"]).success();

    let mut restored = Server::start_in(folder, "empty");
    restored.restart();
    let invites = invites.map(|it| restored.redirect(&it));
    assert_eq!(invites.each_ref().map(is_waiting), [true; 3]);
    assert_eq!(
        column(&restored.json(&["invites"]), "waiting"),
        json!([true, true, true])
    );
    let options = jarvig_link::LinkOptions::new(Tool::Editor).cache(None);
    let mut editor = jarvig_link::Link::open(&invites[2], options).unwrap();

    restored.run(&["invites", "--resume", "user-2"]).success();
    assert_eq!(invites.each_ref().map(is_waiting), [true, false, true]);
    restored
        .run(&["invites", "--resume", "user-9"])
        .failure(1, "has no invite");
    restored.run(&["revoke", "user-1"]).success();
    restored.run(&["invites", "--resume"]).success();
    poll_until(&mut editor, "its turn", |it| {
        *it.state() == LinkState::Online
    });
    restored.restart();
    assert_eq!(
        invites.each_ref().map(refusal_of),
        [Some(LinkError::BadToken), None, None]
    );
}

#[test]
fn a_world_copied_by_hand_opens_to_no_invite_and_a_moved_folder_to_all() {
    let mut server = Server::start();
    let guest = server.invite("user-1", "editor");
    server.run(&["world", "create", "cellar"]).success();
    server.stop();
    let worlds = server.data().join("worlds");
    fs::remove_dir_all(worlds.join("cellar")).unwrap();
    for copy in ["attic", "cellar"] {
        copy_folder(&worlds.join("main"), &worlds.join(copy));
    }
    let elsewhere = tempfile::tempdir().unwrap();
    copy_folder(&server.data(), &elsewhere.path().join("data"));

    let moved = Server::start_in(elsewhere, "empty");
    assert_eq!(moved.invite, moved.redirect(&server.invite));
    let to = |world: &str| Invite {
        world: world.into(),
        ..moved.redirect(&guest)
    };
    assert_eq!(refusal_of(&to("main")), None);
    assert!(is_waiting(&to("attic")) && is_waiting(&to("cellar")));
}

#[test]
fn a_name_invited_again_has_nothing_of_its_last_holder() {
    let mut server = Server::with_template("empty");
    let first = server.invite("user-1", "editor");
    for tool in [Tool::Editor, Tool::Script] {
        let mut link = connect(&first, tool);
        execute(&mut link, &[create("Stays", None)]);
        execute(&mut link, &[create("Undone", None)]);
        execute(&mut link, &[Command::Undo]);
    }
    server.run(&["revoke", "user-1"]).success();
    let second = server.invite("user-1", "editor");
    server.restart();
    for tool in [Tool::Editor, Tool::Script] {
        let mut link = connect(&second, tool);
        assert_eq!(
            link.replica()
                .history_head()
                .unwrap()
                .left_at
                .filter(|_| tool == Tool::Editor),
            None
        );
        for command in [Command::Undo, Command::Redo] {
            assert!(!execute(&mut link, &[command]).changed);
        }
    }
}

#[test]
fn no_name_passes_for_another() {
    let server = Server::with_template("empty");
    server.invite("mapper", "editor");
    for (name, cause) in [
        ("Admin", "server's own"),
        ("\u{430}dmin", "server's own"),
        ("SERVER", "server's own"),
        ("ad\u{200b}min", "U+200B"),
        ("new\u{200b}comer", "U+200B"),
        ("Mapper", "looks like \"mapper\""),
        ("m\u{430}pper", "looks like \"mapper\""),
    ] {
        server
            .run(&["invite", name, "--role", "editor"])
            .failure(1, cause);
    }
    server.invite("картограф", "editor");
    server.run(&["revoke", "mapper"]).success();
    server.invite("Mapper", "editor");
}

#[test]
fn an_invite_ends_with_its_time_and_its_name_is_free_again() {
    let mut server = Server::with_template("empty");
    let invite = |server: &Server, name, time| -> Invite {
        let finished = server.run(&["invite", name, "--role", "editor", "--expires", time]);
        finished.success().stdout.parse().unwrap()
    };
    for time in ["7", "0d", "-1d", "soon"] {
        let flag = format!("--expires={time}");
        server
            .run(&["invite", "user-1", "--role", "editor", &flag])
            .failure(2, "such as 7d");
    }
    let (week, brief) = (
        invite(&server, "user-1", "7d"),
        invite(&server, "user-2", "3s"),
    );
    let options = jarvig_link::LinkOptions::new(Tool::Editor).cache(None);
    let mut link = jarvig_link::Link::open(&brief, options).unwrap();
    poll_until(&mut link, "the end", |it| {
        *it.state() == LinkState::Refused(LinkError::Expired)
    });

    server.restart();
    assert_eq!(
        [&week, &brief].map(refusal_of),
        [None, Some(LinkError::Expired)]
    );
    let listed = server.json(&["invites"])[0].take();
    assert!(
        listed["invited_by"] == "admin" && listed["expires"].as_str() > listed["time"].as_str()
    );
    assert_eq!(refusal_of(&server.invite("user-2", "viewer")), None);
    assert_eq!(refusal_of(&brief), Some(LinkError::BadToken));
}

#[test]
fn the_audit_log_names_who_did_what_and_a_worlds_admin_sees_that_worlds() {
    let mut server = Server::with_template("empty");
    let (deputy, editor) = (
        server.invite("user-1", "admin").to_link(),
        server.invite("user-2", "editor"),
    );
    server
        .run(&["-s", &editor.to_link(), "audit"])
        .failure(1, "only an admin");
    server.run(&["world", "create", "attic"]).success();
    server.run(&["-s", &deputy, "revoke", "user-2"]).success();
    server.json(&[
        "-s",
        &deputy,
        "backup",
        server.scratch().join("backup").to_str().unwrap(),
    ]);
    server.restart();

    let all = server.json(&["audit"]);
    assert_eq!(
        column(&all, "action"),
        json!(["backup", "revoke", "create", "invite", "invite"])
    );
    assert_eq!(
        column(&all, "author"),
        json!(["user-1", "user-1", "admin", "admin", "admin"])
    );
    assert_eq!(
        column(&all, "subject"),
        json!(["main", "user-2", "attic", "user-2", "user-1"])
    );
    let own = server.json(&["-s", &deputy, "audit"]);
    assert_eq!(
        column(&own, "action"),
        json!(["backup", "revoke", "invite", "invite"])
    );
    assert!(
        server
            .log()
            .contains(r#"action="revoke" author="user-1" subject="user-2""#)
    );
}

#[test]
fn a_link_that_cannot_be_printed_does_not_use_up_its_name() {
    let server = Server::with_template("empty");
    let mut jarvig = server.jarvig();
    jarvig.args(["invite", "user-1", "--role", "editor"]);
    let output = jarvig
        .stdout(File::create("/dev/full").unwrap())
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("taken back"));
    assert_eq!(server.json(&["invites"]), json!([]));
    server.invite("user-1", "editor");
}

#[test]
fn checkpoints_and_locks_are_listed_and_removed() {
    let mut server = Server::start();
    let [one, two] = ["user-1", "user-2"].map(|it| server.invite(it, "editor").to_link());
    for name in ["a", "b", "c"] {
        server.run(&["-s", &one, "checkpoint", name]).success();
    }
    (server.run(&["-s", &two, "checkpoint", "a", "--delete"])).failure(1, "that user-1 made");
    server
        .run(&["-s", &one, "checkpoint", "a", "--delete"])
        .success();
    assert_eq!(
        server.request(&json!({"op": "DeleteCheckpoint", "name": "b"}))["ok"],
        true
    );
    server
        .run(&["checkpoint", "a", "--delete"])
        .failure(1, "no checkpoint");
    let target = server.uuid("Near Triangle");
    server.request(&json!({"op": "Lock", "targets": [target]}));

    server.restart();
    assert_eq!(column(&server.json(&["checkpoint"]), "name"), json!(["c"]));
    let locks = json!([{"uuid": target, "name": "Near Triangle", "locked_by": "admin"}]);
    assert_eq!(server.json(&["locks"]), locks);
    server.request(&json!({"op": "Unlock", "targets": [target]}));
    assert_eq!(server.json(&["locks"]), json!([]));
}
