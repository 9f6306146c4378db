//! What a connection may send and leave open, and how many there may be.

use std::time::{Duration, Instant};

use jarvig_link::{Link, LinkError, LinkOptions};
use jarvig_protocol::ErrorKind::LimitExceeded;
use jarvig_protocol::wire::{self, ClientMessage, Query, QueryResult, ServerMessage, Tool};
use jarvig_protocol::{Command, limits};
use jarvig_tests::wait_until;

use crate::capped::{Budget, CHEAP, Capped, Client, folder, request};
use crate::raw::frame;

fn assert_welcomed(client: &mut Client<'_>) {
    client.wait_for(|it| matches!(it, ServerMessage::Welcome(_)).then_some(()));
}

#[test]
fn a_stranger_may_send_4_kibibytes_and_no_more() {
    let capped = Capped::start();
    let hello = |size: usize| {
        let mut body = capped.hello().split_off(5);
        body.resize(size - 5, 0);
        frame(1, &body)
    };
    capped.measure("a hello of 4 KiB and a byte", CHEAP, || {
        let mut client = capped.stranger();
        client.write(&hello(limits::HELLO_BYTES + 1));
        client.assert_sent_away("a frame of 4092 bytes is over the limit of 4091");
    });
    let mut client = capped.stranger();
    client.write(&hello(limits::HELLO_BYTES));
    assert_welcomed(&mut client);
}

#[test]
fn a_stranger_may_take_5_seconds_and_no_more() {
    let (capped, start) = (Capped::start(), Instant::now());
    let (mut late, mut slow, hello) = (capped.stranger(), capped.stranger(), capped.hello());
    late.write(&hello[..9]);
    std::thread::sleep(Duration::from_secs(4).saturating_sub(start.elapsed()));
    // Progress buys no time.
    late.write(&hello[9..10]);
    slow.write(&hello);
    assert_welcomed(&mut slow);
    late.assert_sent_away("no hello within 5s");
    let waited = start.elapsed();
    assert!(
        (limits::HELLO_TIME..Duration::from_secs(8)).contains(&waited),
        "{waited:?}"
    );
    slow.accepts(&[folder(None, None)]);
}

#[test]
fn a_subscription_or_a_read_names_65_536_entities_and_no_more() {
    let (capped, most) = (Capped::start(), limits::INSPECTED_ENTITIES);
    let mut client = capped.client();
    let uuid = client.accepts(&[folder(None, None)]).created[0];
    let budget = Budget {
        seconds: 3.0,
        ..CHEAP
    };
    capped.refuses(
        "a read of 65,537",
        budget,
        (LimitExceeded, "65536 entities"),
        || client.read(Query::Existing(vec![uuid; most + 1])),
    );
    let found = client.read(Query::Existing(vec![uuid; most]));
    assert!(matches!(found, Ok(QueryResult::Reports(it)) if it.len() == most));

    client.write(&ClientMessage::Subscribe(vec![uuid; most]).encode());
    client.wait_for(|it| matches!(it, ServerMessage::Inspected(_)).then_some(()));
    capped.measure("a subscription to 65,537", budget, || {
        client.write(&ClientMessage::Subscribe(vec![uuid; most + 1]).encode());
        client.assert_sent_away("limit of 65536 entities");
    });
    capped.assert_goes_on();
}

#[test]
fn a_link_leaves_4096_requests_unconfirmed_and_no_more() {
    let (capped, most) = (Capped::start(), limits::REQUEST_WINDOW as u64);
    let (mut client, nothing) = (capped.client(), wire::encode(&Vec::<Command>::new()));
    let requests = (1..=most).flat_map(|number| request(number, 0, "", &nothing));
    client.write(&requests.collect::<Vec<_>>());
    (0..most).for_each(|_| drop(client.reply().unwrap()));
    capped.measure("the 4,097th unconfirmed request", CHEAP, || {
        client.write(&request(most + 1, 0, "", &nothing));
        client.assert_sent_away("window of 4096");
    });
    capped.assert_goes_on();
}

#[test]
fn a_link_leaves_64_queries_open_and_no_more() {
    let (capped, most) = (Capped::start(), limits::QUERY_WINDOW);
    let (mut within, mut over) = (capped.client(), capped.client());
    // Neither reads this update, so their queries wait behind it.
    let long_name = Command::CreateEntity {
        uuid: None,
        name: "x".repeat(limits::NAME_BYTES),
        parent: None,
        components: Vec::new(),
    };
    capped.client().accepts(&vec![long_name; 6000]);
    let query = ClientMessage::Query(1, Query::Status).encode();
    within.write(&query.repeat(most));
    over.write(&query.repeat(most + 1));
    over.assert_sent_away("limit is 64");
    (0..most).for_each(|_| drop(within.result().unwrap()));
}

#[test]
#[ignore = "needs over 1,024 open files, and keep-alives that a debug build cannot keep up with"]
fn a_server_takes_1024_connections_and_no_more() {
    let capped = Capped::within(2 << 10, 300);
    let budget = Budget {
        mebibytes: 256,
        seconds: 60.0,
    };
    let fill = || Vec::from_iter((0..limits::CONNECTIONS).map(|_| capped.client()));
    let mut clients = capped.measure("1,024 connections", budget, fill);
    let options = || LinkOptions::new(Tool::Script).cache(None);
    let connect = || Link::connect(&capped.server.invite, options()).err();
    let refusal = capped
        .measure("the 1,025th connection", CHEAP, connect)
        .expect("a refusal");
    assert_eq!(refusal, LinkError::Full);
    assert!(refusal.to_string().contains("limit of 1024 connections"));

    let status = clients[0].read(Query::Status);
    assert!(matches!(status, Ok(QueryResult::Status(it)) if it.users.len() == 1024));
    clients[0].accepts(&[folder(None, None)]);
    clients[1].write(&ClientMessage::Goodbye.encode());
    wait_until("a free place", || connect().is_none().then_some(()));
}
