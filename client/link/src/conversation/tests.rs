use jarvig_protocol::Outcome;
use jarvig_protocol::components::registry;
use jarvig_protocol::wire::{FrameReader, Role, Tool, User, Welcome};

use super::*;

fn welcome() -> ServerMessage {
    ServerMessage::Welcome(Welcome {
        user: User {
            name: "admin".into(),
            role: Role::Admin,
            tool: Tool::Script,
        },
        epoch: 1,
        types: registry().clone(),
        features: 0,
        standing: Default::default(),
    })
}

/// An update with no records, which adds up only if `hash` is 0.
fn update(baseline: bool, revision: u64, hash: u64) -> ServerMessage {
    let mut update = Update::default();
    update.header.baseline = baseline;
    update.header.revision = revision;
    update.header.replica_hash = hash.to_le_bytes();
    ServerMessage::Update(Box::new(update))
}

fn online() -> Conversation {
    let mut link = Conversation::new();
    link.receive(welcome());
    link.receive(update(true, 1, 0));
    assert_eq!(link.state, LinkState::Online);
    link
}

fn sent(link: &mut Conversation) -> Vec<ClientMessage> {
    let mut frames = FrameReader::default();
    frames.push(&link.take_output());
    let mut messages = Vec::new();
    while let Some(frame) = frames.next(usize::MAX).unwrap() {
        messages.push(ClientMessage::decode(frame).unwrap().unwrap());
    }
    messages
}

/// The number of each request sent, and what it confirms.
fn requests(link: &mut Conversation) -> Vec<(u64, u64)> {
    let numbers = |message| match message {
        ClientMessage::Request(request) => (request.number, request.confirmed),
        other => panic!("sent {other:?}"),
    };
    sent(link).into_iter().map(numbers).collect()
}

fn lost() -> LinkError {
    LinkError::Lost("timed out".into())
}

#[test]
fn unanswered_requests_go_out_again_under_the_same_numbers() {
    let mut link = online();
    for _ in 0..3 {
        link.request("", &[], Instant::now()).unwrap();
    }
    assert_eq!(requests(&mut link), [(1, 0), (2, 0), (3, 0)]);
    link.receive(ServerMessage::Reply(1, Ok(Outcome::default())));
    link.disconnect(lost());
    link.request("", &[], Instant::now()).unwrap();
    assert_eq!(requests(&mut link), []);

    link.receive(welcome());
    assert_eq!(requests(&mut link), [(2, 1), (3, 1), (4, 1)]);
}

#[test]
fn requests_past_the_window_wait_for_answers() {
    let mut link = online();
    for _ in 0..limits::REQUEST_WINDOW + 5 {
        link.request("", &[], Instant::now()).unwrap();
    }
    assert_eq!(requests(&mut link).len(), limits::REQUEST_WINDOW);
    link.receive(ServerMessage::Reply(1, Ok(Outcome::default())));
    assert_eq!(
        requests(&mut link),
        [(limits::REQUEST_WINDOW as u64 + 1, 1)]
    );
}

#[test]
fn a_hash_mismatch_is_a_fault_that_a_new_baseline_mends() {
    let mut link = online();
    assert!(matches!(
        link.receive(update(false, 2, 7)),
        Some(Event::Fault(_))
    ));
    assert_eq!(sent(&mut link), [ClientMessage::Resync]);
    assert_eq!(link.receive(update(false, 3, 0)), None);
    assert_eq!(link.replica.revision(), 1);

    link.receive(update(true, 3, 0));
    link.receive(update(false, 4, 0));
    assert_eq!(link.replica.revision(), 4);
}

#[test]
fn a_baseline_that_does_not_add_up_is_not_asked_for_again() {
    let mut link = Conversation::new();
    link.receive(welcome());
    link.receive(update(true, 1, 7));
    assert!(matches!(
        link.state,
        LinkState::Refused(LinkError::Protocol(_))
    ));
    assert_eq!(sent(&mut link), []);
}

#[test]
fn a_reply_to_nothing_ends_the_link() {
    let mut link = online();
    let event = link.receive(ServerMessage::Reply(1, Ok(Outcome::default())));
    assert!(matches!(
        event,
        Some(Event::Disconnected(LinkError::Protocol(_)))
    ));
}

#[test]
fn the_subscription_and_an_open_query_outlive_a_reconnect() {
    let (mut link, entity) = (online(), EntityUuid::random());
    link.subscribe(vec![entity]);
    link.ask(Query::Status);
    assert!(link.disconnect(lost()).is_some());
    assert!(link.disconnect(lost()).is_none());
    link.receive(welcome());
    let expected = [
        ClientMessage::Subscribe(vec![entity]),
        ClientMessage::Query(1, Query::Status),
    ];
    assert_eq!(sent(&mut link), expected);
}
