//! Several links on one server.

use jarvig_link::{Event, Link, LinkState};
use jarvig_protocol::components::{Described, PointLight};
use jarvig_protocol::wire::{ClientMessage, CloseCode, Request};
use jarvig_protocol::{Command, EntityUuid, FieldId, PropertyValue};
use jarvig_tests::Server;

use crate::raw::{RawClient, hello};
use crate::support::{create, execute, move_to, named, poll_until};

fn set_light(target: EntityUuid, field: FieldId, value: f64) -> Command {
    Command::SetProperty {
        target,
        component: PointLight::TYPE,
        field,
        value: value.into(),
    }
}

fn inspected(link: &Link, entity: EntityUuid, field: FieldId) -> Option<PropertyValue> {
    let fields = link
        .replica()
        .details(entity)?
        .component(PointLight::TYPE)?;
    fields
        .iter()
        .find(|(id, _)| *id == field)
        .map(|(_, value)| value.clone())
}

#[test]
fn the_last_write_to_a_field_wins_and_other_fields_stand() {
    let server = Server::start();
    let (mut one, mut two) = (server.link(), server.link());
    let lamp = named(&one, "Blue Point Light");
    one.subscribe(vec![lamp]);
    let (intensity, range) = (PointLight::INTENSITY, PointLight::RANGE);
    execute(
        &mut one,
        &[set_light(lamp, intensity, 2.0), set_light(lamp, range, 3.0)],
    );
    assert_eq!(inspected(&one, lamp, intensity), Some(2.0.into()));

    execute(&mut two, &[set_light(lamp, intensity, 5.0)]);
    poll_until(&mut one, "the colleague's value", |one| {
        inspected(one, lamp, intensity) == Some(5.0.into())
    });
    assert_eq!(inspected(&one, lamp, range), Some(3.0.into()));
    assert_eq!(two.replica().details(lamp), None);

    let revision = execute(&mut two, &[Command::DestroyEntity { target: lamp }]).revision;
    poll_until(&mut one, "the delete", |one| {
        one.replica().revision() == revision
    });
    assert_eq!(one.replica().details(lamp), None);
}

#[test]
fn moving_a_group_is_one_record_and_changes_no_row() {
    let server = Server::with_template("empty");
    let mut link = server.link();
    let group = execute(&mut link, &[create("Group", None)]).created[0];
    let child = execute(&mut link, &vec![create("", Some(group)); 10_000]).created[9999];
    let hierarchy = link.replica().hierarchy_revision();
    while link.poll().is_some() {}

    execute(&mut link, &[move_to(group, [1e9, 0.25, 3.0])]);
    let Some(Event::Updated(update)) = link.poll() else {
        panic!("no update came first")
    };
    assert!(
        update.bytes <= 64 && update.outline.is_empty(),
        "{update:?}"
    );
    let replica = link.replica();
    let pose = replica
        .snapshot()
        .world_pose(replica.row(child).unwrap().frame)
        .unwrap();
    assert_eq!(pose.translation.to_array(), [1e9, 0.25, 3.0]);
    assert_eq!(replica.hierarchy_revision(), hierarchy);
}

#[test]
fn a_link_that_is_not_polled_delays_nobody_and_catches_up_without_a_baseline() {
    const ROUNDS: usize = 60;
    let server = Server::with_template("empty");
    let mut busy = server.link();
    let entities = execute(&mut busy, &vec![create("", None); 1000]).created;
    let mut idle = server.link();
    while idle.poll().is_some() {}

    let mut revision = 0;
    for round in 0..ROUNDS {
        let rename = |&target| Command::Rename {
            target,
            name: format!("{round:01000}"),
        };
        revision = execute(&mut busy, &entities.iter().map(rename).collect::<Vec<_>>()).revision;
    }
    let events = poll_until(&mut idle, "the catch-up", |idle| {
        idle.replica().revision() == revision
    });
    let is_diff = |event: &Event| matches!(event, Event::Updated(update) if !update.baseline);
    assert!(
        events.iter().all(is_diff) && events.len() < ROUNDS / 2,
        "{} events",
        events.len()
    );
}

#[test]
fn a_link_goes_offline_keeps_its_requests_and_comes_back_by_itself() {
    let mut server = Server::start();
    let mut link = server.link();
    let lamp = named(&link, "Blue Point Light");
    link.subscribe(vec![lamp]);
    server.process.kill();
    poll_until(&mut link, "offline", |link| {
        matches!(link.state(), LinkState::Offline(_))
    });
    link.request("", &[set_light(lamp, PointLight::RANGE, 4.0)])
        .unwrap();
    assert_eq!(link.replica().entity_count(), 7);

    server.restart();
    poll_until(&mut link, "the answer", |link| link.pending() == 0);
    assert_eq!(*link.state(), LinkState::Online);
    assert_eq!(inspected(&link, lamp, PointLight::RANGE), Some(4.0.into()));
}

#[tokio::test]
async fn a_request_sent_again_gets_its_first_answer_even_after_a_kill() {
    let mut server = Server::start();
    let request = ClientMessage::Request(Request::new(1, "", &[create("", None)]).unwrap());
    let bytes = [hello(&server, 1), request.encode()].concat();
    let mut first = RawClient::connect(&server).await;
    first.write(&bytes).await;
    let answer = first.next_reply().await;

    let mut second = RawClient::connect(&server).await;
    second.write(&bytes).await;
    assert_eq!(second.next_reply().await, answer);
    assert_eq!(first.farewell().await.0, CloseCode::Replaced as u64);

    server.restart();
    let mut third = RawClient::connect(&server).await;
    third.write(&bytes).await;
    assert_eq!(third.next_reply().await, answer);
    assert_eq!(server.json(&["status"])["entity_count"], 8);
}
