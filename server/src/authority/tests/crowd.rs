//! What many editors are sent as they come, go, select and edit.

use std::collections::BTreeMap;

use jarvig_protocol::wire::{ClientMessage, ServerMessage};

use super::fixture::{Fixture, Socket, uuid};
use crate::authority::Input;
use crate::authority::client::BACKLOG_BYTES;

fn crowd(size: u64) -> (Fixture, BTreeMap<u64, Socket>) {
    let mut server = Fixture::new().with_presence();
    let sockets: BTreeMap<_, _> = (100..100 + size).map(|id| (id, server.join(id))).collect();
    sockets.values().for_each(|it| drop(it.messages()));
    (server, sockets)
}

/// Who has left, and who has come or changed, since the last call.
fn news(socket: &Socket) -> (Vec<u64>, Vec<u64>) {
    let (mut left, mut changed) = (Vec::new(), Vec::new());
    for message in socket.messages() {
        match message {
            ServerMessage::Left(peer_id) => left.push(peer_id.0),
            ServerMessage::Colleague(it) => changed.push(it.peer_id.0),
            _ => {}
        }
    }
    (left, changed)
}

#[test]
fn a_selection_among_256_editors_is_one_message_to_each_of_the_others() {
    let (mut server, sockets) = crowd(256);
    server.send(200, ClientMessage::Select(vec![uuid(1)]));
    server.commit();
    for (id, socket) in &sockets {
        let expected = if *id == 200 { vec![] } else { vec![200] };
        assert_eq!(news(socket), (vec![], expected));
    }
}

#[test]
fn editors_that_were_last_told_at_different_times_each_hear_what_they_missed() {
    let (mut server, sockets) = crowd(5);
    let stall = |server: &mut Fixture, id| {
        sockets[&id].wire().backlog = BACKLOG_BYTES + 1;
        server.commit();
    };
    stall(&mut server, 100);
    // The one with the newest version, and then one who comes and goes unseen.
    server.input(104, Input::Leave);
    server.join(105);
    stall(&mut server, 102);
    server.input(105, Input::Leave);
    server.send(103, ClientMessage::Select(vec![uuid(1)]));
    server.commit();
    assert_eq!(news(&sockets[&101]), (vec![104, 105], vec![105, 103]));
    assert_eq!(news(&sockets[&102]), (vec![104], vec![105]));

    for id in [100, 102] {
        sockets[&id].wire().backlog = 0;
        server.input(id, Input::Drained);
    }
    server.commit();
    assert_eq!(news(&sockets[&100]), (vec![104], vec![103]));
    assert_eq!(news(&sockets[&101]), (vec![], vec![]));
    assert_eq!(news(&sockets[&102]), (vec![105], vec![103]));
}
