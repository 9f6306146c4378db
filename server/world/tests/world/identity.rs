//! What names an entity, and what an entity is made of.

use jarvig_protocol::ErrorKind::{InvalidOperation, InvalidValue};
use jarvig_protocol::components::{
    Described, Environment, MeshRenderer, PointLight, SphereReflectionProbe, SpotLight, Transform,
    registry,
};
use jarvig_protocol::json::request_from_json;
use jarvig_protocol::{Class, EntityUuid, PropertyValue, SlotId, builtin};
use jarvig_world::Edit;
use serde_json::json;

use crate::commands::*;
use crate::fixture::{Fixture, assert_mentions};

#[test]
fn a_uuid_outlasts_a_restart_and_handles_and_subsystem_ids_need_not() {
    let mut world = Fixture::empty();
    let parts = [plain::<MeshRenderer>(), plain::<PointLight>()];
    let [gone, kept] = ["Gone", "Kept"].map(|name| world.spawn(name, None, &parts));
    world.run([destroy(gone)]);

    let restarted = world.restored();
    assert_eq!(restarted.census().lasting(), world.census().lasting());
    let (old, new) = (world.ids(kept), restarted.ids(kept));
    assert_ne!(old.handle, new.handle);
    assert_ne!(old.frame, new.frame);
    assert_ne!(old.object, new.object);
    assert_ne!(old.lights, new.lights);
}

#[test]
fn the_journal_names_a_mesh_by_uuid_and_the_snapshot_by_id() {
    let mut world = Fixture::empty();
    let ball = world.spawn("Ball", None, &[plain::<MeshRenderer>()]);
    world.run([set::<MeshRenderer>(
        ball,
        MeshRenderer::MESH,
        builtin::SPHERE,
    )]);

    let [Edit::SetField { old, new, .. }] = &world.journal.last().unwrap().edits[..] else {
        panic!("the step is not one field");
    };
    assert_eq!(
        [old, new],
        [builtin::CUBE, builtin::SPHERE]
            .map(PropertyValue::Asset)
            .each_ref()
    );
    let instance = world.replica.instance(ball).unwrap();
    assert_eq!(
        world.ids(ball).object,
        Some((instance.object, instance.mesh))
    );
    assert_eq!(
        world.replica.scene.mesh(instance.mesh).unwrap().asset,
        builtin::SPHERE
    );
}

#[test]
fn a_request_takes_a_uuid_in_either_case_and_none_of_version_zero() {
    let request =
        |uuid: &str| request_from_json(registry(), &json!({"op": "CreateEntity", "uuid": uuid}));
    let mut world = Fixture::empty();
    let text = "6f1c2a9e-3b4d-4c5e-8f60-0a1b2c3d4e5f";
    let created = world.run(request(&text.to_uppercase()).unwrap()).created;
    assert_eq!(created[0].to_string(), text);
    world.refuse(InvalidOperation, request(text).unwrap());

    for text in [
        "00000000-0000-0000-0000-000000000000",
        "6f1c2a9e-3b4d-0c5e-8f60-0a1b2c3d4e5f",
    ] {
        let refusal = request(text).unwrap_err();
        assert_eq!(refusal.kind, InvalidValue);
        assert_mentions(&refusal.message, &[text, "version is 0"]);
    }
}

#[test]
fn a_payload_lives_in_its_subsystem_so_editing_it_leaves_the_row_alone() {
    let mut world = Fixture::bootstrap();
    let lamp = world.named("Blue Point Light");
    world.run([set::<PointLight>(lamp, PointLight::INTENSITY, 3.0)]);
    assert_eq!(
        (world.update.outline.len(), world.update.snapshot.len()),
        (0, 1)
    );
    assert_eq!(world.replica.light(lamp).unwrap().intensity, 3.0);

    world.run([rename(lamp, "Lamp")]);
    assert_eq!(
        (world.update.outline.len(), world.update.snapshot.len()),
        (1, 0)
    );
}

#[test]
fn ownership_names_the_components_and_records_that_clients_are_shown() {
    let mut world = Fixture::empty();
    let parts = [
        plain::<SphereReflectionProbe>(),
        plain::<SpotLight>(),
        plain::<PointLight>(),
        plain::<MeshRenderer>(),
    ];
    let entity = world.spawn("All", None, &parts);
    let (owns, replica) = (world.owns(entity), &world.replica);

    let payloads = [
        MeshRenderer::TYPE,
        PointLight::TYPE,
        SpotLight::TYPE,
        SphereReflectionProbe::TYPE,
    ];
    assert_eq!(owns.payloads().collect::<Vec<_>>(), payloads);
    let sections = world.world().details(entity).unwrap().components;
    let sections: Vec<_> = sections.iter().map(|data| data.type_id).collect();
    assert_eq!(sections, [&[Transform::TYPE][..], &payloads].concat());

    let (row, instance) = (&replica.rows[&entity], replica.instance(entity).unwrap());
    assert_eq!((owns.class(), owns.frame()), (row.class, row.frame));
    assert_eq!(owns.object(), Some((instance.object, instance.mesh)));
    assert!(
        owns.lights()
            .eq(replica.scene.lights().map(|(light, _)| light.id))
    );
    assert_eq!(owns.lights().count(), 2);
    assert_eq!(owns.probe(), Some(replica.probe(entity).unwrap().id));
}

