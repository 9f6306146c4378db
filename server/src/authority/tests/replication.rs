//! What each connection is sent, and in what order.

use jarvig_protocol::ErrorKind;
use jarvig_protocol::wire::{ClientMessage, CloseCode, Query};

use super::fixture::{Fixture, ROOT};
use crate::authority::{Input, client};
use crate::journal::ADMIN;

const NOTHING: [&str; 0] = [];

#[test]
fn nothing_shows_before_the_commit_and_a_reply_follows_its_update() {
    let mut server = Fixture::new();
    let (one, two) = (server.join(1), server.join(2));
    let batches = server.disk.batches.len();
    server.rename(1, 1, "x");
    server.rename(2, 1, "y");
    server.send(2, ClientMessage::Query(1, Query::Status));
    assert_eq!([one.heard(), two.heard()].concat(), NOTHING);

    server.commit();
    assert_eq!(server.disk.batches.len(), batches + 1);
    assert_eq!(one.heard(), ["diff 3", "reply 1: 2"]);
    assert_eq!(two.heard(), ["diff 3", "reply 1: 3", "status 3"]);
}

#[test]
fn details_come_before_the_reply_even_for_a_subscription_of_the_same_batch() {
    let mut server = Fixture::new();
    let socket = server.join(1);
    server.send(1, ClientMessage::Subscribe(vec![server.settings]));
    server.rename(1, 1, "x");
    server.commit();
    assert_eq!(socket.heard(), ["diff 2", "inspected x", "reply 1: 2"]);
}

#[test]
fn an_entity_that_is_dropped_and_chosen_again_within_a_batch_is_sent_again() {
    let mut server = Fixture::new();
    let socket = server.join(1);
    for _ in 0..2 {
        server.send(1, ClientMessage::Subscribe(Vec::new()));
        server.send(1, ClientMessage::Subscribe(vec![server.settings]));
        server.commit();
        assert_eq!(socket.heard(), ["inspected World Settings"]);
    }
}

#[test]
fn a_full_disk_takes_back_the_batch_and_its_refusals_are_final() {
    let mut server = Fixture::new();
    let socket = server.join(1);
    server.disk.is_full = true;
    server.rename(1, 1, "x");
    server.rename(1, 2, "x");
    server.send(1, ClientMessage::Query(1, Query::Status));
    server.commit();
    assert_eq!(
        socket.heard(),
        ["reply 1: Storage", "reply 2: Storage", "status 1"]
    );

    server.disk.is_full = false;
    server.rename(1, 2, "x");
    server.rename(1, 3, "y");
    server.commit();
    assert_eq!(socket.heard(), ["diff 2", "reply 2: Storage", "reply 3: 2"]);
    assert_eq!(
        server.stored_answer(1, 1).unwrap().unwrap_err().kind,
        ErrorKind::Storage
    );
}

#[test]
fn a_request_resent_within_its_own_batch_runs_once_and_the_old_connection_is_fenced() {
    let mut server = Fixture::new();
    let old = server.join(1);
    server.rename(1, 1, "x");
    let new = server.connect(2, 1, ADMIN);
    server.rename(1, 2, "from the old connection");
    server.rename(2, 1, "run twice");
    server.commit();
    assert_eq!(old.wire().closed, Some(CloseCode::Replaced));
    assert_eq!(new.heard(), ["welcome", "baseline 2", "reply 1: 2"]);
}

#[test]
fn a_client_that_falls_behind_gets_one_diff_and_then_what_it_was_owed() {
    let mut server = Fixture::new();
    let (slow, quick) = (server.join(1), server.join(2));
    server.send(1, ClientMessage::Subscribe(vec![server.settings]));
    slow.wire().backlog = client::BACKLOG_BYTES + 1;
    server.commit();
    assert_eq!(slow.heard(), ["inspected World Settings"]);

    for number in 1..=3 {
        server.rename(1, number, &format!("name {number}"));
        server.send(1, ClientMessage::Query(number, Query::Status));
        server.commit();
    }
    assert_eq!(slow.heard(), NOTHING);
    assert_eq!(quick.heard(), ["diff 2", "diff 3", "diff 4"]);

    slow.wire().backlog = 0;
    server.input(1, Input::Drained);
    server.commit();
    let owed = [
        "diff 4",
        "inspected name 3",
        "reply 1: 2",
        "reply 2: 3",
        "reply 3: 4",
        "status 4",
    ];
    assert_eq!(slow.heard()[..6], owed);
}

#[test]
fn a_client_that_asks_and_never_reads_is_sent_away() {
    let mut server = Fixture::new();
    let socket = server.join(1);
    socket.wire().backlog = usize::MAX;
    for number in 0..100 {
        server.send(1, ClientMessage::Query(number, Query::Status));
        server.commit();
    }
    assert_eq!(socket.wire().closed, Some(CloseCode::Protocol));
}

#[test]
fn many_calls_for_a_baseline_get_one() {
    let mut server = Fixture::new();
    let socket = server.join(1);
    for _ in 0..3 {
        server.send(1, ClientMessage::Resync);
        server.commit();
    }
    server.input(1, Input::Drained);
    server.commit();
    assert_eq!(socket.heard(), ["baseline 1"]);
}

#[test]
fn a_link_is_forgotten_after_a_goodbye_or_thirty_days() {
    let mut server = Fixture::new();
    for client in [1, 2] {
        server.join(client);
        server.rename(client, 1, "x");
        server.commit();
    }
    server.send(1, ClientMessage::Goodbye);
    server.rename(2, 2, "y");
    server.commit();
    assert!(server.stored_answer(1, 1).is_none() && server.stored_answer(2, 1).is_some());

    let day = 24 * 60 * 60 * 1000;
    let links = |server: &mut Fixture, days: u64| {
        let reply_cache = server.authority.image(days * day).records.reply_cache;
        reply_cache.into_entries().count()
    };
    assert_eq!(links(&mut server, 29), 2);
    assert_eq!(links(&mut server, 30), 2, "both are connected");
    server.input(2, Input::Leave);
    assert_eq!(links(&mut server, 30), 1);
}

#[test]
fn a_request_whose_answer_was_confirmed_is_refused_and_the_connection_stays() {
    let mut server = Fixture::new();
    let (client, socket) = server.connection(ROOT);
    server.rename(client, 1, "its number is below those of the invites");
    server.commit();
    assert_eq!(socket.heard(), ["reply 1: InvalidOperation"]);
    assert_eq!(socket.wire().closed, None);
}

#[test]
fn details_that_fill_the_backlog_by_themselves_are_not_sent_again_and_again() {
    let mut server = Fixture::new();
    let socket = server.join(1);
    socket.wire().backlog = usize::MAX;
    server.send(1, ClientMessage::Subscribe(vec![server.settings]));
    server.commit();
    assert_eq!(socket.heard(), ["inspected World Settings"]);
    server.input(1, Input::Drained);
    server.commit();
    assert_eq!(socket.heard(), NOTHING);
}
