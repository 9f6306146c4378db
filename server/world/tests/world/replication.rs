//! Updates, views, the authored hash and replay.

use jarvig_protocol::components::{Described, MeshRenderer, PointLight, Transform};
use jarvig_protocol::{Command, ComponentData, EntityUuid, OrderKey, TypeId};
use jarvig_world::{Edit, EditError, EntityState, Place};

use crate::commands::*;
use crate::fixture::{Census, Fixture, assert_mentions};
use crate::replica::Replica;

/// A group of meshes: its parent, then its members.
fn group(world: &mut Fixture, members: usize) -> (EntityUuid, Vec<EntityUuid>) {
    let parent = world.spawn("Group", None, &[plain::<Transform>()]);
    let member = |_| {
        create(
            EntityUuid::random(),
            "Member",
            Some(parent),
            &[plain::<MeshRenderer>()],
        )
    };
    (
        parent,
        world
            .run((0..members).map(member).collect::<Vec<_>>())
            .created,
    )
}

#[test]
fn moving_a_group_is_one_small_record_and_separate_moves_are_28_bytes_each() {
    let mut world = Fixture::empty();
    let (parent, members) = group(&mut world, 1000);
    world.run([move_to(parent, [1.0; 3])]);
    assert!(world.update.bytes <= 64, "{} bytes", world.update.bytes);
    assert_eq!(
        world.replica.pose(members[999]).translation.to_array(),
        [1.0; 3]
    );

    let one = world.update.bytes;
    world.run(
        members
            .iter()
            .map(|&member| move_to(member, [2.0; 3]))
            .collect::<Vec<_>>(),
    );
    assert_eq!(world.update.bytes, one + 999 * 28);
}

#[test]
fn an_update_of_many_pages_applies_whole() {
    let mut world = Fixture::empty();
    group(&mut world, 6000);
    let view = world.session.view();
    let mut pages = 0;
    view.write_update(None, |_| pages += 1);
    assert!(pages > 1);
    assert_eq!(Replica::join(&view).contents(), world.replica.contents());
}

#[test]
fn steps_published_together_send_only_their_net_effect() {
    let mut world = Fixture::bootstrap();
    let near = world.named("Near Triangle");
    let copy = world.attempt([duplicate(near)]).unwrap().created[0];
    for command in [
        move_to(near, [1.0; 3]),
        destroy(copy),
        move_to(near, [2.0; 3]),
    ] {
        world.attempt([command]).unwrap();
    }
    world.publish();
    assert_eq!(world.update.header.revision, 5);
    assert_eq!(
        (world.update.outline.len(), world.update.snapshot.len()),
        (0, 1)
    );
}

#[test]
fn abandoning_restores_the_published_world_with_its_ids() {
    let mut world = Fixture::bootstrap();
    let (before, lamp) = (world.census(), world.named("Blue Point Light"));
    world.attempt([destroy(lamp)]).unwrap();
    world
        .attempt([create(lamp, "Impostor", None, &[plain::<PointLight>()])])
        .unwrap();
    world.roll_back_tentative();
    assert_eq!(world.census(), before);
    assert_eq!(
        Replica::join(&world.session.view()).contents(),
        world.replica.contents()
    );
}

#[test]
#[should_panic = "tentative"]
fn no_view_shows_what_is_not_published() {
    let mut world = Fixture::empty();
    world
        .attempt([create(EntityUuid::random(), "", None, &[])])
        .unwrap();
    world.session.view();
}

#[test]
fn a_view_stays_as_it_was_and_catching_up_sends_only_the_difference() {
    let mut world = Fixture::empty();
    let (_, members) = group(&mut world, 1500);
    let (old, before) = (world.session.view(), world.replica.contents());
    for x in [1.0, 2.0] {
        world.run([move_to(members[0], [x; 3]), move_to(members[1400], [x; 3])]);
    }
    let mut late = Replica::join(&old);
    assert_eq!(late.contents(), before);
    assert_eq!(late.catch_up(&old, &world.session.view()).snapshot.len(), 2);
    assert_eq!(late.contents(), world.replica.contents());
}

