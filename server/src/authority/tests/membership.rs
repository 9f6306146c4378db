//! Roles, revocation, and what a returning user is told.

use jarvig_protocol::history::HistoryHead;
use jarvig_protocol::wire::{ClientMessage, CloseCode, Query, Role, ServerMessage, Tool};
use jarvig_protocol::{Command, ErrorKind};
use serde_json::json;

use super::fixture::ops::lamp;
use super::fixture::{Fixture, ONE, ROOT, TWO, Who};
use crate::authority::Input;

const VIEWER: Who = ("viewer-1", Tool::Script);

fn revoke(name: &str) -> Command {
    Command::Revoke { name: name.into() }
}

fn history_head(server: &mut Fixture, client: u64, user: &'static str) -> HistoryHead {
    let socket = server.connect(client, client, user);
    server.commit();
    match socket.messages().swap_remove(0) {
        ServerMessage::Welcome(welcome) => welcome.history_head,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_viewer_is_forbidden_every_request_and_makes_the_server_write_nothing() {
    let mut server = Fixture::new();
    server.invite(VIEWER.0, Role::Viewer).unwrap();
    server.run(ONE, json!({"op": "Checkpoint", "name": "good"}));
    let batches = server.disk.batches.len();
    for request in [
        lamp(1, None),
        json!({"op": "Undo"}),
        json!({"op": "Redo"}),
        json!({"op": "Revert", "revision": 1}),
        json!({"op": "Checkpoint", "name": "mine"}),
        json!({"op": "Restore", "checkpoint": "good"}),
    ] {
        assert_eq!(
            server.attempt(VIEWER, request).unwrap_err().kind,
            ErrorKind::Forbidden
        );
    }
    assert_eq!(server.disk.batches.len(), batches);
    server.read(VIEWER, Query::Diff("good".into())).unwrap();
}

#[test]
fn only_an_admin_invites_revokes_and_lists() {
    let mut server = Fixture::new();
    server.invite(VIEWER.0, Role::Viewer).unwrap();
    let invite = Command::Invite {
        name: "x".into(),
        role: Role::Admin,
        token_hash: [0; 32],
    };
    for who in [VIEWER, ONE] {
        for command in [invite.clone(), revoke(TWO.0)] {
            assert_eq!(
                server.execute(who, &[command]).unwrap_err().kind,
                ErrorKind::Forbidden
            );
        }
        assert_eq!(
            server.read(who, Query::Invites).unwrap_err().kind,
            ErrorKind::Forbidden
        );
    }
}

#[test]
fn no_invite_can_pass_for_another_user() {
    let mut server = Fixture::new();
    for name in ["admin", "server", ONE.0, "", "user-1 ", "a\u{1b}b"] {
        server.invite(name, Role::Viewer).unwrap_err();
    }
    server.execute(ROOT, &[revoke("admin")]).unwrap_err();
}

#[test]
fn a_revoked_token_ends_its_connections_at_once_and_for_good() {
    let mut server = Fixture::new();
    let (own, other) = (server.connect(1, 1, ONE.0), server.connect(2, 2, TWO.0));
    server.execute(ROOT, &[revoke(ONE.0)]).unwrap();
    server.rename(1, 1, "too late");
    server.commit();
    assert_eq!(
        (own.wire().closed, other.wire().closed),
        (Some(CloseCode::Revoked), None)
    );
    assert_eq!(server.authority.session().counters().revision, 1);

    server.restart();
    let again = server.connect(3, 1, ONE.0);
    assert_eq!(
        (again.heard().len(), again.wire().closed),
        (0, Some(CloseCode::BadToken))
    );
}

#[test]
fn a_revoke_that_the_disk_refuses_has_not_happened() {
    let mut server = Fixture::new();
    let socket = server.connect(1, 1, ONE.0);
    server.disk.is_full = true;
    assert_eq!(
        server.execute(ROOT, &[revoke(ONE.0)]).unwrap_err().kind,
        ErrorKind::Storage
    );
    assert_eq!(socket.wire().closed, None);
}

#[test]
fn a_returning_editor_is_told_where_it_left_and_errs_early_after_a_dead_link() {
    let mut server = Fixture::new();
    assert_eq!(history_head(&mut server, 1, ONE.0).left_at, None);
    server.run(ROOT, lamp(1, None));
    server.send(1, ClientMessage::Goodbye);
    server.run(ROOT, lamp(2, None));
    server.restart();
    assert_eq!(history_head(&mut server, 2, ONE.0).left_at, Some(2));

    // The link dies just before an edit, and the server notices three seconds later.
    server.now = 60_000;
    server.run(ROOT, lamp(3, None));
    server.now += 3000;
    server.input(2, Input::Leave);
    assert_eq!(history_head(&mut server, 3, ONE.0).left_at, Some(3));
}
