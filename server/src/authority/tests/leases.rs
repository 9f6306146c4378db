//! Colleagues see each other, and what one drags or locks is safe from the rest.

use jarvig_protocol::presence::Drag;
use jarvig_protocol::wire::{ClientMessage, Role, ServerMessage, Tool};
use jarvig_protocol::{Answer, Command, ErrorKind, Refusal};
use serde_json::json;

use super::fixture::ops::{destroy, folder, lamp, rename, reparent, set};
use super::fixture::{Fixture, ONE, ONES_SCRIPT, ROOT, TWO, Who, uuid};
use crate::authority::Input;
use crate::authority::client::BACKLOG_BYTES;

const POSITION: &str = "Transform.position";

/// `0(1(2)) 3`, with both editors present.
fn family() -> Fixture {
    let mut server = Fixture::new().with_presence();
    let all = [lamp(0, None), lamp(1, Some(0)), lamp(2, Some(1))];
    server.run(ROOT, all.into_iter().chain([folder(3, None)]).collect());
    let sockets = [ONE, TWO].map(|who| server.connection(who).1);
    server.commit();
    sockets.iter().for_each(|it| drop(it.messages()));
    server
}

fn say(server: &mut Fixture, who: Who, message: ClientMessage) -> Vec<ServerMessage> {
    let (client, socket) = server.connection(who);
    server.send(client, message);
    server.commit();
    socket.messages()
}

fn drag(n: u32, copies: bool) -> ClientMessage {
    let (number, entities) = (7, vec![uuid(n)]);
    ClientMessage::Drag(Some(Drag {
        number,
        entities,
        copies,
    }))
}

fn grab(server: &mut Fixture, who: Who, n: u32) -> Result<(), Refusal> {
    let refusal = |message| match message {
        ServerMessage::DragRefused(7, refusal) => Some(refusal),
        _ => None,
    };
    let heard = say(server, who, drag(n, false));
    heard.into_iter().find_map(refusal).map_or(Ok(()), Err)
}

#[track_caller]
fn assert_busy<T: std::fmt::Debug>(result: Result<T, Refusal>, words: &str) {
    let refusal = result.unwrap_err();
    assert_eq!(refusal.kind, ErrorKind::Busy, "{refusal}");
    assert!(refusal.message.contains(words), "{refusal}");
}

fn lock(server: &mut Fixture, who: Who, n: u32, locked: bool) -> Answer {
    let targets = vec![uuid(n)];
    server.execute(who, &[Command::Lock { targets, locked }])
}

#[test]
fn nobody_else_can_remove_reparent_or_move_what_is_dragged_even_by_way_of_its_parent() {
    let mut server = family();
    grab(&mut server, ONE, 1).unwrap();
    let before = server.hash();
    for n in [0, 1] {
        let tree = json!({"op": "DestroyTree", "targets": [format!("@{n}")]});
        for request in [
            set(n, POSITION, [9, 9, 9]),
            reparent(n, Some(3)),
            destroy(n),
            tree,
        ] {
            let whole = json!([rename(3, "never"), request]);
            assert_busy(server.attempt(TWO, whole.clone()), "user-1 is dragging");
            assert_busy(server.attempt(ONES_SCRIPT, whole), "user-1 is dragging");
        }
    }
    assert_eq!(server.hash(), before);

    for request in [
        rename(1, "a"),
        set(1, "PointLight.range", 2),
        set(2, POSITION, [1, 1, 1]),
    ] {
        assert!(server.run(TWO, request).changed);
    }
    assert!(server.run(ONE, set(1, POSITION, [5, 5, 5])).changed);
}

#[test]
fn a_refused_step_leaves_those_before_it_in_its_batch() {
    let mut server = family();
    grab(&mut server, ONE, 1).unwrap();
    let (client, socket) = server.connection(TWO);
    server.rename(client, 1, "kept");
    let request =
        jarvig_protocol::wire::Request::new(2, "", &[Command::DestroyEntity { target: uuid(1) }]);
    server.send(client, ClientMessage::Request(request.unwrap()));
    server.commit();
    assert!(
        socket
            .heard()
            .ends_with(&["reply 1: 3".into(), "reply 2: Busy".into()])
    );
    server.restart();
    assert_eq!(server.tree(), "0(1(2)) 3");
    assert_eq!(
        server.authority.session().world().name(server.settings),
        Some("kept")
    );
}

#[test]
fn a_second_drag_is_refused_until_the_first_ends_or_its_holder_vanishes() {
    let mut server = family();
    grab(&mut server, ONE, 1).unwrap();
    for n in [0, 1, 2] {
        assert_busy(grab(&mut server, TWO, n), "user-1 is dragging");
    }
    grab(&mut server, TWO, 3).unwrap();
    say(&mut server, ONE, ClientMessage::Drag(None));
    grab(&mut server, TWO, 1).unwrap();

    assert_busy(grab(&mut server, ONE, 1), "user-2 is dragging \"1\"");
    let (client, _) = server.connection(TWO);
    server.input(client, Input::Leave);
    grab(&mut server, ONE, 1).unwrap();
}

