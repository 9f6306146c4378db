//! A client is sent the parts of the world that it asks for, and no others.

use jarvig_link::{EntityUuid, ErrorKind, Event, Link, LinkError, LinkOptions, Tool};
use jarvig_protocol::components::{Described, List, PointLight, Tags};
use jarvig_protocol::{Command, ComponentList, Subscription};
use jarvig_tests::{Conditions, Proxy, Server};
use serde_json::json;

use crate::support::{create, execute, poll_until};

fn tagged_lamp() -> Command {
    let tags = List(vec!["indoors".into()]);
    Command::CreateEntity {
        uuid: None,
        name: "Lamp".into(),
        parent: None,
        components: vec![PointLight::default().to_data(), Tags { tags }.to_data()],
    }
}

#[test]
fn each_subscription_gets_its_parts_in_the_baseline_and_in_diffs() {
    let server = Server::with_template("empty");
    let mut author = server.link();
    let targets = execute(&mut author, &[tagged_lamp()]).created;
    execute(
        &mut author,
        &[Command::Lock {
            targets,
            locked: true,
        }],
    );
    let expected = [
        (Subscription::NOTHING, [0, 0, 0, 0]),
        (Subscription::ROWS, [3, 1, 0, 0]),
        (Subscription::SCENE, [3, 1, 2, 0]),
        (Subscription::DATA, [0, 0, 0, 2]),
        (Subscription(!Subscription::PRESENCE.0), [3, 1, 2, 2]),
    ];
    let links = expected.map(|(subscription, _)| {
        let options = LinkOptions::new(Tool::Script).subscription(subscription);
        Link::connect(&server.invite, options.cache(None)).unwrap()
    });
    let revision = execute(&mut author, &[tagged_lamp()]).revision;
    for (mut link, (subscription, counts)) in links.into_iter().zip(expected) {
        let events = poll_until(&mut link, "the lamp", |link| {
            link.replica().revision() == revision
        });
        let is_baseline =
            |event: &&Event| matches!(event, Event::Updated(update) if update.baseline);
        assert_eq!(events.iter().filter(is_baseline).count(), 1);
        let (replica, scene) = (link.replica(), link.replica().snapshot());
        let found = [
            replica.entity_count(),
            replica.locked().count(),
            scene.lights().count(),
            scene.components(ComponentList::Data).count(),
        ];
        assert_eq!(found, counts, "{subscription:?}");
    }
}

#[test]
fn a_command_that_needs_no_replica_downloads_none() {
    let server = Server::with_template("empty");
    let entity = execute(&mut server.link(), &vec![create("Crate", None); 20_000]).created[0];
    let (entity, proxy) = (
        entity.to_string(),
        Proxy::start(&server.invite, Conditions::PERFECT),
    );
    let [requests, model] =
        ["requests.jsonl", "model.gltf"].map(|name| server.scratch().join(name));
    std::fs::write(
        &requests,
        json!({"op": "Rename", "target": entity, "name": "Box"}).to_string(),
    )
    .unwrap();
    let gltf = json!({"asset": {"version": "2.0"}, "nodes": [{"name": "Marker"}]});
    std::fs::write(&model, gltf.to_string()).unwrap();
    let [requests, model] = [&requests, &model].map(|path| path.to_str().unwrap());
    let downloaded = |arguments: &[&str]| {
        server
            .run(&[&["-s", &proxy.invite.to_link()], arguments].concat())
            .success();
        proxy.take_sizes().iter().sum::<usize>()
    };
    assert!(downloaded(&["outline"]) > 300_000);
    for arguments in [
        &["status"][..],
        &["show", &entity],
        &["types"],
        &["assets"],
        &["history", "--limit", "1"],
        &["checkpoint", "first"],
        &["do", requests],
        &["diff", "first"],
        &["restore", "first"],
        &["invite", "guest", "--role", "viewer"],
        &["revoke", "guest"],
        &["audit"],
        &["import", model],
        &["import", model],
    ] {
        let bytes = downloaded(arguments);
        assert!(bytes < 50_000, "{arguments:?} downloaded {bytes} bytes");
    }
}

#[test]
fn entities_are_read_in_the_order_asked_for_and_one_that_is_absent_is_named() {
    let server = Server::with_template("empty");
    let mut link = server.link();
    let made = execute(&mut link, &[create("A", None), create("B", None)]).created;
    let found = link.entities(vec![made[1], made[0], made[1]]).unwrap();
    let names = found.iter().map(|entity| &*entity.name);
    assert_eq!(Vec::from_iter(names), ["B", "A", "B"]);

    let absent = EntityUuid::random();
    let Err(LinkError::Refused(refusal)) = link.entities(vec![made[0], absent, made[1]]) else {
        panic!("an entity that is absent was read");
    };
    assert_eq!(refusal.kind, ErrorKind::NotFound);
    assert!(refusal.message.contains(&absent.to_string()));
}