#[test]
fn the_authored_hash_covers_content_and_order_but_no_key_or_id() {
    let [a, b, c] = [(); 3].map(|()| EntityUuid::random());
    let make = |uuid| create(uuid, "", None, &[plain::<PointLight>()]);
    let hash_after = |commands: &[Command]| {
        let mut world = Fixture::empty();
        world.run(commands);
        world.world().authored_hash()
    };
    let direct = [make(a), make(b), make(c)];
    let roundabout = [
        make(c),
        make(b),
        make(a),
        put_before(a, None, c),
        put_before(b, None, c),
    ];
    assert_eq!(hash_after(&roundabout), hash_after(&direct));

    let mut hashes = vec![hash_after(&direct)];
    for change in [
        put_before(b, None, a),
        put_before(c, None, a),
        reparent(c, Some(b)),
        rename(a, "A"),
        move_to(a, [1.0; 3]),
        move_to(b, [1.0; 3]),
        remove::<PointLight>(a),
        set::<PointLight>(a, PointLight::ENABLED, false),
    ] {
        let hash = hash_after(&[&direct[..], &[change]].concat());
        assert!(!hashes.contains(&hash));
        hashes.push(hash);
    }
}

#[test]
fn edits_that_do_not_fit_the_world_are_errors_on_replay() {
    let mut world = Fixture::empty();
    let [parent, child] = world.chain(2, &Transform::default())[..] else {
        panic!()
    };
    let [top, below] = [parent, child].map(|entity| world.owns(entity).state());
    let uuid = EntityUuid::random();
    let place = |parent| Place {
        parent,
        order: OrderKey::last(99),
    };
    let insert = |place, components: &[ComponentData]| {
        Edit::InsertEntity(EntityState {
            uuid,
            name: "".into(),
            place,
            components: components.into(),
        })
    };
    let twice = |data: ComponentData| insert(place(None), &[data.clone(), data]);
    let unknown = ComponentData {
        type_id: TypeId(0),
        fields: Vec::new(),
    };
    for (edit, error) in [
        (Edit::InsertEntity(top.clone()), EditError::InUse(parent)),
        (
            Edit::RemoveEntity(top.clone()),
            EditError::HasChildren(parent),
        ),
        (
            Edit::Move {
                entity: parent,
                old: top.place,
                new: place(Some(child)),
            },
            EditError::Cycle(parent),
        ),
        (insert(below.place, &[]), EditError::PlaceTaken(uuid)),
        (insert(place(Some(uuid)), &[]), EditError::NoEntity(uuid)),
        (
            insert(place(None), &[unknown]),
            EditError::Component(uuid, TypeId(0)),
        ),
        (
            twice(plain::<PointLight>()),
            EditError::Component(uuid, PointLight::TYPE),
        ),
        (
            twice(plain::<Transform>()),
            EditError::Component(uuid, Transform::TYPE),
        ),
    ] {
        let mut session = world.replayed().session;
        let before = Census::of(&session);
        assert_eq!(session.replay(&[edit], session.counters()), Err(error));
        assert_eq!(session.world().audit(), Ok(()));
        assert_eq!(Census::of(&session), before);
    }
}

#[test]
fn the_audit_names_what_a_damaged_journal_left_behind() {
    let mut world = Fixture::bootstrap();
    let (entity, counters) = (world.named("Near Triangle"), world.session.counters());
    let edit = Edit::RemoveComponent {
        entity,
        component: plain::<Transform>(),
    };
    world.session.replay(&[edit], counters).unwrap();
    let fault = world.world().audit().unwrap_err();
    assert_mentions(&fault, &[&entity.to_string(), "Transform"]);
}