#[test]
fn dragging_copies_keeps_nobody_out_and_a_viewer_holds_nothing() {
    let mut server = family();
    server.invite("user-3", Role::Viewer).unwrap();
    let refusal = grab(&mut server, ("user-3", Tool::Editor), 1).unwrap_err();
    assert_eq!(refusal.kind, ErrorKind::Forbidden);
    say(&mut server, ONE, drag(1, true));
    assert!(server.run(TWO, destroy(1)).changed);
}

#[test]
fn a_colleague_that_falls_behind_hears_only_how_things_ended_and_a_script_hears_nothing() {
    let mut server = family();
    let ((two, socket), (_, script)) = (server.connection(TWO), server.connection(ROOT));
    socket.wire().backlog = BACKLOG_BYTES + 1;
    server.commit();
    for n in 0..4 {
        say(&mut server, ONE, ClientMessage::Select(vec![uuid(n)]));
    }
    assert_eq!(socket.messages(), []);
    socket.wire().backlog = 0;
    server.input(two, Input::Drained);
    server.commit();
    let [ServerMessage::Colleague(one)] = &socket.messages()[..] else {
        panic!("one colleague, once");
    };
    assert_eq!(
        (&*one.user.name, &one.selection[..]),
        (ONE.0, &[uuid(3)][..])
    );

    let (client, _) = server.connection(ONE);
    server.input(client, Input::Leave);
    server.commit();
    assert_eq!(socket.messages(), [ServerMessage::Left(one.peer_id)]);
    assert_eq!(script.messages(), []);
}

#[test]
fn a_locked_entity_refuses_everyones_edits_across_a_restart_until_any_editor_unlocks_it() {
    let mut server = family();
    let before = server.hash();
    assert!(!lock(&mut server, ONE, 1, true).unwrap().changed);
    server.restart();
    let remove = json!({"op": "RemoveComponent", "target": "@1", "component": "PointLight"});
    for request in [
        rename(1, "a"),
        set(1, POSITION, [2, 2, 2]),
        remove,
        reparent(1, None),
        destroy(1),
        destroy(0),
    ] {
        for who in [ONE, TWO, ROOT] {
            assert_busy(server.attempt(who, request.clone()), "is locked by user-1");
        }
    }
    assert_busy(grab(&mut server, TWO, 1), "is locked by user-1");
    assert_eq!(server.hash(), before);

    let copy = server
        .run(TWO, json!({"op": "DuplicateEntity", "target": "@1"}))
        .created[0];
    server
        .execute(TWO, &[Command::DestroyEntity { target: copy }])
        .unwrap();
    lock(&mut server, TWO, 1, false).unwrap();
    assert!(server.run(TWO, destroy(1)).changed);
}

#[test]
fn undo_revert_and_restore_obey_locks_and_leases_and_can_be_tried_again() {
    let mut server = family();
    server.run(TWO, json!({"op": "Checkpoint", "name": "start"}));
    let before = server.hash();
    let revision = server.run(TWO, set(1, POSITION, [4, 4, 4])).revision;
    let attempts = [
        json!({"op": "Undo"}),
        json!({"op": "Revert", "revision": revision}),
        json!({"op": "Restore", "checkpoint": "start"}),
    ];
    let refuse_all = |server: &mut Fixture, words| {
        for (who, request) in [TWO, ROOT, ROOT].into_iter().zip(&attempts) {
            assert_busy(server.attempt(who, request.clone()), words);
        }
    };
    grab(&mut server, ONE, 1).unwrap();
    refuse_all(&mut server, "dragging");
    assert_busy(lock(&mut server, TWO, 1, true), "dragging");
    say(&mut server, ONE, ClientMessage::Drag(None));
    lock(&mut server, ONE, 1, true).unwrap();
    refuse_all(&mut server, "locked");
    lock(&mut server, ONE, 1, false).unwrap();
    assert!(server.undo(TWO).changed);
    assert_eq!(server.hash(), before);
}

#[test]
fn a_lock_that_is_not_on_disk_does_not_hold() {
    let mut server = family();
    server.disk.is_full = true;
    assert_eq!(
        lock(&mut server, ONE, 1, true).unwrap_err().kind,
        ErrorKind::Storage
    );
    server.disk.is_full = false;
    assert!(server.run(TWO, destroy(1)).changed);
}

#[test]
fn a_lease_follows_its_entity_to_the_parent_that_its_holder_gives_it() {
    let mut server = family();
    grab(&mut server, ONE, 2).unwrap();
    server.run(ONE, reparent(2, Some(3)));
    assert_busy(server.attempt(TWO, reparent(3, Some(0))), "something under");
    assert!(server.run(TWO, destroy(1)).changed);
}
