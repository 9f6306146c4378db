mod holds;
mod queues;

use jarvig_protocol::Outcome;
use jarvig_protocol::components::registry;
use jarvig_protocol::history::HistoryHead;
use jarvig_protocol::wire::{FrameReader, Role, Tool, User, Welcome};

use super::*;

fn identity(link: u8) -> Identity {
    Identity {
        link: [link; 16],
        tool: Tool::Editor,
    }
}

fn events(link: &mut Conversation) -> Vec<Event> {
    std::iter::from_fn(|| link.poll()).collect()
}

/// The events that a message brings, but for those that were waiting.
fn hear(link: &mut Conversation, message: ServerMessage) -> Vec<Event> {
    events(link);
    link.receive(message, Timestamp::now());
    events(link)
}

fn history_head(revision: u64) -> HistoryHead {
    HistoryHead {
        revision,
        ..HistoryHead::default()
    }
}

/// Connects anew, and gives the events that come with the baseline.
fn rejoin(link: &mut Conversation, history_head: HistoryHead) -> Vec<Event> {
    let revision = history_head.revision;
    link.disconnect(lost());
    link.connect(link.identity());
    hear(link, welcome(history_head));
    hear(link, update(true, revision, 0)).split_off(1)
}

fn ask(link: &mut Conversation, label: &str) -> crate::RequestId {
    link.request(label, &[], Timestamp::now()).unwrap()
}

fn reply(number: u64) -> ServerMessage {
    ServerMessage::Reply(number, Ok(Outcome::default()))
}

fn welcome(history_head: HistoryHead) -> ServerMessage {
    ServerMessage::Welcome(Welcome {
        user: User {
            name: "admin".into(),
            role: Role::Admin,
            tool: Tool::Script,
        },
        epoch: 1,
        types: registry().clone(),
        subscription: jarvig_protocol::Subscription::WORLD,
        history_head,
        world: "main".into(),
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
    let mut link = Conversation::new(identity(1), None);
    rejoin(&mut link, history_head(1));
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
        ask(&mut link, "");
    }
    assert_eq!(requests(&mut link), [(1, 0), (2, 0), (3, 0)]);
    hear(&mut link, reply(1));
    link.disconnect(lost());
    ask(&mut link, "");
    assert_eq!(requests(&mut link), []);

    rejoin(&mut link, history_head(1));
    assert_eq!(requests(&mut link), [(2, 1), (3, 1), (4, 1)]);
}

#[test]
fn requests_past_the_window_wait_for_answers() {
    let mut link = online();
    for _ in 0..limits::REQUEST_WINDOW + 5 {
        ask(&mut link, "");
    }
    assert_eq!(requests(&mut link).len(), limits::REQUEST_WINDOW);
    hear(&mut link, reply(1));
    assert_eq!(
        requests(&mut link),
        [(limits::REQUEST_WINDOW as u64 + 1, 1)]
    );
}

#[test]
fn a_hash_mismatch_is_a_fault_that_a_new_baseline_mends() {
    let mut link = online();
    assert!(matches!(
        hear(&mut link, update(false, 2, 7))[..],
        [Event::Fault(_)]
    ));
    assert_eq!(sent(&mut link), [ClientMessage::Resync]);
    assert_eq!(hear(&mut link, update(false, 3, 0)), []);
    assert_eq!(link.replica.revision(), 1);

    hear(&mut link, update(true, 3, 0));
    hear(&mut link, update(false, 4, 0));
    assert_eq!(link.replica.revision(), 4);
}

#[test]
fn a_baseline_that_does_not_add_up_is_not_asked_for_again() {
    let mut link = Conversation::new(identity(1), None);
    hear(&mut link, welcome(history_head(1)));
    hear(&mut link, update(true, 1, 7));
    assert!(matches!(
        link.state,
        LinkState::Refused(LinkError::Protocol(_))
    ));
    assert_eq!(sent(&mut link), []);
}

#[test]
fn a_reply_to_nothing_ends_the_link() {
    let mut link = online();
    let event = hear(&mut link, reply(1));
    assert!(matches!(
        event[..],
        [Event::Disconnected(LinkError::Protocol(_))]
    ));
}

#[test]
fn the_subscription_and_an_open_query_outlive_a_reconnect() {
    let (mut link, entity) = (online(), EntityUuid::random());
    link.subscribe(vec![entity]);
    link.ask(Query::Status);
    link.disconnect(lost());
    link.disconnect(lost());
    assert_eq!(events(&mut link), [Event::Disconnected(lost())]);
    hear(&mut link, welcome(history_head(1)));
    let expected = [
        ClientMessage::Subscribe(vec![entity]),
        ClientMessage::Query(1, Query::Status),
    ];
    assert_eq!(sent(&mut link), expected);
}

#[test]
fn a_query_never_overtakes_an_earlier_request() {
    let mut link = online();
    link.disconnect(lost());
    for _ in 0..=limits::REQUEST_WINDOW {
        link.request("", &[], Timestamp::now()).unwrap();
    }
    link.ask(Query::Status);
    hear(&mut link, welcome(history_head(1)));
    hear(&mut link, update(true, 1, 0));
    assert_eq!(sent(&mut link).len(), limits::REQUEST_WINDOW);

    hear(&mut link, ServerMessage::Reply(1, Ok(Default::default())));
    assert!(matches!(
        sent(&mut link)[..],
        [ClientMessage::Request(_), ClientMessage::Query(..)]
    ));
}

#[test]
fn a_drag_does_not_end_ahead_of_the_request_that_saves_it_while_a_baseline_is_awaited() {
    let mut link = Conversation::new(identity(1), None);
    link.grab(vec![EntityUuid::random()], false).unwrap();
    link.connect(link.identity());
    hear(&mut link, welcome(history_head(1)));
    ask(&mut link, "Move");
    link.release();
    hear(&mut link, update(true, 1, 0));
    use ClientMessage::{Drag, Request};
    assert!(matches!(
        sent(&mut link)[..],
        [Drag(Some(_)), Request(_), Drag(None)]
    ));
}
