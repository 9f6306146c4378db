//! Requests as a whole: atomicity, revisions and refusals.

use jarvig_protocol::ErrorKind::{InvalidOperation, InvalidValue, NotFound, Unsupported};
use jarvig_protocol::components::{
    Described, Material, MeshRenderer, PointLight, SphereReflectionProbe, SpotLight, Transform,
};
use jarvig_protocol::{AssetUuid, Command, ComponentData, EntityUuid, FieldId, TypeId, builtin};

use crate::commands::*;
use crate::fixture::{Fixture, assert_mentions};
use crate::replica::Replica;

/// By how much a request raises the revision and the hierarchy revision.
fn rises(world: &mut Fixture, command: Command) -> (u64, u64) {
    let old = world.replica.header;
    world.run([command]);
    let new = world.replica.header;
    (
        new.revision - old.revision,
        new.hierarchy_revision - old.hierarchy_revision,
    )
}

#[test]
fn every_change_is_a_step_whose_edits_alone_rebuild_it() {
    let mut world = Fixture::bootstrap();
    let [near, far, probe] =
        ["Near Triangle", "Far Triangle", "Reflection Probe"].map(|name| world.named(name));
    let new = EntityUuid::random();
    for command in [
        create(new, "New", Some(near), &[]),
        rename(new, "Renamed"),
        add(new, plain::<SpotLight>()),
        set::<SpotLight>(new, SpotLight::RANGE, 2.0),
        reparent(far, Some(new)),
        duplicate(far),
        duplicate_trees(&[near]),
        remove::<SpotLight>(new),
        recapture(probe),
        destroy(new),
        destroy_trees(&[near]),
    ] {
        assert!(world.run([command]).changed);
        assert_eq!(
            world.replayed().replica.contents(),
            world.replica.contents()
        );
    }
}

#[test]
fn the_server_picks_a_uuid_for_an_entity_that_has_none() {
    let mut world = Fixture::empty();
    let unnamed = Command::CreateEntity {
        uuid: None,
        name: String::new(),
        parent: None,
        components: Vec::new(),
    };
    let created = world.run([unnamed.clone(), unnamed]).created;
    assert_eq!(world.children(None)[1..], created);
    assert_eq!(world.replica.rows[&created[1]].label(), "Unnamed");
}

#[test]
fn the_hierarchy_revision_rises_when_a_row_changes() {
    let mut world = Fixture::bootstrap();
    let (near, new) = (world.named("Near Triangle"), EntityUuid::random());
    for command in [
        create(new, "New", None, &[]),
        rename(new, "Renamed"),
        put_before(new, None, near),
        reparent(new, Some(near)),
        add(new, plain::<PointLight>()),
        remove::<PointLight>(new),
        duplicate(new),
        destroy(new),
    ] {
        assert_eq!(rises(&mut world, command.clone()), (1, 1), "{command:?}");
    }
}

#[test]
fn other_changes_raise_the_revision_alone() {
    let mut world = Fixture::bootstrap();
    let [near, probe] = ["Near Triangle", "Reflection Probe"].map(|name| world.named(name));
    let folder = world.spawn("Folder", None, &[]);
    for command in [
        move_to(near, [1.0; 3]),
        set::<MeshRenderer>(near, MeshRenderer::MESH, builtin::PLANE),
        set::<MeshRenderer>(near, MeshRenderer::VISIBLE, false),
        set::<MeshRenderer>(near, MeshRenderer::CAST_SHADOWS, false),
        add(near, plain::<PointLight>()),
        add(folder, plain::<Transform>()),
        remove::<Transform>(folder),
        recapture(probe),
    ] {
        assert_eq!(rises(&mut world, command.clone()), (1, 0), "{command:?}");
        assert!(world.update.outline.is_empty());
    }
}

#[test]
fn later_commands_see_what_earlier_ones_did() {
    let mut world = Fixture::empty();
    let [parent, child] = [(); 2].map(|()| EntityUuid::random());
    let outcome = world.run([
        create(parent, "Parent", None, &[]),
        create(child, "Child", Some(parent), &[]),
        add(child, plain::<PointLight>()),
        move_to(child, [1.0; 3]),
    ]);
    assert_eq!(
        (outcome.revision, outcome.created),
        (2, vec![parent, child])
    );
    assert_eq!(world.component::<Transform>(child).position, [1.0; 3]);
}

#[test]
fn a_refused_command_takes_back_those_before_it() {
    let mut world = Fixture::bootstrap();
    let [near, far, lamp, probe] = [
        "Near Triangle",
        "Far Triangle",
        "Blue Point Light",
        "Reflection Probe",
    ]
    .map(|name| world.named(name));
    let before = world.replica.contents();
    world.refuse(
        NotFound,
        [
            duplicate(lamp),
            put_before(lamp, None, near),
            reparent(far, Some(near)),
            recapture(probe),
            destroy(near),
            rename(near, "Too late"),
        ],
    );
    assert_eq!(Replica::join(&world.session.view()).contents(), before);
}