#[test]
fn the_class_is_the_first_of_mesh_light_and_probe_that_an_entity_has() {
    let mut world = Fixture::empty();
    let entity = world.spawn("", None, &[plain::<Transform>()]);
    assert_eq!(world.replica.rows[&entity].class, None);
    for (command, class) in [
        (add(entity, plain::<SphereReflectionProbe>()), Class::Probe),
        (add(entity, plain::<MeshRenderer>()), Class::Mesh),
        (add(entity, plain::<SpotLight>()), Class::Mesh),
        (remove::<MeshRenderer>(entity), Class::Light),
    ] {
        world.run([command]);
        assert_eq!(world.replica.rows[&entity].class, Some(class));
    }
}

#[test]
fn world_is_no_entity_and_neither_is_a_camera_or_the_grid() {
    let world = Fixture::empty();
    let rows: Vec<_> = world
        .replica
        .rows
        .values()
        .map(|row| (&*row.name, row.parent))
        .collect();
    assert_eq!(rows, [("World Settings", None)]);
    assert_eq!(world.world().entity_count(), 1);
    assert_eq!(world.replica.scene.instance_count(), 0);
}

#[test]
fn world_settings_owns_the_environment_and_has_no_transform() {
    let mut world = Fixture::bootstrap();
    let settings = world.named("World Settings");
    assert!(world.owns(settings).is_world_settings());
    assert_eq!(
        world.world().details(settings).unwrap().components,
        [plain::<Environment>()]
    );
    assert_eq!(world.replica.light(settings), None);
    world.refuse(InvalidOperation, [move_to(settings, [1.0; 3])]);

    world.run([set::<Environment>(settings, Environment::INTENSITY, 2.0)]);
    assert_eq!(world.replica.scene.environment().unwrap().intensity, 2.0);
}

#[test]
fn world_settings_can_be_renamed_and_saved() {
    let mut world = Fixture::empty();
    let settings = world.named("World Settings");
    world.run([
        rename(settings, "Dusk"),
        set::<Environment>(settings, Environment::ENABLED, false),
    ]);
    for loaded in [world.replayed(), world.restored()] {
        assert_eq!(loaded.named("Dusk"), settings);
        assert!(!loaded.component::<Environment>(settings).enabled);
    }
}

#[test]
fn a_reused_slot_revives_no_row_and_becomes_no_parent() {
    let mut world = Fixture::empty();
    let parent = world.spawn("Parent", None, &[]);
    let child = world.spawn("Child", Some(parent), &[]);
    let stale = world.ids(parent).handle;
    world.run([destroy(parent)]);

    let newcomer = world.spawn("Newcomer", None, &[]);
    assert_eq!(world.ids(newcomer).handle.slot(), stale.slot());
    assert_eq!(world.children(Some(newcomer)), []);
    assert_eq!(world.world().details(child).unwrap().parent, None);
    assert!(!world.replica.rows.contains_key(&parent));

    world.spawn("Newcomer's child", Some(newcomer), &[]);
    let registry = world.world().registry();
    assert_eq!(
        (registry.resolve(parent), registry.uuid(stale)),
        (None, None)
    );
    assert_eq!(registry.children(Some(stale)).count(), 0);
    assert!(world.world().entity_ownership(stale).is_none());
}

#[test]
fn the_entity_count_includes_what_is_not_drawn() {
    let mut world = Fixture::empty();
    let hidden = MeshRenderer {
        visible: false,
        ..MeshRenderer::default()
    };
    let dark = PointLight {
        enabled: false,
        ..PointLight::default()
    };
    world.spawn("Folder", None, &[]);
    world.spawn("Hidden", None, &[hidden.to_data()]);
    world.spawn("Dark", None, &[dark.to_data()]);
    world.spawn("Drawn", None, &[plain::<MeshRenderer>()]);

    assert_eq!(
        (world.world().entity_count(), world.replica.rows.len()),
        (5, 5)
    );
    let scene = &world.replica.scene;
    assert_eq!((scene.instance_count(), scene.lights().count()), (1, 0));
}

#[test]
fn a_destroyed_entitys_uuid_can_be_used_again_with_new_subsystem_ids() {
    let mut world = Fixture::empty();
    let uuid = EntityUuid::random();
    world.run([create(uuid, "First", None, &[plain::<PointLight>()])]);
    let old = world.ids(uuid);
    world.run([
        destroy(uuid),
        create(uuid, "Second", None, &[plain::<PointLight>()]),
    ]);
    assert_eq!(&*world.replica.rows[&uuid].name, "Second");
    assert_ne!(world.replica.light(uuid).unwrap().id, old.lights[0]);
}