#[test]
fn a_request_that_changes_nothing_makes_no_step() {
    let mut world = Fixture::bootstrap();
    let [near, far] = ["Near Triangle", "Far Triangle"].map(|name| world.named(name));
    let brief = EntityUuid::random();
    let brief_probe = create(brief, "Brief", None, &[plain::<SphereReflectionProbe>()]);
    for request in [
        vec![],
        vec![rename(near, "Near Triangle")],
        vec![move_to(near, [0.0, 0.0, -2.0])],
        vec![reparent(near, None)],
        vec![put_before(near, None, far)],
        vec![put_before(near, None, near)],
        vec![duplicate_trees(&[]), destroy_trees(&[])],
        vec![rename(near, "Other"), rename(near, "Near Triangle")],
        vec![put_before(far, None, near), put_before(near, None, far)],
        vec![brief_probe.clone(), destroy(brief)],
        vec![brief_probe, recapture(brief), destroy(brief)],
    ] {
        let outcome = world.run(request.clone());
        assert_eq!(
            (outcome.changed, outcome.revision, outcome.created),
            (false, 1, vec![]),
            "{request:?}"
        );
    }
    assert_eq!(world.journal.len(), 1);
}

#[test]
fn the_reply_lists_each_new_entity_that_is_left_once() {
    let mut world = Fixture::empty();
    let [a, b, c] = [(); 3].map(|()| EntityUuid::random());
    let make = |uuid| create(uuid, "", None, &[]);
    let outcome = world.run([make(a), make(b), make(c), destroy(a), destroy(b), make(a)]);
    assert_eq!(outcome.created, [c, a]);
}

#[test]
fn a_missing_target_or_parent_is_not_found() {
    let mut world = Fixture::bootstrap();
    let (near, ghost) = (world.named("Near Triangle"), EntityUuid::random());
    for command in [
        duplicate(ghost),
        destroy(ghost),
        duplicate_trees(&[ghost]),
        destroy_trees(&[ghost]),
        rename(ghost, ""),
        reparent(ghost, None),
        reparent(near, Some(ghost)),
        create(EntityUuid::random(), "", Some(ghost), &[]),
        add(ghost, plain::<Transform>()),
        remove::<Transform>(ghost),
        move_to(ghost, [0.0; 3]),
        recapture(ghost),
    ] {
        assert_mentions(&world.refuse(NotFound, [command]), &[&ghost.to_string()]);
    }
}

#[test]
fn each_refusal_has_its_kind_and_names_the_entity_the_field_and_the_cause() {
    let mut world = Fixture::empty();
    let lamp = world.spawn(
        "Lamp",
        None,
        &[plain::<PointLight>(), plain::<MeshRenderer>()],
    );
    let unknown = ComponentData {
        type_id: TypeId(199),
        fields: Vec::new(),
    };
    let twice = [plain::<SpotLight>(), plain::<SpotLight>()];
    let range = |value: f64| set::<PointLight>(lamp, PointLight::RANGE, value);
    let mesh = |asset: AssetUuid| set::<MeshRenderer>(lamp, MeshRenderer::MESH, asset);
    for (kind, command, cause) in [
        (
            NotFound,
            remove::<SpotLight>(lamp),
            ["SpotLight", "to remove"],
        ),
        (
            NotFound,
            mesh(AssetUuid::random()),
            ["MeshRenderer.mesh", "does not exist"],
        ),
        (Unsupported, add(lamp, unknown), ["199", "not a component"]),
        (
            Unsupported,
            add(lamp, plain::<Material>()),
            ["64", "not a component"],
        ),
        (
            InvalidOperation,
            create(lamp, "", None, &[]),
            ["uuid", "in use"],
        ),
        (
            InvalidOperation,
            set::<SpotLight>(lamp, SpotLight::RANGE, 1.0),
            ["no SpotLight", "range"],
        ),
        (
            InvalidOperation,
            add(lamp, plain::<PointLight>()),
            ["already", "PointLight"],
        ),
        (
            InvalidOperation,
            create(EntityUuid::random(), "Lamp", None, &twice),
            ["second", "SpotLight"],
        ),
        (
            InvalidOperation,
            remove::<Transform>(lamp),
            ["MeshRenderer", "needs its Transform"],
        ),
        (
            InvalidOperation,
            recapture(lamp),
            ["no SphereReflectionProbe", "capture"],
        ),
        (
            InvalidValue,
            set::<PointLight>(lamp, FieldId(77), 1.0),
            ["PointLight", "no field 77"],
        ),
        (
            InvalidValue,
            set::<PointLight>(lamp, PointLight::RANGE, true),
            ["PointLight.range", "a number"],
        ),
        (
            InvalidValue,
            range(-1.0),
            ["PointLight.range", "outside the range"],
        ),
        (
            InvalidValue,
            range(f64::NAN),
            ["PointLight.range", "not finite"],
        ),
        (
            InvalidValue,
            mesh(builtin::MATERIAL),
            ["MeshRenderer.mesh", "not a mesh"],
        ),
    ] {
        let message = world.refuse(kind, [command]);
        assert_mentions(&message, &["Lamp"]);
        assert_mentions(&message, &cause);
    }
}

#[test]
fn a_value_is_checked_by_whichever_command_brings_it() {
    let mut world = Fixture::empty();
    let folder = world.spawn("Folder", None, &[]);
    let light = PointLight {
        intensity: f64::INFINITY,
        ..PointLight::default()
    }
    .to_data();
    for command in [
        add(folder, light.clone()),
        create(EntityUuid::random(), "", None, &[light]),
    ] {
        assert_mentions(
            &world.refuse(InvalidValue, [command]),
            &["PointLight.intensity"],
        );
    }
}
